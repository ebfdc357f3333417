"""Whether a folder's notes are those that a history knows.

A wrong yes hands private notes and a remote to a stranger, and a wrong no only starts a new
history beside the old one. So doubt counts as no.
"""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pygit2

from lorewell.notes.note import Note
from lorewell.notes.suffixes import is_mdx
from lorewell.store.files import blob_hash
from lorewell.store.folder import Folder
from lorewell.store.history import History
from lorewell.store.journal import JOURNAL
from lorewell.store.marks import mark_of
from lorewell.store.renames import unrecorded_renames
from lorewell.store.repository import Repository

# Replacing one or two notes is an ordinary edit, even if the folder has no others.
_FEWEST_FOR_REFILL = 3
_LEAST_SHARE = 0.75
_EMPTY = blob_hash(b"")
_DAMAGE = (pygit2.GitError, KeyError, ValueError, OSError)


@dataclass(frozen=True)
class _Overlap:
    """What a folder shares with a history. A template's copies share only the baseline."""

    share: float  # of the last op's notes, those that the folder has in some version
    known: int  # the folder's notes of which the history has a version
    is_telling: bool  # whether one of them has something from after the baseline


class Likeness:
    """Compares a folder with histories. A score is 0 for another's, and higher when closer."""

    def __init__(self, folder: Folder):
        self._folder = folder

    def witness(self, history: Path) -> str | None:
        """A note of the last op whose name the folder still has."""
        with suppress(*_DAMAGE), closing(Repository(history)) as repository:
            names = (path for path, _ in self._notes_at(repository, repository.head))
            return next((path for path in names if os.path.lexists(self._folder.root / path)), None)
        return None

    def has_notes(self, history: Path) -> bool:
        """Whether the last op has any notes, and no write is under way."""
        with suppress(*_DAMAGE), closing(Repository(history)) as repository:
            is_writing = (history / "lorewell" / JOURNAL).exists()
            return not is_writing and any(self._notes_at(repository, repository.head))
        return False

    def is_refilled(self, history: Path) -> bool:
        """Whether all its notes have made way for others. An emptied folder is still itself."""
        with suppress(*_DAMAGE), closing(Repository(history)) as repository:
            head = repository.head
            recorded = dict(self._notes_at(repository, head))
            if len(recorded) < _FEWEST_FOR_REFILL or not self._is_unrelated(repository, recorded):
                return False
            # Another process may be putting an op's files in place.
            return not (history / "lorewell" / JOURNAL).exists() and repository.head == head
        return False

    def score_as_old_folder(self, history: Path) -> float:
        """Score a folder that has the history's path, and is older than the history."""
        with suppress(*_DAMAGE), closing(Repository(history)) as repository:
            recorded = dict(self._notes_at(repository, repository.head))
            if recorded and not recorded.keys() & self._paths:
                return 0 if self._is_unrelated(repository, recorded) else 1
        return 1

    def score_as_restored(self, history: Path, *, has_rival: bool) -> float:
        """Score another folder at the history's path. A rival is the first one, renamed."""
        with suppress(*_DAMAGE), closing(Repository(history)) as repository:
            overlap = self._overlap(repository, dict(self._notes_at(repository, repository.head)))
            is_enough = overlap.share >= (1 if has_rival else _LEAST_SHARE)
            if overlap.is_telling and (is_enough or self._is_past_state(repository)):
                return 1 + overlap.share
            if overlap.share == 1 and self._predates(repository):
                return 1
        return 0

    def score_as_moved(self, history: Path, *, is_known_gone: bool) -> float:
        """Score a folder at another path, which mustn't be mostly other notes."""
        with suppress(*_DAMAGE), closing(Repository(history)) as repository:
            recorded = dict(self._notes_at(repository, repository.head))
            if len(recorded.keys() & self._paths) * 2 < len(recorded):  # most fail here, unread
                return 0
            overlap = self._overlap(repository, recorded)
            counted = set(self._blobs)
            if not any(map(is_mdx, recorded)):  # it may be from before history kept MDX pages
                counted = {path for path in counted if not is_mdx(path)}
            if overlap.share < _LEAST_SHARE or overlap.known * 2 < len(counted):
                return 0
            if overlap.is_telling:
                return 1 + overlap.share
            return 1 if is_known_gone and overlap.share == 1 and self._predates(repository) else 0
        return 0

    def last_op_time(self, history: Path) -> int:
        """When the history's last op was made, or 0 if that can't be read."""
        with suppress(*_DAMAGE), closing(Repository(history)) as repository:
            return repository.commit(head).commit_time if (head := repository.head) else 0
        return 0

    @cached_property
    def _paths(self) -> set[str]:
        return set(filter(self._folder.layout.kind_of, self._folder.scan().stamps))

    @cached_property
    def _blobs(self) -> dict[str, str]:
        load = self._folder.load_or_empty
        return {path: blob_hash(data) for path in self._paths if (data := load(path))}

    def _notes_at(self, repository: Repository, op: str | None) -> Iterator[tuple[str, str]]:
        """The paths and blobs of an op's notes that aren't empty. The first is often enough."""
        pending = [("", repository.git.tree_of(repository.commit(op)))] if op else []
        while pending:
            folder, tree = pending.pop()
            for entry in tree:
                path = folder + (entry.raw_name or b"").decode(errors="replace")
                if isinstance(entry, pygit2.Tree):
                    pending.append((f"{path}/", entry))
                elif self._folder.layout.kind_of(path) and str(entry.id) != _EMPTY:
                    yield path, str(entry.id)

    def _is_unrelated(self, repository: Repository, recorded: dict[str, str]) -> bool:
        """Whether it has notes, and none has the name or the text of a recorded one."""
        if recorded.keys() & self._paths or any(map(repository.has, self._blobs.values())):
            return False
        return bool(self._blobs) and not unrecorded_renames(
            repository, self._folder, recorded, self._paths
        )

    def _is_past_state(self, repository: Repository) -> bool:
        """Whether it has just the notes that there were after some op, as an old backup does."""
        if not all(map(repository.has, self._blobs.values())):
            return False
        history = History(repository)
        then = dict(self._notes_at(repository, repository.head))
        differing = {path for path, _ in then.items() ^ self._blobs.items()}
        for commit in history.commits():
            for change in history.changes(commit):
                is_note = self._folder.layout.kind_of(change.path) and change.old != _EMPTY
                if (change.old if is_note else None) == self._blobs.get(change.path):
                    differing.discard(change.path)
                else:
                    differing.add(change.path)
            if not differing:
                return True
        return False

    def _predates(self, repository: Repository) -> bool:
        """Whether a note is older than the history. Moves and backups keep files' times."""
        begun = mark_of(repository.git_dir)
        times = (os.lstat(self._folder.root / path).st_mtime_ns for path in self._blobs)
        return begun is not None and any(time <= begun.born for time in times)

    def _overlap(self, repository: Repository, recorded: dict[str, str]) -> _Overlap:
        head = repository.head
        oldest = deque(repository.walk(head, None) if head else (), maxlen=1)
        baseline = dict(self._notes_at(repository, oldest[0] if oldest else None))
        first_blobs, here = set(baseline.values()), set(self._blobs.values())
        known = {path for path, blob in self._blobs.items() if repository.has(blob)}
        edited = {
            path
            for path in (recorded.keys() & self._blobs.keys()) - known
            if self._is_edit_of(repository, path, recorded[path], baseline.get(path))
        }
        found = known | edited
        kept = sum(path in found or blob in here for path, blob in recorded.items())
        versions = {self._blobs[path] for path in known} | {recorded[path] for path in edited}
        return _Overlap(kept / max(len(recorded), 1), len(found), not versions <= first_blobs)

    def _is_edit_of(self, repository: Repository, path: str, last: str, first: str | None) -> bool:
        """Whether the file has most of what the note gained since the baseline, or else of it."""
        lines = _lines(repository.read_blob(last))
        lines = lines - _lines(repository.read_blob(first) if first else b"") or lines
        kept = lines & _lines(self._folder.load_or_empty(path))
        return bool(kept) and sum(map(len, kept)) * 2 >= sum(map(len, lines))


def _lines(data: bytes) -> set[str]:
    return {line.strip() for line in Note.from_bytes(data).body.splitlines()} - {""}
