"""Undoing an op or a run, as a new op that keeps later work."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

from lorewell.errors import Refused
from lorewell.index.catalog import Catalog
from lorewell.store import runs
from lorewell.store.history import op_not_found
from lorewell.store.ops import BASELINE, ERASE, UNDO, Intent
from lorewell.store.transaction import Transaction
from lorewell.wiki.reverting import Reverter
from lorewell.wiki.wiki import Wiki


@dataclass(frozen=True)
class Undone:
    """`op` is the new op. A run that spanned bases has one in each, listed in `bases`."""

    op: str
    undone: list[str]
    changed: list[str]
    run: str | None = None  # undo this to bring a whole run back
    bases: dict[str, str] = field(default_factory=dict)


def undo(wikis: Sequence[Wiki], name: str, run: str | None, reason: str | None) -> Undone:
    """Revert `name` in all of these bases or in none. The first is the one that was asked."""
    name = _as_shown(wikis[0], name)
    with ExitStack() as stack:
        reversals = []
        # One order of locking everywhere, so that two undos can't wait for each other.
        for wiki in sorted(wikis, key=lambda wiki: wiki.store.root):
            if wiki.store.state.is_dir():
                reversals.append(_Reversal(wiki, stack.enter_context(wiki.change()), name))
        _check_pending(reversals, name)
        for reversal in reversals:
            reversal.wiki.index.use(reversal.stage)
        reversals = [reversal for reversal in reversals if reversal.transaction.changed]
        if not reversals:
            raise Refused(
                f"Later changes have already reversed all that {name} did.",
                "There is nothing left to undo.",
                code="already_undone",
            )
        reversals.sort(key=lambda reversal: reversal.wiki is not wikis[0])
        run = run or (runs.new_run(UNDO) if len(reversals) > 1 else None)
        changed = [r.wiki.layout.id_of(path) for r in reversals for path in r.transaction.changed]
        ops = [(reversal.wiki.name, reversal.commit(run, reason)) for reversal in reversals]
    undone = [commit.op for reversal in reversals for commit in reversal.pending]
    return Undone(ops[0][1], undone, changed, run, dict(ops))


def _as_shown(wiki: Wiki, name: str) -> str:
    """The op that `history` has at `HEAD~N`. Locking would first put outside edits on top of it."""
    if not (name.startswith("HEAD") and wiki.store.state.is_dir()):
        return name
    commit = wiki.store.history.find_op(name)
    if commit is None and name.partition("~")[0] == "HEAD":
        raise op_not_found(name)
    return commit.op if commit else name


def _check_pending(reversals: list["_Reversal"], name: str) -> None:
    if not any(reversal.named for reversal in reversals):
        raise op_not_found(name)
    if not any(reversal.pending for reversal in reversals):
        by = next(r.undone[commit.op] for r in reversals for commit in r.named)
        raise Refused(
            f"{name} was already undone, by op {by[:12]}.",
            f"To bring it back, undo {by[:12]}.",
            code="already_undone",
        )


class _Reversal:
    """The undoing of some ops in one base."""

    def __init__(self, wiki: Wiki, transaction: Transaction, name: str):
        self.wiki = wiki
        self.transaction = transaction
        self._name = name
        self._history = wiki.store.history
        self._op = self._history.find_op(name)
        self.named = [self._op] if self._op else self._history.find_run(name)
        self.undone = self._history.undone()
        ours = {commit.op for commit in self.named}
        # An op that the run itself undid is reverted after that undo is.
        self.pending = [c for c in self.named if self.undone.get(c.op, c.op) in ours]

    def stage(self, catalog: Catalog) -> None:
        self.transaction.reset()  # a damaged index makes this run twice
        pending = {commit.op for commit in self.pending}
        for commit in self.pending:
            if commit.intent.operation == ERASE:
                raise Refused(
                    f"Op {commit.op[:12]} is an erasure, which can't be undone.",
                    "What it removed is nowhere in history. Write it again, if you have it.",
                    code="erased",
                )
            if commit.parent is None or commit.intent.operation == BASELINE:
                raise Refused(
                    f"Op {commit.op[:12]} is the baseline: the files before any change.",
                    "It can't be undone. Undo the ops after it instead.",
                    code="baseline",
                )
        since = self._history.since(self.pending[-1].parent) if pending else []
        places = {commit.op: position for position, commit in enumerate(since)}
        for commit in self.pending:
            after = (
                since[: places[commit.op]]
                if commit.op in places
                else self._history.since(commit.op)
            )
            later = [each for each in reversed(after) if each.op not in pending]
            Reverter(self.wiki, catalog, self.transaction, commit, later, self.undone).stage()

    def commit(self, run: str | None, reason: str | None) -> str:
        what = f"run {self._name}"
        if self._op:
            what = f"{self._op.intent.operation} {self._op.intent.subject}"[:200]
        undoes = tuple(commit.op for commit in self.pending)
        return self.transaction.commit(Intent(UNDO, what, run, reason, undoes)) or ""
