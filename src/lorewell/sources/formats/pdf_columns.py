"""Putting a page's columns in the order of reading, if they weren't drawn in it."""

import unicodedata
from collections import Counter
from functools import partial
from itertools import groupby, pairwise
from statistics import median

from lorewell.sources.formats.pdf_lines import Line

_FEWEST_LINES = 3
_MOST_COLUMNS = 6
_NARROWEST = 9  # font sizes


def in_reading_order(lines: list[Line], columns: int = _MOST_COLUMNS) -> list[Line]:
    """The lines, column by column. A table's rows stay whole."""
    if columns > 1:
        for edge in _column_edges(lines):
            ordered: list[Line] = []
            for is_across, group in groupby(lines, partial(_crosses, edge)):
                band = list(group)
                ordered += band if is_across else _by_column(band, edge, columns)
            if ordered != lines:
                return ordered
    return lines


def _column_edges(lines: list[Line]) -> list[float]:
    """The likeliest places for a column to start: where many runs do, right of the margin."""
    starts = Counter(round(run.left) for line in lines for run in line.runs)
    margin = min(starts, default=0)
    common = (x for x, count in starts.most_common(_MOST_COLUMNS) if count >= _FEWEST_LINES - 1)
    return sorted(x - 2.0 for x in common if x > margin + 50)[:3]


def _crosses(edge: float, line: Line) -> bool:
    return any(run.left < edge < run.right for run in line.runs)


def _by_column(band: list[Line], edge: float, columns: int) -> list[Line]:
    left, right, sides = list[Line](), list[Line](), list[bool]()
    for line in band:
        for is_right, runs in groupby(line.runs, lambda run: run.left >= edge):
            (right if is_right else left).append(Line(list(runs), line.y, line.size))
            sides.append(is_right)
    if min(len(left), len(right)) < _FEWEST_LINES:
        return band
    is_right_first = _is_right_to_left(left)
    turns = sum(one != other for one, other in pairwise(sides))
    # Drawn in blocks from side to side, it is a table whose cells have several lines.
    is_row_by_row = turns >= 1.4 * min(len(left), len(right))
    is_swapped = turns == 1 and sides[0] != is_right_first and _are_side_by_side(left, right)
    if not (is_row_by_row or is_swapped) or not _is_prose(left):
        return band
    right = in_reading_order(right, columns - 1)
    if not _is_prose(right) or not 0.6 < _width(left) / _width(right) < 1.6:
        return band
    return right + left if is_right_first else left + right


def _are_side_by_side(left: list[Line], right: list[Line]) -> bool:
    return max(line.y for line in left) > median(line.y for line in right)


def _width(lines: list[Line]) -> float:
    """How wide the longer lines are."""
    return sorted(line.right - line.left for line in lines)[len(lines) * 3 // 4]


def _is_prose(lines: list[Line]) -> bool:
    """Whether lines are wrapped text: wide, mostly full, and with sentences that run on."""
    width = _width(lines)
    full = sum(line.right - line.left > 0.7 * width for line in lines)
    texts = [line.text for line in lines]
    running_on = sum(text[0].isalpha() and not text[0].isupper() for text in texts)
    letters = sum(character.isalpha() for text in texts for character in text)
    has_cells = sum(
        any(other.left - one.right > 2 * line.size for one, other in pairwise(line.runs))
        for line in lines
    )
    return (
        width > _NARROWEST * median(line.size for line in lines)
        and full >= 0.6 * len(lines)
        and running_on >= 0.25 * len(lines)
        and letters >= 0.6 * sum(map(len, texts))
        and has_cells <= 0.2 * len(lines)
    )


def _is_right_to_left(lines: list[Line]) -> bool:
    kinds = Counter(unicodedata.bidirectional(c) for line in lines[:10] for c in line.text)
    return kinds["R"] + kinds["AL"] > kinds["L"]
