"""Reading arguments as models send them: lists as JSON text, and "" for those left out."""

import json
from collections.abc import Collection, Mapping
from typing import Any, get_args, get_origin

from lorewell import limits
from lorewell.notes.json_size import ValueCount


def as_meant(
    given: Mapping[str, Any], optional: Collection[str], types: Mapping[str, Any]
) -> dict[str, Any]:
    """Drop nulls, and "" from the `optional` arguments, and decode what was sent as JSON text."""
    return {
        name: decoded(value, types.get(name))
        for name, value in given.items()
        if value is not None and not (value == "" and name in optional)
    }


def decoded(value: Any, wanted: Any) -> Any:
    """The list or object that a string holds, if the type `wanted` takes one; else the value."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{")):
        return value
    if not (_takes(wanted, list) or _takes(wanted, dict)):
        return value
    limits.check_request_values(ValueCount().add(value.encode(errors="replace")))
    try:
        parsed = json.loads(value)
    except (ValueError, RecursionError):
        return value
    if isinstance(parsed, list) and any(isinstance(item, list) for item in parsed):
        return value  # a link, such as [[2026]]
    return parsed if _takes(wanted, type(parsed)) else value


def _takes(wanted: Any, kind: type) -> bool:
    origin = get_origin(wanted) or wanted
    if isinstance(origin, type) and issubclass(kind, origin):
        return True
    return origin not in (list, dict) and any(_takes(each, kind) for each in get_args(wanted))
