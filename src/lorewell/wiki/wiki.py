"""An open base as the page operations see it: its store, its index and its upkeep."""

import atexit
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lorewell.errors import LorewellError, NotFound
from lorewell.index.catalog import Catalog
from lorewell.index.index import Index
from lorewell.index.meaning import Meaning
from lorewell.index.resolver import link_key
from lorewell.index.search import Searcher
from lorewell.models.model import NO_MODEL
from lorewell.notes.note import Note
from lorewell.notes.suffixes import MDX, is_markdown, without_suffix
from lorewell.store import ids
from lorewell.store.database_urls import DatabaseUrl
from lorewell.store.foreign import Pi
from lorewell.store.layout import MANIFEST
from lorewell.store.layout_detection import parse_manifest
from lorewell.store.store import Store
from lorewell.store.transaction import Transaction
from lorewell.wiki.pi_files import refresh_registry
from lorewell.wiki.retracted_sources import RetractedSources
from lorewell.wiki.views import Views

if TYPE_CHECKING:
    from lorewell.anchors.anchor_checks import CodeChecker

# Upkeep costs time in proportion to the base, so above this size writes share one round of it.
_PROMPT_UPKEEP_NOTES = 200
_UPKEEP_DELAY_SECONDS = 1.0
_UPKEEP_SECONDS_PER_NOTE = 1e-4


