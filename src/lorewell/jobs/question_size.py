"""Cutting text to the size of a question."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from lorewell.index.folding import fold_text
from lorewell.index.languages import ENGLISH, function_words
from lorewell.notes.note import Note
from lorewell.notes.passages import split_passages

_PASSAGE_BYTES = 500
_SHORT_QUERY = 300
_GIST_WORDS = 24
_GAP = "\n[…]\n"


def size_of(text: str) -> int:
    return len(text.encode())


def cut(text: str, room: int) -> str:
    return text if size_of(text) <= room else text.encode()[:room].decode(errors="ignore") + "…"


def parts_of(text: str, room: int, start: int = 0, end: int | None = None) -> list[tuple[int, int]]:
    """Spans that cover the text, each within the room, and broken between sentences."""
    spans: list[tuple[int, int]] = []
    total, size = size_of(text[start:end]), min(_PASSAGE_BYTES, room // 4)
    room = min(room, total // (-(-total // room) or 1) + 2 * size)  # so the last is no scrap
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
        parts += parts_of(text, room, start, first) if start < first else []
        start = max(start, last)
    return parts


def excerpt(note: Note, query: str, room: int) -> str:
    """The whole body if it fits, and otherwise the passages that share most with the query."""
    if size_of(note.body) <= room:
        return note.body.strip()
    wanted = _pieces(query)
    size = min(_PASSAGE_BYTES, room // 2)
    passages = split_passages(note.text, note.body_start, note.outline.headings, size)
    pieces = [_pieces(note.text[start:end]) & wanted for start, end, _ in passages]
    counts = {piece: sum(piece in each for each in pieces) for piece in set().union(*pieces)}
    worth = [sum(1 / counts[piece] for piece in sorted(each)) for each in pieces]
    chosen = []
    for number in sorted(range(len(passages)), key=lambda number: (-worth[number], number)):
        needed = size_of(note.text[passages[number].start : passages[number].end] + _GAP)
        if needed <= room:
            chosen.append(number)
            room -= needed
    chosen.sort()
    texts = (
        _GAP * (number > 0 and number - 1 not in chosen) + note.text[slice(*passages[number][:2])]
        for number in chosen
    )
    return "".join(texts).strip()


def gist(text: str) -> str:
    """A long text's commonest words. Its rarest, which a search goes by, lead only to itself."""
    if len(text) <= _SHORT_QUERY:
        return text
    idle = function_words(ENGLISH) | function_words(None)
    plain = re.sub(r"https?://\S+", " ", text[:20_000]).lower()
    words = (
        word for word in re.findall(r"[^\s\d!-/:-@\[-`{-~、。，]{3,16}", plain) if word not in idle
    )
    return " ".join(word for word, _ in Counter(words).most_common(_GIST_WORDS))


def numbered(items: list[str]) -> str:
    return "\n".join(f"{number}. {item}" for number, item in enumerate(items, 1))


def _pieces(text: str) -> set[str]:
    """Four-letter runs stand in for stems, and for words where a script has no spaces."""
    words = re.findall(r"\S{2,}", fold_text(text[:20_000]))
    return {word[at : at + 4] for word in words for at in range(max(1, len(word) - 3))}
