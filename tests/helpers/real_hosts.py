"""The five real hosts, as `scripts/install-hosts` installs them, each with a scripted model."""

import json
import os
import subprocess
import sys
import sysconfig
from functools import cache
from pathlib import Path

import pytest
from host_api import URL

INSTALLED = Path(os.environ.get("AGENT_HOSTS") or Path(__file__).parents[2] / ".venv" / "hosts")
ISOLATED = ["unshare", "--net"]


def save(path, content):
    file = Path(path).expanduser()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")


@cache
def why_absent():
    if not (INSTALLED / "node_modules" / ".bin" / "claude").exists():
        return "The agent hosts are not installed; scripts/install-hosts does that."
    if subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        return "The hosts run only where `unshare --net` can keep them off the network."
    return None


class RealHost:
    """`trust` does what a person would, and the methods after it make the model's turns."""

    name = prefix = ""
    variables = ()

    def __init__(self, scratch):
        if reason := why_absent():
            pytest.skip(reason)
        self._log = scratch / "requests.jsonl"
        folders = [INSTALLED / "node_modules/.bin", INSTALLED / "node/bin"]
        path = os.pathsep.join(map(str, [*folders, sysconfig.get_path("scripts"), os.defpath]))
        kept = ("HOME", "PYTHONPATH", "LOREWELL_HOME", "LOREWELL_JUDGE")
        self.environment = {name: os.environ[name] for name in kept if name in os.environ}
        self.environment |= {"PATH": path, "TMPDIR": str(scratch), "DO_NOT_TRACK": "1"}
        self.environment |= {"LOREWELL_EMBEDDER": "none", "LOREWELL_HOOKS_IDLE_SECONDS": "0"}
        self.environment |= dict(self.variables)
        self.prepare()

    def shell(self, *command, **how):
        how = {"stdin": subprocess.DEVNULL} | how
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True, **how)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout

    def offline(self, *command, turns=()):
        api = [sys.executable, str(Path(__file__).with_name("host_api.py"))]
        self.shell(*ISOLATED, *api, str(self._log), json.dumps(turns), *command)
        return self._log.read_text("utf-8").splitlines()

    def talk(self, prompt, *turns, flags=()):
        """The requests that reached the model, as JSON text."""
        return self.offline(*self.command(prompt), *flags, turns=turns)

    def prepare(self):
        pass

    def trust(self):
        pass

    def mcp(self, tool, **arguments):
        return {"tool": self.prefix + tool, "args": arguments}


class ClaudeCode(RealHost):
    name, prefix = "claude-code", "mcp__lorewell__"
    variables = (
        *(("ANTHROPIC_BASE_URL", URL), ("ANTHROPIC_API_KEY", "dummy"), ("DISABLE_TELEMETRY", "1")),
        *(("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"), ("DISABLE_AUTOUPDATER", "1")),
    )

    def command(self, prompt):
        return ["claude", "-p", prompt, "--permission-mode", "acceptEdits"]

    def trust(self):
        file = Path.home() / ".claude.json"
        projects = {"projects": {os.getcwd(): {"hasTrustDialogAccepted": True}}}
        save(file, (json.loads(file.read_text()) if file.exists() else {}) | projects)

    def read(self, path):
        return {"tool": "Read", "args": {"file_path": os.path.abspath(path)}}

    def create(self, path):
        return {"tool": "Write", "args": {"file_path": os.path.abspath(path), "content": "x"}}


