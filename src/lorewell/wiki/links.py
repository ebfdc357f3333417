"""A page's links, out and back."""

from dataclasses import dataclass
from typing import Literal

from lorewell.index.catalog import Catalog
from lorewell.notes.links import find_links
from lorewell.notes.note import Note
from lorewell.wiki.wiki import Wiki


@dataclass(frozen=True)
class OutLink:
    """A link from the page to the note `id`. An ambiguous link has `candidates` instead."""

    target: str
    anchor: str
    line: int
    status: Literal["resolved", "broken", "ambiguous"]
    id: str | None
    candidates: list[str]


@dataclass(frozen=True)
class BackLink:
    """A link to the page, from the note `id` at its `line`."""

    id: str
    line: int
    target: str


@dataclass(frozen=True)
class Links:
    id: str
    out: list[OutLink]
    back: list[BackLink]


def links_of(wiki: Wiki, note_id: str) -> Links:
    """A note's links, each resolved, and the links that lead to it."""
    path = wiki.locate(note_id)
    note = Note.from_bytes(wiki.folder.read(path) or b"")

    def gather(catalog: Catalog) -> Links:
        resolver = wiki.index.resolver(catalog)
        out = []
        for link in find_links(note):
            if link.is_echo:
                continue
            paths = resolver.resolve(path, link.style, link.target).paths
            found = list(map(wiki.layout.name_of, paths))
            place = (link.target, link.anchor, note.line_at(link.start))
            if len(found) == 1:
                out.append(OutLink(*place, "resolved", found[0], []))
            else:
                out.append(OutLink(*place, "ambiguous" if found else "broken", None, found))
        return Links(wiki.layout.id_of(path), out, backlinks(wiki, catalog, path))

    return wiki.index.use(gather)


def backlinks(wiki: Wiki, catalog: Catalog, path: str) -> list[BackLink]:
    """The first place where each other page uses each spelling of a link to `path`."""
    resolver = wiki.index.resolver(catalog)
    return [
        BackLink(wiki.layout.id_of(source), line, target)
        for source, style, target, line in catalog.links_with_keys(catalog.keys_of(path))
        if source != path and resolver.resolve(source, style, target).paths == (path,)
    ]


def linked_paths(wiki: Wiki, catalog: Catalog, path: str) -> list[str]:
    """The files that a note's links lead to."""
    resolver = wiki.index.resolver(catalog)
    found = (resolver.resolve(path, *link).paths for link in catalog.links_from(path))
    return [paths[0] for paths in found if len(paths) == 1]
