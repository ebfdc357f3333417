"""Reading a base's history: its ops, newest first, and the state at any of them."""

import re
from collections import UserDict
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from datetime import UTC, date, datetime, time
from functools import cached_property
from itertools import count, takewhile
from typing import TYPE_CHECKING

from lorewell.errors import InvalidInput, NotFound
from lorewell.store.ops import FileChange, Intent

if TYPE_CHECKING:
    from lorewell.store.folder import Folder
    from lorewell.store.op_index import OpIndex
    from lorewell.store.repository import Repository

_OP_ID = re.compile(r"[0-9a-f]{6,40}")
_KNOMIT_AUTHOR = re.compile(r"\+(\w+)@agents\.knomit\.io$")
_OPS_WITHOUT_INDEX = 30  # about as many as take the time of a call on git
_RELATIVE = re.compile(r"HEAD(?:~(\d{1,9}))?")


@dataclass(frozen=True)
class Commit:
    op: str
    parent: str | None
    time: datetime
    author: str
    intent: Intent
    merged: str | None = None  # the other parent of a merge


class _Renames(UserDict[str, str]):
    """The moves in a commit made with git, which records none. They are found when asked for."""

    def __init__(self, repository: "Repository", parent: str, op: str):
        self._repository = repository
        self._ops = parent, op

    @cached_property
    def data(self) -> dict[str, str]:  # type: ignore[override]
        from lorewell.store.renames import find_renames

        return find_renames(self._repository.changes(*self._ops), self._repository.read_blob)


