import io
import json
import re
from pathlib import Path

import pytest
from support import ids, refused, snapshot

from lorewell.sources import transcripts

KEY = "sk-" + "Zq81" * 10
ASK, ANSWER = f"Why is the vent stuck? My key is {KEY}", "The hinge is frozen."
CALL = {"id": "c1", "name": "read"}


def text(words, kind="text"):
    return {"type": kind, "text": words}


def claude(role, content, **more):
    return {"type": role, "sessionId": "s", "message": {"role": role, "content": content}, **more}


def codex(**payload):
    return {"type": "response_item", "payload": payload}


def pi(node, parent, role, content, **more):
    message = {"role": role, "content": content, **more}
    return {"type": "message", "id": node, "parentId": parent, "message": message}


USE = {"type": "tool_use", **CALL, "input": {"path": "vent"}}
RESULT = {"type": "tool_result", "tool_use_id": "c1", "content": [text("ice")]}
FORMATS = {
    "claude-code": [
        claude("user", f"<system-reminder>injected</system-reminder>{ASK}", uuid="1"),
        claude("assistant", [{"type": "thinking", "thinking": "hm"}, USE], uuid="2"),
        claude("user", "a helper's prompt", uuid="9", isSidechain=True),
        claude("user", [RESULT], uuid="3"),
        claude("assistant", [text(ANSWER)], uuid="4"),
    ],
    "codex": [
        {"type": "session_meta", "payload": {"id": "s"}},
        codex(
            type="message",
            role="user",
            content=[text("<environment_context>x</environment_context>", "input_text")],
        ),
        codex(type="message", role="user", content=[text(ASK, "input_text")]),
        {"type": "event_msg", "payload": {"type": "user_message", "message": ASK}},
        codex(type="function_call", name="read", call_id="c1", arguments='{"path": "vent"}'),
        codex(type="function_call_output", call_id="c1", output="ice"),
        codex(type="message", role="assistant", content=[text(ANSWER, "output_text")]),
    ],
    "pi": [
        {"type": "session", "id": "s"},
        pi("1", None, "user", ASK),
        pi("2", "1", "assistant", [{"type": "toolCall", **CALL, "arguments": {"path": "vent"}}]),
        pi("3", "2", "toolResult", [text("ice")], toolCallId="c1"),
        pi("4", "3", "assistant", [text("An abandoned branch.")]),
        pi("5", "3", "assistant", [text(ANSWER)]),
    ],
    "thclaws": [
        {"type": "header", "id": "s"},
        {"type": "user", "content": [text(ASK)]},
        {"type": "assistant", "content": [USE]},
        {"type": "user", "content": [RESULT]},
        {"type": "compaction", "messages": [{"role": "user", "content": "a summary"}]},
        {"type": "assistant", "content": [text(ANSWER)]},
    ],
    "json": [
        {"role": "system", "content": "rules"},
        {"role": "user", "content": ASK},
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [
                {"id": "c1", "function": {"name": "read", "arguments": '{"path": "vent"}'}}
            ],
        },
        {"role": "tool", "tool_call_id": "c1", "content": "ice"},
        {"role": "assistant", "content": ANSWER},
    ],
}


def lines(name):
    return "".join(json.dumps(record) + "\n" for record in FORMATS[name]) + '{"type": "user", "torn'


def open_conversation(name):
    folder = Path.home() / ".claude/projects" / re.sub(r"\W|_", "-", str(Path.cwd()))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.jsonl").write_text(lines("claude-code").replace("hinge", name))


@pytest.fixture(autouse=True)
def no_host(monkeypatch):
    for name in (
        "CLAUDE_CODE_SESSION_ID",
        "CLAUDE_SESSION_ID",
        "CODEX_THREAD_ID",
        "GEMINI_SESSION_ID",
        "GEMINI_CLI_HOME",
        "PI_SESSION_ID",
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
    ):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", [*FORMATS, "array"])
def test_every_format_reads_into_one_form(name, encoding):
    saved = json.dumps({"messages": FORMATS["json"]}, indent=2) if name == "array" else lines(name)
    talk = transcripts.parse(io.BytesIO(saved.encode(encoding)))
    assert [(step.role, step.text) for step in talk.steps] == [
        ("user", ASK.replace(KEY, "[REDACTED]")),
        ("call", '{"path": "vent"}'),
        ("result", "ice"),
        ("assistant", ANSWER),
    ]


