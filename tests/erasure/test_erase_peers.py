"""Erasing from a shared base: the remote and the peers follow, and nothing brings it back."""

import textwrap
from contextlib import closing
from pathlib import Path

import pytest
from erased import ADDRESS, holders, killed_at, reachable
from support import depth, git, put, refused, run, text_of

from lorewell.erasure.envelopes import open_markers
from lorewell.peers.remote import Remote
from lorewell.store.ops import Intent
from lorewell.store.repository import Repository
from lorewell.web.site import Caller, Site

pytestmark = pytest.mark.slow
KEY = "ghp_" + "a1B2c3D4e5" * 4


@pytest.fixture
def leaked(team, pair):
    """Both peers have the address, and each has written since."""
    ann, bob = pair
    bob.append("p", f"Anna lives at {ADDRESS}.")
    bob.learn(f"The spare key of the garden shed hangs at {ADDRESS}.", "home")
    team.converge()
    ann.append("p", "Ann was here.")
    team.converge()
    return pair


def assert_gone(team, word="zebrafish"):
    assert word not in reachable(team.remote)
    assert [name for name in holders(team.folder, word) if not name.startswith("remote.git")] == []


@pytest.mark.parametrize("eraser", ["creator", "trusted later"])
def test_a_peer_follows_and_keeps_its_own_work(team, leaked, eraser):
    first, second = leaked[0], team.join("cat")
    first, second = (first, second) if eraser == "creator" else (second, first)
    second.sync()
    second.append("p", "Unpushed.")
    second.write("mine", "She is at 12 zebrafish\nlane, I think.")
    put(second, "typed", f"Not recorded yet: {ADDRESS}.")
    authors = [line.author for line in second.blame("p")]

    result = first.erase(text=ADDRESS, apply=True)

    assert result.pushed
    assert "zebrafish" not in reachable(team.remote)
    assert "erased" in " ".join(second.sync().notes)
    assert [line.author for line in second.blame("p")] == authors
    leaked[1].sync()
    team.converge()
    assert_gone(team)
    for base in team.bases:
        assert text_of(base, "p").endswith(f"{result.marker}.\nAnn was here.\nUnpushed.\n")
        assert f"She is at {result.marker}, I think." in text_of(base, "mine")
        assert len(base.facts().facts) == 1
        assert base.audit().problems == []
        assert len(base.signers().signers) == 3
    assert len(first.peers().peers) == 3
    assert team.join("dan").audit().problems == []


def test_looking_at_the_peers_counts_right_and_follows_nothing(leaked):
    ann, bob = leaked
    before = [each.ahead for each in bob.peers().peers]
    ann.erase(text=ADDRESS, apply=True)
    found = bob.peers()
    assert [each.ahead for each in found.peers] == before
    assert "erased" in found.notes[0]
    assert ADDRESS in text_of(bob, "p")


def test_the_record_holds_no_trace_of_the_text(team, leaked):
    ann, bob = leaked
    marker = ann.erase(text=ADDRESS, apply=True).marker
    *words, old, sealed = git(team.remote, "log", "-1", "--format=%B", "--stat", "main").split()
    assert words == ["erase:", marker, "Lorewell-Operation:", "erase", "Lorewell-Envelope:"]

    def readable_by(base):
        return open_markers(Repository(Path(base.path, ".git")), [f"{old} {sealed}"])

    assert readable_by(bob) == {ADDRESS: marker}
    bob.sync()
    assert [readable_by(base) for base in (ann, bob, team.join("cat"))] == [{}, {}, {}]
    ann.erase(text="Ann was", apply=True)
    assert len(git(team.remote, "log", "-1", "--format=%B", "main").split()[-1]) == len(sealed)


@pytest.mark.parametrize(
    ("shared", "texts", "mine"),
    [
        ("See [[ada-oquagga-jr]].", ["Ada O'Quagga, Jr."], "Ask {} today."),
        ("Ada Bo Quagga Old Kent Road", ["Ada Bo Quagga", "Old Kent Road"], "Ada: {}, not {}."),
        ("At 12 Quagga Lane, Leeds.", ["Quagga Lane", "12 {}, Leeds"], "Near {}, or at {}."),
    ],
)
def test_a_peer_is_told_what_the_shared_history_does_not_show(team, pair, shared, texts, mine):
    ann, bob = pair
    ann.append("p", shared)
    team.converge()
    put(bob, "mine", mine.format(*(text.format(texts[0]) for text in texts)))
    markers = []
    for text in texts:
        markers.append(ann.erase(text=text.format(*markers), apply=True).marker)
    team.converge()
    assert_gone(team, "quagga")
    assert text_of(ann, "mine") == mine.format(*markers)


