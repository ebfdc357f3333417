"""Each provider's wire format against a mock, and commands against stand-in programs."""

import asyncio
import json
import os
import shlex
import subprocess
import sys
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import pytest
from provider_server import INPUT_TOKENS, OUTPUT_TOKENS, Calls, Raw, in_turn, provider_server
from support import posix_only, refused, run, run_json

from lorewell.models.dialogue import Message, Speaker, ToolSpec
from lorewell.models.language import open_provider
from lorewell.models.provider import NO_CAPTURE, Completion

SCHEMA = {
    "type": "object",
    "properties": {"colour": {"type": "string"}},
    "required": ["colour"],
    "additionalProperties": False,
}
GOOD = '{"colour": "เขียว"}'
# The name, the variable for the key, the path asked, and the header that carries the key.
SERVICES = {
    "anthropic": (
        "anthropic:claude-sonnet-5-5",
        "ANTHROPIC_API_KEY",
        "/v1/messages",
        "authorization",
    ),
    "openai": ("openai:gpt-6.1-sol", "OPENAI_API_KEY", "/v1/responses", "authorization"),
    "gemini": (
        "gemini:gemini-3.5-flash-lite",
        "GEMINI_API_KEY",
        "/v1beta/models/gemini-3.5-flash-lite:generateContent",
        "x-goog-api-key",
    ),
    "ollama": ("ollama:qwen3:4b", "OLLAMA_API_KEY", "/v1/chat/completions", "authorization"),
    "url": (None, "LOREWELL_PROVIDER_API_KEY", "/v1/chat/completions", "authorization"),
}
each_service = pytest.mark.parametrize("kind", SERVICES)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """No test has the developer's keys, and none really waits."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_", "GEMINI_", "GOOGLE_", "OLLAMA_", "CODEX_")):
            monkeypatch.delenv(name)
    asked = []
    monkeypatch.setattr("lorewell.models.services.sleep", asked.append)
    return asked


@pytest.fixture
def connect(monkeypatch):
    def to(kind, server):
        for variable in ("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "OLLAMA_BASE_URL"):
            monkeypatch.setenv(variable, server.url)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv(SERVICES[kind][1], f"key-for-{kind}")
        return open_provider(SERVICES[kind][0] or server.name)

    return to


def native_schema(body):
    return (
        body.get("response_format", {}).get("json_schema", {}).get("schema")
        or body.get("text", {}).get("format", {}).get("schema")
        or body.get("output_config", {}).get("format", {}).get("schema")
        or body.get("generationConfig", {}).get("responseJsonSchema")
    )


@each_service
def test_a_service_gets_the_prompt_the_schema_and_its_key(kind, connect):
    with provider_server(in_turn(GOOD)) as server:
        reply = connect(kind, server).ask("Which colour?", SCHEMA)
    assert reply == Completion(GOOD, INPUT_TOKENS, OUTPUT_TOKENS)
    (request,) = server.requests
    assert server.prompts == ["Which colour?"]
    assert request.path.partition("?")[0] == SERVICES[kind][2]
    assert request.headers[SERVICES[kind][3]].endswith(f"key-for-{kind}")
    assert native_schema(request.body)["required"] == ["colour"]
    assert request.body.get("store") is (False if kind == "openai" else None)
    assert ("JSON Schema" in json.dumps(request.body)) == (kind in ("ollama", "url"))


@each_service
def test_rate_limits_and_overloads_are_retried(kind, connect, waits):
    limited = Raw(429, {"error": {"message": "slow down"}}, {"Retry-After": "17"})
    with provider_server(in_turn(limited, Raw(503), Raw(529), GOOD)) as server:
        assert connect(kind, server).ask("?", SCHEMA).text == GOOD
    assert len(server.requests) == 4
    assert waits[0] == 17
    assert 0 < waits[1] < waits[2]


@pytest.mark.parametrize(("wait", "requests"), [("0", 6), ("3600", 1)])
def test_retries_end(wait, requests, connect):
    with provider_server(in_turn(Raw(429, {}, {"Retry-After": wait}))) as server:
        with refused("provider_error") as caught:
            connect("url", server).ask("?", SCHEMA)
        assert len(server.requests) == requests
    assert "429" in caught.value.message
    assert "Try again" in caught.value.hint


@each_service
def test_a_refused_schema_moves_into_the_prompt_for_good(kind, connect):
    with provider_server(in_turn(400, f"```json\n{GOOD}\n```")) as server:
        provider = connect(kind, server)
        assert [provider.ask("?", SCHEMA).text for _ in range(2)] == [GOOD, GOOD]
    assert [bool(native_schema(r.body)) for r in server.requests] == [True, False, False]
    assert "colour" in json.dumps(server.requests[1].body)


@each_service
@pytest.mark.parametrize(("status", "requests"), [(400, 2), (401, 1), (404, 1)])
def test_a_refusal_gives_the_cause_and_the_next_step(kind, status, requests, connect):
    said = {"error": {"code": status, "message": f"no luck with key-for-{kind}"}}
    with provider_server(in_turn(Raw(status, said))) as server, refused("provider_error") as caught:
        connect(kind, server).ask("?", SCHEMA)
    assert len(server.requests) == requests
    assert f"answered {status}: no luck with [key]." in caught.value.message
    assert (SERVICES[kind][1] if status == 401 else "model's name") in caught.value.hint


@each_service
@pytest.mark.parametrize("text", ['Well, {"colour": ', ""])
def test_malformed_text_is_returned(kind, text, connect):
    with provider_server(in_turn(text)) as server:
        assert connect(kind, server).ask("?", SCHEMA).text == text


@each_service
def test_a_server_that_is_something_else_or_gone(kind, connect):
    with provider_server(in_turn(Raw(200, "<html>", {"Content-Type": "text/html"}))) as server:
        provider = connect(kind, server)
        with refused("provider_error") as caught:
            provider.ask("?", SCHEMA)
        assert server.url in caught.value.hint
    with refused("provider_error") as caught:
        provider.ask("?", SCHEMA)
    assert "is running" in caught.value.hint


@each_service
def test_a_redirect_is_not_followed(kind, connect):
    with provider_server(in_turn(GOOD)) as other:
        moved = Raw(307, {}, {"Location": other.url + SERVICES[kind][2]})
        with provider_server(in_turn(moved)) as server, refused("provider_error"):
            connect(kind, server).ask("?", SCHEMA)
    assert not other.requests


@each_service
def test_tool_calls_and_their_results_travel_natively(kind, connect):
    tools = [ToolSpec("paint", "Paints.", SCHEMA)]
    calls = Calls([("paint", {"colour": "red"}), ("paint", {"colour": "blue"})])
    with provider_server(in_turn(calls, "Painted.")) as server:
        speaker, said = Speaker(connect(kind, server)), [Message("user", "Paint it.")]
        said.append(first := speaker.respond("Be brief.", said, tools))
        said += [Message("tool", f"coat {n}", [call]) for n, call in enumerate(first.calls)]
        assert speaker.respond("Be brief.", said, tools).text == "Painted."
    assert [json.loads(call.arguments)["colour"] for call in first.calls] == ["red", "blue"]
    sent = json.dumps(server.requests[1].body)
    assert all(part in sent for part in ("Be brief.", "Paints.", "coat 0", "coat 1"))


def test_anthropic_is_told_of_an_object_with_free_keys_in_words(connect):
    free = {"type": "object", "additionalProperties": {"type": "string"}}
    with provider_server(in_turn(GOOD)) as server:
        connect("anthropic", server).ask("?", {"type": "object", "properties": {"names": free}})
    assert not native_schema(server.requests[0].body)
    assert "names" in json.dumps(server.requests[0].body)


def test_another_server_learns_nothing_of_the_openai_account(monkeypatch):
    for variable in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(variable, "private")
    with provider_server(in_turn(GOOD)) as server:
        open_provider(server.name).ask("?", SCHEMA)
    assert "private" not in str(server.requests)
    assert "authorization" not in server.requests[0].headers


def test_asking_from_threads_and_from_an_event_loop():
    async def in_loop():
        return provider.ask("d", SCHEMA).text

    with provider_server(str.upper) as server, ThreadPoolExecutor(3) as pool:
        provider = open_provider(server.name)
        assert [*pool.map(lambda text: provider.ask(text, SCHEMA).text, "abc")] == [*"ABC"]
        assert asyncio.run(in_loop()) == "D"


def test_a_silent_server_is_given_up_on(monkeypatch):
    monkeypatch.setenv("LOREWELL_PROVIDER_TIMEOUT", "0.2")
    released = threading.Event()
    with provider_server(lambda prompt: released.wait() and GOOD) as server:
        with refused("provider_error") as caught:
            open_provider(server.name).ask("?", SCHEMA)
        released.set()
    assert "LOREWELL_PROVIDER_TIMEOUT" in caught.value.hint


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("gpt-5", "openai:MODEL"),
        ("openai:", "openai:MODEL"),
        ("http://127.0.0.1/v1", "#MODEL"),
        ("anthropic:some-model", "ANTHROPIC_API_KEY"),
        ("command:no-such-program", "PATH"),
        ("command:say 'unclosed", "quotes"),
    ],
)
def test_what_is_wrong_with_a_name_is_said_before_any_call(name, advice):
    with refused("provider_error") as caught:
        open_provider(name)
    assert advice in caught.value.hint


@pytest.mark.parametrize("missing", ["pydantic_ai", "openai"])
def test_a_missing_extra_is_named(missing):
    code = (
        f"import sys; sys.modules[{missing!r}] = None; from lorewell.cli.main import main; main()"
    )
    with provider_server(in_turn(GOOD)) as server:
        arguments = ["models", "provider", server.name, "--check", "--json"]
        done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True)
    assert json.loads(done.stdout)["error"]["code"] == "needs_llm_extra"


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Put a Python script on the PATH. The function returned gives what each of its runs saw."""
    folder, log = tmp_path / "bin", tmp_path / "runs.jsonl"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def install(name, code):
        (folder / name).write_text(
            f"#!{sys.executable}\nimport json, os, sys\n"
            "arguments, prompt = sys.argv[1:], sys.stdin.read()\n"
            "seen = dict(arguments=arguments, prompt=prompt, cwd=os.getcwd(), files=os.listdir())\n"
            f"seen['quiet'] = os.environ.get({NO_CAPTURE!r})\n"
            f"print(json.dumps(seen), file=open({str(log)!r}, 'a'), flush=True)\n{code}\n"
        )
        (folder / name).chmod(0o755)
        return lambda: [json.loads(line) for line in log.read_text().splitlines()]

    return install


