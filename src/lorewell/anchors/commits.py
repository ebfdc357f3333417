"""Reading a project's git history. What git can't answer counts as unknown."""

import hashlib
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import pygit2
from pygit2.enums import FileMode

from lorewell.anchors.refs import LARGEST_FILE

_FAILURES = (pygit2.GitError, KeyError, ValueError, OSError)
# Work is committed some time after it is written about.
_SECONDS_TO_COMMIT = 3 * 24 * 3600
_LATER_COMMITS = 20


def open_commits(repository: Path, root: Path) -> "Commits | None":
    """The history of the project at `root`, or None if its repository can't be opened."""
    with suppress(*_FAILURES):
        prefix = "".join(f"{step}/" for step in root.relative_to(repository).parts)
        return Commits(pygit2.Repository(str(repository)), prefix)
    return None


class Commits:
    """A project's commits. Paths are from its root, which lies at `prefix` in the repository."""

    def __init__(self, git: pygit2.Repository, prefix: str):
        self._git = git
        self._prefix = prefix
        self._touched: dict[str, list[str]] = {}

    @cached_property
    def head(self) -> str:
        """The short id of the current commit, or "" before the first."""
        commit = self._commit("HEAD")
        return str(commit.id)[:12] if commit else ""

    def remote_key(self) -> str | None:
        """A hash of the origin's address, the same over SSH and HTTPS."""
        with suppress(*_FAILURES):
            url = self._git.remotes["origin"].url or ""
            address = re.sub(r"^(\w+://)?([^/]*@)?|(\.git)?/*$", "", url).replace(":", "/")
            return hashlib.sha256(f"{address.lower()} {self._prefix}".encode()).hexdigest()[:8]
        return None

    def ignores(self, path: str) -> bool:
        """Whether git ignores a path. If it can't tell, it does."""
        with suppress(*_FAILURES):
            return self._git.path_is_ignored(self._prefix + path)
        return True

    def read(self, commit: str, path: str) -> bytes | None:
        """A regular file as a commit has it."""
        found = self._commit(commit)
        with suppress(*_FAILURES):
            blob = found.tree[self._prefix + path] if found else None
            if isinstance(blob, pygit2.Blob) and blob.filemode != FileMode.LINK:
                return blob.data if blob.size <= LARGEST_FILE else None
        return None

    def around(self, moment: int) -> list[str]:
        """The commit that was checked out at a Unix time, and then those made soon after it."""
        commit = self._commit("HEAD")
        newest_first: list[pygit2.Commit] = []
        while commit:
            # Of commits made in that very second, any may have been the one.
            is_covered = bool(newest_first) and newest_first[-1].commit_time == moment
            if commit.commit_time < moment and is_covered:
                break
            if commit.commit_time <= moment + _SECONDS_TO_COMMIT:
                newest_first.append(commit)
            if commit.commit_time < moment or not commit.parent_ids:
                break
            commit = self._commit(str(commit.parent_ids[0]))
        return [str(each.id)[:12] for each in reversed(newest_first[-_LATER_COMMITS:])]

    def touched_since(self, commit: str) -> list[str]:
        """The files that may differ from a commit. If that is unknown, all that aren't ignored."""
        if commit not in self._touched:
            paths = set(self._uncommitted)
            then, now = self._commit(commit), self._commit("HEAD")
            with suppress(*_FAILURES):
                if then and now:
                    paths |= {d.new_file.path for d in then.tree.diff_to_tree(now.tree).deltas}
                else:
                    paths |= {entry.path for entry in self._git.index}
            inside = (path for path in paths if path.startswith(self._prefix))
            self._touched[commit] = sorted(path.removeprefix(self._prefix) for path in inside)
        return self._touched[commit]

    @cached_property
    def _uncommitted(self) -> list[str]:
        with suppress(*_FAILURES):
            return list(self._git.status())
        return []

    def _commit(self, name: str) -> pygit2.Commit | None:
        with suppress(*_FAILURES):
            found = self._git.revparse_single(name) if name else None
            return found if isinstance(found, pygit2.Commit) else None
        return None
