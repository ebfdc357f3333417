"""Making and storing the vectors of a base's passages, for one model.

Vectors are int8 with one scale each. A cache shared by all bases keeps them by the hash of the
text, so that nothing is embedded twice. A shared database does the same for several machines.
"""

import random
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lorewell.index.catalog import Catalog
from lorewell.index.database import is_sound, lacks_room
from lorewell.index.database_files import open_or_create, remove_database
from lorewell.index.records import PASSAGE_BYTES, Content
from lorewell.index.vector_file import VectorFile
from lorewell.index.vector_records import quantise, record_type, text_hash, vectors_of
from lorewell.models.model import Embedder, Model
from lorewell.models.shelf import Shelf
from lorewell.progress import Progress, silent
from lorewell.store.homes import Homes

if TYPE_CHECKING:
    from lorewell.index.shared_cache import SharedCache
    from lorewell.models.model import Vectors

_Notes = dict[tuple[int, int], list[str]]  # the texts to embed, by row and generation

_CONTEXT_CHARS = 200
_NOTES_AT_ONCE = 16
_NOTES_FETCHED_AT_ONCE = 256
_CACHE = "CREATE TABLE cache (hash BLOB PRIMARY KEY, data BLOB);"
_KEEP_ONLY = "DELETE FROM cache WHERE hash NOT IN kept; VACUUM; PRAGMA wal_checkpoint(TRUNCATE);"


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
        self.model, self.place = model, place
        self._shelf = Shelf(homes)
        self._cache_file = homes.cache / "vectors" / f"{model.key}.db"
        self._catalog = Catalog(place / "catalog.db")
        self.file = VectorFile(place, model)

    def close(self) -> None:
        self._catalog.db.close()  # first, since it knows whether the attached file is damaged
        self.file.db.close()

    def check(self) -> None:
        """Raise DatabaseError if the index was removed or cut short."""
        self._catalog.db.check()

    def pending(self) -> list[tuple[int, int]]:
        """The rows and generations of the notes that lack vectors, the latest changed first."""
        self.check()
        return self.file.pending()

    def put(self, records: list[tuple[int, int, bytes]]) -> None:
        """Store notes' vectors, each with its row and generation."""
        self.file.put(records)

    def fill(
        self,
        *,
        progress: Progress = silent,
        workers: int = 1,
        seconds: float | None = None,
        only_cached: bool = False,
        stop: threading.Event | None = None,
        rows: Collection[int] | None = None,
        shared: "SharedCache | None" = None,
    ) -> None:
        """Embed what is pending. Each passage is kept as it is done, so this resumes anywhere."""
        deadline = None if seconds is None else time.monotonic() + seconds

        def must_stop() -> bool:
            return bool(stop and stop.is_set()) or bool(deadline and time.monotonic() > deadline)

        def load() -> Embedder:
            return self._shelf.load(self.model, hurried=seconds is not None)

        pending = [key for key in self.pending() if rows is None or key[0] in rows]
        if not pending:
            self.file.settle()
            return
        done = 0
        with self._cache() as cache, ThreadPoolExecutor(workers) as pool:
            for notes, known in self._batches(pending, cache, shared):
                missing = [] if only_cached else _lacking(notes, known)
                made: dict[str, bytes] = {}
                for texts, records in self._embed(missing, pool, workers, must_stop, load):
                    made |= _added(cache, texts, records)
                self._store(notes, known | made)
                if shared:
                    self.check()  # an erasure removes the index, and these may be its
                    shared.put(made)
                done += len(notes)
                progress("Embedding", done, len(pending))
                if must_stop():
                    break
        self.check()
        self.file.settle()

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
        return vectors_of(records)

    def texts(self, row: int) -> list[str]:
        """What is embedded of a note as it is now."""
        entry = self._catalog.entries_by_row([row]).get(row)
        # An English-only model has nothing true to say about other languages.
        if entry is None or (self.model.english_only and not entry.english):
            return []
        return [self.model.passage_prefix + t for t in passage_texts(self._catalog.content(row))]

    def _batches(
        self,
        pending: list[tuple[int, int]],
        cache: sqlite3.Connection,
        shared: "SharedCache | None",
    ) -> Iterator[tuple[_Notes, dict[str, bytes]]]:
        """A few notes at a time, with the records that need no embedding."""
        if shared is None:
            for keys in _split(pending, _NOTES_AT_ONCE):
                notes = {key: self.texts(key[0]) for key in keys}
                yield notes, self._cached(cache, _lacking(notes, {}))
            return
        for keys in _scattered(_split(pending, _NOTES_FETCHED_AT_ONCE)):
            notes = {key: self.texts(key[0]) for key in keys}
            known = self._fetched(cache, shared, _lacking(notes, {}))
            rest = [key for key in keys if not all(text in known for text in notes[key])]
            left = {key: notes.pop(key) for key in rest}
            if notes:
                yield notes, known
            for number, some in enumerate(_scattered(_split(rest, _NOTES_AT_ONCE))):
                notes = {key: left[key] for key in some}
                if number:  # another machine may have made them meanwhile
                    known |= self._fetched(cache, shared, _lacking(notes, known))
                yield notes, known

    def _fetched(
        self, cache: sqlite3.Connection, shared: "SharedCache", texts: list[str]
    ) -> dict[str, bytes]:
        known = self._cached(cache, texts)
        found = shared.get([text for text in texts if text not in known])
        cache.execute("BEGIN")
        with cache:
            return known | _added(cache, list(found), list(found.values()))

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
        found = ((text, cache.execute(query, (text_hash(text),)).fetchone()) for text in texts)
        return {text: row[0] for text, row in found if row and len(row[0]) == size}

    def _store(self, notes: _Notes, known: dict[str, bytes]) -> None:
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
                remove_database(self._cache_file)
            raise

    def _open_cache(self) -> sqlite3.Connection:
        try:
            return open_or_create(self._cache_file, _CACHE)
        except sqlite3.DatabaseError as error:
            if lacks_room(error):
                raise
            remove_database(self._cache_file)
            return open_or_create(self._cache_file, _CACHE)


