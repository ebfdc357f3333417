"""Of two notes that may disagree, the newer goes first."""

import os
import re
from contextlib import suppress

from lorewell.index.catalog import Catalog
from lorewell.index.records import Entry
from lorewell.recall.block import Recalled
from lorewell.store.layout import Layout

_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")


def newer_rival(layout: Layout, catalog: Catalog, entry: Entry) -> Entry | None:
    """The latest of the later facts that dispute this one or await review beside it."""
    paths = map(layout.path_of, catalog.labels_of(entry.row, "rival"))
    rivals = {
        rival: catalog.recency_of(rival.row) for rival in map(catalog.entry_at, paths) if rival
    }
    newer = [rival for rival, age in rivals.items() if age > catalog.recency_of(entry.row)]
    return max(newer, key=rivals.__getitem__, default=None)


def is_later(first: Recalled, second: Recalled) -> bool:
    """Whether the first note is the newer, by date or, on one day, by when it was saved.

    A source's date may be a year, a month or unknown, and counts only as far as it goes.
    """
    known = min(len(first.date), len(second.date))
    if known < len("2026-05-11") or first.date != second.date:
        return first.date[:known] > second.date[:known]
    with suppress(OSError):
        return os.stat(first.path).st_mtime_ns > os.stat(second.path).st_mtime_ns
    return False


def state_other_values(first: str, second: str) -> bool:
    """Whether each text has a number that the other lacks."""
    ours, theirs = set(_NUMBER.findall(first)), set(_NUMBER.findall(second))
    return bool(ours - theirs and theirs - ours)
