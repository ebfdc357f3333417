"""Appending to a file without replacing it, so that an editor's open handle stays good."""

import os
from pathlib import Path

from lorewell.store.files import OPEN_FLAGS

_DATE_BYTES = 40  # ten characters of UTF-32


def append_in_place(target: Path, old: bytes, new: bytes, *, recovering: bool) -> bool:
    """Turn `old` into `new` by one append, keeping whatever others have appended meanwhile.

    A date of the same length may change too. Returns False, with the file as it was, if the
    change or the file doesn't allow it.
    """
    head, tail = new[: len(old)], new[len(old) :]
    differences = (at for at, pair in enumerate(zip(old, head, strict=False)) if pair[0] != pair[1])
    patch_at = len(old) if head == old else next(differences, 0)
    patch_end = patch_at + _DATE_BYTES
    if not tail or head[patch_end:] != old[patch_end:]:
        return False
    try:
        with (
            open(os.open(target, os.O_RDWR | OPEN_FLAGS), "r+b", buffering=0) as file,
            open(os.open(target, os.O_WRONLY | os.O_APPEND | OPEN_FLAGS), "ab", buffering=0) as end,
        ):
            status = os.fstat(file.fileno())
            current = file.readall()
            # Another hard link may be somebody's snapshot, which must not change.
            is_ours = status.st_nlink == 1 and os.path.sameopenfile(file.fileno(), end.fileno())
            if not is_ours or not current.startswith((old, head)):
                return False
            if recovering:
                tail = _still_missing(tail, current[len(old) :])
            written = end.write(tail)
            if written < len(tail):
                end.truncate(end.tell() - written)
                return False
            if head != old:
                patch = head[patch_at:patch_end]
                file.seek(patch_at)
                file.write(patch)
            os.fsync(end.fileno())
            return os.path.samestat(status, os.lstat(target))
    except OSError:
        return False


def _still_missing(tail: bytes, appended: bytes) -> bytes:
    if tail in appended:
        return b""
    return tail[len(appended) :] if tail.startswith(appended) else tail
