"""The `chat` command."""

import io
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING, cast

import click

from lorewell.cli import slash
from lorewell.cli.framework import Output, base_argument, command, error_lines, show
from lorewell.errors import LorewellError
from lorewell.models.language import parse_name
from lorewell.models.model import NO_MODEL
from lorewell.notes.encoding import clean
from lorewell.serialize import to_json
from lorewell.workspace.locations import Location
from lorewell.workspace.workspace import Workspace

if TYPE_CHECKING:
    from lorewell.mcp.tool import Tool
    from lorewell.models.dialogue import Message

_SHOWN_CHARS = 100


@command("chat")
@base_argument("bases", nargs=-1)
@click.option("--model", metavar="PROVIDER", help="Default: the provider setting.")
@click.option("--yes", "-y", is_flag=True, help="Let the model write without asking.")
def chat(workspace: Workspace, bases: tuple[str, ...], model: str | None, yes: bool) -> Output:
    """Talk with a model about the attached bases, or those named.

    The model has the MCP server's tools, and you are asked before each write. The writes form one
    run, which `undo` takes back. /help lists the slash commands, which also work with no model.
    """
    if model and model != NO_MODEL:
        parse_name(model)
    context = click.get_current_context()
    root = cast(click.Group, context.find_root().command)
    terminal = _Terminal([workspace.locate(base) for base in bases], root, yes=yes)
    with (
        terminal.talk as talk,
        tempfile.TemporaryDirectory(prefix="lorewell-chat-") as scratch,
        redirect_stdout(sys.stderr if context.meta["json"] else sys.stdout),
    ):
        # Through the environment, these reach the tools, the commands and their jobs alike.
        transcript = Path(scratch, f"{talk.run}.jsonl")
        variables = {"LOREWELL_RUN": talk.run, "LOREWELL_TRANSCRIPT": str(transcript)}
        with _environment(variables | ({"LOREWELL_PROVIDER": model} if model else {})):
            terminal.converse(transcript)
        run = talk.run if talk.has_written else None
    text = f"The changes are run {run}; `lorewell undo BASE {run}` takes them back." if run else ""
    return Output({"run": run, "messages": [each.to_json() for each in talk.messages]}, text)


class _Terminal:
    def __init__(self, given: list[Location], root: click.Group, *, yes: bool):
        from lorewell.chat.conversation import Conversation

        self.talk = Conversation(given, self._allow)
        self._given, self._root, self._yes = given, root, yes

    def converse(self, transcript: Path) -> None:
        """Read and handle lines until the person leaves."""
        if sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # importing it gives `input` editing and history

                readline.parse_and_bind("set enable-bracketed-paste on")
            names = ", ".join(place.name for place in self.talk.session.reachable()) or "none"
            _tell(f"Bases: {names}. Model: {self._provider()}. /help lists the commands.")
        while True:
            try:
                line = _read_message()
                if line is None or line in ("/quit", "/exit", "/q"):
                    return
                transcript.write_text(self.talk.transcript())
                self._handle(line)
            except LorewellError as error:
                _tell(*error_lines(error.to_json()))
            except click.ClickException as error:
                _tell(f"error: {error.format_message()}", "hint: See /help.")
            except (KeyboardInterrupt, click.Abort):
                if not sys.stdin.isatty():
                    return
                _tell("\nInterrupted. /quit or Ctrl-D leaves.")

    def _handle(self, line: str) -> None:
        if line in ("/help", "/?", "/kms help"):
            show(Output(None, slash.HELP), as_json=False)
        elif slash.is_command(line):
            has_provider = self._provider() != NO_MODEL
            self._run(slash.translate(line, self._root, has_provider=has_provider))
        elif line:
            for message in self.talk.say(line):
                _show(message)

    def _run(self, arguments: list[str]) -> None:
        # A command that reads its input must not swallow the rest of the chat.
        stdin, sys.stdin = sys.stdin, io.TextIOWrapper(io.BytesIO())
        try:
            status = self._root.main(
                arguments, "lorewell", standalone_mode=False, windows_expand_args=False
            )
        finally:
            sys.stdin = stdin
        if arguments[0] in ("use", "off") and self._given and not status:
            _tell("This chat keeps to the bases that it was started with.")

    def _provider(self) -> str:
        return str(self.talk.session.workspace.settings()["provider"])

    def _allow(self, tool: "Tool") -> bool:
        if self._yes:
            return True
        for name, value in tool.model_dump(mode="json", exclude_defaults=True).items():
            text = value if isinstance(value, str) else to_json(value)
            _tell(f"    {name}: " + text.rstrip("\n").replace("\n", "\n      "))
        answer = _read(f"Allow this {tool.name}? [y/N] ", always_prompt=True) or ""
        return answer.strip().lower() in ("y", "yes")


def _show(message: "Message") -> None:
    if message.role == "assistant":
        silent = "" if message.calls else "(The model said nothing.)"
        calls = [
            f"  [{c.tool}] {' '.join(c.arguments.split())[:_SHOWN_CHARS]}" for c in message.calls
        ]
        show(Output(None, message.text or silent, calls), as_json=False)
    elif error := json.loads(message.text).get("error"):
        _tell(f"  [{message.calls[0].tool}] {error['message']}")


def _read_message() -> str | None:
    lines: list[str] = []
    while (line := _read(". " if lines else "> ")) is not None:
        if not line.endswith("\\"):
            return "\n".join([*lines, line]).strip()
        lines.append(line[:-1])
    return "\n".join(lines).strip() or None


def _read(prompt: str, *, always_prompt: bool = False) -> str | None:
    """One line, or None at the end of the input."""
    if sys.stdin.isatty():
        try:
            return clean(input(prompt))
        except EOFError:
            _tell("\n")
            return None
    if always_prompt:
        _tell(prompt)
    line = sys.stdin.buffer.readline()
    return line.decode("utf-8-sig", "replace").rstrip("\r\n") if line else None


def _tell(*lines: str) -> None:
    show(Output(None, "", lines), as_json=False)


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)
