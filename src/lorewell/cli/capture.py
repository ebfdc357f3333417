"""Commands that bring knowledge in."""

import json
import shlex
import sys
from collections import Counter
from typing import Any

import click

from lorewell.cli import jobs
from lorewell.cli.framework import (
    Group,
    Output,
    as_of_option,
    base_argument,
    command,
    op_options,
    read_stdin,
    secrets_option,
)
from lorewell.cli.pages import changed
from lorewell.plurals import plural
from lorewell.serialize import fields_of
from lorewell.workspace.workspace import Workspace

_NAMED = 5
_conversation_option = click.option(
    "--conversation", default="$", metavar="ID_OR_PATH", help="Default: the current one."
)


@command("ingest", "add")
@base_argument()
@click.argument("targets", metavar="[FILE_OR_URL]...", nargs=-1)
@click.option("--as", "alias", metavar="ALIAS", help="The name of the source and its page.")
@click.option("--force", is_flag=True, help="Replace the source, and mark its dependants stale.")
@click.option("--title", help="Default: the document's own, or its file name.")
@click.option("--date", help="The document's day, month or year, or unknown. Default: its own.")
@click.option("--author", help="Who wrote it, or unknown. Default: the document's own.")
@click.option("--text", help="The text of an image or a scan; - reads it from stdin.")
@click.option("--model", help="The provider that writes up a conversation.")
@secrets_option
@op_options
def ingest(
    workspace: Workspace,
    base: str,
    targets: tuple[str, ...],
    text: str | None,
    model: str | None,
    **options: Any,
) -> Output:
    """Capture files, folders or URLs as sources.

    With no target, or -, the text comes from stdin. '$' is the current conversation; a job
    then writes up a conversation as one page. sources/ALIAS with --force reads a source's
    original anew; with --title, --date or --author, it corrects those.
    """
    opened = workspace.open(base)
    target: Any = (
        list(targets) if len(targets) > 1 else next((t for t in targets if t != "-"), None)
    )
    if text == "-" or (target is None and text is None):
        text = read_stdin()
    result: Any = opened.ingest(target, text=text, **options)
    if getattr(result, "is_conversation", False):
        job = jobs.report(
            workspace.jobs.start("summarize", base, source=result.source, model=model, apply=True)
        )
        data = job.data | fields_of(result) | {"notes": result.notes + job.data["notes"]}
        text = f"{_describe(result)}\n{job.text}"
        return Output(data, text, [*result.notes, *job.notices], job.status)
    if hasattr(result, "failed"):
        return _account(result, base)
    return Output(result, _describe(result), result.notes)


def _account(result: Any, base: str) -> Output:
    stored = [each for each in result.ingested if each.op]
    counts = Counter(each.outcome for each in result.ingested) + Counter(failed=len(result.failed))
    total = ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items())
    lines = [*map(_describe, stored), f"{total or 'No document was found'}."]
    if stored:
        lines.append(f"`lorewell undo {shlex.quote(base)} {result.run}` takes it back.")
    notices = [f"{each.source}: {notice}" for each in stored for notice in each.notes]
    notices += [f"failed: {why}" for why in result.failed.values()]
    if others := result.passed_over:
        named = ", ".join(others[:_NAMED]) + (", …" if len(others) > _NAMED else "")
        notices.append(
            f"Passed over {plural(len(others), 'file')} of other kinds: {named}. "
            "Name a file to have it tried."
        )
    status = int(bool(result.failed and not result.ingested))
    return Output(result, "\n".join(lines), notices, status)


@command("sources")
@base_argument()
@click.option("--pending", is_flag=True, help="Only those that are not all written up.")
@as_of_option
def sources(workspace: Workspace, base: str, **options: Any) -> Output:
    """List a base's sources."""
    return _listed(workspace.open(base).sources(**options))


@command("reinstate")
@base_argument()
@click.argument("id", metavar="SOURCE")
@op_options
def reinstate(workspace: Workspace, base: str, id: str, **options: Any) -> Output:
    """Lift the retraction of a source."""
    return changed(workspace.open(base).reinstate(id, **options), "Reinstated")


@command("ensure")
@base_argument()
@click.argument("type")
@click.argument("title")
@click.option("--content", help="The body, in place of the template's; - reads it from stdin.")
@secrets_option
@op_options
def ensure(
    workspace: Workspace, base: str, type: str, title: str, content: str | None, **options: Any
) -> Output:
    """Make a typed page from its template, unless it exists.

    TYPE is entity, concept, synthesis, analysis, decision, requirement, skill or case.
    """
    content = read_stdin() if content == "-" else content
    return changed(workspace.open(base).ensure(type, title, content, **options), "Created")