@posix_only
def test_a_command_runs_in_an_empty_folder_and_through_no_shell(program):
    runs = program("oracle", "print('not JSON')")
    reply = open_provider("command:oracle 'two words' $HOME ; *").ask("Which colour?", SCHEMA)
    assert reply.text == "not JSON"
    assert reply.input_tokens > reply.output_tokens > 0
    (seen,) = runs()
    assert seen["arguments"] == ["two words", "$HOME", ";", "*"]
    assert seen["prompt"].startswith("Which colour?")
    assert '"required":["colour"]' in seen["prompt"]
    assert (seen["files"], seen["quiet"]) == ([], "1")
    assert not Path(seen["cwd"]).exists()


@posix_only
def test_a_failing_command_is_quoted(program):
    program("oracle", "sys.exit('out of credit')")
    with refused("provider_error") as caught:
        open_provider("command:oracle").ask("?", SCHEMA)
    assert caught.value.message == "oracle failed with status 1: out of credit."


def test_a_command_that_hangs_is_stopped(monkeypatch):
    monkeypatch.setenv("LOREWELL_PROVIDER_TIMEOUT", "0.2")
    line = shlex.join([sys.executable, "-c", "import time; time.sleep(3600)"])
    with refused("provider_error") as caught:
        open_provider(f"command:{line}").ask("?", SCHEMA)
    assert "no answer" in caught.value.message


