"""The steps of a pi-llm-wiki trajectory, as a conversation."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any, Literal

from lorewell.mcp.tool import parse_as
from lorewell.notes.encoding import clean
from lorewell.notes.secrets import redact
from lorewell.sources.transcripts import Conversation, Step


@dataclass
class _Given:
    role: Literal["user", "assistant", "tool"]
    text: str = ""
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    tool_call_id: str = ""
    tool_name: str = ""
    is_error: bool = False


def conversation_of(given: list[dict[str, Any]], task: str | None) -> Conversation:
    """Turn the steps into a conversation, with any secrets redacted."""
    steps = [Step("user", _safe(task))] if task else []
    for each in given:
        step = parse_as(_Given, each, "steps")
        text = _safe(step["text"])
        if step["role"] == "tool":
            tool, call_id = _safe(step["tool_name"]), _safe(step["tool_call_id"])
            steps.append(Step("result", text, tool, call_id, step["is_error"]))
        elif text and Step(step["role"], text) not in steps[:1]:
            steps.append(Step(step["role"], text))
        for call in step["tool_calls"]:
            arguments, tool, call_id = (_safe(call.get(k, "")) for k in ("arguments", "name", "id"))
            steps.append(Step("call", arguments, tool, call_id))
    # The id is part of the source's origin, so two tasks with one title stay apart.
    return Conversation("steps", hashlib.sha256(repr(steps).encode()).hexdigest()[:12], "", steps)


def _safe(value: object) -> str:
    return redact(clean(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)))
