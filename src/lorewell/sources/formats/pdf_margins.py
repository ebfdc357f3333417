"""Finding a PDF's running headers, footers and page numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import pairwise
from statistics import median_low

from lorewell.sources.formats.pdf_lines import Line

_NUMBER = re.compile(r"(?<!\d)\d{1,5}(?!\d)")
_ROMAN = re.compile(r"(?:^|\s)[ivxl]{1,7}$|^[ivxl]{1,7}\s")
_MOST_ROWS = 3
_NEARBY = 2  # pages: left and right ones may have different headers


def running_lines(pages: list[list[Line]]) -> list[list[Line]]:
    """For each page, the lines at its top and bottom that aren't part of the body.

    Such a line stands apart, and a page nearby has one at the same height with the same words,
    or with a number that counts the pages.
    """
    sizes = [line.size for page in pages for line in page]
    largest = 1.25 * median_low(sizes or [0])
    edges = [[line for line in _edge_lines(page) if line.size <= largest] for page in pages]
    seen: defaultdict[Hashable, set[int]] = defaultdict(set)
    for number, lines in enumerate(edges):
        for line in lines:
            for trait in _traits(line, number):
                seen[trait, round(line.y / 2)].add(number)

    def recurs(line: Line, number: int) -> bool:
        nearby = set(range(number - _NEARBY, number + _NEARBY + 1)) - {number}
        return any(
            not nearby.isdisjoint(seen.get((trait, round(line.y / 2) + step), ()))
            for trait in _traits(line, number)
            for step in (-1, 0, 1)
        )

    found = []
    for number, (page, lines) in enumerate(zip(pages, edges, strict=True)):
        heights = {round(line.y) for line in lines if recurs(line, number)}
        running = [line for line in lines if round(line.y) in heights]
        found.append(running if len(running) < len(page) else [])
    return found


def _traits(line: Line, page_number: int) -> Iterator[Hashable]:
    text = line.text
    yield _ROMAN.sub("", text)
    numbers = list(_NUMBER.finditer(text))
    for number in numbers[:2] + numbers[-2:]:
        offset = int(number[0]) - page_number
        yield offset, text[: number.start()], text[number.end() :]
        # The title beside a page number may be another on every page.
        if number[0] in (text.partition(" ")[0], text.rpartition(" ")[2]):
            yield offset


def _edge_lines(page: list[Line]) -> list[Line]:
    """The lines of the first and last few rows, as far as a gap sets them off from the rest."""
    angle = Counter(line.angle for line in page).most_common(1)[0][0] if page else 0
    lines = [line for line in page if line.angle == angle]
    sizes = {round(line.y): line.size for line in lines}
    heights = sorted(sizes)
    gaps = [upper - lower for lower, upper in pairwise(heights)]
    apart: set[int] = set()
    for rows in (heights, heights[::-1]):
        for count, (row, following) in enumerate(pairwise(rows[: _MOST_ROWS + 1]), 1):
            usual = min(median_low(gaps), 1.5 * sizes[following])
            if abs(row - following) > 1.4 * usual:
                apart.update(rows[:count])
                break
    return [line for line in lines if round(line.y) in apart]