@command("retro")
@base_argument()
@click.argument("title")
@click.option("--slug", help="The file's name. Default: from the title.")
@click.option("--category", help="The page's category.")
@secrets_option
@op_options
def retro(workspace: Workspace, base: str, title: str, **options: Any) -> Output:
    """Save the insight on stdin as a new page."""
    return changed(workspace.open(base).retro(title, read_stdin(), **options), "Created")


@command("observe")
@base_argument()
@click.argument("title")
@click.option(
    "--relevance",
    type=click.Choice(["low", "medium", "high", "critical"]),
    default="medium",
    help="How much it matters. Default: medium.",
)
@click.option("--tag", "tags", multiple=True, help="Repeat for several.")
@secrets_option
@op_options
def observe(workspace: Workspace, base: str, title: str, **options: Any) -> Output:
    """Save the observation on stdin as a new, dated page."""
    return changed(workspace.open(base).observe(title, read_stdin(), **options), "Created")


@command("file-answer", "file")
@base_argument()
@click.argument("title")
@_conversation_option
@secrets_option
@op_options
def file_answer(workspace: Workspace, base: str, title: str, **options: Any) -> Output:
    """Save the text on stdin, or the assistant's last answer."""
    content = None if sys.stdin.isatty() or options["conversation"] != "$" else read_stdin()
    return changed(workspace.open(base).file_answer(title, content, **options), "Created")


@command("event")
@base_argument()
@click.argument("kind")
@click.argument("details", nargs=-1, metavar="[KEY=VALUE]...")
@secrets_option
@op_options
def event(
    workspace: Workspace, base: str, kind: str, details: tuple[str, ...], **options: Any
) -> Output:
    """Record a custom event in the log."""
    if not all("=" in detail for detail in details):
        raise click.UsageError("Write each detail as KEY=VALUE.")
    values = {key: value for key, _, value in (detail.partition("=") for detail in details)}
    return changed(workspace.open(base).event(kind, values, **options), "Recorded in")


@command("registry")
@base_argument()
@as_of_option
def registry(workspace: Workspace, base: str, as_of: str | None) -> Output:
    """Print every page and its backlinks, as JSON."""
    data = workspace.open(base).registry(as_of=as_of)
    return Output(data, json.dumps(data, indent=2, ensure_ascii=False))


@click.group("trajectories", cls=Group)
def trajectories() -> None:
    """Keep how tasks were done, to distil into skills."""


@trajectories.command("on")
def turn_on(workspace: Workspace) -> Output:
    """Allow trajectories to be captured."""
    return Output(workspace.configure("trajectories", True), "Trajectories are on.")


@trajectories.command("off")
def turn_off(workspace: Workspace) -> Output:
    """Stop trajectories from being captured."""
    return Output(workspace.configure("trajectories", False), "Trajectories are off.")


@trajectories.command("capture")
@base_argument()
@click.argument("title", default="")
@_conversation_option
@click.option(
    "--outcome",
    type=click.Choice(["success", "failure", "partial"]),
    default="success",
    help="How the task ended. Default: success.",
)
@click.option("--turns", type=click.IntRange(1), help="Only from the user's Nth last message on.")
@op_options
def capture(workspace: Workspace, base: str, title: str, **options: Any) -> Output:
    """Keep a task's tool calls as a packet with a summary."""
    result = workspace.open(base).capture_trajectory(title, **options)
    return Output(result, _describe(result), result.notes)


@trajectories.command("pending")
@base_argument()
def pending(workspace: Workspace, base: str) -> Output:
    """List the trajectories that no skill or case rests on yet."""
    return _listed(workspace.open(base).sources(pending=True, type="trajectory"))


def _listed(found: list[Any]) -> Output:
    lines = [f"{s.id}  {s.title}  ({s.describe()})  {_byline(s)}" for s in found]
    return Output({"sources": found}, "\n".join(lines) or "There are none.")


def _byline(source: Any) -> str:
    return ", ".join(filter(None, [source.author, source.date or "date unknown"]))


def _describe(result: Any) -> str:
    lines = [
        f"{result.outcome.capitalize()}: {result.source}" + (f" → {result.id}" if result.id else "")
    ]
    if result.date or result.author or result.outcome == "corrected":
        lines.append(f"  {result.title} ({_byline(result)})")
    facts = [note for note in result.stale if "facts" in note.split("/")[:-1]]
    unnamed = set(facts[_NAMED:])  # a digested book has hundreds
    lines += [f"  stale: {note}" for note in result.stale if note not in unnamed]
    if unnamed:
        lines.append(f"  stale: {plural(len(unnamed), 'more fact')}")
    lines += [f"  unsupported: {c['id']}:{c['line']} {c['problem']}" for c in result.unsupported]
    return "\n".join(lines)
