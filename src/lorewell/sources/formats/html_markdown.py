"""Writing a tree of HTML as markdown. Links and emphasis leave only their words."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby

from lorewell import limits
from lorewell.sources.formats.html_tree import BLOCKS, HEADINGS, Element
from lorewell.sources.formats.mathml import formula
from lorewell.sources.formats.office.numerals import numeral
from lorewell.sources.formats.plain_text import escape_inline, escape_line_starts
from lorewell.sources.formats.raised_text import lowered, raised
from lorewell.sources.formats.tables import markdown_table

_CODE = frozenset({"code", "kbd", "samp", "tt"})
_LISTS = frozenset({"ul", "ol", "menu", "dir"})
_LIST_STYLES = {
    "lower-alpha": "a", "lower-latin": "a", "loweralpha": "a", "upper-alpha": "A",
    "upper-latin": "A", "upperalpha": "A", "lower-roman": "i", "lowerroman": "i",
    "upper-roman": "I", "upperroman": "I",
}  # fmt: skip
_AROUND = {
    "del": ("~~", "~~"), "s": ("~~", "~~"), "strike": ("~~", "~~"), "q": ("“", "”"),
    "rt": ("(", ")"), "button": (" ", " "), "label": (" ", " "),
}  # fmt: skip
_LANGUAGE = re.compile(r"\b(?:language|lang)-([\w+#-]+)")
_SHIFTING_STYLE = re.compile(r"vertical-align\s*:\s*(super|sub)\b", re.IGNORECASE)
_SPACES = re.compile(r"[ \t\n\r\f\xa0]+")
_LONGEST_CELL = 2000  # characters; a table with a longer one and no header lays out a page
_PLACES_FOR_A_CELL = 30  # spans that would make a table's grid larger than this are ignored


class _Block(str):
    """Finished markdown that stands on lines of its own."""


class _Code(str):
    """Text for a code span. Neighbours share one, or their backticks would run together."""


def as_markdown(root: Element) -> str:
    return _blocks(root.children)


def _blocks(nodes: Iterable[Element | str]) -> str:
    blocks: list[str] = []
    size = 0
    for is_block, pieces in groupby(_pieces(nodes), lambda piece: isinstance(piece, _Block)):
        for block in pieces if is_block else [escape_line_starts(_inline(pieces))]:
            size += len(block)
            limits.check_page_size(size, "The text of the HTML")
            blocks.append(block)
    return "\n\n".join(filter(None, blocks))


def _inline(pieces: Iterable[str]) -> str:
    parts = []
    for is_code, run in groupby(pieces, lambda piece: isinstance(piece, _Code)):
        text = "".join(run)
        parts.append(_code_span(text) if is_code else escape_inline(text))
    lines = (_SPACES.sub(" ", line).strip() for line in "".join(parts).split("\n"))
    return "\n".join(filter(None, lines))


def _one_line(nodes: Iterable[Element | str]) -> str:
    return _inline(_pieces(nodes, is_flat=True)).replace("\n", " ")


def _pieces(nodes: Iterable[Element | str], is_flat: bool = False) -> Iterator[str]:
    """Blocks, code and plain text in their order. `is_flat` is for places that hold one line."""
    for node in nodes:
        if isinstance(node, str):
            yield _SPACES.sub(" ", node).replace("\xad", "")
        elif node.tag not in BLOCKS:
            yield from _inline_pieces(node, is_flat)
        elif not is_flat:
            yield _Block(_block(node))
        elif node.tag == "pre":
            yield from (" ", _Code(_verbatim(node).replace("\n", " ")), " ")
        elif node.tag == "ol":
            for marker, item in _items(node):
                yield from (f" {marker} ", *_pieces(item, is_flat), " ")
        else:
            yield from (" ", *_pieces(node.children, is_flat), " ")


def _inline_pieces(element: Element, is_flat: bool) -> Iterator[str]:
    tag = element.tag
    if tag == "br":
        yield "\n"
    elif tag == "img" and element.get("alt").strip():
        yield f" {_SPACES.sub(' ', element.get('alt'))} "
    elif tag == "input" and element.get("type") == "checkbox" and "disabled" in element.attributes:
        yield "[x] " if "checked" in element.attributes else "[ ] "
    elif tag in ("math", "script"):
        yield f" {formula(element)} " if element.get("display") == "block" else formula(element)
    elif _shift_of(element):
        yield _shifted(element, "".join(_pieces(element.children, is_flat=True)))
    elif tag in _CODE and not any(element.find("pre", "p", "div", "br")):
        yield _Code(_SPACES.sub(" ", _verbatim(element)))
    else:
        opening, closing = _AROUND.get(tag, ("", ""))
        inner = list(_pieces(element.children, is_flat))
        if opening and "".join(inner).strip():
            inner = [opening, *inner, closing]
        yield from inner


def _shift_of(element: Element) -> str:
    """`sup`, `sub` or nothing. Word processors write these as a span with a style."""
    if element.tag == "span" and (match := _SHIFTING_STYLE.search(element.get("style"))):
        return match[1][:3].lower()
    return element.tag if element.tag in ("sup", "sub") else ""


def _shifted(element: Element, text: str) -> str:
    shift = raised if _shift_of(element) == "sup" else lowered
    before, after = text[: len(text) - len(text.lstrip())], text[len(text.rstrip()) :]
    return before + shift(text.strip()) + after


def _block(element: Element) -> str:
    tag = element.tag
    if tag in HEADINGS:
        # A heading that was never closed holds the rest of its section.
        children = element.children
        ends = (n for n, c in enumerate(children) if n and _is_tag(c, "pre", "section", "table"))
        end = next(ends, len(children))
        title = _one_line(children[:end])
        heading = f"{'#' * int(tag[1])} {title}" if title else ""
        return f"{heading}\n\n{_blocks(children[end:])}".strip()
    if tag == "pre":
        return _code_block(element)
    if tag == "table":
        return _table(element)
    if tag in _LISTS:
        return _list(element)
    text = _blocks(element.children)
    return _indented(text, "> ", "> ") if tag == "blockquote" else text


def _is_tag(node: Element | str, *tags: str) -> bool:
    return isinstance(node, Element) and node.tag in tags


def _indented(text: str, first: str, others: str) -> str:
    if not text:
        return ""
    limits.check_page_size(len(text) + len(others) * text.count("\n"), "The text of the HTML")
    head, *rest = text.split("\n")
    return "\n".join([first + head, *((others + line).rstrip() for line in rest)])


def _verbatim(element: Element) -> str:
    parts = []
    for node in element.children:
        if isinstance(node, str):
            parts.append(node.replace("\xa0", " "))
        elif _shift_of(node):
            parts.append(_shifted(node, _verbatim(node)))
        elif node.tag in ("br", "img"):
            parts.append("\n" if node.tag == "br" else node.get("alt"))
        else:
            text = _verbatim(node)
            parts.append(text.removesuffix("\n") + "\n" if node.tag in BLOCKS else text)
    return "".join(parts)


def _fence(code: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", code))])


def _code_span(text: str) -> str:
    code = text.strip()
    if not code:
        return text
    fence = _fence(code, 1)
    return text.replace(code, f"{fence} {code} {fence}" if "`" in code else f"`{code}`", 1)


def _code_block(pre: Element) -> str:
    code = _verbatim(pre).rstrip().lstrip("\n")
    if not code:
        return ""
    language = _LANGUAGE.search(" ".join(each.get("class") for each in [pre, *pre.elements[:1]]))
    fence = _fence(code, 3)
    return f"{fence}{language[1] if language else ''}\n{code}\n{fence}"


def _list(element: Element) -> str:
    items = []
    for marker, nodes in _items(element):
        # Markdown counts only in digits, so any other label is the start of a bullet's text.
        is_markup = marker == "-" or marker[:-1].isdecimal()
        first, width = (f"{marker} ", len(marker) + 1) if is_markup else (f"- {marker} ", 2)
        items.append(_indented(_blocks(nodes), first, " " * width))
    return "\n".join(filter(None, items))


def _items(element: Element) -> Iterator[tuple[str, list[Element | str]]]:
    """A list's items, each with the label that a browser gives it."""
    items: list[tuple[Element | None, list[Element | str]]] = [(None, [])]
    for child in element.children:
        if isinstance(child, Element) and child.tag == "li":
            items.append((child, list(child.children)))
        else:  # such as a list that lies beside the item that it belongs to
            items[-1][1].append(child)
    step = -1 if "reversed" in element.attributes else 1
    number = _integer(element.get("start"), len(items) - 1 if step < 0 else 1)
    hints = f"{element.get('class')} {element.get('style')}"
    style = element.get("type") or next((v for k, v in _LIST_STYLES.items() if k in hints), "1")
    for item, nodes in items:
        if item is None or element.tag != "ol":
            if item or any(isinstance(node, Element) or node.strip() for node in nodes):
                yield "-", nodes
        else:
            number = _integer(item.get("value"), number)
            yield f"{_label(number, style)}.", nodes
            number += step


