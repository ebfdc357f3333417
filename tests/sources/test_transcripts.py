"""What was said, in the shapes that the hosts write. Capture and recall must read it alike."""

import html
import json
from pathlib import Path

import pytest
from support import put, run

from lorewell.sources import current_transcript, transcripts

ASK, LATE, DONE = "Fix the vent.", "Use brass, not steel.", "The vent has a brass hinge."
KNOWN = "Hinges & latches are oiled every spring."
OURS = f"<lorewell-context>\n- [[oil]] {KNOWN}\n</lorewell-context>"
HOOKED = f"<hook_context>{html.escape(OURS)}</hook_context>"
TIME, MILLISECONDS = "2025-03-03T09:00:00.000Z", 1740992400000


def claude(role, content, **more):
    return {"type": role, "sessionId": "s", "message": {"role": role, "content": content}, **more}


def queued(prompt, mode):
    attachment = {"type": "queued_command", "prompt": prompt, "commandMode": mode}
    return {"type": "attachment", "attachment": attachment}


def codex(role, *texts, kinds=None, **more):
    content = [{"type": "input_text", "text": text} for text in texts]
    about = {"internal_chat_message_metadata_passthrough": {"content_item_kinds": kinds}}
    return item(type="message", role=role, content=content, **about) | more


def item(**payload):
    return {"type": "response_item", "payload": payload}


def inner(kind, **details):
    done = {"type": kind, "id": f"exec-{kind}", "status": "completed", **details}
    return {"type": "event_msg", "payload": {"type": "item_completed", "item": done}}


def gemini(name, kind, *parts, **more):
    content = [{"text": part} if isinstance(part, str) else part for part in parts]
    return {"id": name, "type": kind, "content": content, **more}


def pi(name, parent, role, content, **more):
    message = {"role": role, "content": content, **more}
    return {"type": "message", "id": name, "parentId": parent, "message": message}


def opencode(role, *parts, **info):
    info = {"role": role, "sessionID": "s", "time": {"created": MILLISECONDS}, **info}
    parts = [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]
    return {"info": info, "parts": parts}


