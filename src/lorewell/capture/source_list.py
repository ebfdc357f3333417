"""Listing a base's sources, and which of them are pending."""

from collections.abc import Iterator
from dataclasses import dataclass

from lorewell.capture.coverage import Coverage, coverage_of, released_marks
from lorewell.index.catalog import Catalog
from lorewell.index.records import Entry
from lorewell.notes.note import Note
from lorewell.notes.provenance import (
    Retraction,
    capture_day,
    retraction_of,
    source_author,
    source_date,
)
from lorewell.plurals import plural
from lorewell.wiki.dependants import dependants
from lorewell.wiki.wiki import Wiki

_NAMED = 8


@dataclass(frozen=True)
class Source:
    id: str
    title: str
    type: str
    origin: str
    written_up_in: list[str]
    pending: bool = False
    parts: int = 1  # of about 8 KB each
    pending_parts: int = 0
    changes: int = 0  # the passages that a new version has changed, and no digest has seen
    date: str = ""  # the document's own day, month or year, if that is known
    author: str = ""
    captured: str = ""
    retraction: Retraction | None = None

    def describe(self) -> str:
        """Its retraction, or what is pending, or else the first few notes that rest on it."""
        if self.retraction:
            return self.retraction.event
        if self.changes:
            return f"pending: {plural(self.changes, 'changed passage')}"
        if self.pending and self.parts > 1:
            return f"pending: {self.pending_parts} of {self.parts} parts"
        if self.pending:
            return "pending"
        more = len(self.written_up_in) - _NAMED
        return ", ".join(self.written_up_in[:_NAMED]) + (f" and {more} more" if more > 0 else "")


def list_sources(wiki: Wiki, *, pending: bool, type: str | None) -> list[Source]:
    """The base's sources, each with the notes that rest on it and how much of it is pending."""

    def gather(catalog: Catalog) -> Iterator[Source]:
        stubs, marks = catalog.rows_labelled("mark", ["stub"]), released_marks(wiki)
        for entry in sorted(
            catalog.entries_by_row(catalog.rows_labelled("type", ["source"])).values()
        ):
            if entry.kind == "source" and type in (None, entry.type):
                citing = dependants(wiki, catalog, entry.path)
                writers = sorted((e for e in citing if e.row not in stubs), key=_is_fact)
                coverage = coverage_of(wiki, catalog, entry, citing, marks)
                yield _listed(entry, Note(catalog.text(entry.row)), writers, coverage)

    found = wiki.index.use(lambda catalog: list(gather(catalog)))
    return [source for source in found if source.pending or not pending]


def _listed(entry: Entry, source: Note, writers: list[Entry], coverage: Coverage) -> Source:
    parts, pending_parts = coverage.count_parts()
    retraction = retraction_of(entry.id, source)
    return Source(
        id=entry.id,
        title=entry.title,
        type=entry.type or "document",
        origin=source.get_text("origin"),
        written_up_in=[writer.id for writer in writers],
        pending=coverage.is_pending and not retraction,
        parts=parts,
        pending_parts=pending_parts,
        changes=len(coverage.changes),
        date=source_date(source),
        author=source_author(source),
        captured=capture_day(source),
        retraction=retraction,
    )


def _is_fact(entry: Entry) -> bool:
    return entry.kind == "fact"
