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
_STATUS = ("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames")
_PATH_FIELD = {"1": 8, "2": 9, "u": 10, "?": 1}  # for each kind of entry in git's status


@dataclass(frozen=True)
class Look:
    """A working tree's head, and the files that differ from it. With no git, all of them do."""

    head: str | None
    dirty: list[str]
    has_git: bool


def look(root: Path) -> Look:
    """Ask git for the working tree's state, or list every file if git can't tell."""
    repository = enclosing_repository(root)
    which_files = ("-uall", "--ignore-submodules=all", "--", ".")
    if not repository or (said := _git(root, *_STATUS, *which_files)) is None:
        return Look(None, sorted(Folder(root, plain_layout("")).scan().stamps), False)
    prefix = "" if root == repository else f"{root.relative_to(repository).as_posix()}/"
    head, dirty = None, []
    for entry in said.split("\0"):
        if entry.startswith("# branch.oid ") and not entry.endswith(")"):
            head = entry.split()[2]
        elif field := _PATH_FIELD.get(entry[:1]):
            dirty.append(entry.split(" ", field)[field].removeprefix(prefix))
    return Look(head, _without_ours(dirty), True)


def committed_between(root: Path, old: str | None, new: str | None) -> list[str] | None:
    """The files that differ between two commits, or None if the old one can't be had."""
    if old == new:
        return []
    if not old or not new:
        return None
    said = _git(root, "diff", "--name-only", "-z", "--no-renames", "--relative", old, new)
    return None if said is None else _without_ours(said.split("\0"))


def tracked(root: Path) -> list[str]:
    return _without_ours((_git(root, "ls-files", "-z") or "").split("\0"))


def ignored(root: Path, paths: list[str]) -> set[str]:
    """Those of the paths that git ignores."""
    said = _git(root, "check-ignore", "-z", "--stdin", given="\0".join(paths)) if paths else ""
    return set((said or "").split("\0"))


def commits(root: Path, since: str | None) -> list[str]:
    """A line for each of the last five commits after `since`."""
    span = [f"{since}..HEAD"] if since else []
    said = _git(root, "log", "--oneline", "--no-show-signature", "-5", *span)
    return (said or "").splitlines()


def _without_ours(paths: list[str]) -> list[str]:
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
            creationflags=without_window(),
        )
    except OSError:
        return None
    return None if done.returncode > 1 else os.fsdecode(done.stdout)
