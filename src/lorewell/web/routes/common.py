"""What the routes share."""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import Annotated, Any

from fastapi import Depends, Header, Path, Query, Request
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict

from lorewell.base import Base
from lorewell.web.replies import current_caller
from lorewell.web.site import Caller


class Performed(APIRoute):
    """A route whose function goes through `Caller.perform`, and so may be called again."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any):
        @wraps(endpoint)
        def performed(**arguments: Any) -> Any:
            caller = current_caller()
            assert caller is not None
            return caller.perform(lambda: endpoint(**arguments))

        # A router that is included makes its routes a second time.
        is_done = hasattr(endpoint, "__wrapped__")
        super().__init__(path, endpoint if is_done else performed, **options)


def _caller(request: Request) -> Iterator[Caller]:
    caller: Caller = request.scope["caller"]
    with caller.working():
        yield caller


Who = Annotated[Caller, Depends(_caller, scope="function")]


def _base(who: Who, base: Annotated[str, Path(description="A name, or `agent:ID`.")]) -> Base:
    return who.open(base)


Opened = Annotated[Base, Depends(_base)]
AsOf = Annotated[str | None, Query(description="An op or a date.")]
Condition = Annotated[str | None, Header(description="A version, as given in an ETag.")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")

    def given(self, *without: str) -> dict[str, Any]:
        """The fields that aren't None, as keywords for the library."""
        return self.model_dump(exclude_none=True, exclude=set(without))


class Change(Body):
    reason: str | None = None
    run: str | None = None


class Storing(Change):
    allow_secrets: bool | None = None
