"""The app offers only what can be done, and does only what was on the screen."""

import pytest
from app_user import DROP, PUMP, answer, log_in
from browser import expect_title, press
from playwright.sync_api import expect
from serving import OWNER, token
from support import file_of, put, text_of

import lorewell

pytestmark = pytest.mark.usefixtures("abroad")

WRITING = {"Upload", "New page", "Edit", "Delete", "Undo", "Keep this", "Keep both", "Rewrite"}
WRITING |= {"Make the safe repairs", "Sync", "Save", "Rename"}
DECIDING = {"Promote", "Reject", "Apply", "Discard"}
OWNING = {"New base", "New agent", "Start"}
FILING = {"bot: Upload", "bot: New file", "bot: Edit", "bot: Delete", "bot: Undo", "bot: Save"}
CHANGING = WRITING | DECIDING | OWNING | FILING
IN_NOTES = ["", "/page/pump", "/edit/pump", "/history", "/review"]
OF_BOT = ["agents/bot", "agents/bot/edit/faq.md", "b/agent:bot/history", "b/agent:bot/page/faq"]


def planned(base, workspace):
    base.ingest(text="The barrel is made of oak.", alias="barrel")
    job = workspace.jobs.start("digest", base.path)
    workspace.jobs.answer(job.run, {"summary": "About oak.", "points": [], "subjects": []})
    return job.run


def controls_at(page, visit, address):
    """The names of a view's controls, once it has loaded and its first folds are open."""
    visit(address)
    page.reload()
    expect(page.locator("main:not([aria-busy]) h1").first).to_be_attached()
    expect(page.get_by_text("Looking…")).to_have_count(0)
    for fold in page.locator("main .fold").all()[:2]:
        fold.locator("summary").first.click()
        expect(fold.locator(".folded > div")).to_be_attached()
    return page.locator("button:enabled, a.button").evaluate_all(
        "(all) => all.map((each) => each.ariaLabel ?? each.textContent)"
    )


@pytest.mark.parametrize(
    ("options", "reaches", "offered"),
    [
        (OWNER, "notes bot", CHANGING),
        (OWNER[1:], "notes bot", set()),
        ((), "notes bot", set()),
        ((*OWNER, "--base", "team"), "notes", WRITING | DECIDING),
        (("--write",), "notes bot", WRITING),
        (("--write", "--agent", "bot"), "bot", FILING),
    ],
    ids=["owner", "reading person", "reading agent", "one base", "writing agent", "own files"],
)
def test_a_token_is_offered_what_it_may_do(team, page, visit, options, reaches, offered):
    own, peer = team.found(), team.join("peer")
    peer.write("vents", "They open at noon.")
    peer.sync()
    team.become("ann")
    with lorewell.Workspace() as workspace:
        planned(own, workspace)
        lorewell.AgentFiles("bot", workspace=workspace).put("faq.md", b"Ask.")
    for litres in (200, 300):
        own.learn(f"The barrel holds {litres} litres.")
    own.write("pump", "See [[nowhere]].")
    team.publish(own)
    secret, refused = token("guest", *options), []
    visit("", "--require-token")
    log_in(page, secret)
    expect(page.get_by_role("button", name="Log out")).to_be_visible()
    page.on("response", lambda reply: reply.status >= 400 and refused.append(reply.url))
    found = {name for address in ("agents", "jobs") for name in controls_at(page, visit, address)}
    for address in IN_NOTES if "notes" in reaches else []:
        found.update(controls_at(page, visit, f"b/team{address}"))
    for address in OF_BOT if "bot" in reaches else []:
        found.update(f"bot: {name}" for name in controls_at(page, visit, address))
    assert (found & CHANGING, refused) == (offered, [])


def test_an_agents_token_can_use_what_it_is_offered(base, page, visit):
    for litres in (200, 300):
        base.learn(f"The barrel holds {litres} litres.")
    base.write("pump", "See [[nowhere]].")
    secret = token("builder", "--write", "--base", "notes", "--agent", "bot")
    visit("b/notes/review", "--require-token")
    log_in(page, secret)
    for label, path in [("Keep both", "conflicts/*"), ("Make the safe repairs", "upkeep/*")]:
        with page.expect_response(f"**/{path}") as reply:
            press(page, label)
        assert reply.value.ok
    with page.expect_response("**/sync") as reply:
        press(page, "Sync")
    assert reply.value.ok
    visit("b/notes/page/pump")
    press(page, "Delete")
    answer(page, "Delete")
    press(page, "Undo")
    expect(page.get_by_text("Undid 1 op")).to_be_visible()
    visit("b/agent:bot/history")
    expect(page.get_by_text("bot has no files yet.")).to_be_visible()
    visit("agents/bot")
    expect(page.get_by_text("It has no files yet.")).to_be_visible()
    page.evaluate(DROP, ["faq.md", "Ask."])
    expect(page.get_by_text("Uploaded faq.md.")).to_be_visible()


