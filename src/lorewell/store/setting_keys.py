"""The settings that exist: their defaults, what each accepts, and which need trust."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lorewell.errors import InvalidInput, NotFound

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
DEFAULT_JUDGE = "cross-encoder/nli-deberta-v3-xsmall"
_MODEL = "a hub name, a folder, URL#MODEL or `none`"


@dataclass(frozen=True)
class Definition:
    default: Any
    expects: str
    accepts: Callable[[Any], object]
    needs_trust: bool = False


def _matches(pattern: str) -> Callable[[Any], object]:
    return lambda value: isinstance(value, str) and re.fullmatch(pattern, value)


def _at_least(least: int) -> Callable[[Any], object]:
    return lambda value: type(value) is int and value >= least


def _is_list_of_text(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(item, str) and "\0" not in item for item in value
    )


def _is_flag(value: Any) -> bool:
    return isinstance(value, bool)


DEFINITIONS = {
    "inactive": Definition([], "a list of base names", _is_list_of_text),
    "active": Definition([], "a list of base names", _is_list_of_text),
    "author.name": Definition("", "text", _matches(".*"), needs_trust=True),
    "author.email": Definition(
        "",
        "an email address",
        _matches(r"|[^\s<>@\x00-\x1f]+@[^\s<>@\x00-\x1f]+"),
        needs_trust=True,
    ),
    "context.budget": Definition(4000, "a whole number from 200", _at_least(200)),
    "embedder": Definition(DEFAULT_EMBEDDER, _MODEL, _matches(r"[^\0]+"), needs_trust=True),
    "judge": Definition(
        DEFAULT_JUDGE, "a hub name, a folder or `none`", _matches(r"[^\0]+"), needs_trust=True
    ),
    "ingest.folders": Definition([], "a list of paths", _is_list_of_text, needs_trust=True),
    "ingest.allow_private": Definition(False, "true or false", _is_flag, needs_trust=True),
    "trajectories": Definition(False, "true or false", _is_flag, needs_trust=True),
    "provider": Definition(
        "none",
        "PROVIDER:MODEL, URL#MODEL, a command such as `claude`, or `none`",
        _matches(r"[^\0]+"),
        needs_trust=True,
    ),
    "jobs.max_calls": Definition(200, "a whole number from 1", _at_least(1), needs_trust=True),
    "jobs.max_tokens": Definition(
        1_000_000, "a whole number from 1", _at_least(1), needs_trust=True
    ),
    "recall.budget": Definition(1500, "a whole number from 100", _at_least(100)),
    "recall.links_threshold": Definition(50, "a whole number", _at_least(0)),
    "recall.skill_inline_max": Definition(1600, "a whole number", _at_least(0)),
    "autolearn.enabled": Definition(False, "true or false", _is_flag, needs_trust=True),
    "autolearn.base": Definition(
        "self_learn", "a base's name", _matches(r"[^./\\~-][^/\\]*"), needs_trust=True
    ),
    "autolearn.reconcile_hours": Definition(6, "a whole number", _at_least(0), needs_trust=True),
    "hooks.idle_seconds": Definition(1800, "a whole number", _at_least(0), needs_trust=True),
    "hooks.remind_every": Definition(15, "a whole number", _at_least(0)),
    "daemon.tick_seconds": Definition(300, "a whole number from 1", _at_least(1), needs_trust=True),
    "daemon.notify": Definition(
        "none",
        "`none`, `desktop`, or a command that reads stdin",
        _matches(r"[^\0]*\S[^\0]*"),
        needs_trust=True,
    ),
    "daemon.work_command": Definition(
        "none",
        "`none`, or a command that reads stdin",
        _matches(r"[^\0]*\S[^\0]*"),
        needs_trust=True,
    ),
    "sync.promote": Definition(False, "true or false", _is_flag, needs_trust=True),
    "plain.folder": Definition(
        "lorewell", "a folder inside the base", _matches(r"[^./\\:][^/\\:]*(/[^./\\:][^/\\:]*)*")
    ),
}
# A key in `bases` is a base's name, and one in `embedders` is its path.
TABLES = {
    "embedders": Definition(None, _MODEL, _matches(r"[^\0]+"), needs_trust=True),
    "bases": Definition(None, "a path", _matches(r"[^\0]+")),
}


def parse_value(key: str, given: Any) -> Any:
    """A checked value for a key, from a value or from its text."""
    default = definition_of(key).default
    value = given
    if isinstance(given, str) and isinstance(default, list):
        value = [name for part in given.strip("[]").split(",") if (name := part.strip(" \"'"))]
    elif isinstance(given, str) and type(default) is int and re.fullmatch(r"\d{1,12}", given):
        value = int(given)
    elif isinstance(given, str) and isinstance(default, bool):
        value = {"true": True, "on": True, "false": False, "off": False}.get(given.lower(), given)
    check_value(key, value)
    return value


def definition_of(key: str) -> Definition:
    group, _, name = key.partition(".")
    definition = DEFINITIONS.get(key) or (TABLES.get(group) if name else None)
    if definition is None:
        known = ", ".join([*DEFINITIONS, *(f"{table}.NAME" for table in TABLES)])
        raise NotFound(
            f"There is no setting {key!r}.", f"The settings are {known}.", code="unknown_setting"
        )
    return definition


def check_value(key: str, value: Any) -> None:
    definition = definition_of(key)
    if not definition.accepts(value):
        raise InvalidInput(f"{key} can't be {value!r}.", f"It takes {definition.expects}.")
