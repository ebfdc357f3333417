"""Chat, as a real process that is piped what a person would type."""

import json
import shlex
import sys

import pytest
from provider_server import Calls, in_turn, provider_server
from support import file_of, refused, run, run_json, snapshot, text_of

from lorewell.chat.conversation import MOST_STEPS, Conversation
from lorewell.cli import slash
from lorewell.cli.main import cli
from lorewell.mcp.kits import TOOLS


@pytest.fixture
def notes(base, workspace, monkeypatch):
    monkeypatch.setenv("LOREWELL_EMBEDDER", "none")
    base.write("frost", "# Frost\n\nCover the seedlings below two degrees.\n")
    workspace.use("notes")
    return base


def writing(page):
    return "write", {"base": "notes", "id": page, "content": f"# {page}\n\nAbout {page}.\n"}


def typed(*lines):
    return "".join(f"{line}\n" for line in lines)


def test_the_model_has_the_context_and_the_tools_and_reads_unasked(notes):
    reading = Calls([("read", {"base": "notes", "id": "frost"})])
    with provider_server(in_turn(reading, "Below two degrees.", "Gladly.")) as server:
        done = run("chat", "--model", server.name, stdin=typed("When?", "Thanks\\", "a lot"))
    assert done.stdout == "Below two degrees.\nGladly.\n"
    assert "Allow" not in done.stderr
    first, _, last = (request.body for request in server.requests)
    assert run("context").stdout.strip() in first["messages"][0]["content"]
    assert [tool["function"]["name"] for tool in first["tools"]] == [tool.name for tool in TOOLS]
    assert "Cover the seedlings" in server.prompts[1]
    said = [message["content"] for message in last["messages"] if message["role"] == "user"]
    assert said == ["When?", "Thanks\na lot"]


def test_each_write_is_asked_for_and_all_are_one_run(notes):
    before = snapshot(notes.path)
    calls = Calls([writing("pump"), writing("hose"), writing("valve")])
    lines = typed("Write.", "y", "no", "YES", "/kms file-answer notes Tom's recap", "/quit", "More")
    with provider_server(in_turn(calls, "Two are written.")) as server:
        done = run("chat", "--model", server.name, stdin=lines)
    assert len(server.requests) == 2
    assert "About hose." in done.stderr
    assert "declined" in json.dumps(server.requests[1].body)
    assert {page.title for page in notes.pages()} == {"Frost", "pump", "valve", "Tom's recap"}
    (name,) = {op.run for op in notes.history()[:3]}
    assert f"run {name}" in done.stdout
    notes.undo(name)
    assert snapshot(notes.path) == before


@pytest.mark.parametrize("options", [(), ("--yes",)])
def test_with_nobody_to_ask_only_yes_allows_a_write(notes, options):
    with provider_server(in_turn(Calls([writing("pump")]), "Done.")) as server:
        result = run_json("chat", "--model", server.name, *options, stdin="Write.\n")
    assert file_of(notes, "pump").exists() == bool(result["run"]) == bool(options)
    assert result["messages"][-1] == {"role": "assistant", "content": "Done."}


def test_bad_calls_and_failures_leave_the_chat_going(notes, workspace):
    workspace.new("private")
    elsewhere = ("read", {"base": "private", "id": "x"})
    calls = Calls([("shell", {}), ("read", "{oops"), ("write", {}), elsewhere])
    with provider_server(in_turn(401, calls, "Sorry.")) as server:
        done = run("chat", "notes", "--model", server.name, stdin=typed("Lost", "Again"))
    assert "answered 401" in done.stderr
    assert done.stdout == "Sorry.\n"
    _, asked, _, *results = server.requests[-1].body["messages"]
    assert asked["content"] == "Again"
    codes = [json.loads(result["content"])["error"]["code"] for result in results]
    assert codes == ["unknown_tool", "invalid_arguments", "invalid_arguments", "base_not_found"]


def test_a_command_provider_uses_tools_through_json(notes, tmp_path):
    name, arguments = writing("pump")
    calling = json.dumps({"calls": [{"name": name, "arguments": json.dumps(arguments)}], "say": ""})
    (tmp_path / "model.py").write_text(
        "import sys\nprompt = sys.stdin.buffer.read()\nassert b'frost' in prompt\n"
        f"print('Saved, in plain words.' if b'tool_call_id' in prompt else {calling!r})\n"
    )
    model = "command:" + shlex.join([sys.executable, str(tmp_path / "model.py")])
    done = run("chat", "--model", model, stdin=typed("Write.", "y"))
    assert done.stdout.startswith("Saved, in plain words.\n")
    assert "About pump." in text_of(notes, "pump")


