"""Cloning, syncing and merging between peers."""

import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
from git_server import serve_git
from simulation import simulate
from support import (
    HELPERS,
    WARM_PYTHON,
    depth,
    git,
    ids,
    posix_only,
    put,
    refused,
    run,
    run_json,
    snapshot,
    text_of,
)

import lorewell


def test_sync_pushes_a_branch_and_only_promotion_reaches_main(team):
    team.become("ann")
    run_json("new", "team")
    run_json("write", "team", "p", stdin="Hello.")
    branch = run_json("sync", "team", "--remote", "../remote.git")["branch"]
    assert re.fullmatch(r"agent/[a-z0-9-]+-[0-9a-f]{8}-[0-9a-f]{6}", branch)
    assert team.on_main() == [".allowed_signers"]
    assert "added    p" in run("promote", "team", branch).stdout
    assert "pages/p.md" not in team.on_main()
    assert run_json("promote", "team", branch, "--apply")["conflicts"] == []
    team.become("bob")
    assert run_json("clone", team.remote, "ours")["branch"] != branch
    assert "Hello." in run_json("read", "ours", "p")["body"]
    assert "0 problems" in run("audit", "ours").stdout
    assert "0 ops ahead" in run("peers", "ours").stdout
    assert run("git", "ours", "verify-commit", "HEAD").returncode == 0
    assert run("git", "ours", "status", "--short").stdout == ""


def test_a_clone_before_any_promotion_starts_from_the_creator(team, base):
    base.write("p", "Hello.")
    base.sync(team.remote)
    team.become("bob")
    with lorewell.clone(team.remote, "ours") as bob:
        assert "Hello." in bob.read("p").body


def test_a_base_with_no_remote_or_an_unreachable_one(team, base):
    assert base.sync().status == "no_remote"
    with refused("remote_unreachable"):
        base.sync(str(team.folder / "nowhere"))
    with refused("invalid_input"):
        base.sync("--upload-pack=x")
    assert base.sync().status == "no_remote"
    with refused("empty_remote"):
        lorewell.clone(team.remote, team.folder / "copy")
    assert (
        sorted(p.name for p in team.folder.iterdir() if "copy" in p.name or ".tmp" in p.name) == []
    )


def test_offline_work_catches_up(team, pair):
    ann, bob = pair
    shutil.move(team.remote, team.folder / "away")
    bob.append("p", "Offline.")
    with refused("remote_unreachable"):
        bob.sync()
    shutil.move(team.folder / "away", team.remote)
    team.converge()
    assert "Offline." in text_of(ann, "p")


def test_edits_appends_and_keys_merge_with_no_conflict(team, pair):
    for base, name, old, day in zip(pair, "bc", ("One", "Three"), ("03", "02"), strict=True):
        base.edit("p", old=old, new=old.upper())
        base.edit("p", old="[a]", new=f"[a, {name}]")
        base.edit("p", old="checked: 2026-01", new=f"checked: 2026-{day}")
        base.append("p", f"From {name}.")
        base.write(f"own-{name}", "Mine.")
    team.converge()
    page = pair[0].read("p")
    assert page.body.endswith("ONE.\n\nTwo.\n\nTHREE.\nFrom c.\nFrom b.\n")
    assert (page.meta["tags"], page.meta["checked"]) == (["a", "b", "c"], "2026-03-01")
    assert pair[1].conflicts().conflicts == []
    assert "own-b" in Path(pair[1].path, "index.md").read_text()


def test_equal_appends_are_two_events_however_the_merges_cross(team, pair):
    ann, bob = pair
    for base in pair:
        base.append("p", "Watered.")
    branch = bob.sync().branch
    team.publish(ann)
    git(team.remote, "config", "receive.maxInputSize", "1")
    with refused("remote_refused"):
        bob.sync()  # it has merged main, but the remote still has its older tip
    git(team.remote, "config", "--unset", "receive.maxInputSize")
    ann.promote(branch, apply=True)
    team.converge()
    assert text_of(ann, "p").count("Watered.") == 2


