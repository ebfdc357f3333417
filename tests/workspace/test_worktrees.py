"""Every git worktree of a project has its memory, and its own code."""

import shutil
from pathlib import Path

import pytest
from hook_calls import hook
from mcp_client import connect
from scripted import say
from support import git, ids, run_json

from lorewell import Workspace
from lorewell.daemon import autolearn, memory
from lorewell.daemon.control import Daemon
from lorewell.daemon.places import Places

HELM = "Deploy the storefront with helm."


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "--allow-empty", "-m", "work")


def branch(main, where="../feature"):
    git(main, "worktree", "add", where)
    return (main / where).resolve()


def attach(folder, name="shop", text=HELM):
    with Workspace(folder) as workspace:
        workspace.new(name, project=True)
        workspace.use(name)
        workspace.open(name).write("deploying", text)


def attached(folder):
    return [base.name for base in Workspace(folder).attached()]


@pytest.mark.anyio
@pytest.mark.parametrize("where", ["../feature", ".claude/worktrees/feature"])
@pytest.mark.parametrize("is_committed", [False, True])
async def test_the_shell_the_server_and_the_hooks_share_a_base(
    project, monkeypatch, where, is_committed
):
    attach(project)
    if is_committed:
        commit(project)
    feature = branch(project, where)
    monkeypatch.chdir(feature)
    assert [hit["id"] for hit in run_json("search", "shop", "helm")["hits"]] == ["deploying"]
    assert "helm" in hook("UserPromptSubmit", prompt="deploy the storefront")
    async with connect() as agent:
        await agent("write", base="shop", id="rollback", content="Roll back with helm too.")
    assert git(feature, "status", "--porcelain") == ""
    monkeypatch.chdir(project)
    git(project, "worktree", "remove", feature)
    assert run_json("search", "shop", "roll")["hits"][0]["id"] == "rollback"


def test_a_project_started_in_a_worktree_is_kept_in_the_main_checkout(project):
    first, second = branch(project, "../first"), branch(project, "../second")
    attach(first)
    assert not (first / ".lorewell").exists()
    assert attached(project) == attached(second) == ["shop"]


def test_settings_and_their_trust_are_shared(project, base):
    Path(".lorewell").mkdir()
    Path(".lorewell/settings.toml").write_text('active = ["notes"]\n')
    commit(project)
    feature = branch(project)
    assert attached(feature) == []
    Workspace(feature).trust_settings()
    assert attached(project) == attached(feature) == ["notes"]
    Workspace(feature).configure("recall.budget", 700, project=True)
    assert Workspace(project).settings()["recall.budget"] == 700
    Workspace(project).off("notes")
    assert attached(feature) == []


def test_a_branch_adds_its_own_bases_and_no_other_setting(project, base):
    attach(project)
    commit(project)
    feature = branch(project)
    shutil.copytree(feature / ".lorewell/bases/shop", feature / ".lorewell/bases/extra")
    (feature / ".lorewell/bases/out").symlink_to(base.path)
    settings = 'active = ["shop", "extra", "notes", "out"]\nprovider = "claude"\n'
    (feature / ".lorewell/settings.toml").write_text(settings)
    assert (attached(project), attached(feature)) == (["shop"], ["extra", "shop"])
    with Workspace(feature) as workspace:
        assert workspace.settings()["provider"] == "none"
        assert not workspace.settings().is_approved("extra")
        assert workspace.drop("extra", force=True).trash
    assert attached(feature) == ["shop"]


def test_a_worktree_that_was_a_project_of_its_own_keeps_what_it_had(project, base):
    feature = branch(project)
    (feature / ".lorewell").mkdir()
    (feature / ".lorewell/settings.toml").touch()
    attach(feature, "early", "Kept from before.")
    Workspace(feature).use("notes")
    Workspace(feature).configure("jobs.max_calls", 7, project=True)
    attach(project)
    with Workspace(feature) as workspace:
        assert attached(feature) == ["early", "shop", "notes"]
        assert ids(workspace.open("early").search("kept")) == ["deploying"]
        assert workspace.settings()["jobs.max_calls"] == 7
        assert workspace.configure("jobs.max_calls", 9, project=True).value == 9
        workspace.off("notes")
    assert (attached(project), attached(feature)) == (["shop"], ["early", "shop"])


