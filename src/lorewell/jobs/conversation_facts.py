"""The facts that a conversation yields, each with its checked quotation."""

from collections.abc import Sequence

from pydantic import Field

from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.evidence import Evidence, evidence_of, learn_claim, why_it_stands
from lorewell.jobs.job import Answer
from lorewell.jobs.model_text import Line, line
from lorewell.jobs.note_dates import carry_date, is_before
from lorewell.jobs.question_size import cut, numbered

MOST_FACTS = 12
_OFFERED = 6
Known = list[list[str]]
"""The path and the text of each fact that a question shows."""


class Claim(Answer):
    text: Line = Field(min_length=1, max_length=600)
    quote: str = Field(min_length=1)
    rule: bool = False
    replaces: int | None = None


def known_facts(desk: Desk, conversation: str) -> Known:
    """The stored facts that a conversation is most likely to outdate."""
    paths = desk.find(conversation, _OFFERED, ["fact"])
    return [[path, desk.staging.fact(path).text] for path in paths]


def show_known(desk: Desk, known: Known, room: int) -> str:
    """List the known facts by number, each with the day of its evidence."""
    each = room // len(known) - 20
    return numbered(
        [f"{cut(line(text), each)} ({evidence_of(desk, path).day})" for path, text in known]
    )


def learn_fact(
    desk: Desk, claim: Claim, evidence: Evidence, source: str, known: Known
) -> str | None:
    """Learn one claim, and return its fact's path, or None if a newer fact has overtaken it.

    If the evidence is too weak to replace the fact that it names, the two are left in dispute.
    """
    rival = _rival(desk, claim, known)
    if rival and is_before(evidence.at, evidence_of(desk, rival).at):
        return None
    replaces = rival if rival and not why_it_stands(desk, rival, evidence) else None
    path = learn_claim(
        desk, claim.text, evidence, desk.id_of(source), as_rule=claim.rule, replaces=replaces
    )
    if rival and not replaces and rival != path:
        desk.staging.unrelate(path, ("review",), only=rival)
        desk.staging.relate("disputed", path, rival)
    carry_date(desk, evidence.day, [path])
    return path


def _rival(desk: Desk, claim: Claim, known: Sequence[Sequence[str]]) -> str | None:
    """The fact that a claim says it replaces, if that still reads as it was shown."""
    if claim.replaces is None:
        return None
    if not 1 <= claim.replaces <= len(known):
        raise Rejected(f"There is no known fact {claim.replaces} to replace.")
    path, text = known[claim.replaces - 1]
    return path if desk.exists(path) and desk.staging.fact(path).text == text else None
