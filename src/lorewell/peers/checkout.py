"""Putting a tree on disk: a merged one as one op, or that of a commit which exists."""

import os
from collections.abc import Iterable, Mapping

from lorewell import limits
from lorewell.errors import LimitExceeded
from lorewell.notes.merge import merge
from lorewell.notes.names import is_safe
from lorewell.store.files import blob_hash
from lorewell.store.journal import FileStep, Journal, Plan, missing_folders
from lorewell.store.repository import Repository
from lorewell.store.store import Store
from lorewell.store.transaction import Transaction


def stage_tree(
    repository: Repository, transaction: Transaction, files: Mapping[str, str | None]
) -> list[str]:
    """Stage what differs from the last op. Returns notices of what only history can hold."""
    layout, notices = transaction.folder.layout, []
    ours = repository.blobs_at(repository.head, list(files))
    # Deletions first, or where case is folded a respelled file would seem to be there already.
    for path, blob in sorted(files.items(), key=lambda item: item[1] is not None):
        if blob == ours[path]:
            continue
        data = None if blob is None else repository.read_blob(blob)
        if why := _why_not_on_disk(transaction, path, data, ours[path]):
            transaction.unseen[path] = blob
            if layout.kind_of(path):
                notices.append(f"{path} is kept in history only: {why}.")
            continue
        current = transaction.read(path)
        if current is not None and blob_hash(current) != ours[path]:  # an editor, just now
            before = repository.read_blob(known) if (known := ours[path]) else b""
            data = current if data is None else merge(before, current, data).data
        transaction.write(path, data)
    return notices


def check_out(store: Store, repository: Repository, op: str) -> None:
    """Move the branch and the files to a commit, all or none. Needs the write lock."""
    head, draft = repository.head, Transaction.draft(store.folder)
    changes = repository.changes(head, op)
    stage_tree(repository, draft, {c.path: c.new for c in changes if is_safe(c.path)})

    def blob(data: bytes | None) -> str | None:
        return None if data is None else repository.write_blob(data)

    steps = [FileStep(p, blob(draft.originals[p]), blob(draft.contents[p])) for p in draft.changed]
    new_folders = missing_folders(store.root, (step.path for step in steps if step.new))
    plan = Plan(op, repository.writable_branch(), steps, new_folders)
    Journal(store.root, store.state, repository, store.held).run(plan, head, draft.contents)


def unsafe_names(paths: Iterable[str]) -> list[str]:
    """A notice for each file that was left out because of its name."""
    return [f"{path!r} has an unsafe name, and is left out." for path in paths]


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
    version = blob_hash(current) if current else current  # an empty file never counts as ours
    if not folder.layout.is_versioned(path) and version != known:
        return "the file there is not the base's own"
    return None
