"""Commands that start jobs and carry them on."""

import json
from collections.abc import Callable
from typing import Any

import click

from lorewell.cli.framework import Group, Output, base_argument, command, read_stdin
from lorewell.plurals import plural
from lorewell.serialize import fields_of
from lorewell.workspace.workspace import Workspace

_model_option = click.option(
    "--model", help="The provider for this run, or `none` to answer yourself."
)
_background_option = click.option("--background", is_flag=True, help="Return at once.")
_apply_option = click.option("--apply", is_flag=True, help="Make the changes, rather than a plan.")
_again_option = click.option("--again", is_flag=True, help="Ask about unchanged material too.")
_topic_option = click.option("--topic", metavar="A/B", help="Only facts at this topic or below.")
_domain_option = click.option(
    "--domain", "domains", multiple=True, help="Only facts in this domain; repeat for any of."
)
_entity_option = click.option(
    "--entity", "entities", multiple=True, help="Only facts about this; repeat for all of."
)
_effort_option = click.option(
    "--effort",
    type=click.Choice(["normal", "medium", "high"]),
    default="normal",
    help="Above normal, also look across bridges: 12, or 48.",
)


def job_options(callback: Callable[..., Any]) -> Callable[..., Any]:
    for name in ("tokens", "calls"):
        help = f"Default: the jobs.max_{name} setting."
        callback = click.option(f"--max-{name}", type=click.IntRange(1), help=help)(callback)
    return _model_option(_background_option(callback))


def start(workspace: Workspace, job: str, base: Any, **options: Any) -> Output:
    return report(workspace.jobs.start(job, base, **options))


@command("digest")
@base_argument()
@click.argument("source", required=False)
@_apply_option
@_again_option
@job_options
def digest(workspace: Workspace, base: str, **options: Any) -> Output:
    """Write up pending sources, or one, as linked pages."""
    return start(workspace, "digest", base, **options)


@command("dump", "capture")
@base_argument()
@click.argument("text", nargs=-1)
@_apply_option
@_again_option
@job_options
def dump(workspace: Workspace, base: str, text: tuple[str, ...], **options: Any) -> Output:
    """Route loose notes, given or on stdin, to their pages."""
    return start(workspace, "dump", base, text=" ".join(text) or read_stdin(), **options)


@command("ask")
@base_argument()
@click.argument("question", nargs=-1, required=True)
@click.option("--file", is_flag=True, help="Save the answer as a page.")
@job_options
def ask(workspace: Workspace, base: str, question: tuple[str, ...], **options: Any) -> Output:
    """Answer a question from a base, with checked citations."""
    return start(workspace, "ask", base, text=" ".join(question), **options)


@command("challenge", "redteam")
@base_argument()
@click.argument("idea", nargs=-1, required=True)
@job_options
def challenge(workspace: Workspace, base: str, idea: tuple[str, ...], **options: Any) -> Output:
    """Argue against a plan from what a base records."""
    return start(workspace, "challenge", base, text=" ".join(idea), **options)


@command("reconcile")
@base_argument()
@click.argument("focus", nargs=-1)
@_apply_option
@_again_option
@job_options
def reconcile(workspace: Workspace, base: str, focus: tuple[str, ...], **options: Any) -> Output:
    """Find and settle contradictions between pages."""
    return start(workspace, "reconcile", base, focus=" ".join(focus), **options)


@command("dream")
@click.argument("focus", nargs=-1)
@click.option("--all", is_flag=True, help="Every conversation here, not just the latest ten.")
@_apply_option
@_again_option
@job_options
def dream(workspace: Workspace, focus: tuple[str, ...], **options: Any) -> Output:
    """Learn from conversations, and tidy the attached bases."""
    return start(workspace, "dream", None, focus=" ".join(focus), **options)


@command("distill")
@base_argument()
@_apply_option
@_again_option
@job_options
def distill(workspace: Workspace, base: str, **options: Any) -> Output:
    """Turn trajectories into cases and skills."""
    return start(workspace, "distill", base, **options)


@command("review")
@base_argument()
@_effort_option
@_topic_option
@_domain_option
@_entity_option
@_apply_option
@_again_option
@job_options
def review(workspace: Workspace, base: str, **options: Any) -> Output:
    """Prune facts, distil syntheses, and reflect."""
    return start(workspace, "review", base, **options)


@command("hypothesize")
@base_argument()
@_effort_option
@_topic_option
@_domain_option
@_entity_option
@_apply_option
@_again_option
@job_options
def hypothesize(workspace: Workspace, base: str, **options: Any) -> Output:
    """Propose falsifiable hypotheses from syntheses."""
    return start(workspace, "hypothesize", base, **options)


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
    data = {name: value for name, value in fields_of(job).items() if value or name != "error"}
    if job.question:
        lines = [job.question.prompt, "", f"Schema: {json.dumps(job.question.schema)}"]
        notes = [f"The answer was sent back: {job.rejected}"] * bool(job.rejected)
        notes.append(f"Question {job.question.id}; {plural(job.left, 'task')} left.")
        notes.append(f"Answer with JSON on stdin: lorewell jobs answer {job.run}")
        hint = ["To have a model answer instead, see `lorewell models provider`."]
        return Output(data, "\n".join(lines), notes + hint * (not job.usage.calls))
    lines = [job.diff] * bool(job.diff and (with_diff or job.status == "planned"))
    is_dropped = job.status == "cancelled" and not job.ops
    lines += [
        *("Not applied: " * is_dropped + action for action in job.actions),
        *(f"Skipped {line}" for line in job.skipped),
        *(f"Out of date, and left out: {line}" for line in job.outdated),
        *filter(None, [job.answer]),
    ]
    tokens = job.usage.input_tokens + job.usage.output_tokens
    changed = next((base for base in job.bases if base in job.ops), None)
    plan = f"This is a plan; `lorewell jobs apply {job.run} --expect {job.version}` applies it."
    endings = {
        "planned": plan if job.diff or not job.outdated else "None of it holds; run the job again.",
        "done": f"`lorewell undo {changed} {job.run}` takes it back." if changed else "",
        "running": f"Follow it with `lorewell jobs show {job.run}`.",
        "interrupted": f"`lorewell jobs resume {job.run}` goes on.",
    }
    usage = f"{plural(job.usage.calls, 'call')}, {plural(tokens, 'token')}"
    notes = [
        *job.notes,
        f"{job.run}: {job.status}; {usage}. {endings.get(job.status, '')}".rstrip(),
    ]
    notes += [f"error: {job.error['message']}", f"hint: {job.error['hint']}"] if job.error else []
    text = "\n".join(lines) or "There was nothing to do." * (job.status == "done")
    return Output(data, text, notes, status=int(bool(job.error)))
