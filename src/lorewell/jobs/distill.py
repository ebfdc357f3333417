"""`distill`: trajectories become cases, and what they teach becomes skills."""

from pydantic import Field

from lorewell.capture.source_list import list_sources
from lorewell.jobs import page_edits
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.job import Answer, Asking, Job
from lorewell.jobs.model_text import Line, Paragraphs
from lorewell.jobs.page_edits import link
from lorewell.jobs.question_size import cut, excerpt, numbered, size_of
from lorewell.jobs.runs import Task
from lorewell.notes.claims import normalised
from lorewell.store.layout import alias_of


class Case(Answer):
    title: Line = Field(min_length=1, max_length=120)
    task: Paragraphs = Field(min_length=1)
    approach: Paragraphs = Field(min_length=1)
    outcome: Paragraphs = Field(min_length=1)


class Skill(Answer):
    page: str | None = Field(None, description="An existing skill to add to.")
    title: Line = Field(min_length=1, max_length=120)
    when: Line = Field(description="When to use it, in one line.")
    steps: list[Line] = Field(max_length=15)
    pitfalls: list[Line] = Field([], max_length=8)


class Distilled(Answer):
    case: Case
    skill: Skill | None


class Distill(Job):
    name = "distill"
    powers = frozenset({"create page", "edit page"})
    answers = {"trajectory": Distilled}

    def tasks(self) -> list[Task]:
        desk = self.desk_of(self.base)
        pending = list_sources(desk.wiki, pending=True, type="trajectory")
        return [Task("trajectory", self.base, {"path": desk.layout.path_of(s.id)}) for s in pending]

    def ask_trajectory(self, desk: Desk, task: Task) -> Asking | None:
        """Show a trajectory, with the skills that it may add to."""
        path, room = task.data["path"], self.room * 2 // 3
        note = desk.note(path)
        text = note.body
        if size_of(text) > room:  # how it ended matters as much as how it began
            text = f"{cut(text, room // 2)}\n{cut(text[::-1], room // 2)[::-1]}"
        about = filter(None, [desk.title(path)[:100], note.get_text("outcome")[:100]])
        material = {f"trajectory {', '.join(about)}": text}
        found = desk.find(f"{desk.title(path)} {note.body[:1000]}", 20)
        for skill in [p for p in found if desk.note(p).get_text("type") == "skill"][:3]:
            shown = excerpt(desk.note(skill), text, self.room // 10)
            material[f"skill {desk.id_of(skill)}"] = shown
        return Asking(desk.id_of(path), material) if text.strip() else None

    def take_trajectory(self, desk: Desk, task: Task, answer: Distilled) -> None:
        """Write the case, and make or extend the skill that it teaches."""
        source, case, skill = task.data["path"], answer.case, answer.skill
        cited = [f"sources/{alias_of(source)}"]
        meta = {"type": "case", "sources": cited, "trajectory_id": alias_of(source)}
        meta["outcome"] = desk.note(source).get_text("outcome")
        parts = ["## Task", case.task, "## Approach", case.approach, "## Outcome", case.outcome]
        body = "\n\n".join([*parts, f"The steps are in {link(desk, source)}."])
        case_page = page_edits.create_page(desk, "cases/", case.title, meta, body)
        if skill is None:
            return
        if skill.page:
            page = desk.require(skill.page)
            if desk.note(page).get_text("type") != "skill":
                raise Rejected(f"{skill.page} is not a skill.")
            desk.actions.append(f"Extend {desk.id_of(page)}")
            _add_items(desk, page, skill.steps, "Variations")
        elif skill.steps and skill.when:
            page_edits.refuse_twin(desk, skill.title)
            steps = numbered(skill.steps)
            body = f"## When to use it\n\n{skill.when}\n\n## Procedure\n\n{steps}"
            meta = {"type": "skill", "topic": skill.when[:200]}
            page = page_edits.create_page(desk, "skills/", skill.title, meta, body)
        else:
            raise Rejected("A new skill needs `when` and `steps`.")
        _add_items(desk, page, skill.pitfalls, "Pitfalls")
        page_edits.add_text(desk, page, f"- {link(desk, case_page)}", "Cases")
        page_edits.add_text(desk, case_page, f"It is an instance of {link(desk, page)}.")
        for key in ("sources", "trajectories"):
            page_edits.add_to_list(desk, page, key, cited)


def _add_items(desk: Desk, page: str, items: list[str], heading: str) -> None:
    for item in items:
        if normalised(item) not in normalised(desk.note(page).body):
            page_edits.add_text(desk, page, f"- {item}", heading)
