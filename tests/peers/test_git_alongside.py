"""The user's own checkouts and pulls in a shared base."""

import subprocess
from pathlib import Path

import pytest
from support import git, ids, put, text_of

PULLS = [("pull", "--rebase", "origin", "main"), ("pull", "--no-rebase", "origin", "main")]


def librarian(team):
    assert [each.held for each in team.bases[0].promote_all(apply=True) if each.held] == []
    for base in team.bases:
        base.sync()


@pytest.mark.parametrize("place", [["main"], ["--detach", "HEAD~1"]])
@pytest.mark.parametrize("comes_back", [False, True])
def test_ops_on_both_sides_of_a_checkout_are_synced(team, pair, place, comes_back):
    ann, bob = pair
    own = bob.sync().branch
    bob.append("p", "Before.")
    bob.move("p", "q")
    git(bob.path, "checkout", *place)
    bob.append("p", "After.")
    if comes_back:
        git(bob.path, "checkout", own)
    result = bob.sync()
    assert (result.branch, result.conflicts) == (own, [])
    assert "a checkout had left" in result.notes[0]
    assert git(bob.path, "branch", "--list", "agent/*") == f"* {own}"
    assert git(bob.path, "status", "--porcelain") == ""
    librarian(team)
    assert ids(ann.pages()) == ["q"]
    assert [text_of(ann, "q").count(line) for line in ("Before.", "After.")] == [1, 1]


def test_a_look_at_main_after_a_squash_doubles_nothing(team, pair):
    ann, bob = pair
    bob.append("p", "Merged.")
    own = bob.sync().branch
    team.merge_request(own, "squash", delete=True)
    bob.append("p", "Unpushed.")
    git(bob.path, "checkout", "main")
    git(bob.path, "pull")
    assert bob.sync().branch == own
    librarian(team)
    assert text_of(ann, "p").endswith("Three.\nMerged.\nUnpushed.\n")


def test_a_squash_made_in_the_base_itself(team, pair):
    _, bob = pair
    own = bob.sync().branch
    bob.append("p", "Once.")
    git(bob.path, "checkout", "main")
    git(bob.path, "merge", "--squash", own)
    git(bob.path, "commit", "-m", "mine")
    git(bob.path, "push", "origin", "main")
    git(bob.path, "checkout", own)
    bob.sync()
    assert text_of(bob, "p").count("Once.") == 1


@pytest.mark.parametrize("pull", [*PULLS, ("rebase", "origin/main"), ("merge", "origin/main")])
@pytest.mark.parametrize("is_promoted_meanwhile", [False, True])
def test_a_pull_neither_doubles_nor_unsigns_an_op(team, pair, pull, is_promoted_meanwhile):
    ann, bob = pair
    pushed = bob.append("p", "Pushed.").op
    own = bob.sync().branch
    unpushed = bob.append("p", "Unpushed.").op
    for word in ("One", "Two"):
        ann.edit("p", old=word, new=word.upper())
        team.publish(ann)
        git(bob.path, "fetch", "origin")
        git(bob.path, *pull)
    if is_promoted_meanwhile:
        librarian_only = ann.promote_all(apply=True)
        assert [each.applied for each in librarian_only] == [True]
    bob.append("p", "Later.")
    assert bob.sync().branch == own
    librarian(team)
    assert text_of(ann, "p").endswith("ONE.\n\nTWO.\n\nThree.\nPushed.\nUnpushed.\nLater.\n")
    assert {pushed, unpushed} <= {op.op for op in ann.history()}
    assert ann.audit().problems == []
    assert git(bob.path, "status", "--porcelain") == ""


@pytest.mark.parametrize("pull", PULLS)
def test_a_pull_whose_conflict_the_user_settled(team, pair, pull):
    ann, bob = pair
    bob.append("p", "From Bob.")
    bob.sync()
    ann.append("p", "From Ann.")
    team.publish(ann)
    with pytest.raises(subprocess.CalledProcessError):
        git(bob.path, *pull)
    Path(bob.path, "pages/p.md").write_text(text_of(ann, "p") + "From Bob.\n")
    git(bob.path, "add", "pages")
    git(
        bob.path,
        "-c",
        "core.editor=true",
        "rebase" if "--rebase" in pull else "merge",
        "--continue",
    )
    bob.sync()
    librarian(team)
    assert text_of(ann, "p").endswith("Three.\nFrom Ann.\nFrom Bob.\n")


def test_the_users_own_commit_after_a_pull_stays_theirs(team, pair):
    ann, bob = pair
    bob.append("p", "Once.")
    own = bob.sync().branch
    ann.write("q", "Other.")
    team.publish(ann)
    git(bob.path, *PULLS[0])
    put(bob, "mine", "By hand.\n")
    git(bob.path, "add", "pages")
    git(bob.path, "commit", "-m", "my own")
    assert bob.sync().branch == own
    assert bob.history()[0].subject == "my own"
    assert [problem.author for problem in bob.audit().problems] == ["owner@example.com"]


def test_an_op_that_the_user_rebased_away_does_not_come_back(team, pair):
    ann, bob = pair
    secret = bob.write("secret", "Not for others.").op
    bob.write("kept", "For others.")
    ann.write("q", "Other.")
    team.publish(ann)
    git(bob.path, "fetch", "origin")
    git(bob.path, "rebase", "--onto", "origin/main", secret)
    bob.sync()
    assert "Not for others" not in git(team.remote, "log", "--all", "-p")
