"""`ask`: an answer from the base alone, with quotations that are checked."""

from collections.abc import Sequence

from pydantic import Field

from lorewell.index.search import check_request
from lorewell.jobs import page_edits
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.job import Answer, Asking, Job
from lorewell.jobs.model_text import Paragraphs, quoted
from lorewell.jobs.note_dates import dated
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
        self.run.apply = True  # `--file` already asks for a write, so there is no preview
        return [Task("question", self.base)]

    def ask_question(self, desk: Desk, task: Task) -> Asking | None:
        """Show the question with the notes that match it best."""
        found = desk.find(self["text"], self.room // _SMALLEST_EXCERPT, EVERYTHING)
        if not found:
            self.run.answer = f"{DOES_NOT_KNOW} Nothing in it matches the question."
            return None
        question = cut(self["text"], self.room // 4)
        return with_evidence(desk, task, "question", question, found, self.room)

    def take_question(self, desk: Desk, task: Task, answer: Answered) -> None:
        """Check the citations and give the answer. With `file`, it also becomes a page."""
        cited = check_citations(desk, answer.citations, answer.answer, task.data["shown"])
        if answer.known and not (cited and answer.answer):
            raise Rejected("An answer needs a citation. If there is none, `known` is false.")
        pairs = zip(cited, answer.citations, strict=True)
        lines = [f'- {page_edits.link(desk, path)}: "{quoted(c.quote)}"' for path, c in pairs]
        doubt, quotes = "" if answer.known else DOES_NOT_KNOW, "\n".join(lines)
        self.run.answer = "\n\n".join(filter(None, [doubt, answer.answer, quotes]))
        if self["file"] and answer.known:
            asked = quoted(self["text"])
            parts = ["## Question", asked, "## Answer", answer.answer, "## Evidence", quotes]
            meta = {"type": "analysis", "sources": [*dict.fromkeys(map(desk.id_of, cited))]}
            meta["summary"] = shortened(quoted(answer.answer))
            body = "\n\n".join(parts)
            page_edits.create_page(desk, "analyses/", shortened(asked, 80), meta, body)


def with_evidence(
    desk: Desk, task: Task, name: str, query: str, paths: Sequence[str], room: int
) -> Asking:
    """Show a query with these notes, each dated and flagged. The first get the most room."""
    material, checker, room = {}, Checker(desk.wiki.folder), room - size_of(query)
    for position, path in enumerate(paths):
        note = desk.note(path)
        flags = checker.flags(find_marks(note) + dispute_marks(note), find_citations(note))
        label = ", ".join(filter(None, [desk.id_of(path), dated(note), *flags]))
        left = len(paths) - position
        share = min(room, room * 2 // (left + 1)) - size_of(label) - 20
        if share > 100:
            material[label] = excerpt(note, query, share)
            room -= size_of(label + material[label]) + 20
    task.data["shown"] = "\n".join([query, *material, *material.values()])
    return Asking(f"the {name}", {name: query, **material})


def check_citations(desk: Desk, citations: Sequence[Citation], text: str, shown: str) -> list[str]:
    """Check an answer's quotations, links, addresses and dates, and return the cited paths."""
    paths = [desk.require(citation.page, EVERYTHING) for citation in citations]
    for path, citation in zip(paths, citations, strict=True):
        desk.check_quotation(path, citation.quote)
    for link in find_links(Note(text)):
        desk.require(link.target, EVERYTHING)
    check_grounded(text, shown)
    return paths