def test_undo_is_offered_only_where_it_would_work(base, page, visit):
    made = base.write("pump", PUMP).op
    base.edit("pump", old="four", new="five")
    undone = base.write("vents", "Noon.", run="airing").op
    undo = base.undo(undone).op
    ops = base.history()
    visit("b/notes/history")
    for op, obstacle in [
        (ops[-1].op, "is the baseline"),
        (made, "was edited afterwards"),
        (undone, "already undone"),
        (undo, None),
    ]:
        row = page.locator(".item", has=page.locator("code", has_text=op[:8]))
        row.locator("summary").click()
        expect(row.get_by_role("link", name="View as of this")).to_be_visible()
        assert row.get_by_role("button").all_inner_texts() == ([] if obstacle else ["Undo"])
        if obstacle:
            expect(row).to_contain_text(obstacle)
    assert base.history() == ops
    base.undo(undo)
    press(page, "Undo")
    expect(page.get_by_role("alert")).to_contain_text("already undone")
    expect(page.locator(".item")).to_have_count(len(ops) + 1)


def test_escape_on_the_login_leaves_a_way_back_in(base, page, visit):
    base.write("pump", PUMP)
    secret = token("reader")
    visit("b/notes/page/pump", "--require-token")
    page.get_by_label("Token").press("Escape")
    expect(page.locator("main")).to_have_text("You are not logged in.Enter a token")
    expect(page.get_by_role("button", name="Search")).to_have_count(0)
    press(page, "Enter a token")
    log_in(page, secret)
    expect_title(page, "Pump")


def test_a_view_that_fails_can_be_tried_again(base, page, visit):
    base.write("pump", PUMP)
    page.route("**/view/*", lambda route: route.abort(), times=1)
    visit("b/notes/page/pump")
    press(page, "Try again")
    page.route("**/diff?*", lambda route: route.abort(), times=1)
    page.locator("article").get_by_role("link", name="History").click()
    summary = page.locator(".fold > summary")
    summary.click()
    expect(page.locator(".problem")).to_contain_text("can't be reached")
    summary.click()
    expect(page.locator(".problem")).to_be_hidden()
    summary.click()
    expect(page.locator(".patch")).to_contain_text("four litres")


def test_a_page_that_changes_before_it_is_renamed_or_moves_before_it_is_deleted(base, page, visit):
    put(base, "pump", PUMP)
    visit("b/notes/edit/pump")
    press(page, "Rename")
    base.append("pump", "Not yet seen.")
    page.get_by_label("New id").fill("lifter")
    answer(page, "Rename")
    expect(page.get_by_role("alert").last).to_contain_text("changed this meanwhile")
    answer(page, "Cancel")
    visit("b/notes/page/pump")
    press(page, "Delete")
    base.move("pump", "hoist")
    answer(page, "Delete")
    expect(page.get_by_role("alert")).to_contain_text("pump")
    answer(page, "Cancel")
    page.get_by_role("link", name="Open hoist").click()
    expect(page.locator(".prose")).to_contain_text("Not yet seen.")


def test_a_plan_that_is_dropped_before_it_is_applied(base, workspace, page, visit):
    run = planned(base, workspace)
    visit("b/notes/review")
    press(page, "Review")
    expect(page.locator(".patch")).to_contain_text("+About oak.")
    workspace.jobs.cancel(run)
    press(page, "Apply")
    expect(page.get_by_role("alert")).to_contain_text("cancelled. The view now shows what is there")
    expect(page.get_by_text("No job has a plan waiting.")).to_be_visible()
    assert "About oak." not in text_of(base, "barrel")


def test_a_conflict_that_is_settled_before_the_click(base, page, visit):
    for litres in (200, 300):
        base.learn(f"The barrel holds {litres} litres.")
    visit("b/notes/review")
    expect(page.locator(".claim")).to_have_count(2)
    base.resolve(base.conflicts().conflicts[0].id, keep="both")
    press(page.locator(".claim").first, "Keep this")
    expect(page.get_by_role("alert")).to_contain_text("It has been settled")
    expect(page.get_by_text("Nothing disagrees.")).to_be_visible()
    assert len(base.facts().facts) == 2


@pytest.mark.parametrize("decision", ["Promote", "Reject"])
def test_a_branch_that_grows_between_the_look_and_the_click(team, page, visit, decision):
    own, peer = team.found(), team.join("peer")
    peer.write("vents", "They open at noon.")
    peer.sync()
    team.become("ann")
    visit("b/team/review")
    branches = page.get_by_label("Peers' branches")
    branches.locator("summary").click()
    expect(page.locator(".patch")).to_contain_text("+They open at noon.")
    peer.write("unread", "Slipped in.")
    peer.sync()
    press(page, decision)
    if decision == "Reject":
        answer(page, "Reject")
    expect(branches).to_contain_text("changed after you opened it")
    expect(branches).to_contain_text("+Slipped in.")
    assert not file_of(own, "vents").exists()
    assert [each.ahead for each in own.peers().peers if not each.rejected and each.ahead] == [2]
