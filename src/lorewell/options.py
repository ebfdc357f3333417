"""An option as the library declares it, once, for the shell, MCP and REST to offer."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Option:
    """`name` is the library's keyword. `type` is str, int, bool, or list for several strings."""

    name: str
    help: str
    type: Any = str
    default: Any = None
    choices: tuple[str, ...] = ()
    flag: str = ""  # its name in the shell and in URLs, where that differs
    metavar: str | None = None  # an argument that has one takes any number of words
    is_argument: bool = False  # the shell takes it by position
    is_required: bool = False
