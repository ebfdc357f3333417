"""Removing a text from the caches that all bases on a machine share."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from lorewell.index.catalog import Catalog
from lorewell.index.index import Index
from lorewell.store import files


def forget_passages(index: Index, is_erased: Callable[[str], bool]) -> None:
    """Drop every index that holds the text, and every cached vector that no note needs now.

    The cache can't tell which text a vector is of, and a base that was moved leaves its index.
    """
    cache = index.store.homes.cache
    index.use(lambda catalog: None)  # so that its clean passages keep their vectors
    places = [catalog.parent for catalog in cache.glob("indexes/*/catalog.db")]
    if any(cache.glob("vectors/*.db")):
        from lorewell.index.vectors import keep_only_cached

        passages = (text for place in places for text in _passages(place))
        keep_only_cached(index.store.homes, [text for text in passages if not is_erased(text)])
    for place in places:
        if place != index.place and _holds(place, is_erased):
            with files.locked(place.with_suffix(".lock")):
                (place / "catalog.db").unlink(missing_ok=True)
                shutil.rmtree(place, ignore_errors=True)


def _holds(place: Path, is_erased: Callable[[str], bool]) -> bool:
    try:
        with closing(Catalog(place / "catalog.db").db) as db:
            return any(is_erased(text) for (text,) in db.execute("SELECT text FROM texts"))
    except sqlite3.Error:
        return True


def _passages(place: Path) -> Iterator[str]:
    from lorewell.index.vectors import passage_texts

    # An index of another format is rebuilt anyway.
    with suppress(sqlite3.Error, ValueError, TypeError):
        catalog = Catalog(place / "catalog.db")
        with closing(catalog.db):
            for entry in catalog.entries():
                yield from passage_texts(catalog.content(entry.row))
