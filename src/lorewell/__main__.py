"""The program's entry. Hooks and the MCP server start here, before the commands have loaded."""

import _signal  # type: ignore[import-not-found]  # `signal` would slow every hook by its enums
import os
import sys


def main() -> None:
    # Only a running command has anything to unwind. At other times Ctrl-C just ends the process.
    on_interrupt = _signal.getsignal(_signal.SIGINT)
    at_once = _signal.SIG_DFL if callable(on_interrupt) else on_interrupt
    _signal.signal(_signal.SIGINT, at_once)
    _open_closed_streams()
    try:
        if sys.argv[1:] == ["hook"]:
            from lorewell.hooks.client import run

            run()
            sys.exit(0)
        greeter = None
        if sys.argv[1:2] == ["mcp"]:
            from lorewell.mcp.greeter import greet_at_once

            greeter = greet_at_once(sys.argv[2:])
        from lorewell.cli import main as commands

        sys.unraisablehook = _report_unless_interrupted
        try:
            _signal.signal(_signal.SIGINT, on_interrupt)
            commands.main(greeter)
        finally:
            _signal.signal(_signal.SIGINT, at_once)
    except BaseException as error:
        if _is_interrupt(error):
            sys.exit(130)
        raise
    finally:
        _drop_unwritable_output()


def _is_interrupt(error: BaseException | None) -> bool:
    """An interrupted import or task group raises another error in the interrupt's place."""
    if error is None:
        return False
    parts = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    causes = (*parts, error.__cause__ or error.__context__)
    return isinstance(error, KeyboardInterrupt) or any(map(_is_interrupt, causes))


def _report_unless_interrupted(event: "sys.UnraisableHookArgs") -> None:
    if not _is_interrupt(event.exc_value):
        sys.__unraisablehook__(event)


def _open_closed_streams() -> None:
    """Otherwise the next file to be opened would take the stream's number, and get its output."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115


def _drop_unwritable_output() -> None:
    """Otherwise Python would try it again as it exits, and print the error."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


if __name__ == "__main__":
    main()
