"""pi-llm-wiki's tools that capture material and write it up."""

from typing import Any, Literal

from pydantic import Field

from lorewell.base import Base
from lorewell.base.opened import wiki_of
from lorewell.capture.ingestion import IngestedFolder
from lorewell.errors import InvalidInput, NotFound
from lorewell.mcp.dialects.common import NO_EFFECT, main_base, main_place
from lorewell.mcp.dialects.wiki_steps import conversation_of
from lorewell.mcp.job_tools import start_job
from lorewell.mcp.replies import REPLY_BYTES, Reply, brief, largest_fitting, shorten
from lorewell.mcp.session import Session
from lorewell.mcp.tool import Tool
from lorewell.mcp.write_tools import changed
from lorewell.models.model import NO_MODEL
from lorewell.store.layout import alias_of
from lorewell.wiki.dependants import dependants

_MOST_IN_A_BATCH = 5


class CaptureSource(Tool):
    """Capture a URL, a file or a text as a source that is never edited, with a stub page."""

    name = "wiki_capture_source"
    open_world = True

    url: str | None = None
    file_path: str | None = None
    text: str | None = None
    title: str | None = None

    def call(self, session: Session) -> Reply:
        if sum(map(bool, (self.url, self.file_path, self.text))) != 1:
            raise InvalidInput("Give one of `url`, `file_path` and `text`.", "Leave out the rest.")
        base = main_base(session)
        target = self.url or self.file_path or None
        result = base.ingest(target, text=self.text or None, title=self.title, run=session.run)
        if isinstance(result, IngestedFolder):
            counts = {"ingested": len(result.ingested), "failed_count": len(result.failed)}
            return {"run": result.run, **counts, "failed": shorten([*result.failed.values()])}
        return brief(result, "unsupported", "is_conversation")


class WriteUp(Tool):
    """Get the sources that nobody has written up, to summarise each in its `page`. If the person
    has chosen a provider, that does the work in the background instead."""

    name = "wiki_ingest"

    source_id: str | None = None
    batch_size: int = Field(3, ge=1, description="At most 5.")
    background: bool = Field(True, description="False: do it yourself, even with a provider.")
    # A provider can be a command, so an agent must never name one.
    model: str | None = Field(None, description=NO_EFFECT)

    def call(self, session: Session) -> Reply:
        if self.background and session.workspace.settings()["provider"] != NO_MODEL:
            place = main_place(session)
            return start_job(session, "digest", place, source=self.source_id, apply=True)
        return _batch(main_base(session), self.source_id, self.batch_size, trajectories=False)


class DistillSkills(Tool):
    """Get the trajectories that no page cites yet. Turn them into skills or cases with
    `wiki_ensure_page`, linking to each by its id."""

    name = "wiki_distill_skills"
    reads_only = True

    trajectory_id: str | None = None
    batch_size: int = Field(3, ge=1, description="At most 5.")

    def call(self, session: Session) -> Reply:
        return _batch(main_base(session), self.trajectory_id, self.batch_size, trajectories=True)


