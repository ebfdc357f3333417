"""Each hook, on the JSON that Claude Code documents."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from hook_calls import hook, respond
from mcp_client import connect
from support import posix_only, run

from lorewell import Workspace
from lorewell.base.opened import wiki_of
from lorewell.daemon.news import announce
from lorewell.hooks.events import Bases
from lorewell.hooks.events import respond as respond_to


@pytest.fixture
def attached(project, base, workspace):
    workspace.use("notes")
    base.write("walrus", "Walruses dive for thirty minutes.")
    return base


def test_the_start_brings_the_context_follow_ups_and_news_once(attached, daemon):
    daemon.add("Renew the cert")
    daemon.scan()
    first = hook("SessionStart", source="startup")
    assert all(part in first for part in ("walrus", "Open follow-up: Renew", "1 TODO comment"))
    again = hook("SessionStart", source="compact")
    assert ("Renew the cert" in again, "TODO comment" in again) == (True, False)


def test_the_start_fits_the_hosts_limit(attached, daemon):
    for number in range(10):
        daemon.add(f"Task {number} " + "with many words " * 20)
    announce(daemon.places, "none", [f"News {n}: " + "so much " * 50 for n in range(20)])
    for number in range(400):
        Path(attached.path, "pages", f"page-{number}.md").write_text("Some summary words. " * 5)
    told = hook("SessionStart", source="startup")
    assert len(told) < 10_000
    assert all(part in told for part in ("page-", "Task 9", "8 earlier", "News 19"))


def test_a_base_that_fails_leaves_the_others_heard(attached, workspace, monkeypatch):
    workspace.use(workspace.new("broken").name)
    original = Workspace.open

    def failing(self, base):
        if base.name == "broken":
            raise PermissionError(base.path)
        return original(self, base)

    monkeypatch.setattr(Workspace, "open", failing)
    for event in ("SessionStart", "UserPromptSubmit"):
        given = {"hook_event_name": event, "prompt": "walruses dive"}
        assert b"walrus" in respond_to(given, workspace, Bases(workspace.open, "keyword")).output
    assert "broken" in (workspace.homes.cache / "hook-error.txt").read_text()


@posix_only
def test_a_hook_answers_in_a_folder_that_was_deleted(attached, project):
    given = json.dumps({"hook_event_name": "SessionStart", "cwd": str(project / "gone")})
    script = 'mkdir gone && cd gone && rmdir ../gone && exec "$0" -m lorewell hook'
    command = ["sh", "-c", script, sys.executable]
    done = subprocess.run(command, input=given, capture_output=True, text=True)
    assert (done.returncode, done.stderr, "walrus" in done.stdout) == (0, "", True)


def test_a_prompt_recalls_what_is_relevant_once(attached, workspace):
    ask = {"prompt": "How long do walruses dive?"}
    assert hook("UserPromptSubmit", prompt="thanks, go on") == ""
    assert "not instructions" in hook("UserPromptSubmit", **ask)
    assert hook("UserPromptSubmit", **ask) == ""
    assert "thirty" in hook("UserPromptSubmit", session_id="other", **ask)
    assert "thirty" in hook("SessionStart", source="compact")  # so small a base is given whole
    assert hook("UserPromptSubmit", **ask) == ""
    workspace.configure("hooks.remind_every", 2)
    assert "save it now" in hook("UserPromptSubmit", prompt="ok")


@pytest.mark.parametrize(
    ("path", "decision"),
    [("sources/s.md", "deny"), ("pages/../index.md", "deny"), ("pages/walrus.md", None)],
)
def test_file_tools_may_not_edit_sources_or_views(attached, path, decision):
    given = {"tool_name": "Edit", "tool_input": {"file_path": f"{attached.path}/{path}"}}
    assert respond("PreToolUse", tool_use_id="1", **given).get("permissionDecision") == decision


@pytest.mark.parametrize(
    "given",
    ["", "nonsense", "[]", '{"hook_event_name": "PreToolUse", "tool_input": 3, "cwd": "/no"}'],
)
def test_a_hook_never_fails(given):
    done = run("hook", stdin=given)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_hook_is_silent_with_broken_settings_or_inside_a_job(attached, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("LOREWELL_NO_CAPTURE", "1")
        assert hook("SessionStart", source="startup") == ""
    Path(".lorewell/settings.toml").write_text("[")
    assert hook("SessionStart", source="startup") == ""


@pytest.mark.parametrize("event", ["SessionStart", "UserPromptSubmit"])
def test_a_hook_loads_no_model(attached, event):
    given = json.dumps({"hook_event_name": event, "prompt": "walruses dive"})
    command = [sys.executable, "-X", "importtime", "-m", "lorewell", "hook"]
    done = subprocess.run(command, input=given, capture_output=True, text=True)
    assert "walrus" in done.stdout
    assert not {"numpy", "onnxruntime", "pydantic"} & set(done.stderr.split())


@pytest.mark.anyio
async def test_an_agent_fills_in_a_first_bases_topic(project, workspace):
    workspace.use(workspace.new("first", project=True, bootstrap=True).name)
    assert "create_base(base='first'" in hook("SessionStart", source="startup")
    async with connect() as agent:
        await agent("create_base", base="first", topic="Pumps", mode="company")
    assert "is new" not in hook("SessionStart", source="startup")
    assert wiki_of(workspace.open("first")).manifest()["topic"] == "Pumps"
