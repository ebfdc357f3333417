"""Settling the pairs of facts that `learn` left in dispute or for review, several to a question."""

from collections.abc import Collection, Iterator
from dataclasses import asdict, replace
from typing import Any, Literal

from pydantic import Field

from lorewell.facts.inbox import declared_conflicts
from lorewell.facts.pairs import Disagreement, Side
from lorewell.facts.resolution import BOTH, MERGE, settle_facts
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.evidence import (
    UNVERIFIED,
    USER,
    documents_behind,
    evidence_of,
    is_rule,
    why_it_stands,
)
from lorewell.jobs.job import Answer, Asking
from lorewell.jobs.model_text import line
from lorewell.jobs.note_dates import carry_date, day_of
from lorewell.jobs.question_size import cut, size_of
from lorewell.jobs.runs import Task

POWERS = frozenset({"edit fact", "delete fact", "edit page"})
_MOST_PAIRS = 10
_CLAIM_BYTES = 1000
_QUOTE_BYTES = 160


class Ruling(Answer):
    pair: int
    verdict: Literal["replaces", "same", "both_hold"]
    current: Literal["first", "second"] | None = Field(None, description="For replaces.")


class Rulings(Answer):
    findings: list[Ruling] = Field(max_length=_MOST_PAIRS)


def tasks(
    desk: Desk, base: str, seen: Collection[str], focus: Collection[str] | None, room: int
) -> Iterator[Task]:
    """Batch the open pairs. One that was left open comes again once a side has new evidence."""
    batch, used = Task("facts", base, {"pairs": []}), 0
    for conflict in declared_conflicts(desk.wiki):
        if conflict.kind not in ("fact", "review") or not _is_open(desk, conflict):
            continue
        paths = _paths(desk, conflict)
        mark = " ".join(["facts", conflict.id, *(evidence_of(desk, p).describe() for p in paths)])
        if mark in seen or (focus is not None and not any(path in focus for path in paths)):
            continue
        conflict.sides.sort(key=lambda side: evidence_of(desk, desk.layout.path_of(side.id)).at)
        size = size_of(_shown(desk, conflict))
        if batch.marks and (len(batch.marks) == _MOST_PAIRS or used + size > room):
            yield batch
            batch, used = Task("facts", base, {"pairs": []}), 0
        batch.data["pairs"].append(asdict(conflict))
        batch.marks[mark] = True
        used += size
    if batch.marks:
        yield batch


def ask(desk: Desk, task: Task) -> Asking | None:
    """Show those of a batch's pairs that are still open."""
    conflicts = enumerate(map(_conflict, task.data["pairs"]), 1)
    material = {f"pair {n}": _shown(desk, each) for n, each in conflicts if _is_open(desk, each)}
    return Asking("conflicts between facts", material) if material else None


def take(desk: Desk, task: Task, answer: Rulings) -> None:
    """Carry out the rulings, but for pairs that were settled or reworded since they were shown."""
    for ruling in answer.findings:
        if not 1 <= ruling.pair <= len(task.data["pairs"]):
            raise Rejected(f"There is no pair {ruling.pair}.")
        conflict = _conflict(task.data["pairs"][ruling.pair - 1])
        if not _is_open(desk, conflict):
            continue
        if ruling.verdict == "replaces":
            _replace(desk, conflict, ruling)
        elif ruling.verdict == "same":
            _merge(desk, conflict, ruling)
        else:
            settle_facts(desk.staging, desk.matcher, conflict, BOTH, None)
            desk.actions.append(f"Keep both {' and '.join(side.id for side in conflict.sides)}")


def _replace(desk: Desk, conflict: Disagreement, ruling: Ruling) -> None:
    if ruling.current is None:
        raise Rejected(f"Say which side of pair {ruling.pair} is `current`.")
    winner, loser = conflict.sides if ruling.current == "first" else conflict.sides[::-1]
    kept, gone = (desk.layout.path_of(side.id) for side in (winner, loser))
    if why := _why_not_replaced(desk, gone, kept):
        raise Rejected(f"{why}. Leave pair {ruling.pair} out, for a person to settle.")
    settle_facts(desk.staging, desk.matcher, conflict, winner, None)
    desk.actions.append(f"Replace {loser.id} with {winner.id}")


def _why_not_replaced(desk: Desk, gone: str, kept: str) -> str | None:
    """Why one fact may not replace another, or None if it may."""
    theirs, ours = evidence_of(desk, gone), evidence_of(desk, kept)
    is_guess = theirs.method == UNVERIFIED and not is_rule(desk, gone)
    marks = desk.retractions().marks
    if marks(kept):
        return f"{desk.id_of(kept)} {marks(kept)[0]}"
    if is_guess and (ours.method != UNVERIFIED or marks(gone)):
        return None
    if theirs.at and not ours.at and documents_behind(desk, kept):
        return f"{desk.id_of(kept)} is undated, so nothing shows that it is the newer"
    return why_it_stands(desk, gone, ours)


def _merge(desk: Desk, conflict: Disagreement, ruling: Ruling) -> None:
    """Merge a pair. The better founded fact keeps its words, its type and its verification."""
    if conflict.kind == "fact":
        raise Rejected(
            f"The facts of pair {ruling.pair} contradict each other, so can't be merged."
        )

    def standing(side: Side) -> tuple[bool, bool, bool, str]:
        path = desk.layout.path_of(side.id)
        own = evidence_of(desk, path)
        return is_rule(desk, path), own.method == USER, own.method != UNVERIFIED, own.at

    conflict.sides.sort(key=standing, reverse=True)
    paths = _paths(desk, conflict)
    day, kept = max(day_of(desk.note(path)) for path in paths), desk.staging.fact(paths[0])
    settle_facts(desk.staging, desk.matcher, conflict, MERGE, None)
    if kept.is_verified:
        desk.staging.set(paths[0], verified_by=kept.verified_by)
    carry_date(desk, day, paths)
    desk.actions.append(f"Merge {conflict.sides[1].id} into {conflict.sides[0].id}")


def _shown(desk: Desk, conflict: Disagreement) -> str:
    lines = []
    for name, path in zip(("first", "second"), _paths(desk, conflict), strict=True):
        evidence, text = evidence_of(desk, path), line(desk.staging.fact(path).text)
        quote = f': "{cut(line(evidence.quote), _QUOTE_BYTES)}"' if evidence.quote else ""
        lines.append(f"{name}: {cut(text, _CLAIM_BYTES)} ({evidence.describe()}{quote})")
    return "\n".join(lines)


def _is_open(desk: Desk, conflict: Disagreement) -> bool:
    """Whether both facts are in this base, read as they did, and are still linked."""
    paths = [desk.staging.path_of(side.id) for side in conflict.sides]
    facts = [desk.staging.fact(path) for path in paths if path]
    if [fact.text for fact in facts] != [side.text for side in conflict.sides]:
        return False
    linked = {name for fact in facts for name in (*fact.disputed, *fact.review)}
    return any(side.id in linked for side in conflict.sides)


def _paths(desk: Desk, conflict: Disagreement) -> list[str]:
    return [desk.layout.path_of(side.id) for side in conflict.sides]


def _conflict(saved: dict[str, Any]) -> Disagreement:
    return replace(Disagreement(**saved), sides=[Side(**side) for side in saved["sides"]])
