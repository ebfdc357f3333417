"""The public `Base`. It only delegates."""

import shlex
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Self, TypeVar

import lorewell
from lorewell.base.curation import CurationMethods
from lorewell.base.facts import FactMethods
from lorewell.base.history import HistoryMethods
from lorewell.base.peers import PeerMethods
from lorewell.errors import storage_errors
from lorewell.index.filters import Filters
from lorewell.index.results import Hit, Match, Results
from lorewell.index.search import Searcher, SearchRequest
from lorewell.progress import Progress, silent
from lorewell.store.actor import LOCAL_PERSON, Actor
from lorewell.store.homes import project_around
from lorewell.store.layout_detection import detect_layout
from lorewell.store.settings import Settings
from lorewell.store.store import Store
from lorewell.wiki.change_types import Change, Request
from lorewell.wiki.copies import renew_copies
from lorewell.wiki.past import reading
from lorewell.wiki.wiki import Wiki

T = TypeVar("T")


class Base(CurationMethods, FactMethods, HistoryMethods, PeerMethods):
    """A folder of knowledge. Get one from `lorewell.open`; threads may share it.

    Every change takes `reason`, which history keeps, and `run`, which groups ops for `undo`.
    With `expect`, a change raises `StaleVersion` unless the page is still at that version.

    The constructor is for `Workspace` alone, and no part of the public interface.
    """

    def __init__(
        self,
        root: Path,
        settings: Settings,
        *,
        name: str | None = None,
        scope: str = "path",
        actor: Actor = LOCAL_PERSON,
        watch: bool = True,
        background: bool = False,
        progress: Progress = silent,
    ):
        self.name = name or root.name
        self.path = str(root)
        self.scope = scope
        self._settings = settings
        if actor == LOCAL_PERSON:
            actor = Actor(person=settings.author)
        self._store = Store(
            root,
            detect_layout(root, settings["plain.folder"]),
            settings.homes,
            actor=actor,
            watch=watch,
            progress=progress,
        )
        self._wiki = Wiki(
            self.name,
            self._store,
            reference=shlex.quote(self.path if scope == "path" else self.name),
            chosen_model=lambda: settings.embedder_for(root),
            chosen_judge=lambda: settings.reread().chosen("judge"),
            vectors_url=lambda: settings.reread().vectors_url,
            background=background,
            project=None if actor.is_remote else project_around(settings.start),
        )

    def __repr__(self) -> str:
        return f"<Base {self.name!r} at {self.path}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Finish pending upkeep and release files. Writes are durable without it."""
        self._wiki.close()

    def read(
        self,
        id: str,
        *,
        section: str | None = None,
        lines: str | None = None,
        as_of: str | None = None,
        max_bytes: int | None = None,
    ) -> "lorewell.Page":
        """Read a page, a section of it or a range of lines, now or as of an op or date."""
        from lorewell.wiki import page_read

        with self._store.call():
            return page_read.read(
                self._wiki, id, section, lines, as_of, max_bytes, checks_code=True
            )

    def write(
        self,
        id: str | None,
        content: str,
        *,
        title: str | None = None,
        expect: str | None = None,
        run: str | None = None,
        reason: str | None = None,
        allow_secrets: bool = False,
    ) -> Change:
        """Create or replace a page. With no id, a new page is named after its title."""
        from lorewell.wiki import page_write

        with self._store.call():
            return page_write.write(
                self._wiki, id, content, title, Request(expect, run, reason, allow_secrets)
            )

    def append(
        self,
        id: str,
        content: str,
        *,
        run: str | None = None,
        reason: str | None = None,
        allow_secrets: bool = False,
    ) -> Change:
        """Add lines to the end of a page, creating it if need be."""
        from lorewell.wiki import page_write

        with self._store.call():
            return page_write.append(
                self._wiki, id, content, Request(None, run, reason, allow_secrets)
            )

    def edit(
        self,
        id: str,
        *,
        new: str,
        old: str | None = None,
        section: str | None = None,
        all: bool = False,
        expect: str | None = None,
        run: str | None = None,
        reason: str | None = None,
        allow_secrets: bool = False,
    ) -> Change:
        """Replace the string `old`, or what is under the heading `section`, with `new`."""
        from lorewell.wiki import page_write

        with self._store.call():
            return page_write.edit(
                self._wiki, id, new, old, section, all, Request(expect, run, reason, allow_secrets)
            )

    def move(
        self,
        old: str,
        new: str,
        *,
        expect: str | None = None,
        run: str | None = None,
        reason: str | None = None,
    ) -> Change:
        """Rename a page or a folder and rewrite the links to it, as one op."""
        from lorewell.wiki import page_move

        with self._store.call():
            return page_move.move(self._wiki, old, new, Request(expect, run, reason))

    def delete(
        self,
        id: str,
        *,
        expect: str | None = None,
        run: str | None = None,
        reason: str | None = None,
    ) -> Change:
        """Delete a page or a source, or retract a fact. History keeps it."""
        from lorewell.wiki import page_write

        with self._store.call():
            if self._wiki.layout.kind_of(self._wiki.locate(id)) == "fact":
                return self.retract(id, reason or "deleted", expect=expect, run=run)
            return page_write.delete(self._wiki, id, Request(expect, run, reason))

    def links(self, id: str, *, as_of: str | None = None) -> "lorewell.Links":
        """The links from a page and to it."""
        from lorewell.wiki import links

        with reading(self._wiki, as_of) as wiki:
            return links.links_of(wiki, id)

    def search(
        self,
        query: str,
        mode: str = "auto",
        limit: int = 10,
        *,
        tags: Sequence[str] = (),
        category: str | None = None,
        type: Sequence[str] | None = None,
        folder: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        as_of: str | None = None,
        explain: bool = False,
        passages: int = 0,
    ) -> Results[Hit]:
        """The pages that best match a query, by its words and, once embedded, its meaning.

        With `passages`, each hit also has up to that many of its best passages.
        """
        filters = Filters(
            tags=tags, category=category, type=type, folder=folder, since=since, until=until
        )
        request = SearchRequest(query, mode, limit, filters, explain, passages)
        return self._find(as_of, lambda searcher: searcher.search(request))

    def grep(
        self,
        pattern: str,
        limit: int = 200,
        *,
        tags: Sequence[str] = (),
        category: str | None = None,
        type: Sequence[str] | None = None,
        folder: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        as_of: str | None = None,
    ) -> Results[Match]:
        """The lines that match a regular expression. One with no capital letter ignores case."""
        from lorewell.index.line_search import grep

        filters = Filters(
            tags=tags, category=category, type=type, folder=folder, since=since, until=until
        )
        return self._find(as_of, lambda searcher: grep(searcher, pattern, limit, filters))

    def related(
        self, id: str, limit: int = 10, *, explain: bool = False, as_of: str | None = None
    ) -> Results[Hit]:
        """The pages most like this one."""
        from lorewell.wiki import related

        with reading(self._wiki, as_of) as wiki:
            return related.related(wiki, id, limit, explain=explain)

    def reindex(self, *, embed: bool = False) -> int:
        """Rebuild the index from the files, and return the number of pages in it.

        With `embed`, also make every missing vector.
        """
        index = self._wiki.index
        with self._store.call():
            renew_copies(self._wiki)
            index.use(index.keywords, for_search=True)
            index.use(index.take_notices)
            index.use(self._wiki.meaning.restore)
            pages = index.use(lambda catalog: catalog.size)
            index.require_disk()
        if embed:
            self.embed()
        return pages

    def embed(self, *, seconds: float | None = None) -> int:
        """Make the missing vectors, fetching the model if need be. Returns how many there are."""
        index, meaning = self._wiki.index, self._wiki.meaning
        with self._store.call():
            name = index.use(meaning.model_name)
        # The slow part holds no lock. If the index proves damaged, the last step repairs it.
        with storage_errors(), suppress(sqlite3.DatabaseError):
            meaning.fill(name, seconds)
        with self._store.call():
            return index.use(lambda catalog: meaning.embed(catalog, seconds and 0.01))

    def pages(
        self, after: str = "", limit: int | None = None, *, as_of: str | None = None
    ) -> "list[lorewell.ListedNote]":
        """The notes in path order, starting after the id `after`."""
        from lorewell.wiki import page_read

        with reading(self._wiki, as_of) as wiki:
            return page_read.list_notes(wiki, after, limit)

    def show(self, *, as_of: str | None = None) -> str:
        """The base's index, as markdown."""
        with reading(self._wiki, as_of) as wiki:
            return wiki.views.index_text()

    def status(self) -> "lorewell.Status":
        """Counts, the last op, and any files that need attention."""
        from lorewell.wiki import status

        with self._store.call():
            return status.status(self._wiki, self.scope)

    def _find(self, as_of: str | None, find: Callable[[Searcher], T]) -> T:
        with reading(self._wiki, as_of) as wiki:
            return find(wiki.searcher)

    def _open_other(self, root: Path, name: str) -> "Base":
        return Base(root, self._settings, name=name, actor=self._store.actor, watch=False)
