"""Pushing a change as a branch for a pull request, where main is protected."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from lorewell.errors import Conflict
from lorewell.peers.peer import Peer
from lorewell.peers.remote import FETCHED, Declined, shown
from lorewell.peers.seals import read_seal
from lorewell.peers.signers import Trust, main_line
from lorewell.store.history import Commit
from lorewell.store.ops import Intent
from lorewell.store.signatures import key_hash

_PREFIX = "proposal/"


@dataclass(frozen=True)
class Proposal:
    """A branch on the remote that waits to be merged into main."""

    branch: str
    next_step: str


def promote_or_propose(
    peer: Peer, make: Callable[[], str | None]
) -> tuple[str | None, Proposal | None]:
    """Put the merge that `make` builds on main, or else on the proposal for its branch."""
    made: list[str | None] = []

    def remembered() -> str | None:
        made.append(make())
        return made[-1]

    try:
        return peer.extend_main(remembered), None
    except Declined:
        merge = peer.history.commit(made[-1] or "")
    name = _PREFIX + merge.intent.subject.removeprefix("agent/")
    name = _standing_proposal(peer, name, merge) or _put(peer, name, _for_host(peer, merge))
    later = "If main changes first and they conflict, promote again."
    return None, Proposal(name, f"{_next_step(peer, name)} {later}")


def propose_trust(
    peer: Peer, changed: Callable[[Trust], Mapping[str, str] | None], intent: Intent
) -> Proposal:
    """Add a change of the signers or the policy to those of this key's that are waiting.

    Each seal follows one state, so of two separate proposals only the first could count.
    """
    name, main = _trust_branch(peer), peer.trust
    tip = peer.repository.target(FETCHED + name)
    waiting = peer.trust_at(tip)
    seal = read_seal(waiting.texts)
    if seal and seal.key == peer.identity.public_key and main.state in seal.after:
        parent, trust, after = tip, waiting, [*seal.after, seal.state]
    else:
        parent, trust, after = peer.main, main, [main.state]
    if (texts := changed(trust)) is not None:
        files = peer.sealed_files({**trust.texts, **texts}, after)
        parent = peer.commit_on_main(files, intent, parent=parent)
        name = _put(peer, name, parent)
    held = [
        commit.intent.subject
        for commit in peer.history.every(parent, since=peer.main)
        if commit.intent.operation == "trust"
    ]
    return Proposal(name, f"{_next_step(peer, name)} It holds: {'; '.join(reversed(held))}.")


def founding_step(peer: Peer) -> str | None:
    """What to do about a main that this key was not let to make."""
    name = _trust_branch(peer)
    return _next_step(peer, name) if peer.repository.target(FETCHED + name) else None


def _trust_branch(peer: Peer) -> str:
    return f"{_PREFIX}trust-{key_hash(peer.identity.public_key)}-{peer.trust.state[:6]}"


def _next_step(peer: Peer, name: str) -> str:
    start = f"{shown(peer.url or '')} takes no push to main, so this waits on the branch {name}."
    if peer.main is None:
        return f"{start} Have the host's administrator create main from that branch, then sync."
    return f"{start} Open a pull request from it into main, merge that, then sync."


def _standing_proposal(peer: Peer, name: str, merge: Commit) -> str | None:
    """An open proposal that makes the same change, and so needn't be pushed again."""
    repository, main, wanted = peer.repository, peer.main, peer.history.changes(merge)
    for branch, tip in peer.branches(name).items():
        old = peer.history.commit(tip)
        is_open = main is None or (
            old.parent
            and repository.contains(main, old.parent)
            and not repository.contains(main, old.op)
        )
        if is_open and peer.history.changes(old) == wanted:
            return branch
    return None


def _for_host(peer: Peer, merge: Commit) -> str:
    """The merge, which brings the branch's history along, or else one commit with its files.

    A rebase leaves out a merge and replays the ops, and git can't do that as we do.
    """
    if _host_keeps_merges(peer) or _can_be_replayed(peer, merge):
        return merge.op
    files = peer.files_changed(merge.parent, merge.op)
    return peer.commit_on_main(files, replace(merge.intent, incoming={}), parent=merge.parent)


def _host_keeps_merges(peer: Peer) -> bool:
    """Whether the last pull request went in by a merge commit. With no main, none is needed."""
    line = (commit for commit, _ in main_line(peer.history, peer.main))
    last = next((commit for commit in line if not peer.repository.is_own_making(commit.op)), None)
    return peer.main is None or bool(last and last.merged)


def _can_be_replayed(peer: Peer, merge: Commit) -> bool:
    """Whether the ops, applied to main one by one, each find their files as they had them."""
    files: dict[str, str | None] = {}
    for commit in reversed(list(peer.history.every(merge.merged, since=merge.parent))):
        changes = [] if commit.merged else peer.history.changes(commit)
        on_main = peer.repository.blobs_at(merge.parent, [change.path for change in changes])
        if any(files.get(change.path, on_main[change.path]) != change.old for change in changes):
            return False
        files |= {change.path: change.new for change in changes}
    paths = [*files, *(change.path for change in peer.history.changes(merge))]
    replayed = peer.repository.blobs_at(merge.parent, paths) | files
    return replayed == peer.repository.blobs_at(merge.op, paths)


def _put(peer: Peer, name: str, op: str) -> str:
    """Push a proposal, and return its name: the usual one if it can, so a pull request follows."""
    repository, old = peer.repository, peer.repository.target(FETCHED + name)
    if old is None or repository.contains(op, old):
        if peer.push(op, name):
            return name
    elif repository.is_own_making(old):  # and so holds nothing that a reviewer added
        with suppress(Declined):
            if peer.remote.replace({f"refs/heads/{name}": (old, op)}):
                repository.git.references.create(FETCHED + name, op, force=True)
                return name
    name = f"{name}-{op[:8]}"
    if not peer.push(op, name):
        raise Conflict(
            f"The branch {name} is locked at the remote.", "Try again.", code="main_busy"
        )
    return name
