"""Folding one fact into another that says the same."""

from lorewell import clock
from lorewell.anchors.refs import Anchor
from lorewell.facts.fact_anchors import add_anchors, anchor_refs
from lorewell.facts.staged_facts import Staging
from lorewell.index.fact_labels import topic_of
from lorewell.notes.claims import normalised
from lorewell.notes.names import fold
from lorewell.notes.statement import Statement, lineage, ref_key

_MOST_WORDINGS = 20
_MOST_CONFIDENT = 0.99
# A second witness is rarely independent of the first, so it removes only part of the doubt.
_INDEPENDENCE = 0.5


def absorb(
    staging: Staging, path: str, new: Statement, topic: str, anchors: list[Anchor] | None = None
) -> None:
    """Merge a claim into a stored fact, keeping both wordings and all the evidence, counted once.

    A stored fact brings its `anchors`. A claim that is made now cites the code as it is now.
    """
    old = staging.fact(path)
    known = {*map(ref_key, old.refs), staging.id_of(path)}
    fresh = [ref for ref in new.refs if ref_key(ref) not in known]
    is_newly_verified = new.is_verified and not old.is_verified
    # A guess is no evidence for what has been observed.
    is_evidence = new.type != "hypothesis" or old.type == "hypothesis"
    values: dict[str, object] = {}
    if is_evidence and (fresh or is_newly_verified):
        raised = 1 - (1 - old.confidence) * (1 - _INDEPENDENCE * new.confidence)
        best = max(min(raised, _MOST_CONFIDENT), old.confidence, new.confidence)
        witnesses = max(new.sources, 1) if fresh == new.refs else 1
        values |= {"confidence": round(best, 3), "sources": old.sources + witnesses}
    if new.is_verified and _evidence(new) != _evidence(old):
        values["verified_by"] = new.verified_by
    # What was said of a wider topic still applies there.
    is_wider = topic in lineage(topic_of(staging.wiki.layout, path))[1:-1]
    lists = {
        "refs": (old.refs, fresh),
        "domain": (old.domains, [*new.domains, topic] if is_wider else new.domains),
        "entities": (old.entities, new.entities),
        "supersedes": (old.supersedes, new.supersedes),
    }
    for key, (ours, theirs) in lists.items():
        if added := [item for item in theirs if fold(item) not in map(fold, ours)]:
            values[key] = ours + added
    if (wordings := _wordings(old.text, [*old.wordings, new.text, *new.wordings])) != old.wordings:
        values["wordings"] = wordings
    if new.is_dated:
        for key, widest in (("valid_from", min), ("valid_to", max)):
            days = [getattr(fact, key) for fact in (old, new) if fact.is_dated]
            values[key] = widest(days) if all(days) else None  # an open end stays open
    if new.title and not old.title:
        values["title"] = new.title
    staging.set(path, **values)
    if anchors is None:
        anchor_refs(staging, path, new.refs)
    else:
        add_anchors(staging, path, [anchor for anchor in anchors if anchor.ref in fresh])
    staging.touch(path)


def confirm(
    staging: Staging,
    path: str,
    observation: Statement,
    topic: str,
    anchors: list[Anchor] | None = None,
) -> None:
    """Give a hypothesis an observation's type and words. It keeps its id and history."""
    absorb(staging, path, observation, topic, anchors)
    old = staging.fact(path)
    staging.reword(path, observation.text)
    staging.set(
        path,
        type=observation.type,
        origin=observation.origin,
        confidence=max(old.confidence, observation.confidence),
        wordings=_wordings(observation.text, [old.text, *old.wordings]),
        confirmed=clock.today().isoformat(),
    )
    staging.stamp(path)
    staging.touch(path)


def _evidence(fact: Statement) -> tuple[str, str]:
    stamp = fact.verified_by or {}
    return stamp.get("method", ""), stamp.get("evidence", "")


def _wordings(claim: str, texts: list[str]) -> list[str]:
    distinct = {normalised(claim): claim}
    for text in texts:
        distinct.setdefault(normalised(text), text)
    return list(distinct.values())[1 : _MOST_WORDINGS + 1]
