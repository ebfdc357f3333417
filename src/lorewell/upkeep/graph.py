"""Every link of a base, resolved. Later calls only look at the notes that have changed."""

from collections import defaultdict
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from lorewell.index.catalog import Catalog
from lorewell.index.records import Entry
from lorewell.index.resolver import LAST_RESORT, Resolver
from lorewell.notes.links import Style
from lorewell.store.layout import Layout
from lorewell.upkeep.anchors import Anchors
from lorewell.wiki.wiki import Wiki


class Edge(NamedTuple):
    source: Entry
    style: Style
    target: str
    anchor: str
    line: int
    paths: tuple[str, ...]
    is_by_title: bool


class Graph(NamedTuple):
    """A base's notes and links. A source's links belong to its origin, and make no edges."""

    entries: list[Entry]
    edges: list[Edge]
    anchors: Anchors


class _Known:
    def __init__(self, catalog_id: str):
        self.catalog_id = catalog_id
        self._generation = 0
        self._names: dict[str, list[tuple[str, str]]] = {}
        self._edges: dict[int, list[Edge]] = {}
        self._anchors = Anchors()

    def graph(self, layout: Layout, catalog: Catalog) -> Graph:
        """The graph now. Only changed notes' links are resolved again, unless a name changed."""
        # The generation comes first, so what another process changes meanwhile is read again.
        generation = catalog.generation
        for row, _ in catalog.generations_since(self._generation):
            self._edges.pop(row, None)
            self._anchors.forget(row)
        self._generation = generation
        # Where a link leads depends only on the files' names, aliases and titles.
        if (names := catalog.all_names()) != self._names:
            self._names, self._edges = names, {}
        entries = catalog.entries()
        unread = {e.row: e for e in entries if e.kind != "source" and e.row not in self._edges}
        self._edges |= self._resolve(layout, catalog, unread)
        # By path, since the order of rows depends on when each note was first seen.
        edges = [edge for entry in entries for edge in self._edges.get(entry.row, ())]
        return Graph(entries, edges, self._anchors)

    def _resolve(
        self, layout: Layout, catalog: Catalog, sources: dict[int, Entry]
    ) -> dict[int, list[Edge]]:
        names = self._names
        resolver = Resolver(layout, lambda key: names.get(key, []))
        edges: dict[int, list[Edge]] = {row: [] for row in sources}
        in_folder: dict[tuple[str, Style, str], tuple[str, ...]] = {}
        for row, key, style, target, anchor, line in catalog.links_in(sources):
            path = sources[row].path
            paths: tuple[str, ...] = () if target else (path,)
            if target and (key in names or LAST_RESORT + key in names):
                link = (path.rpartition("/")[0], style, target)
                if link not in in_folder:
                    in_folder[link] = resolver.resolve(path, style, target).paths
                paths = in_folder[link]
            may_be_title = bool(paths) and style == "wiki" and LAST_RESORT + key in names
            is_by_title = may_be_title and paths == resolver.only_titled(target)
            edges[row].append(Edge(sources[row], style, target, anchor, line, paths, is_by_title))
        return edges


_known: WeakKeyDictionary[Wiki, _Known] = WeakKeyDictionary()


def link_graph(wiki: Wiki, catalog: Catalog) -> Graph:
    """The base's graph, which is kept between calls for as long as the catalog lasts."""
    catalog_id = catalog.get("id")
    if wiki not in _known or _known[wiki].catalog_id != catalog_id:
        _known[wiki] = _Known(catalog_id)
    return _known[wiki].graph(wiki.layout, catalog)


def registry(wiki: Wiki) -> dict[str, dict[str, Any]]:
    """Every note's particulars and inbound links, by id."""

    def gather(catalog: Catalog) -> dict[str, dict[str, Any]]:
        entries, edges, _ = link_graph(wiki, catalog)
        inbound = defaultdict(set)
        for edge in edges:
            if len(edge.paths) == 1 and edge.paths[0] != edge.source.path:
                inbound[edge.paths[0]].add(edge.source.id)
        pages = {
            e.id: {
                "title": e.title,
                "type": e.type or e.kind,
                "category": e.category,
                "summary": e.summary,
            }
            for e in entries
        }
        return {"pages": pages, "backlinks": {e.id: sorted(inbound[e.path]) for e in entries}}

    return wiki.index.use(gather)