SAVED = {"$set": {"lastUpdated": TIME}}
READ = {"id": "c", "name": "read", "args": {"path": "vent"}}
REPLY = {"functionResponse": {"id": "c", "response": {"output": f"ice{HOOKED}"}}}
STATE = {"status": "completed", "input": {"path": "vent"}, "output": f"ice{OURS}"}
HOSTS = {
    "claude-code": [
        {
            "type": "attachment",
            "attachment": {"type": "hook_context", "content": [OURS]},
        },
        claude("user", f"<ide_opened_file>a.py</ide_opened_file>{ASK}"),
        {"type": "api-request-blob", "message": {"role": "user", "content": ASK}},
        claude("assistant", [{"type": "tool_use", "id": "c", "input": {"path": "vent"}}]),
        claude("user", [{"type": "tool_result", "tool_use_id": "c", "content": "ice"}]),
        {"type": "queue-operation", "operation": "enqueue", "content": LATE},
        queued("A build ended.", "task-notification"),
        queued([{"type": "text", "text": LATE}], "prompt"),
        *[{"type": "last-prompt"}] * 200,
        claude("user", "A summary.", isCompactSummary=True),
        claude("user", "<command-name>/model</command-name>\n<command-args>x</command-args>"),
        claude("user", "<local-command-stdout>Set.</local-command-stdout>"),
        claude("user", "<task-notification>Done.</task-notification>"),
        claude("user", "[Request interrupted by user]"),
        claude("assistant", f"{KNOWN} {DONE}"),
    ],
    "codex": [
        {"type": "session_meta", "payload": {"id": "s"}},
        codex("user", "# AGENTS.md instructions for /p\n\n<INSTRUCTIONS>\nTabs.\n</INSTRUCTIONS>"),
        codex("user", "A new kind of notice.", ASK, kinds=["goals.reminder", "user.text"]),
        codex("developer", OURS),
        item(type="custom_tool_call", name="exec", call_id="c", input="await tools.mcp__f__read()"),
        inner("McpToolCall", arguments={"path": "vent"}, result={"content": [{"text": "ice"}]}),
        item(type="custom_tool_call_output", call_id="c", output="Script completed"),
        codex("user", "<turn_aborted>Stopped.</turn_aborted>"),
        codex("user", f"# Context from my IDE setup:\n\na.py\n\n## My request for Codex:\n{LATE}"),
        codex("assistant", "A summary.", metadata={"compaction_output": True}),
        codex("assistant", f"{KNOWN} {DONE}"),
    ],
    "gemini": [
        {"sessionId": "s", "projectHash": "h"},
        gemini("0", "user", "<session_context>Tabs.</session_context>"),
        gemini("1", "user", f"{HOOKED}\n\n{ASK}", "\n--- Content from referenced files ---", "x"),
        SAVED,
        gemini("2", "gemini", toolCalls=[READ]),
        gemini("2", "gemini", toolCalls=[READ | {"result": [REPLY], "status": "success"}]),
        gemini("3", "user", f"User steering update:\n<user_input>{LATE}</user_input>\nx", REPLY),
        gemini("4", "user", "A wrong turn."),
        gemini("5", "gemini", "A wrong answer."),
        {"$rewindTo": "4"},
        gemini("6", "user") | {"content": "/compress"},
        gemini("7", "info", "Compressed."),
        SAVED,
        gemini("8", "user", "A summary."),
        gemini("9", "gemini", "Got it."),
        gemini("10", "user", ASK),
        {"$patch": {"removeIds": ["1", "2", "3"]}},
        gemini("11", "gemini", {"text": "hm", "thought": True}, f"{KNOWN} {DONE}"),
    ],
    "pi": [
        {"type": "session", "id": "s"},
        pi("1", None, "user", f'<file name="/p/a.py">\nx\n</file>\n{ASK}'),
        pi("2", "1", "assistant", [{"type": "toolCall", "id": "c", "arguments": {"path": "vent"}}]),
        pi("3", "2", "toolResult", "ice", toolCallId="c"),
        pi("4", "3", "user", "A wrong turn."),
        pi("5", "3", "user", [{"type": "image", "data": "A" * 200_000}]),
        pi("6", "5", "user", f'<skill name="a" location="/a">\nx\n</skill>\n\n{LATE}'),
        {"type": "custom_message", "customType": "lorewell", "content": KNOWN}
        | {"id": "7", "parentId": "6"},
        {"type": "compaction", "id": "8", "parentId": "7", "summary": "A summary."},
        pi("9", "8", "assistant", f"{KNOWN} {DONE}"),
    ],
    "opencode": [
        opencode("user", {"type": "text", "text": OURS, "synthetic": True}, ASK, summary={"a": 1}),
        opencode("assistant", {"type": "tool", "tool": "read", "callID": "c", "state": STATE}),
        opencode("user", {"type": "compaction"}),
        opencode("assistant", "A summary.", summary=True),
        opencode("user", {"type": "text", "text": "Continue.", "synthetic": True}),
        opencode("user", LATE),
        opencode("assistant", {"type": "reasoning", "text": "hm"}, f"{KNOWN} {DONE}"),
        opencode("user", "A wrong turn.", id="undone"),
    ],
}


def saved(records, file=Path("talk.jsonl")):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(record | {"timestamp": TIME}) + "\n" for record in records))
    return file


def exported(indent):
    info = {"id": "s", "title": "Vent", "revert": {"messageID": "undone"}}
    file = Path("talk.json")
    file.write_text(json.dumps({"info": info, "messages": HOSTS["opencode"]}, indent=indent))
    return file


def read(file):
    return current_transcript.load_conversation(str(file), Path.cwd())[0]


def said(steps):
    return [(step.role, step.text) for step in steps]


@pytest.mark.parametrize("host", [*HOSTS, "opencode on one line"])
def test_both_readers_find_what_was_said(host):
    is_export = host.startswith("opencode")
    file = exported(2 if host in HOSTS else None) if is_export else saved(HOSTS[host])
    talk = read(file)
    before = [("user", ASK), ("call", '{"path": "vent"}'), ("result", "ice"), ("user", LATE)]
    assert said(talk.steps) == [*before, ("assistant", DONE)]
    assert (talk.format, talk.id, talk.damaged_lines) == (host.split()[0], "s", 0)
    assert talk.started == talk.ended == "2025-03-03T09:00:00Z"
    last = transcripts.last_steps(file)
    assert said(last) == [*before, ("assistant", f"{KNOWN} {DONE}")]
    assert last[-1].at == talk.ended


