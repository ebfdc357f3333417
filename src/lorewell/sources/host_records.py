"""Turning each host's records into messages of one shape: a role, and blocks as Anthropic's."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from lorewell.sources.json_records import Record

IN_SCRIPT = "exec-"
"""Starts the id of a call that Codex made from inside a script."""
_SCRIPTS_TOOL = re.compile(r"\btools(?:\.|\[['\"])(\w+)")
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")
_GEMINIS_FILES = re.compile(r"\s*--- Content from referenced ")


def header_of(record: Record) -> tuple[str, str] | None:
    """The format and the conversation's id, if this record tells them."""
    kind, payload = record.get("type"), _object(record.get("payload"))
    if kind in ("header", "session"):
        return "thclaws" if kind == "header" else "pi", str(record.get("id", ""))
    if kind == "session_meta" and payload:
        return "codex", str(payload.get("id", ""))
    if "sessionId" in record:
        return "gemini" if "projectHash" in record else "claude-code", str(record["sessionId"])
    if _is_opencode_message(record):
        return "opencode", str(record["info"].get("sessionID", ""))
    return None


def title_of(record: Record) -> str:
    """The conversation's title, if this record gives one."""
    if record.get("type") in ("summary", "rename", "session_info"):
        return str(record.get("summary") or record.get("title") or record.get("name") or "")
    return str(_object(record.get("$set")).get("summary") or "")


def messages_of(record: Record) -> Iterator[Record]:
    """Yield a record's messages. Summaries, and a host's other records of its own, have none."""
    kind = record.get("type")
    if any(map(record.get, ("isMeta", "isCompactSummary", "isApiErrorMessage"))):
        return
    if _is_opencode_message(record):
        yield from _opencode(record["info"], objects_in(record["parts"]))
    elif is_gemini_message(record):
        yield from _gemini(record)
    elif kind == "response_item":
        if not _object(record.get("metadata")).get("compaction_output"):
            yield _codex(_object(record.get("payload")))
    elif kind == "event_msg":
        yield from _codex_inner_call(_object(_object(record.get("payload")).get("item")))
    elif kind == "attachment":
        yield from _claude_queued(_object(record.get("attachment")))
    elif kind in (None, "user", "assistant", "message"):
        message = _object(record.get("payload") or record.get("message") or record)
        if message.get("model") != "<synthetic>":
            yield message


def _is_opencode_message(record: Record) -> bool:
    return "role" in _object(record.get("info")) and "parts" in record


def is_gemini_message(record: Record) -> bool:
    """Whether Gemini CLI wrote this message. thClaws's look alike, but have typed blocks."""
    if record.get("type") != "user":
        return record.get("type") == "gemini"
    has_types = any("type" in part for part in objects_in(record.get("content")))
    return record.keys() >= {"id", "content"} and not has_types


def _claude_queued(attachment: Record) -> Iterator[Record]:
    """Yield a message typed in mid-turn, but no report of a background task in that queue."""
    is_prompt = attachment.get("commandMode", "prompt") == "prompt" and not attachment.get("isMeta")
    if attachment.get("type") == "queued_command" and is_prompt:
        yield {"role": "user", "content": attachment.get("prompt")}


def _codex(item: Record) -> Record:
    about = _object(item.get("internal_chat_message_metadata_passthrough"))
    kinds, content = about.get("content_item_kinds"), item.get("content")
    if item.get("role") == "user" and isinstance(kinds, list) and isinstance(content, list):
        users = ("user.", "unknown")
        hosts = [n for n, kind in enumerate(kinds) if not str(kind).startswith(users)]
        return item | {"content": [block for n, block in enumerate(content) if n not in hosts]}
    if item.get("type") == "custom_tool_call" and item.get("name") == "exec":
        tools = dict.fromkeys(_SCRIPTS_TOOL.findall(str(item.get("input"))))
        return item | {"name": ", ".join(tools) or "exec"}
    if item.get("type") == "custom_tool_call_output":
        blocks = objects_in(item.get("output"))
        output = blocks[0].get("text") if blocks else item.get("output")
        return item | {"is_error": str(output).startswith("Script failed")}
    return item


