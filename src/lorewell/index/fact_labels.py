"""The labels by which facts are queried, and their weight in a ranking."""

from lorewell.notes.claims import claim_key
from lorewell.notes.marks import cited_name
from lorewell.notes.names import fold
from lorewell.notes.note import Note
from lorewell.notes.statement import Statement, lineage, ref_key, ref_target, topic_key
from lorewell.store.layout import Layout

_GUESS_WEIGHT = 0.85
# Confidence only breaks near ties, and never lifts a guess above a verified fact.
_CONFIDENCE_SHARE = 0.1


def topic_of(layout: Layout, path: str) -> str:
    """A fact's topic, which is its folder among the facts."""
    return topic_key(path.removeprefix(layout.facts).rpartition("/")[0])


def comparison_stamp(text: str, topic: str) -> str:
    """The value for `compared:`, which no longer fits once the fact is edited or moved."""
    return "c" + claim_key(f"{topic} {text}")[:7]


def fact_labels(note: Note, fact: Statement, topic: str) -> set[tuple[str, str]]:
    """The fields and values by which queries find a fact."""
    domains = list(map(topic_key, fact.domains))
    targets = filter(None, map(ref_target, fact.refs))
    marks = {
        "disputed": fact.disputed,
        "review": fact.review,
        "invalid_fact": fact.problems,
        "verified": fact.is_verified,
        "uncompared": note.get_text("compared") != comparison_stamp(fact.text, topic),
    }
    values = {
        "topic": [topic],
        "under": lineage(topic),
        "domain": domains,
        "domain_under": [above for domain in domains for above in lineage(domain)[1:]],
        "entity": list(map(fold, fact.entities)),
        "type": [fact.type],
        "fact_kind": [fact.kind],
        "fact_origin": [fact.origin],
        "confidence": [f"{fact.confidence:.6f}"],
        "source_count": [f"{fact.sources:09}"],
        "valid_from": [fact.valid_from or "0000"],
        "valid_to": [fact.valid_to or "9999"],
        "method": [fact.verified_by["method"] if fact.verified_by else "unverified"],
        "claim": list(map(claim_key, [fact.text, *fact.wordings])),
        "ref": [fold(ref_key(ref)) for ref in fact.refs],
        "cites": [fold(cited_name(target)) for target in targets if "sources/" in target],
        "rival": [*fact.disputed, *fact.review],
        "contested": note.get_list("contested"),
        "mark": [mark for mark, is_set in marks.items() if is_set],
    }
    return {(field, value) for field, items in values.items() for value in items}


def weight_of(fact: Statement) -> float:
    """The factor on a fact's score: lower for a guess, and a little for low confidence."""
    doubt = _CONFIDENCE_SHARE * (1 - fact.confidence)
    return (1 if fact.is_verified else _GUESS_WEIGHT) * (1 - doubt)
