"""Bringing the shared database up to date with a base: its vectors, and then its graph.

Each step is recorded as it goes, so it can stop anywhere and takes up whatever was missed.
"""

import math
import threading
import time
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from lorewell.index import graphs, matrix
from lorewell.index.graphs import Graph
from lorewell.index.postgres_link import Connection
from lorewell.index.sharing_ledger import Ledger
from lorewell.index.vector_database import VectorDatabase
from lorewell.index.vector_file import Stored
from lorewell.index.vector_records import ROW_SHIFT, Numbers, signs_of, text_hash, vectors_of
from lorewell.index.vectors import VectorStore
from lorewell.progress import Progress, one_step, silent
from lorewell.store import files

if TYPE_CHECKING:
    from lorewell.models.model import Vectors

_NOTES_AT_ONCE, _NOTES_IN_A_HURRY = 500, 20
_SENT_AT_ONCE = 5000
_ADDED_AT_ONCE = 50
_SAMPLE = 200
# A graph is taken up if it matches well, and left only once it matches badly.
_LEAST_SHARE_TO_JOIN = 0.8
_MOST_SIZE_TO_JOIN = 1.5
_MOST_SIZE_TO_STAY = 2
_MOST_PENDING_TO_BUILD = 0.05  # as a share of the notes
_BUILD_SECONDS, _BUILD_SECONDS_A_PASSAGE = 60, 0.01


