"""Git's linked worktrees. Every call looks for one, so git's files are read, and git isn't run."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

_LARGEST_POINTER = 1 << 16


@dataclass(frozen=True)
class Worktree:
    """A linked worktree, with its main checkout, or the repository itself if that is bare."""

    root: Path
    main: Path

    def in_main(self, folder: Path) -> Path:
        """The main checkout's counterpart of one of this worktree's folders."""
        return self.main / folder.relative_to(self.root)


def enclosing_repository(folder: Path) -> Path | None:
    """The nearest folder at or above this one that has a `.git`."""
    return next((f for f in (folder, *folder.parents) if os.path.exists(f / ".git")), None)


def linked_worktree(folder: Path) -> Worktree | None:
    """The worktree that a folder is in, unless that is a main checkout."""
    root = enclosing_repository(folder)
    if root is None or not (pointer := _read(root / ".git")).startswith("gitdir: "):
        return None
    record = _follow(root, pointer.removeprefix("gitdir: "))
    # The repository has to point back, or an unpacked archive could claim another project's trust.
    points_back = _follow(record, _read(record / "gitdir")).parent == root
    if record.parent.name != "worktrees" or not points_back:
        return None
    repository = record.parent.parent
    if repository.name == ".git":
        return Worktree(root, repository.parent)
    of_submodule = re.search(r"^\s*worktree = (.+)", _read(repository / "config"), re.MULTILINE)
    return Worktree(root, _follow(repository, of_submodule[1]) if of_submodule else repository)


def _read(file: Path) -> str:
    if not os.path.isfile(file):
        return ""
    try:
        with file.open("rb") as stream:
            return os.fsdecode(stream.read(_LARGEST_POINTER)).replace("\0", "").strip()
    except (OSError, UnicodeError):
        return ""


def _follow(folder: Path, path: str) -> Path:
    return Path(os.path.realpath(folder / path.strip()))
