"""How much of a source has been written up, and what a new version of it has changed.

`digest` keeps the record in the frontmatter of the source's summary page, so that it is undone,
synced and cloned with the pages. Each entry has the hash of a text, and stretches of that text:

    digested: [3c4dd501e947 0-24110 48300-72004]
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise, zip_longest

from lorewell.index.catalog import Catalog
from lorewell.index.records import Entry
from lorewell.notes.marks import STALE_LINE, find_marks
from lorewell.notes.note import Note
from lorewell.notes.provenance import TOLD_WHOLE
from lorewell.notes.spans import Span, joined, shared, without
from lorewell.sources.versions import compare, words_of
from lorewell.store.files import blob_hash
from lorewell.store.layout import alias_of
from lorewell.wiki.seen import Seen
from lorewell.wiki.wiki import Wiki

READ, PASSED = "digested", "passed_over"
PART_BYTES = 8000
LONG_BYTES = 3 * PART_BYTES
_VERSION_CHARS = 12
_ENTRY = re.compile(r"([0-9a-f]{12})((?: \d{1,9}-\d{1,9})+)")
_RELEASED_MARK = re.compile(r"(.*)@(\w+)#\d+")
Record = dict[str, list[str]]
"""The entries under each of the two keys."""


@dataclass(frozen=True)
class Change:
    """Text that was written up and is gone, and what has come in its place. Either may be empty.

    `old` is where `removed` stood in the text of that `version`, and `new` is in today's.
    """

    version: str
    old: Span
    removed: str
    new: Span


@dataclass(frozen=True)
class Coverage:
    """What has become of a source's text. The stretches count from the start of its `body`."""

    body: str
    read: list[Span] = field(default_factory=list)
    passed: list[Span] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    is_presumed: bool = False  # from the pages that cite it, since no digest has left a record

    @property
    def unread(self) -> list[Span]:
        """The stretches that nobody has looked at, apart from the changes."""
        dealt_with = [*self.read, *self.passed, *(change.new for change in self.changes)]
        gaps = without([(0, len(self.body))], dealt_with)
        return [(start, end) for start, end in gaps if words_of(self.body[start:end])]

    @property
    def is_pending(self) -> bool:
        return bool(self.changes or self.unread)

    def count_parts(self) -> tuple[int, int]:
        """How many even parts the text has, and how many of those hold something pending."""
        count = -(-len(self.body.encode()) // PART_BYTES) or 1
        cuts = [len(self.body) * number // count for number in range(count + 1)]
        places = (min(change.new[0], len(self.body) - 1) for change in self.changes)
        pending = [*self.unread, *(c.new for c in self.changes), *((at, at + 1) for at in places)]
        return count, sum(bool(shared([part], pending)) for part in pairwise(cuts))

    def record(self, settled: Iterable[tuple[str, Span]] = ()) -> Record:
        """The record of this coverage. Of older texts, it keeps the removals not yet `settled`."""
        version, done = version_of(self.body), list(settled)
        read = {version: joined(self.read)}
        for old in dict.fromkeys(change.version for change in self.changes):
            removed = [change.old for change in self.changes if change.version == old]
            read[old] = without(removed, [span for each, span in done if each == old])
        passed = {version: without(self.passed, self.read)}
        return {READ: _entries(read), PASSED: _entries(passed)}


def version_of(body: str) -> str:
    """The name of a source's text, whatever its frontmatter says."""
    return blob_hash(body.encode(errors="replace"))[:_VERSION_CHARS]


def record_in(notes: Iterable[Note]) -> Record:
    """The entries that these notes hold. Anything else under the same keys is ignored."""
    record: Record = {READ: [], PASSED: []}
    for note in notes:
        for key, entries in record.items():
            entries += filter(_ENTRY.fullmatch, note.get_list(key))
    return record


def coverage_of(
    wiki: Wiki, catalog: Catalog, source: Entry, citing: list[Entry], marks: dict[str, Span]
) -> Coverage:
    """A stored source's coverage. `citing` has its dependants, and `marks` is `released_marks`."""
    note = Note(catalog.text(source.row))
    pages = [Note(catalog.text(entry.row)) for entry in citing if entry.kind == "page"]
    if any((record := record_in(pages)).values()):
        return by_record(wiki, source.path, note.body, record)
    stubs = catalog.rows_labelled("mark", ["stub"])
    writers = [entry for entry in citing if entry.row not in stubs]
    if not writers:
        return Coverage(note.body)
    if (record := record_in([note]))[READ]:  # a re-ingest has noted how things stood
        return by_record(wiki, source.path, note.body, record)
    if (record := _released_record(wiki, source.path, marks))[READ]:
        return by_record(wiki, source.path, note.body, record)
    is_short = len(note.body.encode()) <= LONG_BYTES or source.type in TOLD_WHOLE
    if not (is_short or _has_summary(wiki, catalog, source.path, writers)):
        return Coverage(note.body)
    written_up = note.body
    if source.type not in TOLD_WHOLE and any(_is_stale(page, source.path) for page in pages):
        earlier = (body for body in _earlier_texts(wiki, source.path) if body != note.body)
        written_up = next(earlier, note.body)
    record = Coverage(written_up, [(0, len(written_up))]).record()
    return replace(by_record(wiki, source.path, note.body, record), is_presumed=True)


def record_for_next_version(
    wiki: Wiki, catalog: Catalog, source: Entry, citing: list[Entry]
) -> Record:
    """What a source's next version must note, if no page records how far this one was read."""
    pages = (Note(catalog.text(entry.row)) for entry in citing if entry.kind == "page")
    if source.type in TOLD_WHOLE or any(record_in(pages).values()):
        return {}
    record = coverage_of(wiki, catalog, source, citing, released_marks(wiki)).record()
    return {key: entries for key, entries in record.items() if entries}


def by_record(wiki: Wiki, path: str, body: str, record: Record) -> Coverage:
    """The coverage that a record gives a text. A text that history lacks counts for nothing."""
    read, passed, version = _stretches(record[READ]), _stretches(record[PASSED]), version_of(body)
    now_read, now_passed = read.pop(version, []), passed.pop(version, [])
    olds = _texts_named(wiki, path, {*read, *passed})
    for name, old in olds.items():
        now_read += _carried_over(old, body, read.get(name, []))
        now_passed += _carried_over(old, body, passed.get(name, []))
    changes: list[Change] = []
    for name, old in olds.items():
        taken = [*now_read, *(change.new for change in changes)]
        changes += _changes(old, body, read.get(name, []), joined(taken))
    changes.sort(key=lambda change: change.new)
    return Coverage(body, joined(now_read), joined(now_passed), changes)


def released_marks(wiki: Wiki) -> dict[str, Span]:
    """The parts that the first release digested, which it noted on this machine only."""
    marks = {} if wiki.is_past else Seen(wiki, "digest").marks()
    return {key: span for key, span in marks.items() if _RELEASED_MARK.fullmatch(key)}


def _released_record(wiki: Wiki, path: str, marks: dict[str, Span]) -> Record:
    """Those marks as a record, for the latest text that has any."""
    by_blob: dict[str, list[Span]] = {}
    for key, span in marks.items():
        if (mark := _RELEASED_MARK.fullmatch(key)) and mark[1] == path:
            by_blob.setdefault(mark[2], []).append(span)
    for blob, spans in reversed(by_blob.items()):
        if wiki.store.history.has(blob):
            note = Note.from_bytes(wiki.store.history.content(blob) or b"").cleaned()
            shift = note.body_start
            return Coverage(note.body, [(a - shift, b - shift) for a, b in spans]).record()
    return record_in([])


def _has_summary(wiki: Wiki, catalog: Catalog, path: str, writers: list[Entry]) -> bool:
    """Whether somebody has replaced a source's stub, which is to say that it is written up."""
    alias = alias_of(path)
    opening = f"The captured text is in [[sources/{alias}]]"
    return any(
        entry.path == f"{wiki.layout.stubs}{alias}.md" or opening in catalog.text(entry.row)
        for entry in writers
    )


def _is_stale(page: Note, path: str) -> bool:
    marks = find_marks(page) if STALE_LINE.search(page.text) else []
    return any(mark.kind == "stale" and mark.subject == alias_of(path) for mark in marks)


def _earlier_texts(wiki: Wiki, path: str) -> Iterator[str]:
    """A source's texts in history, the latest first."""
    history = wiki.store.history
    for commit, then in history.commits_of(path):
        if data := history.content(history.version(commit.op, then)):
            yield Note.from_bytes(data).cleaned().body


def _texts_named(wiki: Wiki, path: str, versions: set[str]) -> dict[str, str]:
    texts: dict[str, str] = {}
    for body in _earlier_texts(wiki, path) if versions else ():
        if version_of(body) in versions:
            texts[version_of(body)] = body
        if len(texts) == len(versions):
            break
    return texts


def _carried_over(old: str, new: str, spans: list[Span]) -> list[Span]:
    """Where the unchanged sentences of these stretches stand in the new text."""
    same = compare(old, new).same if spans else []
    return [s.new for s in same if any(a <= s.old[0] and s.old[1] <= b for a, b in spans)]


def _changes(old: str, new: str, read: list[Span], taken: list[Span]) -> Iterator[Change]:
    """The differences in or beside what was `read` of the old text, less what is `taken`."""
    version = version_of(old)
    for (start, end), (first, last) in compare(old, new).changed:
        if not shared([(start - 1, end + 1)], read):
            continue
        gone = [span for span in shared([(start, end)], read) if words_of(old[slice(*span)])]
        come = [span for span in without([(first, last)], taken) if words_of(new[slice(*span)])]
        for was, now in zip_longest(gone, come):
            was = was or (end, end)
            yield Change(version, was, old[slice(*was)], now or (first, first))


def _stretches(entries: list[str]) -> dict[str, list[Span]]:
    found: dict[str, list[Span]] = {}
    for version, *spans in map(str.split, entries):
        new = [list(map(int, span.split("-"))) for span in spans]
        found[version] = joined([*found.get(version, []), *new])
    return found


def _entries(stretches: dict[str, list[Span]]) -> list[str]:
    return [
        " ".join([version, *(f"{start}-{end}" for start, end in spans)])
        for version, spans in stretches.items()
        if spans
    ]
