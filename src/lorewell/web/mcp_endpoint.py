"""MCP over streamable HTTP. The token decides the branch, so the endpoint keeps no session."""

import json
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from typing import Any, TypeVar

from anyio.to_thread import run_sync
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from lorewell.errors import InvalidInput, LorewellError, Refused
from lorewell.hooks.given import record_search
from lorewell.hooks.record import Moment
from lorewell.mcp.kits import PROFILES, Kit, agent_kit, standard_kit
from lorewell.mcp.server import build_server
from lorewell.mcp.session import Session
from lorewell.store.runs import new_run
from lorewell.web import bodies
from lorewell.web.replies import failure, misdirected, refusal
from lorewell.web.shared_jobs import REROUTES, JobElsewhere
from lorewell.web.site import Caller
from lorewell.workspace.locations import Location
from lorewell.workspace.named_bases import Created

_NEW_RUN_AFTER_SECONDS = 1800
T = TypeVar("T")


class CallerSession(Session):
    def __init__(self, caller: Caller, only: str | None, run: str):
        super().__init__([], read_only=not caller.may_write, workspace=caller.workspace)
        self.run = run
        self._caller = caller
        self._only = only

    @property
    def is_confined(self) -> bool:
        return True

    def reachable(self) -> list[Location]:
        return [self._caller.locate(self._only)] if self._only else self._caller.reachable()

    def locate(self, name: str) -> Location:
        return super().locate(name) if self._only else self._caller.locate(name)

    def calling(self) -> AbstractContextManager[None]:
        return self._caller.working()

    def perform(self, call: Callable[[], T]) -> T:
        return self._caller.perform(call)

    def as_json(self, reply: Any) -> str:
        return self._caller.as_json(reply)

    def take_notices(self) -> list[str]:
        return self._caller.take_notices()

    def record(self, moment: Moment) -> None:
        token = self._caller.token
        record_search(
            self._caller.site.workspace, replace(moment, agent=token.name if token else "")
        )

    def create(self, name: str, scope: str | None, topic: str, mode: str) -> Created:
        if self._caller.token or self._only or self._caller.site.given is not None:
            raise Refused("Bases can't be made through this endpoint.", "Ask the server's owner.")
        return super().create(name, scope, topic, mode)


class McpEndpoint:
    def __init__(self) -> None:
        self._runs: dict[str | None, tuple[str, float]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        if request.method != "POST":
            response = failure(
                "", 405, "method", "This endpoint only takes POST.", "It has no stream."
            )
            response.headers["Allow"] = "POST"
            await response(scope, receive, send)
            return
        try:
            session, kit = await run_sync(self._prepare, request)
            if REROUTES in request.headers:
                body = await Request(scope, receive).body()
                receive = bodies.repeated(body, receive)
                if run := _job_in(body):
                    await run_sync(scope["caller"].check_job_is_here, run)
        except JobElsewhere as error:
            await misdirected(error)(scope, receive, send)
            return
        except LorewellError as error:
            await refusal("", error)(scope, receive, send)
            return
        manager = StreamableHTTPSessionManager(
            build_server(session, kit),
            json_response=True,
            stateless=True,
            max_request_body_size=2**25,
        )
        async with manager.run():
            await manager.handle_request(scope, receive, send)

    def _prepare(self, request: Request) -> tuple[Session, Kit]:
        caller: Caller = request.scope["caller"]
        key = caller.token.id if caller.token else None
        run, last = self._runs.get(key, ("", -_NEW_RUN_AFTER_SECONDS))
        # A pause stands in for the end of a conversation.
        run = run if time.monotonic() - last < _NEW_RUN_AFTER_SECONDS and run else new_run("mcp")
        self._runs[key] = run, time.monotonic()
        if only := request.path_params.get("base"):
            caller.place(only)  # a wrong address should fail on connecting
        session = CallerSession(caller, only, run)
        if agent := request.path_params.get("agent"):
            return session, agent_kit(caller.files_of(agent))
        profile = request.query_params.get("profile", "generic")
        if profile not in PROFILES:
            raise InvalidInput(
                f"There is no profile {profile[:40]!r}.", f"Use {', '.join(PROFILES)}."
            )
        return session, standard_kit(profile, read_only=session.read_only)


def _job_in(body: bytes) -> str | None:
    """The run that a request has the `job` tool carry on, if it does."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        params = json.loads(body)["params"]
        if params["name"] == "job" and isinstance(run := params["arguments"]["run"], str):
            return run
    return None
