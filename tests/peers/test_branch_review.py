"""Promotion lands what was read, and a branch can be turned down."""

import shlex
from urllib.parse import unquote

import pytest
from browser import press
from erased import holders
from playwright.sync_api import expect
from serving import OWNER, PAGES, client, served, token
from support import file_of, git, put, refused, run, run_json, text_of

import lorewell
from lorewell.peers.peer import Peer

pytestmark = pytest.mark.slow
NOTES = "/api/bases/notes"


def ahead(base):
    return {peer.branch: peer.ahead for peer in base.peers().peers if peer.ahead}


def test_promotion_refuses_a_branch_that_has_moved(team, pair):
    ann, bob = pair
    bob.write("read", "This was read.")
    branch = bob.sync().branch
    seen, main = ann.promote(branch), team.main()
    bob.write("unread", "This was not.")
    bob.sync()
    for attempt in (
        lambda: ann.promote(branch, apply=True, expect=seen.tip),
        lambda: ann.promote(branch, apply=True, force=True, expect=seen.tip),
        lambda: ann.promote_all(apply=True, expect=[seen.tip]),
        lambda: ann.reject(branch, expect=seen.tip),
    ):
        with refused("stale_version"):
            attempt()
    for wrong in ("", "abc", "main"):
        with refused("invalid_input"):
            ann.promote(branch, apply=True, expect=wrong)
    assert team.main() == main
    assert ann.promote(branch, apply=True, expect=ann.promote(branch).tip[:8]).applied


def test_the_tip_is_checked_again_after_losing_a_race(team, pair, monkeypatch):
    ann, bob = pair
    bob.write("read", "This was read.")
    branch = bob.sync().branch
    tip, push = ann.promote(branch).tip, Peer.push

    def outrun(peer, op, name):
        monkeypatch.setattr(Peer, "push", push)
        bob.write("unread", "This was not.")
        bob.sync()
        bob.set_policy(max_deletions=5)
        return push(peer, op, name)

    monkeypatch.setattr(Peer, "push", outrun)
    with refused("stale_version"):
        ann.promote(branch, apply=True, expect=tip)
    assert not {"pages/read.md", "pages/unread.md"} & {*team.on_main()}


@pytest.mark.parametrize("every", [False, True])
def test_the_preview_prints_the_command_that_applies_it(team, pair, every):
    _, bob = pair
    cy = team.join("cy")
    bob.write("read", "This was read.")
    branch = bob.sync().branch
    team.become("ann")

    def printed():
        preview = run("promote", "team", "--all" if every else branch, "-m", "it's fine").stdout
        return shlex.split(preview.splitlines()[-1])[1:]

    outdated = printed()
    bob.append("read", "So was this, later.")
    bob.sync()
    assert run_json(*outdated, status=1)["error"]["code"] == "stale_version"
    command = printed()
    cy.write("unread", "This was not.")
    cy.sync()
    assert "Promoted" in run(*command).stdout
    assert "pages/read.md" in team.on_main() and "pages/unread.md" not in team.on_main()
    assert "it's fine" in git(team.remote, "log", "-1", "main")


def test_the_diff_hides_no_page_behind_a_move(pair):
    ann, bob = pair
    bob.move("p", "q")
    bob.write("p", "A newcomer under the old name.")
    files = ann.promote(bob.sync().branch).files
    assert any("+A newcomer" in file.patch for file in files)


@pytest.mark.parametrize("in_editor", [False, True])
def test_a_tokens_branch_has_its_name_and_shows_clashes_with_the_base(base, in_editor):
    base.write("pump", "It runs daily.")
    with served() as url, client(url, token("Night Builder", "--write")) as bot:
        bot.put(f"{PAGES}/pump", json={"content": "It runs hourly."}).raise_for_status()
    (branch,) = ahead(base)
    assert branch.startswith("agent/night-builder-")
    if in_editor:
        put(base, "pump", text_of(base, "pump").replace("daily", "weekly"))
    else:
        base.write("pump", "It runs weekly.")
    before = text_of(base, "pump")
    (clash,) = base.promote("night-builder").conflicts
    assert [side.text.strip() for side in clash.sides] == ["It runs weekly.", "It runs hourly."]
    shown = run("promote", "notes", branch).stdout
    assert "1 open conflict" in shown and "weekly" in shown and "held back" not in shown
    assert text_of(base, "pump") == before


