"""A Word document, as it reads with all changes accepted."""

import re
from collections.abc import Iterator

from lorewell.sources.formats.office.blocks import (
    BULLET,
    Block,
    Paragraph,
    Table,
    markdown,
    one_line,
    section,
)
from lorewell.sources.formats.office.drawings import Drawings
from lorewell.sources.formats.office.equations import equation
from lorewell.sources.formats.office.escaping import escaped, escaped_line
from lorewell.sources.formats.office.numerals import numeral
from lorewell.sources.formats.office.package import (
    Element,
    Package,
    all_words,
    attribute,
    child,
    children,
    descendants,
    integer,
    name_of,
    text_in,
)
from lorewell.sources.formats.office.spans import Span, emphasis_marks, inline
from lorewell.sources.formats.office.symbols import in_font
from lorewell.sources.formats.office.word_fields import Fields, linked_address
from lorewell.sources.formats.office.word_numbering import Numbering
from lorewell.sources.formats.office.word_styles import (
    Format,
    Styles,
    heading_level,
    is_on,
    switch,
)
from lorewell.sources.material import Extracted

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_SHIFTS = {"superscript": 1, "subscript": -1}
_NOTE_NUMERALS = {"footnote": "decimal", "endnote": "lowerRoman"}
_CODE = re.compile(r"(?i)(?!d[89a-f]..)[0-9a-f]{2,4}")  # of a character, and no surrogate
_WIDEST_CELL = 1000  # in columns
_COMMENTED_CHARS = 80


def read_document(package: Package, part: str, root: Element) -> Extracted:
    document = _Document(package, part)
    blocks = list(document.story(part, root).blocks(root))
    blocks += section("Headers and footers", document.margins(root))
    blocks += section("Comments", list(document.comments()))
    text = "\n\n".join([markdown(blocks), *document.notes()])
    return Extracted(text, whole=" ".join(document.words), notices=package.notices())


class _Document:
    """What the body, the notes, the headers and the comments have in common."""

    def __init__(self, package: Package, part: str):
        self.package, self._part = package, part
        self.styles = Styles(package.related_tree(part, "styles"))
        self.numbering = Numbering(package.related_tree(part, "numbering"), self.styles)
        self.words: list[str] = []
        self.commented: dict[str, str] = {}  # the start of the text that each comment is on
        self._settings = package.related_tree(part, "settings")
        self._labels: dict[str, dict[str, str]] = {kind: {} for kind in _NOTE_NUMERALS}

    def story(self, part: str, root: Element) -> "_Story":
        _accept_changes(root)
        self.words.append(all_words(root))
        return _Story(self, part)

    def note_mark(self, kind: str, key: str) -> str:
        labels = self._labels[kind]
        if key not in labels:
            number = numeral(len(labels) + 1, _NOTE_NUMERALS[kind])
            # Roman numerals run out, and then an endnote must not take a footnote's label.
            labels[key] = f"e{number}" if kind == "endnote" and number.isdigit() else number
        return f"[^{labels[key]}]"

    def notes(self) -> Iterator[str]:
        for kind, labels in self._labels.items():
            story, notes = self._listed(kind)
            for key, label in list(labels.items()):
                yield f"[^{label}]: {escaped_line(one_line(story.blocks(notes.get(key))))}"

    def comments(self) -> Iterator[Block]:
        story, comments = self._listed("comment")
        for key, comment in comments.items():
            if key in self.commented:  # or it went with a deleted passage
                about = " ".join(self.commented[key].split())
                lead = [attribute(comment, "author"), f"on “{about}”" if about else ""]
                said = [escaped(" ".join(lead).strip()), one_line(story.blocks(comment))]
                yield Paragraph(": ".join(filter(None, said)), label=BULLET)

    def margins(self, root: Element) -> list[Block]:
        """The headers and footers that are in use, each text once."""
        parts, has_even = {}, switch(child(self._settings, "evenAndOddHeaders"))
        has_first = any(map(switch, descendants(root, "titlePg")))
        for reference in descendants(root, "headerReference", "footerReference"):
            if {"even": has_even, "first": has_first}.get(attribute(reference, "type"), True):
                parts[self.package.target(self._part, reference)] = True
        texts = []
        for part in filter(None, parts):
            margin = self.package.tree(part)
            texts += [one_line([block]) for block in self.story(part, margin).blocks(margin)]
        return [Paragraph(text) for text in dict.fromkeys(texts)]

    def _listed(self, kind: str) -> tuple["_Story", dict[str, Element]]:
        """The reader of the notes or comments, and each of them by its id."""
        for part in self.package.related(self._part, f"{kind}s"):
            root = self.package.tree(part)
            listed = {attribute(each, "id"): each for each in children(root, kind)}
            return self.story(part, root), listed
        return _Story(self, self._part), {}


