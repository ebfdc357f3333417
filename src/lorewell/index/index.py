"""A base's index, shared between processes. It follows the files and repairs itself."""

import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from lorewell.errors import StorageError, is_disk_full
from lorewell.index.catalog import Catalog
from lorewell.index.database import lacks_room
from lorewell.index.keywords import KeywordIndex
from lorewell.index.resolver import Resolver
from lorewell.index.retractions import Retractions
from lorewell.index.shard import DamagedIndex
from lorewell.plurals import plural
from lorewell.store import files
from lorewell.store.homes import folder_key
from lorewell.store.layout import EXTRA_WORDS
from lorewell.store.store import Store
from lorewell.threads import usable_cores

if TYPE_CHECKING:
    from lorewell.index.follower import Follower

# Raise this with any change to what is stored or how text is analysed. Old indexes are rebuilt.
FORMAT = 28
_NAMED_IN_A_NOTICE = 3
_WORTH_A_SECOND_PROCESS = 1500
# A one-shot command analyses the uncommitted notes anew each time; a server does it once.
_MOST_UNCOMMITTED = 16
_MOST_UNCOMMITTED_IN_A_SERVER = 500
_COMMIT_IN_THE_BACKGROUND = 64
_ATTEMPTS = 4
_LEAST_ROOM_BYTES = 1024 * 1024
_IN_MEMORY_SECONDS = 60

T = TypeVar("T")


