"""Applying a plan and undoing a run do what was shown, or refuse, on every surface."""

import os
import subprocess

import pytest
from job_samples import EMPTY
from mcp_client import connect
from scripted import Script
from serving import OWNER, client, served, token
from support import LOREWELL, file_of, posix_only, put, refused, run, run_json, snapshot, text_of

import lorewell


@pytest.fixture
def shop(base):
    """A second base. The run `tidy` has changed it and `notes`."""
    with lorewell.new("shop") as opened:
        base.write("pump", "It lifts.", run="tidy")
        opened.write("prices", "Ten.", run="tidy")
        yield opened


@pytest.fixture
def plan(workspace, pending):
    script = Script(workspace, "digest", "notes", apply=False)
    script.finish(**EMPTY)
    return workspace.jobs.show(script.run)


def test_a_runs_diff_history_and_undo_list_its_other_bases(base, shop):
    for command in (("diff", "notes", "tidy"), ("history", "notes", "--run", "tidy")):
        assert "1 op in shop, which `undo` reverts too: prices" in run(*command).stdout
        parts = run_json(*command)["undo"]["bases"]
        assert [(p["base"], p["changed"]) for p in parts] == [
            ("notes", ["pump"]),
            ("shop", ["prices"]),
        ]
    version = run("diff", "notes", "tidy").stderr.split()[-1].rstrip(".")
    assert "  shop: prices" in run("undo", "notes", "tidy", "--expect", version).stdout
    assert not file_of(shop, "prices").exists()


@pytest.mark.parametrize("move", ["here", "there", "a third base", "an op undone"])
def test_a_run_that_has_moved_is_not_undone(base, shop, vault, move):
    reviewed = base.diff("tidy").undo.version
    if move == "an op undone":
        shop.undo("HEAD")
    else:
        {"here": base, "there": shop}.get(move, vault).write("more", "Unseen.", run="tidy")
    before = [snapshot(each.path) for each in (base, shop, vault)]
    for expect in (reviewed, ""):
        with refused("stale_version"):
            base.undo("tidy", expect=expect)
    assert [snapshot(each.path) for each in (base, shop, vault)] == before
    base.append("unrelated", "Other work doesn't move the run.")
    scope = base.undo_scope("tidy")
    undone = base.undo("tidy", expect=scope.version)
    assert undone.changed_in == {part.base: part.changed for part in scope.bases}


def test_head_is_undone_only_if_it_is_the_op_expected(base):
    seen = base.write("a", "One.").op
    latest = base.write("b", "Two.").op
    with refused("stale_version"):
        base.undo("HEAD", expect=seen)
    assert base.undo("HEAD", expect=latest).undone == [latest]


def test_a_run_is_not_undone_from_a_base_that_it_never_changed(base, shop, vault):
    vault.write("own", "Mine.")
    with refused("op_not_found") as caught:
        vault.undo("tidy")
    assert ("shop" in str(caught.value), file_of(shop, "prices").exists()) == (True, True)


def test_a_base_where_nothing_of_the_run_stands_is_left_alone(base, shop):
    shop.undo("HEAD")
    put(shop, "draft", "Not recorded yet.")
    ops = shop.history()
    assert list(base.undo("tidy", within=[base.path]).bases) == ["notes"]
    assert shop.history() == ops


def test_bases_in_folders_of_one_name_are_told_apart(workspace, tmp_path):
    bases = [workspace.open(workspace.new(tmp_path / name / "kb").path) for name in "abc"]
    workspace.register(bases[2].path, "third")
    for each in bases:
        each.write("p", "Text.", run="tidy")
    with lorewell.open(bases[0].path) as first:
        assert list(first.undo("tidy").bases) == ["kb", os.path.join("b", "kb"), "third"]


@posix_only
@pytest.mark.parametrize("answer", ["y", "n"])
def test_a_terminal_is_asked_before_other_bases_change(shop, answer):
    import pty

    ours, theirs = pty.openpty()
    os.write(ours, f"{answer}\n".encode())
    done = subprocess.run([*LOREWELL, "undo", "notes", "tidy"], stdin=theirs, stderr=theirs)
    assert b"1 op in shop" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert (done.returncode != 0, file_of(shop, "prices").exists()) == (answer == "n",) * 2


