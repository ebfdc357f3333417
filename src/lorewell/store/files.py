"""Small file operations: locks, hashes, and writes that survive a crash."""

import errno
import hashlib
import json
import math
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

OPEN_FLAGS = getattr(os, "O_BINARY", 0) | getattr(os, "O_NOFOLLOW", 0)
POLL_SECONDS = 0.004


def blob_hash(data: bytes) -> str:
    """The id that git gives these bytes, which is a page's version."""
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


def path_key(path: str) -> bytes:
    """What stands for a path in a record that must not hold a note's name."""
    return hashlib.sha256(path.encode(errors="replace")).digest()[:12]


def random_token(size: int = 6) -> str:
    """`size` random bytes, in hex."""
    return os.urandom(size).hex()


@contextmanager
def locked(
    path: Path, *, poll_seconds: float = POLL_SECONDS, make_folder: bool = True
) -> Iterator[None]:
    """Exclude other processes and threads, waiting as long as it takes. Dying releases it."""
    with try_locked(path, seconds=math.inf, poll_seconds=poll_seconds, make_folder=make_folder):
        yield


@contextmanager
def try_locked(
    path: Path, *, seconds: float = 0, poll_seconds: float = POLL_SECONDS, make_folder: bool = True
) -> Iterator[bool]:
    """Like `locked`, but wait at most `seconds`, and give whether the lock was taken."""
    deadline = time.monotonic() + seconds
    while True:
        if make_folder:
            path.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            is_ours = _lock(path, stack)
            if is_ours or time.monotonic() >= deadline:
                yield is_ours
                return
        time.sleep(poll_seconds)


def _lock(path: Path, until: ExitStack) -> bool:
    """Try once to lock a file, by its descriptor: a `FileLock` costs ten times as much."""
    import filelock

    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | OPEN_FLAGS, 0o666)
    until.callback(os.close, descriptor)
    try:
        if is_ours := filelock.lock_descriptor(descriptor, blocking=False):
            until.callback(filelock.unlock_descriptor, descriptor)
        return is_ours
    except OSError as error:
        if error.errno != errno.ENOSYS:  # as on some network and FUSE file systems
            raise
    with suppress(filelock.Timeout):
        until.enter_context(filelock.SoftFileLock(f"{path}.soft", timeout=0))
        return True
    return False


def not_following(path: str, flags: int) -> int:
    """An opener that refuses a symbolic link."""
    return os.open(path, flags | OPEN_FLAGS, 0o666)


def write_new(path: Path, data: bytes, *, durable: bool = True, mode: int = 0o666) -> None:
    """Create a file that must not exist yet. `durable` waits until it is on the disk."""
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | OPEN_FLAGS, mode), "wb") as file:
        file.write(data)
        file.flush()
        if durable:
            os.fsync(file.fileno())


def write_atomically(path: Path, data: bytes, *, durable: bool = True, mode: int = 0o666) -> None:
    """Replace a file in one step. Needs a lock: one temporary name keeps crashes tidy."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".lorewell-{path.name}.tmp")
    try:
        temporary.unlink(missing_ok=True)
        write_new(temporary, data, durable=durable, mode=mode)
        with suppress(FileNotFoundError):
            shutil.copymode(path, temporary)
        replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)
    if durable:
        sync_folder(path.parent)


def replace(source: Path, target: Path) -> None:
    """Rename over `target`. Windows refuses while a scanner has it open, so it retries there."""
    if sys.platform == "win32":
        for pause in (0.01, 0.05, 0.2, 0.5, 1.0):
            with suppress(PermissionError):
                return os.replace(source, target)
            time.sleep(pause)
    return os.replace(source, target)


def sync_folder(folder: Path) -> None:
    """Flush a folder's entries to the disk. Windows and some network file systems can't."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def read_json(path: Path, default: Any) -> Any:
    """One of our own state files, or `default` if it is missing or damaged."""
    try:
        value = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return default
    return value if isinstance(value, type(default)) else default


def write_json(path: Path, value: Any, *, durable: bool = True) -> None:
    """Replace one of our own state files. Needs a lock."""
    write_atomically(path, json.dumps(value).encode(), durable=durable)
