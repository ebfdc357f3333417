"""Making and storing the vectors of a base's passages, for one model.

Vectors are int8 with one scale each. A cache shared by all bases keeps them by the hash of the
text, so that nothing is embedded twice. Each base also keeps one record a note, which loads fast.
"""

import hashlib
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lorewell.index.catalog import Catalog
from lorewell.index.database import Database, is_sound, lacks_room
from lorewell.index.records import PASSAGE_BYTES, Content
from lorewell.models.model import Embedder, Model, ModelError
from lorewell.models.shelf import Shelf
from lorewell.progress import Progress, silent
from lorewell.store import files
from lorewell.store.homes import Homes

if TYPE_CHECKING:
    from lorewell.models.model import Vectors

_CONTEXT_CHARS = 200
_NOTES_AT_ONCE = 16
_RECORDS = """
CREATE TABLE vectors (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT, row INTEGER UNIQUE, generation INTEGER, data BLOB
);
CREATE INDEX vectors_current ON vectors (row, generation);
"""
_CACHE = "CREATE TABLE cache (hash BLOB PRIMARY KEY, data BLOB);"
_KEEP_ONLY = "DELETE FROM cache WHERE hash NOT IN kept; VACUUM; PRAGMA wal_checkpoint(TRUNCATE);"


def record_type(model: Model) -> "np.dtype[Any]":
    """How one vector is stored: its int8 values and their scale."""
    return np.dtype([("values", np.int8, model.dimensions), ("scale", "<f4")])


def quantise(model: Model, vectors: "Vectors") -> NDArray[Any]:
    """Round vectors to int8, so that `values` times `scale` has length one."""
    if vectors.shape[1] != model.dimensions:
        raise ModelError(
            f"{model.name} now gives {vectors.shape[1]} dimensions instead of {model.dimensions}.",
            "Take it up afresh with `lorewell models pull`.",
        )
    values = np.rint(vectors * 127 / (np.abs(vectors).max(axis=1, keepdims=True) + 1e-12))
    records = np.empty(len(vectors), record_type(model))
    records["values"] = values
    records["scale"] = 1 / (np.linalg.norm(values, axis=1) + 1e-12)
    return records


def passage_texts(content: Content) -> list[str]:
    """The texts to embed, with title and heading. No file name, so a move keeps vectors."""
    texts = []
    for start, end, heading in content.passages(PASSAGE_BYTES):
        passage = content.text[start:end].strip()
        context, opening = [content.declared_title, heading], passage[:_CONTEXT_CHARS]
        missing = [part[:_CONTEXT_CHARS] for part in context if part not in opening]
        texts.append("\n".join([*dict.fromkeys(missing), passage]))
    return texts