@pytest.mark.parametrize("name", ["ผดแล", "o'neil.lock", "x" * 60, "漢" * 60])
def test_any_tokens_name_makes_a_branch(base, name):
    with served() as url, client(url, token(name, "--write")) as bot:
        bot.put(f"{PAGES}/pump", json={"content": "It runs hourly."}).raise_for_status()
    (branch,) = ahead(base)
    assert branch.startswith(f"agent/{name[0]}") and not base.promote(branch).held
    assert base.reject(branch).ops


def test_a_rejected_branch_leaves_review_and_its_owner_is_told(team, pair):
    ann, bob = pair
    original, main = text_of(bob, "p"), team.main()
    ops = [bob.append("p", "A bad line.").op, bob.write("bad", "A bad page.").op]
    branch = bob.sync().branch
    rejection = ann.reject(branch, reason="No source.")
    assert sorted(rejection.ops) == sorted(ops) and ann.reject(branch) == rejection
    assert "A bad page." in git(team.remote, "show", f"{rejection.kept_in}^2:pages/bad.md")
    assert ann.promote_all(apply=True) == [] and "No source" in ann.promote(branch).held[0]
    assert not ann.promote(branch, apply=True).applied and team.main() == main

    synced = bob.sync()
    assert "No source" in synced.rejected[0] and synced.rejected[0] in synced.notes
    assert text_of(bob, "p") == original and not file_of(bob, "bad").exists()
    assert not ahead(ann) and not bob.sync().rejected and not bob.audit().problems
    with refused("nothing_to_reject"):
        ann.reject(branch)

    good = bob.append("p", "A good line.").op
    promotion = team.publish(bob)
    assert [op.op for op in promotion.ops] == [good] and "bad" not in promotion.files[0].patch
    bob.undo(synced.op)
    team.converge()
    assert text_of(ann, "p").count("A bad line.") == 1 and file_of(ann, "bad").exists()


def test_later_work_and_mains_outlive_a_rejection(team, pair):
    ann, bob = pair
    bob.append("p", "A bad line.")
    bob.move("p", "q")
    branch = bob.sync().branch
    ann.write("before", "From before the rejection.")
    team.publish(ann)
    ann.reject(branch)
    ann.write("after", "From after it.")
    team.publish(ann)
    bob.append("q", "A later line.")
    synced = bob.sync()
    assert not synced.conflicts and not file_of(bob, "q").exists()
    assert text_of(bob, "p").count("A later line.") == 1 and "bad" not in text_of(bob, "p")
    (changed,) = ann.promote(branch).files
    assert (changed.id, changed.status) == ("p", "changed")
    bob.undo(synced.op)
    assert "bad" in text_of(bob, "q")
    assert file_of(bob, "before").exists() and file_of(bob, "after").exists()


def test_a_rejected_clash_leaves_mains_text_and_no_conflict(team, pair):
    ann, bob = pair
    put(bob, "p", text_of(bob, "p").replace("Two.", "Bob's two."))
    branch = bob.sync().branch
    put(ann, "p", text_of(ann, "p").replace("Two.", "Ann's two."))
    team.publish(ann)
    assert ann.promote(branch).conflicts
    ann.reject(branch)
    assert not bob.sync().conflicts and text_of(bob, "p") == text_of(ann, "p")


def test_an_edit_to_a_rejected_page_is_kept_as_a_conflict(pair):
    ann, bob = pair
    bob.write("bad", "A bad page.")
    ann.reject(bob.sync().branch)
    bob.append("bad", "A later line.")
    assert bob.sync().conflicts and "later" in text_of(bob, "bad")
    assert [each.applied for each in ann.promote_all(apply=True)] == [False]


def test_a_branch_can_be_rejected_twice_and_promoted_after_all(team, pair):
    ann, bob = pair
    for page in ("first", "second"):
        op = bob.write(page, "Text.").op
        assert ann.reject(bob.sync().branch).ops == [op]
        assert "1 op" in bob.sync().rejected[0]
    bob.write("third", "Text.")
    branch = bob.sync().branch
    ann.reject(branch)
    assert ann.promote(branch, apply=True, force=True).applied
    assert not bob.sync().rejected and file_of(bob, "third").exists()
    assert not {"pages/first.md", "pages/second.md"} & {*team.on_main()}


@pytest.mark.parametrize("is_told", [False, True])
def test_a_rejection_outlives_an_erasure_of_the_rejected_text(team, pair, is_told):
    ann, bob = pair
    bob.write("bad", "It is at 12 Zebrafish Lane.")
    ann.reject(bob.sync().branch)
    if is_told:
        bob.sync()
    ann.erase(text="12 Zebrafish Lane", apply=True)
    git(team.remote, "gc", "--prune=now")
    assert bool(bob.sync().rejected) != is_told
    assert not file_of(bob, "bad").exists() and not ahead(ann)
    assert not holders(team.folder, "12 Zebrafish Lane")


