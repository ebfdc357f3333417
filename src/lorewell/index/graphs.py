"""The HNSW graphs in the shared database. Each is a table of text hashes with their sign bits.

A graph belongs to nobody: any base that it mostly matches may use it and add to it, so clones share
one, and bases that have little in common never do.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lorewell.index.postgres_link import Connection, lacks_pgvector
from lorewell.index.vector_records import sign_words
from lorewell.store.files import random_token

if TYPE_CHECKING:
    from lorewell.models.model import Vectors

_LEAST_PGVECTOR = (0, 8)  # for scans that go on beyond `ef_search`
_BUILD_BYTES_A_VECTOR = 800  # beside its signs
_MOST_BUILD_KB = 2_000_000
_KEPT_DAYS = 30
_EXISTING = "FROM lorewell_graphs WHERE to_regclass(name) IS NOT NULL AND name ~ '^lorewell_\\w+$'"
_ERASURES = "SELECT erasures FROM lorewell_identity"


class Graph(NamedTuple):
    name: str  # of its table
    centre: bytes  # what its signs are relative to
    size: int
    erasures: int  # how often something was erased from it

    @property
    def centre_vector(self) -> "Vectors":
        return np.frombuffer(self.centre, np.float32)


def graphs_of(connection: Connection, model_id: int, dimensions: int) -> list[Graph]:
    """A model's graphs, the smallest first."""
    query = f"""
        SELECT name, centre, size, erasures {_EXISTING}
        AND model = %s AND length(centre) = 4 * %s ORDER BY size, name
    """
    return list(map(Graph._make, connection.execute(query, (model_id, dimensions))))


def mark_used(connection: Connection, graph: Graph) -> None:
    """Keep a graph from being dropped as forgotten."""
    is_due = "name = %s AND used < now() - interval '1 day'"
    if connection.execute(f"SELECT FROM lorewell_graphs WHERE {is_due}", (graph.name,)).rowcount:
        connection.execute(f"UPDATE lorewell_graphs SET used = now() WHERE {is_due}", (graph.name,))


def lacking(connection: Connection, graph: Graph, hashes: list[bytes]) -> set[bytes]:
    """Those of the hashes that are not in a graph."""
    query = f"SELECT hash FROM {graph.name} WHERE hash = ANY(%b)"
    found = connection.execute(query, (hashes,), binary=True)
    return set(hashes).difference(each for (each,) in found.fetchall())


def add(connection: Connection, graph: Graph, signs: dict[bytes, bytes]) -> None:
    """Insert passages one by one, which is many times slower than a build."""
    hashes = sorted(signs)
    query = f"""
        WITH added AS (
            INSERT INTO {graph.name} SELECT hash, ('x' || encode(signs, 'hex'))::varbit
            FROM unnest(%b::bytea[], %b::bytea[]) AS new (hash, signs)
            ON CONFLICT DO NOTHING RETURNING 1
        )
        UPDATE lorewell_graphs SET size = size + (SELECT count(*) FROM added) WHERE name = %s
    """
    connection.execute(query, (hashes, [signs[each] for each in hashes], graph.name))


def nearest(connection: Connection, graph: Graph, signs: bytes, limit: int) -> bytes:
    """The hashes of the passages whose signs are nearest, one after another."""
    query = f"""
        SET LOCAL enable_seqscan = off; SET LOCAL hnsw.ef_search = {min(limit, 1000)};
        SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.scan_mem_multiplier = 16;
        SET LOCAL hnsw.max_scan_tuples = {40 * limit};
        SELECT string_agg(hash, '') FROM (
            SELECT hash FROM {graph.name} ORDER BY signs <~> x'{signs.hex()}' LIMIT {limit}
        ) AS nearest
    """
    cursor = connection.execute(query)
    while cursor.nextset():
        pass
    return bytes(cursor.fetchall()[0][0] or b"")