def _label(number: int, style: str) -> str:
    if style in ("i", "I"):
        return numeral(number, "lowerRoman" if style == "i" else "upperRoman")
    if style not in ("a", "A") or number < 1:
        return str(number)
    label = ""  # after z come aa and ab, where Word has aa and bb
    while number:
        number, letter = divmod(number - 1, 26)
        label = chr(ord("a") + letter) + label
    return label.upper() if style.isupper() else label


def _integer(text: str, default: int) -> int:
    with suppress(ValueError):
        return int(text.strip()[:9])
    return default


def _table(table: Element) -> str:
    rows: list[list[Element]] = []
    footers: list[list[Element]] = []
    captions: list[Element | str] = []

    def gather(parent: Element, into: list[list[Element]]) -> None:
        for child in parent.children:
            if isinstance(child, str) or child.tag == "caption":
                captions.append(child)
            elif child.tag in ("td", "th"):
                if not into:
                    into.append([])
                into[-1].append(child)
            elif child.tag == "tr" or any(child.find("tr", "td", "th")):
                if child.tag == "tr":
                    into.append([])
                gather(child, footers if child.tag == "tfoot" else into)
            else:
                captions.append(child)

    gather(table, rows)
    rows += footers
    if _is_layout(table, rows):
        return _blocks([*captions, *(cell for row in rows for cell in row)])
    grid = [row for row in _grid(rows) if any(row)]
    return f"{_blocks(captions)}\n\n{markdown_table(grid)}".strip()


