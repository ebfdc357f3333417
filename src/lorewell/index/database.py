"""Connections to the index's SQLite files that survive those files being cut short.

SQLite maps a database's `-shm` file into memory, and touching a mapping beyond the end of its file
kills the process. So a connection looks at that file before it goes on after a pause.
"""

import os
import sqlite3
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

_TRUSTED_SECONDS = 0.001  # a look before every statement would slow a search by a third
_NO_ROOM = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR_WRITE,
    sqlite3.SQLITE_IOERR_SHMOPEN,
    sqlite3.SQLITE_IOERR_SHMSIZE,
)


class Database(sqlite3.Connection):
    def __init__(self, file: Path | str):
        super().__init__(file, timeout=60, isolation_level=None, check_same_thread=False)
        self._file = file
        self._shared_file = f"{file}-shm"
        self._shared: os.stat_result | None = None
        self._trusted_until = 0.0
        try:
            self.execute("PRAGMA synchronous = NORMAL")
            self.execute("PRAGMA schema_version").fetchone()  # the first read maps the file
        except sqlite3.Error:
            self.close()
            raise
        self._opened, self._shared = _status(file), _status(self._shared_file)

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        if time.monotonic() > self._trusted_until:
            self.check()
        return super().execute(sql, parameters)

    def executemany(self, sql: str, parameters: Any, /) -> sqlite3.Cursor:
        if time.monotonic() > self._trusted_until:
            self.check()
        return super().executemany(sql, parameters)

    def check(self) -> None:
        """Raise DatabaseError if the shared memory is no longer safe to touch."""
        if not self._is_intact():
            raise sqlite3.DatabaseError("its shared memory was cut short or removed")
        self._trusted_until = time.monotonic() + _TRUSTED_SECONDS

    def close(self) -> None:
        """Close it. A damaged one is removed first, or SQLite would touch its mapping."""
        if not self._is_intact() and _is_same(self._opened, _status(self._file)):
            for suffix in ("", "-wal", "-shm"):
                with suppress(OSError):
                    os.unlink(f"{self._file}{suffix}")
        self._shared = None
        super().close()

    def _is_intact(self) -> bool:
        if self._shared is None:
            return True
        now = _status(self._shared_file)
        if now is None or now.st_ino != self._shared.st_ino or now.st_size < self._shared.st_size:
            return False
        self._shared = now
        return True


def lacks_room(error: BaseException) -> bool:
    """Whether SQLite failed to make a file longer. It often calls that just an I/O error."""
    return getattr(error, "sqlite_errorcode", None) in _NO_ROOM


def is_sound(db: sqlite3.Connection) -> bool:
    """Whether SQLite's quick check finds no damage."""
    return bool(db.execute("PRAGMA quick_check(1)").fetchone() == ("ok",))


def copy_into(memory: Database, file: Path) -> None:
    """Copy a database without writing to its disk."""
    for locking in ("NORMAL", "EXCLUSIVE"):  # the second needs no shared memory
        source = sqlite3.connect(f"{file.absolute().as_uri()}?mode=rw", timeout=5, uri=True)
        try:
            source.execute(f"PRAGMA locking_mode = {locking}")
            source.execute("BEGIN")
            source.execute("PRAGMA schema_version").fetchone()  # `backup` would wait for ever
            source.backup(memory)
            return
        except sqlite3.OperationalError:
            if locking == "EXCLUSIVE":
                raise
        finally:
            source.close()


def _status(file: Path | str) -> os.stat_result | None:
    try:
        return os.stat(file)
    except OSError:
        return None


def _is_same(first: os.stat_result | None, second: os.stat_result | None) -> bool:
    return bool(first and second and os.path.samestat(first, second))