def require_pgvector(connection: Connection) -> None:
    """Create the extension if need be. Raises `Unavailable` if that can't be done."""
    import psycopg

    query = "SELECT extversion FROM pg_extension WHERE extname = 'vector'"
    if not connection.execute(query).rowcount:
        try:
            connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
        except psycopg.Error:
            if connection.closed:
                raise
    if not any(is_recent(version) for (version,) in connection.execute(query)):
        raise lacks_pgvector()


def is_recent(pgvector_version: str) -> bool:
    return tuple(map(int, pgvector_version.split(".")[:2])) >= _LEAST_PGVECTOR


def take_turn_to_build(connection: Connection, model_id: int) -> bool:
    """Whether nobody else is building for this model. The turn ends with the transaction."""
    return bool(
        connection.execute("SELECT pg_try_advisory_xact_lock(%s)", (model_id,)).fetchall()[0][0]
    )


def build(
    connection: Connection,
    model_id: int,
    centre: "Vectors",
    batches: Iterable[Iterable[tuple[bytes, bytes]]],
) -> None:
    """Load hashes with their signs, and then index them. Needs the turn to build.

    Nobody sees the graph before the transaction ends, so no search waits for it.
    """
    name, bits = f"lorewell_graph_{random_token()}", 64 * sign_words(len(centre))
    erasures = connection.execute(_ERASURES).fetchall()
    connection.execute("CREATE TEMP TABLE loaded (hash bytea, signs bytea) ON COMMIT DROP")
    with connection.cursor().copy("COPY loaded FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types(["bytea", "bytea"])
        for batch in batches:
            for passage in batch:
                copy.write_row(passage)
    size = connection.execute(f"""
        CREATE TABLE {name} AS SELECT DISTINCT ON (hash)
        hash, ('x' || encode(signs, 'hex'))::bit({bits}) AS signs FROM loaded
    """).rowcount
    # A graph that outgrows this memory is built many times slower. Parallel workers would need it
    # as shared memory, of which a container has little.
    kilobytes = min(64_000 + size * (_BUILD_BYTES_A_VECTOR + bits // 8) // 1000, _MOST_BUILD_KB)
    connection.execute(f"""
        SET LOCAL maintenance_work_mem = {kilobytes};
        SET LOCAL max_parallel_maintenance_workers = 0; SET LOCAL statement_timeout = 0;
        ALTER TABLE {name} ADD PRIMARY KEY (hash);
        CREATE INDEX ON {name} USING hnsw (signs bit_hamming_ops);
        ANALYZE {name}
    """)
    # An erasure meanwhile could not see this table. The lock holds a later one back.
    if connection.execute(f"{_ERASURES} FOR SHARE").fetchall() != erasures:
        size -= connection.execute(f"""
            DELETE FROM {name} AS graph WHERE NOT EXISTS (
                SELECT FROM lorewell_vectors WHERE hash = graph.hash AND model = {model_id}
            )
        """).rowcount
    values = (name, model_id, centre.tobytes(), size)
    connection.execute("INSERT INTO lorewell_graphs VALUES (%s, %s, %s, %s)", values)
    _drop_forgotten(connection)


def erase_from_graphs(connection: Connection, hashes: list[bytes]) -> None:
    """Remove passages from every graph. Needs a transaction."""
    connection.execute("UPDATE lorewell_identity SET erasures = erasures + 1")
    for (name,) in connection.execute(f"SELECT name {_EXISTING}").fetchall():
        query = f"DELETE FROM {name} WHERE hash = ANY(%b)"
        if count := connection.execute(query, (hashes,)).rowcount:
            update = "UPDATE lorewell_graphs SET size = size - %s, erasures = erasures + 1"
            connection.execute(f"{update} WHERE name = %s", (count, name))


def _drop_forgotten(connection: Connection) -> None:
    query = f"SELECT name {_EXISTING} AND used < now() - interval '{_KEPT_DAYS} days'"
    for (name,) in connection.execute(query).fetchall():
        connection.execute(f"DROP TABLE {name}")
    connection.execute("DELETE FROM lorewell_graphs WHERE to_regclass(name) IS NULL")
