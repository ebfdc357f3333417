"""One list of a base's open disagreements, wherever they came from."""

from collections.abc import Iterator
from dataclasses import dataclass

from lorewell.facts.clashes import open_clashes
from lorewell.facts.conflict_scan import Survey
from lorewell.facts.documents import recency_of
from lorewell.facts.matcher import Matcher
from lorewell.facts.pairs import Disagreement, Kind, Side, disagreement
from lorewell.facts.staged_facts import Staging
from lorewell.index.catalog import Catalog
from lorewell.store.transaction import Transaction
from lorewell.wiki.wiki import Wiki

SETTLED = "settled.txt"
_RELATIONS: dict[str, tuple[Kind, str]] = {
    "disputed": ("fact", "they contradict each other"),
    "review": ("review", "they may repeat or contradict each other"),
}


@dataclass(frozen=True)
class Inbox:
    """The open conflicts. `pending` counts the notes that the next call has yet to compare."""

    conflicts: list[Disagreement]
    pending: int
    notes: list[str]


def read_inbox(wiki: Wiki, *, scan: bool = False, seconds: float | None = None) -> Inbox:
    """List the open conflicts, comparing for up to `seconds`. `scan` compares pages too."""

    def gather(catalog: Catalog) -> Inbox:
        staging, matcher = Staging(wiki, catalog, Transaction.draft(wiki.folder)), Matcher(wiki)
        survey = Survey(staging, matcher, seconds)
        found = [*survey.facts(), *survey.sentences(scan=scan), *_recorded(staging)]
        return Inbox(_still_open(wiki, found), survey.pending, matcher.notices)

    return wiki.index.use(gather)


def declared_conflicts(wiki: Wiki) -> list[Disagreement]:
    """The open conflicts that the files themselves record. Nothing is compared."""
    draft = Transaction.draft(wiki.folder)
    found = wiki.index.use(lambda catalog: list(_recorded(Staging(wiki, catalog, draft))))
    return _still_open(wiki, found)


def _still_open(wiki: Wiki, found: list[Disagreement]) -> list[Disagreement]:
    """Leave out the settled ones, and all but the first entry for each pair."""
    distinct = {each.id: each for each in reversed(found)}
    settled = set(wiki.folder.read_text(wiki.layout.conflicts + SETTLED).split())
    conflicts = [each for each in distinct.values() if each.id not in settled]
    return sorted(conflicts, key=lambda each: (each.kind, each.sides[0].id, each.id))


def _recorded(staging: Staging) -> Iterator[Disagreement]:
    wiki, catalog = staging.wiki, staging.catalog

    def recency(side: Side) -> tuple[str, list[str]]:
        entry = catalog.entry_at(wiki.layout.path_of(side.id))
        return recency_of(wiki.layout, catalog, entry) if entry else ("", [])

    yield from open_clashes(wiki)
    for mark, (kind, reason) in _RELATIONS.items():
        for entry in staging.labelled("mark", mark):
            related = getattr(staging.fact(entry.path), mark)
            for other in filter(None, map(staging.path_of, related)):
                if other != entry.path and staging.exists(entry.path):
                    sides = sorted(map(staging.side, (entry.path, other)), key=lambda side: side.id)
                    yield disagreement(wiki, kind, sides, reason, newer=max(sides, key=recency))
    for entry in staging.labelled("mark", "open_conflict"):
        yield disagreement(wiki, "page", [Side(entry.id, entry.title)], "its status is open")
    for entry in staging.labelled("mark", "contradiction"):
        for callout in catalog.content(entry.row).marks:
            if callout.kind == "contradiction":
                side = Side(entry.id, callout.text, callout.line)
                yield disagreement(wiki, "page", [side], "the page marks a contradiction")
