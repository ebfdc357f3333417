"""Promotion: merging a peer's branch into main, by a person's word or under the policy."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from lorewell.errors import StaleVersion
from lorewell.facts.inbox import declared_conflicts
from lorewell.facts.pairs import Disagreement
from lorewell.index.retractions import RESTS_ON_RETRACTED
from lorewell.peers.audit import suspects
from lorewell.peers.checkout import unsafe_names
from lorewell.peers.erasures import is_on_old_history
from lorewell.peers.landings import merge_trees
from lorewell.peers.peer import Peer
from lorewell.peers.proposals import Proposal, promote_or_propose
from lorewell.peers.rejection import Rejections
from lorewell.peers.signers import has_promotions, without_operation
from lorewell.peers.tips import check_tip, is_tip
from lorewell.plurals import plural
from lorewell.progress import one_step
from lorewell.store.layout import POLICY, SIGNERS, Layout
from lorewell.upkeep.lint import Finding, lint
from lorewell.wiki import past, timeline
from lorewell.wiki.change_types import Request
from lorewell.wiki.timeline import FileDiff, Op
from lorewell.wiki.wiki import Wiki

_ATTACHMENT = re.compile(r"(?i)\.(?!md\b)[a-z][a-z0-9]{1,5}(#|$)")

Promoter = Literal["librarian", "person", "owner", "force"]
"""The librarian heeds the whole policy, a person or a branch's owner only that on signers."""


@dataclass(frozen=True)
class Promotion:
    """The review of a branch, in the state that `tip` names.

    `held` says why it can't go in, and `warnings` what a person may overrule.
    """

    branch: str
    ops: list[Op] = field(default_factory=list)
    files: list[FileDiff] = field(default_factory=list)
    conflicts: list[Disagreement] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    held: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    applied: bool = False
    op: str | None = None
    tip: str | None = None
    proposal: Proposal | None = None  # where it waits, if main takes only pull requests


def promote_all(
    peer: Peer, request: Request, *, apply: bool, tips: Sequence[str] | None = None
) -> list[Promotion]:
    """Promote as the librarian each branch that isn't rejected, or else those at `tips`."""
    rejections = Rejections(peer)
    chosen = peer.branches() if tips is None else _branches_at(peer, tips)
    requests = {
        name: replace(request, expect=None if tips is None else tip)
        for name, tip in chosen.items()
        if tips is not None or not rejections.unheeded(tip)
    }

    def attempt(name: str) -> Promotion:
        try:
            return promote_branch(peer, name, requests[name], apply=apply, by="librarian")
        except StaleVersion as moved:  # just now, when others may be in already
            return Promotion(name, held=[moved.message], tip=moved.current_version)

    results = {name: attempt(name) for name in requests}
    # A branch may rest on another's work, so those held back get a second look.
    if any(result.applied for result in results.values()):
        results |= {name: attempt(name) for name, result in results.items() if result.held}
    return [result for result in results.values() if result.files or result.held]


def _branches_at(peer: Peer, tips: Sequence[str]) -> dict[str, str]:
    branches = peer.branches()
    for expect in tips:
        if not any(is_tip(expect, tip) for tip in [*branches.values(), None]):
            raise StaleVersion(
                f"The branch that was reviewed at {expect[:12]} has moved. Nothing was changed.",
                "Review again with `promote --all`, and expect the tips that it shows.",
                current_version=None,
            )
    return {name: tip for name, tip in branches.items() if any(is_tip(e, tip) for e in tips)}


def promote_branch(
    peer: Peer, branch: str, request: Request, *, apply: bool, by: Promoter
) -> Promotion:
    """Review a branch, and with `apply` merge it into main if nothing holds it back.

    `request.expect` is the tip that was reviewed. It is checked again at each attempt.
    """
    result = Promotion(branch)

    def make() -> str | None:
        nonlocal result
        with one_step(peer.wiki.store.progress, f"Weighing {branch}"):
            result, op = _weigh(peer, branch, request, by)
        return op if apply and not result.held else None

    if apply:
        peer.check_trusted()
    op, proposal = promote_or_propose(peer, make)
    return replace(result, applied=op is not None, op=op, proposal=proposal)


