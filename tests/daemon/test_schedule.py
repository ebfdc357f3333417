"""Schedules, watching, the chores, and auto-learn."""

import json
import os
import shlex
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hook_calls import hook
from mcp_client import connect
from provider_server import provider_server
from scripted import say
from support import LOREWELL, posix_only, refused, run, run_json, snapshot, text_of

from lorewell import Base, limits
from lorewell.daemon import autolearn, schedule

PAGE = {"title": "Pools", "topic": "", "body": "The pool was raised to 20."}
TALK = ["Why is it slow?", "The pool is small.", "Raise it.", "It is 20 now.", "Thanks."]


def test_a_missed_run_happens_once(daemon, base, move_clock):
    base.write("p", "See [[nowhere]].")
    assert run_json("schedule", "add", "vault-health", "notes")["entries"][0]["cron"] == "0 6 * * *"
    daemon.tick()
    move_clock(days=5)
    for _ in range(2):
        daemon.tick()
    assert sum("vault-health-notes: 1 broken_link" in line for line in daemon.logs(99)) == 1
    for wrong in (
        ("lint", "notes", "61 * * * *"),
        ("lint", "notes", "0 0 9 * * *"),
        ("lint", "notes"),
        ("nap", "notes", "daily"),
        ("lint", None, "daily"),
    ):
        with refused("invalid_input"):
            daemon.schedule(*wrong)
    run_json("schedule", "remove", "vault-health-notes")
    assert run_json("schedule")["entries"] == []


def test_runs_never_overlap_and_failures_show_in_status(daemon, base, move_clock):
    base.ingest(text="Some text.", alias="s")
    daemon.schedule("digest", "notes", "hourly", apply=True)
    daemon.schedule("promote", "notes", "hourly")
    for _ in range(2):
        move_clock(hours=1)
        daemon.tick()
    assert len(run_json("jobs")["jobs"]) == 1
    assert "still waiting" in schedule.find(daemon.places, "digest-notes").outcome
    status = run_json("status", "notes")
    assert ("has no remote" in status["failures"][0], len(status["waiting"])) == (True, 1)


def test_options_are_checked_when_an_entry_is_added(daemon, base):
    add = ("schedule", "add", "--cron", "daily")
    for wrong in ("reconcile fokus=a", "ask again=true", "digest max_calls=x", "digest apply=no"):
        job, option = wrong.split()
        assert "error" in run_json(*add, job, "notes", "-o", option, status=1)
    assert run(*add, "digest", "notes", "-o", "base=x").returncode == 2
    base.ingest(text="Some text.", alias="s")
    run_json(*add, "digest", "notes")
    run_json(*add, "digest", "notes", "--name", "small", "-o", "max_calls=5")
    assert daemon.run_now("small").failure is None
    assert len(schedule.entries(daemon.places)) == 2


def test_a_running_entry_has_not_failed_and_may_be_changed(daemon, base, move_clock, monkeypatch):
    seen = []

    def lint(self):
        seen.append(daemon.status().failures)
        daemon.schedule("lint", "notes", "weekly")
        schedule.remove(daemon.places, "promote-notes")
        raise RuntimeError("unforeseen")

    monkeypatch.setattr(Base, "lint", lint)
    for chore in ("lint", "promote", "verify"):
        daemon.schedule(chore, "notes", "hourly")
    move_clock(hours=1)
    daemon.tick()
    changed, last = schedule.entries(daemon.places)
    assert (seen, changed.cron, last.outcome) == ([[]], "0 9 * * 1", "done")
    logged = "\n".join(daemon.logs())
    assert ("unforeseen" in logged, "promote-notes" in logged) == (True, False)


def test_a_detached_base_takes_its_failures_along(daemon, base, workspace):
    with daemon.places.editing("failures", {}) as failures:
        failures["sync of gone"] = {"message": "It is offline.", "at": ""}
    daemon.tick()
    assert daemon.status().failures == []


def test_watch_marks_what_changed_and_digests_what_is_pending(daemon, base, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "spec.txt").write_text("Version one.")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        base.ingest(f"http://127.0.0.1:{server.server_port}/spec.txt", alias="spec")
        base.append("spec", "Curated.")
        run_json("schedule", "watch", "notes", "weekly")
        assert daemon.run_now("watch-notes").outcome.startswith("0 sources changed; digest")
        (tmp_path / "spec.txt").write_text("Version two.")
        assert daemon.run_now("watch-notes").outcome.startswith("1 source changed")
        server.shutdown()
    assert base.read("spec").flags == ("stale",)
    assert "sources/spec" in daemon.run_now("watch-notes").failure


