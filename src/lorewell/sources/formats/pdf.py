"""The text of a PDF, page by page."""

import re
import threading
from contextlib import closing

from lorewell.sources.material import Extracted, NoText, Raw

# Where a line of plain text would be taken for a heading, its underline, a fence or a comment.
_BLOCK_MARKUP = re.compile(r"^ {0,3}(?=#{1,6}(?!\S)|(?:-+|=+)[ \r]*$|```|~~~|<!--)", re.MULTILINE)
_pdfium = threading.Lock()  # PDFium is not thread-safe


def read_pdf(raw: Raw) -> Extracted:
    import pypdfium2

    try:
        with _pdfium, closing(pypdfium2.PdfDocument(raw.data)) as document:
            pages = [page.get_textpage().get_text_bounded() for page in document]
            title = document.get_metadata_value("Title")
    except pypdfium2.PdfiumError as error:
        raise NoText(
            f"{raw.origin} can't be opened as a PDF ({error}). Nothing was stored.",
            "If it has a password, save a copy without one.",
            code="unreadable",
        ) from error
    # PDFium marks a hyphen that it found at the end of a line.
    pages = [re.sub("[\x02\ufffe]", "-\n", page).strip() for page in pages]
    pages = [_BLOCK_MARKUP.sub(r"\g<0>\\", page) for page in pages]
    return Extracted(
        "\n\n".join(f"<!-- page {n} -->\n\n{page}" for n, page in enumerate(pages, 1)), title
    )
