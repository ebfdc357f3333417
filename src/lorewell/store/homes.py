"""The folders where Lorewell keeps its own files, and the project around a folder."""

import hashlib
import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from lorewell.errors import storage_errors
from lorewell.store.worktrees import Worktree, enclosing_repository, linked_worktree

PROJECT_SETTINGS = Path(".lorewell", "settings.toml")
MEMORY_BASE = "project-memory"
KDREAM = Path(".autoclaw", "kdream")
PROJECT_BASES = Path(".lorewell", "bases")


@dataclass(frozen=True)
class Homes:
    config: Path
    data: Path
    cache: Path
    agent_name: str | None = None  # of the server's token that this data folder is for

    @classmethod
    def find(cls) -> "Homes":
        """The folders under `LOREWELL_HOME`, or else the system's usual ones."""
        if home := os.environ.get("LOREWELL_HOME"):
            root = Path(home).expanduser().resolve()
            return cls(root / "config", root / "data", root / "cache")
        from platformdirs import PlatformDirs

        dirs = PlatformDirs("lorewell", appauthor=False)
        return cls(dirs.user_config_path, dirs.user_data_path, dirs.user_cache_path)

    @property
    def bases(self) -> Path:
        return self.data / "bases"


def folder_key(folder: Path) -> str:
    """A file name that stands for one folder on this machine."""
    return hashlib.sha256(os.fsencode(folder)).hexdigest()[:20]


def find_project(start: Path) -> Path | None:
    """The nearest folder at or above `start` with project settings. Never the home folder.

    In a linked worktree, it is the main checkout's folder if that has them.
    """
    worktree = _worktree_of(start)
    folders = [start, *start.parents]
    if worktree:
        inside = [folder for folder in folders if folder.is_relative_to(worktree.root)]
        pairs = [each for folder in inside for each in (worktree.in_main(folder), folder)]
        folders = [*pairs, *worktree.main.parents, *worktree.root.parents]
    for folder in folders:
        if os.path.isfile(folder / PROJECT_SETTINGS) and can_be_project(folder):
            return folder
    return None


def checkout_of(project: Path, cwd: Path) -> Path:
    """Where the project's files are for a caller in `cwd`, which may be another worktree."""
    worktree = _worktree_of(cwd)
    if worktree is None or project.is_relative_to(worktree.root):
        return project
    if project.is_relative_to(worktree.main):
        return worktree.root / project.relative_to(worktree.main)
    # The project holds the whole repository, and perhaps this worktree too.
    return project if worktree.root.is_relative_to(project) else worktree.root


def in_main_checkout(folder: Path) -> Path:
    """A linked worktree's folder as the main checkout has it. Any other is returned as it is."""
    worktree = _worktree_of(folder)
    return worktree.in_main(folder) if worktree else folder


def project_around(cwd: Path) -> Path | None:
    """The project's folder in the caller's working tree, or else the one that would be it."""
    candidates = (_own_checkout(cwd), enclosing_repository(cwd), cwd)
    return next((folder for folder in candidates if folder and can_be_project(folder)), None)


def shared_project(cwd: Path) -> Path | None:
    """The folder that keeps, or would keep, the settings and bases for all the worktrees."""
    if project := find_project(cwd):
        return project
    around = project_around(cwd)
    return in_main_checkout(around) if around else None


def project_or_top(cwd: Path) -> Path:
    """The working tree's project, or its repository. Folders with none share the disk's top."""
    candidates = (_own_checkout(cwd), enclosing_repository(cwd))
    return next((f for f in candidates if f and can_be_project(f)), Path(cwd.anchor))


def _own_checkout(cwd: Path) -> Path | None:
    project = find_project(cwd)
    return checkout_of(project, cwd) if project else None


def _worktree_of(folder: Path) -> Worktree | None:
    worktree = linked_worktree(folder)
    return worktree if worktree and can_be_project(worktree.main) else None


def start_project(root: Path) -> None:
    """Mark a folder as a project, unless it is one."""
    with storage_errors():
        if not (root / PROJECT_SETTINGS).exists():
            (root / PROJECT_SETTINGS).parent.mkdir(exist_ok=True)
            (root / PROJECT_SETTINGS).touch()


def can_be_project(folder: Path) -> bool:
    """Whether a folder may be a project: any but the home folder and the disk's top."""
    return folder not in (_resolved(os.path.expanduser("~")), folder.parent)


@lru_cache(maxsize=1)
def _resolved(home: str) -> Path:
    return Path(home).resolve()
