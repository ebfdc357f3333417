"""`autolink --llm`: links where a page speaks of another in different words."""

from pydantic import Field

from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.job import Answer, Asking, Job
from lorewell.jobs.question_size import parts_of
from lorewell.jobs.runs import Task
from lorewell.notes.links import find_links
from lorewell.upkeep.autolink import link_phrase

_OFFERED = 12


class NewLink(Answer):
    phrase: str = Field(min_length=2, max_length=80, description="Exact words of the page.")
    page: str


class Links(Answer):
    links: list[NewLink] = Field(max_length=8)


class Autolink(Job):
    name = "autolink"
    powers = frozenset({"edit page"})
    answers = {"page": Links}

    def tasks(self) -> list[Task]:
        desk = self.desk_of(self.base)
        stubs = desk.catalog.rows_labelled("mark", ["stub"])
        pages = self.unseen(self.base, (e for e in desk.entries("page") if e.row not in stubs))
        return [Task("page", self.base, {"path": e.path, "part": 0}, {e.path: ""}) for e in pages]

    def ask_page(self, desk: Desk, task: Task) -> Asking | list[Task]:
        """Show one part of a page, with the pages like it that it doesn't link to."""
        path, note = task.data["path"], desk.note(task.data["path"])
        parts = parts_of(note.text, self.room * 2 // 3, note.body_start)
        if task.data["part"] >= len(parts):
            return []
        text, linked = note.text[slice(*parts[task.data["part"]])], _linked(desk, path)
        found = [p for p in desk.find(text, _OFFERED + len(linked)) if p not in linked][:_OFFERED]
        if not found:
            return [_next_part(task)]
        material = {
            f"page {desk.id_of(path)}": text,
            "other pages": desk.listing(found, self.room // 3),
        }
        return Asking(desk.id_of(path), material)

    def take_page(self, desk: Desk, task: Task, answer: Links) -> list[Task]:
        """Link the chosen phrases, and go on to the page's next part."""
        path = task.data["path"]
        for each in answer.links:
            target = desk.require(each.page)
            if target in _linked(desk, path):
                continue
            target_id = desk.id_of(target)
            names = desk.layout.page_names(target)
            note = link_phrase(desk.saved(path), each.phrase, target_id, names)
            if note is None:
                raise Rejected(
                    f"{each.phrase!r} is not in the page's prose, outside links and headings."
                )
            desk.transaction.write(path, note.form.encode_or_widen(note.text))
            desk.actions.append(f"Link {each.phrase!r} in {desk.id_of(path)} to {target_id}")
        return [_next_part(task)]


def _next_part(task: Task) -> Task:
    return Task("page", task.base, task.data | {"part": task.data["part"] + 1})


def _linked(desk: Desk, path: str) -> set[str | None]:
    return {path, *(desk.resolve(link.target, path) for link in find_links(desk.note(path)))}
