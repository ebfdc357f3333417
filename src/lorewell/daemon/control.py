"""Starting, stopping and asking a project's daemon."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lorewell.daemon import autolearn, loop, memory, schedule, todos
from lorewell.daemon.places import Places
from lorewell.daemon.schedule import Scheduled
from lorewell.daemon.ticks import Tick, tick
from lorewell.daemon.todos import Todo
from lorewell.errors import Conflict, StorageError, storage_errors
from lorewell.plurals import plural
from lorewell.processes import detach
from lorewell.store import files
from lorewell.workspace.named_bases import NameOrPath
from lorewell.workspace.workspace import Workspace

if TYPE_CHECKING:
    from lorewell.daemon.auto_dream import Consolidated
    from lorewell.daemon.handover import Work

_PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class DaemonStatus:
    """How a daemon is doing. `died` is set when it ended without being stopped."""

    status: str
    died: bool
    pid: int | None
    project: str
    started: str | None
    tick: int
    last_dream: str | None
    uncommitted: int
    todos: list[Todo]
    follow_ups: list[str]
    memory: str
    last_log: str | None
    waiting: list[str]
    failures: list[str]


class Daemon:
    def __init__(self, workspace: Workspace):
        self._workspace = workspace
        self.places = Places.of(workspace)
        self._alive_lock = self.places.private / "alive.lock"

    def status(self) -> DaemonStatus:
        """Whether the daemon runs, what it last saw, and what waits or has failed."""
        places = self.places
        with storage_errors():
            state, is_alive = places.read("state", {}), self._is_alive()
            return DaemonStatus(
                status="running" if is_alive else "stopped",
                died=not is_alive and bool(state.get("pid")),
                pid=state.get("pid") if is_alive else None,
                project=str(places.root),
                started=state.get("started"),
                tick=state.get("tick") or 0,
                last_dream=state.get("lastDream"),
                uncommitted=state.get("uncommitted", 0),
                todos=todos.all_of(places.read("scan", {})),
                follow_ups=[i.text for i in memory.open_follow_ups(memory.read_memory(places))],
                memory=str(places.memory / memory.FILE),
                last_log=next(iter(self.logs(1)), None),
                waiting=self.waiting(),
                failures=self.failures(),
            )

    def start(self) -> DaemonStatus:
        """Tick once, and start the process unless it is running."""
        places = self.places
        self.scan()
        with storage_errors(), places.locked("start"):
            if not self._is_alive():
                with places.editing("state", {}) as state:
                    state["pid"] = None
                log = places.private / "errors.log"
                detach(["daemon", "start", "--foreground"], places.root, log)
                if not self._wait(lambda: places.read("state", {}).get("pid")):
                    raise StorageError("The daemon didn't start.", f"{log} may say why.")
        return self.status()

    def serve(self) -> bool:
        """Be the daemon, in this process. False means that another already is."""
        self.places.check_project()
        with storage_errors(), files.try_locked(self._alive_lock, seconds=1) as is_ours:
            if is_ours:
                loop.Loop(self._workspace, self.places).run()
            return is_ours

    def stop(self) -> DaemonStatus:
        """Tell the daemon to stop, and wait until it has. Raises Conflict after a minute."""
        places = self.places
        with storage_errors(), places.locked("start"):
            pid = places.read("state", {}).get("pid")
            if self._is_alive():
                (places.private / "stop").touch()
                # Holding the lock proves that the id is still the daemon's.
                if pid and os.name == "posix" and places.shared == places.private:
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGTERM)
                if not self._wait(lambda: not self._is_alive()):
                    raise Conflict(
                        "The daemon is busy, and will stop after this tick.", "See `daemon ps`."
                    )
            elif pid:
                loop.mark_stopped(places)
        return self.status()

    def scan(self) -> Tick:
        """Look at the project as a tick does, without the chores."""
        places = self.places
        places.check_project()
        with storage_errors():
            uses_kdream_folder = places.shared != places.private
            if not (places.memory / memory.FILE).exists() or (
                uses_kdream_folder and not memory.is_named(self._workspace)
            ):
                memory.record_edits(self._workspace, places)
            return tick(places, self._workspace.settings()["daemon.notify"])

    def tick(self) -> Tick:
        """Look at the project now, and do the chores that are due, but for embedding."""
        result = self.scan()
        self.chores(embed=False)
        return result

    def chores(self, *, embed: bool) -> None:
        """Do the chores that are due, in this process."""
        from lorewell.daemon.chores import Chores

        with storage_errors():
            Chores(self._workspace, self.places).do(embed=embed)

    def logs(self, lines: int = 30) -> list[str]:
        """The last lines of the log."""
        with storage_errors():
            return [line for day in self.places.logged(2).values() for line in day if line][-lines:]

    def add(self, text: str) -> str | None:
        """Add a follow-up to MEMORY.md, and return the op."""
        with storage_errors():
            return memory.add_follow_up(self._workspace, self.places, text)

    def work(self, item: str, *, done: bool = False) -> "Work":
        """Hand a TODO or a follow-up to a coding agent, or with `done` confirm it."""
        from lorewell.daemon.handover import work

        self.places.check_project()
        with storage_errors():
            return work(self._workspace, self.places, item, confirmed=done)

    def consolidate(self) -> "Consolidated":
        """Run autoDream now."""
        from lorewell.daemon.auto_dream import consolidate

        with storage_errors():
            return consolidate(self._workspace, self.places)

    def schedule(
        self,
        what: str,
        base: NameOrPath | None = None,
        cron: str | None = None,
        *,
        name: str | None = None,
        **options: Any,
    ) -> Scheduled:
        """Add or replace the entry for a job, a chore or a preset."""
        self.places.check_project()
        place = None if base is None else self._workspace.locate(base)
        entry = schedule.make_entry(
            what, (place.name, place.path) if place else None, cron, name, options
        )
        with storage_errors():
            schedule.save(self.places, entry)
        return entry

    def run_now(self, name: str) -> Scheduled:
        """Run a scheduled entry, whether or not it is due."""
        from lorewell.daemon.chores import Chores

        with storage_errors(), self.places.locked("chores"):
            return Chores(self._workspace, self.places).run(schedule.find(self.places, name))

    def waiting(self) -> list[str]:
        """The work that nobody is doing, in words."""
        count = len(autolearn.queued(self.places))
        jobs = self._workspace.jobs.unfinished(self.places.project)
        lines = [f"The job {job.run} waits for answers." for job in jobs if job.status == "waiting"]
        waiting = plural(count, "conversation waits", "conversations wait")
        return [f"{waiting} for auto-learn.", *lines] if count else lines

    def failures(self) -> list[str]:
        """A line for each chore, scheduled entry and job whose last try failed."""
        places = self.places
        chores = [f"{name}: {f['message']}" for name, f in places.read("failures", {}).items()]
        entries = [f"{e.name}: {e.failure}" for e in schedule.entries(places) if e.failure]
        jobs = self._workspace.jobs.unfinished(places.project)
        return chores + entries + [f"{j.run}: {j.error['message']}" for j in jobs if j.error]

    def _is_alive(self) -> bool:
        if not self._alive_lock.exists():
            return False
        with files.try_locked(self._alive_lock) as is_free:
            return not is_free

    def _wait(self, condition: Callable[[], object]) -> bool:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.02)
        return bool(condition())
