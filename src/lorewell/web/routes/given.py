"""What the project's agents were given lately, and why."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Query
from starlette.responses import Response

from lorewell.hooks.given import latest_moments
from lorewell.store.homes import project_or_top
from lorewell.web.replies import reply
from lorewell.web.routes.common import Who
from lorewell.web.site import Caller

router = APIRouter(prefix="/api", tags=["Recall"])


@router.get("/given")
def given(
    who: Who,
    with_empty: Annotated[bool, Query(description="Also when nothing was given.")] = False,
    limit: Annotated[int, Query(ge=1, le=500)] = 30,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Response:
    """What hooks and searches gave to agents in the server's project, newest first.

    It quotes prompts, so it is for the owner alone.
    """
    who.need_owner()
    moments = (moment for moment in _visible(who) if with_empty or moment["given"])
    items = list(islice(moments, offset, offset + limit + 1))
    following = offset + limit if len(items) > limit else None
    project = project_or_top(who.workspace.cwd).name
    return reply({"items": items[:limit], "next_offset": following, "project": project})


def _visible(who: Caller) -> Iterator[dict[str, Any]]:
    """The moments. A server that was given its bases shows only what concerns those."""
    served = None if who.site.given is None else {place.name for place in who.places()}
    for moment in latest_moments(who.workspace):
        notes = {
            name: [note for note in listed if served is None or note["base"] in served]
            for name, listed in (("given", moment.given), ("missed", moment.missed))
        }
        if served is None or any(notes.values()):
            about = ("time", "event", "cue", "by", "agent")
            yield {name: getattr(moment, name) for name in about} | notes
