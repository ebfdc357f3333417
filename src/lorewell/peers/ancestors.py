"""The common ancestor of a merge, when main may hold some of the branch's work only as a copy."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce

from lorewell.peers.line_changes import Lines, changed_lines, shared, without_lines
from lorewell.peers.peer import Peer
from lorewell.peers.tree_merge import TreeMerge, merge_from
from lorewell.store.git_tools import run_git
from lorewell.store.ops import Intent

_STAND_IN = Intent("ancestor", "a merge that no branch holds")


@dataclass(frozen=True)
class Landing:
    """Main's taking in of a branch up to `original`, as a copy, between `before` and `after`.

    `missing` has the lines that a merge would have changed, and main didn't.
    """

    before: str
    after: str
    original: str
    missing: Lines = field(default_factory=dict)


class Ancestry:
    """Merges as if each landing had been a true merge. Its commits are in no branch."""

    def __init__(self, peer: Peer):
        self.landings: list[Landing] = []
        self._peer, self._repository = peer, peer.repository
        self._merges: dict[tuple[str, str], tuple[str | None, TreeMerge]] = {}

    def merge(self, main: str, branch: str) -> TreeMerge:
        """Merge a branch with main, from the ancestor that the landings so far give them."""
        return self._merge(main, branch)[1]

    def ancestor(self, main: str, branch: str) -> tuple[str | None, str]:
        """The ancestor, and a commit with main's files that descends from it."""
        landing = self._last_landing(main, branch)
        if landing:
            main = self._grafted(main, landing)
        store = self._peer.wiki.store
        arguments = ["merge-base", "--all", main, branch]
        bases = run_git(store.git_dir, store.root, arguments, capture=True).stdout.split()
        if len(bases) > 1:
            on_main = next((c.op for c in self._peer.history.commits(main) if c.op in bases), None)
            bases.sort(key=lambda op: (op != on_main, op))
        if landing and landing.missing:
            bases = [self._landed_part(landing) if op == landing.original else op for op in bases]
        # When a sync and a promotion crossed, there are two, and their merge stands in.
        return (reduce(self._joined, bases) if bases else None), main

    def _merge(self, main: str, branch: str) -> tuple[str | None, TreeMerge]:
        if (main, branch) not in self._merges:
            base, grafted = self.ancestor(main, branch)
            self._merges[main, branch] = base, merge_from(self._peer, base, grafted, branch)
        return self._merges[main, branch]

    def _joined(self, first: str, second: str) -> str:
        merged = self.merge(first, second)
        return self._commit([first, second], merged.files, merged.described(_STAND_IN))

    def _last_landing(self, main: str, branch: str) -> Landing | None:
        contains = self._repository.contains
        for landing in reversed(self.landings):
            if contains(main, landing.after) and contains(branch, landing.original):
                return None if contains(branch, landing.after) else landing
        return None

    def _grafted(self, main: str, landing: Landing) -> str:
        before, after = landing.before, landing.after
        intent = self.merge(before, landing.original).described(_STAND_IN)
        landed = self._peer.files_changed(before, after)
        merge = self._commit([before, landing.original], landed, intent)
        if main == after:
            return merge
        since = Intent("ancestor", "main", moves=self._peer.tracer.moves(after, main))
        return self._commit([merge, main], self._peer.files_changed(after, main), since)

    def _landed_part(self, landing: Landing) -> str:
        """The original less what main left out, which is then still the branch's to bring."""
        repository, original = self._repository, landing.original
        base, merged = self._merge(landing.before, original)
        came_from = {new: old for old, new in merged.peer_moves.items()}
        landed = {change.path for change in repository.changes(landing.before, landing.after)}
        added: dict[str, Counter[str]] = defaultdict(Counter)
        for (place, line), count in landing.missing.items():
            added[place][line] = max(count, 0)
        changes = {change.path: change for change in repository.changes(base, original)}
        files: dict[str, str | None] = {}
        for place, lines in added.items():
            change = changes.get(came_from.get(place, place))
            if change and change.new and place in landed:
                wanted = {(change.path, line): count for line, count in lines.items()}
                own = shared(wanted, changed_lines(repository, [change]))
                unwanted = Counter({line: count for (_, line), count in own.items()})
                data = without_lines(repository.read_blob(change.new), unwanted)
                files[change.path] = repository.write_blob(data)
            elif change:
                files[change.path] = change.old
        return self._commit([original], files, _STAND_IN)

    def _commit(
        self, parents: Sequence[str], files: Mapping[str, str | None], intent: Intent
    ) -> str:
        first, *others = parents
        identity = self._peer.identity
        return self._repository.write_commit(first, files, intent, identity, None, *others)
