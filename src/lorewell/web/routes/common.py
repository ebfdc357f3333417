"""What the routes share."""

from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import Depends, Header, Path, Query, Request
from pydantic import BaseModel, ConfigDict

from lorewell.base import Base
from lorewell.web.site import Caller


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
