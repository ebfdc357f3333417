"""Listing a base's sources, and which of them are pending."""

from collections.abc import Iterator
from dataclasses import dataclass

from lorewell.index.catalog import Catalog
from lorewell.notes.note import Note
from lorewell.wiki.dependants import dependants
from lorewell.wiki.wiki import Wiki


@dataclass(frozen=True)
class Source:
    id: str
    title: str
    type: str
    origin: str
    written_up_in: list[str]


def list_sources(wiki: Wiki, *, pending: bool, type: str | None) -> list[Source]:
    """The base's sources, each with the pages that rest on it."""

    def gather(catalog: Catalog) -> Iterator[Source]:
        stubs = catalog.rows_labelled("mark", ["stub"])
        for entry in sorted(
            catalog.entries_by_row(catalog.rows_labelled("type", ["source"])).values()
        ):
            if entry.kind == "source" and type in (None, entry.type):
                pages = [e.id for e in dependants(wiki, catalog, entry.path) if e.row not in stubs]
                origin = Note(catalog.text(entry.row)).get_text("origin")
                yield Source(entry.id, entry.title, entry.type or "document", origin, pages)

    found = wiki.index.use(lambda catalog: list(gather(catalog)))
    return [source for source in found if not (pending and source.written_up_in)]
