"""The git repository that holds a base's history: objects, signed commits and the branch."""

import os
import re
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import pygit2
from pygit2.enums import FileMode, SortMode

from lorewell import clock
from lorewell.errors import Conflict, StorageError, is_disk_full, storage_error
from lorewell.processes import without_window
from lorewell.store import files
from lorewell.store.damage import CheckedGit, next_step
from lorewell.store.identity import AGENT_DOMAIN, Identity
from lorewell.store.ops import FileChange, Intent, Person, one_line

_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_FILE_MODES = (FileMode.BLOB, FileMode.BLOB_EXECUTABLE)
_TREE_BYTES = 1024 * 1024
_OBJECT_RETRIES = 8
# libgit2 has one fsync switch for the whole process.
_fsync_switch = threading.RLock()
pygit2.settings.enable_fsync_gitdir(True)


@contextmanager
def git_errors(git_dir: Path | None = None, root: Path | None = None) -> Iterator[None]:
    """Raise libgit2's errors as ours. Given a history and its base, say how to go on with it."""
    try:
        yield
    except pygit2.GitError as error:
        if is_disk_full(error):
            raise storage_error(error) from error
        cause = error.args[0] if error.args else "no cause was given"
        raise StorageError(
            f"The history could not be read or written ({cause}).",
            next_step(git_dir, root) if git_dir and root else "Check the disk, and try again.",
            code="history_error",
        ) from error