class VectorStore:
    """A base's stored vectors. It has its own connections, so that a thread can fill it."""

    def __init__(self, place: Path, homes: Homes, model: Model):
        self.model = model
        self._shelf = Shelf(homes)
        self._cache_file = homes.cache / "vectors" / f"{model.key}.db"
        self._catalog = Catalog(place / "catalog.db")
        self._db = _connect(place / f"vectors-{model.key}.db", _RECORDS)
        self._db.execute("ATTACH ? AS catalog", (str(place / "catalog.db"),))

    def close(self) -> None:
        self._catalog.db.close()  # first, since it knows whether the attached file is damaged
        self._db.close()

    def pending(self) -> list[tuple[int, int]]:
        """The rows and generations of the notes that lack vectors, the latest changed first."""
        query = """
            SELECT row, generation FROM catalog.notes AS notes WHERE NOT EXISTS (
                SELECT 1 FROM vectors INDEXED BY vectors_current
                WHERE vectors.row = notes.row AND vectors.generation = notes.generation
            ) ORDER BY generation DESC, row
        """
        self._catalog.db.check()
        return self._db.execute(query).fetchall()

    def records_after(self, sequence: int) -> Iterator[tuple[int, int, int, bytes]]:
        """The sequence number, row, generation and vectors of each note that is up to date."""
        query = """
            SELECT sequence, vectors.row, vectors.generation, data FROM vectors
            CROSS JOIN catalog.notes AS notes
            ON notes.row = vectors.row AND notes.generation = vectors.generation
            WHERE sequence > ? ORDER BY sequence
        """
        self._catalog.db.check()
        return self._db.execute(query, (sequence,))

    def put(self, records: list[tuple[int, int, bytes]]) -> None:
        """Store notes' vectors, each with its row and generation."""
        self._db.execute("BEGIN")
        with self._db:
            self._db.executemany("REPLACE INTO vectors VALUES (NULL, ?, ?, ?)", records)

    def fill(
        self,
        *,
        progress: Progress = silent,
        workers: int = 1,
        seconds: float | None = None,
        only_cached: bool = False,
        stop: threading.Event | None = None,
        rows: Collection[int] | None = None,
    ) -> None:
        """Embed what is pending. Each passage is kept as it is done, so this resumes anywhere."""
        deadline = None if seconds is None else time.monotonic() + seconds

        def must_stop() -> bool:
            return bool(stop and stop.is_set()) or bool(deadline and time.monotonic() > deadline)

        def load() -> Embedder:
            return self._shelf.load(self.model, hurried=seconds is not None)

        pending = [key for key in self.pending() if rows is None or key[0] in rows]
        if not pending:
            return
        self._db.execute("DELETE FROM vectors WHERE row IN (SELECT row FROM catalog.removed)")
        with self._cache() as cache, ThreadPoolExecutor(workers) as pool:
            for first in range(0, len(pending), _NOTES_AT_ONCE):
                keys = pending[first : first + _NOTES_AT_ONCE]
                notes = {key: self._texts(key[0]) for key in keys}
                wanted = dict.fromkeys(text for texts in notes.values() for text in texts)
                known = self._cached(cache, list(wanted))
                missing = [] if only_cached else [text for text in wanted if text not in known]
                for texts, records in self._embed(missing, pool, workers, must_stop, load):
                    known |= _added(cache, texts, records)
                self._store(notes, known)
                progress("Embedding", min(first + _NOTES_AT_ONCE, len(pending)), len(pending))
                if must_stop():
                    return

    def vectors_for(self, texts: list[str], progress: Progress) -> "Vectors":
        """The vectors of texts that are no passages, each of length one. They are cached too."""
        texts = [self.model.passage_prefix + text for text in texts]
        load = partial(self._shelf.load, self.model)
        with self._cache() as cache, ThreadPoolExecutor(1) as pool:
            wanted = list(dict.fromkeys(texts))
            known = self._cached(cache, wanted)
            missing = [text for text in wanted if text not in known]
            for batch, made in self._embed(missing, pool, 1, lambda: False, load):
                known |= _added(cache, batch, made)
                progress("Embedding", len(known), len(wanted))
        records = np.frombuffer(b"".join(known[text] for text in texts), record_type(self.model))
        vectors: Vectors = records["values"] * records["scale"][:, None]
        return vectors

    def _texts(self, row: int) -> list[str]:
        entry = self._catalog.entries_by_row([row]).get(row)
        # An English-only model has nothing true to say about other languages.
        if entry is None or (self.model.english_only and not entry.english):
            return []
        return [self.model.passage_prefix + t for t in passage_texts(self._catalog.content(row))]

    def _embed(
        self,
        texts: list[str],
        pool: ThreadPoolExecutor,
        workers: int,
        must_stop: Callable[[], bool],
        load: Callable[[], Embedder],
    ) -> Iterator[tuple[list[str], list[bytes]]]:
        size = 32 if self.model.is_endpoint else 1
        batches = [texts[start : start + size] for start in range(0, len(texts), size)]
        # With one worker it runs here, so that a background thread's low priority applies.
        step, run = (1, map) if workers == 1 else (4 * workers, pool.map)
        for first in range(0, len(batches), step):
            if must_stop():
                return
            embed = load().embed
            group = batches[first : first + step]
            for batch, vectors in zip(group, run(embed, group), strict=True):
                yield batch, [record.tobytes() for record in quantise(self.model, vectors)]

    def _cached(self, cache: sqlite3.Connection, texts: list[str]) -> dict[str, bytes]:
        size = record_type(self.model).itemsize
        query = "SELECT data FROM cache WHERE hash = ?"
        found = ((text, cache.execute(query, (_hash(text),)).fetchone()) for text in texts)
        return {text: row[0] for text, row in found if row and len(row[0]) == size}

    def _store(self, notes: dict[tuple[int, int], list[str]], known: dict[str, bytes]) -> None:
        done = {key: texts for key, texts in notes.items() if all(t in known for t in texts)}
        self.put([(*key, b"".join(known[text] for text in texts)) for key, texts in done.items()])

    @contextmanager
    def _cache(self) -> Iterator[sqlite3.Connection]:
        """Open the shared cache, and remove it if it proves damaged, which no rebuild would do."""
        try:
            with closing(self._open_cache()) as cache:
                yield cache
        except sqlite3.DatabaseError as error:
            if not lacks_room(error) and _is_damaged(self._cache_file):
                _remove_database(self._cache_file)
            raise

    def _open_cache(self) -> sqlite3.Connection:
        try:
            return _connect(self._cache_file, _CACHE)
        except sqlite3.DatabaseError as error:
            if lacks_room(error):
                raise
            _remove_database(self._cache_file)
            return _connect(self._cache_file, _CACHE)


def keep_only_cached(homes: Homes, passages: list[str]) -> None:
    """Remove all but these passages' vectors from the caches, and from their free space."""
    prefixes = {model.key: model.passage_prefix for model in Shelf(homes).all()}
    for file in homes.cache.glob("vectors/*.db"):
        hashes = {(_hash(prefixes.get(file.stem, "") + text),) for text in passages}
        try:
            with closing(_connect(file, _CACHE)) as db:
                db.execute("CREATE TEMP TABLE kept (hash BLOB PRIMARY KEY)")
                db.executemany("INSERT INTO kept VALUES (?)", hashes)
                db.executescript(_KEEP_ONLY)
        except sqlite3.DatabaseError:
            _remove_database(file)


def _added(cache: sqlite3.Connection, texts: list[str], records: list[bytes]) -> dict[str, bytes]:
    """Put records in the cache, and return them by text."""
    made = dict(zip(texts, records, strict=True))
    cache.executemany("REPLACE INTO cache VALUES (?, ?)", [(_hash(t), made[t]) for t in made])
    return made


def _remove_database(file: Path) -> None:
    for part in file.parent.glob(f"{file.name}*"):
        part.unlink(missing_ok=True)


def _connect(file: Path, schema: str) -> Database:
    if not file.exists() or not file.stat().st_size:
        with files.locked(file.with_suffix(".lock")):
            if not file.exists() or not file.stat().st_size:
                draft = file.with_suffix(".draft")
                draft.unlink(missing_ok=True)
                with closing(sqlite3.connect(draft)) as db:
                    db.executescript(f"{schema} PRAGMA journal_mode = WAL;")
                os.replace(draft, file)
    return Database(file)


def _is_damaged(file: Path) -> bool:
    try:
        with closing(sqlite3.connect(file)) as db:
            return not is_sound(db)
    except sqlite3.DatabaseError:
        return True


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]
