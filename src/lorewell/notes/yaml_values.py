"""YAML values: read within limits and without surprises, and written on one line."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from lorewell import limits
from lorewell.errors import LimitExceeded

_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}
_NUMBER = re.compile(r"-?\d{1,18}(\.\d{1,18})?")
_SAFE_PLAIN = re.compile(r"[^\W\d_][\w ./+-]*(?<! )|\d{4}-\d\d-\d\d")
_SPECIAL_WORDS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
_TOO_DEEP = f"is nested more than {limits.YAML_DEPTH} levels deep"
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class BrokenYaml(Exception):
    """The text isn't YAML that maps names to values."""


def load(text: str) -> Any:
    """Parse YAML. `01234`, `1.10`, `NO`, `12:30` and dates stay the text that they are."""
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        return _Builder(yaml.parse(text, Loader=loader)).document()
    except yaml.YAMLError as error:
        problem = getattr(error, "problem", None) or str(error).split("\n")[0]
        if "nesting depth" in problem:  # libyaml looks ahead, and may meet its own limit first
            raise over_limit(_TOO_DEEP) from error
        raise BrokenYaml(problem) from error


def dump(value: Any) -> str:
    """One line of YAML that every reader takes for this value."""
    if isinstance(value, list):
        return f"[{', '.join(map(dump, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{dump(key)}: {dump(item)}' for key, item in value.items())}}}"
    if isinstance(value, str) and _SAFE_PLAIN.fullmatch(value):
        return f'"{value}"' if value.lower() in _SPECIAL_WORDS else value
    quoted = json.dumps(value, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted)


def block(values: dict[str, Any]) -> str:
    """A whole frontmatter block."""
    lines = "".join(f"{dump(key)}: {dump(value)}\n" for key, value in values.items())
    return f"---\n{lines}---\n"


def over_limit(what: str) -> LimitExceeded:
    """The error for frontmatter that is too large or too deep."""
    return LimitExceeded(
        f"The frontmatter {what}.",
        "Keep it to simple keys and lists, and put the rest in the body.",
        code="frontmatter_too_complex",
    )


class _Builder:
    """Builds values from parser events, so that it can stop early on a hostile document."""

    def __init__(self, events: Iterator[Any]):
        self._events = ((type(event).__name__, event) for event in events)
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._aliases = 0
        self._size = 0
        self._deepest = 0

    def document(self) -> Any:
        values = [
            self._value(kind, event, 0)
            for kind, event in self._events
            if not kind.startswith(("Stream", "Document"))
        ]
        if len(values) > 1:
            raise BrokenYaml("it holds more than one document")
        return values[0] if values else None

    def _value(self, kind: str, event: Any, depth: int) -> Any:
        if kind == "AliasEvent":
            return self._alias(event.anchor, depth)
        size_before, deepest_before, self._deepest = self._size, self._deepest, depth
        if kind == "ScalarEvent":
            self._grow(len(event.value) + 1, depth)
            value = event.value if event.style else _plain_scalar(event.value)
        else:
            self._grow(1, depth + 1)
            items = list(self._children(depth + 1))
            value = items if kind == "SequenceStartEvent" else _mapping(items)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._size - size_before, self._deepest - depth)
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _children(self, depth: int) -> Iterator[Any]:
        for kind, event in self._events:
            if kind.endswith("EndEvent"):
                return
            yield self._value(kind, event, depth)

    def _alias(self, name: str, depth: int) -> Any:
        if name not in self._anchors:
            raise BrokenYaml(f"*{name} refers to nothing")
        self._aliases += 1
        if self._aliases > limits.YAML_ALIASES:
            raise over_limit(f"uses more than {limits.YAML_ALIASES} YAML aliases")
        value, size, height = self._anchors[name]
        self._grow(size, depth + height)
        return value

    def _grow(self, size: int, depth: int) -> None:
        self._size += size
        self._deepest = max(self._deepest, depth)
        if depth > limits.YAML_DEPTH:
            raise over_limit(_TOO_DEEP)
        if self._size > limits.YAML_EXPANDED_CHARS:
            raise over_limit("has YAML aliases that expand to more than 1 MB")


def _mapping(items: list[Any]) -> dict[str, Any]:
    keys = items[::2]
    if any(isinstance(key, list | dict) for key in keys):
        raise BrokenYaml("a value in {{braces}} needs quotes")
    names = [key if isinstance(key, str) else json.dumps(key) for key in keys]
    return last_wins(zip(names, items[1::2], strict=True))


def last_wins(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A dict in which a repeated key has its last value and place, to outrank other spellings."""
    values: dict[str, Any] = {}
    for key, value in pairs:
        values.pop(key, None)
        values[key] = value
    return values


def _plain_scalar(text: str) -> Any:
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    if match := _NUMBER.fullmatch(text):
        number = float(text) if match[1] else int(text)
        if str(number) == text:
            return number
    return text
