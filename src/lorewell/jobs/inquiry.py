"""What `ask` and `challenge` share: passages, looking again, and checked quotations.

A provider remembers nothing, so each question repeats what the answerer has found and tried.
"""

from collections.abc import Collection, Sequence
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import Field, model_validator

from lorewell import limits
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.job import Answer, Asking, Job
from lorewell.jobs.model_text import line
from lorewell.jobs.page_edits import link
from lorewell.jobs.passages import EVERYTHING, Gathering, ranked_places
from lorewell.jobs.question_size import cut, size_of
from lorewell.jobs.reading_on import places_to_read
from lorewell.jobs.rules import check_grounded
from lorewell.jobs.runs import Task
from lorewell.notes.links import find_links
from lorewell.notes.note import Note
from lorewell.sources.quotations import has_quotation, page_of_quotation

DOES_NOT_KNOW = "The base doesn't know."
MORE_LOOKS = 3
_QUOTATIONS_KEPT = 12
_REQUEST_BYTES = 80
_OUTCOME_BYTES = 40
_UNFINISHED = "The job ended before its final answer."


class Citation(Answer):
    page: str
    quote: str = Field(min_length=1, description="Exact words of that page.")


class Reading(Answer):
    page: str = Field(description="An id.")
    where: str = Field(
        "", description="'after 41', 'before 41' or 'around 41' for ¶41; 'page 7'; or a heading."
    )


class Looking(Answer):
    """An answer that may ask for more. One that does may leave out the fields in `blank`."""

    blank: ClassVar[dict[str, Any]]

    search: list[Annotated[str, Field(max_length=limits.QUERY_CHARS)]] = Field([], max_length=3)
    read: list[Reading] = Field([], max_length=3)

    @model_validator(mode="before")
    @classmethod
    def _filled_in(cls, given: Any) -> Any:
        asks = isinstance(given, dict) and (given.get("search") or given.get("read"))
        return cls.blank | given if asks else given


class Quotation(NamedTuple):
    """A citation that has been checked."""

    path: str
    quote: str
    page: int | None

    def where(self, desk: Desk) -> str:
        """A link to its note, and its page number if it has one."""
        return link(desk, self.path) + ("" if self.page is None else f" (page {self.page})")


