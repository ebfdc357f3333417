"""Providers that are programs the user already has: Claude Code, Codex, or any command."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from lorewell.models.codex_settings import read_model_settings
from lorewell.models.provider import (
    NO_CAPTURE,
    Completion,
    ProviderError,
    Rejected,
    schema_in_words,
    timeout_seconds,
    too_slow,
    unfenced,
)
from lorewell.notes.encoding import clean
from lorewell.processes import split_command, without_window
from lorewell.token_counts import estimate_tokens

Schema = dict[str, Any]
_Finished = subprocess.CompletedProcess[str]
_ROLE = "You answer questions about a knowledge base, from the text that you are given."
_CLAUDE_FLAGS = (
    *("-p", "--output-format", "json", "--no-session-persistence", "--tools", ""),
    *("--strict-mcp-config", "--disable-slash-commands", "--safe-mode", "--system-prompt", _ROLE),
)
_CODEX_FLAGS = (
    *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"),
    *("--ignore-user-config", "--ignore-rules", "-c", "web_search=disabled"),
    *("-c", "agents.enabled=false"),
)
# Codex has no one switch for its tools.
_CODEX_FEATURES = (
    *("shell_tool", "unified_exec", "view_image", "image_generation", "browser_use"),
    *("computer_use", "apps", "plugins", "hooks", "multi_agent", "goals", "sleep_tool"),
    *("tool_suggest", "memories", "model_catalog_lookup"),
)


def open_program(kind: str, detail: str) -> "Program":
    """The provider for `claude` or `codex` with a model's name, or for a command line."""
    model = [f"--model={detail}"] if detail else []
    if kind == "claude":
        return _Claude(["claude", *_CLAUDE_FLAGS, *model])
    if kind == "codex":
        return _Codex(["codex", *_CODEX_FLAGS, *model])
    try:
        return Program(split_command(detail))
    except ValueError as error:
        raise ProviderError(
            f"The command {detail!r} can't be read: {error}.", "Correct its quotes."
        ) from error


class Program:
    """Reads the prompt on stdin and answers on stdout, in an empty folder."""

    _hint = "Check that the command works by itself, with any files given by their full paths."

    def __init__(self, command: list[str]):
        self._name = command[0]
        found = shutil.which(os.path.expanduser(self._name))
        if not found:
            raise ProviderError(
                f"The program {self._name!r} was not found.",
                "Install it and put it on the PATH, or choose another provider.",
            )
        self._command = [os.path.abspath(found), *command[1:]]
        self._seconds = timeout_seconds()

    def ask(self, prompt: str, schema: Schema) -> Completion:
        return self._answer(f"{prompt}\n\n{schema_in_words(schema)}", None)

    def _answer(self, prompt: str, schema: Schema | None) -> Completion:
        prompt = clean(prompt)
        try:
            with tempfile.TemporaryDirectory(prefix="lorewell-", ignore_cleanup_errors=True) as top:
                folder = Path(top, "empty")
                folder.mkdir()
                flags = self._flags(schema, folder)
                done = self._run([*self._command, *flags], prompt, folder)
        except OSError as error:
            raise ProviderError(f"{self._name} can't be run: {error}.", self._hint) from error
        reply = self._read(done)
        return Completion(
            unfenced(reply.text),
            reply.input_tokens or estimate_tokens(prompt),
            reply.output_tokens or estimate_tokens(clean(reply.text)),
        )

    def _flags(self, schema: Schema | None, folder: Path) -> list[str]:
        return []

    def _environment(self) -> dict[str, str]:
        return {NO_CAPTURE: "1"}

    def _read(self, done: _Finished) -> Completion:
        if done.returncode:
            raise self._failure(done)
        return Completion(done.stdout.strip(), 0, 0)

    def _failure(self, done: _Finished, said: Any = "") -> Rejected:
        why = " ".join(str(said or done.stderr.strip() or done.stdout).split())[-400:].rstrip(".")
        status = f" with status {done.returncode}" if done.returncode else ""
        return Rejected(f"{self._name} failed{status}: {why or 'it printed nothing'}.", self._hint)

    def _run(self, command: list[str], prompt: str, folder: Path) -> _Finished:
        # Files, not pipes: a helper that the program leaves running would hold a pipe open.
        with (
            tempfile.TemporaryFile() as asked,
            tempfile.TemporaryFile() as out,
            tempfile.TemporaryFile() as errors,
        ):
            asked.write(prompt.encode())
            asked.seek(0)
            process = subprocess.Popen(
                command,
                creationflags=without_window(),
                stdin=asked,
                stdout=out,
                stderr=errors,
                cwd=folder,
                env=os.environ | {"PWD": str(folder)} | self._environment(),
                start_new_session=True,
            )
            try:
                process.wait(self._seconds)
            except subprocess.TimeoutExpired as error:
                raise too_slow(self._name, self._seconds) from error
            finally:
                if process.returncode is None:
                    _stop(process)
            out.seek(0)
            errors.seek(0)
            texts = [stream.read().decode("utf-8-sig", "replace") for stream in (out, errors)]
        return subprocess.CompletedProcess(command, process.returncode, texts[0], texts[1])


