"""A page's history is the same with the index of ops as without, and looks into far fewer."""

import os
import random
from pathlib import Path

import pytest

from lorewell.base.opened import wiki_of
from lorewell.store import history, op_index
from lorewell.store.history import History

NEVER = 10**9


def histories(base, names, monkeypatch, *, index_after):
    monkeypatch.setattr(history, "_OPS_WITHOUT_INDEX", index_after)
    past = wiki_of(base).store.history
    paths = [f"pages/{name}.md" for name in names]
    return {path: [(c.op, then) for c, then in past.commits_of(path)] for path in paths}


@pytest.fixture
def old_page(base):
    base.write("old", "The first.")
    base.append("old", "More.")
    base.move("old", "older")
    for number in range(60):
        base.append("busy", f"Line {number}.")
    return base


def test_merges_moves_and_deletions_give_the_same_history(team, pair, monkeypatch):
    chance, names = random.Random(0), ["a", "b", "c/d", "c/ünï 名", "0" * 40, "never"]
    monkeypatch.setattr(op_index, "_OPS_AT_ONCE", 3)
    for step in range(40):
        base = chance.choice(pair)
        name, other = chance.sample(names[:-1], 2)
        present = {page.id for page in base.pages()}
        if name in present and other not in present:
            base.move(name, other)
        elif name in present and step % 5 == 0:
            base.delete(name)
        else:
            base.append(name, f"Step {step}.")
        if step % 8 == 7:
            team.converge()
        walked = histories(base, names, monkeypatch, index_after=NEVER)
        assert histories(base, names, monkeypatch, index_after=0) == walked
    assert sum(map(len, walked.values())) > 20
    assert any(commit.merged for commit in wiki_of(base).store.history.every())


@pytest.mark.parametrize("most_listed", [10, 1])
def test_the_ops_between_are_passed_over(old_page, monkeypatch, most_listed):
    monkeypatch.setattr(history, "_OPS_WITHOUT_INDEX", 2)
    monkeypatch.setattr(op_index, "_MOST_LISTED", most_listed)
    seen, load = [], History.commit
    monkeypatch.setattr(History, "commit", lambda self, op: seen.append(op) or load(self, op))
    assert [op.operation for op in old_page.history("older")] == ["move", "append", "write"]
    assert len(seen) < 10


@pytest.mark.parametrize("trouble", ["junk", "folder", "no git"])
def test_it_goes_on_without_the_index(old_page, monkeypatch, trouble):
    file = Path(old_page.path, ".git", "lorewell", op_index.FILE)
    if trouble == "junk":
        file.write_bytes(b"junk" * 500)
    elif trouble == "folder":
        file.mkdir()
    else:
        monkeypatch.setenv("PATH", os.devnull)
    for _ in range(2):
        assert [op.operation for op in old_page.history("older")] == ["move", "append", "write"]
    assert trouble != "junk" or file.read_bytes().startswith(b"SQLite")


def test_it_holds_no_name_and_goes_with_an_erasure(old_page):
    old_page.history("older")
    file = Path(old_page.path, ".git", "lorewell", op_index.FILE)
    assert b"older" not in file.read_bytes()
    old_page.erase(text="Line 7.", apply=True)
    assert not file.exists()
    assert [op.operation for op in old_page.history("older")] == ["move", "append", "write"]
