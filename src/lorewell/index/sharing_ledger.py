"""What the shared database has of one base, as recorded beside its vectors.

Notes are dealt with in the order in which their vectors were stored, so a sequence number says how
far each step has come.
"""

import json
from collections.abc import Iterable, Iterator

import numpy as np

from lorewell.index.graphs import Graph
from lorewell.index.vector_file import VectorFile
from lorewell.index.vector_records import HASH_BYTES, ROW_SHIFT, Numbers, runs

_IDS_AT_ONCE = 2000


class Ledger:
    def __init__(self, file: VectorFile):
        self._file, self._db = file, file.db

    @property
    def sent(self) -> int:
        """Up to here, the database has the vectors and this ledger their hashes."""
        return int(self._file.get("sent") or 0)

    @property
    def placed(self) -> int:
        """Up to here, each note is in the graph or is listed as outside it."""
        return int(self._file.get("placed") or 0)

    @property
    def once_placed(self) -> int:
        """Up to here, whatever the graph lacks was erased from it."""
        return int(self._file.get("once_placed") or 0)

    @property
    def graph(self) -> Graph | None:
        """The graph that this base is searched with."""
        described = self._file.get("graph")
        if described is None:
            return None
        name, centre, size, erasures = json.loads(described)
        return Graph(name, bytes.fromhex(centre), size, erasures)

    def is_about(self, url_key: str) -> bool:
        """Whether it is a record of the database at that address."""
        return str(self._file.get("database")).startswith(url_key)

    def begin(self, url_key: str, identity: str) -> None:
        """Start afresh, unless the database is the one that it was."""
        if self._file.get("database") != f"{url_key} {identity}":
            with self._file.transaction():
                self._file.set("database", f"{url_key} {identity}")
                self._file.set("sent", 0)
                self._start_on(None, 0)

    def use(self, graph: Graph | None) -> None:
        """Take up a graph or none. If ours has lost something, every note is looked up again."""
        known, once_placed = self.graph, 0
        if known == graph:
            return
        if known and graph and known.name == graph.name:
            if graph.erasures != known.erasures:
                once_placed = max(self.placed, self.once_placed)
            elif graph.size > known.size:  # a smaller one was restored from a backup
                self._file.set("graph", _described(graph))
                return
        with self._file.transaction():
            self._start_on(graph, once_placed)

    def mark_sent(self, sequence: int, hashes: Iterable[tuple[int, bytes]]) -> None:
        """Record the hashes of passages, by id, that the database now has."""
        with self._file.transaction():
            self._db.executemany("REPLACE INTO hashes VALUES (?, ?)", hashes)
            self._file.set("sent", sequence)

    def mark_placed(self, sequence: int, outside: Iterable[int]) -> None:
        """Record progress, with the rows that the graph lacks a passage of."""
        with self._file.transaction():
            self._db.executemany("REPLACE INTO outside VALUES (?)", ((row,) for row in outside))
            self._file.set("placed", sequence)

    def hashes_of(self, ids: Numbers) -> dict[int, bytes]:
        """The hashes of those of the passages that were sent."""
        query = "SELECT value, hash FROM json_each(?) CROSS JOIN hashes ON hashes.id = value"
        return dict(self._db.execute(query, (json.dumps(ids.tolist()),)))

    def sample(self, size: int) -> list[bytes]:
        """Some of the hashes. They are random, so the lowest are a fair sample."""
        query = "SELECT DISTINCT hash FROM hashes ORDER BY hash LIMIT ?"
        return [each for (each,) in self._db.execute(query, (size,))]

    def ids_of(self, hashes: bytes) -> Iterator[Numbers]:
        """This base's passages that have these hashes, in their order and in batches."""
        query = f"""
            SELECT hashes.id FROM json_each(?)
            CROSS JOIN hashes ON hash = substr(?, value, {HASH_BYTES})
        """
        offsets = json.dumps(list(range(1, len(hashes), HASH_BYTES)))
        cursor = self._db.execute(query, (offsets, hashes))
        try:
            while found := cursor.fetchmany(_IDS_AT_ONCE):
                yield np.array(found, np.int64).ravel()
        finally:
            cursor.close()

    def count_unplaced(self) -> int:
        """How many passages are still to be looked up in the graph."""
        query = "SELECT total(count) FROM vectors WHERE sequence > ?"
        return int(self._db.execute(query, (self.placed,)).fetchone()[0])

    def beside_graph(self, most: int) -> Numbers | None:
        """The passages that the graph may lack, or None if there are more than `most`."""
        query = """
            SELECT row, count FROM vectors WHERE sequence > ? AND count UNION ALL
            SELECT row, count FROM outside CROSS JOIN vectors USING (row) LIMIT ?
        """
        found = self._db.execute(query, (self.placed, most + 1)).fetchall()
        rows, counts = np.array(found, np.int64).reshape(-1, 2).T
        return runs(rows << ROW_SHIFT, counts) if counts.sum() <= most else None

    def _start_on(self, graph: Graph | None, once_placed: int) -> None:
        self._file.set("graph", graph and _described(graph))
        self._file.set("placed", 0)
        self._file.set("once_placed", once_placed)
        self._db.execute("DELETE FROM outside")


def _described(graph: Graph) -> str:
    return json.dumps([graph.name, graph.centre.hex(), graph.size, graph.erasures])