def test_an_old_clone_can_read_only_the_texts_that_it_had(team, pair):
    ann, bob = pair
    fact = ann.learn("The gate code is 1111-2222.")
    team.converge()
    ann.update(fact.id, text="The gate code is 9876-5432.")
    team.publish(ann)
    ann.erase(ann.facts().facts[0].id, apply=True)
    record = Intent.from_message(git(team.remote, "log", "-1", "--format=%B", "main"))
    told = " ".join(open_markers(Repository(Path(bob.path, ".git")), record.envelopes))
    assert "1111" in told and "9876" not in told


def test_a_peer_that_slept_through_several_erasures_follows_them_all(team, leaked):
    ann, bob = leaked
    ann.write("okapi", "Quagga was a patient here.\n\nShe came on Mondays, mostly.")
    ann.append("p", "Call 555-0100-4242 555-0100-4242 or not.")
    team.converge()
    bob.append("okapi", "Bob's own line.")
    bob.edit("okapi", old="Mondays", new="Fridays")
    bob.write("mine", f"{ADDRESS}, 555-0100-4242, and 555 other things.")
    first = ann.erase(text=ADDRESS, apply=True).marker
    ann.erase("okapi", apply=True)
    second = ann.erase(text="555-0100-4242", apply=True).marker
    team.converge()
    for word in ("zebrafish", "quagga", "0100-4242", "she came"):
        assert_gone(team, word)
    assert text_of(ann, "okapi") == "Bob's own line.\n"
    assert f"{first}, {second}, and 555 other things." in text_of(ann, "mine")


def test_a_page_erased_whole_is_not_taken_for_one_that_was_renamed(team, pair):
    ann, bob = pair
    put(ann, "Ada Quagga", "# Ada Quagga\n")
    put(ann, "diary", "# Diary\n\nThe zebrafish is ill.\n")
    team.converge()
    put(bob, "Ada Quagga", "# Ada Quagga\nShe keeps bees.\n")
    put(bob, "diary", "# Diary\n\nThe zebrafish is ill.\nBob's line.\n")
    bob.write("mine", "A diary is useful.")

    ann.erase("diary", apply=True)
    marker = ann.erase(text="Ada Quagga", apply=True).marker
    bob.sync()

    assert_gone(team)
    assert_gone(team, "quagga")
    assert text_of(bob, marker) == f"# {marker}\nShe keeps bees.\n"
    assert text_of(bob, "diary") == "Bob's line.\n"
    assert "A diary is useful." in text_of(bob, "mine")


def test_a_line_that_a_peer_rewrapped_or_lengthened_does_not_return(team, pair):
    ann, bob = pair
    first = "The zebrafish is ill. It swims upside down, and the vet will come to see the okapi."
    second = "The quagga has gone missing."
    added = "Bob has looked in the shed, in the garden and all along the road to the village."
    put(ann, "diary", f"{first}\n{second}\n")
    team.converge()
    put(bob, "diary", f"{textwrap.fill(first, 25)}\n{second} {added}\n")

    ann.erase("diary", apply=True)
    bob.sync()

    assert text_of(bob, "diary") == f"{added}\n"
    for word in ("zebrafish", "okapi", "quagga"):
        assert_gone(team, word)


@pytest.mark.parametrize(
    ("name", "shared"),
    [("Ada Quagga", []), ("Anna Quagga", ["Only Anna Quagga is here."])],
)
def test_two_texts_side_by_side_are_told_apart(team, pair, name, shared):
    ann, bob = pair
    for number, text in enumerate([f"{name} 555-0100-77 evenings", *shared]):
        put(ann, f"note{number}", text)
    team.converge()
    put(bob, "mine", f"Ask Anna about {name}, or call 555-0100-77.")
    who, phone = (ann.erase(text=text, apply=True).marker for text in (name, "555-0100-77"))
    bob.sync()
    assert text_of(bob, "mine") == f"Ask Anna about {who}, or call {phone}."


