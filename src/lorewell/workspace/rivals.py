"""Telling a fact's writer of the facts in other bases that it may replace or repeat."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from lorewell.base.opened import wiki_of
from lorewell.errors import LorewellError
from lorewell.facts.learner import Learned, rivals_in
from lorewell.workspace.locations import Location
from lorewell.workspace.workspace import Workspace


def with_rivals_elsewhere(
    workspace: Workspace, learned: Learned, home: str, places: Sequence[Location]
) -> Learned:
    """Add a fact's rivals in the other bases to its `review`. `home` is its own base's path."""
    review = list(learned.review)
    for place in places:
        if place.path != home and place.root.is_dir():
            wiki = wiki_of(workspace.open(place))
            with suppress(LorewellError), wiki.store.call():
                review += rivals_in(wiki, learned.text)
    return replace(learned, review=review)