@dataclass(eq=False)
class History:
    """A base's ops, along first parents. A folder that was never written to has none."""

    _repository: "Repository | None"
    _: KW_ONLY
    is_borrowed: bool = False  # it is another program's, and so is its remote
    folder: "Folder | None" = None  # to follow renames that no op has recorded yet

    @property
    def head(self) -> str | None:
        """The latest op."""
        return self._repository.head if self._repository else None

    @property
    def remote(self) -> str | None:
        """The URL of the base's own remote, if it has one."""
        own = None if self.is_borrowed else self._repository
        return own.setting("remote.origin.url") if own else None

    @cached_property
    def _index(self) -> "OpIndex | None":
        from lorewell.store.op_index import OpIndex

        return OpIndex(self._repository) if self._repository and not self.is_borrowed else None

    def commit(self, op: str) -> Commit:
        """An op by its full id. A commit made with git or by knomit is read as an op too."""
        if self._repository is None:
            raise op_not_found(op)
        raw = self._repository.commit(op)
        parent, merged, *_ = (*map(str, raw.parent_ids), None, None)
        when = datetime.fromtimestamp(raw.commit_time, UTC)
        intent = Intent.from_message(raw.raw_message.decode(errors="replace"))
        author = raw.author.raw_email.decode(errors="replace")
        if intent.operation == "commit" and (knomit := _KNOMIT_AUTHOR.search(author)):
            intent = Intent(knomit[1], intent.subject.removeprefix(f"{knomit[1]}: "))
        elif intent.operation == "commit" and parent and not merged:
            intent = replace(intent, moves=_Renames(self._repository, parent, op))
        return Commit(op, parent, when, author, intent, merged)

    def commits(self, start: str | None = None) -> Iterator[Commit]:
        """The ops from `start` or the latest, back along first parents."""
        op = start or self.head
        while op:
            commit = self.commit(op)
            yield commit
            op = commit.parent

    def every(self, start: str | None = None, *, since: str | None = None) -> Iterator[Commit]:
        """Like `commits`, with the ops that merges brought in from other peers."""
        start = start or self.head
        if self._repository and start:
            # Sorting needs the whole graph, which a history with no merge is spared.
            if since is None:
                for commit in self.commits(start):
                    if commit.merged:
                        start = commit.op
                        break
                    yield commit
                    if commit.parent is None:
                        return
            yield from map(self.commit, self._repository.walk(start, since))

    def commits_of(self, path: str, start: str | None = None) -> Iterator[tuple[Commit, str]]:
        """The ops that changed a file, each with the path it had then.

        Moves are followed, and so is the side of a merge that the file came from.
        """
        op, path = (start, path) if start else (self.head, self.recorded_path(path))
        version = self.version(op, path)
        for looked_at in count():
            if op and looked_at >= _OPS_WITHOUT_INDEX and self._index:
                op = self._index.last_to_change(path, op)
            if not op:
                return
            commit = self.commit(op)
            op, before = commit.parent, self.version(commit.parent, path)
            if version != before and commit.merged and self.version(commit.merged, path) == version:
                op = commit.merged
                continue
            if version != before:
                yield commit, path
                if old := next((o for o, new in commit.intent.moves.items() if new == path), None):
                    path, before = old, self.version(op, old)
                elif version and path in commit.intent.moves:
                    return  # it took the name of a file that left
            version = before

    def path_at(self, op: str, path: str) -> str:
        """Where the file now at `path` was, just after `op`."""
        path = self.recorded_path(path)
        for commit in self.since(op):
            path = {new: old for old, new in commit.intent.moves.items()}.get(path, path)
        return path

    def recorded_path(self, path: str) -> str:
        """The name that a file has in the last op, if an editor has renamed it since."""
        if not (self._repository and self.folder and self.head):
            return path
        if self.version(self.head, path) or not (self.folder.root / path).is_file():
            return path
        return next((old for old, new in self.unrecorded_moves().items() if new == path), path)

    def unrecorded_moves(self) -> Mapping[str, str]:
        """The renames that an editor has made since the last op, from old path to new."""
        if not (self._repository and self.folder and self.head):
            return {}
        from lorewell.store.renames import renames_since

        return renames_since(self._repository, self.folder)

    def since(self, op: str | None) -> list[Commit]:
        """What has happened after an op, the newest first.

        For an op of this peer's, a merge stands for all that it brought in. For another peer's,
        those ops count one by one.
        """
        line = list(takewhile(lambda commit: commit.op != op, self.commits()))
        if op is None or not line or line[-1].parent == op:
            return line
        return [commit for commit in self.every(since=op) if not commit.merged]

    def path_now(self, path: str, op: str | None) -> str:
        """Where the file that was at `path` just after `op` is now. None means at the start."""
        for commit in reversed(self.since(op)):
            path = commit.intent.moves.get(path, path)
        return path

    def changes(self, commit: Commit) -> list[FileChange]:
        """The files that an op changed."""
        return self.changes_between(commit.parent, commit.op)

    def changes_between(self, old: str | None, new: str | None) -> list[FileChange]:
        """The files that differ between two ops. None is the empty start."""
        return self._repository.changes(old, new) if self._repository else []

    def has(self, op: str) -> bool:
        """Whether the repository has this op or blob."""
        return bool(self._repository and self._repository.has(op))

    def version(self, op: str | None, path: str) -> str | None:
        """The blob that a file had just after an op, or None if there was no file."""
        return self._repository.blob_at(op, path) if self._repository else None

    def versions(self, op: str | None, paths: list[str]) -> dict[str, str | None]:
        """Like `version`, but each folder is loaded once."""
        return self._repository.blobs_at(op, paths) if self._repository else dict.fromkeys(paths)

    def content(self, blob: str | None) -> bytes | None:
        """A blob's bytes, or None for no blob."""
        return self._repository.read_blob(blob) if self._repository and blob else None

    def find_op(self, name: str) -> Commit | None:
        """An op by its id, the start of its id, or `HEAD~N`."""
        if relative := _RELATIVE.fullmatch(name):
            back = int(relative[1] or 0)
            return next((c for steps, c in enumerate(self.commits()) if steps == back), None)
        name = name.lower()
        if self._repository is None or not _OP_ID.fullmatch(name):
            return None
        matches = (commit for commit in self.every() if commit.op.startswith(name))
        found = next(matches, None)
        if len(name) < 12 and next(matches, None):
            raise InvalidInput(f"Several ops start with {name}.", "Give more of the op's id.")
        if found:
            return found
        from lorewell.store.rewritten import first_id

        repository = self._repository  # an op keeps the id that it had before an erasure
        return next((c for c in self.every() if first_id(repository, c.op).startswith(name)), None)

    def find_run(self, run: str) -> list[Commit]:
        """A run's ops, newest first."""
        return [commit for commit in self.every() if commit.intent.run == run]

    def as_of(self, when: str) -> Commit:
        """The op named, or the last op up to a time. A bare date means the end of that UTC day."""
        if commit := self.find_op(when):
            return commit
        moment = _parse_moment(when)
        if moment is None:
            raise NotFound(
                f"{when!r} is neither an op of this base nor a date.",
                "Give an op from `history`, or a time such as 2026-05-11 or 2026-05-11T14:30.",
                code="op_not_found",
            )
        for commit in self.commits():
            if commit.time <= moment:
                return commit
        raise NotFound(
            f"This base has no history as early as {when}.",
            "History starts with the first write; see `history`.",
            code="op_not_found",
        )

    def undone(self) -> dict[str, str]:
        """The ops whose undoing still stands, each with the op that undid it."""
        undone: dict[str, str] = {}
        for commit in self.every():
            if commit.op not in undone:
                undone |= dict.fromkeys(commit.intent.undoes, commit.op)
        return undone


def op_not_found(name: str) -> NotFound:
    """The error for a name that is neither an op nor a run."""
    return NotFound(
        f"This base has no op or run {name!r}.", "`history` lists them.", code="op_not_found"
    )


def _parse_moment(text: str) -> datetime | None:
    try:
        if len(text) <= 10:
            return datetime.combine(date.fromisoformat(text), time.max, UTC)
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
