"""The structure of a note's body: its headings, and the stretches that are code."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

_LONE_CR = re.compile(r"\r(?!\n)")
_HTML_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)
_ATX_MARKS = re.compile(r"^#{1,6}[ \t]*|[ \t]#+$")
_CONTAINERS = ("BlockQuote", "List", "FootnoteDefinition")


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
    data = _LONE_CR.sub("\n", text[body_start:]).encode()
    heading_spans, literal_spans = _byte_spans(data)
    # The parser counts UTF-8 bytes.
    offsets, previous, characters = {}, 0, body_start
    for offset in sorted({edge for span in heading_spans + literal_spans for edge in span[:2]}):
        characters += len(data[previous:offset].decode())
        offsets[offset], previous = characters, offset
    headings: list[Heading] = []
    for start, end, level in heading_spans:
        source = data[start:end].decode().strip()
        if "\n" in source:
            title = " ".join(source.rpartition("\n")[0].split())
            # The canonical header's last two lines happen to form an underlined heading.
            if title.startswith("Description:") and len(headings) <= 1:
                continue
        else:
            title = _ATX_MARKS.sub("", source).strip()
        headings.append(Heading(level, title, offsets[start], offsets[end]))
    return Outline(headings, [(offsets[start], offsets[end]) for start, end, _ in literal_spans])


def _byte_spans(data: bytes) -> tuple[list[tuple[int, int, int]], list[tuple[int, int, int]]]:
    import pyromark

    options = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES
    events: Any = pyromark.events_with_range(data.decode(), options=options, merge_text=True)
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
