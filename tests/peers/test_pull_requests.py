"""Branches that a git host merges, and a main that takes nothing else."""

from pathlib import Path

import pytest
from support import git, ids, posix_only, refused, run, text_of

import lorewell
from lorewell.base.opened import wiki_of
from lorewell.peers.trusted_files import agreed_paths

pytestmark = pytest.mark.slow
copying = pytest.mark.parametrize("method", ["squash", "rebase"])
any_method = pytest.mark.parametrize("method", ["merge", "squash", "rebase"])


def tail(base, page="p"):
    return text_of(base, page).partition("Three.\n")[2].split()


def ahead(base):
    return {peer.branch: peer.ahead for peer in base.peers().peers}


@copying
@pytest.mark.parametrize("delete", [False, True])
def test_a_copied_branch_doubles_nothing(team, pair, method, delete):
    ann, bob = pair
    ann.append("p", "a1")
    team.publish(ann)
    for word in ("b1", "b2"):
        bob.sync()
        bob.append("p", word)
    bob.write("new", "Draft.")
    branch = bob.sync().branch
    team.merge_request(branch, method, delete=delete)
    ann.sync()
    ann.append("p", "a2")
    team.publish(ann)
    bob.append("p", "b3")
    bob.edit("p", old="b1", new="B1")
    bob.edit("new", old="Draft", new="Final")
    assert bob.sync().conflicts == []
    assert tail(bob) == ["a1", "B1", "b2", "a2", "b3"]
    assert ahead(ann)[branch] == len(ann.promote(branch).ops) == 3
    team.converge()
    assert tail(ann) == tail(bob)
    assert "Draft" not in text_of(ann, "new")


@copying
def test_the_librarian_passes_over_a_branch_that_the_host_has_copied(team, pair, method):
    ann, bob = pair
    bob.append("p", "b1")
    first = bob.sync().branch
    team.merge_request(first, method)
    assert (ann.promote_all(apply=True), ahead(ann)[first]) == ([], 0)
    bob.append("p", "b2")
    git(bob.path, "push", "origin", "HEAD")
    ann.promote_all(apply=True)
    team.converge()
    assert tail(ann) == ["b1", "b2"]


def test_one_squash_after_another_of_the_same_line(team, pair):
    ann, bob = pair
    for _ in range(3):
        bob.append("p", "Watered.")
        branch = bob.sync().branch
        team.merge_request(branch, "squash")
    bob.sync()
    ann.sync()
    assert tail(ann) == tail(bob) == ["Watered."] * 3


@pytest.mark.parametrize("is_pushed", [False, True])
def test_another_peers_equal_append_is_another_event(team, pair, is_pushed):
    ann, bob = pair
    for base in pair:
        base.append("p", "Watered.")
    if is_pushed:
        bob.sync()
    # A rebase says whose line it is. A squash may not, but can't hold what was never pushed.
    team.merge_request(ann.sync().branch, "rebase" if is_pushed else "squash", delete=True)
    team.converge()
    assert tail(bob) == ["Watered."] * 2


def test_a_squash_of_an_older_tip_after_the_branch_has_moved_on(team, pair):
    ann, bob = pair
    bob.append("p", "b1")
    bob.write("scrap", "Soon gone.")
    git(team.remote, "branch", "reviewed", bob.sync().branch)
    bob.edit("p", old="b1", new="B1")
    bob.delete("scrap")
    for number in range(2):
        ann.write(f"a{number}", "Other.")
        team.publish(ann)
        bob.sync()
    team.merge_request("reviewed", "squash", delete=True)
    team.converge()
    assert (tail(ann), ids(ann.pages())) == (["B1"], ["a0", "a1", "p"])
    assert ann.conflicts().conflicts == []


def test_what_a_reviewer_left_out_stays_on_the_branch(team, pair):
    _, bob = pair
    for word in ("b1", "b2", "b3"):
        bob.append("p", word)
    bob.write("extra", "Not now.")

    def review(host):
        (host / "pages/extra.md").unlink()
        page = host / "pages/p.md"
        page.write_text(page.read_text().replace("b2\n", ""))

    team.merge_request(bob.sync().branch, "squash", amend=review)
    bob.sync()
    assert (sorted(tail(bob)), ids(bob.pages())) == (["b1", "b2", "b3"], ["extra", "p"])


