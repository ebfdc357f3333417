"""The MCP server as a process, and the official client connected to it."""

import json
import os
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters
from support import WARM

NO_DOWNLOADS = {"HF_HUB_OFFLINE": "1", "HF_HOME": "no-such-folder"}


class Agent:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        text = result.content[0].text
        assert len(text.encode()) < 10_000
        reply = json.loads(text)
        assert result.is_error == ("error" in reply)
        return reply

    async def error(self, tool, **arguments):
        error = (await self(tool, **arguments))["error"]
        assert error["hint"]
        return error["code"]


@asynccontextmanager
async def connect(*arguments, mode="auto"):
    server = StdioServerParameters(
        command=WARM[0], args=[*WARM[1:], "mcp", *arguments], env=os.environ | NO_DOWNLOADS
    )
    async with Client(server, mode=mode) as client:
        yield Agent(client)
