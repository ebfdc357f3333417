"""A source's outline, and finding its pages and its sections.

The stretches count from the start of the source's body.
"""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from lorewell.errors import InvalidInput
from lorewell.notes.names import fold
from lorewell.notes.note import Note
from lorewell.notes.spans import Span, joined

_PAGE = re.compile(r"<!-- page (\d+) -->(?:\s*<!-- margin: (.*) -->)?\s*(?=(.*))")
# A PDF has no markup, but a numbered line that stands alone is most likely a heading.
_NUMBERED = re.compile(r"(?<=\n\n)(\d{1,2}(?:\.\d{1,2})*)\.? [^\W\d][^\n]{1,70}(?<![.,;:])(?=\n\n)")
_RANGE = re.compile(r"\s*(\d{1,9})\s*(?:([-–])\s*(\d{0,9})\s*)?")
_LEADER = re.compile(r"(?: ?\.){4,} ?")
_NAMED_IN_A_HINT = 25
_EVEN_ENTRIES = 8
_OWN_HEADING_CHARS = 200  # a page's marker and header come before it


class Section(NamedTuple):
    """A heading, or some pages, with the stretch that it takes up, subsections and all."""

    title: str
    level: int
    start: int
    end: int


class Contents:
    def __init__(self, source: Note):
        self._source, self._body = source, source.body
        self._pages = list(_PAGE.finditer(self._body))
        self._page_starts = [page.start() for page in self._pages]

    @cached_property
    def headings(self) -> list[Section]:
        """The sections under the document's headings."""
        shift = self._source.body_start
        found = [(h.text, h.level, h.start - shift) for h in self._source.outline.headings]
        if self._pages:  # where a `#` is a comment in some code
            found = self._numbered_headings() or found
        sections, ends = [], dict.fromkeys(range(1, 7), len(self._body))
        for title, level, start in reversed(found):
            sections.append(Section(title, level, start, ends[level]))
            ends |= {deeper: start for deeper in ends if deeper >= level}
        return sections[::-1]

    @cached_property
    def page_runs(self) -> list[Section]:
        """The pages, each called by its running header or first line. Namesakes are one run."""
        ends = [*self._page_starts[1:], len(self._body)][: len(self._pages)]
        runs = []
        pages = zip(self._pages, ends, strict=True)
        for title, group in groupby(pages, key=lambda page: _title_of(page[0])):
            alike = list(group)
            runs.append(Section(title, 1, alike[0][0].start(), alike[-1][1]))
        return runs

    def outline(self, most: int) -> list[Section]:
        """At most so many entries, which don't overlap: the upper headings, or else the pages."""
        entries = self.page_runs
        if not entries:
            levels = sorted({heading.level for heading in self.headings})
            for level in levels:
                deeper = [heading for heading in self.headings if heading.level <= level]
                if len(deeper) > most and len(entries) > 2:
                    break
                entries = deeper
        entries = _end_to_end(entries, len(self._body))
        while (finer := self._with_one_opened(entries, most)) is not None:
            entries = finer
        step = -(-len(entries) // most) or 1
        return [self._as_one(entries[at : at + step]) for at in range(0, len(entries), step)]

    def pages_at(self, span: Span) -> str:
        """The pages that a stretch lies on, in words, or nothing if the document has none."""
        if not self._pages:
            return ""
        places = (
            bisect_right(self._page_starts, at) for at in (span[0], max(span[0], span[1] - 1))
        )
        first, last = (self._pages[max(place - 1, 0)][1] for place in places)
        return f"page {first}" if first == last else f"pages {first}-{last}"

    def headings_at(self, at: int) -> str:
        """The headings above a place, the outermost first."""
        return " > ".join(each.title for each in self.headings if each.start <= at < each.end)

    def on_pages(self, wanted: str) -> list[Span]:
        """The stretches of pages such as `12-20,31,40-`. Raises `InvalidInput` for others."""
        if not self._pages:
            raise InvalidInput("The source has no pages.", "Give a section or a focus instead.")
        ends, spans = [*self._page_starts[1:], len(self._body)], []
        for piece in wanted.split(","):
            found = []
            if given := _RANGE.fullmatch(piece):
                first, last = int(given[1]), int(given[3] or (10**9 if given[2] else given[1]))
                pages = zip(self._pages, ends, strict=True)
                found = [
                    (page.start(), end) for page, end in pages if first <= int(page[1]) <= last
                ]
            if not found:
                raise InvalidInput(
                    f"The source has no pages {piece.strip()[:40]!r}.",
                    f"Give some from {self._pages[0][1]} to {self._pages[-1][1]}, as in 3-5,9.",
                )
            spans += found
        return joined(spans)

    def in_section(self, name: str) -> list[Span]:
        """The sections with this title or number, or else those whose title has these words."""
        wanted, sections = fold(" ".join(name.lstrip("#").split())), self.headings + self.page_runs
        titled = [(fold(section.title), section) for section in sections]
        found = [s for title, s in titled if wanted in (title, *_number_and_name(title))]
        found = found or [s for title, s in titled if wanted in title]
        if not (found and wanted):
            known = ", ".join(entry.title[:60] for entry in self.outline(_NAMED_IN_A_HINT))
            hint = f"It has: {known}." if known else "It has no headings. Give a focus instead."
            raise InvalidInput(f"The source has no section {name[:80]!r}.", hint)
        return joined((section.start, section.end) for section in found)

    def _as_one(self, entries: list[Section]) -> Section:
        """Several entries as one. Pages go by their headings, which say more than first lines."""
        whole = entries[0]._replace(end=entries[-1].end)
        if self._pages and len(entries) > 1:
            inner = [each for each in self.headings if whole.start <= each.start < whole.end]
            entries = sorted(inner, key=lambda heading: heading.level) or entries
        return whole._replace(title="; ".join(dict.fromkeys(entry.title for entry in entries)))

    def _with_one_opened(self, entries: list[Section], most: int) -> list[Section] | None:
        """An outline with a long entry cut at its upper headings, if there is room for those."""
        long = [e for e in entries if e.end - e.start > len(self._body) // _EVEN_ENTRIES]
        for entry in sorted(long, key=lambda entry: entry.start - entry.end):
            first = entry.start + _OWN_HEADING_CHARS
            inner = [each for each in self.headings if first < each.start < entry.end]
            level = min((heading.level for heading in inner), default=0)
            upper = [heading for heading in inner if heading.level == level]
            if upper and len(entries) + len(upper) <= most:
                in_order = sorted([*entries, *upper], key=lambda entry: entry.start)
                return _end_to_end(in_order, len(self._body))
        return None

    def _numbered_headings(self) -> list[tuple[str, int, int]]:
        """The longest chain of numbered lines that counts upwards, unlike footnotes and lists."""
        lines = [line for line in _NUMBERED.finditer(self._body) if ". . ." not in line[0]]
        numbers = [tuple(map(int, line[1].split("."))) for line in lines]
        lasts: list[tuple[int, ...]] = []
        chains: list[list[re.Match[str]]] = [[]]
        for line, number in zip(lines, numbers, strict=True):
            length = bisect_left(lasts, number)
            lasts[length : length + 1] = [number]
            chains[length + 1 : length + 2] = [[*chains[length], line]]
        return [(line[0], min(line[1].count(".") + 1, 6), line.start()) for line in chains[-1]]


def _end_to_end(entries: list[Section], end: int) -> list[Section]:
    ends = [*(entry.start for entry in entries[1:]), end][: len(entries)]
    return [entry._replace(end=end) for entry, end in zip(entries, ends, strict=True)]


def _title_of(page: re.Match[str]) -> str:
    header = re.sub(r"^\d+ | \d+$", "", page[2] or "")
    is_telling = len(header) > 4 and not header.isdecimal()
    if is_telling or page[3].startswith("<!--"):
        return header
    return _LEADER.sub(" …", page[3][:80])


def _number_and_name(title: str) -> tuple[str, ...]:
    numbered = re.fullmatch(r"([\d.]*\d)\.? (.*)", title)
    return numbered.groups() if numbered else ()