@posix_only
def test_claude_runs_without_tools_or_a_saved_session(program):
    usage = {"input_tokens": 3, "cache_read_input_tokens": 20, "output_tokens": 5}
    result = {"type": "result", "result": "", "structured_output": json.loads(GOOD), "usage": usage}
    runs = program("claude", f"print(json.dumps({result!a}))")
    assert open_provider("claude:haiku").ask("Which colour?", SCHEMA) == Completion(GOOD, 23, 5)
    arguments = runs()[0]["arguments"]
    assert arguments[arguments.index("--tools") + 1] == ""
    assert json.loads(arguments[arguments.index("--json-schema") + 1]) == SCHEMA
    wanted = {"-p", "--strict-mcp-config", "--no-session-persistence", "--model=haiku"}
    assert wanted <= {*arguments}


@posix_only
def test_claude_that_is_logged_out(program):
    program("claude", "print(json.dumps(dict(type='result', is_error=True, result='Log in')))")
    with refused("provider_error") as caught:
        open_provider("claude").ask("?", SCHEMA)
    assert caught.value.message == "claude failed: Log in."


@posix_only
def test_codex_runs_without_tools_and_falls_back_from_a_refused_schema(program):
    runs = program(
        "codex",
        f"""
if arguments == ['features', 'list']:
    sys.exit(print('shell_tool  stable  true'))
if '--output-schema' in arguments:
    assert json.load(open(arguments[-1]))['required'] == ['colour']
    print(json.dumps(dict(type='turn.failed', error=dict(message='invalid schema'))))
    sys.exit(1)
for text in ('Let me see.', {GOOD!a}):
    print(json.dumps(dict(type='item.completed', item=dict(type='agent_message', text=text))))
print(json.dumps(dict(type='turn.completed', usage=dict(input_tokens=9, output_tokens=4))))""",
    )
    provider = open_provider("codex")
    assert [provider.ask("?", SCHEMA) for _ in range(2)] == [Completion(GOOD, 9, 4)] * 2
    assert ["colour" in seen["prompt"] for seen in runs()[1:]] == [False, True, True]
    wanted = {"exec", "--ephemeral", "--ignore-user-config", "--disable=shell_tool"}
    assert all(wanted <= {*seen["arguments"]} for seen in runs()[1:])
    assert "--disable=apps" not in runs()[1]["arguments"]


