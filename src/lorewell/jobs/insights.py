"""Filing one of a dream's insights: in a page or beside a fact, or in place of what it outdates."""

from typing import Literal

from pydantic import Field

from lorewell import clock
from lorewell.facts.matcher import overlap
from lorewell.index.fact_labels import topic_of
from lorewell.jobs import page_edits
from lorewell.jobs.corrections import correct, current_part, day_of_line, with_day
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.evidence import (
    UNVERIFIED,
    USER,
    Evidence,
    evidence_of,
    learn_claim,
    why_it_stands,
)
from lorewell.jobs.job import Answer, Asking
from lorewell.jobs.model_text import Line
from lorewell.jobs.note_dates import carry_date, day_of, is_before
from lorewell.jobs.question_size import excerpt, size_of
from lorewell.jobs.runs import Task
from lorewell.notes.claims import normalised
from lorewell.notes.note import shortened
from lorewell.notes.standing_rules import is_rule_page

POWERS = frozenset({"create page", "edit page", "create fact", "edit fact", "delete fact"})
_OFFERED = 4
_LIKE_A_NEW_FACT = 0.12
_NOTES = ("page", "fact")


class Placed(Answer):
    action: Literal["known", "replace", "append", "create"]
    page: str | None = Field(None, description="The id of the page or fact, unless creating.")
    outdated: str | None = Field(None, description="To replace in a page: its exact sentence.")
    title: Line | None = Field(None, description="Of a new page.", max_length=120)
    topic: Line | None = Field(None, description="Of a new page: one line.", max_length=300)


def ask_place(desk: Desk, task: Task, room: int) -> Asking | None:
    """Show an insight with the notes that it may belong in, unless one already has it."""
    text = task.data["text"]
    notes = {path: current_part(desk.note(path)) for path in _candidates(desk, text)}
    if any(normalised(text) in normalised(note.body) for note in notes.values()):
        return None
    room = max(600, room - size_of(text) - 700) // (len(notes) or 1)
    material = {"insight": f"({_evidence(task).describe()})\n{text}"}
    for path, note in notes.items():
        kind = desk.layout.kind_of(path)
        when = evidence_of(desk, path).describe() if kind == "fact" else day_of(note) or "undated"
        material[f"{kind} {desk.id_of(path)}"] = f"({when})\n{excerpt(note, text, room)}"
    return Asking(shortened(text, 60), material)


def take_place(desk: Desk, task: Task, answer: Placed) -> str | None:
    """File the insight. Returns the page that gained it beside its other text, if one did."""
    text, origin, evidence = task.data["text"], task.data["from"], _evidence(task)
    gained = None
    if answer.action == "create":
        page_edits.refuse_twin(desk, answer.title or "")
        meta = {"topic": answer.topic, "sources": [origin]}
        page_edits.create_page(desk, "", answer.title or "", meta, with_day(text, evidence.day))
    else:
        path = desk.require(answer.page or "", _NOTES)
        if answer.action == "known":
            return None
        if desk.layout.kind_of(path) == "fact":
            _file_as_fact(desk, task, path, is_replaced=answer.action == "replace")
        elif answer.action == "replace":
            _replace_line(desk, task, path, answer.outdated or "")
        else:
            page_edits.add_text(desk, path, f"- {with_day(text, evidence.day)}", "Notes")
            page_edits.add_to_list(desk, path, "sources", [origin])
            desk.actions.append(f"Append to {desk.id_of(path)}: {shortened(text)}")
            gained = path
    if evidence.day:
        carry_date(desk, evidence.day)
    return gained


def _file_as_fact(desk: Desk, task: Task, path: str, *, is_replaced: bool) -> None:
    """Learn the insight in a fact's topic, to replace that fact or to stand beside it."""
    evidence = _evidence(task)
    if is_replaced and (why := why_it_stands(desk, path, evidence)):
        raise Rejected(f"{why}. Answer `known`, or `append` to keep both.")
    replaces = path if is_replaced else None
    text, origin, topic = task.data["text"], task.data["from"], topic_of(desk.layout, path)
    learn_claim(desk, text, evidence, origin, replaces=replaces, topic=topic)


def _replace_line(desk: Desk, task: Task, path: str, outdated: str) -> None:
    text, evidence, note = task.data["text"], _evidence(task), desk.note(path)
    if not outdated:
        raise Rejected("Copy the page's sentence that no longer holds as `outdated`.")
    # A line with no date of its own is no older than its page.
    written = day_of_line(desk, path, outdated) or str(note.get_date("created") or "")
    if is_before(evidence.at, written):
        raise Rejected(f"That line is newer ({written}). Answer `known`, or `append` to keep both.")
    if is_rule_page(note) and evidence.method != USER:
        raise Rejected("That page is a standing rule, which only the user's own words replace.")
    day = evidence.day or clock.today().isoformat()
    why = f"A conversation ({task.data['from']}) replaced it."
    correct(desk, path, outdated, with_day(text, evidence.day), day, why)
    page_edits.add_to_list(desk, path, "sources", [task.data["from"]])
    desk.actions.append(f"Correct {desk.id_of(path)}: {shortened(outdated)!r} → {text!r}")


def _candidates(desk: Desk, text: str) -> list[str]:
    """The notes like a text, and the nearest fact of this run, which the search can't know."""
    likeness = {path: overlap(text, desk.staging.fact(path).text) for path in desk.made("fact")}
    nearest = sorted(likeness, key=lambda path: -likeness[path])[:1]
    new = [path for path in nearest if likeness[path] >= _LIKE_A_NEW_FACT]
    return [*new, *desk.find(text, _OFFERED, _NOTES)]


def _evidence(task: Task) -> Evidence:
    """The insight's evidence. A run that an earlier release saved has none."""
    return Evidence(**task.data.get("evidence", {"method": UNVERIFIED, "at": ""}))
