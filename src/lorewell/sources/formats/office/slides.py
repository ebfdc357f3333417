"""A presentation, slide by slide."""

from collections.abc import Iterator
from functools import cache

from lorewell.sources.formats.office.blocks import (
    BULLET,
    Block,
    Paragraph,
    markdown,
    one_line,
    section,
)
from lorewell.sources.formats.office.drawings import Drawings, ListStyle, list_style
from lorewell.sources.formats.office.escaping import escaped
from lorewell.sources.formats.office.package import (
    Element,
    Package,
    all_words,
    attribute,
    child,
    children,
    descendants,
    name_of,
    text_in,
)
from lorewell.sources.material import Extracted

_TITLES = ("title", "ctrTitle")
_FURNITURE = ("sldNum", "hdr", "ftr", "dt")
_GROUPS = ("grpSp", "AlternateContent", "Choice", "Fallback")


def read_slides(package: Package, part: str, root: Element) -> Extracted:
    """Slides are marked as a PDF's pages are, so that a checked quotation names its slide."""
    reader, pages = _Slides(package), []
    for number, listed in enumerate(children(child(root, "sldIdLst"), "sldId"), 1):
        if slide := package.target(part, listed):
            pages.append(f"<!-- page {number} -->\n\n{markdown(reader.blocks(slide))}".rstrip())
    return Extracted("\n\n".join(pages), whole=" ".join(reader.words), notices=package.notices())


class _Slides:
    def __init__(self, package: Package):
        self._package = package
        self._layout_styles = cache(self._read_layout)
        self._master_style = cache(self._read_master)
        self.words: list[str] = []

    def blocks(self, part: str) -> list[Block]:
        """The title, then the other shapes in PowerPoint's reading order, notes and comments."""
        root, drawings = self._package.tree(part), Drawings(self._package, part)
        self.words.append(all_words(root))
        layouts = self._package.related(part, "slideLayout")
        styles = self._layout_styles(layouts[0]) if layouts else {}
        titles: list[Block] = []
        body: list[Block] = []
        if root.get("show") in ("0", "false"):
            body.append(Paragraph("(Hidden slide)"))
        for shape in _shapes(child(root, "cSld", "spTree")):
            placeholder = _placeholder(shape)
            kind = attribute(placeholder, "type")
            if kind in _TITLES:
                titles.append(Paragraph(drawings.title(child(shape, "txBody")), 2))
            elif placeholder is None:
                body += drawings.blocks(shape)
            elif kind != "sldNum":
                inherited = styles.get(placeholder.get("idx", "0"), [])
                body += drawings.paragraphs(child(shape, "txBody"), inherited)
        notes = section("Notes", list(self._notes(part)), 3)
        return [*titles, *body, *notes, *section("Comments", list(self._comments(part)), 3)]

    def _notes(self, slide: str) -> Iterator[Block]:
        for part in self._package.related(slide, "notesSlide"):
            for shape in _shapes(child(self._package.tree(part), "cSld", "spTree")):
                if attribute(_placeholder(shape), "type") not in _FURNITURE:
                    self.words.append(all_words(shape))
                    yield from Drawings(self._package, part).blocks(shape)

    def _comments(self, slide: str) -> Iterator[Block]:
        for part in self._package.related(slide, "comments"):
            drawings = Drawings(self._package, part)
            for comment in descendants(self._package.tree(part), "cm", "reply"):
                plain = self._package.counted(escaped(text_in(child(comment, "text"))))
                text = plain or one_line(drawings.paragraphs(child(comment, "txBody")))
                yield Paragraph(text, label=BULLET)

    def _read_layout(self, part: str) -> dict[str, list[ListStyle]]:
        """The bullets that a layout's placeholders hand down, by their index."""
        masters = list(map(self._master_style, self._package.related(part, "slideMaster")[:1]))
        styles = {}
        for shape in descendants(self._package.tree(part), "sp"):
            if (placeholder := _placeholder(shape)) is not None:
                own = list_style(child(shape, "txBody", "lstStyle"))
                is_body = placeholder.get("type") not in _FURNITURE
                styles[placeholder.get("idx", "0")] = [own, *masters] if is_body else [own]
        return styles

    def _read_master(self, part: str) -> ListStyle:
        return list_style(child(self._package.tree(part), "txStyles", "bodyStyle"))


def _shapes(group: Element) -> Iterator[Element]:
    for shape in children(group, "*"):
        if name_of(shape) in _GROUPS:
            yield from _shapes(shape)
        else:
            yield shape


def _placeholder(shape: Element) -> Element:
    return child(shape, "nvSpPr", "nvPr", "ph")
