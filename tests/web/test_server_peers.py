"""An agent with a writing token: what it can't get past, and what its clone survives."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from serving import OWNER, PAGES, client, served, token
from support import git, put, text_of

import lorewell
from lorewell import Base, LorewellError
from lorewell.web import hubs
from lorewell.web.site import Caller, Site

NOTES = "/api/bases/notes"


@pytest.fixture
def agent(base, monkeypatch):
    """A peer's view of a site, with no HTTP in between."""
    monkeypatch.setenv("LOREWELL_EMBEDDER", "none")
    base.write("pump", "Daily.")
    with closing(Site([], "agents", needs_token=True)) as site:
        yield Caller(site, site.tokens.add("bot", write=True)[0])


def waiting(base):
    return sum(peer.ahead for peer in base.peers().peers if not peer.is_me)


def test_it_never_promotes_itself(base, workspace):
    workspace.configure("sync.promote", True)
    secrets = token("one", "--write"), token("two", "--write")
    with served() as url, client(url, secrets[0]) as one, client(url, secrets[1]) as two:
        one.put(f"{PAGES}/tank", json={"content": "Rainwater."}).raise_for_status()
        assert one.post(f"{NOTES}/sync").json()["promoted"] is None
        assert two.get(f"{PAGES}/tank").status_code == 404


def test_it_has_the_projects_settings(agent, workspace, project):
    workspace.configure("jobs.max_calls", 7, project=True)
    assert agent.workspace.settings().reread()["jobs.max_calls"] == 7


def test_it_changes_only_the_files_that_its_token_names(base):
    with served() as url, client(url) as web, client(url, token("one", "--write")) as one:
        kb, file = "/api/agents/bot/kb", {"filename": "a.md", "content": "x"}
        web.post(kb, json=file).raise_for_status()
        assert one.get(f"{kb}/a.md").status_code == 200
        assert one.post(kb, json=file).status_code == one.delete(f"{kb}/a.md").status_code == 403
        assert one.delete("/api/bases/agent:bot/pages/a").status_code == 403


def test_its_undo_reaches_its_clones_and_not_the_bases(base, workspace):
    workspace.new("more")
    base.write("pump", "Daily.", run="owners")
    secret = token("one", "--write", "--base", "notes", "--base", "more", "--agent", "bot")
    with served() as url, client(url, secret) as one:
        one.post("/api/agents/bot/kb", json={"filename": "a.md"}).raise_for_status()
        assert one.post("/api/bases/agent:bot/undo", json={"op": "owners"}).status_code == 403
        assert "Daily" in text_of(base, "pump")
        for name in ("notes", "more"):
            page = {"content": "Rainwater.", "run": "both"}
            one.put(f"/api/bases/{name}/pages/tank", json=page).raise_for_status()
        assert len(one.post(f"{NOTES}/undo", json={"op": "both"}).json()["bases"]) == 2


def test_calls_at_once_are_all_pushed_and_outlive_a_restart(base):
    secret, owner = token("one", "--write"), token("owner", *OWNER)
    with served() as url, client(url, secret) as one, client(url, owner) as web:

        def work(number):
            caller = one if number % 2 else web
            caller.put(f"{PAGES}/p{number}", json={"content": "Text."}).raise_for_status()

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(8)))
    assert waiting(base) == 4
    with served() as url, client(url, secret) as one:
        assert one.get(PAGES).json()["total"] == 8


@pytest.mark.parametrize("mishap", ["a write during the push", "a failed push"])
def test_work_that_missed_a_push_goes_with_the_next_call(agent, base, monkeypatch, mishap):
    clone, sync = agent.open("notes"), Base.sync

    def once(self, url):
        monkeypatch.setattr(Base, "sync", sync)
        if mishap == "a failed push":
            raise LorewellError("It failed.", "Try again.")
        synced = sync(self, url)
        clone.write("late", "Text.")
        return synced

    monkeypatch.setattr(Base, "sync", once)
    with agent.working():
        clone.write("tank", "Rainwater.")
    agent.open("notes")
    assert waiting(base) == (1 if mishap == "a failed push" else 2)


def test_it_sees_an_edit_that_was_made_during_a_push(agent, base, monkeypatch):
    agent.open("notes")
    sync = hubs.sync

    def once(*arguments, **options):
        monkeypatch.setattr(hubs, "sync", sync)
        synced = sync(*arguments, **options)
        base.write("late", "Text.")
        return synced

    monkeypatch.setattr(hubs, "sync", once)
    base.write("tank", "Rainwater.")
    agent.open("notes")
    assert agent.open("notes").read("late")


def test_it_sees_a_commit_made_with_plain_git(agent, base):
    agent.open("notes")
    put(base, "pump", "Weekly.\n")
    git(base.path, "commit", "-m", "By hand", "pages/pump.md")
    assert "Weekly" in agent.open("notes").read("pump").body


def test_a_new_base_inherits_nothing_from_a_dropped_one(agent):
    agent.open("notes")
    host = agent.site.workspace
    host.drop("notes", force=True)
    host.new("notes")
    assert agent.open("notes").pages() == host.open("notes").pages() == []


def test_a_moved_base_keeps_its_hub_though_another_has_its_old_path(workspace):
    def key_at(path):
        with lorewell.open(Path(path)) as opened:
            return hubs.key_of(opened)

    key = key_at(workspace.new("./first").path)
    shutil.copytree("first", "copy")
    assert key_at("copy") != key
    Path("first").rename("moved")
    assert key_at(workspace.new("./first").path) != key
    assert key_at("moved") == key


def test_its_work_follows_the_base_to_a_real_remote(agent, base, tmp_path):
    with agent.working():
        agent.open("notes").write("tank", "Rainwater.")
    git(tmp_path, "init", "--bare", "remote.git")
    base.sync(str(tmp_path / "remote.git"))
    assert agent.open("notes").read("tank")
    assert waiting(base) == 1


def test_a_lost_hub_is_made_again(agent, base):
    agent.open("notes")
    shutil.rmtree(Path(git(base.path, "remote", "get-url", "origin")))
    base.write("tank", "Rainwater.")
    assert agent.open("notes").read("tank")


def test_one_unreachable_remote_leaves_it_the_other_bases(agent, base, workspace, tmp_path):
    workspace.new("more")
    git(tmp_path, "init", "--bare", "remote.git")
    base.sync(str(tmp_path / "remote.git"))
    shutil.rmtree(tmp_path / "remote.git")
    assert [place.name for place in agent.reachable()] == ["more"]
