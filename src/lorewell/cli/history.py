"""Commands that show and undo history."""

import sys
from typing import Any

import click

from lorewell.base import Base
from lorewell.cli.framework import Output, base_argument, command, id_argument, op_options, show
from lorewell.errors import Refused
from lorewell.plurals import plural
from lorewell.serialize import fields_of
from lorewell.wiki.timeline import Op
from lorewell.wiki.undo_scope import UndoScope
from lorewell.workspace.workspace import Workspace

_LISTED = 10


@command("history", "log")
@base_argument()
@id_argument(required=False)
@click.option("--run", metavar="RUN", help="Only the ops of this run.")
@click.option("--limit", "-n", type=click.IntRange(1), help="Only the newest ops.")
def history(workspace: Workspace, base: str, id: str | None, **options: Any) -> Output:
    """List the ops of a base or a page, newest first."""
    opened = workspace.open(base)
    ops = opened.history(id, **options)
    lines = list(map(_describe, ops)) or ["There are no ops yet."]
    if not (ops and options["run"]):
        return Output({"ops": ops}, "\n".join(lines))
    scope = opened.undo_scope(options["run"])
    return Output({"ops": ops, "undo": scope}, "\n".join(lines + _elsewhere(scope)))


@command("diff")
@base_argument()
@click.argument("op_or_run", required=False)
@click.option("--id", metavar="ID", help="Only this page.")
@click.option("--since", metavar="OP_OR_DATE", help="Every change after this.")
def diff(workspace: Workspace, base: str, op_or_run: str | None, **options: Any) -> Output:
    """Show what an op or a run changed.

    By default it shows the last op. Given a page's id instead, it shows that page's last change.
    """
    found = workspace.open(base).diff(op_or_run, **options)
    text, notices = found.patch or "No changes.\n", []
    if found.undo and any(part.ops for part in found.undo.bases):
        text += "\n".join(_elsewhere(found.undo))
        notices = [f"To undo the run only as it is now, give `undo` --expect {found.undo.version}."]
    return Output(fields_of(found) | {"patch": found.patch}, text, notices)


@command("undo")
@base_argument()
@click.argument("op_or_run")
@click.option("--expect", metavar="VERSION", help="Refuse unless it is still as `diff` showed it.")
@op_options
def undo(workspace: Workspace, base: str, op_or_run: str, **options: Any) -> Output:
    """Revert an op or a run as a new op, keeping later edits.

    HEAD is the last op. A run is reverted in every base that it touched; at a terminal, any other
    bases are listed first, for you to confirm. If a later edit is in the way, nothing changes and
    the error names it.
    """
    opened = workspace.open(base)
    if options["expect"] is None and sys.stdin.isatty() and sys.stderr.isatty():
        options["expect"] = _confirmed(opened, op_or_run)
    result = opened.undo(op_or_run, **options)
    what = f"Undid {plural(len(result.undone), 'op')} in {plural(len(result.changed), 'file')}"
    ops = ", ".join(f"{name} op {op[:12]}" for name, op in result.bases.items())
    lines = [f"{what} ({ops})"]
    if list(result.changed_in) != [opened.name]:
        lines += [f"  {name}: {_some(changed)}" for name, changed in result.changed_in.items()]
    return Output(result, "\n".join(lines))


@command("git", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@base_argument()
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def git(workspace: Workspace, base: str, args: tuple[str, ...]) -> Output:
    """Run git on a base's history, with its signers known."""
    done = workspace.open(base).git(*args, capture=click.get_current_context().meta["json"])
    data = {"status": done.returncode, "stdout": done.stdout, "stderr": done.stderr}
    return Output(data, "", status=int(done.returncode != 0))


def _confirmed(opened: Base, op_or_run: str) -> str | None:
    """Ask before a run is undone in other bases, and return the version that was agreed to."""
    if not opened.history(run=op_or_run, limit=1):
        return None
    scope = opened.undo_scope(op_or_run)
    if others := _elsewhere(scope):
        show(Output(None, "", others), as_json=False)
        if not click.confirm("Undo it there too?", err=True):
            raise Refused("Nothing was undone.", "To keep to one base, undo its ops one by one.")
    return scope.version


def _elsewhere(scope: UndoScope) -> list[str]:
    return [
        f"The run also has {plural(len(part.ops), 'op')} in {part.base}, which `undo` reverts too: "
        + _some(part.changed)
        for part in scope.bases[1:]
    ]


def _some(note_ids: list[str]) -> str:
    listed, rest = ", ".join(note_ids[:_LISTED]), len(note_ids) - _LISTED
    return f"{listed} and {rest:,} more" if rest > 0 else listed


def _describe(op: Op) -> str:
    remarks = "".join([f"  [{op.run}]" if op.run else "", f"  ({op.reason})" if op.reason else ""])
    when = op.time[:16].replace("T", " ")
    return f"{op.op[:12]}  {when}  {op.operation:<12}  {op.subject}{remarks}"
