"""`ask`: an answer from the base alone, with quotations that are checked."""

from collections.abc import Sequence

from pydantic import Field

from lorewell.index.search import check_request
from lorewell.jobs import page_edits
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.job import Answer, Asking, Job
from lorewell.jobs.model_text import (
    Paragraphs,
    quoted,
)
from lorewell.jobs.question_size import cut, excerpt, size_of
from lorewell.jobs.rules import check_grounded
from lorewell.jobs.runs import Task
from lorewell.notes.links import find_links
from lorewell.notes.marks import find_citations, find_marks
from lorewell.notes.note import Note, shortened
from lorewell.notes.statement import dispute_marks
from lorewell.sources.quotations import Checker

EVERYTHING = ("page", "fact", "source")
DOES_NOT_KNOW = "The base doesn't know."
_SMALLEST_EXCERPT = 700


class Citation(Answer):
    page: str
    quote: str = Field(min_length=1, description="Exact words of that page.")


class Answered(Answer):
    known: bool
    answer: Paragraphs
    citations: list[Citation] = Field(max_length=10)


class Ask(Job):
    name = "ask"
    answers = {"question": Answered}

    def powers_in(self, base: str, task: Task) -> frozenset[str]:
        return frozenset({"create page"} if self["file"] else ())

    def tasks(self) -> list[Task]:
        check_request(self["text"], 1)
        self.run.apply = True  # `--file` is already the word to write
        return [Task("question", self.base)]

    def ask_question(self, desk: Desk, task: Task) -> Asking | None:
        found = desk.find(self["text"], self.room // _SMALLEST_EXCERPT, EVERYTHING)
        if not found:
            self.run.answer = f"{DOES_NOT_KNOW} Nothing in it matches the question."
            return None
        question = cut(self["text"], self.room // 4)
        pages = evidence(desk, found, question, self.room - size_of(question))
        task.data["shown"] = "\n".join([question, *pages, *pages.values()])
        return Asking("the question", {"question": question, **pages})

    def take_question(self, desk: Desk, task: Task, answer: Answered) -> None:
        cited = check_citations(desk, answer.citations, answer.answer, task.data["shown"])
        if answer.known and not (cited and answer.answer):
            raise Rejected("An answer needs a citation. If there is none, `known` is false.")
        pairs = zip(cited, answer.citations, strict=True)
        lines = [f'- {page_edits.link(desk, path)}: "{quoted(c.quote)}"' for path, c in pairs]
        parts = [DOES_NOT_KNOW * (not answer.known), answer.answer, "\n".join(lines)]
        self.run.answer = "\n\n".join(filter(None, parts))
        if self["file"] and answer.known:
            asked = quoted(self["text"])
            body = "\n\n".join(
                ["## Question", asked, "## Answer", answer.answer, "## Evidence", parts[2]]
            )
            meta = {"type": "analysis", "sources": [*dict.fromkeys(map(desk.id_of, cited))]}
            meta["summary"] = shortened(quoted(answer.answer))
            page_edits.create_page(desk, "analyses/", shortened(asked, 80), meta, body)


def evidence(desk: Desk, paths: Sequence[str], query: str, room: int) -> dict[str, str]:
    """The notes by label, each with its date and warnings. The best matches get the most room."""
    material, checker = {}, Checker(desk.wiki.folder)
    for position, path in enumerate(paths):
        note = desk.note(path)
        flags = checker.flags(find_marks(note) + dispute_marks(note), find_citations(note))
        label = ", ".join(filter(None, [desk.id_of(path), dated(note), *flags]))
        left = len(paths) - position
        share = min(room, room * 2 // (left + 1)) - size_of(label) - 20
        if share > 100:
            material[label] = excerpt(note, query, share)
            room -= size_of(label + material[label]) + 20
    return material


def dated(note: Note) -> str:
    day = next(filter(None, map(note.get_date, ("date", "updated", "created"))), None)
    return day.isoformat() if day else ""


def check_citations(desk: Desk, citations: Sequence[Citation], text: str, shown: str) -> list[str]:
    paths = [desk.require(citation.page, EVERYTHING) for citation in citations]
    for path, citation in zip(paths, citations, strict=True):
        desk.check_quotation(path, citation.quote)
    for link in find_links(Note(text)):
        desk.require(link.target, EVERYTHING)
    check_grounded(text, shown)
    return paths
