"""A job's run as it is kept on disk, so that any process can carry it on."""

import base64
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from lorewell.errors import Conflict, NotFound
from lorewell.plurals import plural
from lorewell.store import files
from lorewell.store.homes import Homes

State = Literal["waiting", "running", "interrupted", "failed", "planned", "done", "cancelled"]
ENDED = ("planned", "done", "cancelled")
_KEPT_DAYS = 30
_LOOKED_AT = 100
_MANY_QUESTIONS = 10
_STARTING_SECONDS = 30


@dataclass
class Task:
    """Something to ask about. Once all tasks with a mark are done, later runs pass over it.

    A mark's key is a file's path, with the value "" for its final version, or any other key.
    """

    kind: str
    base: str
    data: dict[str, Any] = field(default_factory=dict)
    marks: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Question:
    id: str
    prompt: str
    schema: dict[str, Any]


@dataclass
class JobStep:
    """What one answer changes: all of it is applied, or none."""

    base: str
    about: str
    actions: list[str]
    marks: dict[str, Any]
    files: dict[str, tuple[bytes | None, bytes | None]]
    # The task and the answer, if the job can stage them again.
    origin: dict[str, Any] | None = None


@dataclass(frozen=True)
class Estimate:
    """What a run will cost at most, if no answer is sent back. The answers' tokens are a guess."""

    questions: int
    input_tokens: int
    output_tokens: int


@dataclass
class Usage:
    """What a run has spent. With no provider, tokens are estimated."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass
class Run:
    id: str
    job: str
    bases: dict[str, str]  # from path to name
    options: dict[str, Any]
    cwd: str
    started: str
    model: str | None
    apply: bool
    room: int  # the bytes of material in one question
    max_calls: int
    max_tokens: int
    as_agent: bool = False
    worktree: str = ""  # where it was started, if `cwd` is the main checkout's counterpart
    state: State = "waiting"
    queue: list[Task] = field(default_factory=list)
    question: Question | None = None
    about: str = ""
    shown: dict[str, str | None] = field(default_factory=dict)  # the versions that it was built on
    rejections: list[str] = field(default_factory=list)
    steps: int = 0
    left_out: list[int] = field(default_factory=list)  # the steps that were not applied
    done_marks: dict[str, dict[str, Any]] = field(default_factory=dict)
    open_marks: list[str] = field(default_factory=list)
    scratch: dict[str, Any] = field(default_factory=dict)  # the job's own
    usage: Usage = field(default_factory=Usage)
    actions: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    answer: str | None = None
    ops: dict[str, str] = field(default_factory=dict)
    is_applying: bool = False
    error: dict[str, Any] | None = None
    estimate: Estimate | None = None
    has_chosen_room: bool = False
    notes_told: int = 0  # how many there were when the last answer came
    citations: list[dict[str, Any]] = field(default_factory=list)  # the answer's, all checked

    def describe_cost(self) -> list[str]:
        """The estimate in words, if there is one and anything is to be asked."""
        cost = self.estimate
        if not (cost and cost.questions):
            return []
        text = (
            f"This takes up to {plural(cost.questions, 'question')}: about {cost.input_tokens:,} "
            f"tokens to read, and {cost.output_tokens:,} to answer."
        )
        tokens = cost.input_tokens + cost.output_tokens
        if cost.questions > self.max_calls or tokens > self.max_tokens:
            text += f" Each run stops at {self.max_calls:,} calls or {self.max_tokens:,} tokens."
        if cost.questions > _MANY_QUESTIONS and not self.has_chosen_room:
            text += " With a larger `material_bytes`, such as 40000, it takes fewer."
        return [text]


class RunFolder:
    def __init__(self, homes: Homes, run: str):
        self.path = homes.data / "jobs" / (run if re.fullmatch(r"\w[\w.-]*", run) else "-")
        self._id = run

    def load(self) -> Run:
        """Read the run, as cancelled if somebody has asked for that. Raises `NotFound`."""
        record = files.read_json(self.path / "run.json", {})
        if not record:
            raise NotFound(
                f"There is no job {self._id[:80]!r}.", "`jobs` lists them.", code="job_not_found"
            )
        known = {key: value for key, value in record.items() if key in Run.__dataclass_fields__}
        run = Run(**known)
        run.queue = [Task(**task) for task in record["queue"]]
        run.question = Question(**record["question"]) if record["question"] else None
        run.usage = Usage(**record["usage"])
        run.estimate = Estimate(**record["estimate"]) if record.get("estimate") else None
        if self.is_cancelled and run.state != "done" and not run.is_applying:
            run.state, run.question = "cancelled", None
        return run

    def save(self, run: Run) -> None:
        """Write the run's state. Its steps have files of their own."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        record = vars(run) | {"queue": list(map(vars, run.queue)), "usage": vars(run.usage)}
        record["question"] = asdict(run.question) if run.question else None
        record["estimate"] = asdict(run.estimate) if run.estimate else None
        files.write_json(self.path / "run.json", record)

    def steps(self, run: Run) -> list[JobStep]:
        """Read the steps of the run's plan."""
        steps = []
        for number in range(run.steps):
            record = files.read_json(self.path / f"step-{number}.json", {})
            changed = {p: (_bytes(old), _bytes(new)) for p, (old, new) in record["files"].items()}
            steps.append(JobStep(**record | {"files": changed}))
        return steps

    def add_step(self, run: Run, step: JobStep) -> None:
        """Write a step. It counts once the run is saved, so a crash only repeats the question."""
        self.write_step(run.steps, step)
        run.steps += 1

    def write_step(self, number: int, step: JobStep) -> None:
        """Write a step, in place of any of that number."""
        changed = {path: list(map(_text, sides)) for path, sides in step.files.items()}
        files.write_json(self.path / f"step-{number}.json", vars(step) | {"files": changed})

    @property
    def is_cancelled(self) -> bool:
        return (self.path / "cancelled").exists()

    def cancel(self) -> None:
        """Ask whichever process has the run to stop it."""
        (self.path / "cancelled").touch()

    @contextmanager
    def held(self, seconds: float = 10) -> Iterator[None]:
        """Hold the run's lock. Raises `Conflict` if another process keeps it for `seconds`."""
        with files.try_locked(self.path / "lock", seconds=seconds) as is_ours:
            if not is_ours:
                raise Conflict(
                    f"The job {self._id} is running in another process.",
                    "Follow it with `jobs show`, or stop it with `jobs cancel`.",
                    code="job_running",
                )
            yield

    def record_launch(self) -> None:
        """Record that a process is being started to carry the run on."""
        (self.path / "launched").touch()

    def is_alive(self) -> bool:
        """Whether a process holds the run, or has only just been started to."""
        try:
            with self.held(0):
                launched, saved = (self.path / name for name in ("launched", "run.json"))
                since = launched.stat().st_mtime if launched.exists() else 0
                return since >= saved.stat().st_mtime and time.time() - since < _STARTING_SECONDS
        except Conflict:
            return True