class Inquiry(Job):
    """A job that answers from passages. Its task's data holds what the earlier looks left.

    `search` and `read` are what the answerer asks for now, `looks` and `tried` how often it has
    asked and for what, and `said` and `quotations` what it has found. What it was shown is in
    `seen` as keys, in `passages` with page numbers, and in `shown` as text. `now` has the last
    three and `tried` with the open question added, since that question may have to be built again.
    `cited` has the notes that the latest answer quotes.
    """

    def show(self, desk: Desk, task: Task, queries: Sequence[str]) -> Asking | None:
        """The next question, or None if nothing matches `queries`, which start the first."""
        data = task.data
        text = cut(self["text"], self.room // 4)
        material = {task.kind: text}
        if found := self._found(desk, data):
            material["found so far"] = found
        tried = data.get("tried", [])
        requests = len(data.get("search", [])) + len(data.get("read", []))
        room = self.room - size_of("\n".join([*material.values(), *tried]))
        room -= requests * (_REQUEST_BYTES + _OUTCOME_BYTES)
        gathering = Gathering(desk, room, data.get("seen", ()))
        if requests:
            tried = tried + _look(desk, gathering, data["search"], data["read"])
            material["looked for"] = "\n".join(tried)
        elif not gathering.take(ranked_places(desk, queries, room), room):
            return None
        notes = gathering.material()
        passages = [[each.path, each.page, each.text] for each in gathering.passages()]
        data["now"] = {
            "tried": tried,
            "seen": data.get("seen", []) + gathering.keys(),
            "passages": data.get("passages", []) + passages,
            "shown": "\n".join([data.get("shown", text), *notes, *notes.values()]),
        }
        has_calls_left = self.run.usage.calls + 1 < self.run.max_calls
        data["may_look"] = data.get("looks", 0) < MORE_LOOKS and has_calls_left
        for label, shown in notes.items():
            material[f"{label}, a note" if label in material else label] = shown
        return Asking(f"the {task.kind}", material, "look" if data["may_look"] else "last")

    def check(
        self, desk: Desk, task: Task, citations: Sequence[Citation], text: str
    ) -> list[Quotation]:
        """Check an answer's quotations and links, and that it makes up no address or date.

        Those may come from anything that was shown, or from any part of a note that it cites.
        """
        known = task.data | task.data.get("now", {})
        cited = [_checked(desk, each, known.get("passages", [])) for each in citations]
        for each in find_links(Note(text)):
            desk.require(each.target, EVERYTHING)
        task.data["cited"] = sorted({each.path for each in cited})
        check_grounded(text, known["shown"] + self.shown_earlier(task))
        return cited

    def conclude(self, desk: Desk, text: str, cited: list[Quotation]) -> None:
        """Give the answer, with a warning for each quoted note that a retraction bears on."""
        retractions = desk.retractions()
        warnings = []
        for path in dict.fromkeys(each.path for each in cited):
            for each in retractions.of(path):
                state = (
                    f"was {each.event}"
                    if path in retractions.sources
                    else f"rests on {each.clause}"
                )
                warnings.append(f"Warning: {desk.id_of(path)} {state}")
        self.run.answer = "\n\n".join([text, *warnings])
        self.run.citations = [
            {"id": desk.id_of(each.path), "quote": each.quote, "page": each.page} for each in cited
        ]

    def looks_again(self, task: Task, answer: Looking) -> bool:
        """Whether an answer asks for more, and may have it."""
        return bool(task.data.get("may_look") and (any(answer.search) or answer.read))

    def next_look(
        self, desk: Desk, task: Task, answer: Looking, said: str, cited: list[Quotation], draft: str
    ) -> Task:
        """The task that shows what an answer asks for. `draft` stands if no later one comes."""
        for reading in answer.read:
            places_to_read(desk, reading.page, reading.where)
        data = task.data
        quotations = dict.fromkeys([*map(Quotation._make, data.get("quotations", [])), *cited])
        self.run.scratch["draft"] = draft or self.run.scratch.get("draft", "")
        following = {
            "search": [query for query in answer.search if query],
            "read": [[reading.page, reading.where] for reading in answer.read],
            "looks": data.get("looks", 0) + 1,
            "said": said or data.get("said", ""),
            "quotations": [*quotations][-_QUOTATIONS_KEPT:],
        }
        return Task(task.kind, task.base, data["now"] | following)

    def closing_task(self) -> Task | None:
        is_unfinished = self.run.answer is None and "draft" in self.run.scratch
        return Task("draft", self.base) if is_unfinished else None

    def ask_draft(self, desk: Desk, task: Task) -> None:
        """Give what had been found, when a cap or refused answers ended the looking."""
        self.run.answer = f"{_UNFINISHED}\n\n{self.run.scratch['draft']}".strip()

    def shown_earlier(self, task: Task) -> str:
        desk = self.desk_of(task.base)
        cited = (desk.note(path).text for path in task.data.get("cited", []))
        return "\n".join(["", task.data.get("shown", ""), *cited])

    def rests_on(self, task: Task, written: Collection[str]) -> set[str]:
        return set(written)  # quotations are checked against the notes as they are by then

    def _found(self, desk: Desk, data: dict[str, Any]) -> str:
        """The answerer's words and quotations so far, in at most a third of the room."""
        said = cut(data.get("said", ""), self.room // 9)
        lines = []
        for path, quote, page in data.get("quotations", []):
            where = desk.id_of(path) + ("" if page is None else f", page {page}")
            lines.append(f"- {where}: {line(quote)}")
        room = self.room // 3 - size_of(said)
        if size_of("\n".join(lines)) > room:
            lines = [cut(each, room // len(lines) - 4) for each in lines]
        return "\n".join([said, *lines]).strip()


def _look(
    desk: Desk, gathering: Gathering, queries: list[str], reads: list[list[str]]
) -> list[str]:
    """Gather what was asked for, in equal shares of the room, and say how each request went."""
    left, outcomes = len(queries) + len(reads), []
    for name, where in reads:
        try:
            places = places_to_read(desk, name, where)
        except Rejected:  # the note has changed since the request was checked
            places = []
        is_new = gathering.take(places, gathering.room // left, unbroken=True)
        outcome = "shown" if is_new else "nothing new"
        if not all(map(gathering.has, places)):
            outcome = "ask again for more"
        outcomes.append(f"read {cut(line(f'{name} {where}'), _REQUEST_BYTES)}: {outcome}")
        left -= 1
    for query in queries:
        room = gathering.room // left
        is_new = gathering.take(ranked_places(desk, [query], room), room)
        outcome = "shown" if is_new else "nothing new"
        outcomes.append(f"search {cut(line(query), _REQUEST_BYTES)}: {outcome}")
        left -= 1
    return outcomes


def _checked(desk: Desk, citation: Citation, passages: list[list[Any]]) -> Quotation:
    """Check a citation. Of several pages with its words, it is on the one that was shown."""
    path, quote = desk.require(citation.page, EVERYTHING), citation.quote
    note = desk.note(path)
    if not has_quotation(note.yaml_text, quote):
        desk.check_quotation(path, quote)
    paged = ((page, text) for shown, page, text in passages if shown == path and page is not None)
    page = next((page for page, text in paged if has_quotation(text, quote)), None)
    return Quotation(path, quote, page or page_of_quotation(note.body, quote))
