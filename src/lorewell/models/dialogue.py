"""A conversation with tools, held with any provider."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from lorewell.models.provider import Provider, Rejected


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class Call:
    """A call of a tool. `arguments` should be a JSON object, but may be anything."""

    id: str
    tool: str
    arguments: str


@dataclass(frozen=True)
class Message:
    """A message. An assistant's `calls` are those it wants made; a tool's is the one it answers.

    `original` is the provider's own form, with the signed reasoning that some want back.
    """

    role: Literal["user", "assistant", "tool"]
    text: str
    calls: Sequence[Call] = ()
    original: Any = field(default=None, repr=False)

    def to_json(self) -> dict[str, Any]:
        """The message as a record of a JSON transcript."""
        record: dict[str, Any] = {"role": self.role, "content": self.text}
        if self.role == "tool":
            record["tool_call_id"] = self.calls[0].id
        elif self.calls:
            record["tool_calls"] = [
                {"id": call.id, "name": call.tool, "arguments": call.arguments}
                for call in self.calls
            ]
        return record


@runtime_checkable
class CallsTools(Protocol):
    def converse(
        self, system: str, messages: Sequence[Message], tools: Sequence[ToolSpec]
    ) -> Message: ...


_PROTOCOL = (
    "Write the assistant's next message. To use tools, list them in `calls`, each with its "
    "arguments as a JSON object in a string; their results then join the conversation. To answer "
    "the user, leave `calls` empty and put the answer in `say`."
)


class Speaker:
    """Uses a provider's own tool calls if it takes them, and otherwise asks for calls as JSON."""

    def __init__(self, provider: Provider):
        self._provider = provider
        self._native = provider if isinstance(provider, CallsTools) else None

    def respond(
        self, system: str, messages: Sequence[Message], tools: Sequence[ToolSpec]
    ) -> Message:
        """The assistant's next message, which may call tools."""
        if self._native:
            with suppress(Rejected):
                return self._native.converse(system, messages, tools)
        reply = self._provider.ask(_prompt(system, messages, tools), _schema(tools))
        self._native = None  # only now is it known that the tools were what it refused
        return _read(reply.text, len(messages))


def _prompt(system: str, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> str:
    # One JSON line for each message, so that no page's text can pose as the user's turn.
    said = "\n".join(_line(message.to_json()) for message in messages)
    offered = "\n".join(f"- {t.name}: {t.description} Arguments: {_line(t.schema)}" for t in tools)
    return f"{system}\n\n# Tools\n\n{offered}\n\n# Conversation\n\n{said}\n\n{_PROTOCOL}"


def _schema(tools: Sequence[ToolSpec]) -> dict[str, Any]:
    """The schema of a reply. Arguments are a string: strict modes allow no free-form object."""

    def record(**properties: Any) -> dict[str, Any]:
        closed = {"required": [*properties], "additionalProperties": False}
        return {"type": "object", "properties": properties, **closed}

    name = {"type": "string", "enum": [tool.name for tool in tools]}
    call = record(name=name, arguments={"type": "string"})
    return record(calls={"type": "array", "items": call}, say={"type": "string"})


def _read(text: str, position: int) -> Message:
    """Parse a reply. Anything that isn't the protocol is taken as words for the user."""
    try:
        answer = json.loads(text)
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict) or not answer.keys() & {"say", "calls"}:
        return Message("assistant", text)
    wanted = answer.get("calls") or []
    calls = []
    for number, call in enumerate(wanted if isinstance(wanted, list) else [wanted]):
        call = call if isinstance(call, dict) else {"name": call}
        given = call.get("arguments") or {}
        arguments = given if isinstance(given, str) else _line(given)
        calls.append(Call(f"call-{position}-{number}", str(call.get("name")), arguments))
    return Message("assistant", str(answer.get("say") or ""), calls)


def _line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
