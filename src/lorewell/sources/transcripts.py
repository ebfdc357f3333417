"""Reading agents' conversations into one form: Claude Code, Codex, pi, thClaws and plain JSON.

Secrets are redacted as each message is read, so they reach nothing that is stored.
"""

import codecs
import io
import json
import mmap
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from lorewell import limits
from lorewell.notes.encoding import clean
from lorewell.notes.secrets import redact
from lorewell.sources.material import Material
from lorewell.sources.timestamps import time_of

_RESULT_CHARS = 4000
_SHOWN_CHARS = 300
_SECRET_MARGIN = 8000
_TAIL_LINE_BYTES, _TAIL_LINES, _TAIL_PROMPTS = 100_000, 120, 2
_HOSTS_NOTICE = re.compile(r"<(?:command-|local-command-|task-notif|bash-)|\[Request interrupted")
INJECTED_TAG = "lorewell-context"
_OUR_TOOL = re.compile(r"lorewell|^Kms|^(?:wiki|knomit)_")
_SENTENCE = re.compile(r"[^.!?。\n]{25,}[.!?。]?")
_HOST_TAGS = ("system-reminder", "environment_context", "user_instructions", "local-command-caveat")
# An unclosed tag matches to the end, or each of many would be searched to there in vain.
_INJECTED = {
    tag: re.compile(rf"<{tag}>(.*?)(</{tag}>|\Z)", re.DOTALL) for tag in (INJECTED_TAG, *_HOST_TAGS)
}
_ROLES = ("system", "developer", "user", "human", "assistant", "model", "tool")
_TEXT_BLOCKS = ("text", "input_text", "output_text")
_OPENS_A_DOCUMENT = re.compile(r'\[|\{\s*"messages"|.*[\[{]\s*+$')
Record = dict[str, Any]


@dataclass(frozen=True)
class Step:
    """`role` is user, assistant, call or result. A call's text is its arguments.

    `at` is its time in UTC, or else the last that the transcript gave before it, or "".
    """

    role: str
    text: str
    tool: str = ""
    call_id: str = ""
    is_error: bool = False
    at: str = ""


@dataclass
class Conversation:
    format: str = "json"
    id: str = ""
    title: str = ""
    steps: list[Step] = field(default_factory=list)
    damaged_lines: int = 0

    @property
    def heading(self) -> str:
        first = next((step.text for step in self.steps if step.role == "user"), "Conversation")
        return " ".join((self.title or first).split())[:80]

    @property
    def started(self) -> str:
        return min((step.at for step in self.steps if step.at), default="")

    @property
    def ended(self) -> str:
        return max((step.at for step in self.steps), default="")


def parse(stream: BinaryIO) -> Conversation | None:
    """None if the stream holds no conversation. It is read line by line."""
    talk = Conversation()
    nodes: dict[str, tuple[str | None, list[Step]]] = {}
    last, is_data, at = None, False, ""
    recalled: list[str] = []
    for record in _records(stream):
        if record is None:
            talk.damaged_lines += 1
            continue
        _note_details(talk, record)
        recalled += [text for text, end in _INJECTED[INJECTED_TAG].findall(str(record)) if end]
        is_data |= not (
            str(record.get("role")).lower() in _ROLES and record.keys() & {"content", "tool_calls"}
        )
        if record.get("isSidechain"):
            continue
        at = time_of(record) or at
        is_hosts = record.get("isMeta") or record.get("isCompactSummary")
        steps = [] if is_hosts else [replace(step, at=at) for step in _steps(record)]
        node = record.get("uuid") or ("parentId" in record and record.get("id"))
        if isinstance(node, str):
            parent = (
                record.get("parentUuid")
                or record.get("logicalParentUuid")
                or record.get("parentId")
            )
            nodes[node], last = (str(parent) if parent else None, steps), node
        else:
            talk.steps += steps
    if talk.format == "json" and is_data:  # such as a list of users and their roles
        return None
    if talk.format == "pi":  # its entries form a tree, and only the last one's ancestors happened
        branch = []
        while last in nodes:
            last, steps = nodes.pop(last)
            branch.append(steps)
        talk.steps += [step for steps in reversed(branch) for step in steps]
    else:
        talk.steps += [step for _, steps in nodes.values() for step in steps]
    talk.id = clean(talk.id)
    talk.steps = list(_without_recalled(talk.steps, recalled))
    return talk if any(step.role in ("user", "assistant") for step in talk.steps) else None


