"""Commands for the inbox of disagreements."""

from typing import Any

import click

from lorewell.cli.framework import (
    Output,
    as_of_option,
    base_argument,
    command,
    op_options,
    secrets_option,
)
from lorewell.notes.note import shortened
from lorewell.plurals import plural
from lorewell.serialize import fields_of
from lorewell.workspace.workspace import Workspace


@command("conflicts")
@base_argument()
@click.option("--scan", is_flag=True, help="Also compare the sentences of new and changed pages.")
@click.option("--apply", is_flag=True, help="First merge or mark the facts written in an editor.")
@as_of_option
@op_options
def conflicts(
    workspace: Workspace, base: str, scan: bool, apply: bool, as_of: str | None, **options: Any
) -> Output:
    """List the open disagreements."""
    if apply and as_of:
        raise click.UsageError("The past can't be changed; leave --apply or --as-of out.")
    opened = workspace.open(base)
    done = opened.subsume(**options) if apply else None
    inbox = opened.conflicts(scan=scan, as_of=as_of)
    lines = [f"merged: {old} → {new}" for old, new in (done.merged if done else {}).items()]
    lines += map(describe_conflict, inbox.conflicts)
    lines.append(f"{plural(len(inbox.conflicts), 'open conflict')}.")
    return Output(fields_of(inbox) | {"subsumed": done}, "\n".join(lines), inbox.notes)


@command("resolve")
@base_argument()
@click.argument("conflict")
@click.option("--keep", metavar="SIDE", help="1, 2, a side's id, `both`, or `merge` for a review.")
@click.option("--text", help="The claim that is right, in place of both.")
@secrets_option
@op_options
def resolve(workspace: Workspace, base: str, conflict: str, **options: Any) -> Output:
    """Settle a disagreement that `conflicts` lists."""
    result = workspace.open(base).resolve(conflict, **options)
    lines = [f"Settled {result.conflict} (op {(result.op or '')[:12]})"]
    for label in ("kept", "retracted", "stale"):
        lines += [f"  {label}: {name}" for name in getattr(result, label)]
    if result.text:
        lines.append(f"  it reads: {shortened(result.text, 300)}")
    return Output(result, "\n".join(lines))


def describe_conflict(conflict: Any) -> str:
    """A disagreement, with the command that settles it."""
    return "\n".join([*describe_sides(conflict), f"  settle: {conflict.settle}", ""])


def describe_sides(conflict: Any) -> list[str]:
    """The lines that name a disagreement and quote its sides."""
    lines = [f"{conflict.id}  {conflict.kind}: {conflict.reason}"]
    for number, side in enumerate(conflict.sides, 1):
        place = f"{side.id}:{side.line}" if side.line else side.id
        lines += [f"  {number}. {place}", f"     {shortened(side.text, 300)}"]
    return lines
