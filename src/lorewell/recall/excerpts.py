"""A note's passages as an agent should read them, and the sentences of one that matter most."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from typing import NamedTuple

from lorewell.index.records import PASSAGE_BYTES, Content, Entry
from lorewell.notes.marks import STALE_LINE, STUB_LINE
from lorewell.notes.sentence_breaks import split_sentences
from lorewell.notes.turns import find_turns

RECORDS = ("conversation", "trajectory")
SHORTEST_EXCERPT = 160
# Stands for a line's end in code, so that two commands on one line can't be run as one.
CODE_LINE_END = " ⏎"
_FENCE = re.compile(r"^ {0,3}(```|~~~).*\n((?:(?! {0,3}\1).*\n)*+).*", re.MULTILINE)
_HEADING = re.compile(r"^#{1,6} (.*)(?<!\x01)$", re.MULTILINE)
_NOT_CONTENT = re.compile(
    rf"^(?:#{{1,6}} .*|Description: .*|[-=*_|: ]{{3,}}|(?:```|~~~).*|\[\^\w+\]:.*|{STUB_LINE}"
    r"|The captured text is in \S+)(?<!\x01)$|\[\^\w+\]|<!--.*?-->",
    re.MULTILINE,
)
# How a captured conversation, and a trajectory, write down a tool's arguments and results.
_TOOL_CALL = re.compile(r"^(?:> (?:Tool [^\n:]*|Result|Error):|\d+\. \S+ [{\[]).*", re.MULTILINE)
_CLAUSE_END = re.compile(r"(?<=[,;])\s+|(?<=[、，])")
_LONGEST_PIECE = 240


@dataclass(frozen=True)
class Passage:
    """A passage. `number` is its place among the note's, and so also that of its vector."""

    number: int
    start: int
    heading: str
    text: str
    headings: str = ""  # with those above it that have no text of their own
    is_users: bool = False
    is_assistants: bool = False


class Piece(NamedTuple):
    """A sentence, or a clause of a long one, with the worth of each word of the cue that it has."""

    text: str
    words: dict[str, float]


class Excerpt(NamedTuple):
    text: str
    pieces: list[str]
    focus: str  # the piece that matters most


def passages_of(entry: Entry, content: Content) -> list[Passage]:
    """A note's passages that have something to read. A fact is one, however long."""
    if entry.kind == "fact":
        return [Passage(0, content.body_start, "", _claim(entry, content))]
    turns = find_turns(content.text, content.body_start)
    starts = [turn.start for turn in turns]
    text = content.text
    if entry.type in RECORDS:
        text = _TOOL_CALL.sub(lambda call: "\0" * len(call[0]), text)  # offsets must hold
    text = _FENCE.sub(_with_marked_line_ends, text)
    passages = []
    for number, (start, end, heading) in enumerate(content.passages(PASSAGE_BYTES)):
        written = text[start:end].replace("\0", "").replace("\x01", "\x01\n")
        headings = " ".join(dict.fromkeys([*_HEADING.findall(written), heading]))
        said = _NOT_CONTENT.sub("", STALE_LINE.sub("", written)).strip()
        if not said and number and not turns:
            said = headings.strip()
        if said := said.replace("\x01", CODE_LINE_END).removesuffix(CODE_LINE_END):
            at = bisect_right(starts, end - 1)
            is_users = at > 0 and turns[at - 1].is_users
            is_reply = at > 0 and not is_users
            passages.append(Passage(number, start, heading, said, headings, is_users, is_reply))
    if passages or STUB_LINE in text:
        return passages
    return [Passage(0, content.body_start, "", entry.summary or entry.title)]


def pieces_of(text: str) -> list[str]:
    """Cut a text into sentences, and the long ones into clauses."""
    pieces: list[str] = []
    for sentence in split_sentences(text):
        is_short = len(sentence) <= SHORTEST_EXCERPT
        pieces += [sentence] if is_short else filter(None, _CLAUSE_END.split(sentence))
    return pieces


def excerpt(pieces: list[Piece], chars: int) -> Excerpt:
    """The run of pieces that is worth most within this length, on one line."""
    runs = []
    for first in range(len(pieces)):
        last = first + 1
        while last < len(pieces) and len(_joined(pieces[first : last + 1])) <= chars:
            last += 1
        runs.append((first, last))

    def merit(run: tuple[int, int]) -> tuple[bool, float, bool]:
        # Of equal runs, one that opens with what was asked for has the answer after it.
        is_whole = run == (0, len(pieces))
        return is_whole, round(_worth(pieces[slice(*run)]), 3), bool(pieces[run[0]].words)

    first, last = max(runs, key=merit)
    chosen = pieces[first:last]
    text = cut(_joined(chosen), max(chars, _LONGEST_PIECE))
    if first > 0 and _CLAUSE_END.search(f"{pieces[first - 1].text[-1]} "):
        text = f"…{text}"
    if last < len(pieces) and _CLAUSE_END.search(f"{text[-1]} "):
        text = f"{text[:-1]}…"
    focus = max(chosen, key=lambda piece: _worth([piece]))
    return Excerpt(text, [piece.text for piece in chosen], focus.text)


def cut(text: str, chars: int) -> str:
    """The text within this length, ending in an ellipsis if it was longer."""
    return text.strip() if len(text) <= chars else text[: chars - 1].rstrip() + "…"


def _with_marked_line_ends(fence: re.Match[str]) -> str:
    """Put a mark for each line end in a code block, so that no line passes for a heading."""
    opening, closing = fence.start(2) - fence.start(), fence.end(2) - fence.start()
    return fence[0][:opening] + fence[2].replace("\n", "\x01") + fence[0][closing:]


def _joined(pieces: list[Piece]) -> str:
    return " ".join(piece.text for piece in pieces)


def _worth(pieces: list[Piece]) -> float:
    return sum({word: worth for piece in pieces for word, worth in piece.words.items()}.values())


def _claim(entry: Entry, content: Content) -> str:
    body = STALE_LINE.sub("", content.text[content.body_start :]).strip()
    if body.startswith("# "):
        body = body.partition("\n")[2].strip()
    return body or entry.title
