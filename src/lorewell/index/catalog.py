"""The catalog: every file, note, label and link of a base, in SQLite."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from lorewell.index.database import Database, copy_into, is_sound
from lorewell.index.records import Content, Entry, Record
from lorewell.index.resolver import LAST_RESORT, link_key
from lorewell.notes.links import Style
from lorewell.notes.marks import Citation, Mark
from lorewell.notes.outline import Heading
from lorewell.store.files import random_token

_SCHEMA = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE files (
    path TEXT PRIMARY KEY, stamp INTEGER, modified INTEGER, version TEXT, skipped TEXT
) WITHOUT ROWID;
CREATE INDEX files_skipped ON files (skipped) WHERE skipped IS NOT NULL;
CREATE TABLE names (key TEXT, path TEXT, alias TEXT, PRIMARY KEY (key, path, alias)) WITHOUT ROWID;
CREATE INDEX names_path ON names (path);
CREATE TABLE notes (
    row INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT UNIQUE, id TEXT, kind TEXT, title TEXT,
    topic TEXT, summary TEXT, category TEXT, problem TEXT, type TEXT, date TEXT, english INTEGER,
    weight REAL, generation INTEGER
);
CREATE INDEX notes_generation ON notes (generation);
CREATE TABLE texts (row INTEGER PRIMARY KEY, details TEXT, literal TEXT, text TEXT);
CREATE TABLE labels (
    row INTEGER, field TEXT, value TEXT, PRIMARY KEY (row, field, value)
) WITHOUT ROWID;
CREATE INDEX labels_value ON labels (field, value);
CREATE TABLE links (
    row INTEGER, key TEXT, style TEXT, target TEXT, anchor TEXT, line INTEGER,
    PRIMARY KEY (row, style, target, anchor)
) WITHOUT ROWID;
CREATE INDEX links_key ON links (key);
CREATE TABLE removed (row INTEGER PRIMARY KEY, generation INTEGER);
CREATE INDEX removed_generation ON removed (generation);
"""
_CACHE_KILOBYTES = 16_000  # a batch that overflows it writes its pages several times
_ENTRY = ", ".join(f"notes.{column}" for column in Entry._fields)
_DAY = "coalesce(date, date(modified, 'unixepoch'))"  # a note with no date has that of its file
_IN_LIST = "IN (SELECT value FROM json_each(?))"


