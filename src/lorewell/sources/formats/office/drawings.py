"""The text in shapes, tables, charts and diagrams, which all three kinds of file draw alike."""

import re
from collections.abc import Iterator, Sequence

from lorewell.sources.formats.office.blocks import BULLET, Block, Paragraph, one_line
from lorewell.sources.formats.office.charts import chart_data, chart_titles
from lorewell.sources.formats.office.equations import equation
from lorewell.sources.formats.office.escaping import escaped
from lorewell.sources.formats.office.numerals import numeral
from lorewell.sources.formats.office.package import (
    Element,
    Package,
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

ListStyle = dict[int, Element]  # the bullet for each level
_ON = ("1", "true")
_NUMERALS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
    "circleN": "decimalEnclosedCircle",
}
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}."}


class Drawings:
    """Reads what is drawn in one part."""

    def __init__(self, package: Package, part: str):
        self._package, self._part = package, part

    def blocks(self, element: Element) -> Iterator[Block]:
        """All that is in an element."""
        name = name_of(element)
        if name in ("txBody", "rich"):
            yield from self.paragraphs(element)
        elif name == "tbl":
            rows = children(element, "tr")
            yield [[self._cell(cell) for cell in children(row, "tc")] for row in rows]
        elif name == "chart":
            yield from self._chart(element)
        elif name == "relIds":
            yield from self._diagram(element)
        elif name in ("cNvPr", "docPr"):
            if description := element.get("descr", "").strip():
                yield Paragraph(self._package.counted(f"Image: {escaped(description)}"))
        elif name in ("oleObj", "OLEObject"):
            self._package.remark("Embedded objects can't be read, and were left out")
        else:
            for inner in element:
                yield from self.blocks(inner)

    def paragraphs(self, body: Element, inherited: Sequence[ListStyle] = ()) -> Iterator[Paragraph]:
        styles = [list_style(child(body, "lstStyle")), *inherited]
        counts: dict[int, tuple[tuple[str, int], int]] = {}  # each level's scheme and last number
        for paragraph in children(body, "p"):
            text = self._package.counted(inline(self._spans(paragraph)))
            if not text:
                continue
            properties = child(paragraph, "pPr")
            level = min(max(integer(attribute(properties, "lvl")), 0), 8)
            bullets = (_bullet(properties), *(style.get(level) for style in styles))
            bullet = next((each for each in bullets if each is not None), None)
            last = counts.get(level)
            counts = {outer: count for outer, count in counts.items() if outer < level}
            if bullet is None or name_of(bullet) == "buNone":
                label = ""
            elif name_of(bullet) == "buAutoNum":
                scheme = (bullet.get("type", ""), integer(bullet.get("startAt"), 1))
                number = last[1] + 1 if last and last[0] == scheme else scheme[1]
                counts[level] = (scheme, number)
                label = _label(number, scheme[0])
            else:
                label = BULLET
            yield Paragraph(text, label=label, level=level)

    def title(self, body: Element) -> str:
        """The text on one line, and without emphasis, which is a part of a title's look."""
        lines = (
            inline(span._replace(emphasis="") for span in self._spans(paragraph))
            for paragraph in children(body, "p")
        )
        return self._package.counted(" ".join(" ".join(lines).split()))

    def _spans(self, element: Element) -> Iterator[Span]:
        for inner in element:
            name = name_of(inner)
            if name in ("r", "fld"):
                yield self._span(text_in(child(inner, "t")), child(inner, "rPr"))
            elif name == "br":
                yield Span("\n")
            elif name in ("oMath", "oMathPara"):
                yield Span(equation(inner))
            else:
                yield from self._spans(inner)

    def _span(self, text: str, properties: Element) -> Span:
        if properties is None:
            return Span(text)
        symbols = attribute(child(properties, "sym"), "typeface")
        text = re.sub("[\uf020-\uf0ff]+", lambda match: in_font(match[0], symbols), text)
        return Span(
            in_font(text, attribute(child(properties, "latin"), "typeface")),
            integer(properties.get("baseline", "").removesuffix("%")),
            emphasis_marks(properties.get("b") in _ON, properties.get("i") in _ON),
            properties.get("strike", "noStrike") != "noStrike",
            self._package.address(self._part, child(properties, "hlinkClick")),
        )

    def _cell(self, cell: Element) -> str:
        is_covered = cell.get("hMerge") in _ON or cell.get("vMerge") in _ON
        return "" if is_covered else one_line(self.blocks(cell))

    def _chart(self, reference: Element) -> Iterator[Block]:
        if part := self._package.target(self._part, reference):
            root, inside = self._package.tree(part), Drawings(self._package, part)
            titles = []
            for text in (child(title, "tx") for title in descendants(root, "title")):
                typed = inside.title(child(text, "rich"))
                titles.append(typed or escaped(" ".join(map(text_in, descendants(text, "v")))))
            yield chart_titles(titles)
            yield from chart_data(self._package, root)

    def _diagram(self, reference: Element) -> Iterator[Block]:
        if part := self._package.target(self._part, reference, "dm"):
            inside = Drawings(self._package, part)
            for point in children(child(self._package.tree(part), "ptLst"), "pt"):
                yield Paragraph(one_line(inside.paragraphs(child(point, "t"))), label=BULLET)


def list_style(element: Element) -> ListStyle:
    return {level: _bullet(child(element, f"lvl{level + 1}pPr")) for level in range(9)}


def _bullet(properties: Element) -> Element:
    return next(descendants(properties, "buNone", "buAutoNum", "buChar", "buBlip"), None)


def _label(number: int, scheme: str) -> str:
    form = next((form for end, form in _PUNCTUATION.items() if scheme.endswith(end)), "{}")
    return form.format(numeral(number, _NUMERALS.get(scheme[:7], "decimal")))
