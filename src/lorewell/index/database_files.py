"""Making and removing the SQLite files that hold vectors."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from lorewell.index.database import Database
from lorewell.store import files


def open_or_create(file: Path, schema: str) -> Database:
    """Open a database. A missing one is made in one step, so nobody sees it half made."""
    if not file.exists() or not file.stat().st_size:
        with files.locked(file.with_suffix(".lock")):
            if not file.exists() or not file.stat().st_size:
                draft = file.with_suffix(".draft")
                draft.unlink(missing_ok=True)
                with closing(sqlite3.connect(draft)) as db:
                    db.executescript(f"BEGIN; {schema} COMMIT; PRAGMA journal_mode = WAL;")
                os.replace(draft, file)
    return Database(file)


def remove_database(file: Path) -> None:
    """Remove a database with its log and its shared memory."""
    for part in file.parent.glob(f"{file.name}*"):
        part.unlink(missing_ok=True)
