"""Putting the rewritten history in place of the old in one clone: its files, branch and refs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lorewell.erasure.graph import Graph
from lorewell.erasure.open_files import erase_from_held
from lorewell.erasure.rewriter import OP_ID, Rewriter, commits_among, refs_of, with_new_ids
from lorewell.erasure.scrubber import Scrubber
from lorewell.errors import LimitExceeded
from lorewell.peers.peer import Peer
from lorewell.peers.remote import FETCHED
from lorewell.store import files
from lorewell.store.journal import FileStep, Journal, Plan
from lorewell.store.ops import ERASE, Intent
from lorewell.store.repository import Repository

STASH_LOG = Path("logs", "refs", "stash")
_DELETED = "refs/lorewell/deleted/"


def local_tips(repository: Repository) -> list[str]:
    """The commits that this clone's refs, its head and git's log of stashes name."""
    log = repository.git_dir / STASH_LOG
    stashes = OP_ID.findall(log.read_text(errors="replace")) if log.exists() else []
    named = [*refs_of(repository).values(), repository.head, *stashes]
    return commits_among(repository, (each for each in named if each and repository.has(each)))


def replace_history(peer: Peer, scrubber: Scrubber, rewriter: Rewriter) -> bool:
    """Switch to the new history, under the write lock. False if an editor has just saved."""
    store, repository, name = peer.wiki.store, peer.repository, scrubber.target.name
    head = rewriter.new_target(repository.head or "")
    if name and head != repository.head:
        # The eraser's own history shows that there was an erasure, though not of what.
        record = Intent(ERASE, name)
        head = repository.write_commit(head, {}, record, peer.identity, store.actor.person)
    _remove_large_originals(store.root, scrubber)
    if head != repository.head and not _replace_head(peer, scrubber, head):
        return False
    with store.locked() as writer:
        writer.recover()  # this takes in what an editor wrote to a file as it was replaced
    late = Graph(repository, [repository.head or ""], store.progress, since=head).versions
    if any(scrubber.holds(path, repository.read_blob(blob)) for path, blob in late):
        return False
    erase_from_held(store, repository, scrubber)
    paths = {version.path for version in scrubber.edits}
    _remove_emptied_folders(store.root, scrubber, paths)
    for ref, tip in refs_of(repository, FETCHED).items():
        # It is a branch on the old history, which its owner will replace.
        if peer.url and tip in rewriter.new_ids:
            _drop_ref(repository, ref)
    _replace_refs(repository, rewriter, scrubber)
    return True


@contextmanager
def keeping_deleted_branches(peer: Peer) -> Iterator[None]:
    """Give deleted branches refs for a while, to be rewritten: a squash is told by them."""
    drop_refs(peer.repository, _DELETED)
    live = peer.branches("")
    for number, (name, tip) in enumerate(peer.remote_tips().items()):
        if name not in live:
            _unlock(peer.repository, f"{_DELETED}{number}")
            peer.repository.git.references.create(f"{_DELETED}{number}", tip)
    yield
    drop_refs(peer.repository, _DELETED)


def drop_refs(repository: Repository, prefix: str) -> None:
    """Delete every ref under a prefix."""
    for name in refs_of(repository, prefix):
        _drop_ref(repository, name)


def _replace_head(peer: Peer, scrubber: Scrubber, new_head: str) -> bool:
    """Change the files and the branch as one op, so no old file passes for an outside edit."""
    store, repository = peer.wiki.store, peer.repository
    head, steps = repository.head, []
    for change in repository.changes(head, new_head):
        with suppress(LimitExceeded):
            if not store.folder.why_excluded(change.path):
                data = store.folder.read(change.path)
                is_as_recorded = (None if data is None else files.blob_hash(data)) == change.old
                is_ours = store.layout.is_versioned(change.path)
                # A newer edit is merged in afterwards, which would bring a removed file back.
                if is_ours and not is_as_recorded and not (change.old and change.new):
                    return False
                if is_ours or is_as_recorded:
                    steps.append(FileStep(change.path, change.old, change.new))
    steps.sort(key=lambda step: step.new is not None)
    contents = {step.path: repository.read_blob(step.new) if step.new else None for step in steps}
    folders = {f.as_posix() for step in steps if step.new for f in Path(step.path).parents}
    new_folders = sorted(folder for folder in folders if not os.path.isdir(store.root / folder))
    moves = {path: scrubber.path(path) for path in contents if scrubber.path(path) != path}
    plan = Plan(new_head, repository.writable_branch(), steps, new_folders, moves)
    Journal(store.root, store.state, repository, store.held).run(plan, head, contents)
    return True


def _replace_refs(repository: Repository, rewriter: Rewriter, scrubber: Scrubber) -> None:
    log = repository.git_dir / STASH_LOG
    stashes = log.read_bytes().decode(errors="surrogateescape") if log.exists() else ""
    for name, old in refs_of(repository).items():
        if (new := rewriter.new_target(old)) != old:
            _unlock(repository, name)
            repository.git.references.create(name, new, force=True)
    if stashes:
        stashes = scrubber.phrases.scrub(with_new_ids(stashes, rewriter.new_ids))
        files.write_atomically(log, stashes.encode(errors="surrogateescape"))


def _remove_large_originals(root: Path, scrubber: Scrubber) -> None:
    """Delete the originals that are too large to be in history."""
    for path in scrubber.originals - {version.path for version in scrubber.graph.versions}:
        if (root / path).resolve().is_relative_to(root / scrubber.layout.sources):
            (root / path).unlink(missing_ok=True)


def _remove_emptied_folders(root: Path, scrubber: Scrubber, paths: set[str]) -> None:
    folders = {folder for path in paths | scrubber.originals for folder in Path(path).parents}
    for folder in sorted(folders, reverse=True):
        is_a_sources = folder.parent == Path(scrubber.layout.sources)
        if is_a_sources or scrubber.phrases.are_in(folder.as_posix()):
            with suppress(OSError):
                (root / folder).rmdir()


def _drop_ref(repository: Repository, name: str) -> None:
    _unlock(repository, name)
    _unlock(repository, "packed-refs")
    repository.git.references.delete(name)


def _unlock(repository: Repository, name: str) -> None:
    """Remove a ref's lock. A process died holding it, since our own locks keep others out."""
    (repository.git_dir / f"{name}.lock").unlink(missing_ok=True)
