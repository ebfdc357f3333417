"""Merging a branch, whose work may have reached main in a squash, a rebase or a proposal.

Git sees such a copy as new work, so a merge would bring every append a second time. To recognise
it, the branch's commits are ranked by their lines, and the likeliest are merged on trial to see
which one gives what main got.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise, takewhile

from lorewell.peers.ancestors import Ancestry, Landing
from lorewell.peers.line_changes import (
    Line,
    Lines,
    changed_lines,
    in_any_file,
    is_prose,
    shared,
    size,
)
from lorewell.peers.peer import Peer
from lorewell.peers.signers import main_line, without_operation
from lorewell.peers.tree_merge import TreeMerge, merge_from
from lorewell.store.history import Commit
from lorewell.store.layout import POLICY, SIGNERS
from lorewell.store.ops import FileChange

# A pull request may stay open while its branch takes in main this many times.
_SYNCS_BACK = 50
_TRIALS = 3
_BRANCH = re.compile(r"agent/[a-z0-9-]+-[0-9a-f]{8}(?:-[0-9a-f]+)+")
_OP_ADDRESS = re.compile(r"[^\s<>]+\+[a-z-]+@[^\s<>]+")


@dataclass(frozen=True)
class _Copy:
    """One commit of main, or the several that a rebase made of the branch's."""

    commits: list[Commit]
    before: str
    after: str
    is_rebased: bool


def merge_trees(peer: Peer, main: str, branch: str, *, keep_all: bool = False) -> TreeMerge:
    """Merge a branch with main. With `keep_all`, main's deletions are ignored."""
    search = _Search(peer, main, branch)
    search.find_recent()
    return merge_from(peer, *search.ancestry.ancestor(main, branch), branch, keep_all=keep_all)


def unmerged_commits(peer: Peer, branch: str) -> list[Commit]:
    """The commits of a branch that main holds neither as they are nor as a copy, newest first."""
    commits = list(peer.history.every(branch, since=peer.main))
    landing = _Search(peer, peer.main, branch).last_whole() if peer.main and commits else None
    if landing is None:
        return commits
    later = set(peer.repository.walk(branch, landing.original))
    return [commit for commit in commits if commit.op in later]


