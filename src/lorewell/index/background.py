"""Filling in a base's vectors from a thread, in a process that stays up."""

import atexit
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from lorewell.errors import LorewellError
from lorewell.models.model import Model
from lorewell.models.shelf import Shelf
from lorewell.store import files
from lorewell.store.homes import Homes
from lorewell.threads import Background

if TYPE_CHECKING:
    from lorewell.index.shared_cache import SharedCache

_RETRY_SECONDS = 600
_STOP_SECONDS = 2

OpenCache = Callable[[Model], AbstractContextManager["SharedCache | None"]]


class Filler:
    def __init__(self, homes: Homes, open_shared: OpenCache):
        self._homes, self._open_shared = homes, open_shared
        self._work = Background()
        self._name = ""
        self._failed_at = 0.0
        self.failure: str | None = None
        self.step: str | None = None  # of installing the model, such as its download

    @property
    def is_running(self) -> bool:
        return self._work.is_running

    def wake(self, place: Path, name: str) -> None:
        """Start on what is pending, unless that is under way or has just failed."""
        if name != self._name:
            self.stop()
            self._name, self.failure, self.step = name, None, None
        is_resting = self.failure and time.monotonic() - self._failed_at < _RETRY_SECONDS
        if is_resting or self.is_running:
            return
        self.failure = None
        self._work.start(partial(self._fill, place, name))
        atexit.unregister(self.stop)
        atexit.register(self.stop)  # ONNX Runtime aborts if the interpreter ends in mid-run

    def stop(self) -> None:
        """Tell the thread to end, and wait briefly for that."""
        self._work.stop(_STOP_SECONDS)
        atexit.unregister(self.stop)

    def _record_step(self, task: str, done: int, total: int) -> None:
        self.step = task

    def _fill(self, place: Path, name: str, stop: threading.Event) -> None:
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
