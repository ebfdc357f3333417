"""Keeping a history usable with git itself: its index, its packs, and the `git` program."""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pygit2
from pygit2.enums import FileMode

from lorewell.errors import NotFound
from lorewell.processes import without_window
from lorewell.store import files
from lorewell.store.repository import Repository

KNOWN_SIGNERS = "allowed_signers"
# Loose objects spread evenly over 256 folders, so this many in one means about 2,000 in all.
_LOOSE_IN_ONE_FOLDER = 8
_REDIRECTING_VARIABLES = (
    "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR",
    "GIT_NAMESPACE", "GIT_PREFIX",
)  # fmt: skip


def sync_index(repository: Repository, state: Path) -> None:
    """Bring git's index up to HEAD for the files that ops changed. Needs the write lock."""
    record, head = state / "index.json", repository.head
    known = files.read_json(record, {})
    lock = repository.git_dir / "index.lock"
    if known.get("writing"):
        lock.unlink(missing_ok=True)  # we died holding it
    elif known.get("op") == head or lock.exists():
        return
    since = known.get("op")
    if (changes := repository.changes_since(since, head)) is None:
        since, changes = None, repository.changes(None, head)
    index = pygit2.Index(str(repository.git_dir / "index"))
    for change in changes:
        # Git refuses some names in its index that history can hold.
        with suppress(OSError, ValueError, pygit2.GitError):
            if change.new is None:
                index.remove(change.path)
            else:
                mode = index[change.path].mode if change.path in index else FileMode.BLOB
                index.add(pygit2.IndexEntry(change.path, pygit2.Oid(hex=change.new), mode))
    files.write_json(record, {"op": since, "writing": True}, durable=False)
    try:
        index.write()
        since = head
    finally:
        files.write_json(record, {"op": since}, durable=False)


def reset_index(repository: Repository, state: Path) -> None:
    """Make git's index anew from HEAD. Needs the write lock."""
    files.write_json(state / "index.json", {"writing": True})
    (repository.git_dir / "index").unlink(missing_ok=True)
    sync_index(repository, state)


def pack_if_due(git_dir: Path, root: Path) -> bool:
    """Fold many loose objects into packs, and say if it did. Git makes this safe beside writers."""
    with suppress(OSError, NotFound):
        if len(os.listdir(git_dir / "objects" / "17")) >= _LOOSE_IN_ONE_FOLDER:
            arguments = ["repack", "-d", "-q", "-n", "--geometric=2", "--no-write-bitmap-index"]
            run_git(git_dir, root, arguments, capture=True)
            return True
    return False


def run_git(
    git_dir: Path,
    root: Path,
    arguments: list[str],
    *,
    capture: bool,
    env: dict[str, str] | None = None,
    stdin: str = "",
    seconds: float | None = None,
) -> "subprocess.CompletedProcess[str]":
    """Run the `git` program on a history, whatever repository the environment points to."""
    command = ["git", f"--git-dir={git_dir}", f"--work-tree={root}"]
    signers = git_dir / "lorewell" / KNOWN_SIGNERS
    pipe = subprocess.PIPE if capture else None
    has_own_group = seconds is not None and os.name == "posix"
    with _needing_git():
        git = subprocess.Popen(
            [*command, "-c", f"gpg.ssh.allowedSignersFile={signers}", *arguments],
            cwd=root,
            env=_inherited() | (env or {}),
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            encoding="utf-8",
            errors="replace",
            start_new_session=has_own_group,
            creationflags=without_window(),
        )
    with git:
        try:
            output = git.communicate(stdin if capture else None, seconds)
        except subprocess.TimeoutExpired:
            return subprocess.CompletedProcess(command, 1, "", f"no answer in {seconds:g} seconds")
        finally:
            if git.poll() is None:
                if has_own_group:  # or its helper, such as ssh, would go on waiting
                    os.killpg(git.pid, signal.SIGTERM)
                git.kill()
    return subprocess.CompletedProcess(git.args, git.returncode, *output)


def start_git(git_dir: Path, arguments: list[str]) -> "subprocess.Popen[bytes]":
    """Start the `git` program on a history, with pipes to its stdin and stderr."""
    with _needing_git():
        return subprocess.Popen(
            ["git", f"--git-dir={git_dir}", *arguments],
            env=_inherited(),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            creationflags=without_window(),
        )


def _inherited() -> dict[str, str]:
    return {k: v for k, v in os.environ.items() if k not in _REDIRECTING_VARIABLES}


@contextmanager
def _needing_git() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise NotFound(
            "The `git` program is not on PATH.", "Install git.", code="git_missing"
        ) from error
