"""The tools for capture and upkeep."""

import os
from typing import Any, Literal

from pydantic import Field

from lorewell.mcp.job_tools import start_job
from lorewell.mcp.replies import Reply, brief, shorten, with_notices
from lorewell.mcp.session import Session
from lorewell.mcp.tool import Tool
from lorewell.mcp.write_tools import AllowSecrets, Reason


class Ingest(Tool):
    """Capture a file, folder, URL, conversation or text as a source that is never edited, with a
    stub page. Then `read` the source and replace the stub with a summary. Cite it as
    [^1]: [[sources/alias]] "exact words"; quotations are checked."""

    name = "ingest"
    destructive = True
    open_world = True

    base: str
    target: str | None = Field(None, description="A path, a URL, or $ for this conversation.")
    text: str | None = Field(None, description="Text to capture, or that of an image or scan.")
    title: str | None = None
    date: str | None = None
    author: str | None = None
    alias: str | None = None
    force: bool = Field(False, description="Replace the source, and mark its dependants stale.")
    trajectory: Literal["success", "failure", "partial"] | None = Field(
        None, description="Capture the conversation's tool calls instead, with this outcome."
    )
    allow_secrets: AllowSecrets = False
    reason: Reason = None

    def call(self, session: Session) -> Reply:
        base = session.open(self.base)
        options = self.model_dump(exclude={"base", "target", "trajectory"})
        if self.trajectory:
            result: Any = base.capture_trajectory(
                self.title or "",
                conversation=self.target or "$",
                outcome=self.trajectory,
                run=session.run,
                reason=self.reason,
                allow_secrets=self.allow_secrets,
            )
        elif self.target and os.path.isdir(os.path.expanduser(self.target.replace("\0", ""))):
            result = base.ingest(self.target, **options)  # a folder is a run of its own
            failed = shorten(list(result.failed.values()))
            names = shorten([each.source for each in result.ingested])
            counts = {"ingested": len(result.ingested), "failed_count": len(result.failed)}
            others = {"passed_over": shorten(result.passed_over)} if result.passed_over else {}
            return {"run": result.run, **counts, "sources": names, "failed": failed, **others}
        else:
            result = base.ingest(self.target, run=session.run, **options)
            if result.is_conversation:
                place = session.locate(self.base)
                job = start_job(session, "summarize", place, source=result.source, apply=True)
                reply = {"source": result.source, "id": result.id, "op": result.op, **job}
                return with_notices(reply, result.notes + job.get("notes", []))
        gone = [
            f"{claim['id']}:{claim['line']}: {claim['problem']}" for claim in result.unsupported
        ]
        return brief(result, "unsupported") | {
            "stale": shorten(result.stale),
            "unsupported": shorten(gone),
        }
