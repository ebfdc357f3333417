"""Editing TOML, with the same three functions as `jsonc`."""

import re
import tomllib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import tomlkit

from lorewell.notes.encoding import clean, ends_line, split_lines, unix_lines

Address = Sequence[Any]


def load(text: str) -> dict[str, Any]:
    """Parse the text. Raises ValueError."""
    return tomllib.loads(clean(text))


def put(text: str, address: Address, value: Any, newline: str) -> str:
    """Set a value, making the tables above it. Raises ValueError if that can't be done safely."""
    expected = load(text)
    _parent(expected, address)[address[-1]] = value

    def appended() -> str:
        table: dict[str, Any] = {}
        _parent(table, address)[address[-1]] = value
        new = tomlkit.dumps(table)
        if text:  # a blank line goes before the table
            new = ("\n" if ends_line(text) else "\n\n") + new
        return text + new.replace("\n", newline)

    def in_place() -> str:
        document = tomlkit.parse(text)
        new = value
        if isinstance(value, dict):
            new = tomlkit.inline_table()
            new.update(value)
        _parent(document, address)[address[-1]] = new
        edited = document.as_string()
        is_uniform = unix_lines(text).replace("\n", newline) == text
        return unix_lines(edited).replace("\n", newline) if is_uniform else edited

    return _first_right(expected, appended, in_place)


def delete(text: str, address: Address, *, if_empty: bool = False) -> str:
    """Remove a value that is there. With `if_empty`, only if it holds nothing."""
    expected = load(text)
    parent = _parent(expected, address)
    if parent.pop(address[-1]) and if_empty:
        return text

    def by_lines() -> str:
        """Drop the table's lines. tomlkit would also take the comments that follow it."""
        names = r"\s*\.\s*".join(rf"""["']?{re.escape(key)}["']?""" for key in address)
        kept: list[str] = []
        is_ours = False
        for line in split_lines(text):
            if line.lstrip().startswith("["):
                is_ours = bool(re.match(rf"\s*\[\s*{names}\s*[.\]]", line))
                if is_ours and kept and not kept[-1].strip():
                    kept.pop()
            if not is_ours or line.lstrip()[:1] in ("", "#"):
                kept.append(line)
        return "".join(kept)

    def in_place() -> str:
        document = tomlkit.parse(text)
        del _parent(document, address)[address[-1]]
        return document.as_string()

    return _first_right(expected, by_lines, in_place)


def _parent(document: Any, address: Address) -> Any:
    for key in address[:-1]:
        document = document.setdefault(key, {})
    return document


def _first_right(expected: dict[str, Any], *edits: Callable[[], str]) -> str:
    """The first edit's text that parses as expected. TOML can spell a table in many ways."""
    for edit in edits:
        with suppress(ValueError, tomlkit.exceptions.TOMLKitError):
            if _filled(load(text := edit())) == _filled(expected):
                return text
    raise ValueError("its tables are written in a way that can't be edited safely")


def _filled(document: dict[str, Any]) -> dict[str, Any]:
    """The document without empty tables, since an implied table goes with its last member."""
    members = ((k, _filled(v) if isinstance(v, dict) else v) for k, v in document.items())
    return {key: value for key, value in members if value != {}}
