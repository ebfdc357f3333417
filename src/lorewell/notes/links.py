"""Finding the links in a note, and spelling a new target in a link's own style."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote, unquote

from lorewell.notes.note import Note

Style = Literal["wiki", "markdown"]

_WIKILINK = re.compile(r"\[\[((?:[^\[\]\r\n]|\[[^\[\]\r\n]*\]){1,1000}+)\]\]")
_TITLE = r"""(?:\s+(?:"[^"\r\n]*"|'[^'\r\n]*'))?"""
# Unescaped spaces aren't CommonMark, but other tools write them and mean a link.
_INLINE = re.compile(
    r"\]\([ \t]*+(?:<([^<>\r\n]{1,1000}+)>"
    r"""|((?:[^\s()\\]|\\.|\([^()\r\n]{0,200}+\)| (?![ "')])){1,1000}+))"""
    rf"{_TITLE}[ \t]*\)"
)
_DEFINITION = re.compile(
    rf"(?<![^\r\n]) {{0,3}}\[(?!\^)[^\[\]\r\n]+\]:[ \t]*(?:<([^<>\r\n]+)>|([^\s\[]\S*+))"
    rf"{_TITLE}[ \t]*(?![^\r\n])"
)
_HTML = re.compile(r"""<(?:a|img)\s[^<>]{0,500}?\b(?:href|src)=(?:"([^"<>]+)"|'([^'<>]+)')""")
_EXTERNAL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//|www\.")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_OPEN_SINGLE_QUOTE = re.compile(r"(?:: |- |\[|,) *'(?:[^']|'')*+$")
_NOT_IN_WIKILINK = re.compile(r"[#|\[\]]")
_NOT_IN_URL = re.compile(r"""[\s%#?()<>\[\]"'&]""")


@dataclass(frozen=True)
class Link:
    """A link into the base. `start` and `end` span the target alone, without anchor or label."""

    style: Style
    target: str
    anchor: str
    start: int
    end: int


def find_links(note: Note) -> list[Link]:
    """Every internal link and embed outside code, with the wikilinks in the frontmatter."""
    text = note.shown
    if "[" not in text and "<" not in text:
        return []
    prose = prose_of(note)
    links = [*_wikilinks(note, prose), *_markdown_links(text, prose, note.body_start)]
    return sorted(links, key=lambda link: link.start)


def prose_of(note: Note) -> str:
    """The note's text with its code and comments blanked out by NULs."""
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
    text = note.shown
    for match in _WIKILINK.finditer(prose):
        if _is_escaped(text, match.start()):
            continue
        start, end = match.span(1)
        destination, has_label, _ = text[start:end].partition("|")
        if has_label:
            destination = destination.removesuffix("\\")  # `\|`, as written in tables
        written, _, anchor = destination.partition("#")
        target = written.strip()
        start += written.find(target)
        end = start + len(target)
        if "''" in target and _in_single_quotes(note, start):
            target = target.replace("''", "'")
        if target or anchor:
            yield Link("wiki", target, anchor.strip(), start, end)


def _markdown_links(text: str, prose: str, body_start: int) -> Iterator[Link]:
    for pattern, sign in ((_INLINE, "]("), (_DEFINITION, "]:"), (_HTML, "<")):
        if sign not in prose:
            continue
        for match in pattern.finditer(prose, body_start):
            start, end = match.span(match.lastindex or 0)
            if _EXTERNAL.match(text, start):
                continue
            if pattern is _INLINE and not _closes_a_label(prose, match.start()):
                continue
            written, _, anchor = text[start:end].partition("#")
            target = unquote(_ESCAPE.sub(r"\1", written))
            yield Link("markdown", target, unquote(anchor), start, start + len(written))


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
    before = text[max(0, position - 8) : position]
    return (len(before) - len(before.rstrip("\\"))) % 2 == 1


def _in_single_quotes(note: Note, position: int) -> bool:
    if position >= note.body_start:
        return False
    line_start = note.text.rfind("\n", 0, position) + 1
    return bool(_OPEN_SINGLE_QUOTE.search(note.text[line_start:position]))


def blank_out(text: str, spans: list[tuple[int, int]]) -> str:
    """Fill the spans with NULs. Each keeps its last line end, so the next line still starts."""
    pieces, position = [], 0
    for start, end in sorted(spans):
        if text.endswith("\n", start, end):
            end -= 1
        start = max(start, position)
        if start < end:
            pieces += [text[position:start], "\0" * (end - start)]
            position = end
    return "".join([*pieces, text[position:]])
