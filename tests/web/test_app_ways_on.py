"""The app has no dead ends: namesakes, and files that move or go while somebody writes."""

from pathlib import Path

import pytest
from app_user import DROP, PUMP, agents_file, answer, expect_to_fit
from browser import expect_title, press
from playwright.sync_api import expect
from support import file_of, put, text_of

from lorewell.workspace.agent_files import AgentFiles

pytestmark = pytest.mark.usefixtures("abroad", "on_a_phone")


def expect_toast(page, text):
    expect(page.locator(".toast", has_text=text)).to_be_visible()


def start_draft(page, visit, address, text):
    visit(address)
    expect(page.locator(".editor")).to_be_visible()
    page.get_by_label("Text").fill(text)


def test_a_newer_upload_replaces_or_is_kept_beside(base, page, visit):
    base.ingest_bytes("hours.md", b"We open at nine.")
    base.write("door", 'Early.[^1]\n\n[^1]: [[sources/hours]] "We open at nine"')
    visit("b/notes")
    expect(page.locator(".card").first).to_be_visible()
    for text, choice, said in [
        ("At eight.", "Cancel", None),
        ("At ten.", "Keep both", "hours-2.md: created."),
        ("At eleven.", "Keep both", "hours-3.md: created."),
        ("At noon.", "Replace", "hours.md: replaced. Marked stale: 1 page."),
    ]:
        page.evaluate(DROP, ["hours.md", text])
        expect(page.get_by_role("dialog")).to_contain_text("hours.md is already here")
        expect_to_fit(page)
        assert "nine" in base.read("sources/hours").body
        answer(page, choice)
        if said:
            expect_toast(page, said)
    texts = [base.read(f"sources/hours{end}").body.strip() for end in ("", "-2", "-3")]
    assert (texts, len(base.sources())) == (["At noon.", "At ten.", "At eleven."], 3)


def test_an_upload_may_be_a_newer_version_of_an_ingested_file(base, page, visit):
    for path in ("shop/hours.md", "shop/notes.md", "farm/notes.md", "shop/old-prices.md"):
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(f"The text of {path}.")
        base.ingest(path)
    visit("b/notes")
    expect(page.locator(".card").first).to_be_visible()
    for name in ("notes.md", "prices.md"):  # one has two namesakes, and the other none
        page.evaluate(DROP, [name, f"New {name}."])
        expect_toast(page, f"{name}: created.")
    for choice, said in [("Keep both", "hours-2.md: created."), ("Replace", "hours.md: replaced.")]:
        page.evaluate(DROP, ["hours.md", f"{choice}."])
        expect(page.get_by_role("dialog")).to_contain_text("sources/hours already exists")
        answer(page, choice)
        expect_toast(page, said)
    assert base.read("sources/hours").body.strip() == "Replace."
    assert base.ingest_bytes("old-prices.md", b"Unasked.").outcome == "created"


def test_the_app_opens_on_an_attached_base(project, base, workspace, page, visit):
    workspace.new("archive")
    workspace.use("notes")
    visit("")
    expect(page.locator("main h1")).to_have_text("notes")


def test_an_upload_may_need_several_answers(base, page, visit):
    base.ingest_bytes("sign.png", b"\0\1", text="The old sign.")
    visit("b/notes")
    expect(page.locator(".card").first).to_be_visible()
    page.evaluate(DROP, ["sign.png", "\0\1\2"])
    page.get_by_label("What it shows").fill("The new sign: ghp_" + "a1B2c3D4e5F6" * 3)
    answer(page, "Upload")
    expect(page.get_by_label("A secret in sign.png?")).not_to_contain_text("allow")
    answer(page, "Upload anyway")
    answer(page, "Replace")
    expect_toast(page, "sign.png: replaced.")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert "The new sign" in base.read("sources/sign").body


