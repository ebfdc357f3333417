"""The program's entry. Hooks, searches and MCP start here, before the commands have loaded."""

import _signal  # type: ignore[import-not-found]  # `signal` would slow every hook by its enums
import gc
import os
import sys

TYPE_CHECKING = False  # importing `typing` would slow every hook
if TYPE_CHECKING:
    from typing import TextIO


def main() -> None:
    """Run the command in `sys.argv`, and end quietly if it is interrupted."""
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
        if sys.argv[1:2] == ["search"]:
            _search_warm()
        greeter = None
        if sys.argv[1:2] == ["mcp"]:
            from lorewell.mcp.greeter import greet_at_once

            greeter = greet_at_once(sys.argv[2:])
        gc.disable()  # importing makes many objects, and no garbage
        from lorewell.cli import program

        commands = program.commands_for(sys.argv[1:])
        gc.freeze()
        gc.enable()
        sys.unraisablehook = _report_unless_interrupted
        try:
            _signal.signal(_signal.SIGINT, on_interrupt)
            program.run(commands, greeter)
        finally:
            _signal.signal(_signal.SIGINT, at_once)
    except BaseException as error:
        if _is_interrupt(error):
            sys.exit(130)
        raise
    finally:
        _drop_unwritable_output()


def _search_warm() -> None:
    """Print a warm process's answer to the search and exit, if there is one."""
    from lorewell.hooks.client import search_warm

    if not (texts := search_warm(sys.argv[2:])):
        return
    result, notices = texts
    if error := _print(sys.stdout, result):
        if not isinstance(error, BrokenPipeError):
            _print(sys.stderr, f"error: The output can't be written ({error.strerror}).\n")
        sys.exit(1)
    _print(sys.stderr, notices)  # a notice that is lost doesn't make the command a failure
    sys.exit(0)


def _print(stream: "TextIO", text: str) -> OSError | None:
    """Write a text as UTF-8, and return the error if that fails."""
    try:
        stream.buffer.write(text.encode())
        stream.flush()
    except OSError as error:
        return error
    return None


def _is_interrupt(error: BaseException | None) -> bool:
    """Whether Ctrl-C caused an error. An import or a task group raises another in its place."""
    if error is None:
        return False
    parts = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    causes = (*parts, error.__cause__ or error.__context__)
    return isinstance(error, KeyboardInterrupt) or any(map(_is_interrupt, causes))


def _report_unless_interrupted(event: "sys.UnraisableHookArgs") -> None:
    if not _is_interrupt(event.exc_value):
        sys.__unraisablehook__(event)


def _open_closed_streams() -> None:
    """Open the null device for each closed stream, or the next file would take its number."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115


def _drop_unwritable_output() -> None:
    """Flush the streams or discard their output, which Python would retry noisily at exit."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


if __name__ == "__main__":
    main()