@copying
def test_edits_follow_a_move_in_a_copied_branch(team, pair, method):
    ann, bob = pair
    bob.append("p", "b1")
    bob.move("p", "q")
    team.merge_request(bob.sync().branch, method)
    bob.move("q", "r")
    bob.append("r", "b2")
    ann.append("p", "a1")
    team.converge()
    assert (ids(ann.pages()), tail(ann, "r")) == (["r"], ["b1", "a1", "b2"])
    assert ann.conflicts().conflicts == []


@any_method
def test_a_trusted_peers_deletions_and_rules_count_in_a_hosts_commit(team, pair, method):
    ann, bob = pair
    ann.set_policy(max_deletions=0)
    ann.write("q", "Soon gone.")
    team.converge()
    bob.delete("p")
    bob.delete("q")
    version = bob.write("rule", "Always test.").version
    team.merge_request(bob.sync().branch, method)
    ann.sync()
    assert ids(ann.pages()) == ["rule"]
    assert agreed_paths(wiki_of(ann), {"pages/rule.md": version}) == {"pages/rule.md"}


@posix_only
@any_method
def test_promotion_where_main_is_protected(team, pair, method):
    ann, bob = pair
    ann.append("p", "a1")
    bob.append("p", "b1")
    branch = bob.sync().branch
    team.publish(ann)
    team.protect_main()
    before, result = team.main(), ann.promote(branch, apply=True)
    proposal = result.proposal.branch
    assert (result.applied, team.main()) == (False, before)
    assert f"{proposal}. Open a pull request" in result.proposal.next_step
    tip = git(team.remote, "rev-parse", proposal)
    assert ann.promote_all(apply=True, reason="again")[0].proposal.branch == proposal
    assert git(team.remote, "rev-parse", proposal) == tip
    for word in ("b2", "b3"):
        team.merge_request(proposal, method, delete=word == "b2")
        assert ann.promote_all(apply=True) == []
        bob.append("p", word)
        bob.sync()
        assert ann.promote_all(apply=True)[0].proposal.branch == proposal
    team.merge_request(proposal, method)
    for base in pair:
        assert base.sync().conflicts == []
        assert tail(base) == ["a1", "b1", "b2", "b3"]
    assert ann.promote_all(apply=True) == []
    # Only a merge commit can bring the ops themselves to main.
    assert (ann.blame("p")[-1].operation == "append") == (method == "merge")


@posix_only
@pytest.mark.parametrize("may_force", [True, False])
def test_a_proposal_follows_its_branch(team, pair, may_force):
    ann, bob = pair
    team.protect_main()
    git(team.remote, "config", "receive.denyNonFastForwards", str(not may_force))
    names = []
    for word in ("b1", "b2", "b2"):
        if word not in tail(bob):
            bob.append("p", word)
        names.append(ann.promote(bob.sync().branch, apply=True).proposal.branch)
    assert (names[0] == names[1], names[1]) == (may_force, names[2])
    team.merge_request(names[1], "merge")
    ann.sync()
    assert tail(ann) == ["b1", "b2"]


@posix_only
@any_method
def test_trust_where_main_is_protected(team, pair, method):
    ann, bob = pair
    team.protect_main()
    cy, bobs = team.become("cy"), team.become("bob")
    team.become("ann")
    said = run("trust", "team", "add", cy).stdout
    assert "Not on main yet" in said and "Open a pull request" in said
    ann.set_policy(max_deletions=3)
    ann.set_policy(no_new_findings=False)
    waiting = ann.revoke(bobs)
    assert (waiting.op, waiting.policy.max_deletions) == (None, 20)
    assert waiting.proposal.branch in said
    team.merge_request(waiting.proposal.branch, method)
    now = bob.signers()
    assert [signer.key in cy for signer in now.signers] == [False, True]
    assert (now.policy.max_deletions, now.policy.no_new_findings) == (3, False)
    team.merge_request(ann.trust(bobs).proposal.branch, method, delete=True)
    assert bob.signers().signers[-1].is_me


@posix_only
@any_method
@pytest.mark.parametrize("has_readme", [False, True])
def test_founding_a_protected_main(team, base, method, has_readme):
    if has_readme:
        Path("README.md").write_text("Made by the host.\n")
        for arguments in (["init"], ["add", "."], ["commit", "-m", "Initial commit"]):
            git(".", *arguments)
        git(".", "push", team.remote, "HEAD:refs/heads/main")
    team.protect_main()
    base.write("p", "See [[nowhere]].")
    notes = base.sync(team.remote).notes
    if not has_readme:
        assert notes == base.sync().notes
        (founding,) = git(team.remote, "branch", "--list", "proposal/*").split()
        assert f"{founding}. Have the host's administrator create main" in notes[0]
        git(team.remote, "branch", "main", founding)
    base.sync()
    team.merge_request(base.promote_all(apply=True)[0].proposal.branch, method)
    base.append("p", "See [[elsewhere]].")
    assert base.sync().conflicts == []
    assert "broken_link" in base.promote_all()[0].held[0]
    creator = base.signers().creator
    team.become("bob")
    with lorewell.clone(team.remote, "ours", creator=creator) as bob:
        assert text_of(bob, "p").count("nowhere") == 1
        with refused("not_trusted"):
            bob.set_policy(max_deletions=1)