def last_steps(file: Path) -> list[Step]:
    """The end of a transcript that a host is still writing, back to the user's last turns."""
    steps: list[Step] = []
    for line in islice(_lines_backwards(file), _TAIL_LINES):
        record = _load(line.decode("utf-8-sig", errors="replace"))
        if isinstance(record, dict) and not (record.get("isSidechain") or record.get("isMeta")):
            said = (step for step in _steps(record) if not _HOSTS_NOTICE.match(step.text))
            steps[:0] = [replace(step, at=time_of(record)) for step in said]
        if sum(step.role == "user" for step in steps) >= _TAIL_PROMPTS:
            break
    return steps


def _lines_backwards(file: Path) -> Iterator[bytes]:
    """Without those that are too long to be a message, such as an image."""
    if not os.path.isfile(file):  # opening a pipe would never end
        return
    with (
        suppress(OSError, ValueError),  # it is unreadable, or empty
        file.open("rb") as stream,
        mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        end = len(data)
        while end > 0:
            start = data.rfind(b"\n", 0, end) + 1
            if end - start <= _TAIL_LINE_BYTES:
                yield data[start:end]
            end = start - 1


def _without_recalled(steps: list[Step], recalled: list[str]) -> Iterator[Step]:
    """What came out of a base, or was repeated from it, must not be learned again."""
    ours = {
        s.call_id for s in steps if s.role == "call" and _OUR_TOOL.search(f"{s.tool} {s.text[:40]}")
    }
    results = [step.text for step in steps if step.role == "result" and step.call_id in ours]
    known = _letters(" ".join(recalled + results)).strip("\0")
    for step in steps:
        if step.role == "result" and step.call_id in ours and not step.is_error:
            yield replace(step, text="(from the knowledge base)")
        elif step.role == "assistant" and known:
            text = _SENTENCE.sub(lambda m: "" if _letters(m[0]) in known else m[0], step.text)
            yield replace(step, text=text.strip() or "(repeated from the knowledge base)")
        else:
            yield step


def _letters(text: str) -> str:
    return re.sub(r"\\n|[\W_]", "", text).lower() or "\0"


def render(steps: list[Step]) -> str:
    parts, speaker = [], ""
    for step in steps:
        role = "user" if step.role == "user" else "assistant"
        if role != speaker:
            parts.append(f"## {role.capitalize()}")
            speaker = role
        labels = {"call": f"Tool {step.tool}", "result": "Error" if step.is_error else "Result"}
        text = shown_text(step)
        parts.append(f"> {labels[step.role]}: {text}" if step.role in labels else text)
    return "\n\n".join(parts)


def shown_text(step: Step) -> str:
    """A message whole, and the start of a tool's arguments or result."""
    if step.role in ("user", "assistant"):
        return step.text
    return " ".join(step.text[:_SHOWN_CHARS].split()) + "…" * (len(step.text) > _SHOWN_CHARS)


def as_records(steps: list[Step]) -> list[Record]:
    """The steps as JSON, with no more of their text than `render` needs."""
    return [
        vars(step) | {"text": step.text[: _SHOWN_CHARS + 1]}
        if step.role in ("call", "result")
        else vars(step)
        for step in steps
    ]


def as_material(talk: Conversation, origin: str) -> Material:
    """The transcript itself is not kept, because it holds what was redacted."""
    about = {"type": "conversation", "conversation": talk.id, "damaged_lines": talk.damaged_lines}
    about |= {"date": talk.ended[:10], "started": talk.started, "ended": talk.ended}
    meta = {key: value for key, value in about.items() if value}
    return Material(
        origin, f"{talk.heading}.md", talk.heading, render(talk.steps), talk.format, None, meta=meta
    )


def _records(stream: BinaryIO) -> Iterator[Record | None]:
    """None stands for a line that can't be read."""
    is_utf16 = stream.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    stream.seek(0)
    lines = io.TextIOWrapper(stream, "utf-16" if is_utf16 else "utf-8-sig", errors="replace")
    first = lines.readline()
    while first and not first.strip():
        first = lines.readline()
    for value in _values(first, lines):
        if value is None:
            yield None
        if (
            isinstance(value, dict)
            and "type" not in value
            and isinstance(value.get("messages"), list)
        ):
            at = time_of(value)  # for messages that have no time of their own
            value = [
                item | {"timestamp": time_of(item) or at} if at else item
                for item in value["messages"]
                if isinstance(item, dict)
            ]
        yield from (
            item
            for item in (value if isinstance(value, list) else [value])
            if isinstance(item, dict)
        )


def _values(first: str, rest: TextIO) -> Iterator[Any]:
    """One document, however it is laid out, or a value a line."""
    start = first.lstrip()
    if (value := _load(first)) is not None or not start.startswith(("{", "[")):
        yield value
        yield from map(_load, filter(str.strip, rest))
        return
    text = first + rest.read(limits.FETCH_BYTES) + rest.readline()
    # A damaged document must not pass for those few of its lines that are whole values.
    if (value := _load(text)) is not None or _OPENS_A_DOCUMENT.match(start):
        yield value
    else:
        yield from map(_load, filter(str.strip, chain(text.split("\n"), rest)))


def _load(text: str) -> Any:
    if len(text) > limits.PAGE_BYTES and '"role"' not in text and '"call_id"' not in text:
        return {}  # mere data, whose objects would take twenty times its size
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _note_details(talk: Conversation, record: Record) -> None:
    kind, payload = record.get("type"), record.get("payload")
    if kind in ("header", "session"):
        talk.format, talk.id = "thclaws" if kind == "header" else "pi", str(record.get("id", ""))
    elif kind == "session_meta" and isinstance(payload, dict):
        talk.format, talk.id = "codex", str(payload.get("id", ""))
    elif "sessionId" in record:
        talk.format, talk.id = "claude-code", str(record["sessionId"])
    if kind in ("summary", "rename", "session_info"):
        talk.title = _safe(record.get("summary") or record.get("title") or record.get("name") or "")


def _steps(record: Record) -> Iterator[Step]:
    kind = record.get("type")
    if kind not in (None, "user", "assistant", "message", "response_item"):
        return  # summaries and compactions repeat what the full transcript has
    message = record.get("payload") or record.get("message") or record
    if not isinstance(message, dict):
        return
    role, content = message.get("role") or message.get("type"), message.get("content")
    role = {"human": "user", "model": "assistant"}.get(str(role).lower(), str(role).lower())
    if role in ("function_call", "custom_tool_call"):
        yield _call(message)
    elif role in ("tool", "toolresult", "function_call_output", "custom_tool_call_output"):
        yield _result(message)
    elif role in ("user", "assistant"):
        for item in content if isinstance(content, list) else [content]:
            block = item if isinstance(item, dict) else {"type": "text", "text": item}
            if block.get("type") in ("tool_use", "toolCall"):
                yield _call(block)
            elif block.get("type") == "tool_result":
                yield _result(block)
            elif block.get("type") in _TEXT_BLOCKS and (text := _said(block)):
                yield Step(role, text)
        calls = message.get("tool_calls")
        for call in calls if isinstance(calls, list) else ():
            if isinstance(call, dict):
                function = call.get("function")
                yield _call(call | function if isinstance(function, dict) else call)


def _said(block: Record) -> str:
    text = _flat(block)
    for pattern in _INJECTED.values():
        text = pattern.sub(lambda match: "" if match[2] else match[0], text)
    return _safe(text).strip()


def _call(block: Record) -> Step:
    arguments = block.get("input", block.get("arguments", ""))
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    call_id = clean(str(block.get("call_id") or block.get("id") or ""))
    return Step("call", _safe(text, _RESULT_CHARS), _safe(block.get("name", "")), call_id)


def _result(block: Record) -> Step:
    keys = ("tool_use_id", "toolCallId", "call_id", "tool_call_id")
    call_id = clean(str(next(filter(None, map(block.get, keys)), "")))
    text = _safe(_flat(block.get("content", block.get("output", ""))), _RESULT_CHARS)
    return Step("result", text, "", call_id, bool(block.get("is_error") or block.get("isError")))


def _flat(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(filter(None, map(_flat, content)))
    return str(content.get("text") or "" if isinstance(content, dict) else content or "")


def _safe(text: object, most: int | None = None) -> str:
    # Redact before cutting, or half a secret would no longer be recognised.
    return redact(clean(str(text)[: most and most + _SECRET_MARGIN]).replace("\0", ""))[:most]
