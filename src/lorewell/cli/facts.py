"""Commands that learn, change and find facts."""

import json
import re
from functools import partial
from typing import Any

import click

from lorewell.anchors.verdicts import marks_of
from lorewell.cli.framework import (
    Output,
    as_of_option,
    base_argument,
    command,
    id_argument,
    op_options,
    read_stdin,
    secrets_option,
    stacked,
)
from lorewell.cli.pages import changed, expect_option
from lorewell.errors import InvalidInput
from lorewell.facts.presets import PRESETS
from lorewell.notes.note import shortened
from lorewell.notes.statement import METHODS, ORIGINS, TYPES
from lorewell.plurals import plural
from lorewell.workspace.workspace import Workspace

_FIELD_OPTIONS = (
    click.option("--topic", metavar="A/B", help="Its place in the topic tree."),
    click.option("--title", help="A short name; the text itself will do."),
    click.option("--type", help=f"One of {', '.join(TYPES)}."),
    click.option("--kind", help="epistemic or pragmatic; it follows from the type."),
    click.option("--origin", help=f"One of {', '.join(ORIGINS)}."),
    click.option("--confidence", metavar="0..1", help="How far it is believed."),
    click.option("--domain", "domains", multiple=True, help="A cross-cutting tag; repeatable."),
    click.option("--entity", "entities", multiple=True, help="What it is about; repeatable."),
    click.option(
        "--ref",
        "refs",
        multiple=True,
        help="Evidence: an id, a URL, or code such as app.py::Timer; repeatable.",
    ),
    click.option("--sources", metavar="N", help="How many independent sources agree."),
    click.option("--valid-from", metavar="DATE", help="The first day on which it holds."),
    click.option("--valid-to", metavar="DATE", help="The last day on which it holds."),
    click.option("--verified-by", metavar="METHOD", help=f"One of {', '.join(METHODS)}."),
    click.option("--evidence", help="With --verified-by: what showed it to be true."),
)
_BULLET = re.compile(r"^[-*+•]\s+")
_OUTCOMES = {
    "created": "Learned",
    "merged": "Merged into",
    "conflict": "Learned, but disputed:",
    "superseded": "Superseded by",
    "confirmed": "Confirmed",
}


@command("learn")
@base_argument()
@click.argument("text", nargs=-1)
@stacked(_FIELD_OPTIONS)
@click.option("--supersedes", multiple=True, metavar="ID", help="A fact that this one replaces.")
@click.option("--batch", is_flag=True, help="Read facts from stdin: JSON, or one text a line.")
@secrets_option
@op_options
def learn(
    workspace: Workspace, base: str, text: tuple[str, ...], batch: bool, **options: Any
) -> Output:
    """Learn one claim, unless it is already known.

    A repeated claim is merged, and a contradicted one is kept and marked as disputed. With no
    TEXT, it comes from stdin. In a batch, the options are defaults for every fact.
    """
    from lorewell.workspace.rivals import with_rivals_elsewhere

    if batch and text:
        raise click.UsageError("A batch comes from stdin, so leave TEXT out.")
    opened, fields = workspace.open(base), _given(options)
    looked_beyond = partial(
        with_rivals_elsewhere, workspace, home=opened.path, places=workspace.in_reach()
    )
    if not batch:
        claim = " ".join(text) if text and text != ("-",) else read_stdin()
        result = looked_beyond(opened.learn(claim, **fields))
        return Output(result, _learned(result), result.notes)
    results = list(map(looked_beyond, opened.learn(_parse_batch(read_stdin()), **fields)))
    data = {"facts": results, "op": results[0].op, "notes": results[0].notes}
    return Output(data, "\n".join(map(_learned, results)), results[0].notes)


@command("update")
@base_argument()
@id_argument()
@click.argument("text", nargs=-1)
@stacked(_FIELD_OPTIONS)
@click.option(
    "--confirm", is_flag=True, help="It still holds: accept the code that it cites as it is now."
)
@expect_option
@secrets_option
@op_options
def update(
    workspace: Workspace, base: str, id: str, text: tuple[str, ...], **options: Any
) -> Output:
    """Change a fact's text, fields or topic.

    New TEXT is compared afresh. A repeatable option replaces its whole list, and an empty value
    clears a field.
    """
    options["text"] = " ".join(text) if text else None
    result = workspace.open(base).update(id, **_given(options))
    done = f"Updated {result.id} (op {result.op[:12]})" if result.op else "It is unchanged."
    return Output(result, "\n".join([done, *_rivals(result)]), result.notes)


