"""A command for each upkeep task in the table, and the wording of their results."""

from dataclasses import replace
from itertools import groupby
from typing import Any

import click

from lorewell.cli import jobs
from lorewell.cli.framework import (
    DRY_RUN,
    Command,
    Decorator,
    Output,
    base_argument,
    build_command,
    op_options,
    parameter_for,
)
from lorewell.jobs.roster import JOBS
from lorewell.plurals import plural
from lorewell.serialize import fields_of
from lorewell.tasks import SOURCE, UpkeepTask, tasks_on
from lorewell.workspace.workspace import Workspace

_APPLY_HELP = "Do it, rather than show what it would do."


class _Changes(Output):
    """An output that lists changes. Without --apply, it goes on to say that none was made."""


def _command_for(task: UpkeepTask) -> Command:
    def callback(workspace: Workspace, base: str | None, llm: bool = False, **given: Any) -> Output:
        if task.name in JOBS:
            for_job = _take_job_options(given, llm=llm, base=base)
            if llm:
                return jobs.report(workspace.jobs.start(task.name, base, **for_job))
        opened = [workspace.open(each) for each in ([base] if base else workspace.attached())]
        results = {each.name: task.perform("shell", each, given, workspace.open) for each in opened}
        outputs = [_WORDING.get(task.name, _fields)(*each) for each in results.items()]
        text = "\n".join(each.text for each in outputs) or "No base is attached."
        output = outputs[0] if base else Output({"bases": results}, text)
        if given.get("apply") is False and any(isinstance(each, _Changes) for each in outputs):
            return replace(output, text=f"{output.text}\n{DRY_RUN}")
        return output

    help = task.summary
    if task.defaults_to_attached:
        help += "\n\nWith no BASE, it does so in each attached base."
    return build_command(task.name, task.aliases, help, callback, _parameters(task))


def _parameters(task: UpkeepTask) -> list[Decorator]:
    parameters = [base_argument(required=not task.defaults_to_attached)]
    parameters += [parameter_for(option) for option in task.options if option is not SOURCE]
    if SOURCE in task.options:
        parameters.insert(0, base_argument("source"))
    if task.previews_on("shell"):
        flags = ("--apply", *task.apply_aliases)
        parameters.append(click.option(*flags, is_flag=True, help=_APPLY_HELP))
    if task.name in JOBS:
        help = f"With a language model: {JOBS[task.name].summary}"
        parameters += [click.option("--llm", is_flag=True, help=help), jobs.job_options]
    if task.makes_op:
        parameters.append(op_options)
    return parameters


def _take_job_options(given: dict[str, Any], *, llm: bool, base: str | None) -> dict[str, Any]:
    """Take out the options for --llm, and refuse any that would have no effect."""
    names = ("model", "background", "max_calls", "max_tokens", "material_bytes")
    taken = {name: given.pop(name) for name in names}
    if not llm and (used := [name for name, value in taken.items() if value]):
        raise click.UsageError(f"--{used[0].replace('_', '-')} needs --llm.")
    source = click.get_current_context().get_parameter_source("run")
    if llm and source is click.core.ParameterSource.COMMANDLINE:
        raise click.UsageError("With --llm, the job is a run of its own, so leave --run out.")
    if llm and not base:
        raise click.UsageError("With --llm, name the BASE.")
    return taken | {"reason": given["reason"], "apply": given["apply"]}


def _fields(name: str, result: Any) -> Output:
    """The wording for a task that has none of its own."""
    lines = [f"{field}: {value}" for field, value in fields_of(result).items()]
    return _Changes(result, "\n".join(lines))


def _lint(name: str, result: Any) -> Output:
    findings = result["findings"]
    kinds = {finding.kind for finding in findings}
    notices = []
    if kinds & {"gap", "term_gap"}:
        notices.append(f"`lorewell gaps {name}` drafts the missing pages from your sources.")
    has_faults = bool(kinds - {"term_gap"})
    return Output(result, _report(findings) or "No findings.", notices, status=int(has_faults))


def _wrap_up(name: str, result: Any) -> Output:
    run = f" (run {result.run})" if result.run else ""
    fixed = f"Fixed{run}:\n{_report(result.fixed)}\n\n" if result.fixed else ""
    if not result.findings:
        return Output(result, f"{fixed}Nothing is left.")
    text = f"{fixed}Left for you:\n{_report(result.findings)}"
    notices = [] if result.run else ["Nothing was changed; --apply makes the safe repairs, if any."]
    return Output(result, text, notices, status=1)


def _verify(name: str, result: Any) -> Output:
    lines = [f"verified: {page}" for page in result.verified]
    lines += [f"failed: {page}: {why}" for page, whys in result.failed.items() for why in whys]
    text = "\n".join(lines) or "No page cites a source."
    return Output(result, text, status=int(bool(result.failed)))


def _autolink(name: str, result: Any) -> Output:
    lines = [f"  {i.page}:{i.line}: {i.text!r} → [[{i.target}]]" for i in result.insertions]
    lines.append(f"{name}: {plural(len(lines), 'link')} in {plural(result.scanned, 'page')}.")
    return _Changes(result, "\n".join(lines))


def _merge(name: str, result: Any) -> Output:
    lines = [f"{len(result.copied):,} to copy, {len(result.identical):,} already there."]
    lines += [f"  renamed: {old} → {new}" for old, new in result.renamed.items()]
    lines += [f"  combined: {page}" for page in result.combined]
    lines += [f"  skipped: {path}: {why}" for path, why in result.skipped.items()]
    if result.applied:
        lines.append(f"Merged (op {result.op[:12]})." if result.op else "Nothing changed.")
    return _Changes(result, "\n".join(lines))


def _migrate(name: str, result: Any) -> Output:
    if not result.steps:
        return Output(result, f"It is already at format {result.version}; there is nothing to do.")
    lines = [*result.steps, "Done."] if result.applied else result.steps
    return _Changes(result, "\n".join(lines))


def _reindex(name: str, result: Any) -> Output:
    done = "" if result["vectors"] is None else f", with {plural(result['vectors'], 'vector')}"
    return Output(
        result, f"Indexed {plural(result['pages'], 'page')}{done}.", result.get("notes", [])
    )


def _report(findings: list[Any]) -> str:
    lines = []
    for kind, members in groupby(findings, lambda finding: finding.kind):
        group = list(members)
        lines.append(f"{kind.replace('_', ' ')} ({len(group):,}):")
        for found in group:
            place = f"{found.page}:{found.line}" if found.line else found.page
            target = f" → {found.target}" if found.target else ""
            lines.append(f"  {place}{target}  {found.detail}".rstrip())
    return "\n".join(lines)


_WORDING = {
    "lint": _lint,
    "wrap-up": _wrap_up,
    "verify": _verify,
    "autolink": _autolink,
    "merge": _merge,
    "migrate": _migrate,
    "reindex": _reindex,
}
COMMANDS = [_command_for(task) for task in tasks_on("shell").values()]