class _Story:
    """Reads one flow of text, such as the body or a text box."""

    def __init__(self, document: _Document, part: str):
        self._document, self._package, self._part = document, document.package, part
        self._fields = Fields()
        self._floating: list[Block] = []  # drawn beside the current paragraph
        self._open_comments: set[str] = set()

    def blocks(self, parent: Element) -> Iterator[Block]:
        spans: list[Span] = []
        for element in _within(parent, "p", "tbl", "altChunk", "oMathPara"):
            name = name_of(element)
            if name == "p":
                properties = child(element, "pPr")
                style = self._document.styles.of_paragraph(properties)
                spans += self._spans(element, style, "")
                self._fields.end_paragraph()
                self._note_commented(" ")
                if not _runs_on(properties):
                    yield from self._paragraph(spans, style, properties)
                    spans = []
            elif name == "tbl":
                yield Paragraph(inline(spans))
                spans = []
                yield self._table(element)
            elif name == "oMathPara":
                yield Paragraph(escaped(equation(element)))
            else:
                self._package.remark("Inserted files can't be read, and were left out")
        yield Paragraph(inline(spans))
        yield from self._take_floating()

    def _paragraph(self, spans: list[Span], style: Format, properties: Element) -> Iterator[Block]:
        heading = heading_level(style)
        text = inline([span._replace(emphasis="") for span in spans] if heading else spans)
        is_hidden = is_on(style.get("vanish")) or switch(child(properties, "rPr", "vanish"))
        if text or not (is_hidden or child(properties, "sectPr") is not None):
            label, level = self._document.numbering.count(style)
            yield Paragraph(
                self._package.counted(text), heading, self._package.counted(label), level
            )
        yield from self._take_floating()

    def _take_floating(self) -> list[Block]:
        floating, self._floating = self._floating, []
        return floating

    def _table(self, table: Element) -> Table:
        rows = []
        for row in _within(table, "tr"):
            if _is_deleted(child(row, "trPr")):
                continue
            cells = self._empty_cells(integer(attribute(child(row, "trPr", "gridBefore"))))
            for cell in _within(row, "tc"):
                if child(cell, "tcPr", "cellDel") is None:
                    cells.append(self._cell(cell))
                    width = integer(attribute(child(cell, "tcPr", "gridSpan")), 1)
                    cells += self._empty_cells(width - 1)
            rows.append(cells)
        return rows

    def _cell(self, cell: Element) -> str:
        merge = child(cell, "tcPr", "vMerge")
        is_covered = merge is not None and attribute(merge) != "restart"
        # A covered cell has an empty paragraph, which takes no number.
        return "" if is_covered and not all_words(cell).strip() else one_line(self.blocks(cell))

    def _empty_cells(self, count: int) -> list[str]:
        cells = [""] * min(count, _WIDEST_CELL)
        self._package.counted(" | " * len(cells))
        return cells

    def _spans(self, parent: Element, style: Format, address: str) -> Iterator[Span]:
        for element in parent:
            name = name_of(element)
            if name == "r":
                yield from self._run(element, style, address)
            elif name in ("oMath", "oMathPara"):
                yield Span(equation(element))
            elif name == "hyperlink":
                target, anchor = (
                    self._package.address(self._part, element),
                    attribute(element, "anchor"),
                )
                yield from self._spans(element, style, f"{target}#{anchor}" if anchor else target)
            elif name == "fldSimple":
                target = linked_address(attribute(element, "instr"))
                yield from self._spans(element, style, target or address)
            elif name == "commentRangeStart":
                self._open_comments.add(attribute(element, "id"))
            elif name == "commentRangeEnd":
                self._open_comments.discard(attribute(element, "id"))
            elif not name.endswith("Pr"):
                yield from self._spans(element, style, address)

    def _run(self, run: Element, paragraph: Format, address: str) -> Iterator[Span]:
        style = self._document.styles.of_run(child(run, "rPr"), paragraph)
        for element in _without_alternatives(run):
            name = name_of(element)
            text = self._characters(element, name, style)
            if self._fields.is_in_instruction or name == "rPr":
                continue
            if name == "commentReference":
                self._document.commented.setdefault(attribute(element, "id"), "")
            elif is_on(style.get("vanish")):
                if text.strip():
                    self._package.remark("Runs of hidden text were left out")
            elif text:
                self._note_commented(text)
                yield _span(text, style, address or self._fields.address)
            elif name in ("footnoteReference", "endnoteReference"):
                kind = name.removesuffix("Reference")
                mark = self._document.note_mark(kind, attribute(element, "id"))
                yield Span(mark, is_markdown=True)
            elif name == "ruby":
                for base in children(element, "rubyBase"):
                    yield from self._spans(base, paragraph, address)
            elif name in ("drawing", "pict", "object"):
                self._floating += self._drawn(element)

    def _characters(self, element: Element, name: str, style: Format) -> str:
        if name == "t":
            return in_font(text_in(element).replace("\n", " "), style.get("font", ""))
        if name == "sym" and _CODE.fullmatch(attribute(element, "char")):
            return in_font(chr(int(attribute(element, "char"), 16)), attribute(element, "font"))
        if name == "fldChar":
            return self._fields.mark(element)
        if name == "instrText":
            self._fields.instruct(text_in(element))
        return _CHARACTERS.get(name, "")

    def _note_commented(self, text: str) -> None:
        commented = self._document.commented
        for key in list(self._open_comments):
            commented[key] = commented.get(key, "") + text[: _COMMENTED_CHARS + 1]
            if len(commented[key]) > _COMMENTED_CHARS:
                commented[key] = commented[key][:_COMMENTED_CHARS].rsplit(" ", 1)[0] + "…"
                self._open_comments.remove(key)

    def _drawn(self, drawing: Element) -> Iterator[Block]:
        shared = ("txBody", "chart", "relIds", "docPr", "OLEObject")
        for element in _within(drawing, "txbxContent", "textpath", *shared):
            name = name_of(element)
            if name == "txbxContent":
                yield from _Story(self._document, self._part).blocks(element)
            elif name == "textpath":
                yield Paragraph(escaped(element.get("string", "").strip()))
            else:
                yield from Drawings(self._package, self._part).blocks(element)


