"""The sentences of a page that make a claim by themselves."""

import re
from bisect import bisect
from typing import NamedTuple

from lorewell.notes.links import prose_of
from lorewell.notes.note import Note
from lorewell.notes.outline import Heading
from lorewell.notes.sentence_breaks import sentence_spans

_BLOCK_START = r"[ \t]*(?:[-*+] |\d+[.)] |[#>|]|\[\^|---|```|~~~|Description: )"
_PARAGRAPH = re.compile(rf"^[^\n]*\S[^\n]*(?:\n(?!{_BLOCK_START})[^\n]*\S[^\n]*)*", re.MULTILINE)
_LEADING = re.compile(
    r"(?:(?:#{1,6} |---|Description: ).*\n)*[ \t]*(?:> ?)?(?:(?:[-*+]|\d+[.)]) +)?"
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
_MARKUP = re.compile(r"\[\^\w+\]|\[\[(?:[^\[\]|]*\|)?|\]\]|\]\([^()]*\)|[*`\[]")
_SHORTEST_BYTES = 15
_LONGEST = 400


class Sentence(NamedTuple):
    """A sentence, as it is `written` in the page, and `plain`: without markup or line ends."""

    written: str
    plain: str
    line: int
    heading: Heading | None


def find_sentences(note: Note) -> list[Sentence]:
    """The sentences of a cleaned note that can be compared with others as claims."""
    text, prose = note.text, prose_of(note)
    callouts = [match.span(1) for match in _CALLOUT.finditer(text)]
    headings = note.outline.headings
    found = []
    for paragraph in _PARAGRAPH.finditer(text, note.body_start):
        leading = _LEADING.match(text, paragraph.start(), paragraph.end())
        start = leading.end() if leading else paragraph.start()
        is_quoted = ">" in text[paragraph.start() : start].rpartition("\n")[2]
        is_quoted = is_quoted and not any(first < start <= last for first, last in callouts)
        if is_quoted or _NOT_A_CLAIM.match(text, start):
            continue
        for first, last in sentence_spans(prose[start : paragraph.end()], wrapped=True):
            written = text[start + first : start + last].strip()
            at = text.find(written, start + first)
            plain = " ".join(_MARKUP.sub("", written).split())
            is_code = not prose[at : start + last].strip("\0 \n")
            fits = len(plain.encode()) >= _SHORTEST_BYTES and len(plain) <= _LONGEST
            if fits and not is_code and _stands_alone(plain):
                above = bisect(headings, at, key=lambda heading: heading.start)
                heading = headings[above - 1] if above else None
                found.append(Sentence(written, plain, note.line_at(at), heading))
    return found


def _stands_alone(plain: str) -> bool:
    is_open = plain.endswith((":", "?", "？"))
    return not (is_open or _LEANS_ON_CONTEXT.match(plain) or _STEP.match(plain))
