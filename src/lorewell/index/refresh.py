"""Bringing the catalog in step with the files."""

import os
import stat
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import islice
from typing import NamedTuple

from lorewell.errors import LimitExceeded
from lorewell.index.catalog import Catalog
from lorewell.index.crew import Crew, helpers_for
from lorewell.index.note_reader import read_record
from lorewell.index.records import Record
from lorewell.progress import Progress
from lorewell.store.files import blob_hash
from lorewell.store.folder import UNSETTLED, Folder, stamp_of
from lorewell.store.spellings import Spellings

# A killed build keeps its finished batches.
_BATCH = 500


class _Found(NamedTuple):
    """A file as it is now. It has a `record` if it is a note whose bytes have changed."""

    stamp: int
    modified: float
    version: str | None = None
    skipped: str | None = None
    record: Record | None = None


def refresh_paths(
    catalog: Catalog,
    folder: Folder,
    paths: list[str],
    progress: Progress,
    on_batch: Callable[[], None] | None,
) -> None:
    """Read these paths into the catalog afresh, as another process may have seen newer."""
    spellings = Spellings(folder.root)
    with closing(Crew(partial(_examine, folder), helpers_for(len(paths)))) as crew:
        found = zip(paths, crew.map((path, catalog.file(path)[1]) for path in paths), strict=True)
        for first in range(0, len(paths), _BATCH):
            with catalog.batch():
                for done, (path, file) in enumerate(islice(found, _BATCH), first + 1):
                    _store(catalog, path, None if spellings.is_former(path) else file)
                    progress("Reading pages", done, len(paths))
            if on_batch:
                on_batch()


def _store(catalog: Catalog, path: str, file: _Found | None) -> None:
    if file is None:
        catalog.remove_file(path)
        return
    if file.skipped:
        catalog.remove_note(path)
    elif file.record:
        catalog.put_note(path, file.record)
    catalog.put_file(path, file.stamp, file.modified, file.version, file.skipped)


def _examine(folder: Folder, known: tuple[str, str | None]) -> _Found | None:
    """Look at a path, given with the version that the catalog has. None means no file."""
    path, known_version = known
    try:
        status = os.lstat(os.path.join(folder.root, path))
    except OSError:
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    if folder.layout.kind_of(path) is None:
        return _Found(stamp_of(status), status.st_mtime)
    try:
        if (loaded := folder.load(path)) is None:
            return None
        data, stamp = loaded
        version = blob_hash(data)
        record = None if version == known_version else read_record(folder.layout, path, data)
        return _Found(stamp, status.st_mtime, version, record=record)
    except LimitExceeded as error:
        return _Found(stamp_of(status), status.st_mtime, skipped=error.message.replace(path, "It"))
    except OSError as error:
        return _Found(UNSETTLED, 0, skipped=f"It can't be read ({error.strerror}).")
