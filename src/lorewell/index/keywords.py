"""BM25 over the catalog's notes: a shard on disk, and the latest changes in memory.

tantivy merges all segments of under 10,000 documents at every eighth commit, which would stall a
search for seconds. So a few changes stay in memory, and only many are committed. With the notes
goes a marker that holds the catalog generation reached, which says where to go on after a crash.
"""

import hashlib
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from lorewell.index.analysis import Analyzer
from lorewell.index.catalog import Catalog
from lorewell.index.documents import Document, analyse
from lorewell.index.languages import LATIN_LANGUAGES
from lorewell.index.recent import RecentNotes
from lorewell.index.records import Content, Entry
from lorewell.index.shard import LANGUAGES, Batch, DamagedIndex, Scored, Shard, Weights
from lorewell.index.stemmers import stemmers_version
from lorewell.progress import Progress, silent
from lorewell.store import files
from lorewell.store.folder import stamp_of

# In a base this small a merge costs little, and one shard gives the truest scores.
_SMALL_BASE = 200
_CHARS_FOR_A_NOTE = 10_000
_BULK = 100
_NOTES_AT_ONCE = 2000

Analysis = Callable[[Iterable[tuple[Entry, Content]]], Iterator[Document]]
"""Another way to analyse notes than one by one in this process."""


