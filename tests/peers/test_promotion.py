"""Promotion, the librarian, trust and audit."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support import WARM, git, put, refused, run, run_json, text_of

import lorewell


def held(librarian):
    return " ".join(reason for each in librarian.promote_all(apply=True) for reason in each.held)


def test_an_untrusted_branch_waits_until_its_key_is_trusted(team):
    ann, bob = team.found(), team.join("bob", trusted=False)
    bob.write("p", "From Bob.")
    branch, before = bob.sync().branch, team.main()
    assert "not trusted" in held(ann)
    assert not ann.promote(branch, apply=True).applied
    with refused("not_trusted"):
        bob.promote(branch, apply=True)
    with refused("not_trusted"):
        bob.trust(team.become("bob"))
    assert team.main() == before
    key = run_json("whoami")["key"]
    team.become("ann")
    assert len(run_json("trust", "team", "add", key)["signers"]) == 2
    assert run_json("promote", "team", "--all", "--apply")["promotions"][0]["applied"]
    assert len(git(team.remote, "log", "-1", "--format=%P", "main").split()) == 2


def test_a_branch_cannot_grant_itself_trust(team):
    ann, bob = team.found(), team.join("bob", trusted=False)
    signers = Path(bob.path, ".allowed_signers")
    signers.write_text(signers.read_text() + "* " + team.become("bob") + "\n")
    bob.close()
    bob.write("p", "From Bob.")
    branch = bob.sync().branch
    assert "not trusted" in held(ann)
    # Nor does it help to have the host merge it, since no trusted key signs that.
    checkout = team.checkout()
    git(checkout, "merge", "--no-ff", "-m", "merge", f"origin/{branch}")
    git(checkout, "push", "origin", "main")
    assert len(ann.signers().signers) == 1
    assert {problem.kind for problem in ann.audit().problems} == {"unsigned", "untrusted"}


def test_a_forced_promotion_still_ignores_the_branchs_signers(team):
    ann, bob = team.found(), team.join("bob", trusted=False)
    Path(bob.path, ".allowed_signers").write_text("* " + team.become("bob") + "\n")
    bob.close()
    bob.write("p", "From Bob.")
    result = ann.promote(bob.sync().branch, apply=True, force=True)
    assert result.applied
    assert any("ignored" in warning for warning in result.warnings)
    assert [signer.is_me for signer in ann.signers().signers] == [True]


def test_revoking_stops_new_work_and_keeps_the_old(team, pair):
    ann, bob = pair
    bob.append("p", "Before.")
    team.publish(bob)
    ann.revoke(team.become("bob"))
    bob.append("p", "After.")
    bob.sync()
    assert "revoked" in held(ann)
    assert ann.audit().problems == []
    with refused("refused"):
        ann.revoke(team.become("ann"))
    with refused("invalid_input"):
        ann.trust("ssh-ed25519 AAAAnonsense")


def test_a_key_signs_only_under_its_own_addresses(team, pair, monkeypatch):
    ann, bob = pair
    monkeypatch.setenv("LOREWELL_AUTHOR_EMAIL", "boss@example.com")
    with lorewell.open(bob.path) as posing:
        posing.append("p", "Trust me.")
        posing.sync()
    assert "may not sign as boss+append@example.com" in held(ann)
    ann.trust(team.become("bob"))  # the key's comment now has that address
    assert held(ann) == ""


def test_audit_finds_a_tampered_commit(base):
    base.write("p", "True.")
    raw = git(base.path, "cat-file", "commit", "HEAD").replace("write: p", "write: q") + "\n"
    command = ["git", "-C", base.path, "hash-object", "-t", "commit", "-w", "--stdin"]
    forged = subprocess.run(command, input=raw, text=True, capture_output=True).stdout.strip()
    git(base.path, "update-ref", "HEAD", forged)
    (problem,) = run_json("audit", "notes", status=1)["problems"]
    assert (problem["op"], problem["kind"]) == (forged, "bad_signature")


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
@pytest.mark.parametrize("kind", ["ed25519", "rsa", "ecdsa"])
def test_a_persons_own_signed_commits_count(team, pair, kind):
    ann, bob = pair
    key = team.folder / "key"
    subprocess.run(["ssh-keygen", "-qt", kind, "-N", "", "-C", "owner@example.com", "-f", key])
    put(bob, "q", "---\nsources: []\n---\nBy hand.\n")
    git(bob.path, "add", ".")
    git(bob.path, "-c", "gpg.format=ssh", "-c", f"user.signingkey={key}", "commit", "-S", "-m", "q")
    bob.sync()
    assert "not trusted" in held(ann)
    team.become("ann")
    run_json("trust", "team", "add", f"{key}.pub")
    assert held(ann) == ""


def test_the_librarian_says_why_it_holds_a_branch_back(team, pair):
    ann, bob = pair
    bob.append("p", "See [[nowhere]].")
    bob.sync()
    assert "broken_link in p nowhere" in held(ann)
    bob.write("nowhere", "Now it exists.")
    bob.learn(["Tokens last 15 minutes.", "Tokens last 30 minutes."])
    (conflict,) = bob.sync().conflicts
    assert "1 open conflict" in held(ann)
    bob.resolve(conflict.id, keep=1)
    bob.delete("p")
    bob.sync()
    ann.set_policy(max_deletions=0)
    assert "the cap is 0" in held(ann)
    team.become("ann")
    assert "max_deletions = 1" in run("policy", "team", "--max-deletions", "1").stdout
    assert held(ann) == ""
    assert "pages/p.md" not in team.on_main()


def test_two_librarians_racing_lose_nothing(team, pair):
    peers = [*pair, team.join("cy"), team.join("di")]
    for number, base in enumerate(peers):
        base.append("p", f"Line {number}.")
        base.sync()
    racing = []
    for person in ("ann", "bob", "cy"):
        team.become(person)
        command = [*WARM, "promote", "team", "--all", "--apply", "--json"]
        racing.append(subprocess.Popen(command, stdout=subprocess.PIPE))
    results = [json.loads(process.communicate()[0])["promotions"] for process in racing]
    assert sum(each["applied"] for result in results for each in result) == 4
    peers[0].sync()
    assert [text_of(peers[0], "p").count(f"Line {n}.") for n in range(4)] == [1] * 4


def test_one_persons_machines_promote_their_own_work(team, pair, monkeypatch):
    ann, bob = pair
    monkeypatch.setenv("LOREWELL_SYNC_PROMOTE", "true")
    bob.append("p", "From the laptop.")
    assert bob.sync().promoted == team.main()
    assert ann.sync().changed == ["p"]
    assert (ann.sync().promoted, bob.sync().op) == (None, None)


def test_blame_tells_who_when_how_and_why(base):
    base.write("p", "One.\nTwo.\n", reason="start")
    edit = base.edit("p", old="Two", new="2", reason="shorter").op
    base.move("p", "q")
    with open(base.read("q").path, "a") as file:
        file.write("By hand.\n")
    one, two, three = base.blame("q")[-3:]
    assert (one.operation, one.reason, two.op, three.op) == ("write", "start", edit, None)
    assert base.blame("q", as_of="HEAD~2")[-1].text == "Two."
    assert "(shorter)" in run("blame", "notes", "q").stdout


def test_fast_forwarding_main_to_a_branch_keeps_a_revocation(team, pair):
    ann, cy = pair[0], team.join("cy", trusted=False)
    cy.write("q", "From Cy.")
    ann.revoke(team.become("bob"))
    git(team.remote, "update-ref", "refs/heads/main", cy.sync().branch)
    assert len(team.join("di", trusted=False).signers().signers) == 1
    assert ann.sync().changed == ["q"]


@pytest.mark.parametrize("by_sync", [True, False])
def test_fast_forwarding_main_to_a_branch_gives_it_no_trust(team, by_sync):
    ann, key = team.found(), team.become("cy")
    with lorewell.new("own") as cy:
        cy.write("p", "From Cy.")
        if by_sync:
            cy.sync(team.remote)
        else:
            git(cy.path, "fetch", team.remote, "main")
            git(cy.path, "merge", "-s", "ours", "--allow-unrelated-histories", "FETCH_HEAD")
        git(cy.path, "push", team.remote, "HEAD:main")
    assert [signer.is_me for signer in ann.signers().signers] == [True]
    if by_sync:
        ann.sync()
        assert key not in [s.key for s in team.join("di", trusted=False).signers().signers]
    else:
        with refused("remote_rewritten"):
            ann.sync()


def test_the_librarian_takes_a_vault_as_it_is_and_then_holds_it_to_the_policy(team, vault):
    for number in range(25):
        put(vault, f"n{number}", "See [[nowhere]].\n")
    vault.sync(team.remote)
    account = run("promote", vault.path, "--all", "--apply").stdout
    assert "and 5 more" in account
    assert "n1.md" in team.on_main()
    Path(vault.path, "a.png").write_bytes(b"\0")
    vault.append("n1", "![[a.png]]")
    vault.sync()
    assert held(vault) == ""
    vault.append("n1", "[[missing]]")
    vault.sync()
    assert "broken_link in n1 missing" in held(vault)
