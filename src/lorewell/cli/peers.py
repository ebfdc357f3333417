"""Commands for sharing a base through a git remote."""

import os
import shlex
from typing import Any

import click

from lorewell.cli.conflicts import describe_sides
from lorewell.cli.framework import (
    Output,
    abridged,
    as_of_option,
    base_argument,
    command,
    id_argument,
    op_options,
)
from lorewell.notes.encoding import decode
from lorewell.plurals import plural
from lorewell.workspace.workspace import Workspace

_LISTED = 20
creator_option = click.option(
    "--creator",
    metavar="KEY",
    callback=lambda context, option, key: _key_line(key) if key else key,
    help="Believe only a main that this key founded; `trust` shows it.",
)


@command("clone")
@click.argument("url")
@click.argument("name_or_path", required=False)
@click.option("--project", is_flag=True, help="Put it in this project, not in your user folder.")
@creator_option
def clone(workspace: Workspace, url: str, name_or_path: str | None, **options: Any) -> Output:
    """Become a peer of a base that a git remote holds."""
    result = workspace.clone(url, name_or_path, **options)
    text = f"Cloned {result.name} to {result.path}, on the branch {result.branch}."
    return Output(result, "\n".join([text, *_conflicts(result)]), result.notes)


@command("sync")
@base_argument()
@click.option("--remote", metavar="URL", help="Connect the base to this repository first.")
@click.option(
    "--accept-rewrite", is_flag=True, help="Go on although main was rewritten or emptied."
)
@click.option("--put-back", is_flag=True, help="The same, and push again what the remote has lost.")
@click.option(
    "--allow-secrets", is_flag=True, help="Push even what seems to be a key or a password."
)
@creator_option
@op_options
def sync(workspace: Workspace, base: str, **options: Any) -> Output:
    """Take in main from the remote, and push your branch."""
    result = workspace.open(base).sync(**options)
    if result.status != "synced":
        return Output(result, "\n".join(result.notes))
    taken = f"Took in {plural(len(result.changed), 'note')} from main."
    lines = [taken if result.changed else "No note has changed on main."]
    lines += abridged([f"  {name}" for name in result.changed], _LISTED)
    lines += [f"  merged: {old} → {new}" for old, new in result.merged_facts.items()]
    lines.append(f"Pushed {result.branch}." if result.pushed else f"{result.branch} is up to date.")
    if result.promoted:
        lines.append("Promoted it to main.")
    elif result.pushed and not result.rejected:
        lines.append("Other peers get it once a trusted signer runs `lorewell promote`.")
    return Output(result, "\n".join(lines + _conflicts(result)), result.notes)


@command("peers")
@base_argument()
def peers(workspace: Workspace, base: str) -> Output:
    """List the peers' branches."""
    found = workspace.open(base).peers()
    lines = [
        f"{'*' if p.is_me else ' '} {p.branch}  {p.time[:10]}  {plural(p.ahead, 'op')} ahead"
        + ("" if p.trusted else "  (not trusted)")
        + ("  (rejected)" if p.rejected else "")
        for p in found.peers
    ]
    return Output(found, "\n".join(lines) or "No peer has pushed yet.", found.notes)


@command("promote")
@base_argument()
@click.argument("branch", required=False)
@click.option("--all", "every", is_flag=True, help="Every branch that the policy on main allows.")
@click.option("--apply", is_flag=True, help="Merge into main and push, rather than show.")
@click.option("--force", is_flag=True, help="Take one branch even if untrusted or rejected.")
@click.option(
    "--expect",
    multiple=True,
    metavar="TIP",
    help="Refuse if the branch has moved from the tip that you reviewed. With --all, one for each.",
)
@click.option("--diff", is_flag=True, help="Show the changed lines too.")
@op_options
def promote(
    workspace: Workspace,
    base: str,
    branch: str | None,
    every: bool,
    diff: bool,
    expect: tuple[str, ...],
    **options: Any,
) -> Output:
    """Review a peer's branch, and merge it into main.

    With --all it is the librarian, and says why it holds a branch back. Otherwise only the
    signatures can hold a branch back, and the rest of the policy gives warnings.
    """
    if every == bool(branch):
        raise click.UsageError("Give either --all, or one BRANCH that `lorewell peers` lists.")
    if every and options["force"]:
        raise click.UsageError("--force is for one BRANCH, not for --all.")
    if branch and expect[1:]:
        raise click.UsageError("One BRANCH has one tip; give --expect once.")
    opened = workspace.open(base)
    if branch:
        result = opened.promote(branch, expect=expect[0] if expect else None, **options)
        parts = [_account(result, diff=diff)]
        if result.files and not options["apply"]:
            parts.append(_next_step(base, [result.branch], [result], options))
        return Output(result, "\n".join(parts), status=int(bool(result.held and options["apply"])))
    del options["force"]
    results = opened.promote_all(expect=expect or None, **options)
    data = {"branch": "main", "promotions": results}
    data["conflicts"] = [conflict for result in results for conflict in result.conflicts]
    parts = [_account(result, diff=diff) for result in results]
    if not options["apply"] and (ready := [result for result in results if not result.held]):
        parts.append(_next_step(base, ["--all"], ready, options))
    status = int(bool(expect and options["apply"]) and any(result.held for result in results))
    return Output(data, "\n\n".join(parts) or "No branch has anything new.", status=status)


