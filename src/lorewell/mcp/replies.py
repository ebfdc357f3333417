"""Keeping a tool's reply under the size that hosts cut off."""

from collections.abc import Callable, Sequence
from typing import Any

from lorewell.errors import LorewellError
from lorewell.serialize import fields_of, to_json

REPLY_BYTES = 9000
_FIELD_BYTES = 1200
_HINT_BYTES = 4000
_ITEM_BYTES = 220
_LISTED_ITEMS = 12

Reply = dict[str, Any]


def size_of(value: Any) -> int:
    """The bytes that a value takes in a reply."""
    return len(to_json(value).encode())


def brief(result: Any, *omitted: str) -> Reply:
    """A result's fields, without those that are empty, and with long ones shortened."""
    reply = {}
    for name, value in fields_of(result).items():
        if name in omitted or value in (None, "", [], (), {}):
            continue
        if isinstance(value, list) and len(value) > _LISTED_ITEMS:
            reply[f"{name}_count"] = len(value)
        reply[name] = shorten(value)
    return reply


def shorten(value: Any, size: int = _FIELD_BYTES) -> Any:
    """Cut a text to `size` bytes, or a list to its first items."""
    if isinstance(value, list):
        return [shorten(item, _ITEM_BYTES) for item in value[:_LISTED_ITEMS]]
    if isinstance(value, str) and 6 * len(value) > size and size_of(value) > size:
        return shorten(value[: len(value) * size // size_of(value) - 4] + "…", size)
    return value


def with_notices(reply: Reply, notices: list[str]) -> Reply:
    """Add the remarks for the caller, if there are any."""
    return reply | {"notes": shorten(notices)} if notices else reply


def error_reply(error: LorewellError) -> Reply:
    """An error as a tool's reply."""
    texts = {"message": shorten(error.message), "hint": shorten(error.hint, _HINT_BYTES)}
    return {"error": error.to_json() | texts}


def paged(
    reply: Reply, key: str, items: Sequence[Any], offset: int, *, more: bool = False
) -> Reply:
    """Add as many of `items`, which start at `offset`, as fit, and say how to get the rest."""
    room = REPLY_BYTES - size_of(reply) - 150
    kept: list[Any] = []
    for item in items:
        room -= size_of(item) + 1
        if room < 0 and kept:
            break
        kept.append(item)
    reply = reply | {key: kept}
    if more or len(kept) < len(items):
        reply["more"] = f"For the rest, repeat this call with offset={offset + len(kept)}."
    return reply


def largest_fitting(
    make: Callable[[int], Reply], start: int, least: int, most: int = REPLY_BYTES
) -> Reply:
    """Shrink an amount until the reply made from it fits. Escaping can double a text's size."""
    amount = start
    while (size := size_of(reply := make(amount))) > most and amount > least:
        amount = max(least, int(amount * most / size * 0.95))
    return reply
