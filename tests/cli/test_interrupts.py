"""Closed pipes and Ctrl-C end a command without a traceback."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import LOREWELL, posix_only, put

pytestmark = [pytest.mark.slow, posix_only]
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}
MCP_REQUESTS = [
    {"id": 1, "method": "initialize", "params": HELLO},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/call", "params": {"name": "search", "arguments": {"query": "a"}}},
]
INPUTS = {
    "mcp": "".join(f"{json.dumps({'jsonrpc': '2.0'} | r)}\n" for r in MCP_REQUESTS),
    "hook": json.dumps({"hook_event_name": "SessionStart", "session_id": "s"}),
}


@pytest.fixture(autouse=True)
def attached(base, workspace, monkeypatch):
    monkeypatch.setenv("LOREWELL_EMBEDDER", "none")
    put(base, "p", "The walrus sleeps.")
    workspace.use("notes")


@pytest.mark.parametrize("command", ["--help", "read notes p", "serve --port 0", "mcp", "hook"])
def test_output_that_nobody_reads(command):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        done = subprocess.run(
            [*LOREWELL, *command.split()],
            input=INPUTS.get(command, "").encode(),
            stdout=pipe,
            stderr=subprocess.PIPE,
        )
    assert (done.returncode, done.stderr) == (0 if command in INPUTS else 1, b"")


def test_a_write_succeeds_though_nobody_reads_its_warning(base):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        done = subprocess.run([*LOREWELL, "write", "notes", "q"], input=b"Text.", stderr=pipe)
    assert done.returncode == 0
    assert "Text." in base.read("q").body


@pytest.mark.parametrize("closing", ["<&-", ">&-", "2>&-"])
@pytest.mark.parametrize("command", ["search notes walrus", "mcp", "hook"])
def test_a_stream_that_is_closed_from_the_start(command, closing):
    shell = ["sh", "-c", f'exec "$@" {closing}', "sh", *LOREWELL, *command.split()]
    done = subprocess.run(shell, input=b"", capture_output=True)
    assert done.returncode == 0
    assert b"Error" not in done.stderr + done.stdout


@pytest.mark.parametrize(
    ("command", "module"),
    [
        ("list", "click"),
        ("search notes walrus", "tantivy"),
        ("history notes", "pygit2"),
        ("serve --port 0", "fastapi"),
        ("mcp", "click"),
        ("mcp", "anyio"),
        ("hook", "lorewell.hooks.fallback"),
    ],
)
def test_ctrl_c_while_a_module_loads(command, module):
    Path("interrupted.py").write_text(f"""
import signal, sys
from lorewell.__main__ import main
signal.signal(signal.SIGINT, signal.default_int_handler)
class Interrupter:
    def find_spec(self, name, *others):
        if name == {module!r}:
            signal.raise_signal(signal.SIGINT)
sys.meta_path.insert(0, Interrupter())
main()
""")
    done = subprocess.run(
        [sys.executable, "interrupted.py", *command.split()], input=b"{}", capture_output=True
    )
    assert done.returncode in (130, -signal.SIGINT)
    assert not done.stderr.strip()
