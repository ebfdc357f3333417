"""Running a command line, with no more commands loaded than it needs."""

import gc
import sys
from contextlib import suppress
from importlib import import_module

import click

from lorewell.cli.framework import Group, Output, show

CONTEXT_SETTINGS = {"help_option_names": ["-h", "--help"]}
# Loading every command takes a fifth of the time of a quick one.
_MODULES_OF_QUICK_COMMANDS = {"search": "search", "recall": "search", "read": "pages"}


def commands_for(arguments: list[str]) -> click.Group:
    """The top command, which for a quick command has only that one."""
    name = arguments[0] if arguments else ""
    if module := _MODULES_OF_QUICK_COMMANDS.get(name):
        command = getattr(import_module(f"lorewell.cli.{module}"), name)
        return Group("lorewell", commands=[command], context_settings=CONTEXT_SETTINGS)
    every: click.Group = import_module("lorewell.cli.main").cli
    return every


def run(commands: click.Group, greeter: object = None) -> None:
    """Run the command line, and exit. `greeter` is for `lorewell mcp`, if one is answering."""
    try:
        # Click would expand `*` on Windows, where it means all bases.
        status = commands.main(
            prog_name="lorewell", standalone_mode=False, windows_expand_args=False, obj=greeter
        )
    except click.ClickException as error:
        status = error.exit_code
        if "--json" in sys.argv:
            context = getattr(error, "ctx", None)
            hint = f"See `{context.command_path if context else 'lorewell'} --help`."
            details = {"code": "usage", "message": error.format_message(), "hint": hint}
            show(Output({"error": details}, ""), as_json=True)
        else:
            with suppress(OSError):
                error.show()
    except click.Abort:
        status = 130
    except OSError as error:  # only printing is left to fail by now
        if not isinstance(error, BrokenPipeError):
            with suppress(OSError):
                click.echo(f"error: The output can't be written ({error.strerror}).", err=True)
        status = 1
    gc.freeze()  # or Python spends a tenth of a short command on taking its modules apart
    sys.exit(status or 0)
