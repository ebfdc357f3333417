"""Reading a transcript's file as JSON records, from its start or from its end."""

import codecs
import io
import json
import mmap
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, takewhile
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from lorewell import limits
from lorewell.sources.timestamps import time_of

_TAIL_LINE_BYTES = 100_000
_OPENS_A_DOCUMENT = re.compile(r'\[|\{\s*"(?:messages|info)"|.*[\[{]\s*+$')
_IS_ONE_DOCUMENT = re.compile(rb'\W*?\{(?:\s*"(?:messages|info)"|\r?\n)')
_PLACE_IN_TREE = re.compile(rb'\{"type": ?"\w+", ?"id": ?"[^"]+", ?"parentId": ?"[^"]+"')
Record = dict[str, Any]


def records_in(stream: BinaryIO) -> Iterator[Record | None]:
    """Yield each record, and None for each line that can't be read."""
    is_utf16 = stream.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    stream.seek(0)
    lines = io.TextIOWrapper(stream, "utf-16" if is_utf16 else "utf-8-sig", errors="replace")
    first = lines.readline()
    while first and not first.strip():
        first = lines.readline()
    for value in _values(first, lines):
        if value is None:
            yield None
        elif isinstance(value, list):
            yield from (item for item in value if isinstance(item, dict))
        elif isinstance(value, dict):
            is_document = "type" not in value and isinstance(value.get("messages"), list)
            yield from _in_document(value) if is_document else [value]


def records_backwards(file: Path) -> Iterator[Record]:
    """Yield the records from the last on, without those too long to be a message."""
    if not os.path.isfile(file):  # opening a pipe would never end
        return
    with (
        suppress(OSError, ValueError),  # it is unreadable, or empty
        file.open("rb") as stream,
        mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        if _IS_ONE_DOCUMENT.match(data[:100]):
            yield from reversed([record for record in records_in(stream) if record])
            return
        end = len(data)
        while end > 0:
            start = data.rfind(b"\n", 0, end) + 1
            if end - start <= _TAIL_LINE_BYTES:
                line = data[start:end]
            else:  # pi's tree would break at a missing entry
                place = _PLACE_IN_TREE.match(data[start : start + 300])
                line = place[0] + b"}" if place else b""
            if isinstance(record := _load(line.decode("utf-8-sig", errors="replace")), dict):
                yield record
            end = start - 1


def _in_document(document: Record) -> Iterator[Record]:
    messages = [item for item in document["messages"] if isinstance(item, dict)]
    if "projectHash" in document:  # Gemini CLI's header
        yield {key: value for key, value in document.items() if key != "messages"}
    if isinstance(info := document.get("info"), dict):  # OpenCode's
        yield {"type": "session_info", "title": info.get("title")}
        match info:
            case {"revert": {"messageID": str(undone)}}:
                messages = list(takewhile(lambda item: _id_of(item) != undone, messages))
    at = time_of(document)  # for messages that have no time of their own
    for item in messages:
        yield item | {"timestamp": time_of(item) or at} if at else item


def _id_of(message: Record) -> Any:
    info = message.get("info")
    return info.get("id") if isinstance(info, dict) else None


def _values(first: str, rest: TextIO) -> Iterator[Any]:
    """Yield the one document, however it is laid out, or else each line's value."""
    start = first.lstrip()
    if (value := _load(first)) is not None or not start.startswith(("{", "[")):
        yield value
        yield from map(_load, filter(str.strip, rest))
        return
    text = first + rest.read(limits.FETCH_BYTES) + rest.readline()
    # A damaged document must not pass for those few of its lines that are whole values.
    if (value := _load(text)) is not None or _OPENS_A_DOCUMENT.match(start):
        yield value
    else:
        yield from map(_load, filter(str.strip, chain(text.split("\n"), rest)))


def _load(text: str) -> Any:
    if len(text) > limits.PAGE_BYTES and '"role"' not in text and '"call_id"' not in text:
        return {}  # mere data, whose objects would take twenty times its size
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
