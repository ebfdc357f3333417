"""A stand-in for an agent host: it starts the MCP server, keeps a transcript and runs the hook."""

import json
import re
import subprocess
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PROGRAM = (str(Path(sys.executable).with_name("lorewell")),)
_ITEM = re.compile(r"^- \[\[(.+?)\]\]", re.MULTILINE)
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "host", "version": "1"},
}


def ask(server: subprocess.Popen[bytes], method: str, params: Any = None) -> dict[str, Any]:
    """Send a request, and wait for the reply."""
    request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params or {}}
    server.stdin.write(f"{json.dumps(request)}\n".encode())
    server.stdin.flush()
    return json.loads(server.stdout.readline())


@contextmanager
def mcp_server(project: Path, *bases: str) -> Iterator[subprocess.Popen[bytes]]:
    """Yields once the server has loaded, which it has to before it can refuse a call."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*PROGRAM, "mcp", *bases], cwd=project, **pipes) as server:
        ask(server, "initialize", HELLO)
        ask(server, "tools/call", {"name": "none"})
        yield server


def ids_in(text: str) -> list[str]:
    return _ITEM.findall(text)


class Conversation:
    """Each method sends Claude Code's event, and returns the text that the hook added."""

    def __init__(
        self, project: Path, program: Sequence[str] = PROGRAM, env: dict[str, str] | None = None
    ):
        self._project = project
        self._program = program
        self._env = env
        self._id = str(uuid.uuid4())
        self._transcript = project.parent / "transcripts" / f"{self._id}.jsonl"
        self._transcript.parent.mkdir(exist_ok=True)

    def start(self, source: str = "startup") -> str:
        return self.send("SessionStart", source=source)

    def prompt(self, text: str) -> str:
        added = self.send("UserPromptSubmit", prompt=text)
        self.said("user", text)
        return added

    def touch(self, tool: str, file: str) -> str:
        added = self.send("PreToolUse", tool_name=tool, tool_input=self._input(file))
        self.touched(tool, file)
        return added

    def fail(self, command: str, output: str) -> str:
        given = {"tool_name": "Bash", "tool_input": {"command": command}}
        return self.send("PostToolUseFailure", error=f"Exit code 1\n{output}", **given)

    def said(self, role: str, text: str) -> None:
        """Only write a message down."""
        self._write(role, {"type": "text", "text": text})

    def touched(self, tool: str, file: str) -> None:
        """Only write a call down."""
        call = {"type": "tool_use", "id": uuid.uuid4().hex, "name": tool}
        self._write("assistant", call | {"input": self._input(file)})

    def send(self, name: str, **fields: Any) -> str:
        event = {"hook_event_name": name, "session_id": self._id, "cwd": str(self._project)}
        event |= {"transcript_path": str(self._transcript), **fields}
        done = subprocess.run(
            [*self._program, "hook"],
            input=json.dumps(event).encode(),
            stdout=subprocess.PIPE,
            cwd=self._project,
            env=self._env,
            check=True,
        )
        output = json.loads(done.stdout)["hookSpecificOutput"] if done.stdout else {}
        return output.get("additionalContext", "")

    def _input(self, file: str) -> dict[str, str]:
        return {"file_path": str(self._project / file)}

    def _write(self, role: str, block: dict[str, Any]) -> None:
        record = {"type": role, "sessionId": self._id, "uuid": str(uuid.uuid4())}
        with self._transcript.open("a") as lines:
            print(json.dumps(record | {"message": {"role": role, "content": [block]}}), file=lines)
