"""A history with missing or spoilt files: a message, and a next step that works."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import git, refused, run, run_json

import lorewell

HARMS = {
    "missing": None,
    "empty": lambda data: b"",
    "junk": lambda data: b"junk [\0" * 9,
    "cut short": lambda data: data[: len(data) // 2],
}


@pytest.fixture
def folder():
    with lorewell.new("notes") as base:
        base.write("a", "One.")
        base.write("b", "Other.")
        base.append("a", "Two.")
        return Path(base.path)


def harm(folder, name, how):
    if name == "branch":
        file = folder / ".git" / git(folder, "symbolic-ref", "HEAD")
    else:
        found = git(folder, "rev-parse", name)
        file = folder / ".git/objects" / found[:2] / found[2:]
    data = file.read_bytes()
    file.unlink()
    if HARMS[how]:
        file.write_bytes(HARMS[how](data))


def assert_can_go_on(folder):
    with lorewell.open(folder) as base:
        op = base.append("a", "Three.").op
        assert base.history()[0].op == op
        base.undo(op)
        assert base.read("a").body.endswith("One.\nTwo.\n")


@pytest.mark.parametrize("how", HARMS)
@pytest.mark.parametrize("name", ["HEAD", "HEAD^{tree}", "HEAD:pages"])
def test_a_lost_op_gives_way_to_the_last_whole_one(folder, name, how):
    first = git(folder, "rev-parse", "HEAD~2")
    harm(folder, name, how)
    assert run_json("search", "notes", "two")["hits"]
    error = run_json("append", "notes", "a", stdin="Three.", status=1)["error"]
    assert error["code"] == "history_error"
    _, *command = shlex.split(re.search("`(.*)`", error["hint"])[1])
    assert run(*command).returncode == 0
    assert_can_go_on(folder)
    assert first in git(folder, "rev-list", "HEAD")
    assert not git(folder, "status", "--porcelain", "pages")


@pytest.mark.parametrize(
    ("name", "how"),
    [
        *((name, how) for name in ("HEAD~1", "HEAD~1:pages/a.md") for how in HARMS),
        ("branch", "empty"),
        ("branch", "junk"),
    ],
)
def test_deeper_damage_is_named_and_a_new_history_can_start(folder, name, how, tmp_path):
    harm(folder, name, how)
    error = run_json("diff", "notes", "HEAD", status=1)["error"]
    assert error["code"] == "history_error"
    assert str(folder / ".git") in error["hint"]
    assert "Two." in run("read", "notes", "a").stdout
    if command := re.search("`(.*)`", error["hint"]):
        assert run(*shlex.split(command[1])[1:]).returncode == 0
    else:
        shutil.move(folder / ".git", tmp_path / "aside")
    assert_can_go_on(folder)


@pytest.mark.parametrize("how", HARMS)
def test_a_write_mends_the_stored_copy_of_its_page(folder, how):
    harm(folder, "HEAD:pages/a.md", how)
    assert_can_go_on(folder)
    git(folder, "fsck", "--strict")


def test_a_missing_commit_is_an_error_of_ours_in_every_call(folder):
    harm(folder, "HEAD", "missing")
    with lorewell.open(folder) as base:
        for call in (base.status, base.history, base.audit, lambda: base.blame("a")):
            with refused("history_error"):
                call()
    assert "update-ref" in run("doctor").stdout
