"""A page's tags: those that it declares, and the `#tags` in its text."""

import re

from lorewell.notes.links import prose_of
from lorewell.notes.note import Note

# Letters of any script and emoji go on, as do the joiners that Persian and emoji are written with.
_ENDS_TAG = (
    r"\s\x00-,.:-@\[-^`{-\xbf\u060c\u061b\u061f\u0964\u2000-\u200b\u200e-\u206f\u2e00-\u2e7f"
    r"\u3001-\u3003\u3008-\u3011\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f"
)
_TAG = re.compile(rf"#(?<![^\s*~=|>,]#)(?:\[\[([^\[\]\r\n\0]++)\]\]|([^{_ENDS_TAG}]++))")
_NO_TAGS_INSIDE = re.compile(
    r"(?is)(?<!#)\[\[[^\[\]\n]*+\]\]|\[[^\[\]\n]*+\]\([^()\n]*+\)|://[^\s|]*+"
    r"|<(style|script|svg|pre|code)\b(?:(?!</?\1\b).)*+</\1>|<[a-z][^<>]*+>"
)
_MAY_HAVE_TAGS = re.compile(r"#(?<![^\s*~=|>,]#)[^\s#]")
_DEFINED = re.compile(r"(?m)^ {0,3}\[(?!\^)[^\[\]\n]++\]: *#.*")
_LONGEST = 200


def find_tags(note: Note) -> list[str]:
    """Every tag, without its `#`. Only `Note.tags` are the frontmatter's, and may be written."""
    first_spellings: dict[str, str] = {}
    inline = (tag for _, _, tag in tag_spans(note))
    for tag in (*note.tags, *note.listed_property("tags"), *inline):
        first_spellings.setdefault(tag.casefold(), tag)
    return list(first_spellings.values())


def tag_spans(note: Note) -> list[tuple[int, int, str]]:
    """The start, the end and the name of each `#tag` in the text."""
    if not _MAY_HAVE_TAGS.search(note.text, note.body_start):
        return []
    start = note.body_start
    prose = _NO_TAGS_INSIDE.sub(_blanked, _DEFINED.sub(_blanked, prose_of(note)[start:]))
    spans = []
    for match in _TAG.finditer(prose):
        tag = (match[1] or match[2]).strip("/ ")
        if 0 < len(tag) <= _LONGEST and not tag.isdigit():
            spans.append((start + match.start(), start + match.end(), tag))
    return spans


def _blanked(match: re.Match[str]) -> str:
    return "\0" * len(match[0])
