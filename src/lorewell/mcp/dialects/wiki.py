"""pi-llm-wiki's `wiki_*` tools. Recall covers every base in reach; the others use the main one."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from lorewell.base.opened import wiki_of
from lorewell.hooks.record import Moment, described
from lorewell.mcp.dialects import wiki_capture as capture
from lorewell.mcp.dialects import wiki_upkeep as upkeep
from lorewell.mcp.dialects.common import find_main, main_place, read_page
from lorewell.mcp.read_tools import Inspect, Search
from lorewell.mcp.replies import Reply, brief, largest_fitting, paged
from lorewell.mcp.session import Session
from lorewell.mcp.tool import Tool
from lorewell.recall import pipeline
from lorewell.recall.block import Recalled
from lorewell.wiki.seed import fill_in_topic

READING = (
    "Knowledge is kept in a wiki of markdown pages. Start a task with `wiki_recall`, and open the "
    "pages that matter with `wiki_read`."
)
WRITING = (
    " End a task by saving what it taught with `wiki_retro`. To change a page, edit the file at "
    "its `path`; never edit a source. With no base yet, use `wiki_bootstrap`."
)
_MOST_RECALLED = 10


class Bootstrap(Tool):
    """Make a wiki if there is none, and give it a topic if it has none."""

    name = "wiki_bootstrap"

    topic: str
    mode: Literal["personal", "company"] = "personal"

    def call(self, session: Session) -> Reply:
        if (place := find_main(session)) is None:
            return brief(session.create("wiki", None, self.topic, self.mode))
        fill_in_topic(wiki_of(session.workspace.open(place)), self.topic, self.mode, session.run)
        return {"name": place.name, "scope": place.scope, "path": place.path, "created": False}


class Recall(Tool):
    """Describe your task, and get the pages of every wiki that bear on it."""

    name = "wiki_recall"
    reads_only = True

    query: str
    max_results: int = Field(5, ge=1, description="At most 10.")

    def types(self) -> list[str] | None:
        return None

    def call(self, session: Session) -> Reply:
        places, limit = session.searchable(), min(self.max_results, _MOST_RECALLED)
        given: list[Recalled] = []

        def make(budget: int) -> Reply:
            found = session.workspace.recall(
                self.query, places, limit=limit, type=self.types(), budget=budget
            )
            given[:] = found.hits
            hits = [brief(hit, "label", "title", "snippet", "text") for hit in found.hits]
            return paged({"text": found.text or "Nothing relevant."}, "hits", hits, 0)

        budget = min(session.workspace.settings()["recall.budget"], 2000)
        reply = largest_fitting(make, budget, pipeline.SMALLEST_BUDGET)
        reply.pop("more", None)  # the text names every hit
        session.record(Moment("recall", self.query, "", given=described(given)))
        return reply


class RecallSkill(Recall):
    """Find the skills and past cases that resemble your task."""

    name = "wiki_recall_skill"

    kind: Literal["skill", "case", "any"] = "any"

    def types(self) -> list[str] | None:
        return ["skill", "case"] if self.kind == "any" else [self.kind]


class _Search(Search):
    wider_search = ", or `wiki_recall`, which covers every wiki"


class Find(Tool):
    """Find pages by their words and meaning, in any language."""

    name = "wiki_search"
    reads_only = True

    query: str
    type: str | None = Field(None, description="Such as entity, concept or source.")
    offset: int = Field(0, ge=0)

    def call(self, session: Session) -> Reply:
        return _Search.parse(self.model_dump() | {"base": main_place(session).path}).call(session)


class Read(Tool):
    """Read a page or a source. A long one comes in parts."""

    name = "wiki_read"
    reads_only = True

    id: str = Field(description="An id, a [[link]] or a `path` from another reply.")
    base: str | None = Field(None, description="Default: the first that has the page.")
    lines: str | None = Field(None, description="To read on: the last `next_lines`.")

    def call(self, session: Session) -> Reply:
        page = self.id.removeprefix("[[").removesuffix("]]").partition("|")[0]
        places = [session.locate(self.base)] if self.base else session.reachable()
        # pi's prompts give paths from the project. No id starts with a dot, as its folder does.
        file = session.workspace.cwd / page if page.startswith(".") else Path(page)
        for place in places:
            if file.is_relative_to(place.root):
                layout = wiki_of(session.workspace.open(place)).layout
                found = layout.id_of(file.relative_to(place.root).as_posix())
                return read_page(session, place.path, found, self.lines)
        first = places[0] if self.base else main_place(session)
        for place in (first, *places):
            if place.root.is_dir() and wiki_of(session.workspace.open(place)).find(page):
                return read_page(session, place.path, page, self.lines)
        return read_page(session, first.path, page, self.lines)  # its error suggests other ids


class Status(Tool):
    """Count the wiki's pages and sources, and name any file that needs attention."""

    name = "wiki_status"
    reads_only = True

    offset: int = Field(0, ge=0)

    def call(self, session: Session) -> Reply:
        arguments = {"base": main_place(session).path, "view": "status", "offset": self.offset}
        return Inspect.parse(arguments).call(session)


_SHARED: list[type[Tool]] = [
    *(Bootstrap, Recall, Find, Read, Status, capture.CaptureSource, capture.WriteUp),
    *(capture.EnsurePage, capture.Retro, capture.Observe, capture.LogEvent),
    *(upkeep.RebuildMeta, upkeep.Reindex, upkeep.ReindexEmbeddings, upkeep.Watch),
    *(capture.CaptureTrajectory, capture.DistillSkills, RecallSkill),
]
TOOLS: list[type[Tool]] = [*_SHARED, upkeep.RepairingLint]
READ_ONLY_TOOLS: list[type[Tool]] = [*_SHARED, upkeep.Lint]
