"""What `lorewell mcp` answers before it has loaded, and how the real server takes over."""

import json
import os
import runpy
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from hosting import HELLO, ask
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS
from support import LOREWELL, WARM_PYTHON, posix_only, run

from lorewell.mcp import greetings
from lorewell.mcp.kits import PROFILES

pytestmark = pytest.mark.slow
LISTS = ("tools/list", "prompts/list", "resources/templates/list", "ping")
# The real server can't take over until the file `go` exists.
HELD_BACK = """
import os, time
import lorewell.__main__, lorewell.mcp.greeter as greeter
def retire(self, retire=greeter.Greeter.retire):
    while not os.path.exists("go"):
        time.sleep(0.01)
    retire(self)
greeter.Greeter.retire = retire
lorewell.__main__.main()
"""
UNGREETED = """
import lorewell.__main__, lorewell.mcp.greetings as greetings
greetings.Greetings.answer = lambda self, request: None
lorewell.__main__.main()
"""


@pytest.fixture(autouse=True)
def no_models(monkeypatch):
    monkeypatch.setenv("LOREWELL_EMBEDDER", "none")


@contextmanager
def started(code, *arguments, python=WARM_PYTHON):
    command = [*python, "-c", code, "mcp", *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        try:
            yield server
        except BaseException:
            server.kill()
            raise
        Path("go").touch()
        assert server.communicate()[0] == b""  # nothing is answered twice
        Path("go").unlink()
    assert server.returncode == 0


def envelope(version):
    prefix = "io.modelcontextprotocol/"
    return {"_meta": {f"{prefix}protocolVersion": version, f"{prefix}clientCapabilities": {}}}


def opening(version):
    if version in MODERN_PROTOCOL_VERSIONS:
        return [(method, envelope(version)) for method in ("server/discover", *LISTS)]
    lists = [(method, {"_meta": {"progressToken": 0}}) for method in LISTS]
    return [("initialize", HELLO | {"protocolVersion": version}), *lists]


def line(method, params=None, **id):
    message = {"jsonrpc": "2.0", **id, "method": method, "params": params or {}}
    return f"{json.dumps(message)}\n".encode()


def call(server, tool, **arguments):
    result = ask(server, "tools/call", {"name": tool, "arguments": arguments})["result"]
    return json.loads(result["content"][0]["text"])


def test_the_recorded_greetings_are_current():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "mcp_greetings.py"))
    is_current = Path(greetings.FILE).read_text("utf-8") == script["text"]()
    assert is_current, "Run `python scripts/mcp_greetings.py`."


KITS = [[], ["--tools", "kms"], ["--tools", "wiki"], ["--tools", "knomit"], ["--agent", "ada"]]
VERSIONS = (*HANDSHAKE_PROTOCOL_VERSIONS, "2099-01-01", *MODERN_PROTOCOL_VERSIONS)


@pytest.mark.parametrize("kit", KITS, ids=lambda kit: kit[-1] if kit else "standard")
@pytest.mark.parametrize("read_only", [[], ["--read-only"]], ids=["full", "read-only"])
def test_the_greeter_answers_as_the_real_server_does(base, workspace, kit, read_only):
    workspace.use("notes")
    Path("agents/ada/kb").mkdir(parents=True)
    Path("agents/ada/kb/ถาม.md").write_text("Hello.")
    for version, profile in zip(VERSIONS, [*PROFILES] * len(VERSIONS), strict=False):
        arguments = [*kit, *read_only, "--profile", profile]
        with started(UNGREETED, *arguments) as server:
            real = [(request, ask(server, *request)) for request in opening(version)]
        assert "result" in real[0][1] and real[1][1]["result"]["tools"]
        with started(HELD_BACK, *arguments) as server:
            for request, reply in real:
                assert "error" in reply or ask(server, *request) == reply
            Path("go").touch()
            for request, reply in real:
                assert "result" in reply or ask(server, *request) == reply


def test_tools_are_listed_before_anything_heavy_is_imported():
    code = """
import sys, time, lorewell.__main__
class Stall:
    def find_spec(self, name, *others):
        if name in ("lorewell.cli", "lorewell.store", "click", "mcp", "pydantic", "anyio"):
            while not __import__("os").path.exists("go"):
                time.sleep(0.01)
sys.meta_path.insert(0, Stall())
lorewell.__main__.main()
"""
    with started(code, "--project", ".", "--profile", "code", python=[sys.executable]) as server:
        assert "You work on code" in ask(server, "initialize", HELLO)["result"]["instructions"]
        assert len(ask(server, "tools/list")["result"]["tools"]) == 14