@pytest.mark.parametrize(
    ("choice", "expected"),
    [({"keep": 1}, "2a.\n"), ({"keep": 2}, "2b.\n"), ({"text": "2c."}, "2c.\n")],
)
def test_a_true_disagreement_keeps_both_and_goes_to_the_inbox(team, pair, choice, expected):
    ann, bob = pair
    ann.edit("p", old="Two", new="2a")
    bob.edit("p", old="Two", new="2b")
    team.publish(ann)
    (conflict,) = bob.sync().conflicts
    assert "One.\n\n2a.\n2b.\n\nThree." in text_of(bob, "p")
    bob.move("p", "q")
    bob.resolve(conflict.id, **choice)
    team.converge()
    assert f"One.\n\n{expected}\nThree." in text_of(ann, "q")
    assert ann.conflicts().conflicts == []


def test_a_disputed_key_and_an_edit_against_a_delete(team, pair):
    ann, bob = pair
    ann.write("gone", "Old.")
    team.converge()
    ann.edit("p", old="owner: ann", new="owner: al")
    ann.delete("gone")
    bob.edit("p", old="owner: ann", new="owner: bo")
    bob.append("gone", "Still needed.")
    team.publish(ann)
    deletion, key = bob.sync().conflicts
    assert "Still needed." in text_of(bob, "gone")
    bob.resolve(key.id, keep=2)
    bob.resolve(deletion.id, keep=1)
    assert (ids(bob.pages()), bob.read("p").meta["owner"]) == (["p"], "bo")


def test_edits_and_links_follow_a_move(team, pair):
    ann, bob = pair
    ann.move("p", "deep/q")
    bob.append("p", "Late.")
    bob.write("hub", "See [[p]].")
    team.converge()
    assert "Late." in text_of(ann, "deep/q")
    assert ann.links("hub").out[0].id == "deep/q"
    assert ann.conflicts().conflicts == []
    assert [(line.operation, line.text) for line in ann.blame("deep/q")[-2:]] == [
        ("write", "Three."),
        ("append", "Late."),
    ]


def test_files_keep_their_form_through_a_merge(team, pair):
    ann, bob = pair
    put(ann, "w", "crème\r\n\r\nbrûlée\r\n".encode("utf-16"))
    team.converge()
    ann.edit("w", old="crème", new="Crème")
    bob.append("w", "flambée")
    team.converge()
    saved = Path(bob.read("w").path).read_bytes()
    assert saved == "Crème\r\n\r\nbrûlée\r\nflambée\r\n".encode("utf-16")


def test_names_that_collide_are_told_apart(team, pair):
    ann, bob = pair
    for base, word in zip(pair, ("apples", "pears"), strict=True):
        (team.folder / "notes.txt").write_text(f"All about {word}.")
        base.ingest(team.folder / "notes.txt")
        base.write(word, f'---\nsources: [notes]\n---\nSo.[^1]\n\n[^1]: [[sources/notes]] "{word}"')
    ann.write("Case", "Upper.")
    bob.write("case", "Lower.")
    team.converge()
    assert len(ann.sources()) == 2
    assert len({page.id.lower() for page in ann.pages() if "case" in page.id.lower()}) == 2
    assert {finding.kind for finding in ann.lint()} == {"orphan"}
    assert ann.read("pears").meta["sources"][0].startswith("notes-")
    assert ann.conflicts().conflicts == []


def test_facts_learned_separately_meet_once(team, pair):
    ann, bob = pair
    for base, name, topic in zip(pair, "ab", ("ops", "ops/db"), strict=True):
        base.learn("Backups run nightly.", "ops", refs=f"https://example.com/{name}")
        base.learn("Logs are rotated.", topic, refs=f"https://example.com/{name}")
        base.learn(f"The pool has {ord(name)} slots.")
    for branch in [base.sync().branch for base in pair]:
        ann.promote(branch, apply=True)
    for base in pair:
        base.sync()  # both subsume, each unaware of the other
    team.converge()
    assert sorted((f.text[:4], f.sources) for f in ann.facts().facts) == [
        ("Back", 2),
        ("Logs", 2),
        ("The ", 1),
        ("The ", 1),
    ]
    assert [conflict.kind for conflict in bob.conflicts().conflicts] == ["fact"]


