"""The data that the app and the exported site show: a page with its surroundings, and the graph."""

from typing import Any

from pydantic import BaseModel

from lorewell import limits
from lorewell.errors import LimitExceeded
from lorewell.index.catalog import Catalog
from lorewell.index.records import Entry
from lorewell.notes.encoding import clean, decode
from lorewell.notes.marks import cited_name
from lorewell.notes.merge import merge
from lorewell.notes.names import is_safe
from lorewell.notes.note import Note
from lorewell.notes.tags import find_tags
from lorewell.sources.quotations import Checker
from lorewell.store.files import blob_hash
from lorewell.upkeep.graph import link_graph
from lorewell.web.captured_text import captured_view
from lorewell.web.linking import Linker
from lorewell.web.properties import render_properties
from lorewell.web.rendering import Addresses, render, shown_title
from lorewell.wiki import links, page_read
from lorewell.wiki.dependants import original_of
from lorewell.wiki.wiki import Wiki


class Combining(BaseModel):
    id: str
    original: str
    content: str


def page_view(
    wiki: Wiki, note_id: str, addresses: Addresses, quote: str | None = None
) -> dict[str, Any]:
    """A page as HTML, with its text, flags and backlinks.

    With a `quote`, even an empty one, a source comes as `captured` in place of HTML and text.
    """
    return wiki.index.use(lambda catalog: page_in(wiki, catalog, note_id, addresses, quote))


def page_in(
    wiki: Wiki,
    catalog: Catalog,
    note_id: str,
    addresses: Addresses,
    quote: str | None = None,
    checker: Checker | None = None,
) -> dict[str, Any]:
    """`page_view` for many pages in a row, since each `index.use` may look over all files."""
    page = page_read.read(wiki, note_id, None, None, None, None, catalog=catalog)
    path = wiki.locate(note_id)
    note = Note(page.frontmatter + page.body)
    resolver = wiki.index.resolver(catalog)
    linker = Linker(wiki.layout, path, addresses, resolver)

    original = original_of(wiki.layout, path, note)
    kind = wiki.layout.kind_of(path)
    captured = captured_view(note, quote) if kind == "source" and quote is not None else None
    return {
        "id": page.id,
        "kind": kind,
        "topic": note.topic,
        "tags": note.tags if kind == "source" else find_tags(note),
        "meta": page.meta,
        "text": "" if captured else note.text,
        "html": "" if captured else render(wiki, path, note, addresses, resolver, checker),
        "captured": captured,
        "version": page.version,
        "flags": page.flags,
        "retractions": page.retractions,
        "banners": page.banners,
        "problem": page.problem,
        "properties": render_properties(page.meta, linker),
        "original": addresses.file(original) if original and kind == "source" else None,
    } | surroundings(wiki, catalog, path, page.title)


def surroundings(wiki: Wiki, catalog: Catalog, path: str, title: str) -> dict[str, Any]:
    """A note's backlinks, and its title as the index has it, or else `title`."""
    linking = dict.fromkeys(link.id for link in links.backlinks(wiki, catalog, path))
    entries = filter(None, (catalog.entry_at(wiki.layout.path_of(name)) for name in linking))
    own = catalog.entry_at(path)
    return {
        "title": shown_title(own.title if own else title),
        "backlinks": list(map(_named, entries)),
    }


def graph(wiki: Wiki) -> dict[str, Any]:
    """The notes as nodes, and their links and citations as pairs of positions."""

    def gather(catalog: Catalog) -> dict[str, Any]:
        entries, edges, _ = link_graph(wiki, catalog)
        numbers = {entry.path: number for number, entry in enumerate(entries)}
        pairs = {
            (numbers[edge.source.path], numbers[edge.paths[0]])
            for edge in edges
            if len(edge.paths) == 1 and edge.paths[0] in numbers
        }
        by_row = {entry.row: numbers[entry.path] for entry in entries}
        for source in (entry for entry in entries if entry.kind == "source"):
            citing = catalog.rows_labelled("cites", [cited_name(source.id).lower()])
            pairs.update((by_row[row], numbers[source.path]) for row in citing)
        return {
            "nodes": list(map(_named, entries)),
            "edges": sorted({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]}),
        }

    return wiki.index.use(gather)


def labels(wiki: Wiki) -> dict[str, list[str]]:
    """The tags, categories and types in use."""
    fields = {"tags": "tag", "categories": "category", "types": "type"}
    return wiki.index.use(lambda catalog: {k: catalog.label_values(v) for k, v in fields.items()})


def combine(wiki: Wiki, edit: Combining) -> dict[str, Any]:
    """Merge an edit with the page as it is now. With clashes, the text has both sides' lines."""
    # An agent's file goes by its name, and need not be a note.
    own = wiki.folder.read(edit.id) if wiki.layout.keeps_every_file and is_safe(edit.id) else None
    now = own if own is not None else wiki.folder.read(wiki.locate(edit.id)) or b""
    current = clean(decode(now)[0])
    limits.check_page_size(max(len(edit.original), len(edit.content)), "The text")
    versions = [clean(text).encode() for text in (edit.original, edit.content, current)]
    if max(version.count(b"\n") for version in versions) > limits.COMBINED_LINES:
        raise LimitExceeded(
            f"Edits to a page of over {limits.COMBINED_LINES:,} lines can't be combined.",
            "Copy your change, load the page again, and make it there.",
            code="page_too_large",
        )
    merged = merge(*versions)
    text = decode(merged.data)[0]
    return {
        "content": text,
        "current": current,
        "version": blob_hash(now),
        "clashes": merged.clashes,
    }


def _named(entry: Entry) -> dict[str, str]:
    return {"id": entry.id, "title": shown_title(entry.title), "kind": entry.kind}
