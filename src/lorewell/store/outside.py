"""Finding the edits that were made to a base's files since its last op."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from lorewell.errors import LimitExceeded
from lorewell.progress import Progress
from lorewell.store import files
from lorewell.store.blob_pack import storing_blobs
from lorewell.store.changes import Survey
from lorewell.store.folder import UNSETTLED, Folder, Listing
from lorewell.store.repository import Repository
from lorewell.store.spellings import Spellings

_SCHEMA = """
PRAGMA synchronous = OFF;
PRAGMA secure_delete = ON;
PRAGMA journal_mode = TRUNCATE;
CREATE TABLE IF NOT EXISTS stamps (path TEXT PRIMARY KEY, stamp INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS head (id INTEGER PRIMARY KEY, op TEXT);
"""


@dataclass(frozen=True)
class FoundEdits:
    """Edits as stored blobs, and the stamps to remember once they are committed."""

    blobs: dict[str, str | None]
    stamps: dict[str, int | None]


class OutsideEdits:
    """Keeps the stamps of the files that match history. Losing them only costs a rereading."""

    def __init__(self, folder: Folder, state: Path, repository: Repository):
        self._folder = folder
        self._file = state / "stamps.db"
        self._repository = repository

    def find(self, survey: Survey, progress: Progress) -> FoundEdits:
        """Store the files that differ from the last op as blobs, and return them."""
        head = self._repository.head
        paths = sorted(filter(self._folder.layout.is_versioned, self._suspects(survey, head)))
        recorded = self._repository.blobs_at(head, paths)
        listed = survey.listing.stamps if survey.listing else {}
        found, spellings = FoundEdits({}, {}), Spellings(self._folder.root)
        new = sum(blob is None for blob in recorded.values())
        with storing_blobs(self._repository, new) as store:
            for done, path in enumerate(paths, 1):
                progress("Recording history", done, len(paths))
                # Skipped or unreadable never means deleted.
                found.stamps[path] = UNSETTLED
                if path in listed or not self._folder.why_excluded(path):
                    is_gone = path not in listed and spellings.is_former(path)
                    self._examine(path, recorded[path], found, store, is_gone=is_gone)
        return found

    def remember(self, stamps: dict[str, int | None], head: str | None) -> None:
        """Record the stamps that the files have at `head`. None is for one that is gone."""
        with suppress(sqlite3.Error), self._database() as db:
            gone = [(path,) for path, stamp in stamps.items() if stamp is None]
            db.executemany("DELETE FROM stamps WHERE path = ?", gone)
            present = [item for item in stamps.items() if item[1] is not None]
            db.executemany("REPLACE INTO stamps VALUES (?, ?)", present)
            db.execute("REPLACE INTO head VALUES (1, ?)", (head,))

    def follow(self, parent: str | None, op: str, paths: Iterable[str]) -> None:
        """Record one of our own ops, so that the next write needn't work out what it changed."""
        with suppress(sqlite3.Error), self._database() as db:
            if db.execute("UPDATE head SET op = ? WHERE op = ?", (op, parent)).rowcount:
                db.executemany("REPLACE INTO stamps VALUES (?, ?)", [(p, UNSETTLED) for p in paths])

    def _examine(
        self,
        path: str,
        recorded: str | None,
        found: FoundEdits,
        store: Callable[[bytes], str],
        *,
        is_gone: bool,
    ) -> None:
        try:
            loaded = None if is_gone else self._folder.load(path)
        except (OSError, LimitExceeded):
            return
        data, found.stamps[path] = loaded or (None, None)
        if data is not None and self._folder.layout.is_view(path, data):
            data = None
        if (None if data is None else files.blob_hash(data)) != recorded:
            found.blobs[path] = None if data is None else store(data)

    def _suspects(self, survey: Survey, head: str | None) -> set[str]:
        if survey.listing:
            versioned = self._folder.layout.is_versioned
            stamps = {path: s for path, s in survey.listing.stamps.items() if versioned(path)}
            survey = Survey(Listing(stamps))
        try:
            with self._database() as db:
                (known,) = db.execute("SELECT max(op) FROM head").fetchone()
                suspects = survey.suspects(lambda: dict(db.execute("SELECT * FROM stamps")))
        except sqlite3.Error:
            self._file.unlink(missing_ok=True)
            known, suspects = None, survey.suspects(dict)
        if known != head:  # the user committed or checked out, or a process died
            changes = self._repository.changes_since(known, head)
            if changes is None:  # the stamps vouch for an op that is gone
                suspects.update(self._folder.scan().stamps)
                changes = self._repository.changes(None, head)
            suspects.update(change.path for change in changes)
        return suspects

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._file)) as db, db:
            db.executescript(_SCHEMA)
            yield db
