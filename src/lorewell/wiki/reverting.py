"""Staging the reverse of one op on top of everything that came after it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from lorewell.errors import Conflict
from lorewell.index.catalog import Catalog
from lorewell.notes.merge import merge
from lorewell.store import ids
from lorewell.store.history import Commit
from lorewell.store.layout import POLICY, SIGNERS
from lorewell.store.transaction import Transaction
from lorewell.wiki.relinking import Relinker, linking_paths, staged_resolver
from lorewell.wiki.wiki import Wiki


@dataclass(frozen=True)
class _File:
    """One file's part in an op. It has no `was` if the op made it, and no `became` if it went."""

    was: str | None
    became: str | None
    before: bytes | None
    after: bytes | None


class Reverter:
    """`later` has the ops since this one that are to stay, oldest first."""

    def __init__(
        self,
        wiki: Wiki,
        catalog: Catalog,
        transaction: Transaction,
        commit: Commit,
        later: list[Commit],
        undone: Collection[str],
    ):
        self._wiki = wiki
        self._catalog = catalog
        self._transaction = transaction
        self._commit = commit
        self._later = later
        self._undone = undone
        self._history = wiki.store.history
        self._moved_since = _composed(later)
        self._only_relinked = commit.intent.operation == "move"

    def stage(self) -> None:
        """Remove what it made, move back what it moved, then restore what it changed or removed."""
        files = list(self._files())
        for file in files:
            if file.was is None:
                self._remove(file)
        kept = [file for file in files if file.was and file.became]
        back = {self._find(file): file.was for file in kept if file.was and file.was != file.became}
        relinker = self._plan_moves({now: was for now, was in back.items() if now and now != was})
        relinked = self._relink_newer_pages(relinker)
        for file in kept:
            relinked |= self._restored(file, relinker)
        for path, data in relinked.items():
            self._transaction.write(path, data)
        self._transaction.move(relinker.moves)
        for file in files:
            if file.became is None:
                self._bring_back(file)

    def _files(self) -> Iterator[_File]:
        commit, history = self._commit, self._history
        moves = commit.intent.moves

        def file(was: str | None, became: str | None) -> _File:
            before = history.content(history.version(commit.parent, was)) if was else None
            after = history.content(history.version(commit.op, became)) if became else None
            return _File(
                None if before is None else was, None if after is None else became, before, after
            )

        found = [file(old, new) for old, new in moves.items()]
        changed = {change.path for change in history.changes(commit)}
        # A path that a page left may hold another since, and one that it came to may have held one.
        for path in sorted(changed | {*moves, *moves.values()}):
            # Undoing a sync leaves the signers and the policy, which are main's to change.
            if self._wiki.layout.is_versioned(path) and not (
                commit.merged and path in (SIGNERS, POLICY)
            ):
                found.append(
                    file(None if path in moves else path, None if path in moves.values() else path)
                )
        return (each for each in found if each.was or each.became)

    def _find(self, file: _File) -> str | None:
        """Where the file is now. Another page that has since taken its name doesn't count."""
        then = file.became or ""
        path = self._moved_since.get(then, then)
        current = self._transaction.read(path)
        is_untouched = current == file.after and file.was == file.became
        if current is not None and (is_untouched or not self._was_deleted(then)):
            return path
        if (
            file.was is None
            or self._wiki.layout.is_ledger(then)
            or (self._only_relinked and file.was == file.became)
        ):
            return None
        raise self._conflict(path, "was deleted afterwards")

    def _was_deleted(self, path: str) -> bool:
        version = self._history.version
        for commit in self._later:
            path = commit.intent.moves.get(path, path)
            stands = commit.op not in self._undone and not commit.intent.undoes
            if stands and not version(commit.op, path) and version(commit.parent, path):
                return True
        return False

    def _remove(self, file: _File) -> None:
        if path := self._find(file):
            if self._transaction.read(path) not in (
                file.after,
                self._as_now(file.after, file.became),
            ):
                if self._wiki.layout.is_ledger(path):
                    return
                raise self._conflict(path, "was edited afterwards, and would be removed")
            self._transaction.write(path, None)

    def _bring_back(self, file: _File) -> None:
        path = file.was or ""
        if self._transaction.read(path) != file.before:
            self._check_free(path, ())
            self._transaction.write(path, self._as_now(file.before, path))

    def _plan_moves(self, moves: dict[str, str]) -> Relinker:
        for was in moves.values():
            self._check_free(was, moves)
        before = staged_resolver(self._catalog, self._transaction)
        return Relinker(moves, before, before.changed(moves))

    def _relink_newer_pages(self, relinker: Relinker) -> dict[str, bytes]:
        """Links written since the move follow the page back. Older ones were right before it."""
        relinked = {}
        if relinker.moves:
            for path in linking_paths(self._catalog, self._transaction, relinker.moves):
                data = self._transaction.read(path)
                if data and data != self._history.content(
                    self._history.version(self._commit.op, path)
                ):
                    relinked[path] = relinker.rewrite(data, path)
        return relinked

    def _restored(self, file: _File, relinker: Relinker) -> dict[str, bytes]:
        path = self._find(file)
        if path is None:
            return {}
        current = self._transaction.read(path) or b""
        before = self._as_now(file.before, file.was, relinker) or b""
        after = self._as_now(file.after, file.became) or b""
        is_ledger = self._wiki.layout.is_ledger(path)
        if current in (after, before):
            return {path: before}
        if self._wiki.layout.kind_of(path) is None and b"\0" in before + after + current:
            raise self._conflict(path, "is not text, and was changed afterwards")
        if relinker.moves:
            current, after = relinker.rewrite(current, path), relinker.rewrite(after, path)
        merged = merge(after, current, before)
        if merged.clashes and file.after:  # an editor's rename may have left the links as they were
            merged = min(merged, merge(file.after, current, before), key=lambda m: len(m.clashes))
        if merged.clashes and not (self._only_relinked or is_ledger):
            clash = merged.clashes[0]
            why = f"was edited afterwards in {clash.where}, at {clash.ours.strip()[:120]!r}"
            raise self._conflict(path, why)
        return {path: current if merged.clashes else merged.data}

    def _as_now(
        self, data: bytes | None, path: str | None, back: Relinker | None = None
    ) -> bytes | None:
        """An old text, with its links rewritten as the moves since would have left them.

        With `back`, the text is for after that relinker's moves.
        """
        moves = {
            old: new
            for old, new in self._moved_since.items()
            if self._transaction.read(new) is not None and not (back and new in back.moves)
        }
        if not (moves and data and path and self._wiki.layout.kind_of(path) in ("page", "fact")):
            return data
        now = back.after if back else staged_resolver(self._catalog, self._transaction)
        then = now.changed({new: old for old, new in moves.items()})
        return Relinker(moves, then, now).rewrite(data, path)

    def _check_free(self, path: str, leaving: Collection[str]) -> None:
        staged = self._transaction.contents
        gone = {*leaving, *(other for other, data in staged.items() if data is None)}
        twin = path if staged.get(path) is not None and path not in gone else None
        is_view = path in self._wiki.layout.views and self._transaction.read(path) is None
        if not is_view and (twin := twin or ids.twin_of(self._wiki.folder, path, gone)):
            raise self._conflict(twin, "has taken the name that would be restored")

    def _conflict(self, path: str, why: str) -> Conflict:
        commit = self._commit
        last = next((c for c, _ in self._history.commits_of(path)), None)
        blocker = f"op {last.op[:12]}" if last and last.op != commit.op else "the later op"
        return Conflict(
            f"Op {commit.op[:12]} can't be undone: {self._wiki.layout.id_of(path)} in "
            f"{self._wiki.name} {why}. Nothing was changed.",
            f"Undo {blocker} first, or read the page as of {(commit.parent or '')[:12]} "
            "and edit it to suit.",
            code="undo_conflict",
        )


def _composed(commits: list[Commit]) -> dict[str, str]:
    """Where these ops have taken each page in all."""
    total: dict[str, str] = {}
    for moves in (commit.intent.moves for commit in commits if commit.intent.moves):
        arrived = set(total.values())
        total = {old: moves.get(now, now) for old, now in total.items()} | {
            old: new for old, new in moves.items() if old not in arrived and old not in total
        }
    return {old: new for old, new in total.items() if old != new}
