"""Where a project's daemon keeps its state, its logs and its memory."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from lorewell import clock
from lorewell.errors import LorewellError, Refused, storage_error
from lorewell.notes.encoding import clean, decode
from lorewell.store import files
from lorewell.store.homes import (
    KDREAM,
    MEMORY_BASE,
    PROJECT_BASES,
    can_be_project,
    folder_key,
    project_around,
    shared_project,
)
from lorewell.store.ops import one_line
from lorewell.workspace.workspace import Workspace

_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Places:
    """The daemon's folders for one working tree.

    `root` is the working tree, and `project` has the memory for all the worktrees.
    `shared` has state.json and the logs: KDream's own folder, if the working tree has one.
    `learning` has auto-learn's queue and state, which outlive a worktree.
    """

    root: Path
    project: Path
    private: Path
    shared: Path
    learning: Path
    memory: Path

    @classmethod
    def of(cls, workspace: Workspace) -> "Places":
        root = project_around(workspace.cwd) or workspace.cwd
        project = shared_project(workspace.cwd) or root
        private, learning = (
            workspace.homes.data / "daemons" / folder_key(folder) for folder in (root, project)
        )
        bases = [folder / PROJECT_BASES / MEMORY_BASE for folder in (project, root)]
        kdreams = [kdream / "memory" for kdream in map(_kdream_in, (project, root)) if kdream]
        memory = next((base for base in bases if base.is_dir()), (kdreams or bases)[0])
        return cls(root, project, private, _kdream_in(root) or private, learning, memory)

    def check_project(self) -> None:
        """Raise Refused if the folder can't be a project, as the home folder can't."""
        if not can_be_project(self.root):
            raise Refused(
                f"{self.root} can't be a project, so it has no daemon.", "Go to a project's folder."
            )

    def read(self, name: str, default: Any) -> Any:
        """A state file's value, or `default` if it is missing or damaged."""
        return files.read_json(self._file(name), default)

    @contextmanager
    def editing(self, name: str, default: Any) -> Iterator[Any]:
        """Lock and read a state file, and save its value at the end if that has changed."""
        with self.locked(name):
            value = self.read(name, default)
            before = repr(value)
            yield value
            if repr(value) != before:
                files.write_json(self._file(name), value)

    def locked(self, name: str) -> AbstractContextManager[None]:
        """Hold the lock of this name, across processes."""
        return files.locked(self._home_of(name) / f"{name}.lock")

    def log(self, *lines: str) -> None:
        """Append lines to today's log."""
        now = clock.now()
        file = self.shared / "logs" / f"{now:%Y-%m-%d}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        text = "".join(f"[{now:%H:%M:%S}] {one_line(line)}\n" for line in lines)
        with open(file, "ab", opener=files.not_following) as log:
            log.write(text.encode())

    def logged(self, days: int) -> dict[str, list[str]]:
        """The lines of the latest days that have any, the oldest first."""
        logs = sorted(f for f in self.shared.glob("logs/*.md") if _DAY.fullmatch(f.stem))
        return {f.stem: clean(decode(f.read_bytes())[0]).splitlines() for f in logs[-days:]}

    def _file(self, name: str) -> Path:
        return (self.shared if name == "state" else self._home_of(name)) / f"{name}.json"

    def _home_of(self, name: str) -> Path:
        return self.learning if name in ("autolearn", "learning") else self.private


def _kdream_in(folder: Path) -> Path | None:
    kdream = folder / KDREAM
    return kdream if kdream.is_dir() and kdream.resolve().is_relative_to(folder) else None


def explain(error: Exception) -> str:
    """A short message for any error, for work that logs a failure and goes on."""
    error = storage_error(error) if isinstance(error, OSError) else error
    return error.message if isinstance(error, LorewellError) else f"{error!r}"[:300]


def hours_since(stamp: object) -> float:
    """The hours since a timestamp, or infinity if it isn't one."""
    try:
        then = datetime.fromisoformat(str(stamp))
    except ValueError:
        return float("inf")
    return (clock.now() - then.replace(tzinfo=then.tzinfo or UTC)).total_seconds() / 3600
