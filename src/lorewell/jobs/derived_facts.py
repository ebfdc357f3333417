"""What `review` and `hypothesize` share: showing facts, and storing those derived from them."""

from collections.abc import Iterator, Sequence
from typing import Any

from lorewell.errors import InvalidInput
from lorewell.facts.clusters import find_clusters
from lorewell.facts.drafts import make_draft
from lorewell.facts.fact_query import FactQuery, rows_passing
from lorewell.facts.learner import learn_one
from lorewell.index.fact_labels import topic_of
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.job import Job
from lorewell.jobs.question_size import cut, numbered
from lorewell.jobs.runs import Task
from lorewell.notes.claims import claim_key, normalised
from lorewell.notes.statement import lineage, ref_target
from lorewell.plurals import plural

BRIDGES = {"normal": 0, "medium": 12, "high": 48}
LEAST_DISCOVERED = 0.5
_METHODOLOGIES = 3


def show_facts(desk: Desk, paths: Sequence[str], room: int) -> dict[str, str]:
    """The facts by number, which a model copies more surely than an id."""
    lines = []
    for fact in map(desk.staging.fact, paths):
        about = [fact.type, f"confidence {fact.confidence:g}", plural(fact.sources, "source")]
        if fact.is_verified:
            about.append("verified")
        if fact.disputed:
            about.append("disputed")
        if fact.valid_to:
            about.append(f"valid to {fact.valid_to}")
        text = cut(" ".join(fact.text.split()), room * 4 // 5 // len(paths) - 80)
        lines.append(f"{text} ({', '.join(about)})")
    found = desk.find(" ".join(lines)[:1500], _METHODOLOGIES, ["fact", "methodology"])
    methods = [f.text for f in map(desk.staging.fact, found) if f.type == "methodology"]
    lessons = {"lessons of earlier reviews": cut("\n".join(methods), room // 6)} if methods else {}
    return {"facts": numbered(lines), **lessons}


def pick(paths: Sequence[str], numbers: Sequence[int]) -> list[str]:
    """The facts that an answer names by number, each once."""
    if wrong := [number for number in numbers if not 1 <= number <= len(paths)]:
        raise Rejected(f"There is no fact {wrong[0]}; they are numbered 1 to {len(paths)}.")
    return [paths[number - 1] for number in dict.fromkeys(numbers)]


def derive(desk: Desk, text: str, members: Sequence[str], **fields: Any) -> str:
    """Store a new fact that rests on these, in the deepest topic that they share."""
    staging = desk.staging
    facts = [staging.fact(path) for path in members]
    if any(normalised(text) == normalised(fact.text) for fact in facts):
        raise Rejected("That only repeats one of the facts.")
    topics = [lineage(topic_of(desk.layout, path)) for path in members]
    shared = {
        "topic": next((t for t in reversed(topics[0]) if all(t in each for each in topics)), ""),
        "domains": [d for d in facts[0].domains if all(d in fact.domains for fact in facts)],
        "entities": list(dict.fromkeys(e for fact in facts for e in fact.entities))[:20],
        "refs": list(map(desk.id_of, members)),
    }
    draft = make_draft({"text": text, **shared, **fields}, allow_secrets=False)
    learned = learn_one(staging, desk.matcher, draft, [])
    if learned.outcome != "created":
        other = learned.conflicts[0].text if learned.conflicts else learned.text
        verb = "contradicts" if learned.outcome == "conflict" else "repeats"
        raise Rejected(f"{text[:200]!r} {verb} a known fact: {other[:200]!r}. Leave it out.")
    path = desk.layout.path_of(learned.id)
    support = sum(f.confidence * f.sources for f in map(staging.fact, _foundations(desk, members)))
    staging.set(path, evidence_weight=round(support / (support + 1), 3))
    desk.actions.append(f"Add the {fields['type']} {learned.id}")
    return path


def rows_in_scope(job: Job, **filters: Any) -> frozenset[int]:
    """The facts that the job's options leave it."""
    scope = FactQuery(
        topic=job["topic"], domains=job["domains"], entities=job["entities"], **filters
    )
    return rows_passing(job.desk_of(job.base).catalog, scope)


def bridge_tasks(job: Job) -> Iterator[Task]:
    """A task for each new bridge between clusters, as many as the job's `effort` allows."""
    if job["effort"] not in BRIDGES:
        raise InvalidInput(f"There is no effort {job['effort']!r}.", f"Use {', '.join(BRIDGES)}.")
    if not (most := BRIDGES[job["effort"]]):
        return
    desk = job.desk_of(job.base)
    scope = {entry.path for entry in desk.catalog.entries_by_row(rows_in_scope(job)).values()}
    bridges = find_clusters(desk.wiki, "meaning", job["topic"]).bridges
    touching = [b for b in bridges if scope.intersection(map(desk.layout.path_of, b.facts))]
    for bridge in touching[:most]:
        paths = [p for p in map(desk.layout.path_of, bridge.facts) if is_evidence(desk, p)]
        key = "bridge " + claim_key(" ".join(sorted(desk.staging.fact(p).text for p in paths)))
        if len(paths) > 1 and key not in job.seen(job.base):
            yield Task("bridge", job.base, {"paths": paths, "tag": bridge.tag}, {key: True})


def is_evidence(desk: Desk, path: str) -> bool:
    """Whether a fact can support another. Rules, guesses and lessons about method can't."""
    fact = desk.staging.fact(path)
    is_descriptive = fact.kind == "epistemic" and fact.type not in ("hypothesis", "methodology")
    return desk.exists(path) and is_descriptive


def cited_facts(desk: Desk, path: str) -> list[str]:
    """The facts that a fact has as refs."""
    targets = (ref_target(ref) or "" for ref in desk.staging.fact(path).refs)
    return list(filter(None, map(desk.staging.path_of, targets)))


def _foundations(desk: Desk, members: Sequence[str]) -> set[str]:
    """The distinct facts at the bottom of a derivation."""
    staging, found, seen, waiting = desk.staging, set(), set(), list(members)
    while waiting:
        if (path := waiting.pop()) not in seen:
            seen.add(path)
            fact = staging.fact(path)
            below = cited_facts(desk, path) if fact.origin != "authored" else []
            waiting += below
            if not below and fact.type != "hypothesis":
                found.add(path)
    return found
