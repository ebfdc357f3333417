"""Telling a page's content from its chrome: what is hidden, and what the site puts around it.

Nothing has to earn its place. An element goes only if its markup says what it is, because lost
content is worse than a stray menu.
"""

import re
from dataclasses import dataclass

from lorewell.sources.formats.html_tree import HEADINGS, Element
from lorewell.sources.formats.mathml import is_tex_script

_NEVER_SHOWN = frozenset({
    "datalist", "defs", "desc", "iframe", "noembed", "noframes", "rp", "script", "select", "style",
    "template", "title",
})  # fmt: skip
_HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_HIDING_CLASSES = frozenset({"hidden", "d-none", "is-hidden"})
_SHOWN_WHEN_WIDE = re.compile(r"(?:sm|md|lg|xl):|d-(?:sm|md|lg|xl)-")
# Generators' own controls, and second copies of a formula.
_CONTROLS = frozenset({
    "anchorjs-link", "copiable-anchor", "copiable-link", "copy-button", "copybtn", "copybutton",
    "hash-link", "header-anchor", "headerlink", "katex-html", "lineno", "linenodiv", "linenos",
    "mathjax_preview", "mw-cite-backlink", "mw-editsection", "mw-jump-link", "navfooter",
    "navheader", "nav-panel", "rouge-gutter", "skip-link", "source-line-no", "ttc",
    "viewcode-link",
})  # fmt: skip
_NAVIGATION_ROLES = frozenset({"navigation", "search", "menu", "menubar"})
_AROUND_ROLES = frozenset({"banner", "contentinfo", "dialog", "alertdialog"})
_NAVIGATION_WORDS = frozenset({
    "breadcrumb", "breadcrumbs", "nav", "navbar", "navigation", "pager", "pagination", "share",
    "sharing", "social", "topnav",
})  # fmt: skip
_AROUND_WORDS = frozenset({"header", "masthead", "menu", "mainmenu", "sidebar", "submenu"})
_CONSENT_WORDS = frozenset({"consent", "cookie", "cookies", "cookiebot", "gdpr", "onetrust"})
_BANNER_WORDS = frozenset({"banner", "bar", "dialog", "modal", "notice", "overlay", "popup"})
_AGREEING = re.compile(r"\b(?:ac+ept|agree|akzept|allow|got it|ok\b|reject|zustimm)", re.I)
_CONTAINERS = frozenset({
    "aside", "dialog", "div", "footer", "form", "header", "ol", "p", "section", "table", "td", "ul",
})  # fmt: skip
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LONGEST_BANNER = 2000  # characters


@dataclass(slots=True)
class _Contents:
    """What an element holds."""

    size: int = 0
    linked: int = 0  # how much of the size is in links
    has_main: bool = False
    has_title: bool = False
    has_heading: bool = False

    @property
    def is_mostly_links(self) -> bool:
        return self.linked > 0.5 * self.size


def remove_hidden(root: Element) -> None:
    """Take out scripts, and whatever a browser wouldn't show."""
    _remove_inside(root, _NEVER_SHOWN)
    # A page that has next to nothing without its scripts puts its content in <noscript>.
    fallback = sum(len(each.text().strip()) for each in root.find("noscript"))
    contents = _measure(root)
    if 2 * fallback <= contents[root].size:
        _remove_inside(root, frozenset({"noscript"}))

    def prune(parent: Element) -> None:
        parent.children = [c for c in parent.children if isinstance(c, str) or is_shown(c)]
        for child in parent.elements:
            prune(child)

    def is_shown(element: Element) -> bool:
        if not _is_hidden(element) or element.tag in ("html", "body"):
            return True
        # Scripts uncover a whole page once it has loaded, or once a dialog is closed.
        held = contents[element]
        return (held.has_main or held.has_title) and 2 * held.size > contents[root].size

    prune(root)


def remove_chrome(root: Element) -> None:
    """Take out navigation, the site's header and footer, and banners."""
    contents = _measure(root)
    page = contents[root]
    has_landmark = any(
        held.size for each, held in contents.items() if "main" in (each.tag, each.get("role"))
    )

    def prune(parent: Element, is_in_content: bool) -> None:
        parent.children = [
            child
            for child in parent.children
            if isinstance(child, str) or not is_chrome(child, is_in_content)
        ]
        for child in parent.elements:
            is_content = _is_main(child) or child.tag in ("blockquote", "figure", "section")
            prune(child, is_in_content or is_content)

    def is_chrome(element: Element, is_in_content: bool) -> bool:
        held = contents[element]
        if _is_control(element):
            return True
        # The page itself, in a wrapper with a misleading name or in a tag that was never closed.
        if _is_main(element) or held.size == page.size:
            return False
        if (held.has_main or held.has_title) and not held.is_mostly_links:
            return False
        if element.tag == "nav" or element.get("role") in _NAVIGATION_ROLES:
            return not (is_in_content and _lists_sections(element))
        if element.tag not in _CONTAINERS or held.has_main:
            return False
        words = _names(element)
        if _is_consent_banner(element, words, held) or _is_texinfo_panel(element):
            return True
        if held.is_mostly_links and words & _NAVIGATION_WORDS:
            return True
        if is_in_content:
            return False
        if held.is_mostly_links and has_landmark and not held.has_title:
            return True
        return _is_around_content(element, words, held, page)

    prune(root, False)


