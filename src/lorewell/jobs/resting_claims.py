"""The claims of a note that rest on certain others, and taking those others out of it."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from lorewell.jobs.model_text import MARKER
from lorewell.notes.blocks import Blocks
from lorewell.notes.definitions import Definition, definitions
from lorewell.notes.links import prose_of
from lorewell.notes.marks import STALE_LINE, STUB_LINE
from lorewell.notes.note import Note
from lorewell.notes.sentence_breaks import sentence_spans

_LEADING = re.compile(r"(?:[ \t>]|(?:[-*+]|\d+[.)]) +(?:\[.\] +)?)*")
_MARKERS = re.compile(rf"(?:{MARKER.pattern})*")
_APPARATUS = re.compile(
    rf"#{{1,6}} |Description: |The captured text is in |{STUB_LINE}|[-=*_|:\s]+$|\S+:: |```|~~~"
)
_STARTS_ANEW = r"[ \t>]*(?:[-*+] |\d+[.)] |[#|]|\[\^[^\]]*\]:|---|```|~~~|Description: )"
_PARAGRAPH = re.compile(
    rf"^[ \t>]*(?:[#|]|---|Description: ).*|^.*\S.*(?:\n(?!{_STARTS_ANEW})[ \t>]*[^\s>].*)*", re.M
)
_NO_CLAIMS = ("question", "related", "see also", "history")


class Claim(NamedTuple):
    """A sentence or a table's row, with its footnotes' markers, in a cleaned note."""

    start: int
    end: int
    text: str
    markers: list[str]  # its own and those that it shares with the next sentence, if in doubt
    is_cited: bool  # whether it names what is in doubt, or only stands in a note that does


def claims_resting_on(note: Note, places: Collection[int], *, with_uncited: bool) -> list[Claim]:
    """The claims that have a link at one of these places, or a footnote with one.

    `with_uncited` adds those that cite nothing.
    """
    footnotes = footnotes_of(note)
    doubted = {f"[{f.label}]" for f in footnotes if any(f.start <= at < f.end for at in places)}
    claims = []
    for spans, heading in _paragraphs(note, footnotes):
        following: list[str] = []
        for start, end in reversed(spans):
            text = note.text[start:end]
            # A marker also stands for the sentences before it that have none.
            following = [marker.strip() for marker in MARKER.findall(text)] or following
            markers = [marker for marker in following if marker.casefold() in doubted]
            if markers or any(start <= at < end for at in places):
                claims.append(Claim(start, end, text, markers, True))
            elif not (following or heading in _NO_CLAIMS or _is_quotation(text)):
                claims.append(Claim(start, end, text, [], False))
    return sorted(claim for claim in claims if claim.is_cited or with_uncited)


def footnotes_of(note: Note) -> list[Definition]:
    return [each for each in definitions(note) if each.label.startswith("^")]


def removal(note: Note, start: int, end: int) -> tuple[int, int]:
    """What goes with a claim: the space after it, or its lines if it had them to itself."""
    text = note.text
    line_start = note.line_starts[note.line_at(start) - 1]
    rest = re.compile(r"[ \t]*(\r\n|\r|\n|\Z)?").match(text, end)
    assert rest
    if not _LEADING.fullmatch(text, line_start, start):
        return (
            (len(text[:start].rstrip(" \t")), end) if rest[1] is not None else (start, rest.end())
        )
    if rest[1] is None:
        return start, rest.end()
    block = Blocks(note).at(start)
    goes_on = block and not block.is_row and text[rest.end() : block.end].strip()
    if goes_on and (indent := re.compile(r"[ \t>]*").match(text, rest.end())):
        return start, indent.end()
    blank = re.compile(r"[ \t]*(?:\r\n|\r|\n)").match(text, rest.end())
    is_parted_above = re.search(
        r"(?:\A|\n\n|\r\r|\r\n\r\n)\Z", text[max(0, line_start - 4) : line_start]
    )
    return line_start, blank.end() if blank and is_parted_above else rest.end()


def _paragraphs(
    note: Note, footnotes: list[Definition]
) -> Iterator[tuple[list[tuple[int, int]], str]]:
    """The spans of the sentences in each paragraph, item or row, with the heading above."""
    prose, headings = prose_of(note), note.outline.headings
    for paragraph in _PARAGRAPH.finditer(note.text, note.body_start):
        leading = _LEADING.match(note.text, paragraph.start())
        start, end = leading.end() if leading else paragraph.start(), paragraph.end()
        if (
            _APPARATUS.match(note.text[start:end])
            or STALE_LINE.match(paragraph[0])
            or not prose[start:end].strip("\0 \n")
            or any(each.start <= start < each.end for each in footnotes)
            or re.compile(r"\n[ \t>]*\|?[ :]*-+[ :]*\|").match(note.text, end)  # a table's head
        ):
            continue
        heading = next((h.text for h in reversed(headings) if h.start < start), "").lower()
        is_whole = note.text[start] == "|" or _is_quotation(note.text[start:end])
        yield [(start, end)] if is_whole else list(_sentences(note, prose, start, end)), heading


def _sentences(note: Note, prose: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    at = start
    # Whatever a marker's label, it must not end a sentence or start the next.
    plain = MARKER.sub(lambda marker: " " * len(marker[0]), prose[start:end])
    for _, last in sentence_spans(plain, wrapped=True):
        markers = _MARKERS.match(note.text, start + last, end)
        stop = markers.end() if markers else start + last
        text = note.text[at:stop]
        if words := text.lstrip(" \t\n>").rstrip():
            yield (first := at + text.index(words)), first + len(words)
        at = max(at, stop)


def _is_quotation(text: str) -> bool:
    """Whether a text is a line of evidence: a link, and words from what it leads to."""
    return bool(re.match(r'\[\[[^\]]*\]\]:? *["“]', text))
