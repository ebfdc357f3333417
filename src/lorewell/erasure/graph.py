"""Every commit behind some refs, and which versions of files belong to one note."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from pygit2.enums import SortMode

from lorewell.progress import Progress
from lorewell.store.history import History
from lorewell.store.ops import FileChange
from lorewell.store.repository import Repository


class Version(NamedTuple):
    path: str
    blob: str


def ops_behind(repository: Repository, tips: Iterable[str], since: str | None = None) -> list[str]:
    """These commits and all their ancestors, parents first."""
    walker = repository.git.walk(None, SortMode.TOPOLOGICAL | SortMode.REVERSE)
    for tip in tips:
        walker.push(tip)
    if since:
        walker.hide(since)
    return [str(commit.id) for commit in walker]


class Graph:
    """The history behind some tips, parents first. `versions` gives each its first op."""

    def __init__(
        self,
        repository: Repository,
        tips: Iterable[str],
        progress: Progress,
        *,
        since: str | None = None,
    ):
        self.repository = repository
        self.commits = list(map(History(repository).commit, ops_behind(repository, tips, since)))
        self.changes: dict[str, list[FileChange]] = {}
        self.versions: dict[Version, str] = {}
        for done, commit in enumerate(self.commits, 1):
            progress("Reading history", done, len(self.commits))
            self.changes[commit.op] = repository.changes(commit.parent, commit.op)
            for change in self.changes[commit.op]:
                if change.new:
                    self.versions.setdefault(Version(change.path, change.new), commit.op)

    def lineage(self, seeds: Collection[Version]) -> set[Version]:
        """These versions, with every earlier and later one of the same files, across moves."""
        found, pending = set(seeds), list(seeds)
        while pending:
            fresh = self._neighbours[pending.pop()] - found
            found |= fresh
            pending += fresh
        return found

    @cached_property
    def _neighbours(self) -> defaultdict[Version, set[Version]]:
        neighbours: defaultdict[Version, set[Version]] = defaultdict(set)
        shared = self._shared_beginnings()
        for commit in self.commits:
            steps = _steps(self.changes[commit.op], dict(commit.intent.moves))
            if commit.merged:
                changes = self.repository.changes(commit.merged, commit.op)
                steps += _steps(changes, commit.intent.incoming)
            for before, after in steps:
                if before not in shared and after not in shared:
                    neighbours[before].add(after)
                    neighbours[after].add(before)
        return neighbours

    def _shared_beginnings(self) -> set[Version]:
        """Drafts, such as an empty Untitled.md, that were made anew after one was moved away."""
        shared = set()
        had: defaultdict[str, set[str]] = defaultdict(set)
        moved_away: dict[Version, str] = {}
        for commit in self.commits:
            moves = dict(commit.intent.moves)
            for path in moves:
                moved_away |= {Version(path, blob): commit.op for blob in had.pop(path, ())}
            for change in self.changes[commit.op]:
                version = Version(change.path, change.new or "")
                had[change.path].add(version.blob)
                is_new = not (change.old or commit.merged or change.path in moves.values())
                move = moved_away.get(version)
                if is_new and move and self.repository.git.descendant_of(commit.op, move):
                    shared.add(version)
        return shared


def _steps(changes: list[FileChange], moves: dict[str, str]) -> list[tuple[Version, Version]]:
    """Each file's version before an op, with its version after."""
    after = {change.path: change.new for change in changes}
    taken_over = set(moves.values())
    steps = []
    for change in changes:
        path = moves.get(change.path, change.path)
        is_replaced = change.path in taken_over and change.path not in moves
        if change.old and (blob := after.get(path)) and not is_replaced:
            steps.append((Version(change.path, change.old), Version(path, blob)))
    return steps
