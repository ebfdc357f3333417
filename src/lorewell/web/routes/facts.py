"""Facts and conflicts."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import Field
from starlette.responses import Response

from lorewell.web.replies import Paging, expected_version, reply
from lorewell.web.routes.common import (
    AsOf,
    Body,
    Change,
    Condition,
    Opened,
    Performed,
    Storing,
    Who,
)

router = APIRouter(prefix="/api/bases/{base}", tags=["Facts"], route_class=Performed)
_PATIENCE_SECONDS = 10


class Fields(Body):
    text: str | None = None
    topic: str | None = None
    title: str | None = None
    type: str | None = None
    kind: str | None = None
    origin: str | None = None
    confidence: float | None = None
    domains: list[str] | None = None
    entities: list[str] | None = None
    sources: int | None = None
    refs: list[str] | None = None
    valid_from: str | None = None
    valid_to: str | None = None
    verified_by: dict[str, str] | str | None = None
    supersedes: list[str] | None = None


class Updating(Fields, Storing):
    pass


class Revising(Updating):
    confirm: bool = Field(False, description="Accept the code that it cites as it is now.")


class Learning(Updating):
    facts: list[Fields] | None = Field(None, description="A batch; the other fields are defaults.")


class Filters(Body):
    text: str | None = None
    topic: str | None = None
    applies: str | None = None
    kind: list[str] = []
    type: list[str] = []
    origin: list[str] = []
    domains: list[str] = []
    entities: list[str] = []
    ref: str | None = None
    verified: bool | None = None
    disputed: bool | None = None
    min_confidence: float | None = None
    valid_on: str | None = None
    flags: list[str] = []
    id: str | None = None
    as_of: str | None = None
    limit: int = 20
    offset: int = Field(0, le=10**9)


class Settling(Storing):
    keep: str | None = Field(None, description="1, 2, a side's id, both or merge.")
    text: str | None = None


class Ontology(Change):
    preset: str | None = None
    strict: bool | None = None


@router.get("/facts")
def facts(who: Who, opened: Opened, filters: Annotated[Filters, Query()]) -> Response:
    """Query the facts."""
    with who.checking_code():
        return reply(opened.facts(**filters.given()))


@router.post("/facts")
def learn(opened: Opened, body: Learning) -> Response:
    """Learn a fact, or a batch as one op."""
    fields: dict[str, Any] = body.given("facts", "text")
    if body.facts is None:
        return reply(opened.learn(body.text or "", **fields))
    return reply({"facts": opened.learn([fact.given() for fact in body.facts], **fields)})


@router.patch("/facts/{id:path}")
def update(
    who: Who, opened: Opened, id: str, body: Revising, if_match: Condition = None
) -> Response:
    """Change a fact's fields."""
    with who.checking_code():
        result = opened.update(id, expect=expected_version(if_match), **body.given())
    return reply(result, version=result.version)


@router.get("/explain/{id:path}")
def explain(who: Who, opened: Opened, id: str, as_of: AsOf = None) -> Response:
    """A fact with its evidence and revisions."""
    with who.checking_code():
        return reply(opened.explain(id, as_of=as_of))


@router.get("/conflicts")
def conflicts(opened: Opened, paging: Paging, scan: bool = False, as_of: AsOf = None) -> Response:
    """The open disagreements. While `pending` is above 0, another call finds more."""
    inbox = opened.conflicts(scan=scan, seconds=_PATIENCE_SECONDS, as_of=as_of)
    return paging.of(inbox.conflicts, pending=inbox.pending, notes=inbox.notes)


@router.post("/conflicts/{conflict}")
def resolve(opened: Opened, conflict: str, body: Settling) -> Response:
    """Settle a disagreement."""
    return reply(opened.resolve(conflict, **body.given()))


@router.get("/ontology")
def ontology(opened: Opened, as_of: AsOf = None) -> Response:
    """The topic tree."""
    return reply(opened.ontology(as_of=as_of))


@router.put("/ontology")
def set_ontology(opened: Opened, body: Ontology) -> Response:
    """Start the tree from a preset, or make it strict."""
    return reply(opened.set_ontology(**body.given()))


@router.get("/clusters")
def clusters(
    opened: Opened,
    by: Literal["meaning", "classification"] = "meaning",
    topic: str | None = None,
    as_of: AsOf = None,
) -> Response:
    """Groups of facts, and the bridges between them."""
    return reply(opened.clusters(by, topic=topic, as_of=as_of))
