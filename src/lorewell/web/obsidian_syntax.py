"""What Obsidian adds to markdown, respelled as markdown and HTML that the parser knows."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lorewell.notes import splice
from lorewell.notes.anchored import BLOCK_ID
from lorewell.notes.links import Edit, prose_of
from lorewell.notes.note import Note
from lorewell.notes.outline import blank_out, character_offsets, parser_events
from lorewell.notes.tags import tag_spans
from lorewell.store import files
from lorewell.web.sanitising import escaped

URL = re.compile(
    # It stops at the punctuation of scripts that put no space after it, and keeps paired brackets.
    r"(?i)(?<![a-z0-9/@.])(?:https?://|www\.)"
    r"(?:[^\s\0<>()\[\]\"`|\\\u060c\u061b\u061f\u2018-\u201f\u3000-\u3011\uff01-\uff1f]"
    r"|\([^\s\0<>()]*+\)){1,2000}(?<![.,:;!?'*_~])"
)
_HIGHLIGHT = re.compile(r"==(?<![=\\]==)(?=[^\s=])((?:[^=\n]|=(?!=)|\n(?![ \t>]*+\n))++)(?<=\S)==")
_OPEN_URL = re.compile(r"://[^\s)]*+\Z")
_STARTS_A_BLOCK = re.compile(r"\n[ \t>]*+(?:[-*+|#]|\d+[.)])[ #]")
_OPENING = r"(?m)^((?:[ \t>]|(?:[-*+]|\d{1,9}[.)])[ \t])++)"
_TASK = re.compile(_OPENING + r"\[([^\s\0xX\[\]\\])\](?=[ \t])")
_CALLOUT = re.compile(_OPENING + r"(\[![^\[\]\n\0]++\][+-]?)[^\n]*+")
_INLINE_FOOTNOTE = re.compile(
    r"\^(?<![\\\[]\^)\[((?:[^\[\]\n]|\[(?:[^\[\]\n]|\[[^\[\]\n]*+\])*+\]){1,5000}+)\](?!\()"
)
_OPEN_ATTRIBUTE = re.compile(r'(?:!\[[^\[\]\n]*+|(?:\]\([^()\s]*+ +|\w=)"[^"\n]*+)\Z')
_HTML_AROUND_TEXT = re.compile(r"(?i)<(/?)(?:a|code|kbd)[\s>]")


def has_strict_line_breaks(folder: Path) -> bool:
    """Whether the vault around a folder has Obsidian join the lines of a paragraph."""
    for vault in (folder, *folder.parents):
        try:
            if (vault / ".obsidian").is_dir():
                settings = files.read_json(vault / ".obsidian" / "app.json", {})
                return settings.get("strictLineBreaks") is True
        except OSError:
            break
    return False


def with_inline_footnotes_defined(note: Note) -> Note:
    """Make an ordinary footnote of each `^[text]`, so that all are numbered together."""
    if "^[" not in note.text:
        return note
    text, definitions = _Text(note), []
    edits: list[Edit] = []
    for match in _INLINE_FOOTNOTE.finditer(prose_of(note), note.body_start):
        if text.holds(match.start()):
            label = f"[^inline:{len(edits) + 1}]"
            # The joiner keeps a colon that follows from making a definition of it.
            edits.append((*match.span(), f"{label}\u2060"))
            definitions.append(f"\n\n{label}: {note.text[match.start(1) : match.end(1)]}")
    defined = Note(splice.replace_spans(note, edits).text + "".join(definitions))
    is_in_open_fence = prose_of(defined).count("[^inline:") < 2 * len(edits)
    return note if is_in_open_fence else defined


def marks(note: Note, start: int) -> Iterator[Edit]:
    """The edits for callouts, tasks, highlights, block ids, tags and bare URLs after `start`."""
    prose, text = prose_of(note), _Text(note)
    yield from _callouts(prose, start)
    for task in _TASK.finditer(prose, start):
        if task[1].rstrip()[-1:] not in ("", ">") and text.holds(task.start(2)):
            yield task.end(1), task.end(), f'[x] <span data-task="{escaped(task[2])}"></span>'
    highlights = list(_highlights(prose, start, text))
    yield from highlights
    for block in BLOCK_ID.finditer(prose, start):
        yield *block.span(), f'<span data-block="{escaped(block[1])}"></span>'
    for first, last, _ in tag_spans(note):
        if first >= start and text.holds(first) and prose[first + 1] != "[":
            yield first, last, f'<span data-tag="">{escaped(note.text[first:last])}</span>'
    for url in URL.finditer(blank_out(prose, [edit[:2] for edit in highlights]), start):
        if text.holds(url.start()):
            yield *url.span(), f'<a href="{escaped(with_scheme(url[0]))}">{escaped(url[0])}</a>'


def is_in_attribute(text: str, offset: int) -> bool:
    """Whether an offset is in an image's label, a link's title or a tag, where HTML can't go."""
    return bool(_OPEN_ATTRIBUTE.search(text, max(offset - 300, 0), offset))