def test_an_agents_file_is_not_replaced_unasked(page, visit):
    file = agents_file("faq.txt", b"Old.")
    visit("agents/bot")
    expect(page.locator(".item")).to_be_visible()
    names = [{"name": n, "mimeType": "text/plain", "buffer": b"New."} for n in ("faq.txt", "b.md")]
    page.locator("input[type=file]").set_input_files(names)
    answer(page, "Cancel")
    expect_toast(page, "Uploaded b.md.")
    page.evaluate(DROP, ["faq.txt", "Second."])
    answer(page, "Keep both")
    expect_toast(page, "Uploaded faq-2.txt.")
    assert (file.read_text(), file.with_name("faq-2.txt").read_text()) == ("Old.", "Second.")

    page.evaluate(DROP, ["faq.txt", "Third."])
    expect(page.get_by_role("dialog")).to_be_visible()
    file.write_text("Not yet seen.")
    answer(page, "Replace")
    expect(page.get_by_role("dialog")).to_contain_text("changed since you were asked")
    assert file.read_text() == "Not yet seen."
    answer(page, "Replace")
    expect_toast(page, "Uploaded faq.txt.")
    assert file.read_text() == "Third."


def move_twice(base):
    base.move("parts/pump", "parts/lifter")
    base.move("parts/", "kit/")


def rename_in_an_editor(base):
    file_of(base, "kit/lifter").parent.mkdir()
    file_of(base, "parts/pump").rename(file_of(base, "kit/lifter"))


def move_and_reuse_the_name(base):
    base.move("parts/pump", "kit/lifter")
    base.write("parts/pump", "Another page.")


@pytest.mark.parametrize("move", [move_twice, rename_in_an_editor, move_and_reuse_the_name])
def test_a_page_is_saved_where_it_went(base, page, visit, move):
    base.write("parts/pump", PUMP)
    start_draft(page, visit, "b/notes/edit/parts/pump", "# Pump\n\nMine.\n")
    move(base)
    press(page, "Save")
    expect_toast(page, "it was saved as kit/lifter")
    page.wait_for_url("**/page/kit/lifter")
    assert [note.id for note in base.pages() if "Mine." in text_of(base, note.id)] == ["kit/lifter"]
    assert "draft:" not in page.evaluate("Object.keys(localStorage).join()")


def test_a_fact_that_moves_or_goes_while_it_is_edited(base, page, visit):
    fact = base.learn("The pump runs daily.", "garden").id
    text = Path(base.read(fact).path).read_text()
    start_draft(page, visit, f"b/notes/edit/{fact}", text.replace("daily", "hourly"))
    moved = base.update(fact, topic="water").id
    press(page, "Save")
    press(page, "Replace theirs with mine")
    expect_title(page, "The pump runs hourly.")
    assert "hourly" in base.read(moved).body

    start_draft(page, visit, f"b/notes/edit/{moved}", text.replace("daily", "weekly"))
    op = base.retract(moved, "It was sold").op
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Undo that under History")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("Undo that under History")
    base.undo(op)
    press(page, "Save")
    expect_title(page, "The pump runs weekly.")


