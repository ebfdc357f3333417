"""Commands for upkeep that needs no model."""

from itertools import groupby
from typing import Any

import click

from lorewell.cli import jobs
from lorewell.cli.framework import (
    DRY_RUN,
    Output,
    as_of_option,
    base_argument,
    command,
    id_argument,
    op_options,
)
from lorewell.plurals import plural
from lorewell.workspace.workspace import Workspace

_apply_option = click.option(
    "--apply", is_flag=True, help="Do it, rather than show what it would do."
)
_JOB_OPTIONS = ("model", "background", "max_calls", "max_tokens")


@command("lint", "check")
@base_argument()
@as_of_option
def lint(workspace: Workspace, base: str, as_of: str | None) -> Output:
    """Report what is wrong in a base. Findings give exit status 1."""
    findings = workspace.open(base).lint(as_of=as_of)
    return Output(
        {"findings": findings}, _report(findings) or "No findings.", status=int(bool(findings))
    )


@command("wrap-up", "wrapup", "wrap")
@base_argument()
@click.option(
    "--apply", "--fix", "fix", is_flag=True, help="Make the repairs that have one right answer."
)
@click.option("--llm", is_flag=True, help="Have a model see to the rest; a plan unless --apply.")
@jobs.job_options
@op_options
def wrap_up(workspace: Workspace, base: str, llm: bool, **options: Any) -> Output:
    """Review a base at the end of a session, and repair it."""
    for_job = _take_job_options(options, llm=llm)
    if llm:
        return jobs.start(workspace, "wrap-up", base, apply=options["fix"], **for_job)
    result = workspace.open(base).wrap_up(**options)
    run = f" (run {result.run})" if result.run else ""
    fixed = f"Fixed{run}:\n{_report(result.fixed)}\n\n" if result.fixed else ""
    left = f"Left for you:\n{_report(result.findings)}" if result.findings else "Nothing is left."
    notes = ["Nothing was changed; add --apply to make the safe repairs."]
    notes *= bool(result.findings) and not options["fix"]
    return Output(result, fixed + left, notes, status=int(bool(result.findings)))


@command("verify")
@base_argument()
@id_argument("ids", nargs=-1)
@op_options
def verify(workspace: Workspace, base: str, ids: tuple[str, ...], **options: Any) -> Output:
    """Check pages' quotations, and stamp those that pass."""
    result = workspace.open(base).verify(*ids, **options)
    lines = [f"verified: {page}" for page in result.verified]
    lines += [
        f"failed: {page}: {why}" for page, reasons in result.failed.items() for why in reasons
    ]
    return Output(
        result, "\n".join(lines) or "No page cites a source.", status=int(bool(result.failed))
    )


@command("autolink", "link", "cross-link")
@base_argument(required=False)
@_apply_option
@click.option("--min-len", type=click.IntRange(1), default=4, help="The shortest name. Default: 4.")
@click.option("--llm", is_flag=True, help="Have a model find mentions in other words instead.")
@jobs.job_options
@op_options
def autolink(workspace: Workspace, base: str | None, llm: bool, **options: Any) -> Output:
    """Link the first mention of each page in the others.

    With no BASE, it does so in each attached base.
    """
    for_job = _take_job_options(options, llm=llm)
    if llm and not base:
        raise click.UsageError("With --llm, name the BASE.")
    if llm:
        return jobs.start(workspace, "autolink", base, apply=options["apply"], **for_job)
    opened = [workspace.open(each) for each in ([base] if base else workspace.attached())]
    results = {each.name: each.autolink(**options) for each in opened}
    lines = []
    for name, result in results.items():
        lines += [f"  {i.page}:{i.line}: {i.text!r} → [[{i.target}]]" for i in result.insertions]
        lines.append(
            f"{name}: {plural(len(result.insertions), 'link')} in {plural(result.scanned, 'page')}."
        )
    lines = lines + [DRY_RUN] * (not options["apply"]) if lines else ["No base is attached."]
    return Output(results[opened[0].name] if base else {"bases": results}, "\n".join(lines))


@command("merge", "combine")
@base_argument("source")
@base_argument("target")
@_apply_option
@op_options
def merge(workspace: Workspace, source: str, target: str, **options: Any) -> Output:
    """Copy the base SOURCE into TARGET. SOURCE stays as it is."""
    result = workspace.open(target).merge(workspace.open(source), **options)
    lines = [f"{len(result.copied):,} to copy, {len(result.identical):,} already there."]
    lines += [f"  renamed: {old} → {new}" for old, new in result.renamed.items()]
    lines += [f"  combined: {page}" for page in result.combined]
    lines += [f"  skipped: {path}: {why}" for path, why in result.skipped.items()]
    done = f"Merged (op {result.op[:12]})." if result.op else "Nothing changed."
    return Output(result, "\n".join([*lines, done if result.applied else DRY_RUN]))


@command("migrate", "upgrade")
@base_argument()
@_apply_option
@op_options
def migrate(workspace: Workspace, base: str, **options: Any) -> Output:
    """Bring an older base up to the current format."""
    result = workspace.open(base).migrate(**options)
    if not result.steps:
        return Output(result, f"It is already at format {result.version}; there is nothing to do.")
    return Output(result, "\n".join([*result.steps, "Done." if result.applied else DRY_RUN]))


def _take_job_options(options: dict[str, Any], *, llm: bool) -> dict[str, Any]:
    """An option that would have no effect is refused."""
    taken = {name: options.pop(name) for name in _JOB_OPTIONS}
    if not llm and (given := [name for name, value in taken.items() if value]):
        raise click.UsageError(f"--{given[0].replace('_', '-')} needs --llm.")
    source = click.get_current_context().get_parameter_source("run")
    if llm and source is click.core.ParameterSource.COMMANDLINE:
        raise click.UsageError("With --llm, the job is a run of its own, so leave --run out.")
    return taken | {"reason": options["reason"]}


def _report(findings: list[Any]) -> str:
    lines = []
    for kind, members in groupby(findings, lambda finding: finding.kind):
        group = list(members)
        lines.append(f"{kind.replace('_', ' ')} ({len(group):,}):")
        for found in group:
            place = f"{found.page}:{found.line}" if found.line else found.page
            lines.append(
                f"  {place}{' → ' * bool(found.target)}{found.target}  {found.detail}".rstrip()
            )
    return "\n".join(lines)
