"""A workbook, with each sheet as a table of what its cells show."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from openpyxl.styles.numbers import is_date_format
from openpyxl.utils.cell import column_index_from_string, get_column_letter
from openpyxl.utils.datetime import from_ISO8601, to_excel

from lorewell.sources.formats.office.blocks import BULLET, Block, Paragraph, markdown, section
from lorewell.sources.formats.office.drawings import Drawings
from lorewell.sources.formats.office.escaping import escaped
from lorewell.sources.formats.office.number_formats import BUILT_IN, shown_number, shown_text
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
from lorewell.sources.formats.office.spans import Span, inline
from lorewell.sources.formats.office.symbols import in_font
from lorewell.sources.material import Extracted

_Cells = dict[int, dict[int, str]]  # by row and column, from 1; none is empty
_ON = ("1", "true")
_REFERENCE = re.compile(r"([A-Z]{1,3})([0-9]{1,7})")
_ENCODED = re.compile(r"_x((?![Dd][89A-Fa-f])[0-9A-Fa-f]{4})_")
_SHIFTS = {"superscript": 1, "subscript": -1}
# A sheet with more places than this for each value is written as a list.
_SPARSEST = 40


def read_workbook(package: Package, part: str, root: Element) -> Extracted:
    reader = _Workbook(package, part, root)
    blocks: list[Block] = []
    for sheet in children(child(root, "sheets"), "sheet"):
        title = escaped(_decoded(sheet.get("name", "")))
        if sheet.get("state", "visible") != "visible":
            title += " (hidden)"
        # A macro module is listed as a sheet with no part.
        if attribute(sheet, "id") and (target := package.target(part, sheet)):
            blocks += section(title, reader.sheet(target))
    return Extracted(markdown(blocks), whole=" ".join(reader.words), notices=package.notices())


class _Workbook:
    def __init__(self, package: Package, part: str, root: Element):
        self._package = package
        self._is_1904 = attribute(child(root, "workbookPr"), "date1904") in _ON
        self._is_uncalculated = attribute(child(root, "calcPr"), "fullCalcOnLoad") in _ON
        self._codes = _format_codes(package.related_tree(part, "styles"))
        self._strings = [
            _rich_text(item).strip()
            for strings in package.related(part, "sharedStrings")[:1]
            for item in package.stream(strings, "si")
        ]
        self.words: list[str] = []

    def sheet(self, part: str) -> list[Block]:
        blocks = _laid_out(self._package, self._cells(part))
        for drawing in self._package.related(part, "drawing"):
            drawn = Drawings(self._package, drawing).blocks(self._package.tree(drawing))
            # A chart's table would only repeat cells.
            blocks += [block for block in drawn if isinstance(block, Paragraph)]
        return blocks + section("Comments", list(self._comments(part)), 3)

    def _cells(self, part: str) -> _Cells:
        cells: _Cells = defaultdict(dict)
        links: dict[tuple[int, int], str] = {}
        row = allowance = 0
        for element in self._package.stream(part, "row", "mergeCell", "hyperlink"):
            name = name_of(element)
            if name == "row":
                row, column = integer(element.get("r"), row + 1), 0
                for cell in children(element, "c"):
                    row, column = _place(cell.get("r", "")) or (row, column + 1)
                    if len(cell) and (text := self._shown(cell)).strip():
                        self._package.counted(f"{text} | ")
                        self.words.append(text)
                        cells[row][column] = text
                        allowance += _SPARSEST
            elif name == "mergeCell":
                allowance -= _clear_covered(cells, element.get("ref", ""), allowance)
            elif place := _place(element.get("ref", "")):
                links[place] = self._package.address(part, element)
        for (row, column), address in links.items():
            if text := cells[row].get(column, ""):
                cells[row][column] = inline([Span(text, address=address, is_markdown=True)])
        return {row: values for row, values in cells.items() if values}

    def _shown(self, cell: Element) -> str:
        parts = {name_of(part): part for part in cell}
        kind, stored = cell.get("t", "n"), text_in(parts.get("v"))
        code = self._codes.get(cell.get("s", "0"), "")
        if "f" in parts and (unknown := self._without_value(kind, parts)):
            return unknown
        if "is" in parts:
            return _in_format(_rich_text(parts["is"]), code)
        if kind == "s":
            index = integer(stored.strip(), -1)
            return _in_format(self._strings[index], code) if 0 <= index < len(self._strings) else ""
        if not stored:
            return ""
        if kind == "b":
            return "TRUE" if stored in _ON else "FALSE"
        if kind == "e" and re.fullmatch(r"#[A-Z/0]+[!?]?", stored):
            return stored
        if kind == "d":
            return escaped(_shown_date(stored, code))
        if kind == "n":
            return escaped(shown_number(stored.strip(), code, self._is_1904))
        return _in_format(escaped(_decoded(stored)), code)

    def _without_value(self, kind: str, parts: dict[str, Element]) -> str:
        """What stands for a formula that was never calculated, or "" for one that was."""
        stored = text_in(parts.get("v"))
        if not stored and "is" not in parts and (kind != "str" or "v" not in parts):
            state = "no stored value"
        elif stored == "0" and kind == "n" and self._is_uncalculated:
            state = "stored as 0, to be recalculated"  # as programs write what they can't work out
        else:
            return ""
        self._package.remark(
            "Formulas that have no calculated value are given as written; to get the values, save "
            "the file in a spreadsheet program"
        )
        formula = text_in(parts["f"])
        return f"={escaped(formula)} ({state})" if formula else f"(formula: {state})"

    def _comments(self, part: str) -> Iterator[Block]:
        threads = self._package.related_tree(part, "threadedComment")
        comments = [
            (comment.get("ref", ""), escaped(text_in(child(comment, "text"))))
            for comment in children(threads, "threadedComment")
        ]
        # For older programs, each thread is stored once more as a note.
        threaded = {reference for reference, _ in comments}
        for note in descendants(self._package.related_tree(part, "comments"), "comment"):
            if note.get("ref") not in threaded:
                comments.append((note.get("ref", ""), _rich_text(child(note, "text"))))
        for reference, text in comments:
            self.words.append(self._package.counted(text))
            yield Paragraph(f"{escaped(reference)}: {text}", label=BULLET)


def _laid_out(package: Package, cells: _Cells) -> list[Block]:
    """The rows and columns that have values, with any titles above the header as paragraphs."""
    rows = [cells[row] for row in sorted(cells)]
    columns = sorted({column for row in rows for column in row})
    count = sum(map(len, rows))
    if len(rows) * len(columns) > _SPARSEST * count:
        return [Paragraph(_listed(row, cells[row]), label=BULLET) for row in sorted(cells)]
    header = next((at for at, row in enumerate(rows) if list(row) != columns[:1]), 0)
    table = []
    for row in rows[header:]:
        package.counted(" | " * (len(columns) - len(row)))
        table.append([row.get(column, "") for column in columns])
    return [*(Paragraph(row[columns[0]].strip()) for row in rows[:header]), table]


def _listed(row: int, values: dict[int, str]) -> str:
    return "; ".join(f"{get_column_letter(at)}{row}: {values[at]}" for at in sorted(values))


def _clear_covered(cells: _Cells, area: str, allowance: int) -> int:
    """Drop the values that a merged cell hides, and say how many places were looked at.

    An area may be the whole sheet, so one that is larger than the allowance is left.
    """
    start, _, end = area.partition(":")
    first, last = _place(start), _place(end)
    if not first or not last:
        return 0
    rows, columns = range(first[0], last[0] + 1), range(first[1], last[1] + 1)
    if not 0 < len(rows) * len(columns) <= allowance:
        return 0
    for row, column in product(rows, columns):
        if row in cells and (row, column) != first:
            cells[row].pop(column, None)
    return len(rows) * len(columns)


def _place(reference: str) -> tuple[int, int] | None:
    match = _REFERENCE.match(reference)
    return (int(match[2]), column_index_from_string(match[1])) if match else None


def _format_codes(styles: Element) -> dict[str, str]:
    """The number format of each style, by the index that cells give."""
    custom = children(child(styles, "numFmts"), "numFmt")
    codes = BUILT_IN | {
        integer(each.get("numFmtId")): each.get("formatCode", "") for each in custom
    }
    return {
        str(index): codes.get(integer(style.get("numFmtId")), "")
        for index, style in enumerate(descendants(child(styles, "cellXfs"), "xf"))
    }


def _shown_date(iso: str, code: str) -> str:
    """Strict files store a date as text."""
    try:
        return shown_number(str(to_excel(from_ISO8601(iso))), code) if is_date_format(code) else iso
    except (ValueError, OverflowError):
        return iso


def _in_format(text: str, code: str) -> str:
    before, _, after = shown_text("\0", code).partition("\0")
    return escaped(before) + text + escaped(after) if before or after else text


def _rich_text(item: Element) -> str:
    """A string as inline markdown, without its guides to pronunciation."""
    plain = _decoded(text_in(child(item, "t")))
    if child(item, "r") is None:
        return escaped(plain)
    spans = [Span(plain)]
    for run in children(item, "r"):
        text = in_font(_decoded(text_in(child(run, "t"))), attribute(child(run, "rPr", "rFont")))
        spans.append(Span(text, _SHIFTS.get(attribute(child(run, "rPr", "vertAlign")), 0)))
    return inline(spans)


def _decoded(text: str) -> str:
    return _ENCODED.sub(lambda match: chr(int(match[1], 16)), text)
