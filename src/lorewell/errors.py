"""The one family of errors. Each has a stable code and a hint for the next step."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class LorewellError(Exception):
    """Anything that Lorewell refuses or fails to do."""

    code = "error"

    def __init__(self, message: str, hint: str, *, code: str | None = None, **details: Any):
        super().__init__(message, hint)
        self.message = message
        self.hint = hint
        self.details = details
        if code:
            self.code = code

    def __str__(self) -> str:
        return f"{self.message} {self.hint}"

    def to_json(self) -> dict[str, Any]:
        """The error as every surface gives it."""
        return {"code": self.code, "message": self.message, "hint": self.hint, **self.details}


class NotFound(LorewellError):
    """A base, page, section, op or run doesn't exist."""

    code = "not_found"


class InvalidInput(LorewellError):
    """An argument or a setting can't be used as given."""

    code = "invalid_input"


class LimitExceeded(LorewellError):
    """Input is over one of the stated limits."""

    code = "limit_exceeded"


class Refused(LorewellError):
    """The request is well formed, but a rule forbids it."""

    code = "refused"


class Conflict(LorewellError):
    """The change would overwrite somebody's work."""

    code = "conflict"


class StaleVersion(Conflict):
    """The page changed after the caller read it."""

    code = "stale_version"

    @property
    def current_version(self) -> str | None:
        """The page's version now, or None if it doesn't exist."""
        version: str | None = self.details["current_version"]
        return version


class StorageError(LorewellError):
    """The disk or the history couldn't be read or written."""

    code = "storage_error"


_NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# libgit2, SQLite and tantivy report a full disk only in words.
_NO_SPACE_WORDS = ("no space left", "quota exceeded", "file too large", "disk is full")


def is_disk_full(error: BaseException) -> bool:
    """Whether an error of any library means that there is no room to write."""
    text = str(error).lower()
    return getattr(error, "errno", None) in _NO_SPACE or any(w in text for w in _NO_SPACE_WORDS)


def storage_error(error: BaseException) -> StorageError:
    """Explain a failure of the disk."""
    if is_disk_full(error):
        return StorageError(
            f"The disk is full ({error}).", "Free some space and try again.", code="disk_full"
        )
    if isinstance(error, PermissionError) or getattr(error, "errno", None) == errno.EROFS:
        return StorageError(
            f"Access was denied ({error}).",
            "Check the permissions of that file and its folder.",
            code="permission_denied",
        )
    return StorageError(
        f"A file could not be read or written ({error}).", "Fix the cause and try again."
    )


@contextmanager
def storage_errors() -> Iterator[None]:
    """Raise the operating system's errors as ours."""
    try:
        yield
    except OSError as error:
        raise storage_error(error) from error


def install_command(extra: str) -> str:
    """The command that installs an extra into this very interpreter."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f'{python} -m pip install "lorewell[{extra}]"'