@pytest.mark.parametrize("where", ["../feature", ".claude/worktrees/feature"])
@pytest.mark.parametrize("name", ["shop", "notes"])
def test_anchors_are_checked_in_the_callers_working_tree(project, base, where, name):
    attach(project)
    feature = branch(project, where)
    for folder in (project, feature):
        (folder / "tax.py").write_text("def rate():\n    return 0.2\n")
    with Workspace(feature) as there, Workspace(project) as here:
        there.open(name).learn("The tax rate is a fifth.", topic="tax", refs=["tax.py::rate"])
        (fact,) = here.open(name).facts().facts

        def are_marked():
            return [bool(each.open(name).read(fact.id).banners) for each in (here, there)]

        assert are_marked() == [False, False]
        (feature / "tax.py").write_text("def rate():\n    return 0.25\n")
        assert are_marked() == [False, True]
        (project / "tax.py").write_text("def rate():\n    return 0.3\n")
        (feature / "tax.py").write_text("def rate():\n    return 0.2\n")
        assert are_marked() == [True, False]


def test_the_projects_memory_and_auto_learn_outlive_a_worktree(project, workspace):
    feature = branch(project)
    with Workspace(feature) as there:
        there.configure("autolearn.enabled", True, project=True)
        memory.add_follow_up(there, Places.of(there), "Renew the certificate")
        turns = ("Invoices go out on Mondays.", "Noted.", "Good.", "More?", "No.", "Bye.")
        autolearn.enqueue(there, "one", str(say("one", *turns).resolve()))
        assert Daemon(there).status().waiting == Daemon(workspace).status().waiting != []
        (job,) = autolearn.work(there, Places.of(there))
    git(project, "worktree", "remove", feature)
    assert Daemon(workspace).status().follow_ups == ["Renew the certificate"]
    assert [each.run for each in autolearn.work(workspace, Places.of(workspace))] == [job.run]
    assert job.run in Daemon(workspace).status().waiting[0]
    assert {base.name for base in workspace.in_reach()} == {"project-memory", "self_learn"}


@pytest.mark.anyio
async def test_an_agent_ingests_from_its_own_worktree(project, monkeypatch):
    attach(project)
    monkeypatch.chdir(branch(project))
    Path("design.md").write_text("The cart is kept for a week.")
    async with connect() as agent:
        assert "error" not in await agent("ingest", base="shop", target="design.md")


def test_a_project_in_a_subfolder_and_a_registered_folder(project):
    (project / "shop/.lorewell").mkdir(parents=True)
    (project / "shop/.lorewell/settings.toml").touch()
    (project / "shop/docs").mkdir()
    (project / "shop/docs/cart.md").write_text("The cart.")
    commit(project)
    feature = branch(project)
    for _ in range(2):
        assert Workspace(feature / "shop").use("./docs").root == project / "shop/docs"
    assert (attached(project / "shop"), attached(feature / "shop/docs")) == (["docs"], ["docs"])
    assert attached(feature) == []


def test_another_tools_folder_is_found_from_a_worktree(project):
    (project / ".thclaws/kms/team/pages").mkdir(parents=True)
    assert Workspace(branch(project)).locate("team").root == project / ".thclaws/kms/team"


def test_the_worktrees_of_a_bare_repository_share_a_project(project, tmp_path):
    git(tmp_path, "clone", "--bare", project, "bare.git")
    first, second = (branch(tmp_path / "bare.git", where) for where in ("../first", "../second"))
    attach(first)
    assert attached(second) == ["shop"]


def test_a_submodules_worktree_shares_with_the_submodule(project, tmp_path):
    git(tmp_path, "init", "outer")
    git(tmp_path / "outer", "-c", "protocol.file.allow=always", "submodule", "add", project, "sub")
    attach(tmp_path / "outer/sub")
    assert attached(branch(tmp_path / "outer/sub", "../../feature")) == ["shop"]


def test_a_folder_that_only_claims_to_be_a_worktree_shares_nothing(project, tmp_path):
    attach(project)
    shutil.copytree(branch(project), tmp_path / "copy")
    assert attached(tmp_path / "copy") == []
