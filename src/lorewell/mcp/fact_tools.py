"""The tool that changes facts, and the views of them that other tools give."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from lorewell.anchors.verdicts import marks_of
from lorewell.base import Base
from lorewell.base.opened import OpOptions
from lorewell.errors import InvalidInput
from lorewell.mcp.arguments import as_meant
from lorewell.mcp.replies import Reply, brief, paged, shorten, size_of, with_notices
from lorewell.mcp.session import Session
from lorewell.mcp.tool import Tool
from lorewell.mcp.write_tools import AllowSecrets, Reason
from lorewell.notes.statement import METHODS, TYPES

_PATIENCE_SECONDS = 10
_TEXT_BYTES = 500
_FACT_BYTES = 4000
_LISTED = 5
_RIVALS = 3
_HOW_TO_SETTLE = (
    "If yours replaces it, make its `settle` call. With keep=both they both hold, "
    "and with keep=merge (not for a contradiction) they are the same."
)
_STAMP = ("method", "evidence", "verified_at")
_CLEARABLE = (
    *("topic", "title", "type", "kind", "origin", "domains", "entities", "refs"),
    *("valid_from", "valid_to", "verified_by"),
)
# A blank in one of these can mean nothing, so it shows that the caller fills in every argument.
_NEVER_BLANK = ("text", "confidence", "sources", "supersedes", "facts", "conflict")
_BLANKS: tuple[Any, ...] = ("", [], {})


class _Fields(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    text: str | None = Field(None, description="One claim that stands by itself.")
    topic: str | None = Field(None, description="Such as auth/tokens.")
    title: str | None = None
    type: str | None = Field(None, description=", ".join(TYPES))
    kind: str | None = None
    origin: str | None = None
    confidence: float | None = Field(None, description="0 to 1.")
    domains: list[str] | str | None = None
    entities: list[str] | str | None = None
    sources: int | None = None
    refs: list[str] | str | None = Field(
        None, description="Ids, URLs, or code: a.py, a.py:41, a.py::Timer."
    )
    valid_from: str | None = None
    valid_to: str | None = None
    verified_by: dict[str, Any] | str | None = Field(
        None, description=f"{{method: {'|'.join(METHODS)}, evidence}}"
    )
    supersedes: list[str] | str | None = Field(None, description="Facts that it replaces.")


def fields_meant(given: dict[str, Any], *, is_update: bool = False) -> dict[str, Any]:
    """A fact's fields with their lists decoded, and with only those blanks that say something.

    A blank clears its field in an update, and a blank topic is the root.
    """
    types = {name: field.annotation for name, field in _Fields.model_fields.items()}
    types["domain"] = types["domains"]
    is_padded = any(given.get(name) in _BLANKS for name in _NEVER_BLANK)
    kept = () if is_padded else (*_CLEARABLE, "domain") if is_update else ("topic",)
    blanks = [name for name in (*types, "facts") if name not in kept]
    fields = as_meant(given, (), types)
    return {k: v for k, v in fields.items() if not (k in blanks and v in _BLANKS)}


class Learn(Tool, _Fields):
    """Save a fact. A repeat is merged; a contradiction is kept and marked disputed. With `id`,
    update that fact. With `conflict`, settle it by `keep` or `text`. `delete` retracts a fact."""

    name = "learn"
    destructive = True

    base: str
    facts: list[dict[str, Any] | str] | None = Field(
        None, description="Several, with these fields."
    )
    id: str | None = None
    confirm: bool = Field(False, description="With `id`: it still holds for the changed code.")
    conflict: str | None = None
    keep: str | None = Field(None, description="A side's id, 1, 2, both or merge.")
    allow_secrets: AllowSecrets = False
    reason: Reason = None

    @classmethod
    def meant(cls, arguments: dict[str, Any]) -> dict[str, Any]:
        fields = fields_meant(arguments, is_update=bool(arguments.get("id")))
        given = super().meant(fields) | {k: v for k, v in fields.items() if k in _CLEARABLE}
        if isinstance(facts := given.get("facts"), list):
            given["facts"] = [fields_meant(f) if isinstance(f, dict) else f for f in facts]
        return given

    def call(self, session: Session) -> Reply:
        base = session.open(self.base)
        op = OpOptions(run=session.run, reason=self.reason, allow_secrets=self.allow_secrets)
        fields = self.model_dump(include=set(_Fields.model_fields), exclude_none=True)
        ways = [name for name in ("facts", "id", "conflict") if getattr(self, name) is not None]
        is_stray = self.conflict and fields.keys() - {"text"}
        if (
            len(ways) > 1
            or is_stray
            or (self.keep and not self.conflict)
            or (self.confirm and not self.id)
            or (self.facts and self.text)
        ):
            raise InvalidInput(
                "These arguments don't go together.",
                "Give `text` or `facts` to learn, `id` with fields to update or `confirm`, "
                "or `conflict` with `keep` or `text`.",
            )
        if self.conflict:
            return brief(base.resolve(self.conflict, keep=self.keep, text=self.text, **op))
        if self.id:
            return self._outcome(base.update(self.id, confirm=self.confirm, **fields, **op))

        def looked_beyond(result: Any) -> Any:
            from lorewell.workspace.rivals import with_rivals_elsewhere

            return with_rivals_elsewhere(session.workspace, result, base.path, session.reachable())

        if self.facts is None:
            return self._outcome(looked_beyond(base.learn(**{"text": ""} | fields, **op)))
        results = list(map(looked_beyond, base.learn(self.facts, **fields, **op)))
        # What needs the caller's attention comes first, in case the rest doesn't fit.
        numbered = sorted(
            enumerate(results, 1), key=lambda n: (not n[1].conflicts, not n[1].review)
        )
        items = [{"n": n} | self._outcome(r, "op", "notes", "path", "text") for n, r in numbered]
        about = {"op": results[0].op, "learned": len(results), "notes": results[0].notes}
        reply = paged(about, "facts", items, 0)
        if "more" in reply:
            reply["more"] = "All were learned; the rest don't fit."
        return reply

    def _outcome(self, result: Any, *omitted: str) -> Reply:
        reply = brief(result, "conflicts", "review", *omitted)
        for key in ("conflicts", "review"):
            if len(getattr(result, key)) > _RIVALS:
                reply[f"{key}_count"] = len(getattr(result, key))
            for rival in getattr(result, key)[:_RIVALS]:
                about = {"id": rival.id, "text": shorten(rival.text, _TEXT_BYTES)}
                call = {"base": self.base, "conflict": rival.conflict, "keep": result.id}
                settle: Reply = {"learn": call}
                if rival.base:
                    about["base"] = rival.base
                    settle = {"delete": {"base": rival.base, "id": rival.id, "reason": "replaced"}}
                reply.setdefault(key, []).append(about | {"reason": rival.reason, "settle": settle})
        if any(rival.conflict for rival in (*result.conflicts, *result.review)):
            reply["next"] = _HOW_TO_SETTLE
        return reply


def facts_view(base: Base, text: str, offset: int, **filters: Any) -> Reply:
    """A page of the facts that pass the filters."""
    found = base.facts(text, offset=offset, **filters)
    items = [_fact(fact) for fact in found.facts]
    about = with_notices({"total": found.total}, found.notes)
    return paged(about, "facts", items, offset, more=found.next_offset is not None)


def conflicts_view(base: Base, offset: int, as_of: str | None, *, scan: bool) -> Reply:
    """The open disagreements that a base finds within a few seconds."""
    return inbox_view(base.conflicts(scan=scan, seconds=_PATIENCE_SECONDS, as_of=as_of), offset)


def inbox_view(inbox: Any, offset: int) -> Reply:
    """A page of disagreements, with the way to settle them."""
    items = [
        brief(each, "sides", "settle") | {"sides": list(map(brief, each.sides))}
        for each in inbox.conflicts[offset : offset + 100]
    ]
    about = {"total": len(inbox.conflicts), "settle": "learn(base, conflict=id, keep or text)"}
    notices = list(inbox.notes)
    if inbox.pending:
        notices.append(f"{inbox.pending} notes are yet to be compared; call again.")
    about = with_notices(about, notices)
    return paged(about, "conflicts", items, offset, more=len(inbox.conflicts) > offset + 100)


def explain_view(base: Base, fact_id: str, offset: int, as_of: str | None) -> Reply:
    """A fact with its latest revisions, and a page of its evidence."""
    found = base.explain(fact_id, as_of=as_of)
    revisions = [
        brief(each, "author", "text") | {"text": shorten(each.text, 200)}
        for each in found.revisions[:3]
    ]
    about = {"fact": _fact(found.fact), "retracted": found.retracted, "revisions": revisions}
    return paged(about, "evidence", list(map(brief, found.evidence[offset:])), offset)


def clusters_view(base: Base, by: str, offset: int, as_of: str | None) -> Reply:
    """A page of the clusters of facts, and then of the bridges between them."""
    found = base.clusters(by, as_of=as_of)
    items = [{"cluster": number} | brief(each) for number, each in enumerate(found.clusters)]
    items += map(brief, found.bridges)
    return paged({"unclustered": found.unclustered}, "items", items[offset:], offset)


def _fact(fact: Any) -> Reply:
    """A fact, cut short enough for a list. `read` has all of it."""
    reply = brief(fact, "path", "topic", "wordings", "distinct", "code", "date", "version")
    for name, value in list(reply.items()):
        if isinstance(value, list) and len(value) > _LISTED:
            reply |= {name: value[:_LISTED], f"{name}_count": len(getattr(fact, name))}
    if marks := marks_of(fact.code):
        reply["code"] = [shorten(mark, _TEXT_BYTES) for mark in marks]
    if fact.verified_by:
        stamp = fact.verified_by
        reply["verified_by"] = {k: shorten(stamp[k], _TEXT_BYTES) for k in _STAMP if k in stamp}
    # So that a page of results, or an explanation, has room for more than this.
    for name in ("entities", "domains", "refs", "supersedes", "title", "problems", "review"):
        if size_of(reply) > _FACT_BYTES:
            reply.pop(name, None)
    return reply
