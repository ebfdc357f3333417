"""Progress bars on a terminal's stderr."""

import sys
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 0.4
_FRAME_SECONDS = 0.1


class _Task(NamedTuple):
    began: float
    done: int
    total: int


class ProgressBars:
    """A bar for each task that has run long enough to notice, until that task ends.

    A thread draws them, so a task of one long step, such as a download, gets its bar too.
    """

    def __init__(self) -> None:
        self._enabled = sys.stderr.isatty()
        self._tasks: dict[str, _Task] = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._painter: threading.Thread | None = None
        self._display: Progress | None = None

    def update(self, task: str, done: int, total: int) -> None:
        """Take a task's progress. This is the library's `Progress`."""
        if not self._enabled:
            return
        with self._lock:
            known = self._tasks.get(task)
            if done < total:
                self._tasks[task] = _Task(known.began if known else time.monotonic(), done, total)
                if self._painter is None:
                    self._painter = threading.Thread(target=self._paint, daemon=True)
                    self._painter.start()
            elif self._tasks.pop(task, None) and self._display:
                self._draw()  # at once, since the command may be about to print or to ask

    def close(self) -> None:
        """Take all bars off the screen."""
        self._closed.set()
        with self._lock:
            self._tasks.clear()
            self._draw()

    def _paint(self) -> None:
        with suppress(OSError):  # the terminal has gone
            while not self._closed.wait(_FRAME_SECONDS):
                with self._lock:
                    self._draw()

    def _draw(self) -> None:
        latest = time.monotonic() - _QUIET_SECONDS
        due = {name: task for name, task in self._tasks.items() if task.began <= latest}
        if not due:
            if self._display:
                self._display.stop()
            self._display = None
            return
        display = self._display = self._display or _new_display()
        bars = {bar.description: bar.id for bar in display.tasks}
        for name in bars.keys() - due.keys():
            display.remove_task(bars[name])
        for name, (_, done, total) in due.items():
            # One step has no share done to show, so its bar only pulses.
            steps, count = (total, f"{done:,}/{total:,}") if total > 1 else (None, "")
            if name in bars:
                display.update(bars[name], completed=done, total=steps, count=count)
            else:
                display.add_task(name, completed=done, total=steps, count=count)
        display.start()
        display.refresh()


def _new_display() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[count]}"),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )
