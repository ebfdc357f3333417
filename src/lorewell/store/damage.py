"""A history whose files are missing or spoilt: reading it safely, and saying what to do."""

import os
import shlex
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pygit2
from pygit2.enums import RepositoryOpenFlag

# Checking the trees of large folders would slow every walk through history.
_CHECKED_TREE_BYTES = 8 * 1024
_INFLATED_AT_ONCE = 1024 * 1024
_OPS_TRIED = 20
_TRUSTED_SECONDS = 0.1  # a walk through history asks for each commit several times


class CheckedGit(pygit2.Repository):
    """A repository that checks a loose object first, since libgit2 hangs on one cut short."""

    def __init__(self, git_dir: Path):
        super().__init__(str(git_dir), RepositoryOpenFlag.NO_SEARCH)
        self._objects = os.path.join(self.path, "objects")
        self._sound: set[str] = set()
        self._trusted_until = 0.0

    def __getitem__(self, key: str | pygit2.Oid) -> pygit2.Object:
        self._check(str(key))
        if (found := self.get(key)) is None:
            raise pygit2.NotFoundError(f"object {key} is missing")
        return found

    def __contains__(self, key: str | pygit2.Oid) -> bool:
        try:
            self[key]
        except pygit2.GitError:
            return False
        return True

    def checked(self, tree: pygit2.Tree) -> pygit2.Tree:
        """The folder's tree after a check, which is in time: libgit2 reads it at first use."""
        self._check(str(tree.id), _CHECKED_TREE_BYTES)
        return tree

    def tree_of(self, commit: pygit2.Commit) -> pygit2.Tree:
        """A commit's tree, checked."""
        self._check(str(commit.tree_id), _CHECKED_TREE_BYTES)
        return commit.tree

    def create_whole_blob(self, data: bytes) -> pygit2.Oid:
        """Store a blob, replacing a damaged copy of it."""
        return self._write_whole(lambda: self.create_blob(data), None)

    def create_whole_tree(self, builder: pygit2.TreeBuilder) -> pygit2.Oid:
        """Store a tree, replacing a damaged copy of it."""
        return self._write_whole(builder.write, _CHECKED_TREE_BYTES)

    def _write_whole(self, write: Callable[[], pygit2.Oid], most_bytes: int | None) -> pygit2.Oid:
        """Write an object, and again if it is spoilt: libgit2 trusts any file of that name."""
        written = write()
        try:
            self._read_through(str(written), most_bytes)
        except pygit2.GitError:
            os.unlink(self._loose_file(str(written)))
            write()
        return written

    def _loose_file(self, name: str) -> str:
        return f"{self._objects}/{name[:2]}/{name[2:]}"

    def _check(self, name: str, most_bytes: int | None = None) -> None:
        if (now := time.monotonic()) > self._trusted_until:
            self._sound, self._trusted_until = set(), now + _TRUSTED_SECONDS
        if name not in self._sound:
            self._read_through(name, most_bytes)
            self._sound.add(name)

    def _read_through(self, name: str, most_bytes: int | None) -> None:
        try:
            with open(self._loose_file(name), "rb", buffering=0) as file:
                if most_bytes and os.fstat(file.fileno()).st_size > most_bytes:
                    return
                data = file.read()
        except OSError:
            return  # it is packed, or libgit2 will say what is wrong
        if not _inflates(data):
            raise pygit2.GitError(f"object {name} is damaged")


def next_step(git_dir: Path, root: Path) -> str:
    """The hint for a history that can't be read: how to restore it, or go on without it."""
    restore = f"The pages are unharmed. If a backup or a sync tool can complete {git_dir}, let it."
    with suppress(OSError, ValueError, pygit2.GitError):
        if way_back := _way_back(git_dir):
            command = shlex.join(["lorewell", "git", str(root), "update-ref", *way_back])
            return f"{restore} Or else go on from the last whole op: `{command}`."
    return (
        f"{restore} Or else move that folder out of the base and restart any server: "
        "the next write starts a new history, with no remote."
    )


def _way_back(git_dir: Path) -> tuple[str, str] | None:
    """The branch and the latest whole op that it was at, if the damage is in the ops since."""
    git = CheckedGit(git_dir)
    try:
        branch = str(git.references["HEAD"].target)
        if _is_whole(git, str(git.references[branch].target)):
            return None
        moves = (git_dir / "logs" / branch).read_bytes().splitlines()[-_OPS_TRIED:]
        earlier = (move.partition(b" ")[0].decode() for move in reversed(moves))
        return next(((branch, op) for op in earlier if _is_whole(git, op)), None)
    finally:
        git.free()


def _is_whole(git: CheckedGit, op: str) -> bool:
    """Whether an op, its parents and all its folders can be read."""
    try:
        commit = git[op].peel(pygit2.Commit)
        for parent in commit.parent_ids:
            git[parent]
        folders = [commit.tree_id]
        while folders:
            entries = git[folders.pop()].peel(pygit2.Tree)
            folders += [entry.id for entry in entries if isinstance(entry, pygit2.Tree)]
    except pygit2.GitError:
        return False
    return True


def _inflates(data: bytes) -> bool:
    stream = zlib.decompressobj()
    with suppress(zlib.error):
        while stream.decompress(data, _INFLATED_AT_ONCE) and not stream.eof:
            data = stream.unconsumed_tail
    return stream.eof
