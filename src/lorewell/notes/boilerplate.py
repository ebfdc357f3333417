"""The parts of a note that Lorewell wrote as apparatus or as a record, and that claim nothing."""

import re

from lorewell.notes.marks import STALE_LINE, STUB_LINE, find_marks
from lorewell.notes.note import Note
from lorewell.notes.sections import sections

CLOSING_SECTIONS = ("Related", "History", "Timeline")
_HOLD_OLD_CLAIMS = ("conflict", "conversation", "trajectory")
_ITEM = r"[ \t]*(?:[-*+]|\d+[.)]) "
_ITEMS = re.compile(rf"(?<![^\r\n]){_ITEM}[^\r\n]*(?:(?:\r\n?|\n)[ \t]+\S[^\r\n]*)*")
_RECORD = re.compile(
    r"(?<![^\r\n])- (?:\d{4}-\d\d-\d\d: (?:this page said|merged with) "
    r"|Earlier: |Later(?: \(\[\[[^\r\n]*?\]\]\))?: )[^\r\n]*"
)
_APPARATUS = re.compile(
    "|".join(
        [
            r"^Description: .*",
            r"^(?:The captured text is in|It is an instance of) \[[^\n]*?[\])]\.?(?!\S)",
            re.escape(STUB_LINE),
            STALE_LINE.pattern,
            r"^(?:> *|(?=⚠))(?:⚠\ufe0f? \*\*|\[!)[Cc]ontradiction.*(?:\n>.*)*",
            r"^ {0,3}\[[^\]\n]+\]:.*(?:\n(?: {2,}|\t)\S.*)*",  # a footnote, or a link's definition
            rf"^{_ITEM}(?:\[\[[^\]\n]*\]\]|\[[^\]\n]*\]\([^()\n]*\))[ \t]*$",
        ]
    ),
    re.MULTILINE,
)


def is_record(note: Note) -> bool:
    """Whether a whole note is meant to hold what others said, as a Conflict page is."""
    return note.get_text("type") in _HOLD_OLD_CLAIMS or note.get_text("category") == "dream"


def boilerplate_spans(note: Note) -> list[tuple[int, int]]:
    """The spans of a cleaned note in which no claim is looked for. They may overlap."""
    is_outline = STUB_LINE not in note.text and any(m.kind == "stub" for m in find_marks(note))
    if is_record(note) or is_outline:
        return [(0, len(note.text))]
    lines = [match.span() for match in _APPARATUS.finditer(note.text, note.body_start)]
    if note.document_start > note.body_start:
        lines.append((note.body_start, note.document_start))
    return sorted([*lines, *_closing_spans(note, ("Related",)), *settled_spans(note)])


def settled_spans(note: Note) -> list[tuple[int, int]]:
    """The spans that record what a note no longer claims, in order and apart."""
    closing = _closing_spans(note, ("History", "Timeline"))
    records = (match.span() for match in _RECORD.finditer(note.text, note.body_start))
    return sorted(closing + [r for r in records if not any(a <= r[0] < b for a, b in closing)])


def _closing_spans(note: Note, names: tuple[str, ...]) -> list[tuple[int, int]]:
    """The sections of these names that end a page: an article may open with its own History.

    Each ends with its list, since footnotes and appended text come below that.
    """
    spans: list[tuple[int, int]] = []
    outer = [each for each in sections(note) if each.heading.level > 1]
    top = min((each.heading.level for each in outer), default=0)
    for section in reversed([each for each in outer if each.heading.level == top]):
        if section.heading.text not in CLOSING_SECTIONS:
            break
        if section.heading.text in names:
            start, end = section.heading.start, section.end
            if footnotes := re.search(r"[\r\n]\[\^", note.text[start:end]):
                end = start + footnotes.start()
            ends = [item.end() for item in _ITEMS.finditer(note.text, start, end)]
            spans.append((start, max(ends, default=end)))
    return spans
