"""Writing rows of cells as a markdown table."""

from collections.abc import Sequence

# Short rows are filled up only while that at most multiplies the number of cells by this.
_MOST_PADDING = 8


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """A table with the first row as its header, or "" if there are no cells.

    A cell is inline markdown. Its pipes are escaped and its line breaks become spaces, so that it
    stays in its column and a quotation can run across them. For a merged cell, give the text once,
    and "" for each other place that it covers.
    """
    width = max(map(len, rows), default=0)
    if not width:
        return ""
    is_padded = width * len(rows) <= _MOST_PADDING * sum(map(len, rows))
    body = (_line(row, width if is_padded else 1) for row in rows[1:])
    return "\n".join([_line(rows[0], width), "|---" * width + "|", *body])


def _line(row: Sequence[str], width: int) -> str:
    cells = [" ".join(cell.split()).replace("|", "\\|") for cell in row]
    return f"| {' | '.join(cells + [''] * (width - len(cells)))} |"
