"""`ask`: an answer from the base alone, with quotations that are checked."""

from typing import Any, ClassVar

from pydantic import Field

from lorewell.index.search import check_request
from lorewell.jobs import page_edits
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.inquiry import DOES_NOT_KNOW, Citation, Inquiry, Looking, Quotation
from lorewell.jobs.job import Asking
from lorewell.jobs.model_text import Paragraphs, quoted
from lorewell.jobs.runs import Task
from lorewell.notes.note import shortened


class Answered(Looking):
    blank: ClassVar[dict[str, Any]] = {"known": False, "answer": "", "citations": []}

    known: bool
    answer: Paragraphs
    citations: list[Citation] = Field(max_length=10)


class Ask(Inquiry):
    name = "ask"
    answers = {"question": Answered}

    def powers_in(self, base: str, task: Task) -> frozenset[str]:
        return frozenset({"create page"} if self["file"] else ())

    def tasks(self) -> list[Task]:
        check_request(self["text"], 1)
        self.run.apply = True  # `--file` already asks for a write, so there is no preview
        return [Task("question", self.base)]

    def ask_question(self, desk: Desk, task: Task) -> Asking | None:
        """Show the question with the passages that match it best, or those that were asked for."""
        asking = self.show(desk, task, [self["text"]])
        if asking is None:
            self.run.answer = f"{DOES_NOT_KNOW} Nothing in it matches the question."
        return asking

    def take_question(self, desk: Desk, task: Task, answer: Answered) -> list[Task] | None:
        """Check the citations and give the answer. With `file`, it also becomes a page."""
        cited = self.check(desk, task, answer.citations, answer.answer)
        doubt, quotes = "" if answer.known else DOES_NOT_KNOW, _listed(desk, cited)
        text = "\n\n".join(filter(None, [doubt, answer.answer, quotes]))
        if self.looks_again(task, answer):
            return [self.next_look(desk, task, answer, answer.answer, cited, text if cited else "")]
        if answer.known and not (cited and answer.answer):
            raise Rejected("An answer needs a citation. If there is none, `known` is false.")
        self.conclude(desk, text, cited)
        if self["file"] and answer.known:
            asked = quoted(self["text"])
            parts = ["## Question", asked, "## Answer", answer.answer, "## Evidence", quotes]
            sources = dict.fromkeys(desk.id_of(each.path) for each in cited)
            meta = {"type": "analysis", "sources": [*sources]}
            meta["summary"] = shortened(quoted(answer.answer))
            body = "\n\n".join(parts)
            page_edits.create_page(desk, "analyses/", shortened(asked, 80), meta, body)
        return None


def _listed(desk: Desk, cited: list[Quotation]) -> str:
    return "\n".join(f'- {each.where(desk)}: "{quoted(each.quote)}"' for each in cited)
