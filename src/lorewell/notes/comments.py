"""A note's private text: its comments, in every spelling, and what only they refer to."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from lorewell.notes import frontmatter, splice
from lorewell.notes.dialects import Span, read_outline
from lorewell.notes.note import Note
from lorewell.notes.outline import blank_out

_OPENING = re.compile(
    r"%%|(?<!\\)<!--|\{/\*|(?i:#\+BEGIN_COMMENT\b)"
    # Markdown's own: a definition that leads nowhere, as in `[//]: # (a remark)`.
    r"|(?P<whole>(?<![^\n])[ \t>]*+\[(?!\^)[^\[\]\n]++\]: *+(?:#|<>)(?!\S)"
    r"""(?:\s*+(?:\((?:[^()\n]|\n(?!\n))*+\)|"(?:[^"\n]|\n(?!\n))*+"))?.*)"""
)
_CLOSINGS = {"%": "%%", "<": "-->", "{": r"\*/\s*\}", "#": r"(?i:#\+END_COMMENT)"}
_WHOLE_CODE = (
    r"(?<![^\n])[ \t>]*+(?P<fence>`{3,}+|~{3,}+)[^`\n]*+\n(?:.*+\n){0,500}?[ \t>]*+(?P=fence)"
    r"|(?<!`)(?P<ticks>`++)[^`\n]++(?P=ticks)"
)
_CLOSING = {sign: re.compile(f"(?P<end>{end})") for sign, end in _CLOSINGS.items()}
_CLOSING_PAST_CODE = _CLOSING | {"%": re.compile(f"(?P<end>%%)|{_WHOLE_CODE}")}
_PLAINLY_PAIRED = re.compile(r"(?<!\w)%%[^\n]*%%(?!\w)")
_MARKED_AS_CODE = re.compile(r"(?is)\s*+(?:`.*`|~~~.*~~~|#\+BEGIN_.*)\s*")
_MERMAID = re.compile(r"\s*[`~]{3,} *mermaid")
_MERMAID_COMMENT = re.compile(r"%%(?!\{)(?<!\}%%).*")
_LABEL = re.compile(r"\[([^\[\]\n]++)\]")
_DEFINITION = re.compile(
    r"(?m)^ {0,3}\[(?:(\^[^\]\s]++)\]:.*(?:\n(?!\[[^\]\n]++\]:|#)\S.*|\n++(?: {2,}|\t).*)*+"
    r"|([^\[\]\n]++)\]:.*)"
)
_YAML_COMMENT = re.compile(r"(?<!\S)#.*")
_MOST_PARSES = 20
_MOST_MARKS = 200_000


class Comment(NamedTuple):
    start: int
    end: int
    is_closed: bool = True


def find_comments(text: str, start: int = 0, *, wary: bool = False) -> list[Comment]:
    """The comments in a clean text, in order. Marks in code open none.

    A comment ends at its first closing mark. One that has none runs to the end of the text, if it
    opens a line. With `wary`, which is for text that others will get, it always does, and whatever
    may be a comment counts as one.
    """
    if not _OPENING.search(text, start):
        return []
    if not wary:
        return list(_scan(text, start, _CLOSING, wary=False))
    # A `%%` in code within a comment may or may not be meant to close it.
    readings = (_CLOSING, _CLOSING_PAST_CODE) if "`" in text or "~~~" in text else (_CLOSING,)
    found = (_widened(text, list(_scan(text, start, each, wary=True))) for each in readings)
    merged: list[Comment] = []
    for comment in sorted(comment for reading in found for comment in reading):
        if not merged or comment.start >= merged[-1].end:
            merged.append(comment)
        elif comment.end > merged[-1].end:
            merged[-1] = comment._replace(start=merged[-1].start)
    return merged


def without_comments(note: Note, *, wary: bool = False) -> Note:
    """A cleaned note without its body's comments, or the definitions that only they use."""
    comments = find_comments(note.text, note.body_start, wary=wary)
    if not comments:
        return note
    edits = [(each.start, each.end, _stand_in(note.text, each)) for each in comments]
    stripped = splice.replace_spans(note, edits)
    if stripped.body_start != note.body_start:  # a rule after a comment is no frontmatter
        stripped = stripped.spliced(0, 0, "\n")
    return _without_definitions(stripped, "\n".join(note.text[c.start : c.end] for c in comments))


def public_text(text: str) -> str:
    """A title or another value, without anything that may be a comment."""
    spans = [comment[:2] for comment in find_comments(text, wary=True)]
    return _filled(text, spans, lambda length: "").strip() if spans else text


def public_meta(note: Note) -> dict[str, Any]:
    """A cleaned note's frontmatter, without anything that may be a comment."""
    # A comment may span several keys. And where the YAML is broken, its own are read as values.
    entries = [entry.text for entry in frontmatter.entries(public_text(note.yaml_text) + "\n")]
    if frontmatter.parse("".join(entries))[1]:
        entries = [_YAML_COMMENT.sub("", e) if frontmatter.parse(e)[1] else e for e in entries]
    meta: dict[str, Any] = _public_value(frontmatter.parse("".join(entries))[0])
    return meta


