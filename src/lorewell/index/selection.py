"""The segments that are picked from one note, and the passages that they make."""

from collections.abc import Iterable
from typing import NamedTuple

from lorewell.index.segments import Segments

_CAPTION_BYTES = 200
_ROWS_LEFT_OUT = "\n[…]\n"


class Stretch(NamedTuple):
    """Segments that are read as one passage."""

    first: int
    text: str


def ways_to_show(segments: Segments, number: int, paragraph: int, table: int) -> list[list[int]]:
    """The sets of segments that would show one of them, the fullest first.

    Its paragraph or its table comes whole if it has at most that many bytes. A row of a larger
    table comes with the header.
    """
    segment = segments[number]
    ways = [sorted({*segment.header, number}), [number]] if segment.header else [[number]]
    block, most = segment.block, table if segment.header else paragraph
    chars = segments[block[-1]].end - segments[block[0]].start
    if len(block) > 1 and chars <= most and segments.size_of(block) <= most:
        ways.insert(0, list(block))
    if segment.header and _is_caption(segments, block.start - 1):
        ways.insert(0, [block.start - 1, *ways[0]])
    return ways


def is_joined(segments: Segments, number: int, following: int) -> bool:
    """Whether two picked segments, with none between them, belong to one passage."""
    first, second = segments[number], segments[following]
    if first.header and first.header == second.header:
        return True
    is_same_place = (first.headings, first.page) == (second.headings, second.page)
    return following == number + 1 != segments.body and is_same_place


def stretches_of(segments: Segments, numbers: Iterable[int]) -> list[Stretch]:
    """Join picked segments into passages, in the order of the text."""
    groups: list[list[range]] = []
    for number in sorted(numbers):
        if not groups or not is_joined(segments, groups[-1][-1][-1], number):
            groups.append([range(number, number + 1)])
        elif groups[-1][-1].stop == number:
            groups[-1][-1] = range(groups[-1][-1].start, number + 1)
        else:
            groups[-1].append(range(number, number + 1))
    return [
        Stretch(runs[0][0], _ROWS_LEFT_OUT.join(map(segments.text_of, runs)).rstrip())
        for runs in groups
    ]


def _is_caption(segments: Segments, number: int) -> bool:
    """Whether a segment is a short line that leads into the next."""
    if number < segments.body or segments[number].header:
        return False
    is_short = segments.size_of(range(number, number + 1)) <= _CAPTION_BYTES
    return is_short and is_joined(segments, number, number + 1)
