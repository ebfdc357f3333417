"""Commands for the daemon, its schedule, and hosts' hooks."""

import os
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

import click

from lorewell.cli.framework import Command, Group, Output, base_argument
from lorewell.plurals import plural
from lorewell.processes import exit_by_unwinding
from lorewell.serialize import fields_of
from lorewell.workspace.workspace import Workspace

if TYPE_CHECKING:
    from lorewell.daemon.control import Daemon


def daemon_of(workspace: Workspace) -> "Daemon":
    """The project's daemon. Its modules load only now, so that other commands start quickly."""
    from lorewell.daemon.control import Daemon

    return Daemon(workspace)


class _Hook(Command):
    """A command that opens no workspace, since even that can fail, as in a deleted folder."""

    def invoke(self, ctx: click.Context) -> None:
        with suppress(Exception):
            ctx.invoke(cast(Callable[[], None], self.callback))


@click.command("hook", cls=_Hook)
def hook() -> None:
    """Answer an agent host's hook, given as JSON on stdin.

    It always succeeds, and gives up after a few seconds.
    """
    from lorewell.hooks.client import run

    run()


@click.group("daemon", cls=Group, default="ps", aliases=("kdream",))
def daemon() -> None:
    """Watch this project, keep its memory, and do the chores."""


@daemon.command("start")
@click.option("--foreground", is_flag=True, help="Stay in this process, as under systemd.")
def start(workspace: Workspace, foreground: bool) -> Output:
    """Start the project's daemon, unless it is running, and tick."""
    control = daemon_of(workspace)
    if foreground:
        control.serve()
        return _status(control.status())
    return _status(control.start())


@daemon.command("stop", aliases=("kill",))
def stop(workspace: Workspace) -> Output:
    """Stop the daemon."""
    return _status(daemon_of(workspace).stop())


@daemon.command("ps", aliases=("status",))
def ps(workspace: Workspace) -> Output:
    """Show how the daemon is doing."""
    return _status(daemon_of(workspace).status())


@daemon.command("logs")
@click.option("--lines", "-n", type=click.IntRange(1), default=30, help="Default: 30.")
def logs(workspace: Workspace, lines: int) -> Output:
    """Print the end of the log."""
    found = daemon_of(workspace).logs(lines)
    return Output({"lines": found}, "\n".join(found) or "Nothing is logged yet.")


@daemon.command("tick")
def tick(workspace: Workspace) -> Output:
    """Look at the project now, and do the chores that are due."""
    control = daemon_of(workspace)
    result = control.tick()
    output = _status(control.status())
    return Output(output.data | fields_of(result), "\n".join([*result.news, output.text]))


@daemon.command("add")
@click.argument("note", nargs=-1, required=True)
def add(workspace: Workspace, note: tuple[str, ...]) -> Output:
    """Add a follow-up to MEMORY.md."""
    op = daemon_of(workspace).add(" ".join(note))
    return Output({"op": op}, "Added to the follow-ups." if op else "It is already there.")


@daemon.command("todo")
def todo(workspace: Workspace) -> Output:
    """List the open follow-ups and TODO comments."""
    control = daemon_of(workspace)
    now = control.scan()
    lines = [f"{number:>4}. {text}" for number, text in enumerate(now.follow_ups, 1)]
    comments = [f"{n:>4}. {each.describe()}" for n, each in enumerate(now.todos, len(lines) + 1)]
    lists = {"Follow-ups:": lines, "In the code:": comments}
    text = "\n".join("\n".join([title, *items]) for title, items in lists.items() if items)
    return Output(fields_of(control.status()), text or "Nothing is open.")


@daemon.command("work")
@click.argument("item", nargs=-1, required=True)
@click.option("--done", is_flag=True, help="Confirm that it is done, and tick it off.")
def work(workspace: Workspace, item: tuple[str, ...], done: bool) -> Output:
    """Hand an item to your coding agent, or print its brief.

    ITEM is its number in `todo`, or some of its words. Set the agent as daemon.work_command.
    """
    result = daemon_of(workspace).work(" ".join(item), done=done)
    text = f"{result.brief or result.item}\n{result.detail}"
    return Output(result, text, status=int(result.status == "failed"))


@daemon.command("consolidate", aliases=("dream",))
def consolidate(workspace: Workspace) -> Output:
    """Tidy MEMORY.md now, as autoDream does."""
    result = daemon_of(workspace).consolidate()
    changed = (
        f"changed by {', '.join(result.ops)} (run {result.run})" if result.ops else "unchanged"
    )
    return Output(result, f"MEMORY.md has {plural(result.lines, 'line')}, {changed}.", result.notes)


