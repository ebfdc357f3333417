"""Which of a project's files may have changed. Git knows without our reading them all."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from lorewell.processes import without_window
from lorewell.store.folder import Folder
from lorewell.store.layout import plain_layout
from lorewell.store.worktrees import enclosing_repository

_OURS = (".lorewell/", ".autoclaw/", ".thclaws/", ".llm-wiki/")
_PATH_FIELD = {"1": 8, "2": 9, "u": 10, "?": 1}


@dataclass(frozen=True)
class Look:
    """`dirty` differ from `head`. With no repository, every file does."""

    head: str | None
    dirty: list[str]
    has_git: bool


def look(root: Path) -> Look:
    repository = enclosing_repository(root)
    options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "-uall", "--no-renames")
    said = (
        _git(root, "status", *options, "--ignore-submodules=all", "--", ".") if repository else None
    )
    if not repository or said is None:
        return Look(None, sorted(Folder(root, plain_layout("")).scan().stamps), False)
    prefix = "" if root == repository else f"{root.relative_to(repository).as_posix()}/"
    head, dirty = None, []
    for entry in said.split("\0"):
        if entry.startswith("# branch.oid ") and not entry.endswith(")"):
            head = entry.split()[2]
        elif field := _PATH_FIELD.get(entry[:1]):
            dirty.append(entry.split(" ", field)[field].removeprefix(prefix))
    return Look(head, _theirs(dirty), True)


def committed_between(root: Path, old: str | None, new: str | None) -> list[str] | None:
    """The files that differ between two commits, or None if the old one can't be had."""
    if old == new:
        return []
    said = (
        old
        and new
        and _git(root, "diff", "--name-only", "-z", "--no-renames", "--relative", old, new)
    )
    return None if said is None else _theirs(said.split("\0"))


def tracked(root: Path) -> list[str]:
    return _theirs((_git(root, "ls-files", "-z") or "").split("\0"))


def ignored(root: Path, paths: list[str]) -> set[str]:
    said = _git(root, "check-ignore", "-z", "--stdin", given="\0".join(paths)) if paths else ""
    return set((said or "").split("\0"))


def commits(root: Path, since: str | None) -> list[str]:
    said = _git(
        root, "log", "--oneline", "--no-show-signature", "-5", *[f"{since}..HEAD"] * bool(since)
    )
    return (said or "").splitlines()


def _theirs(paths: list[str]) -> list[str]:
    return [path for path in paths if path and not path.startswith(_OURS)]


def _git(root: Path, *arguments: str, given: str = "") -> str | None:
    # With optional locks off, git leaves the repository's index as it is.
    env = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", *arguments],
            cwd=root,
            env=env,
            input=os.fsencode(given),
            capture_output=True,
            check=False,
            creationflags=without_window(),
        )
    except OSError:
        return None
    return None if done.returncode > 1 else os.fsdecode(done.stdout)
