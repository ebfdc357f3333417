"""Work in threads that don't keep the process alive, as those of a `ThreadPoolExecutor` would."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")


def usable_cores() -> int:
    """How many cores this process may run on."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def in_thread(work: Callable[[], T]) -> "Future[T]":
    """Start work, and return what will hold its result or its error."""
    from concurrent.futures import Future

    outcome = Future[T]()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:  # noqa: BLE001 (the caller raises it)
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome


class Background:
    """One task at a time, which gives way to the threads that answer requests."""

    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        self._stop = threading.Event()

    @property
    def is_running(self) -> bool:
        return bool(self._thread and self._thread.is_alive())

    def start(self, task: Callable[[threading.Event], None]) -> None:
        """Run a task, which is to end soon after the event that it is given is set."""
        stop = self._stop = threading.Event()

        def run() -> None:
            if sys.platform == "linux":  # where a priority belongs to one thread
                with suppress(OSError):
                    os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)
            task(stop)

        self._thread = threading.Thread(target=run, daemon=True)
        self._thread.start()

    def stop(self, seconds: float) -> None:
        """Tell the task to end, and wait no longer than this for it."""
        self._stop.set()
        if self._thread:
            self._thread.join(seconds)
        self._thread = None
