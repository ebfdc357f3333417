"""knomit's review and hypothesize sessions, as jobs that the calling agent answers."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from lorewell.errors import InvalidInput, NotFound
from lorewell.mcp.dialects.common import main_place
from lorewell.mcp.job_tools import MATERIAL_BYTES, visible_jobs
from lorewell.mcp.replies import REPLY_BYTES, Reply, shorten, size_of
from lorewell.mcp.session import Session
from lorewell.mcp.tool import Tool
from lorewell.models.model import NO_MODEL
from lorewell.workspace.jobs import JobStatus

_ENVELOPE_BYTES = 800


class _JobSession(Tool):
    destructive = True
    job: ClassVar[str]

    session_id: str | None = Field(None, description="Leave it out to start.")
    response: str | dict[str, Any] | None = Field(
        None, description="JSON that fits the item's response_schema, or the word skip."
    )
    item_id: str | None = Field(None, description="The item that you are answering.")
    page: int = Field(1, ge=1, description="For an item that comes in several pages.")
    completion_token: str | None = Field(None, description="Accepted, and not needed.")
    effort: Literal["normal", "medium", "high"] | None = Field(
        None, description="Above normal, also look for links between unlike facts."
    )
    domain: list[str] | str = Field([], description="Only facts in any of these domains.")
    entities: list[str] | str = Field([], description="Only facts about all of these.")

    def call(self, session: Session) -> Reply:
        jobs, run = session.workspace.jobs, self.session_id
        if not run:
            if self.response:
                raise InvalidInput("A response needs its session.", "Give `session_id` too.")
            status = jobs.start(
                self.job,
                main_place(session),
                apply=True,
                model=NO_MODEL,
                material_bytes=MATERIAL_BYTES,
                effort=self.effort,
                domains=self.domain or None,
                entities=self.entities or None,
            )
        elif (run, self.job) not in ((job.run, job.job) for job in visible_jobs(session, 1000)):
            raise NotFound(f"There is no session {run[:80]!r}.", "Leave it out to start one.")
        elif self.response is None:
            status = jobs.next(run)
        else:
            skip = self.response == "skip"
            status = jobs.answer(run, self.response, question=self.item_id or None, skip=skip)
        return self._reply(status, self.page if run and not self.response else 1)

    def _reply(self, status: JobStatus, page: int) -> Reply:
        progress = {"completed": status.usage.calls, "remaining": status.left}
        reply = {"session_id": status.run, "done": status.done, "progress": progress}
        if (question := status.question) is None:
            summary = {"status": status.status, "changes": len(status.actions)}
            lists = {
                name: shorten(getattr(status, name)) for name in ("actions", "skipped", "notes")
            }
            return reply | {"summary": summary | lists}
        reply |= {"rejected": shorten(status.rejected)} if status.rejected else {}
        item: Reply = {"id": question.id, "type": self.job, "response_schema": question.schema}
        # The room leaves out `rejected`, so that the pages break at the same places in every call.
        pages = _pages(question.prompt, REPLY_BYTES - size_of(item) - _ENVELOPE_BYTES)
        if page > len(pages):
            raise InvalidInput(f"The last page is {len(pages)}.", "Ask for one up to that.")
        item |= {"prompt": pages[page - 1], "page": page, "pages": len(pages)}
        more = {"more": f"Read page={page + 1} before you answer."} if page < len(pages) else {}
        return reply | {"item": item} | more


def _pages(text: str, room: int) -> list[str]:
    pages = []
    while text:
        length = len(text)
        while (size := size_of(text[:length])) > room:
            length = length * room // size
        pages.append(text[:length])
        text = text[length:]
    return pages


class Review(_JobSession):
    """Prune repeated or outdated facts, distil syntheses, and reflect. Call it with nothing to
    start, then answer each item until `done`; the changes are made at the end."""

    name = "knomit_review"
    job = "review"


class Hypothesize(_JobSession):
    """Go through the syntheses, and add a testable hypothesis where one follows; most often none
    does. Call it with nothing to start, then answer each item until `done`."""

    name = "knomit_hypothesize"
    job = "hypothesize"
