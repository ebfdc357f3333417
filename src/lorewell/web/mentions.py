"""Rewriting the places where a published note names one that is withheld or renamed."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

from lorewell.index.resolver import Resolver
from lorewell.notes import splice
from lorewell.notes.links import Edit, Link, Style, brackets_of, find_links, is_destination
from lorewell.notes.marks import STALE_LINE
from lorewell.notes.names import fold
from lorewell.notes.note import Note
from lorewell.store.layout import Layout, alias_of

WITHHELD = "(not published)"
_KEYS_OF_NAMES = ("sources", "refs", "trajectories", "source_id", "supersedes", "related")
_ID_WITH_FOLDER = re.compile(r"(?<![\w./-])[\w.-]++(?:/[\w.-]++)++")
_REST_OF_INLINE_LINK = re.compile(r"""(?:"[^"\n]*+"|\([^()\n]*+\)|[^)\n])*+\)""")
_REST_OF_ATTRIBUTE = re.compile(r"""[^"'<>]*+(?=["'])""")
_BEFORE_INLINE_TARGET = re.compile(r"\]\([ \t]*<?\Z")
_BEFORE_DEFINED_TARGET = re.compile(r" {0,3}\[(?!\^)(?:[^\[\]]*|[^\[\]]+\]:[ \t]*<?)")
_PLACE_IN_LABEL = re.compile("#| [>\u203a] ")
_LONGEST_LABEL = 1000


class Hidden(NamedTuple):
    """A note whose `names` are private. It is published at `new_path`, or not at all."""

    names: frozenset[str]  # folded
    new_path: str | None = None