def _is_layout(table: Element, rows: list[list[Element]]) -> bool:
    """Whether a table only places blocks on the page, which then keep their own form."""
    cells = [cell for row in rows for cell in row]
    if table.get("role") == "presentation" or all(len(row) < 2 for row in rows):
        return True
    if any(table.find(*HEADINGS)):
        return True
    if any(cell.tag == "th" for cell in cells):
        return False
    return any(table.find("pre", "table")) or any(len(c.text()) > _LONGEST_CELL for c in cells)


def _grid(rows: list[list[Element]]) -> list[list[str]]:
    """The cells' texts in the columns where a browser shows them."""
    room = _PLACES_FOR_A_CELL * sum(map(len, rows))
    covered: list[set[int]] = [set() for _ in rows]
    grid = []
    for number, row in enumerate(rows):
        line: list[str] = []
        for cell in row:
            while len(line) in covered[number]:
                line.append("")
            left = len(rows) - number
            across = max(_integer(cell.get("colspan"), 1), 1)
            down = min(max(_integer(cell.get("rowspan"), 1) or left, 1), left)
            if across * down > room:
                across = down = 1
            room -= across * down
            for below in covered[number : number + down]:
                below.update(range(len(line), len(line) + across))
            line.append(_one_line(cell.children))
        grid.append(line)
    return grid