def test_a_transcript_is_stored_without_its_secrets(base):
    Path("t.jsonl").write_text(lines("codex"))
    assert ANSWER in base.read(base.ingest("t.jsonl").source).body
    stored = [
        path.encode() + (data or b"")
        for path, data in snapshot(base.path, without=(".git",)).items()
    ]
    assert not any(KEY[3:20].lower().encode() in item.lower() for item in stored)


@pytest.mark.parametrize("at", [0, 2])
def test_damaged_lines_are_reported_and_blank_ones_are_not(base, at):
    *whole, torn = lines("claude-code").split("\n")
    Path("whole.jsonl").write_text("\n\n".join([*whole, ""]))
    assert base.ingest("whole.jsonl").notes == []
    saved = "\n".join([*whole[:at], torn, *whole[at:], torn])
    Path("torn.jsonl").write_text(saved.replace("hinge", "latch"))
    ingested = base.ingest("torn.jsonl")
    assert "2 lines" in ingested.notes[0]
    assert base.read(ingested.source).meta["damaged_lines"] == 2


def test_the_current_conversation_is_the_callers_own_or_a_question(base, monkeypatch):
    with refused("not_found"):
        base.ingest("$")
    open_conversation("first-one")
    assert "first-one" in base.read(base.file_answer("Vent").id).body
    open_conversation("second-one")
    with refused("ambiguous_conversation"):
        base.ingest("$")
    assert "second-one" in base.read(base.ingest("second-one").source).body
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "first-one")
    assert "first-one" in base.read(base.ingest("$").source).body


def test_trajectories_are_opt_in_and_pending_until_distilled(base, workspace):
    open_conversation("the-hinge")
    with refused("refused"):
        base.capture_trajectory("Free a vent")
    workspace.configure("trajectories", "on")
    result = base.capture_trajectory("Free a vent")
    assert '1. read {"path": "vent"} → ice' in base.read(result.source).body
    (packet,) = Path(result.path).with_suffix("").iterdir()
    assert len(json.loads(packet.read_text())["steps"]) == 4
    assert ids(base.sources(pending=True, type="trajectory")) == [result.source]
    base.ensure("skill", "Thaw a vent", f"Warm the hinge. From [[{result.source}]].")
    assert not base.sources(pending=True)
    assert ids(workspace.recall("thaw a vent", type=["skill", "case"]).hits) == [
        "skills/thaw-a-vent"
    ]


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    ("key", "first", "last"),
    [
        ("timestamp", "2025-03-03T09:00:00.000Z", "2025-03-05T01:00:00+02:00"),
        ("timestamp", 1740992400000, 1741129200000),
        ("created_at", 1740992400, "1741129200.5"),
    ],
)
def test_a_conversation_has_its_own_dates(base, name, key, first, last):
    *early, final = FORMATS[name]
    records = [*(record | {key: first} for record in early), final | {key: last}]
    Path("talk.jsonl").write_text("\n".join(map(json.dumps, records)))
    stored = base.ingest("talk.jsonl")
    meta = base.read(stored.source).meta
    assert [str(meta[key]) for key in ("date", "started", "ended")] == [
        *("2025-03-04", "2025-03-03T09:00:00Z", "2025-03-04T23:00:00Z")
    ]
    assert str(base.read(stored.id).meta["updated"]) == "2025-03-04"


@pytest.mark.parametrize(
    "time", [None, True, "soon", 7, 1e300, "2999-01-01", "0001-01-01T00:00+09"]
)
def test_a_conversation_with_no_credible_time_has_no_date(base, set_day, time):
    set_day("2026-05-11")
    Path("talk.jsonl").write_text(json.dumps(claude("user", "Hello.", timestamp=time)))
    meta = base.read(base.ingest("talk.jsonl").source).meta
    date = "2026-05-11" if time == "2999-01-01" else None  # a clock that is ahead counts as now
    assert (meta.get("date"), meta["captured"]) == (date, "2026-05-11")
