"""Of two notes that may disagree, the newer goes first."""

import re

from lorewell.index.catalog import Catalog
from lorewell.index.records import Entry
from lorewell.store.layout import Layout

_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")


def newer_rivals(layout: Layout, catalog: Catalog, entry: Entry) -> list[Entry]:
    """The later facts that dispute this one or await review beside it, the latest first."""
    paths = map(layout.path_of, catalog.labels_of(entry.row, "rival"))
    rivals = {rival: _age(catalog, rival) for rival in map(catalog.entry_at, paths) if rival}
    newer = [rival for rival, age in rivals.items() if age > _age(catalog, entry)]
    return sorted(newer, key=rivals.__getitem__, reverse=True)


def state_other_values(first: str, second: str) -> bool:
    """Whether each text has a number that the other lacks."""
    ours, theirs = set(_NUMBER.findall(first)), set(_NUMBER.findall(second))
    return bool(ours - theirs and theirs - ours)


def _age(catalog: Catalog, entry: Entry) -> tuple[str, list[str]]:
    return catalog.day_of(entry.row), catalog.labels_of(entry.row, "contested")