@posix_only
def test_codex_keeps_the_users_model_provider_and_nothing_else(program, monkeypatch, tmp_path):
    runs = program(
        "codex",
        """
if arguments == ['features', 'list']:
    sys.exit(print('shell_tool  stable  true'))
said = json.dumps({k: v for k, v in os.environ.items() if k.startswith('LOREWELL_CODEX')})
print(json.dumps(dict(type='item.completed', item=dict(type='agent_message', text=said))))
print(json.dumps(dict(type='turn.completed')))""",
    )
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    (tmp_path / "config.toml").write_text(
        'model = "mine"\nmodel_provider = "my.azure"\nnotify = ["say"]\n'
        '[mcp_servers.lorewell]\ncommand = "lorewell"\n'
        '[model_providers.unused]\nbase_url = "http://127.0.0.1:2"\n'
        '[model_providers."my.azure"]\nbase_url = "http://127.0.0.1:1"\n'
        'experimental_bearer_token = "hush"\nhttp_headers = {api-key = "hush too"}\n'
    )
    environment = json.loads(open_provider("codex").ask("?", SCHEMA).text)
    arguments = runs()[-1]["arguments"]
    assert "--ignore-user-config" in arguments and "hush" not in " ".join(arguments)
    given = [value for flag, value in pairwise(arguments) if flag == "-c"]
    settings = tomllib.loads("\n".join(each for each in given if "web_search" not in each))
    assert settings.keys() == {"agents", "model", "model_provider", "model_providers"}
    assert (settings["model"], [*settings["model_providers"]]) == ("mine", ["my.azure"])
    provider = settings["model_providers"][settings["model_provider"]]
    assert provider["base_url"] == "http://127.0.0.1:1"
    assert environment[provider["env_key"]] == "hush"
    assert environment[provider["env_http_headers"]["api-key"]] == "hush too"
    (tmp_path / "config.toml").write_text('model_provider = "my')
    with refused("provider_error"):
        open_provider("codex")


def test_choosing_showing_and_checking_the_provider(workspace):
    assert "no provider" in run("models", "provider").stdout
    assert run_json("models", "provider", "gpt-5", status=1)["error"]["code"] == "provider_error"
    with provider_server(in_turn(401, {"ready": True})) as server:
        run_json("models", "provider", server.name, "--check", status=1)
        assert workspace.settings()["provider"] == "none"
        checked = run_json("models", "provider", server.name, "--check")
    assert json.loads(checked["reply"]["text"]) == {"ready": True}
    assert f"* {server.name}  (provider)" in run("models").stdout
    assert workspace.models.use_provider("claude", project=True).source == "project"
    assert "overrides this with claude" in run("models", "provider", "none").stderr
    assert run_json("models")["provider"] == "claude"
