"""The claims of a note: its sentences, list items and table rows, without the boilerplate."""

import re
from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

from lorewell.notes.boilerplate import boilerplate_spans
from lorewell.notes.links import prose_of
from lorewell.notes.note import Note
from lorewell.notes.outline import Heading, blank_out
from lorewell.notes.sentence_breaks import sentence_spans

_BLOCK_START = r"[ \t]*(?:[-*+] |\d+[.)] |[#>|]|\[\^|---|```|~~~|Description: )"
_PARAGRAPH = re.compile(rf"^[^\n]*\S[^\n]*(?:\n(?!{_BLOCK_START})[^\n]*\S[^\n]*)*", re.MULTILINE)
_LEADING = re.compile(
    r"(?:(?:#{1,6} |---|Description: ).*\n|.+\n={3,}[ \t]*(?:\n|\Z))*"
    r"[ \t]*(?:> ?)?(?:(?:[-*+]|\d+[.)]) +)?"
)
# A callout is the author's own text, unlike a plain quotation.
_CALLOUT = re.compile(
    r"^> ?\[!(?!quote|cite|example|contradiction).*((?:\n>.*)*)", re.MULTILINE | re.IGNORECASE
)
_NOT_A_CLAIM = re.compile(r"[#>|<!]|\[[ x^]|---|```|~~~|Description: ")
# What these stand for lies in another sentence.
_LEANS_ON_CONTEXT = re.compile(
    r"(?i)(it|its|this|that|these|those|they|their|he|his|she|her|if|otherwise|then|here"
    r"|(for )?(example|instance)|e\.g|for more)\b"
)
_STEPS = (
    "add|check|choose|click|close|convert|copy|create|delete|disable|download|drag|enable|enter"
    "|find|go|install|navigate|open|paste|press|refer|remove|replace|require|return|run|save|see"
    "|select|set|tap|toggle|turn|type"
)
# A step of a procedure, or a line of a reference, has no subject: "Click Save", "Returns true".
_STEP = re.compile(
    rf"(?i)(?:(?:in|on|at|under|next to|from|to|for|when|once|after)\b[^,]*, |[^—:]{{1,30}}[—:] )?"
    rf"(?:right-)?(?:{_STEPS})(?:e?s)? (?!(?:\S+ )?(?:is|are|was|were|has|have|must)\b)"
    r"|(?!this|as)[a-z]+s (?:the|an?|true|false) "
)
_MARKERS = re.compile(r"(?: ?\[\^[^\]\s]+\](?!:))*")
_TABLE = re.compile(
    r"^[ \t]*(\|.*)\n[ \t]*\|[ :|-]*-[ :|-]*((?:\n[ \t]*\|.*)+)",
    re.MULTILINE,
)
_MARKUP = re.compile(r"\[\^[^\]\s]+\]|\[\[(?:[^\[\]|]*\|)?|\]\]|\]\([^()]*\)|[*`\[]")
_LEADER = re.compile(r"(?:\. ?){8}")  # of a table of contents, or an index
_SHORTEST_BYTES = 15
_LONGEST = 400
_LONGEST_CLAIM_BYTES = 1800


class Sentence(NamedTuple):
    """A sentence or a row, as it is `written` in the page, and `plain`: without markup.

    `context` is what it can't be read without: a row's header, or the sentence before an "It".
    """

    written: str
    plain: str
    line: int
    heading: Heading | None
    context: str = ""


def find_sentences(note: Note) -> list[Sentence]:
    """The sentences of a cleaned note that can be compared by themselves, with no context."""
    return [
        sentence
        for sentence in _sentences(note, _claiming_text(note))
        if len(sentence.plain.encode()) >= _SHORTEST_BYTES
        if len(sentence.plain) <= _LONGEST and _stands_alone(sentence.plain)
    ]


def find_claims(note: Note) -> list[Sentence]:
    """All that a cleaned note claims, for a reader who is also given each claim's context."""
    prose = _claiming_text(note)
    return [
        claim
        for claim in sorted([*_sentences(note, prose), *_rows(note, prose)], key=lambda c: c.line)
        if len(claim.written.encode()) <= _LONGEST_CLAIM_BYTES
        if not claim.plain.endswith(("?", "？")) and not _LEADER.search(claim.plain)
    ]


def _claiming_text(note: Note) -> str:
    """The note's text, with NULs for its code and its boilerplate."""
    return blank_out(prose_of(note), boilerplate_spans(note))


def _sentences(note: Note, prose: str) -> Iterator[Sentence]:
    text = note.text
    callouts = [match.span(1) for match in _CALLOUT.finditer(text)]
    for paragraph in _PARAGRAPH.finditer(text, note.body_start):
        leading = _LEADING.match(text, paragraph.start(), paragraph.end())
        start = leading.end() if leading else paragraph.start()
        is_quoted = ">" in text[paragraph.start() : start].rpartition("\n")[2]
        is_quoted = is_quoted and not any(first < start <= last for first, last in callouts)
        if is_quoted or _NOT_A_CLAIM.match(text, start):
            continue
        before, done = "", start
        for _, last in sentence_spans(prose[start : paragraph.end()], wrapped=True):
            # Where no space follows a full stop, the breaker gives its footnotes to what follows.
            markers = _MARKERS.match(text, start + last, paragraph.end())
            end = max(done, markers.end() if markers else start + last)
            written = text[done:end].strip()
            at, done, plain = text.find(written, done), end, _plain(written)
            if _says_something(plain) and prose[at:end].strip("\0 \n"):
                context = before if _LEANS_ON_CONTEXT.match(plain) else ""
                yield Sentence(written, plain, note.line_at(at), _heading_at(note, at), context)
                before = plain


def _rows(note: Note, prose: str) -> Iterator[Sentence]:
    for table in _TABLE.finditer(prose, note.body_start):
        header, heading = _plain(note.text[slice(*table.span(1))]), _heading_at(note, table.start())
        first_line = note.line_at(table.start(2) + 1)
        for line, row in enumerate(note.text[table.start(2) + 1 : table.end()].split("\n")):
            if re.search(r"\w", plain := _plain(row)):
                yield Sentence(row.strip(), plain, first_line + line, heading, header)


def _says_something(plain: str) -> bool:
    """Whether words are more than a label, as even "Port: 8080" and "Ann is CEO." are."""
    if len(plain.encode()) >= _SHORTEST_BYTES:
        return True
    has_figure = any(map(str.isdigit, plain))
    return any(map(str.isalpha, plain)) and (has_figure or len(plain.split()) > 2)


def _plain(written: str) -> str:
    return " ".join(_MARKUP.sub("", written).split())


def _heading_at(note: Note, at: int) -> Heading | None:
    headings = note.outline.headings
    above = bisect(headings, at, key=lambda heading: heading.start)
    return headings[above - 1] if above else None


def _stands_alone(plain: str) -> bool:
    is_open = plain.endswith((":", "?", "？"))
    return not (is_open or _LEANS_ON_CONTEXT.match(plain) or _STEP.match(plain))