def test_an_erasure_first_follows_the_one_that_it_finds(team, leaked):
    ann, bob = leaked
    ann.erase(text=ADDRESS, apply=True)
    assert bob.erase(text="Ann was here", apply=True).notes
    team.converge()
    assert_gone(team)
    assert_gone(team, "ann was here")


def test_an_erased_facts_claim_leaves_a_peers_unpushed_work(team, pair):
    ann, bob = pair
    claim = "Bertram has had narwhal fever since May."
    ann.learn(claim, "health")
    team.converge()
    bob.write("mine", f"We know this. {claim}")
    ann.erase(ann.facts().facts[0].id, apply=True)
    bob.sync()
    assert_gone(team, "narwhal")
    assert "We know this. erased-" in text_of(bob, "mine")


def test_a_squash_of_a_deleted_branch_is_still_recognised_afterwards(team, leaked):
    ann, bob = leaked
    bob.append("p", "Squashed.")
    branch = bob.sync().branch
    squash = git(team.remote, "commit-tree", "-p", "main", "-m", "Squash", f"{branch}^{{tree}}")
    git(team.remote, "update-ref", "refs/heads/main", squash)
    git(team.remote, "branch", "-D", branch)
    ann.erase(text=ADDRESS, apply=True)
    team.converge()
    assert_gone(team)
    assert text_of(bob, "p").count("Squashed.") == 1


@pytest.mark.parametrize("shared", ["[[ada-quagga]]", "http://x/Ada%20Quagga", "**Ada** Quagga"])
@pytest.mark.parametrize("missed_another", [False, True])
def test_a_peer_knows_the_text_by_another_spelling_of_it(team, pair, shared, missed_another):
    ann, bob = pair
    ann.append("p", "An okapi.")
    ann.append("p", f"See {shared}, well-known, which is well known.")
    team.converge()
    bob.write("mine", "Ada Quagga is well known.")
    if missed_another:
        ann.erase(text="okapi", apply=True)
    marker = ann.erase(text="Ada Quagga", apply=True).marker
    ann.erase(text="well-known", apply=True)
    team.converge()
    assert_gone(team, "quagga")
    assert f"{marker} is well known." in text_of(ann, "mine")


def test_text_on_one_branch_leaves_the_peers_that_only_fetched_it(team, pair):
    ann, bob = pair
    bob.append("p", ADDRESS)
    bob.sync()
    ann.promote(bob.peers().branch)
    main = team.main()
    bob.erase(text=ADDRESS, apply=True)
    ann.promote_all()
    assert_gone(team)
    assert git(team.remote, "rev-parse", "main^") == main


def test_text_that_was_never_pushed_leaves_the_remote_alone(team, pair):
    bob, main = pair[1], team.main()
    bob.append("p", ADDRESS)
    assert not bob.erase(text=ADDRESS, apply=True).pushed
    assert team.main() == main
    team.converge()
    assert_gone(team)


def test_an_untrusted_peer_erases_only_from_its_own_branch(team, leaked):
    eve = team.join("eve", trusted=False)
    eve.append("p", "Eve's quagga.")
    eve.sync()
    main = team.main()
    with refused("not_trusted"):
        eve.erase(text=ADDRESS, apply=True)
    assert ADDRESS in text_of(eve, "p")
    assert eve.erase(text="quagga", apply=True).pushed
    assert "quagga" not in reachable(team.remote)
    assert team.main() == main


def test_an_erasure_makes_no_commit_more_trusted_than_it_was(team, leaked):
    ann, _ = leaked
    eve = team.join("eve", trusted=False)
    eve.append("p", "Eve was here.")
    branch = eve.sync().branch
    checkout = team.checkout()
    git(checkout, "commit", "--allow-empty", "-m", "unsigned")
    git(checkout, "push")
    ann.sync()
    ann.erase(text=ADDRESS, apply=True)
    assert [problem.kind for problem in ann.audit().problems] == ["unsigned"]
    assert "not trusted" in ann.promote(branch, apply=True).held[0]
    ann.trust(team.become("eve"))
    assert ann.promote(branch, apply=True).applied


