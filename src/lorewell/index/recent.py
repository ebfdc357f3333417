"""The few notes that changed since the last commit, scored here as tantivy would score them.

A commit costs tantivy several milliseconds even in memory, which every write would add to the
next search.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import NamedTuple, Self

from lorewell.index.documents import Document, Stored
from lorewell.index.pieces import SIZES
from lorewell.index.shard import LANGUAGES, TERMS, Scored, Weights

_K1, _B = 1.2, 0.75  # BM25's, as tantivy has them


class _Note(NamedTuple):
    counts: dict[str, Counter[str]]  # by field
    lengths: dict[str, int]
    stored: Stored

    def load(self) -> Stored:
        return self.stored


class RecentNotes:
    """Does what a `Shard` and its `Batch` do, for up to some hundreds of notes."""

    def __init__(self) -> None:
        self._notes: dict[int, _Note] = {}
        self._holders: dict[str, Counter[str]] = {}  # by field, how many notes have each term
        self._lengths: Counter[str] = Counter()

    @property
    def documents(self) -> int:
        return len(self._notes)

    @contextmanager
    def batch(self) -> Iterator[Self]:
        yield self

    def add(self, row: int, note: Document) -> None:
        """Add a note, in place of any earlier version."""
        self.remove([row])
        texts = {TERMS: note.terms, LANGUAGES: " ".join(note.stored.languages), **note.pieces}
        counts = {field: Counter(_tokens(field, text)) for field, text in texts.items()}
        lengths = {field: terms.total() for field, terms in counts.items()}
        self._notes[row] = _Note(counts, lengths, note.stored)
        self._lengths.update(lengths)
        for field, terms in counts.items():
            self._holders.setdefault(field, Counter()).update(terms.keys())

    def remove(self, rows: list[int]) -> None:
        for note in filter(None, (self._notes.pop(row, None) for row in rows)):
            self._lengths.subtract(note.lengths)
            for field, terms in note.counts.items():
                self._holders[field].subtract(terms.keys())

    def count(self, field: str, term: str) -> int:
        """How many notes have a term."""
        return self._holders[field].get(term, 0) if field in self._holders else 0

    def terms_starting(self, prefix: str) -> list[str]:
        counts = self._holders.get(TERMS, Counter())
        return [term for term, count in counts.items() if count and term.startswith(prefix)]

    def search(
        self,
        weights: Weights,
        limit: int,
        among: Collection[int] | None,
        required: Collection[Weights],
    ) -> list[Scored]:
        """Like `KeywordIndex.search`, in these notes alone."""
        present = {key: weight for key, weight in weights.items() if self.count(*key)}
        found = []
        for row, note in self._notes.items() if present else ():
            is_allowed = among is None or row in among
            if is_allowed and all(_frequencies(note, group) for group in required):
                parts = _frequencies(note, present).items()
                if score := sum(
                    present[key] * self._saturated(note, key[0], n) for key, n in parts
                ):
                    found.append(Scored(row, score, note.load))
        return sorted(found, key=lambda scored: -scored.score)[:limit]

    def _saturated(self, note: _Note, field: str, frequency: int) -> float:
        relative_length = note.lengths[field] * self.documents / self._lengths[field]
        return frequency * (_K1 + 1) / (frequency + _K1 * (1 - _B + _B * relative_length))


def _frequencies(note: _Note, weights: Weights) -> dict[tuple[str, str], int]:
    """How often a note has each of those terms that it has."""
    counts = note.counts
    return {(f, term): counts[f][term] for f, term in weights if term in counts.get(f, ())}


def _tokens(field: str, text: str) -> list[str]:
    if field not in SIZES:
        return text.split()
    shortest, longest = SIZES[field]
    sizes = range(shortest, longest + 1)
    return [text[at : at + size] for size in sizes for at in range(len(text) - size + 1)]