def _span(text: str, style: Format, address: str) -> Span:
    shift = _SHIFTS.get(style.get("vertAlign", ""), 0)
    # An exponent is also made by raising digits by hand, here by two points or more.
    offset = integer(style.get("position"))
    if not shift and abs(offset) >= 4 and re.fullmatch(r"[-−+]?[0-9]{0,3}", text):
        shift = offset
    emphasis = emphasis_marks(is_on(style.get("b")), is_on(style.get("i")))
    is_struck = is_on(style.get("strike")) or is_on(style.get("dstrike"))
    return Span(text, shift, emphasis, is_struck, address)


def _within(parent: Element, *names: str) -> Iterator[Element]:
    """The outermost elements with these names, whatever wraps them, such as a content control."""
    for element in children(parent, "*"):
        if name_of(element) in names:
            yield element
        else:
            yield from _within(element, *names)


def _without_alternatives(parent: Element) -> Iterator[Element]:
    for element in parent:
        if name_of(element) in ("AlternateContent", "Choice", "Fallback"):
            yield from _without_alternatives(element)
        else:
            yield element


def _accept_changes(root: Element) -> None:
    """Empty what was deleted or moved away, and the records of earlier formatting."""
    for element in list(descendants(root, "del", "moveFrom", "sectPrChange")):
        element.clear()


def _runs_on(properties: Element) -> bool:
    """Whether a paragraph is one with the next: its end was deleted, or it is a large initial."""
    is_initial = attribute(child(properties, "framePr"), "dropCap") in ("drop", "margin")
    return is_initial or _is_deleted(child(properties, "rPr"))


def _is_deleted(properties: Element) -> bool:
    return child(properties, "del") is not None or child(properties, "moveFrom") is not None
