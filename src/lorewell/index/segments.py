"""A note cut into segments, the smallest parts worth showing: paragraphs, list items and rows.

The index cuts text into even lengths, which suits scoring. A reader needs whole sentences, and
has to know the section, the page and the table that they are in.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from lorewell.index.plain_tables import plain_tables
from lorewell.index.records import Content
from lorewell.notes.outline import Heading
from lorewell.notes.page_marks import MARGIN_MARK, PAGE_MARK

_LONGEST_BYTES = 500
_SHORTEST_CHARS = 40
_REACH_CHARS = 200
_RAGGED_CHARS = 12
_LINE = re.compile(r"[^\n]+")
_STOP = r"""[.!?\u061f\u0964\u3002\uff01\uff1f]["'”’»)\]*_]*"""
_ENDS_A_SENTENCE = re.compile(rf"{_STOP}\s*$")
_SENTENCE_END = re.compile(rf"{_STOP}\s+|[\u3002\uff01\uff1f]\s*")
_ITEM = re.compile(r"[ \t>]*(?:[-*+•]|\d{1,9}[.)]|\[\^[^\]\s]+\]:) ")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[ \t>|:-]+")
_FENCE = re.compile(r"[ \t>]*(`{3,}(?!.*`)|~{3,})")


class Segment(NamedTuple):
    start: int
    end: int
    headings: tuple[Heading, ...]  # of its section, the outermost first
    page: int | None
    block: range  # the segments of its paragraph, table or code block
    header: range  # those of its table's header, if it is in a table


class _Block(NamedTuple):
    kind: str  # "prose", "table", "code" or "page"
    parts: list[tuple[int, int]]  # of a table, the first is its header


class Segments(list[Segment]):
    """A note's segments in order. Those of the frontmatter come before `body`."""

    def __init__(self, content: Content):
        super().__init__()
        self.content = content
        self._page: int | None = None
        text = content.text
        for line in _LINE.finditer(text, 0, content.body_start):
            if line[0].strip("-. "):
                self._add(_Block("prose", [line.span()]), ())
        self.body = len(self)
        path: tuple[Heading, ...] = ()
        start = content.body_start
        for following in (*content.headings, None):
            count = len(self)
            for block in _blocks(text, start, following.start if following else len(text)):
                self._add(block, path)
            has_subsection = path and following and following.level > path[-1].level
            if path and len(self) == count and not has_subsection:  # the heading is all it says
                self._add(_Block("prose", [(path[-1].start, path[-1].end)]), path[:-1])
            if following:
                path = (*(each for each in path if each.level < following.level), following)
                start = following.end
        self._ends = [segment.end for segment in self]

    def number_at(self, offset: int) -> int:
        """The segment that holds an offset, or else the next one, or else the last."""
        return min(bisect_right(self._ends, offset), len(self) - 1)

    def size_of(self, numbers: range) -> int:
        """The bytes of some neighbouring segments."""
        return len(self.text_of(numbers).encode())

    def text_of(self, numbers: range) -> str:
        return self.content.text[self[numbers[0]].start : self[numbers[-1]].end]

    def is_margin(self, number: int) -> bool:
        """Whether a segment is the running header or footer of a page."""
        segment = self[number]
        return bool(MARGIN_MARK.match(self.content.text, segment.start, segment.end))

    def heading_path(self, number: int) -> str:
        """The headings above a segment, as `Setup > Linux`, without the note's title."""
        names = [heading.text[:200] for heading in self[number].headings]
        if names[:1] == [self.content.declared_title]:
            del names[0]
        return " > ".join(names)

    def _add(self, block: _Block, path: tuple[Heading, ...]) -> None:
        if block.kind == "page":
            self._page = int(self.content.text[slice(*block.parts[0])])
            return
        parts = [self._cut(*part) for part in block.parts]
        spans = [span for part in parts for span in part]
        whole = range(len(self), len(self) + len(spans))
        header = whole[: len(parts[0])] if block.kind == "table" else range(0)
        self.extend(Segment(*span, path, self._page, whole, header) for span in spans)

    def _cut(self, start: int, end: int) -> list[tuple[int, int]]:
        """Cut a long stretch where the index does, or at the end of the sentence there."""
        text, starts = self.content.text, self.content.starts
        if len(text[start:end].encode()) <= _LONGEST_BYTES:
            return [(start, end)]
        cuts = [start]
        for cut in starts[bisect_right(starts, start) : bisect_left(starts, end)]:
            stop = _SENTENCE_END.search(text, max(start, cut - 3), min(end, cut + _REACH_CHARS))
            at = stop.end() if stop else cut
            if cuts[-1] + _SHORTEST_CHARS <= at <= end - _SHORTEST_CHARS:
                cuts.append(at)
        return list(pairwise([*cuts, end]))


def _blocks(text: str, start: int, end: int) -> Iterator[_Block]:
    """The blocks of a stretch that has no headings."""
    lines = [line for line in _LINE.finditer(text, start, end) if not line[0].isspace()]
    plain = {
        table.header.start: table
        for table in plain_tables([line[0] for line in lines], _may_be_cells)
    }
    at = 0
    while at < len(lines):
        first, following = lines[at], at + 1
        if mark := PAGE_MARK.fullmatch(text, first.start(), first.end()):
            yield _Block("page", [mark.span(1)])
        elif fence := _FENCE.match(first[0]):
            closings = (n for n in range(following, len(lines)) if fence[1] in lines[n][0])
            following = next(closings, len(lines) - 1) + 1
            yield _Block("code", [(first.start(), lines[following - 1].end())])
        elif _starts_a_table(lines, at):
            following += 1
            while _is_next_line(lines, following) and "|" in lines[following][0]:
                following += 1
            rows = [row.span() for row in lines[at + 2 : following]]
            yield _Block("table", [(first.start(), lines[at + 1].end()), *rows])
        elif table := plain.get(at):
            following = table.rows.stop
            rows = [lines[row].span() for row in table.rows]
            yield _Block("table", [(first.start(), lines[table.header[-1]].end()), *rows])
        else:
            while following not in plain and _is_wrapped(lines, following):
                following += 1
            yield _Block("prose", [(first.start(), lines[following - 1].end())])
        at = following


def _may_be_cells(line: str) -> bool:
    """Whether a line is neither a sentence nor markup of some other kind."""
    is_marked = _ITEM.match(line) or _FENCE.match(line) or "|" in line or line.startswith("<!--")
    return not is_marked and not _is_finished(line)


def _is_next_line(lines: list[re.Match[str]], at: int) -> bool:
    """Whether a line comes straight after the one before it, with no blank line between."""
    return at < len(lines) and lines[at].start() == lines[at - 1].end() + 1


def _starts_a_table(lines: list[re.Match[str]], at: int) -> bool:
    if "|" not in lines[at][0] or not _is_next_line(lines, at + 1):
        return False
    return bool(_TABLE_RULE.fullmatch(lines[at + 1][0]))


def _is_wrapped(lines: list[re.Match[str]], at: int) -> bool:
    """Whether a line carries on the paragraph of the one before it."""
    if not _is_next_line(lines, at):
        return False
    line = lines[at][0]
    if _ITEM.match(line) or _FENCE.match(line) or PAGE_MARK.fullmatch(line):
        return False
    if _starts_a_table(lines, at):
        return False
    # A sentence may happen to end at the margin, which a neighbour that ends in none shows.
    above = lines[at - 1][0]
    unfinished = (each[0] for each in lines[max(0, at - 2) : at + 1] if not _is_finished(each[0]))
    return any(abs(len(each) - len(above)) <= _RAGGED_CHARS for each in unfinished)


def _is_finished(line: str) -> bool:
    return bool(_ENDS_A_SENTENCE.search(line[-8:]))
