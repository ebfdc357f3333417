"""Whether a note has the heading, block or HTML id that a link names."""

import re
from functools import lru_cache

from lorewell.index.catalog import Catalog
from lorewell.notes.names import fold

_BLOCK_ID = re.compile(r"(\^[\w-]+)[ \t]*$", re.MULTILINE)
_HTML_ID = re.compile(r"""<\w+ [^<>]*\b(?:id|name)=["']([^"']+)""")
_HEADING_ID = re.compile(r"(?m)(?:\{(?:/\*)?|<!--) *#([^\s{}#]++) *(?:\*/\}|\}|-->)[ \t]*$")
# One in a list or a quotation starts no section, but can be linked to.
_NESTED_HEADING = re.compile(r"(?m)^[ \t>*+-]++#{1,6} (.*)")
_NOT_IN_ANCHOR = re.compile(r"\]\([^()]*\)|[\W_]+")


class Anchors:
    """The anchors in each note, which are read once until it is forgotten."""

    def __init__(self) -> None:
        self._by_row: dict[int, set[str]] = {}

    def forget(self, row: int) -> None:
        """Read this note again when it is next asked about."""
        self._by_row.pop(row, None)

    def has(self, catalog: Catalog, row: int, anchor: str) -> bool:
        """Whether a link's `#anchor` leads to something in this note."""
        if row not in self._by_row:
            content = catalog.content(row)
            names = [*(h.text for h in content.headings), *_HTML_ID.findall(content.text)]
            names += _HEADING_ID.findall(content.text) + _NESTED_HEADING.findall(content.text)
            blocks = map(str.lower, _BLOCK_ID.findall(content.text))
            self._by_row[row] = {*map(_key, names), *blocks}
        return not self._by_row[row].isdisjoint(_keys_meant_by(anchor))


@lru_cache(maxsize=50_000)
def _keys_meant_by(anchor: str) -> tuple[str, ...]:
    if anchor.startswith("^"):
        return (anchor.lower(),)
    last = anchor.rpartition("#")[2]
    return tuple(map(_key, {anchor, last, re.sub(r"-\d+$", "", last)}))


@lru_cache(maxsize=50_000)
def _key(text: str) -> str:
    """What all spellings of an anchor share. Obsidian and GitHub each alter punctuation."""
    return _NOT_IN_ANCHOR.sub("", fold(text))
