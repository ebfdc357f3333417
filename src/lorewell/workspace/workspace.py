"""The public `Workspace`: the bases seen from one folder, and work across them."""

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, TypeVar

from lorewell.base import Base
from lorewell.errors import LorewellError
from lorewell.index.filters import Filters
from lorewell.index.results import Hit, Match, Results
from lorewell.index.search import check_mode, check_request
from lorewell.workspace.locations import Location
from lorewell.workspace.named_bases import NamedBases, NameOrPath

if TYPE_CHECKING:
    from lorewell.recall.context import Context
    from lorewell.recall.pipeline import Recall
    from lorewell.workspace.jobs import Jobs
    from lorewell.workspace.models import Models

Found = TypeVar("Found", Hit, Match)


class Workspace(NamedBases):
    """The bases and settings seen from a folder. It sees other processes' changes to them.

    `as_agent` makes ops under the agent's address, and limits what may be ingested. Without
    `watch`, each call scans the folder. With `background`, a search starts a thread that fetches
    the model and fills in vectors.

    `_actor` and `_homes` are for Lorewell's own server, where each guest has its own data folder.
    """

    def context(
        self, bases: Sequence[NameOrPath | Location] | None = None, *, budget: int | None = None
    ) -> "Context":
        """The block for an agent's system prompt; by default, on the attached bases."""
        from lorewell.workspace.recall import context_of

        chosen = [b for b in self.attached() if b.root.is_dir()] if bases is None else bases
        settings = self.settings()
        budget = settings["context.budget"] if budget is None else budget
        return context_of(settings, [self.open(base) for base in chosen], budget)[0]

    def recall(
        self,
        query: str,
        bases: Sequence[NameOrPath | Location] | None = None,
        *,
        mode: str = "auto",
        limit: int = 5,
        type: Sequence[str] | None = None,
        budget: int | None = None,
        as_of: str | None = None,
        without: Collection[str] = (),
    ) -> "Recall":
        """What bears on a task, by default from all bases. `without` has paths already shown."""
        from lorewell.recall.cue import Cue
        from lorewell.workspace.recall import recall_from

        check_request(query, limit)
        check_mode(mode)
        settings = self.settings()
        places = map(self.locate, self.bases() if bases is None else bases)
        present = {place.path: place for place in places if place.root.is_dir()}
        return recall_from(
            settings,
            [self.open(place) for place in present.values()],
            Cue(query),
            as_of,
            limit=limit,
            budget=settings["recall.budget"] if budget is None else budget,
            mode=mode,
            filters=Filters(type=type),
            without=without,
        ).recall

    @property
    def models(self) -> "Models":
        """The embedding models."""
        from lorewell.workspace.models import Models

        return Models(self)

    @property
    def jobs(self) -> "Jobs":
        """The upkeep that needs a language model, or the caller's own answers."""
        from lorewell.workspace.jobs import Jobs

        return Jobs(self)

    def across(
        self, find: Callable[[Base], Results[Found]], bases: Sequence[Location] | None = None
    ) -> Results[Found]:
        """Run a search in each base, by default in all, and keep the results grouped by base."""
        results: Results[Found] = Results()
        for place in {b.path: b for b in (self.bases() if bases is None else bases)}.values():
            try:
                found = find(self.open(place))
            except LorewellError as error:
                if error.code != "base_not_found":
                    raise
                found = Results([], [error.message])
            results += found
            results.notes += [f"{place.name}: {note}" for note in found.notes]
        return results
