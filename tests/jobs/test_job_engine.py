"""Plans, rules, overrides, providers and resuming."""

import json
import os
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest
from job_samples import (
    EMPTY,
    FIFTEEN,
    SOURCE,
    THIRTY,
    digested,
    finding,
)
from mcp_client import connect
from provider_server import provider_server
from scripted import Script, problems
from support import (
    LOREWELL,
    WARM_PYTHON,
    posix_only,
    put,
    refused,
    run,
    run_json,
    snapshot,
    text_of,
)

import lorewell
from lorewell.store.identity import AGENT_DOMAIN


def test_a_plan_is_a_diff_that_applies_without_asking_and_overwrites_nothing(pending):
    before = snapshot(pending.path)
    status = run_json("digest", "notes")
    assert set(status["question"]) == {"id", "prompt", "schema"}
    assert run_json("jobs", "next", status["run"])["question"] == status["question"]
    while not status["done"]:
        status = run_json("jobs", "answer", status["run"], stdin=json.dumps(EMPTY))
    assert (status["status"], snapshot(pending.path)) == ("planned", before)
    assert "+Some text." in run("jobs", "show", status["run"]).stdout
    put(pending, "two", "Mine now.\n")
    applied = run_json("jobs", "apply", status["run"], status=1)
    assert applied["error"]["code"] == "partly_applied"
    assert ("one.md" in applied["diff"], "two.md" in applied["diff"]) == (True, False)
    assert ("Some text." in text_of(pending, "one"), text_of(pending, "two")) == (
        True,
        "Mine now.\n",
    )
    assert ("two has changed" in applied["skipped"][0], applied["usage"]["calls"]) == (True, 2)
    assert run_json("jobs", "apply", status["run"], status=1)["error"]["code"] == "no_plan"
    assert run_json("jobs")["jobs"][0]["status"] == "done"


def test_a_question_is_asked_again_if_its_page_changes(workspace, vault):
    put(vault, "a", FIFTEEN)
    put(vault, "b", THIRTY)
    script = Script(workspace, "reconcile", vault.path)
    first = script.status.question.id
    put(vault, "a", f"# Sessions\n\n{FIFTEEN} On purpose.")
    script.good(findings=finding("clear_winner", replacement=THIRTY))
    assert "Sessions" in script.prompt
    with refused("no_question"):
        script.jobs.answer(script.run, {"findings": []}, question=first)


def test_three_bad_answers_skip_a_question_which_a_later_run_asks_again(workspace, pending):
    script = Script(workspace, "digest", "notes")
    secret = EMPTY | {"summary": "The key is ghp_" + "a1B2" * 9}
    script.wrong("GitHub token", **secret).wrong(
        "2020-01-01", **EMPTY | {"summary": "On 2020-01-01."}
    )
    assert "sources/one" in script.jobs.answer(script.run, "[]").skipped[0]
    assert script.jobs.answer(script.run, EMPTY).done
    assert "This is one." in Script(workspace, "digest", "notes").prompt


def test_an_override_replaces_instructions_and_only_narrows_powers(workspace, pending):
    workspace.use("notes")
    file = Path(".lorewell/agents/digest.md")
    file.parent.mkdir()
    file.write_text(
        "---\npowers: [edit, delete]\nmodel: command:false\n---\nWrite like a pirate.\n"
    )
    script = Script(workspace, "digest", "notes")
    assert (script.prompt.startswith("Write like a pirate."), script.status.model) == (True, None)
    script.wrong("may not create entities/acme", **digested()).good(**EMPTY)
    workspace.trust_settings()
    assert Script(workspace, "digest", "notes").status.status == "failed"
    file.write_text("---\nfolders: [entities]\n---\n")
    Script(workspace, "digest", "notes").wrong("only write under entities/", **EMPTY)


def test_a_provider_answers_by_itself_and_a_failed_job_resumes(pending):
    replies = [429, "nonsense", EMPTY, 400, 400, 400, 400]
    with provider_server(lambda prompt: replies.pop(0) if replies else EMPTY) as model:
        failed = run_json("digest", "notes", "--apply", "--model", model.name, status=1)
        assert (failed["status"], failed["error"]["code"]) == ("failed", "provider_error")
        assert len(pending.sources(pending=True)) == 2
        replies.clear()
        done = run_json("jobs", "resume", failed["run"])
    assert (done["status"], done["usage"]["calls"]) == ("done", 3)
    assert done["usage"]["input_tokens"] > 0
    assert pending.sources(pending=True) == []


def test_a_cap_on_tokens_stops_before_the_call(workspace, pending):
    status = Script(workspace, "digest", "notes", max_tokens=50).status
    assert (status.done, status.usage.calls, "2 tasks left" in status.notes[0]) == (True, 0, True)


def wait_for(condition):
    while not condition():
        time.sleep(0.05)


@posix_only
def test_a_killed_job_resumes_and_a_background_one_can_be_cancelled(workspace, pending):
    release = threading.Event()

    def answer(prompt):
        if "This is two." in prompt:
            release.wait()
        return EMPTY

    with provider_server(answer) as model:
        process = subprocess.Popen([*LOREWELL, "digest", "notes", "--model", model.name])
        wait_for(lambda: len(model.prompts) == 2)
        (job,) = workspace.jobs.all()
        assert job.status == "running"
        os.kill(process.pid, signal.SIGKILL)
        process.wait()
        assert workspace.jobs.show(job.run).status == "interrupted"
        other = run_json("digest", "notes", "--apply", "--model", model.name, "--background")
        assert other["status"] == "running"
        wait_for(lambda: len(model.prompts) == 4)
        workspace.jobs.cancel(other["run"])
        release.set()
        resumed = workspace.jobs.resume(job.run)
        assert (resumed.status, resumed.usage.calls) == ("planned", 2)
        assert workspace.jobs.resume(other["run"]).status == "cancelled"
    assert len(pending.sources(pending=True)) == 2


