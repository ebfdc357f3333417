"""Filling in a base's vectors from a thread, in a process that stays up."""

import atexit
import os
import sqlite3
import sys
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from lorewell.errors import LorewellError
from lorewell.models.model import Model
from lorewell.models.shelf import Shelf
from lorewell.store import files
from lorewell.store.homes import Homes

if TYPE_CHECKING:
    from lorewell.index.shared_cache import SharedCache

_RETRY_SECONDS = 600
_STOP_SECONDS = 2

OpenCache = Callable[[Model], AbstractContextManager["SharedCache | None"]]


def lower_priority() -> None:
    """Let the calling thread give way to those that answer requests."""
    if sys.platform == "linux":  # where a priority belongs to one thread
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)


class Filler:
    def __init__(self, homes: Homes, open_shared: OpenCache):
        self._homes, self._open_shared = homes, open_shared
        self._thread: threading.Thread | None = None
        self._stop = threading.Event()
        self._name = ""
        self._failed_at = 0.0
        self.failure: str | None = None
        self.step: str | None = None  # of installing the model, such as its download

    @property
    def is_running(self) -> bool:
        return bool(self._thread and self._thread.is_alive())

    def wake(self, place: Path, name: str) -> None:
        """Start on what is pending, unless that is under way or has just failed."""
        if name != self._name:
            self.stop()
            self._name, self.failure, self.step = name, None, None
        is_resting = self.failure and time.monotonic() - self._failed_at < _RETRY_SECONDS
        if is_resting or self.is_running:
            return
        self._stop, self.failure = threading.Event(), None
        self._thread = threading.Thread(
            target=self._fill, args=(place, name, self._stop), daemon=True
        )
        self._thread.start()
        atexit.unregister(self.stop)
        atexit.register(self.stop)  # ONNX Runtime aborts if the interpreter ends in mid-run

    def stop(self) -> None:
        """Tell the thread to end, and wait briefly for that."""
        self._stop.set()
        if self._thread:
            self._thread.join(_STOP_SECONDS)
        self._thread = None
        atexit.unregister(self.stop)

    def _record_step(self, task: str, done: int, total: int) -> None:
        self.step = task

    def _fill(self, place: Path, name: str, stop: threading.Event) -> None:
        lower_priority()
        try:
            from lorewell.index.vectors import VectorStore

            shelf = Shelf(self._homes, self._record_step)
            model = shelf.find(name) or shelf.pull(name)
            # Several servers on one base take turns rather than repeat each other's work.
            with files.locked(place.with_suffix(".filling"), poll_seconds=0.5):
                if not stop.is_set() and (place / "catalog.db").exists():
                    store = VectorStore(place, self._homes, model)
                    with closing(store), self._open_shared(model) as shared:
                        store.fill(stop=stop, shared=shared)
        except LorewellError as error:
            self.failure, self._failed_at = error.message, time.monotonic()
        except (OSError, sqlite3.Error):
            pass  # the index was rebuilt under us, and the next search starts this again
