"""Staging the reverse of one op on top of everything that came after it."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from lorewell.errors import Conflict
from lorewell.index.resolver import Resolver
from lorewell.notes.merge import merge
from lorewell.notes.names import is_safe
from lorewell.notes.suffixes import is_canvas
from lorewell.store.files import blob_hash
from lorewell.store.history import Commit
from lorewell.store.ids import Twins
from lorewell.store.layout import POLICY, SIGNERS
from lorewell.store.transaction import Transaction
from lorewell.wiki.canvases import Vaults
from lorewell.wiki.later_ops import LaterOps
from lorewell.wiki.relinker import Relinker, follows_moves
from lorewell.wiki.staged_links import StagedLinks
from lorewell.wiki.wiki import Wiki

_Follow = Callable[[bytes | None, str | None], bytes]


@dataclass(frozen=True)
class _File:
    """One file's part in an op. It has no `was` if the op made it, and no `became` if it went."""

    was: str | None
    became: str | None
    before: bytes | None
    after: bytes | None


@dataclass
class Reverter:
    """Stages the reverse of one op."""

    _wiki: Wiki
    _links: StagedLinks
    _transaction: Transaction
    _commit: Commit
    _later: LaterOps  # the ops since this one that are to stay
    _twins: Twins

    def __post_init__(self) -> None:
        self._history = self._wiki.store.history
        self._only_relinked = self._commit.intent.operation == "move"
        self._vaults = Vaults(self._wiki.store.root)

    def stage(self) -> None:
        """Remove what it made, move back what it moved, then restore what it changed or removed."""
        renamed = self._renamed()
        files = [file for file in self._files() if file.was not in renamed]
        self._remove([file for file in files if file.was is None])
        back = {now: was for was, now in renamed.items() if now and now != was}
        self._restore([file for file in files if file.was and file.became], back)
        self._bring_back([file for file in files if file.became is None])
        self._transaction.move_folders(
            {new: old for old, new in self._commit.intent.folders.items()}
        )

    def _renamed(self) -> dict[str, str | None]:
        """The moved files whose bytes history doesn't hold, each with its place now, if any."""
        transaction, layout = self._transaction, self._wiki.layout
        renamed: dict[str, str | None] = {}
        for was, became in self._commit.intent.moves.items():
            now = self._later.moves.get(became, became)
            if not (is_safe(was) and is_safe(now)) or self._wiki.folder.why_excluded(now):
                continue  # a peer's op may name anything
            if not transaction.can_hold(now):
                is_alike = layout.is_versioned(was) == layout.is_versioned(now)
                renamed[was] = now if is_alike and transaction.has(now) else None
        return renamed

    def _files(self) -> Iterator[_File]:
        commit, history = self._commit, self._history
        moves, arrived = commit.intent.moves, set(commit.intent.moves.values())
        paths = sorted({change.path for change in history.changes(commit)} | {*moves, *arrived})
        old, new = (history.versions(op, paths) for op in (commit.parent, commit.op))

        def file(was: str | None, became: str | None) -> _File:
            before = history.content(old[was]) if was else None
            after = history.content(new[became]) if became else None
            return _File(
                None if before is None else was, None if after is None else became, before, after
            )

        found = [file(was, became) for was, became in moves.items()]
        # A path that a page left may hold another since, and one that it came to may have held one.
        for path in paths:
            # Undoing a sync leaves the signers and the policy, which are main's to change.
            is_mains = commit.merged and path in (SIGNERS, POLICY)
            if self._wiki.layout.is_versioned(path) and not is_mains:
                was = None if path in moves else path
                found.append(file(was, None if path in arrived else path))
        return (each for each in found if each.was or each.became)

    def _find(self, file: _File) -> str | None:
        """Where the file is now. Another page that has since taken its name doesn't count."""
        then = file.became or ""
        path = self._later.moves.get(then, then)
        current = self._transaction.read(path)
        is_untouched = current == file.after and file.was == file.became
        if current is not None and (is_untouched or not self._later.deleted(then)):
            return path
        was_only_relinked = self._only_relinked and file.was == file.became
        if file.was is None or was_only_relinked or self._wiki.layout.is_ledger(then):
            return None
        raise self._conflict(path, "was deleted afterwards")

    def _remove(self, files: list[_File]) -> None:
        if not files:
            return
        as_now, removed = self._following(self._moves_since()), []
        for file in files:
            path = self._find(file)
            if path is None:
                continue
            current = self._transaction.read(path)
            if current in (file.after, as_now(file.after, file.became)):
                removed.append(path)
            elif not self._wiki.layout.is_ledger(path):
                raise self._conflict(path, "was edited afterwards, and would be removed")
        for path in removed:
            self._links.write(path, None)

    def _restore(self, files: list[_File], renamed: dict[str, str]) -> None:
        if not (files or renamed):
            return
        found = {self._find(file): file.was for file in files if file.was != file.became}
        moves = {now: was for now, was in found.items() if now and was and now != was} | renamed
        relinker = self._plan_moves(moves) if moves else None
        relinked = self._relink_newer_pages(relinker) if relinker else {}
        since = self._moves_since()
        as_now = as_restored = self._following(since)
        if relinker:
            staying = {old: new for old, new in since.items() if new not in moves}
            as_restored = self._following(staying, relinker.after)
        for file in files:
            if path := self._find(file):
                before, after = as_restored(file.before, file.was), as_now(file.after, file.became)
                relinked[path] = self._restored(file, path, before, after, relinker)
        for path, data in relinked.items():
            self._links.write(path, data)
        if moves:
            self._links.move(moves)

    def _bring_back(self, files: list[_File]) -> None:
        missing = {
            file.was: file.before
            for file in files
            if file.was and self._transaction.read(file.was) != file.before
        }
        if not missing:
            return
        since = self._moves_since()
        for path, data in missing.items():
            self._check_free(path, ())
            self._links.write(path, data)
        # They may link to each other, so all are back before any link is looked at.
        as_now = self._following(since)
        for path, data in missing.items():
            self._links.write(path, as_now(data, path))

    def _plan_moves(self, moves: dict[str, str]) -> Relinker:
        for was in moves.values():
            self._check_free(was, moves)
        before = self._links.resolver()
        return Relinker(moves, before, before.changed(moves), vaults=self._vaults)

    def _relink_newer_pages(self, relinker: Relinker) -> dict[str, bytes]:
        """The pages changed since the move, relinked. Older links were right before it."""
        paths = self._links.linking_paths(relinker.moves)
        then = self._history.versions(self._commit.op, paths)
        texts = {path: self._transaction.read(path) for path in paths}
        return {
            path: relinker.rewrite(data, path)
            for path, data in texts.items()
            if data and blob_hash(data) != then[path]
        }

    def _restored(
        self, file: _File, path: str, before: bytes, after: bytes, relinker: Relinker | None
    ) -> bytes:
        current = self._transaction.read(path) or b""
        is_ledger = self._wiki.layout.is_ledger(path)
        if current in (after, before):
            return before
        if self._wiki.layout.kind_of(path) is None and b"\0" in before + after + current:
            raise self._conflict(path, "is not text, and was changed afterwards")
        if relinker:
            current, after = relinker.rewrite(current, path), relinker.rewrite(after, path)
        if is_canvas(path):  # merged by lines, it might not open
            if current != after and not self._only_relinked:
                raise self._conflict(path, "is a canvas, and was changed afterwards")
            return before if current == after else current
        merged = merge(after, current, before)
        if merged.clashes and file.after:  # an editor's rename may have left the links as they were
            merged = min(merged, merge(file.after, current, before), key=lambda m: len(m.clashes))
        if merged.clashes and not (self._only_relinked or is_ledger):
            clash = merged.clashes[0]
            why = f"was edited afterwards in {clash.where}, at {clash.ours.strip()[:120]!r}"
            raise self._conflict(path, why)
        return current if merged.clashes else merged.data

    def _moves_since(self) -> dict[str, str]:
        """The later moves whose pages are still where they went."""
        return {old: new for old, new in self._later.moves.items() if self._transaction.has(new)}

    def _following(self, moves: dict[str, str], now: Resolver | None = None) -> _Follow:
        """A function that rewrites an old text's links as these later moves would have."""
        if not moves:
            return lambda data, path: data or b""
        now = now or self._links.resolver()
        then = now.changed({new: old for old, new in moves.items()})
        relinker = Relinker(moves, then, now, vaults=self._vaults)

        def follow(data: bytes | None, path: str | None) -> bytes:
            if data and path and follows_moves(self._wiki.layout, path):
                return relinker.rewrite(data, path)
            return data or b""

        return follow

    def _check_free(self, path: str, leaving: Collection[str]) -> None:
        if path in self._wiki.layout.views and self._transaction.read(path) is None:
            return
        twins = [path] if self._transaction.has_staged(path) else []
        for twin in twins + self._twins.of(path):
            if twin not in leaving and not self._transaction.is_gone(twin):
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
