"""`summarize`: a captured conversation becomes one page, and for auto-learn facts too."""

from collections.abc import Collection
from functools import cached_property

from pydantic import Field

from lorewell.errors import InvalidInput
from lorewell.jobs import page_edits
from lorewell.jobs.conversation_facts import MOST_FACTS, Claim, known_facts, learn_fact, show_known
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.engine import ATTEMPTS
from lorewell.jobs.evidence import evidence_in
from lorewell.jobs.job import Answer, Asking, Job
from lorewell.jobs.model_text import Body, Line, check_figures, line
from lorewell.jobs.note_dates import carry_date, day_of, days_between
from lorewell.jobs.question_size import parts_of, size_of
from lorewell.jobs.rules import check_grounded
from lorewell.jobs.runs import Task
from lorewell.jobs.write_up import summary_page
from lorewell.notes import splice
from lorewell.notes.marks import STUB_LINE
from lorewell.notes.note import Note
from lorewell.notes.statement import as_links
from lorewell.sources.material import text_hash
from lorewell.sources.transcripts import Step, render
from lorewell.store.layout import alias_of
from lorewell.wiki import shape

_MOST_WORDS = 1500
_RELATED_PAGES = 5


class Notes(Answer):
    notes: list[str] = Field(max_length=10)


class Page(Answer):
    title: Line = Field(min_length=1, max_length=120)
    topic: Line = Field(description="One line.", max_length=300)
    body: Body = Field(min_length=1, description="Markdown, with no title or footnotes.")


class NotesWithFacts(Notes):
    facts: list[Claim] = Field([], max_length=MOST_FACTS)


class PageWithFacts(Page):
    facts: list[Claim] = Field([], max_length=MOST_FACTS)