def _remove_inside(parent: Element, tags: frozenset[str]) -> None:
    parent.children = [
        child
        for child in parent.children
        if isinstance(child, str) or child.tag not in tags or is_tex_script(child)
    ]
    for child in parent.elements:
        _remove_inside(child, tags)


def _measure(root: Element) -> dict[Element, _Contents]:
    contents = {}

    def measure(element: Element) -> _Contents:
        own = _Contents(0, 0, _is_main(element), element.tag == "h1", element.tag in HEADINGS)
        for child in element.children:
            if isinstance(child, str):
                own.size += len(child.strip())
            else:
                inner = measure(child)
                own.size += inner.size
                own.linked += inner.linked
                own.has_main |= inner.has_main
                own.has_title |= inner.has_title
                own.has_heading |= inner.has_heading
        if element.tag == "a" and element.get("href"):
            own.linked = own.size
        contents[element] = own
        return own

    measure(root)
    return contents


def _is_main(element: Element) -> bool:
    return element.tag in ("main", "article") or element.get("role") == "main"


def _is_hidden(element: Element) -> bool:
    if not element.attributes:
        return element.tag == "dialog"
    # A click shows the other tabs, and a hidden formula is the text of the picture beside it.
    if element.get("role") == "tabpanel" or element.get("hidden") == "until-found":
        return False
    if [child.tag for child in element.elements] == ["math"]:
        return False
    return (
        "hidden" in element.attributes
        or (element.get("aria-hidden") == "true" and not _is_a_figure(element))
        or (element.tag == "dialog" and "open" not in element.attributes)
        or bool(_HIDING_STYLE.search(element.get("style")))
        or (
            not _HIDING_CLASSES.isdisjoint(element.classes)
            and not _SHOWN_WHEN_WIDE.search(element.get("class"))
        )
    )


def _is_a_figure(element: Element) -> bool:
    """Whether it is a number in a line, which only screen readers skip. An icon has no digit."""
    return (
        element.tag not in _CONTAINERS
        and not element.elements
        and bool(re.search(r"\d", element.text()))
    )


def _is_control(element: Element) -> bool:
    if element.tag == "a" and "#" in element.get("href"):
        label = element.text().strip()
        if label in ("¶", "#", "🔗") or (label.startswith("Skip to ") and len(label) < 30):
            return True
    return not _CONTROLS.isdisjoint(element.classes)


def _lists_sections(element: Element) -> bool:
    """Whether navigation is the page's own table of contents."""
    targets = [link.get("href") for link in element.find("a")]
    return bool(targets) and all(len(each) > 1 and each.startswith("#") for each in targets)


def _is_texinfo_panel(element: Element) -> bool:
    if element.classes != ["header"]:
        return False
    return any(link.get("rel") in ("next", "prev", "up") for link in element.find("a"))


def _names(element: Element) -> set[str]:
    """The words of an element's classes and id."""
    names = element.get("class")
    # Generators make a section's id from its heading, which may well be "Navigation".
    if element.tag != "section" and not names.startswith(("sect", "chapter", "refsect")):
        names += " " + element.get("id")
    return {word.lower() for word in _NAME_WORD.findall(names)}


def _is_consent_banner(element: Element, words: set[str], held: _Contents) -> bool:
    words = words | set(element.get("aria-label").lower().split())
    if not words & _CONSENT_WORDS or held.size > _LONGEST_BANNER:
        return False
    if words & _BANNER_WORDS or len(words & _CONSENT_WORDS) > 1:
        return True
    return any(_AGREEING.search(each.text()) for each in element.find("a", "button"))


def _is_around_content(element: Element, words: set[str], held: _Contents, page: _Contents) -> bool:
    """Whether an element that is in no article or section belongs to the site."""
    is_small = 2 * held.size < page.size or held.is_mostly_links
    if element.tag == "footer" or element.get("role") in _AROUND_ROLES:
        return is_small and not held.has_title
    if "footer" in words:
        return is_small and not words & {"card", "table", "note", "notes"}
    if element.tag == "header" and page.has_main:
        return is_small and not held.has_heading
    is_named = element.tag == "header" or bool(words & _AROUND_WORDS)
    if is_named and (held.has_title or ("header" in words and held.has_heading)):
        return False
    is_beside_main = page.has_main and element.tag == "aside"
    return (is_named or is_beside_main) and held.is_mostly_links
