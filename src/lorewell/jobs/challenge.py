"""`challenge`: what the base has to say against a plan."""

from itertools import zip_longest

from pydantic import Field

from lorewell.index.search import check_request
from lorewell.jobs.ask import DOES_NOT_KNOW, EVERYTHING, Citation, check_citations, with_evidence
from lorewell.jobs.desk import Desk
from lorewell.jobs.job import Answer, Asking, Job
from lorewell.jobs.model_text import line, quoted
from lorewell.jobs.note_dates import dated
from lorewell.jobs.page_edits import link
from lorewell.jobs.question_size import cut
from lorewell.jobs.runs import Task

# A plan and the record of its failure rarely use the same words.
_TROUBLE = "incident failure mistake reversed abandoned risk lesson decision"


class Objection(Citation):
    why: str = Field(description="How it bears on the plan.")


class Challenged(Answer):
    position: str = Field(min_length=1)
    counter_evidence: list[Objection] = Field(max_length=8)
    blind_spots: str
    verdict: str = Field(min_length=1)


class Challenge(Job):
    name = "challenge"
    answers = {"plan": Challenged}

    def tasks(self) -> list[Task]:
        check_request(self["text"], 1)
        return [Task("plan", self.base)]

    def ask_plan(self, desk: Desk, task: Task) -> Asking | None:
        """Show the plan with the notes that match it, and those that tell of trouble with it."""
        plan, most = cut(self["text"], self.room // 4), self.room // 700
        direct = desk.find(plan, most, EVERYTHING)
        if not direct:
            self.run.answer = f"{DOES_NOT_KNOW} Nothing in it bears on this plan."
            return None
        turns = zip_longest(direct, desk.find(f"{plan} {_TROUBLE}", most, EVERYTHING))
        found = list(dict.fromkeys(path for turn in turns for path in turn if path))[:most]
        return with_evidence(desk, task, "plan", plan, found, self.room)

    def take_plan(self, desk: Desk, task: Task, answer: Challenged) -> None:
        """Check the objections' citations, and lay out the answer."""
        found = answer.counter_evidence
        prose = "\n".join(
            [answer.position, answer.blind_spots, answer.verdict, *(each.why for each in found)]
        )
        cited, lines = check_citations(desk, found, prose, task.data["shown"]), []
        for path, each in zip(cited, found, strict=True):
            where = " ".join(filter(None, [link(desk, path), dated(desk.note(path))]))
            lines.append(f'- {where}: "{quoted(each.quote)}" {line(each.why)}')
        sections = {
            "Your position": answer.position,
            "Counter-evidence": "\n" + "\n".join(lines) if lines else "The base holds none.",
            "Blind spots": answer.blind_spots,
            "Verdict": answer.verdict,
        }
        self.run.answer = "\n\n".join(
            f"**{name}:** {text}" for name, text in sections.items() if text
        )
