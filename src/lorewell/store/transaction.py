"""The changes that make up one op, gathered under the write lock."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Self

from lorewell import limits
from lorewell.errors import LimitExceeded
from lorewell.notes.names import fold, is_safe
from lorewell.notes.note import Note
from lorewell.store.folder import Folder
from lorewell.store.ops import Intent
from lorewell.store.spellings import Spellings


@dataclass
class Transaction:
    """One op's changes, in memory until `commit`. Reads see earlier writes."""

    folder: Folder
    _commit: Callable[["Transaction", Intent], str | None]
    originals: dict[str, bytes | None] = field(default_factory=dict)
    contents: dict[str, bytes | None] = field(default_factory=dict)
    appended: set[str] = field(default_factory=set)
    moves: dict[str, str] = field(default_factory=dict)
    folders: dict[str, str] = field(default_factory=dict)  # the folders that move as a whole
    carried: dict[str, str] = field(default_factory=dict)
    merges: str | None = None  # the commit that becomes the second parent
    unseen: dict[str, str | None] = field(default_factory=dict)  # blobs for history, not the disk
    finish: Callable[["Transaction", Intent], None] | None = None  # has the last word on each op
    _made: set[str] = field(default_factory=set)  # new files, whose moves history needn't know
    _renamed_from: dict[str, str] = field(default_factory=dict)  # `renamed`, backwards
    _renamed_away: set[str] = field(default_factory=set)
    _removed: set[str] = field(default_factory=set)  # folded

    def __post_init__(self) -> None:
        self._spellings = Spellings(self.folder.root)

    @classmethod
    def draft(cls, folder: Folder) -> "Transaction":
        """A transaction for a preview: it needs no lock, and commits nothing."""
        return cls(folder, lambda transaction, intent: None)

    def read(self, path: str) -> bytes | None:
        """A file's bytes with the changes so far, or None for no file or a generated view."""
        if path not in self.originals:
            data = self.folder.read(path)
            is_view = data is not None and self.folder.layout.is_view(path, data)
            self.originals[path] = None if is_view or self._is_respelled(path) else data
        return self.contents.get(path, self.originals[path])

    def has(self, path: str) -> bool:
        """Whether there is a file, with the changes so far. It needn't be one that can be read."""
        if path in self._renamed_from:
            return True
        if self.can_hold(path):
            return self.read(path) is not None
        is_there = path not in self._renamed_away and os.path.isfile(self.folder.root / path)
        return is_there and not self.folder.why_excluded(path)

    def is_free(self, path: str, *, leaving: str) -> bool:
        """Whether the file `leaving` can take a path without displacing anything."""
        if path in self._renamed_from:
            return False
        parents = (self.folder.root / parent for parent in PurePosixPath(path).parents)
        if any(map(os.path.isfile, parents)):
            return False
        if path in self._renamed_away or not os.path.lexists(self.folder.root / path):
            return True
        return self._spellings.of(path) == leaving

    def can_hold(self, path: str) -> bool:
        """Whether history can hold a file's bytes. Any other file moves by being renamed."""
        if path in self._renamed_from or path in self._renamed_away:
            return False
        if path in self.contents:
            return True
        if not self.folder.layout.is_versioned(path):
            return False
        try:
            self.read(path)
        except (OSError, LimitExceeded):
            return False
        return True

    def has_staged(self, path: str) -> bool:
        """Whether the changes so far put a file at a path."""
        return path in self._renamed_from or self.contents.get(path) is not None

    def is_gone(self, path: str) -> bool:
        """Whether the changes so far take away the file at a path."""
        is_renamed = path in self._renamed_away and path not in self._renamed_from
        return is_renamed or self.contents.get(path, b"") is None

    def read_note(self, path: str) -> Note:
        """Like `read`, as a note. It is empty if there is no file."""
        return Note.from_bytes(self.read(path) or b"")

    def write(self, path: str, data: bytes | None, *, is_append: bool = False) -> None:
        """Set a file's content. None deletes it."""
        limits.check_page_size(len(data or b""), f"The new content of {path}")
        if self.read(path) is None:
            self._made.add(path)
        if data is None:
            self._made.discard(path)
            self._removed.add(fold(path))
            self.moves = {old: new for old, new in self.moves.items() if new != path}
        self.contents[path] = data
        if is_append:
            self.appended.add(path)

    def move(self, moves: dict[str, str]) -> None:
        """Move files all at once, so two may swap. The caller has checked that names are free."""
        lifted = {old: self.read(old) for old in moves if self.can_hold(old)}
        unheld = [old for old in moves if old not in lifted]
        renamed = {moves[old]: self._renamed_from.pop(old, old) for old in unheld}
        self._renamed_from |= renamed
        self._renamed_away.update(renamed.values())
        self._removed.update(map(fold, lifted))
        came_from = {new: old for old, new in self.moves.items()}
        self.contents |= dict.fromkeys(lifted)
        for old, new in moves.items():
            self.folder.check_included(new)
            if old in lifted:
                # Where the file system folds case, reading `new` could find `old`.
                self.originals.setdefault(new, None)
                self.contents[new] = lifted[old]
            if old not in self._made:
                self.moves[came_from.get(old, old)] = new
        self.moves = {old: new for old, new in self.moves.items() if old != new}
        self._made = {moves.get(path, path) for path in self._made}

    def move_folders(self, moves: Mapping[str, str]) -> None:
        """Make each new folder and remove the old one, if the moves of files leave it empty."""
        came_from = {new: old for old, new in self.folders.items()}
        for old, new in moves.items():
            # They may come from a peer's op.
            is_inside = all(
                is_safe(p) and not self.folder.why_excluded(f"{p}/x") for p in (old, new)
            )
            if is_inside and (old in came_from or os.path.isdir(self.folder.root / old)):
                self.folders[came_from.get(old, old)] = new
        self.folders = {old: new for old, new in self.folders.items() if old != new}

    def adopt(self, draft: Self) -> None:
        """Take over changes that were worked out from the same files before the lock was taken."""
        self.originals |= draft.originals
        self.contents, self.moves = draft.contents, draft.moves
        self.appended, self._made = draft.appended, draft._made

    def reset(self) -> None:
        """Drop everything that was staged."""
        self.originals, self.contents, self.moves, self.carried = {}, {}, {}, {}
        self.appended, self._made = set(), set()
        self.merges, self.unseen, self.folders = None, {}, {}
        self._renamed_from, self._renamed_away, self._removed = {}, set(), set()
        self._spellings = Spellings(self.folder.root)

    @property
    def renamed(self) -> dict[str, str]:
        """Those of the moves whose files history doesn't hold, such as a plain folder's images."""
        return {old: new for new, old in self._renamed_from.items() if old != new}

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to commit."""
        return not (self.changed or self.renamed or self.folders or self.merges)

    @property
    def changed(self) -> list[str]:
        """The paths that differ, deletions first, so that a name is free before it is reused."""
        paths = [path for path, data in self.contents.items() if data != self.originals[path]]
        return sorted(paths, key=lambda path: (self.contents[path] is not None, path))

    def commit(self, intent: Intent) -> str | None:
        """Make the op and return its id, or None if it would change nothing."""
        if self.finish:
            self.finish(self, intent)
        op = self._commit(self, intent)
        self.reset()
        return op

    def _is_respelled(self, path: str) -> bool:
        """Whether the path only opens a removed file, because the file system folds case."""
        return fold(path) in self._removed and self._spellings.is_former(path)
