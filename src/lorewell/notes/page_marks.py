"""The marks that say where each page of a PDF, or each slide, starts in a source's text."""

import re

PAGE_MARK = re.compile(r"<!-- page (\d{1,9}) -->")
MARGIN_MARK = re.compile("<!-- margin: (.*) -->")  # a page's running header and footer


def page_at(text: str, offset: int) -> int | None:
    """The number of the page that holds an offset, or None if the text has no pages there."""
    opening = "<!-- page "
    at = text.rfind(opening, 0, offset + len(opening))
    while at >= 0 and not PAGE_MARK.match(text, at):
        at = text.rfind(opening, 0, at)
    mark = PAGE_MARK.match(text, at) if at >= 0 else None
    return int(mark[1]) if mark else None
