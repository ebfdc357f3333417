"""Commands that set up agent hosts and check the installation."""

import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lorewell.cli.framework import Output, command, error_lines
from lorewell.errors import LorewellError
from lorewell.models.model import NO_MODEL
from lorewell.plurals import plural
from lorewell.serialize import fields_of
from lorewell.store.homes import can_be_project
from lorewell.workspace.workspace import Workspace

if TYPE_CHECKING:
    from lorewell.hosts.setup import Outcome, Setup


def _complete_host(ctx: click.Context, param: click.Parameter, incomplete: str) -> list[str]:
    from lorewell.hosts.known import HOSTS

    return [host.name for host in HOSTS if host.name.startswith(incomplete)]


@command("setup")
@click.argument("host", required=False, shell_complete=_complete_host)
@click.option("--user", is_flag=True, help="For all your projects, not just this one.")
@click.option("--dry-run", is_flag=True, help="Show the changes as a diff, and make none.")
@click.option("--remove", is_flag=True, help="Take out what was added. Bases stay.")
@click.option("--allow-all", is_flag=True, help="Let the host run every tool without asking.")
@click.option("--keep-approvals", is_flag=True, help="Let the host ask before every tool.")
@click.option(
    "--portable/--no-portable",
    default=None,
    help="Run `lorewell` from PATH, so that the files can be committed. Default: if it is there.",
)
@click.option("--daemon/--no-daemon", default=None, help="Start the daemon. Default: ask.")
@click.option(
    "--provider/--no-provider",
    default=None,
    help="Let the host's own command, claude or codex, answer jobs. Default: ask.",
)
def setup(
    workspace: Workspace,
    host: str | None,
    user: bool,
    dry_run: bool,
    remove: bool,
    allow_all: bool,
    keep_approvals: bool,
    portable: bool | None,
    daemon: bool | None,
    provider: bool | None,
) -> Output:
    """Connect an agent host, or list the hosts.

    HOST is claude-code, codex, gemini, opencode, pi, cursor, vscode or claude-desktop. It gets the
    MCP server, hooks and a short guide, and may read, `learn` and `append` without asking. A first
    base is made if none is attached. With no terminal, nothing is asked, and the answer is no.
    """
    from lorewell.daemon.places import Places
    from lorewell.hooks.listener import start_warm_process
    from lorewell.hosts.known import find_host
    from lorewell.hosts.setup import Setup
    from lorewell.hosts.values import Approvals
    from lorewell.models.language import open_provider

    if host is None:
        if remove or daemon or provider:
            raise click.UsageError("Name the HOST.")
        return _list(workspace)
    if remove and (daemon or provider):
        raise click.UsageError("--remove doesn't go with --daemon or --provider.")
    if allow_all and keep_approvals:
        raise click.UsageError("--allow-all doesn't go with --keep-approvals.")
    approvals: Approvals | None = "all" if allow_all else "none" if keep_approvals else None
    chosen = Setup(workspace, find_host(host), user=user, approvals=approvals, portable=portable)
    if provider and not chosen.host.is_provider:
        raise click.UsageError("--provider is for claude-code and codex.")
    # What was asked for outright is checked before any file is written.
    if provider:
        open_provider(chosen.host.program or "")
    if daemon:
        Places.of(workspace).check_project()
    outcome = chosen.remove(dry_run=dry_run) if remove else chosen.add(dry_run=dry_run)
    lines = _describe(outcome, workspace.cwd, remove)
    data = fields_of(outcome) | {"allowed": [] if remove else chosen.allowed_tools()}
    if data["allowed"]:
        verb = "would" if dry_run else "may now"
        lines.append(
            f"{chosen.host.title} {verb} run without asking: {', '.join(data['allowed'])}."
        )
    if dry_run:
        if daemon:
            lines.append("Would start the daemon.")
        if provider:
            lines.append(f"Would make {chosen.host.program} the provider.")
        lines.append("This was a dry run; nothing changed.")
    elif remove:
        lines.append("Bases, settings and the daemon are as they were.")
    else:
        start_warm_process(workspace)  # which indexes the bases, and makes their vectors
        return _offer(workspace, chosen, data, lines, provider, daemon)
    return Output(data, "\n".join(lines), outcome.notes)