class Summarize(Job):
    """Writes a conversation's page. With `steps`, its own messages, it also learns facts.

    The source's text can't serve for that, since anybody in it may write `## User`.
    """

    name = "summarize"
    powers = frozenset({"create page", "edit page"})
    answers = {"notes": Notes, "page": Page}
    own_options = ("steps",)

    def powers_in(self, base: str, task: Task) -> frozenset[str]:
        facts = {"create fact", "edit fact", "delete fact"} if self._takes_facts(task) else set()
        return self.powers | facts

    def answer_to(self, task: Task) -> type[Answer]:
        if self._takes_facts(task):
            return PageWithFacts if task.kind == "page" else NotesWithFacts
        return super().answer_to(task)

    def rests_on(self, task: Task, written: Collection[str]) -> set[str]:
        """Only the source, since the page and the facts are written as they are by then."""
        return {task.data.get("source", "")}

    def tasks(self) -> list[Task]:
        desk = self.desk_of(self.base)
        source = desk.wiki.locate(self["source"] or "sources/")
        entry = desk.catalog.entry_at(source)
        if not self.unseen(self.base, filter(None, [entry])):
            return []
        self.run.scratch |= {"text": None, "notes": []}
        marks: dict[str, object] = {source: ""}
        if steps := self._steps:
            # Of a conversation that went on, only the rest is read.
            count, digest = self.seen(self.base).get(f"steps of {source}", (0, ""))
            if count < len(steps) and text_hash(render(steps[:count])) == digest:
                self.run.scratch["read"] = count
            marks[f"steps of {source}"] = [len(steps), text_hash(render(steps))]
        return [Task("page", self.base, {"source": source}, marks)]

    def closing_task(self) -> Task | None:
        return Task("forget", self.base) if self["steps"] else None

    def ask_forget(self, desk: Desk, task: Task) -> None:
        """Drop the copy of the conversation from the run, which is kept for weeks."""
        del self.run.options["steps"]

    def ask_page(self, desk: Desk, task: Task) -> Asking | list[Task]:
        """Show the conversation. One that is too long is first boiled down, until it fits."""
        source, scratch = task.data["source"], self.run.scratch
        if task.data.get("rounds"):
            if len(scratch["notes"]) < task.data["parts"]:
                raise Rejected("a part of the conversation was skipped, so no page was written.")
            text = "\n".join(scratch["notes"])
        else:
            text = render(self._new_steps) or desk.note(source).body
        room = self.room * (4 if self["steps"] else 5) // 6
        if size_of(text) > room:
            spans = parts_of(text, room)
            scratch |= {"text": text, "notes": []}
            data = {"source": source, "rounds": task.data.get("rounds", 0) + 1, "parts": len(spans)}
            about = {"source": source, "rounds": task.data.get("rounds", 0)}
            parts = [Task("notes", task.base, {"span": span, **about}) for span in spans]
            return [*parts, Task("page", task.base, data)]
        own = summary_page(desk, source)
        related = [path for path in desk.find(text, _RELATED_PAGES + 1) if path != own]
        label = "notes on the conversation" if task.data.get("rounds") else "conversation"
        material = {"date": _days(desk.note(source)), label: text}
        if related:
            material["existing pages"] = desk.listing(related, self.room // 6)
        return self._asking(desk, task, desk.id_of(source), material, text)

    def take_page(self, desk: Desk, task: Task, answer: Page) -> None:
        """Create, fill or extend the conversation's page, and learn any facts."""
        source = task.data["source"]
        if len(answer.body.split()) > _MOST_WORDS:
            raise Rejected(f"The page has over {_MOST_WORDS} words. Keep what will matter later.")
        opening = f"The captured text is in {page_edits.link(desk, source)}."
        meta: dict[str, object] = {"topic": answer.topic, "category": "session"}
        page = summary_page(desk, source)
        if page is None:
            meta["sources"] = ["chat", f"sources/{alias_of(source)}"]
            body = f"{opening}\n\n{answer.body}"
            page = page_edits.create_page(desk, "", answer.title, meta, body)
        elif STUB_LINE in desk.note(page).text:
            old = desk.saved(page)
            note = page_edits.fill_stub(old, answer.body)
            for key, value in meta.items():
                note = splice.set_meta(note, key, value)
            page_edits.save(desk, page, shape.compose(desk.layout, note, old, "", answer.title))
            page_edits.add_to_list(desk, page, "sources", ["chat"])
            desk.actions.append(f"Write {desk.id_of(page)}")
        else:  # the conversation went on, and somebody may have worked on its page since
            note = desk.saved(page)
            page_edits.save(desk, page, page_edits.without_stale_marker(note, source))
            page_edits.add_text(desk, page, _demoted(answer.body), "As the conversation went on")
            desk.actions.append(f"Extend {desk.id_of(page)}")
        facts = self.run.scratch.get("facts", [])
        if isinstance(answer, PageWithFacts):
            facts = facts + self._learn(desk, task, answer.facts)
        # The links get the page marked stale when one of its facts is replaced.
        if links := as_links([desk.id_of(p) for p in dict.fromkeys(facts) if desk.exists(p)]):
            page_edits.add_to_list(desk, page, "facts", links)
        carry_date(desk, day_of(desk.note(source)), [page])
        self.run.answer = desk.id_of(page)

    def ask_notes(self, desk: Desk, task: Task) -> Asking:
        """Show one part of a long conversation, to be boiled down."""
        start, end = task.data["span"]
        part = self.run.scratch["text"][start:end]
        about = f"part {len(self.run.scratch['notes']) + 1}"
        return self._asking(desk, task, about, {"part of a conversation": part}, part)

    def take_notes(self, desk: Desk, task: Task, answer: Notes) -> None:
        """Keep a part's main points for the next round, and learn any facts."""
        points = "\n".join(f"- {line(point)}" for point in answer.notes)
        if size_of(points) > self.room // 4:
            raise Rejected(f"The notes must be under {self.room // 4} bytes in all.")
        # They are the next question's material, and so would vouch for themselves.
        check_grounded(points, self.run.scratch["text"])
        if isinstance(answer, NotesWithFacts):
            self.run.scratch.setdefault("facts", []).extend(self._learn(desk, task, answer.facts))
        self.run.scratch["notes"].append(points)

    def _takes_facts(self, task: Task) -> bool:
        """Whether a task yields facts: only from the conversation itself, never a summary."""
        return bool(self["steps"]) and not task.data.get("rounds")

    def _asking(
        self, desk: Desk, task: Task, about: str, material: dict[str, str], text: str
    ) -> Asking:
        if not self._takes_facts(task):
            return Asking(about, material)
        task.data["known"] = known = known_facts(desk, text)
        if known:
            material["known facts"] = show_known(desk, known, self.room // 6)
        return Asking(about, material, also="facts")

    def _learn(self, desk: Desk, task: Task, claims: list[Claim]) -> list[str]:
        """Learn claims, and return their paths. The last try drops a bad one to save the rest."""
        source, steps = task.data["source"], self._new_steps
        note, paths = desk.note(source), []
        when = note.get_text("ended") or self.run.started
        for claim in claims:
            try:
                evidence = evidence_in(steps, claim.text, claim.quote, when)
                check_figures(claim.text, f"{_days(note)}\n{note.body}")
                if path := learn_fact(desk, claim, evidence, source, task.data["known"]):
                    paths.append(path)
            except Rejected as rejection:
                if len(self.run.rejections) < ATTEMPTS - 1:
                    raise
                self.run.notes.append(f"A fact was left out: {rejection}")
        return paths

    @cached_property
    def _steps(self) -> list[Step]:
        try:
            return [Step(**record) for record in self["steps"] or ()]
        except TypeError as error:
            raise InvalidInput("`steps` are not a conversation's.", "Leave them out.") from error

    @property
    def _new_steps(self) -> list[Step]:
        return self._steps[self.run.scratch.get("read", 0) :]


def _days(source: Note) -> str:
    return days_between(source.get_text("started"), day_of(source)) or "unknown"


def _demoted(body: str) -> str:
    note = Note(f"\n{body}")
    starts = [h.start for h in note.outline.headings if h.level < 6 and note.text[h.start] == "#"]
    return splice.replace_spans(note, [(start, start, "#") for start in starts]).text
