"""The content of an HTML page."""

from lorewell.sources.formats.html_byline import html_byline
from lorewell.sources.formats.html_chrome import remove_chrome, remove_hidden
from lorewell.sources.formats.html_markdown import as_markdown
from lorewell.sources.formats.html_tree import BLOCKS, Element, parse
from lorewell.sources.material import Extracted


def read_html(html: str) -> Extracted:
    """All that a page shows, except the site around it. Raises `LimitExceeded`."""
    root = parse(html)
    title, byline = _title(root), html_byline(root)
    remove_hidden(root)
    shown = _words(root)
    remove_chrome(root)
    if not title.strip():
        title = next((heading.text() for heading in root.find("h1")), "")
    return Extracted(as_markdown(root), title, shown, byline=byline)


def _title(root: Element) -> str:
    first = next(root.find("title", "svg"), None)  # a picture may have a title of its own
    return first.text() if first and first.tag == "title" else ""


def _words(element: Element) -> str:
    """The text of an element, but for what the page itself calls navigation."""
    if element.tag == "nav" or element.get("role") == "navigation":
        return ""
    text = "".join(node if isinstance(node, str) else _words(node) for node in element.children)
    return f" {text} " if element.tag in BLOCKS or element.tag == "br" else text
