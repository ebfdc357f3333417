"""Telling an agent's token over REST what the syncs made for it have found."""

from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lorewell.web.guard import is_mcp

_MOST_CHARACTERS = 1000
_PRINTABLE = "".join(chr(code) for code in range(0x20, 0x7F) if chr(code) != "%")


class Notices:
    """Puts notices in a header, since replies have many shapes. MCP has them in the reply."""

    def __init__(self, app: ASGIApp):
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_notices(message: Message) -> None:
            caller = scope.get("caller")
            if message["type"] == "http.response.start" and caller and not is_mcp(scope["path"]):
                for notice in caller.take_notices():
                    value = quote(notice[:_MOST_CHARACTERS], _PRINTABLE, errors="replace")
                    MutableHeaders(scope=message).append("Lorewell-Notice", value.strip())
            await send(message)

        await self._app(scope, receive, send_with_notices)
