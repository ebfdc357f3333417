"""HTML as a light tree, of a depth that is safe to walk."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from lorewell import limits
from lorewell.errors import LimitExceeded

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
BLOCKS = HEADINGS | {
    "address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details",
    "dialog", "dir", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form",
    "header", "hgroup", "hr", "legend", "li", "main", "menu", "nav", "ol", "p", "pre", "section",
    "summary", "table", "tbody", "td", "text", "textarea", "tfoot", "th", "thead", "tr", "ul",
}  # fmt: skip
# libxml2 builds trees by the rules of HTML 4, and would put what follows these inside them.
_EMPTY = frozenset({"embed", "source", "track", "wbr"})
_ITEMS = frozenset({"li", "dt", "dd"})
# Old pages open these again and again without closing them. Far down, they are not kept.
_WRAPPERS = frozenset({"a", "b", "center", "div", "em", "font", "i", "p", "span", "strong", "u"})
_WRAPPER_DEPTH = 60


@dataclass(slots=True, eq=False)
class Element:
    tag: str
    attributes: Mapping[str, str] = field(default_factory=dict)
    children: "list[Element | str]" = field(default_factory=list)

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute, "")

    @property
    def classes(self) -> list[str]:
        return self.get("class").lower().split()

    @property
    def elements(self) -> "list[Element]":
        return [child for child in self.children if isinstance(child, Element)]

    def walk(self) -> "Iterator[Element | str]":
        """Everything inside, in the order of the page."""
        pending = self.children[::-1]
        while pending:
            node = pending.pop()
            yield node
            if isinstance(node, Element):
                pending += node.children[::-1]

    def find(self, *tags: str) -> "Iterator[Element]":
        return (node for node in self.walk() if isinstance(node, Element) and node.tag in tags)

    def text(self) -> str:
        return "".join(node for node in self.walk() if isinstance(node, str))


def parse(html: str) -> Element:
    """The page under one root. Raises `LimitExceeded` if it has too many tags or levels."""
    from lxml import etree

    if html.count("<") > limits.HTML_TAGS:
        raise _too_large(f"The HTML has over {limits.HTML_TAGS:,} tags.")
    builder = _Builder()
    # lxml's own tree refuses some characters, and silently ends at a depth of its choosing.
    parser = etree.HTMLParser(target=builder, encoding="utf-8", huge_tree=True)
    etree.fromstring(html.encode(errors="replace") or b" ", parser)
    return builder.root


class _Builder:
    """Takes the parser's events."""

    def __init__(self) -> None:
        self.root = Element("html")
        self._open = [(self.root, 0)]  # for each open tag, where its content goes, and how deep
        self._text: list[str] = []

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._flush()
        tag = tag.rpartition(":")[2]
        parent, depth = self._list_around() if tag in _ITEMS else self._open[-1]
        if depth > limits.HTML_DEPTH or len(self._open) > limits.HTML_OPEN_TAGS:
            raise _too_large("The HTML's elements are nested too deeply.")
        if tag in _EMPTY or (depth >= _WRAPPER_DEPTH and tag in _WRAPPERS):
            if tag in BLOCKS:
                parent.children.append(Element("br"))
            self._open.append((parent, depth))
        else:
            element = Element(tag, attributes)
            parent.children.append(element)
            self._open.append((element, depth + 1))

    def end(self, tag: str) -> None:
        self._flush()
        if len(self._open) > 1:
            self._open.pop()

    def data(self, text: str) -> None:
        self._text.append(text)

    def close(self) -> None:
        self._flush()

    def _flush(self) -> None:
        if self._text:
            self._open[-1][0].children.append("".join(self._text))
            self._text.clear()

    def _list_around(self) -> tuple[Element, int]:
        """Where an item belongs. It ends the one before, as in `<li><b>one<li>two`."""
        for element, depth in reversed(self._open[-_WRAPPER_DEPTH:]):
            if element.tag in ("ul", "ol", "dl"):
                return element, depth
            if element.tag in BLOCKS and element.tag not in _ITEMS:
                break
        return self._open[-1]


def _too_large(problem: str) -> LimitExceeded:
    return LimitExceeded(
        problem, "Save the part that you need, and ingest that.", code="page_too_large"
    )
