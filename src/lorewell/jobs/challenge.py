"""`challenge`: what the base has to say against a plan."""

from typing import Any, ClassVar

from pydantic import Field

from lorewell.index.search import check_request
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.inquiry import DOES_NOT_KNOW, Citation, Inquiry, Looking, Quotation
from lorewell.jobs.job import Asking
from lorewell.jobs.model_text import line, quoted
from lorewell.jobs.passages import EVERYTHING, date_to_show
from lorewell.jobs.question_size import gist
from lorewell.jobs.runs import Task

# A plan and the record of its failure rarely use the same words.
_TROUBLE = "incident failure mistake reversed abandoned risk lesson decision"


class Objection(Citation):
    why: str = Field(description="How it bears on the plan.")


class Challenged(Looking):
    blank: ClassVar[dict[str, Any]] = {
        "position": "",
        "counter_evidence": [],
        "blind_spots": "",
        "verdict": "",
    }

    position: str
    counter_evidence: list[Objection] = Field(max_length=8)
    blind_spots: str
    verdict: str


class Challenge(Inquiry):
    name = "challenge"
    answers = {"plan": Challenged}

    def tasks(self) -> list[Task]:
        check_request(self["text"], 1)
        return [Task("plan", self.base)]

    def ask_plan(self, desk: Desk, task: Task) -> Asking | None:
        """Show the plan with the passages that match it, and those that tell of trouble with it."""
        asking = None
        if task.data.get("looks") or desk.find(self["text"], 1, EVERYTHING):
            asking = self.show(desk, task, [self["text"], f"{gist(self['text'])} {_TROUBLE}"])
        if asking is None:
            self.run.answer = f"{DOES_NOT_KNOW} Nothing in it bears on this plan."
        return asking

    def take_plan(self, desk: Desk, task: Task, answer: Challenged) -> list[Task] | None:
        """Check the objections' citations, and lay out the answer."""
        found = answer.counter_evidence
        parts = [answer.position, answer.blind_spots, answer.verdict, *(each.why for each in found)]
        prose = "\n".join(filter(None, parts))
        cited = self.check(desk, task, found, prose)
        text = _laid_out(desk, answer, cited)
        if self.looks_again(task, answer):
            return [self.next_look(desk, task, answer, prose, cited, text if cited else "")]
        if not (answer.position and answer.verdict):
            raise Rejected("A final answer needs a `position` and a `verdict`.")
        self.conclude(desk, text, cited)
        return None


def _laid_out(desk: Desk, answer: Challenged, cited: list[Quotation]) -> str:
    lines = []
    for quotation, objection in zip(cited, answer.counter_evidence, strict=True):
        where = " ".join(filter(None, [quotation.where(desk), date_to_show(desk, quotation.path)]))
        lines.append(f'- {where}: "{quoted(quotation.quote)}" {line(objection.why)}')
    sections = {
        "Your position": answer.position,
        "Counter-evidence": "\n" + "\n".join(lines) if lines else "The base holds none.",
        "Blind spots": answer.blind_spots,
        "Verdict": answer.verdict,
    }
    return "\n\n".join(f"**{name}:** {text}" for name, text in sections.items() if text)
