"""The server, for clients of both protocol generations."""

import ctypes
import json
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import anyio
import mcp_types as types
from anyio.to_thread import run_sync
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

import lorewell
from lorewell.errors import LorewellError, storage_errors
from lorewell.mcp import job_tools, resources
from lorewell.mcp.greeter import Greeter
from lorewell.mcp.kits import Kit
from lorewell.mcp.pipes import take_over
from lorewell.mcp.replies import error_reply, shorten
from lorewell.mcp.session import Session

_M_ARENA_MAX = -8

T = TypeVar("T")


def serve_stdio(greeter: Greeter, session: Session, kit: Kit) -> None:
    """Serve one agent until its input ends, taking the streams over from the greeter."""
    server = build_server(session, kit)

    async def serve() -> None:
        async with stdio_server(*take_over(greeter)) as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    anyio.run(serve)


def share_one_heap() -> None:
    """Have threads share a heap. glibc gives each its own, which adds over 100 MB to a server."""
    if sys.platform == "linux":
        with suppress(OSError, AttributeError):
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def build_server(session: Session, kit: Kit) -> Server[Any]:
    """Make the SDK's server for a session, on any transport."""

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        offered = kit.offered(read_only=session.read_only)
        return types.ListToolsResult(tools=[tool.definition() for tool in offered])

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        return await run_sync(_call, session, kit, params.name, params.arguments or {})

    async def list_resources(context: Any, params: Any) -> types.ListResourcesResult:
        cursor = params.cursor if params else None
        return await _request(session, resources.list_resources, session, cursor)

    async def list_templates(context: Any, params: Any) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[resources.TEMPLATE])

    async def read_resource(context: Any, params: Any) -> types.ReadResourceResult:
        return await _request(session, resources.read_resource, session, params.uri)

    async def list_prompts(context: Any, params: Any) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[] if session.read_only else job_tools.prompts())

    async def get_prompt(context: Any, params: Any) -> types.GetPromptResult:
        return await _request(session, job_tools.prompt, params.name, params.arguments or {})

    extras: dict[str, Any] = {
        "on_list_prompts": list_prompts,
        "on_get_prompt": get_prompt,
        "on_list_resources": list_resources,
        "on_list_resource_templates": list_templates,
        "on_read_resource": read_resource,
    }
    server: Server[Any] = Server(
        "lorewell",
        version=lorewell.__version__,
        instructions=kit.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        **(extras if kit.has_extras else {}),
    )
    server.middleware.clear()  # the SDK's default is a tracer, and Lorewell has no telemetry
    return server


def _call(session: Session, kit: Kit, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
    try:
        with storage_errors(), session.calling():
            tool = kit.find(name, read_only=session.read_only)
            reply, failed = session.perform(lambda: tool.parse(arguments).call(session)), False
    except LorewellError as error:
        reply, failed = error_reply(error), True
    if notices := session.take_notices():
        reply = {"notices": [shorten(notice) for notice in notices]} | reply
    content = types.TextContent(type="text", text=session.as_json(reply))
    return types.CallToolResult(content=[content], is_error=failed)


async def _request(session: Session, handler: Callable[..., T], *arguments: Any) -> T:
    try:
        with storage_errors():
            return await run_sync(handler, *arguments)
    except LorewellError as error:
        said = json.loads(await run_sync(session.as_json, error.to_json()))
        raise MCPError(types.INVALID_PARAMS, f"{said['message']} {said['hint']}", said) from error