@pytest.mark.usefixtures("real_models")
def test_the_chores_sync_and_embed(daemon, base, workspace, team):
    workspace.use("notes")
    branch = base.sync(team.remote).branch
    base.write("p", "Walruses dive.")
    daemon.chores(embed=True)
    assert (len(base.promote(branch).ops) > 1, base.status().embedded) == (True, 1)


def test_a_base_that_is_not_attached_is_synced_too(daemon, base, team):
    branch = base.sync(team.remote).branch
    op = base.write("p", "Walruses dive.").op
    daemon.chores(embed=False)
    assert op in [each.op for each in base.promote(branch).ops]


@posix_only
def test_stopping_the_chores_ends_a_providers_command(daemon, base, workspace, move_clock):
    os.mkfifo(alive := Path("alive").absolute())
    waits = f"import time; pipe = open({str(alive)!r}, 'w'); time.sleep(600)"
    workspace.configure("provider", "command:" + shlex.join([sys.executable, "-c", waits]))
    base.ingest(text="A pool holds 20 connections.", alias="pools")
    move_clock(days=-2)
    daemon.schedule("digest", "notes", "daily")
    with subprocess.Popen([*LOREWELL, "daemon", "chores"]) as chores, open(alive) as pipe:
        chores.terminate()
        assert pipe.read() == ""  # it returns only once the command has died


def ended(name, *turns):
    hook("SessionEnd", session_id=name, transcript_path=str(say(name, *turns)), reason="other")


def test_auto_learn_is_opt_in_gated_logged_and_keeps_to_its_base(
    daemon, base, workspace, move_clock
):
    workspace.use("notes")
    ended("ignored-one", *TALK)
    workspace.configure("autolearn.enabled", True)
    ended("short-one", *TALK[:3])
    ended("long-one", *TALK)
    before = snapshot(base.path)
    daemon.tick()
    assert daemon.status().waiting == ["2 conversations wait for auto-learn."]

    def answer(prompt):
        return {"findings": []} if "contradictions" in prompt else PAGE

    with provider_server(answer) as model:
        workspace.configure("provider", model.name)
        daemon.tick()
        ended("later-one", "And then?", *TALK)
        daemon.tick()
        move_clock(hours=7)
        daemon.tick()
    log = (workspace.homes.data / "auto-learn.log").read_text().splitlines()
    assert [line.split(" ", 1)[1].partition(":")[0] for line in log] == [
        *("skip ingest", "ingest ok", "reconcile ok", "ingest ok", "reconcile ok")
    ]
    assert "only had 3 messages (threshold 5)" in log[0]
    assert PAGE["body"] in text_of(workspace.open("self_learn"), log[1].rpartition("=")[2])
    assert (snapshot(base.path), daemon.status().waiting) == (before, [])


def test_a_conversation_that_cannot_be_kept_holds_up_no_other(daemon, workspace):
    workspace.configure("autolearn.enabled", True)
    at_home = {"cwd": str(Path.home()), "transcript_path": str(say("home-one", *TALK))}
    hook("SessionEnd", session_id="home-one", **at_home)
    ended("huge-one", *TALK, *["Many words. " * 100] * (limits.PAGE_BYTES // 1000))
    ended("long-one", *TALK)
    assert len(autolearn.work(workspace, daemon.places)) == 1
    log = (workspace.homes.data / "auto-learn.log").read_text()
    assert ("is not a project" in log, "skip ingest: session huge-one" in log) == (True, True)
    assert autolearn.queued(daemon.places) == []


@pytest.mark.anyio
async def test_with_no_provider_the_next_agent_is_offered_the_work(project, base, workspace):
    workspace.use("notes")
    workspace.configure("autolearn.enabled", True)
    known = "Walruses can dive for thirty minutes at a time."
    base.write("walrus", known)
    recalled = hook("UserPromptSubmit", prompt="How long can walruses dive?")
    ended("long-one", f"Tell me. {recalled}", f"{known} Seals differ.", *TALK)
    assert "job(job='auto-learn')" in hook("SessionStart", source="startup")
    async with connect() as agent:
        assert "auto-learn" in json.dumps(await agent("context"))
        asked = await agent("job", job="auto-learn")
        assert "Seals differ" in asked["question"]["prompt"]
        assert (await agent("job", run=asked["run"], answer=PAGE))["done"]
        assert (await agent("job", job="auto-learn"))["done"]
    assert "thirty" not in str(snapshot(Path(workspace.locate("self_learn").path)))
    assert "wait" not in run("status").stderr