@command("retract")
@base_argument()
@id_argument()
@click.argument("why", nargs=-1)
@expect_option
@op_options
def retract(
    workspace: Workspace, base: str, id: str, why: tuple[str, ...], **options: Any
) -> Output:
    """Withdraw a fact or a source, and flag what rests on it.

    A source is kept, marked as retracted.
    """
    options["reason"] = options["reason"] or " ".join(why)
    return changed(workspace.open(base).retract(id, **options), "Retracted")


@command("facts")
@base_argument()
@click.argument("text", nargs=-1)
@click.option("--topic", metavar="A/B", help="Only facts at this topic or below it.")
@click.option("--applies", metavar="A/B", help="What holds here: at it and above, policies first.")
@click.option("--kind", multiple=True, help="epistemic or pragmatic.")
@click.option("--type", multiple=True, help="Only this type; repeat for any of.")
@click.option("--origin", multiple=True, help="Only this origin; repeat for any of.")
@click.option("--domain", "domains", multiple=True, help="Only this domain; repeat for any of.")
@click.option("--entity", "entities", multiple=True, help="Only this entity; repeat for all of.")
@click.option("--ref", help="Only facts with this evidence.")
@click.option("--verified-by", multiple=True, metavar="METHOD", help="Only verified this way.")
@click.option("--verified/--unverified", default=None, help="Only verified facts, or guesses.")
@click.option("--disputed/--undisputed", default=None, help="Only disputed facts, or the others.")
@click.option("--min-confidence", type=float, metavar="0..1", help="Only facts believed this far.")
@click.option(
    "--max-confidence", type=float, metavar="0..1", help="Only facts believed no further."
)
@click.option("--min-sources", type=click.IntRange(0), help="Only facts with this many sources.")
@click.option("--valid-on", metavar="DATE", help="Only facts that hold on this day.")
@click.option("--limit", "-n", type=int, default=20, help="Facts on a page. Default: 20.")
@click.option("--offset", type=int, default=0, help="Start after this many.")
@as_of_option
def facts(workspace: Workspace, base: str, text: tuple[str, ...], **options: Any) -> Output:
    """Find facts by any field, with or without text."""
    found = workspace.open(base).facts(" ".join(text), **options)
    notices = list(found.notes)
    if found.next_offset:
        notices.append(f"[{found.total:,} in all; go on with --offset {found.next_offset}]")
    return Output(found, "\n".join(map(_fact, found.facts)) or "No facts.", notices)


@command("explain")
@base_argument()
@id_argument()
@as_of_option
def explain(workspace: Workspace, base: str, id: str, as_of: str | None) -> Output:
    """Show why a fact is believed.

    Each ref is shown as it was when it was cited, and flagged if it has changed since.
    """
    found = workspace.open(base).explain(id, as_of=as_of)
    lines = [_fact(found.fact, with_code=False)]
    if found.retracted:
        lines.append("    It has been retracted.")

    def branch(citing: str, depth: int) -> None:
        for node in (n for n in found.evidence if (n.cited_by, n.depth) == (citing, depth)):
            pad, text = "  " * depth, f": {shortened(node.text)}" if node.text else ""
            flag = "" if node.status in ("current", "external") else f"  [{node.status}]"
            lines.append(f"{pad}{node.id or node.ref}{text}{flag}")
            if node.at:
                lines.append(f"{pad}  at: {node.at}")
            if node.now:
                lines.append(f"{pad}  now: {shortened(node.now)}")
            branch(node.id or "", depth + 1)

    lines.append("Evidence:" if found.evidence else "It has no refs.")
    branch(found.fact.id, 1)
    if found.revisions:
        lines.append("Revisions:")
    for each in found.revisions:
        state = f"{each.confidence}  {shortened(each.text, 80)}" if each.text else ""
        why = f"  ({each.reason})" if each.reason else ""
        lines.append(f"  {each.op[:12]}  {each.time[:10]}  {each.operation:<8} {state}{why}")
    notices = ["The graph goes on beyond this."] if found.truncated else []
    return Output(found, "\n".join(lines), notices)