def _weigh(peer: Peer, branch: str, request: Request, by: Promoter) -> tuple[Promotion, str | None]:
    """The account of a branch, and the merge commit that would take it in."""
    repository, main, tip = peer.repository, peer.main, peer.branches().get(branch)
    check_tip(branch, tip, request.expect)
    if tip is None or (main and repository.contains(main, tip)):
        return Promotion(branch, tip=tip), None
    if is_on_old_history(repository, main, tip):
        why = "It is from before an erasure, and would undo it. Its owner's next sync renews it."
        return Promotion(branch, held=[why], tip=tip), None
    # With no main yet, it starts empty.
    start = main or peer.commit_on_main({}, request.intent("trust", "the first signer"))
    merged = merge_trees(peer, start, tip)
    theirs = repository.blobs_at(start, list(merged.files))
    files = {path: blob for path, blob in merged.files.items() if blob != theirs[path]}
    if not files:
        return Promotion(branch, tip=tip), None
    intent = merged.described(request.intent("promote", branch))
    op = peer.commit_on_main(files, intent, merged=tip, parent=start)
    commits = list(peer.history.every(tip, since=main))
    rejections = Rejections(peer)
    own = [timeline.describe(commit) for commit in rejections.waiting_ops(tip)]
    diffs = timeline.file_diffs(peer.wiki, peer.history, peer.history.commit(op), None)
    result = Promotion(branch, own, [diff for diff in diffs if diff.id != SIGNERS], tip=tip)
    obstacles = result.warnings if by == "force" else result.held
    obstacles.extend(map(str, rejections.unheeded(tip)))
    policy = peer.trust.policy
    if policy.trusted_signers:
        doubts = Counter(
            (without_operation(s.author), s.detail, s.key if s.kind != "unsigned" else None)
            for s in suspects(peer, commits)
        )
        obstacles.extend(
            f"{plural(count, 'commit')} by {author}: {detail}" + (f" ({key})." if key else ".")
            for (author, detail, key), count in doubts.items()
        )
    changes = repository.changes(repository.merge_base(start, tip), tip)
    if any(
        c.path in (SIGNERS, POLICY) and c.new != repository.blob_at(start, c.path) for c in changes
    ):
        result.warnings.append("Its changes to the signers or the policy are ignored.")
    result.warnings.extend(unsafe_names(merged.unsafe))
    if by != "owner":
        objections = _objections(peer, result, start, op, merged.main_moves)
        (result.held if by == "librarian" else result.warnings).extend(objections)
    return result, op


def _is_to_attachment(finding: Finding, layout: Layout) -> bool:
    """Whether a broken link is to a plain folder's image or the like, which no history has."""
    is_file = _ATTACHMENT.search(finding.target)
    return finding.kind == "broken_link" and bool(is_file) and not layout.pages


def _retracted_sources(wiki: Wiki) -> set[str]:
    paths = wiki.index.use(lambda catalog: wiki.index.retractions(catalog).sources)
    return set(map(wiki.layout.id_of, paths))


def _objections(
    peer: Peer, result: Promotion, main: str, op: str, moves: dict[str, str]
) -> list[str]:
    layout, policy, objections = peer.wiki.layout, peer.trust.policy, []
    moved = {layout.id_of(old): layout.id_of(new) for old, new in moves.items()}
    states, retracted = [], []
    for commit in map(peer.history.commit, (main, op)):
        with past.wiki_at(peer.wiki, commit, "review") as then:
            states.append((lint(then) if policy.no_new_findings else [], declared_conflicts(then)))
            retracted.append(_retracted_sources(then))
    # The flags that the branch's own retractions bring are no fault of it.
    excused = {(RESTS_ON_RETRACTED, source) for source in retracted[1] - retracted[0]}
    (old_findings, old_conflicts), (findings, conflicts) = states
    known = {(f.kind, moved.get(f.page, f.page), f.target) for f in old_findings}
    result.findings.extend(
        f
        for f in findings
        if (f.kind, f.page, f.target) not in known
        and f.kind not in policy.ignored_findings
        and (f.kind, f.target) not in excused
        and not _is_to_attachment(f, layout)
    )
    known_conflicts = {conflict.id for conflict in old_conflicts}
    result.conflicts.extend(c for c in conflicts if c.id not in known_conflicts)
    # What a base had before it was shared is where the policy starts from.
    if result.findings and has_promotions(peer.history, main):
        named = "; ".join(f"{f.kind} in {f.page} {f.target}".strip() for f in result.findings[:5])
        objections.append(f"It adds {plural(len(result.findings), 'lint finding')}: {named}.")
    # A pair that is only queued for review is no disagreement yet.
    disputes = [conflict for conflict in result.conflicts if conflict.kind != "review"]
    if disputes and policy.no_open_conflicts:
        named = ", ".join(dict.fromkeys(conflict.sides[0].id for conflict in disputes[:5]))
        brought = plural(len(disputes), "open conflict")
        objections.append(f"It brings {brought}, in {named}; the peer can resolve them.")
    deleted = [
        d for d in result.files if d.status == "deleted" and not d.id.startswith(layout.conflicts)
    ]
    if len(deleted) > policy.max_deletions:
        objections.append(f"It deletes {len(deleted)} files; the cap is {policy.max_deletions}.")
    return objections
