"""The real server's end of standard input and output, which it takes over from the greeter.

The SDK's own streams hand each read, write and flush to a thread, which a short call would notice.
These stay on the event loop where it can wait for the descriptor.
"""

import os
import select
import stat
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import anyio
from anyio.to_thread import run_sync

from lorewell.mcp.greeter import READ_BYTES, REPLAYED_ID, Greeter, write_all


def take_over(greeter: Greeter) -> tuple[Any, Any]:
    """Streams for the SDK's `stdio_server`."""
    greeter.retire()
    return _Lines(greeter), _Writer(greeter.output)


class _Lines:
    def __init__(self, greeter: Greeter):
        self._greeter = greeter

    async def __aiter__(self) -> AsyncIterator[str]:
        begun: list[bytes] = []
        async for data in self._chunks():
            *ended, rest = data.split(b"\n")
            for end in ended:
                if line := b"".join([*begun, end]):
                    yield line.decode(errors="replace")
                begun = []
            begun.append(rest)

    async def _chunks(self) -> AsyncIterator[bytes]:
        backlog, descriptor = self._greeter.backlog, self._greeter.input
        try:
            while (data := await run_sync(backlog.get, abandon_on_cancel=True)) is not None:
                yield data
        finally:
            backlog.put(None)  # after an interrupt, a waiting thread would keep the process alive
        can_wait = _can_wait_for(descriptor)
        while True:
            if can_wait:
                await anyio.wait_readable(descriptor)
                data = _read(descriptor)
            else:
                data = await run_sync(_read, descriptor, abandon_on_cancel=True)
            yield data or b"\n"
            if not data:
                return


class _Writer:
    def __init__(self, descriptor: int):
        self._descriptor = descriptor
        self._room = select.poll() if _can_wait_for(descriptor) else None
        if self._room:
            self._room.register(descriptor, select.POLLOUT)

    async def write(self, text: str) -> None:
        if f'"id":"{REPLAYED_ID}"' in text[:60]:  # the client has had the greeter's answer
            return
        with suppress(OSError):  # the client has gone, and the end of its input will end the server
            await self._send(text)

    async def _send(self, text: str) -> None:
        """A pipe with room takes PIPE_BUF bytes without blocking, so no client can stall us."""
        if self._room is None:
            await run_sync(write_all, self._descriptor, text.encode())
            return
        data = memoryview(text.encode())
        while data:
            if not self._room.poll(0):
                await anyio.wait_writable(self._descriptor)
            data = data[os.write(self._descriptor, data[: select.PIPE_BUF]) :]

    async def flush(self) -> None:
        pass


def _read(descriptor: int) -> bytes:
    try:
        return os.read(descriptor, READ_BYTES)
    except OSError:  # a socket that was reset, or a terminal that was closed
        return b""


def _can_wait_for(descriptor: int) -> bool:
    mode = os.fstat(descriptor).st_mode
    return sys.platform == "linux" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))
