"""Correcting one line of a page, and keeping what it said under `## History`."""

import re

from lorewell.jobs import page_edits
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.model_text import MARKER, line
from lorewell.notes.encoding import clean
from lorewell.notes.note import Note
from lorewell.notes.sections import sections

BLOCK_MARK = re.compile(r"\A(?:>\s*)*(?:(?:[-*+]|\d+[.)]|#+) +(?:\[.\] +)?)?")
_SETTLED = ("History", "Timeline")
_DAY = re.compile(r" \((\d{4}-\d\d-\d\d)\)")


def with_day(text: str, day: str) -> str:
    """Add to a line the day on which it was true, if that is known."""
    return f"{text} ({day})" if day else text


def current_part(note: Note) -> Note:
    """A note without the sections that record what is no longer claimed."""
    for start, end in reversed(_settled(note)):
        note = note.spliced(start, end, "")
    return note


def day_of_line(desk: Desk, path: str, quote: str) -> str:
    """The day that a page gives for these words, or "" if it gives none."""
    start, end = _span_of(desk, path, quote)
    found = _DAY.search(desk.saved(path).text, start, end)
    return found[1] if found else ""


def correct(desk: Desk, path: str, quote: str, text: str, day: str, why: str) -> None:
    """Put a text in place of a sentence, a list item or a table row."""
    start, end = _span_of(desk, path, quote)
    former = line(desk.saved(path).shown[start:end])
    page_edits.replace_span(desk, path, (start, end), text)
    page_edits.add_text(desk, path, f"- {day}: this page said “{former}” {why}", "History")


def _span_of(desk: Desk, path: str, quote: str) -> tuple[int, int]:
    """Where a quoted claim stands, without its bullet but with its footnotes and date."""
    note, quote = desk.saved(path), BLOCK_MARK.sub("", quote)
    start, end = page_edits.span_of(desk, path, quote, _settled(note))
    if re.search(r"\n[ \t>]*(?:\n|[-*+|] |\d+[.)] )", clean(note.text[start:end])):
        raise Rejected(f"{quote[:200]!r} is several paragraphs, items or rows. Quote just one.")
    while mark := MARKER.match(note.text, end) or _DAY.match(note.text, end):
        end = mark.end()
    return start, end


def _settled(note: Note) -> list[tuple[int, int]]:
    """The spans of History and Timeline, short of any footnotes, which are the whole page's."""
    spans: list[tuple[int, int]] = []
    for section in sections(note):
        start, is_inside = section.heading.start, bool(spans) and section.end <= spans[-1][1]
        if section.heading.level > 1 and section.heading.text in _SETTLED and not is_inside:
            footnotes = re.search(r"[\r\n]\[\^", note.text[start : section.end])
            spans.append((start, start + footnotes.start() if footnotes else section.end))
    return spans