def _codex_inner_call(item: Record) -> Iterator[Record]:
    """Yield a call from inside a script, with its result. Only an event records those."""
    call_id, kind = str(item.get("id")), item.get("type")
    if not call_id.startswith(IN_SCRIPT):
        return
    failed = item.get("status") not in (None, "completed") or bool(item.get("exit_code"))
    if kind == "McpToolCall":
        result = _object(item.get("result"))
        name, arguments = f"mcp__{item.get('server')}__{item.get('tool')}", item.get("arguments")
        output = result.get("content") or _object(item.get("error")).get("message")
        failed = failed or bool(result.get("isError"))
    elif kind == "CommandExecution":
        words = item.get("command")
        is_in_shell = isinstance(words, list) and words[1:2] in (["-lc"], ["-c"])
        read = [part for part in objects_in(item.get("parsed_cmd")) if part.get("type") == "read"]
        name, arguments = "exec_command", {"command": item["command"][-1] if is_in_shell else words}
        if read:
            arguments["files"] = [{"path": part.get("path")} for part in read]
        output = item.get("aggregated_output")
    elif kind == "FileChange":
        changes = _object(item.get("changes"))
        name = "apply_patch"
        arguments = {"files": [{"path": path} for path in changes], "changes": [*changes.values()]}
        output = item.get("stderr") or item.get("stdout")
    else:
        return
    yield _call(call_id, name, arguments)
    yield _result(call_id, output, failed)


def _gemini(record: Record) -> Iterator[Record]:
    """Yield a message with its calls and their results, which are skipped where repeated."""
    if record["type"] == "user":
        yield {"role": "user", "content": _geminis_prompt(record)}
    else:
        yield {"role": "assistant", "content": _texts(record.get("content"))}
    for call in objects_in(record.get("toolCalls")):
        yield _call(call.get("id"), call.get("name"), call.get("args"))
        parts = objects_in(call.get("result"))
        if parts and (reply := _object(parts[0].get("functionResponse"))):
            response = _object(reply.get("response"))
            output = response.get("error") or response.get("output")
            yield _result(call.get("id"), output, call.get("status") in ("error", "cancelled"))


def _geminis_prompt(record: Record) -> list[str]:
    content = record.get("displayContent") or record.get("content")
    if isinstance(content, str) and _SLASH_COMMAND.match(content):
        return []
    texts = [text for text in _texts(content) if text != "Please continue."]  # its own nudge
    if any("functionResponse" in part for part in objects_in(content)):
        return [text for text in texts if text.startswith(("User steering", "User hints"))]
    return list(takewhile(lambda text: not _GEMINIS_FILES.match(text), texts))


def _opencode(info: Record, parts: list[Record]) -> Iterator[Record]:
    if info.get("summary") is True:  # of a user's message, it is an object that lists diffs
        return
    for part in parts:
        if part.get("type") == "text" and not (part.get("synthetic") or part.get("ignored")):
            yield {"role": info["role"], "content": part.get("text")}
        elif part.get("type") == "tool":
            state, call_id = _object(part.get("state")), part.get("callID")
            yield _call(call_id, part.get("tool"), state.get("input"))
            if state.get("status") in ("completed", "error"):
                output = state.get("error") or state.get("output")
                yield _result(call_id, output, state["status"] == "error")


def _call(call_id: Any, name: Any, arguments: Any) -> Record:
    return {"type": "function_call", "call_id": call_id, "name": name or "", "input": arguments}


def _result(call_id: Any, output: Any, failed: bool) -> Record:
    return {"role": "tool", "call_id": call_id, "content": output, "is_error": failed}


def _texts(content: Any) -> list[str]:
    """The texts of Gemini's parts, without its thoughts."""
    parts = content if isinstance(content, list) else [content]
    blocks = [{"text": part} if isinstance(part, str) else _object(part) for part in parts]
    return [str(block.get("text") or "") for block in blocks if not block.get("thought")]


def _object(value: Any) -> Record:
    return value if isinstance(value, dict) else {}


def objects_in(value: Any) -> list[Record]:
    """The objects in a JSON list. Any other value has none."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