@dataclass(eq=False)
class Wiki:
    """A store with its index, its search and its views."""

    name: str
    store: Store
    _: KW_ONLY
    reference: str = "BASE"  # how a command names this base
    chosen_model: Callable[[], str | None] = lambda: NO_MODEL  # None leaves it to the language
    chosen_judge: Callable[[], str | None] = lambda: NO_MODEL
    vectors_url: Callable[[], DatabaseUrl | None] = lambda: None
    background: bool = False
    shown_root: Path | None = None  # where the files belong, if `store` is a copy of their past
    project: Path | None = None  # the code that facts' refs are checked against, if it may be read

    def __post_init__(self) -> None:
        self.is_past = self.shown_root is not None
        self._root = self.shown_root or self.store.root
        self.layout = self.store.layout
        self.folder = self.store.folder
        self.index = Index(self.store)
        url = (lambda: None) if self.is_past else self.vectors_url  # old texts are not shared
        self.meaning = Meaning(self.index, self.chosen_model, self.reference, self.background, url)
        root = os.path.join(self._root, "")
        self.searcher = Searcher(self.name, root, self.index, self.meaning, self._code_flags)
        self.views = Views(self.name, self.store, self.index)
        self.retracted_sources = RetractedSources(self.store)
        self._upkeep_timer: threading.Timer | None = None

    def absolute(self, path: str) -> str:
        """A file's full path, as it is shown to callers."""
        return str(self._root / path)

    @property
    def readable_project(self) -> Path | None:
        """The code that this call may read: the base's own project, or one lent to the caller."""
        return self.project or (None if self.is_past else self.store.actor.project)

    def code_checker(self) -> "CodeChecker | None":
        """A checker for one call, or None where no project's files may be read."""
        project = self.readable_project
        if project is None:
            return None
        from lorewell.anchors.anchor_checks import CodeChecker

        return CodeChecker(self.store, project)

    def locate(self, note_id: str) -> str:
        """The file of a note that has to exist."""
        if path := self.find(note_id):
            return path
        raise ids.page_not_found(note_id, self.similar(note_id))

    def similar(self, note_id: str) -> list[str]:
        """The ids that a wrong one may have meant."""
        return self.index.use(lambda catalog: self._similar(catalog, note_id))

    def find(self, note_id: str) -> str | None:
        """The file of a note, or None if there is none."""
        path = ids.find_file(self.folder, note_id)
        # In a plain folder these lie in our subfolder, yet pages cite them without it.
        if path is None and note_id.startswith(("sources/", "facts/")):
            path = ids.find_file(self.folder, self.layout.ours + note_id)
        if path is None and note_id.startswith("sources/"):
            path = ids.find_source(self.folder, note_id.removeprefix("sources/"))
        return path

    def locate_source(self, name: str) -> str:
        """A source's file, by id or alias. In some layouts `sources/ALIAS` is a page about it."""
        path = self.find(name)
        if path and self.layout.kind_of(path) == "source":
            return path
        alias = name.rpartition("/")[2].removesuffix(".md")
        return ids.find_source(self.folder, alias) or self.locate(f"sources/{alias}")

    def path_in_history(self, note_id: str) -> str:
        """The file of a note that may be gone. Only history can tell that it was an MDX page."""
        if found := self.find(note_id):
            return found
        usual = ids.path_for(self.folder, note_id)
        if is_markdown(note_id):
            return usual
        paths = (usual, without_suffix(usual) + MDX)
        return next((path for path in paths if any(self.store.history.commits_of(path))), usual)

    def read_path(self, note_id: str, op: str) -> str:
        """The file that a note had just after an op."""
        history = self.store.history
        today = self.path_in_history(note_id)
        for path in (history.path_at(op, today), today):
            if history.version(op, path):
                return path
        raise NotFound(
            f"There was no page {note_id!r} as of op {op[:12]}.",
            "The page's `history` shows when it existed.",
            code="page_not_found",
        )

    @contextmanager
    def change(self) -> Iterator[Transaction]:
        """Give a transaction that keeps the ledgers in step, and plan the upkeep after it."""
        from lorewell.wiki.ledgers import keep_ledgers

        with self.store.transaction() as transaction:
            self.views.keep_added_lines(transaction)
            transaction.finish = keep_ledgers
            yield transaction
        if self._upkeep_timer is None:
            self._plan_upkeep()

    def upkeep(self) -> None:
        """Refresh the views and git's index, and pack. What fails waits for a later write."""
        with suppress(LorewellError), self.store.call():
            if timer := self._upkeep_timer:
                timer.cancel()
                atexit.unregister(self.upkeep)
                self._upkeep_timer = None
            with self.store.locked():
                with suppress(OSError, LorewellError):
                    self.views.refresh()
                    if isinstance(self.layout, Pi):
                        refresh_registry(self.store, self.index)
                self.store.sync_git_index()
            self.store.pack()

    def finish_upkeep(self) -> None:
        """Do the upkeep that is planned. A timer that fires during `close` must find none."""
        with self.store.one_thread:
            if self._upkeep_timer:
                self.upkeep()

    def manifest(self) -> dict[str, Any]:
        """The base's manifest, or nothing if it is missing or damaged."""
        return parse_manifest(self.folder.read_text(MANIFEST).encode())

    def close(self) -> None:
        self.finish_upkeep()
        self.meaning.close()
        self.store.close()
        self.index.close()

    def _code_flags(self, path: str, text: str) -> tuple[str, ...]:
        from lorewell.anchors.verdicts import flags_of

        checker = self.code_checker()
        return flags_of(checker.check(path, Note(text))) if checker else ()

    def _plan_upkeep(self) -> None:
        if self.views.notes_listed <= _PROMPT_UPKEEP_NOTES:
            self.upkeep()
            return
        delay = max(_UPKEEP_DELAY_SECONDS, self.views.notes_listed * _UPKEEP_SECONDS_PER_NOTE)
        self._upkeep_timer = threading.Timer(delay, self.finish_upkeep)
        self._upkeep_timer.daemon = True
        self._upkeep_timer.start()
        atexit.register(self.upkeep)

    def _similar(self, catalog: Catalog, note_id: str) -> list[str]:
        from difflib import get_close_matches

        paths = [path for path, _ in catalog.named(link_key(note_id)) if self.layout.kind_of(path)]
        if paths:
            return sorted(set(map(self.layout.id_of, paths)))[:3]
        known = [entry.id for entry in catalog.entries_after("", 3000)]
        return get_close_matches(note_id, known, n=3, cutoff=0.75)
