"""From a host's event to the cue that recall starts from."""

import os
import re
import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from lorewell.hooks.dialects import Event, first_of
from lorewell.limits import QUERY_CHARS
from lorewell.recall.cue import Cue, error_in
from lorewell.sources.injected_text import without_injected
from lorewell.sources.transcripts import Step, last_steps

_TURNS = 4
_OUTPUT_CHARS = 50_000
_PATH_KEYS = ("file_path", "notebook_path", "filePath", "path")
_LIST_KEYS = ("files", "replacements")
_CHANGE_KEYS = ("old_string", "oldString", "content")
_PATCH_KEYS = ("command", "patchText", "input")
_PATCHED = re.compile(r"^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)
_CHANGE_OF_FOLDER = re.compile(r"""cd ["']?([^"'&\n]+?)["']? *&&""")
_EDITING_TOOL = re.compile("edit|write|replace|delete|create_?file", re.IGNORECASE)
_FILE_TOOL = re.compile(f"{_EDITING_TOOL.pattern}|^read(_?file)?$", re.IGNORECASE)
_PATH_ARGUMENT = re.compile(r'"(?:file_path|notebook_path|filePath|path)": ?"([^"]+)"')
_OUTPUT_KEYS = ("stdout", "output", "stderr", "llmContent")
_EXIT_CODE = re.compile(r"^Exit Code: [1-9]", re.MULTILINE)  # Gemini CLI has it in the text alone
_PRINTING = {"awk", "cat", "head", "less", "nl", "sed", "tail"}


def prompt_cue(event: Event, project: Path, cwd: Path, earlier_prompts: list[str]) -> Cue:
    """The cue for a prompt, with the last turns of the transcript, or else the last prompt."""
    # Gemini CLI puts what the start hook gave in front of the first prompt.
    prompt = without_injected(str(event.get("prompt") or "")).strip()
    steps = last_steps(Path(str(event.get("transcript_path") or os.devnull)).expanduser())
    if steps and steps[-1].role == "user" and steps[-1].text == prompt:
        steps.pop()  # some hosts have written it down already
    if len(prompt) > QUERY_CHARS:  # the question comes before what is pasted, or after it
        prompt = f"{prompt[: QUERY_CHARS // 2]}\n{prompt[-QUERY_CHARS // 2 :]}"
    turns = _turns(steps)[-_TURNS:] or earlier_prompts[-1:]
    calls = (step.text for step in steps if step.role == "call")
    paths = [path for call in calls for path in _PATH_ARGUMENT.findall(call)]
    return Cue(prompt, "prompt", tuple(turns), _within(project, cwd, reversed(paths))[::-1])


def files_of(event: Event) -> list[str]:
    """The files that a tool is about to read or change."""
    given = _arguments(event)
    if patched := _patched(event):
        return patched
    if not _FILE_TOOL.search(str(event.get("tool_name") or "edit")):
        return []  # a search has a `path` too
    lists = (given.get(key) for key in _LIST_KEYS)
    items = [given, *(item for each in lists if isinstance(each, list) for item in each)]
    paths = (first_of(item, _PATH_KEYS) if isinstance(item, dict) else item for item in items)
    return [str(path) for path in paths if path]


def is_editing(event: Event) -> bool:
    """Whether the tool changes files."""
    return bool(_EDITING_TOOL.search(str(event.get("tool_name") or "edit")) or _patched(event))


def may_search_for_its_file(event: Event) -> bool:
    """Whether the tool takes the end of a path for a file, as Gemini CLI's `replace` does."""
    return event.get("tool_name") == "replace" and bool(_arguments(event).get("old_string"))


def file_cue(event: Event, project: Path, cwd: Path, earlier_prompts: list[str]) -> Cue:
    """The cue for a file tool, or for a command that prints or edits files."""
    given = _arguments(event)
    named = files_of(event) or _files_printed(str(given.get("command") or ""), cwd)
    change = str(first_of(given, _CHANGE_KEYS) or "")[:QUERY_CHARS]
    return Cue(change, "file", tuple(earlier_prompts[-1:]), _within(project, cwd, named))


def error_cue(event: Event) -> Cue:
    """The cue for a command's output. Its text is empty if the command reported no error."""
    response = event.get("error") or event.get("tool_response") or ""
    has_failed = bool(event.get("error")) and not event.get("is_interrupt")
    if isinstance(response, dict):
        has_failed = bool(response.get("exit_code") or response.get("exitCode"))
        response = "\n".join(str(response.get(key) or "") for key in _OUTPUT_KEYS)
        has_failed |= bool(_EXIT_CODE.search(response))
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


def _patched(event: Event) -> list[str]:
    """The files in a patch, which Codex also takes from its shell."""
    given = _arguments(event)
    patch = "\n".join(str(given.get(key) or "") for key in _PATCH_KEYS)
    if "patch" not in f"{event.get('tool_name')} {patch.partition('*** Begin Patch')[0]}":
        return []
    folder = _CHANGE_OF_FOLDER.match(patch)
    return [os.path.join(folder[1] if folder else "", f.strip()) for f in _PATCHED.findall(patch)]


def _arguments(event: Event) -> dict[str, Any]:
    given = event.get("tool_input")
    return given if isinstance(given, dict) else {}


def _turns(steps: list[Step]) -> list[str]:
    """The texts of the conversation. Of an assistant's run of messages, only the last counts."""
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
