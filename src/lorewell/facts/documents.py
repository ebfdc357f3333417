"""The documents that a fact merely quotes. Such a fact is as old as they are."""

from collections.abc import Callable
from typing import TypeVar

from lorewell.index.catalog import Catalog
from lorewell.index.records import Entry
from lorewell.notes.note import Note
from lorewell.notes.provenance import TOLD_WHOLE
from lorewell.notes.statement import Statement, read_statement, ref_target
from lorewell.store.layout import Layout

T = TypeVar("T")


def quoted_documents(fact: Statement, document_called: Callable[[str], T | None]) -> list[T]:
    """The documents that a fact quotes, if it has no other evidence."""
    if (fact.verified_by or {}).get("method") != "unverified" or fact.sources > len(fact.refs):
        return []
    names = filter(None, map(ref_target, fact.refs))
    found = [document for name in names if (document := document_called(name))]
    return found if len(found) == len(fact.refs) else []


def date_of(layout: Layout, catalog: Catalog, entry: Entry) -> str:
    """The date of what a note says: a day, a month or a year, or "" if it is unknown."""

    def document_called(name: str) -> Entry | None:
        note = catalog.entry_at(layout.path_of(name))
        return note if note and note.kind == "source" and note.type not in TOLD_WHOLE else None

    documents = []
    if entry.kind == "fact" and catalog.labels_of(entry.row, "ref"):
        documents = quoted_documents(read_statement(Note(catalog.text(entry.row))), document_called)
    return max(catalog.day_of(note.row) for note in documents or [entry])


def recency_of(layout: Layout, catalog: Catalog, entry: Entry) -> tuple[str, list[str]]:
    """A sort key that is greater for the newer of two facts, even of one day."""
    return date_of(layout, catalog, entry), catalog.labels_of(entry.row, "contested")
