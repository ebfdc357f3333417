"""Reading a base as it was, through a copy in the cache that is moved from op to op."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from lorewell.notes.names import is_safe
from lorewell.store import files
from lorewell.store.folder import Folder
from lorewell.store.history import Commit
from lorewell.store.homes import folder_key
from lorewell.store.store import Store
from lorewell.wiki.wiki import Wiki


@contextmanager
def reading(wiki: Wiki, as_of: str | None = None) -> Iterator[Wiki]:
    """Frame a call that reads the base as it is, or as of an op or a date."""
    with wiki.store.call():
        if as_of:
            with wiki_at(wiki, wiki.store.history.as_of(as_of), "past") as then:
                yield then
        else:
            yield wiki


@contextmanager
def wiki_at(wiki: Wiki, commit: Commit, purpose: str) -> Iterator[Wiki]:
    """The base at an op, for reading. Each purpose has its own copy, so that it moves little."""
    homes = wiki.store.homes
    place = homes.cache / purpose / folder_key(wiki.store.root)
    with files.locked(place.with_suffix(".lock")):
        _check_out(wiki, place, commit.op, commit.time.timestamp())
        copy = Store(place, wiki.layout, homes, progress=wiki.store.progress)
        then = replace(wiki, store=copy, shown_root=wiki.store.root, background=False, project=None)
        with closing(then):
            if wiki.meaning.is_wanted and purpose == "past":
                then.index.use(lambda catalog: then.meaning.mark_wanted())
                then.index.use(then.meaning.restore)
            yield then


def _check_out(wiki: Wiki, place: Path, op: str, op_time: float) -> None:
    history, record = wiki.store.history, place.with_suffix(".json")
    known = files.read_json(record, "")
    if known == op and place.is_dir():
        return
    record.unlink(missing_ok=True)  # a copy that is left half made is made again
    if not (place.is_dir() and known and history.has(known)):
        shutil.rmtree(place, ignore_errors=True)
        place.mkdir(mode=0o700)
        known = None
    copy = Folder(place, wiki.layout)
    changes = sorted(history.changes_between(known, op), key=lambda change: bool(change.new))
    for done, change in enumerate(changes, 1):
        wiki.store.progress("Reading history", done, len(changes))
        path = change.path
        is_original = path.startswith(wiki.layout.sources) and not wiki.layout.kind_of(path)
        if not is_original and is_safe(path) and not copy.why_excluded(path):
            file = place / path
            if file.is_dir():
                shutil.rmtree(file)
            file.unlink(missing_ok=True)
            if change.new:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(history.content(change.new) or b"")
                # The date filters go by this. A file was no newer than the op, or than it is now.
                live = wiki.store.root / path
                modified = min(op_time, live.stat().st_mtime) if live.is_file() else op_time
                os.utime(file, (modified, modified))
    files.write_json(record, op, durable=False)
