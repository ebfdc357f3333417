"""The process that answers hooks by meaning: the MCP server, or one that a hook starts."""

import json
import os
import signal
import socket
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hosting import Conversation, ids_in, mcp_server
from model_cache import install_model
from support import LOREWELL, posix_only, put, run, run_json

import lorewell
from lorewell.hooks import address
from lorewell.store.setting_keys import DEFAULT_EMBEDDER

pytestmark = [pytest.mark.slow, posix_only]
ASK = "How long do walruses dive?"


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def socket_of(project):
    folder = address.private_folder(make=True)
    return Path(address.socket_path(folder, address.identity(), str(project)))


def answered_by(project, prompt=ASK, **options):
    """Whether a warm process answered, and what."""
    told = Conversation(project, **options).prompt(prompt)
    return run_json("recall", "--last", cwd=project)["events"][-1]["by"], ids_in(told)


@pytest.fixture
def zoo(project, workspace, monkeypatch):
    monkeypatch.setenv("LOREWELL_EMBEDDER", "none")
    workspace.use(workspace.new("zoo", project=True).name)
    put(workspace.open("zoo"), "walrus", "Walruses dive for thirty minutes.")
    return workspace.open("zoo")


def test_the_server_answers_by_meaning_even_for_a_note_just_written(
    zoo, project, request, monkeypatch
):
    monkeypatch.setenv("LOREWELL_EMBEDDER", DEFAULT_EMBEDDER)
    install_model(request.config, DEFAULT_EMBEDDER)
    put(zoo, "tyres", "Fit snow tyres on the car before winter.")
    ask = "when should the automobile get tires for cold weather?"
    assert answered_by(project, ask) == ("keywords", [])
    with mcp_server(project):
        eventually(lambda: answered_by(project, ask) == ("meaning", ["tyres"]))
        put(zoo, "surgery", "The physician sees patients on Tuesday mornings.")
        assert answered_by(project, "which day is the doctor in?") == ("meaning", ["surgery"])
    assert not socket_of(project).exists()


def test_a_warm_hook_imports_little_and_works_from_a_subfolder(zoo, project):
    (project / "src").mkdir()
    event = {"hook_event_name": "UserPromptSubmit", "prompt": ASK, "cwd": str(project / "src")}
    command = [sys.executable, "-X", "importtime", *LOREWELL[1:], "hook"]
    with mcp_server(project):
        done = subprocess.run(command, input=json.dumps(event), capture_output=True, text=True)
    assert "thirty" in done.stdout
    assert not {"click", "sqlite3", "typing", "lorewell.base"} & set(done.stderr.split())


def test_a_hook_starts_a_process_that_ends_when_idle(zoo, project, monkeypatch):
    monkeypatch.setenv("LOREWELL_HOOKS_IDLE_SECONDS", "5")
    assert answered_by(project) == ("keywords", ["walrus"])
    eventually(lambda: answered_by(project) == ("meaning", ["walrus"]))
    eventually(lambda: not socket_of(project).exists())


def test_setup_alone_gets_the_vectors_made(zoo, project, request, monkeypatch):
    monkeypatch.setenv("LOREWELL_EMBEDDER", DEFAULT_EMBEDDER)
    monkeypatch.setenv("LOREWELL_HOOKS_IDLE_SECONDS", "1")
    install_model(request.config, DEFAULT_EMBEDDER)
    assert run("setup", "claude-code").returncode == 0
    eventually(lambda: zoo.status().embedded == 1)
    eventually(lambda: not socket_of(project).exists())


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_a_crash_or_a_delay_falls_back_to_keywords(zoo, project, fate):
    with mcp_server(project) as server:
        assert answered_by(project) == ("meaning", ["walrus"])
        server.send_signal(fate)
        assert answered_by(project) == ("keywords", ["walrus"])
        server.send_signal(signal.SIGCONT)
    assert len(run_json("recall", "--last")["events"]) == 1  # a late answer counts for nothing


def test_another_server_steps_in_when_one_ends(zoo, project):
    with mcp_server(project):
        with mcp_server(project):
            assert answered_by(project)[0] == "meaning"
        eventually(lambda: answered_by(project)[0] == "meaning")


def test_it_serves_neither_another_project_nor_another_version(zoo, project):
    (project / "inner/.git").mkdir(parents=True)
    (project / "inner/.lorewell").mkdir()
    (project / "inner/.lorewell/settings.toml").touch()
    with lorewell.Workspace(project / "inner") as inner:
        inner.use(inner.new("sea", project=True).name)
        put(inner.open("sea"), "seal", "Unlike walruses, seals dive for an hour.")
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": ASK, "cwd": str(project)})
    with mcp_server(project), socket.socket(socket.AF_UNIX) as older:
        assert answered_by(project / "inner") == ("keywords", ["seal"])
        older.connect(str(socket_of(project)))
        older.sendall(f"another version\n{event}\n".encode())
        assert older.recv(100).strip() == address.REFUSED
        assert answered_by(project) == ("meaning", ["walrus"])


def test_a_server_that_was_given_its_bases_answers_no_hook(zoo, project):
    with mcp_server(project, "zoo"):
        assert not socket_of(project).exists()


def test_only_its_user_can_reach_it(zoo, project, tmp_path, monkeypatch):
    with mcp_server(project):
        path = socket_of(project)
        assert [stat.S_IMODE(p.stat().st_mode) for p in (path.parent, path)] == [0o700, 0o600]
    monkeypatch.setattr(address, "_PARENT", str(tmp_path))
    folder = tmp_path / f"lorewell-{os.getuid()}"
    folder.symlink_to(path.parent)
    assert address.private_folder(make=True) is None
    folder.unlink(), folder.mkdir(), folder.chmod(0o777)
    assert address.private_folder(make=True) is None


def test_folders_that_are_in_no_project_share_one_process(base, workspace, monkeypatch):
    monkeypatch.setenv("LOREWELL_EMBEDDER", "none")
    workspace.use("notes", user=True)
    base.write("walrus", "Walruses dive for thirty minutes.")
    first, second = Path("a").resolve(), Path("b").resolve()
    first.mkdir(), second.mkdir()
    with mcp_server(first):
        assert answered_by(second) == ("meaning", ["walrus"])