def html_blocks(note: Note) -> list[tuple[int, int]]:
    """The spans, in order, in which the parser takes everything for HTML and reads no markdown."""
    if "<" not in note.text:
        return []
    data, events = parser_events(note.shown, note.body_start)
    found = [(s["start"], s["end"]) for event, s in events if event == {"Start": "HtmlBlock"}]
    at = character_offsets(data, (edge for span in found for edge in span), note.body_start)
    return [(at[start], at[end]) for start, end in found]


def with_scheme(url: str) -> str:
    return f"https://{url}" if url.lower().startswith("www.") else url


def _highlights(prose: str, start: int, text: "_Text") -> Iterator[Edit]:
    while mark := _HIGHLIGHT.search(prose, start):
        opening, closing = mark.start(), mark.end(1)
        is_text = text.holds(opening, or_label=True) and text.holds(closing, or_label=True)
        is_in_url = _OPEN_URL.search(prose, max(opening - 300, 0), opening)
        if is_text and not is_in_url and not _STARTS_A_BLOCK.search(mark[1]):
            yield opening, mark.start(1), "<mark>"
            yield closing, mark.end(), "</mark>"
            start = mark.end()
        else:
            start = closing


def _callouts(prose: str, start: int) -> Iterator[Edit]:
    """Keep a callout's kind as text, for prose.js, and its title apart from what follows.

    Markdown would read `[!a](b)` as a link, and a title above `---` as a heading.
    """
    for match in _CALLOUT.finditer(prose, start):
        if not match[1].rstrip().endswith(">"):
            continue
        margin = re.sub(r"[^>\t]", " ", match[1])
        above = prose[prose.rfind("\n", 0, max(match.start() - 1, 0)) + 1 : match.start()]
        if margin == match[1] and _depth(above) >= _depth(margin) and above.strip("> \t\n"):
            continue  # not the first line of its quotation
        yield *match.span(2), escaped(match[2])
        if _depth(prose[match.end() + 1 : match.end() + 1 + len(margin) + 4]) >= _depth(margin):
            yield match.end(), match.end(), f"\n{margin}"


def _depth(line: str) -> int:
    return line[: len(line) - len(line.lstrip("> \t"))].count(">")


class _Text:
    """Where a note has running text, as opposed to code, HTML, addresses and definitions."""

    def __init__(self, note: Note):
        data, events = parser_events(note.shown, note.body_start)
        found = list(_text_spans(events))
        at = character_offsets(data, (e for span in found for e in span[:2]), note.body_start)
        self._spans = sorted((at[start], at[end], is_label) for start, end, is_label in found)

    def holds(self, offset: int, *, or_label: bool = False) -> bool:
        """Whether a character is running text. That of a link counts only with `or_label`."""
        position = bisect_right(self._spans, offset, key=lambda span: span[0])
        if not position:
            return False
        _, end, is_label = self._spans[position - 1]
        return offset < end and (or_label or not is_label)


def _text_spans(events: Any) -> Iterator[tuple[int, int, bool]]:
    links_end = hidden_end = 0
    is_in_element = False
    for event, span in events:
        if "Text" in event and span["start"] >= hidden_end:
            yield span["start"], span["end"], is_in_element or span["start"] < links_end
        elif "InlineHtml" in event and (tag := _HTML_AROUND_TEXT.match(event["InlineHtml"])):
            is_in_element = not tag[1]
        elif "Start" in event and "Link" in event["Start"]:
            links_end = max(links_end, span["end"])
        elif "Start" in event and ("Image" in event["Start"] or "CodeBlock" in event["Start"]):
            hidden_end = max(hidden_end, span["end"])
        elif "Start" in event and event["Start"] in ("Paragraph", "Item"):
            is_in_element = False