def test_only_a_trusted_signer_rejects(team, pair, monkeypatch):
    _, bob = pair
    cy = team.join("cy", trusted=False)
    bob.write("good", "A good page.")
    branch = bob.sync().branch
    with refused("not_trusted"):
        cy.reject(branch)
    monkeypatch.setattr(Peer, "check_trusted", lambda peer: None)
    cy.reject(branch)
    assert not bob.sync().rejected and team.publish(bob).applied


def test_rejecting_a_whole_base_does_not_empty_it(team, pair):
    ann, _ = pair
    team.become("cy")
    with lorewell.new("own") as own:
        own.write("diary", "Years of notes.")
        ann.reject(own.sync(team.remote).branch)
        own.append("diary", "And more.")
        assert "unchanged" in own.sync().rejected[0] and "Years" in text_of(own, "diary")
    assert ann.promote_all() == []


def test_rejecting_at_the_command_line(team, pair):
    _, bob = pair
    bob.write("bad", "A bad page.")
    branch = bob.sync().branch
    team.become("ann")
    assert "Rejected 1 op" in run("reject", "team", branch, "-m", "No source.").stdout
    assert "(rejected)" in run("peers", "team").stdout
    team.become("bob")
    assert "No source" in run("sync", "team").stderr


@pytest.mark.parametrize("surface", ["REST", "MCP"])
def test_a_token_is_told_with_its_next_reply(base, surface):
    secret, owner = token("bot", "--write"), token("owner", *OWNER)
    with served() as url, client(url, secret) as bot, client(url, owner) as web:
        bot.put(f"{PAGES}/bad", json={"content": "A bad page."}).raise_for_status()
        (branch,) = ahead(base)
        tip = web.get(f"{NOTES}/promotions/{branch}").json()["tip"]
        verdict = {"branch": branch, "expect": tip, "reason": "ไม่ดี 100%"}
        assert bot.post(f"{NOTES}/rejections", json=verdict).status_code == 403
        for route in ("promotions", "rejections"):
            stale = web.post(f"{NOTES}/{route}", json=verdict | {"expect": "0" * 12})
            assert (stale.status_code, stale.json()["error"]["current_version"]) == (412, tip)
        web.post(f"{NOTES}/rejections", json=verdict).raise_for_status()

        def write(page):
            if surface == "REST":
                reply = bot.put(f"{PAGES}/{page}", json={"content": "Text."})
                return unquote(reply.headers.get("Lorewell-Notice", ""))
            call = {"name": "write", "arguments": {"base": "notes", "id": page, "content": "Text."}}
            message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
            reply = bot.post("/mcp", json=message, headers={"Accept": "application/json"})
            return reply.json()["result"]["content"][0]["text"]

        assert "ไม่ดี 100%" in write("good") and "rejected" not in write("better")
        files = web.get(f"{NOTES}/promotions/{branch}").json()["files"]
        assert [file["id"] for file in files] == ["better", "good"]


def test_reviewing_in_the_app(base, page):
    base.write("pump", "It runs daily.")
    secret = token("builder", "--write")
    with served() as url, client(url, secret) as bot:
        bot.put(f"{PAGES}/pump", json={"content": "It runs hourly."}).raise_for_status()
        base.write("pump", "It runs weekly.")
        page.goto(f"{url}/#/b/notes/review")
        branches = page.get_by_label("Peers' branches")
        branches.get_by_text("agent/builder-").click()
        expect(branches.locator(".claim")).to_contain_text(["weekly", "hourly"])
        bot.put(f"{PAGES}/unread", json={"content": "Slipped in."}).raise_for_status()
        press(page, "Promote")
        expect(branches).to_contain_text("changed after you opened it")
        expect(branches).to_contain_text("+Slipped in.")
        assert not file_of(base, "unread").exists()

        press(page, "Reject")
        page.get_by_label("Why").fill("Not hourly.")
        press(page.get_by_role("dialog"), "Reject")
        expect(branches).to_contain_text("No peer has work waiting.")
        assert "Not hourly" in bot.get(f"{PAGES}/pump").headers["Lorewell-Notice"]

        bot.put(f"{PAGES}/tank", json={"content": "Rainwater."}).raise_for_status()
        page.reload()
        branches.get_by_text("agent/builder-").click()
        press(page, "Promote")
        expect(page.locator(".tree")).to_contain_text("tank", ignore_case=True)
    assert "hourly" not in text_of(base, "pump") and not file_of(base, "unread").exists()