def test_undo_over_rest_names_only_the_bases_in_reach(base, shop):
    api = "/api/bases/notes"
    with served() as url, client(url, token("narrow", *OWNER, "--base", "notes")) as web:
        for route in ("diff?op=tidy", "history?run=tidy", "undo?op=tidy"):
            reply = web.get(f"{api}/{route}")
            assert reply.json().get("undo", reply.json())["out_of_reach"] == 1
            assert "shop" not in reply.text and "prices" not in reply.text
        assert web.post(f"{api}/undo", json={"op": "tidy"}).status_code == 403
        del web.headers["Authorization"]
        asked = {"op": "tidy", "expect": web.get(f"{api}/undo?op=tidy").json()["version"]}
        op = shop.append("prices", "Twelve.", run="tidy").op
        assert web.post(f"{api}/undo", json=asked).status_code == 412
        shop.undo(op)
        assert web.post(f"{api}/undo", json=asked).json()["changed_in"]["shop"] == ["prices"]


@pytest.mark.anyio
async def test_undo_over_mcp(shop):
    async with connect("notes") as agent:
        shown = await agent("inspect", base="notes", view="diff", op="tidy")
        assert (shown["bases_out_of_reach"], "shop" in str(shown)) == (1, False)
        assert await agent.error("undo", base="notes", op="tidy") == "refused"
    async with connect("notes", "shop") as agent:
        # What was shown to a caller with less reach doesn't cover the other base.
        asked = {"base": "notes", "op": "tidy"}
        assert await agent.error("undo", **asked, expect=shown["version"]) == "stale_version"
        shown = await agent("inspect", **asked, view="diff")
        assert shown["undo_also_changes"] == {"shop": ["prices"]}
        undone = await agent("undo", **asked, expect=shown["version"])
        assert undone["changed_in"] == {"notes": ["pump"], "shop": ["prices"]}


def test_a_plan_is_applied_as_it_was_shown_or_not_at_all(base, plan):
    assert f"--expect {plan.version}" in run("jobs", "show", plan.run).stderr
    put(base, "two", "Mine now.\n")
    before = snapshot(base.path)
    error = run_json("jobs", "apply", plan.run, "--expect", plan.version, status=1)["error"]
    assert (error["code"], "two has changed" in error["message"]) == ("stale_version", True)
    shown = run_json("jobs", "show", plan.run)
    assert (snapshot(base.path), shown["status"], len(shown["outdated"])) == (before, "planned", 1)
    assert ("one.md" in shown["diff"], "two.md" in shown["diff"]) == (True, False)
    applied = run_json("jobs", "apply", plan.run, "--expect", shown["version"])
    assert (applied["actions"], applied["skipped"]) == (shown["actions"], shown["outdated"])
    assert ("Some text." in text_of(base, "one"), text_of(base, "two")) == (True, "Mine now.\n")


def test_a_plan_of_which_nothing_holds_fails_and_stays(workspace, base, plan):
    changes = [base.append(name, "Mine.") for name in ("one", "two")]
    assert run_json("jobs", "apply", plan.run, status=1)["error"]["code"] == "plan_outdated"
    assert "None of it holds" in run("jobs", "show", plan.run).stderr
    for change in changes:
        base.undo(change.op)
    applied = workspace.jobs.apply(plan.run, expect=plan.version)
    assert (applied.status, applied.error, applied.skipped) == ("done", None, [])


def test_a_plan_that_grew_after_it_was_read_is_refused(workspace, pending):
    script = Script(workspace, "digest", "notes", apply=False).good(**EMPTY)
    half = workspace.jobs.show(script.run)
    script.finish(**EMPTY)
    with refused("stale_version"):
        workspace.jobs.apply(script.run, expect=half.version)


def test_a_plan_whose_base_has_gone_can_be_read_and_cancelled(workspace, base, plan):
    base.close()
    workspace.drop("notes", force=True)
    assert "+Some text." in workspace.jobs.show(plan.run).diff
    assert workspace.jobs.cancel(plan.run).status == "cancelled"


def test_a_plan_over_rest(base, plan):
    path = f"/api/jobs/{plan.run}"
    with served() as url, client(url) as web:
        put(base, "two", "Mine now.\n")
        assert web.post(f"{path}/apply", json={"expect": plan.version}).status_code == 412
        mine = base.append("one", "Mine too.")
        assert web.post(f"{path}/apply").status_code == 409
        base.undo(mine.op)
        applied = web.post(f"{path}/apply", json={"expect": web.get(path).json()["version"]})
        assert (applied.json()["status"], applied.json()["error"]) == ("done", None)


@pytest.mark.anyio
async def test_a_plan_over_mcp(base, plan):
    async with connect("notes") as agent:
        asked = {"run": plan.run, "apply": True}
        version = (await agent("job", run=plan.run, action="diff"))["version"]
        put(base, "two", "Mine now.\n")
        assert await agent.error("job", **asked, expect=version) == "stale_version"
        assert "two has changed" in (await agent("job", run=plan.run, action="diff"))["outdated"][0]
        assert "Only part" in (await agent("job", **asked))["failure"]
