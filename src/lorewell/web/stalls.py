"""Dropping clients that stall. uvicorn only times out a connection that is idle after a reply."""

import asyncio

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from lorewell import limits

_LOOKS = 6
_LEAST_BYTES = 1024  # of a body, in the time allowed


class ImpatientProtocol(H11Protocol):
    """Drops a client after some looks with no headway. Seconds would count our own delays too."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._received = self._looks = 0
        self._awaited: object = None
        self._look_later()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        super().data_received(data)

    def resume_writing(self) -> None:
        self._awaited = None
        super().resume_writing()

    def _look_later(self) -> None:
        self._timer = self.loop.call_later(limits.STALL_SECONDS / _LOOKS, self._look)

    def _look(self) -> None:
        awaited = self._waiting_for()
        self._looks = self._looks + 1 if awaited and awaited == self._awaited else 0
        self._awaited = awaited
        if self._looks >= _LOOKS:
            self.transport.abort()
        else:
            self._look_later()

    def _waiting_for(self) -> object:
        """What the client owes, as a value that changes when it makes headway."""
        if unsent := self.transport.get_write_buffer_size():
            return "reading", unsent
        if self.conn.their_state is h11.IDLE and self.timeout_keep_alive_task is None:
            return "headers", id(self.cycle)
        if self.conn.their_state is h11.SEND_BODY and not self.flow.read_paused:
            return "body", id(self.cycle), self._received // _LEAST_BYTES
        return None
