"""Whether the server is fit for requests. It needs no token, and so says nothing more."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.responses import Response

from lorewell.web.replies import reply
from lorewell.web.site import Site

router = APIRouter(tags=["Health"])


@router.head("/health", include_in_schema=False)
@router.get("/health")
def health(
    request: Request,
    writes: Annotated[bool, Query(description="Answer 503 for `behind` too.")] = False,
) -> Response:
    """`ok`, `behind` (a shared server has lost its remote) or `failing` (a base is gone)."""
    site: Site = request.scope["caller"].site
    if not all(place.root.is_dir() for place in site.given or []):
        return reply({"status": "failing"}, 503)
    if site.shared and site.shared.is_behind:
        return reply({"status": "behind"}, 503 if writes else 200)
    return reply({"status": "ok"})
