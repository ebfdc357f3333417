"""Carrying a run on: building each question, checking each answer, and applying the result."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Set
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lorewell.errors import InvalidInput, LimitExceeded, LorewellError, Refused
from lorewell.jobs import rules
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.instructions import Override, compose
from lorewell.jobs.job import Asking, Job, parse_answer, schema_of
from lorewell.jobs.plan_review import check_applicable, partly_applied, review_plan
from lorewell.jobs.plans import apply_in, fold_in, plan_of, report_left_out
from lorewell.jobs.restaging import restager
from lorewell.jobs.retracted_material import with_retractions
from lorewell.jobs.runs import ENDED, JobStep, Question, Run, RunFolder, Task
from lorewell.models.provider import Provider, ProviderError
from lorewell.plurals import plural
from lorewell.progress import Progress
from lorewell.store.files import blob_hash
from lorewell.token_counts import estimate_tokens
from lorewell.wiki.wiki import Wiki

ATTEMPTS = 3
_SENT_BACK = "\n\nYour last answer was refused: "
_LONGEST_REASON = 600
_REUSED = "The last plan's answers were used where nothing has changed; `--again` asks afresh."


class _Outdated(Rejected):
    def __init__(self, paths: Set[str]):
        super().__init__("The material has changed.")
        self.paths = paths


@dataclass
class Engine:
    """Carries one run on. The caller holds its folder; no base is locked while a model thinks."""

    _folder: RunFolder
    run: Run
    _job_type: type[Job]
    _wikis: dict[str, Wiki]
    _override: Override
    _progress: Progress

    def __post_init__(self) -> None:
        self._planned = plan_of(self._folder.steps(self.run))
        self._desks: dict[str, Desk] = {}
        self._job = self._job_type(self.run, self._desk, self._override)

    def begin(self) -> None:
        """Queue the job's first tasks."""
        with self._at_desks():
            self.run.queue = list(self._job.tasks())
        self.run.scratch["tasks"] = len(self.run.queue)

    def advance(self) -> None:
        """Go on until there is a question, or the run has ended."""
        run = self.run
        while run.question is None and run.state not in ENDED:
            if self._folder.is_cancelled:
                run.state = "cancelled"
            elif run.queue:
                self._prepare(run.queue[0])
            else:
                self._end()
        self._folder.save(run)

    def answer(self, given: Any, tokens: tuple[int, int] | None = None) -> None:
        """Take the answer to the open question or send it back, and go on to the next."""
        run, question = self.run, self.run.question
        assert question is not None
        task, usage = run.queue[0], run.usage
        used = tokens or (estimate_tokens(question.prompt), estimate_tokens(ascii(given)))
        usage.calls += 1
        usage.input_tokens += used[0]
        usage.output_tokens += used[1]
        changed: set[str] = set()
        try:
            with self._at_desks():
                changed = self._changed_since_asked(task)
                if self._job.can_restage:
                    changed &= self._job.rests_on(task, ())
                self._take(task, question, given, changed)
        except Rejected as rejection:
            if changed:  # the fault may not be the answer's, and the question is out of date
                run.question = None
                paths = rejection.paths if isinstance(rejection, _Outdated) else changed
                names = ", ".join(map(self._wikis[task.base].layout.id_of, sorted(paths)[:5]))
                run.notes.append(f"{names} changed meanwhile, so {run.about} was asked again.")
            else:
                self._send_back(question, str(rejection)[:_LONGEST_REASON])
        self.advance()

    def skip(self, why: str) -> None:
        """Give up the current task, which a later run may try again."""
        run = self.run
        task = run.queue.pop(0)
        run.skipped.append(f"{run.about}: {why}")
        run.open_marks += task.marks
        run.question, run.rejections = None, []

    def drive(self, provider: Provider) -> None:
        """Let a provider answer to the end. If it fails, the run keeps its question."""
        run = self.run
        run.state, run.error = "running", None
        self.advance()
        while run.question:
            self._progress(run.job.capitalize(), run.usage.calls, run.usage.calls + len(run.queue))
            try:
                reply = provider.ask(run.question.prompt, run.question.schema)
            except ProviderError as error:
                self.fail(error)
                return
            if self._folder.is_cancelled:
                run.question = None
                self.advance()
            else:
                self.answer(reply.text, (reply.input_tokens, reply.output_tokens))

    def fail(self, error: LorewellError) -> None:
        """Save the run as failed, with how to resume it."""
        hint = f"{error.hint} Then `lorewell jobs resume {self.run.id}` goes on from here."
        self.run.state, self.run.error = "failed", error.to_json() | {"hint": hint}
        self._folder.save(self.run)

    def apply_plan(self, expect: str | None) -> None:
        """Apply a dry run's plan. Its bases stay locked from the check to the last commit."""
        run, steps = self.run, self._folder.steps(self.run)
        with self._at_desks(), ExitStack() as stack:
            for base in sorted({step.base for step in steps}, key=Path):
                stack.enter_context(self._wikis[base].store.locked())
            review = review_plan(run, steps, self._wikis, restager(run, self._override))
            check_applicable(run, review, expect)
            run.scratch["agreed to leave"] = len(review.outdated) if expect else 0
            self.apply()

    def apply(self) -> None:
        """Commit the run's steps, as one op in each base, and end the run."""
        run, steps = self.run, self._folder.steps(self.run)
        run.is_applying = True
        self._folder.save(run)
        with self._at_desks():
            # The first base holds the marks that depend on how it goes in the others.
            for base, wiki in reversed(self._wikis.items()):
                apply_in(wiki, run, base, steps, self._folder, restager(run, self._override))
        report_left_out(run, steps)
        if not run.apply and len(run.left_out) > run.scratch.get("agreed to leave", 0):
            run.error = partly_applied(run).to_json()
        run.scratch.pop("earlier", None)
        run.state, run.is_applying = "done", False
        self._folder.save(run)

    def _prepare(self, task: Task) -> None:
        run = self.run
        run.about = task.kind
        try:
            with self._at_desks():
                desk = self._desk(task.base)
                asking = getattr(self._job, f"ask_{task.kind}")(desk, task)
                if not isinstance(asking, Asking):
                    self._complete(task, lambda desk: asking, None)
                    return
                asking = with_retractions(desk, asking)
        except (Rejected, LimitExceeded, PermissionError) as error:
            self.skip(str(error))
            return
        kind = asking.kind or task.kind
        prompt = compose(run.job, kind, asking.material, self._override, asking.also)
        digest = hashlib.sha256(prompt.encode(errors="replace")).hexdigest()[:6]
        schema = schema_of(self._job.shape_of(task))
        question = Question(f"q{run.usage.calls + 1}-{digest}", prompt, schema)
        planned = self._planned.get(task.base, {})
        read = desk.transaction.originals.items()
        run.shown = {p: blob_hash(data) if data else None for p, data in read if p not in planned}
        run.about = asking.about
        if earlier := run.scratch.get("earlier", {}).get(_key_of(question)):
            with suppress(Rejected), self._at_desks():
                self._take(task, question, earlier["answer"])
                if _REUSED not in run.notes:
                    run.notes.append(_REUSED)
                return
        spent = run.usage.input_tokens + run.usage.output_tokens
        if run.usage.calls >= run.max_calls or spent + estimate_tokens(prompt) > run.max_tokens:
            self._cut_short()
        else:
            run.question = question

    def _take(
        self, task: Task, question: Question, given: Any, changed: Set[str] = frozenset()
    ) -> None:
        """Check an answer and stage it. `changed` has the files edited since the question."""
        run, steps = self.run, self.run.steps
        answer = parse_answer(self._job.shape_of(task), given)

        def refuse_if_outdated(written: Collection[str]) -> None:
            if changed and (paths := changed & self._job.rests_on(task, written)):
                raise _Outdated(paths)

        def stage(desk: Desk) -> list[Task] | None:
            refuse_if_outdated(())
            take = getattr(self._job, f"take_{task.kind}")
            following: list[Task] | None = take(desk, task, answer)
            refuse_if_outdated(desk.changes())
            return following

        values = answer.model_dump()
        origin = {"task": vars(task), "answer": values} if self._job.can_restage else None
        self._complete(task, stage, question, origin)
        proposes = run.steps > steps or any(isinstance(v, list) and v for v in values.values())
        record = {"answer": values, "proposes": proposes}
        run.scratch.setdefault("answers", {})[_key_of(question)] = record

    def _complete(
        self,
        task: Task,
        stage: Callable[[Desk], list[Task] | None],
        question: Question | None,
        origin: dict[str, Any] | None = None,
    ) -> None:
        run, desk = self.run, self._desk(task.base)
        try:
            following = stage(desk) or []
            # A refusal may repeat what was made up, so it is no part of the material.
            shown = question.prompt.partition(_SENT_BACK)[0] if question else None
            if shown is not None:
                shown += self._job.shown_earlier(task)
            powers = self._job.powers_in(task.base, task)
            rules.check_changes(desk, powers, self._override, shown)
        except (InvalidInput, Refused, LimitExceeded) as error:
            raise Rejected(str(error)) from error
        marks = {
            key: self._version(desk, key) if value == "" else value
            for key, value in task.marks.items()
        }
        run.done_marks.setdefault(task.base, {}).update(marks)
        if changes := desk.changes():
            where = f"{run.bases[task.base]}: " if len(run.bases) > 1 else ""
            actions = [where + action for action in desk.actions]
            step = JobStep(task.base, run.about, actions, marks, changes, origin)
            self._folder.add_step(run, step)
            fold_in(self._planned, step)
            run.actions += step.actions
        else:
            run.actions += desk.actions
        for each in following:
            each.marks = task.marks | each.marks
        run.queue[:1] = following
        run.notes += desk.notices
        run.question, run.rejections = None, []

    def _version(self, desk: Desk, path: str) -> str:
        desk.transaction.read(path)
        return blob_hash(desk.transaction.originals[path] or b"")

    def _send_back(self, question: Question, reason: str) -> None:
        run = self.run
        run.rejections.append(reason)
        if len(run.rejections) >= ATTEMPTS or run.usage.calls >= run.max_calls:
            self.skip(f"no acceptable answer. {reason}")
        else:
            prompt = question.prompt.partition(_SENT_BACK)[0] + _SENT_BACK + reason
            run.question = Question(question.id, prompt, question.schema)

    def _changed_since_asked(self, task: Task) -> set[str]:
        read = self._wikis[task.base].folder.read
        shown = self.run.shown.items()
        return {p for p, was in shown if (blob_hash(data) if (data := read(p)) else None) != was}

    def _cut_short(self) -> None:
        run = self.run
        for task in run.queue:
            run.open_marks += task.marks
        run.notes.append(
            f"The cap of {run.max_calls:,} calls or {run.max_tokens:,} tokens was reached, with "
            f"{plural(len(run.queue), 'task')} left. Another run goes on with those."
        )
        run.queue = []

    def _end(self) -> None:
        run = self.run
        if not run.scratch.get("is_closed"):
            run.scratch["is_closed"] = True
            run.queue = list(filter(None, [self._job.closing_task()]))
        elif run.apply or not run.steps:
            self.apply()
        else:
            run.state = "planned"

    def _desk(self, base: str) -> Desk:
        if base not in self._desks:
            self._desks[base] = Desk(self._wikis[base], self._planned.get(base, {}))
        return self._desks[base]

    @contextmanager
    def _at_desks(self) -> Iterator[None]:
        """Open the bases with fresh desks, which drops whatever a refused answer had staged."""
        self._desks = {}
        with ExitStack() as stack:
            for base in sorted(self._wikis, key=Path):
                stack.enter_context(self._wikis[base].store.call())
            yield


def _key_of(question: Question) -> str:
    return blob_hash(question.prompt.partition(_SENT_BACK)[0].encode(errors="replace"))
