"""The app keeps the reader's place, and tells the time as the reader's clock does."""

from pathlib import Path

import pytest
from app_user import Held, expect_to_fit, live_in
from browser import expect_title, press
from playwright.sync_api import expect
from support import put

from lorewell.workspace.agent_files import AgentFiles

FILLER = "A line.\n\n" * 80


def scroll_to(page, top):
    page.evaluate("(top) => scrollTo(0, top)", top)
    page.evaluate("new Promise(requestAnimationFrame)")  # the scroll event comes with a frame
    expect_scroll(page, top)


def expect_scroll(page, top):
    expect(page.locator("html")).to_have_js_property("scrollTop", top)


@pytest.mark.usefixtures("abroad", "on_a_phone")
def test_back_forward_and_reload_find_the_place_and_not_the_heading(base, page, visit):
    put(base, "long", f"{FILLER}## Middle\n\n{FILLER}")
    put(base, "other", FILLER)
    visit("b/notes/page/long?h=Middle")
    expect(page.get_by_role("heading", name="Middle")).to_be_in_viewport()
    scroll_to(page, 700)
    visit("b/notes/page/other")
    expect_title(page, "other")
    expect_scroll(page, 0)
    scroll_to(page, 300)
    page.reload()
    expect_scroll(page, 300)
    page.go_back()
    expect_title(page, "long")
    expect_scroll(page, 700)
    scroll_to(page, 900)
    page.go_forward()
    expect_scroll(page, 300)
    page.go_back()
    expect_scroll(page, 900)


@pytest.mark.usefixtures("abroad")
def test_the_place_is_found_in_what_arrives_late(base, page, visit):
    put(base, "loose", "".join(f"[[nowhere {number}]]\n\n" for number in range(60)))
    visit("b/notes/review")
    expect(page.get_by_label("Lint")).to_contain_text("nowhere 59")
    scroll_to(page, 1500)
    linting = Held(page, "**/lint?*")
    page.reload()
    slow = linting.next()
    expect(page.get_by_label("Lint")).to_contain_text("Looking")
    slow.continue_()
    expect_scroll(page, 1500)


@pytest.mark.usefixtures("abroad")
def test_history_comes_back_with_its_older_ops_and_its_open_diff(base, page, visit):
    base.write("first", FILLER)
    for number in range(50):
        base.append("count", str(number))
    visit("b/notes/history")
    press(page, "Show older")
    page.locator("main summary", has_text="first").click()
    link = page.get_by_role("link", name="View as of this")
    link.evaluate("(link) => link.scrollIntoView({ block: 'center' })")
    top = page.evaluate("scrollY")
    link.click()
    expect(page.locator(".card")).to_have_count(1)
    page.go_back()
    expect(link).to_be_in_viewport()
    expect_scroll(page, top)


@pytest.mark.usefixtures("abroad")
def test_the_editor_keeps_its_caret(base, page, visit):
    put(base, "long", FILLER)
    visit("b/notes/edit/long")
    page.get_by_label("Text").press("Control+End")
    page.keyboard.type("The ")
    page.reload()
    expect(page.get_by_label("Text")).to_be_focused()
    page.keyboard.type("end.")
    expect(page.get_by_label("Text")).to_have_value(f"{FILLER}The end.")


@pytest.mark.usefixtures("abroad")
def test_the_palette_keeps_its_query_and_filters(base, page, visit):
    put(base, "pump", "---\ntags: [daily]\n---\nIt runs at sunrise.\n")
    put(base, "vents", "They open at sunrise.\n")
    visit("b/notes")
    press(page, "Search /")
    query = page.get_by_placeholder("Search notes")
    query.fill("sunrise")
    page.get_by_label("Tag").select_option("daily")
    expect(page.locator(".hit")).to_have_count(1)
    query.press("Enter")
    expect_title(page, "pump")
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(page.locator(".card")).to_have_count(2)
        page.keyboard.press("/")
        expect(query).to_have_value("sunrise")
        expect(page.get_by_label("Tag")).to_have_value("daily")
        expect(page.locator(".hit strong")).to_have_text(["pump"])
    page.keyboard.type("runs")
    expect(query).to_have_value("runs")


@pytest.mark.parametrize(
    ("zone", "shown", "day_before", "day"),
    [
        ("Pacific/Auckland", "12 May 2026, 00:00", "2026-05-11", "2026-05-12"),
        ("Etc/GMT+12", "11 May 2026, 00:00", "2026-05-10", "2026-05-11"),
        ("America/St_Johns", "11 May 2026, 09:30", "2026-05-10", "2026-05-11"),
    ],
)
def test_days_and_times_are_the_readers(
    set_day, request, page, visit, zone, shown, day_before, day
):
    set_day("2026-05-01")
    base = request.getfixturevalue("base")
    base.write("pump", "Old.")
    set_day("2026-05-11")  # at noon, UTC
    base.write("pump", "New.")
    live_in(page, zone)
    for chosen, text in [(day_before, "Old."), (day, "New.")]:
        visit("b/notes/history/pump")
        expect(page.locator("time").first).to_have_text(shown)
        page.get_by_label("Date").fill(chosen)
        press(page, "View as of")
        expect(page.locator(".prose")).to_have_text(text)
        expect(page.locator(".past")).to_contain_text(f"{chosen[-2:]} May 2026, 23:59")
    visit(f"b/notes/page/pump?as_of={day_before}")
    expect(page.locator(".prose")).to_have_text("Old.")
    visit("b/notes/page/pump?as_of=2026-04-02")
    expect(page.locator(".empty")).to_contain_text("as early as 2 Apr 2026, 23:59")
    page.get_by_role("link", name="Back to the present").click()
    expect(page.locator(".prose")).to_have_text("New.")


@pytest.mark.usefixtures("abroad", "on_a_phone")
def test_an_agents_files_as_they_were(set_day, workspace, page, visit):
    files = AgentFiles("bot", workspace=workspace)
    set_day("2026-05-01")
    files.put("faq.md", b"We open at nine.")
    then = files.put("hours.xml", b"<nine/>")
    set_day("2026-05-11")
    files.put("faq.md", b"We open at ten, now.")
    files.put("hours.xml", None)
    files.put("later.txt", b"Later.")

    visit("agents/bot")
    page.locator(".tabs").get_by_text("History").click()
    page.get_by_label("Date").fill("2026-05-05")
    press(page, "View as of")
    expect(page.locator(".item strong")).to_have_text(["faq.md", "hours.xml"])
    expect(page.locator(".item p").first).to_have_text("16 bytes · 1 May 2026, 17:30")
    expect(page.locator("main button")).to_have_count(0)
    expect_to_fit(page)
    page.get_by_role("link", name="Open").first.click()
    expect(page.get_by_label("Text")).to_have_value("We open at nine.")
    expect(page.get_by_label("Text")).not_to_be_editable()
    page.get_by_role("link", name="Back to the present").click()
    expect(page.get_by_label("Text")).to_have_value("We open at ten, now.")

    visit(f"agents/bot/edit/hours.xml?as_of={then}")
    expect(page.get_by_label("Text")).to_have_value("<nine/>")
    page.get_by_role("link", name="Close").click()
    expect(page.locator(".item strong")).to_have_text(["faq.md", "hours.xml"])
    visit(f"b/agent:bot/page/faq?as_of={then}")
    expect(page.locator(".prose")).to_have_text("We open at nine.")
    assert not Path("agents/bot/kb/hours.xml").exists()