class Codex(RealHost):
    name, prefix = "codex", "mcp__lorewell__"
    variables = (("OPENAI_API_KEY", "dummy"),)
    settings = f"""model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
[model_providers.mock]
name = "mock"
base_url = "{URL}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
"""

    def command(self, prompt):
        return ["codex", "exec", "--sandbox", "workspace-write", prompt]

    def prepare(self):
        save("~/.codex/config.toml", self.settings)

    def trust(self):
        self._add(f'[projects.{json.dumps(os.getcwd())}]\ntrust_level = "trusted"')
        for hook in self._hooks():
            self._add(f"[hooks.state.{json.dumps(hook['key'])}]")
            self._add(f'trusted_hash = "{hook["currentHash"]}"')

    def _add(self, lines):
        file = Path.home() / ".codex/config.toml"
        save(file, f"{file.read_text()}{lines}\n")

    def _hooks(self):
        client = {"clientInfo": {"name": "test", "version": "1"}}
        calls = [("initialize", client), ("hooks/list", {"cwds": [os.getcwd()]})]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [*ISOLATED, "codex", "app-server"]
        with subprocess.Popen(command, env=self.environment, **pipes) as server:
            for number, (method, params) in enumerate(calls):
                call = {"id": number, "method": method, "params": params}
                print(json.dumps(call), file=server.stdin, flush=True)
                reply = next(r for r in map(json.loads, server.stdout) if r.get("id") == number)
        return reply["result"]["data"][0]["hooks"]

    def mcp(self, tool, **arguments):
        return self._code(self.prefix + tool, arguments)

    def read(self, path):
        return self._code("exec_command", {"cmd": f"cat {path}"})

    def create(self, path):
        return self._code(
            "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch"
        )

    def change_loosely(self, file):
        patch = f"*** Begin Patch\n*** Update File: {file.name}\n@@\n+x\n*** End Patch"
        call = {"cmd": f"apply_patch <<'E'\n{patch}\nE", "workdir": str(file.parent.absolute())}
        return self._code("exec_command", call)

    def _code(self, tool, argument):
        return {"code": f"text(await tools.{tool}({json.dumps(argument)}))"}


class Gemini(RealHost):
    name, prefix = "gemini", "mcp_lorewell_"
    variables = (
        *(("GEMINI_API_KEY", "dummy"), ("GOOGLE_GEMINI_BASE_URL", URL)),
        ("GEMINI_TELEMETRY_ENABLED", "false"),
    )

    def command(self, prompt):
        return ["gemini", "-m", "gemini-2.5-flash", "--approval-mode", "auto_edit", "-p", prompt]

    def prepare(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        save("~/.gemini/settings.json", settings)

    def trust(self):
        save("~/.gemini/trustedFolders.json", {os.getcwd(): "TRUST_FOLDER"})

    def read(self, path):
        return {"tool": "read_file", "args": {"file_path": path}}

    def create(self, path):
        return {"tool": "write_file", "args": {"file_path": path, "content": "x"}}

    def change_loosely(self, file):
        change = {"instruction": "Reword.", "old_string": "of a meeting", "new_string": "x"}
        return {"tool": "replace", "args": {"file_path": f"sources/{file.name}"} | change}


class OpenCode(RealHost):
    name, prefix = "opencode", "lorewell_"
    _OFF = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    variables = (*((f"OPENCODE_DISABLE_{n}", "1") for n in _OFF), ("npm_config_offline", "true"))

    def command(self, prompt):
        return ["opencode", "run", prompt]

    def prepare(self):
        options = {"baseURL": f"{URL}/v1", "apiKey": "dummy"}
        models = {"m": {"limit": {"context": 200_000, "output": 8000}}}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": models}
        settings = {"share": "disabled", "model": "mock/m", "enabled_providers": ["mock"]}
        settings |= {"provider": {"mock": provider}, "permission": {"lorewell_*": "ask"}}
        save("~/.config/opencode/opencode.json", settings)

    def read(self, path):
        return {"tool": "read", "args": {"filePath": os.path.abspath(path)}}

    def create(self, path):
        return {"tool": "write", "args": {"filePath": os.path.abspath(path), "content": "x"}}


class Pi(RealHost):
    name, prefix = "pi", "mcp__lorewell__"
    variables = (("PI_OFFLINE", "1"), ("PI_TELEMETRY", "0"), ("PI_SKIP_VERSION_CHECK", "1"))

    def command(self, prompt):
        return ["pi", "--provider", "mock", "--model", "m", "-p", prompt]

    def prepare(self):
        provider = {"baseUrl": f"{URL}/v1", "api": "openai-completions", "apiKey": "dummy"}
        save(
            "~/.pi/agent/models.json", {"providers": {"mock": provider | {"models": [{"id": "m"}]}}}
        )
        save("~/.pi/agent/settings.json", {"compaction": {"keepRecentTokens": 1}})

    def trust(self):
        save("~/.pi/agent/trust.json", {os.getcwd(): True})

    def read(self, path):
        return {"tool": "read", "args": {"path": path}}

    def create(self, path):
        return {"tool": "write", "args": {"path": path, "content": "x"}}

    def change_loosely(self, file):
        return self.create(f"@{file}")
