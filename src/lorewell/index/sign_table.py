"""The sign bits of a base's vectors in memory, which pick a shortlist in the embedded search."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lorewell.index.vector_file import Stored, VectorFile
from lorewell.index.vector_records import (
    ROW_SHIFT,
    Numbers,
    Records,
    record_type,
    runs,
    sign_words,
    signs_of,
    widen,
)

if TYPE_CHECKING:
    from lorewell.models.model import Vectors

_SAMPLE_STEP = 8
_BLOCK = 32_768  # what stays in the processor's cache is compared in half the time
_LEAST_WASTE = 4096
_READ_ONE_IN = 3
_PASSAGES_A_NOTE = 10
_BITS_OF_BYTES = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32)
_NOBODY = 0
_FAR = np.iinfo(np.uint16).max


class SignTable:
    """Each passage's signs and owner. With `holds_records`, it has the whole vectors too."""

    def __init__(self, file: VectorFile, *, holds_records: bool):
        self._file = file
        self.holds_records = holds_records
        self._clear()

    def _clear(self) -> None:
        model = self._file.model
        self._centre = self._file.centre()
        self._signs = [np.zeros(0, np.uint64) for _ in range(sign_words(model.dimensions))]
        self._owners = np.zeros(0, np.int32)
        self._records = np.zeros(0, record_type(model))
        self._starts, self._counts = np.zeros(0, np.int32), np.zeros(0, np.int32)  # by row
        self._used = self._dropped = self._sequence = 0

    def is_ready(self) -> bool:
        """It needs nothing but the base's own file."""
        return True

    def catch_up(self, until: int) -> None:
        """Load up to a sequence number, and afresh if much is unused or the centre has moved."""
        with self._file.transaction():
            is_wasteful = self._dropped > max(self._used // 2, _LEAST_WASTE)
            if is_wasteful or not np.array_equal(self._centre, self._file.centre()):
                self._clear()
            for stored in self._file.stored_after(self._sequence, until, with_signs=True):
                self._extend(stored)

    def drop(self, rows: Numbers) -> None:
        """Leave these notes' passages out from now on."""
        rows = rows[rows < len(self._counts)]
        positions = self._positions(rows)
        self._owners[positions] = _NOBODY
        self._counts[rows] = 0
        self._dropped += len(positions)

    def shortlist(self, query: "Vectors", size: int, allowed: NDArray[np.bool_] | None) -> Numbers:
        """The ids of up to about `size` passages whose signs are nearest. `allowed` is by row."""
        owners, distances = self._owners[: self._used], np.zeros(self._used, np.uint16)
        (wanted,) = signs_of(query[None, :], self._centre)
        for start in range(0, self._used, _BLOCK):
            block = distances[start : start + _BLOCK]
            for signs, word in zip(self._signs, wanted, strict=True):
                block += np.bitwise_count(signs[start : start + len(block)] ^ word)
        if allowed is not None:
            distances[~allowed.take(owners, mode="clip")] = _FAR
        elif self._dropped > size // _SAMPLE_STEP:
            distances[owners == _NOBODY] = _FAR
        sample = distances[::_SAMPLE_STEP]
        rank = min(size // _SAMPLE_STEP, len(sample) - 1)
        furthest = min(int(np.partition(sample, rank)[rank]), _FAR - 1) if len(sample) else 0
        positions = np.flatnonzero(distances <= furthest)
        positions = positions[owners[positions] != _NOBODY]
        if not self.holds_records:
            positions = self._likeliest(positions, query, size)
        rows = owners[positions].astype(np.int64)
        return np.asarray((rows << ROW_SHIFT) + positions - self._starts[rows], np.int64)

    def read(self, ids: Numbers) -> tuple[Numbers, Records]:
        """The records of passages that `shortlist` gave."""
        numbers = ids & (1 << ROW_SHIFT) - 1
        return ids, self._records[self._starts[ids >> ROW_SHIFT] + numbers]

    def read_notes(self, rows: Numbers) -> tuple[Numbers, Records]:
        """The ids and records of all these notes' passages, note by note."""
        rows = rows[rows < len(self._counts)]
        ids = runs(rows << ROW_SHIFT, self._counts[rows].astype(np.int64))
        return ids, self._records[self._positions(rows)]

    def _likeliest(self, positions: Numbers, query: "Vectors", size: int) -> Numbers:
        """The better part of a shortlist, so that less is read from disk.

        Weighing each sign by the query's own value orders passages far better than counting does.
        """
        weights = np.zeros(64 * len(self._signs), np.float32)
        weights[: len(query)] = query
        by_byte = weights.reshape(-1, 8) @ _BITS_OF_BYTES.T
        signs = np.stack([word[positions] for word in self._signs], axis=1).view(np.uint8)
        scores = by_byte.take(signs + 256 * np.arange(len(by_byte))).sum(axis=1)
        ranked = positions[np.argsort(-scores)]
        # One long note may have all the best passages.
        firsts = np.sort(np.unique(self._owners[ranked], return_index=True)[1])
        notes = size // _PASSAGES_A_NOTE
        end = firsts[notes] if notes < len(firsts) else len(ranked)
        return np.sort(ranked[: max(size // _READ_ONE_IN, end)])

    def _positions(self, rows: Numbers) -> Numbers:
        return runs(self._starts[rows].astype(np.int64), self._counts[rows].astype(np.int64))

    def _extend(self, stored: Stored) -> None:
        rows, counts = stored.rows, stored.counts
        self.drop(rows)
        start, end = self._used, self._used + int(counts.sum())
        for by_row in (self._starts, self._counts):
            widen(by_row, int(rows.max()) + 1)
        self._starts[rows], self._counts[rows] = start + np.cumsum(counts) - counts, counts
        words = np.frombuffer(stored.signs, np.uint64).reshape(-1, len(self._signs)).T
        columns: list[tuple[NDArray[Any], NDArray[Any]]] = [(self._owners, np.repeat(rows, counts))]
        columns += zip(self._signs, words, strict=True)
        if self.holds_records:
            columns.append((self._records, self._file.read_notes(rows)[1]))
        for column, new in columns:
            widen(column, end)
            column[start:end] = new
        self._used, self._sequence = end, int(stored.sequences[-1])