class Publisher:
    """With a limit in `seconds` it builds no graph, since a build can't be taken up again."""

    def __init__(
        self,
        store: VectorStore,
        database: VectorDatabase,
        seconds: float | None,
        stop: threading.Event | None,
    ):
        self.progress: Progress = silent
        self._store, self._file, self._ledger = store, store.file, Ledger(store.file)
        self._database, self._seconds, self._stop = database, seconds, stop
        self._deadline = math.inf
        self._step = _NOTES_IN_A_HURRY if database.link.hurried else _NOTES_AT_ONCE

    def publish(self) -> None:
        """Do what is left, unless another process is at it. Raises `Unavailable`."""
        identity = self._database.greet()
        with files.try_locked(self._store.place.with_suffix(".sharing")) as is_ours:
            if not is_ours:
                return
            model_id = self._database.model_id(self._store.model)
            self._ledger.begin(self._database.link.url.key, f"{identity} {model_id}")
            self._deadline = time.monotonic() + (self._seconds or math.inf)
            if not self._send(model_id) or self._passages <= matrix.LARGE_PASSAGES:
                return
            graph = self._database.run(partial(self._choose, model_id=model_id))
            if graph is None and self._seconds is None:
                self._ledger.use(None)
                graph = self._build(model_id)
            self._ledger.use(graph)
            if graph:
                self._place(graph)

    def _must_stop(self) -> bool:
        return bool(self._stop and self._stop.is_set()) or time.monotonic() > self._deadline

    @property
    def _passages(self) -> int:
        return self._file.count_passages()

    def _send(self, model_id: int) -> bool:
        """Send the vectors that the database lacks. Returns whether it came to the end."""
        for stored in self._file.stored_after(self._ledger.sent, limit=self._step):
            if self._must_stop():
                return False
            ids, records = self._file.read_notes(stored.rows)
            hashes = self._hashes(stored)
            pairs = zip(ids.tolist(), records, strict=True)
            known = {hashes[each]: record for each, record in pairs if each in hashes}
            wanted = list(known)
            for first in range(0, len(wanted), _SENT_AT_ONCE):
                batch = wanted[first : first + _SENT_AT_ONCE]
                if lacking := self._database.lacking(model_id, batch):
                    self._store.check()  # an erasure removes the index, and these may be its
                    new = {each: known[each].tobytes() for each in lacking}
                    self._database.put(model_id, new, self._store.place)
            self._ledger.mark_sent(int(stored.sequences[-1]), hashes.items())
        return True

    def _hashes(self, stored: Stored) -> dict[int, bytes]:
        """The hashes by passage, of the notes that are still as they were embedded."""
        rows = stored.rows.tolist()
        texts = {row: self._store.texts(row) for row in rows}
        # Asked last, since a vector under another text's hash would mislead every machine.
        current = self._file.generations(stored.rows)
        notes = zip(rows, stored.generations.tolist(), stored.counts.tolist(), strict=True)
        return {
            passage: text_hash(text)
            for row, generation, count in notes
            if current.get(row) == generation and len(texts[row]) == count
            for passage, text in enumerate(texts[row], row << ROW_SHIFT)
        }

    def _choose(self, connection: Connection, model_id: int) -> Graph | None:
        """The graph that this base has, while that fits, or else any other that does."""
        known, passages = self._ledger.graph, self._passages
        every = graphs.graphs_of(connection, model_id, self._store.model.dimensions)
        for graph in every:
            if known and graph.name == known.name and self._still_fits(graph):
                graphs.mark_used(connection, graph)
                return graph
        sample = self._ledger.sample(_SAMPLE)
        for graph in (each for each in every if each.size <= _MOST_SIZE_TO_JOIN * passages):
            lacking = graphs.lacking(connection, graph, sample)
            if len(lacking) <= (1 - _LEAST_SHARE_TO_JOIN) * len(sample):
                return graph
        return None

    def _still_fits(self, graph: Graph) -> bool:
        """Whether it is mostly ours, and adding to it is less work than a new one."""
        is_mostly_ours = graph.size <= _MOST_SIZE_TO_STAY * self._passages
        return is_mostly_ours and self._ledger.count_unplaced() <= graph.size

    def _build(self, model_id: int) -> Graph | None:
        """Build a graph once the base is embedded, unless another machine is building one."""
        if len(self._store.pending()) > _MOST_PENDING_TO_BUILD * self._file.count_notes():
            return None
        self._database.run(graphs.require_pgvector)
        centre = self._file.centre()

        def batches() -> Iterator[list[tuple[bytes, bytes]]]:
            for stored in self._file.stored_after(0):
                yield list(self._signs(self._ledger.hashes_of(stored.ids), centre).items())

        def build(connection: Connection) -> Graph | None:
            with connection.transaction():
                is_our_turn = graphs.take_turn_to_build(connection, model_id)
                if is_our_turn and not self._choose(connection, model_id):
                    graphs.build(connection, model_id, centre, batches())
            return self._choose(connection, model_id)

        with one_step(self.progress, "Building the graph in the vector database"):
            seconds = _BUILD_SECONDS + _BUILD_SECONDS_A_PASSAGE * self._passages
            return self._database.run(build, seconds)

    def _place(self, graph: Graph) -> None:
        """Add the passages that a graph lacks. What was erased from it stays out."""
        placed, sent, once_placed = self._ledger.placed, self._ledger.sent, self._ledger.once_placed
        for stored in self._file.stored_after(placed, sent, limit=self._step):
            if self._must_stop():
                return
            hashes = self._ledger.hashes_of(stored.ids)
            asked = partial(graphs.lacking, graph=graph, hashes=list(set(hashes.values())))
            lacking = self._database.run(asked) if hashes else set()
            absent = [each for each in hashes if hashes[each] in lacking]
            old = set(stored.rows[stored.sequences <= once_placed].tolist())
            new = [each for each in absent if each >> ROW_SHIFT not in old]
            for first in range(0, len(new), _ADDED_AT_ONCE):
                if first and self._must_stop():
                    return
                batch = {each: hashes[each] for each in new[first : first + _ADDED_AT_ONCE]}
                signs = self._signs(batch, graph.centre_vector)
                self._database.run(partial(graphs.add, graph=graph, signs=signs))
            outside = old.intersection(each >> ROW_SHIFT for each in absent)
            self._ledger.mark_placed(int(stored.sequences[-1]), outside)

    def _signs(self, hashes: dict[int, bytes], centre: "Vectors") -> dict[bytes, bytes]:
        """The signs of passages, by their hashes."""
        wanted: Numbers = np.fromiter(hashes, np.int64, len(hashes))
        ids, records = self._file.read(wanted)
        still = self._ledger.hashes_of(ids)  # a note that is stored anew loses its hashes
        self._store.check()
        signs = zip(ids.tolist(), signs_of(vectors_of(records), centre), strict=True)
        return {still[each]: row.tobytes() for each, row in signs if each in still}
