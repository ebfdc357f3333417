"""Staging an answer again, on pages that others have changed since it was given."""

from dataclasses import replace
from functools import partial

from lorewell.errors import InvalidInput, LimitExceeded, Refused
from lorewell.jobs import page_edits, rules
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.instructions import Override
from lorewell.jobs.job import job_named, parse_answer
from lorewell.jobs.plans import Restage
from lorewell.jobs.runs import JobStep, Run, Task
from lorewell.notes.note import Note


def restager(run: Run, override: Override) -> Restage:
    """What brings a run's steps up to date, if its job can."""
    return partial(_restage, run, override)


def _restage(run: Run, override: Override, desk: Desk, step: JobStep) -> JobStep:
    if step.origin is None:
        return step
    changed = {p: old for p, (old, _) in step.files.items() if desk.transaction.read(p) != old}
    if not (changed or _makes_a_twin(desk, step)):
        return step
    job, task = job_named(run.job)(run, lambda base: desk, override), Task(**step.origin["task"])
    job.check_restageable(desk, task, changed)
    desk.matcher.stop_models()  # the base may be locked; a later scan compares the new facts
    try:
        answer = parse_answer(job.shape_of(task), step.origin["answer"])
        getattr(job, f"take_{task.kind}")(desk, task, answer)
        rules.check_changes(desk, job.powers_in(step.base, task), override, None)
    except (InvalidInput, Refused, LimitExceeded) as error:
        raise Rejected(str(error)) from error
    return replace(step, actions=desk.actions, files=desk.changes())


def _makes_a_twin(desk: Desk, step: JobStep) -> bool:
    """Whether a step creates a page under a title that another page has taken since."""
    return any(
        page_edits.pages_called(desk, Note.from_bytes(new).title(""))
        for path, (old, new) in step.files.items()
        if old is None and new and desk.layout.kind_of(path) == "page"
    )
