"""The pages that rest on a source, and flagging them when it changes."""

from lorewell import clock
from lorewell.index.catalog import Catalog
from lorewell.index.records import Entry
from lorewell.notes import splice
from lorewell.notes.marks import stale_marker
from lorewell.notes.names import fold
from lorewell.notes.note import Note
from lorewell.store.layout import Layout, alias_of
from lorewell.store.transaction import Transaction
from lorewell.wiki.links import backlinks
from lorewell.wiki.wiki import Wiki


def dependants(wiki: Wiki, catalog: Catalog, path: str) -> list[Entry]:
    """The notes that link to a source, or name it or its origin under `sources:`."""
    source = catalog.entry_at(path)
    origins = catalog.labels_of(source.row, "origin") if source else []
    names = [fold(alias_of(path)), fold(path.rpartition("/")[2]), fold(path[:-3]), *origins]
    linking = (wiki.layout.path_of(link.id) for link in backlinks(wiki, catalog, path))
    found = {
        *catalog.entries_labelled("cites", names),
        *filter(None, map(catalog.entry_at, linking)),
    }
    return sorted((entry for entry in found if entry.kind != "source"), key=lambda entry: entry.id)


def mark_stale(transaction: Transaction, pages: list[Entry], alias: str, event: str) -> list[str]:
    """Append a stale marker to each page. `updated` stays, since nobody has looked at it."""
    marker = stale_marker(alias, event, clock.today().isoformat())
    for entry in pages:
        note = transaction.read_note(entry.path)
        if marker not in note.text:
            marked = splice.append(note, f"\n{marker}")
            try:
                data = note.form.encode(marked.text)
            except UnicodeEncodeError:  # a legacy encoding lacks the sign
                data = note.form.encode_or_widen(marked.text.replace("> ⚠ STALE", "> STALE"))
            transaction.write(entry.path, data, is_append=True)
    return [entry.id for entry in pages]


def original_of(layout: Layout, path: str, source: Note) -> str:
    """The file that a source's text was taken from, or nothing if none is kept."""
    beside = source.get_text("original")
    return layout.originals_folder(path) + beside if beside else source.get_text("original_in_base")


def originals_of(wiki: Wiki, path: str) -> list[str]:
    """The files kept beside a source's text."""
    return sorted(wiki.folder.scan(wiki.layout.packet_folder(path)).stamps.keys() - {path})
