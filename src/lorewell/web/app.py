"""The server: REST, MCP and the web app behind one guard."""

import signal
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from types import FrameType

import uvicorn
from anyio.to_thread import current_default_thread_limiter
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import ClientDisconnect
from starlette.responses import FileResponse, HTMLResponse, Response
from starlette.routing import Route
from starlette.staticfiles import StaticFiles

import lorewell
from lorewell.errors import LorewellError, Refused, storage_error
from lorewell.web.api_docs import docs_page
from lorewell.web.guard import Guard
from lorewell.web.mcp_endpoint import McpEndpoint
from lorewell.web.notices import Notices
from lorewell.web.replies import failure, misdirected, refusal
from lorewell.web.routes import agents, bases, facts, given, health, history, pages, upkeep
from lorewell.web.shared_jobs import REROUTES, JobElsewhere
from lorewell.web.site import Site
from lorewell.web.stalls import ImpatientProtocol

STATIC = Path(__file__).parent / "static"
# Writers that wait for the remote each hold a thread, and must leave some for the readers.
_SHARED_THREADS = 256
_ABOUT = (
    "Send a token as `Authorization: Bearer TOKEN`. Lists take `limit` and `offset`, and give "
    "`next_offset`. An error has a `code`, a `message` and a `hint`."
)


def create_app(site: Site) -> FastAPI:
    """Assemble the routes, the static files and the guard."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        if site.shared:
            current_default_thread_limiter().total_tokens = _SHARED_THREADS
        yield
        site.close()

    # FastAPI's own pages would load their scripts from elsewhere.
    app = FastAPI(
        title="Lorewell",
        version=lorewell.__version__,
        description=_ABOUT,
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
    )
    endpoint = McpEndpoint()
    app.router.routes += [
        Route(p, endpoint) for p in ("/mcp", "/mcp/{base}", "/api/agents/{agent}/mcp")
    ]
    for module in (bases, pages, facts, history, upkeep, given, agents, health):
        app.include_router(module.router)
    app.add_route("/", lambda request: FileResponse(STATIC / "index.html"), include_in_schema=False)
    app.add_route(
        "/docs", lambda request: HTMLResponse(docs_page(app.openapi())), include_in_schema=False
    )
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (LorewellError, RequestValidationError, HTTPException, UnicodeError, OSError):
        app.add_exception_handler(kind, _explain)
    app.add_exception_handler(ClientDisconnect, lambda request, error: Response(status_code=400))
    app.add_middleware(GZipMiddleware, minimum_size=20_000, compresslevel=3)
    app.add_middleware(Notices)
    app.add_middleware(Guard, site=site)
    return app


def serve(site: Site, host: str, port: int, on_ready: Callable[[str], None]) -> None:
    """Serve until interrupted. `on_ready` hears the address, once the port is bound."""
    if site.shared and not site.tokens.all():
        raise Refused(
            "A shared server demands the base's own tokens, and there is none yet.",
            "Make one: `lorewell token add NAME --person EMAIL --write --shared BASE`.",
            code="no_tokens",
        )
    if site.needs_token and not site.tokens.all():
        raise Refused(
            "Beyond this machine the server demands tokens, and there is none yet.",
            "Make one: `lorewell token add NAME --person EMAIL --write`.",
            code="no_tokens",
        )
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=512)
    except OSError as error:
        why = str(error.strerror).partition(" (")[0]  # Python appends the address
        raise Refused(
            f"{host}:{port} can't be used ({why}).",
            "Choose another with --port or --host.",
            code="address_unavailable",
        ) from error
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        on_ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        config = uvicorn.Config(
            create_app(site),
            http=ImpatientProtocol,
            ws="none",
            log_level="warning",
            server_header=False,
            timeout_keep_alive=75,
        )
        _Server(config).run([listener])


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """A second Ctrl-C ends the process at once; uvicorn would log each task that it cancels."""
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        super().handle_exit(sig, frame)


def _explain(request: Request, error: Exception) -> Response:
    path = request.scope["path"]
    if isinstance(error, JobElsewhere) and REROUTES in request.headers:
        return misdirected(error)
    if isinstance(error, LorewellError):
        return refusal(path, error)
    if isinstance(error, OSError):
        return refusal(path, storage_error(error))
    if isinstance(error, HTTPException):
        response = failure(path, error.status_code, "http", str(error.detail), "See /docs.")
        response.headers.update(error.headers or {})
        return response
    problems = error.errors() if isinstance(error, RequestValidationError) else []
    said = "; ".join(f"{'.'.join(map(str, p['loc']))[:80]}: {p['msg']}" for p in problems[:8])
    return failure(
        path, 422, "invalid_arguments", said or "The text is not valid Unicode.", "See /docs."
    )