def test_an_erasure_that_no_trusted_key_signed_is_not_followed(team, leaked, monkeypatch):
    from lorewell.erasure import remote_rewrite
    from lorewell.peers.signers import Trust

    eve = team.join("eve", trusted=False)
    with monkeypatch.context() as forger:
        forger.setattr(Trust, "allows", lambda self, key: True)
        forger.setattr(remote_rewrite, "same_trust", lambda first, second: True)
        eve.erase(text=ADDRESS, apply=True)
    with refused("remote_rewritten"):
        leaked[1].sync()
    assert ADDRESS in text_of(leaked[1], "p")


def test_a_remote_that_refuses_or_is_away_leaves_all_as_it_was(team, leaked):
    ann, _ = leaked
    head = ann.history()[0].op
    git(team.remote, "config", "receive.denyNonFastForwards", "true")
    with refused("remote_refused") as caught:
        ann.erase(text=ADDRESS, apply=True)
    assert "forced pushes" in caught.value.hint
    Path(team.remote).rename(team.folder / "away")
    assert "may find more" in ann.erase(text=ADDRESS).notes[0]
    with refused("remote_unreachable"):
        ann.erase(text=ADDRESS, apply=True)
    (team.folder / "away").rename(team.remote)
    ann.sync()
    assert ann.history()[0].op == head


def test_the_remotes_tags_are_rewritten_and_its_own_refs_are_named(team, leaked):
    git(team.remote, "tag", "-a", "v1", "-m", "A release", "main")
    git(team.remote, "update-ref", "refs/pull/1/head", "main")
    result = leaked[0].erase(text=ADDRESS, apply=True)
    assert "stays" in next(p.detail for p in result.places if p.where == "refs/pull/1/head")
    git(team.remote, "update-ref", "-d", "refs/pull/1/head")
    assert "zebrafish" not in reachable(team.remote)
    assert "Ann was here." in git(team.remote, "show", "v1:pages/p.md")


@pytest.mark.parametrize("has_branch", [True, False])
def test_a_push_that_crosses_an_erasure_does_not_stand(team, leaked, monkeypatch, has_branch):
    ann, bob = leaked
    late = bob if has_branch else team.join("cat")
    late.append("p", "Late.")
    push = Remote.push

    def erase_first(*arguments):
        monkeypatch.setattr(Remote, "push", push)
        ann.erase(text=ADDRESS, apply=True)
        return push(*arguments)

    monkeypatch.setattr(Remote, "push", erase_first)
    late.sync()
    assert "zebrafish" not in reachable(team.remote)
    team.converge()
    assert_gone(team)
    assert text_of(ann, "p").count("Late.") == 1


def test_a_branch_on_the_old_history_is_never_promoted(team, leaked):
    ann, bob = leaked
    bob.append("p", "Late.")
    ann.erase(text=ADDRESS, apply=True)
    git(bob.path, "push", "--force", "origin", "HEAD")
    branch = git(bob.path, "branch", "--show-current")
    assert "erasure" in ann.promote(branch, apply=True, force=True).held[0]
    bob.sync()
    assert "zebrafish" not in reachable(team.remote)
    assert ann.promote(branch, apply=True).applied


def test_the_text_can_be_written_again_afterwards(team, leaked):
    ann, bob = leaked
    ann.erase(text=ADDRESS, apply=True)
    ann.write("again", ADDRESS)
    team.publish(ann)
    team.converge()
    assert ADDRESS in text_of(bob, "again")
    assert ADDRESS not in text_of(bob, "p")


def test_a_kill_of_the_eraser_or_a_follower_is_finished_by_a_sync(team, pair, monkeypatch):
    ann, bob = pair
    steps = range(0, 110, depth(23, 7))
    for step in steps:
        secret = f"zebrafish{step}x"
        ann.append("p", f"Ann {step} {secret}.")
        team.converge()
        bob.append("p", f"Bob {step}.")
        team.become("ann")
        killed_at(step, ann, f"base.erase(text={secret!r}, apply=True)")
        ann.sync()
        if secret in text_of(ann, "p"):  # it died before it had begun
            ann.erase(text=secret, apply=True)
        team.become("bob")
        killed_at(step, bob, "base.sync()")
        team.converge()
        assert_gone(team, secret)
    for line in (f"{name} {step}" for name in ("Ann", "Bob") for step in steps):
        assert (
            len(
                [each for each in text_of(ann, "p").split("\n") if each[:-1].split(" e")[0] == line]
            )
            == 1
        )
    assert ann.audit().problems == bob.audit().problems == []


