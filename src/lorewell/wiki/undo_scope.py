"""What undoing an op or a run would reach, and the version that names exactly that."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lorewell.errors import StaleVersion
from lorewell.store.history import Commit, History, op_not_found
from lorewell.wiki.wiki import Wiki

_VERSION_CHARS = 12
_SHORTEST_VERSION = 6


@dataclass(frozen=True)
class RunPart:
    """A run's ops that still stand in one base, newest first, and the notes that they changed."""

    base: str
    ops: list[str]
    changed: list[str]


@dataclass(frozen=True)
class UndoScope:
    """What an undo would reach, the asked base first. Give `version` to `undo` as `expect`."""

    version: str
    bases: list[RunPart]
    out_of_reach: int  # further bases, which this caller may neither see nor change


class Target:
    """The ops that a name means in one base, newest first. `pending` ones are not yet undone."""

    def __init__(self, history: History, name: str):
        self.op = history.find_op(name)
        self.named = [self.op] if self.op else history.find_run(name)
        self.undone = history.undone() if self.named else {}
        ours = {commit.op for commit in self.named}
        # An op that the run itself undid is reverted after that undo is.
        self.pending = [c for c in self.named if self.undone.get(c.op, c.op) in ours]


def scope_of(wikis: Sequence[Wiki], name: str, out_of_reach: int) -> UndoScope:
    """What undoing an op or a run would reach in these bases."""
    targets = [Target(wiki.store.history, name) for wiki in wikis]
    if not targets[0].named:
        raise op_not_found(name)
    parts = [_part(wiki, target.pending) for wiki, target in zip(wikis, targets, strict=True)]
    return UndoScope(_version_of(targets), parts, out_of_reach)


def _version_of(targets: Iterable[Target]) -> str:
    """An op's id, or a hash of a run that changes when it gains an op or one is undone."""
    ops = []
    for target in targets:
        if target.op:
            return target.op.op[:_VERSION_CHARS]
        ops += [commit.op for commit in target.pending]
    return hashlib.sha256(" ".join(sorted(ops)).encode()).hexdigest()[:_VERSION_CHARS]


def check_reviewed(name: str, targets: Iterable[Target], expect: str | None) -> None:
    """Raise StaleVersion if the undo would reach other ops than `expect` stands for."""
    if expect is None:
        return
    version = _version_of(targets)
    if len(expect) < _SHORTEST_VERSION or not version.startswith(expect[:_VERSION_CHARS]):
        raise StaleVersion(
            f"{name} is not as it was reviewed: it is at version {version}, but "
            f"{expect[:64]!r} was expected. Nothing was changed.",
            "Look at its `diff` again, and expect the version that comes with it.",
            current_version=version,
        )


def _part(wiki: Wiki, commits: list[Commit]) -> RunPart:
    history = wiki.store.history
    paths = {change.path for commit in commits for change in history.changes(commit)}
    changed = sorted(map(wiki.layout.name_of, paths))
    return RunPart(wiki.name, [commit.op for commit in commits], changed)