@pytest.mark.anyio
async def test_an_agent_answers_a_job_over_mcp(base):
    base.ingest(text='“Quoted” \\ "text".\n' * 900, alias="long")
    async with connect("notes") as agent:
        assert "reconcile" in [p.name for p in (await agent.client.list_prompts()).prompts]
        prompt = await agent.client.get_prompt("digest", {"base": "notes"})
        assert "`job`" in prompt.messages[0].content.text
        reply = await agent("job", base="notes", job="digest")
        while not reply["done"]:
            assert "schema" in reply["question"]
            reply = await agent("job", run=reply["run"], answer=EMPTY)
        assert "+Some text." in (await agent("job", run=reply["run"], action="diff"))["diff"]
        assert (await agent("job", run=reply["run"], apply=True))["status"] == "done"
        assert (await agent("inspect", base="notes", view="jobs"))["jobs"][0]["run"] == reply["run"]
        assert await agent.error("job", base="notes", job="nap") == "invalid_input"
    async with connect("--read-only") as stranger:
        assert await stranger.error("job", run=reply["run"]) == "read_only"


def test_a_plans_answers_are_not_asked_for_again(workspace, vault):
    put(vault, "a", FIFTEEN)
    put(vault, "b", THIRTY)
    put(vault, "c", "Tokens are signed.")

    def plan(**options):
        script = Script(workspace, "reconcile", vault.path, **{"apply": False} | options)
        while not script.status.done:
            at_odds = FIFTEEN in script.prompt and THIRTY in script.prompt
            script.good(findings=finding("ambiguous") * at_odds)
        return script.status

    assert [plan().usage.calls, plan().usage.calls, plan(again=True).usage.calls] == [1, 0, 1]
    workspace.jobs.cancel(workspace.jobs.all()[0].run)
    assert plan().usage.calls == 1
    applied = plan(apply=True)
    assert (applied.usage.calls, len(vault.conflicts().conflicts)) == (0, 1)
    vault.undo(applied.run)
    assert plan().usage.calls == 1


@pytest.mark.parametrize("change", ["move", "source"])
def test_a_plan_leaves_no_broken_link_or_quotation(workspace, base, change):
    base.write("hub", "---\nsources: []\n---\nPumps.")
    base.write("acme", "---\nsources: []\n---\nA maker.")
    if change == "move":
        script = Script(workspace, "dump", "notes", text="Valves leak.", apply=False)
        route = {"pieces": [1], "action": "create", "title": "Valves", "text": "They leak."}
        script.good(routes=[route | {"page": "hub"}])
        base.move("hub", "centre")
    else:
        source = base.ingest(text=SOURCE, alias="pumps").source
        script = Script(workspace, "digest", "notes", apply=False).good(**digested())
        Path(base.path, f"{source}.md").write_text("Something else.")
    with refused("plan_outdated"):
        script.jobs.apply(script.run)
    shown = script.jobs.show(script.run)
    assert (shown.actions, len(shown.outdated), problems(base)) == ([], 1, [])


def test_a_planned_merge_waits_if_its_page_has_gained_a_link(workspace, base):
    workspace.use("notes")
    base.write("long", "We deploy on Fridays.\n\nRollbacks take 5 minutes.")
    base.write("short", "We deploy on Fridays.")
    script = Script(workspace, "dream", None, apply=False)
    script.good(verdict="merge", repeats=[1]).finish(findings=[])
    base.write("hub", "See [[short]].")
    assert "hub has linked" in script.jobs.apply(script.run).skipped[0]
    assert base.read("short")


DIE_WHILE_APPLYING = """
import os, sys, lorewell
replace, left = os.replace, iter(range(int(sys.argv[2]), -1, -1))
os.replace = lambda *args, **options: replace(*args, **options) if next(left) else os._exit(9)
lorewell.Workspace().jobs.apply(sys.argv[1])
"""


@pytest.mark.parametrize("step", range(1, 8))
def test_a_job_killed_while_applying_finishes_once(workspace, pending, step):
    script = Script(workspace, "digest", "notes", apply=False)
    script.finish(**EMPTY)
    put(pending, "two", text_of(pending, "two") + "Mine.\n")
    died = subprocess.run([*WARM_PYTHON, "-c", DIE_WHILE_APPLYING, script.run, str(step)])
    if died.returncode:
        assert script.jobs.show(script.run).status == "interrupted"
        with refused("refused"):
            script.jobs.cancel(script.run)
    status = script.jobs.resume(script.run)
    assert (status.status, len(status.actions), len(status.skipped)) == ("done", 1, 1)
    assert (text_of(pending, "one").count("\nSome text.\n"), len(status.ops)) == (1, 1)
    assert "This is two." in Script(workspace, "digest", "notes").prompt


def test_a_person_who_answers_an_agents_job_stays_the_author_of_their_own_writes(
    workspace, pending
):
    workspace.configure("author.email", "owner@example.com")
    with lorewell.Workspace(as_agent=True) as agents:
        status = agents.jobs.start("digest", "notes", apply=True)
    while status.question:
        status = workspace.jobs.answer(status.run, digested())
    workspace.open("notes").write("mine", "My own words.")
    mine, *jobs = workspace.open("notes").history(limit=2)
    assert mine.author.startswith("owner")
    assert [(op.run, op.author.partition("@")[2]) for op in jobs] == [(status.run, AGENT_DOMAIN)]
