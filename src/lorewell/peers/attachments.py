"""Making this clone's copies of files outside history follow the folders that peers have moved."""

import posixpath

from lorewell.notes.names import is_safe
from lorewell.peers.peer import Peer
from lorewell.store.transaction import Transaction


def follow_folder_moves(peer: Peer, transaction: Transaction, main: str, head: str) -> None:
    """Stage the moves of attachments and folders that `main` has and `head` lacks."""
    for commit in reversed(list(peer.history.every(main, since=head))):
        # A merge or a squash repeats other ops' moves, which may have been undone here since.
        if commit.intent.folders and not commit.merged and peer.repository.is_own_making(commit.op):
            moves = commit.intent.moves.items()
            transaction.move({old: new for old, new in moves if _can_follow(transaction, old, new)})
            transaction.move_folders(commit.intent.folders)


def _can_follow(transaction: Transaction, old: str, new: str) -> bool:
    """Whether a file may go along. A peer must never bring a private file into history so."""
    folder = transaction.folder
    if posixpath.basename(old) != posixpath.basename(new):
        return False
    for path in (old, new):
        if not is_safe(path) or folder.why_excluded(path) or folder.layout.is_versioned(path):
            return False
    is_staged = old in transaction.contents or new in transaction.contents
    return not is_staged and transaction.has(old) and transaction.is_free(new, leaving=old)
