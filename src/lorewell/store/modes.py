"""Remembering files' permissions, which git doesn't, so that an undo restores them too."""

import os
import sqlite3
import stat
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from lorewell.store.files import path_key

_NOW = ""  # in place of an op, for a file that is still there
_SCHEMA = """
PRAGMA synchronous = OFF;
PRAGMA journal_mode = TRUNCATE;
CREATE TABLE IF NOT EXISTS modes (op TEXT, file BLOB, mode INTEGER, PRIMARY KEY (op, file))
WITHOUT ROWID;
"""


class Modes:
    """Files' permissions, kept on this machine by each path's hash, so no note's name is here."""

    def __init__(self, root: Path, state: Path):
        self._root = root
        self._file = state / "modes.db"

    def record_present(self, paths: Collection[str]) -> None:
        """Keep the modes of these files now. Once an editor deletes one, it is too late."""
        if modes := self._on_disk(paths):
            with suppress(sqlite3.Error), self._database() as db:
                _store(db, _NOW, modes)

    def record_removed(self, op: str, paths: Collection[str]) -> None:
        """Keep under an op the modes of the files that it will delete, or found deleted."""
        if paths:
            with suppress(sqlite3.Error), self._database() as db:
                _store(db, op, _load(db, [_NOW], paths) | self._on_disk(paths))
                gone = [(_NOW, path_key(path)) for path in paths]
                db.executemany("DELETE FROM modes WHERE op = ? AND file = ?", gone)

    def before(self, ops: Sequence[str], paths: Collection[str]) -> dict[str, int]:
        """The modes that files had when these ops, given newest first, deleted them."""
        if ops and paths:
            with suppress(sqlite3.Error), self._database() as db:
                return _load(db, ops, paths)
        return {}

    def _on_disk(self, paths: Collection[str]) -> dict[str, int]:
        modes = {}
        for path in paths:
            with suppress(OSError):
                status = os.lstat(os.path.join(self._root, path))
                if stat.S_ISREG(status.st_mode):
                    modes[path] = status.st_mode & 0o777
        return modes

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._file)) as db, db:
                db.executescript(_SCHEMA)
                yield db
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                self._file.unlink(missing_ok=True)
            raise


def _store(db: sqlite3.Connection, op: str, modes: Mapping[str, int]) -> None:
    rows = [(op, path_key(path), mode) for path, mode in modes.items()]
    db.executemany("REPLACE INTO modes VALUES (?, ?, ?)", rows)


def _load(db: sqlite3.Connection, ops: Sequence[str], paths: Collection[str]) -> dict[str, int]:
    """The modes that these ops kept. Where several have a file, the last one given counts."""
    wanted = {path_key(path): path for path in paths}
    modes: dict[str, int] = {}
    for op in ops:
        if op == _NOW:  # which has a row for every file
            query = "SELECT file, mode FROM modes WHERE op = ? AND file = ?"
            rows = [row for key in wanted for row in db.execute(query, (op, key))]
        else:
            rows = db.execute("SELECT file, mode FROM modes WHERE op = ?", (op,)).fetchall()
        modes |= {wanted[key]: mode for key, mode in rows if key in wanted}
    return modes
