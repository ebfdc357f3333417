"""Where the links of a rendered note lead, and what it embeds."""

import html
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote

from lorewell.index.resolver import Resolver
from lorewell.notes.links import Edit, Link, brackets_of, find_links, is_destination
from lorewell.notes.note import Note
from lorewell.store.layout import Layout
from lorewell.web import media
from lorewell.web.obsidian_syntax import html_blocks
from lorewell.web.sanitising import escaped

_QUERY_AND_ANCHOR = re.compile(r"[?#][^\s)>\"']*")
_BEFORE_EMBEDDED = re.compile(r"(?<!\\)!\[(?!\^)([^\[\]\n]*+)\]\([ \t]*+<?$")
_AFTER_EMBEDDED = re.compile(r"""(?:[?#][^()<>"\n]*+)?>?(?:\s++"[^"\n]*+")?[ \t]*+\)""")
_LONGEST_LABEL = 500


@dataclass(frozen=True)
class Addresses:
    """Where a note and a file are shown. A file that can't be has None."""

    page: Callable[[str], str]
    file: Callable[[str], str | None]


class Target(NamedTuple):
    """What a link leads to. A broken one has no path."""

    address: str
    path: str = ""
    anchor: str = ""


class Linker:
    """Resolves the links of the note at `path`."""

    def __init__(self, layout: Layout, path: str, addresses: Addresses, resolver: Resolver):
        self._layout, self._path = layout, path
        self._addresses, self._resolver = addresses, resolver

    def target(self, link: Link) -> Target:
        paths = self._resolver.resolve(self._path, link.style, link.target).paths
        if paths and self._layout.kind_of(paths[0]):
            query = f"?h={quote(link.anchor, safe='')}" if link.anchor else ""
            address = self._addresses.page(self._layout.id_of(paths[0])) + query
            return Target(address, paths[0], link.anchor)
        if file := paths and self._addresses.file(paths[0]):
            return Target(str(file), paths[0])
        return Target(f"{self._addresses.page(link.target.removesuffix('.md'))}?missing=1")

    def edits(self, note: Note, embed: Callable[[Target], str]) -> Iterator[Edit]:
        """Each link's span, and the markdown or HTML to put there. `embed` gives a note's."""
        edges = [edge for block in html_blocks(note) for edge in block]
        for link in find_links(note):
            is_in_html = bisect_right(edges, link.start) % 2 == 1
            # There the parser leaves a markdown link as text, which should stay as it was written.
            is_text = is_in_html and note.text.endswith(("](", "](<"), 0, link.start)
            if link.start < note.body_start or is_text:
                continue
            target = self.target(link)
            if link.style == "markdown":
                yield self._markdown_link(note.text, link, target, embed)
            elif brackets := brackets_of(note, link):
                if is_destination(note, brackets):
                    yield *brackets, target.address
                    continue
                start, end = brackets
                label, shown = note.text[start + 2 : end - 2].partition("|")[2], None
                if note.text.endswith("!", 0, start) and not note.text.endswith("\\!", 0, start):
                    start, shown = start - 1, self._embedded(target, label, embed)
                    label = media.without_size(label)
                yield start, end, shown or _link(label or name_of(link), target, is_in_html)

    def _markdown_link(
        self, text: str, link: Link, target: Target, embed: Callable[[Target], str]
    ) -> Edit:
        before = _BEFORE_EMBEDDED.search(text, max(link.start - _LONGEST_LABEL, 0), link.start)
        after = before and _AFTER_EMBEDDED.match(text, link.end)
        # An image is left to the parser, which keeps its title.
        if before and after and not (media.media_type(target.path) or "").startswith("image/"):
            label = escaped(media.without_size(before[1]) or name_of(link))
            shown = self._embedded(target, before[1], embed) or f"[{label}]({target.address})"
            return before.start(), after.end(), shown
        rest = _QUERY_AND_ANCHOR.match(text, link.end)
        return link.start, rest.end() if rest else link.end, target.address

    def _embedded(self, target: Target, label: str, embed: Callable[[Target], str]) -> str | None:
        kind = self._layout.kind_of(target.path) if target.path else None
        if kind:
            # A source's text is not markdown of ours, and is kept out of an export.
            return None if kind == "source" else embed(target)
        return media.element_for(target.path, target.address, label)


def _link(label: str, target: Target, is_in_html: bool) -> str:
    if is_in_html:
        return f'<a href="{html.escape(target.address)}">{escaped(label)}</a>'
    return f"[{escaped(label)}]({target.address})"


def name_of(link: Link) -> str:
    """How a link without a label reads."""
    return " › ".join(filter(None, [link.target, *link.anchor.lstrip("^").split("#")]))