@command("reject")
@base_argument()
@click.argument("branch")
@click.option("--expect", metavar="TIP", help="Refuse if the branch has moved from this tip.")
@click.option("--reason", "-m", help="Why; the branch's owner is told.")
def reject(workspace: Workspace, base: str, branch: str, **options: Any) -> Output:
    """Turn down the work that waits on a peer's branch.

    Its owner's next sync takes the work out, as an op that can be undone.
    """
    result = workspace.open(base).reject(branch, **options)
    lines = [f"Rejected {plural(len(result.ops), 'op')} of {result.branch}."]
    lines.append(f"Its owner is told at the next sync. The work is kept in {result.kept_in}.")
    return Output(result, "\n".join(lines))


@command("whoami")
def whoami(workspace: Workspace) -> Output:
    """Print this machine's public key, for `trust` or a git host."""
    me = workspace.whoami()
    return Output(me, me.key, [f"Agent: {me.agent}", f"Private key: {me.key_file}"])


@command("trust")
@base_argument()
@click.argument("action", type=click.Choice(["list", "add", "revoke"]), default="list")
@click.argument("key", nargs=-1)
@click.option("--as", "addresses", multiple=True, metavar="EMAIL", help="It may sign as this too.")
@click.option("--server", is_flag=True, help="It may sign for anyone who logs in to it.")
@op_options
def trust(
    workspace: Workspace,
    base: str,
    action: str,
    key: tuple[str, ...],
    addresses: tuple[str, ...],
    server: bool,
    **options: Any,
) -> Output:
    """List, add or revoke the signers that main trusts.

    KEY is the line that `whoami` prints, or a .pub file. To revoke, its hash or address will do.
    """
    opened, line = workspace.open(base), _key_line(" ".join(key))
    if bool(key) == (action == "list"):
        raise click.UsageError("`add` and `revoke` take a KEY, and `list` takes none.")
    if action == "add":
        result = opened.trust(line, addresses, server=server, **options)
    else:
        result = opened.revoke(line, **options) if key else opened.signers()
    lines = [
        f"{'*' if s.is_me else ' '} {s.hash}  {', '.join(s.addresses)}" for s in result.signers
    ]
    lines = lines or ["main names no signer yet."]
    if result.creator and not key:
        start = (
            "This clone has pinned the creator's key"
            if result.is_pinned
            else "Pin the creator's key"
        )
        lines.append(f"{start}: lorewell clone URL --creator '{result.creator}'")
    return Output(result, "\n".join(lines + _waiting(result)), result.notes)


@command("policy")
@base_argument()
@click.option("--trusted-signers/--any-signers", default=None, help="Whose commits may go in.")
@click.option("--no-new-findings/--allow-findings", default=None, help="Whether lint must pass.")
@click.option(
    "--no-open-conflicts/--allow-conflicts", default=None, help="Whether those may go in."
)
@click.option("--max-deletions", type=click.IntRange(0), help="The most files a branch may delete.")
@click.option("--ignored-findings", metavar="KINDS", help="Lint kinds that pass, with commas.")
@click.option("--reason", "-m", help="Why; history keeps it.")
def policy(workspace: Workspace, base: str, reason: str | None, **options: Any) -> Output:
    """Show or change what `promote --all` asks of a branch."""
    opened = workspace.open(base)
    values = {name: value for name, value in options.items() if value is not None}
    if "ignored_findings" in values:
        values["ignored_findings"] = values["ignored_findings"].replace(",", " ").split()
    result = opened.set_policy(reason=reason, **values) if values else opened.signers()
    lines = [f"{name} = {value}" for name, value in vars(result.policy).items()]
    return Output(result, "\n".join(lines + _waiting(result)), result.notes)


