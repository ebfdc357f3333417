"""The tool that runs jobs, and the jobs as MCP prompts."""

from typing import Any, Literal

import mcp_types as types
from pydantic import Field

from lorewell.daemon import autolearn
from lorewell.daemon.places import Places
from lorewell.errors import InvalidInput, NotFound, Refused
from lorewell.jobs.roster import JOBS
from lorewell.mcp.option_fields import with_options
from lorewell.mcp.replies import (
    REPLY_BYTES,
    Reply,
    brief,
    largest_fitting,
    paged,
    shorten,
    size_of,
    with_notices,
)
from lorewell.mcp.session import Session
from lorewell.mcp.tool import Tool
from lorewell.mcp.upkeep import TASKS, run_task
from lorewell.models.model import NO_MODEL
from lorewell.tasks import options_on

# So that a question fits one reply, with its instructions and schema.
MATERIAL_BYTES = 5000
_WITH_ESCAPES = 1.1
_JOB_OPTIONS = ("effort", "focus", "sections", "pages", "estimate", "material_bytes")
_CALL_AGAIN = "More waits. Call job auto-learn again, until `done` is true."


@with_options(options_on("mcp"))
class Job(Tool):
    """Upkeep; it only plans unless apply is true, but {at_once} act at once. These jobs ask you
    questions; send `run` and `answer` until done. {jobs} These ask none, except wrap-up and
    autolink with llm. {tasks}"""

    name = "job"
    destructive = True

    base: str | None = None
    job: str | None = None
    text: str | None = Field(None, description="The text, question, focus, source or topic.")
    apply: bool = False
    llm: bool = False
    effort: Literal["normal", "medium", "high"] | None = None
    focus: str | None = None
    sections: list[str] | None = None
    pages: str | None = None
    estimate: bool | None = None
    material_bytes: int | None = Field(None, description="Question size; 5000.")
    run: str | None = Field(None, description="A job to carry on, show, apply or cancel.")
    expect: str | None = Field(None, description="With apply: the version of the plan you read.")
    answer: dict[str, Any] | str | None = None
    action: Literal["skip", "cancel", "diff"] | None = None
    offset: int = Field(0, ge=0)

    @classmethod
    def description(cls) -> str:
        jobs = {
            name: job for name, job in JOBS.items() if name not in TASKS and not job.follows_ingest
        }
        return (
            super()
            .description()
            .format(
                at_once=" and ".join(
                    name for name, task in TASKS.items() if not task.previews_on("mcp")
                ),
                jobs=" ".join(f"{name}: {job.summary}" for name, job in jobs.items()),
                tasks=" ".join(f"{name}: {task.summary}" for name, task in TASKS.items()),
            )
        )

    def call(self, session: Session) -> Reply:
        if self.run:
            return self._carry_on(session, self.run)
        if self.job == "auto-learn" and not session.is_confined:
            return _auto_learn(session)
        given = self.model_dump()
        _refuse_strays(self.job, given)
        if self.job in TASKS and not (self.llm and self.job in JOBS):
            return run_task(session, self.base or "", self.job, given, self.offset)
        if self.job not in JOBS:
            names = ", ".join(JOBS | TASKS)
            raise InvalidInput("Name a `job` to start, or a `run`.", f"The jobs are {names}.")
        entry = JOBS[self.job]
        if entry.reads_conversations and session.workspace.actor.is_remote:
            raise Refused(
                f"A {self.job} reads this machine's conversations.", "Ask the server's owner."
            )
        first = entry.options[0].name if entry.options else "text"
        options = {name: given[name] or None for name in _JOB_OPTIONS}
        options[first] = given["source"] or self.text or options.get(first)
        if "file" in entry.defaults:
            options["file"] = self.apply
        place = session.reachable() if entry.report_base else session.locate(self.base or "")
        return start_job(session, self.job, place, apply=self.apply, **options)

    def _carry_on(self, session: Session, run: str) -> Reply:
        jobs = session.workspace.jobs
        if run not in (job.run for job in visible_jobs(session, 1000)):
            raise NotFound(f"There is no job {run[:80]!r} here.", "`inspect` lists the jobs.")
        if self.action == "diff":
            shown = jobs.show(run)
            lines = [line[:1000] for line in shown.diff.split("\n")][self.offset :]
            about = {"version": shown.version, "outdated": shorten(shown.outdated)}
            reply = paged({k: v for k, v in about.items() if v}, "diff", lines, self.offset)
            return reply | {"diff": "\n".join(reply["diff"])}
        if self.action == "cancel":
            status = jobs.cancel(run)
        elif self.answer is not None or self.action == "skip":
            status = jobs.answer(run, self.answer, skip=self.action == "skip")
        else:
            status = jobs.next(run)
        if self.apply and status.status == "planned":
            status = jobs.apply(run, expect=self.expect)
        reply = _reply(status, self.offset)
        is_over = status.done and not session.is_confined
        is_learning = is_over and autolearn.is_own_run(Places.of(session.workspace), run)
        if is_learning and _learning_left(session):
            return reply | {"done": False, "then": _CALL_AGAIN}
        return reply


