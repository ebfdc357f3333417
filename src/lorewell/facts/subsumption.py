"""Comparing facts that came from an editor or a peer, and merging those that say the same."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from lorewell.facts.fact_anchors import anchors_to_carry
from lorewell.facts.fact_merge import absorb, confirm
from lorewell.facts.learner import keep_apart
from lorewell.facts.matcher import Matcher
from lorewell.facts.optimistic_write import commit_plan
from lorewell.facts.staged_facts import Staging
from lorewell.index.catalog import Catalog
from lorewell.index.fact_labels import topic_of
from lorewell.notes.statement import RELATIONS, linked_ids, ref_target
from lorewell.store.runs import new_run
from lorewell.wiki.change_types import Request
from lorewell.wiki.wiki import Wiki

_AT_ONCE = 200
_NOT_CARRIED = (
    *RELATIONS,
    "contested",
    "compared",
    "updated",
    "sources",
    "kind",
    "type",
    "origin",
    "refs",
    "anchors",
)


@dataclass(frozen=True)
class Subsumed:
    """What comparing did. `merged` maps each fact that is gone to the one that now holds it."""

    compared: int = 0
    merged: dict[str, str] = field(default_factory=dict)
    disputed: list[str] = field(default_factory=list)
    ops: list[str] = field(default_factory=list)
    run: str | None = None
    notes: list[str] = field(default_factory=list)


def subsume(wiki: Wiki, request: Request, paths: Sequence[str] | None = None) -> Subsumed:
    """Compare facts and merge repeats: by default, those not compared since their last edit."""

    def uncompared(catalog: Catalog) -> list[str]:
        rows = catalog.rows_labelled("mark", ["uncompared"])
        return sorted(e.path for e in catalog.entries_by_row(rows).values() if not e.problem)

    todo = wiki.index.use(uncompared) if paths is None else paths
    request = replace(request, run=request.run or (new_run("subsume") if todo else None))
    total = Subsumed(len(todo), run=request.run)
    for first in range(0, len(todo), _AT_ONCE):
        chunk = todo[first : first + _AT_ONCE]
        part, op, notices = commit_plan(
            wiki, partial(_plan, chunk), lambda r: request.intent("subsume", f"{r.compared} facts")
        )
        total.merged.update(part.merged)
        total.disputed.extend(part.disputed)
        if op:
            total.ops.append(op)
        total.notes.extend(notice for notice in notices if notice not in total.notes)
        wiki.store.progress("Comparing facts", first + len(chunk), len(todo))
    return total


def fold_into(staging: Staging, path: str, keeper: str, *, confirms: bool = False) -> None:
    """Merge one stored fact into another, and point everything that cited it at that one."""
    fact, layout = staging.fact(path), staging.wiki.layout
    anchors = anchors_to_carry(staging, path)
    (confirm if confirms else absorb)(staging, keeper, fact, topic_of(layout, path), anchors)
    note, kept = staging.note(path), staging.note(keeper)
    own = {k: v for k, v in note.meta.items() if k.lower() not in _NOT_CARRIED}
    staging.set(keeper, **{key: value for key, value in own.items() if not kept.has(key.lower())})
    staging.unrelate(path, RELATIONS, only=keeper)
    for relation in RELATIONS:
        for other in filter(None, map(staging.path_of, linked_ids(staging.note(path), relation))):
            staging.relate(relation, keeper, other)
    staging.unrelate(path, RELATIONS)
    refs = staging.fact(keeper).refs
    if (others := [ref for ref in refs if ref_target(ref) != staging.id_of(path)]) != refs:
        staging.set(keeper, refs=others)  # or it would cite itself
    staging.redirect_links(path, keeper)
    staging.transaction.write(path, None)


def _plan(paths: Sequence[str], staging: Staging, matcher: Matcher) -> Subsumed:
    result = Subsumed(len(paths))
    for path in paths:
        if not staging.exists(path) or staging.note(path).problem or not staging.fact(path).text:
            continue
        fact, topic = staging.fact(path), topic_of(staging.wiki.layout, path)
        matches = matcher.matches(staging, fact, topic, own=path)
        if matches and matches[-1].relation in ("same", "confirms"):
            confirms, other = matches[-1].relation == "confirms", matches[-1].path
            # Two peers that merge one pair must keep the same one, or both would go.
            oldest_first = sorted((path, other), key=partial(_age, staging))
            keeper, gone = (other, path) if confirms else oldest_first
            fold_into(staging, gone, keeper, confirms=confirms)
            result.merged[staging.id_of(gone)] = staging.id_of(keeper)
            path = keeper
        else:
            keep_apart(staging, path, matches)
            if staging.fact(path).disputed:
                result.disputed.append(staging.id_of(path))
        if matcher.is_final(staging.fact(path).text):
            staging.stamp(path)
    return result


def _age(staging: Staging, path: str) -> tuple[bool, str, int, str]:
    created = staging.note(path).get_text("created") or "9999"
    return staging.fact(path).type == "hypothesis", created, len(path), path
