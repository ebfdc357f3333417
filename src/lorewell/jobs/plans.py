"""Showing a run's plan as a diff, and applying it without overwriting anybody's later work."""

import re
from collections.abc import Callable

from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.rules import check_references
from lorewell.jobs.runs import JobStep, Run, RunFolder
from lorewell.notes.links import find_links
from lorewell.plurals import plural
from lorewell.store.files import blob_hash
from lorewell.store.ops import Intent
from lorewell.store.transaction import Transaction
from lorewell.wiki.relinker import linking_paths, staged_resolver
from lorewell.wiki.seen import Seen
from lorewell.wiki.timeline import patch_between
from lorewell.wiki.wiki import Wiki

_SUBJECT = re.compile(r"[\d,]+ notes?")
Planned = dict[str, tuple[bytes | None, bytes | None]]
Restage = Callable[[Desk, JobStep], JobStep]
"""Gives a step as it would be on a desk: itself, if it needs no change. Raises `Rejected`."""


def fold_in(planned: dict[str, Planned], step: JobStep) -> None:
    """Add a step to a plan, which keeps each file's first and last version, by base."""
    files = planned.setdefault(step.base, {})
    for path, (old, new) in step.files.items():
        files[path] = (files[path][0] if path in files else old, new)


def plan_of(steps: list[JobStep]) -> dict[str, Planned]:
    """What these steps change in all, by base."""
    planned: dict[str, Planned] = {}
    for step in steps:
        fold_in(planned, step)
    return planned


def diff_of(run: Run, steps: list[JobStep]) -> str:
    """These steps as a unified diff."""
    patches = []
    for base, files in plan_of(steps).items():
        prefix = f"{run.bases[base]}/" if len(run.bases) > 1 else ""
        for path, (old, new) in sorted(files.items()):
            if old != new:
                before = "/dev/null" if old is None else f"a/{prefix}{path}"
                after = "/dev/null" if new is None else f"b/{prefix}{path}"
                patches.append(patch_between(old or b"", new or b"", before, after))
    return "".join(patches)


def apply_in(
    wiki: Wiki, run: Run, base: str, steps: list[JobStep], folder: RunFolder, restage: Restage
) -> None:
    """Commit one base's steps as one op, unless an earlier try has."""
    numbers = [number for number, step in enumerate(steps) if step.base == base]
    own = [steps[number] for number in numbers]
    left_out: dict[str, dict[str, str]] = run.scratch.setdefault("left out", {})
    earlier = wiki.store.history.find_run(run.id) if base in left_out else []
    op = next((c.op for c in earlier if _SUBJECT.fullmatch(c.intent.subject)), None)
    if own and op is None:
        with wiki.change() as transaction:
            own, left_out[base] = stage_steps(wiki, transaction, own, restage)
            for number, step in zip(numbers, own, strict=True):
                if step is not steps[number]:
                    run.actions = with_actions_of(step, steps[number], run.actions)
                    steps[number] = step
                    folder.write_step(number, step)
            folder.save(run)  # first, in case the process dies just after the commit
            subject = plural(len(transaction.changed), "note")
            op = transaction.commit(Intent(run.job, subject, run.id, run.options.get("reason")))
    if op:
        run.ops[run.bases[base]] = op
    applied = []
    for number, step in enumerate(own):
        if str(number) in left_out[base]:
            run.open_marks += [*step.marks, *step.files]
        else:
            applied.append(step)
    _remember(wiki, run, base, plan_of(applied).get(base, {}), op)


def report_left_out(run: Run, steps: list[JobStep]) -> None:
    """Move the steps that were not applied from a run's actions to what it skipped."""
    for base, reasons in run.scratch.pop("left out", {}).items():
        own = [number for number, step in enumerate(steps) if step.base == base]
        for place, why in reasons.items():
            number = own[int(place)]
            run.left_out.append(number)
            run.skipped.append(f"{steps[number].about}: {why}")
            run.actions = with_actions_of(None, steps[number], run.actions)


def with_actions_of(new: JobStep | None, old: JobStep, actions: list[str]) -> list[str]:
    """A run's actions, with those of one step in place of another's."""
    actions = list(actions)
    for action in old.actions:
        if action in actions:  # a crash may have come between saving a step and saving its run
            actions.remove(action)
    return actions + (new.actions if new else [])


def stage_steps(
    wiki: Wiki, transaction: Transaction, steps: list[JobStep], restage: Restage
) -> tuple[list[JobStep], dict[str, str]]:
    """Write the steps that still hold. Gives all as they are now, and others' reasons by number."""
    staged: dict[str, Planned] = {}
    now, reasons, catalog = list(steps), {}, Desk(wiki, {}).catalog

    def fresh_desk(base: str) -> Desk:
        desk = Desk(wiki, staged.get(base, {}))
        desk.catalog = catalog
        return desk

    for number, planned in enumerate(steps):
        try:
            step = restage(fresh_desk(planned.base), planned)
        except Rejected as rejection:
            reasons[str(number)] = str(rejection)
            continue
        if why := _obstacle(fresh_desk(step.base), transaction, step):
            reasons[str(number)] = f"{why}."
            continue
        now[number] = step
        fold_in(staged, step)
        for path, (_, new) in step.files.items():
            transaction.write(path, new)
    return now, reasons


def _obstacle(desk: Desk, transaction: Transaction, step: JobStep) -> str | None:
    for path, (old, new) in step.files.items():
        if transaction.read(path) != old:
            return f"{desk.id_of(path)} has changed since"
        desk.transaction.write(path, new)
    try:
        check_references(desk)
    except Rejected:
        return "a note that it links to or quotes has changed since"
    # A merge has rewritten the links that there were. A retraction leaves them on purpose.
    before = desk.wiki.index.resolver(desk.catalog)
    after = staged_resolver(desk.catalog, desk.transaction)
    for gone, (_, new) in step.files.items():
        if new is not None or desk.layout.kind_of(gone) != "page":
            continue
        for path in linking_paths(desk.catalog, desk.transaction, {gone: gone}):
            for link in find_links(desk.note(path)):
                lookup = (path, link.style, link.target)
                if gone in before.resolve(*lookup).paths and not after.resolve(*lookup).paths:
                    return f"{desk.id_of(path)} has linked to {desk.id_of(gone)} since"
    return None


def _remember(wiki: Wiki, run: Run, base: str, written: Planned, op: str | None) -> None:
    seen = Seen(wiki, run.job)
    marks = dict(run.done_marks.get(base, {}))
    known = seen.marks() | marks if written else {}
    for path, (old, new) in written.items():
        # Its own changes give a job nothing new to ask, unless the file was still to be looked at.
        if new and (old is None or path in marks or known.get(path) == blob_hash(old)):
            marks[path] = blob_hash(new)
    still_open = set(run.open_marks)
    seen.add({key: value for key, value in marks.items() if key not in still_open}, op)
