"""Bringing the catalog in step with the files."""

import os
import stat
from collections.abc import Callable

from lorewell.errors import LimitExceeded
from lorewell.index.catalog import Catalog
from lorewell.index.records import read_record
from lorewell.progress import Progress
from lorewell.store.files import blob_hash
from lorewell.store.folder import UNSETTLED, Folder, stamp_of
from lorewell.store.spellings import Spellings

# A killed build keeps its finished batches.
_BATCH = 500


def refresh_paths(
    catalog: Catalog,
    folder: Folder,
    paths: list[str],
    progress: Progress,
    on_batch: Callable[[], None] | None,
) -> None:
    """Read these paths into the catalog afresh, as another process may have seen newer."""
    spellings = Spellings(folder.root)
    for first in range(0, len(paths), _BATCH):
        with catalog.batch():
            for done, path in enumerate(paths[first : first + _BATCH], first + 1):
                if spellings.is_former(path):
                    catalog.remove_file(path)
                else:
                    _refresh(catalog, folder, path)
                progress("Reading pages", done, len(paths))
        if on_batch:
            on_batch()


def _refresh(catalog: Catalog, folder: Folder, path: str) -> None:
    try:
        status = os.lstat(os.path.join(folder.root, path))
    except OSError:
        status = None
    if status is None or not stat.S_ISREG(status.st_mode):
        catalog.remove_file(path)
    elif folder.layout.kind_of(path) is None:
        catalog.put_file(path, stamp_of(status), status.st_mtime)
    else:
        try:
            _refresh_note(catalog, folder, path, status.st_mtime)
        except LimitExceeded as error:
            catalog.remove_note(path)
            why = error.message.replace(path, "It")
            catalog.put_file(path, stamp_of(status), status.st_mtime, skipped=why)
        except OSError as error:
            catalog.remove_note(path)
            catalog.put_file(path, UNSETTLED, 0, skipped=f"It can't be read ({error.strerror}).")


def _refresh_note(catalog: Catalog, folder: Folder, path: str, modified: float) -> None:
    found = folder.load(path)
    if found is None:
        catalog.remove_file(path)
        return
    data, stamp = found
    version = blob_hash(data)
    if catalog.file(path)[1] != version:
        catalog.put_note(path, read_record(folder.layout, path, data))
    catalog.put_file(path, stamp, modified, version)
