"""The text of a PDF, page by page."""

import re
import threading
from contextlib import closing
from itertools import groupby, pairwise
from statistics import median_low
from typing import Any

from lorewell import limits
from lorewell.errors import LimitExceeded
from lorewell.sources.formats.pdf_byline import PROPERTIES, pdf_byline, printed_title
from lorewell.sources.formats.pdf_columns import in_reading_order
from lorewell.sources.formats.pdf_hyphens import Hyphens, ends_in_a_hyphen
from lorewell.sources.formats.pdf_lines import Line, Page, lines_of
from lorewell.sources.formats.pdf_margins import running_lines
from lorewell.sources.formats.plain_text import escape_inline, escape_line_starts
from lorewell.sources.material import Extracted, NoText, Raw

_pdfium = threading.Lock()  # PDFium is not thread-safe
# Thai, Chinese and Japanese lines end anywhere, even inside a word, and with no hyphen.
_UNSPACED = "[\u0e01-\u0e5b\u3041-\u30ff\u3400-\u9fff]"
_BREAK_IN_UNSPACED_TEXT = re.compile(f"(?<={_UNSPACED})\n(?={_UNSPACED})")
_STAMP = 100  # characters: a scanner or an archive may print this much on a scan
_MOST_RANGES = 20


def read_pdf(raw: Raw) -> Extracted:
    """Raises `NoText` if the file can't be opened, and `LimitExceeded` for too much text."""
    properties, pages, unread = _open(raw)
    whole = "\n".join(line.text for page in pages for line in page.lines)
    margins = running_lines(pages)
    bodies = []
    for page, running in zip(pages, margins, strict=True):
        left_out = set(map(id, running))
        lines = [line for line in page.lines if id(line) not in left_out]
        bodies.append(_texts(in_reading_order(lines)))
    _mend_words(bodies)
    parts, said = [], dict[str, set[str]]()
    for number, (body, running) in enumerate(zip(bodies, margins, strict=True), 1):
        parts.append(f"<!-- page {number} -->")
        if margin := _margin(running, number, said):
            parts.append(f"<!-- margin: {margin} -->")
        text = _BREAK_IN_UNSPACED_TEXT.sub("", "\n".join(body).replace("\xad", "").strip())
        parts.append(escape_line_starts(escape_inline(text)))
    notices = (_unread_notice(unread),) if unread else ()
    first_page = [line.text for page in pages[:1] for line in page.lines]
    byline = pdf_byline(properties, first_page, raw.data)
    text = "\n\n".join(filter(None, parts))
    return Extracted(text, printed_title(pages), whole, notices, byline)


def _open(raw: Raw) -> tuple[dict[str, str], list[Page], list[int]]:
    """The properties, each page's lines, and the numbers of the pages that have no text layer."""
    import pypdfium2

    pages, unread, size, runs = [], [], 0, 0
    try:
        with _pdfium, closing(pypdfium2.PdfDocument(raw.data)) as document:
            for number, page in enumerate(document, 1):
                with closing(page), closing(page.get_textpage()) as text_page:
                    size += text_page.count_chars()
                    limits.check_page_size(size, f"The text of {raw.origin}")
                    box = page.get_bbox()
                    pages.append(Page(lines_of(text_page, box), box))
                    runs += sum(len(line.runs) for line in pages[-1].lines)
                    _check_runs(runs, raw)
                    if _lacks_text(page, pages[-1].lines):
                        unread.append(number)
            return {key: _property(document, key) for key in PROPERTIES}, pages, unread
    except pypdfium2.PdfiumError as error:
        raise NoText(
            f"{raw.origin} can't be opened as a PDF ({error}). Nothing was stored.",
            "If it has a password, save a copy without one.",
            code="unreadable",
        ) from error


def _property(document: Any, key: str) -> str:
    try:
        return str(document.get_metadata_value(key))
    except UnicodeError:
        return ""


def _check_runs(count: int, raw: Raw) -> None:
    if count > limits.PDF_RUNS:
        raise LimitExceeded(
            f"{raw.origin} has over {limits.PDF_RUNS:,} separate pieces of text.",
            "Save the pages that you need, and ingest those.",
            code="page_too_large",
        )


def _lacks_text(page: Any, lines: list[Line]) -> bool:
    """Whether a page has no text, or only a stamp on a picture that fills it."""
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    if not lines:
        return True
    if sum(len(line.text) for line in lines) > _STAMP:
        return False
    boxes = (image.get_bounds() for image in page.get_objects([FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > 0.5 * page.get_width() * page.get_height())


def _unread_notice(numbers: list[int]) -> str:
    ranges = []
    for _, group in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *others = (number for _, number in group)
        ranges.append(f"{first}-{others[-1]}" if others else str(first))
    named = ", ".join(ranges[:_MOST_RANGES]) + (" and more" if len(ranges) > _MOST_RANGES else "")
    pages = f"Page {named} has" if len(numbers) == 1 else f"Pages {named} have"
    return f"{pages} no text layer, so whatever is scanned or drawn there was not read."


def _texts(lines: list[Line]) -> list[str]:
    """The lines' texts, with an empty one where a gap starts a new paragraph."""
    steps = [above.y - below.y for above, below in pairwise(lines)]
    usual = median_low([step for step in steps if step > 0] or [0])
    texts = [line.text for line in lines[:1]]
    for step, line in zip(steps, lines[1:], strict=True):
        if step > 1.2 * max(usual, line.size) and not ends_in_a_hyphen(texts[-1]):
            texts.append("")
        texts.append(line.text)
    return texts


def _mend_words(pages: list[list[str]]) -> None:
    """Move the end of each split word up to its start, from the next line or the next page."""
    hyphens = Hyphens(line for page in pages for line in page)
    above: tuple[list[str], int] | None = None
    for page in pages:
        lines = page.copy()
        page.clear()
        for line in lines:
            if above and line[:1].isalnum():
                start_page, at = above
                head, space, start = start_page[at].rpartition(" ")
                rest, _, line = line.partition(" ")
                start_page[at] = head + space + hyphens.join(start, rest)
                if not line:
                    above = None
                    continue
            page.append(line)
            above = (page, len(page) - 1) if ends_in_a_hyphen(line) else None


def _margin(running: list[Line], page_number: int, said: dict[str, set[str]]) -> str:
    """What a page's running lines add to those before, which are in `said`, and to its marker."""
    news = []
    for text in (line.text for line in running):
        gist = re.sub(rf"(?<![\d.(]){page_number}(?![\d.)])", "", text, count=1).strip(" -–—")
        # Once a line has come with other numbers, as a receipt's total does, it is always news.
        alike = said.setdefault(re.sub(r"[\d.,]+", "0", gist), set())
        if gist and alike != {gist}:
            alike.add(gist)
            news.append(text)
    return " · ".join(news).replace("-->", "->")
