"""Scoring every segment of the notes that a search found, so that they compare across notes.

A word weighs by its rarity among the segments, since each long document has nearly every word.
It also counts, for less, in the segments around it: an answer seldom repeats the question's words.
The weights were chosen on the tuning data that docs/performance.md names.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise
from math import inf

from lorewell.index.catalog import Catalog
from lorewell.index.documents import HEAD_LINES, Stored
from lorewell.index.overlap import needles_of
from lorewell.index.query import KeywordQuery
from lorewell.index.ranking import Candidate
from lorewell.index.records import PASSAGE_BYTES
from lorewell.index.segments import Segments
from lorewell.index.shard import rarity

_K1 = 0.8  # BM25's saturation
_AFTER = 0.45  # what a word counts for in the next segment
_BEFORE = 0.15
_FADING = 0.6  # with each further segment
_REACH = 6
_HEADING = 0.8
_PAIR_WEIGHT = 0.3
_BASE_RARITY = 0.3
_MEANING_WEIGHT = 1.3
_NOTE_WEIGHT = 0.5

_Needles = list[tuple[str, float]]  # the strings that show a word, with how well, the best first


@dataclass
class ScoredNote:
    candidate: Candidate
    segments: Segments
    scores: list[float]  # of each segment
    matching: set[int]  # the segments that have a word of the query, or whose heading has
    near: set[int]  # those, and the ones around them

    def best_first(self) -> list[int]:
        """The numbers of the body's segments, by their scores."""
        numbers = range(self.segments.body, len(self.segments))
        return sorted(numbers, key=lambda number: -self.scores[number])


def score_segments(
    catalog: Catalog, query: KeywordQuery, candidates: list[Candidate]
) -> list[ScoredNote]:
    """Score the candidates' segments by their words, their meaning and their note's own score."""
    notes = [
        ScoredNote(candidate, segments, [0.0] * len(segments), set(), set())
        for candidate in candidates
        if (segments := Segments(catalog.content(candidate.entry.row)))
    ]
    _add_words(query, notes)
    best = max((max(note.scores) for note in notes), default=0) or 1
    best_note = max((note.candidate.score for note in notes), default=0)
    for note in notes:
        standing = _NOTE_WEIGHT * note.candidate.score / best_note if best_note > 0 else 0
        note.scores = [
            words / best + _MEANING_WEIGHT * meaning + standing
            for words, meaning in zip(note.scores, _meanings(note), strict=True)
        ]
        for number in filter(note.segments.is_margin, range(len(note.segments))):
            note.scores[number] = -inf  # it repeats on every page, and would fill the room
    return notes


def _add_words(query: KeywordQuery, notes: list[ScoredNote]) -> None:
    """Add BM25 for each of the query's words, and for each pair of neighbours."""
    found = []
    counts: Counter[int] = Counter()
    for note in notes:
        if note.candidate.overlap:
            stored = note.candidate.overlap.stored
            terms = _Terms(note.segments, stored)
            for feature, needles in enumerate(_features(query, stored)):
                own, above = terms.having(needles)
                counts[feature] += len(own) + len(above) // 4
                note.matching.update(own, above)
                found.append((note, feature, _spread(note.segments, own, above)))
    total = sum(len(note.segments) for note in notes)
    weights = [
        rarity(counts[feature], total) + _BASE_RARITY * word.weight
        for feature, word in enumerate(query.words)
    ]
    for feature in range(len(weights), len(weights) + len(query.pairs)):
        weights.append(_PAIR_WEIGHT * rarity(counts[feature], total))
    for note, feature, amounts in found:
        note.near.update(amounts)
        for number, amount in amounts.items():
            note.scores[number] += weights[feature] * amount / (amount + _K1)


def _features(query: KeywordQuery, stored: Stored) -> list[_Needles]:
    words = [list(needles_of(word, stored)) for word in query.words]
    pairs = [
        [(joined[language], 1.0) for language in stored.languages if language in joined]
        for joined, _ in query.pairs
    ]
    return words + pairs


class _Terms:
    """The index's terms for each segment of a note, and for what stands above it."""

    def __init__(self, segments: Segments, stored: Stored):
        content = segments.content
        self._own = [""] * len(segments)
        heading_starts = [heading.start for heading in content.headings]
        headings: dict[int, str] = defaultdict(str)
        rows = stored.terms.split("\n")
        title, passages = rows[0], rows[HEAD_LINES:]
        for (start, end), passage in zip(pairwise(stored.starts), passages, strict=False):
            lines = content.text[start:end].split("\n")
            for line, terms in zip(lines, passage.split("\t"), strict=False):
                middle, start = start + len(line) // 2, start + len(line) + 1
                if not line:
                    continue
                number = segments.number_at(middle)
                if segments[number].start <= middle:
                    self._own[number] += terms
                elif above := bisect_right(heading_starts, middle):
                    heading = content.headings[above - 1]
                    if middle < heading.end:
                        headings[heading.start] += terms
        self._under: dict[str, list[int]] = defaultdict(list)
        for number, segment in enumerate(segments):
            context = [title, *(headings[heading.start] for heading in segment.headings)]
            context += [self._own[row] for row in segment.header if row < number]
            self._under["".join(context)].append(number)

    def having(self, needles: _Needles) -> tuple[dict[int, float], dict[int, float]]:
        """The segments that have a word, and those whose title, headings or table header has."""
        own: dict[int, float] = {}
        above: dict[int, float] = {}
        for needle, share in reversed(needles):
            own |= {n: share for n, terms in enumerate(self._own) if needle in terms}
            for context, numbers in self._under.items():
                if needle in context:
                    above |= dict.fromkeys(numbers, share)
        return own, above


def _spread(segments: Segments, own: dict[int, float], above: dict[int, float]) -> dict[int, float]:
    """How much of a word each segment has, with what it gets from those near it in its section."""
    near: dict[int, float] = {}
    for number, share in own.items():
        headings = segments[number].headings
        for step, amount in ((1, share * _AFTER), (-1, share * _BEFORE)):
            for other in range(number + step, number + step * (_REACH + 1), step):
                if not 0 <= other < len(segments) or segments[other].headings is not headings:
                    break
                near[other] = max(near.get(other, 0), amount)
                amount *= _FADING
    for number, share in above.items():
        near[number] = near.get(number, 0) + share * _HEADING
    for number, share in own.items():
        near[number] = near.get(number, 0) + share
    return near


def _meanings(note: ScoredNote) -> list[float]:
    """For each segment, how near the embedded passage that holds it is to the query."""
    like, segments = note.candidate.likeness, note.segments
    starts = [passage.start for passage in segments.content.passages(PASSAGE_BYTES)] if like else []
    if like is None or len(starts) != len(like.passages):
        return [note.candidate.meaning or 0.0] * len(segments)
    cosines: list[float] = like.passages.tolist()
    middles = ((segment.start + segment.end) // 2 for segment in segments)
    return [cosines[max(bisect_right(starts, middle) - 1, 0)] for middle in middles]
