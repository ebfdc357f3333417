"""A passage without the markdown that says nothing of its meaning."""

import re

# A label of digits is an image's size, and then the name says more.
_WIKILINK_TARGET = re.compile(r"(?<=\[\[)[^\[\]|\n]*+\|(?![\dx]*+\]\])(?=[^\[\]\n]++\]\])")
_LINK = re.compile(r"!?(?<![A-Za-z0-9_\]])\[([^\[\]\n]*+)\]\([^()\s]++\)")
_OPENING_MARKS = re.compile(r"(?m)^(?:[ \t]*+(?:>|[-*+] |#{1,6} |\[!\w+\][+-]?))++[ \t]*+")
_TABLE_ROW = re.compile(r"(?m)^[ \t]*+\|.*")
_CELL_EDGE = re.compile(r":?---++:?|(?<!\\)\|")
_INLINE_MARKS = re.compile(r"!?\[\[|\]\]|`++|(?<![A-Za-z0-9])\*\*|\*\*(?![A-Za-z0-9])")


def without_markup(text: str) -> str:
    """The words that a reader sees: no links' targets, emphasis, bullets or table rules.

    It works on a piece of a note, which a parser couldn't read rightly.
    """
    text = _LINK.sub(r"\1", _WIKILINK_TARGET.sub("", text))
    text = _TABLE_ROW.sub(lambda row: " ".join(_CELL_EDGE.sub(" ", row[0]).split()), text)
    return _INLINE_MARKS.sub("", _OPENING_MARKS.sub("", text))
