"""Commands that start jobs and carry them on."""

import json
from typing import Any

import click

from lorewell.cli.framework import (
    Command,
    Group,
    Output,
    base_argument,
    build_command,
    error_lines,
    parameter_for,
    read_stdin,
    stacked,
)
from lorewell.jobs.roster import JOBS, JobEntry
from lorewell.plurals import plural
from lorewell.serialize import fields_of
from lorewell.tasks import tasks_on
from lorewell.workspace.workspace import Workspace

_model_option = click.option(
    "--model", help="The provider for this run, or `none` to answer yourself."
)
_background_option = click.option("--background", is_flag=True, help="Return at once.")
job_options = stacked(
    [
        _model_option,
        _background_option,
        click.option(
            "--max-calls", type=click.IntRange(1), help="Default: the jobs.max_calls setting."
        ),
        click.option(
            "--max-tokens", type=click.IntRange(1), help="Default: the jobs.max_tokens setting."
        ),
        click.option("--material-bytes", type=int, help="The size of a question. Default: 12000."),
    ]
)


def _announce(cost: str) -> None:
    if not click.get_current_context().meta["json"]:
        click.echo(cost, err=True)


def _command_for(name: str, entry: JobEntry) -> Command:
    reads_stdin = any(option.name == "text" and not option.is_required for option in entry.options)

    def callback(workspace: Workspace, base: str | None = None, **options: Any) -> Output:
        if reads_stdin:
            options["text"] = options["text"] or read_stdin()
        return report(workspace.jobs.start(name, base, announce=_announce, **options))

    parameters = [] if entry.report_base else [base_argument()]
    parameters += map(parameter_for, entry.options)
    if not entry.only_answers:
        parameters += [
            click.option("--apply", is_flag=True, help="Make the changes, rather than a plan."),
            click.option("--again", is_flag=True, help="Ask about unchanged material too."),
        ]
    help = f"{entry.summary} With no TEXT, it comes from stdin." if reads_stdin else entry.summary
    return build_command(name, entry.aliases, help, callback, [*parameters, job_options])


# A job that has a task's name is that command's --llm.
COMMANDS = [
    _command_for(name, entry)
    for name, entry in JOBS.items()
    if not entry.follows_ingest and name not in tasks_on("shell")
]


@click.group("jobs", cls=Group, default="list")
def jobs() -> None:
    """List, answer, apply and cancel jobs."""


@jobs.command("list")
@click.option("--limit", "-n", type=click.IntRange(1), default=20, help="Default: 20.")
def list_jobs(workspace: Workspace, limit: int) -> Output:
    """List the latest jobs."""
    found = workspace.jobs.all(limit)
    lines = [
        f"{job.run:<32} {job.status:<12} {', '.join(job.bases)}  {plural(job.usage.calls, 'call')}"
        for job in found
    ]
    return Output({"jobs": found}, "\n".join(lines) or "There are no jobs.")


@jobs.command("show")
@click.argument("run")
def show(workspace: Workspace, run: str) -> Output:
    """Show where a job stands, with its plan as a diff."""
    return report(workspace.jobs.show(run), with_diff=True)


@jobs.command("next")
@click.argument("run")
def next_question(workspace: Workspace, run: str) -> Output:
    """Print the question that a job is waiting on."""
    return report(workspace.jobs.next(run))


@jobs.command("answer")
@click.argument("run")
@click.option("--question", metavar="ID", help="Refuse unless this is the one waiting.")
@click.option("--skip", is_flag=True, help="Pass over it; a later run asks again.")
def answer(workspace: Workspace, run: str, **options: Any) -> Output:
    """Answer with the JSON on stdin, and get the next question."""
    return report(workspace.jobs.answer(run, None if options["skip"] else read_stdin(), **options))


@jobs.command("apply")
@click.argument("run")
@click.option("--expect", metavar="VERSION", help="Refuse unless the plan is as it was shown.")
def apply(workspace: Workspace, run: str, expect: str | None) -> Output:
    """Apply a plan.

    A page that has changed since is left alone, and the command fails. With --expect, all that
    was shown is applied, or nothing.
    """
    return report(workspace.jobs.apply(run, expect=expect))


@jobs.command("resume")
@click.argument("run")
@_model_option
@_background_option
def resume(workspace: Workspace, run: str, **options: Any) -> Output:
    """Carry on a job that failed or was killed."""
    return report(workspace.jobs.resume(run, **options))


@jobs.command("cancel")
@click.argument("run")
def cancel(workspace: Workspace, run: str) -> Output:
    """Stop a job, or drop its plan."""
    return report(workspace.jobs.cancel(run))


def report(job: Any, *, with_diff: bool = False) -> Output:
    """Describe a job: its question if one waits, or else what it did and what comes next."""
    data = {name: value for name, value in fields_of(job).items() if value or name != "error"}
    if job.question:
        return _question(job, data)
    if job.status == "estimated":
        return Output(data, "\n".join(job.notes) or "There is nothing to do.")
    lines = [job.diff] if job.diff and (with_diff or job.status == "planned") else []
    prefix = "Not applied: " if job.status == "cancelled" and not job.ops else ""
    lines += [
        *(prefix + action for action in job.actions),
        *(f"Skipped {line}" for line in job.skipped),
        *(f"Out of date, and left out: {line}" for line in job.outdated),
        *filter(None, [job.answer]),
    ]
    if not lines and job.status == "done":
        lines = ["There was nothing to do."]
    changed = next((base for base in job.bases if base in job.ops), None)
    plan = f"This is a plan; `lorewell jobs apply {job.run} --expect {job.version}` applies it."
    ending = {
        "planned": plan if job.diff or not job.outdated else "None of it holds; run the job again.",
        "done": f"`lorewell undo {changed} {job.run}` takes it back." if changed else "",
        "running": f"Follow it with `lorewell jobs show {job.run}`.",
        "interrupted": f"`lorewell jobs resume {job.run}` goes on.",
    }.get(job.status, "")
    tokens = job.usage.input_tokens + job.usage.output_tokens
    usage = f"{plural(job.usage.calls, 'call')}, {plural(tokens, 'token')}"
    told = dict.fromkeys([*job.news, *job.notes])
    notices = [*told, f"{job.run}: {job.status}; {usage}. {ending}".rstrip()]
    if job.error:
        notices += error_lines(job.error)
    return Output(data, "\n".join(lines), notices, status=int(bool(job.error)))


def _question(job: Any, data: dict[str, Any]) -> Output:
    notices = list(job.news)
    if job.rejected:
        notices.append(f"The answer was sent back: {job.rejected}")
    notices.append(f"Question {job.question.id}; {plural(job.left, 'task')} left.")
    notices.append(f"Answer with JSON on stdin: lorewell jobs answer {job.run}")
    if not job.usage.calls:
        notices.append("To have a model answer instead, see `lorewell models provider`.")
    text = f"{job.question.prompt}\n\nSchema: {json.dumps(job.question.schema)}"
    return Output(data, text, notices)
