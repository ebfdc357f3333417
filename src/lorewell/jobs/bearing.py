"""Finding what bears on what: a source's passages on a focus, and pages' sentences on a text."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from lorewell.jobs.desk import Desk
from lorewell.jobs.model_text import MARKER, line
from lorewell.jobs.page_claims import claim_spans
from lorewell.jobs.question_size import cut, parts_of, pieces_of, size_of
from lorewell.notes.marks import STUB_LINE
from lorewell.notes.note import Note
from lorewell.notes.passages import split_passages
from lorewell.notes.spans import Span, joined

_FOCUS_BYTES = 2000
_OF_THE_FOCUS = 0.45
_OF_THE_BEST = 0.6
_CLAIM_BYTES = 280
_PAGES_A_CLAIM = 3
_LEAST_SHARE = 0.25
_SENTENCE_BYTES = 300


def on_focus(source: Note, focus: str) -> list[Span]:
    """The passages of a source that use a focus's words, of which the rarer count for more."""
    passages = split_passages(source.text, source.body_start, source.outline.headings, _FOCUS_BYTES)
    wanted = pieces_of(focus)
    held = [wanted & pieces_of(f"{p.heading} {source.text[p.start : p.end]}") for p in passages]
    if len(set().union(*held)) < _OF_THE_FOCUS * len(wanted):
        return []
    weights = _weights(held)
    scores = [sum(weights[piece] for piece in sorted(pieces)) for pieces in held]
    least, shift = _OF_THE_BEST * max(scores, default=0), source.body_start
    chosen = (p for p, score in zip(passages, scores, strict=True) if score and score >= least)
    return joined((p.start - shift, p.end - shift) for p in chosen)


def pages_bearing_on(desk: Desk, text: str, own: str | None, room: int) -> dict[str, str]:
    """A question's material on the pages that a text may extend or contradict.

    Each claim of the text is searched for by itself, and brings the sentences most like it.
    """
    claims = [text[start:end] for start, end in parts_of(text, _CLAIM_BYTES)]
    hits = Counter(path for claim in claims for path in desk.find(line(claim), _PAGES_A_CLAIM))
    paths = [
        path
        for path in dict.fromkeys([*(path for path, _ in hits.most_common()), *desk.made("page")])
        if path != own and not _is_bare_stub(desk.note(path))
    ]
    sentences = [(path, sentence) for path in paths for sentence in _sentences(desk.note(path))]
    shown: dict[str, list[str]] = {}
    left = room * 2 // 3
    for number in nearest([sentence for _, sentence in sentences], claims):
        path, sentence = sentences[number]
        sentence = cut(sentence, _SENTENCE_BYTES)
        needed = size_of(sentence) + (1 if path in shown else size_of(path) + 30)
        if needed <= left:
            shown.setdefault(path, []).append(sentence)
            left -= needed
    named = [path for path in paths if desk.title(path).casefold() in text.casefold()]
    left += room // 3
    listed = list(dict.fromkeys([*shown, *named, *(p for p in paths if p in hits)]))[: left // 90]
    pages = {f"page {desk.id_of(path)}": "\n".join(lines) for path, lines in shown.items()}
    return {"existing pages": desk.listing(listed, left), **pages}


def nearest(sentences: Sequence[str], claims: Sequence[str]) -> list[int]:
    """The numbers of the two sentences most like each claim, if any are, the closest first."""
    held = list(map(pieces_of, sentences))
    weights, holders = _weights(held), defaultdict(list)
    totals = [sum(weights[piece] for piece in sorted(pieces)) for pieces in held]
    for number, pieces in enumerate(held):
        for piece in pieces:
            holders[piece].append(number)
    best: dict[int, float] = {}
    for claim in claims:
        common: dict[int, float] = defaultdict(float)
        for piece in sorted(pieces_of(claim)):
            for number in holders.get(piece, ()):
                common[number] += weights[piece]
        close = [n for n in common if common[n] >= _LEAST_SHARE * totals[n]]
        scores = {n: common[n] ** 2 / totals[n] for n in close}
        for number in sorted(close, key=lambda n: (-scores[n], n))[:2]:
            best[number] = max(best.get(number, 0), scores[number])
    return sorted(best, key=lambda number: (-best[number], number))


def _is_bare_stub(page: Note) -> bool:
    """A stub that has a subject's name may have been given other sources' claims."""
    return STUB_LINE in page.text and not any(claim_spans(page))


def _sentences(page: Note) -> Iterator[str]:
    for start, end in claim_spans(page):
        yield line(MARKER.sub("", page.text[start:end]))


def _weights(held: Sequence[set[str]]) -> dict[str, float]:
    counts = Counter(piece for pieces in held for piece in pieces)
    return {piece: math.log(1 + len(held) / count) for piece, count in counts.items()}
