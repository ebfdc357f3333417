"""A source as the app shows it: its text as stored, in blocks, with a quotation's place marked."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from lorewell.notes.note import Note
from lorewell.notes.page_marks import MARGIN_MARK, PAGE_MARK
from lorewell.notes.provenance import capture_day, source_author, source_date
from lorewell.notes.spans import Span
from lorewell.sources.contents import Contents
from lorewell.sources.quotations import Place, nearest_passage, place_of_citation

# A browser lays out only the blocks that are near the screen.
_BLOCK_CHARS = 4000
_Block = dict[str, Any]


def captured_view(source: Note, quote: str) -> dict[str, Any]:
    """A cleaned source's byline and `blocks`, and the verdict on `quote` if there is one.

    A block is the start of a `page`, or has `pieces` of text, of which every second is marked: the
    quotation, or else the nearest passage. The text is cut here because a browser counts characters
    in another way. A block with pieces may be a `margin`, or a `heading` of some `level`.
    """
    body, quotation, place = source.body, None, None
    if quote.strip():
        place = place_of_citation(body, quote)
        holds = place is not None
        nearest = None if holds else nearest_passage(body, quote)
        if nearest:
            place = _place_of_passage(body, nearest)
        quotation = {"holds": holds, "page": place.page if place else None, "nearest": nearest}
    spans = place.spans if place else []
    return {
        "date": source_date(source),
        "author": source_author(source),
        "captured_on": capture_day(source),
        "quotation": quotation,
        "blocks": [
            about if "page" in about else about | {"pieces": _pieces(body, span, spans)}
            for span, about in _blocks(source, body)
        ],
    }


def _place_of_passage(body: str, passage: str) -> Place | None:
    """A long sentence is offered in pieces, which may start and end in the middle of a word."""
    inner = " ".join(passage.split()[1:-1])
    return place_of_citation(body, passage) or place_of_citation(body, inner)


def _blocks(source: Note, body: str) -> Iterator[tuple[Span, _Block]]:
    """The stretches to show, which leave out only blank lines around pages' marks and headings."""
    reached = 0
    for (start, end), shown, about in sorted(_landmarks(source, body), key=lambda each: each[0]):
        if start >= reached:
            yield from ((span, {}) for span in _cut(body, reached, start))
            yield shown, about
            reached = end
    yield from ((span, {}) for span in _cut(body, reached, len(body)))


def _landmarks(source: Note, body: str) -> Iterator[tuple[Span, Span, _Block]]:
    """Each page's mark, margin and heading: what it takes up, what of that is shown, what it is."""
    for mark in PAGE_MARK.finditer(body):
        yield mark.span(), mark.span(), {"page": int(mark[1])}
    for margin in MARGIN_MARK.finditer(body):
        yield margin.span(), margin.span(1), {"margin": True}
    for heading in Contents(source).headings:
        start, end = body.rfind("\n", 0, heading.start) + 1, body.find("\n", heading.start)
        line = start, len(body) if end < 0 else end
        yield line, line, {"heading": heading.title, "level": heading.level}


def _cut(body: str, start: int, end: int) -> Iterator[Span]:
    """Cut a stretch into blocks, after a line's end if there is one near."""
    text = body[start:end]
    start += len(text) - len(text.lstrip("\n"))
    end -= len(text) - len(text.rstrip("\n"))
    while start < end:
        stop = min(start + _BLOCK_CHARS, end)
        if stop < end:
            stop = body.rfind("\n", start, stop) + 1 or body.rfind(" ", start, stop) + 1 or stop
        yield start, stop
        start = stop


def _pieces(body: str, block: Span, marked: list[Span]) -> list[str]:
    first, last = block
    cuts, number = [first], bisect_right(marked, first, key=lambda span: span[1])
    while number < len(marked) and marked[number][0] < last:
        cuts += [max(marked[number][0], first), min(marked[number][1], last)]
        number += 1
    return [body[start:end] for start, end in pairwise([*cuts, last])]