def test_a_server_that_refuses_tools_is_asked_for_json(notes):
    with provider_server(in_turn(400, {"calls": [], "say": "Hello."})) as server:
        done = run("chat", "--model", server.name, stdin=typed("Hi", "Hi"))
    assert done.stdout == "Hello.\nHello.\n"
    assert ["tools" in request.body for request in server.requests] == [True, False, False]


def test_endless_and_interrupted_turns_leave_a_history_that_can_go_on(notes, monkeypatch):
    def interrupt(tool):
        raise KeyboardInterrupt

    answers = [Calls([("context", {}), writing("pump")]), Calls([("context", {})])]
    with provider_server(in_turn(*answers)) as server, Conversation([], interrupt) as talk:
        monkeypatch.setenv("LOREWELL_PROVIDER", server.name)
        with pytest.raises(KeyboardInterrupt):
            list(talk.say("Write."))
        assert [message.role for message in talk.messages] == ["user", "assistant", "tool", "tool"]
        with refused("limit_exceeded"):
            list(talk.say("Look."))
    assert len(server.requests) == 1 + MOST_STEPS


def test_old_turns_drop_out_of_a_long_chat(notes, monkeypatch):
    with provider_server(in_turn("Noted.")) as server, Conversation([], bool) as talk:
        monkeypatch.setenv("LOREWELL_PROVIDER", server.name)
        for letter in "abc":
            list(talk.say(letter * 80_000))
    sent = server.requests[-1].body["messages"][1:]
    assert [message["content"][0] for message in sent] == ["b", "N", "c"]


def test_slash_commands_need_no_provider(notes, tmp_path):
    (tmp_path / "my notes.md").write_text("The pump runs at dawn.\n")
    lines = typed(
        *("/help", "Hello?", "/kms new spare", "/kms", "/kms frobnicate", "/kms show"),
        f'/kms add notes "{tmp_path / "my notes.md"}" as pump',
        *("/kms ingest notes -", "/kms search notes --pattern ^Cover the", "/kms doctor spare"),
        *("/kms delete spare", "/kms rm spare --force"),
    )
    done = run("chat", stdin=lines)
    for part in (
        "/agent cancel",
        "* notes",
        "sources/pump",
        "No findings",
        "dry run",
        "Moved spare",
    ):
        assert part in done.stdout
    assert ":Cover the seedlings" in done.stdout
    for part in ("lorewell models provider", "/kms frobnicate", "Missing argument"):
        assert part in done.stderr


def test_the_dollar_is_this_conversation(notes):
    with provider_server(in_turn("Bleed the pump in spring.")) as server:
        lines = typed(
            "What of the pump?", "/kms file notes advice", "/kms ingest notes $ as talk", "/agents"
        )
        done = run("chat", "--model", server.name, stdin=lines)
    assert "What of the pump?" in notes.read("sources/talk").body
    assert "Bleed the pump" in server.prompts[1]  # the job that writes it up has the chat's model
    assert "summarize-" in done.stdout
    assert "Bleed the pump in spring." in text_of(notes, "advice")


@pytest.mark.parametrize(
    ("line", "arguments"),
    [
        ("/kms", ["list"]),
        ("/kms link --apply", ["autolink", "--apply"]),
        ("/kms wrap-up notes --fix", ["wrap-up", "notes", "--fix", "--llm"]),
        (r"/kms ingest as C:\Tom's.md as as", ["ingest", "as", r"C:\Tom's.md", "--as", "as"]),
        (
            '/kms search * "two  words" --limit 3',
            ["search", "--limit", "3", "--", "*", '"two  words"'],
        ),
        (
            "/kms capture notes - Tom's \"odd  quote\n--force, and --apply",
            ["dump", "--apply", "--", "notes", "- Tom's \"odd  quote\n--force, and --apply"],
        ),
        ("/kms redteam notes we can't", ["challenge", "--", "notes", "we can't"]),
        ("/kms resolve notes --apply", ["reconcile", "--apply", "--", "notes"]),
        (
            "/kms resolve notes the pump --apply",
            ["reconcile", "--apply", "--", "notes", "the pump"],
        ),
        ("/dream", ["dream", "--apply", "--background", "--"]),
        ("/dream --all 'a b'", ["dream", "--apply", "--background", "--all", "--", "a b"]),
        ("/agents", ["jobs", "list"]),
        ("/agent cancel r-1", ["jobs", "cancel", "r-1"]),
    ],
)
def test_slash_commands_become_command_lines(line, arguments):
    assert slash.translate(line, cli, has_provider=True) == arguments
    cli.commands[arguments[0]].make_context(arguments[0], arguments[1:])  # it takes them
