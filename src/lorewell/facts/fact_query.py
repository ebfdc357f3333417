"""Finding facts by their fields, with or without text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from lorewell import clock, limits
from lorewell.anchors.anchor_checks import CodeChecker
from lorewell.anchors.verdicts import DOUBTS
from lorewell.errors import InvalidInput
from lorewell.facts.fact import Fact, describe
from lorewell.facts.ontology import parse_topic
from lorewell.index.catalog import Catalog
from lorewell.index.filters import Filters, day_of, listed
from lorewell.index.records import Entry
from lorewell.index.retractions import RESTS_ON_RETRACTED, Retractions
from lorewell.index.search import SearchRequest, check_request
from lorewell.notes.encoding import readable
from lorewell.notes.names import fold
from lorewell.notes.note import Note
from lorewell.notes.statement import (
    KINDS,
    METHODS,
    ORIGINS,
    TYPES,
    lineage,
    ref_key,
    ref_target,
    topic_key,
)
from lorewell.wiki.wiki import Wiki

Names = Sequence[str] | str
FLAGS = ("disputed", "stale", "unsupported", RESTS_ON_RETRACTED, *DOUBTS)
_FIRST = {"policy": 0, "heuristic": 1}


@dataclass(frozen=True)
class FactQuery:
    """What to look for. A fact must pass every filter that is set."""

    text: str | None = None
    topic: str | None = None  # there and below
    applies: str | None = None  # there and above, and valid today unless `valid_on` is set
    kind: Names = ()
    type: Names = ()
    origin: Names = ()
    domains: Names = ()  # any of them, or one nested in it
    entities: Names = ()  # all of them
    ref: str | None = None
    verified_by: Names = ()
    verified: bool | None = None
    disputed: bool | None = None
    min_confidence: float | None = None
    max_confidence: float | None = None
    min_sources: int | None = None
    valid_on: str | date | None = None
    limit: int = 20
    offset: int = 0
    flags: Names = ()  # any of them
    id: str | None = None


@dataclass(frozen=True)
class Facts:
    """One page of results. `next_offset` gets the next, if there is one."""

    facts: list[Fact]
    total: int
    next_offset: int | None
    notes: list[str]


def find_facts(wiki: Wiki, query: FactQuery) -> Facts:
    """List matching facts, by relevance to the text or newest first. `applies` puts rules first."""
    text = (query.text or "").strip()
    check_request(text or "all", query.limit)
    if query.offset < 0:
        raise InvalidInput(f"The offset can't be {query.offset}.", "Use 0 or more.")
    flags = set(listed(query.flags))
    if unknown := flags - {*FLAGS}:
        hint = f"Use one of {', '.join(FLAGS)}."
        raise InvalidInput(f"There is no flag {min(unknown)[:60]!r}.", hint)

    def find(catalog: Catalog) -> Facts:
        checker, retractions = wiki.code_checker(), wiki.index.retractions(catalog)

        def read(entry: Entry, score: float | None = None) -> Fact:
            note = Note(catalog.text(entry.row))
            fact = describe(wiki, entry.path, note, score, checker, retractions.of(entry.path))
            day, version = catalog.day_of(entry.row), catalog.file(entry.path)[1]
            return replace(fact, date=day, version=version)

        rows = rows_passing(catalog, query)
        if query.id is not None:
            named = catalog.entry_at(wiki.find(query.id) or "")
            rows &= {named.row} if named else set()
        if flags:
            rows &= _rows_that_may_have(flags, catalog, retractions, checker)
            suspects = catalog.entries_by_row(rows).values()
            rows = frozenset(entry.row for entry in suspects if flags & {*read(entry).flags})
        scores: dict[int, float] = {}
        notices: list[str] = []
        if text and rows:
            # The depth is fixed, so that every page comes from the same ranking.
            request = SearchRequest(text, limit=limits.HITS // 2, filters=Filters(among=rows))
            ranking = wiki.searcher.rank(catalog, request)
            scores = {c.entry.row: round(c.score, 4) for c in ranking.candidates}
            entries, notices = [c.entry for c in ranking.candidates], ranking.notes
        else:
            ages = catalog.ages()
            entries = sorted(catalog.entries_by_row(rows).values(), key=lambda entry: entry.id)
            entries.sort(key=lambda entry: ages.get(entry.row, ("", 0)), reverse=True)
        if query.applies is not None:
            if not text:
                entries.sort(key=lambda entry: (-entry.id.count("/"), -entry.weight, entry.id))
            entries.sort(key=lambda entry: _FIRST.get(entry.type, len(_FIRST)))
        end = query.offset + query.limit
        facts = [read(entry, scores.get(entry.row)) for entry in entries[query.offset : end]]
        return Facts(facts, len(entries), end if end < len(entries) else None, notices)

    return wiki.index.use(find, for_search=bool(text))


def _rows_that_may_have(
    flags: set[str], catalog: Catalog, retractions: Retractions, checker: CodeChecker | None
) -> set[int]:
    """The notes worth reading to see whether they have one of these flags."""
    marks = ["citation" if flag == "unsupported" else flag for flag in flags]
    rows = set(catalog.rows_labelled("mark", marks))
    if RESTS_ON_RETRACTED in flags:
        rows |= {entry.row for entry in map(catalog.entry_at, retractions.dependants()) if entry}
    if checker and flags & {*DOUBTS}:
        rows |= {row for row, ref in catalog.labelled_from("ref", "") if not ref_target(ref)}
    return rows


def rows_passing(catalog: Catalog, query: FactQuery) -> frozenset[int]:
    """The rows of the facts that pass the query's filters. Text, flags and id play no part."""
    labelled, between = catalog.rows_labelled, catalog.rows_between
    rows = labelled("under", [parse_topic(query.topic)])
    choices = (
        ("kind", "fact_kind", query.kind, tuple(KINDS)),
        ("type", "type", query.type, TYPES),
        ("origin", "fact_origin", query.origin, tuple(ORIGINS)),
        ("method", "method", query.verified_by, METHODS),
    )
    for name, label, given, legal in choices:
        values = [value.lower() for value in listed(given)]
        if wrong := [value for value in values if value not in legal]:
            raise InvalidInput(
                f"There is no {name} {wrong[0][:60]!r}.", f"Use one of {', '.join(legal)}."
            )
        if values:
            rows &= labelled(label, values)
    if domains := listed(query.domains):
        rows &= labelled("domain_under", list(map(topic_key, domains)))
    for entity in listed(query.entities):
        rows &= labelled("entity", [fold(readable(entity))])
    if query.ref:
        rows &= labelled("ref", [fold(ref_key(readable(query.ref)))])
    for mark, wanted in (("verified", query.verified), ("disputed", query.disputed)):
        if wanted is not None:
            rows = rows & labelled("mark", [mark]) if wanted else rows - labelled("mark", [mark])
    if (query.min_confidence, query.max_confidence) != (None, None):
        least, most = query.min_confidence or 0, query.max_confidence
        if not 0 <= least <= 1 or not 0 <= (most or 0) <= 1:
            raise InvalidInput("A confidence lies between 0 and 1.", "Give a number such as 0.8.")
        rows &= between("confidence", f"{least:.6f}", f"{1 if most is None else most:.6f}")
    if query.min_sources:
        rows &= between("source_count", f"{min(query.min_sources, 10**9 - 1):09}", "9" * 9)
    day = query.valid_on
    if query.applies is not None:
        above = lineage(parse_topic(query.applies))
        rows &= labelled("topic", above) | labelled("domain", above)
        day = day or clock.today()
    if day:
        rows &= between("valid_from", "", day_of(day)) & between("valid_to", day_of(day), "9999")
    return rows