@command("audit")
@base_argument()
def audit(workspace: Workspace, base: str) -> Output:
    """Verify every commit's signature and author. Problems give exit status 1."""
    result = workspace.open(base).audit()
    lines = [f"{p.op[:12]}  {p.author}: {p.detail}" for p in result.problems]
    lines.append(f"{plural(result.commits, 'commit')}, {plural(len(result.problems), 'problem')}.")
    return Output(result, "\n".join(lines), status=int(bool(result.problems)))


@command("blame")
@base_argument()
@id_argument()
@as_of_option
def blame(workspace: Workspace, base: str, id: str, as_of: str | None) -> Output:
    """Show who wrote each line of a page, when and why."""
    lines = workspace.open(base).blame(id, as_of=as_of)
    shown, last = [], ""
    for line in lines:
        if (line.op or "now") != last:
            last, why = line.op or "now", f"  ({line.reason})" if line.reason else ""
            about = f"{last[:12]}  {(line.time or '')[:10]}  {line.operation}  {line.author}{why}"
            shown.append(about if line.op else "edited since the last op")
        shown.append(f"{line.line:>6}  {line.text}".rstrip())
    return Output({"lines": lines}, "\n".join(shown))


def _key_line(given: str) -> str:
    """A key, from a .pub file if that is what was given."""
    if given.endswith(".pub") and os.path.isfile(given):
        with open(given, "rb") as file:
            return decode(file.read(20_000))[0]
    return given


def _waiting(result: Any) -> list[str]:
    return [f"Not on main yet. {result.proposal.next_step}"] if result.proposal else []


def _conflicts(result: Any) -> list[str]:
    count = plural(len(result.conflicts), "open conflict")
    return [f"{count}; `lorewell conflicts` lists them."] if result.conflicts else []


def _account(result: Any, *, diff: bool) -> str:
    if not result.files:
        return " ".join(result.held) or f"{result.branch} has nothing that main lacks."
    lines = [f"{result.branch} at {result.tip[:12]}: {plural(len(result.ops), 'op')}"]
    ops = [
        f"  {op.time[:10]}  {op.operation}: {op.subject}"
        + (f"  ({op.reason})" if op.reason else "")
        for op in result.ops
    ]
    lines += abridged(ops, _LISTED)
    lines.append(f"It changes {plural(len(result.files), 'file')} on main:")
    # Deletions come first, so that a long list hides none.
    files = []
    for file in sorted(result.files, key=lambda file: file.status != "deleted"):
        changed = [line[:1] for line in file.patch.split("\n")[2:]]
        line = f"  {file.status:<8} {file.id}  +{changed.count('+')} -{changed.count('-')}"
        files.append(f"{line}\n{file.patch}" if diff else line)
    lines += files if diff else abridged(files, _LISTED, "; --diff shows all")
    if result.conflicts:
        lines.append(f"It would leave {plural(len(result.conflicts), 'open conflict')} on main:")
    for conflict in result.conflicts if diff else result.conflicts[:_LISTED]:
        lines += describe_sides(conflict)
    lines += [f"warning: {warning}" for warning in result.warnings]
    lines += [f"held back: {reason}" for reason in result.held]
    if result.applied:
        lines.append(f"Promoted (op {result.op[:12]}).")
    elif result.proposal:
        lines += _waiting(result)
    return "\n".join(lines)


def _next_step(base: str, chosen: list[str], results: list[Any], options: dict[str, Any]) -> str:
    """The command that applies just what a preview showed."""
    words = ["lorewell", "promote", base, *chosen, "--apply"]
    for result in results:
        words += ["--expect", result.tip[:12]]
    is_held = any(result.held for result in results)
    if is_held or options.get("force"):
        words.append("--force")
    for name in ("reason", "run"):
        if options[name]:
            words.append(f"--{name}={options[name]}")
    how = "To promote it all the same" if is_held else "To promote just this"
    return f"This was a dry run; --diff shows the lines. {how}:\n  {shlex.join(words)}"