def test_a_servers_hub_and_its_agents_clones_forget_it(base, tmp_path, monkeypatch):
    monkeypatch.setenv("LOREWELL_EMBEDDER", "none")
    base.write("anna", f"She lives at {ADDRESS}.")
    with closing(Site([], "agents", needs_token=True)) as site:
        agent = Caller(site, site.tokens.add("bot", write=True)[0])
        agent.open("notes").append("anna", f"The agent saw {ADDRESS}.")
        assert "agent" in {place.kind for place in base.erase(text=ADDRESS, apply=True).places}
        assert holders(tmp_path, "zebrafish") == []
        assert "The agent saw erased-" in agent.open("notes").read("anna").body


@pytest.fixture(params=["reset", "new commit"])
def purged(request, team, pair):
    """The address is purged with plain git, while Bob has unpushed work."""
    ann, bob = pair
    clean = team.main()
    ann.append("p", f"Anna lives at {ADDRESS}.")
    ann.write("anna", f"Of {ADDRESS}.")
    team.converge()
    for name in ("p", "anna"):
        bob.append(name, "Bob's own.")
    for branch in ann.peers().peers:
        git(team.remote, "branch", "-D", branch.branch)
    if request.param == "new commit":
        clean = git(team.remote, "commit-tree", "-p", clean, "-m", "purged", f"{clean}^{{tree}}")
    git(team.remote, "update-ref", "refs/heads/main", clean)
    return pair


def test_accepting_a_purge_by_hand_does_not_push_the_text_back(team, purged):
    ann, bob = purged
    with refused("remote_rewritten") as caught:
        bob.sync()
    assert "--put-back" in caught.value.hint
    notes = bob.sync(accept_rewrite=True).notes
    ann.sync(accept_rewrite=True)
    team.converge()
    assert "zebrafish" not in reachable(team.remote)
    assert text_of(ann, "p").endswith("Three.\nBob's own.\n")
    assert "Bob's own." in text_of(ann, "anna")
    backup = git(bob.path, "branch", "--list", "before-rewrite-*")
    assert backup in notes[0]
    assert ADDRESS in git(bob.path, "show", f"{backup}:pages/anna.md")
    for base in purged:
        base.erase(text=ADDRESS, apply=True)
    assert_gone(team)


def test_what_a_remote_lost_by_accident_can_be_put_back(team, purged):
    ann, bob = purged
    ann.promote(ann.sync(put_back=True).branch, apply=True, force=True)
    bob.sync(put_back=True)
    assert ADDRESS in git(team.remote, "show", "main:pages/anna.md")
    assert text_of(bob, "p").count(ADDRESS) == 1


def test_sync_refuses_a_secret_that_was_typed_in_an_editor(team, pair):
    ann, bob = pair
    put(bob, "keys", f"Notes.\r\nIt is {KEY}\r\n".encode("utf-16"))
    bob.append("p", "More.")
    put(bob, "keys", "Notes.\n")
    with refused("secret") as caught:
        bob.sync()
    assert "pages/keys.md seems to hold a GitHub token, on line 2" in caught.value.message
    assert KEY not in str(caught.value)
    bob.erase(text=KEY, apply=True)
    team.converge()
    assert_gone(team, KEY)
    assert "More." in text_of(ann, "p")


def test_a_secret_that_was_allowed_is_pushed_and_not_asked_about_again(team, pair):
    ann, bob = pair
    bob.write("allowed", KEY, allow_secrets=True)
    put(bob, "allowed", f"{KEY}\nEdited.")
    bob.sync()
    put(bob, "typed", KEY.replace("a1", "z9"))
    assert run("sync", bob.path).returncode == 1
    assert run("sync", bob.path, "--allow-secrets").returncode == 0
    team.converge()
    assert "z9" in text_of(ann, "typed")
