"""A base's use of the database that `vectors.url` names: when it is asked, and what a user is told.

Nothing here raises for a failure of the database, and without the setting nothing more is loaded.
"""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from lorewell.errors import InvalidInput, LorewellError
from lorewell.index import shared_erasure
from lorewell.index.index import Index
from lorewell.models.model import Model, ModelError
from lorewell.store.database_urls import DatabaseUrl
from lorewell.threads import Background

if TYPE_CHECKING:
    from lorewell.index.graph_search import GraphSearch
    from lorewell.index.matrix import Matrix
    from lorewell.index.shared_cache import SharedCache
    from lorewell.index.vector_database import VectorDatabase
    from lorewell.index.vectors import VectorStore

_TOP_UP_SECONDS = 0.25
_STOP_SECONDS = 0.5
_ROUND_SECONDS = 5  # between a server's looks at the setting and the database


class Sharing:
    def __init__(
        self, index: Index, chosen_url: Callable[[], DatabaseUrl | None], background: bool
    ):
        self._index, self._homes = index, index.store.homes
        self._chosen_url, self._background = chosen_url, background
        self._hurried: VectorDatabase | None = None
        self._search: GraphSearch | None = None
        self._failure: LorewellError | None = None
        self._work = Background()
        self._next_round = 0.0

    @property
    def is_busy(self) -> bool:
        """Whether its thread is at work."""
        return self._work.is_running

    def url(self) -> DatabaseUrl | None:
        """The setting as it is now."""
        try:
            url = self._chosen_url()
        except InvalidInput as error:
            self._failure = error
            return None
        if url is None:
            self._failure = None
        return url

    def notices(self) -> list[str]:
        """At most one notice, if the database failed when it was last used."""
        failure = self._failure
        if self._search and self._search.failure:
            failure, self._search.failure = self._search.failure, None
        return _told(failure)

    def tend(self, matrix: "Matrix") -> None:
        """Before a search: give the matrix the graph, and spend a moment or a thread on sending."""
        is_due = not self._background or time.monotonic() >= self._next_round
        if is_due:
            self._next_round = time.monotonic() + _ROUND_SECONDS
            self._follow_setting()
        database = self._hurried
        if database is None:
            matrix.graph = self._search = None
            return
        if self._search is None or matrix.graph is not self._search:
            from lorewell.index.graph_search import GraphSearch

            matrix.graph = self._search = GraphSearch(matrix.store.file, database.link)
        if not self._background:
            self._publish(matrix.store, database, _TOP_UP_SECONDS)
        elif is_due and not self.is_busy:
            self._work.start(partial(self._round, database.link.url, matrix.store.model))

    def hurried_cache(self, model: Model) -> "SharedCache | None":
        """The database as a cache, for a search's few new passages."""
        self._follow_setting()
        return self._cache(self._hurried, model)

    @contextmanager
    def cache(self, model: Model) -> Iterator["SharedCache | None"]:
        """The database as a cache, on a connection of its own that any thread may use."""
        with self._patient(self.url()) as database:
            yield self._cache(database, model)

    def publish(self, store: "VectorStore", seconds: float | None) -> None:
        """Send all that the database lacks. With no limit on time, build a large base's graph."""
        with self._patient(self.url()) as database:
            if database:
                self._publish(store, database, seconds, shows_progress=True)

    def check(self) -> list[str]:
        """Greet the database in a hurry, and return the notices."""
        self._follow_setting()
        return _told(_failure_of(self._hurried.greet) if self._hurried else self._failure)

    def describe_graph(self, store: "VectorStore", advice: str) -> list[str]:
        """For a large base that has a database, whether it is searched there."""
        if self._hurried is None:
            return []
        from lorewell.index.graph_search import GraphSearch
        from lorewell.index.matrix import LARGE_PASSAGES

        if store.file.count_passages() <= LARGE_PASSAGES:
            return []
        if GraphSearch(store.file, self._hurried.link).is_ready():
            return ["This large base is searched through its graph in the vector database."]
        return [f"This large base has no graph in the vector database yet; {advice} builds it."]

    def finish_erasures(self) -> list[str]:
        """Remove the queued vectors from the database. Returns a notice if some have to wait."""
        if not shared_erasure.waiting(self._homes):
            return []
        with self._patient(self.url()) as database:
            failure = _failure_of(database.greet) if database else None
        if failure:
            later = "The erased text's vectors go from it when this machine next reaches it."
            return [f"{failure.message} {later} {failure.hint}"]
        earlier = shared_erasure.databases_of(self._index.place, None)
        if any(shared_erasure.waiting(self._homes, key) for key in earlier):
            return [
                "The erased text's vectors are still in a database that this base used before. "
                "Set `vectors.url` to that again, and run `lorewell status`."
            ]
        return []

    def close(self) -> None:
        self._work.stop(_STOP_SECONDS)
        if self._hurried:
            self._hurried.close()

    def _follow_setting(self) -> None:
        url, known = self.url(), self._hurried and self._hurried.link.url
        if (url and url.revealed) == (known and known.revealed):
            return
        self.close()
        self._hurried = self._search = None
        if url:
            from lorewell.index.vector_database import VectorDatabase

            self._hurried, self._failure = VectorDatabase(url, self._homes, hurried=True), None

    @contextmanager
    def _patient(self, url: DatabaseUrl | None) -> Iterator["VectorDatabase | None"]:
        if url is None:
            yield None
            return
        from lorewell.index.vector_database import VectorDatabase

        with closing(VectorDatabase(url, self._homes)) as database:
            yield database

    def _cache(self, database: "VectorDatabase | None", model: Model) -> "SharedCache | None":
        if database is None:
            return None
        from lorewell.index.shared_cache import SharedCache

        return SharedCache(database, model, self._index.place)

    def _round(self, url: DatabaseUrl, model: Model, stop: threading.Event) -> None:
        from lorewell.index.vectors import VectorStore

        place = self._index.place
        # If the index is rebuilt under us, the next round starts again.
        with suppress(OSError, sqlite3.Error), self._patient(url) as database:
            if database and (place / "catalog.db").exists():
                with closing(VectorStore(place, self._homes, model)) as store:
                    self._publish(store, database, None, stop=stop)

    def _publish(
        self,
        store: "VectorStore",
        database: "VectorDatabase",
        seconds: float | None,
        *,
        stop: threading.Event | None = None,
        shows_progress: bool = False,
    ) -> None:
        from lorewell.index.publisher import Publisher

        publisher = Publisher(store, database, seconds, stop)
        if shows_progress:
            publisher.progress = self._index.store.progress
        self._failure = _failure_of(publisher.publish)


def _told(failure: LorewellError | None) -> list[str]:
    return [f"{failure.message} Search goes on without it. {failure.hint}"] if failure else []


def _failure_of(step: Callable[[], object]) -> LorewellError | None:
    from lorewell.index.postgres_link import Unavailable

    try:
        step()
    except Unavailable as error:
        return error
    except ModelError:
        pass  # it was needed for the probe, and the search tells of it
    return None