def _public_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {public_text(key): _public_value(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_public_value, value))
    return public_text(value) if isinstance(value, str) else value


def _scan(
    text: str, start: int, closings: dict[str, re.Pattern[str]], *, wary: bool
) -> Iterator[Comment]:
    literal, parses = _Literal(text, start), 1
    passed: list[Span] = []
    next_ends: dict[str, int] = {}  # kept, or many marks that open nothing would each search anew
    position, never = start, len(text) + 3
    while opening := _OPENING.search(text, position):
        at, position, sign = opening.start(), opening.end(), opening[0][0]
        code_start, code_end, is_marked = literal.code_around(at)
        if is_marked:
            if wary and _MERMAID.match(text, code_start):  # a diagram doesn't show its comments
                remarks = _MERMAID_COMMENT.finditer(text, at, code_end)
                yield from (Comment(*remark.span()) for remark in remarks)
            position = code_end
            continue
        if not opening["whole"] and next_ends.get(sign, 0) < position + 2:
            marks = closings[sign].finditer(text, at + 2)
            next_ends[sign] = next((mark.end() for mark in marks if mark["end"]), never)
        end, opens_line = position if opening["whole"] else next_ends[sign], _opens_line(text, at)
        # What is only indented may not be meant as code, but `printf("%d%%")` is no comment.
        if code_end and not (wary and (opens_line or end <= code_end)):
            continue
        if end == never:
            if wary or opens_line:
                yield Comment(at, len(text), is_closed=False)
                return
            continue
        yield Comment(at, end)
        passed.append((at, end))
        position = end
        # A backtick or a fence in the comment has misled the parser about what follows.
        if literal.is_cut_at(end):
            parses += 1
            plain = _filled(text, passed, "x".__mul__) if parses <= _MOST_PARSES else ""
            literal = _Literal(plain, start)


class _Literal:
    """The stretches that the parser doesn't read as prose."""

    def __init__(self, text: str, start: int):
        # Each mark takes the parser a kilobyte. Without it nothing is code, so more is hidden.
        is_parsed = text and sum(map(text.count, "\n*_`[<>|")) <= _MOST_MARKS
        self._spans = read_outline(text, start).literal if is_parsed else []
        self._is_marked = [bool(_MARKED_AS_CODE.fullmatch(text, *span)) for span in self._spans]
        self._text = text

    def code_around(self, offset: int) -> tuple[int, int, bool]:
        """The span of the code here, or zeros, and whether backticks or fences enclose it."""
        number = self._number_at(offset)
        if number is None or self._text.startswith(("<!--", "{/*", "$"), self._spans[number][0]):
            return 0, 0, False
        return *self._spans[number], self._is_marked[number]

    def is_cut_at(self, offset: int) -> bool:
        number = self._number_at(offset - 1)
        return number is not None and self._spans[number][1] > offset + 1

    def _number_at(self, offset: int) -> int | None:
        number = bisect_right(self._spans, offset, key=lambda span: span[0]) - 1
        return number if number >= 0 and offset < self._spans[number][1] else None


def _widened(text: str, comments: list[Comment]) -> list[Comment]:
    """With a `%%` left over, an earlier one may be the stray, which turns each pair inside out."""
    if not comments or comments[-1].is_closed or text[comments[-1].start] != "%":
        return comments
    for number, (start, end, _) in enumerate(comments):
        paired = _PLAINLY_PAIRED.match(text, start, end + 1)
        if text[start] == "%" and not (paired and paired.end() >= end):
            return [*comments[:number], Comment(start, len(text), is_closed=False)]
    return comments


def _opens_line(text: str, offset: int) -> bool:
    return not text[max(0, offset - 80) : offset].rpartition("\n")[2].strip(" \t>")


def _stand_in(text: str, comment: Comment) -> str:
    """An HTML comment on lines of its own parts the blocks around it, so an empty one stays."""
    is_block = _opens_line(text, comment.start) and text.startswith("\n", comment.end)
    return "<!-- -->" if is_block and text[comment.start] == "<" else ""


def _without_definitions(note: Note, removed: str) -> Note:
    """Remove the footnotes and link definitions that nothing but the removed text refers to."""
    for _ in range(_MOST_PARSES):
        if "]:" not in note.text or not (labels := _labels(removed)):
            break
        found = list(_DEFINITION.finditer(note.text, note.body_start))
        own_labels = [match.span(match.lastindex or 0) for match in found]
        labels -= _labels(blank_out(note.text, own_labels))
        unused = [match for match in found if (match[1] or match[2]).casefold() in labels]
        removed = "\n".join(match[0] for match in unused)
        note = splice.replace_spans(note, [(*match.span(), "") for match in unused])
    return note


def _labels(text: str) -> set[str]:
    return {label.casefold() for label in _LABEL.findall(text)}


def _filled(text: str, spans: list[Span], filler: Callable[[int], str]) -> str:
    edits = [(start, end, filler(end - start)) for start, end in spans]
    return splice.replace_spans(Note(text), edits).text
