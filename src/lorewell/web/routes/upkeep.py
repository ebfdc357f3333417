"""Lint, mechanical upkeep, jobs and the daemon."""

from enum import StrEnum
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import Field
from starlette.responses import Response

from lorewell.daemon.control import Daemon
from lorewell.errors import InvalidInput, NotFound, Refused
from lorewell.jobs.roster import JOBS, entry_of
from lorewell.mcp.option_fields import with_options
from lorewell.tasks import options_on, tasks_on
from lorewell.web.replies import Paging, reply
from lorewell.web.routes.common import AsOf, Body, Change, Opened, Performed, Who
from lorewell.web.site import Caller

router = APIRouter(prefix="/api", tags=["Upkeep and jobs"], route_class=Performed)
_OWN_JOBS = "These are the jobs of this server. Each of the others has its own."
TASKS = tasks_on("rest")
_AT_ONCE = ", ".join(name for name, task in TASKS.items() if not task.previews_on("rest"))
TaskName = StrEnum("TaskName", {name: name for name in TASKS})  # type: ignore[misc]


@with_options(options_on("rest"))
class Upkeep(Change):
    apply: bool = Field(False, description=f"Without it, all but {_AT_ONCE} only preview.")


@with_options(option for job in JOBS.values() for option in job.options)
class Starting(Body):
    job: str
    base: str | None = None
    apply: bool = False
    again: bool | None = None
    material_bytes: int | None = Field(None, description="The size of a question.")


class Answering(Body):
    answer: Any = None
    question: str | None = None
    skip: bool = False


class Acting(Body):
    expect: str | None = Field(None, description="For apply: the `version` that was reviewed.")
    use_provider: bool = Field(False, description="For resume: let the owner's provider answer.")


_NO_BODY = Acting(expect=None, use_provider=False)


@router.get("/bases/{base}/lint")
def lint(opened: Opened, paging: Paging, as_of: AsOf = None) -> Response:
    """What is wrong in the base."""
    return paging.of(opened.lint(as_of=as_of))


@router.post("/bases/{base}/upkeep/{task}")
def upkeep(who: Who, opened: Opened, task: TaskName, body: Upkeep) -> Response:
    """Upkeep with no model."""
    return reply(TASKS[task].perform("rest", opened, body.given(), who.open))


@router.get("/jobs")
def jobs(who: Who, paging: Paging) -> Response:
    """The latest jobs."""
    found = [job for job in who.workspace.jobs.all(100) if _is_visible(who, job.run)]
    return paging.of(found, notes=[_OWN_JOBS]) if who.site.shared else paging.of(found)


@router.get("/job-kinds")
def job_kinds(who: Who) -> Response:
    """The jobs that the caller may start, with their options, and whether a provider answers."""
    items = [
        {
            "job": job,
            "summary": entry.summary,
            "takes_base": not entry.report_base,
            "only_answers": entry.only_answers,
            "has_provider": who.workspace.jobs.provider_for(job) is not None,
            "options": [vars(option) | {"type": option.type.__name__} for option in entry.options],
        }
        for job, entry in JOBS.items()
        if who.may_write
        and not entry.follows_ingest
        and (who.runs_machine or not entry.reads_conversations)
    ]
    return reply({"items": items})


@router.post("/jobs")
def start(who: Who, body: Starting) -> Response:
    """Start a job: in the background with a provider, or up to its first question."""
    entry = entry_of(body.job)
    if entry.reads_conversations:
        who.need_owner()
        who.site.refuse_if_shared(f"The report of a {body.job}", "Run it on your own machine.")
    if body.base is None and not entry.report_base:
        raise InvalidInput(f"{body.job[:60]} needs a base.", "Give `base`.")
    attached = [place for place in who.places() if place.attached]
    place = attached if body.base is None else who.locate(body.base)
    options = body.model_dump(exclude={"job", "base"}, exclude_unset=True)
    return reply(who.workspace.jobs.start(body.job, place, background=True, **options))


@router.get("/jobs/{run}")
def show(who: Who, run: str) -> Response:
    """A job, with its question or its plan."""
    return reply(_jobs_for(who, run).show(run))


@router.post("/jobs/{run}/answer")
def answer(who: Who, run: str, body: Answering) -> Response:
    """Answer a job's question."""
    return reply(_jobs_for(who, run).answer(run, body.answer, **body.given("answer")))


@router.post("/jobs/{run}/{action}")
def act(
    who: Who, run: str, action: Literal["apply", "cancel", "resume"], body: Acting = _NO_BODY
) -> Response:
    """Apply a plan, cancel a job, or carry on one that failed."""
    if action == "apply":
        return reply(_jobs_for(who, run).apply(run, expect=body.expect))
    jobs = _jobs_for(who, run)
    if action == "cancel":
        return reply(jobs.cancel(run))
    model = jobs.provider_for(jobs.show(run).job) if body.use_provider else None
    if body.use_provider and not model:
        raise Refused(
            "No provider has been chosen.",
            "The server's owner chooses one with `lorewell models provider NAME`.",
            code="no_provider",
        )
    return reply(jobs.resume(run, model=model, background=True))


@router.get("/daemon")
def daemon(who: Who) -> Response:
    """The daemon of the project that the server was started in, with the end of its log."""
    who.need_owner()
    control = Daemon(who.workspace)
    return reply(vars(control.status()) | {"log": control.logs()})


@router.post("/daemon/{action}")
def steer(who: Who, action: Literal["start", "stop"]) -> Response:
    """Start or stop the daemon."""
    who.need_owner()
    who.site.refuse_if_shared("A daemon", "Run it in a clone of its own, as a peer.")
    return reply(getattr(Daemon(who.workspace), action)())


def _is_visible(who: Caller, run: str) -> bool:
    if who.guest or (who.is_owner and who.site.given is None):
        return True
    paths = [place.path for place in who.places()]
    return who.workspace.jobs.is_within(run, paths, dreams=who.is_owner)


def _jobs_for(who: Caller, run: str) -> Any:
    who.check_job_is_here(run)
    if not _is_visible(who, run):
        raise NotFound(f"There is no job {run[:80]!r}.", "List the jobs.", code="job_not_found")
    return who.workspace.jobs