class Repository:
    def __init__(self, git_dir: Path):
        self.git_dir = git_dir
        self.git = CheckedGit(git_dir)

    def close(self) -> None:
        self.git.free()

    def reopen(self) -> None:
        """Open it anew, since libgit2 goes on seeing pruned objects in its cache and packs."""
        self.close()
        self.git = CheckedGit(self.git_dir)

    @staticmethod
    def create(git_dir: Path, identity: Identity, *, bare: bool, after: Path | None = None) -> None:
        """Make a repository on a new peer branch. It appears whole or not at all.

        It is empty, or goes on from the commit that is checked out in `after`.
        """
        draft = git_dir.with_name(f".lorewell-{files.random_token()}.tmp")
        branch = _new_branch(identity)
        try:
            git = pygit2.init_repository(str(draft), bare=True, initial_head=branch)
            git.config["core.bare"] = bare
            git.config["core.quotepath"] = False
            git.config["lorewell.branch"] = branch
            git.free()
            if after and Repository(after / ".git").head:
                fetch = ["fetch", "--quiet", "--no-tags", "--update-shallow", str(after)]
                command = ["git", f"--git-dir={draft}", *fetch, f"HEAD:refs/heads/{branch}"]
                done = subprocess.run(
                    command, capture_output=True, text=True, creationflags=without_window()
                )
                if done.returncode:
                    raise pygit2.GitError(f"git fetch: {done.stderr.strip()[:200]}")
            # Git must never convert line ends, whatever the user's own settings say.
            files.write_atomically(draft / "info" / "attributes", b"* -text\n")
            (draft / "lorewell").mkdir()
            os.rename(draft, git_dir)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    @property
    def head(self) -> str | None:
        """The commit that is checked out, or None before the first."""
        return None if self.git.head_is_unborn else str(self.git.head.target)

    def setting(self, key: str) -> str | None:
        """A value from git's configuration."""
        return str(self.git.config[key]) if key in self.git.config else None

    def target(self, reference: str) -> str | None:
        """The commit that a reference leads to, if it exists."""
        found = self.git.references.get(reference)
        return str(found.resolve().target) if found else None

    def contains(self, op: str, earlier: str) -> bool:
        """Whether `earlier` is `op` or one of its ancestors."""
        return op == earlier or self.git.descendant_of(op, earlier)

    def merge_base(self, first: str, second: str) -> str | None:
        base = self.git.merge_base(first, second)
        return str(base) if base else None

    def walk(self, start: str, since: str | None) -> Iterator[str]:
        """The commits in `start` and not in `since`: the newest first, but none after a parent."""
        walker = self.git.walk(start, SortMode.TOPOLOGICAL | SortMode.TIME)
        if since:
            walker.hide(since)
        return (str(commit.id) for commit in walker)

    def is_own_making(self, op: str) -> bool:
        """Whether Lorewell wrote this very commit. A rebase puts its user's name there."""
        return self.commit(op).committer.raw_email.endswith(f"@{AGENT_DOMAIN}".encode())

    def was_committed_here(self, op: str) -> bool:
        """Whether the user made a commit with git in this repository, and didn't fetch it."""
        return any(
            str(entry.oid_new) == op and (entry.message or "").startswith(("commit", "cherry-pick"))
            for entry in self.git.references["HEAD"].log()
        )

    def start_branch(self, identity: Identity, op: str) -> None:
        """Check out a branch at `op` under a new clone id, and make it the clone's own."""
        branch = _new_branch(identity)
        self.git.references.create(f"refs/heads/{branch}", op)
        self.git.set_head(f"refs/heads/{branch}")
        self.git.config["lorewell.branch"] = branch

    def side_branches(self) -> dict[str, str]:
        """This clone's branches that aren't checked out, with their tips.

        There are several once an op has been made on main or on a detached HEAD.
        """
        own = re.compile(rf"refs/heads/{re.escape(self.own_branch)}(-[0-9a-f]{{4}})?")
        current = self.git.references["HEAD"].target
        names = [name for name in self.git.references if own.fullmatch(name) and name != current]
        return {name: self.target(name) or "" for name in sorted(names)}

    def return_to_own_branch(self) -> None:
        """Drop the side branches that HEAD contains, and go on under the clone's first name."""
        head, own = self.head or "", f"refs/heads/{self.own_branch}"
        current = str(self.git.references["HEAD"].target)
        merged = [name for name, tip in self.side_branches().items() if self.contains(head, tip)]
        if own in merged and current.startswith(f"{own}-"):
            self.git.references.create(own, head, force=True)
            self.git.set_head(own)
            merged.append(current)
        for name in merged:
            if name != own:
                self.git.references.delete(name)

    @property
    def own_branch(self) -> str:
        """The name of the branch that this clone writes to."""
        return self.setting("lorewell.branch") or ""

    def commit(self, op: str) -> pygit2.Commit:
        return self.git[op].peel(pygit2.Commit)

    def has(self, object_id: str) -> bool:
        """Whether an object is here and can be read."""
        return object_id in self.git

    def read_blob(self, blob: str) -> bytes:
        return self.git[blob].read_raw()

    def blob_at(self, op: str | None, path: str) -> str | None:
        """The blob that a file has in an op, or None if there is no file."""
        return self.blobs_at(op, [path])[path]

    def blobs_at(self, op: str | None, paths: list[str]) -> dict[str, str | None]:
        """Like `blob_at`, but each folder is loaded once: libgit2 doesn't cache large trees."""
        folders: dict[str, pygit2.Tree | None] = {"": self._tree(op)}

        def folder_at(path: str) -> pygit2.Tree | None:
            if path not in folders:
                parent, _, name = path.rpartition("/")
                folders[path] = self._subtree(folder_at(parent), name)
            return folders[path]

        blobs = {}
        for path in paths:
            parent, _, name = path.rpartition("/")
            tree = folder_at(parent)
            entry = tree[name] if tree is not None and name in tree else None
            is_file = entry is not None and entry.filemode in _FILE_MODES
            blobs[path] = str(entry.id) if entry is not None and is_file else None
        return blobs

    def changes(self, old: str | None, new: str | None) -> list[FileChange]:
        """The files that differ between two ops."""
        changes = self._tree_changes(self._tree(old), self._tree(new), "")
        return sorted(changes, key=lambda change: change.path)

    def changes_since(self, known: str | None, new: str | None) -> list[FileChange] | None:
        """Like `changes`, from an op that may since have been lost. None means that it was."""
        try:
            return self.changes(known, new)
        except pygit2.GitError:
            if known is None:
                raise
            return None

    def write_blob(self, data: bytes) -> str:
        """Store bytes, and return their id."""
        return self._stored(lambda: self.git.create_whole_blob(data), len(data))

    def _stored(self, write: Callable[[], pygit2.Oid], size: int) -> str:
        with _fsync_switch:
            # Packing removes emptied folders, perhaps one that libgit2 has just made for an object.
            for _ in range(_OBJECT_RETRIES):
                with suppress(OSError, KeyError, pygit2.GitError):
                    return str(write())
            try:
                return str(write())
            except pygit2.GitError:
                # After a failed write libgit2 reports an older, unrelated error. Ask the disk.
                probe = self.git_dir / "probe"
                try:
                    files.write_atomically(probe, os.urandom(size))
                finally:
                    probe.unlink(missing_ok=True)
                raise

    @contextmanager
    def in_bulk(self, objects: int) -> Iterator[None]:
        """Flush the disk once for many objects, instead of twice for each."""
        if objects < 200 or not hasattr(os, "sync"):
            yield
            return
        with _fsync_switch:
            pygit2.settings.enable_fsync_gitdir(False)
            try:
                yield
            finally:
                pygit2.settings.enable_fsync_gitdir(True)
                os.sync()

    def write_commit(
        self,
        parent: str | None,
        blobs: Mapping[str, str | None],
        intent: Intent,
        identity: Identity,
        person: Person | None,
        merged: str | None = None,
    ) -> str:
        """Write a signed commit. It isn't part of history until `advance` is called."""
        when = int(clock.now().timestamp())
        name, address = (person.name, person.email) if person else ("", identity.address)
        user, _, domain = address.rpartition("@")
        name = re.sub("[<>]", "", one_line(name)).strip(" .,:;\"'\\") or user
        author = pygit2.Signature(name, f"{user}+{intent.operation}@{domain}", when, 0)
        committer = pygit2.Signature(identity.agent_id, identity.address, when, 0)

        def write() -> pygit2.Oid:
            tree = self.write_tree(parent, blobs)
            parents: list[str | pygit2.Oid] = [op for op in (parent, merged) if op]
            text = str(
                self.git.create_commit_string(author, committer, intent.message(), tree, parents)
            )
            return self.git.create_commit_with_signature(text, identity.sign(text.encode()))

        return self._stored(write, _TREE_BYTES)

    def write_tree(self, op: str | None, blobs: Mapping[str, str | None]) -> str:
        """Store an op's tree with these files changed, and return its id."""
        return str(self._write_tree(self._tree(op), blobs) or self.git.TreeBuilder().write())

    def writable_branch(self) -> str:
        """The branch that the next op extends: the one checked out, unless that can't be."""
        if any((self.git_dir / name).exists() for name in _UNFINISHED):
            raise Conflict(
                "A git merge or rebase is under way in this base.",
                "Finish it or abort it with git, then try again.",
                code="git_busy",
            )
        target = self.git.references["HEAD"].target
        if isinstance(target, str) and target != "refs/heads/main":
            return target
        # An op on a detached HEAD would be lost at the next checkout, and no peer writes main.
        branch = f"refs/heads/{self.own_branch}-{files.random_token(2)}"
        if head := self.head:
            self.git.references.create(branch, head)
        self.git.set_head(branch)
        return branch

    def advance(self, branch: str, parent: str | None, op: str) -> None:
        """Move the branch from `parent` to `op`. This is the moment that an op happens."""
        for pause in (0.02, 0.1, 0.5, 1.5, None):
            try:
                with _fsync_switch:
                    self._swap(branch, parent, op)
                return
            except OSError as error:
                # The user's git may hold the branch's lock for a moment.
                if pause is None or is_disk_full(error):
                    raise
                time.sleep(pause)

    def reaches(self, branch: str, op: str) -> bool:
        """Whether a branch exists and has the op."""
        tip = self.target(branch)
        return tip is not None and self.has(op) and self.contains(tip, op)

    def release_branch(self, branch: str, op: str) -> None:
        """Remove the lock that a process left when it died while advancing to `op`."""
        lock = self.git_dir / f"{branch}.lock"
        with suppress(FileNotFoundError):
            if op.startswith(lock.read_text().strip()):
                lock.unlink()

    def _swap(self, branch: str, parent: str | None, op: str) -> None:
        reference = self.git.references.get(branch)
        if (str(reference.target) if reference else None) != parent:
            raise Conflict(
                "Git moved the base's branch during this write, so nothing was changed.",
                "Try again.",
                code="git_busy",
            )
        if reference:
            reference.set_target(op)  # libgit2 refuses if the branch has moved since the lookup
        else:
            self.git.references.create(branch, op)

    def _tree(self, op: str | None) -> pygit2.Tree | None:
        return self.git.tree_of(self.commit(op)) if op else None

    def _subtree(self, tree: pygit2.Tree | None, name: str) -> pygit2.Tree | None:
        entry = tree[name] if tree is not None and name in tree else None
        return self.git.checked(entry) if isinstance(entry, pygit2.Tree) else None

    def _write_tree(
        self, tree: pygit2.Tree | None, blobs: Mapping[str, str | None]
    ) -> pygit2.Oid | None:
        builder = self.git.TreeBuilder() if tree is None else self.git.TreeBuilder(tree)
        below: dict[str, dict[str, str | None]] = {}
        for path, blob in blobs.items():
            name, _, rest = path.partition("/")
            entry = builder.get(name)
            mode = entry.filemode if entry is not None and entry.filemode in _FILE_MODES else None
            if rest:
                below.setdefault(name, {})[rest] = blob
            elif blob:
                builder.insert(name, pygit2.Oid(hex=blob), mode or FileMode.BLOB)
            elif mode:
                builder.remove(name)
        for name, inner in below.items():
            if subtree := self._write_tree(self._subtree(tree, name), inner):
                builder.insert(name, subtree, FileMode.TREE)
            elif isinstance(builder.get(name), pygit2.Tree):
                builder.remove(name)
        return self.git.create_whole_tree(builder) if len(builder) else None

    def _tree_changes(
        self, old: pygit2.Tree | None, new: pygit2.Tree | None, folder: str
    ) -> Iterator[FileChange]:
        before, after = _entries(old), _entries(new)
        for raw_name in {name for name, _ in before.items() ^ after.items()}:
            name = raw_name.decode(errors="replace")
            sides = [side.get(raw_name, (b"", b"")) for side in (before, after)]
            blobs = [oid.hex() if mode.startswith(b"100") else None for mode, oid in sides]
            if blobs[0] != blobs[1]:
                yield FileChange(folder + name, *blobs)
            trees = [
                self.git[oid.hex()].peel(pygit2.Tree) if mode == b"40000" else None
                for mode, oid in sides
            ]
            if trees[0] is not None or trees[1] is not None:
                yield from self._tree_changes(trees[0], trees[1], f"{folder}{name}/")


def _new_branch(identity: Identity) -> str:
    return f"agent/{identity.branch_stem}-{files.random_token(3)}"


_TREE_ENTRY = re.compile(rb"(\d+) ([^\0]+)\0(.{20})", re.DOTALL)


def _entries(tree: pygit2.Tree | None) -> dict[bytes, tuple[bytes, bytes]]:
    """Each name's mode and id. libgit2's own diff would walk the unchanged folders too."""
    raw = b"" if tree is None else tree.read_raw()
    return {name: (mode, oid) for mode, name, oid in _TREE_ENTRY.findall(raw)}
