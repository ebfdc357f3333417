"""A change of the signers or the policy counts whichever commit carries it, and only once."""

from pathlib import Path

import pytest
from support import git

from lorewell.base.opened import wiki_of
from lorewell.peers.peer import as_peer
from lorewell.peers.signers import principals_of, read_trust, signer_line
from lorewell.store.layout import POLICY, SIGNERS
from lorewell.store.ops import Intent


def keys(base):
    return {signer.key for signer in base.signers().signers}


def key_of(team, person):
    return " ".join(team.become(person).split()[:2])


def push_files(team, texts):
    """An unsigned commit on main."""
    checkout = team.checkout()
    for name, text in texts.items():
        (checkout / name).write_text(text)
    git(checkout, "add", "-A")
    git(checkout, "commit", "-m", "by hand")
    git(checkout, "push", "origin", "main")


def change_without_seal(base, changed):
    """As the first release does it: the commit is signed, and an older seal stays in the file."""
    with as_peer(wiki_of(base)) as peer:
        text = changed(peer.trust.texts[SIGNERS]).encode()
        peer.extend_main(lambda: peer.commit_on_main({SIGNERS: text}, Intent("trust", "old")))


def test_trust_outlives_the_signatures_of_all_commits(team, pair):
    ann, _ = pair
    ann.set_policy(max_deletions=3)
    ann.trust(team.become("cy"))
    ann.revoke(team.become("bob"))
    with as_peer(wiki_of(ann)) as peer:
        was, parents = peer.trust, []
        for commit in reversed(list(peer.history.commits(peer.main))):
            made = git(ann.path, "commit-tree", f"{commit.op}^{{tree}}", "-m", "again", *parents)
            parents = ["-p", made]
        now = read_trust(peer.repository, made)
    assert (now.signers, now.policy, now.state) == (was.signers, was.policy, was.state)
    assert (now.creator, now.policy.max_deletions) == (key_of(team, "ann"), 3)
    assert list(now.revoked) == [key_of(team, "bob")]


@pytest.mark.parametrize("is_sealed", [True, False])
def test_a_revoked_key_cannot_replay_its_addition(team, pair, is_sealed):
    ann, bob = pair[0], key_of(team, "bob")
    added = git(team.remote, "show", f"main:{SIGNERS}") + "\n"
    if is_sealed:
        ann.revoke(bob)
    else:
        founded = git(team.remote, "show", f"main~1:{SIGNERS}") + "\n"
        change_without_seal(ann, lambda _: founded)
    push_files(team, {SIGNERS: added})
    assert keys(ann) == {key_of(team, "ann")}


@pytest.mark.parametrize("file", [SIGNERS, POLICY])
def test_a_seal_covers_both_files(team, pair, file):
    ann, before = pair[0], team.main()
    ann.trust(team.become("cy"))
    texts = {SIGNERS: git(team.remote, "show", f"main:{SIGNERS}") + "\n", POLICY: ""}
    git(team.remote, "update-ref", "refs/heads/main", before)
    texts[file] += {SIGNERS: f"* {team.become('di')}\n", POLICY: "max_deletions = 99\n"}[file]
    push_files(team, texts)
    trusted = team.join("ed", trusted=False).signers()
    assert (len(trusted.signers), trusted.policy.max_deletions) == (2, 20)


def test_a_seal_by_an_untrusted_key_counts_for_nothing(team):
    ann, bob = team.found(), team.join("bob", trusted=False)
    with as_peer(wiki_of(bob)) as peer:
        own = peer.sealed_files({SIGNERS: peer.first_signers()})
        peer.push(peer.commit_on_main(own, Intent("trust", "myself")), "main")
    assert keys(ann) == {key_of(team, "ann")}


def test_changes_with_and_without_seals_follow_each_other(team, pair):
    ann, bob = pair
    cy = key_of(team, "cy")
    change_without_seal(ann, lambda text: text + signer_line(cy, principals_of(cy, [])))
    bob.revoke(team.become("ann"))
    bob.sync()
    assert keys(bob) == {cy, key_of(team, "bob")}
    assert Path(bob.path, SIGNERS).read_text().count("lorewell-seal") == 1


def test_a_second_seal_cannot_comment_a_signer_out(team, pair):
    ann, before = pair[0], team.main()
    ann.trust(team.become("cy"))
    first, *others, seal = git(team.remote, "show", f"main:{SIGNERS}").splitlines()
    git(team.remote, "update-ref", "refs/heads/main", before)
    lines = [seal, f"# lorewell-seal after=0 AAAA{first}", *others, ""]
    push_files(team, {SIGNERS: "\n".join(lines)})
    assert keys(team.join("di", trusted=False)) == {key_of(team, "ann"), key_of(team, "bob")}
