"""Telling one folder from another by what the file system keeps, with nothing put in it."""

import os
import struct
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

# From Linux's statx(2), whose record is laid out alike on every architecture.
_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_BYTES = 256
_BTIME_OFFSET = 80


class Mark(NamedTuple):
    """A folder's inode and time of birth, which survive a move within a disk.

    The device is left out, since a restart may renumber it. A deleted folder's inode goes to the
    next one made, so only `born` tells the two apart. It is in nanoseconds, or 0 if none is kept.
    """

    inode: int
    born: int


def mark_of(folder: Path | str) -> Mark | None:
    """A folder's mark, or None if nothing is there."""
    try:
        status = os.stat(folder)
    except OSError:
        return None
    if sys.platform == "linux":
        born = _birth_on_linux(folder)
    elif sys.platform == "win32":
        born = getattr(status, "st_birthtime_ns", None) or status.st_ctime_ns
    else:
        born = int(getattr(status, "st_birthtime", 0) * 1e9)
    return Mark(status.st_ino, max(born, 0))


def _birth_on_linux(folder: Path | str) -> int:
    """The time of birth from statx(2), since Python's own `stat` doesn't give it there."""
    import ctypes

    statx, record = _statx(), ctypes.create_string_buffer(_STATX_BYTES)
    if statx is None or statx(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, record):
        return 0
    (filled,) = struct.unpack_from("=I", record)
    seconds, nanoseconds = struct.unpack_from("=qI", record, _BTIME_OFFSET)
    return int(seconds * 10**9 + nanoseconds) if filled & _STATX_BTIME else 0


@cache
def _statx() -> Callable[..., int] | None:
    import ctypes

    return getattr(ctypes.CDLL(None), "statx", None)