@posix_only
def test_a_remote_that_takes_no_branch_at_all_says_so(team, pair):
    team.protect_main()
    Path(team.remote, "hooks", "pre-receive").write_text("#!/bin/sh\necho Archived >&2; exit 1\n")
    with refused("remote_refused") as caught:
        pair[0].set_policy(max_deletions=1)
    assert "Archived" in str(caught.value)


def test_a_rejection_ends_when_the_host_takes_the_work_after_all(team, pair):
    ann, bob = pair
    bob.append("p", "b1")
    branch = bob.sync().branch
    ann.reject(branch)
    team.merge_request(branch, "squash")
    assert (bob.sync().rejected, tail(bob)) == ([], ["b1"])
    bob.append("p", "b2")
    ann.reject(bob.sync().branch)
    assert "rejected 1 op" in bob.sync().rejected[0]
    assert tail(bob) == ["b1"]


def test_an_edit_follows_a_squashed_move_whose_name_is_used_again(team, pair):
    ann, bob = pair
    bob.move("p", "q")
    bob.append("q", "b1")
    bob.write("p", "A fresh start.")
    team.merge_request(bob.sync().branch, "squash", delete=True)
    ann.append("p", "a1")
    assert ann.sync().conflicts == []
    assert tail(ann, "q") == ["b1", "a1"]
    assert text_of(ann, "p").endswith("\nA fresh start.\n")


@copying
def test_a_copy_whose_conflict_was_settled_at_the_host(team, pair, method):
    ann, bob = pair
    for word in ("b1", "b2"):
        bob.append("p", word)
    branch = bob.sync().branch
    ann.append("p", "a1")
    team.publish(ann)
    (team.folder / "attributes").write_text("*.md merge=union\n")
    git(team.folder, "config", "--global", "core.attributesFile", str(team.folder / "attributes"))
    team.merge_request(branch, method, delete=True)
    bob.append("p", "b3")
    team.converge()
    assert tail(ann) == ["a1", "b1", "b2", "b3"]


def test_another_peers_squash_of_the_same_fact_is_more_evidence(team, pair):
    ann, bob = pair
    for base, name in zip(pair, "ab", strict=True):
        base.learn("Backups run nightly.", "ops", refs=f"https://example.com/{name}")
    bob.sync()
    team.merge_request(ann.sync().branch, "squash")
    team.converge()
    assert [fact.sources for fact in ann.facts().facts] == [2]


def test_a_deleted_page_that_a_squash_brought_back_comes_back_once(team, pair):
    ann, bob = pair
    ann.write("q", "Other.")
    team.converge()
    cy = team.join("cy")
    bob.append("p", "b1")
    cy.append("p", "c1")
    ann.delete("p")
    ann.move("q", "p")
    team.publish(ann)
    team.merge_request(bob.sync().branch, "squash", delete=True)
    team.converge()
    (kept,) = set(ids(ann.pages())) - {"p"}
    assert tail(ann, kept) == ["b1", "c1"]


@pytest.mark.parametrize("is_same_page", [True, False])
def test_a_page_that_a_squash_and_a_sync_both_brought_back_is_one(team, pair, is_same_page):
    ann, bob = pair
    ann.write("plan", "# The plan\n\nStatus: open\n\nOnly the plan says this.")
    team.converge()
    cy = team.join("cy")
    ann.delete("plan")
    team.publish(ann)
    bob.append("plan", "From Bob.")
    if is_same_page:
        cy.move("plan", "cys")
    else:
        cy.write("cys", "Status: open\n")
    cy.append("cys", "From Cy.")
    bob.sync()
    team.merge_request(cy.sync().branch, "squash", delete=True)
    team.converge()
    texts = [text_of(ann, page.id) for page in ann.pages() if page.id != "p"]
    assert len(texts) == (1 if is_same_page else 2)
    assert ["".join(texts).count(word) for word in ("Only the plan", "Bob", "Cy")] == [1, 1, 1]
