"""Search by meaning: which model a base uses, how far its vectors have come, and queries.

No search downloads a model or waits for a base to be embedded.
"""

import time
from collections.abc import Callable, Collection
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lorewell.errors import Refused
from lorewell.index.background import Filler
from lorewell.index.catalog import Catalog
from lorewell.index.embedder_choice import DefaultEmbedder
from lorewell.index.index import Index
from lorewell.index.sharing import Sharing
from lorewell.models.defaults import with_size
from lorewell.models.model import MULTILINGUAL, NO_MODEL, Model, ModelError
from lorewell.models.runtime import obstacle_to
from lorewell.models.shelf import Shelf
from lorewell.store.database_urls import DatabaseUrl
from lorewell.store.setting_keys import DEFAULT_EMBEDDER
from lorewell.threads import usable_cores

if TYPE_CHECKING:
    from lorewell.index.matrix import Matrix
    from lorewell.index.vectors import VectorStore
    from lorewell.models.model import Vectors

# Without a background thread, a search spends this long on the latest changes.
_TOP_UP_SECONDS = 0.25
_ASKED_FOR_TOP_UP_SECONDS = 2.0
_FEW_NOTES = 32
_MOST_WORKERS = 4
_REST_SECONDS = 60


@dataclass(frozen=True)
class Space:
    """A model with a base's vectors."""

    model: Model
    matrix: "Matrix"
    shelf: Shelf

    def embed_query(self, text: str) -> "Vectors":
        """A query's vector, rounded as the stored ones are."""
        from lorewell.index.vector_records import quantise

        vectors = self.shelf.load(self.model, hurried=True).embed([self.model.query_prefix + text])
        (record,) = quantise(self.model, vectors)
        query: Vectors = record["values"] * record["scale"]
        return query