def test_another_peers_op_is_in_history_and_can_be_undone(team, pair):
    ann, bob = pair
    op = bob.append("p", "Wrong.", reason="a guess").op
    team.converge()
    ann.append("p", "Right.")
    assert op in [each.op for each in ann.history()]
    assert ann.blame("p")[-2].reason == "a guess"
    ann.undo(op)
    assert text_of(ann, "p").endswith("Three.\nRight.\n")


def test_an_existing_base_joins_a_remote_with_another_history(team, pair):
    ann, _ = pair
    key = team.become("cy")
    with lorewell.new("own") as cy:
        cy.write("p", "One.\n\nOnly here.\n")
        cy.write("mine", "Mine.")
        ann.trust(key)
        (conflict,) = cy.sync(team.remote).conflicts
        assert "Only here." in text_of(cy, "p")
        assert "Three." in text_of(cy, "p")
        cy.resolve(conflict.id, keep="both")
        team.publish(cy)
    assert "pages/mine.md" in team.on_main()


def test_a_plain_folder_is_shared_as_it_is(team, vault):
    put(vault, "a b", "Plain.\n")
    team.found(vault)
    bob = team.join("bob")
    bob.append("a b", "More.")
    team.converge()
    assert (bob.status().layout, text_of(vault, "a b")) == ("plain", "Plain.\nMore.\n")
    assert not Path(vault.path, ".git").exists()


@pytest.mark.parametrize("damage", ["rewritten", "deleted", "wiped"])
def test_a_rewritten_or_emptied_remote_wipes_nothing(team, pair, damage):
    _, bob = pair
    checkout = team.checkout()
    if damage == "deleted":
        git(team.remote, "update-ref", "-d", "refs/heads/main")
    else:
        if damage == "rewritten":
            git(checkout, "checkout", "--orphan", "fresh")
        git(checkout, "rm", "-rf", "pages")
        git(checkout, "commit", "-m", "oops")
        git(checkout, "push", "--force", "origin", "HEAD:main")
    before = snapshot(bob.path)
    assert "as of the last sync" in bob.peers().notes[0]  # looking must not accept it
    with refused("remote_rewritten"):
        bob.sync()
    assert snapshot(bob.path) == before
    bob.promote(bob.sync(accept_rewrite=True).branch, apply=True)
    assert "pages/p.md" in team.on_main()
    assert "Three." in text_of(bob, "p")


def test_a_failed_merge_does_not_leave_a_wiped_main_accepted(team, pair):
    _, bob = pair
    checkout = team.checkout()
    git(checkout, "rm", "-rf", "pages")
    for version in ("9.0", "1.0"):
        (checkout / "manifest.json").write_text(f'{{"schema_version": "{version}"}}')
        git(checkout, "commit", "-am", "oops")
        git(checkout, "push", "origin", "main")
        with refused("newer_format" if version == "9.0" else "remote_rewritten"):
            bob.sync(accept_rewrite=version == "9.0")


def test_a_fetched_tree_cannot_leave_the_base(team, pair):
    import pygit2

    _, bob = pair
    remote = pygit2.Repository(team.remote)
    main = remote[team.main()]

    def tree(*entries):
        raw = b"".join(b"%s %s\0%s" % (mode, name, oid.raw) for mode, name, oid in entries)
        return remote.odb.write(pygit2.GIT_OBJECT_TREE, raw)

    blob = remote.create_blob(b"planted")
    inner = tree((b"100644", b"planted.md", blob))
    entries = [(b"%o" % e.filemode, e.name.encode(), e.id) for e in main.tree]
    entries += [(b"40000", name, inner) for name in (b"..", b".GIT", b".git", b"git~1")]
    entries += [(b"120000", b"link", blob), (b"100644", b"README.md", remote.create_blob(b"Hi"))]
    remote.create_commit(
        "refs/heads/main",
        main.author,
        main.author,
        "x",
        tree(*sorted(entries, key=lambda e: e[1])),
        [main.id],
    )
    assert any("unsafe" in note for note in bob.sync().notes)
    cy = team.join("cy", trusted=False)
    assert list(team.folder.rglob("planted.md")) == []
    for base in (bob, cy):
        assert Path(base.path, "README.md").read_text() == "Hi"
        assert not Path(base.path, "link").is_symlink()


