"""Sharing one slow check among all the threads that ask for it at about the same time."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future


class Rounds:
    """Runs a task in the background, one round at a time."""

    def __init__(self, task: Callable[[], None]):
        self._task = task
        self._lock = threading.Lock()
        self._next: Future[None] | None = None
        self._began: float | None = None  # the round that is under way

    def wait(self, seconds: float | None) -> None:
        """Wait for a round that begins after this call, and raise what that raises.

        A round that is under way won't do, since it may have missed what happened just now.
        Raises TimeoutError once this call, or that round, has taken `seconds`.
        """
        with self._lock:
            spent = 0 if self._began is None else time.monotonic() - self._began
            result = self._next = self._next or Future()
            if self._began is None:
                self._began = time.monotonic()
                threading.Thread(target=self._run, daemon=True).start()
        result.result(None if seconds is None else max(0, seconds - spent))

    def _run(self) -> None:
        while True:
            with self._lock:
                result, self._next = self._next, None
                self._began = time.monotonic() if result else None
            if result is None:
                return
            try:
                self._task()
                result.set_result(None)
            except Exception as error:  # noqa: BLE001 (those who wait raise it)
                result.set_exception(error)