class Catalog:
    """A connection to the catalog. Each batch is a generation, by which other indexes follow."""

    def __init__(self, file: Path | str):
        self.db = Database(file)
        self.db.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
        if file == ":memory:":
            self.db.execute("PRAGMA temp_store = MEMORY")
        self.copied_at: int | None = None  # for one in memory, the last generation that is on disk

    @classmethod
    def create(cls, file: Path, format_key: str) -> None:
        """Make an empty catalog in a file."""
        catalog = cls(file)
        with closing(catalog.db):
            catalog._start(format_key)
            catalog.db.execute("PRAGMA journal_mode = WAL")

    @classmethod
    def in_memory(cls, file: Path, format_key: str) -> "Catalog":
        """A copy of the catalog in a file if that can be read, or else an empty one."""
        with suppress(sqlite3.DatabaseError):
            catalog = cls(":memory:")
            copy_into(catalog.db, file)
            if catalog.get("format") == format_key and is_sound(catalog.db):
                catalog.copied_at = catalog.generation
                return catalog
        catalog = cls(":memory:")
        catalog._start(format_key)
        catalog.copied_at = 0
        return catalog

    def _start(self, format_key: str) -> None:
        self.db.executescript(f"BEGIN; {_SCHEMA}")
        for key, value in (("format", format_key), ("id", random_token()), ("generation", 0)):
            self.set(key, value)
        self.db.commit()

    @property
    def is_in_memory(self) -> bool:
        """Whether this is the copy that stands in while the disk is full."""
        return self.copied_at is not None

    def get(self, key: str) -> Any:
        """One of the catalog's own values, such as its `format`, `id` or `generation`."""
        return self.db.execute("SELECT max(value) FROM meta WHERE key = ?", (key,)).fetchone()[0]

    def set(self, key: str, value: Any) -> None:
        self.db.execute("REPLACE INTO meta VALUES (?, ?)", (key, value))

    @property
    def generation(self) -> int:
        """The number of the last batch that changed a note."""
        return int(self.get("generation"))

    @property
    def size(self) -> int:
        """The number of notes."""
        return int(self.get("size") or 0)

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Make changes as one transaction. Every change needs one, under the index's lock."""
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            self._next, self._growth = self.generation + 1, 0
            yield
            newer = "SELECT 1 FROM {} WHERE generation = :next"
            query = f"{newer.format('notes')} UNION ALL {newer.format('removed')} LIMIT 1"
            if self.db.execute(query, {"next": self._next}).fetchone():
                self.set("generation", self._next)
                self.set("size", self.size + self._growth)

    def put_file(
        self,
        path: str,
        stamp: int,
        modified: float,
        version: str | None = None,
        skipped: str | None = None,
    ) -> None:
        """Record a file, note or not. `skipped` is why a note in it couldn't be read."""
        values = (path, stamp, int(modified), version, skipped)
        self.db.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", values)
        self.db.execute("INSERT OR IGNORE INTO names VALUES (?, ?, '')", (link_key(path), path))

    def put_note(self, path: str, record: Record) -> None:
        """Store a note with its text, labels, links and names. A known one keeps its row."""
        row = self._clear_note(path)
        self._growth += row is None
        values = {"row": row, "path": path, "generation": self._next, **record.columns}
        query = f"REPLACE INTO notes ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        row = self.db.execute(query, list(values.values())).lastrowid
        text, *details = record.content
        described = (row, json.dumps(details), json.dumps(record.literal), text)
        self.db.execute("INSERT INTO texts VALUES (?, ?, ?, ?)", described)
        labels = [(row, *label) for label in record.labels]
        self.db.executemany("INSERT INTO labels VALUES (?, ?, ?)", labels)
        links = [(row, *link, line) for link, line in record.links.items()]
        self.db.executemany("INSERT INTO links VALUES (?, ?, ?, ?, ?, ?)", links)
        names = [(key, path, name) for key, name in record.names]
        self.db.executemany("INSERT OR IGNORE INTO names VALUES (?, ?, ?)", names)

    def remove_note(self, path: str) -> None:
        """Remove a note, but keep the record of its file."""
        if (row := self._clear_note(path)) is not None:
            self._growth -= 1
            self.db.execute("DELETE FROM notes WHERE row = ?", (row,))
            self.db.execute("INSERT INTO removed VALUES (?, ?)", (row, self._next))

    def remove_file(self, path: str) -> None:
        """Remove a file, and any note in it."""
        self.remove_note(path)
        self.db.execute("DELETE FROM files WHERE path = ?", (path,))
        self.db.execute("DELETE FROM names WHERE path = ?", (path,))

    def _clear_note(self, path: str) -> int | None:
        query = "SELECT max(row) FROM notes WHERE path = ?"
        row: int | None = self.db.execute(query, (path,)).fetchone()[0]
        if row is not None:
            for table in ("texts", "labels", "links"):
                self.db.execute(f"DELETE FROM {table} WHERE row = ?", (row,))
            self.db.execute("DELETE FROM names WHERE path = ? AND alias != ''", (path,))
        return row

    def stamps(self) -> dict[str, int]:
        """Every file's stamp, by path."""
        return dict(self.db.execute("SELECT path, stamp FROM files"))

    def paths_containing(self, word: str) -> list[str]:
        """The paths that have this lower-case word, in any case."""
        query = "SELECT path FROM files WHERE instr(lower(path), ?) ORDER BY path"
        return [path for (path,) in self.db.execute(query, (word,))]

    def file(self, path: str) -> tuple[int | None, str | None]:
        """A file's stamp and version."""
        query = "SELECT stamp, version FROM files WHERE path = ?"
        return self.db.execute(query, (path,)).fetchone() or (None, None)

    def skipped(self) -> dict[str, str]:
        """The files that couldn't be read as notes, each with the reason."""
        return dict(self.db.execute("SELECT path, skipped FROM files WHERE skipped IS NOT NULL"))

    def counts(self) -> dict[str, int]:
        """How many notes there are of each kind."""
        return dict(self.db.execute("SELECT kind, count(*) FROM notes GROUP BY kind"))

    def entries(self) -> list[Entry]:
        """Every note, in the order of their paths."""
        return self._entries("ORDER BY path")

    def entries_after(self, path: str, limit: int) -> list[Entry]:
        """The next `limit` notes after a path, or all of them for -1."""
        return self._entries("WHERE path > ? ORDER BY path LIMIT ?", path, limit)

    def entries_by_row(self, rows: Iterable[int]) -> dict[int, Entry]:
        """The notes that these rows still have."""
        return {e.row: e for e in self._entries(f"WHERE row {_IN_LIST}", json.dumps(list(rows)))}

    def entries_labelled(self, field: str, values: list[str]) -> list[Entry]:
        """The notes that have any of these values in a field."""
        return list(self.entries_by_row(self.rows_labelled(field, values)).values())

    def entries_with_problems(self) -> list[Entry]:
        return self._entries("WHERE problem IS NOT NULL ORDER BY path")

    def changed_between(self, since: int, until: int) -> list[Entry]:
        """The notes last changed after generation `since`, and up to `until`."""
        return self._entries("WHERE generation > ? AND generation <= ?", since, until)

    def generations_since(self, generation: int) -> list[tuple[int, int]]:
        """The rows that changed or were removed, each with the generation of that."""
        changed = "SELECT row, generation FROM {} WHERE generation > :since"
        query = f"{changed.format('notes')} UNION ALL {changed.format('removed')}"
        return self.db.execute(query, {"since": generation}).fetchall()

    def text(self, row: int) -> str:
        """A note's whole text, or "" if it is gone."""
        found = self.db.execute("SELECT text FROM texts WHERE row = ?", (row,)).fetchone()
        return str(found[0]) if found else ""

    def paths_with_any(self, strings: Iterable[str]) -> list[str]:
        """The notes whose text has one of these strings. It reads every text."""
        query = (
            "SELECT path FROM notes JOIN texts USING (row) "
            "WHERE EXISTS (SELECT 1 FROM json_each(?) WHERE instr(text, value))"
        )
        return [path for (path,) in self.db.execute(query, (json.dumps(list(strings)),))]

    def content(self, row: int) -> Content:
        """A note's text and structure. It is empty if another process has just removed it."""
        found = self.db.execute("SELECT details, text FROM texts WHERE row = ?", (row,)).fetchone()
        if found is None:
            return Content("", 0, [], [0], "", "", "", [], [])
        body_start, headings, *described, marks, citations = json.loads(found[0])
        starts, title, aliases, others = described
        structure = (found[1], body_start, list(map(Heading._make, headings)), starts)
        standing = (list(map(Mark._make, marks)), list(map(Citation._make, citations)))
        return Content(*structure, title, aliases, others, *standing)

    def literal_spans(self, row: int) -> list[tuple[int, int]]:
        """Where the note has code, maths and comments."""
        found = self.db.execute("SELECT literal FROM texts WHERE row = ?", (row,)).fetchone()
        return [(start, end) for start, end in json.loads(found[0])] if found else []

    def entry_at(self, path: str) -> Entry | None:
        return next(iter(self._entries("WHERE path = ?", path)), None)

    def share_not_english(self) -> float:
        """The share of the notes that are in other languages, from 0 to 1."""
        return float(self.db.execute("SELECT avg(NOT english) FROM notes").fetchone()[0] or 0)

    def sample(self, about: int) -> list[Entry]:
        """All the notes, or about so many from all over the base."""
        return self._entries("WHERE row % ? = 0", max(self.size // about, 1))

    def rows_containing(self, text: str) -> frozenset[int]:
        """The notes whose text has exactly this string."""
        return self._rows("SELECT row FROM texts WHERE instr(text, ?)", text)

    def rows_under(self, folder: str) -> frozenset[int]:
        """The notes whose ids start with this folder, in any case."""
        query = "SELECT row FROM notes WHERE substr(id, 1, ?) = ? COLLATE NOCASE"
        return self._rows(query, len(folder), folder)

    def rows_dated(self, first: str, last: str) -> frozenset[int]:
        """The notes dated from the first day to the last. A month or a year need only overlap."""
        query = (
            f"SELECT row FROM (SELECT row, {_DAY} AS day FROM notes JOIN files USING (path)) "
            "WHERE day != '' AND day BETWEEN substr(?, 1, length(day)) AND ?"
        )
        return self._rows(query, first, last)

    def rows_labelled(self, field: str, values: list[str]) -> frozenset[int]:
        """The notes that have any of these values in a field."""
        query = f"SELECT row FROM labels WHERE field = ? AND value {_IN_LIST}"
        return self._rows(query, field, json.dumps(values))

    def rows_between(self, field: str, least: str, most: str) -> frozenset[int]:
        """The notes that have a value in this range, with both ends."""
        query = "SELECT row FROM labels WHERE field = ? AND value BETWEEN ? AND ?"
        return self._rows(query, field, least, most)

    def labelled(self, field: str, values: Iterable[str]) -> list[tuple[int, str]]:
        """The rows that have any of these values, each with the value."""
        query = f"SELECT row, value FROM labels WHERE field = ? AND value {_IN_LIST}"
        return self.db.execute(query, (field, json.dumps(list(values)))).fetchall()

    def labelled_from(self, field: str, prefix: str) -> list[tuple[int, str]]:
        """The rows that have a value with this prefix, each with the value."""
        query = "SELECT row, value FROM labels WHERE field = ? AND value BETWEEN ? AND ?"
        return self.db.execute(query, (field, prefix, f"{prefix}\U0010ffff")).fetchall()

    def day_of(self, row: int) -> str:
        """A note's date, or else its file's. A source has its document's, or ""."""
        query = f"SELECT max({_DAY}) FROM notes JOIN files USING (path) WHERE row = ?"
        return str(self.db.execute(query, (row,)).fetchone()[0] or "")

    def label_values(self, field: str) -> list[str]:
        """The values that a field has in any note, sorted."""
        query = "SELECT DISTINCT value FROM labels WHERE field = ? ORDER BY value"
        return [value for (value,) in self.db.execute(query, (field,))]

    def label_by_row(self, field: str) -> dict[int, str]:
        """Each note's value, for a field that has one value in a note."""
        return dict(self.db.execute("SELECT row, value FROM labels WHERE field = ?", (field,)))

    def ages(self) -> dict[int, tuple[str, int]]:
        """Keys that sort the notes from the oldest to the newest."""
        query = f"SELECT row, {_DAY}, modified FROM notes JOIN files USING (path)"
        return {row: (day, modified) for row, day, modified in self.db.execute(query)}

    def versions(self) -> dict[str, str]:
        """Every note's version, by path."""
        return dict(self.db.execute("SELECT path, version FROM files WHERE version IS NOT NULL"))

    def named(self, key: str) -> list[tuple[str, str]]:
        """The files that have a link key, each with the alias that gives it, or with ""."""
        return self.db.execute("SELECT path, alias FROM names WHERE key = ?", (key,)).fetchall()

    def all_names(self) -> dict[str, list[tuple[str, str]]]:
        """What `named` gives, for every key."""
        names: dict[str, list[tuple[str, str]]] = {}
        for key, path, alias in self.db.execute("SELECT key, path, alias FROM names"):
            names.setdefault(key, []).append((path, alias))
        return names

    def aliases(self) -> dict[str, list[str]]:
        """The aliases of each note that has any, by path."""
        query = (
            "SELECT path, json_group_array(alias) FROM names "
            "WHERE alias != '' AND NOT instr(key, ?) GROUP BY path"
        )
        return {path: json.loads(names) for path, names in self.db.execute(query, (LAST_RESORT,))}

    def links_in(self, rows: Iterable[int]) -> list[tuple[int, str, Style, str, str, int]]:
        """These notes' links, each as its row, key, style, target, anchor and line."""
        query = f"SELECT row, key, style, target, anchor, line FROM links WHERE row {_IN_LIST}"
        return self.db.execute(query, (json.dumps(list(rows)),)).fetchall()

    def links_to(self, row: int, keys: Iterable[str]) -> list[tuple[Style, str]]:
        """Those of a note's links that have one of these keys."""
        query = f"SELECT DISTINCT style, target FROM links WHERE row = ? AND +key {_IN_LIST}"
        return self.db.execute(query, (row, json.dumps(list(keys)))).fetchall()

    def labels_of(self, row: int, field: str) -> list[str]:
        """A note's values in one field."""
        query = "SELECT value FROM labels WHERE row = ? AND field = ? AND value != ''"
        return [value for (value,) in self.db.execute(query, (row, field))]

    def keys_of(self, path: str) -> list[str]:
        """The link keys that can mean a file: those of its name, aliases, title and address."""
        query = "SELECT DISTINCT ltrim(key, ?) FROM names WHERE path = ?"
        return [key for (key,) in self.db.execute(query, (LAST_RESORT, path))]

    def links_with_keys(self, keys: Iterable[str]) -> list[tuple[str, Style, str, int]]:
        """The links that have these keys: the note's path, and the style, target and line."""
        query = (
            "SELECT path, style, target, min(line) AS first FROM links JOIN notes USING (row) "
            f"WHERE key {_IN_LIST} GROUP BY path, style, target ORDER BY path, first"
        )
        return self.db.execute(query, (json.dumps(list(keys)),)).fetchall()

    def links_from(self, path: str) -> list[tuple[Style, str]]:
        """The style and target of each link in a note."""
        query = (
            "SELECT style, target FROM links JOIN notes USING (row) WHERE path = ? ORDER BY line"
        )
        return self.db.execute(query, (path,)).fetchall()

    def _rows(self, query: str, *arguments: object) -> frozenset[int]:
        return frozenset(row for (row,) in self.db.execute(query, arguments))

    def _entries(self, clause: str, *arguments: object) -> list[Entry]:
        rows = self.db.execute(f"SELECT {_ENTRY} FROM notes {clause}", arguments)
        return list(map(Entry._make, rows))
