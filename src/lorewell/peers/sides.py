"""What one side of a merge did since the common ancestor, with its moves recognised."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from lorewell.notes.names import is_safe
from lorewell.peers.squashed_moves import (
    is_squash,
    moves_of,
    overruled,
    pairs_by_lines,
    places_by_lines,
)
from lorewell.store.history import Commit, History
from lorewell.store.layout import POLICY, SIGNERS
from lorewell.store.repository import Repository

Moves = dict[str, str]


@dataclass(frozen=True)
class Side:
    """One side's changes. `files` has each path's blob or None, and a moved file's under both."""

    op: str
    files: dict[str, str | None]
    before: dict[str, str | None]
    moves: Moves
    unsafe: list[str]
    revived: frozenset[str] = frozenset()  # these are new files, even under a name in use before

    def place_of(self, path: str) -> tuple[str, str | None]:
        """Where a changed file of the ancestor is now, and its blob."""
        if path in self.moves:
            return self.moves[path], self.files[self.moves[path]]
        return path, None if path in self.arrived or path in self.revived else self.files[path]

    @cached_property
    def added(self) -> dict[str, str]:
        """The files that are new on this side, with their blobs."""
        return {
            path: blob
            for path, blob in self.files.items()
            if blob
            and path not in self.arrived
            and (not self.before[path] or path in self.moves or path in self.revived)
        }

    @cached_property
    def arrived(self) -> set[str]:
        """The paths that files were moved to."""
        return set(self.moves.values())


def read_side(tracer: "Tracer", base: str | None, op: str) -> Side:
    """What changed from `base` to `op`, but for unsafe names, the signers and the policy."""
    repository = tracer.repository
    changes = repository.changes(base, op)
    unsafe = [change.path for change in changes if change.new and not is_safe(change.path)]
    moves = tracer.moves(base, op) if base and changes else {}
    moves = {old: new for old, new in moves.items() if _is_merged(old) and _is_merged(new)}
    paths = [*filter(_is_merged, (change.path for change in changes)), *moves, *moves.values()]
    files, before = repository.blobs_at(op, paths), repository.blobs_at(base, paths)
    # An editor's move leaves no record but the unchanged content.
    twins: dict[str | None, list[str]] = defaultdict(list)
    for path in Side(op, files, before, moves, unsafe).added:
        twins[files[path]].append(path)
    for path, blob in files.items():
        if blob is None and path not in moves and len(twins[before[path]]) == 1:
            moves[path] = twins[before[path]].pop()
    return Side(op, files, before, moves, unsafe)


def revived_twice(tracer: "Tracer", base: str, main: Side, peer: Side) -> Moves:
    """Files that the ancestor lacks and both sides brought back, from main's path to the peer's."""
    if not (main.files and peer.files):
        return {}
    ours, theirs = tracer.revivals(base, main), tracer.revivals(base, peer)
    pairs = [(ours[birth], theirs[birth]) for birth in sorted(ours.keys() & theirs.keys())]
    # A squash doesn't say what it brought back, so the pages' lines decide.
    if theirs and tracer.has_squash(base, main.op):
        new = {path: blob for path, blob in main.added.items() if path not in dict(pairs)}
        unpaired = set(theirs.values()) - {other for _, other in pairs}
        revived = {path: peer.files[path] for path in unpaired}
        pairs += pairs_by_lines(tracer.repository, base, new, revived).items()
    # If one side has it as a new file, the other's has taken the name of a file that it deleted.
    return {path: other for path, other in pairs if path in main.added or other in peer.added}


def _is_merged(path: str) -> bool:
    return is_safe(path) and path not in (SIGNERS, POLICY)