@command("ontology", "topics")
@base_argument()
@click.option("--preset", type=click.Choice(PRESETS), help="Start the tree from this one.")
@click.option("--strict/--open", default=None, help="Refuse undeclared topics, or take any.")
@as_of_option
@op_options
def ontology(workspace: Workspace, base: str, as_of: str | None, **options: Any) -> Output:
    """Show or set up the topic tree, kept in ontology.yaml."""
    opened = workspace.open(base)
    is_change = options["preset"] or options["strict"] is not None
    tree = opened.set_ontology(**options) if is_change else opened.ontology(as_of=as_of)
    lines = [
        f"{'  ' * t.topic.count('/')}{t.topic.rpartition('/')[2]} ({t.facts:,})"
        + f"  {t.description}".rstrip()
        for t in tree.topics
    ]
    rule = "Only these topics are allowed." if tree.strict else "New topics are welcome."
    return Output(tree, "\n".join([*lines, rule]), filter(None, [tree.problem]))


@command("clusters")
@base_argument()
@click.option(
    "--by",
    type=click.Choice(["meaning", "classification"]),
    default="meaning",
    help="By what facts say, or by their topics, domains and entities.",
)
@click.option("--topic", metavar="A/B", help="Only facts at this topic or below it.")
@as_of_option
def clusters(workspace: Workspace, base: str, **options: Any) -> Output:
    """Group the facts, and find bridges between the groups."""
    found = workspace.open(base).clusters(**options)
    lines = []
    for number, cluster in enumerate(found.clusters):
        about = ", ".join([plural(len(cluster.facts), "fact"), *cluster.labels])
        lines += [f"{number}. {shortened(cluster.summary)} ({about})"]
        lines += [f"    {name}" for name in cluster.facts[:10]]
    lines += [f"bridge {b.tag} [{b.score:.2f}]: {', '.join(b.facts)}" for b in found.bridges]
    return Output(found, "\n".join([*lines, f"{plural(found.unclustered, 'fact')} in no cluster."]))


def _given(options: dict[str, Any]) -> dict[str, Any]:
    if evidence := options.pop("evidence"):
        if not options["verified_by"]:
            raise click.UsageError("--evidence goes with --verified-by.")
        options["verified_by"] = {"method": options["verified_by"], "evidence": evidence}
    return {name: value for name, value in options.items() if value not in (None, ())}


def _parse_batch(text: str) -> list[Any]:
    """A JSON list, or a line for each fact: an object, or just its text."""
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError):
        whole = None
    if isinstance(whole, dict):
        whole = whole.get("facts", [whole])
    if isinstance(whole, list):
        return whole
    items = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        try:
            is_json = line.startswith(("{", "[{", '["')) or line == "["
            if line:
                items.append(json.loads(line) if is_json else _BULLET.sub("", line))
        except (ValueError, RecursionError) as error:
            raise InvalidInput(
                f"Line {number} of the batch is not valid JSON ({error}).",
                "Give a JSON list, or one object or one text on each line.",
            ) from error
    return items


def _learned(result: Any) -> str:
    op = f"op {result.op[:12]}" if result.op else "already known, so nothing changed"
    lines = [f"{_OUTCOMES[result.outcome]} {result.id} ({op})"]
    if result.outcome == "merged":
        lines.append(f"  it reads: {shortened(result.text)}")
    lines += [f"  retired: {name}" for name in result.superseded]
    lines += [f"  stale: {name}" for name in result.stale]
    return "\n".join(lines + _rivals(result))


def _rivals(result: Any) -> list[str]:
    lines = []
    if any(rival.conflict for rival in (*result.conflicts, *result.review)):
        lines.append(
            "  If it replaces one of these, settle as shown. If both hold, use --keep both."
        )
        if result.review:
            lines.append("  If one to review says the same, use --keep merge.")
    for verb, rivals in (("contradicts", result.conflicts), ("to review beside", result.review)):
        for rival in rivals:
            why = f" ({rival.reason})" if rival.reason else ""
            where = f" in {rival.base}" if rival.base else ""
            lines += [f"  {verb} {rival.id}{where}{why}", f"    {shortened(rival.text, 300)}"]
            lines += [f"    settle: {rival.settle}"]
    return lines


def _fact(fact: Any, *, with_code: bool = True) -> str:
    about = [fact.type, f"{fact.confidence:g}", plural(fact.sources, "source")]
    about += ["verified", *fact.flags] if fact.is_verified else fact.flags
    if fact.valid_from or fact.valid_to:
        about.append(f"{fact.valid_from or '…'} to {fact.valid_to or '…'}")
    lines = [f"{fact.id}  [{', '.join(about)}]", shortened(fact.text, 400)]
    if with_code:
        lines += marks_of(fact.code)
    return "\n    ".join(lines)
