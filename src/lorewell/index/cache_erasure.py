"""Removing a text from the caches that all bases on a machine share, and that machines share."""

import shutil
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from lorewell.errors import LimitExceeded
from lorewell.index import shared_erasure
from lorewell.index.catalog import Catalog
from lorewell.index.embedded_texts import as_embedded, passage_texts, passages_in_context
from lorewell.index.index import Index
from lorewell.index.note_reader import read_record
from lorewell.models.shelf import Shelf
from lorewell.store import files
from lorewell.store.database_urls import DatabaseUrl
from lorewell.store.homes import Homes
from lorewell.store.layout import Layout


def forget_passages(index: Index, is_erased: Callable[[str], bool]) -> None:
    """Drop every index that holds the text, and every cached vector that no note needs now.

    The cache can't tell which text a vector is of, and a base that was moved leaves its index.
    """
    homes, cache = index.store.homes, index.store.homes.cache
    index.use(lambda catalog: None)  # so that its clean passages keep their vectors
    places = [catalog.parent for catalog in cache.glob("indexes/*/catalog.db")]
    has_sent = shared_erasure.has_sent(index.place)
    if has_sent or any(cache.glob("vectors/*.db")):
        from lorewell.index.vectors import keep_only_cached

        clean = (text for place in places for text in _passages(place) if not is_erased(text))
        kept = [text for text in map(as_embedded, clean) if not is_erased(text)]
        keep_only_cached(homes, kept)
        if has_sent:
            shared_erasure.queue_all_sent_but(homes, index.place, _hashes(homes, kept))
    for place in places:
        if place != index.place and _holds(place, is_erased):
            with files.locked(place.with_suffix(".lock")):
                (place / "catalog.db").unlink(missing_ok=True)
                shutil.rmtree(place, ignore_errors=True)


def forget_shared(
    index: Index, url: DatabaseUrl | None, changes: Iterable[tuple[str, bytes, bytes | None]]
) -> None:
    """Queue for the shared database the passages that notes lose, whichever machine sent them.

    Each change is a path with its bytes before and after, or None if the note goes.
    """
    if databases := shared_erasure.databases_of(index.place, url):
        layout, lost = index.store.layout, set[str]()
        for path, old, new in changes:
            lost |= _passages_in(layout, path, old) - _passages_in(layout, path, new)
        for database in databases:
            shared_erasure.queue(index.store.homes, database, _hashes(index.store.homes, lost))


def _passages_in(layout: Layout, path: str, data: bytes | None) -> set[str]:
    try:
        return set(passage_texts(read_record(layout, path, data).content)) if data else set()
    except LimitExceeded:
        return set()  # it was never indexed


def _hashes(homes: Homes, passages: Collection[str]) -> set[bytes]:
    """The passages' hashes under each of the installed models."""
    from lorewell.index.vector_records import text_hash

    prefixes = {"", *(model.passage_prefix for model in Shelf(homes).all())}
    return {text_hash(prefix + text) for prefix in prefixes for text in passages}


def _holds(place: Path, is_erased: Callable[[str], bool]) -> bool:
    try:
        with closing(Catalog(place / "catalog.db").db) as db:
            return any(is_erased(text) for (text,) in db.execute("SELECT text FROM texts"))
    except sqlite3.Error:
        return True


def _passages(place: Path) -> Iterator[str]:
    # An index of another format is rebuilt anyway.
    with suppress(sqlite3.Error, ValueError, TypeError):
        catalog = Catalog(place / "catalog.db")
        with closing(catalog.db):
            for entry in catalog.entries():
                yield from passages_in_context(catalog.content(entry.row))
