"""Logging in, and the bases as a whole."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from starlette.responses import Response

from lorewell.notes.names import nfc
from lorewell.web.guard import COOKIE
from lorewell.web.replies import Paging, failure, reply
from lorewell.web.routes.common import Body, Opened, Who
from lorewell.workspace.locations import check_name, with_distinct_names

router = APIRouter(prefix="/api", tags=["Bases"])
_LOGIN_SECONDS = 30 * 86400
_BY_COMMAND = "Do it on the command line, on each machine that needs it."


class Login(Body):
    token: str


class NewBase(Body):
    name: str
    project: bool = False
    topic: str = ""
    mode: Literal["personal", "company"] = "personal"


class Attaching(Body):
    attached: bool


@router.post("/login")
def login(request: Request, who: Who, body: Login) -> Response:
    """Exchange a token for a cookie."""
    if who.site.tokens.find(body.token.strip()) is None:
        return failure("", 401, "unauthorized", "That token is not known.", "Ask for a new one.")
    response, is_secure = reply({"ok": True}), request.url.scheme == "https"
    response.set_cookie(
        COOKIE,
        body.token.strip(),
        _LOGIN_SECONDS,
        httponly=True,
        samesite="strict",
        secure=is_secure,
    )
    return response


@router.post("/logout")
def logout() -> Response:
    """Drop the cookie."""
    response = reply({"ok": True})
    response.delete_cookie(COOKIE)
    return response


@router.get("/me")
def me(who: Who) -> Response:
    """Who is calling, and what they may do. `agents` are those that the token was made for.

    `runs_machine` is whether they may manage its bases, agents and daemon, as nobody may on a
    shared server.
    """
    rights = {"may_write": who.may_write, "is_person": who.is_person, "is_owner": who.is_owner}
    rights["runs_machine"] = who.runs_machine
    name, agents = (who.token.name, who.token.agents) if who.token else (None, [])
    return reply({"name": name, "agents": agents, **rights})


@router.get("/bases")
def bases(who: Who) -> Response:
    """The bases that the caller reaches."""
    return reply({"items": who.places()})


@router.post("/bases")
def new(who: Who, body: NewBase) -> Response:
    """Make a base."""
    who.need_owner()
    who.site.refuse_if_shared("A new base", _BY_COMMAND)
    check_name(body.name)
    created = who.workspace.new(body.name, **body.given("name"))
    if created.created:
        _serve_too(who, created.path)
    # Among the bases that a server was given, a second one of a name is numbered.
    name = next((p.name for p in who.places() if p.path == created.path), created.name)
    return reply(replace(created, name=name), 201 if created.created else 200)


@router.get("/namesakes")
def namesakes(who: Who, name: str) -> Response:
    """The scopes that have a base of this name. A project's base hides the user's."""
    who.need_owner()
    return reply({"scopes": [p.scope for p in who.workspace.bases() if nfc(p.name) == nfc(name)]})


@router.get("/bases/{base}")
def status(opened: Opened) -> Response:
    """Counts, the last op, and files that need attention."""
    return reply(opened.status())


@router.patch("/bases/{base}")
def attach(who: Who, base: str, body: Attaching) -> Response:
    """Attach a base to the server's project, or detach it."""
    who.need_owner()
    who.site.refuse_if_shared("Attaching or detaching", _BY_COMMAND)
    (who.workspace.use if body.attached else who.workspace.off)(who.locate(base).root)
    return reply({"attached": body.attached})


@router.delete("/bases/{base}")
def drop(who: Who, base: str, force: bool = False) -> Response:
    """Move a base to the trash. Without `force`, only say what would happen."""
    who.need_owner()
    who.site.refuse_if_shared("Dropping a base", _BY_COMMAND)
    dropped = who.workspace.drop(who.locate(base).root, force=force)
    if dropped.applied and who.site.given:
        who.site.given = [place for place in who.site.given if place.path != dropped.path]
    return reply(dropped)


@router.get("/trash")
def trash(who: Who, paging: Paging) -> Response:
    """The dropped bases, newest first."""
    who.need_owner()
    return paging.of(who.workspace.trash())


@router.post("/trash/{name}/restore")
def restore(who: Who, name: str) -> Response:
    """Bring a dropped base back."""
    who.need_owner()
    who.site.refuse_if_shared("A restored base", _BY_COMMAND)
    restored = who.workspace.restore(name)
    _serve_too(who, restored.path)
    return reply(restored)


@router.get("/context")
def context(
    who: Who, base: Annotated[list[str] | None, Query()] = None, budget: int | None = None
) -> Response:
    """The block for an agent's system prompt."""
    places = list(map(who.locate, base)) if base else who.reachable()
    return reply(who.workspace.context(places, budget=budget))


@router.get("/recall")
def recall(who: Who, q: str, limit: int = 5, budget: int | None = None) -> Response:
    """What bears on a task, from all the caller's bases."""
    return reply(who.workspace.recall(q, who.reachable(), limit=limit, budget=budget))


def _serve_too(who: Who, path: str) -> None:
    if who.site.given is not None:
        who.site.given = with_distinct_names([*who.site.given, who.workspace.locate(path)])
