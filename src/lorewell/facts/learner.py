"""Learning facts: each is created, or meets one that it repeats, contradicts or replaces."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from lorewell import clock, limits
from lorewell.errors import InvalidInput, LimitExceeded, LorewellError
from lorewell.facts.drafts import FactDraft, make_draft
from lorewell.facts.fact import locate_fact
from lorewell.facts.fact_anchors import anchor_refs
from lorewell.facts.fact_merge import absorb, confirm
from lorewell.facts.matcher import Match, Matcher
from lorewell.facts.ontology import Ontology, read_ontology
from lorewell.facts.optimistic_write import commit_plan
from lorewell.facts.pairs import disagreement
from lorewell.facts.retraction import withdraw
from lorewell.facts.rivals import find_rivals
from lorewell.facts.staged_facts import Staging
from lorewell.index.catalog import Catalog
from lorewell.index.fact_labels import topic_of
from lorewell.notes.claims import normalised
from lorewell.notes.note import Note
from lorewell.notes.reliance import ground_name
from lorewell.notes.statement import read_statement, ref_key
from lorewell.store.ops import Intent
from lorewell.store.transaction import Transaction
from lorewell.wiki.change_types import Request
from lorewell.wiki.retracted_sources import retracted_among, warnings_of
from lorewell.wiki.wiki import Wiki

Outcome = Literal["created", "merged", "conflict", "superseded", "confirmed"]
_EARLIER_IN_THE_BATCH = "#"


@dataclass(frozen=True)
class Rival:
    """Another fact, with the inbox's id for the pair and the call that lets the new one replace it.

    `base` is set for a fact of another base. No inbox has that pair, so it has no `conflict`.
    """

    id: str
    text: str
    reason: str
    conflict: str
    settle: str
    base: str | None = None


@dataclass(frozen=True)
class Learned:
    """What became of a claim. `id` is the fact that holds it; `op` is None if it added nothing."""

    id: str
    path: str
    outcome: Outcome
    text: str
    confidence: float
    sources: int
    reason: str = ""
    conflicts: list[Rival] = field(default_factory=list)
    review: list[Rival] = field(default_factory=list)  # kept apart, until somebody decides
    superseded: list[str] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)
    op: str | None = None
    notes: list[str] = field(default_factory=list)


def learn(wiki: Wiki, batch: Sequence[Mapping[str, Any]], request: Request) -> list[Learned]:
    """Learn a batch of facts in one op: all of it, or none."""
    drafts = _drafts(batch, read_ontology(wiki), request)

    def plan(staging: Staging, matcher: Matcher) -> list[Learned]:
        results: list[Learned] = []
        for draft in drafts:
            results.append(learn_one(staging, matcher, draft, [each.id for each in results]))
            wiki.store.progress("Learning", len(results), len(drafts))
        return results

    def intent(results: list[Learned]) -> Intent:
        single = f"{results[0].id} ({results[0].outcome})"
        return request.intent("learn", single if len(results) == 1 else f"{len(results)} facts")

    results, op, notices = commit_plan(wiki, plan, intent)
    if problem := read_ontology(wiki).problem:
        notices.append(problem)
    refs = [ref for draft in drafts for ref in draft.fact.refs]
    notices += warnings_of(retracted_among(wiki.folder, map(ground_name, refs)))
    return [replace(result, op=op, notes=notices) for result in results]


def rivals_in(wiki: Wiki, text: str) -> list[Rival]:
    """The facts of this base that a claim, learned in another, may replace or repeat."""

    def find(catalog: Catalog) -> list[Rival]:
        staging = Staging(wiki, catalog, Transaction.draft(wiki.folder))
        rivals = []
        for match in find_rivals(staging, Matcher(wiki), read_statement(Note(f"\n{text}"))):
            name, old = staging.id_of(match.path), staging.fact(match.path).text
            call = f"lorewell retract {wiki.meaning.reference} {shlex.quote(name)} replaced"
            rivals.append(Rival(name, old, match.reason, "", call, wiki.name))
        return rivals

    return wiki.index.use(find)


def keep_apart(staging: Staging, path: str, matches: list[Match]) -> None:
    """Link a fact with those that it contradicts, and queue the doubtful pairs for review."""
    for match in matches:
        relation = "disputed" if match.relation == "contradicts" else "review"
        staging.relate(relation, path, match.path)


def outcome_for(
    staging: Staging, path: str, outcome: Outcome, matches: list[Match], **more: Any
) -> Learned:
    """Describe a staged fact for its writer, with the facts that it is in conflict with."""
    fact, reasons = staging.fact(path), {match.path: match.reason for match in matches}

    def rivals(other_ids: list[str]) -> list[Rival]:
        found = []
        for other in filter(None, map(staging.path_of, other_ids)):
            side = staging.side(other)
            pair = disagreement(staging.wiki, "fact", [staging.side(path), side], "")
            found.append(Rival(side.id, side.text, reasons.get(other, ""), pair.id, pair.settle))
        return found

    return Learned(
        id=staging.id_of(path),
        path=staging.wiki.absolute(path),
        outcome=outcome,
        text=fact.text,
        confidence=fact.confidence,
        sources=fact.sources,
        reason=reasons.get(path, ""),
        conflicts=rivals(fact.disputed),
        review=rivals(fact.review),
        **more,
    )


def _drafts(
    batch: Sequence[Mapping[str, Any]], ontology: Ontology, request: Request
) -> list[FactDraft]:
    if not batch:
        raise InvalidInput("There is nothing to learn.", "Give at least one fact.")
    if len(batch) > limits.FACTS_AT_ONCE:
        raise LimitExceeded(
            f"The batch has {len(batch):,} facts; the limit is {limits.FACTS_AT_ONCE:,}.",
            "Split it, and give the parts one run to undo them together.",
        )
    drafts = []
    for number, fields in enumerate(batch, 1):
        try:
            drafts.append(make_draft(fields, allow_secrets=request.allow_secrets))
            ontology.check(drafts[-1].topic or "")
        except LorewellError as error:
            if len(batch) > 1:
                error.message = f"Fact {number}: {error.message}"
            raise
    return drafts


def learn_one(staging: Staging, matcher: Matcher, draft: FactDraft, earlier: list[str]) -> Learned:
    """Stage one fact. `earlier` has the ids of the batch so far, which refs may name as `#1`."""

    def named(ref: str) -> str:
        number = ref.removeprefix(_EARLIER_IN_THE_BATCH)
        is_position = number != ref and number.isdecimal() and 0 < int(number[:9]) <= len(earlier)
        return earlier[int(number) - 1] if is_position else ref

    refs = staging.resolve_refs(list(map(named, draft.fact.refs)))
    superseded = map(named, draft.fact.supersedes)
    paths = (staging.path_of(name) or locate_fact(staging.wiki, name) for name in superseded)
    replaced = list(dict.fromkeys(paths))
    topic = draft.topic
    if topic is None:  # at the root, a replacement would apply everywhere
        topic = topic_of(staging.wiki.layout, replaced[0]) if replaced else ""
    # Nothing replaces itself: saying the same again only adds to it.
    claim = normalised(draft.fact.text)
    replaced = [
        p for p in replaced if staging.exists(p) and normalised(staging.fact(p).text) != claim
    ]
    names = list(map(staging.id_of, replaced))
    fact = replace(draft.fact, refs=refs, supersedes=names)
    # What a fact was derived from is not its duplicate, however alike they read.
    apart = names + [ref_key(ref) for ref in refs if fact.origin != "authored"]
    matches = matcher.matches(staging, replace(fact, distinct=apart), topic)
    last = matches[-1] if matches else None
    outcome: Outcome
    if last and last.relation == "confirms":
        path, outcome = last.path, "confirmed"
        confirm(staging, path, fact, topic)
    elif last and last.relation == "same":
        path, outcome = last.path, "merged"
        absorb(staging, path, fact, topic)
    else:
        path = staging.add(fact, topic)
        if refs:
            anchor_refs(staging, path, refs)
        outcome = "conflict" if any(m.relation == "contradicts" for m in matches) else "created"
        staging.set(path, supersedes=names)
        known = [path, *(match.path for match in matches)]
        matches += find_rivals(staging, matcher, replace(fact, distinct=apart), known)
        keep_apart(staging, path, matches)
        if matches:  # two facts of one day have nothing else to say which is the newer
            staging.set(path, contested=clock.now().isoformat())
        if matcher.is_final(fact.text):
            staging.stamp(path)
    stale = [
        name
        for old in replaced
        for name in withdraw(staging, old, f"superseded by `{staging.id_of(path)}`", sparing=path)
    ]
    outcome = "superseded" if replaced else outcome
    return outcome_for(staging, path, outcome, matches, superseded=names, stale=stale)
