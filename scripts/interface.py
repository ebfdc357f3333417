"""Print the public interface, one name on each line.

python scripts/interface.py > tests/released/interface.txt
"""

import dataclasses
import inspect
from collections.abc import Iterator
from typing import Any

import click

import lorewell
from lorewell.cli.main import cli
from lorewell.mcp.dialects import dialect_kit
from lorewell.mcp.kits import TOOLS
from lorewell.web.app import create_app
from lorewell.web.site import Site


def parameters(name: str, function: Any) -> Iterator[str]:
    """A position is part of the name, since callers may rely on it."""
    given = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    named = [f"{n}:{p.name}" if p.kind < p.KEYWORD_ONLY else p.name for n, p in enumerate(given)]
    yield from (f"python {name} {each}".strip() for each in ["", *named] if each[:1] != "_")


def python() -> Iterator[str]:
    for made_by_users in (lorewell.Workspace, lorewell.AgentFiles):
        yield from parameters(made_by_users.__name__, made_by_users)
    for name in lorewell.__all__:
        value = getattr(lorewell, name)
        yield f"python {name}"
        if dataclasses.is_dataclass(value):
            yield from (f"python {name}.{field.name}" for field in dataclasses.fields(value))
        elif inspect.isfunction(value):
            yield from parameters(name, value)
        else:
            for member, method in inspect.getmembers(value, inspect.isfunction):
                if not member.startswith("_"):
                    yield from parameters(f"{name}.{member}", method)


def commands(command: click.Command, path: str) -> Iterator[str]:
    yield path
    options = (each for each in command.params if isinstance(each, click.Option))
    yield from (f"{path} {flag}" for option in options for flag in option.opts)
    for name, child in getattr(command, "commands", {}).items():
        if not child.hidden:
            yield from commands(child, f"{path} {name}")


def served() -> Iterator[str]:
    for dialect in ("kms", "wiki", "knomit"):
        for tool in dialect_kit(dialect, "generic", "", read_only=False).tools:
            names = [field.alias or name for name, field in tool.model_fields.items()]
            yield from (
                f"mcp --tools {dialect} {tool.name} {name}".strip() for name in ["", *names]
            )
    for tool in TOOLS:
        yield from (f"mcp {tool.name} {name}".strip() for name in ["", *tool.model_fields])
    for path, methods in (
        create_app(Site([], "agents", needs_token=False)).openapi()["paths"].items()
    ):
        for method, operation in methods.items():
            names = (
                each["name"] for each in operation.get("parameters", ()) if each["in"] != "path"
            )
            yield from (f"rest {method.upper()} {path} {name}".strip() for name in ["", *names])


if __name__ == "__main__":
    print("\n".join(sorted({*python(), *commands(cli, "lorewell"), *served()})))
