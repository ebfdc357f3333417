"""A note's frontmatter as HTML, in which links and URLs are live."""

import html
import re
from typing import Any

from lorewell.notes.links import Link, find_links
from lorewell.notes.marks import cited_name
from lorewell.notes.note import Note
from lorewell.web import sanitising
from lorewell.web.linking import Linker, name_of
from lorewell.web.obsidian_syntax import URL, with_scheme

_SHOWN_ELSEWHERE = ("title", "topic", "tags", "compared")
_LINK = re.compile(
    r"(?P<wiki>\[\[[^\[\]|\n]++(?:\|(?P<alias>[^\[\]\n]*+))?\]\])"
    r"|\[(?P<label>[^\[\]\n]++)\]\((?P<address>(?:[^()\n]|\([^()\n]*+\))++)\)"
    rf"|(?i:{URL.pattern.removeprefix('(?i)')})"
)


def render_properties(meta: dict[str, Any], linker: Linker) -> str:
    """The `dt` and `dd` elements of the properties that have a value."""
    rows = []
    for key, value in meta.items():
        shown = key not in _SHOWN_ELSEWHERE and _spelled(value, linker, key == "sources")
        if shown:
            rows.append(f"<dt>{html.escape(key.replace('_', ' '))}</dt><dd>{shown}</dd>")
    return sanitising.clean("".join(rows))


def _spelled(value: Any, linker: Linker, is_source: bool = False) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case [[str(name)]]:  # `[[page]]` with no quotes
            return _with_links(f"[[{name}]]", linker)
        case list():
            return ", ".join(filter(None, (_spelled(item, linker, is_source) for item in value)))
        case dict():
            pairs = ((html.escape(str(key)), _spelled(each, linker)) for key, each in value.items())
            return ", ".join(f"{key}: {shown}" for key, shown in pairs)
        case str() if is_source and not _LINK.search(value):
            target = linker.target(Link("wiki", f"sources/{cited_name(value)}", "", 0, 0))
            return _anchor(target.address, value) if target.path else html.escape(value)
    return _with_links(str(value), linker)


def _with_links(text: str, linker: Linker) -> str:
    pieces, position = [], 0
    for match in _LINK.finditer(text):
        pieces += [html.escape(text[position : match.start()]), _link(match, linker)]
        position = match.end()
    return "".join([*pieces, html.escape(text[position:])])


def _link(match: re.Match[str], linker: Linker) -> str:
    if not (match["wiki"] or match["label"]):
        return _anchor(with_scheme(match[0]), match[0])
    if match["address"] and URL.match(match["address"]):
        return _anchor(with_scheme(match["address"]), match["label"])
    for link in find_links(Note(match[0])):
        target = linker.target(link)
        if match["wiki"] or target.path:  # a pattern such as `[a-z](x|y)` is no broken link
            return _anchor(target.address, match["alias"] or match["label"] or name_of(link))
    return html.escape(match[0])


def _anchor(address: str, label: str) -> str:
    return f'<a href="{html.escape(address)}">{html.escape(label)}</a>'