class Tracer:
    """Finds where the ops have taken an ancestor's files. Names may be swapped or used again."""

    def __init__(self, repository: Repository):
        self.repository = repository
        # A search for squashes makes many trial merges, which all ask about the same commits.
        self._commit = cache(History(repository).commit)
        self._moves_of = cache(lambda op: moves_of(repository, self._commit(op)))
        self._traced = cache(self._trace)
        self._direct = cache(self._along_one_line)

    def moves(self, base: str, op: str) -> Moves:
        """Each file of `base` that has another path in `op`, with that path."""
        return dict(self._traced(base, op))

    def has_squash(self, base: str, op: str) -> bool:
        """Whether any commit between the two may stand for several ops."""
        return any(is_squash(self.repository, commit) for commit in self._since(base, op))

    def _since(self, base: str, op: str) -> list[Commit]:
        return [self._commit(each) for each in self.repository.walk(op, base)]

    def _trace(self, base: str, op: str) -> Moves:
        if not self.repository.contains(op, base):
            return self._since_crossing(self._commit(base), op)
        moves = dict(self._direct(base, op))
        # What was deleted on that line may have come back from another, under a new name.
        commits = self._since(base, op)
        for commit in commits:
            for path, place in commit.intent.revived.items():
                old = self._origin(base, commit, path, place)
                if old is None or self._follow(moves, old, op):
                    continue
                new = self._follow(self._direct(commit.op, op), place, op)
                is_taken = new in moves.values() or (
                    new and new not in moves and self.repository.blob_at(base, new)
                )
                if new and not is_taken:
                    moves[old] = new
        # A squash doesn't say what it brought back or replaced, so the pages' lines decide.
        if self.has_squash(base, op):
            return overruled(moves, places_by_lines(self.repository, base, op))
        return moves

    def revivals(self, base: str, side: Side) -> dict[tuple[str, str], str]:
        """The side's changed files that a merge had kept from deletion, by their births."""
        found: dict[tuple[str, str], str] = {}
        changed = side.files.keys() - side.arrived
        for commit in self._since(base, side.op):
            for path, place in commit.intent.revived.items():
                now = self._follow(self._direct(commit.op, side.op), place, side.op)
                if now not in changed:
                    continue
                for parent, edge in _edges(commit):
                    if edge.get(path, path) == place and self.repository.blob_at(parent, path):
                        found |= dict.fromkeys(self._births(parent, path), now or "")
        return found

    def _births(self, op: str, path: str) -> Iterator[tuple[str, str]]:
        """The ops that made a file, each with its path then. Two peers may have made one page."""
        seen, pending = {(op, path)}, [(op, path)]
        while pending:
            op, path = pending.pop()
            earlier = set()
            for parent, moves in _edges(self._commit(op)):
                came_from = dict.fromkeys(moves) | {new: old for old, new in moves.items()}
                if (old := came_from.get(path, path)) and self.repository.blob_at(parent, old):
                    earlier.add((parent, old))
            if not earlier:
                yield op, path
            pending += earlier - seen
            seen |= earlier

    def _origin(self, base: str, merge: Commit, path: str, place: str) -> str | None:
        """The path that a revived file has in `base`."""
        for parent, edge in _edges(merge):
            if edge.get(path, path) == place and self.repository.blob_at(parent, path):
                fork = self.repository.merge_base(base, parent) or parent
                back = {new: old for old, new in self._direct(fork, parent).items()}
                if then := self._follow(back, path, fork):
                    return self._follow(self._direct(fork, base), then, base)
        return None

    def _follow(self, moves: Moves, path: str, op: str) -> str | None:
        """A file's path after some moves, or None if it is gone by `op`, whoever has its name."""
        is_there = path not in moves.values() and self.repository.blob_at(op, path)
        return moves.get(path, path if is_there else None)

    def _along_one_line(self, base: str, op: str) -> Moves:
        came_from: dict[str, str | None] = {}
        for step in self._steps(base, op):
            arrived = {new: came_from.get(old, old) for old, new in step.items()}
            came_from |= dict.fromkeys(step) | arrived
        moves = {old: new for new, old in came_from.items() if old and old != new}
        was = self.repository.blobs_at(base, [*moves])
        now = self.repository.blobs_at(op, [*moves.values()])
        return {old: new for old, new in moves.items() if was[old] and now[new]}

    def _steps(self, base: str, op: str) -> list[Moves]:
        """The moves along one line from `base` to `op`. Each merge on it sums up its other side."""
        after: dict[str, Commit] = {}
        for commit in reversed(self._since(base, op)):
            if any(parent == base or parent in after for parent, _ in _edges(commit)):
                after[commit.op] = commit
        steps = []
        while last := after.get(op):
            op, moves = next(e for e in _edges(last) if e[0] == base or e[0] in after)
            if last.merged and last.intent.operation == "commit":  # git's merge records nothing
                other = next((parent for parent, _ in _edges(last) if parent != op), op)
                fork = self.repository.merge_base(op, other)
                moves = self._direct(fork, other) if fork else {}
            elif not last.merged:
                moves = self._moves_of(last.op)
            steps.append(moves)
        return steps[::-1]

    def _since_crossing(self, stand_in: Commit, op: str) -> Moves:
        """The moves since the merge of two ancestors, traced through those: no branch holds it."""
        moves: Moves = {}
        for parent, edge in reversed(_edges(stand_in)):
            for old, new in self.moves(parent, op).items():
                if old in edge or old not in edge.values():
                    moves[edge.get(old, old)] = new
        was = self.repository.blobs_at(stand_in.op, [*moves])
        came_from = {new: old for old, new in moves.items() if was[old] and old != new}
        return {old: new for new, old in came_from.items()}


def _edges(commit: Commit) -> list[tuple[str, Moves]]:
    """Each parent, with how its files move."""
    both = (commit.parent, dict(commit.intent.moves)), (commit.merged, commit.intent.incoming)
    return [(parent, moves) for parent, moves in both if parent]
