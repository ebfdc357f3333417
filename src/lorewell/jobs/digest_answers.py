"""The answers that `digest` takes, and weeding out the claims that a source doesn't bear out."""

from collections.abc import Sequence
from typing import Literal, TypeVar

from pydantic import Field

from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.job import Answer
from lorewell.jobs.model_text import Line, Paragraphs, check_figures, figures
from lorewell.jobs.rules import check_grounded
from lorewell.sources.quotations import has_quotation

_CLAIMS_TO_A_SLIP = 4


class Claim(Answer):
    text: Line = Field(min_length=1)
    quote: str = Field(min_length=1, description="Exact words of the source.")


class Subject(Answer):
    title: Line = Field(min_length=1, max_length=120)
    type: Literal["entity", "concept"]
    page: str | None = Field(None, description="The existing page about it, if any.")
    description: Line = Field(description="What it is, in one line.")
    claims: list[Claim] = Field(min_length=1, max_length=8)


class Contradiction(Claim):
    page: str


class Correction(Answer):
    claim: int
    text: Line = Field("", description="Empty if the source no longer says anything of the kind.")
    quote: str = ""


class Digested(Answer):
    summary: Paragraphs = Field(min_length=1)
    points: list[Claim] = Field(max_length=8)
    subjects: list[Subject] = Field(max_length=6)
    contradictions: list[Contradiction] = Field([], max_length=4)


class DigestedPart(Digested):
    summary: Paragraphs


class DigestedOpening(DigestedPart):
    pass_over: list[int] = []


class DigestedChanges(DigestedPart):
    corrections: list[Correction] = []


Shape = TypeVar("Shape", bound=Digested)
Kind = TypeVar("Kind", bound=Claim)


def borne_out(
    desk: Desk, source: str, answer: Shape, shown: str, *, is_large: bool
) -> tuple[Shape, list[str]]:
    """An answer without the claims that fail their checks, and the reason against each of those.

    Raises `Rejected`, unless they are a few in the answer to a large question. `shown` has the
    question's addresses and dates.
    """
    note, name = desk.note(source), desk.id_of(source)
    body, known_figures = note.body, " ".join(figures(note.text))
    reasons: list[str] = []

    def check(claim: Claim) -> None:
        page = desk.note(desk.require(claim.page)).text if isinstance(claim, Contradiction) else ""
        if not has_quotation(body, claim.quote):
            raise Rejected(f"{claim.quote[:200]!r} is not in {name}. Copy its words exactly.")
        check_figures(claim.text, f"{known_figures} {page}")
        if is_large and not page:  # or the check of the whole answer would refuse all of it
            check_grounded(claim.text, f"{note.text} {shown}")

    def holding(claims: Sequence[Kind]) -> list[Kind]:
        kept = []
        for claim in claims:
            try:
                check(claim)
                kept.append(claim)
            except Rejected as rejection:
                reasons.append(str(rejection))
        return kept

    subjects = [
        each.model_copy(update={"claims": holding(each.claims)}) for each in answer.subjects
    ]
    kept = {
        "points": holding(answer.points),
        "subjects": [subject for subject in subjects if subject.claims],
        "contradictions": holding(answer.contradictions),
    }
    given = len(answer.points + answer.contradictions) + sum(len(s.claims) for s in answer.subjects)
    forgiven = min(max(1, given // _CLAIMS_TO_A_SLIP), given - 1) if is_large else 0
    if reasons and len(reasons) > forgiven:
        raise Rejected(" ".join(dict.fromkeys(reasons)))
    return answer.model_copy(update=kept), reasons
