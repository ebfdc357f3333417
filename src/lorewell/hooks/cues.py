"""From a host's event to the cue that recall starts from."""

import os
import re
import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from lorewell.limits import QUERY_CHARS
from lorewell.recall.cue import Cue, error_in
from lorewell.sources.transcripts import Step, last_steps

_TURNS = 4
_OUTPUT_CHARS = 50_000
_PATH_KEYS = ("file_path", "notebook_path")
_PATH_ARGUMENT = re.compile(r'"(?:file_path|notebook_path|filePath|path)": ?"([^"]+)"')
_PRINTING = {"awk", "cat", "head", "less", "nl", "sed", "tail"}

Event = dict[str, Any]


def prompt_cue(event: Event, project: Path, cwd: Path, earlier_prompts: list[str]) -> Cue:
    """Without a transcript that can be read, the earlier prompts stand in for it."""
    prompt = str(event.get("prompt") or "").strip()
    steps = last_steps(Path(str(event.get("transcript_path") or os.devnull)).expanduser())
    if steps and steps[-1].role == "user" and steps[-1].text == prompt:
        steps.pop()  # some hosts have written it down already
    if len(prompt) > QUERY_CHARS:  # the question comes before what is pasted, or after it
        prompt = f"{prompt[: QUERY_CHARS // 2]}\n{prompt[-QUERY_CHARS // 2 :]}"
    turns = _turns(steps)[-_TURNS:] or earlier_prompts[-1:]
    calls = (step.text for step in steps if step.role == "call")
    paths = [path for call in calls for path in _PATH_ARGUMENT.findall(call)]
    return Cue(prompt, "prompt", tuple(turns), _within(project, cwd, reversed(paths))[::-1])


def file_of(event: Event) -> str | None:
    """The file that a tool is about to read or change."""
    return next((str(path) for path in map(_arguments(event).get, _PATH_KEYS) if path), None)


def file_cue(event: Event, project: Path, cwd: Path, earlier_prompts: list[str]) -> Cue:
    """For a file tool, or for a command that prints or edits files."""
    given = _arguments(event)
    named = _files_printed(str(given.get("command") or ""), cwd)
    files = _within(project, cwd, filter(None, [file_of(event), *named]))
    change = str(given.get("old_string") or given.get("content") or "")[:QUERY_CHARS]
    return Cue(change, "file", tuple(earlier_prompts[-1:]), files)


def error_cue(event: Event) -> Cue:
    """Its text is empty if the command reported no error."""
    response = event.get("error") or event.get("tool_response") or ""
    has_failed = bool(event.get("error")) and not event.get("is_interrupt")
    if isinstance(response, dict):
        has_failed = bool(response.get("exit_code") or response.get("exitCode"))
        response = "\n".join(str(response.get(key) or "") for key in ("stdout", "output", "stderr"))
    program = str(_arguments(event).get("command")).partition(" ")[0]
    is_only_shown = not has_failed and program in _PRINTING
    output = "" if is_only_shown else str(response)[-_OUTPUT_CHARS:]
    return Cue(error_in(output, has_failed=has_failed), "error")


def _files_printed(command: str, cwd: Path) -> list[str]:
    """The files that a shell command gives to `cat` and the like."""
    lexer = shlex.shlex(command[:QUERY_CHARS], posix=True, punctuation_chars="|;&\n")
    lexer.whitespace, lexer.whitespace_split = " \t\r", True
    program, files = "", []
    with suppress(ValueError):  # an unclosed quote
        for word in lexer:
            if not word.strip("|;&\n"):
                program = ""
            elif not program:
                program = word
            elif program == "cd":
                cwd = cwd / word
            elif program in _PRINTING and os.path.isfile(cwd / word):
                files.append(str(cwd / word))
    return files


def _arguments(event: Event) -> dict[str, Any]:
    given = event.get("tool_input")
    return given if isinstance(given, dict) else {}


def _turns(steps: list[Step]) -> list[str]:
    """Of an assistant's run of messages, the last says where things stand."""
    said = [step for step in steps if step.role in ("user", "assistant")]
    return [
        step.text
        for step, following in zip(said, [*said[1:], None], strict=False)
        if not (following and step.role == following.role == "assistant")
    ]


def _within(project: Path, cwd: Path, paths: Iterable[str]) -> tuple[str, ...]:
    """The paths as the project knows them. Those outside it are left out."""
    files = (Path(os.path.realpath(cwd / path)) for path in paths if "\0" not in path)
    inside = (file.relative_to(project) for file in files if file.is_relative_to(project))
    return tuple(
        dict.fromkeys(path.as_posix() for path in inside if path.parts[:1] != (".lorewell",))
    )
