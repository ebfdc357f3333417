"""Taking in a request's body within the limits, before anything parses it."""

from collections import deque

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from lorewell import limits
from lorewell.errors import LimitExceeded
from lorewell.notes.json_size import ValueCount


def too_large(most: int) -> LimitExceeded:
    """The error for a body of more than `most` bytes."""
    message = f"The request is over the limit of {most // 1024:,} KB."
    return LimitExceeded(message, "Send less.", code="body_too_large")


def streamed(receive: Receive, most: int) -> Receive:
    """Count a form's bytes as its parser asks for them."""
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > most:
            raise HTTPException(413, too_large(most).message)
        return message

    return counted


async def gathered(receive: Receive, most: int) -> Receive:
    """Read a whole body that may be JSON, to be given out again. Raises ClientDisconnect."""
    messages: deque[Message] = deque()
    size, values = 0, ValueCount()
    while not messages or messages[-1].get("more_body"):
        messages.append(message := await receive())
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        size += len(part := message.get("body", b""))
        if size > most:
            raise too_large(most)
        limits.check_request_values(values.add(part))

    return _giving(messages, receive)


def repeated(body: bytes, receive: Receive) -> Receive:
    """Give out a body that has been read."""
    return _giving(deque([{"type": "http.request", "body": body}]), receive)


def _giving(messages: deque[Message], receive: Receive) -> Receive:
    async def again() -> Message:
        return messages.popleft() if messages else await receive()

    return again
