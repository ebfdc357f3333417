"""A second process that commits to the keyword index while the first goes on working.

It only saves time. It takes the same lock as any other process, and whatever it leaves undone is
done by a later search.
"""

import gc
import json
import os
import sys
from contextlib import suppress
from functools import cache, partial
from itertools import count
from pathlib import Path

from lorewell.index.analysis import Analyzer
from lorewell.index.catalog import Catalog
from lorewell.index.crew import Crew, helpers_for
from lorewell.index.documents import Document, analyse
from lorewell.index.keywords import KeywordIndex
from lorewell.index.records import Content, Entry
from lorewell.processes import start_helper
from lorewell.progress import Progress

_REPORT_EVERY = 200
_analyzer = cache(Analyzer)


class Follower:
    """Starts and talks to the second process. Raises OSError if none can be started."""

    def __init__(self, place: Path, extra_words: str, notes: int):
        self._process = start_helper(follow)
        self._send(json.dumps([str(place), extra_words, helpers_for(notes)]))

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def nudge(self) -> None:
        """Tell it that the catalog has more."""
        self._send("")

    def release(self) -> None:
        """Let it end once it has caught up."""
        with suppress(OSError):
            if self._process.stdin:
                self._process.stdin.close()

    def wait(self, total: int, progress: Progress) -> None:
        """Wait until it has caught up, and report its progress."""
        self.release()
        done = 0
        while self._process.stdout and (reports := os.read(self._process.stdout.fileno(), 4096)):
            done += len(reports) * _REPORT_EVERY
            progress("Indexing", min(done, total), total)
        self._process.wait()

    def stop(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()

    def _send(self, line: str) -> None:
        with suppress(OSError):
            if self._process.stdin:
                self._process.stdin.write(line.encode() + b"\n")
                self._process.stdin.flush()


def follow() -> None:
    """The second process itself: index at each nudge, and commit once stdin is closed."""
    gc.disable()  # nothing here makes cycles, and looking for them costs time
    place, extra_words, helpers = json.loads(sys.stdin.buffer.readline())
    catalog = Catalog(Path(place, "catalog.db"))
    keywords = KeywordIndex(Path(place, "keywords"), catalog, extra_words)
    crew = Crew(partial(_analysed, extra_words), helpers)
    indexed = count(1)

    def report(task: str, done: int, total: int) -> None:
        if next(indexed) % _REPORT_EVERY == 0:
            os.write(sys.stdout.fileno(), b".")  # fails, and so ends us, if the parent has died

    def is_nudged() -> bool:
        return bool(sys.stdin.buffer.read1())  # type: ignore[union-attr]

    while is_nudged():
        keywords.commit(report, crew.map, is_nudged)
    os._exit(0)  # freeing the memos one entry at a time would keep the parent waiting


def _analysed(extra_words: str, note: tuple[Entry, Content]) -> Document:
    return analyse(_analyzer(extra_words), *note)
