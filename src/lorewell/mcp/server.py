"""The server, for clients of both protocol generations."""

import ctypes
import json
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from typing import Any, TypeVar

import anyio
import mcp_types as types
from anyio.to_thread import run_sync
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

import lorewell
from lorewell.errors import LorewellError, NotFound, Refused, storage_errors
from lorewell.hooks.listener import Listener
from lorewell.mcp import job_tools, resources
from lorewell.mcp.greeter import Greeter
from lorewell.mcp.kits import Kit
from lorewell.mcp.pipes import take_over
from lorewell.mcp.replies import shorten
from lorewell.mcp.session import Session
from lorewell.mcp.tool import Tool
from lorewell.workspace.locations import Location

_HINT_BYTES = 4000
_M_ARENA_MAX = -8

T = TypeVar("T")


def serve_stdio(
    greeter: Greeter, given: Sequence[Location], kit: Kit, *, read_only: bool, answers_hooks: bool
) -> None:
    _share_one_heap()
    session = Session(given, read_only=read_only)
    server = build_server(session, kit)

    async def serve() -> None:
        async with stdio_server(*take_over(greeter)) as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    listening = Listener(session.workspace).beside_a_server() if answers_hooks else nullcontext()
    with session.workspace, listening:
        anyio.run(serve)


def _share_one_heap() -> None:
    """glibc gives each thread a heap that never shrinks, which adds over 100 MB to a server."""
    if sys.platform == "linux":
        with suppress(OSError, AttributeError):
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def build_server(session: Session, kit: Kit) -> Server[Any]:
    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        offered = kit.offered(read_only=session.read_only)
        return types.ListToolsResult(tools=[tool.definition() for tool in offered])

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        return await run_sync(_call, session, kit, params.name, params.arguments or {})

    async def list_resources(context: Any, params: Any) -> types.ListResourcesResult:
        return await _request(session, resources.list_resources, session, params and params.cursor)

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
            reply, failed = _find_tool(session, kit, name).parse(arguments).call(session), False
    except LorewellError as error:
        texts = {"message": shorten(error.message), "hint": shorten(error.hint, _HINT_BYTES)}
        reply, failed = {"error": error.to_json() | texts}, True
    if notices := session.take_notices():
        reply = {"notices": [shorten(notice) for notice in notices]} | reply
    content = types.TextContent(type="text", text=session.as_json(reply))
    return types.CallToolResult(content=[content], is_error=failed)


def _find_tool(session: Session, kit: Kit, name: str) -> type[Tool]:
    tool = next((tool for tool in kit.tools if tool.name == name), None)
    if tool is None:
        names = ", ".join(tool.name for tool in kit.offered(read_only=session.read_only))
        raise NotFound(f"There is no tool {name!r}.", f"Use one of: {names}.", code="unknown_tool")
    if session.read_only and not tool.reads_only:
        raise Refused(
            "This server is read-only.", "Tell the person what should change.", code="read_only"
        )
    return tool


async def _request(session: Session, handler: Callable[..., T], *arguments: Any) -> T:
    try:
        with storage_errors():
            return await run_sync(handler, *arguments)
    except LorewellError as error:
        said = json.loads(await run_sync(session.as_json, error.to_json()))
        raise MCPError(types.INVALID_PARAMS, f"{said['message']} {said['hint']}", said) from error
