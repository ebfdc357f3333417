"""The vectors in the shared database, by model and text hash. It never gets a text or a name."""

import hashlib
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from lorewell.index import shared_erasure
from lorewell.index.graphs import erase_from_graphs
from lorewell.index.postgres_link import Connection, Link, sharing_folder
from lorewell.index.vector_records import quantise, record_type, vectors_of
from lorewell.models.model import Model
from lorewell.models.shelf import Shelf
from lorewell.store import files
from lorewell.store.database_urls import DatabaseUrl
from lorewell.store.homes import Homes

if TYPE_CHECKING:
    from lorewell.models.model import Vectors

T = TypeVar("T")

_GREETING_SECONDS = 5
_BATCH_SECONDS = 30
_ERASED_AT_ONCE = 10_000
# The lock keeps two first callers from colliding.
_SCHEMA = """
SELECT pg_advisory_xact_lock(hashtext('lorewell schema'));
CREATE TABLE IF NOT EXISTS lorewell_vectors (
    hash bytea, model bigint, record bytea NOT NULL, PRIMARY KEY (hash, model)
);
CREATE TABLE IF NOT EXISTS lorewell_models (id bigint PRIMARY KEY, key text, probe bytea);
CREATE TABLE IF NOT EXISTS lorewell_graphs (
    name text PRIMARY KEY, model bigint, centre bytea, size bigint,
    erasures bigint DEFAULT 0, used timestamptz DEFAULT now()
);
CREATE TABLE IF NOT EXISTS lorewell_identity (
    token uuid DEFAULT gen_random_uuid(), erasures bigint DEFAULT 0
);
INSERT INTO lorewell_identity SELECT WHERE NOT EXISTS (SELECT FROM lorewell_identity);
"""
# TRUNCATE gives a table another file.
_IDENTITY = """
SELECT concat(min(token::text), ' ', pg_relation_filenode('lorewell_vectors'))
FROM lorewell_identity
"""
_PROBE = (
    "Zoë's 3 glaciers outlived the compiler's second violin sonata, although INTEREST rates "
    "rose 4.5% in Kraków; rinse the lentils before half time."
)
# Processors round a quantised model differently, while other weights come nowhere near this.
_SAME_MODEL = 0.98


class VectorDatabase:
    """Every method raises `Unavailable` if the database can't be used."""

    def __init__(self, url: DatabaseUrl, homes: Homes, *, hurried: bool = False):
        self.link = Link(url, homes, hurried=hurried)
        self._homes = homes

    def close(self) -> None:
        self.link.close()

    def run(self, task: Callable[[Connection], T], seconds: float = _BATCH_SECONDS) -> T:
        """Run a task, and make the tables first if it finds them missing."""

        def with_tables(connection: Connection) -> T:
            from psycopg.errors import UndefinedTable

            with suppress(UndefinedTable):
                return task(connection)
            connection.execute(_SCHEMA)
            return task(connection)

        return self.link.run(with_tables, seconds)

    def greet(self) -> str:
        """Finish the erasures that wait for it. Returns a text that changes when it is wiped."""
        found = self.run(
            lambda connection: connection.execute(_IDENTITY).fetchall(), _GREETING_SECONDS
        )
        for file, hashes in shared_erasure.queued(self._homes, self.link.url):
            for first in range(0, len(hashes), _ERASED_AT_ONCE):
                self._erase(hashes[first : first + _ERASED_AT_ONCE])
            file.unlink(missing_ok=True)
        return str(found[0][0])

    def model_id(self, model: Model) -> int:
        """The number that a model's vectors are kept under.

        Its key leaves out the tokenizer, and for an endpoint is only the address. So two machines
        share vectors only if their models also embed a probe alike.
        """
        probe = _probe(self._homes, model, self.link.hurried)
        own = _vector(model, probe)

        def find(connection: Connection) -> int | None:
            query = "SELECT id, probe FROM lorewell_models WHERE key = %s ORDER BY id"
            for known, theirs in connection.execute(query, (model.key,)).fetchall():
                if len(theirs) == len(probe) and own @ _vector(model, theirs) > _SAME_MODEL:
                    return int(known)
            return None

        def add(connection: Connection) -> int:
            with connection.transaction():
                connection.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", (model.key,))
                if known := find(connection):
                    return known
                new = int.from_bytes(hashlib.sha256(model.key.encode() + probe).digest()[:7])
                insert = "INSERT INTO lorewell_models VALUES (%s, %s, %s) ON CONFLICT DO NOTHING"
                connection.execute(insert, (new, model.key, probe))
                return new

        return self.run(find) or self.run(add)

    def get(self, model_id: int, hashes: Collection[bytes]) -> dict[bytes, bytes]:
        """The records that it has of these."""
        query = "SELECT hash, record FROM lorewell_vectors WHERE hash = ANY(%b) AND model = %s"
        values = (list(hashes), model_id)
        return dict(self.run(lambda db: db.execute(query, values, binary=True).fetchall()))

    def lacking(self, model_id: int, hashes: Collection[bytes]) -> set[bytes]:
        """Those of the hashes that it has no record of."""
        query = "SELECT hash FROM lorewell_vectors WHERE hash = ANY(%b) AND model = %s"
        values = (list(hashes), model_id)
        found = self.run(lambda db: db.execute(query, values, binary=True).fetchall())
        return set(hashes).difference(each for (each,) in found)

    def put(self, model_id: int, records: dict[bytes, bytes], place: Path) -> None:
        """Add records by their hashes, for the base whose index is at `place`."""
        shared_erasure.record_sent(place, self.link.url, records)
        query = """
            INSERT INTO lorewell_vectors SELECT hash, %s, record
            FROM unnest(%b::bytea[], %b::bytea[]) AS new (hash, record) ON CONFLICT DO NOTHING
        """
        hashes = sorted(records)  # two writers that go in the same order can't deadlock
        values = (model_id, hashes, [records[each] for each in hashes])
        self.run(lambda connection: connection.execute(query, values))

    def _erase(self, hashes: list[bytes]) -> None:
        def erase(connection: Connection) -> None:
            with connection.transaction():
                erase_from_graphs(connection, hashes)
                connection.execute("DELETE FROM lorewell_vectors WHERE hash = ANY(%b)", (hashes,))

        self.run(erase)


def _vector(model: Model, record: bytes) -> "Vectors":
    return np.asarray(vectors_of(np.frombuffer(record, record_type(model)))[0])


def _probe(homes: Homes, model: Model, hurried: bool) -> bytes:
    """The record of the probe. It is kept, so that fetching vectors needs no model loaded."""
    file = sharing_folder(homes) / f"{model.key}.probe"
    with suppress(OSError):
        if len(kept := file.read_bytes()) == record_type(model).itemsize:
            return kept
    probe = quantise(model, Shelf(homes).load(model, hurried=hurried).embed([_PROBE])).tobytes()
    with suppress(OSError), files.locked(file.with_suffix(".lock")):
        files.write_atomically(file, probe, durable=False)
    return probe
