"""Scoring candidates by their words and their meaning, and fusing the two.

The weights were chosen on the tuning data that docs/performance.md names.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from operator import mul
from typing import TYPE_CHECKING

from lorewell.index.catalog import Catalog
from lorewell.index.folding import fold_text
from lorewell.index.keywords import KeywordIndex
from lorewell.index.overlap import Overlap, examine
from lorewell.index.query import KeywordQuery
from lorewell.index.records import Entry
from lorewell.index.shard import Scored

if TYPE_CHECKING:
    from lorewell.index.matrix import Likeness
    from lorewell.index.meaning import Space
    from lorewell.models.model import Vectors

_TITLE_WEIGHT = 0.3
_PAIR_WEIGHT = 0.6
_MEANING_WEIGHT = 0.45
_EXTRA_CANDIDATES = 8
_MOST_PHRASE_CANDIDATES = 2000
# Below this, a note that has none of the query's words is noise.
_LEAST_MEANING = 0.25
# How meaning rises with the keyword score, for guessing it where a note has no vector.
_MEANING_SLOPE = 0.25
_MEANING_OFFSET = 0.2
_GUESSED_FROM = 4


@dataclass
class Candidate:
    entry: Entry
    page: float = 0.0  # BM25 over the whole note
    overlap: Overlap | None = None
    likeness: "Likeness | None" = None
    line: int | None = None  # where a quoted phrase or a literal string is
    words: float = 0.0  # the keyword score, relative to the best
    meaning: float | None = None
    score: float = 0.0
    extra: dict[str, object] = field(default_factory=dict)  # further signals to show

    @property
    def keyword_score(self) -> float:
        """The whole note's BM25, plus that of its best passage, title and word pairs."""
        if self.overlap is None:
            return 0.0
        close = self.overlap
        return self.page + close.passage + _TITLE_WEIGHT * close.title + _PAIR_WEIGHT * close.pairs


