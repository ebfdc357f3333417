"""Which ops changed which files, so that a file's history needn't look into every op.

Ops lie in *chains*, each op the first parent of the next. A commit never changes, so nothing here
goes out of date, and losing it only costs time. Files are known by their paths' hashes.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from subprocess import CalledProcessError

import pygit2

from lorewell.errors import NotFound
from lorewell.notes.encoding import unix_lines
from lorewell.store import files, git_tools
from lorewell.store.repository import Repository

FILE = "op-index.db"
_SCHEMA = """
CREATE TABLE IF NOT EXISTS chains (chain INTEGER PRIMARY KEY, parent TEXT, tip TEXT UNIQUE);
CREATE TABLE IF NOT EXISTS ops (
    chain INTEGER, place INTEGER, op TEXT UNIQUE, PRIMARY KEY (chain, place)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS changes (
    file BLOB, chain INTEGER, place INTEGER, PRIMARY KEY (file, chain, place)
) WITHOUT ROWID;
"""
_LATEST = """
SELECT op FROM ops WHERE chain = :chain AND place = (
    SELECT max(place) FROM changes
    WHERE file IN (:file, :any) AND chain = :chain AND place <= :place
)
"""
_ANY_FILE = b""  # for the first op, and one that changed too many to list
_MOST_LISTED = 10_000
_OPS_AT_ONCE = 5000
_BUSY_SECONDS = 1
_DAMAGE = (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT)


class OpIndex:
    def __init__(self, repository: Repository):
        self._repository = repository
        self._file = repository.git_dir / "lorewell" / FILE
        self._has_failed = False

    def last_to_change(self, path: str, op: str) -> str | None:
        """The first op that may have changed a file, from `op` back along first parents."""
        found: str | None = op
        if not self._has_failed:
            with self._forgiving(), self._database() as db:
                self._add(db, op)
                found = _last_to_change(db, path, op)
        return found

    def catch_up(self) -> None:
        """Take in the ops up to the latest."""
        if head := self._repository.head:
            with self._forgiving(), self._database() as db:
                self._add(db, head)

    def _add(self, db: sqlite3.Connection, latest: str) -> None:
        """Add an op and its first parents, back to one that is known."""
        steps: list[tuple[str, str | None]] = []
        op: str | None = latest
        while op and not _place_of(db, op):
            parent = next(map(str, self._repository.commit(op).parent_ids), None)
            steps.append((op, parent))
            op = parent
        steps.reverse()
        for first in range(0, len(steps), _OPS_AT_ONCE):
            some = steps[first : first + _OPS_AT_ONCE]
            changed = self._changed_files(some)
            with db:
                db.execute("BEGIN IMMEDIATE")
                for op, parent in some:
                    if not _place_of(db, op):  # another process may have been quicker
                        _put(db, op, parent, changed.get(op, [_ANY_FILE]))

    def _changed_files(self, steps: list[tuple[str, str | None]]) -> dict[str, list[bytes]]:
        """What each op changed, unless that is very much. Git is far quicker at this than we."""
        git_dir = self._repository.git_dir
        command = ["diff-tree", "--stdin", "--always", "-r", "-z", "--no-renames"]
        pairs = "".join(f"{op} {parent}\n" for op, parent in steps if parent)
        done = git_tools.run_git(
            git_dir, git_dir, ["--no-replace-objects", *command], capture=True, stdin=pairs
        )
        done.check_returncode()
        changed: dict[str, list[bytes]] = {}
        keys: list[bytes] = []
        fields = iter(done.stdout.split("\0"))
        for field in fields:
            if field.startswith(":"):
                keys.append(_key(next(fields)))
            else:
                keys = changed[field] = []
        return {op: keys for op, keys in changed.items() if len(keys) <= _MOST_LISTED}

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._file, _BUSY_SECONDS, isolation_level=None)) as db:
            db.executescript(_SCHEMA)
            yield db

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        """Go on without the index. If the history is damaged, the walk through it will say so."""
        try:
            yield
        except (sqlite3.Error, OSError, NotFound, CalledProcessError, pygit2.GitError) as error:
            self._has_failed = True
            if getattr(error, "sqlite_errorcode", None) in _DAMAGE:
                with suppress(OSError):
                    self._file.unlink()


def _last_to_change(db: sqlite3.Connection, path: str, op: str | None) -> str | None:
    while op and (known := _place_of(db, op)):
        chain, place = known
        values = {"file": _key(path), "any": _ANY_FILE, "chain": chain, "place": place}
        if found := db.execute(_LATEST, values).fetchone():
            return str(found[0])
        (op,) = db.execute("SELECT parent FROM chains WHERE chain = ?", (chain,)).fetchone()
    return op


def _put(db: sqlite3.Connection, op: str, parent: str | None, keys: list[bytes]) -> None:
    """Add an op to its parent's chain, or start a chain if that one goes on elsewhere."""
    is_extended = db.execute("UPDATE chains SET tip = ? WHERE tip = ?", (op, parent)).rowcount
    if is_extended and parent and (before := _place_of(db, parent)):
        chain, place = before[0], before[1] + 1
    else:
        query = "INSERT INTO chains VALUES (NULL, ?, ?)"
        chain, place = db.execute(query, (parent, op)).lastrowid or 0, 0
    db.execute("INSERT INTO ops VALUES (?, ?, ?)", (chain, place, op))
    db.executemany("REPLACE INTO changes VALUES (?, ?, ?)", [(key, chain, place) for key in keys])


def _place_of(db: sqlite3.Connection, op: str) -> tuple[int, int] | None:
    query = "SELECT chain, place FROM ops WHERE op = ?"
    found: tuple[int, int] | None = db.execute(query, (op,)).fetchone()
    return found


def _key(path: str) -> bytes:
    return files.path_key(unix_lines(path))  # as reading git's output changes a name
