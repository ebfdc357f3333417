"""The part of a note that an answerer asks to read, such as `after 41`, `page 7` or a heading."""

import re
from collections.abc import Sequence

from lorewell.index.segments import Segment, Segments
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.passages import EVERYTHING, Place
from lorewell.notes.sections import heading_key

_NEAR = re.compile(r"(?:(after|before|around)\s*¶?|¶)\s*(\d{1,9})", re.IGNORECASE)
_PAGES = re.compile(r"(?:pages?|pp?\.|slides?)\s*(\d{1,9})(?:\s*[-–]\s*(\d{1,9}))?", re.IGNORECASE)
_SECTION_NUMBER = re.compile(r"^\d[\d.\\]*\s+")
_FORMS = "Use `after N`, `before N` or `around N` for ¶N, `page N`, or a heading."
_HEADINGS_LISTED = 20


def places_to_read(desk: Desk, name: str, where: str) -> list[Place]:
    """The places of a note in the order to show them. Raises `Rejected` if it has no such part."""
    path = desk.require(name, EVERYTHING)
    entry = desk.catalog.entry_at(path)
    if entry is None:
        raise Rejected(f"{desk.id_of(path)} can't be read. Leave it out.")
    segments = Segments(desk.catalog.content(entry.row))
    numbers = _numbers(segments, where, desk.id_of(path))
    return [Place(path, segments, number) for number in numbers]


def _numbers(segments: Segments, where: str, name: str) -> Sequence[int]:
    body = range(segments.body, len(segments))
    wanted = [heading_key(part.lstrip("# ")) for part in where.split(" > ")]
    if not where:
        return body
    if near := _NEAR.fullmatch(where):
        return _near(body, int(near[2]) - 1, (near[1] or "around").lower(), name)
    pages = {segment.page for segment in segments if segment.page is not None}
    if pages and (asked := _PAGES.fullmatch(where)):
        first, last = int(asked[1]), int(asked[2] or asked[1])
        if found := [n for n in body if first <= (segments[n].page or 0) <= last]:
            return found
        raise Rejected(f"{name} has no text there. Its pages go from {min(pages)} to {max(pages)}.")
    if found := [n for n in body if _is_under(segments[n], wanted)]:
        return found
    for number in body:  # a PDF's headings are lines like any other
        if _has_line(segments.text_of(range(number, number + 1)), wanted[-1]):
            return range(number, body.stop)
    outermost = sorted(segments.content.headings, key=lambda heading: heading.level)
    known = "; ".join(heading.text[:60] for heading in outermost[:_HEADINGS_LISTED])
    has = f"Its headings include: {known}" if known else "It has no headings."
    raise Rejected(f"{name} has no part {where[:60]!r}. {_FORMS} {has}")


def _near(body: range, number: int, side: str, name: str) -> Sequence[int]:
    if not 0 <= number < body.stop:
        raise Rejected(f"{name} has no ¶{number + 1}. Its last is ¶{body.stop}.")
    if side == "after":
        return range(max(number + 1, body.start), body.stop)
    if side == "before":
        return range(number - 1, body.start - 1, -1)
    return sorted(body, key=lambda other: abs(other - number))


def _has_line(text: str, wanted: str) -> bool:
    """Whether a line is this heading, with or without a section number before it."""
    lines = (line.strip() for line in text.split("\n"))
    forms = (form for line in lines for form in (line, _SECTION_NUMBER.sub("", line)))
    return any(heading_key(form) == wanted for form in forms if form)


def _is_under(segment: Segment, wanted: list[str]) -> bool:
    """Whether a segment's headings include these, in this order."""
    above = (heading_key(heading.text) for heading in segment.headings)
    return all(key in above for key in wanted)
