"""Finding the links in a note, and spelling a new target in a link's own style."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal
from urllib.parse import quote, unquote

from lorewell.notes.outline import blank_out
from lorewell.notes.suffixes import without_suffix

if TYPE_CHECKING:
    from lorewell.notes.note import Note

Style = Literal["wiki", "markdown"]
Edit = tuple[int, int, str]  # a span, and the text to put there

PLACEHOLDER = re.compile(r"\{\{|\{%|<%|\$\{|\$FOAM_")
"""How a template opens what is filled in later."""

_WIKILINK = re.compile(r"\[\[((?:[^\[\]\r\n]|\[[^\[\]\r\n]*\]){1,1000}+)\]\]")
_TITLE = r"""(?:\s+(?:"[^"\r\n]*"|'[^'\r\n]*'))?"""
# Unescaped spaces aren't CommonMark, but other tools write them and mean a link.
_INLINE = re.compile(
    r"\]\([ \t]*+(?:<([^<>\r\n]{1,1000}+)>"
    r"""|((?:[^\s()\\]|\\.|\([^()\r\n]{0,200}+\)| (?![ "')])){1,1000}+))"""
    rf"{_TITLE}[ \t]*\)"
)
_DEFINITION = re.compile(
    r"(?<![^\r\n]) {0,3}\[(?!\^)(?P<label>[^\[\]\r\n]+)\]:[ \t]*(?:<([^<>\r\n]+)>|([^\s\[]\S*+))"
    # Foam doesn't escape the quotes within a title.
    r"""(?:\s+(?:"[^\r\n]*"|'[^'\r\n]*'))?[ \t]*(?![^\r\n])"""
)
_HTML = re.compile(r"""<(?:a|img)\s[^<>]{0,500}?\b(?:href|src)=(?:"([^"<>]+)"|'([^'<>]+)')""")
_EXTERNAL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//|www\.")
_QUERY = re.compile(r"\?[\w-]++=")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_OPEN_SINGLE_QUOTE = re.compile(r"(?:: |- |\[|,) *'(?:[^']|'')*+$")
_PATTERN_SIGN = re.compile(r"[|*?^$]")
_NOT_IN_WIKILINK = re.compile(r"[#|\[\]]")
_NOT_IN_URL = re.compile(r"""[\s%#?()<>\[\]"'&]""")


@dataclass(frozen=True)
class Link:
    """A link into the base. `start` and `end` span the target alone, without anchor or label.

    An echo repeats another link, as Foam's `[page]: page.md` does `[[page]]`. It follows a move,
    and isn't counted.
    """

    style: Style
    target: str
    anchor: str
    start: int
    end: int
    is_echo: bool = False


def find_links(note: Note) -> list[Link]:
    """Every internal link and embed outside code and maths, with those in the frontmatter."""
    text = note.shown
    if "[" not in text and "<" not in text:
        return []
    prose = prose_of(note)
    links = [*_wikilinks(note, prose), *_markdown_links(note, prose)]
    if "]:" in prose:
        links = _with_definitions(note, prose, links)
    return sorted(links, key=lambda link: link.start)


def brackets_of(note: Note, link: Link) -> tuple[int, int] | None:
    """The span of a wikilink with its brackets, or None if it is the label of a definition."""
    start = note.text.rfind("[", 0, link.start)
    if note.text[max(0, start - 1) : start] != "[":
        return None
    return start - 1, note.text.find("]]", link.end) + 2


def is_destination(note: Note, brackets: tuple[int, int]) -> bool:
    """Whether a wikilink stands where an address would, as in Logseq's `[label]([[Page]])`."""
    return note.text.endswith("](", 0, brackets[0]) and note.text.startswith(")", brackets[1])


def prose_of(note: Note) -> str:
    """The note's text with its code, maths and comments blanked out by NULs."""
    return blank_out(note.shown, note.outline.literal)


def spell_target(note: Note, link: Link, target: str) -> str | None:
    """The text that makes `link` lead to `target`, or None if its style can't express that."""
    if link.style == "wiki":
        if _NOT_IN_WIKILINK.search(target):
            return None
        return target.replace("'", "''") if _in_single_quotes(note, link.start) else target
    old = note.shown[link.start : link.end]
    if old.isascii() and not link.target.isascii():
        return quote(target)
    keeps_spaces = " " in old or note.text[link.start - 1] == "<"
    return _NOT_IN_URL.sub(lambda m: m[0] if keeps_spaces and m[0] == " " else quote(m[0]), target)


def _wikilinks(note: Note, prose: str) -> Iterator[Link]:
    for match in _WIKILINK.finditer(prose):
        if not _is_escaped(note.shown, match.start()) and (link := _wikilink(note, *match.span(1))):
            yield link


def _wikilink(note: Note, start: int, end: int) -> Link | None:
    destination, has_label, _ = note.shown[start:end].partition("|")
    if has_label:
        destination = destination.removesuffix("\\")  # `\|`, as written in tables
    written, _, anchor = destination.partition("#")
    target = written.strip()
    if not (target or anchor) or PLACEHOLDER.search(target):
        return None
    start += written.find(target)
    return Link("wiki", _unquoted(note, target, start), anchor.strip(), start, start + len(target))


def _markdown_links(note: Note, prose: str) -> Iterator[Link]:
    for pattern, sign, first in ((_INLINE, "](", 0), (_HTML, "<", note.body_start)):
        if sign not in prose:
            continue
        for match in pattern.finditer(prose, first):
            link = _markdown_link(note, match)
            if not link or (pattern is _INLINE and not _closes_a_label(prose, match.start())):
                continue
            # A property may hold a regular expression, such as `[a-z](x|y)`.
            if link.start >= note.body_start or not _PATTERN_SIGN.search(link.target):
                yield link


def _markdown_link(note: Note, match: re.Match[str]) -> Link | None:
    text = note.shown
    start, end = match.span(match.lastindex or 0)
    # `[label]([[Page]])` is found as the wikilink that it holds.
    if _EXTERNAL.match(text, start) or text.startswith("[[", start):
        return None
    written, _, anchor = text[start:end].partition("#")
    if PLACEHOLDER.search(text, start - 1, start + len(written)):
        return None
    if start >= note.body_start and (query := _QUERY.search(written)):
        written = written[: query.start()]
    target = unquote(_ESCAPE.sub(r"\1", _unquoted(note, written, start)))
    return Link("markdown", target, unquote(anchor), start, start + len(written))


def _with_definitions(note: Note, prose: str, links: list[Link]) -> list[Link]:
    """Add the reference definitions. One that defines a wikilink makes a single link with it."""
    written = {(link.target, link.anchor) for link in links if link.style == "wiki"}
    redirected, added = set(), []
    for match in _DEFINITION.finditer(prose, note.body_start):
        link = _markdown_link(note, match)
        if not link or not (link.target or link.anchor):  # `[//]: # "a comment"`
            continue
        label = _wikilink(note, *match.span("label"))
        if label and (label.target, label.anchor) in written:
            added.append(replace(label, is_echo=True))
            if not label.target or _stem(label.target) == _stem(link.target):
                link = replace(link, is_echo=True)
            else:
                redirected.add((label.target, label.anchor))
        added.append(link)
    for link in links:
        is_redirected = link.style == "wiki" and (link.target, link.anchor) in redirected
        added.append(replace(link, is_echo=True) if is_redirected else link)
    return added


def _stem(target: str) -> str:
    return without_suffix(target.rpartition("/")[2]).lower()


def _unquoted(note: Note, written: str, start: int) -> str:
    """A target without the doubling of apostrophes in YAML's single quotes."""
    is_doubled = "''" in written and _in_single_quotes(note, start)
    return written.replace("''", "'") if is_doubled else written


def _closes_a_label(prose: str, position: int) -> bool:
    if _is_escaped(prose, position):
        return False
    depth = 0
    for offset in range(position, max(-1, position - 1000), -1):
        if prose[offset] in "[]" and not _is_escaped(prose, offset):
            depth += 1 if prose[offset] == "]" else -1
            if depth == 0:
                return not prose.startswith("[[", offset) or prose[position - 1] != "]"
    return False


def _is_escaped(text: str, position: int) -> bool:
    if text[position - 1] != "\\":
        return False
    before = text[max(0, position - 8) : position]
    return (len(before) - len(before.rstrip("\\"))) % 2 == 1


def _in_single_quotes(note: Note, position: int) -> bool:
    if position >= note.body_start:
        return False
    line_start = note.text.rfind("\n", 0, position) + 1
    return bool(_OPEN_SINGLE_QUOTE.search(note.text[line_start:position]))
