"""Results as JSON, in the same shape on every surface."""

import json
from dataclasses import is_dataclass
from typing import Any

from lorewell.notes.encoding import readable


def fields_of(result: Any) -> dict[str, Any]:
    """A result's fields by name. A result is a dataclass or a dict."""
    if isinstance(result, dict):
        return dict(result)
    if not is_dataclass(result):
        raise TypeError(f"{type(result).__name__} has no JSON form")
    return dict(vars(result))


_ENCODER = json.JSONEncoder(default=fields_of, ensure_ascii=False, separators=(",", ":"))


def to_json(value: Any) -> str:
    """Write a result as compact JSON that is valid UTF-8."""
    return readable(_ENCODER.encode(value))