class KeywordIndex:
    def __init__(self, place: Path, catalog: Catalog, extra_words: str):
        self.extra_words = extra_words
        self.analyzer = Analyzer(extra_words)
        self.languages: list[str] = []
        self.size = 0
        self._place = place
        self._catalog = catalog
        origin = f"{catalog.get('id')} {stemmers_version()} {extra_words}"
        self._origin = hashlib.sha256(origin.encode()).hexdigest()
        self._disk: Shard | None = None
        self._disk_stamp: int | None = None
        self._committed = 0
        self._memory: RecentNotes | Shard | None = None
        self._outdated: set[int] = set()  # the rows that have changed since the commit
        self._generation: int | None = None

    @property
    def uncommitted(self) -> int:
        """How many notes have changed since the shard on disk was written."""
        return len(self._outdated)

    def catch_up(self, progress: Progress, most_in_memory: int) -> int:
        """Take in the catalog's changes. Returns the number of notes, if it built from nothing."""
        if self._disk and not self._disk.is_intact():
            self._disk = self._generation = None
        if self._disk and self._disk.has_grown_in_memory:
            self._reopen_disk()
        if self._generation == self._catalog.generation:
            return 0
        built = 0
        if not self._catalog.is_in_memory:
            self._open_disk()
            if self._disk is None or not self._fits_in_memory(most_in_memory):
                built = self.commit(progress)
        elif self._generation is None:
            self._open_disk()
        since, until = self._generation or self._committed, self._catalog.generation
        if since < until:
            if self._memory is None:  # on a full disk, it may have to take the whole base
                self._memory = Shard() if self._catalog.is_in_memory else RecentNotes()
            with self._memory.batch() as batch:
                self._outdated.update(self._add(batch, since, until, silent, None))
        self._generation, self.size = until, self._catalog.size
        self.languages = [name for name in LATIN_LANGUAGES if self.has(LANGUAGES, name)]
        return built

    def commit(
        self,
        progress: Progress,
        analysis: Analysis | None = None,
        wait_for_more: Callable[[], bool] | None = None,
    ) -> int:
        """Bring the shard on disk up to date. Returns the number of notes, if it is new.

        While the catalog is being filled, its batches share one commit, or there would be many
        segments to merge. `wait_for_more` blocks until there is another or the end has come, and
        says which. Other processes' commits wait meanwhile.
        """
        with files.locked(self._place.parent.with_suffix(".keywords")):
            self._open_disk()
            is_new = self._disk is None
            if self._disk and self._committed == self._catalog.generation:
                return 0
            if is_new:
                shutil.rmtree(self._place, ignore_errors=True)
                self._place.mkdir(exist_ok=True)  # an open reader may have put its lock file back
            waiting = len(self._catalog.generations_since(self._committed))
            is_bulk = waiting >= _BULK or wait_for_more is not None
            with (self._disk or Shard(self._place)).batch(is_bulk=is_bulk) as batch:
                reached, has_more = self._committed, True
                while has_more:
                    since, reached = reached, self._catalog.generation
                    self._add(batch, since, reached, progress, analysis)
                    has_more = wait_for_more is not None and wait_for_more()
                batch.mark(f"{self._origin} {reached}")
            self._disk = None
            self._open_disk()
        if self._disk is None:
            raise DamagedIndex("it can't be read back")
        return self._catalog.size if is_new else 0

    def count(self, field: str, term: str) -> int:
        """About how many notes have a term."""
        count = self._disk.count(field, term) if self._disk else 0
        return min(count + (self._memory.count(field, term) if self._memory else 0), self.size)

    def has(self, field: str, term: str) -> bool:
        """Whether any present note has a term."""
        count = self.count(field, term)
        held = sum(shard.documents for shard in (self._disk, self._memory) if shard)
        replaced = held - self.size  # a count includes these, so a small one may stand for nothing
        return count > max(replaced, 0) or (count > 0 and bool(self.search({(field, term): 1}, 1)))

    def terms_starting(self, prefix: str) -> list[str]:
        shards = filter(None, (self._disk, self._memory))
        return [term for shard in shards for term in shard.terms_starting(prefix)]

    def search(
        self,
        weights: Weights,
        limit: int,
        *,
        among: Collection[int] | None = None,
        required: Collection[Weights] = (),
    ) -> list[Scored]:
        """The best notes, of those `among` these rows with a term of each `required` group."""
        found: list[Scored] = []
        if self._disk:
            found = self._disk.search(weights, limit + self.uncommitted, among, required)
        if self._memory:
            found = [scored for scored in found if scored.row not in self._outdated]
            found += self._memory.search(weights, limit, among, required)
            found.sort(key=lambda scored: -scored.score)
        return found[:limit]

    def _fits_in_memory(self, most: int) -> bool:
        changed = [row for row, _ in self._catalog.generations_since(self._committed)]
        if len(changed) > most or (changed and self._catalog.size <= _SMALL_BASE):
            return False
        new = (row for row in changed if row not in self._outdated)
        return sum(len(self._catalog.text(row)) for row in new) <= most * _CHARS_FOR_A_NOTE

    def _add(
        self,
        batch: Batch | RecentNotes,
        since: int,
        until: int,
        progress: Progress,
        analysis: Analysis | None,
    ) -> list[int]:
        """Apply the changes of some generations, and return the rows that they touched."""
        rows = [row for row, at in self._catalog.generations_since(since) if at <= until]
        if since:
            batch.remove(rows)
        for first in range(0, len(rows), _NOTES_AT_ONCE):
            entries = self._catalog.entries_by_row(rows[first : first + _NOTES_AT_ONCE])
            notes = ((entry, self._catalog.content(row)) for row, entry in entries.items())
            documents = analysis(notes) if analysis else (analyse(self.analyzer, *n) for n in notes)
            for done, (row, document) in enumerate(zip(entries, documents, strict=True), first):
                batch.add(row, document)
                progress("Indexing", done, len(rows))
        progress("Indexing", len(rows), len(rows))
        return rows

    def _reopen_disk(self) -> None:
        """Open the shard afresh. What is in memory stays, unless there has been a commit."""
        with suppress(OSError, DamagedIndex):
            fresh = Shard(self._place, create=False)
            if stamp_of(os.stat(self._place / "meta.json")) == self._disk_stamp:
                self._disk = fresh
                return
        self._disk = self._generation = None

    def _open_disk(self) -> None:
        """Take up what any process has committed since the last look."""
        try:
            stamp = stamp_of(os.stat(self._place / "meta.json"))
            if self._disk and stamp == self._disk_stamp and self._disk.is_intact():
                return
            disk = Shard(self._place, create=False)
            origin, _, reached = disk.marker().partition(" ")
            catalog = self._catalog
            latest = catalog.generation if catalog.copied_at is None else catalog.copied_at
            is_ours = origin == self._origin and int(reached) <= latest
        except (OSError, DamagedIndex):
            is_ours = False
        self._disk, self._committed = (disk, int(reached)) if is_ours else (None, 0)
        self._disk_stamp = stamp if is_ours else None
        self._memory, self._outdated, self._generation = None, set(), None