class Mentions:
    def __init__(self, layout: Layout, resolver: Resolver, hidden: dict[str, Hidden]):
        self._layout, self._resolver, self._hidden = layout, resolver, hidden
        self._by_id = {
            name: each
            for path, each in hidden.items()
            for name in (path, layout.id_of(path), *self._source_names(path))
        }

    def in_text(self, path: str, text: str) -> str:
        """Markdown from the note at `path`, with no private name in its links, ids or markers."""
        if not self._hidden:
            return text
        note = Note(f"\n{text}")  # with the line end, no rule passes for frontmatter
        in_order = sorted(self._edits(path, note), key=lambda edit: (edit[0], -edit[1]))
        edits = splice.without_overlaps(in_order)
        return _ID_WITH_FOLDER.sub(self._id, splice.replace_spans(note, edits).text[1:])

    def in_value(self, path: str, key: str, value: Any) -> Any:
        """The same for a value of the frontmatter. A list loses the items that are withheld."""
        if isinstance(value, dict):
            return {
                self.in_text(path, name): self.in_value(path, key or name.lower(), item)
                for name, item in value.items()
            }
        if isinstance(value, list):
            match value:
                case [[str(name)]]:  # a link without quotes, which to YAML is a list in a list
                    return self.in_text(path, f"[[{name}]]")
            items = (self.in_value(path, key, item) for item in value)
            return [item for item in items if item != WITHHELD]
        if not isinstance(value, str):
            return value
        hidden = self._by_id.get(value) if "/" in value else None
        if key in _KEYS_OF_NAMES and value:
            hidden = self._by_id.get(f"sources/{value}") or self._meant(path, "wiki", value)
        return self._new_id(hidden) if hidden else self.in_text(path, value)

    def _source_names(self, path: str) -> list[str]:
        return [f"sources/{alias_of(path)}"] if self._layout.kind_of(path) == "source" else []

    def _meant(self, path: str, style: Style, target: str) -> Hidden | None:
        """The hidden note that a link means, unless it may as well mean a public one."""
        paths = self._resolver.resolve(path, style, target).paths if target else ()
        return self._hidden[paths[0]] if paths and self._hidden.keys() >= set(paths) else None

    def _new_id(self, hidden: Hidden) -> str:
        if hidden.new_path is None:
            return WITHHELD
        return (*self._source_names(hidden.new_path), self._layout.id_of(hidden.new_path))[0]

    def _id(self, match: re.Match[str]) -> str:
        name = match[0].rstrip(".")
        hidden = self._by_id.get(name)
        return self._new_id(hidden) + match[0][len(name) :] if hidden else match[0]

    def _edits(self, path: str, note: Note) -> Iterator[Edit]:
        for marker in STALE_LINE.finditer(note.text):
            if hidden := self._by_id.get(f"sources/{marker[1]}"):
                yield *marker.span(1), self._new_id(hidden).removeprefix("sources/")
        for link in find_links(note):
            if hidden := self._meant(path, link.style, link.target):
                brackets = brackets_of(note, link) if link.style == "wiki" else None
                if brackets and not is_destination(note, brackets):
                    yield self._wikilink(note.text, brackets, link, hidden)
                else:
                    yield from self._other_link(
                        note.text, brackets or (link.start, link.end), hidden
                    )

    def _wikilink(self, text: str, brackets: tuple[int, int], link: Link, hidden: Hidden) -> Edit:
        start, end = brackets
        label = text[start + 2 : end - 2].partition("|")[2]
        is_own = bool(label) and not _repeats(label, hidden)
        if hidden.new_path:
            if label and not is_own:
                return link.start, end - 2, self._new_id(hidden)
            return link.start, link.end, self._new_id(hidden)
        if text[start - 1] == "!":
            return start - 1, end, WITHHELD
        return start, end, label if is_own else WITHHELD

    def _other_link(self, text: str, target: tuple[int, int], hidden: Hidden) -> Iterator[Edit]:
        """A markdown link, a definition, or an HTML attribute."""
        start, end = target
        address = f"/{quote(hidden.new_path)}" if hidden.new_path else ""
        before = text[max(0, start - _LONGEST_LABEL) : start].rpartition("\n")[2]
        inline, rest = _BEFORE_INLINE_TARGET.search(before), _REST_OF_INLINE_LINK.match(text, end)
        if inline and rest:
            closing = start - len(inline[0])
            opening = _opening_bracket(text, closing)
            if _repeats(text[opening + 1 : closing], hidden):
                yield opening + 1, closing, self._new_id(hidden)
            if not address:
                yield opening - (text[opening - 1] == "!"), opening + 1, ""
            yield closing, rest.end(), f"]({address})" if address else ""
        elif _BEFORE_DEFINED_TARGET.fullmatch(before):
            line = text[start - len(before) :].partition("\n")[0]
            yield start - len(before), start - len(before) + len(line), ""
            yield from self._references(text, line.strip()[1:].partition("]")[0], hidden, address)
        else:
            anchor = _REST_OF_ATTRIBUTE.match(text, end)
            yield start, anchor.end() if anchor else end, address

    def _references(self, text: str, name: str, hidden: Hidden, address: str) -> Iterator[Edit]:
        """The links that use a definition: `[label][name]`, `[name][]` and `[name]`."""
        uses = rf"(?i)!?(?:\[([^\[\]\n]++)\])?\[{re.escape(name)}\](?:\[\])?(?![:(\[\]])"
        for use in re.finditer(uses, text):
            label = self._new_id(hidden) if _repeats(use[1] or name, hidden) else use[1] or name
            yield *use.span(), f"[{label}]({address})" if address else label


def _repeats(label: str, hidden: Hidden) -> bool:
    """Whether a link's label is just the note's name, or a place in it, as editors fill it in."""
    whole = label.strip(" *_`")
    names = (whole, _PLACE_IN_LABEL.split(whole, maxsplit=1)[0].rstrip())
    return any(
        fold(each) in hidden.names for name in names for each in (name, name.removesuffix(".md"))
    )


def _opening_bracket(text: str, closing: int) -> int:
    depth = 0
    for offset in range(closing, max(0, closing - _LONGEST_LABEL), -1):
        if text[offset] in "[]" and text[offset - 1] != "\\":
            depth += 1 if text[offset] == "]" else -1
            if depth == 0:
                return offset
    return closing
