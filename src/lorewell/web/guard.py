"""What every request passes first: Host and Origin, the token, and the size of its body."""

import ipaddress
from urllib.parse import urlsplit

from anyio.to_thread import run_sync
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lorewell import limits
from lorewell.errors import LimitExceeded
from lorewell.store.actor import REMOTE_AGENT, acting_as
from lorewell.web import bodies
from lorewell.web.replies import failure, refusal, replying_to
from lorewell.web.site import Caller, Site

COOKIE = "lorewell_token"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; media-src 'self'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
_OPEN_TO_ALL = ("/api/login", "/api/logout")
_READS_BY_POST = ("preview", "combine")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
# JSON may spell each character of a page in several bytes.
_BODY_BYTES = 3 * limits.PAGE_BYTES
_ENVELOPE_BYTES = 64 * 1024


def is_loopback(host: str) -> bool:
    """Whether a host name or address means this machine."""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def is_mcp(path: str) -> bool:
    """Whether a path is one of the MCP endpoints."""
    parts = path.strip("/").split("/")
    return parts[0] == "mcp" or (parts[:2] == ["api", "agents"] and parts[3:] == ["mcp"])


class Guard:
    def __init__(self, app: ASGIApp, site: Site):
        self._app = app
        self._site = site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request, path = Request(scope), scope["path"]
        caller = await run_sync(self._identify, request)
        if isinstance(caller, Response):
            await caller(scope, receive, send_with_headers)
            return
        try:
            body = await _body_of(request, receive)
        except LimitExceeded as error:
            await refusal(path, error)(scope, receive, send_with_headers)
            return
        except ClientDisconnect:
            return
        scope["caller"] = caller
        with acting_as(scope["actor"]), replying_to(caller):
            await self._app(scope, body, send_with_headers)

    def _from_elsewhere(self, request: Request) -> Response | None:
        """Refuse a request from another web page, by its origin or by a name it has rebound."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        try:
            is_local = is_loopback(urlsplit(f"//{host}").hostname or "")
            is_foreign = origin is not None and urlsplit(origin).netloc.lower() != host.lower()
        except ValueError:
            is_local, is_foreign = False, True
        # A proxy makes any caller look like the owner.
        is_local &= not any(name in request.headers for name in _PROXY_HEADERS)
        path = request.scope["path"]
        if path.startswith(("/api", "/mcp")):
            is_foreign |= request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if is_foreign or not (is_local or self._site.needs_token):
            hint = "Use the server's own address. Behind a proxy, serve with --require-token."
            return failure(path, 403, "wrong_origin", "The Host or Origin is not allowed.", hint)
        return None

    def _identify(self, request: Request) -> Caller | Response:
        if rejection := self._from_elsewhere(request):
            return rejection
        site, path = self._site, request.scope["path"]
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        secret = bearer.strip() if scheme.lower() == "bearer" else request.cookies.get(COOKIE)
        is_guarded = path.startswith(("/api/", "/mcp")) and path not in _OPEN_TO_ALL
        # First, since a token may just have been made or revoked elsewhere.
        needs_news = (is_guarded and secret) or path == "/api/login"
        is_behind = bool(site.shared and needs_news and not site.shared.catch_up())
        token = site.tokens.find(secret) if secret else None
        if is_guarded and token is None and (secret or site.needs_token):
            hint = "Send `Authorization: Bearer TOKEN`, from `lorewell token add`."
            if site.shared:
                hint = "Send `Authorization: Bearer TOKEN`, from `lorewell token add --shared`."
            response = failure(path, 401, "unauthorized", "Authentication required", hint)
            response.headers["WWW-Authenticate"] = "Bearer"
            response.delete_cookie(COOKIE)
            return response
        is_read = request.method in ("GET", "HEAD") or is_mcp(path)
        is_read |= _action_of(path) in _READS_BY_POST
        caller = Caller(site, token, is_changing=not is_read, is_behind=is_behind)
        if is_guarded and not (is_read or caller.may_write):
            return failure(
                path, 403, "read_only", "This token only reads.", "Ask for a writing one."
            )
        # MCP counts as a read here, so its author is an agent, whoever holds the token.
        request.scope["actor"] = caller.actor if is_guarded else REMOTE_AGENT
        return caller.caught_up() if is_guarded else caller


def _action_of(path: str) -> str | None:
    """The last part of /api/bases/BASE/ACTION."""
    parts = path.split("/")
    return parts[4] if len(parts) == 5 and path.startswith("/api/bases/") else None


def _takes_form(request: Request) -> bool:
    """Other routes may read a body as JSON, whatever type it claims."""
    parts = request.scope["path"].split("/")
    is_agents_file = parts[:3] == ["", "api", "agents"] and parts[4:] == ["kb"]
    is_form = request.headers.get("content-type", "").startswith("multipart/")
    return is_form and (is_agents_file or _action_of(request.scope["path"]) == "upload")


async def _body_of(request: Request, receive: Receive) -> Receive:
    path = request.scope["path"]
    most = _BODY_BYTES
    if path in _OPEN_TO_ALL or not path.startswith(("/api/", "/mcp")):
        most = _ENVELOPE_BYTES
    elif _action_of(path) == "upload" and _takes_form(request):
        most = limits.FETCH_BYTES + _ENVELOPE_BYTES
    length = request.headers.get("content-length", "")
    if length.isdecimal() and int(length[:18]) > most:
        raise bodies.too_large(most)
    if _takes_form(request):
        return bodies.streamed(receive, most)
    return await bodies.gathered(receive, most)