class _Agent(Program):
    """A coding agent, which can hold its answer to a schema and retries rate limits itself."""

    def __init__(self, command: list[str]):
        super().__init__(command)
        self._hint = f"Check that `{self._name}` is up to date and logged in."
        self._refused_schemas: set[str] = set()

    def ask(self, prompt: str, schema: Schema) -> Completion:
        words = schema_in_words(schema)
        if words not in self._refused_schemas:
            with suppress(Rejected):
                return self._answer(prompt, schema)
        reply = super().ask(prompt, schema)
        self._refused_schemas.add(words)
        return reply


class _Claude(_Agent):
    def _flags(self, schema: Schema | None, folder: Path) -> list[str]:
        if schema is None:
            return []
        if self._command[0].lower().endswith((".cmd", ".bat")):
            raise Rejected("Windows would run the schema through its shell.", self._hint)
        return ["--json-schema", json.dumps(schema)]

    def _environment(self) -> dict[str, str]:
        # Otherwise `@path` in a page makes it read that file, even with no tools.
        return super()._environment() | {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}

    def _read(self, done: _Finished) -> Completion:
        results = [event for event in _events(done.stdout) if event.get("type") == "result"]
        result = results[-1] if results else {}
        if done.returncode or not result or result.get("is_error"):
            raise self._failure(done, result.get("result") or result.get("subtype"))
        shaped = result.get("structured_output")
        text = result.get("result") if shaped is None else json.dumps(shaped, ensure_ascii=False)
        read = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
        return Completion(str(text or ""), _count(result, *read), _count(result, "output_tokens"))


class _Codex(_Agent):
    def __init__(self, command: list[str]):
        super().__init__(command)
        self._switches: list[str] | None = None
        self._settings = read_model_settings()
        self._command += self._settings.flags

    def _environment(self) -> dict[str, str]:
        return super()._environment() | self._settings.environment

    def _flags(self, schema: Schema | None, folder: Path) -> list[str]:
        if self._switches is None:
            # Features come and go between releases, and naming an unknown one is an error.
            listed = self._run([self._command[0], "features", "list"], "", folder)
            known = listed.stdout.split()
            if listed.returncode or "shell_tool" not in known:
                raise self._failure(listed, listed.stderr or "its shell can't be turned off")
            self._switches = [f"--disable={name}" for name in _CODEX_FEATURES if name in known]
        if schema is None:
            return self._switches
        file = folder.with_name("schema.json")
        file.write_text(json.dumps(schema))
        return [*self._switches, "--output-schema", str(file)]

    def _read(self, done: _Finished) -> Completion:
        text, problem, turn = "", "", None
        for event in _events(done.stdout):
            match event:
                case {"type": "item.completed", "item": {"type": "agent_message", "text": said}}:
                    text = str(said)
                case {"type": "turn.completed"}:
                    turn = event
                case {"error": {"message": said}} | {"type": "error", "message": said}:
                    problem = said
        if done.returncode or turn is None:
            raise self._failure(done, problem)
        return Completion(text, _count(turn, "input_tokens"), _count(turn, "output_tokens"))


def _events(output: str) -> list[dict[str, Any]]:
    events = []
    for line in output.split("\n"):
        with suppress(ValueError):
            value = json.loads(line)
            events += value if isinstance(value, list) else [value]
    return [event for event in events if isinstance(event, dict)]


def _count(event: dict[str, Any], *keys: str) -> int:
    usage = event.get("usage")
    if not isinstance(usage, dict):
        return 0
    return sum(count for count in map(usage.get, keys) if isinstance(count, int))


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """Kill a program with its children, since it is often only a launcher."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