def test_a_copied_folder_takes_a_branch_of_its_own(team, pair):
    _, bob = pair
    shutil.copytree(bob.path, team.folder / "copy")
    bob.append("p", "Here.")
    with lorewell.open(team.folder / "copy") as copy:
        copy.append("p", "There.")
        assert bob.sync().branch != copy.sync().branch


def test_a_base_in_a_host_repository_travels_with_it(tmp_path):
    origin, host = tmp_path / "origin", tmp_path / "host"
    origin.mkdir()
    git(origin, "init", "-b", "trunk")
    with lorewell.new(origin / "kb") as theirs:
        theirs.write("p", "First.")
        git(origin, "add", ".")
        git(origin, "commit", "-m", "one")
        git(tmp_path, "clone", "origin", "host")
        theirs.append("p", "Walrus.")
        git(origin, "commit", "-am", "two")
    with lorewell.open(host / "kb") as ours:
        assert "travels with it" in ours.sync().notes[0]
        with refused("host_repository"):
            ours.sync(str(origin))
        git(host, "pull")
        assert ids(ours.search("walrus")) == ["p"]
        git(host, "switch", "-c", "old", "HEAD~1")
        assert not ours.search("walrus")
        ours.append("p", "On the old branch.")
    assert git(host, "status", "--short") == "M kb/pages/p.md"
    assert git(host, "log", "--format=%s") == "one"


