"""Starting jobs, answering their questions, and applying their plans."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from lorewell import clock
from lorewell.base.opened import wiki_of
from lorewell.errors import Conflict, InvalidInput, LorewellError, Refused, storage_errors
from lorewell.jobs import runs
from lorewell.jobs.engine import Engine
from lorewell.jobs.instructions import Override, read_override
from lorewell.jobs.job import job_named
from lorewell.jobs.plan_review import review_plan
from lorewell.jobs.plans import diff_of
from lorewell.jobs.question_size import MATERIAL_BYTES, scale_of
from lorewell.jobs.restaging import restager
from lorewell.jobs.roster import JOBS, entry_of
from lorewell.jobs.runs import ENDED, Estimate, Question, Run, RunFolder, Usage
from lorewell.models.language import open_provider
from lorewell.models.model import NO_MODEL
from lorewell.processes import detach
from lorewell.store.actor import acting_as
from lorewell.store.homes import Homes, can_be_project, find_project, in_main_checkout
from lorewell.store.runs import new_run
from lorewell.store.settings import Settings
from lorewell.wiki.wiki import Wiki
from lorewell.workspace.locations import Location
from lorewell.workspace.named_bases import NamedBases, NameOrPath

_ROOMS = range(200, 1_000_001)


@dataclass(frozen=True)
class JobStatus:
    """Where a job stands. While `question` is set, `answer` carries it on."""

    run: str
    job: str
    status: str
    done: bool
    bases: list[str]
    started: str
    model: str | None
    question: Question | None
    rejected: str | None  # why the last answer was sent back
    left: int
    answer: str | None
    actions: list[str]
    skipped: list[str]
    notes: list[str]
    usage: Usage
    ops: dict[str, str]
    diff: str
    error: dict[str, Any] | None
    version: str | None = None  # of the plan in `diff`, for `apply` to expect
    outdated: list[str] = field(default_factory=list)  # what a plan would leave out by now, and why
    estimate: Estimate | None = None
    material_bytes: int | None = None  # the size of its questions, if the caller chose one
    news: list[str] = field(default_factory=list)  # the cost at first, then the latest `notes`
    citations: list[dict[str, Any]] = field(default_factory=list)  # `id`, `quote` and `page`


class Jobs:
    def __init__(self, workspace: NamedBases):
        self._workspace = workspace
        self._homes = workspace.settings().homes

    def start(
        self,
        job: str,
        base: NameOrPath | Location | list[Location] | None = None,
        *,
        apply: bool = False,
        model: str | None = None,
        background: bool = False,
        max_calls: int | None = None,
        max_tokens: int | None = None,
        material_bytes: int | None = None,
        announce: Callable[[str], None] | None = None,
        **options: Any,
    ) -> JobStatus:
        """Run a job with the provider, or up to its first question if there is none.

        `dream` takes a list of bases, by default the attached ones. `again` asks about unchanged
        material too, and the other options are the job's own. `material_bytes` is the size of a
        question. `announce` is told the cost before a provider that the caller waits for is asked.
        """
        known, settings = [*entry_of(job).defaults, "again"], self._workspace.settings()
        options = {name: value for name, value in options.items() if value is not None}
        if unknown := options.keys() - {*known, *job_named(job).own_options, "reason"}:
            hint = f"It takes {', '.join(known)}."
            raise InvalidInput(f"{job} has no option {min(unknown)!r}.", hint)
        room = MATERIAL_BYTES if material_bytes is None else material_bytes
        if room not in _ROOMS:
            raise InvalidInput(
                f"A question can't hold {room!r} bytes of material.",
                f"Give from {_ROOMS[0]} to {_ROOMS[-1]:,}. The default is {MATERIAL_BYTES:,}.",
            )
        model = model or self.provider_for(job) or NO_MODEL
        if model != NO_MODEL:
            open_provider(model)  # a wrong name should fail before anything is done
        places = self._places(job, base)
        here = settings.checkout or self._workspace.cwd
        project = settings.project or in_main_checkout(here)
        run = Run(
            id=new_run(job),
            job=job,
            bases={place.path: place.name for place in places},
            options=options,
            cwd=str(project),
            worktree="" if here == project else str(here),
            started=clock.timestamp(),
            model=None if model == NO_MODEL else model,
            apply=apply,
            room=room,
            has_chosen_room=material_bytes is not None,
            max_calls=max_calls or settings["jobs.max_calls"],
            max_tokens=max_tokens or settings["jobs.max_tokens"] * scale_of(room),
            as_agent=self._workspace.actor.is_agent,
        )
        if job == "wrap-up" and apply:
            fixed = self._workspace.open(places[0]).wrap_up(fix=True, run=run.id).fixed
            run.actions += [f"Fix {finding.kind} in {finding.page}" for finding in fixed]
        folder = RunFolder(self._homes, run.id)
        with storage_errors():
            runs.forget_old_runs(self._homes)
            if not options.get("again"):
                run.scratch["earlier"] = runs.earlier_answers(self._homes, run)
            self._engine(folder, run).begin()
            if options.get("estimate"):  # it is no run, so it isn't saved
                status, notices = self._status(run, folder), run.notes + run.describe_cost()
                return replace(
                    status, run="", status="estimated", done=True, notes=notices, news=[]
                )
            folder.save(run)
        if announce and run.model and not background:
            for cost in run.describe_cost():
                announce(cost)
        return self.resume(run.id, background=background)

    def provider_for(self, job: str) -> str | None:
        """The provider that would answer a job's questions, if there is one."""
        settings = self._workspace.settings()
        model = read_override(settings, job).model or settings["provider"]
        return None if model == NO_MODEL else model

    def resume(self, run: str, *, model: str | None = None, background: bool = False) -> JobStatus:
        """Carry on a job that failed, was killed or is waiting. `none` hands it to the caller."""
        with self._holding(run) as engine:
            state = engine.run
            if model:
                state.model = None if model == NO_MODEL else model
            if state.is_applying:
                engine.apply()
            elif state.state in ENDED:
                pass
            elif state.model is None:
                state.state, state.error = "waiting", None
                engine.advance()
            # Another process wouldn't find the run of a peer that lives in a server.
            elif background and self._homes == Homes.find():
                open_provider(state.model)
                state.state, state.error = "running", None
                # That process would name the machine's owner, who isn't the caller.
                state.as_agent |= self._workspace.actor.is_remote
                folder = RunFolder(self._homes, run)
                folder.save(state)
                folder.record_launch()
                self._launch(folder, state)
            else:
                try:
                    engine.drive(open_provider(state.model))
                except LorewellError as error:
                    engine.fail(error)
        return self.show(run)

    def next(self, run: str) -> JobStatus:
        """The question that waits. A job that its provider has left passes to the caller."""
        status = self.show(run)
        is_stuck = status.status in ("failed", "interrupted")
        is_due = is_stuck or (status.status == "waiting" and not status.question)
        return self.resume(run, model=NO_MODEL) if is_due else status

    def answer(
        self, run: str, answer: Any, *, question: str | None = None, skip: bool = False
    ) -> JobStatus:
        """Answer with JSON, as text or data. `question`, its id, guards against answering twice."""
        with self._holding(run) as engine:
            asked = engine.run.question
            if asked is None or question not in (None, asked.id):
                raise Conflict(
                    f"The job {run} is not waiting for that answer; it is {engine.run.state}.",
                    "`jobs next` shows where it stands.",
                    code="no_question",
                )
            engine.run.state, engine.run.model, engine.run.error = "waiting", None, None
            engine.run.notes_told = len(engine.run.notes)
            if skip:
                engine.skip("skipped by the caller.")
                engine.advance()
            else:
                engine.answer(answer)
        return self.show(run)

    def apply(self, run: str, *, expect: str | None = None) -> JobStatus:
        """Apply a dry run's plan, with no further question.

        With `expect`, a `version` from `show`, it applies just what was shown or raises. Without,
        it applies the steps that still hold, and sets `error` if there were others.
        """
        with self._holding(run) as engine:
            if engine.run.state != "planned" and not engine.run.is_applying:
                raise Refused(
                    f"The job {run} has no plan to apply; it is {engine.run.state}.",
                    "`jobs next` carries on a job, and `undo` takes back one that is done.",
                    code="no_plan",
                )
            if engine.run.is_applying:
                engine.apply()
            else:
                engine.apply_plan(expect)
        return self.show(run)

    def cancel(self, run: str) -> JobStatus:
        """Stop a job or drop its plan. It will have changed nothing."""
        if self.show(run).status == "done":
            raise Refused(
                f"The job {run} is done.", f"Take it back with `lorewell undo BASE {run}`."
            )
        if RunFolder(self._homes, run).load().is_applying:
            raise Refused(
                f"The job {run} has begun to apply its changes.",
                f"`lorewell jobs resume {run}` finishes that, and `undo` then takes it back.",
            )
        with storage_errors():
            RunFolder(self._homes, run).cancel()
        return self.show(run)

    def show(self, run: str) -> JobStatus:
        """Where a job stands. A plan is shown as it would apply now."""
        folder = RunFolder(self._homes, run)
        with storage_errors():
            state = folder.load()
            steps, status = folder.steps(state), self._status(state, folder)
            if state.state in ("done", "cancelled") or state.is_applying:
                kept = [step for number, step in enumerate(steps) if number not in state.left_out]
                return replace(status, diff=diff_of(state, kept))
            restage = restager(state, self._override(state))
            review = review_plan(state, steps, {}, restage)
            if state.state == "planned":
                with suppress(LorewellError):  # the plan for a base that is gone can still be read
                    review = review_plan(state, steps, self._wikis(state), restage)
            return replace(
                status,
                diff=diff_of(state, review.steps),
                actions=review.actions,
                version=review.version,
                outdated=review.outdated,
            )

    def all(self, limit: int = 50) -> list[JobStatus]:
        """The latest jobs, without their diffs."""
        with storage_errors():
            folders = runs.run_folders(self._homes)[:limit]
            return [self._status(folder.load(), folder) for folder in folders]

    def unfinished(self, project: Path) -> list[JobStatus]:
        """The jobs of a project that have not ended."""
        with storage_errors():
            found = runs.unfinished_runs(self._homes, project)
            return [self._status(run, RunFolder(self._homes, run.id)) for run in found]

    def paths_of(self, run: str) -> list[str]:
        """The bases that a job works on."""
        return list(RunFolder(self._homes, run).load().bases)

    def is_within(self, run: str, paths: Collection[str], *, dreams: bool) -> bool:
        """Whether a caller who has only these bases may see a job. A dream quotes conversations."""
        state = RunFolder(self._homes, run).load()
        entry = JOBS[state.job]
        worked_on = list(state.bases)[1:] if entry.report_base else state.bases
        return (dreams or not entry.reads_conversations) and {*worked_on} <= {*paths}

    def _places(
        self, job: str, base: NameOrPath | Location | list[Location] | None
    ) -> list[Location]:
        """The bases that a job works on, after the one for its reports if it has such."""
        workspace, name = self._workspace, JOBS[job].report_base
        if name is None:
            if base is None or isinstance(base, list):
                raise InvalidInput(f"{job} works on one base.", "Name it.")
            return [workspace.locate(base)]
        chosen = workspace.attached() if base is None else base
        places = chosen if isinstance(chosen, list) else [workspace.locate(chosen)]
        if not any(place.name == name for place in workspace.bases()):
            in_project = bool(find_project(workspace.cwd)) or can_be_project(workspace.cwd)
            workspace.new(name, project=in_project, topic=f"What each {job} did")
        reports = workspace.locate(name)
        return [reports, *(p for p in places if p.path != reports.path and p.root.is_dir())]

    def _launch(self, folder: RunFolder, run: Run) -> None:
        """Have a run carried on in the background."""
        detach(["jobs", "resume", run.id], Path(run.cwd), folder.path / "log")

    def _wikis(self, run: Run) -> dict[str, Wiki]:
        return {path: wiki_of(self._workspace.open(Path(path))) for path in run.bases}

    def _override(self, run: Run) -> Override:
        settings = Settings(self._homes, find_project(Path(run.cwd)), Path(run.cwd))
        return read_override(settings, run.job)

    def _engine(self, folder: RunFolder, run: Run) -> Engine:
        wikis, progress = self._wikis(run), self._workspace.progress
        return Engine(folder, run, job_named(run.job), wikis, self._override(run), progress)

    @contextmanager
    def _holding(self, run: str) -> Iterator[Engine]:
        folder = RunFolder(self._homes, run)
        folder.load()
        with storage_errors(), folder.held():
            state = folder.load()
            # It stays the agent's work, whoever answers it or applies its plan.
            with acting_as(self._workspace.actor.as_agent()) if state.as_agent else nullcontext():
                yield self._engine(folder, state)

    def _status(self, run: Run, folder: RunFolder) -> JobStatus:
        state = "running" if run.is_applying else run.state
        cost = [] if run.usage.calls else run.describe_cost()
        is_dead = state == "running" and not folder.is_alive()
        return JobStatus(
            run=run.id,
            job=run.job,
            status="interrupted" if is_dead else state,
            done=state in ENDED,
            bases=list(run.bases.values()),
            started=run.started,
            model=run.model,
            question=run.question if run.state == "waiting" else None,
            rejected=run.rejections[-1] if run.rejections else None,
            left=len(run.queue),
            answer=run.answer,
            citations=run.citations,
            actions=run.actions,
            skipped=run.skipped,
            notes=run.notes,
            usage=run.usage,
            ops=run.ops,
            diff="",
            error=run.error,
            estimate=run.estimate,
            news=[] if state in ENDED else cost + run.notes[run.notes_told :],
            material_bytes=run.room if run.has_chosen_room else None,
        )