def _batch(base: Base, named: str | None, size: int, *, trajectories: bool) -> Reply:
    """The opening of each pending source, or of the one that is named."""
    every = [s for s in base.sources(pending=not named) if (s.type == "trajectory") == trajectories]
    # Only `digest` settles a new version's changes, so they would come back in every batch.
    every = [source for source in every if named or not source.changes]
    path_of = wiki_of(base).layout.path_of
    sources = [s for s in every if not named or alias_of(f"{named}.md") == alias_of(path_of(s.id))]
    if named and not sources:
        raise NotFound(f"There is no {named[:80]!r}.", "Leave the id out to list what is pending.")
    chosen = sources[: min(size, _MOST_IN_A_BATCH)]
    stubs = {source.id: _page_about(base, source.id) for source in chosen}

    def describe(source_id: str, room: int) -> Reply:
        page = base.read(source_id, max_bytes=room)
        item = {"id": page.id, "title": shorten(page.title, 200), "text": page.body}
        if stub := stubs[source_id]:
            item["page"] = stub
        return item | ({"next_lines": page.next_lines} if page.next_lines else {})

    def make(room: int) -> Reply:
        batch = [describe(source.id, room) for source in chosen]
        reply = {"total": len(sources), "batch": batch}
        is_cut = any("next_lines" in item for item in batch)
        return reply | ({"more": "`wiki_read` reads on from `next_lines`."} if is_cut else {})

    return largest_fitting(make, REPLY_BYTES // max(len(chosen), 1), 100)


def _page_about(base: Base, source_id: str) -> str | None:
    """The file of a source's stub, or else of the only page that rests on it."""
    wiki = wiki_of(base)
    with wiki.store.call():
        path = wiki.locate(source_id)
        pages = wiki.index.use(lambda catalog: dependants(wiki, catalog, path))
    stub = f"{wiki.layout.stubs}{alias_of(path)}.md"
    pages = [page for page in pages if page.path == stub] or pages
    return wiki.absolute(pages[0].path) if len(pages) == 1 else None


class EnsurePage(Tool):
    """Make a typed page, from `content` or its template. A page that exists stays as it is."""

    name = "wiki_ensure_page"

    type: str = Field(
        description="entity, concept, synthesis, analysis, requirement, decision, skill or case."
    )
    title: str
    content: str | None = None

    def call(self, session: Session) -> Reply:
        change = main_base(session).ensure(self.type, self.title, self.content, run=session.run)
        return changed(change, session)


class Retro(Tool):
    """Save one lesson from a task as a new page. Link to related pages with [[id]]."""

    name = "wiki_retro"

    slug: str = Field(description="The file's name, such as pool-timeouts.")
    title: str
    body: str
    category: str | None = None

    def call(self, session: Session) -> Reply:
        change = main_base(session).retro(
            self.title, self.body, slug=self.slug, category=self.category, run=session.run
        )
        return changed(change, session)


class Observe(Tool):
    """Jot down something that you noticed, as a new dated page."""

    name = "wiki_observe"

    title: str
    content: str
    relevance: Literal["low", "medium", "high", "critical"] = "medium"
    tags: str | list[str] = Field("", description="Separated by spaces.")
    source_context: str | None = Field(None, description="What you were working on.")

    def call(self, session: Session) -> Reply:
        tags = self.tags.split() if isinstance(self.tags, str) else self.tags
        context = f"\n\nContext: {self.source_context}" if self.source_context else ""
        content = self.content.rstrip() and self.content.rstrip() + context
        change = main_base(session).observe(
            self.title, content, relevance=self.relevance, tags=tags, run=session.run
        )
        return changed(change, session)


class LogEvent(Tool):
    """Record an event of your own in the wiki's log."""

    name = "wiki_log_event"

    kind: str = Field(description="A word or two.")
    details: dict[str, Any] | None = None

    def call(self, session: Session) -> Reply:
        return changed(main_base(session).event(self.kind, self.details, run=session.run), session)


class CaptureTrajectory(Tool):
    """Keep the tool calls of a finished task, so that a skill can be made from them. With no
    `steps` they come from this conversation. A person has to turn trajectories on."""

    name = "wiki_capture_trajectory"

    title: str = ""
    task: str | None = Field(None, description="With `steps`: what was asked.")
    outcome: Literal["success", "failure", "partial"] = "success"
    steps: list[dict[str, Any]] | None = Field(
        None,
        description="Each has a role (user, assistant or tool), and any of text, tool_calls "
        "([{id, name, arguments}]), tool_call_id, tool_name and is_error.",
    )
    model: str | None = Field(None, description=NO_EFFECT)

    def call(self, session: Session) -> Reply:
        result = main_base(session).capture_trajectory(
            self.title or (self.task or "")[:80],
            conversation=conversation_of(self.steps, self.task) if self.steps else "$",
            outcome=self.outcome,
            run=session.run,
        )
        return brief(result, "unsupported", "is_conversation")