class _Search:
    def __init__(self, peer: Peer, main: str, branch: str):
        self._peer, self._repository, self._history = peer, peer.repository, peer.history
        self.ancestry, self._main, self._branch = Ancestry(peer), main, branch
        self._lines = cache(self._lines_between)
        self._lines_of = cache(self._lines_of_op)

    def find_recent(self) -> None:
        """Tell `ancestry` what main has taken from the branch since that last took in main."""
        news = self._copies(since=self._branch)
        if not news:
            return
        self._run(news, self._work(1))
        explained = {landing.after for landing in self.ancestry.landings if not landing.missing}
        older = self._work(_SYNCS_BACK)
        if len(older) > len(self._work(1)) and any(
            copy.after not in explained and self._resembles(copy, older) for copy in news
        ):
            self._run(self._copies(since=older[0].op), older)

    def last_whole(self) -> Landing | None:
        """The latest landing that left nothing out, even if the branch has taken it in since."""
        searched = 0
        for work in map(self._work, (2, 8, _SYNCS_BACK)):
            if len(work) > searched:
                self._run(self._copies(since=work[0].op), work)
            if whole := [landing for landing in self.ancestry.landings if not landing.missing]:
                return whole[-1]
            searched = len(work)
        return None

    def _work(self, syncs: int) -> list[Commit]:
        """The branch's commits that main lacks, oldest first, from that many merges back."""
        found = []
        for commit in self._unmerged:
            found.append(commit)
            if commit.merged:
                syncs -= 1
            if not syncs:
                break
        return found[::-1]

    def _copies(self, since: str) -> list[_Copy]:
        """Main's commits that may repeat others, oldest first."""
        gained = {c.op: c for c in self._history.every(self._main, since=since) if c.parent}
        single = [commit for commit in reversed(gained.values()) if not commit.merged]
        if not single:
            return []
        line = (commit.op for commit, _ in main_line(self._history, self._peer.main))
        news = set(self._repository.walk(self._peer.main or self._main, since))
        direct = set(takewhile(news.__contains__, line))
        found = [c for c in single if self._may_be_copy(c, is_direct=c.op in direct)]
        stamps = set(map(self._stamp, self._unmerged)) if found else set()
        copies: list[_Copy] = []
        for commit in found:
            commits, is_rebased = [commit], self._stamp(commit) in stamps
            follows_rebased = copies and copies[-1].is_rebased and copies[-1].after == commit.parent
            if is_rebased and follows_rebased:
                commits = [*copies.pop().commits, commit]
            copies.append(_Copy(commits, commits[0].parent or "", commit.op, is_rebased))
        return copies

    def _resembles(self, copy: _Copy, work: list[Commit]) -> bool:
        """Whether a copy shares any line with these commits."""
        got = in_any_file(self._lines(copy.before, copy.after))
        return any(shared(self._lines_of(c.op, c is work[0]), got) for c in work)

    def _run(self, copies: list[_Copy], work: list[Commit]) -> None:
        """Find the landings that explain these copies, in place of any found before."""
        landings = self.ancestry.landings
        landings.clear()
        # A copy can only be of what the branch had before it took that copy in.
        ends: dict[str, int] = {}
        merges = [(end, commit.op) for end, commit in enumerate(work) if commit.merged or not end]
        for (_, earlier), (end, merge) in pairwise(merges):
            ends = dict.fromkeys(self._repository.walk(merge, earlier), end) | ends
        start = 0
        for copy in copies:
            if landing := self._explain(copy, work[: ends.get(copy.after)], start):
                landings.append(landing)
                start = 1 + [commit.op for commit in work].index(landing.original)

    @cached_property
    def _pushed(self) -> dict[str, str]:
        return self._peer.remote_tips()

    @cached_property
    def _unmerged(self) -> list[Commit]:
        return list(self._history.every(self._branch, since=self._main))

    def _may_be_copy(self, commit: Commit, *, is_direct: bool) -> bool:
        operation = commit.intent.operation
        if self._repository.is_own_making(commit.op):
            return operation == "promote"
        return is_direct or operation != "commit"

    def _stamp(self, commit: Commit) -> tuple[str, int, str]:
        """What a rebase keeps of a commit."""
        return commit.author, self._repository.commit(commit.op).author.time, commit.intent.subject

    def _explain(self, copy: _Copy, work: list[Commit], start: int) -> Landing | None:
        repository = self._repository
        best, best_score = None, None
        for original in self._likeliest(copy, work, start):
            if self._is_of_another(copy, original):
                continue
            got = self._lines(copy.before, copy.after)
            if repository.contains(original, copy.before) and self._is_same(original, copy.after):
                expected = got
            else:
                expected = self._merged_lines(copy.before, original)
            both = shared(expected, got)
            score = 2 * size(both) - size(expected)
            is_better = best_score is None or score > best_score
            if both and is_better and self._is_enough(copy, both, expected, got):
                missing = {line: count - both.get(line, 0) for line, count in expected.items()}
                missing = {line: count for line, count in missing.items() if count}
                best, best_score = Landing(copy.before, copy.after, original, missing), score
                if expected == got:
                    break
        return best

    def _is_enough(self, copy: _Copy, both: Lines, expected: Lines, got: Lines) -> bool:
        """Whether a copy that a reviewer or a conflict may have changed is still the branch's."""
        if copy.is_rebased or both == expected == got:
            return True
        # Peers often learn the same fact or delete the same page, and those merge as one anyway.
        kind_of = self._peer.wiki.layout.kind_of
        added = (line for line, count in both.items() if count > 0)
        if not any(is_prose(line) and kind_of(line[0]) == "page" for line in added):
            return False
        is_most = 2 * size(both) > max(size(expected), size(got))
        return is_most or both == got or (both == expected and len(both) > 1)

    def _likeliest(self, copy: _Copy, work: list[Commit], start: int) -> Iterator[str]:
        """The commits at which the branch's work so far is most like the copy."""
        candidates = work[start:]
        same = [commit.op for commit in candidates if self._is_same(commit.op, copy.after)]
        yield from same[:1]
        if not candidates:
            return
        got = in_any_file(self._lines(copy.before, copy.after))
        so_far: Counter[Line] = Counter()
        distance, is_alike, ranked = 0, False, []
        for position, commit in enumerate(candidates):
            for line, count in self._lines_of(commit.op, commit is work[0]).items():
                wanted = got.get(line, 0)
                distance += abs(so_far[line] + count - wanted) - abs(so_far[line] - wanted)
                so_far[line] += count
                is_alike = is_alike or count * wanted > 0
            if is_alike and commit.op not in same[:1]:
                ranked.append((distance, position))
        yield from (candidates[position].op for _, position in sorted(ranked)[:_TRIALS])

    def _is_of_another(self, copy: _Copy, original: str) -> bool:
        """Whether a copy can't be of this commit. Two peers may well append the same words."""
        if copy.is_rebased:
            return False
        repository, pushed = self._repository, self._pushed
        (commit,) = copy.commits
        message = repository.commit(commit.op).raw_message.decode(errors="replace")
        said = f"{commit.author} {message}"
        if tips := [pushed[name] for name in _BRANCH.findall(said) if name in pushed]:
            return not any(repository.contains(tip, original) for tip in tips)
        authors = {without_operation(address) for address in _OP_ADDRESS.findall(said)}
        if authors and not any(without_operation(c.author) in authors for c in self._unmerged):
            return True
        is_pushed = any(repository.contains(tip, original) for tip in pushed.values())
        return not (is_pushed or repository.was_committed_here(commit.op))

    def _is_same(self, first: str, second: str) -> bool:
        return self._repository.commit(first).tree_id == self._repository.commit(second).tree_id

    def _merged_lines(self, main: str, original: str) -> Lines:
        files = self.ancestry.merge(main, original).files
        before = self._repository.blobs_at(main, list(files))
        changes = [FileChange(p, before[p], blob) for p, blob in files.items() if blob != before[p]]
        return changed_lines(self._repository, changes)

    def _lines_of_op(self, op: str, is_first: bool) -> Lines:
        """The lines that an op changed. A merge has none, but the first stands for all before."""
        commit = self._history.commit(op)
        if commit.merged and not is_first:
            return {}
        before = self._repository.merge_base(self._main, op) if commit.merged else commit.parent
        return in_any_file(self._lines_between(before, op))

    def _lines_between(self, old: str | None, new: str) -> Lines:
        changes = [c for c in self._repository.changes(old, new) if c.path not in (SIGNERS, POLICY)]
        return changed_lines(self._repository, changes)
