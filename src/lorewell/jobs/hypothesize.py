"""`hypothesize`: predictions that could be proved wrong. Most syntheses yield none."""

from collections.abc import Iterator

from pydantic import Field

from lorewell.facts.retraction import resting_on
from lorewell.jobs import derived_facts
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.job import Answer, Asking, Job
from lorewell.jobs.model_text import Line, line
from lorewell.jobs.runs import Task
from lorewell.notes.claims import normalised

_MOST_GROUNDS = 10


class Hypothesis(Answer):
    prediction: Line = Field(min_length=1, max_length=600)
    reasoning: str = Field(min_length=1, max_length=1000)
    gaps: str = Field(max_length=600)
    falsified_if: str = Field(min_length=10, max_length=600, description="What could be observed.")
    confidence: float = Field(ge=0, le=0.8)


class Guess(Answer):
    hypothesis: Hypothesis | None


class Hypothesize(Job):
    name = "hypothesize"
    powers = frozenset({"create fact", "edit fact"})
    answers = {"synthesis": Guess, "bridge": Guess}

    def tasks(self) -> Iterator[Task]:
        desk = self.desk_of(self.base)
        rows = derived_facts.rows_in_scope(self, type="synthesis")
        for entry in self.unseen(self.base, sorted(desk.catalog.entries_by_row(rows).values())):
            yield Task("synthesis", self.base, {"paths": [entry.path]}, {entry.path: ""})
        yield from derived_facts.bridge_tasks(self)

    def ask_synthesis(self, desk: Desk, task: Task) -> Asking | None:
        """Show a synthesis with the facts that it rests on."""
        (path,) = task.data["paths"]
        cited = derived_facts.cited_facts(desk, path)
        grounds = [p for p in cited if derived_facts.is_evidence(desk, p)][:_MOST_GROUNDS]
        material = derived_facts.show_facts(desk, [path, *grounds], self.room)
        return Asking(desk.id_of(path), material) if desk.exists(path) else None

    def take_synthesis(self, desk: Desk, task: Task, answer: Guess) -> None:
        """Store the hypothesis, if there is one."""
        if answer.hypothesis:
            _store(desk, answer.hypothesis, task.data["paths"], "authored")

    def ask_bridge(self, desk: Desk, task: Task) -> Asking | None:
        """Show a bridge's facts if something is built on them, as only then do premises matter."""
        paths = list(filter(desk.exists, task.data["paths"]))
        resting = (entry for path in paths for entry in resting_on(desk.staging, path))
        if len(paths) < 2 or not any(entry.kind == "fact" for entry in resting):
            return None
        task.data["paths"], tag = paths, task.data["tag"]
        return Asking(tag, {"shared": tag, **derived_facts.show_facts(desk, paths, self.room)})

    def take_bridge(self, desk: Desk, task: Task, answer: Guess) -> None:
        """Store the hypothesis as a discovery, if there is one and it is sure enough."""
        if answer.hypothesis and answer.hypothesis.confidence < derived_facts.LEAST_DISCOVERED:
            raise Rejected("A discovery needs a confidence from 0.5. Otherwise give null.")
        if answer.hypothesis:
            _store(desk, answer.hypothesis, task.data["paths"], "discovered")


def _store(desk: Desk, guess: Hypothesis, grounds: list[str], origin: str) -> None:
    if normalised(guess.falsified_if) == normalised(guess.prediction):
        raise Rejected("`falsified_if` must name an observation that would prove it wrong.")
    fields = {"type": "hypothesis", "origin": origin, "confidence": guess.confidence}
    path = derived_facts.derive(desk, guess.prediction, grounds, **fields)
    # The body stays one claim, so that a later observation can bear it out.
    details = {key: line(getattr(guess, key)) for key in ("reasoning", "gaps", "falsified_if")}
    desk.staging.set(path, **details)
