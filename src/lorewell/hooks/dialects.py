"""Hosts' names for events and fields. The rest of the hooks knows only Claude Code's.

Codex uses those too. The plugins for OpenCode and pi use Gemini CLI's, since those hosts also take
a file's notes only after the tool has run.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

Event = dict[str, Any]
Fields = dict[str, str]


@dataclass(frozen=True)
class Dialect:
    events: dict[str, str]  # from the host's name to Claude Code's, where they differ
    reply: Callable[[str, Fields], dict[str, Any]]
    mute: tuple[str, ...] = ()  # events whose context the host would throw away


def _claude_reply(event: str, fields: Fields) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": event, **fields}}


def _gemini_reply(event: str, fields: Fields) -> dict[str, Any]:
    if reason := fields.get("permissionDecisionReason"):
        return {"decision": "deny", "reason": reason}
    return _claude_reply(event, fields)


def _cursor_reply(event: str, fields: Fields) -> dict[str, Any]:
    if reason := fields.get("permissionDecisionReason"):
        return {"permission": "deny", "agent_message": reason, "user_message": reason}
    return {"additional_context": fields["additionalContext"]}


_CLAUDE = Dialect({}, _claude_reply)
_VSCODE = Dialect({}, _claude_reply, mute=("UserPromptSubmit",))
_GEMINI = Dialect(
    {"BeforeAgent": "UserPromptSubmit", "BeforeTool": "PreToolUse", "AfterTool": "PostToolUse"},
    _gemini_reply,
    mute=("PreToolUse",),
)
_CURSOR = Dialect(
    {
        "sessionStart": "SessionStart",
        "beforeSubmitPrompt": "UserPromptSubmit",
        "preToolUse": "PreToolUse",
        "postToolUse": "PostToolUse",
        "postToolUseFailure": "PostToolUseFailure",
        "sessionEnd": "SessionEnd",
    },
    _cursor_reply,
    mute=("UserPromptSubmit", "PreToolUse"),
)
_OTHER_NAMES = {
    "session_id": ("conversation_id", "sessionId"),
    "tool_response": ("tool_output",),
    "error": ("error_message",),
}


@dataclass(frozen=True)
class Message:
    """An event in Claude Code's terms, and how to answer the host that sent it."""

    event: Event
    name: str
    takes_context: bool
    reply: Callable[[Fields], dict[str, Any]]


def understand(given: Event) -> Message:
    """Work out which host sent an event, and translate it."""
    own_name = str(given.get("hook_event_name") or given.get("hookEventName"))
    event = dict(given)
    for key, others in _OTHER_NAMES.items():
        event[key] = first_of(given, (key, *others))
    if isinstance(given.get("tool_output"), str):
        with suppress(ValueError):
            event["tool_response"] = json.loads(given["tool_output"])
    # Of the hosts with Claude Code's names for events, only VS Code dates them.
    usual = _VSCODE if "timestamp" in given else _CLAUDE
    dialect = next((each for each in (_GEMINI, _CURSOR) if own_name in each.events), usual)
    name = dialect.events.get(own_name, own_name)
    return Message(event, name, name not in dialect.mute, partial(dialect.reply, own_name))


def first_of(fields: dict[str, Any], keys: tuple[str, ...]) -> Any:
    """The first value under one of these keys that isn't empty, or None."""
    return next((fields[key] for key in keys if fields.get(key)), None)
