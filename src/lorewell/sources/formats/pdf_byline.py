"""A PDF's title, date and author, from its first page and its properties."""

import re
from collections.abc import Mapping, Sequence
from itertools import dropwhile, takewhile
from statistics import median

from lorewell.sources.byline import Byline, from_opening, from_properties
from lorewell.sources.formats.pdf_lines import Line, Page

PROPERTIES = ("Title", "Author", "CreationDate", "Creator", "Producer")
_OPENING_LINES = 20
_LARGEST_XMP = 200_000
_SAMPLED_PAGES, _TITLE_LINES = 5, 4
_TITLE_SIZE = 1.3  # times that of the running text
_SECTION = re.compile(
    r"(?i)(?:\d\d?(?:\.\d+)*\.?|(?:chapter|section|part) \w+\W?)(?: .*)?"
    r"|abstract|introduction|preface|summary|(?:table of )?contents|draft|confidential"
)
# These make the file whenever a document is built, printed or scanned, maybe decades after.
_REMAKERS = re.compile(
    r"(?i)tex\b|dvi|\bfop\b|ghostscript|xsl|asciidoc|roff|cairo|skia|chrom|mozilla|firefox|safari"
    r"|wkhtml|weasy|print|scan|capture|abbyy|ocr|tesseract|itext|pdfium|calibre|typst"
)


def pdf_byline(properties: Mapping[str, str], first_page: Sequence[str], data: bytes) -> Byline:
    """A publisher's record comes first, then the first page, and last the file's properties."""
    stamps = [line for line in first_page[_OPENING_LINES:] if line.startswith("arXiv:")]
    printed = from_opening([*first_page[:_OPENING_LINES], *stamps])
    is_remade = _REMAKERS.search(f"{properties['Creator']} {properties['Producer']}")
    made = [] if is_remade else [properties["CreationDate"].removeprefix("D:")[:8]]
    own = from_properties(properties["Title"], made, [properties["Author"]])
    return _published(data).filled_from(printed).filled_from(own)


def printed_title(pages: Sequence[Page]) -> str:
    """The words in the first page's largest type, if they stand out and are no mere heading."""
    # A stamp or a watermark is turned, and an initial is one letter.
    lines = [
        line
        for page in pages[:1]
        for line in page.lines[:_OPENING_LINES]
        if not line.angle and len(line.text) > 1
    ]
    if not lines:
        return ""
    largest = max(line.size for line in lines)

    def is_largest(line: Line) -> bool:
        return line.size > 0.95 * largest

    title = list(takewhile(is_largest, dropwhile(lambda line: not is_largest(line), lines)))
    usual = median(line.size for page in pages[:_SAMPLED_PAGES] for line in page.lines)
    text = " ".join(line.text for line in title)
    if largest < _TITLE_SIZE * usual or len(title) > _TITLE_LINES or _SECTION.fullmatch(text):
        return ""
    return from_properties(text).title


def _published(data: bytes) -> Byline:
    """What a publisher's or an archive's XMP says. Any other may be that of a picture inside."""
    from lxml import etree

    at = max(data.rfind(b"prismstandard.org/namespaces"), data.rfind(b"aiim.org/pdfa/ns/id"))
    start = data.rfind(b"<x:xmpmeta", max(at - _LARGEST_XMP, 0), max(at, 0))
    end = data.find(b"</x:xmpmeta>", at, at + _LARGEST_XMP)
    if start < 0 or end < 0:
        return Byline()
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    try:
        root = etree.fromstring(data[start:end] + b"</x:xmpmeta>", parser)
    except etree.XMLSyntaxError:
        return Byline()

    def texts(name: str) -> list[str]:
        found = root.xpath("//*[local-name()=$n]//text() | //@*[local-name()=$n]", n=name)
        return [str(text) for text in found if text.strip()]

    dates = [*texts("publicationDate"), *texts("coverDate")]
    return from_properties(next(iter(texts("title")), ""), dates, texts("creator"))
