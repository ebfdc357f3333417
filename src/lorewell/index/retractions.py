"""Which notes rest on a retracted source, and by what way.

It is worked out from the notes as they are, so it follows every write, undo and sync.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from lorewell.index.catalog import Catalog
from lorewell.index.resolver import Resolver
from lorewell.notes import reliance
from lorewell.notes.marks import Citation, cited_name, find_citations
from lorewell.notes.names import fold
from lorewell.notes.note import Note
from lorewell.notes.provenance import RETRACTED, Retraction, retraction_of
from lorewell.notes.reliance import KEPT, TRAIL, Mention
from lorewell.notes.statement import ref_key
from lorewell.sources.quotations import has_quotation
from lorewell.store.layout import Layout, alias_of

RESTS_ON_RETRACTED = "rests_on_retracted"
_NOTES_NAMED = 6


class _Route(NamedTuple):
    length: int
    through: tuple[str, ...]

    def by_way_of(self, note_id: str) -> "_Route":
        """The route of a note that rests on this one. A long one leaves out its middle."""
        through = (note_id, *self.through)
        if len(through) > _NOTES_NAMED:
            through = (*through[: _NOTES_NAMED - 2], "…", through[-1])
        return _Route(self.length + 1, through)


class Retractions:
    """It remembers what it finds, so make a new one after a change.

    `staged` gives a note that differs from the catalog's, an empty one if it is gone, or None.
    `also` has sources that are about to be retracted.
    """

    def __init__(
        self,
        layout: Layout,
        catalog: Catalog,
        staged: Callable[[str], Note | None] | None = None,
        also: Sequence[str] = (),
    ):
        self._layout, self._catalog, self._staged = layout, catalog, staged
        self._resolver = Resolver(layout, catalog.named)
        self.sources = {e.path for e in catalog.entries_labelled("mark", [RETRACTED])}
        self.sources.update(also)
        self._note = lru_cache(maxsize=256)(self._read)
        self._routes: dict[str, dict[str, _Route]] = {}
        self.grounds = cache(self._grounds)
        self._retraction = cache(lambda path: retraction_of(layout.id_of(path), self._note(path)))

    def of(self, path: str) -> list[Retraction]:
        """A source's own retraction, or those of the sources that a note rests on."""
        routes = sorted(self._routes_of(path).items(), key=lambda item: (item[1], item[0]))
        return [
            replace(retraction, through=route.through)
            for source, route in routes
            if (retraction := self._retraction(source))
        ]

    def sources_under(self, path: str) -> list[str]:
        """The paths of the retracted sources that a note rests on."""
        return sorted(self._routes_of(path))

    def flags(self, path: str) -> tuple[str, ...]:
        if path in self.sources:
            return (RETRACTED,)
        return (RESTS_ON_RETRACTED,) if self._routes_of(path) else ()

    def marks(self, path: str) -> list[str]:
        """The flag in words, for an agent that is given the note."""
        if path in self.sources:
            return [RETRACTED]
        return [f"rests on retracted {each.route}" for each in self.of(path)[:3]]

    def dependants(self) -> list[str]:
        """Every note that rests on a retracted source, the nearest first."""
        if not self.sources:
            return []
        seen = {entry.path for entry in self._catalog.entries_labelled("mark", [TRAIL])}
        seen |= self.sources
        waiting, lengths = list(seen), {}
        while waiting:
            if routes := self._routes_of(path := waiting.pop()):
                lengths[path] = min(route.length for route in routes.values())
                waiting += (naming := self.naming(path) - seen)
                seen |= naming
        return sorted(lengths.keys() - self.sources, key=lambda path: (lengths[path], path))

    def source_called(self, name: str) -> str | None:
        """The retracted source that an id, an alias or an origin names."""
        return self._names.get(fold(cited_name(name))) or self._names.get(fold(ref_key(name)))

    def citations(self, note: Note, source: str) -> list[Citation]:
        return [each for each in find_citations(note) if self.source_called(each.alias) == source]

    def ways(self, path: str) -> Iterator[tuple[str, str]]:
        """Each retracted source and note between, of which the trail says that it still counts."""
        for way in reliance.trail_of(self._note(path)):
            source, between = self.source_called(way.source), self._layout.path_of(way.through)
            if source is None:
                continue
            now, mentions = self._note(between), self.grounds(path).get(between, [])
            is_sound = reliance.fingerprint(now) == way.fingerprint or quotes_only(mentions, now)
            if not (way.fingerprint and is_sound):
                yield source, between

    def _routes_of(self, path: str) -> dict[str, _Route]:
        if not self.sources:
            return {}
        if path not in self._routes:
            self._solve(path)
        return self._routes[path]

    def _solve(self, start: str) -> None:
        """Find the shortest routes of a note and of all that it rests on, cycles or not."""
        resting: defaultdict[str, list[str]] = defaultdict(list)
        found: dict[str, dict[str, _Route]] = {start: {}}
        offers: list[tuple[_Route, int, str, str]] = []
        waiting, order = [start], count()
        while waiting:
            path = waiting.pop()
            for source, route in self._known_routes(path):
                heappush(offers, (route, next(order), path, source))
            for ground in self.grounds(path).keys() - self.sources:
                if ground not in self._routes:
                    resting[ground].append(path)
                    if ground not in found:
                        found[ground] = {}
                        waiting.append(ground)
        while offers:
            route, _, path, source = heappop(offers)
            if source not in found[path] and not self._is_kept(path, source):
                found[path][source] = route
                further = route.by_way_of(self._layout.id_of(path))
                for dependant in resting[path]:
                    heappush(offers, (further, next(order), dependant, source))
        self._routes |= found

    def _known_routes(self, path: str) -> Iterator[tuple[str, _Route]]:
        """A note's routes that need no search."""
        direct = _Route(0, ())
        if self._layout.kind_of(path) == "source":
            if path in self.sources:
                yield path, direct
            return
        for ground in self.grounds(path):
            if ground in self.sources:
                yield ground, direct
            else:
                for source, route in self._routes.get(ground, {}).items():
                    yield source, route.by_way_of(self._layout.id_of(ground))
        for source, between in self.ways(path):
            yield source, direct.by_way_of(self._layout.id_of(between))

    def _is_kept(self, path: str, source: str) -> bool:
        note = self._note(path)
        return path != source and any(
            self.source_called(reliance.kept_source(entry)) == source
            and reliance.covers(entry, self.citations(note, source))
            for entry in note.get_list(KEPT)
        )

    def _grounds(self, path: str) -> dict[str, list[Mention]]:
        """The retracted sources, facts and pages that a note rests on, with where it names each."""
        kind = self._layout.kind_of(path)
        if kind == "source":
            return {}
        mentions = reliance.mentions_in(self._note(path), is_fact=kind == "fact")
        linked = {mention.target for mention in mentions if mention.start is not None}
        named: defaultdict[str, list[Mention]] = defaultdict(list)
        for mention in mentions:
            # A source's page has its alias, and so a link by that alone means the page.
            may_be_alias = "sources/" in mention.target or mention.target not in linked
            source = self.source_called(mention.target) if may_be_alias else None
            paths = [source] if source else self._resolve(path, mention)
            if len(paths) == 1 and paths[0] != path:
                named[paths[0]].append(mention)
        return {ground: each for ground, each in named.items() if self._bears(ground, each)}

    def _resolve(self, path: str, mention: Mention) -> Sequence[str]:
        if "://" in mention.target:
            return ()
        return self._resolver.resolve(path, mention.style, mention.target).paths

    def _bears(self, ground: str, mentions: list[Mention]) -> bool:
        kind = self._layout.kind_of(ground)
        if kind == "page":
            return any(mention.is_evidence for mention in mentions)
        return kind == "fact" or ground in self.sources

    def naming(self, path: str) -> set[str]:
        """The notes that may name this one. `grounds` tells which of them rest on it."""
        catalog, note_id = self._catalog, self._layout.id_of(path)
        keys = catalog.keys_of(path)
        names = [*keys, fold(note_id), fold(note_id.removeprefix(self._layout.ours))]
        names += self._names_of(path) if path in self.sources else [fold(cited_name(path))]
        listing = [
            *catalog.entries_labelled("cites", names),
            *catalog.entries_labelled("ref", names),
        ]
        return {entry.path for entry in listing} | {
            link[0] for link in catalog.links_with_keys(keys)
        }

    @cached_property
    def _names(self) -> dict[str, str]:
        return {name: path for path in sorted(self.sources) for name in self._names_of(path)}

    def _names_of(self, source: str) -> list[str]:
        entry = self._catalog.entry_at(source)
        origins = self._catalog.labels_of(entry.row, "origin") if entry else []
        names = [alias_of(source), cited_name(source), cited_name(self._layout.id_of(source))]
        return [*map(fold, [*names, *origins, *map(ref_key, origins)])]

    def _read(self, path: str) -> Note:
        if self._staged and (note := self._staged(path)) is not None:
            return note
        entry = self._catalog.entry_at(path)
        return Note(self._catalog.text(entry.row) if entry else "")


def quotes_only(mentions: list[Mention], ground: Note) -> bool:
    """Whether a note's body takes nothing from another but quotations that this text has."""
    quotes = [mention.quote for mention in mentions if mention.start is not None]
    words = reliance.own_words(ground)
    return bool(quotes) and all(quote and has_quotation(words, quote) for quote in quotes)
