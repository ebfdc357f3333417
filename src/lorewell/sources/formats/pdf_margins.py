"""Finding a PDF's running headers, footers and page numbers."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import pairwise
from statistics import median_low

from lorewell.sources.formats.pdf_lines import Line, Page

_NUMBER = re.compile(r"(?<!\d)\d{1,5}(?!\d)")
_ROMAN = re.compile(r"(?:^|\s)[ivxl]{1,7}$|^[ivxl]{1,7}\s")
_MOST_ROWS = 3
_MARGIN = 0.2  # of a page's height
_NEARBY = 2  # pages: left and right ones may have different headers


def running_lines(pages: list[Page]) -> list[list[Line]]:
    """For each page, the lines at its top and bottom that aren't part of the body.

    Such a line stands apart, and a page nearby has one at the same height with the same words,
    or with a number that counts the pages. Or it lies where many other pages have such a line.
    """
    sizes = [line.size for page in pages for line in page.lines]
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

    heights = [
        {round(line.y) for line in lines if recurs(line, number)}
        for number, lines in enumerate(edges)
    ]
    counts = Counter(height for page in heights for height in page)
    usual = {height for height, count in counts.items() if count >= max(3, len(pages) / 5)}
    found = []
    for page, lines, own in zip(pages, edges, heights, strict=True):
        running = [line for line in lines if round(line.y) in own or round(line.y) in usual]
        found.append(running if len(running) < len(page.lines) else [])
    return found


def _traits(line: Line, page_number: int) -> Iterator[Hashable]:
    text = line.text
    yield _ROMAN.sub("", text)
    # As in "CHAPTER 3. PUMPS    3.1. VALVES", where only the start stays from page to page.
    if text.isupper() or any(b.left - a.right > 3 * line.size for a, b in pairwise(line.runs)):
        yield tuple(text.split()[:2])
    numbers = list(_NUMBER.finditer(text))
    for number in numbers[:2] + numbers[-2:]:
        offset = int(number[0]) - page_number
        yield offset, text[: number.start()], text[number.end() :]
        # The title beside a page number may be another on every page.
        if number[0] in (text.partition(" ")[0], text.rpartition(" ")[2]):
            yield offset


def _edge_lines(page: Page) -> list[Line]:
    """The lines of the first and last few rows, as far as a gap sets them off from the rest."""
    if not page.lines:
        return []
    angle = Counter(line.angle for line in page.lines).most_common(1)[0][0]
    lines = [line for line in page.lines if line.angle == angle]
    corners = [
        y * math.cos(angle) - x * math.sin(angle) for x in page.box[::2] for y in page.box[1::2]
    ]
    bottom, top = min(corners), max(corners)
    sizes = {round(line.y): line.size for line in lines}
    heights = sorted(sizes)
    spacing = median_low([upper - lower for lower, upper in pairwise(heights)] or [0])
    apart: set[int] = set()
    for edge, rows in ((bottom, heights), (top, heights[::-1])):
        for count, (row, following) in enumerate(pairwise(rows[: _MOST_ROWS + 1]), 1):
            if abs(row - edge) > _MARGIN * (top - bottom) or abs(row - rows[0]) > 3 * sizes[row]:
                break
            if abs(row - following) > 1.4 * min(spacing, 1.5 * sizes[following]):
                apart.update(rows[:count])
    return [line for line in lines if round(line.y) in apart]
