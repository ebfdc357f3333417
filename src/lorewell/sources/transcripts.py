"""Reading agents' conversations into one form, whichever host wrote them.

Secrets are redacted as a transcript is read, so they reach nothing that is stored.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from lorewell.notes.encoding import clean
from lorewell.notes.secrets import redact
from lorewell.notes.sentence_breaks import sentence_spans
from lorewell.sources import host_records, injected_text
from lorewell.sources.json_records import Record, records_backwards, records_in
from lorewell.sources.material import Material
from lorewell.sources.threads import Thread
from lorewell.sources.timestamps import time_of

INJECTED_TAG = injected_text.INJECTED_TAG
_RESULT_CHARS = 4000
_SHOWN_CHARS = 300
_SECRET_MARGIN = 8000
_TAIL_STEPS, _TAIL_PROMPTS = 120, 2
_TAIL_BATCHES = (20, 40, 120, 420)  # of records, most of which may be a host's bookkeeping
_OUR_TOOL = re.compile(r"lorewell|^Kms|^(?:wiki|knomit)_")
_SHORTEST_REPEAT = 25
_NUMBERING = re.compile(r"\A\s*\d+\. |\[\^\w+\]")  # of a list's item, or of a footnote
_ROLES = ("system", "developer", "user", "human", "assistant", "model", "tool")
_TEXT_BLOCKS = ("text", "input_text", "output_text")


@dataclass(frozen=True)
class Step:
    """A message of the user or assistant, a call (its text is the arguments), or a result.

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
        """Its title, or else the user's first words, on one short line."""
        first = next((step.text for step in self.steps if step.role == "user"), "Conversation")
        return " ".join((self.title or first).split())[:80]

    @property
    def started(self) -> str:
        return min((step.at for step in self.steps if step.at), default="")

    @property
    def ended(self) -> str:
        return max((step.at for step in self.steps), default="")


def parse(stream: BinaryIO) -> Conversation | None:
    """Read a transcript line by line. None if the stream holds no conversation."""
    talk, is_data = Conversation(), False
    recalled: dict[str, None] = {}

    def inspected(records: Iterable[Record | None]) -> Iterator[Record]:
        nonlocal is_data
        for record in records:
            if record is None:
                talk.damaged_lines += 1
                continue
            talk.format, talk.id = host_records.header_of(record) or (talk.format, talk.id)
            talk.title = host_records.title_of(record) or talk.title
            recalled.update(dict.fromkeys(injected_text.recalled_in(record)))
            has_role = str(record.get("role")).lower() in _ROLES
            is_data |= not (has_role and record.keys() & {"content", "tool_calls"})
            yield record

    steps = _read(inspected(records_in(stream)))
    if talk.format == "json" and is_data:  # such as a list of users and their roles
        return None
    talk.id, talk.title = clean(talk.id), _safe(talk.title)
    talk.steps = list(_without_recalled(list(map(_redacted, steps)), list(recalled)))
    return talk if any(step.role in ("user", "assistant") for step in talk.steps) else None


def last_steps(file: Path) -> list[Step]:
    """The end of a transcript that a host is still writing, back to the user's last turns."""
    earlier = records_backwards(file)
    records: list[Record] = []
    steps: list[Step] = []
    for size in _TAIL_BATCHES:
        if not (batch := list(islice(earlier, size))):
            break
        records += batch
        steps = _read(reversed(records))[-_TAIL_STEPS:]
        prompts = [position for position, step in enumerate(steps) if step.role == "user"]
        if len(prompts) >= _TAIL_PROMPTS:
            steps = steps[prompts[-_TAIL_PROMPTS] :]
            break
        if len(steps) == _TAIL_STEPS:
            break
    return list(map(_redacted, steps))


def _read(records: Iterable[Record]) -> list[Step]:
    """The steps that stand, with their secrets still in them."""
    thread, at = Thread[Step](), ""
    for record in records:
        if not record.get("isSidechain"):
            at = time_of(record) or at
            steps = (step for said in host_records.messages_of(record) for step in _steps(said))
            thread.add(record, [replace(step, at=at) for step in steps])
    return list(_without_scripts(thread.steps()))


def _without_scripts(steps: list[Step]) -> Iterator[Step]:
    """Leave out a script of Codex's if the calls that it made are recorded too."""
    scripts = set()
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        is_inner = step.call_id.startswith(host_records.IN_SCRIPT)
        has_inner = following and following.call_id.startswith(host_records.IN_SCRIPT)
        if step.role == "call" and step.call_id and has_inner and not is_inner:
            scripts.add(step.call_id)
        elif step.call_id not in scripts or step.is_error:
            yield step


