"""Commands that search and recall."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import click

from lorewell.base import Base
from lorewell.cli.framework import (
    Output,
    as_of_option,
    base_argument,
    command,
    id_argument,
    parameter_for,
    stacked,
)
from lorewell.index.filters import FILTERS
from lorewell.index.results import Hit
from lorewell.index.search import MODES
from lorewell.notes.suffixes import name_in_id
from lorewell.workspace.locations import Location
from lorewell.workspace.workspace import Workspace

ALL_BASES = "*"
_explain_option = click.option(
    "--explain", is_flag=True, help="Show the signals behind each score."
)


@command("search")
@base_argument()
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--mode",
    type=click.Choice(MODES),
    default="auto",
    help="auto is hybrid once the base has vectors, and keyword until then.",
)
@click.option("--limit", "-n", type=int, help="Results per base. Default: 10, or 200 lines.")
@click.option("--passages", type=int, metavar="N", help="Show up to N whole passages of each hit.")
@stacked([*map(parameter_for, FILTERS.values())])
@as_of_option
@_explain_option
@click.option("--pattern", is_flag=True, help="QUERY is a regex; print page:line:text.")
def search(workspace: Workspace, base: str, **options: Any) -> Output:
    """Find pages in a base, or in all with '*'.

    Words in "double quotes" must occur together. A pattern with no capital letter ignores case.
    Put -- before a query that starts with a dash.
    """
    return search_in(workspace, base, **options)


def search_in(
    workspace: Workspace, base: str | Location, query: Sequence[str], pattern: bool, **options: Any
) -> Output:
    """The `search` command's result."""
    text = " ".join(query)
    options = {name: value for name, value in options.items() if value is not None}
    everywhere = base == ALL_BASES

    def find(opened: Base) -> Any:
        return opened.grep(text, **options) if pattern else opened.search(text, **options)

    if pattern:
        if "passages" in options:
            raise click.UsageError("--pattern prints lines, so it takes no --passages.")
        del options["mode"], options["explain"]
    hits = workspace.across(find) if everywhere else find(workspace.open(base))
    data = {"hits": hits, "notes": hits.notes}
    if pattern:
        lines = [f"{m.base + '/' if everywhere else ''}{m.id}:{m.line}:{m.text}" for m in hits]
        return Output(data, "\n".join(lines), hits.notes + ([] if hits else ["No line matches."]))
    blocks = [
        (f"── {name} ──\n" if everywhere else "") + "\n\n".join(map(_describe, group))
        for name, group in groupby(hits, lambda hit: hit.base)
    ]
    return Output(data, "\n\n".join(blocks) or "No hits.", hits.notes)


@command("recall")
@click.argument("query", nargs=-1)
@click.option("--last", is_flag=True, help="Show what hooks gave in the latest conversation.")
@click.option("--base", "bases", multiple=True, help="Only this base; repeat for several.")
@click.option("--limit", "-n", type=int, default=5, help="The most pages. Default: 5.")
@click.option("--budget", type=int, metavar="TOKENS", help="Default: the recall.budget setting.")
@click.option("--mode", type=click.Choice(MODES), default="auto", help="As for search.")
@parameter_for(FILTERS["type"])
@as_of_option
def recall(
    workspace: Workspace, query: tuple[str, ...], last: bool, bases: tuple[str, ...], **options: Any
) -> Output:
    """Gather what bears on a task from all bases, for an agent.

    It prints nothing when nothing is relevant. With --last in place of a QUERY, it shows what the
    hooks gave in this project's latest conversation, what nearly made it, and why.
    """
    if last == bool(query):
        raise click.UsageError("Give either a QUERY or --last.")
    if last:
        return _last_conversation(workspace)
    found = workspace.recall(" ".join(query), bases or None, **options)
    return Output(found, found.text, [] if found.hits else ["Nothing relevant."])


def _last_conversation(workspace: Workspace) -> Output:
    from lorewell.hooks.record import latest_conversation

    moments, blocks = latest_conversation(workspace), []
    for moment in moments:
        about = [moment.time, moment.by and f"by {moment.by}", moment.agent and "for a sub-agent"]
        lines = [f"{moment.event}: {moment.cue} ({', '.join(filter(None, about))})"]
        for sign, notes in (("gave  ", moment.given), ("missed", moment.missed)):
            for note in notes:
                score = f" {note['score']:.2f}" if note["score"] else ""
                lines += [f"  {sign} {note['base']}: {note['id']}{score}", f"{'':9}{note['why']}"]
        blocks.append(
            "\n".join(lines if moment.given else [lines[0], "  gave nothing", *lines[1:]])
        )
    fields = ("time", "event", "cue", "by", "agent", "given", "missed")
    events = [{name: getattr(moment, name) for name in fields} for moment in moments]
    return Output({"events": events}, "\n\n".join(blocks))


@command("related")
@base_argument()
@id_argument()
@click.option("--limit", "-n", type=int, default=10, help="The most pages. Default: 10.")
@_explain_option
@as_of_option
def related(workspace: Workspace, base: str, id: str, **options: Any) -> Output:
    """Find the pages most like a page."""
    hits = workspace.open(base).related(id, **options)
    text = "\n\n".join(map(_describe, hits)) or "No related pages."
    return Output({"hits": hits, "notes": hits.notes}, text, hits.notes)


def _describe(hit: Hit) -> str:
    named = name_in_id(hit.id)
    place = [name for name in dict.fromkeys((hit.title, hit.heading)) if name and name != named]
    where = _where(" > ".join(place), hit.page)
    lines = [f"[{hit.score:.2f}] {hit.id}:{hit.line}  {where}"]
    lines[0] += "".join(f"  [{flag}]" for flag in hit.flags)
    for passage in hit.passages:
        lines.append(f"  line {passage.line}  {_where(passage.heading, passage.page)}")
        lines += [f"    {line}" for line in passage.text.split("\n")]
    if not hit.passages:
        lines.append(f"    {hit.snippet}")
    lines += [f"    ({each.route}, {each.event})" for each in hit.retractions]
    if hit.signals:
        lines.append("    " + ", ".join(f"{name}={value}" for name, value in hit.signals.items()))
    return "\n".join(map(str.rstrip, lines)).rstrip()


def _where(heading: str, page: int | None) -> str:
    return heading if page is None else f"{heading} (page {page})".lstrip()
