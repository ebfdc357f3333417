"""Of two notes that may disagree, the newer goes first."""

import os
import re
from contextlib import suppress

from lorewell.facts.documents import recency_of
from lorewell.index.catalog import Catalog
from lorewell.index.records import Entry
from lorewell.recall.block import Recalled
from lorewell.store.layout import Layout

_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")


def newer_rival(layout: Layout, catalog: Catalog, entry: Entry) -> Entry | None:
    """The latest of the later facts that dispute this one or await review beside it."""
    paths = map(layout.path_of, catalog.labels_of(entry.row, "rival"))
    rivals = {
        rival: recency_of(layout, catalog, rival) for rival in map(catalog.entry_at, paths) if rival
    }
    if not rivals:
        return None
    own = recency_of(layout, catalog, entry)
    newer = [rival for rival, age in rivals.items() if age > own and _tell_apart(age[0], own[0])]
    return max(newer, key=rivals.__getitem__, default=None)


def _tell_apart(date: str, other: str) -> bool:
    """Whether two dates are known well enough to put their notes in order."""
    known = min(len(date), len(other))
    return known == len("2026-05-11") or date[:known] != other[:known]


def is_later(first: Recalled, second: Recalled) -> bool:
    """Whether the first note is the newer, by date or, on one day, by when it was saved.

    A source's date may be a year, a month or unknown, and counts only as far as it goes.
    """
    if not _tell_apart(first.date, second.date):
        return False
    if first.date != second.date:
        return first.date > second.date
    with suppress(OSError):
        return os.stat(first.path).st_mtime_ns > os.stat(second.path).st_mtime_ns
    return False


def state_other_values(first: str, second: str) -> bool:
    """Whether each text has a number that the other lacks."""
    ours, theirs = set(_NUMBER.findall(first)), set(_NUMBER.findall(second))
    return bool(ours - theirs and theirs - ours)
