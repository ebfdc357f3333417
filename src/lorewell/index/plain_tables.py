"""Tables of figures that have no markup, as in a PDF's text or a plain text file."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

_FEWEST_ROWS = 3
_MOST_HEADER_LINES = 3
_LONGEST_LINE = 200
_FIGURE = re.compile(r"(?<!\S)[^\w\s]{0,3}\d")


class PlainTable(NamedTuple):
    """Positions among some lines. With no header of its own, a table's first row stands in."""

    header: range
    rows: range


def plain_tables(lines: Sequence[str], may_be_cells: Callable[[str], bool]) -> Iterator[PlainTable]:
    """Each run of lines that are largely figures, with the lines above that name its columns."""

    def fits(at: int) -> bool:
        return len(lines[at]) <= _LONGEST_LINE and may_be_cells(lines[at])

    taken = 0
    for is_row, run in groupby(range(len(lines)), lambda at: _has_figures(lines[at]) and fits(at)):
        rows = list(run)
        if not is_row or len(rows) < _FEWEST_ROWS:
            continue
        start = rows[0]
        while start > max(taken, rows[0] - _MOST_HEADER_LINES) and fits(start - 1):
            start -= 1
        first, taken = max(rows[0], start + 1), rows[-1] + 1
        yield PlainTable(range(start, first), range(first, taken))


def _has_figures(line: str) -> bool:
    """Whether at least two of a line's words, and a third of them, are figures."""
    figures = len(_FIGURE.findall(line))
    return figures >= 2 and 3 * figures >= len(line.split())
