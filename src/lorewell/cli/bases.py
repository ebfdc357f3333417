"""Commands that list, make, attach and drop bases."""

from typing import Any

import click

from lorewell.cli.daemon import daemon_of
from lorewell.cli.framework import DRY_RUN, Output, abridged, as_of_option, base_argument, command
from lorewell.plurals import plural
from lorewell.serialize import fields_of
from lorewell.wiki.status import Status
from lorewell.workspace.workspace import Workspace

_LISTED_FILES = 20


@command("list", "ls")
@click.option("--trash", is_flag=True, help="List dropped bases instead.")
def list_bases(workspace: Workspace, trash: bool) -> Output:
    """List the bases; * marks those attached here."""
    if trash:
        dropped = workspace.trash()
        lines = [f"{base.name}  dropped {base.dropped}  {base.trash}" for base in dropped]
        return Output({"trash": dropped}, "\n".join(lines) or "The trash is empty.")
    bases, notices = workspace.bases(), workspace.settings().notes
    width = max((len(base.name) for base in bases), default=0)
    lines = []
    for position, base in enumerate(bases):
        remarks: list[str] = [base.scope, *filter(None, [base.tool])]
        if any(other.name == base.name for other in bases[:position]):
            remarks.append("hidden by the project's")
        if not base.root.is_dir():
            remarks.append("missing")
        mark = "*" if base.attached else " "
        lines.append(f"{mark} {base.name:<{width}}  ({', '.join(remarks)})  {base.path}")
    text = "\n".join(lines) or "There are no bases yet. Make one with `lorewell new NAME`."
    return Output({"bases": bases, "notes": notices}, text, notices)


@command("new", "create")
@click.argument("name_or_path")
@click.option("--project", is_flag=True, help="Keep it in the project's .lorewell/bases/.")
@click.option("--topic", default="", help="What the base is about.")
@click.option(
    "--mode",
    type=click.Choice(["personal", "company"]),
    default="personal",
    help="Whose knowledge it holds. Default: personal.",
)
def new(workspace: Workspace, name_or_path: str, **options: Any) -> Output:
    """Make a base, by name or at a path."""
    base = workspace.new(name_or_path, **options)
    verb = "Created" if base.created else "Already there:"
    return Output(base, f"{verb} {base.name} ({base.scope}) at {base.path}")


@command("register")
@click.argument("folder", type=click.Path(readable=False))
@click.argument("name", required=False)
@click.option("--project", is_flag=True, help="Register it for this project only.")
def register(workspace: Workspace, folder: str, name: str | None, project: bool) -> Output:
    """Give an existing folder a name, without touching it."""
    base = workspace.register(folder, name, project=project)
    return Output(base, f"Registered {base.name} ({base.scope}) for {base.path}")


@command("use", "on")
@base_argument()
@click.option("--user", is_flag=True, help="Attach it in every project.")
def use(workspace: Workspace, base: str, user: bool) -> Output:
    """Attach a base to this project, for agents to use.

    A running MCP server sees it at its next call. A folder given by path is registered under its
    own name. In the home folder, which is never a project, this is the same as --user.
    """
    place = workspace.use(base, user=user)
    return Output(place, f"Attached {place.name}.")


@command("off", "unuse")
@base_argument()
def off(workspace: Workspace, base: str) -> Output:
    """Detach a base."""
    name = workspace.off(base)
    return Output({"name": name, "attached": False}, f"Detached {name}.")


@command("show", "cat")
@base_argument()
@as_of_option
def show(workspace: Workspace, base: str, as_of: str | None) -> Output:
    """Print a base's index."""
    opened = workspace.open(base)
    index, pages = opened.show(as_of=as_of), opened.pages(as_of=as_of)
    data = {"name": opened.name, "path": opened.path, "index": index, "pages": pages}
    return Output(data, index)


@command("status")
@base_argument(required=False)
def status(workspace: Workspace, base: str | None) -> Output:
    """Show how a base is doing; by default, the attached ones."""
    notices, daemon = workspace.settings().notes, daemon_of(workspace)
    background = {"waiting": daemon.waiting(), "failures": daemon.failures()}
    notices += [*background["waiting"], *(f"Failed: {line}" for line in background["failures"])]
    if base is not None:
        found = workspace.open(base).status()
        return Output(fields_of(found) | background, _describe(found), notices)
    places = workspace.attached()
    notices += [f"The folder of {p.name} is gone: {p.path}" for p in places if not p.root.is_dir()]
    every = [workspace.open(place).status() for place in places if place.root.is_dir()]
    text = "\n\n".join(map(_describe, every)) or "No base is attached. See `lorewell list`."
    return Output({"bases": every, "notes": notices, **background}, text, notices)


@command("drop", "rm")
@base_argument()
@click.option(
    "--apply", "--force", "force", is_flag=True, help="Do it, rather than say what would happen."
)
def drop(workspace: Workspace, base: str, force: bool) -> Output:
    """Detach a base and move it to the trash.

    A folder that was only registered loses its name and stays where it is.
    """
    result = workspace.drop(base, force=force)
    what = f"{result.name} ({plural(result.pages, 'page')}, {plural(result.sources, 'source')})"
    if result.keeps_folder:
        text = f"{'Forgot' if force else 'Would forget'} {what}; {result.path} stays as it is."
    elif force:
        text = f"Moved {what} to the trash. `lorewell restore {result.name}` brings it back."
    else:
        text = f"Would move {what} from {result.path} to the trash."
    if not force:
        text += f"\n{DRY_RUN}"
    return Output(fields_of(result) | {"dry_run": not force}, text)


@command("restore")
@click.argument("name")
def restore(workspace: Workspace, name: str) -> Output:
    """Bring a dropped base back, with its history."""
    base = workspace.restore(name)
    return Output({"name": base.name, "path": base.path}, f"Restored {base.name} to {base.path}")


def _describe(status: Status) -> str:
    counts = {"page": status.pages, "fact": status.facts, "source": status.sources}
    lines = [
        f"{status.name} ({status.scope}, {status.layout} layout) at {status.path}",
        "  " + ", ".join(plural(count, noun) for noun, count in counts.items()),
        f"  history: {status.history or 'none until the first write'}",
        f"  embedder: {status.embedder} ({status.embedded:,} of {sum(counts.values()):,} done)",
    ]
    if op := status.last_op:
        lines.append(f"  last op: {op.op[:12]} {op.time} {op.operation} {op.subject}")
    for label, files in (("skipped", status.skipped), ("problem", status.problems)):
        listed = [f"  {label}: {name}: {why}" for name, why in files.items()]
        lines += abridged(listed, _LISTED_FILES, "; --json lists all")
    return "\n".join(lines + [f"  note: {notice}" for notice in status.notes])
