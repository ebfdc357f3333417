"""The tools that change a base. Each change is an op that can be undone."""

from typing import Annotated, Literal

from pydantic import Field

from lorewell.errors import InvalidInput
from lorewell.mcp.replies import Reply, brief, shorten
from lorewell.mcp.session import Session
from lorewell.mcp.tool import Tool
from lorewell.wiki.change_types import Change

Expect = Annotated[
    str | None, Field(description="The version you read; the call is refused if it has changed.")
]
AllowSecrets = Annotated[bool, Field(description="Only if the person wants a secret stored.")]
Reason = Annotated[str | None, Field(description="Why, for the history.")]


class _PageChange(Tool):
    """Calls the base's method of the same name, with the same arguments."""

    base: str

    def call(self, session: Session) -> Reply:
        method = getattr(session.open(self.base), self.name)
        change = method(**self.model_dump(exclude={"base"}), run=session.run)
        return changed(change, session)


def changed(change: Change, session: Session) -> Reply:
    """The reply to a change of a page."""
    pages = {
        check.label: check.page for check in change.citations[:50] if check.supported and check.page
    }
    reply = brief(change, "citations") | {"op": change.op, "run": session.run}
    return reply | ({"quotations_on_pages": pages} if pages else {})


class Write(_PageChange):
    """Create a page or replace it whole; prefer `append` or `edit` for an existing one. Open the
    content with YAML frontmatter: title, topic (one line), sources (a list; [] for an opinion),
    and optionally category and tags. Link with [[id]]."""

    name = "write"
    destructive = True

    id: str | None = Field(
        None, description="Such as auth/tokens. Leave it out to name a new page after its title."
    )
    content: str
    type: str | None = Field(
        None,
        description="With a title and no id. entity, concept, synthesis, analysis, decision, "
        "skill, case: make that page unless it exists; empty content gives its template. insight, "
        "observation, answer: always a new page. event: log it, with the title as its kind.",
    )
    title: str | None = None
    expect: Expect = None
    allow_secrets: AllowSecrets = False
    reason: Reason = None

    def call(self, session: Session) -> Reply:
        base = session.open(self.base)
        op = self.model_dump(include={"expect", "reason", "allow_secrets"})
        op["run"] = session.run
        if not self.type:
            change = base.write(self.id, self.content, title=self.title, **op)
        elif self.id or not self.title:
            raise InvalidInput(
                "A type goes with a title and no id.", "Or put `type:` in the content."
            )
        else:
            change = base.write_typed(self.type, self.title, self.content, **op)
        return changed(change, session)


class Append(_PageChange):
    """Add lines to the end of a page, creating it if need be. It never conflicts with others."""

    name = "append"

    id: str
    content: str
    allow_secrets: AllowSecrets = False
    reason: Reason = None


class Edit(_PageChange):
    """Replace the exact text `old`, or what is under the heading `section`, with `new`."""

    name = "edit"
    destructive = True

    id: str
    old: str | None = None
    section: str | None = None
    new: str
    all: bool = Field(False, description="Replace every occurrence of `old`.")
    expect: Expect = None
    allow_secrets: AllowSecrets = False
    reason: Reason = None


class Move(_PageChange):
    """Rename the page or folder `old` to `new`, and rewrite the links to it."""

    name = "move"
    destructive = True

    old: str
    new: str
    reason: Reason = None


class Delete(_PageChange):
    """Delete a page or a source, or retract a fact (give the reason). `undo` brings it back."""

    name = "delete"
    destructive = True

    id: str
    source: Literal["retract", "reinstate"] | None = Field(None, description="Keep it instead.")
    expect: Expect = None
    reason: Reason = None

    def call(self, session: Session) -> Reply:
        method = getattr(session.open(self.base), self.source or self.name)
        change = method(self.id, expect=self.expect, reason=self.reason, run=session.run)
        return changed(change, session)


class Undo(Tool):
    """Revert an op, or a whole run, keeping later edits. All your changes here form one run."""

    name = "undo"
    destructive = True

    base: str
    op: str = Field(description="An op or a run, from a reply or from history.")
    expect: str | None = Field(None, description="For a run: the version that its diff gave.")
    reason: Reason = None

    def call(self, session: Session) -> Reply:
        # Undoing this session's own run is no part of that run.
        run = None if self.op == session.run else session.run
        undone = session.open(self.base).undo(
            self.op, expect=self.expect, run=run, reason=self.reason, within=session.undoable()
        )
        changed_in = {name: shorten(ids) for name, ids in undone.changed_in.items()}
        return brief(undone, "changed_in") | {"changed_in": changed_in}


class CreateBase(Tool):
    """Make a new knowledge base, ready to write to. Use an existing one if it fits."""

    name = "create_base"

    base: str = Field(description="Its name, such as team-notes.")
    scope: Literal["user", "project"] | None = Field(
        None, description="Default: project when in one, or else user."
    )
    topic: str = ""
    mode: Literal["personal", "company"] = "personal"

    def call(self, session: Session) -> Reply:
        return brief(session.create(self.base, self.scope, self.topic, self.mode))