def test_sync_over_http_uses_the_users_git_credentials(team, base, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    base.write("p", "Over the wire.")
    with serve_git(team.folder, b"ann:hunter2") as address:
        with refused("remote_refused") as caught:
            base.sync(f"http://ann:wrong@{address}/remote.git")
        assert "wrong" not in str(caught.value)
        (Path.home() / ".git-credentials").write_text(f"http://ann:hunter2@{address}\n")
        git(team.folder, "config", "--global", "credential.helper", "store")
        base.promote(base.sync(f"http://{address}/remote.git").branch, apply=True)
        with lorewell.clone(f"http://{address}/remote.git") as other:
            assert (other.name, "wire" in other.read("p").body) == ("remote", True)


@posix_only
def test_ssh_falls_back_on_the_peers_key(team, base, monkeypatch):
    ssh = team.folder / "ssh"
    ssh.write_text(
        '#!/bin/sh\n[ "$1" = -i ] && [ -f "$2" ] || '
        '{ echo "Permission denied (publickey)." >&2; exit 255; }\n'
        'for last; do :; done\nexec sh -c "$last"\n'
    )
    ssh.chmod(0o755)
    monkeypatch.setenv("GIT_SSH_COMMAND", str(ssh))
    assert base.sync(f"localhost:{team.remote}").pushed


@posix_only
def test_five_peers_doing_random_things_lose_nothing(tmp_path):
    steps = depth(60, 120)
    assert simulate(tmp_path, steps=steps, seed=1)["acknowledged"] > steps // 3


@pytest.fixture(params=["mover first", "mover last"])
def movers(request, team, pair):
    """Both have `p` and `q`. The first is to move pages, and may be promoted first or last."""
    pair[0].write("q", "Other.")
    team.converge()
    return pair if request.param == "mover first" else pair[::-1]


def test_edits_and_links_follow_a_page_whose_name_is_used_again(team, movers):
    mover, editor = movers
    mover.move("p", "old")
    mover.write("p", "A fresh start.")
    editor.edit("p", old="Two", new="2")
    editor.write("hub", "See [[p]].")
    team.converge()
    assert mover.read("old").body.endswith("One.\n\n2.\n\nThree.\n")
    assert mover.read("p").body.endswith("\nA fresh start.\n")
    assert "[[old]]" in text_of(mover, "hub")
    assert mover.conflicts().conflicts == []


def test_edits_follow_pages_that_swap_names_over_several_syncs(team, movers):
    mover, editor = movers
    editor.append("p", "For p.")
    editor.append("q", "For q.")
    for old, new in (("p", "t"), ("q", "p"), ("t", "q")):
        mover.move(old, new)
        if mover is team.bases[0]:
            team.publish(mover)
    team.converge()
    assert text_of(mover, "q").endswith("Three.\nFor p.\n")
    assert text_of(mover, "p").endswith("Other.\nFor q.\n")
    assert mover.conflicts().conflicts == []


def test_an_edit_follows_a_page_onto_the_name_of_a_deleted_one(team, movers):
    mover, editor = movers
    mover.delete("q")
    mover.move("p", "q")
    editor.append("p", "Late.")
    team.converge()
    assert ids(mover.pages()) == ["q"]
    assert text_of(mover, "q").endswith("Three.\nLate.\n")


def test_two_pages_moved_onto_one_name_and_one_page_onto_two(team, movers):
    ann, bob = movers
    ann.write("r", "Third.")
    ann.write("hub", "See [[p]], [[q]] and [[r]].")
    team.converge()
    for base, old, new in ((ann, "p", "a"), (bob, "q", "b")):
        base.move(old, "same")
        base.move("r", new)
    team.converge()
    targets = [ann.read(link.id).body.split()[-1] for link in ann.links("hub").out]
    assert (targets, len(ann.pages())) == (["Three.", "Other.", "Third."], 4)
    assert ann.conflicts().conflicts == []


def test_a_link_that_followed_a_move_is_no_edit(team, movers):
    mover, editor = movers
    mover.write("hub", "Do see [[p]] today.")
    mover.write("gone", "See [[p]].")
    team.converge()
    mover.move("p", "r")
    editor.edit("hub", old="today", new="now")
    editor.delete("gone")
    team.converge()
    assert text_of(mover, "hub").endswith("\n\nDo see [[r]] now.\n")
    assert (ids(mover.pages()), mover.conflicts().conflicts) == (["hub", "q", "r"], [])


def test_a_line_that_two_moves_relinked_stays_one_line(team, movers):
    ann, bob = movers
    ann.write("hub", "See [[p]].")
    team.converge()
    ann.move("p", "a")
    ann.delete("a")
    bob.move("p", "b")
    team.converge()
    assert text_of(ann, "hub").count("See") == 1
    (conflict,) = ann.conflicts().conflicts
    assert {side.text for side in conflict.sides} == {"See [[a]].\n", "See [[b]].\n"}


def test_a_deleted_page_that_two_peers_edited_comes_back_once(team, pair):
    ann, bob = pair
    ann.write("q", "Other.")
    team.converge()
    cy = team.join("cy")
    for base, name in ((bob, "Bob"), (cy, "Cy")):
        base.append("p", f"From {name}.")
    ann.delete("p")
    ann.move("q", "p")
    team.converge()
    (kept,) = set(ids(ann.pages())) - {"p"}
    assert text_of(ann, kept).endswith("Three.\nFrom Bob.\nFrom Cy.\n")


def test_a_page_that_two_syncs_brought_back_beside_its_successor_is_one(team, pair):
    ann, bob = pair
    ann.write("q", "Other.")
    team.converge()
    cy = team.join("cy")
    for base, name in ((bob, "Bob"), (cy, "Cy")):
        base.append("p", f"From {name}.")
    ann.delete("p")
    ann.move("q", "p")
    team.publish(ann)
    for branch in [base.sync().branch for base in (bob, cy)]:
        ann.promote(branch, apply=True)
    team.converge()
    (kept,) = set(ids(ann.pages())) - {"p"}
    assert [text_of(ann, kept).count(word) for word in ("Three.", "Bob", "Cy")] == [1, 1, 1]


def test_a_page_that_two_syncs_brought_back_under_two_names_is_one(team, pair):
    ann, bob = pair
    cy = team.join("cy")
    ann.delete("p")
    team.publish(ann)
    bob.append("p", "From Bob.")
    cy.move("p", "renamed")
    cy.append("renamed", "From Cy.")
    for branch in [base.sync().branch for base in (bob, cy)]:
        ann.promote(branch, apply=True)
    team.converge()
    (kept,) = ids(ann.pages())
    assert [text_of(ann, kept).count(word) for word in ("Three.", "Bob", "Cy")] == [1, 1, 1]


def test_a_line_that_two_syncs_brought_back_with_other_links_is_one(team, pair):
    ann, bob = pair
    ann.write("q", "Other.")
    ann.append("p", "See [[q]].")
    team.converge()
    cy = team.join("cy")
    ann.delete("p")
    team.publish(ann)
    bob.move("q", "bobs")
    cy.move("q", "cys")
    for base, name in ((bob, "Bob"), (cy, "Cy")):
        base.append("p", f"From {name}.")
        base.append("p", "Done.")
    bob.edit("p", old="Two.", new="Two, see [[bobs]].")
    cy.edit("p", old="[[cys]]", new="[[cys|it]]")
    for branch in [base.sync().branch for base in (bob, cy)]:
        ann.promote(branch, apply=True)
    team.converge()
    assert [text_of(ann, "p").count(word) for word in ("See", "Bob", "Cy")] == [1, 1, 1]
    sides = [side.text for each in ann.conflicts().conflicts for side in each.sides]
    assert any(text.startswith("See [[") and text.endswith("|it]].") for text in sides)


@pytest.mark.parametrize("names", [("alice", "bert"), ("alice", "alice")])
def test_like_lines_that_two_peers_moved_from_other_pages_both_stay(team, pair, names):
    for base, name, page in zip(pair, names, ("a", "b"), strict=True):
        base.write(page, f"To do.\n- Call [[{name}]]\n")
    team.converge()
    for base, name, page in zip(pair, names, ("a", "b"), strict=True):
        put(base, page, text_of(base, page).replace(f"- Call [[{name}]]\n", ""))
        put(base, "p", f"{text_of(base, 'p')}- Call [[{name}]]\n")
    team.converge()
    assert text_of(pair[0], "p").endswith("".join(f"- Call [[{name}]]\n" for name in names))


def test_a_page_brought_back_twice_is_one_even_under_a_name_used_before(team, pair):
    ann, bob = pair
    ann.write("q", "Other.")
    team.converge()
    cy = team.join("cy")
    ann.delete("p")
    team.publish(ann)
    for base, name in ((bob, "Bob"), (cy, "Cy")):
        base.append("p", f"From {name}.")
        base.sync()
    cy.delete("q")
    cy.move("p", "q")
    team.publish(bob)
    team.converge()
    (kept,) = ids(ann.pages())
    assert [text_of(ann, kept).count(word) for word in ("Three.", "Bob", "Cy")] == [1, 1, 1]


def test_a_page_that_two_syncs_brought_back_at_once_can_go_again(team, pair):
    ann, bob = pair
    cy, di = team.join("cy"), team.join("di")
    ann.delete("p")
    team.publish(ann)
    for base, name in ((bob, "Bob"), (cy, "Cy")):
        base.append("p", f"{name} needs it.")
    for branch in [base.sync().branch for base in (bob, cy)]:
        ann.promote(branch, apply=True)
    ann.sync()
    ann.delete("p")
    team.publish(ann)
    di.sync()
    assert ids(di.pages()) == []


def test_an_edit_follows_a_move_that_git_merged_into_main(team, pair):
    ann, bob = pair
    bob.edit("p", old="One", new="1")
    bob.move("p", "q")
    branch, checkout = bob.sync().branch, team.checkout()
    git(checkout, "merge", "--no-ff", "-m", "merge", f"origin/{branch}")
    git(checkout, "push", "origin", "main")
    ann.append("p", "Late.")
    assert ann.sync().conflicts == []
    assert text_of(ann, "q").endswith("1.\n\nTwo.\n\nThree.\nLate.\n")


@pytest.mark.parametrize("crossed", [False, True])
def test_later_edits_follow_a_page_that_a_promotion_renamed(team, pair, crossed):
    ann, bob = pair
    ann.write("Case", "Upper.")
    bob.write("case", "Lower.")
    branch = bob.sync().branch
    team.publish(ann)
    if crossed:
        git(team.remote, "config", "receive.maxInputSize", "1")
        with refused("remote_refused"):
            bob.sync()
        git(team.remote, "config", "--unset", "receive.maxInputSize")
    ann.promote(branch, apply=True)
    ann.sync()
    ann.move("Case", "upper")
    ann.write("Case", "New.")
    team.publish(ann)
    bob.append(bob.search("lower")[0].id, "Late.")
    team.converge()
    assert ann.read(ann.search("late")[0].id).body.endswith("Lower.\nLate.\n")
    assert (len(ann.pages()), ann.conflicts().conflicts) == (4, [])


@pytest.mark.parametrize("is_new", [True, False])
@pytest.mark.parametrize(("name", "form"), [("a.svg", "<svg>\n{}\n</svg>\n"), ("a.png", "\0{}")])
def test_attachments_are_never_blended(team, pair, name, form, is_new):
    ann, bob = pair
    if not is_new:
        Path(ann.path, "pages", name).write_text(form.format("old"))
        team.converge()
    for base, word in zip(pair, ("ann", "bob"), strict=True):
        Path(base.path, "pages", name).write_text(form.format(word))
    team.publish(ann)
    conflicts = bob.sync().conflicts
    found = sorted(file.read_text() for file in Path(bob.path, "pages").glob("a*"))
    assert found == [form.format("ann"), form.format("bob")]
    assert len(conflicts) == (not is_new)
    if conflicts:
        bob.resolve(conflicts[0].id, keep=2)
        assert [f.read_text() for f in Path(bob.path, "pages").glob("a*")] == [form.format("bob")]


def test_a_template_that_both_made_is_one_note(team, pair):
    for base, word in zip(pair, ("ann", "bob"), strict=True):
        Path(base.path, "templates").mkdir(exist_ok=True)
        Path(base.path, "templates", "t.md").write_text(f"---\n{word}: 1\n---\nTop.\n")
    team.converge()
    assert Path(pair[0].path, "templates/t.md").read_text() == "---\nbob: 1\nann: 1\n---\nTop.\n"


@pytest.mark.parametrize(
    "head",
    [
        "deep: " + "[" * 200 + "]" * 200,
        "title: [WIP] plan",
        "long: " + "x " * depth(150_000, 600_000),
    ],
    ids=["deep", "broken", "long"],
)
def test_odd_frontmatter_stops_no_sync(team, pair, head):
    ann, bob = pair
    for day, base in ((0, ann), (1, ann), (2, bob)):
        for folder in ("pages", "facts"):
            text = f"---\n{head}\nseen: 2026-01-1{day}\nsources: {day + 1}\n---\nDay {day}.\n"
            Path(base.path, folder, "odd.md").write_text(text)
        if not day:
            team.converge()
    team.converge()
    assert "Day 1.\nDay 2." in text_of(ann, "odd")


def test_a_source_that_both_ingested_again(team, pair):
    ann, _ = pair
    file = team.folder / "notes.txt"
    file.write_text("About figs.")
    ann.ingest(file)
    ann.write("use", "See [[sources/notes]].")
    team.converge()
    file.write_text("About apples.")
    for base in pair:
        base.ingest(file, force=True)
    team.converge()
    assert (len(ann.sources()), text_of(ann, "use").count("STALE")) == (1, 1)
    for base, word in zip(pair, ("pears", "plums"), strict=True):
        file.write_text(f"About {word}.")
        base.ingest(file, force=True)
    team.converge()
    for source, word in zip(sorted(ids(ann.sources())), ("pears", "plums"), strict=True):
        assert word in ann.read(source).body
        assert word in Path(ann.path, source, "notes.txt").read_text()
    assert [conflict.kind for conflict in ann.conflicts().conflicts] == ["sync"]


def test_topics_and_index_lines_that_both_add(team, pair):
    ann, bob = pair
    Path(ann.path, "ontology.yaml").write_text("topics:\n  old: {}\n")
    team.converge()
    for base, word in zip(pair, ("ann", "bob"), strict=True):
        with open(Path(base.path, "ontology.yaml"), "a") as file:
            file.write(f"  {word}: {{}}\n")
        with open(Path(base.path, "index.md"), "a") as file:
            file.write(f"A line of {word}'s.\n")
    team.converge()
    assert Path(bob.path, "index.md").read_text().count("A line of") == 2
    assert Path(bob.path, "ontology.yaml").read_text().count("{}") == 3
    for base, word in zip(pair, ("ann", "bob"), strict=True):
        with open(Path(base.path, "ontology.yaml"), "a") as file:
            file.write(f"  ops:\n    children: {{{word}: {{}}}}\n")
    team.converge()
    # A key that stood twice would hide the first one's children.
    assert Path(bob.path, "ontology.yaml").read_text().count("ops:") == 1
    assert "{bob: {}}" in bob.conflicts().conflicts[0].sides[1].text


def test_evidence_for_a_fact_that_another_peer_has_merged_away(team, pair):
    ann, bob = pair
    for base, name, topic in zip(pair, "ab", ("ops", "ops/db"), strict=True):
        base.learn("Logs are rotated.", topic, refs=f"https://example.com/{name}")
    for branch in [base.sync().branch for base in pair]:
        ann.promote(branch, apply=True)
    bob.learn("Logs are rotated.", "ops/db", refs="https://example.com/c")
    team.converge()
    (fact,) = ann.facts().facts
    assert (fact.sources, ann.conflicts().conflicts) == (3, [])


def test_clashing_text_keeps_each_sides_fences_and_paragraphs(team, pair):
    ann, _ = pair
    for base, word in zip(pair, ("ann", "bob"), strict=True):
        base.edit("p", old="Two.", new=f"Run {word}:\n```\n{word}\n```\nDone, {word}.")
    team.converge()
    assert "```\nann\n```" in text_of(ann, "p")
    assert "```\nbob\n```" in text_of(ann, "p")


def test_undoing_a_sync_leaves_the_signers(team, pair):
    ann, bob = pair
    ann.trust(team.become("cy"))
    ann.move("p", "q")
    ann.write("p", "New.")
    team.publish(ann)
    bob.append("p", "Mine.")
    before = text_of(bob, "p")
    bob.undo(bob.sync().op)
    assert (ids(bob.pages()), text_of(bob, "p")) == (["p"], before)
    team.converge()


@pytest.mark.parametrize("first", ["base", "vault"])
def test_a_plain_folder_and_a_native_base_are_not_mixed(team, base, vault, first):
    founder, other = (base, vault) if first == "base" else (vault, base)
    for each in (base, vault):
        each.write("p", "Mine.")
    team.found(founder)
    before = snapshot(other.path)
    with refused("other_layout"):
        other.sync(team.remote)
    assert (snapshot(other.path), other.sync().status) == (before, "no_remote")


def test_connecting_a_plain_folder_says_what_stays_behind(team, vault):
    put(vault, "a", "![[a.png]]\n")
    Path(vault.path, "a.png").write_bytes(b"\0")
    assert "a.png" in " ".join(vault.sync(team.remote).notes)


def test_an_address_is_not_taken_for_a_refusal(team, base):
    with refused("remote_unreachable"):
        base.sync(str(team.folder / "room-403"))


@posix_only
def test_a_sync_that_is_killed_again_and_again_loses_nothing(team, pair):
    ann, bob = pair
    script = (
        "import crashing, sys; crashing.CHANGES['sync'] = lambda base: base.sync();"
        "print(crashing.crash_at(int(sys.argv[1]), sys.argv[2], 'sync'))"
    )
    steps, deaths = range(0, 40, depth(9, 4)), 0
    for step in steps:
        ann.append("p", f"Ann {step}.")
        ann.write(f"new/{step}", "New.")
        ann.learn(f"Build {step} passed.", "ci")
        team.publish(ann)
        bob.append("p", f"Bob {step}.")
        command = [*WARM_PYTHON, "-c", script, str(step), bob.path]
        died = subprocess.check_output(command, cwd=HELPERS, text=True)
        deaths += died.strip() == "True"
        bob.sync()
    team.converge()
    assert deaths > len(steps) // 2
    assert snapshot(ann.path) == snapshot(bob.path)
    assert len(ann.pages()) == 2 * len(steps) + 1
    for line in (f"{name} {step}." for name in ("Ann", "Bob") for step in steps):
        assert text_of(ann, "p").count(line) == 1


def test_an_editor_that_appends_during_syncs_loses_nothing(team, pair):
    ann, bob = pair
    lines, stop = [], threading.Event()

    def type_lines():
        while not stop.wait(0.005):
            lines.append(f"Typed {len(lines)}.\n")
            with open(Path(bob.path, "pages", "p.md"), "a") as file:
                file.write(lines[-1])

    editor = threading.Thread(target=type_lines)
    editor.start()
    try:
        for number in range(4):
            ann.append("p", f"Ann {number}.")
            team.publish(ann)
            team.publish(bob)
    finally:
        stop.set()
        editor.join()
    team.converge()
    written = [line for line in text_of(ann, "p").splitlines(True) if line[:3] in ("Typ", "Ann")]
    assert sorted(written) == sorted(lines + [f"Ann {number}.\n" for number in range(4)])
