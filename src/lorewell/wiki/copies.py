"""Dropping the copies of old text that a base keeps for speed. All are made again when needed."""

import os
import shutil

from lorewell.store import files
from lorewell.store.homes import folder_key
from lorewell.wiki.wiki import Wiki

_PURPOSES = ("past", "review")


def renew_copies(wiki: Wiki) -> None:
    """Take the lock and discard the copies. Without write access, only the index goes."""
    if not (wiki.store.state.is_dir() and os.access(wiki.store.state, os.W_OK)):
        wiki.index.discard()
        return
    with wiki.store.locked():
        discard_copies(wiki)


def discard_copies(wiki: Wiki) -> None:
    """Drop the index, past ops' checkouts and held files that history lacks. Needs the lock."""
    store, cache = wiki.store, wiki.store.homes.cache
    for place in (each for purpose in _PURPOSES for each in cache.glob(f"{purpose}/*/")):
        # One that was made before the folder moved is named after its old path.
        op = files.read_json(place.with_suffix(".json"), "")
        is_ours = place.name == folder_key(store.root) or (op and store.history.has(op))
        if is_ours and place.is_dir():
            with files.locked(place.with_suffix(".lock")):
                place.with_suffix(".json").unlink(missing_ok=True)
                shutil.rmtree(cache / "indexes" / folder_key(place), ignore_errors=True)
                shutil.rmtree(place, ignore_errors=True)
    wiki.index.discard()
    store.held.release(lambda held: not (held.blob is None or store.history.has(held.blob)))
