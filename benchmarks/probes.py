"""Timing commands and MCP servers from the outside, the same way for every product."""

import os
import subprocess
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

EDIT_EVERY = 10
WARM_UP = 10

Call = tuple[str, dict[str, Any]]


def run(command: list[Any], environment: dict[str, str]) -> float:
    started = time.perf_counter()
    subprocess.run(list(map(str, command)), env=environment, check=True, capture_output=True)
    return time.perf_counter() - started


@dataclass
class Server:
    client: Client
    start_seconds: float

    async def call(self, tool: str, arguments: dict[str, Any]) -> str:
        result = await self.client.call_tool(tool, arguments)
        text = "".join(getattr(part, "text", "") for part in result.content)
        if result.is_error:
            raise RuntimeError(text)
        return text

    async def timed(self, calls: list[Call]) -> float:
        started = time.perf_counter()
        for call in calls:
            await self.call(*call)
        return time.perf_counter() - started

    async def median_of(
        self, rounds: Iterable[list[Call]], edit: Callable[[], None] | None = None
    ) -> float:
        """The median time of a round of calls. `edit` changes a file before every tenth."""
        seconds = []
        for number, calls in enumerate(rounds):
            if edit and number % EDIT_EVERY == 0:
                edit()
            seconds.append(await self.timed(calls))
        return median(seconds[WARM_UP:])

    def peak_megabytes(self) -> float:
        """The peak resident memory of this process's descendants. Linux only."""
        return _megabytes("VmHWM")


@asynccontextmanager
async def serve(command: list[Any], environment: dict[str, str]) -> AsyncIterator[Server]:
    program, *arguments = map(str, command)
    parameters = StdioServerParameters(command=program, args=arguments, env=environment)
    started = time.perf_counter()
    with open(os.devnull, "w") as quiet:
        # The older handshake is the one that every product speaks.
        async with Client(stdio_client(parameters, quiet), mode="legacy") as client:
            await client.list_tools()
            yield Server(client, time.perf_counter() - started)


@contextmanager
def watching_memory() -> Iterator[Callable[[], float]]:
    """Gives a function for the most megabytes that the descendants have held at one time."""
    seen, ended = [0.0], threading.Event()

    def watch() -> None:
        while not ended.wait(0.1):
            with suppress(OSError):
                seen.append(_megabytes("VmRSS"))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield lambda: max(seen)
    finally:
        ended.set()


def _descendants(process: int) -> list[int]:
    lists = Path(f"/proc/{process}/task").glob("*/children")
    children = [int(child) for file in lists for child in file.read_text().split()]
    return children + [below for child in children for below in _descendants(child)]


def _megabytes(measure: str) -> float:
    """The sum of one figure of this process's descendants."""
    total = 0
    for process in _descendants(os.getpid()):
        with suppress(OSError, IndexError):  # it has just ended
            status = Path(f"/proc/{process}/status").read_text()
            total += int(status.partition(f"{measure}:")[2].split()[0])
    return total / 1024
