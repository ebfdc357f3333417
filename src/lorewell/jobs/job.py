"""What a job is: the tasks that it starts with, and for each kind a question and its effect."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from lorewell.index.records import Entry
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.roster import JOBS, entry_of
from lorewell.jobs.runs import Run, Task
from lorewell.jobs.seen import Seen

_LONGEST_ANSWER = 200_000


class Answer(BaseModel):
    model_config = ConfigDict(
        extra="forbid", str_strip_whitespace=True, str_max_length=12_000, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        """Take null or "" in an optional field as left out, since the schema asks for them all."""
        if not isinstance(given, dict):
            return given
        optional = [name for name, field in cls.model_fields.items() if not field.is_required()]
        return {k: v for k, v in given.items() if not (k in optional and v in (None, ""))}


@dataclass(frozen=True)
class Asking:
    """`about` names the material in reports, and `material` has its pieces by label.

    `also` names a further section of the job's instructions.
    """

    about: str
    material: dict[str, str]
    also: str = ""


class Job:
    """A task of the kind K is handled by two methods.

    `ask_K(desk, task)` gives an `Asking`, or the tasks to do instead. `take_K(desk, task, answer)`
    stages the changes, raises `Rejected` for a bad answer, and may give further tasks.
    """

    name: ClassVar[str]
    powers: ClassVar[frozenset[str]] = frozenset()  # such as "create page" or "delete fact"
    answers: ClassVar[dict[str, type[Answer]]]
    own_options: ClassVar[tuple[str, ...]] = ()  # beyond those in the roster, for Lorewell itself

    def __init__(self, run: Run, desk_of: Callable[[str], Desk]):
        self.run = run
        self.room = run.room
        self.base = next(iter(run.bases))
        self.desk_of = desk_of
        self.seen = cache(self._seen)

    def __getitem__(self, option: str) -> Any:
        return self.run.options.get(option, JOBS[self.name].defaults.get(option))

    def tasks(self) -> Iterable[Task]:
        raise NotImplementedError

    def closing_task(self) -> Task | None:
        """One that asks nothing, and is done last even if a cap cuts the run short."""
        return None

    def powers_in(self, base: str, task: Task) -> frozenset[str]:
        return self.powers

    def answer_to(self, task: Task) -> type[Answer]:
        return self.answers[task.kind]

    def shown_earlier(self, task: Task) -> str:
        """The material of a task's earlier questions, on which its answer may draw too."""
        return ""

    def rests_on(self, task: Task, written: Collection[str]) -> set[str]:
        """The files whose change outdates an answer: those of its task, and those that it writes.

        The rest of a question is context, and an answer's links and quotations are checked anyway.
        """
        return {*_strings_in(task.data), *task.marks, *written}

    def unseen(self, base: str, entries: Iterable[Entry]) -> list[Entry]:
        seen, versions = self.seen(base), self.desk_of(base).catalog.versions()
        return [entry for entry in entries if seen.get(entry.path) != versions.get(entry.path)]

    def _seen(self, base: str) -> dict[str, Any]:
        is_afresh = self.run.options.get("again")
        return {} if is_afresh else Seen(self.desk_of(base).wiki, self.name).marks()


def job_named(name: str) -> type[Job]:
    """Load the class of a job in the roster."""
    entry_of(name)
    module = import_module(f"lorewell.jobs.{name.replace('-', '_')}")
    job: type[Job] = getattr(module, name.title().replace("-", ""))
    return job


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(item)


def schema_of(shape: type[Answer]) -> dict[str, Any]:
    """An answer's JSON Schema: self-contained and short, since it is read with every question.

    It requires every field, as OpenAI's strict mode demands. `parse_answer` asks for less.
    """
    schema = shape.model_json_schema()
    definitions = schema.pop("$defs", {})

    def compact(node: Any, is_names: bool = False) -> Any:
        if isinstance(node, list):
            return list(map(compact, node))
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return compact(definitions[node["$ref"].rpartition("/")[2]])
        if "properties" in node and not is_names:
            node = node | {"required": [*node["properties"]]}
        noise = () if is_names else ("title", "default")
        return {
            key: compact(value, key == "properties" and not is_names)
            for key, value in node.items()
            if key not in noise and (key, value) != ("maxLength", 12_000)
        }

    result: dict[str, Any] = compact(schema)
    return result


def parse_answer(shape: type[Answer], given: Any) -> Answer:
    """Models wrap JSON in prose and fences, so the first object in a text is taken."""
    try:
        text = given if isinstance(given, str) else json.dumps(given)
        text = text[:_LONGEST_ANSWER].rpartition("</think>")[2]
        value, _ = json.JSONDecoder(strict=False).raw_decode(text, max(text.find("{"), 0))
        if "\\u0000" in json.dumps(value):
            raise ValueError("it holds a NUL character")
        if isinstance(value, dict) and value.keys() == {"id", "answer"}:
            value = value["answer"]
        return shape.model_validate(value)
    except ValidationError as error:
        problems = [
            f"{'.'.join(map(str, e['loc']))[:80]}: {e['msg'].removeprefix('Value error, ')}"
            for e in error.errors()
        ]
        raise Rejected(f"The answer doesn't fit the schema. {'; '.join(problems[:5])}.") from error
    except (ValueError, TypeError, RecursionError) as error:
        raise Rejected(f"The answer is not one JSON object ({error}).") from error
