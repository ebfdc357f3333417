"""A plan as it would apply now, and refusing to apply other than what was reviewed."""

import hashlib
from dataclasses import dataclass

from lorewell.errors import Conflict, StaleVersion
from lorewell.jobs.plans import stage_steps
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


def review_plan(run: Run, steps: list[JobStep], wikis: dict[str, Wiki]) -> Review:
    """Try the steps on these bases without changing them. Steps in other bases count as holding."""
    reasons: dict[int, str] = {}
    for base, wiki in wikis.items():
        numbers = [number for number, step in enumerate(steps) if step.base == base]
        with wiki.store.call():
            left = stage_steps(wiki, Transaction.draft(wiki.folder), [steps[n] for n in numbers])
        reasons |= {numbers[int(place)]: why for place, why in left.items()}
    actions = list(run.actions)
    for number in reasons:
        for action in steps[number].actions:
            actions.remove(action)
    holding = [step for number, step in enumerate(steps) if number not in reasons]
    outdated = [f"{steps[number].about}: {why}" for number, why in sorted(reasons.items())]
    digest = hashlib.sha256()
    for step in holding:
        digest.update(ascii((step.base, step.files)).encode())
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
