"""The folders where Lorewell keeps its own files, and the project around a folder."""

import hashlib
import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from lorewell.errors import storage_errors

PROJECT_SETTINGS = Path(".lorewell", "settings.toml")
MEMORY_BASE = "project-memory"
KDREAM = Path(".autoclaw", "kdream")
PROJECT_BASES = Path(".lorewell", "bases")


@dataclass(frozen=True)
class Homes:
    config: Path
    data: Path
    cache: Path

    @classmethod
    def find(cls) -> "Homes":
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
    """The nearest folder at or above `start` with project settings. Never the home folder."""
    for folder in (start, *start.parents):
        if os.path.isfile(folder / PROJECT_SETTINGS) and can_be_project(folder):
            return folder
    return None


def project_around(cwd: Path) -> Path | None:
    """The folder that is the project, or else the one that would be made a project."""
    candidates = (find_project(cwd), enclosing_repository(cwd), cwd)
    return next((folder for folder in candidates if folder and can_be_project(folder)), None)


def project_or_top(cwd: Path) -> Path:
    """The project or repository around a folder. Folders with none share the disk's top."""
    candidates = (find_project(cwd), enclosing_repository(cwd))
    return next((f for f in candidates if f and can_be_project(f)), Path(cwd.anchor))


def start_project(root: Path) -> None:
    """Mark a folder as a project, unless it is one."""
    with storage_errors():
        if not (root / PROJECT_SETTINGS).exists():
            (root / PROJECT_SETTINGS).parent.mkdir(exist_ok=True)
            (root / PROJECT_SETTINGS).touch()


def can_be_project(folder: Path) -> bool:
    return folder not in (_resolved(os.path.expanduser("~")), folder.parent)


@lru_cache(maxsize=1)
def _resolved(home: str) -> Path:
    return Path(home).resolve()


def enclosing_repository(folder: Path) -> Path | None:
    return next((f for f in (folder, *folder.parents) if os.path.exists(f / ".git")), None)
