"""Cutting text to the size of a question."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from lorewell.index.folding import fold_text
from lorewell.index.languages import ENGLISH, function_words
from lorewell.notes.note import Note
from lorewell.notes.passages import split_passages

MATERIAL_BYTES = 12_000
_BYTES_TO_A_LIST = 9000
_PASSAGE_BYTES = 500
_SHORT_QUERY = 300
_GIST_WORDS = 24
_GAP = "\n[…]\n"


def size_of(text: str) -> int:
    """A text's size in bytes, the unit of a question's room."""
    return len(text.encode())


def scale_of(room: int) -> int:
    """How many questions of the usual size one of this size does the work of."""
    # More of a large question is new material, since less of it is context.
    return math.ceil(room / _BYTES_TO_A_LIST) if room > MATERIAL_BYTES else 1


def cut(text: str, room: int) -> str:
    """Shorten a text to `room` bytes and an ellipsis, if it is longer."""
    return text if size_of(text) <= room else text.encode()[:room].decode(errors="ignore") + "…"


def parts_of(text: str, room: int, start: int = 0, end: int | None = None) -> list[tuple[int, int]]:
    """Spans that cover the text, each within the room, and broken between sentences."""
    spans: list[tuple[int, int]] = []
    total, size = size_of(text[start:end]), min(_PASSAGE_BYTES, room // 4)
    room = min(room, total // (math.ceil(total / room) or 1) + 2 * size)  # so the last is no scrap
    for first, last, _ in split_passages(text[:end], start, [], size):
        if spans and size_of(text[spans[-1][0] : last]) <= room:
            first = spans.pop()[0]
        spans.append((first, last))
    return spans


def parts_left(
    text: str, room: int, start: int, done: Iterable[Sequence[int]]
) -> list[tuple[int, int]]:
    """The parts of a text that lie outside the spans already dealt with."""
    parts = []
    for first, last in [*sorted(map(tuple, done)), (len(text), len(text))]:
        if start < first:
            parts += parts_of(text, room, start, first)
        start = max(start, last)
    return parts


def excerpt(note: Note, query: str, room: int) -> str:
    """The whole body if it fits, and otherwise the passages that share most with the query."""
    if size_of(note.body) <= room:
        return note.body.strip()
    wanted = pieces_of(query)
    size = min(_PASSAGE_BYTES, room // 2)
    passages = split_passages(note.text, note.body_start, note.outline.headings, size)
    pieces = [pieces_of(note.text[start:end]) & wanted for start, end, _ in passages]
    counts = {piece: sum(piece in each for each in pieces) for piece in set().union(*pieces)}
    worth = [sum(1 / counts[piece] for piece in sorted(each)) for each in pieces]
    chosen = []
    for number in sorted(range(len(passages)), key=lambda number: (-worth[number], number)):
        needed = size_of(note.text[passages[number].start : passages[number].end] + _GAP)
        if needed <= room:
            chosen.append(number)
            room -= needed
    text = ""
    for number in sorted(chosen):
        if number > 0 and number - 1 not in chosen:
            text += _GAP
        text += note.text[passages[number].start : passages[number].end]
    return text.strip()


def gist(text: str) -> str:
    """A long text's commonest words. Its rarest, which a search goes by, lead only to itself."""
    if len(text) <= _SHORT_QUERY:
        return text
    idle = function_words(ENGLISH) | function_words(None)
    plain = re.sub(r"https?://\S+", " ", text[:20_000]).lower()
    words = re.findall(r"[^\s\d!-/:-@\[-`{-~、。，]{3,16}", plain)
    counts = Counter(word for word in words if word not in idle)
    return " ".join(word for word, _ in counts.most_common(_GIST_WORDS))


def numbered(items: list[str]) -> str:
    """A list with one item to a line, numbered from 1."""
    return "\n".join(f"{number}. {item}" for number, item in enumerate(items, 1))


def pieces_of(text: str) -> set[str]:
    """A text's four-letter runs, which stand in for stems, and for words where no spaces are."""
    words = re.findall(r"\S{2,}", fold_text(text[:20_000]))
    return {word[at : at + 4] for word in words for at in range(max(1, len(word) - 3))}
