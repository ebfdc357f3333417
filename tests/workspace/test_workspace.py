import os
import time
from pathlib import Path

import pytest
from support import posix_only, put, refused, snapshot

import lorewell
from lorewell import Workspace
from lorewell.store import files
from lorewell.token_counts import estimate_tokens


def attached(workspace):
    return [base.name for base in workspace.attached()]


def project_settings(text):
    Path(".lorewell").mkdir(exist_ok=True)
    Path(".lorewell/settings.toml").write_text(text)


def test_new_seeds_a_base_once(workspace):
    made = workspace.new("notes")
    assert {"pages", "sources", "index.md", "log.md", "SCHEMA.md", "manifest.json"} <= {
        *os.listdir(made.path)
    }
    workspace.open("notes").write("p", "kept")
    assert not workspace.new("notes").created
    assert workspace.open("notes").read("p")


def test_new_never_takes_over_a_folder(workspace, vault):
    put(vault, "p", "mine")
    with refused("exists"):
        workspace.new(vault.path)
    for name in ("", "CON", "a:b", "-x", "a,b"):
        with refused("invalid_name"):
            workspace.new(name)


def test_a_project_is_found_from_below_and_its_names_win(workspace, tmp_path):
    workspace.new("notes")
    mine = workspace.new("notes", project=True)
    assert Path(mine.path) == Path.cwd() / ".lorewell/bases/notes"
    Path("src/deep").mkdir(parents=True)
    assert Workspace("src/deep").locate("notes").scope == "project"
    assert Workspace(tmp_path).locate("notes").scope == "user"


def test_the_home_folder_is_never_a_project():
    workspace = Workspace(Path.home())
    with refused("refused"):
        workspace.new("notes", project=True)
    workspace.new("notes")
    workspace.use("notes")
    assert workspace.settings().get("active").source == "user"
    assert not (Path.home() / ".lorewell").exists()


def test_use_and_off(workspace, base, vault, tmp_path):
    workspace.use("notes")
    workspace.use(vault.path)
    assert attached(workspace) == ["notes", "vault"]
    assert attached(Workspace(tmp_path)) == []
    workspace.off("notes")
    assert attached(workspace) == ["vault"]
    assert os.listdir(vault.path) == []


@pytest.mark.parametrize("in_repository", [False, True])
def test_drop_is_a_dry_run_then_reversible(workspace, in_repository):
    if in_repository:
        Path(".git").mkdir()
    root = Path(workspace.new("notes", project=True).path)
    workspace.use("notes")
    op = workspace.open("notes").write("p", "text").op
    before = snapshot(root)
    assert (workspace.drop("notes").pages, snapshot(root)) == (1, before)
    workspace.drop("notes", force=True)
    assert (root.exists(), workspace.bases(), workspace.settings()["active"]) == (False, [], [])
    workspace.new("notes", project=True)
    assert len(workspace.open("notes").history()) == 1
    with refused("exists"):
        workspace.restore("notes")
    workspace.drop("notes", force=True)
    workspace.restore(workspace.trash()[-1].trash)
    assert snapshot(root) == before
    assert workspace.open("notes").history()[0].op == op


@posix_only
@pytest.mark.parametrize(
    ("lock", "call"),
    [("lock", lambda base: base.write("p", "text")), ("sync.lock", lambda base: base.sync())],
)
def test_a_call_that_waits_through_a_drop_leaves_no_folder(base, monkeypatch, lock, call):
    def drop_meanwhile(seconds):
        if os.path.exists(base.path):
            os.rename(base.path, "trash")

    with files.locked(Path(base.path, ".git/lorewell", lock)), refused("base_not_found"):
        monkeypatch.setattr(time, "sleep", drop_meanwhile)
        call(base)
    assert not os.path.exists(base.path)


def test_drop_never_removes_a_folder_that_is_not_ours(workspace, vault):
    put(vault, "p", "mine")
    with refused("refused"):
        workspace.drop(vault.path, force=True)
    workspace.register(vault.path, "mine")
    workspace.use("mine")
    assert workspace.drop("mine", force=True).keeps_folder
    assert (workspace.bases(), snapshot(vault.path)) == ([], {"p.md": b"mine"})


def test_settings_say_where_they_came_from(workspace, monkeypatch):
    def budget():
        setting = workspace.settings().get("context.budget")
        return setting.value, setting.source

    assert budget() == (4000, "default")
    workspace.configure("context.budget", "900")
    assert budget() == (900, "user")
    project_settings("# ours\n[context]\nbudget = 700 # small\n")
    workspace.configure("context.budget", 800, project=True)
    assert budget() == (800, "project")
    assert (
        Path(".lorewell/settings.toml").read_text() == "# ours\n[context]\nbudget = 800 # small\n"
    )
    monkeypatch.setenv("LOREWELL_CONTEXT_BUDGET", "500")
    assert budget() == (500, "environment")


def test_bad_settings_name_their_cause(workspace):
    with refused("unknown_setting"):
        workspace.configure("colour", "red")
    for key, value in (("context.budget", "lots"), ("plain.folder", "../up")):
        with refused("invalid_input"):
            workspace.configure(key, value)
    project_settings("colour = 'red'\n")
    assert "colour" in workspace.settings().notes[0]
    project_settings("active = [")
    with refused("bad_settings"):
        workspace.bases()


def test_a_cloned_project_reaches_nothing_outside_until_trusted(workspace, base, vault, tmp_path):
    Path("docs").mkdir()
    text = "active = ['notes', 'out', 'docs']\n[bases]\nout = '{}'\ndocs = 'docs'\n"
    project_settings(text.format(vault.path))
    assert attached(workspace) == ["docs"]
    assert "config trust" in workspace.settings().notes[0]
    workspace.off("docs")
    workspace.use("docs")
    assert attached(workspace) == ["docs"]
    workspace.trust_settings()
    assert attached(workspace) == ["docs", "out", "notes"]
    project_settings(text.format(tmp_path))
    assert "out" not in attached(workspace)


@posix_only
def test_a_cloned_link_is_no_project_base(workspace, vault):
    project_settings("active = ['door']\n")
    Path(".lorewell/bases").mkdir()
    Path(".lorewell/bases/door").symlink_to(vault.path)
    assert workspace.bases() == []


def test_context_lists_index_and_schema_and_is_stable(workspace, base):
    base.write("auth", "---\ntopic: How tokens work\n---\ntext")
    assert "None is attached" in workspace.context().text
    workspace.use("notes")
    block = workspace.context()
    for expected in ("## notes (user", "- auth — How tokens work", "one topic to a page", "`read("):
        assert expected in block.text
    assert block.folded == []
    base.search("tokens")
    assert Workspace().context().text == block.text


@pytest.mark.parametrize("bases", [1, 12])
def test_context_keeps_to_any_budget_and_says_what_it_folded(workspace, tmp_path, bases):
    for number in range(bases):
        with lorewell.new(f"base-{number}") as base:
            Path(base.path, "SCHEMA.md").write_text("A rule, ข้อหนึ่ง.\n" * 40 * number)
            for page in range(300 // bases):
                put(base, f"folder{page % 9}/หน้า-{page}", f"A summary of page {page}. " * 3)
        workspace.use(base.name)
    for budget in (200, 230, 400, 1000, 2500, 6000):
        block = workspace.context(budget=budget)
        assert budget // 4 < estimate_tokens(block.text) == block.tokens <= budget
        assert block.folded
        assert "Folded" in block.text
    assert not workspace.context(budget=100_000).folded
