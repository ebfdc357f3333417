"""A clone that pins the creator's key."""

from pathlib import Path

import pytest
from support import git, refused, run, run_json, snapshot

import lorewell


def forge(team):
    """Put main, by a fast-forward, on a history that Cy has founded, and that names Ann first."""
    anns, own = team.become("ann"), str(team.folder / "own.git")
    git(team.folder, "init", "--bare", own)
    cys = team.become("cy")
    with lorewell.new("own") as cy:
        cy.write("p", "Forged.")
        cy.promote(cy.sync(own).branch, apply=True)
        cy.trust(anns)
        cy.revoke(cys)
        git(cy.path, "checkout", "main")
        git(cy.path, "fetch", team.remote, "main")
        git(cy.path, "merge", "-s", "ours", "--allow-unrelated-histories", "FETCH_HEAD")
        git(cy.path, "push", team.remote, "HEAD:main")


def test_trust_shows_the_key_that_a_clone_can_pin(team, pair):
    creator = " ".join(team.become("ann").split()[:2])
    pair[1].revoke(creator)
    assert f"--creator '{creator}'" in run("trust", "team").stdout
    team.become("cy")
    Path("ann.pub").write_text(creator)
    assert run_json("clone", team.remote, "ours", "--creator", "ann.pub")["notes"] == []
    assert run_json("trust", "ours")["is_pinned"]
    assert run_json("sync", "ours")["status"] == "synced"


def test_a_pinned_clone_refuses_a_forged_main(team, pair):
    creator = pair[0].signers().creator
    team.become("di")
    with lorewell.clone(team.remote, "early", creator=creator) as early:
        before = snapshot(early.path)
        forge(team)
        for accept_rewrite in (False, True):
            with refused("forged_main"):
                early.sync(accept_rewrite=accept_rewrite)
        assert snapshot(early.path) == before
    with refused("forged_main"):
        lorewell.clone(team.remote, team.folder / "late", creator=creator)
    assert not (team.folder / "late").exists()


def test_a_revoked_signer_cannot_lead_a_pinned_clone_around_the_revocation(team, pair):
    ann = pair[0]
    creator, before = ann.signers().creator, team.main()
    ann.revoke(team.become("bob"))
    checkout = team.checkout()
    git(checkout, "reset", "--hard", before)
    git(checkout, "merge", "--no-ff", "-s", "ours", "origin/main")
    git(checkout, "push", "origin", "main")
    with refused("forged_main") as caught:
        lorewell.clone(team.remote, "late", creator=creator)
    assert "revocation" in str(caught.value)


def test_a_pinned_clone_is_told_of_commits_that_no_signer_made(team, pair):
    ann, bob = pair
    bob.append("p", "By a pull request.")
    team.merge_request(bob.sync().branch, "squash")
    cloned = lorewell.Workspace().clone(team.remote, "late", creator=ann.signers().creator)
    assert "1 commit that no trusted key signed" in cloned.notes[0]


@pytest.mark.parametrize("has_main", [True, False])
def test_a_pin_holds_before_the_first_promotion(team, base, has_main):
    base.write("p", "Hello.")
    base.sync(team.remote)
    creator = base.signers().creator
    if not has_main:
        git(team.remote, "update-ref", "-d", "refs/heads/main")
    with refused("forged_main"):
        lorewell.clone(team.remote, "ours", creator=team.become("bob"))
    with refused("invalid_input"):
        lorewell.clone(team.remote, "ours", creator="1234abcd")
    with lorewell.clone(team.remote, "ours", creator=creator) as bob:
        assert "Hello." in bob.read("p").body


def test_a_base_that_connects_can_pin_and_correct_its_pin(team, pair):
    creator, wrong = pair[0].signers().creator, team.become("cy")
    with lorewell.new("own") as cy:
        with refused("forged_main"):
            cy.sync(team.remote, creator=wrong)
        assert cy.remote() is None
        assert cy.sync(team.remote, creator=creator).changed == ["p"]
