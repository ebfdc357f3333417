"""The search for the nearest of a base's vectors.

A few passages are scored exactly. Of many, the vectors' signs pick a shortlist, here or in the
shared database, and only that is scored. A large base's vectors stay on disk.
"""

from collections.abc import Collection
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from lorewell.index.catalog import Catalog
from lorewell.index.sign_table import SignTable
from lorewell.index.vector_file import VectorFile
from lorewell.index.vector_records import ROW_SHIFT, Numbers, Records, vectors_of, widen
from lorewell.index.vectors import VectorStore

if TYPE_CHECKING:
    from lorewell.models.model import Vectors

LARGE_PASSAGES = 100_000
_PASSAGE_WEIGHT = 0.7
_EXACT_PASSAGES = 8000
_SHORTLIST = 1500
_SHORTLIST_A_NOTE = 20
_SEARCHES_TO_KEEP_SIGNS = 1000


class Shortlister(Protocol):
    """What picks the passages that are worth scoring: a `SignTable` or a `GraphSearch`."""

    def is_ready(self) -> bool:
        """Whether it has the base's passages."""

    def shortlist(
        self, query: "Vectors", size: int, allowed: NDArray[np.bool_] | None
    ) -> Numbers | None:
        """The ids of about `size` near passages of the allowed rows, or None if it can't tell."""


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


class Matrix:
    """A base's vectors as of the last `catch_up`. In a large base, `graph` is asked first."""

    def __init__(self, store: VectorStore):
        self.store = store
        self.graph: Shortlister | None = None
        self.notes = 0  # that are dealt with, including those that need no vectors
        self.passages = 0
        self._file = store.file
        # By row. A note that has no vectors yet has the generation 0.
        self._generations, self._counts = np.zeros(1, np.int64), np.zeros(1, np.int32)
        self._sequence = self._generation = 0
        self._table: SignTable | None = None
        self._is_table_behind = True
        self._unneeded = 0  # searches in a row that the graph has answered

    @property
    def is_large(self) -> bool:
        return self.passages > LARGE_PASSAGES

    def catch_up(self, catalog: Catalog) -> None:
        """Drop the vectors of changed notes, and take in those that were stored since."""
        generation = catalog.generation
        if self.notes and generation != self._generation:
            changed = np.array(catalog.generations_since(self._generation), np.int64)
            rows, latest = changed.reshape(-1, 2).T
            self._widen(rows)
            self._drop(rows[self._generations[rows] != latest])
        self._generation = generation
        self.store.check()
        for stored in self._file.stored_after(self._sequence):
            self._widen(stored.rows)
            self._drop(stored.rows[self._generations[stored.rows] != stored.generations])
            new = self._generations[stored.rows] == 0
            self._generations[stored.rows], self._counts[stored.rows] = stored[2:4]
            self.notes += int(new.sum())
            self.passages += int(stored.counts[new].sum())
            self._sequence, self._is_table_behind = int(stored.sequences[-1]), True
        if self._table and self._table.holds_records == self.is_large:
            self._table = None

    def warm_up(self) -> None:
        """Load what the first search would."""
        if not (self.is_large and self.graph and self.graph.is_ready()):
            self._signs()

    def vector_of(self, row: int) -> "Vectors | None":
        """The mean of a note's vectors at length one, or None if it has none."""
        _, records = self._source().read_notes(self._with_vectors([row]))
        if not len(records):
            return None
        total = vectors_of(records).sum(axis=0)
        return np.asarray(total / (np.linalg.norm(total) + 1e-12), dtype=np.float32)

    def nearest(self, query: "Vectors", limit: int, among: Collection[int] | None) -> list[int]:
        """The rows of the notes that have the nearest passages."""
        rows = None if among is None else self._with_vectors(among)
        if (self.passages if rows is None else self._counts[rows].sum()) > _EXACT_PASSAGES:
            ids, records = self._shortlisted(
                query, max(_SHORTLIST, _SHORTLIST_A_NOTE * limit), rows
            )
        else:
            rows = np.flatnonzero(self._counts) if rows is None else np.sort(rows)
            ids, records = self._source().read_notes(rows)
        scores = records["values"].astype(np.float32) @ query * records["scale"]
        owners = ids[np.argsort(-scores)] >> ROW_SHIFT
        # Another process may have stored a note that this one has not caught up with.
        owners = owners[owners < len(self._counts)]
        return list(islice(dict.fromkeys(owners[self._counts[owners] > 0].tolist()), limit))

    def likeness(self, query: "Vectors", rows: Collection[int]) -> dict[int, Likeness]:
        """How near each of these notes is to the query. Those with no vectors are left out."""
        floor = self.store.model.unrelated
        ids, records = self._source().read_notes(self._with_vectors(rows))
        owners, every = ids >> ROW_SHIFT, vectors_of(records)
        starts = np.flatnonzero(np.diff(owners, prepend=0)).tolist()
        found = {}
        for start, end in zip(starts, [*starts[1:], len(ids)], strict=False):
            vectors = every[start:end]
            cosines, total = vectors @ query, vectors.sum(axis=0)
            number = int(cosines.argmax())
            pair = (cosines[number], total @ query / (np.sqrt(total @ total) + 1e-12))
            passage, page = ((float(cosine) - floor) / (1 - floor) for cosine in pair)
            each = np.asarray((cosines - floor) / (1 - floor), np.float32)
            found[int(owners[start])] = Likeness(passage, page, number, each)
        return found

    def _shortlisted(
        self, query: "Vectors", size: int, rows: Numbers | None
    ) -> tuple[Numbers, Records]:
        allowed = None
        if rows is not None:
            allowed = np.zeros(len(self._counts) + 1, np.bool_)  # the last is for any later row
            allowed[rows] = True
        ids = self.graph.shortlist(query, size, allowed) if self.graph and self.is_large else None
        if ids is None:
            ids, self._unneeded = self._signs().shortlist(query, size, allowed), 0
        else:
            self._unneeded += 1
            if self._unneeded == _SEARCHES_TO_KEEP_SIGNS:
                self._table = None
        return self._source().read(ids)

    def _source(self) -> SignTable | VectorFile:
        return self._file if self.is_large else self._signs()

    def _signs(self) -> SignTable:
        if self._table is None:
            self._table = SignTable(self._file, holds_records=not self.is_large)
            self._is_table_behind = True
        if self._is_table_behind:
            # No further, or the next `catch_up` would drop a note that is already renewed.
            self._table.catch_up(self._sequence)
            self._is_table_behind = False
        return self._table

    def _with_vectors(self, rows: Collection[int]) -> Numbers:
        known = np.fromiter(rows, np.int64, len(rows))
        known = known[known < len(self._counts)]
        return known[self._counts[known] > 0]

    def _widen(self, rows: Numbers) -> None:
        for by_row in (self._generations, self._counts):
            widen(by_row, int(rows.max(initial=0)) + 1)

    def _drop(self, rows: Numbers) -> None:
        rows = rows[self._generations[rows] != 0]
        self.notes -= len(rows)
        self.passages -= int(self._counts[rows].sum())
        self._generations[rows] = self._counts[rows] = 0
        if self._table:
            self._table.drop(rows)
