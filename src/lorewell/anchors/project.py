"""The working tree that refs are checked against. Nothing outside it is read."""

import os
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from lorewell.anchors.refs import LARGEST_FILE
from lorewell.store.homes import folder_key, in_main_checkout
from lorewell.store.worktrees import enclosing_repository

if TYPE_CHECKING:
    from lorewell.anchors.commits import Commits

_MOST_FILES = 20_000
_NOT_SOURCE = ("node_modules", "__pycache__", "venv", "site-packages", "target")


class Project:
    """One look at a project. It remembers what it has read, so each call makes its own."""

    def __init__(self, root: Path):
        self.root = root
        self._contents: dict[str, bytes | None] = {}

    @cached_property
    def commits(self) -> "Commits | None":
        """Its git history, if it has one that can be read."""
        repository = enclosing_repository(self.root)
        if repository is None:
            return None
        from lorewell.anchors.commits import open_commits

        return open_commits(repository, self.root)

    @cached_property
    def folders(self) -> tuple[Path, Path]:
        """Its folder in the main checkout, and in this working tree."""
        return in_main_checkout(self.root), self.root

    @cached_property
    def folder_keys(self) -> list[str]:
        return [folder_key(folder)[:8] for folder in self.folders]

    @cached_property
    def key(self) -> str:
        """Stands for the project in an anchor: by its remote, which clones share, or its folder."""
        return (self.commits.remote_key() if self.commits else None) or self.folder_keys[0]

    def read(self, path: str) -> bytes | None:
        """A file's bytes, or None if it is no regular file of the project or can't be read."""
        if path not in self._contents:
            self._contents[path] = self._read(path)
        return self._contents[path]

    def is_unreadable(self, path: str) -> bool:
        """Whether something is at the path, though `read` won't give it."""
        if self.read(path) is not None:
            return False
        try:
            os.lstat(self.root / path)
        except (OSError, ValueError) as error:
            return isinstance(error, PermissionError)
        return not os.path.isdir(self.root / path)

    def is_private(self, path: str) -> bool:
        """Whether a file is of the kind that holds credentials, so that its text isn't shown."""
        real = Path(os.path.realpath(self.root / path)).relative_to(self.root)
        if real.name.startswith(".env"):
            return True
        return self.commits is not None and self.commits.ignores(real.as_posix())

    def touched_since(self, commit: str) -> list[str]:
        """The files that code may have moved to: those that differ from a commit, or else all."""
        return self.commits.touched_since(commit) if self.commits else self._walked

    @cached_property
    def _walked(self) -> list[str]:
        paths: list[str] = []
        for folder, folders, names in islice(os.walk(self.root), _MOST_FILES):
            folders[:] = sorted(f for f in folders if f[0] != "." and f not in _NOT_SOURCE)
            paths += ((Path(folder) / name).relative_to(self.root).as_posix() for name in names)
            if len(paths) > _MOST_FILES:
                break
        return sorted(paths)

    def _read(self, path: str) -> bytes | None:
        try:
            file = Path(os.path.realpath(self.root / path))
            if ".git" in file.relative_to(self.root).parts or not file.is_file():
                return None
            return file.read_bytes() if file.stat().st_size <= LARGEST_FILE else None
        except (OSError, ValueError):  # the latter if a link leads out of the project
            return None