def _refuse_strays(job: str | None, given: dict[str, Any]) -> None:
    """Refuse another job's option. Ignored, it would turn work on one thing into work on all."""
    rows: list[tuple[str, Any]] = [*JOBS.items(), *TASKS.items()]
    for option in options_on("mcp"):
        takers = [name for name, row in rows if option.name in (o.name for o in row.options)]
        if given[option.name] and not option.default and job not in takers:
            raise InvalidInput(
                f"`{option.name}` is only for {', '.join(takers)}.", "Give a job's focus as `text`."
            )


def start_job(session: Session, job: str, place: Any, **options: Any) -> Reply:
    """Start a job. A provider works in the background, since hosts give up on a long call."""
    workspace = session.workspace
    if JOBS[job].only_answers:
        options["model"] = NO_MODEL  # the caller is a model, and is waiting for the answer
    if options.get("model", workspace.settings()["provider"]) == NO_MODEL:
        options["material_bytes"] = options.get("material_bytes") or MATERIAL_BYTES
    return _reply(workspace.jobs.start(job, place, background=True, **options), 0)


def visible_jobs(session: Session, limit: int) -> list[Any]:
    """The latest jobs on the bases that a session reaches."""
    jobs, reachable = session.workspace.jobs, {place.path for place in session.reachable()}
    dreams = not session.workspace.actor.is_remote
    return [job for job in jobs.all(limit) if jobs.is_within(job.run, reachable, dreams=dreams)]


def _reply(status: Any, offset: int) -> Reply:
    reply = {"run": status.run, "status": status.status, "done": status.done}
    if question := status.question:
        reply |= {"left": status.left} | ({"rejected": status.rejected} if status.rejected else {})
        reply = with_notices(reply, status.news)
        # A caller that asks for larger questions says that its host takes larger replies.
        extra = max(0, (status.material_bytes or 0) - MATERIAL_BYTES)
        most = REPLY_BYTES + int(extra * _WITH_ESCAPES)

        def make(chars: int) -> Reply:
            asked = {"id": question.id, "prompt": question.prompt[offset : offset + chars]}
            if offset + chars < len(question.prompt):
                more = f"The prompt goes on: call with `run` and offset={offset + chars}."
                return reply | {"question": asked, "more": more}
            return reply | {"question": asked | {"schema": question.schema}}

        return largest_fitting(make, len(question.prompt) - offset, 200, most)
    unsaid = ("diff", "usage", "bases", "started", "model", "answer", "error", "material_bytes")
    reply |= brief(status, *unsaid, "citations")  # the answer lists them
    reply |= {"failure": shorten(status.error["message"])} if status.error else {}
    if status.status == "planned":
        reply["next"] = (
            "Read the plan with action=diff. To apply it, call with `run`, apply=true and "
            "expect=its version."
        )
    room = REPLY_BYTES - size_of(reply) - 200
    return reply | ({"answer": shorten(status.answer, room)} if status.answer else {})


def _auto_learn(session: Session) -> Reply:
    unfinished = _learning_left(session)
    if not unfinished:
        return {"done": True}
    first = next((job for job in unfinished if job.question), unfinished[0])
    return _reply(first, 0) | {"then": _CALL_AGAIN}


def _learning_left(session: Session) -> list[Any]:
    """Start what auto-learn has to do next, and give its jobs that aren't done."""
    workspace = session.workspace
    how = {"background": True, "material_bytes": MATERIAL_BYTES}
    return autolearn.work(workspace, Places.of(workspace), **how)


def prompts() -> list[types.Prompt]:
    """A prompt for each job."""
    found = []
    for name, job in JOBS.items():
        arguments = [types.PromptArgument(name="base", description="The base.", required=False)]
        if job.options:
            arguments.append(
                types.PromptArgument(name="text", description=f"The {job.options[0].name}.")
            )
        found.append(types.Prompt(name=name, description=job.summary, arguments=arguments))
    return found


def prompt(name: str, arguments: dict[str, str]) -> types.GetPromptResult:
    """The words that have an agent run a job."""
    if name not in JOBS:
        raise NotFound(f"There is no prompt {name[:60]!r}.", f"Use one of {', '.join(JOBS)}.")
    given = {"job": name, **{key: value for key, value in arguments.items() if value}}
    if name in TASKS:
        given["llm"] = "true"
    about = JOBS[name].summary
    text = (
        f"{about} Call Lorewell's `job` tool with {given!r}; `context` names the bases. While "
        "a reply has a question, follow its prompt, and call `job` with `run` and `answer`. "
        "If it ends in a plan, tell me what would change, and apply it once I agree."
    )
    message = types.PromptMessage(role="user", content=types.TextContent(type="text", text=text))
    return types.GetPromptResult(description=about, messages=[message])
