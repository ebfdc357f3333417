"""What the ops that stay have done to each path since an op that is being undone."""

from collections.abc import Collection, Iterator

from lorewell.store.history import Commit, History

# These never remove a file, which spares comparing their trees.
_ONLY_WRITING = ("write", "append", "edit")


class LaterOps:
    """The later ops' moves and deletions. Adding them newest first reads each op once."""

    def __init__(self, history: History, undone: Collection[str]):
        self.moves: dict[str, str] = {}  # where they have taken each page in all
        self._history = history
        self._undone = undone
        self._deleted: set[str] = set()
        self._unread: list[Commit] = []

    def add_earlier(self, commit: Commit) -> None:
        """Take in an op that came before all those added so far."""
        moves = commit.intent.moves
        ends = {old: self.moves.get(new, new) for old, new in moves.items()}
        for path in (*moves, *moves.values()):
            self.moves.pop(path, None)
        self.moves |= {old: end for old, end in ends.items() if old != end}
        self._unread.append(commit)

    def deleted(self, path: str) -> bool:
        """Whether one that stands has deleted the file that was at `path` before them all."""
        for commit in self._unread:
            self._deleted.update(self._removed_by(commit))
            moves = commit.intent.moves
            doomed = [old for old, new in moves.items() if new in self._deleted]
            self._deleted.difference_update(moves)
            self._deleted.update(doomed)
        self._unread = []
        return path in self._deleted

    def _removed_by(self, commit: Commit) -> Iterator[str]:
        stands = commit.op not in self._undone and not commit.intent.undoes
        if stands and commit.intent.operation not in _ONLY_WRITING:
            yield from (change.path for change in self._history.changes(commit) if not change.new)


def with_later_ops(
    history: History, pending: list[Commit], undone: Collection[str]
) -> Iterator[tuple[Commit, LaterOps]]:
    """Each pending op, newest first, with the others after it. Use each before taking the next."""
    leaving = {commit.op for commit in pending}
    since = history.since(pending[-1].parent) if pending else []
    places = {commit.op: place for place, commit in enumerate(since)}
    later, taken = LaterOps(history, undone), 0
    aside: tuple[Commit, LaterOps] | None = None

    def extended(ops: LaterOps, commits: list[Commit]) -> LaterOps:
        for commit in commits:
            if commit.op not in leaving:
                ops.add_earlier(commit)
        return ops

    for commit in pending:
        place = places.get(commit.op, -1)
        if place >= taken:
            yield commit, extended(later, since[taken:place])
            taken = place
            continue
        # Another peer's op is off this line. An unbroken series of them has the same later ops.
        if aside and aside[0].parent == commit.op and not aside[0].merged:
            aside = commit, aside[1]
        else:
            aside = commit, extended(LaterOps(history, undone), history.since(commit.op))
        yield aside
