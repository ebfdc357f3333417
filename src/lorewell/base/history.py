"""`Base`'s methods for history and undo. Their modules load at the first call."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from lorewell.base.opened import Opened, wiki_of
from lorewell.errors import Refused
from lorewell.store import runs
from lorewell.store.settings import Settings
from lorewell.wiki.wiki import Wiki

if TYPE_CHECKING:
    from subprocess import CompletedProcess

    from lorewell.wiki.timeline import Diff, Op
    from lorewell.wiki.undo import Undone
    from lorewell.wiki.undo_scope import UndoScope


class HistoryMethods(Opened):
    """History and undo."""

    def history(
        self,
        id: str | None = None,
        *,
        run: str | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Op]:
        """The ops of the base, of one page or of one run, newest first."""
        from lorewell.wiki import timeline

        with self._store.call():
            return timeline.history(self._wiki, id, run, limit, offset)

    def diff(
        self,
        op_or_run: str | None = None,
        *,
        id: str | None = None,
        since: str | None = None,
        within: Collection[str] | None = None,
    ) -> Diff:
        """What an op or run changed here, or every change `since` an op or date.

        A whole run's diff comes with its `undo_scope`, to which `within` applies.
        """
        from lorewell.wiki import timeline

        with self._store.call():
            run = op_or_run if op_or_run and not id and self._is_run(op_or_run) else None
        # The scope comes first, so that its version can't cover an op that the diff lacks.
        scope = self.undo_scope(run, within=within) if run else None
        with self._store.call():
            return replace(timeline.diff(self._wiki, op_or_run, id, since), undo=scope)

    def undo_scope(self, op_or_run: str, *, within: Collection[str] | None = None) -> UndoScope:
        """What `undo` would revert, in every base. It only counts the bases outside `within`."""
        from lorewell.wiki.undo_scope import scope_of

        with self._bases_of(op_or_run, within) as (wikis, out_of_reach):
            return scope_of(wikis, op_or_run, out_of_reach)

    def undo(
        self,
        op_or_run: str,
        *,
        expect: str | None = None,
        run: str | None = None,
        reason: str | None = None,
        within: Collection[str] | None = None,
    ) -> Undone:
        """Revert an op, or a run in every base it touched. `within` limits the bases, by path.

        With `expect`, a version from `undo_scope`, it refuses to revert anything else.
        """
        from lorewell.wiki import undo

        with self._all_bases_of(op_or_run, within) as wikis:
            return undo.undo(wikis, op_or_run, expect, run, reason)

    def check_undo(self, op_or_run: str, *, within: Collection[str] | None = None) -> None:
        """Raise what `undo` would raise, and revert nothing. It records outside edits first."""
        from lorewell.wiki import undo

        with self._all_bases_of(op_or_run, within) as wikis:
            undo.check(wikis, op_or_run)

    def git(self, *arguments: str, capture: bool = True) -> CompletedProcess[str]:
        """Run git on the base's history, with its signers known."""
        with self._store.call():
            return self._store.run_git(list(arguments), capture=capture)

    @abstractmethod
    def _open_other(self, root: Path, name: str) -> AbstractContextManager[Opened]:
        """Open another base for the same caller."""

    def _is_run(self, name: str) -> bool:
        history = self._store.history
        return not history.find_op(name) and bool(history.find_run(name))

    @contextmanager
    def _all_bases_of(self, run: str, within: Collection[str] | None) -> Iterator[list[Wiki]]:
        """Open every base where a run still stands. Raises Refused if one is out of reach."""
        with self._bases_of(run, within) as (wikis, out_of_reach):
            if out_of_reach:
                raise Refused(
                    f"The run {run} also changed a base that is out of reach here.",
                    "Ask a person to run `lorewell undo`, or undo its ops one by one.",
                )
            yield wikis

    @contextmanager
    def _bases_of(
        self, run: str, within: Collection[str] | None
    ) -> Iterator[tuple[list[Wiki], int]]:
        """Open this base and the others where a run still stands, and count those out of reach."""
        from lorewell.wiki.undo_scope import Target

        with self._store.call():
            is_op = self._store.history.find_op(run) is not None
        roots = [] if is_op else runs.bases_of(self._store.homes, run)
        with ExitStack() as stack:
            wikis, out_of_reach = [self._wiki], 0
            for root in roots:
                if root == self._store.root or not root.is_dir():
                    continue
                name = _name_among(root, self._settings, {wiki.name for wiki in wikis})
                wiki = wiki_of(stack.enter_context(self._open_other(root, name)))
                with wiki.store.call():
                    if not Target(wiki.store.history, run).pending:
                        continue
                if within is None or str(root) in within:
                    wikis.append(wiki)
                else:
                    out_of_reach += 1
            for wiki in sorted(wikis, key=lambda wiki: wiki.store.root):
                stack.enter_context(wiki.store.call())
            yield wikis, out_of_reach


def _name_among(root: Path, settings: Settings, taken: Collection[str]) -> str:
    """A folder's registered name, or as much of the end of its path as tells it from the others."""
    registered = settings.registered("user") | settings.registered("project")
    names = [name for name, folder in registered.items() if folder.resolve() == root]
    names += [str(Path(*root.parts[-depth:])) for depth in range(1, len(root.parts) + 1)]
    return next(name for name in names if name not in taken)
