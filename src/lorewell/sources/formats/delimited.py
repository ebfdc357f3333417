"""CSV and its like, as a table."""

import csv
import io
import re

from lorewell.sources.formats.plain_text import escape_inline
from lorewell.sources.formats.tables import markdown_table
from lorewell.sources.material import LARGEST_LAYOUT


def as_table(text: str) -> str:
    """The rows as a markdown table, or the text as it is if it isn't one or wouldn't fit."""
    hint = re.match(r"sep=(.)\n", text)
    text = text[hint.end() :] if hint else text

    def rows(delimiter: str, source: str) -> list[list[str]]:
        reader = csv.reader(io.StringIO(source), delimiter=delimiter)
        return [row for row in reader if any(map(str.strip, row))]

    def regularity(delimiter: str) -> tuple[int, int]:
        widths = [len(row) for row in rows(delimiter, text[:20_000]) if len(row) > 1]
        return max(((widths.count(width), width) for width in set(widths)), default=(0, 0))

    try:
        table = rows(hint[1] if hint else max(",;\t|", key=regularity), text)
    except csv.Error:
        return text
    if text.count('"') % 2:  # an unclosed quote would swallow the rest of the file
        return text
    width = max(map(len, table), default=0)
    if len(text.encode()) + text.count("|") + (3 * width + 2) * (len(table) + 2) > LARGEST_LAYOUT:
        return text
    header = next((n for n, row in enumerate(table) if sum(map(bool, row)) > 1), 0)
    table = [list(map(escape_inline, row)) for row in table]
    titles = [" ".join(row).strip() + "\n" for row in table[:header]]
    return "\n".join([*titles, markdown_table(table[header:])])
