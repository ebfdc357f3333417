"""The changes that make up one op, gathered under the write lock."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

from lorewell import limits
from lorewell.notes.note import Note
from lorewell.store.folder import Folder
from lorewell.store.ops import Intent


@dataclass
class Transaction:
    """One op's changes, in memory until `commit`. Reads see earlier writes."""

    folder: Folder
    _commit: Callable[["Transaction", Intent], str | None]
    originals: dict[str, bytes | None] = field(default_factory=dict)
    contents: dict[str, bytes | None] = field(default_factory=dict)
    appended: set[str] = field(default_factory=set)
    moves: dict[str, str] = field(default_factory=dict)
    carried: dict[str, str] = field(default_factory=dict)
    merges: str | None = None  # the commit that becomes the second parent
    unseen: dict[str, str | None] = field(default_factory=dict)  # blobs for history, not the disk
    finish: Callable[["Transaction", Intent], None] | None = None  # has the last word on each op
    _made: set[str] = field(default_factory=set)  # new files, whose moves history needn't know

    @classmethod
    def draft(cls, folder: Folder) -> "Transaction":
        """A transaction for a preview: it needs no lock, and commits nothing."""
        return cls(folder, lambda transaction, intent: None)

    def read(self, path: str) -> bytes | None:
        """A file's bytes with the changes so far, or None for no file or a generated view."""
        if path not in self.originals:
            data = self.folder.read(path)
            is_view = data is not None and self.folder.layout.is_view(path, data)
            self.originals[path] = None if is_view else data
        return self.contents.get(path, self.originals[path])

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
            self.moves = {old: new for old, new in self.moves.items() if new != path}
        self.contents[path] = data
        if is_append:
            self.appended.add(path)

    def move(self, moves: dict[str, str]) -> None:
        """Move files all at once, so two may swap. The caller has checked that names are free."""
        lifted = {old: self.read(old) for old in moves}
        came_from = {new: old for old, new in self.moves.items()}
        self.contents |= dict.fromkeys(moves)
        for old, new in moves.items():
            self.folder.check_included(new)
            # Where the file system folds case, reading `new` could find `old`.
            self.originals.setdefault(new, None)
            self.contents[new] = lifted[old]
            if old not in self._made:
                self.moves[came_from.get(old, old)] = new
        self.moves = {old: new for old, new in self.moves.items() if old != new}
        self._made = {moves.get(path, path) for path in self._made}

    def adopt(self, draft: Self) -> None:
        """Take over changes that were worked out from the same files before the lock was taken."""
        self.originals |= draft.originals
        self.contents, self.moves = draft.contents, draft.moves
        self.appended, self._made = draft.appended, draft._made

    def reset(self) -> None:
        """Drop everything that was staged."""
        self.originals, self.contents, self.moves, self.carried = {}, {}, {}, {}
        self.appended, self._made = set(), set()
        self.merges, self.unseen = None, {}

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
