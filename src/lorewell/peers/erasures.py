"""Noticing that a trusted key has erased something at the remote."""

from collections.abc import Callable
from itertools import takewhile
from operator import attrgetter

from lorewell.peers.pins import pinned_creator
from lorewell.peers.remote import RemoteError
from lorewell.peers.signers import Trust, main_line
from lorewell.store.history import Commit, History
from lorewell.store.ops import ERASE
from lorewell.store.repository import Repository
from lorewell.store.rewritten import first_id, times_rewritten
from lorewell.store.signatures import key_on

TrustAt = Callable[[str | None], Trust]

UNDER_WAY = "erasing"
"""A folder in the history, which is there for as long as an erasure is unfinished."""


class ErasureAhead(RemoteError):
    """This clone must follow an erasure before it takes in or pushes anything."""

    code = "erasure_ahead"


def erasure_between(
    repository: Repository, trust_at: TrustAt, old: str | None, new: str | None
) -> str | None:
    """The newest record of an erasure on a new main that a clone of the old should follow."""
    if new is None or new == old or repository.head is None:
        return None
    arrived = set(repository.walk(new, old))
    line = (commit for commit, _ in main_line(History(repository), new))
    for commit in takewhile(lambda each: each.op in arrived, line):
        is_trusted = is_trusted_record(repository, trust_at, commit)
        if is_trusted and _continues(repository, trust_at, old, commit.op):
            return commit.op
    return None


def is_trusted_record(repository: Repository, trust_at: TrustAt, commit: Commit) -> bool:
    """Whether a commit records an erasure, and a key that was trusted before it signed it."""
    if commit.intent.operation != ERASE or not commit.parent:
        return False
    return key_on(repository, commit.op) in trust_at(commit.parent).signers


def is_on_old_history(repository: Repository, main: str | None, tip: str) -> bool:
    """Whether a branch has commits that an erasure has since rewritten on main."""
    if main is None:
        return False
    own = {first_id(repository, op) for op in repository.walk(tip, main)}
    rewritten = (op for op in repository.walk(main, tip) if times_rewritten(repository, op))
    return any(first_id(repository, op) in own for op in rewritten)


def same_trust(first: Trust, second: Trust) -> bool:
    """Whether two mains have the same signers and creator, by the same chain of seals."""
    parts = attrgetter("state", "creator", "signers")
    return parts(first) == parts(second)


def _continues(repository: Repository, trust_at: TrustAt, main: str | None, record: str) -> bool:
    """Whether the main that we accepted lies behind the record, with the same signers.

    Otherwise anybody could found a main of their own, and sign an erasure there.
    """
    if main is None:
        return pinned_creator(repository) in (None, trust_at(record).creator)
    wanted = first_id(repository, main)
    line = (commit.op for commit, _ in main_line(History(repository), record))
    ours = next((op for op in line if first_id(repository, op) == wanted), None)
    return ours is not None and same_trust(trust_at(ours), trust_at(main))
