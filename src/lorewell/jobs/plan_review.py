"""A plan as it would apply now, and refusing to apply other than what was reviewed."""

import hashlib
from dataclasses import dataclass

from lorewell.errors import Conflict, StaleVersion
from lorewell.jobs.plans import Restage, stage_steps, with_actions_of
from lorewell.jobs.runs import JobStep, Run
from lorewell.store.transaction import Transaction
from lorewell.wiki.wiki import Wiki

_VERSION_CHARS = 12
_REASONS_GIVEN = 3


@dataclass(frozen=True)
class Review:
    """The steps that hold and their actions, and why each other step would be left out."""

    version: str
    steps: list[JobStep]
    actions: list[str]
    outdated: list[str]


def review_plan(run: Run, steps: list[JobStep], wikis: dict[str, Wiki], restage: Restage) -> Review:
    """Try the steps on these bases without changing them. Steps in other bases count as holding."""
    reasons: dict[int, str] = {}
    now, starts = list(steps), {}
    for base, wiki in wikis.items():
        numbers = [number for number, step in enumerate(steps) if step.base == base]
        with wiki.store.call():
            draft = Transaction.draft(wiki.folder)
            own, left = stage_steps(wiki, draft, [steps[n] for n in numbers], restage)
        starts[base] = draft.originals
        reasons |= {numbers[int(place)]: why for place, why in left.items()}
        for number, step in zip(numbers, own, strict=True):
            now[number] = step
    actions, holding, digest = run.actions, [], hashlib.sha256()
    for number, (planned, step) in enumerate(zip(steps, now, strict=True)):
        if number in reasons:
            actions = with_actions_of(None, planned, actions)
            continue
        holding.append(step)
        digest.update(ascii((planned.base, planned.files)).encode())
        if step is not planned:
            actions = with_actions_of(step, planned, actions)
            # What it is staged on, and not the result, which may hold the time of day.
            digest.update(ascii([(p, starts[step.base].get(p)) for p in step.files]).encode())
    outdated = [f"{steps[number].about}: {why}" for number, why in sorted(reasons.items())]
    return Review(digest.hexdigest()[:_VERSION_CHARS], holding, actions, outdated)


def check_applicable(run: Run, review: Review, expect: str | None) -> None:
    """Raise unless some of a plan still holds, and it has the version that is expected."""
    why = " ".join(review.outdated[:_REASONS_GIVEN])
    if not review.steps:
        raise Conflict(
            f"No part of the plan {run.id} holds any more, so nothing was changed. {why}",
            "Start the job again for a new plan, and drop this one with `jobs cancel`.",
            code="plan_outdated",
        )
    if expect not in (None, review.version):
        raise StaleVersion(
            f"The plan {run.id} is not as it was reviewed, so nothing was changed. {why}".rstrip(),
            "`jobs show` gives the plan as it would apply now, with its version.",
            current_version=review.version,
        )


def partly_applied(run: Run) -> Conflict:
    """The error for a plan that lost steps between its review and its commit."""
    return Conflict(
        f"Only part of the plan {run.id} was applied: {len(run.left_out)} of its {run.steps} steps "
        "no longer held.",
        "Start the job again for the rest, or `undo` the run.",
        code="partly_applied",
    )