@command("doctor")
@click.option("--check", is_flag=True, help="Also try the provider and the vector database.")
def doctor(workspace: Workspace, check: bool) -> Output:
    """Check bases, models, provider, daemon and hosts.

    It changes nothing, and gives the fix for what it finds. It exits with 1 if there is a problem;
    warnings don't count.
    """
    from lorewell.hosts.doctor import examine

    findings = examine(workspace, ask_provider=check)
    lines = []
    for finding in findings:
        is_base = finding.area == "bases" and finding.subject not in ("git", "attached")
        prefix = "base " if is_base else ""
        lines.append(f"{finding.level:<8} {prefix}{finding.subject}: {finding.message}")
        if finding.fix:
            lines.append(f"{'':<8} fix: {finding.fix}")
    problems, warnings = (sum(f.level == lv for f in findings) for lv in ("problem", "warning"))
    lines.append(f"{plural(problems, 'problem')}, {plural(warnings, 'warning')}.")
    data = {"ok": not problems, "problems": problems, "warnings": warnings, "findings": findings}
    return Output(data, "\n".join(lines), status=int(problems > 0))


def _list(workspace: Workspace) -> Output:
    from lorewell.hosts.setup import list_hosts

    hosts = list_hosts(workspace)
    lines = [
        f"{host.name:<15} {'seems installed' if host.installed else 'not found'}"
        + (f"; set up ({', '.join(host.set_up)})" if host.set_up else "")
        for host in hosts
    ]
    return Output({"hosts": hosts}, "\n".join(lines), ["Run `lorewell setup HOST`."])


def _describe(outcome: "Outcome", cwd: Path, removing: bool) -> list[str]:
    lines = []
    for file in outcome.files:
        path = Path(file.path)
        shown = path.relative_to(cwd) if path.is_relative_to(cwd) else path
        if file.diff and not outcome.applied:
            lines.append(file.diff)
        elif file.diff:
            lines.append(f"{file.action.capitalize()} {shown} ({file.what})")
        if file.reason:
            lines.append(f"Kept {shown}: {file.reason}.")
    if not lines:
        state = "has nothing to remove" if removing else "is already set up"
        lines.append(f"{outcome.host} {state} in {outcome.scope} scope.")
    if outcome.base:
        verb = "Attached" if outcome.applied else "Would attach"
        lines.append(f"{verb} a first base, {outcome.base}.")
    return lines


def _offer(
    workspace: Workspace,
    chosen: "Setup",
    data: dict[str, Any],
    lines: list[str],
    provider: bool | None,
    daemon: bool | None,
) -> Output:
    """Offer the provider and the daemon, in that order so that a new daemon starts with it."""
    from lorewell.daemon.control import Daemon

    can_ask = sys.stdin.isatty() and sys.stderr.isatty()
    can_ask = can_ask and not click.get_current_context().meta["json"]
    later: list[str] = []

    def agrees(answer: bool | None, question: str, otherwise: str) -> bool:
        if answer is None and can_ask:
            return click.confirm(question, err=True)
        if answer is None:
            later.append(otherwise)
        return bool(answer)

    program, in_project = chosen.host.program or "", chosen.project is not None
    is_open = workspace.settings()["provider"] == NO_MODEL and shutil.which(program)
    if chosen.host.is_provider and (provider or is_open):
        question = f"Let `{program}` answer jobs? It is sent your pages, and uses your account."
        by_hand = f"lorewell models provider {program}" + (" --project" if in_project else "")
        if agrees(provider, question, by_hand):
            setting = workspace.models.use_provider(program, project=in_project)
            lines.append(f"The provider is {setting.value} ({setting.origin}).")
    failure = None
    control = Daemon(workspace)
    state, root = control.status().status, control.places.root
    question = f"Start the background daemon, for upkeep of {root} between conversations?"
    can_start = state != "running" and can_be_project(root)
    if can_start and agrees(daemon, question, "lorewell daemon start"):
        try:
            state = control.start().status
            lines.append("Started the daemon.")
        except LorewellError as error:  # the host is set up all the same, and should hear so
            failure = error
    data["grants"] = chosen.missing_grants()
    lines += [*(f"Optional: {line}" for line in later), chosen.host.next_step, *data["grants"]]
    data |= {"provider": workspace.settings()["provider"], "daemon": state, "suggested": later}
    notices = data["notes"]
    if failure:
        data["error"] = failure.to_json()
        notices = [*notices, *error_lines(data["error"])]
    return Output(data, "\n".join(lines), notices, status=int(failure is not None))