def _without_recalled(steps: list[Step], recalled: list[str]) -> Iterator[Step]:
    """Blank what came out of a base or was repeated from it, so that it isn't learned again."""
    ours = {
        s.call_id for s in steps if s.role == "call" and _OUR_TOOL.search(f"{s.tool} {s.text[:40]}")
    }
    results = [step.text for step in steps if step.role == "result" and step.call_id in ours]
    known = _letters(" ".join(recalled + results)).strip("\0")
    for step in steps:
        if step.role == "result" and step.call_id in ours and not step.is_error:
            yield replace(step, text="(from the knowledge base)")
        elif step.role == "assistant" and known:
            sentences = (step.text[start:end] for start, end in sentence_spans(step.text))
            text = "".join(_unless_known(sentence, known) for sentence in sentences)
            yield replace(step, text=text.strip() or "(repeated from the knowledge base)")
        else:
            yield step


def _unless_known(sentence: str, known: str) -> str:
    """The sentence, or only its line end if `known` has its letters."""
    words = _NUMBERING.sub("", sentence).strip()
    if len(words) < _SHORTEST_REPEAT or _letters(words) not in known:
        return sentence
    return "\n" if sentence.endswith("\n") else ""


def _letters(text: str) -> str:
    return re.sub(r"\\n|[\W_]", "", text).lower() or "\0"


def render(steps: list[Step]) -> str:
    """The steps as markdown, with a heading at each change of speaker."""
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
    start = " ".join(step.text[:_SHOWN_CHARS].split())
    return f"{start}…" if len(step.text) > _SHOWN_CHARS else start


def as_records(steps: list[Step]) -> list[Record]:
    """The steps as JSON, with no more of their text than `render` needs."""
    return [
        vars(step) | {"text": step.text[: _SHOWN_CHARS + 1]}
        if step.role in ("call", "result")
        else vars(step)
        for step in steps
    ]


def as_material(talk: Conversation, origin: str) -> Material:
    """A conversation as a source. Its transcript is not kept, since that is not redacted."""
    about = {"type": "conversation", "conversation": talk.id, "damaged_lines": talk.damaged_lines}
    about |= {"started": talk.started, "ended": talk.ended}
    meta = {key: value for key, value in about.items() if value}
    return Material(
        origin,
        f"{talk.heading}.md",
        talk.heading,
        render(talk.steps),
        talk.format,
        None,
        meta=meta,
        date=talk.ended[:10],
    )


def _steps(message: Record) -> Iterator[Step]:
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
            elif block.get("type") in _TEXT_BLOCKS and (text := _said(role, block)):
                yield Step(role, text)
        for call in host_records.objects_in(message.get("tool_calls")):
            function = call.get("function")
            yield _call(call | function if isinstance(function, dict) else call)


def _said(role: str, block: Record) -> str:
    text = clean(_flat(block)).replace("\0", "")
    if role == "user":
        return injected_text.users_words(text)
    return injected_text.without_injected(text).strip()


def _call(block: Record) -> Step:
    arguments = block.get("input", block.get("arguments", ""))
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    call_id = clean(str(block.get("call_id") or block.get("id") or ""))
    return Step("call", text[: _RESULT_CHARS + _SECRET_MARGIN], str(block.get("name", "")), call_id)


def _result(block: Record) -> Step:
    keys = ("tool_use_id", "toolCallId", "call_id", "tool_call_id")
    call_id = clean(str(next(filter(None, map(block.get, keys)), "")))
    text = injected_text.without_injected(_flat(block.get("content", block.get("output", ""))))
    is_error = bool(block.get("is_error") or block.get("isError"))
    return Step("result", text[: _RESULT_CHARS + _SECRET_MARGIN], "", call_id, is_error)


def _flat(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(filter(None, map(_flat, content)))
    text = content.get("text") if isinstance(content, dict) else content
    return str(text or "")


def _redacted(step: Step) -> Step:
    # Redact before cutting, or half a secret would no longer be recognised.
    most = _RESULT_CHARS if step.role in ("call", "result") else None
    return replace(step, text=_safe(step.text)[:most], tool=_safe(step.tool))


def _safe(text: str) -> str:
    return redact(clean(text).replace("\0", ""))
