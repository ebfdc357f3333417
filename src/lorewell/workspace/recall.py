"""Recall and the context block over several bases, with the user's settings and approvals."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from lorewell.base import Base
from lorewell.base.opened import wiki_of
from lorewell.recall.block import Item
from lorewell.recall.contents import contents_of
from lorewell.recall.context import Context, build_context
from lorewell.recall.cue import Cue
from lorewell.recall.description import Standing
from lorewell.recall.pipeline import Outcome, Reach, Request, recall
from lorewell.store.settings import Settings
from lorewell.token_counts import BYTES_PER_TOKEN
from lorewell.wiki.past import reading


def recall_from(
    settings: Settings, bases: Sequence[Base], cue: Cue, as_of: str | None = None, **how: Any
) -> Outcome:
    """Recall from open bases. `how` has the other fields of a `Request`."""
    request = Request(
        cue,
        links_threshold=settings["recall.links_threshold"],
        skill_inline_max=settings["recall.skill_inline_max"],
        **how,
    )
    reaches = [
        Reach(partial(reading, wiki_of(base), as_of), _standing(settings, base)) for base in bases
    ]
    return recall(reaches, request)


def context_of(
    settings: Settings, bases: Sequence[Base], budget: int, rules_only: Sequence[Base] = ()
) -> tuple[Context, list[Item]]:
    """The block, and the notes that it gives in full."""
    room = budget * BYTES_PER_TOKEN
    described, others = (
        [contents_of(wiki_of(base), base.scope, _standing(settings, base), room) for base in group]
        for group in (bases, rules_only)
    )
    return build_context(described, budget, others)


def _standing(settings: Settings, base: Base) -> Standing:
    if base.scope == "project":
        return Standing("project", settings.is_approved(base.name))
    return Standing("personal", is_approved=True)
