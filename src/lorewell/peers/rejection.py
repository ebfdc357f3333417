"""Rejecting a branch's work, and finding the rejections that still stand.

A rejection is a signed merge of the branch that keeps main's files. It gets a branch of its own,
so main needn't be writable and the work is kept. The owner's sync merges it as it does main, which
takes out the rejected work and leaves what was written later.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from lorewell import clock
from lorewell.errors import Conflict, Refused
from lorewell.peers.erasures import is_on_old_history
from lorewell.peers.landings import merge_trees, unmerged_commits
from lorewell.peers.peer import Peer
from lorewell.peers.signers import without_operation
from lorewell.peers.tips import check_tip
from lorewell.plurals import plural
from lorewell.store.history import Commit
from lorewell.wiki.change_types import Request

REJECTED = "rejected/"
_REJECT = "reject"


@dataclass(frozen=True)
class Rejection:
    """The rejection of a branch's `ops` up to `tip`, which the remote keeps in `kept_in`.

    With `is_whole_base`, they start with the owner's own baseline, and stay in its folder.
    """

    branch: str
    tip: str
    ops: list[str]
    by: str
    time: str
    reason: str | None
    kept_in: str
    op: str
    is_whole_base: bool = False

    def __str__(self) -> str:
        why = f": {self.reason.rstrip('.')}" if self.reason else ""
        return f"{self.by} rejected {plural(len(self.ops), 'op')} of {self.branch}{why}."


def reject_branch(peer: Peer, branch: str, request: Request) -> Rejection:
    """Reject a branch's waiting work. `request.expect` is the tip that was reviewed."""
    peer.check_trusted()
    main, tip = peer.main, peer.branches()[branch]
    check_tip(branch, tip, request.expect)
    rejections = Rejections(peer)
    if already := next((each for each in rejections.unheeded(tip) if each.tip == tip), None):
        return already
    if main is None or not rejections.waiting_ops(tip):
        raise Refused(
            f"{branch} has nothing waiting for review.",
            "What main already has can be taken back with `undo`.",
            code="nothing_to_reject",
        )
    if is_on_old_history(peer.repository, main, tip):
        raise Conflict(
            f"{branch} is from before an erasure. Nothing was changed.",
            "Its owner's next sync renews it; reject it then.",
        )
    intent = replace(request.intent(_REJECT, branch), incoming=_moves_back(peer, main, tip))
    op = peer.commit_on_main({}, intent, merged=tip)
    name = f"{REJECTED}{branch.removeprefix('agent/').replace('/', '-')}-{tip[:12]}"
    if not peer.push(op, name):
        raise Conflict(
            f"The remote already has a branch {name}. Nothing was changed.",
            "Somebody else may just have rejected it: see `peers`. If not, delete that branch.",
        )
    return _describe(name, peer.history.commit(op), rejections.waiting_ops(tip))


class Rejections:
    """The trusted signers' rejections, as last fetched. One ends if main takes the work."""

    def __init__(self, peer: Peer):
        self._peer = peer
        self._standing = list(self._find())

    def unheeded(self, tip: str) -> list[Rejection]:
        """The rejections whose work a branch still holds, the oldest first."""
        contains = self._peer.repository.contains
        found = [r for r in self._standing if contains(tip, r.tip) and not contains(tip, r.op)]
        found.sort(key=lambda rejection: len(rejection.ops))
        return [rejection for rejection in map(self._less_copied, found) if rejection.ops]

    def waiting_ops(self, tip: str) -> list[Commit]:
        """A branch's own ops that main lacks, but for rejected ones that it has given up."""
        contains = self._peer.repository.contains
        dropped = {op for each in self._standing if contains(tip, each.op) for op in each.ops}
        commits = unmerged_commits(self._peer, tip)
        return [commit for commit in commits if not commit.merged and commit.op not in dropped]

    def _less_copied(self, rejection: Rejection) -> Rejection:
        """A rejection without the ops that main has as a squash or a rebase."""
        left = {commit.op: commit for commit in unmerged_commits(self._peer, rejection.tip)}
        ops = [op for op in rejection.ops if op in left]
        return replace(rejection, ops=ops, is_whole_base=any(not left[op].parent for op in ops))

    def _find(self) -> Iterator[Rejection]:
        peer, repository, main = self._peer, self._peer.repository, self._peer.main
        for name, tip in peer.branches(REJECTED).items():
            commit = peer.history.commit(tip)
            if not (main and commit.parent and commit.merged):
                continue
            if commit.intent.operation != _REJECT or repository.contains(main, commit.merged):
                continue
            is_trusted = peer.signer_of(commit.op) in peer.trust.signers
            # It must bring nothing of its own, since its owner merges it unreviewed.
            is_empty = not repository.changes(commit.parent, commit.op)
            if is_trusted and is_empty and repository.contains(main, commit.parent):
                yield _describe(name, commit, _ops_of(peer, commit))


def _ops_of(peer: Peer, rejection: Commit) -> list[Commit]:
    """The ops that a commit rejects, without those that an earlier rejection took out."""
    commits = list(peer.history.every(rejection.merged, since=rejection.parent))
    earlier = next((c for c in commits if c.merged and c.intent.operation == _REJECT), None)
    older = peer.history.every(earlier.op, since=rejection.parent) if earlier else ()
    dropped = {commit.op for commit in older}
    return [commit for commit in commits if not commit.merged and commit.op not in dropped]


def _describe(name: str, commit: Commit, ops: list[Commit]) -> Rejection:
    return Rejection(
        branch=commit.intent.subject,
        tip=commit.merged or "",
        ops=[each.op for each in ops],
        by=without_operation(commit.author),
        time=clock.timestamp(commit.time),
        reason=commit.intent.reason,
        kept_in=name,
        op=commit.op,
        is_whole_base=any(each.parent is None for each in ops),
    )


def _moves_back(peer: Peer, main: str, tip: str) -> dict[str, str]:
    """The moves from the branch's names for files to main's, so that later edits follow them."""
    merged = merge_trees(peer, main, tip)
    on_branch = {place: path for path, place in merged.peer_moves.items()}
    on_main = {place: path for path, place in merged.main_moves.items()}
    moves = {
        on_branch.get(place, place): on_main.get(place, place) for place in on_branch | on_main
    }
    exists = peer.repository.blobs_at(main, list(moves.values()))
    return {old: new for old, new in moves.items() if old != new and exists[new]}
