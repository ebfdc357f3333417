"""History, and sharing it with peers."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field
from starlette.responses import Response

from lorewell.errors import InvalidInput, LorewellError
from lorewell.web.replies import Paging, reply
from lorewell.web.routes.common import AsOf, Body, Change, Opened, Performed, Who

router = APIRouter(prefix="/api/bases/{base}", tags=["History and peers"], route_class=Performed)


class Undoing(Change):
    op: str
    expect: str | None = Field(None, description="The `version` that was reviewed.")


class OfOp(Body):
    op: str


class Promoting(Change):
    branch: str | None = None
    force: bool = False
    expect: str | list[str] | None = Field(
        None, description="The `tip` that was reviewed; with no branch, one for each."
    )


class Rejecting(Body):
    branch: str
    expect: str | None = Field(None, description="The `tip` that was reviewed.")
    reason: str | None = None


class Signer(Body):
    key: str
    addresses: list[str] = []
    server: bool = False


class Policy(Body):
    trusted_signers: bool | None = None
    no_new_findings: bool | None = None
    no_open_conflicts: bool | None = None
    max_deletions: int | None = Field(None, le=10**9)
    ignored_findings: list[str] | None = None
    reason: str | None = None


@router.get("/history")
def history(
    who: Who,
    opened: Opened,
    id: str | None = None,
    run: str | None = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Response:
    """The ops of the base, a page or a run, newest first."""
    ops = opened.history(id, run=run, limit=limit + 1, offset=offset)
    listing = {"items": ops[:limit], "next_offset": offset + limit if ops[limit:] else None}
    if run and ops:
        return reply(listing | {"undo": opened.undo_scope(run, within=who.changeable())})
    return reply(listing)


@router.get("/diff")
def diff(
    who: Who, opened: Opened, op: str | None = None, id: str | None = None, since: str | None = None
) -> Response:
    """What an op or a run changed."""
    return reply(opened.diff(op, id=id, since=since, within=who.changeable() if op else ()))


@router.get("/undo")
def undo_scope(who: Who, opened: Opened, op: str) -> Response:
    """What undoing an op or a run would revert, in every base, and the version to expect."""
    return reply(opened.undo_scope(op, within=who.changeable()))


@router.post("/undo")
def undo(who: Who, opened: Opened, body: Undoing) -> Response:
    """Revert an op or a run."""
    return reply(opened.undo(body.op, within=who.changeable(), **body.given("op")))


@router.post("/undo/check")
def check_undo(who: Who, opened: Opened, body: OfOp) -> Response:
    """The error that undoing an op or a run would give, as `obstacle`. Nothing is reverted."""
    try:
        opened.check_undo(body.op, within=who.changeable())
    except LorewellError as error:
        return reply({"obstacle": error.to_json()})
    return reply({"obstacle": None})


@router.get("/blame/{id:path}")
def blame(opened: Opened, id: str, paging: Paging, as_of: AsOf = None) -> Response:
    """Who wrote each line."""
    return paging.of(opened.blame(id, as_of=as_of))


@router.get("/audit")
def audit(opened: Opened) -> Response:
    """Verify every commit's signature and author."""
    return reply(opened.audit())


@router.post("/sync")
def sync(opened: Opened) -> Response:
    """Exchange work with the base's remote."""
    return reply(opened.sync())


@router.get("/peers")
def peers(opened: Opened) -> Response:
    """The peers' branches. A base with no remote has none."""
    is_shared = opened.remote()
    return reply(opened.peers() if is_shared else {"branch": None, "peers": [], "notes": []})


@router.get("/promotions/{branch:path}")
def promotion(who: Who, opened: Opened, branch: str) -> Response:
    """What a branch would add to main."""
    who.need_person()
    return reply(opened.promote(branch))


@router.post("/promotions")
def promote(who: Who, opened: Opened, body: Promoting) -> Response:
    """Merge a branch into main, or with none, all that the policy allows. The base then syncs."""
    who.need_person()
    op = body.given("branch", "force")
    if body.branch and isinstance(body.expect, list):
        raise InvalidInput("One branch has one tip.", "Give `expect` as a string.")
    if body.branch:
        results = [opened.promote(body.branch, apply=True, force=body.force, **op)]
    else:
        results = opened.promote_all(apply=True, **op)
    opened.sync()
    return reply({"promotions": results})


@router.post("/rejections")
def reject(who: Who, opened: Opened, body: Rejecting) -> Response:
    """Turn down a branch's waiting work. Its owner is told, and can bring it back."""
    who.need_person()
    return reply(opened.reject(**body.given()))


@router.get("/trust")
def signers(opened: Opened) -> Response:
    """The trusted signers, and the librarian's policy."""
    return reply(opened.signers())


@router.post("/trust")
def trust(who: Who, opened: Opened, body: Signer) -> Response:
    """Trust a key."""
    who.need_owner()
    return reply(opened.trust(**body.given()))


@router.patch("/policy")
def set_policy(who: Who, opened: Opened, body: Policy) -> Response:
    """Change the librarian's policy."""
    who.need_owner()
    return reply(opened.set_policy(**body.given()))


@router.delete("/trust/{key}")
def revoke(who: Who, opened: Opened, key: str) -> Response:
    """Revoke a key, by its hash or address."""
    who.need_owner()
    return reply(opened.revoke(key))