def test_an_opencode_export_is_ingested_as_a_conversation(base):
    source = base.read(base.ingest(str(exported(2))).source)
    assert LATE in source.body and "oiled" not in source.body
    assert str(source.meta["date"]) == "2025-03-03"


def test_a_command_keeps_its_prompt():
    text = "<command-message>note</command-message>\n<command-name>/note</command-name>\n"
    talk = read(saved([claude("user", f"{text}<command-args>{LATE}</command-args>")]))
    assert said(talk.steps) == [("user", f"/note {LATE}")]


@pytest.mark.parametrize(
    "text",
    [
        "Why does <hook_context> appear in my prompts?",
        "# AGENTS.md instructions are ignored. Why?",
        "From now on:\n- [[oil]] is the page to read",
        "/etc/hosts is wrong.",
    ],
)
def test_words_that_resemble_a_notice_are_kept(text):
    records = [claude("user", text), gemini("1", "user") | {"content": text}]
    assert said(read(saved(records)).steps) == [("user", text)] * 2


@pytest.mark.parametrize("escape", [str, html.escape])
@pytest.mark.parametrize("command", [("recall", "hinges", "latches"), ("context",)])
def test_our_own_pasted_output_is_not_the_users(base, workspace, command, escape):
    put(base, "oil", f"{KNOWN}\n\nUse the small can on the hinges.\n")
    base.learn("Always wipe the hinges and latches first.", type="policy")
    workspace.use(base.name)
    printed = run(*command).stdout
    assert KNOWN in printed
    records = [claude("user", f"{escape(printed)}\n{ASK}"), claude("assistant", f"{KNOWN} {DONE}")]
    assert said(read(saved(records)).steps) == [("user", ASK), ("assistant", DONE)]


def test_a_codex_script_gives_way_to_its_calls_or_is_named_after_them():
    script = "// First see what is known about all of this.\nawait tools.mcp__lorewell__search({})"
    records = [
        codex("user", ASK),
        item(type="custom_tool_call", name="exec", call_id="a", input=script),
        item(type="custom_tool_call_output", call_id="a", output=KNOWN),
        item(type="custom_tool_call", name="exec", call_id="b", input="await tools[name]()"),
        inner("CommandExecution", command=["sh", "-lc", "make"], exit_code=2),
        inner("FileChange", changes={"/p/a.py": {"type": "add"}}),
        item(type="custom_tool_call_output", call_id="b", output="Script completed"),
    ]
    steps = read(saved([HOSTS["codex"][0], *records])).steps
    calls, results = steps[1::2], steps[2::2]
    assert [call.tool for call in calls] == ["mcp__lorewell__search", "exec_command", "apply_patch"]
    assert calls[1].text == '{"command": "make"}' and '"path": "/p/a.py"' in calls[2].text
    assert [result.is_error for result in results] == [False, True, False]
    assert results[0].text == "(from the knowledge base)"


def test_geminis_conversations_are_found_by_folder_and_by_id(monkeypatch, tmp_path):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path))
    folder = tmp_path / ".gemini/tmp/project"
    file = saved(HOSTS["gemini"], folder / "chats/session-2025-03-03T09-00-1234abcd.jsonl")
    (folder / ".project_root").write_text(str(Path.cwd()))
    assert current_transcript.transcripts_of(Path.cwd()) == [file]
    assert current_transcript.transcripts_of(tmp_path / "elsewhere") == []
    assert (
        current_transcript.find_transcript("1234abcd-0000-4000-8000-000000000000", Path.cwd())
        == file
    )


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("odd", [None, 7, "x", [[], 7], {"a": None}])
def test_a_value_of_the_wrong_type_breaks_neither_reader(host, odd):
    def variants(value):
        yield odd
        if isinstance(value, dict):
            yield from (value | {key: new} for key in value for new in variants(value[key]))
        elif isinstance(value, list):
            yield from ([new] for each in value for new in variants(each))

    records = [new for record in HOSTS[host] if len(str(record)) < 9999 for new in variants(record)]
    file = Path("odd.jsonl")
    file.write_text(
        "\n".join(map(json.dumps, [*records, claude("user", ASK), pi("z", 0, "user", ASK)]))
    )
    assert ("user", ASK) in said(read(file).steps)
    assert ("user", ASK) in said(transcripts.last_steps(file))
