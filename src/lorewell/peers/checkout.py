"""Putting a merged tree on disk, as one op."""

import os
from collections.abc import Mapping

from lorewell import limits
from lorewell.errors import LimitExceeded
from lorewell.notes.merge import merge
from lorewell.store.files import blob_hash
from lorewell.store.repository import Repository
from lorewell.store.transaction import Transaction


def stage_tree(
    repository: Repository, transaction: Transaction, files: Mapping[str, str | None]
) -> list[str]:
    """Stage what differs from the last op. Returns notes on what only history can hold."""
    layout, notes = transaction.folder.layout, []
    ours = repository.blobs_at(repository.head, list(files))
    for path, blob in files.items():
        if blob == ours[path]:
            continue
        data = None if blob is None else repository.read_blob(blob)
        if why := _why_not_on_disk(transaction, path, data, ours[path]):
            transaction.unseen[path] = blob
            notes += [f"{path} is kept in history only: {why}."] * bool(layout.kind_of(path))
            continue
        current = transaction.read(path)
        if current is not None and blob_hash(current) != ours[path]:  # an editor, just now
            known = ours[path]
            before = repository.read_blob(known) if known else b""
            data = current if data is None else merge(before, current, data).data
        transaction.write(path, data)
    return notes


def _why_not_on_disk(
    transaction: Transaction, path: str, data: bytes | None, known: str | None
) -> str | None:
    folder = transaction.folder
    if why := folder.why_excluded(path):
        return why
    if len(data or b"") > limits.PAGE_BYTES:
        return "it is over 10 MB"
    parents = [folder.root / path[:end] for end, sign in enumerate(path) if sign == "/"]
    if os.path.isdir(folder.root / path) or any(map(os.path.isfile, parents)):
        return "a file and a folder would have the same name"
    try:
        current = transaction.read(path)
    except (OSError, LimitExceeded):
        return "the file there can't be read"
    if not folder.layout.is_versioned(path) and (current and blob_hash(current)) != known:
        return "the file there is not the base's own"
    return None
