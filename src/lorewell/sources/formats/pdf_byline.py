"""A PDF's title, date and author, from its first page and its properties."""

import re
from collections.abc import Mapping, Sequence

from lorewell.sources.byline import Byline, from_opening, from_properties

PROPERTIES = ("Title", "Author", "CreationDate", "Creator", "Producer")
_OPENING_LINES = 20
_LARGEST_XMP = 200_000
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
