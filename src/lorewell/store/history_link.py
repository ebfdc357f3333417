"""An open folder's tie to its history, which is checked at each use and kept on record."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from lorewell.store.folder import Folder
from lorewell.store.history_location import Found, find_history, marked_history, own_history
from lorewell.store.homes import Homes
from lorewell.store.marks import mark_of
from lorewell.store.owners import Owners


class HistoryLink:
    """Finds a folder's history, and again if the folder, the owners or its witness change."""

    def __init__(self, homes: Homes, folder: Folder, given: Path | None = None):
        self._given = given  # for a history that lies elsewhere, as in the trash
        self._homes = homes
        self._folder = folder
        self._root = folder.root
        self._owners = Owners(homes)
        self._found: tuple[object, Found | None] = None, None  # with the state that it holds for
        self._marked: tuple[object, Path | None] = None, None
        self._unused: Path | None = None

    def git_dir(self) -> Path:
        """Where the history is, or else a path where nothing is."""
        if own := self._given or own_history(self._root):
            return own
        if found := self._find(insist=False):
            return found.git_dir
        if self._unused is None or self._unused.exists():
            self._unused = self._owners.unused_name(self._root)
        return self._unused

    def likely_git_dir(self) -> Path | None:
        """A guess at the history that is cheap enough for every call, as it reads no note."""
        if own := self._given or own_history(self._root):
            return own
        state = self._state()
        if self._found[0] == state:
            return self._found[1].git_dir if self._found[1] else None
        if self._marked[0] != state:
            marked = marked_history(self._owners, self._root)
            self._marked = state, marked or self._owners.unrecorded_at(self._root)
        return self._marked[1]

    def claim(self, create: Callable[[Path], None]) -> Path:
        """The history to write to. `create` makes one for a folder that has none."""
        if own := self._given or own_history(self._root):
            return own
        if (found := self._find(insist=True)) and found.is_recorded:
            return found.git_dir
        with self._owners.changing():
            found = find_history(self._homes, self._folder)
            return self._assign(
                found.git_dir if found else self._owners.unused_name(self._root), create
            )

    def start_anew(self, create: Callable[[Path], None]) -> None:
        """Give the folder a new history, in place of any that it had."""
        with self._owners.changing():
            self._assign(self._owners.unused_name(self._root), create)

    def _assign(self, git_dir: Path, create: Callable[[Path], None]) -> Path:
        create(git_dir)
        self._owners.assign(git_dir, self._root)
        return git_dir

    def _state(self) -> object:
        return mark_of(self._root), self._owners.stamp()

    def _find(self, *, insist: bool) -> Found | None:
        """The history, if any. `insist` looks again unless a note vouches for the last answer."""
        state, (known_state, found) = self._state(), self._found
        if state == known_state:
            if found is None or found.witness is None:
                is_valid = not insist
            else:
                is_valid = os.path.lexists(os.path.join(self._root, found.witness))
            if is_valid and (found is None or os.path.isdir(found.git_dir)):
                return found
        found = find_history(self._homes, self._folder)
        self._found = state, found
        # Reading a backup must not take the history of a disk that is only unplugged.
        if found and not found.is_recorded and not found.is_guess:
            with suppress(OSError), self._owners.changing():
                if self._state() == state:
                    self._owners.assign(found.git_dir, self._root)
        return found
