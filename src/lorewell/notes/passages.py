"""Cutting a note into passages: at its headings, then into even pieces between sentences."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lorewell.notes.outline import Heading

# Not `sentence_breaks`: stored vectors go by passage number, so a newer ICU must not move a cut.
_BREAKS = (
    re.compile(r"\n\s*"),
    re.compile(r"[.!?\u061f\u0964]\s+|[\u3002\uff01\uff1f]"),
    re.compile(r"\s+"),
)


class Passage(NamedTuple):
    start: int
    end: int
    heading: str


def split_passages(
    text: str, body_start: int, headings: Sequence[Heading], size: int
) -> list[Passage]:
    """Passages of about `size` bytes, which gives every script a like amount of content.

    They cover the whole body. A heading with no text of its own joins the next passage.
    """
    passages = []
    start, content_start, heading = body_start, body_start, ""
    for following in (*headings, None):
        end = following.start if following else len(text)
        if text[content_start:end].strip() or (following is None and text[start:end].strip()):
            passages += [Passage(*span, heading) for span in _even_pieces(text, start, end, size)]
            start = end
        if following:
            content_start, heading = following.end, following.text
    return passages


def _even_pieces(text: str, start: int, end: int, size: int) -> Iterator[tuple[int, int]]:
    pieces = -(-len(text[start:end].encode()) // size)
    for left in range(pieces, 1, -1):
        length = (end - start) // left
        cut = _break_near(text, start + length, length // 3)
        yield start, cut
        start = cut
    yield start, end


def _break_near(text: str, ideal: int, reach: int) -> int:
    for pattern in _BREAKS:
        if cuts := [match.end() for match in pattern.finditer(text, ideal - reach, ideal + reach)]:
            return min(cuts, key=lambda cut: abs(cut - ideal))
    return ideal