def keep_only_cached(homes: Homes, passages: list[str]) -> None:
    """Remove all but these passages' vectors from the caches, and from their free space."""
    prefixes = {model.key: model.passage_prefix for model in Shelf(homes).all()}
    for file in homes.cache.glob("vectors/*.db"):
        hashes = {(text_hash(prefixes.get(file.stem, "") + text),) for text in passages}
        try:
            with closing(open_or_create(file, _CACHE)) as db:
                db.execute("CREATE TEMP TABLE kept (hash BLOB PRIMARY KEY)")
                db.executemany("INSERT INTO kept VALUES (?)", hashes)
                db.executescript(_KEEP_ONLY)
        except sqlite3.DatabaseError:
            remove_database(file)


def _lacking(notes: _Notes, known: dict[str, bytes]) -> list[str]:
    """The notes' texts that have no record yet, each once."""
    return list({text: None for texts in notes.values() for text in texts if text not in known})


def _split(keys: list[tuple[int, int]], size: int) -> list[list[tuple[int, int]]]:
    return [keys[first : first + size] for first in range(0, len(keys), size)]


def _scattered(batches: list[list[tuple[int, int]]]) -> list[list[tuple[int, int]]]:
    """The latest changes, then the rest at random, so that machines seldom embed the same."""
    return batches[:1] + random.SystemRandom().sample(batches[1:], len(batches[1:]))


def _added(cache: sqlite3.Connection, texts: list[str], records: list[bytes]) -> dict[str, bytes]:
    """Put records in the cache, and return them by text."""
    made = dict(zip(texts, records, strict=True))
    cache.executemany("REPLACE INTO cache VALUES (?, ?)", [(text_hash(t), made[t]) for t in made])
    return made


def _is_damaged(file: Path) -> bool:
    try:
        with closing(sqlite3.connect(file)) as db:
            return not is_sound(db)
    except sqlite3.DatabaseError:
        return True