@daemon.command("unit")
@click.argument("kind", type=click.Choice(["systemd", "launchd"]))
def unit(workspace: Workspace, kind: str) -> Output:
    """Print a service definition that keeps the daemon running."""
    from lorewell.daemon.service_units import unit

    text, place = unit(kind, daemon_of(workspace).places.root)
    return Output({"unit": text, "path": place}, text, [f"Save it as {place}"])


@daemon.command("chores", hidden=True)
def chores(workspace: Workspace) -> None:
    """Do the chores that are due, at a low priority."""
    # Unwinding, and not just dying, also ends a provider's command.
    signal.signal(signal.SIGTERM, exit_by_unwinding)
    if hasattr(os, "nice"):
        os.nice(10)
    daemon_of(workspace).chores(embed=True)


@click.group("schedule", cls=Group, default="list")
def schedule() -> None:
    """Have the daemon run jobs at set times."""


@schedule.command("list")
def list_entries(workspace: Workspace) -> Output:
    """List this project's entries."""
    from lorewell.daemon.schedule import entries

    return _entries(workspace, entries(daemon_of(workspace).places))


@schedule.command("add", aliases=("preset",))
@click.argument("job")
@base_argument(required=False)
@click.option(
    "--cron", metavar="WHEN", help="Five cron fields, or hourly, daily, weekly or monthly."
)
@click.option("--apply", is_flag=True, help="Make the changes, rather than a plan.")
@click.option("--model", help="The provider for it.")
@click.option("--name", help="To keep several for one job and base. Default: JOB-BASE.")
@click.option(
    "--option", "-o", "given", multiple=True, metavar="KEY=VALUE", help="Such as focus=auth."
)
def add_entry(
    workspace: Workspace,
    job: str,
    base: str | None,
    cron: str | None,
    given: tuple[str, ...],
    **options: Any,
) -> Output:
    """Schedule a job, a chore or a preset.

    A chore is watch, or an upkeep task such as lint, sync or promote. The presets, which have their
    own times, are nightly-close, weekly-review, contradiction-sweep and vault-health.
    """
    for key, _, value in (each.partition("=") for each in given):
        if key in ("what", "base", "cron", "self"):
            raise click.UsageError(f"{key} is not an option of a job.")
        options[key.replace("-", "_")] = {"true": True, "false": False}.get(value, value)
    return _entries(workspace, [daemon_of(workspace).schedule(job, base, cron, **options)])


@schedule.command("watch")
@base_argument()
@click.argument("when", default="daily")
def watch(workspace: Workspace, base: str, when: str) -> Output:
    """Fetch a base's URL sources again, and digest what is pending.

    WHEN is hourly, daily, weekly, monthly, five cron fields, or stop.
    """
    if when == "stop":
        return _removed(workspace, f"watch-{workspace.locate(base).name}")
    return _entries(workspace, [daemon_of(workspace).schedule("watch", base, when)])


@schedule.command("remove")
@click.argument("name")
def remove(workspace: Workspace, name: str) -> Output:
    """Remove an entry."""
    return _removed(workspace, name)


@schedule.command("run")
@click.argument("name")
def run(workspace: Workspace, name: str) -> Output:
    """Run an entry now."""
    entry = daemon_of(workspace).run_now(name)
    return Output(entry, entry.failure or entry.outcome or "", status=int(bool(entry.failure)))


def _removed(workspace: Workspace, name: str) -> Output:
    from lorewell.daemon.schedule import remove

    return Output(remove(daemon_of(workspace).places, name), f"Removed {name}.")


def _entries(workspace: Workspace, entries: list[Any]) -> Output:
    lines = []
    for entry in entries:
        last = f"failed: {entry.failure}" if entry.failure else entry.outcome or ""
        lines.append(
            f"{entry.name}  {entry.cron}  next {entry.due:%Y-%m-%d %H:%M}  {last}".rstrip()
        )
    is_idle = entries and daemon_of(workspace).status().status != "running"
    data = {"entries": [fields_of(entry) | {"due": entry.due.isoformat()} for entry in entries]}
    notices = ["Entries run once the daemon does: `lorewell daemon start`."] if is_idle else []
    return Output(data, "\n".join(lines) or "Nothing is scheduled.", notices)


def _status(status: Any) -> Output:
    state = f"Running since {status.started}" if status.status == "running" else "Stopped"
    if status.died:
        state += "; it died, and `lorewell daemon start` brings it back"
    counts = [f"{status.uncommitted:,} uncommitted", plural(len(status.todos), "TODO")]
    counts.append(plural(len(status.follow_ups), "follow-up"))
    lines = [f"{state}. Tick {status.tick}; last autoDream: {status.last_dream or 'none'}."]
    lines += [f"{', '.join(counts)}. Memory: {status.memory}", *filter(None, [status.last_log])]
    lines += [*status.waiting, *(f"Failed: {failure}" for failure in status.failures)]
    return Output(fields_of(status), "\n".join(lines))
