"""A base's vectors on disk, for one model. They are kept by note and generation."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lorewell.index.database_files import open_or_create
from lorewell.index.vector_records import (
    ROW_SHIFT,
    Numbers,
    Records,
    record_type,
    runs,
    signs_of,
    vectors_of,
)
from lorewell.models.model import Model

if TYPE_CHECKING:
    from lorewell.models.model import Vectors

# Records lie in pieces of eight, so that reading one of a long note touches one page.
_PIECE_SHIFT = 3
_PIECE = 1 << _PIECE_SHIFT
_NOTES_AT_ONCE = 500
_CENTRE_SAMPLE = 1000
_RECENTRE_AFTER = 3  # times as many new passages as there were at the last centring


def _of_note(row: str, shift: int) -> str:
    return f"id BETWEEN {row} << {shift} AND ({row} + 1 << {shift}) - 1"


_PIECES_OF = _of_note("value", ROW_SHIFT - _PIECE_SHIFT)
# `hashes` and `outside` belong to `sharing_ledger.py`, and stay empty without a shared database.
_SCHEMA = f"""
CREATE TABLE vectors (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT, row INTEGER UNIQUE, generation INTEGER,
    count INTEGER, signs BLOB
);
CREATE TABLE pieces (id INTEGER PRIMARY KEY, data BLOB);
CREATE TABLE hashes (id INTEGER PRIMARY KEY, hash BLOB);
CREATE INDEX hashes_hash ON hashes (hash);
CREATE TABLE outside (row INTEGER PRIMARY KEY);
CREATE TABLE state (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO state VALUES ('passages', 0), ('until_recentring', 0), ('complete', 0);
CREATE TRIGGER stored AFTER INSERT ON vectors BEGIN
    UPDATE state SET value = value + new.count WHERE key = 'passages';
    UPDATE state SET value = value - new.count WHERE key = 'until_recentring';
END;
CREATE TRIGGER dropped AFTER DELETE ON vectors BEGIN
    UPDATE state SET value = value - old.count WHERE key = 'passages';
    DELETE FROM pieces WHERE {_of_note("old.row", ROW_SHIFT - _PIECE_SHIFT)};
    DELETE FROM hashes WHERE {_of_note("old.row", ROW_SHIFT)};
    DELETE FROM outside WHERE row = old.row;
END;
"""
_LACKING = """
FROM catalog.notes AS notes WHERE generation > ? AND NOT EXISTS (
    SELECT 1 FROM vectors WHERE vectors.row = notes.row AND vectors.generation = notes.generation
)
"""


class Stored(NamedTuple):
    """Some notes that have vectors, in the order in which those were stored."""

    sequences: Numbers
    rows: Numbers
    generations: Numbers
    counts: Numbers
    signs: bytes

    @property
    def ids(self) -> Numbers:
        """The ids of their passages."""
        return runs(self.rows << ROW_SHIFT, self.counts)


class VectorFile:
    def __init__(self, place: Path, model: Model):
        self.model = model
        self._type = record_type(model)
        self.db = open_or_create(place / f"vectors-{model.key}.db", _SCHEMA)
        self.db.execute("ATTACH ? AS catalog", (str(place / "catalog.db"),))

    def get(self, key: str) -> Any:
        """One of the file's own values, such as its number of `passages` or its `centre`."""
        return self.db.execute("SELECT max(value) FROM state WHERE key = ?", (key,)).fetchone()[0]

    def set(self, key: str, value: Any) -> None:
        self.db.execute("REPLACE INTO state VALUES (?, ?)", (key, value))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Read one state of the file. To change it, the first statement must be a write."""
        self.db.execute("BEGIN")
        with self.db:
            yield

    def pending(self) -> list[tuple[int, int]]:
        """The rows and generations of the notes that lack vectors, the latest changed first."""
        query = f"SELECT row, generation {_LACKING} ORDER BY generation DESC, row"
        return self.db.execute(query, (self.get("complete"),)).fetchall()

    def count_passages(self) -> int:
        return int(self.get("passages") or 0)

    def count_notes(self) -> int:
        return int(self.db.execute("SELECT count(*) FROM vectors").fetchone()[0])

    def generations(self, rows: Numbers) -> dict[int, int]:
        """The generations that these notes have in the catalog now."""
        query = "SELECT row, generation FROM json_each(?) CROSS JOIN catalog.notes ON row = value"
        return dict(self.db.execute(query, (json.dumps(rows.tolist()),)))

    def settle(self) -> None:
        """Drop removed notes, and record the generation up to which `pending` need not look."""
        known = self.get("complete")
        latest = "SELECT value FROM catalog.meta WHERE key = 'generation'"
        oldest = f"SELECT generation - 1 {_LACKING} ORDER BY generation LIMIT 1"
        (complete,) = self.db.execute(
            f"SELECT coalesce(({oldest}), ({latest}))", [known]
        ).fetchone()
        if complete > known:
            removed = "SELECT row FROM catalog.removed WHERE generation > ?"
            with self.transaction():
                self.db.execute(f"DELETE FROM vectors WHERE row IN ({removed})", (known,))
                self.set("complete", complete)

    def put(self, notes: list[tuple[int, int, bytes]]) -> None:
        """Store notes' records, each with its row and generation."""
        if not notes:
            return
        with self.transaction():
            # A slow writer must not replace what a quicker one made of a later text.
            older = "DELETE FROM vectors WHERE row = ? AND generation <= ?"
            self.db.executemany(older, [note[:2] for note in notes])
            centre = self.centre()
            for row, generation, data in notes:
                self._insert(row, generation, data, centre)
            if self.get("until_recentring") < 0:
                self._recentre()

    def centre(self) -> "Vectors":
        """The mean of a sample of the vectors, which their stored signs are relative to."""
        return np.frombuffer(self.get("centre") or bytes(4 * self.model.dimensions), np.float32)

    def stored_after(
        self,
        sequence: int,
        until: int = sys.maxsize,
        *,
        limit: int = _NOTES_AT_ONCE,
        with_signs: bool = False,
    ) -> Iterator[Stored]:
        """The notes whose vectors are up to date and were stored since, `limit` at a time."""
        query = f"""
            SELECT sequence, vectors.row, vectors.generation, count,
                {"signs" if with_signs else "x''"}
            FROM vectors CROSS JOIN catalog.notes AS notes
            ON notes.row = vectors.row AND notes.generation = vectors.generation
            WHERE sequence > ? AND sequence <= ? ORDER BY sequence LIMIT ?
        """
        while found := self.db.execute(query, (sequence, until, limit)).fetchall():
            *numbers, signs = zip(*found, strict=True)
            sequences, rows, generations, counts = np.array(numbers, np.int64)
            yield Stored(sequences, rows, generations, counts, b"".join(signs))
            sequence = int(sequences[-1])

    def read(self, ids: Numbers) -> tuple[Numbers, Records]:
        """Those of these passages that the file still has, and their records."""
        size = self._type.itemsize
        query = f"""
            SELECT value, substr(data, (value & {_PIECE - 1}) * {size} + 1, {size})
            FROM json_each(?) CROSS JOIN pieces ON pieces.id = value >> {_PIECE_SHIFT}
            WHERE length(data) > (value & {_PIECE - 1}) * {size}
        """
        return self._fetch(query, ids)

    def read_notes(self, rows: Numbers) -> tuple[Numbers, Records]:
        """The ids and records of all these notes' passages, note by note."""
        query = f"""
            SELECT pieces.id << {_PIECE_SHIFT}, data
            FROM json_each(?) CROSS JOIN pieces ON pieces.{_PIECES_OF}
        """
        return self._fetch(query, rows)

    def _fetch(self, query: str, keys: Numbers) -> tuple[Numbers, Records]:
        found = self.db.execute(query, (json.dumps(keys.tolist()),)).fetchall()
        firsts, data = zip(*found, strict=True) if found else ((), ())
        counts = np.fromiter(map(len, data), np.int64, len(data)) // self._type.itemsize
        return runs(np.array(firsts, np.int64), counts), np.frombuffer(b"".join(data), self._type)

    def _insert(self, row: int, generation: int, data: bytes, centre: "Vectors") -> None:
        records = np.frombuffer(data, self._type)
        values = (row, generation, len(records), signs_of(vectors_of(records), centre).tobytes())
        query = "INSERT OR IGNORE INTO vectors VALUES (NULL, ?, ?, ?, ?)"
        if self.db.execute(query, values).rowcount:
            first, size = row << ROW_SHIFT - _PIECE_SHIFT, _PIECE * self._type.itemsize
            pieces = (data[start : start + size] for start in range(0, len(data), size))
            self.db.executemany("INSERT INTO pieces VALUES (?, ?)", enumerate(pieces, first))

    def _recentre(self) -> None:
        """Take the centre from the vectors as they are now, and store all their signs anew."""
        found = self.db.execute("SELECT row FROM vectors WHERE count ORDER BY row")
        rows = np.fromiter((row for (row,) in found), np.int64)
        sample = rows[:: max(1, len(rows) // _CENTRE_SAMPLE)]
        firsts = runs(sample << ROW_SHIFT, np.full(len(sample), _PIECE))
        centre = vectors_of(self.read(firsts)[1]).mean(axis=0, dtype=np.float32)
        step = max(1, _NOTES_AT_ONCE * _PIECE * len(rows) // self.get("passages"))
        for first in range(0, len(rows), step):
            batch = rows[first : first + step]
            ids, records = self.read_notes(batch)
            starts = np.searchsorted(ids, batch[1:] << ROW_SHIFT)
            signs = map(np.ndarray.tobytes, np.split(signs_of(vectors_of(records), centre), starts))
            renewed = zip(signs, batch.tolist(), strict=True)
            self.db.executemany("UPDATE vectors SET signs = ? WHERE row = ?", renewed)
        self.set("centre", centre.tobytes())
        self.set("until_recentring", _RECENTRE_AFTER * self.get("passages"))
