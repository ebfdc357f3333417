"""Going on from a main that somebody has purged with git, without pushing the text back."""

from dataclasses import dataclass

from lorewell.notes.encoding import decode, split_lines
from lorewell.peers.checkout import stage_tree
from lorewell.peers.landings import merge_trees
from lorewell.peers.peer import Peer
from lorewell.plurals import plural
from lorewell.store.layout import POLICY, SIGNERS
from lorewell.store.ops import FileChange
from lorewell.wiki.change_types import Request


@dataclass(frozen=True)
class Purge:
    """The ops of the accepted main that made `changes`, which no branch of the remote has now."""

    ops: set[str]
    changes: list[FileChange]


def find_purge(peer: Peer) -> Purge | None:
    """What the remote has dropped of the accepted main, or None if it has all of its content."""
    repository, old = peer.repository, peer.main
    if old is None or peer.fetched_main is None:
        return None
    there = {op for tip in peer.branches("").values() for op in repository.walk(tip, old)}
    kept = {c.new for op in there for c in peer.history.changes(peer.history.commit(op))}
    purge = Purge(set(), [])
    for commit in (each for each in peer.commits_not_at_remote(old) if not each.merged):
        for change in peer.history.changes(commit):
            if change.new and change.new not in kept and change.path not in (SIGNERS, POLICY):
                purge.ops.add(commit.op)
                purge.changes.append(change)
    return purge if purge.ops else None


def follow_purge(peer: Peer, purge: Purge, request: Request) -> list[str]:
    """Put this peer's own work on the new main, as one op. The old history stays here."""
    repository, wiki, new = peer.repository, peer.wiki, peer.fetched_main or ""
    backup = f"before-rewrite-{new[:12]}"
    intent = request.intent("sync", "own work, on a rewritten main")
    signing = (peer.identity, wiki.store.actor.person)
    notices = [
        f"Left out {plural(len(purge.ops), 'op')} that the remote no longer has. The old history "
        f"is on the local branch {backup}; `erase` removes a text from there too."
    ]
    with wiki.change() as transaction:
        head = repository.head or ""
        if any(repository.contains(head, op) for op in purge.ops):
            if repository.target(f"refs/heads/{backup}") is None:
                repository.git.references.create(f"refs/heads/{backup}", head)
            own = _own_work(peer, purge, head, request)
            rebased = repository.write_commit(new, own, intent, *signing) if own else new
            # The files first, as an ordinary op, so that moving the branch then changes none.
            notices += stage_tree(repository, transaction, peer.files_changed(head, rebased))
            transaction.commit(intent)
            repository.advance(repository.writable_branch(), repository.head, rebased)
    peer.accept(new)
    return notices


def _own_work(peer: Peer, purge: Purge, head: str, request: Request) -> dict[str, str | None]:
    """The files that differ from the new main's, once the purge is merged in like an edit."""
    repository, old, new = peer.repository, peer.main or "", peer.fetched_main or ""
    rewrite = peer.files_changed(old, new)
    as_edit = repository.write_commit(old, rewrite, request.intent("sync", ""), peer.identity, None)
    merged = merge_trees(peer, as_edit, head)
    # A clash keeps both sides, and a page that was edited here outlives its deletion.
    clashes = {clash.file(peer.wiki.layout) for clash in merged.clashes}
    on_main = repository.blobs_at(new, [*merged.files, *(change.path for change in purge.changes)])
    purged = {
        line
        for change in purge.changes
        for line in _lines(peer, change.new) - _lines(peer, on_main[change.path])
    }
    own: dict[str, str | None] = {}
    for path, blob in merged.files.items():
        if blob != on_main[path] and path not in (*clashes, SIGNERS, POLICY):
            unwanted = purged - _lines(peer, on_main[path])
            own[path] = _without(peer, blob, unwanted) if blob else None
    return own


def _lines(peer: Peer, blob: str | None) -> set[str]:
    """The lines of a blob that could give something away."""
    lines = split_lines(decode(peer.history.content(blob) or b"")[0])
    return {line.strip() for line in lines if any(map(str.isalnum, line))}


def _without(peer: Peer, blob: str, unwanted: set[str]) -> str | None:
    text, form = decode(peer.repository.read_blob(blob))
    kept = "".join(line for line in split_lines(text) if line.strip() not in unwanted)
    return peer.repository.write_blob(form.encode(kept)) if kept.strip() or not text else None
