"""Editing JSON by splicing its text, so that layout, comments and trailing commas survive.

New values are written in ASCII with escapes, which fits whatever encoding the file has.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Address = Sequence[str | int]
# What is never closed matches to the end, or each of many openings would be searched to there.
_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")
_FILLER = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Item:
    key: str | int
    start: int
    value: int
    end: int


def load(text: str) -> dict[str, Any]:
    """Parse an object, or blank text. Anything else raises a ValueError that names the line."""
    plain = _plain(text)
    try:
        document = json.loads(plain) if plain.strip(" \t\r\n") else {}
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(document, dict):
        raise ValueError("it holds no JSON object")
    return document


def spans_in_list(text: str, key: str) -> list[dict[str | int, tuple[int, int]]]:
    """Where the values are in each object of a top-level list. Other items of it have none."""
    plain = _plain(text)
    listed = _find(_items(plain, plain.index("{"))[0], key) if plain.strip() else None
    return [
        {each.key: (each.value, each.end) for each in _items(plain, item.value)[0]}
        if plain[item.value] == "{"
        else {}
        for item in (_items(plain, listed.value)[0] if listed else [])
    ]


def put(text: str, address: Address, value: Any, newline: str) -> str:
    """Set a value, making the objects above it. An index past a list's end appends."""
    if not _plain(text).strip():
        if text and text[-1] not in newline:
            text += newline
        text += "{}" + newline
    plain = _plain(text)
    first = re.search(r'^([ \t]+)"', plain, re.MULTILINE)
    unit = first[1] if first else "  "
    opening = plain.index("{")
    for depth, key in enumerate(address):
        items, closing = _items(plain, opening)
        if item := _find(items, key):
            opening = item.value
            continue
        for inner in reversed(address[depth + 1 :]):
            value = {inner: value} if isinstance(inner, str) else [value]
        label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
        indent = _own_indent(plain, items[-1].start) if items else _indent(text, opening) + unit
        if indent is None or (depth and not re.search("[\r\n]", text.strip())):
            return _append_inline(text, items, closing, label + json.dumps(value))
        line = newline + indent
        new = line + label + json.dumps(value, indent=unit).replace("\n", line)
        return _append_lines(text, items, closing, new, newline + _indent(text, opening))
    assert item
    return text[: item.value] + json.dumps(value) + text[item.end :]


def delete(text: str, address: Address, *, if_empty: bool = False) -> str:
    """Remove a value that is there. With `if_empty`, only if it holds not even a comment."""
    plain = _plain(text)
    inner = plain.index("{")
    for key in address:
        opening = inner
        items, closing = _items(plain, opening)
        item = _find(items, key)
        assert item
        inner = item.value
    assert item
    if if_empty and text[item.value + 1 : item.end - 1].strip():
        return text
    start = len(text[: item.start].rstrip())
    comma = _comma_after(text, item.end)
    before, after = text[:start], text[item.end :]
    if comma is not None:
        after = text[item.end : comma] + text[comma + 1 :]
    elif len(items) > 1:
        comma = _comma_after(text, items[-2].end)
        assert comma is not None
        before = text[:comma] + text[comma + 1 : start]
    if not (before[opening + 1 :] + text[item.end : closing].replace(",", "")).strip():
        return text[: opening + 1] + text[closing:]
    if not re.match(r"[ \t]*[\r\n]", after) and re.search("[\r\n]", text[start : item.start]):
        # What shares our line must not slip into a comment on the line above.
        return before + text[start : item.start] + after.lstrip(" \t")
    return before + after


def _append_inline(text: str, items: list[_Item], closing: int, new: str) -> str:
    if not items:
        return text[:closing] + new + text[closing:]
    return f"{text[: items[-1].end]}, {new}{text[items[-1].end :]}"


def _append_lines(text: str, items: list[_Item], closing: int, new: str, last_line: str) -> str:
    """Add a last member on its own line, after any comments on the member before it."""
    gap = re.search("[\r\n]", text[len(text[:closing].rstrip()) : closing])
    end = len(text[:closing].rstrip()) + (gap.start() if gap else 0)
    if not items:
        return text[:end] + new + (text[end:] if gap else last_line + text[closing:])
    last = items[-1].end
    if _comma_after(text, last) is not None:
        return f"{text[:end]}{new},{text[end:]}"
    return f"{text[:last]},{text[last:end]}{new}{text[end:]}"


def _items(plain: str, opening: int) -> tuple[list[_Item], int]:
    """The members of the object or list that opens here, and where it closes."""
    items: list[_Item] = []
    at = _skip(plain, opening + 1)
    while plain[at] not in "]}":
        key, value = len(items), at
        if plain[opening] == "{":
            key, end = _DECODER.raw_decode(plain, at)
            value = _skip(plain, end)
        end = _DECODER.raw_decode(plain, value)[1]
        items.append(_Item(key, at, value, end))
        at = _skip(plain, end)
    return items, at


def _find(items: list[_Item], key: str | int) -> _Item | None:
    """The item with this key. Of repeated keys the last counts, as it does for the hosts."""
    return next((item for item in reversed(items) if item.key == key), None)


def _skip(plain: str, at: int) -> int:
    match = _FILLER.match(plain, at)
    return match.end() if match else at


def _comma_after(text: str, at: int) -> int | None:
    rest = _blank(_COMMENT, text[at:]).lstrip()
    return len(text) - len(rest) if rest.startswith(",") else None


def _plain(text: str) -> str:
    """Strict JSON with everything at the same offset."""
    return _blank(_TRAILING_COMMA, _blank(_COMMENT, text))


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda m: re.sub(r"[^\r\n]", " ", m[1]) if m[1] else m[0], text)


def _line_before(text: str, at: int) -> str:
    return text[max(text.rfind("\n", 0, at), text.rfind("\r", 0, at)) + 1 : at]


def _indent(text: str, at: int) -> str:
    line = _line_before(text, at)
    return line[: len(line) - len(line.lstrip(" \t"))]


def _own_indent(plain: str, at: int) -> str | None:
    """The indent before an offset, or None if something else comes first on its line."""
    line = _line_before(plain, at)
    return None if line.strip() else line