def test_no_message_is_lost_or_doubled_when_the_server_takes_over(base):
    base.write("frost", "Cover the beans.")
    read = {"name": "read", "arguments": {"base": "notes", "id": "frost"}}
    long = line("tools/call", read | {"_meta": {"padding": "x" * 200_000}}, id=4)
    early = line("initialize", HELLO, id=1) + line("notifications/initialized")
    early += line("tools/call", read, id=2) + b"not JSON\n" + line("tools/list", id=3)
    with started(HELD_BACK, "notes") as server:
        server.stdin.write(early + long[:100])
        server.stdin.flush()
        assert [json.loads(server.stdout.readline())["id"] for _ in range(2)] == [1, 3]
        Path("go").touch()
        replies = (json.loads(each) for each in server.stdout)
        replies = (reply for reply in replies if reply["id"] is not None)
        first = next(replies)
        server.stdin.write(long[100:])
        server.stdin.flush()
        second = next(replies)
        assert (first["id"], second["id"]) == (2, 4) and first["result"] == second["result"]
        assert "beans" in call(server, "read", base="notes", id="frost")["content"]


@pytest.mark.parametrize(
    "requests",
    [
        [("tools/list", {}), ("initialize", HELLO), ("tools/list", {})],
        [("initialize", {"protocolVersion": 5}), ("tools/list", {}), ("initialize", HELLO)],
        [("initialize", HELLO), ("tools/list", envelope("2026-07-28")), ("initialize", HELLO)],
        [("initialize", HELLO), ("tools/list", {"cursor": 5}), ("tools/list", {"_meta": 5})],
        [("server/discover", envelope("2099-01-01")), ("tools/list", envelope("2026-07-28"))],
        [("tools/list", envelope("2026-07-28")), ("initialize", HELLO), ("tools/list", {})],
    ],
)
def test_unusual_openings_get_the_real_servers_answers(requests):
    with started(UNGREETED) as server:
        real = [ask(server, *request) for request in requests]
    with started(HELD_BACK) as server:
        server.stdin.write(b"".join(line(*each, id=n) for n, each in enumerate(requests)))
        server.stdin.flush()
        Path("go").touch()
        replies = sorted(
            (json.loads(server.stdout.readline()) for _ in real), key=lambda r: r["id"]
        )
    assert [each | {"id": 0} for each in replies] == [each | {"id": 0} for each in real]


@posix_only
def test_an_interrupt_ends_a_server_that_has_just_taken_over():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*LOREWELL, "mcp"], **pipes) as server:
        ask(server, "initialize", HELLO)
        assert "result" in ask(server, "resources/list")
        server.send_signal(signal.SIGINT)
        assert server.wait() == 130


def test_streams_that_are_no_pipes_are_served_too():
    Path("in").write_bytes(line("initialize", HELLO, id=1) + line("tools/list", id=2))
    with open("in") as requests, open("out", "w") as replies:
        subprocess.run([*LOREWELL, "mcp"], stdin=requests, stdout=replies, check=True)
    assert [json.loads(each)["id"] for each in Path("out").read_text().splitlines()] == [1, 2]


def test_a_server_on_a_platform_without_polling_takes_over(base):
    code = "import lorewell.mcp.pipes as pipes; pipes._can_wait_for = lambda descriptor: False"
    with started(code + HELD_BACK, "notes") as server:
        ask(server, "initialize", HELLO)
        Path("go").touch()
        for page in ("one", "two", "three"):
            assert call(server, "write", base="notes", id=page, content="Text.")["op"]


def test_a_server_started_at_home_is_told_its_project(base, workspace, monkeypatch):
    base.write("frost", "Cover the beans.")
    workspace.use("notes")
    monkeypatch.chdir(Path.home())
    with started(UNGREETED, "--project", str(workspace.cwd)) as server:
        ask(server, "initialize", HELLO)
        assert call(server, "search", base="*", query="beans")["hits"][0]["id"] == "frost"
    with started(UNGREETED) as server:
        ask(server, "initialize", HELLO)
        for mode in ("auto", "pattern", "recall", "facts"):
            error = call(server, "search", base="*", query="beans", mode=mode)["error"]
            assert f"No base is attached in {os.getcwd()}" in error["message"]
            assert "lorewell use" in error["hint"] and "--project" in error["hint"]
    with started(UNGREETED, "--tools", "wiki") as server:
        ask(server, "initialize", HELLO)
        assert "No base is attached" in call(server, "wiki_recall", query="x")["error"]["message"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--project", "${workspaceFolder}"], "did not fill in ${workspaceFolder}"),
        (["--project", "gone"], "'gone' is not a folder"),
        (["--project", ""], "'' is not a folder"),
        (["--profile", "odd"], "is not one of"),
        (["nowhere"], "no base named"),
    ],
)
def test_wrong_arguments_fail_before_the_handshake(arguments, said):
    done = run("mcp", *arguments, stdin=line("initialize", HELLO, id=1))
    assert done.returncode and said in done.stderr and not done.stdout