def test_an_agents_file_that_changes_before_it_is_deleted(page, visit):
    file = agents_file("faq.txt", b"Old.")
    visit("agents/bot")
    press(page, "Delete")
    expect(page.get_by_role("dialog")).to_be_visible()
    file.write_text("Newer.")
    answer(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("changed this meanwhile")
    assert file.read_text() == "Newer."


def test_a_page_that_was_moved_and_changed_is_combined_there(base, page, visit):
    put(base, "pump", PUMP)
    start_draft(page, visit, "b/notes/edit/pump", PUMP.replace("four", "five"))
    base.move("pump", "lifter")
    base.append("lifter", "Spares are on the shelf.")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("changed this and moved it to lifter")
    page.reload()
    press(page, "Save")
    press(page, "Combine both")
    press(page, "Save")
    page.wait_for_url("**/page/lifter")
    assert all(words in text_of(base, "lifter") for words in ("five litres", "on the shelf"))
    assert not file_of(base, "pump").exists()


def test_a_draft_shows_on_its_page_and_follows_it(base, page, visit):
    base.write("pump", PUMP)
    start_draft(page, visit, "b/notes/edit/pump", "Mine.")
    page.get_by_role("link", name="Close").click()
    expect(page.locator("article .draft")).to_contain_text("unsaved draft of this page")
    file_of(base, "pump").rename(file_of(base, "lifter"))
    page.reload()
    expect(page.locator(".empty")).to_contain_text("“pump” has been moved.")
    page.get_by_role("link", name="Open lifter").click()
    page.get_by_role("link", name="Continue writing").click()
    expect(page.get_by_label("Text")).to_have_value("Mine.")
    base.move("lifter", "hoist")
    page.reload()
    page.wait_for_url("**/edit/hoist")
    expect(page.get_by_label("Text")).to_have_value("Mine.")
    page.get_by_role("link", name="Close").click()
    press(page, "Discard")
    answer(page, "Discard")
    expect(page.locator(".draft")).to_have_count(0)


def test_a_draft_outlives_its_page_and_its_base(base, workspace, page, visit):
    base.write("pump", PUMP)
    start_draft(page, visit, "b/notes/edit/pump", "Mine, at <b>length</b>.")
    base.delete("pump")
    visit("b/notes/page/pump")
    expect(page.locator(".draft pre")).to_have_text("Mine, at <b>length</b>.")
    expect_to_fit(page)
    visit("b/notes")
    expect(page.locator(".draft")).to_contain_text("draft of pump")
    page.get_by_role("link", name="Continue writing").click()
    expect(page.get_by_role("alert")).to_contain_text("has been deleted")
    press(page, "Save")
    page.wait_for_url("**/page/pump")
    assert "Mine, at" in text_of(base, "pump")

    start_draft(page, visit, "b/notes/edit", "Never saved.")
    workspace.drop("notes", force=True)
    visit("b/notes")
    page.reload()
    page.get_by_text("Its text").click()
    expect(page.get_by_text("Never saved.")).to_be_visible()


def test_the_draft_of_an_agents_file_outlives_it_and_follows_it(workspace, page, visit):
    files = AgentFiles("bot", workspace=workspace)
    files.put("faq.md", b"We open at nine.\n")
    start_draft(page, visit, "agents/bot/edit/faq.md", "Mine.\n")
    files.put("faq.md", None)
    visit("agents/bot")
    page.get_by_role("link", name="Continue writing").click()
    press(page, "Save")
    page.wait_for_url("**/agents/bot")
    assert files.get("faq.md") == b"Mine.\n"

    start_draft(page, visit, "agents/bot/edit/faq.md", "Mine again.\n")
    Path("agents/bot/kb/faq.md").rename("agents/bot/kb/help.md")
    press(page, "Save")
    expect_toast(page, "it was saved as help.md")
    assert [(f.filename, files.get(f.filename)) for f in files.files()] == [
        ("help.md", b"Mine again.\n")
    ]


@pytest.mark.parametrize(
    ("has_project", "scope", "warning"),
    [(False, "project", "the new base will hide it"), (True, "user", "it will hide the new base")],
)
def test_a_new_base_says_what_it_would_hide(workspace, page, visit, has_project, scope, warning):
    workspace.new("shop", project=has_project)
    visit("b/shop")
    press(page, "Menu")
    press(page, "New base")
    page.get_by_label("Name").fill("shop")
    page.get_by_label("Scope").select_option("project" if has_project else "user")
    press(page, "Create")
    expect(page.get_by_role("alert")).to_have_text("There is a base named shop already.")
    page.get_by_label("Scope").select_option(scope)
    for choice, count in [("Cancel", 1), ("Create anyway", 2)]:
        press(page, "Create")
        expect(page.get_by_label("Two bases named shop")).to_contain_text(warning)
        expect_to_fit(page)
        answer(page, choice)
        expect(page.get_by_role("dialog")).to_have_count(2 - count)
        assert len(workspace.bases()) == count


def test_a_first_page_opens_with_no_warning(base, page, visit):
    start_draft(page, visit, "b/notes/edit", "Sow in March.")
    page.get_by_label("Title").fill("Seeds")
    press(page, "Save")
    expect_title(page, "Seeds")
    assert page.locator(".toast, .notice, .remark").all_inner_texts() == []
    start_draft(page, visit, "b/notes/edit/seeds", 'Sow.[^1]\n\n[^1]: [[sources/none]] "use --x"')
    press(page, "Save")
    expect_toast(page, "Unsupported claim")
