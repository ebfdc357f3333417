"""The structure of a note's body: its headings, and the stretches that are code."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

_LONE_CR = re.compile(r"\r(?!\n)")
_HTML_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)
_ATX_MARKS = re.compile(r"^#{1,6}[ \t]*|[ \t]#+$")
_CONTAINERS = ("BlockQuote", "List", "FootnoteDefinition")
_PAIRED_MARK = re.compile(r"%%|\$\$")
_BLANK_LINE = re.compile(r"(?:\n|\r(?!\n))[ \t]*[\r\n]")
_HEADING_LINE = re.compile(r"[\r\n]#{1,6}[ \t]")
OPENS_COMMENT_OR_MATHS = re.compile(r"(?<![^\r\n])(%%(?!\S)|\$\$(?=[ \t]*[\r\n\\]|\Z))")


class Heading(NamedTuple):
    level: int
    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Outline:
    """A note's headings and code. Offsets count characters from the start of the whole note."""

    headings: list[Heading]
    literal: list[tuple[int, int]]  # code and comments, where nothing is a link


def parse_outline(text: str, body_start: int) -> Outline:
    """Find the headings and code in the body of a text that has no surrogates."""
    data, events = parser_events(text, body_start)
    heading_spans, literal_spans = _byte_spans(data, events)
    edges = (edge for span in heading_spans + literal_spans for edge in span[:2])
    offsets = character_offsets(data, edges, body_start)
    literal = [(offsets[start], offsets[end]) for start, end, _ in literal_spans]
    hidden = fenced_off(text, body_start, literal)
    headings: list[Heading] = []
    for start, end, level in heading_spans:
        if _is_within(hidden, offsets[start]):
            continue
        source = data[start:end].decode().strip()
        if "\n" in source:
            title = " ".join(source.rpartition("\n")[0].split())
            # The canonical header's last two lines happen to form an underlined heading.
            if title.startswith("Description:") and len(headings) <= 1:
                continue
        else:
            title = _ATX_MARKS.sub("", source).strip()
        headings.append(Heading(level, title, offsets[start], offsets[end]))
    return Outline(headings, literal)


def parser_events(text: str, body_start: int) -> tuple[bytes, Any]:
    """A text's body in UTF-8, and the parser's events, whose ranges count those bytes."""
    import pyromark

    body = _LONE_CR.sub("\n", text[body_start:])
    options = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES
    return body.encode(), pyromark.events_with_range(body, options=options, merge_text=True)


def character_offsets(data: bytes, edges: Iterable[int], body_start: int) -> dict[int, int]:
    """For each of these offsets in a body's bytes, the offset in the whole note's text."""
    offsets, previous, characters = {}, 0, body_start
    for offset in sorted(set(edges)):
        characters += len(data[previous:offset].decode())
        offsets[offset], previous = characters, offset
    return offsets


def fenced_off(text: str, body_start: int, literal: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The spans of `%%` comments and `$$` maths, of which the parser knows nothing.

    Only one that opens a line may hold a blank line, since these marks have other uses in prose.
    Only such a comment may hold a `#` heading, or replacing one section would take the next too.
    """
    if "%%" not in text and "$$" not in text:
        return []
    marks = [
        match
        for match in _PAIRED_MARK.finditer(text, body_start)
        if not _is_within(literal, match.start()) and not text.endswith("\\", 0, match.start())
    ]
    closings: dict[int, int] = {}  # from each mark to the next of its kind
    last: dict[str, int] = {}
    for mark in marks:
        if mark[0] in last:
            closings[last[mark[0]]] = mark.end()
        last[mark[0]] = mark.start()
    spans: list[tuple[int, int]] = []
    for start, end in sorted(closings.items()):
        if spans and start < spans[-1][1]:
            continue
        opens_line = OPENS_COMMENT_OR_MATHS.match(text, start)
        if not (opens_line and text[start] == "%") and _HEADING_LINE.search(text, start, end):
            continue
        if opens_line or not _BLANK_LINE.search(text, start, end):
            spans.append((start, end))
    return spans


def _is_within(spans: list[tuple[int, int]], offset: int) -> bool:
    position = bisect_right(spans, offset, key=lambda span: span[0])
    return position > 0 and offset < spans[position - 1][1]


def _byte_spans(
    data: bytes, events: Any
) -> tuple[list[tuple[int, int, int]], list[tuple[int, int, int]]]:
    headings, literal = [], []
    contained_until = 0  # a heading in a quotation or list starts no section
    for event, span in events:
        if "Start" in event:
            tag = event["Start"]
            name = tag if isinstance(tag, str) else next(iter(tag))
            if name == "CodeBlock":
                literal.append((span["start"], span["end"], 0))
            elif name == "Heading" and span["start"] >= contained_until:
                headings.append((span["start"], span["end"], int(tag[name]["level"][1])))
            elif name == "HtmlBlock":
                comments = _HTML_COMMENT.finditer(data, span["start"], span["end"])
                literal += [(*comment.span(), 0) for comment in comments]
            elif name in _CONTAINERS:
                contained_until = max(contained_until, span["end"])
        elif "Code" in event or ("InlineHtml" in event and event["InlineHtml"].startswith("<!--")):
            literal.append((span["start"], span["end"], 0))
    return headings, literal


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