class Index:
    def __init__(self, store: Store):
        self.store = store
        self.place = store.homes.cache / "indexes" / folder_key(store.root)
        layout = store.layout
        self._format = f"{FORMAT} {layout.name} {layout.pages} {layout.facts} {layout.sources}"
        self._format += layout.naming
        self._catalog: Catalog | None = None
        self._opened: tuple[int, int] | None = None
        self._keywords: KeywordIndex | None = None
        self._follower: Follower | None = None
        self._retractions: tuple[tuple[Catalog, int], Retractions] | None = None
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._found_full_at: float | None = None
        self._passed_over: dict[str, str] = {}
        self._news: list[str] = []
        self.on_close: Callable[[], None] = lambda: None

    def use(self, task: Callable[[Catalog], T], *, for_search: bool = False) -> T:
        """Run a task on a catalog that matches the files.

        The task runs again if the index proves damaged, is replaced meanwhile, or has no room.
        """
        is_rebuilt = False
        for _ in range(_ATTEMPTS):
            try:
                return task(self._fresh_catalog(for_search))
            except (OSError, sqlite3.DatabaseError, DamagedIndex) as error:
                failure = error
                if self._found_full_at is None and self._lacks_room(error):
                    self.close()
                    self._found_full_at = time.monotonic()
                elif self._opened and self._opened != self._identity():
                    self.close()
                elif isinstance(error, OSError):
                    raise
                elif is_rebuilt:
                    break
                else:
                    self.discard()
                    is_rebuilt = True
        raise StorageError(
            f"The index in {self.place} can't be built ({failure}).",
            "Check that this folder is writable and that its disk has room.",
            code="disk_full" if self._lacks_room(failure) else "index_error",
        ) from failure

    def require_disk(self) -> None:
        """Raise StorageError if the index is only in memory."""
        if self._found_full_at is not None:
            raise StorageError(
                f"The disk is full, so the index in {self.place} can't be written.",
                "Free some space and try again.",
                code="disk_full",
            )

    def resolver(self, catalog: Catalog) -> Resolver:
        """A resolver for links as the catalog has them now."""
        return Resolver(self.store.layout, catalog.named)

    def retractions(self, catalog: Catalog) -> Retractions:
        """What rests on a retracted source, as the catalog has it now."""
        state = catalog, catalog.generation
        if self._retractions is None or self._retractions[0] != state:
            self._retractions = state, Retractions(self.store.layout, catalog)
        return self._retractions[1]

    def keywords(self, catalog: Catalog) -> KeywordIndex:
        """The keyword index, caught up with the catalog. Only searches pay for it."""
        extra_words = self.store.folder.read_text(EXTRA_WORDS)
        if self._keywords is None or self._keywords.extra_words != extra_words:
            self._keywords = KeywordIndex(self.place / "keywords", catalog, extra_words)
        stays_up = self.store.stays_up
        most = _MOST_UNCOMMITTED_IN_A_SERVER if stays_up else _MOST_UNCOMMITTED
        if built := self._keywords.catch_up(self.store.progress, most):
            self._news.append(f"The index was built: {plural(built, 'page')}.")
            self._keywords.analyzer.forget()
        is_due = stays_up and self._keywords.uncommitted > _COMMIT_IN_THE_BACKGROUND
        is_under_way = is_due and self._follower and self._follower.is_running
        if is_due and not is_under_way and (follower := self._follow(self._keywords.uncommitted)):
            follower.nudge()
            follower.release()
        return self._keywords

    def skipped(self, catalog: Catalog) -> dict[str, str]:
        """The files that were left out, each with the reason."""
        return dict(sorted((self._passed_over | catalog.skipped()).items()))

    def take_notices(self, catalog: Catalog) -> list[str]:
        """The notices about the index behind a caller's results. News is given only once."""
        skipped = list(self.skipped(catalog).items())
        named = skipped[:_NAMED_IN_A_NOTICE]
        notices = [f"Skipped {path}: {reason}" for path, reason in named]
        if more := len(skipped) - len(named):
            notices.append(f"{more:,} more skipped; `status` lists them.")
        if catalog.is_in_memory:
            notices.append("The disk is full, so the index is kept in memory. Free some space.")
        news, self._news = self._news, []
        return news + notices

    def discard(self) -> None:
        """Delete the index. The next use builds it again."""
        self.close()
        self._found_full_at = None
        with self._locked():
            self._remove_files()

    def close(self) -> None:
        if self._catalog and self._opened and self._opened[0] == os.getpid():
            self._stop_follower()
            self.on_close()
            self._catalog.db.close()
        self._catalog = self._keywords = self._opened = self._follower = None
        self.store.changes.forget("index")

    def _fresh_catalog(self, for_search: bool) -> Catalog:
        catalog = self._open()
        folder = self.store.folder
        with self.store.changes.survey("index") as survey:
            paths = survey.suspects(catalog.stamps)
            listed = survey.listing.stamps if survey.listing else {}
            if survey.listing:
                self._passed_over = survey.listing.skipped
            elif any(p in self._passed_over or os.path.islink(folder.root / p) for p in paths):
                self._passed_over = folder.scan().skipped
            if paths:
                excluded = {p for p in paths if p not in listed and folder.why_excluded(p)}
                self._refresh(catalog, excluded, sorted(paths - excluded), for_search)
        return catalog

    def _refresh(
        self, catalog: Catalog, excluded: set[str], paths: list[str], for_search: bool
    ) -> None:
        from lorewell.index.refresh import refresh_paths

        folder, progress = self.store.folder, self.store.progress
        is_bulk = for_search and len(paths) >= _WORTH_A_SECOND_PROCESS and usable_cores() > 1
        follower = self._follow(len(paths)) if is_bulk else None
        if follower and not catalog.generation:
            self._news.append("The index was built.")
        try:
            with nullcontext() if catalog.is_in_memory else self._locked():
                if excluded:
                    with catalog.batch():
                        for path in excluded:
                            catalog.remove_file(path)
                on_batch = follower.nudge if follower else None
                refresh_paths(catalog, folder, paths, progress, on_batch)
            if follower:
                follower.wait(len(paths), progress)
        finally:
            if follower:
                self._stop_follower()

    def _follow(self, notes: int) -> "Follower | None":
        from lorewell.index.follower import Follower

        self._stop_follower()
        if self._found_full_at is not None:
            return None
        with suppress(OSError):
            self._follower = Follower(self.place, self.store.folder.read_text(EXTRA_WORDS), notes)
        return self._follower

    def _stop_follower(self) -> None:
        if self._follower:
            self._follower.stop()
        self._follower = None

    def _open(self) -> Catalog:
        if self._found_full_at is not None:
            if time.monotonic() < self._found_full_at + _IN_MEMORY_SECONDS or self._is_disk_full():
                return self._open_in_memory()
            self.close()
            self._found_full_at = None
        # The cache may have been deleted, or rebuilt by another process, since the last call.
        if self._catalog and self._opened == self._identity():
            self._catalog.db.check()
            return self._catalog
        self.close()
        try:
            self._create_if_missing()
        except OSError as error:
            if self._scratch or is_disk_full(error):
                raise
            self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
            self._news.append(f"{self.place} can't be written, so this index is temporary.")
            self.place = Path(self._scratch.name, "index")
            self._create_if_missing()
        self._opened = self._identity()
        self._catalog = Catalog(self.place / "catalog.db")
        if self._catalog.get("format") != self._format:
            raise DamagedIndex("it has another format")
        return self._catalog

    def _open_in_memory(self) -> Catalog:
        if self._catalog is None:
            self._catalog = Catalog.in_memory(self.place / "catalog.db", self._format)
        return self._catalog

    def _lacks_room(self, error: BaseException) -> bool:
        if is_disk_full(error) or lacks_room(error):
            return True
        # tantivy may only say that its thread has ended.
        return not isinstance(error, OSError) and self._is_disk_full()

    def _is_disk_full(self) -> bool:
        folder = next(folder for folder in self.place.parents if os.path.isdir(folder))
        return shutil.disk_usage(folder).free < _LEAST_ROOM_BYTES

    def _create_if_missing(self) -> None:
        if self._identity() and os.access(self.place, os.W_OK):
            return
        with self._locked():
            if not self._identity() or not os.access(self.place, os.W_OK):
                self._remove_files()
                self.place.mkdir(mode=0o700, exist_ok=True)  # it holds the pages' text
                Catalog.create(self.place / "draft.db", self._format)
                os.replace(self.place / "draft.db", self.place / "catalog.db")

    def _remove_files(self) -> None:
        # The catalog goes first: without it, whatever else is left counts for nothing.
        (self.place / "catalog.db").unlink(missing_ok=True)
        shutil.rmtree(self.place, ignore_errors=True)

    def _identity(self) -> tuple[int, int] | None:
        try:
            return os.getpid(), os.stat(self.place / "catalog.db").st_ino
        except OSError:
            return None

    def _locked(self) -> AbstractContextManager[None]:
        return files.locked(self.place.with_suffix(".lock"))
