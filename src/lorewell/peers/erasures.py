"""Noticing that a trusted key has erased something at the remote."""

from __future__ import annotations

from itertools import takewhile
from typing import TYPE_CHECKING

from lorewell.peers.pins import pinned_creator
from lorewell.peers.remote import RemoteError
from lorewell.peers.signers import Trust, main_line
from lorewell.store.history import Commit
from lorewell.store.ops import ERASE
from lorewell.store.rewritten import first_id, times_rewritten
from lorewell.store.signatures import key_on

if TYPE_CHECKING:
    from lorewell.peers.peer import Peer

UNDER_WAY = "erasing"
"""A folder in the history, which is there for as long as an erasure is unfinished."""


class ErasureAhead(RemoteError):
    """This clone must follow an erasure before it takes in or pushes anything."""

    code = "erasure_ahead"


def stop_at_erasure(peer: Peer) -> None:
    if (peer.wiki.store.state / UNDER_WAY).exists() or erasure_ahead(peer):
        raise ErasureAhead(
            "Something has been erased from this base, and this clone has yet to follow.",
            f"Run `lorewell sync {peer.wiki.meaning.reference}`.",
        )


def erasure_ahead(peer: Peer) -> str | None:
    """The newest record of an erasure on the fetched main that this clone should follow."""
    repository, old, new = peer.repository, peer.main, peer.fetched_main
    if new is None or new == old or repository.head is None:
        return None
    arrived = set(repository.walk(new, old))
    for commit, _ in takewhile(lambda each: each[0].op in arrived, main_line(peer.history, new)):
        if is_trusted_record(peer, commit) and _continues_ours(peer, commit.op):
            return commit.op
    return None


def is_trusted_record(peer: Peer, commit: Commit) -> bool:
    """Whether a commit records an erasure, and a key that was trusted before it signed it."""
    if commit.intent.operation != ERASE or not commit.parent:
        return False
    return key_on(peer.repository, commit.op) in peer.trust_at(commit.parent).signers


def is_on_old_history(peer: Peer, tip: str) -> bool:
    """Whether a branch has commits that an erasure has since rewritten on main."""
    repository, main = peer.repository, peer.main
    if main is None:
        return False
    own = {first_id(repository, op) for op in repository.walk(tip, main)}
    rewritten = (op for op in repository.walk(main, tip) if times_rewritten(repository, op))
    return any(first_id(repository, op) in own for op in rewritten)


def same_trust(first: Trust, second: Trust) -> bool:
    return all(
        getattr(first, part) == getattr(second, part) for part in ("state", "creator", "signers")
    )


def _continues_ours(peer: Peer, record: str) -> bool:
    """Whether the main that we accepted lies behind the record, with the same signers.

    Otherwise anybody could found a main of their own, and sign an erasure there.
    """
    if peer.main is None:
        return pinned_creator(peer.repository) in (None, peer.trust_at(record).creator)
    repository, wanted = peer.repository, first_id(peer.repository, peer.main)
    line = (commit.op for commit, _ in main_line(peer.history, record))
    ours = next((op for op in line if first_id(repository, op) == wanted), None)
    return ours is not None and same_trust(peer.trust_at(ours), peer.trust)
