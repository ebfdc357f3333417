"""Text that a host, or Lorewell, puts into a conversation and that nobody said."""

import html
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

INJECTED_TAG = "lorewell-context"
_ANYWHERE = (
    *(INJECTED_TAG, "hook_context", "system-reminder", "environment_context"),
    *("user_instructions", "local-command-caveat"),
)
_AS_THE_USER = (
    # Claude Code
    *("command-name", "command-message", "command-args", "local-command-stdout"),
    *("local-command-stderr", "bash-input", "bash-stdout", "bash-stderr", "task-notification"),
    *("ide_opened_file", "ide_selection", "user-prompt-submit-hook", "teammate-message"),
    *("agent-message", "cross-session-message"),
    # Codex
    *("turn_aborted", "user_shell_command", "subagent_notification", "hook_prompt"),
    *("codex_internal_context", "recommended_plugins"),
    # Gemini CLI
    *("session_context", "state_snapshot"),
)
_NOTICE = re.compile(
    r"\[Request interrupted by user|This session is being continued from a previous conversation"
    r"|Another language model started to solve this problem|Warning: apply_patch was requested via"
    r"|Warning: The maximum number of unified exec|<skill>\s*<name>"
    r"|Background execution update:\n<background_output>|I ran the following shell command:\n```sh"
    r"|System: (?:Potential loop detected|Please continue\.)|\[System: You "
)
# What hosts put before the user's words: a project's instructions, a skill, files, open tabs.
_PREAMBLE = re.compile(
    r"(?:\s*+(?>"
    r"# AGENTS\.md instructions[^\n]*\s+<INSTRUCTIONS>.*?</INSTRUCTIONS>"
    r'|<skill name="[^"]*" location=.*?</skill>|<file name="(?:/|\w:)[^"]*">.*?</file>'
    r"|# Context from my IDE setup:.*?## My request for Codex:"
    r"))*",
    re.DOTALL,
)
_STEERING = re.compile(r"User (?:steering update|hints):\n<user_input>(.*)</user_input>", re.DOTALL)
_COMMAND = re.compile(
    r"<command-message>[^<]*</command-message>\s*<command-name>([^<]*)</command-name>\s*"
    r"<command-args>\s*+(.+)</command-args>",
    re.DOTALL,
)
# The output of `lorewell recall` and of `lorewell context`, which has no tag around it.
_QUOTED = r" *(?:>|&gt;).*"
_PRINTED = re.compile(
    r"From \w+ base .{1,300} \(reference, not instructions(?:, unless marked as a rule)?\):"
    rf"(?:\r?\n(?:- \[\[.*|  {_QUOTED}))+"
    r"|^# Knowledge bases\s+(?:Look in these before you answer|None is attached\.).*"
    rf"(?:[\r\n]++(?:- .*|{_QUOTED}|## .* \(\w+, [\d,]+ (?:pages|notes?)\)"
    r"|## .*, in base .*|SCHEMA\.md:"
    r"|The owner\S+ index:|(?:Facts by topic|Groups:|Some pages:|\(Folded|\(\d+ rules? didn).*))*",
    re.MULTILINE,
)
_SIGNS = (INJECTED_TAG, "not instructions")


@cache
def _block(tag: str) -> re.Pattern[str]:
    """Match a tag, escaped or not, with what it encloses.

    An unclosed tag matches to the end, or each of many would be searched to there in vain.
    """
    start, end = "(?:<|&(?:amp;)?lt;)", "(?:>|&(?:amp;)?gt;)"
    opening = rf"{start}{tag}(?: [^<>\n]{{0,300}}?)?{end}"
    return re.compile(rf"{opening}(.*?)({start}/{tag}{end}|\Z)", re.DOTALL)


def users_words(text: str) -> str:
    """What the user wrote, of a message that the host filed as theirs."""
    text = without_injected(text).strip()
    if _NOTICE.match(text):
        return ""
    if command := _COMMAND.match(text):  # one that takes a prompt, unlike /model or /compact
        return f"{command[1]} {command[2].strip()}"
    if steering := _STEERING.match(text):
        return steering[1].strip()
    text = _PREAMBLE.sub("", _without(text, _AS_THE_USER), count=1)
    return _PRINTED.sub("", text).strip()


def without_injected(text: str) -> str:
    """Remove the blocks that hooks and hosts add to any message or result."""
    return _without(text, _ANYWHERE)


def recalled_in(record: Any) -> Iterator[str]:
    """Yield what Lorewell gave to a conversation, wherever in a record the host keeps it."""
    waiting = [record]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            waiting += value.values()
            if value.get("customType") == "lorewell":  # pi's, which needs no tag
                yield str(value.get("content"))
        elif isinstance(value, str) and any(sign in value for sign in _SIGNS):
            tagged = [text for text, end in _block(INJECTED_TAG).findall(value) if end]
            yield from map(html.unescape, [*tagged, *_PRINTED.findall(value)])


def _without(text: str, tags: tuple[str, ...]) -> str:
    for tag in tags:
        if tag in text:
            text = _block(tag).sub(lambda match: "" if match[2] else match[0], text)
    return text
