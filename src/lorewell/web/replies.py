"""Results and errors as HTTP responses."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Query
from starlette.responses import Response

from lorewell import errors
from lorewell.peers.replica import Unavailable
from lorewell.serialize import to_json
from lorewell.sources.material import NoText
from lorewell.web.site import Caller

_STATUS: list[tuple[type[errors.LorewellError], int]] = [
    (errors.NotFound, 404),
    (errors.InvalidInput, 400),
    (NoText, 400),
    (errors.LimitExceeded, 413),
    (errors.Refused, 403),
    (errors.StaleVersion, 412),
    (errors.Conflict, 409),
    (errors.StorageError, 507),
    (Unavailable, 503),
    (errors.LorewellError, 424),  # a remote, a model or a provider
]
_caller: ContextVar[Caller | None] = ContextVar("caller", default=None)


@contextmanager
def replying_to(caller: Caller) -> Iterator[None]:
    """Word the replies made meanwhile for this caller."""
    before = _caller.set(caller)
    try:
        yield
    finally:
        _caller.reset(before)


def current_caller() -> Caller | None:
    """The caller whose request is being answered."""
    return _caller.get()


def reply(value: Any, status: int = 200, *, version: str | None = None) -> Response:
    """A result as JSON, with `version` as its ETag."""
    headers = {"ETag": f'"{version}"'} if version else {}
    text = caller.as_json(value) if (caller := _caller.get()) else to_json(value)
    return Response(text, status, headers, "application/json")


def failure(path: str, status: int, code: str, message: str, hint: str, **more: Any) -> Response:
    """An error's response. The per-agent routes have their own, plainer form."""
    if path.startswith("/api/agents/"):
        return reply({"error": message}, status)
    return reply({"error": {"code": code, "message": message, "hint": hint, **more}}, status)


def refusal(path: str, error: errors.LorewellError) -> Response:
    """The response for one of our errors, with the status of its kind."""
    status = next(status for kind, status in _STATUS if isinstance(error, kind))
    return failure(path, status, error.code, error.message, error.hint, **error.details)


def misdirected(error: errors.LorewellError) -> Response:
    """The response that has a balancer take a request to the next server."""
    return failure("", 421, error.code, error.message, error.hint)


def expected_version(if_match: str | None, if_none_match: str | None = None) -> str | None:
    """The `expect` that a request's conditional headers stand for."""
    if if_none_match == "*":
        return "new"
    return if_match.removeprefix("W/").strip('"') if if_match and if_match != "*" else None


@dataclass
class Window:
    limit: Annotated[int, Query(ge=1, le=20_000)] = 200
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0

    def of(self, items: Sequence[Any], **more: Any) -> Response:
        """The response with this window of a list."""
        end = self.offset + self.limit
        page = {"items": items[self.offset : end], "total": len(items)}
        return reply(page | {"next_offset": end if end < len(items) else None, **more})


Paging = Annotated[Window, Depends()]
