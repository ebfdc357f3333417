"""The settings that exist: their defaults, what each accepts, and which need trust."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from lorewell.errors import InvalidInput, NotFound
from lorewell.store.database_urls import NO_DATABASE, shown

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
DEFAULT_JUDGE = "cross-encoder/nli-deberta-v3-xsmall"
VECTORS_URL = "vectors.url"
_DATABASE = rf"{NO_DATABASE}|(postgres(ql)?://|\s*\w+\s*=)[^\0]*"
_MODEL = "a hub name, a folder, URL#MODEL or `none`"
_NOT_BLANK = r"[^\0]*\S[^\0]*"
_SUBFOLDER = r"[^./\\:][^/\\:]*(/[^./\\:][^/\\:]*)*"


@dataclass(frozen=True)
class Definition:
    default: Any
    expects: str
    accepts: Callable[[Any], object]
    needs_trust: bool = True  # whether a project's value holds only once the user approves it


def _text(default: str | None, expects: str, pattern: str = r"[^\0]+") -> Definition:
    return Definition(default, expects, lambda v: isinstance(v, str) and re.fullmatch(pattern, v))


def _number(default: int, least: int = 0) -> Definition:
    expects = f"a whole number from {least}" if least else "a whole number"
    return Definition(default, expects, lambda value: type(value) is int and value >= least)


def _harmless(definition: Definition) -> Definition:
    return replace(definition, needs_trust=False)


def _is_list_of_text(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(item, str) and "\0" not in item for item in value
    )


_FLAG = Definition(False, "true or false", lambda value: isinstance(value, bool))
DEFINITIONS = {
    "inactive": _harmless(Definition([], "a list of base names", _is_list_of_text)),
    "active": _harmless(Definition([], "a list of base names", _is_list_of_text)),
    "author.name": _text("", "text", ".*"),
    "author.email": _text("", "an email address", r"|[^\s<>@\x00-\x1f]+@[^\s<>@\x00-\x1f]+"),
    "context.budget": _harmless(_number(4000, least=200)),
    "embedder": _text(DEFAULT_EMBEDDER, _MODEL),
    "judge": _text(DEFAULT_JUDGE, "a hub name, a folder or `none`"),
    VECTORS_URL: _text(NO_DATABASE, "postgresql://USER@HOST/DATABASE or `none`", _DATABASE),
    "ingest.folders": Definition([], "a list of paths", _is_list_of_text),
    "ingest.allow_private": _FLAG,
    "trajectories": _FLAG,
    "provider": _text("none", "PROVIDER:MODEL, URL#MODEL, a command such as `claude`, or `none`"),
    "jobs.max_calls": _number(200, least=1),
    "jobs.max_tokens": _number(1_000_000, least=1),
    "recall.budget": _harmless(_number(1500, least=100)),
    "recall.links_threshold": _harmless(_number(50)),
    "recall.skill_inline_max": _harmless(_number(1600)),
    "autolearn.enabled": _FLAG,
    "autolearn.base": _text("self_learn", "a base's name", r"[^./\\~-][^/\\]*"),
    "autolearn.reconcile_hours": _number(6),
    "hooks.idle_seconds": _number(1800),
    "hooks.remind_every": _harmless(_number(15)),
    "daemon.tick_seconds": _number(300, least=1),
    "daemon.notify": _text("none", "`none`, `desktop`, or a command that reads stdin", _NOT_BLANK),
    "daemon.work_command": _text("none", "`none`, or a command that reads stdin", _NOT_BLANK),
    "sync.promote": _FLAG,
    "plain.folder": _harmless(_text("lorewell", "a folder inside the base", _SUBFOLDER)),
}
# A key in `bases` is a base's name, and one in `embedders` is its path.
TABLES = {"embedders": _text(None, _MODEL), "bases": _harmless(_text(None, "a path"))}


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
    """A key's definition. Raises NotFound for an unknown key."""
    group, _, name = key.partition(".")
    definition = DEFINITIONS.get(key) or (TABLES.get(group) if name else None)
    if definition is None:
        known = ", ".join([*DEFINITIONS, *(f"{table}.NAME" for table in TABLES)])
        named = re.sub(r"(?s)(=|://).*", r"\1…", key)  # a value in its place may be a password
        raise NotFound(
            f"There is no setting {named!r}.", f"The settings are {known}.", code="unknown_setting"
        )
    return definition


def check_value(key: str, value: Any) -> None:
    """Raise InvalidInput unless the key accepts this value."""
    definition = definition_of(key)
    if not definition.accepts(value):
        given = shown(value) if key == VECTORS_URL else value
        raise InvalidInput(f"{key} can't be {given!r}.", f"It takes {definition.expects}.")
