"""A base's vectors in memory, and the search for the nearest.

A small base is searched exactly. In a large one, the vectors' signs pick a shortlist from an
eighth of the memory, and only the shortlist is scored exactly.
"""

from collections.abc import Collection
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lorewell.index.catalog import Catalog
from lorewell.index.vectors import VectorStore, record_type

if TYPE_CHECKING:
    from lorewell.models.model import Vectors

_PASSAGE_WEIGHT = 0.7
_EXACT_PASSAGES = 8000
_SHORTLIST = 1500
_SAMPLE_STEP = 8
_CHUNK = 4096
_NOBODY = 0


class Likeness(NamedTuple):
    """Cosines, rescaled so that unrelated texts get 0."""

    passage: float  # of the nearest passage
    page: float  # of the passages' mean
    number: int  # which passage is the nearest
    passages: "Vectors"  # of each passage

    @property
    def score(self) -> float:
        """The two cosines as one, with more weight on the passage."""
        return self.page + _PASSAGE_WEIGHT * (self.passage - self.page)


class _Span(NamedTuple):
    start: int
    end: int
    generation: int


class Matrix:
    def __init__(self, store: VectorStore):
        self.store = store
        self._type = record_type(store.model)
        self._clear()

    def _clear(self) -> None:
        self._records = np.zeros(0, self._type)
        self._owners = np.zeros(0, np.int32)
        self._signs = np.zeros((-(-self.store.model.dimensions // 64), 0), np.uint64)
        self._centre: Vectors = np.zeros(0, np.float32)
        self._spans: dict[int, _Span] = {}
        self._used = self._dropped = self._signed = 0
        self._sequence = self._generation = 0

    @property
    def notes(self) -> int:
        """How many notes are dealt with, including those that need no vectors."""
        return len(self._spans)

    @property
    def passages(self) -> int:
        """How many vectors are in use."""
        return self._used - self._dropped

    def catch_up(self, catalog: Catalog) -> None:
        """Drop the vectors of changed notes, and load those that were stored since."""
        generation = catalog.generation
        if self._spans and generation != self._generation:
            for row, latest in catalog.generations_since(self._generation):
                if row in self._spans and self._spans[row].generation != latest:
                    self._drop(row)
        if self._dropped > max(self._used // 2, _CHUNK):
            self._clear()
        self._generation = generation
        records = self.store.records_after(self._sequence)
        while batch := list(islice(records, 500)):
            self._extend(batch)

    def vector_of(self, row: int) -> "Vectors | None":
        """The mean of a note's vectors at length one, or None if it has none."""
        span = self._spans.get(row)
        if span is None or span.start == span.end:
            return None
        total = self._vectors(np.arange(span.start, span.end)).sum(axis=0)
        return np.asarray(total / (np.linalg.norm(total) + 1e-12), dtype=np.float32)

    def nearest(self, query: "Vectors", limit: int, among: Collection[int] | None) -> list[int]:
        """The rows of the notes that have the nearest passages."""
        owners = self._owners[: self._used]
        allowed = None
        if among is not None:
            allowed = np.isin(owners, np.fromiter(among, np.int32, len(among)), kind="table")
        if (self.passages if allowed is None else int(allowed.sum())) > _EXACT_PASSAGES:
            positions = self._shortlist(query, max(_SHORTLIST, 20 * limit), allowed)
        else:
            positions = np.flatnonzero(owners if allowed is None else allowed)
        records = self._records[positions]
        scores = records["values"].astype(np.float32) @ query * records["scale"]
        rows = dict.fromkeys(owners[positions[np.argsort(-scores)]].tolist())
        return list(islice(filter(None, rows), limit))

    def likeness(self, query: "Vectors", rows: Collection[int]) -> dict[int, Likeness]:
        """How near each of these notes is to the query. Those with no vectors are left out."""
        floor = self.store.model.unrelated
        found = {}
        for row in rows:
            span = self._spans.get(row)
            if span and span.end > span.start:
                vectors = self._vectors(slice(span.start, span.end))
                cosines, total = vectors @ query, vectors.sum(axis=0)
                number = int(cosines.argmax())
                pair = (cosines[number], total @ query / (np.sqrt(total @ total) + 1e-12))
                passage, page = ((float(cosine) - floor) / (1 - floor) for cosine in pair)
                each = np.asarray((cosines - floor) / (1 - floor), np.float32)
                found[row] = Likeness(passage, page, number, each)
        return found

    def _vectors(self, positions: Any) -> "Vectors":
        records = self._records[positions]
        return np.asarray(records["values"] * records["scale"][:, None])

    def _shortlist(
        self, query: "Vectors", size: int, allowed: NDArray[np.bool_] | None
    ) -> NDArray[np.intp]:
        self._sign_new_vectors()
        distances = np.zeros(self._used, np.uint16)
        wanted = self._signs_of(query[None, :])[:, 0]
        # Blocks that stay in the processor's cache halve the time.
        for start in range(0, self._used, 8 * _CHUNK):
            block = distances[start : start + 8 * _CHUNK]
            for signs, word in zip(self._signs, wanted, strict=True):
                block += np.bitwise_count(signs[start : start + len(block)] ^ word)
        if allowed is not None:
            distances[~allowed] = np.iinfo(np.uint16).max
        sample = distances[::_SAMPLE_STEP]
        rank = min(size // _SAMPLE_STEP, len(sample) - 1)
        furthest = min(int(np.partition(sample, rank)[rank]), np.iinfo(np.uint16).max - 1)
        return np.flatnonzero(distances <= furthest)

    def _sign_new_vectors(self) -> None:
        if not self._signed:
            # Signs tell vectors apart only once what they all share is taken away.
            sample = slice(0, self._used, max(1, self._used // _CHUNK))
            self._centre = self._vectors(sample).mean(axis=0)
        if self._signs.shape[1] < self._used:
            grown = np.zeros((len(self._signs), len(self._records)), np.uint64)
            grown[:, : self._signed] = self._signs[:, : self._signed]
            self._signs = grown
        for start in range(self._signed, self._used, _CHUNK):
            block = slice(start, min(start + _CHUNK, self._used))
            self._signs[:, block] = self._signs_of(self._vectors(block))
        self._signed = self._used

    def _signs_of(self, vectors: "Vectors") -> NDArray[np.uint64]:
        bits = np.zeros((len(vectors), 64 * len(self._signs)), np.bool_)
        bits[:, : vectors.shape[1]] = vectors > self._centre
        return np.packbits(bits, axis=1).view(np.uint64).T

    def _extend(self, batch: list[tuple[int, int, int, bytes]]) -> None:
        new = np.frombuffer(b"".join(data for *_, data in batch), self._type)
        if self._used + len(new) > len(self._records):
            size = (self._used + len(new)) * 9 // 8
            # Growing in place avoids holding two copies. No view of these outlives a call.
            self._records.resize(size, refcheck=False)
            self._owners.resize(size, refcheck=False)
        self._records[self._used : self._used + len(new)] = new
        self._sequence = batch[-1][0]
        for _, row, generation, data in batch:
            self._drop(row)
            start, self._used = self._used, self._used + len(data) // self._type.itemsize
            self._owners[start : self._used] = row
            self._spans[row] = _Span(start, self._used, generation)

    def _drop(self, row: int) -> None:
        if span := self._spans.pop(row, None):
            self._owners[span.start : span.end] = _NOBODY
            self._dropped += span.end - span.start