class Ranker:
    def __init__(self, catalog: Catalog, keywords: KeywordIndex, query: KeywordQuery):
        self._catalog = catalog
        self._keywords = keywords
        self._query = query
        self.candidates: dict[int, Candidate] = {}

    def add_by_words(self, limit: int, among: Collection[int] | None) -> None:
        """Add the notes that match the query's words best."""
        depth, weights = limit + _EXTRA_CANDIDATES, self._query.weights
        found = self._keywords.search(weights, depth, among=among)
        self._add(found)
        # Notes that only share pieces may have crowded out some that have a whole word.
        if len(found) == depth and len(self.candidates) < limit and self._query.whole_words:
            required = [self._query.whole_words]
            self._add(self._keywords.search(weights, depth, among=among, required=required))

    def add_by_phrases(self, limit: int, among: Collection[int] | None) -> None:
        """Add the best notes that have every quoted phrase."""
        query = self._query
        for scored in self._keywords.search(
            query.weights, _MOST_PHRASE_CANDIDATES, among=among, required=query.required
        ):
            content = self._catalog.content(scored.row)
            text = fold_text(content.text)
            matches = [p.search(text, content.body_start) or p.search(text) for p in query.phrases]
            if all(matches):
                self._add([scored])
                if (candidate := self.candidates.get(scored.row)) and matches[0]:
                    candidate.line = text.count("\n", 0, matches[0].start()) + 1
            if len(self.candidates) >= limit + _EXTRA_CANDIDATES:
                break

    def add_by_string(self, text: str, limit: int, among: Collection[int] | None) -> None:
        """Add the notes that have a string with no word in it, such as `=>`."""
        rows = self._catalog.rows_containing(text)
        self.add_rows(sorted(rows if among is None else rows.intersection(among))[:limit])
        for row, candidate in self.candidates.items():
            candidate.line = self._catalog.text(row).partition(text)[0].count("\n") + 1

    def add_meaning(
        self, space: "Space", vector: "Vectors", nearest: int, among: Collection[int] | None
    ) -> None:
        """Add the `nearest` notes, and compare every candidate with the vector."""
        if nearest:
            self.add_rows(space.matrix.nearest(vector, nearest, among))
        for row, likeness in space.matrix.likeness(vector, self.candidates).items():
            self.candidates[row].likeness = likeness

    def add_rows(self, rows: Iterable[int]) -> None:
        """Add notes that were found in some other way."""
        new = [row for row in rows if row not in self.candidates]
        if new and self._query.weights:
            self._add(self._keywords.search(self._query.weights, len(new), among=new))
        for row, entry in self._catalog.entries_by_row(new).items():
            self.candidates.setdefault(row, Candidate(entry))

    def by_words(self) -> list[Candidate]:
        """The candidates, ranked by their keyword scores."""
        best = max((c.keyword_score for c in self.candidates.values()), default=0) or 1
        for candidate in self.candidates.values():
            candidate.score = candidate.keyword_score
            candidate.words = candidate.score / best
        return self._ranked(self.candidates.values())

    def by_meaning(self, found_by_words: Collection[int]) -> list[Candidate]:
        """The candidates, ranked by their vectors."""
        self._weigh_meaning(found_by_words)
        for candidate in self.candidates.values():
            candidate.score = candidate.meaning or 0
        return self._ranked(self.candidates.values())

    def by_both(
        self, found_by_words: Collection[int], *, is_english: bool, keep: Collection[int] = ()
    ) -> list[Candidate]:
        """The candidates, ranked by both. A missing signal is estimated from the other."""
        self._weigh_meaning(found_by_words)
        confidence = self._best_coverage() ** 0.5
        kept = []
        for candidate in self.candidates.values():
            like = candidate.likeness
            # The best keyword hit may still be a poor one, and then counts for less.
            candidate.words *= confidence
            if like and bool(candidate.entry.english) != is_english:
                candidate.words = max(candidate.words, like.score)
            lift = (candidate.meaning or 0) - candidate.words
            candidate.score = candidate.words + _MEANING_WEIGHT * lift
            is_near = like and like.passage >= _LEAST_MEANING
            if candidate.overlap or is_near or candidate.entry.row in keep:
                kept.append(candidate)
        return self._ranked(kept)

    def _weigh_meaning(self, found_by_words: Collection[int]) -> None:
        every = self.by_words()
        known = [(c.words, c.likeness) for c in every if c.entry.row in found_by_words]
        sample = [(words, like.score) for words, like in known if like]
        for candidate in every:
            like = candidate.likeness
            candidate.meaning = like.score if like else _guess_meaning(candidate.words, sample)

    def _best_coverage(self) -> float:
        words = [word for word in self._query.words if not word.is_identifier]
        covered = (
            sum(word.weight * c.overlap.matched.get(word.text, 0) for word in words)
            for c in self.candidates.values()
            if c.overlap
        )
        return max(covered, default=0) / (sum(word.weight for word in words) or 1)

    def _add(self, found: list[Scored]) -> None:
        entries = self._catalog.entries_by_row(scored.row for scored in found)
        for scored in found:
            is_new = scored.row in entries and scored.row not in self.candidates
            if is_new and (overlap := examine(self._query, scored.stored())):
                self.candidates[scored.row] = Candidate(entries[scored.row], scored.score, overlap)

    def _ranked(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        ranked = list(candidates)
        for candidate in ranked:
            if candidate.entry.weight != 1:
                candidate.score *= candidate.entry.weight
                candidate.extra["standing"] = candidate.entry.weight
        return sorted(ranked, key=lambda candidate: (-candidate.score, candidate.entry.id))


def _guess_meaning(words: float, sample: list[tuple[float, float]]) -> float:
    """A score for a note with no vector, from the notes with the nearest keyword scores."""
    nearest = sorted(sample, key=lambda pair: abs(pair[0] - words))[:_GUESSED_FROM]
    if not nearest:
        return _MEANING_OFFSET + _MEANING_SLOPE * words
    offsets = [meaning - _MEANING_SLOPE * theirs for theirs, meaning in nearest]
    weights = [0.5**rank for rank in range(len(offsets))]
    return sum(map(mul, offsets, weights)) / sum(weights) + _MEANING_SLOPE * words
