"""Undoing an op or a run, as a new op that keeps later work."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from lorewell.errors import NotFound, Refused
from lorewell.index.catalog import Catalog
from lorewell.store import runs
from lorewell.store.history import op_not_found
from lorewell.store.ids import Twins
from lorewell.store.ops import BASELINE, ERASE, UNDO, Intent
from lorewell.store.transaction import Transaction
from lorewell.wiki.later_ops import with_later_ops
from lorewell.wiki.revert import Reverter
from lorewell.wiki.staged_links import StagedLinks
from lorewell.wiki.undo_scope import Target, check_reviewed
from lorewell.wiki.wiki import Wiki


@dataclass(frozen=True)
class Undone:
    """What an undo did. `op` is the new op, and a run across bases has one in each of `bases`."""

    op: str
    undone: list[str]
    changed: list[str]
    run: str | None = None  # undo this to bring a whole run back
    bases: dict[str, str] = field(default_factory=dict)
    changed_in: dict[str, list[str]] = field(default_factory=dict)  # `changed`, by base


def undo(
    wikis: Sequence[Wiki], name: str, expect: str | None, run: str | None, reason: str | None
) -> Undone:
    """Revert `name` in all of these bases or in none. The first is the one that was asked."""
    with _staged(wikis, name, expect) as reversals:
        run = run or (runs.new_run(UNDO) if len(reversals) > 1 else None)
        changed_in = {reversal.wiki.name: reversal.changed() for reversal in reversals}
        ops = [(reversal.wiki.name, reversal.commit(run, reason)) for reversal in reversals]
    undone = [commit.op for reversal in reversals for commit in reversal.target.pending]
    changed = [note_id for note_ids in changed_in.values() for note_id in note_ids]
    return Undone(ops[0][1], undone, changed, run, dict(ops), changed_in)


def check(wikis: Sequence[Wiki], name: str) -> None:
    """Raise what `undo` would raise, and revert nothing."""
    with _staged(wikis, name, None):
        pass


@contextmanager
def _staged(wikis: Sequence[Wiki], given: str, expect: str | None) -> Iterator[list["_Reversal"]]:
    """Lock the bases, and give the reversals that change something, ready to commit."""
    name = _as_shown(wikis[0], given)
    if len(wikis) > 1 and not wikis[0].store.history.find_run(name):
        others = ", ".join(wiki.name for wiki in wikis[1:])
        raise NotFound(
            f"The run {name} changed nothing in {wikis[0].name}, only in {others}.",
            "To undo it, name a base that it changed.",
            code="op_not_found",
        )
    with ExitStack() as stack:
        reversals = []
        # One order of locking everywhere, so that two undos can't wait for each other.
        for wiki in sorted(wikis, key=lambda wiki: wiki.store.root):
            if wiki.store.state.is_dir():
                reversals.append(_Reversal(wiki, stack.enter_context(wiki.change()), name))
        targets = [reversal.target for reversal in reversals]
        _check_pending(targets, name)
        check_reviewed(given, targets, expect)
        for reversal in reversals:
            reversal.wiki.index.use(reversal.stage)
        reversals = [reversal for reversal in reversals if not reversal.transaction.is_empty]
        if not reversals:
            raise Refused(
                f"Later changes have already reversed all that {name} did.",
                "There is nothing left to undo.",
                code="already_undone",
            )
        yield sorted(reversals, key=lambda reversal: reversal.wiki is not wikis[0])


def _as_shown(wiki: Wiki, name: str) -> str:
    """The op that `history` has at `HEAD~N`. Locking would first put outside edits on top of it."""
    if not (name.startswith("HEAD") and wiki.store.state.is_dir()):
        return name
    commit = wiki.store.history.find_op(name)
    if commit is None and name.partition("~")[0] == "HEAD":
        raise op_not_found(name)
    return commit.op if commit else name


def _check_pending(targets: list[Target], name: str) -> None:
    if not any(target.named for target in targets):
        raise op_not_found(name)
    if not any(target.pending for target in targets):
        by = next(target.undone[commit.op] for target in targets for commit in target.named)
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
        self.target = Target(self._history, name)

    def stage(self, catalog: Catalog) -> None:
        """Stage the reverse of each pending op, newest first."""
        self.transaction.reset()  # a damaged index makes this run twice
        for commit in self.target.pending:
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
        links, twins = StagedLinks(catalog, self.transaction), Twins(self.wiki.folder)
        for commit, later in with_later_ops(self._history, self.target.pending, self.target.undone):
            Reverter(self.wiki, links, self.transaction, commit, later, twins).stage()

    def changed(self) -> list[str]:
        """The names of the files that change, under their old and their new paths."""
        renamed = self.transaction.renamed
        paths = [*self.transaction.changed, *renamed, *renamed.values()]
        return list(map(self.wiki.layout.id_of, paths))

    def commit(self, run: str | None, reason: str | None) -> str:
        what = f"run {self._name}"
        if op := self.target.op:
            what = f"{op.intent.operation} {op.intent.subject}"[:200]
        undoes = tuple(commit.op for commit in self.target.pending)
        return self.transaction.commit(Intent(UNDO, what, run, reason, undoes)) or ""
