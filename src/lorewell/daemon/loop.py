"""The daemon's own process: it ticks, and starts the chores when there are any."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from lorewell import clock
from lorewell.daemon import autolearn, schedule
from lorewell.daemon.places import Places, explain, hours_since
from lorewell.daemon.ticks import tick
from lorewell.processes import without_window
from lorewell.workspace.workspace import Workspace

# It goes by the wall clock in short naps, since a sleeping machine stops the other clock.
_NAP_SECONDS = 1
_LOOK_NAPS = 15
_RETRY_NAPS = 60


class Loop:
    def __init__(self, workspace: Workspace, places: Places):
        self._workspace = workspace
        self._places = places
        self._stop = threading.Event()
        self._chores: subprocess.Popen[bytes] | None = None
        self._is_due = True
        self._queued = autolearn.queued(places)

    def run(self) -> None:
        """Run until told to stop, or until the project is gone. The caller holds alive.lock."""
        places, stop_file = self._places, self._places.private / "stop"
        stop_file.unlink(missing_ok=True)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self._stop.set())
        with places.editing("state", {}) as state:
            state |= {"status": "running", "started": clock.timestamp(), "pid": os.getpid()}
        places.log(f"Started. Workspace: {places.root}")
        naps = 0  # below zero, it is resting after a failure
        while not self._stop.is_set() and not stop_file.exists() and places.root.is_dir():
            try:
                if naps >= 0:
                    self._turn(look_around=naps % _LOOK_NAPS == 0)
            except Exception as error:  # noqa: BLE001 (the cause may pass, or be put right)
                with suppress(OSError):
                    places.log(f"[WARN] A tick failed: {explain(error)}")
                naps = -_RETRY_NAPS
            naps += 1
            self._stop.wait(_NAP_SECONDS)
        if self._chores and self._chores.poll() is None:
            self._chores.terminate()  # whatever it was doing resumes
        if places.root.is_dir():
            mark_stopped(places)

    def _turn(self, *, look_around: bool) -> None:
        places = self._places
        if look_around:
            self._settings = self._workspace.settings()
            queued, self._queued = self._queued, autolearn.queued(places)
            self._is_due |= bool(schedule.due_entries(places) or {*self._queued} - {*queued})
            self._last_tick = places.read("state", {}).get("lastTick")
        if not 0 <= hours_since(self._last_tick) * 3600 < self._settings["daemon.tick_seconds"]:
            tick(places, self._settings["daemon.notify"])
            self._last_tick, self._is_due = clock.timestamp(), True
        is_busy = self._chores is not None and self._chores.poll() is None
        if self._is_due and not is_busy:
            self._is_due = False
            self._start_chores()

    def _start_chores(self) -> None:
        command = [sys.executable, "-P", "-m", "lorewell", "daemon", "chores"]
        self._chores = subprocess.Popen(
            command,
            cwd=self._places.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            creationflags=without_window(),
        )


def mark_stopped(places: Places) -> None:
    """Record that the daemon was stopped, and didn't die."""
    with places.editing("state", {}) as state:
        state |= {"status": "stopped", "stopped": clock.timestamp(), "pid": None}
    places.log("Stopped.")