class Meaning:
    def __init__(
        self,
        index: Index,
        chosen_model: Callable[[], str | None],
        reference: str,
        background: bool,
        vectors_url: Callable[[], DatabaseUrl | None],
    ):
        self.chosen_model = chosen_model  # None leaves it to the language of the base
        self.reference = reference  # how a command names this base
        self._index = index
        self._homes = index.store.homes
        self._shelf = Shelf(self._homes, index.store.progress)
        self._default = DefaultEmbedder(self._homes, index.store.root)
        self.sharing = Sharing(index, vectors_url, background)
        self._filler = Filler(self._homes, self.sharing.cache) if background else None
        self._open: tuple[Catalog, Space] | None = None
        self._failure: tuple[str, float, str] | None = None  # the model, until when, and why
        index.on_close = self._release

    @property
    def is_wanted(self) -> bool:
        """Whether this base has been embedded before. The mark outlives a rebuild."""
        return bool(self._filler) or self._index.place.with_suffix(".embedded").exists()

    def mark_wanted(self) -> None:
        """Record that this base is to be searched by meaning."""
        self._index.place.with_suffix(".embedded").touch()

    def model_name(self, catalog: Catalog) -> str:
        """The user's choice, or else the default for the language of most of the notes."""
        if chosen := self.chosen_model():
            return chosen
        self._default.follow(catalog)
        return self._default.name

    def space(self, catalog: Catalog, *, asked_for: bool) -> tuple[Space | None, list[str]]:
        """The vectors as far as they exist, and at most one notice about what is missing."""
        name = self.model_name(catalog)
        if name == NO_MODEL:
            return None, ["Keywords only: this base has no embedding model."] if asked_for else []
        if catalog.is_in_memory:
            is_missed = asked_for or self.is_wanted
            return None, ["Keywords only, until the disk has room."] if is_missed else []
        if self._failure and self._is_resting(name):
            return None, [f"Keywords only: {self._failure[2]}"]
        advice = self._embed_command
        model = self._shelf.find(name)
        if model is None:
            return self._without(catalog, name, advice)
        if self._filler is None and not (asked_for or self.is_wanted):
            return None, [f"Keywords only; {advice} adds search by meaning."]
        space = self._space(catalog, model)
        total = catalog.size
        failure = None
        if space.matrix.notes < total:
            try:
                failure = self._advance(catalog, name, asked_for=asked_for)
            except ModelError as error:
                return None, self.rest_after(name, error)
        self.sharing.tend(space.matrix)
        if not space.matrix.notes:
            why = failure or "vectors are being made"
            return None, [f"Keywords only: {why.rstrip('.')}."] if total else []
        if space.matrix.notes >= total:
            return space, []
        rest = failure or ("The rest follow." if self._filler else f"{advice} does the rest.")
        return space, [f"{space.matrix.notes:,} of {total:,} pages are searched by meaning. {rest}"]

    def warm_up(self, catalog: Catalog) -> bool:
        """Start on the missing vectors, and load the model. Returns whether any are being made."""
        space, _ = self.space(catalog, asked_for=False)
        if space:
            space.matrix.warm_up()
        if space and not space.model.is_endpoint:
            self._shelf.load(space.model)
        return bool(self._filler and self._filler.is_running)

    def embed_latest(self, catalog: Catalog) -> None:
        """Embed a few new notes now, rather than leave them to the background thread."""
        model = self._shelf.find(self.model_name(catalog)) if self._filler else None
        if model is None or catalog.is_in_memory or self._is_resting(model.name):
            return
        if 0 < catalog.size - self._space(catalog, model).matrix.notes <= _FEW_NOTES:
            try:
                self._store(catalog, model).fill(seconds=_TOP_UP_SECONDS)
            except ModelError as error:
                self.rest_after(model.name, error)

    def vectors_of(self, catalog: Catalog, rows: Collection[int]) -> dict[int, "Vectors"]:
        """One vector a note, made now if need be, as far as an installed model can make them."""
        model = self.installed_model(catalog)
        if model is None:
            return {}
        store, progress = self._store(catalog, model), self._index.store.progress
        store.fill(progress=progress, rows=rows, shared=self.sharing.hurried_cache(model))
        matrix = self._space(catalog, model).matrix
        return {row: vector for row in rows if (vector := matrix.vector_of(row)) is not None}

    def installed_model(self, catalog: Catalog) -> Model | None:
        """The base's embedder, if it can be used without a download."""
        return None if catalog.is_in_memory else self._shelf.find(self.model_name(catalog))

    def embed_texts(self, catalog: Catalog, model: Model, texts: list[str]) -> "Vectors":
        """A vector for each text. Raises `ModelError` if the model doesn't run."""
        return self._store(catalog, model).vectors_for(texts, self._index.store.progress)

    def rest_after(self, name: str, error: ModelError) -> list[str]:
        """Leave a failing model alone for a while, or every search would wait for it."""
        self._failure = (name, time.monotonic() + _REST_SECONDS, str(error))
        return [f"Keywords only: {error}"]

    def embed(self, catalog: Catalog, seconds: float | None = None) -> int:
        """Finish the embedding, and return the number of vectors."""
        self._index.require_disk()
        model = self.fill(self.model_name(catalog), seconds, shares=False)
        return self._space(catalog, model).matrix.passages

    def fill(self, name: str, seconds: float | None = None, *, shares: bool = True) -> Model:
        """Make every missing vector, fetching the model if need be. Calls may go on meanwhile.

        If it `shares`, it takes what it can from the shared database and then gives it the rest.
        """
        from lorewell.index.vectors import VectorStore

        if name == NO_MODEL:
            raise Refused(
                "This base has no embedding model.", "Choose one with `lorewell models use`."
            )
        progress = self._index.store.progress
        model = self._shelf.find(name) or self._shelf.pull(name)
        self.mark_wanted()
        workers = 1 if model.is_endpoint else min(usable_cores(), _MOST_WORKERS)
        with closing(VectorStore(self._index.place, self._homes, model)) as store:
            with self.sharing.cache(model) if shares else nullcontext() as shared:
                store.fill(progress=progress, workers=workers, seconds=seconds, shared=shared)
            if shares:
                self.sharing.publish(store, seconds)
        self._failure = None
        return model

    def restore(self, catalog: Catalog) -> None:
        """After a rebuild, take back the vectors that the cache still has."""
        if catalog.is_in_memory:
            return
        if self.is_wanted and (model := self._shelf.find(self.model_name(catalog))):
            self._store(catalog, model).fill(progress=self._index.store.progress, only_cached=True)

    def coverage(self, catalog: Catalog) -> tuple[str, Model | None, int]:
        """The chosen model's name, the model if it is installed, and the notes that are done."""
        name = self.model_name(catalog)
        model = self._shelf.find(name)
        if model is None or catalog.is_in_memory or not self.is_wanted:
            return name, model, 0
        return name, model, catalog.size - len(self._store(catalog, model).pending())

    def database_notices(self, catalog: Catalog) -> list[str]:
        """What is wrong with the vector database, or else how a large base is searched."""
        notices, model = self.sharing.check(), self._shelf.find(self.model_name(catalog))
        if notices or model is None or catalog.is_in_memory or not self.is_wanted:
            return notices
        return self.sharing.describe_graph(self._store(catalog, model), self._embed_command)

    def close(self) -> None:
        self.sharing.close()
        if self._filler:
            self._filler.stop()

    @property
    def _embed_command(self) -> str:
        return f"`lorewell reindex {self.reference} --embed`"

    def _is_resting(self, name: str) -> bool:
        failed, until, _ = self._failure or ("", 0, "")
        return failed == name and time.monotonic() < until

    def _without(self, catalog: Catalog, name: str, advice: str) -> tuple[Space | None, list[str]]:
        """Answer for `space` while the model is not installed. Only a server fetches it."""
        if obstacle := obstacle_to(name):
            return None, [f"Keywords only: {obstacle.message}"]
        earlier = self._earlier_space(catalog, name)
        state = "Only English is searched by meaning" if earlier else "Keywords only"
        if self._filler is None:
            adds = "the other languages" if earlier else "search by meaning"
            return earlier, [f"{state}; {advice} adds {adds}. It fetches {with_size(name)}."]
        failure = self._advance(catalog, name, asked_for=False)
        why = failure or self._filler.step or f"Fetching {with_size(name)}"
        return earlier, [f"{state}: {why.rstrip('.')}."] if catalog.size else []

    def _earlier_space(self, catalog: Catalog, name: str) -> Space | None:
        """The English vectors of a base that has outgrown them."""
        if name != MULTILINGUAL or not self.is_wanted or self.chosen_model():
            return None
        model = self._shelf.find(DEFAULT_EMBEDDER)
        if model is None or self._is_resting(model.name):
            return None
        if self._space(catalog, model).matrix.notes < catalog.size:
            with suppress(ModelError):  # the query will meet it too, and tell
                self._store(catalog, model).fill(seconds=_TOP_UP_SECONDS)
        space = self._space(catalog, model)
        return space if space.matrix.passages else None

    def _advance(self, catalog: Catalog, name: str, *, asked_for: bool) -> str | None:
        self.mark_wanted()
        if self._filler:
            self._filler.wake(self._index.place, name)
            return self._filler.failure
        if self._open is None:
            return None
        matrix = self._open[1].matrix
        seconds = _ASKED_FOR_TOP_UP_SECONDS if asked_for else _TOP_UP_SECONDS
        try:
            matrix.store.fill(
                seconds=seconds, shared=self.sharing.hurried_cache(matrix.store.model)
            )
        finally:
            matrix.catch_up(catalog)
        return None

    def _space(self, catalog: Catalog, model: Model) -> Space:
        space = self._opened(catalog, model)
        space.matrix.catch_up(catalog)
        return space

    def _store(self, catalog: Catalog, model: Model) -> "VectorStore":
        return self._opened(catalog, model).matrix.store

    def _opened(self, catalog: Catalog, model: Model) -> Space:
        if self._open is None or self._open[0] is not catalog or self._open[1].model != model:
            from lorewell.index.matrix import Matrix
            from lorewell.index.vectors import VectorStore

            self._release()
            store = VectorStore(self._index.place, self._homes, model)
            self._open = (catalog, Space(model, Matrix(store), self._shelf))
        return self._open[1]

    def _release(self) -> None:
        if self._open:
            self._open[1].matrix.store.close()
        self._open = None
