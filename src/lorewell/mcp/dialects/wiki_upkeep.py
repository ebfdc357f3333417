"""pi-llm-wiki's tools for upkeep."""

import shlex
from typing import ClassVar, Literal

from pydantic import Field

from lorewell.base.opened import wiki_of
from lorewell.errors import Refused
from lorewell.mcp.dialects.common import NO_EFFECT, main_base, main_place
from lorewell.mcp.replies import Reply
from lorewell.mcp.session import Session
from lorewell.mcp.tool import Tool
from lorewell.mcp.upkeep import run_task


class Lint(Tool):
    """Report broken links, orphans, gaps, contradictions and stale pages."""

    name = "wiki_lint"
    reads_only: ClassVar[bool] = True

    auto_fix: bool = Field(False, description="First make the repairs that have one right answer.")
    offset: int = Field(0, ge=0)

    def call(self, session: Session) -> Reply:
        if self.auto_fix and session.read_only:
            raise Refused("This server is read-only.", "Leave out auto_fix.", code="read_only")
        path = main_place(session).path
        return run_task(session, path, "wrap-up", {"apply": self.auto_fix}, self.offset)


class RepairingLint(Lint):
    """Report broken links, orphans, gaps, contradictions and stale pages, or repair them."""

    reads_only = False


class RebuildMeta(Tool):
    """Refresh the generated index and log after files were edited. Every write does this too."""

    name = "wiki_rebuild_meta"

    def call(self, session: Session) -> Reply:
        base = main_base(session)
        wiki_of(base).upkeep()
        return {"pages": base.status().pages}


class ReindexEmbeddings(Tool):
    """Say how many pages can be found by meaning. Missing vectors are made in the background."""

    name = "wiki_reindex_embeddings"
    reads_only = True

    force: bool = Field(False, description=NO_EFFECT)

    def call(self, session: Session) -> Reply:
        status = main_base(session).status()
        counts = ("pages", "facts", "sources", "embedder", "embedded")
        return {name: getattr(status, name) for name in counts}


class Reindex(ReindexEmbeddings):
    """Bring the search index up to date with the files. Every search does this too."""

    name = "wiki_reindex"

    scope: str | None = Field(None, description=NO_EFFECT)
    components: list[str] | str | None = Field(None, description=NO_EFFECT)
    vault: str | None = Field(None, description=NO_EFFECT)


class Watch(Tool):
    """Give the commands with which a person has the wiki's URLs fetched again on a schedule."""

    name = "wiki_watch"
    reads_only = True

    interval: Literal["hourly", "daily", "weekly", "stop"]

    def call(self, session: Session) -> Reply:
        watch = shlex.join(["lorewell", "schedule", "watch", main_place(session).path])
        start = [] if self.interval == "stop" else ["lorewell daemon start"]
        commands = [f"{watch} {self.interval}", *start]
        return {"commands": commands, "note": "Nothing changes until the person runs these."}