def run_folders(homes: Homes) -> list[RunFolder]:
    """The folders of all runs, the latest to change first."""
    records = sorted(homes.data.glob("jobs/*/run.json"), key=lambda file: -file.stat().st_mtime)
    return [RunFolder(homes, record.parent.name) for record in records]


def unfinished_runs(homes: Homes, cwd: Path) -> list[Run]:
    """The runs that were started in a project, and have neither ended nor made their plan."""
    runs = (folder.load() for folder in run_folders(homes)[:_LOOKED_AT])
    return [run for run in runs if run.state not in ENDED and Path(run.cwd).is_relative_to(cwd)]


def earlier_answers(homes: Homes, run: Run) -> dict[str, Any]:
    """The answers behind the last plan, by question. Cancelling it refused what they proposed."""
    for folder in run_folders(homes):
        if folder.path.name.startswith(run.job) and (last := folder.load()).bases == run.bases:
            if last.state not in ("planned", "cancelled") or last.model != run.model:
                break
            answers = last.scratch.get("earlier", {}) | last.scratch.get("answers", {})
            is_open = last.state == "planned"
            return {key: each for key, each in answers.items() if is_open or not each["proposes"]}
    return {}


def forget_old_runs(homes: Homes) -> None:
    """Delete runs that ended long ago. Their changes stay in history, and can still be undone."""
    for folder in run_folders(homes):
        age = time.time() - (folder.path / "run.json").stat().st_mtime
        if age > _KEPT_DAYS * 86400 and folder.load().state in ("done", "cancelled"):
            shutil.rmtree(folder.path, ignore_errors=True)


def _text(data: bytes | None) -> str | None:
    return None if data is None else base64.b64encode(data).decode()


def _bytes(text: str | None) -> bytes | None:
    return None if text is None else base64.b64decode(text)
