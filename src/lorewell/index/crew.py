"""Sharing out work among helper processes, on a machine with many cores.

`multiprocessing` would import the caller's main script again, and its workers outlive a killed
parent. These end when their pipe closes. They only save time: what one fails at is done here.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Generic, TypeVar

from lorewell.processes import start_helper
from lorewell.threads import usable_cores

_ITEMS_A_SHARE = 50
_ITEMS_A_HELPER = 1000
_MOST_HELPERS = 8

Item = TypeVar("Item")
Result = TypeVar("Result")


def helpers_for(items: int) -> int:
    """How many helpers to start for one of the two stages of a build, which run side by side."""
    helpers = min(usable_cores() // 2, items // _ITEMS_A_HELPER, _MOST_HELPERS)
    return helpers if helpers > 1 else 0


class Crew(Generic[Item, Result]):
    """Processes that each have a pickled copy of one task. With none, it is run here."""

    def __init__(self, task: Callable[[Item], Result], size: int):
        self._task = task
        self._helpers: list[subprocess.Popen[bytes]] = []
        with suppress(OSError):
            for _ in range(size):
                self._helpers.append(start_helper(work))
                _send(self._helpers[-1], task)

    def map(self, items: Iterable[Item]) -> Iterator[Result]:
        """The task's results, in the order of the items. Take all before the next call."""
        remaining = iter(items)
        busy: deque[tuple[subprocess.Popen[bytes], list[Item]]] = deque()

        def give_share(helper: "subprocess.Popen[bytes]") -> None:
            if share := list(islice(remaining, _ITEMS_A_SHARE)):
                _send(helper, share)
                busy.append((helper, share))

        for helper in self._helpers:
            give_share(helper)
        while busy:
            helper, share = busy.popleft()
            try:
                assert helper.stdout
                results = pickle.load(helper.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                yield from map(self._task, share)
            else:
                give_share(helper)
                yield from results
        # A share at a time keeps the task's code and data in the processor's cache.
        while results := list(map(self._task, islice(remaining, _ITEMS_A_SHARE))):
            yield from results

    def close(self) -> None:
        for helper in self._helpers:
            with suppress(OSError), helper:
                helper.kill()


def work() -> None:
    """A helper itself: apply the task to each share, until stdin is closed."""
    gc.freeze()  # or each search for cycles would go through all the modules
    task = pickle.load(sys.stdin.buffer)
    with suppress(EOFError):
        while True:
            results = list(map(task, pickle.load(sys.stdin.buffer)))
            sys.stdout.buffer.write(pickle.dumps(results))
            sys.stdout.buffer.flush()
    os._exit(0)


def _send(helper: "subprocess.Popen[bytes]", value: object) -> None:
    assert helper.stdin
    with suppress(OSError):
        helper.stdin.write(pickle.dumps(value))
        helper.stdin.flush()
