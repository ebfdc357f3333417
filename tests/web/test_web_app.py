"""The web app in Chromium, against a real server."""

import re
from pathlib import Path

import pytest
from app_user import DROP, PUMP, Held, agents_file
from browser import HOSTILE, PIXEL, expect_inert, expect_title, open_focused_node, press
from playwright.sync_api import expect
from support import file_of, put, run_json, text_of

WATERING = """---
title: Watering
tags: [daily]
---
The [[pump]] runs at sunrise.[^1] See [[nowhere]] and [[pump#Care|its care]].

![[pixel.png]]

> [!warning]- Keep it **filled**
> Check each evening.

| Season | Seconds |
|---|--:|
| Spring | 90 |

[^1]: [[sources/manual]] "never run dry, even briefly"
"""


@pytest.fixture
def notes(base):
    filler = "A line of the manual.\n\n" * 80
    base.ingest(text=f"{filler}It must never **run dry**,\neven briefly.\n", alias="manual")
    put(base, "pump", PUMP)
    put(base, "watering", WATERING).with_name("pixel.png").write_bytes(PIXEL)
    return base


def test_reading_and_searching(notes, page, visit):
    visit("b/notes/page/watering")
    expect(page.locator(".prose img")).to_have_js_property("naturalWidth", 1)
    expect(page.locator("td[align=right]")).to_have_text("90")
    expect(page.locator(".wikilink.missing")).to_have_text("nowhere")
    expect(page.get_by_text("Check each evening.")).to_be_hidden()
    page.locator(".callout.warn summary", has_text="Keep it filled").click()
    expect(page.get_by_text("Check each evening.")).to_be_visible()
    page.locator(".chip").click()
    expect(page.locator("mark").first).to_be_in_viewport()
    expect(page.locator("mark")).to_have_text(["never **run dry**,\neven briefly"])
    page.locator(".backlinks").get_by_text("Watering").click()
    page.get_by_role("link", name="its care").click()
    expect_title(page, "Pump")
    expect(page.locator(".tree [aria-current]")).to_have_text("Pump")

    page.keyboard.press("/")
    page.keyboard.type("sunrise")
    expect(page.locator(".hit")).to_have_count(2)
    page.get_by_label("Tag").select_option("daily")
    expect(page.locator(".hit strong")).to_have_text(["Watering"])
    page.get_by_placeholder("Search notes").press("Enter")
    expect_title(page, "Watering")

    page.locator("article").get_by_role("link", name="Graph").click()
    open_focused_node(page)
    expect_title(page, "Watering")


def test_writing_a_page_with_preview_completion_and_a_draft(notes, page, visit):
    visit("b/notes")
    page.get_by_role("link", name="New page").click()
    page.get_by_label("Title").fill("ปุ๋ย")
    page.get_by_label("Text").press_sequentially("Feed after [[wat")
    expect(page.get_by_role("option")).to_have_count(1)
    page.keyboard.press("Enter")
    expect(page.locator(".preview .wikilink:not(.missing)")).to_have_text("watering")
    page.reload()
    expect(page.get_by_label("Text")).to_have_value("Feed after [[watering]]")
    page.keyboard.press("Control+s")
    expect_title(page, "ปุ๋ย")
    expect(page.locator(".tree [aria-current]")).to_have_text("ปุ๋ย")
    assert "Feed after [[watering]]" in text_of(notes, "ปุ๋ย")

    press(page, "Delete")
    press(page.get_by_role("dialog"), "Delete")
    expect(page.get_by_role("heading", name="notes")).to_be_visible()
    assert not file_of(notes, "ปุ๋ย").exists()
    press(page, "Undo")
    expect(page.locator(".card", has_text="ปุ๋ย")).to_be_visible()


def test_a_concurrent_change_loses_nobodys_text(notes, page, visit):
    def edit(old, new):
        visit("b/notes/edit/pump")
        area = page.get_by_label("Text")
        area.fill(area.input_value().replace(old, new))

    edit("four litres", "five litres")
    notes.append("pump", "Spares are on the shelf.")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Someone else changed this")
    assert "five" not in text_of(notes, "pump")
    press(page, "Combine both")
    press(page, "Save")
    expect_title(page, "Pump")
    assert all(words in text_of(notes, "pump") for words in ("five litres", "on the shelf"))

    edit("five litres", "six litres")
    notes.edit("pump", old="five litres", new="seven litres")
    page.reload()  # the draft still knows which version it started from
    press(page, "Save")
    press(page, "Combine both")
    expect(page.get_by_role("alert")).to_contain_text("the same place")
    assert all(word in page.get_by_label("Text").input_value() for word in ("six", "seven"))

    notes.delete("pump")
    press(page, "Save")
    press(page, "Save it again")
    expect_title(page, "Pump")
    assert "six litres" in text_of(notes, "pump")


def test_history_the_past_and_undo(base, page, visit):
    first = base.write("pump", PUMP).op
    base.append("pump", "It may run dry.", run="mistake")
    base.write("other", "Also wrong.", run="mistake")
    visit(f"b/notes/page/pump?as_of={first}")
    expect(page.locator(".past")).to_contain_text(first[:8])
    expect(page.locator(".prose")).not_to_contain_text("run dry")
    expect(page.locator(".tree a")).to_have_text(["Pump"])
    expect(page.get_by_role("link", name="Edit")).to_have_count(0)
    visit("b/notes/history")
    page.locator("summary", has_text="append").click()
    expect(page.locator(".patch .added", has_text="It may run dry.")).to_be_visible()
    press(page, "Undo the run")
    expect(page.get_by_text("Undid 2 ops.")).to_be_visible()
    assert ("run dry" in text_of(base, "pump"), file_of(base, "other").exists()) == (False, False)


def test_undoing_a_run_lists_its_bases_and_refuses_once_it_has_grown(base, workspace, page, visit):
    other = workspace.open(workspace.new("shop").path)
    base.write("pump", PUMP, run="tidy")
    other.write("prices", "Ten.", run="tidy")
    visit("b/notes/history")
    page.locator("summary", has_text="tidy").click()
    expect(page.locator(".undo-scope li")).to_have_text(
        ["1 op in notes: pump", "1 op in shop: prices"]
    )
    other.write("hours", "Nine to five.", run="tidy")
    press(page, "Undo the run")
    expect(page.get_by_role("alert")).to_contain_text("changed this meanwhile")
    assert file_of(base, "pump").exists()
    page.reload()  # which opens the op again
    expect(page.locator(".undo-scope")).to_contain_text("2 ops in shop: hours, prices")
    press(page, "Undo the run")
    expect(page.get_by_text("Undid 3 ops in notes, shop.")).to_be_visible()


def test_a_plan_is_applied_only_as_it_was_shown(base, workspace, page, visit):
    for alias in ("barrel", "lid"):
        base.ingest(text=f"The {alias} is made of oak.", alias=alias)
    job = workspace.jobs.start("digest", "notes")
    while not job.done:
        job = workspace.jobs.answer(job.run, {"summary": "Oak.", "points": [], "subjects": []})
    visit("b/notes/review")
    press(page, "Review")
    expect(page.locator(".patch")).to_contain_text("lid.md")
    put(base, "lid", "Mine now.\n")
    press(page, "Apply")
    expect(page.get_by_role("alert")).to_contain_text("changed this meanwhile")
    assert "Oak." not in text_of(base, "barrel")
    page.reload()
    press(page, "Review")
    expect(page.get_by_label("Plans")).to_contain_text("lid has changed since")
    press(page, "Apply")
    expect(page.get_by_text("Applied the plan.")).to_be_visible()
    assert ("Oak." in text_of(base, "barrel"), text_of(base, "lid")) == (True, "Mine now.\n")


def test_a_new_base_uploads_and_an_agents_files(page, visit, workspace):
    visit("")
    press(page, "Make a base")
    page.get_by_label("Name").fill("shop")
    press(page, "Create")
    expect(page.get_by_text("This base is empty.")).to_be_visible()
    page.get_by_label("Attach shop").check()
    expect(page.get_by_text("shop is attached")).to_be_visible()
    assert [place.name for place in workspace.attached()] == ["shop"]
    page.evaluate(DROP, ["hours.md", "# Hours\n\nWe open at nine.\n"])
    page.get_by_role("link", name="Open", exact=True).click()
    expect(page.locator(".prose")).to_contain_text("We open at nine.")

    page.evaluate(DROP, ["sign.png", "\0\1\2"])
    page.get_by_label("What it shows").fill("The sign on the door.")
    press(page.get_by_role("dialog"), "Upload")
    expect(page.get_by_text("sign.png: created.")).to_be_visible()

    visit("agents/bot")
    expect(page.get_by_text("It has no files yet.")).to_be_visible()
    page.evaluate(DROP, ["faq.txt", "One\r\nTwo\r\n"])
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Text").fill("One\nTwo\nThree\n")
    file = Path("agents/bot/kb/faq.txt")
    file.write_bytes(b"Zero\r\nOne\r\nTwo\r\n")
    press(page, "Save")
    press(page, "Combine both")
    press(page, "Save")
    expect(page.get_by_role("link", name="Knowledge")).to_be_visible()
    assert file.read_bytes() == b"Zero\r\nOne\r\nTwo\r\nThree\r\n"
    press(page, "Delete")
    press(page.get_by_role("dialog"), "Delete")
    expect(page.get_by_text("It has no files yet.")).to_be_visible()


def test_the_inbox_and_live_jobs(base, page, visit, workspace):
    for litres in (200, 300):
        base.learn(f"The barrel holds {litres} litres.")
    base.ingest(text="The barrel is made of oak.", alias="barrel")
    job = workspace.jobs.start("digest", "notes")
    workspace.jobs.answer(job.run, {"summary": "About oak.", "points": [], "subjects": []})
    put(base, "loose", "See [[nowhere]].\n")
    visit("b/notes/review")
    expect(page.get_by_label("Lint")).to_contain_text("nowhere")
    expect(page.get_by_label("Conflicts").locator(".item > .actions button")).to_have_text(
        ["Keep both", "Rewrite"]
    )
    press(page.locator(".claim", has_text="300 litres"), "Keep this")
    expect(page.get_by_text("Nothing disagrees.")).to_be_visible()
    assert [fact.text for fact in base.facts().facts] == ["The barrel holds 300 litres."]
    page.get_by_label("Plans").locator("summary").click()
    expect(page.locator(".patch")).to_contain_text("+About oak.")
    press(page, "Apply")
    expect(page.get_by_text("No job has a plan waiting.")).to_be_visible()
    assert "About oak." in text_of(base, "barrel")

    visit("jobs")
    expect(page.get_by_text("stopped")).to_be_visible()
    workspace.jobs.start("ask", "notes", text="What is the barrel made of?")
    press(page, "Cancel")
    expect(page.locator(".job .badge")).to_contain_text(["cancelled"])


def test_promoting_a_peers_branch(team, page, visit):
    own, peer = team.found(), team.join("peer")
    peer.write("vents", "They open at noon.")
    peer.sync()
    team.become("ann")
    visit("b/team/review")
    page.get_by_label("Peers' branches").locator("summary").click()
    expect(page.locator(".patch")).to_contain_text("+They open at noon.")
    press(page, "Promote")
    expect(page.locator(".tree")).to_contain_text("vents", ignore_case=True)
    assert "noon" in text_of(own, "vents")


def test_logging_in_to_read_on_a_phone(notes, page, visit):
    token = run_json("token", "add", "reader")["token"]
    page.set_viewport_size({"width": 375, "height": 700})
    visit("b/notes/page/watering", "--require-token")
    page.get_by_label("Token").fill("wrong")
    press(page, "Log in")
    expect(page.get_by_role("alert")).to_contain_text("not known")
    page.get_by_label("Token").fill(token)
    press(page, "Log in")
    expect_title(page, "Watering")
    expect(page.get_by_role("link", name="Edit")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    press(page, "Menu")
    page.locator(".tree").get_by_text("Pump").click()
    expect_title(page, "Pump")
    visit(f"agents/bot/edit/{agents_file('faq.md', b'Ask.').name}")
    expect(page.get_by_label("Text")).not_to_be_editable()
    expect(page.get_by_role("button", name="Save")).to_have_count(0)
    press(page, "Menu")
    press(page, "Log out")
    expect(page.get_by_label("Token")).to_be_visible()


def test_markup_in_a_page_stays_text_everywhere(base, page, visit):
    base.write("pump", PUMP)
    base.write("trap", HOSTILE)
    for address, selector in [
        ("", ".card"),
        ("page/trap", "article > h1"),
        ("page/trap", ".prose p"),
        ("page/pump", ".backlinks a"),
        ("page/pump", ".tree a"),
        ("edit/trap", ".preview p"),
    ]:
        visit(f"b/notes/{address}")
        expect_inert(page, selector)
    page.keyboard.type("[[trap")
    expect_inert(page, ".completions div")
    visit("b/notes/history")
    page.locator(".fold > summary").first.click()
    expect_inert(page, ".patch")
    page.keyboard.press("Control+k")
    page.keyboard.type("booby")
    expect_inert(page, ".hit")


def test_replacing_theirs_renaming_and_repairing(notes, page, visit):
    visit("b/notes/edit/pump")
    page.get_by_label("Text").fill("# Pump\n\nMine.\n")
    theirs = notes.append("pump", "Theirs.").op
    press(page, "Save")
    press(page, "Replace theirs with mine")
    page.wait_for_url("**/page/pump")  # until then, the preview has the same text
    expect(page.locator(".prose")).to_have_text("Mine.")
    assert "Theirs." in notes.read("pump", as_of=theirs).body

    visit("b/notes/edit/pump")
    press(page, "Rename")
    page.get_by_label("New id").fill("parts/lifter")
    press(page.get_by_role("dialog"), "Rename")
    page.wait_for_url("**/page/parts/lifter")
    assert "lifter" in text_of(notes, "watering")

    put(notes, "odd", "---\ntitle: a: b\n---\nText.\n")
    visit("b/notes/review")
    press(page, "Make the safe repairs")
    expect(page.get_by_text(re.compile(r"Made \d"))).to_be_visible()
    assert notes.read("odd").problem is None


@pytest.mark.parametrize(("choice", "left"), [("Keep both", 2), ("Rewrite", 1)])
def test_other_ways_to_settle_a_conflict(base, page, visit, choice, left):
    for litres in (200, 300):
        base.learn(f"The barrel holds {litres} litres.")
    visit("b/notes/review")
    press(page, choice)
    if choice == "Rewrite":
        page.get_by_label("What is right").fill("The barrel holds 250 litres.")
        press(page, "Settle")
    expect(page.get_by_text("Nothing disagrees.")).to_be_visible()
    texts = [fact.text for fact in base.facts().facts]
    assert len(texts) == left and ("250" in texts[0]) == (choice == "Rewrite")


def test_editing_an_agents_file_keeps_its_form(page, visit):
    for encoding, end in [("utf-8-sig", "\r\n"), ("utf-16", "\n"), ("cp1252", "\r")]:
        file = agents_file(f"{encoding}.csv", f"café{end}tea{end}".encode(encoding))
        visit(f"agents/bot/edit/{file.name}")
        expect(page.get_by_role("heading", name=file.name)).to_be_visible()
        page.get_by_label("Text").press_sequentially("Hot ")
        press(page, "Save")
        page.wait_for_url("**/agents/bot")
        assert file.read_bytes() == f"Hot café{end}tea{end}".encode(encoding)
    visit(f"agents/bot/edit/{agents_file('logo.png', PIXEL).name}")
    expect(page.get_by_text("logo.png is not text.")).to_be_visible()


def test_an_agents_file_that_others_make_change_or_delete(page, visit):
    visit("agents/bot")
    press(page, "New file")
    file = agents_file("hours.xml", b"One\n")
    page.get_by_label("Name").fill(file.name)
    press(page, "Create")
    expect(page.get_by_role("alert")).to_have_text("There is a file of that name.")
    press(page, "Cancel")

    visit("agents/bot/edit/hours.xml")
    page.get_by_label("Text").fill("One\nTwo\n")
    file.unlink()
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("was deleted while")
    file.write_bytes(b"Zero\nOne\n")
    press(page, "Save it again")
    press(page, "Combine both")
    press(page, "Save")
    page.wait_for_url("**/agents/bot")
    assert file.read_bytes() == b"Zero\nOne\nTwo\n"


def test_two_tabs_keep_their_own_drafts_which_follow_a_rename(notes, page, visit):
    visit("b/notes/edit/pump")
    page.get_by_label("Text").fill("First")
    with page.expect_popup() as opening:
        page.evaluate("open(location.href)")
    other = opening.value
    expect(other.get_by_label("Text")).to_have_value("First")
    other.get_by_label("Text").fill("First, in the other tab")
    page.wait_for_function("() => JSON.stringify(localStorage).includes('other tab')")
    other.close()
    page.get_by_label("Text").fill("First, in this tab")
    press(page, "Rename")
    page.get_by_label("New id").fill("lifter")
    press(page.get_by_role("dialog"), "Rename")
    page.get_by_role("link", name="Edit").click()
    expect(page.get_by_label("Text")).to_have_value("First, in this tab")
    expect(page.get_by_role("alert")).to_contain_text("1 earlier draft")
    press(page, "Discard it")
    expect(page.get_by_label("Text")).to_have_value("First, in the other tab")


def test_saving_twice_makes_one_page(base, page, visit):
    visit("b/notes/edit")
    page.get_by_label("Title").fill("Seeds")
    page.get_by_label("Text").fill("Sow in March.")
    reading, sent = Held(page, "**/view/*"), []
    page.on("request", lambda request: sent.append((request.method, request.url[-6:])))
    press(page, "Save")
    slow = reading.next()
    press(page, "Save")
    expect(page.get_by_label("Text")).not_to_be_editable()
    slow.continue_()
    expect_title(page, "Seeds")
    assert (sent.count(("POST", "/pages")), len(base.pages())) == (1, 1)


def test_a_slow_save_leaves_later_work_alone(notes, page, visit):
    saving = Held(page, "**/pages/pump")
    for succeeds in (False, True):
        visit("b/notes/edit/pump")
        expect(page.get_by_role("heading", name="Pump")).to_be_visible()
        page.get_by_label("Text").fill("# Lifter\n")
        press(page, "Save")
        slow = saving.next()
        visit("b/notes/edit/watering")
        expect(page.get_by_role("heading", name="Watering")).to_be_visible()
        page.keyboard.type("One ")
        if succeeds:
            slow.continue_()
            expect(page.locator(".tree")).to_contain_text("Lifter")
        else:
            slow.abort()
            expect(page.locator(".toast")).to_contain_text("Pump was not saved")
        page.keyboard.type("two ")
        expect(page.get_by_label("Text")).to_have_value(re.compile("---\nOne two "))
        page.evaluate("localStorage.clear()")  # or the next round would find this one's words


def test_text_outlives_a_revoked_token_with_no_storage(notes, page, visit):
    def log_in(name):
        token = run_json("token", "add", name, "--write", "--person", "ann@example.com")["token"]
        page.get_by_label("Token").fill(token)
        press(page, "Log in")

    run_json("token", "add", "spare")
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('Full'); };")
    page.on("dialog", lambda question: question.accept())
    visit("b/notes/edit/pump", "--require-token")
    log_in("first")
    page.get_by_label("Text").fill("Written at length.")
    expect(page.locator(".preview")).to_have_text("Written at length.")
    run_json("token", "revoke", "first")
    press(page, "Save")
    log_in("second")
    press(page, "Save")
    page.wait_for_url("**/page/pump")
    assert "Written at length." in text_of(notes, "pump")


def test_enter_waits_for_the_answer_to_what_was_typed(notes, page, visit):
    visit("b/notes")
    expect(page.locator(".card").first).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("evening")
    expect(page.locator(".hit strong")).to_have_text(["Watering"])
    searching = Held(page, "**/search?*")
    page.get_by_placeholder("Search notes").evaluate("""(input) => {
      input.value = "rinse";
      input.dispatchEvent(new Event("input"));
      input.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
      return new Promise((done) => setTimeout(done, 100));  // queued behind the pause in typing
    }""")
    searching.next().continue_()
    expect_title(page, "Pump")


def test_shortcuts_in_other_layouts_and_with_caps_lock(notes, page, visit):
    def chord(key, code):
        page.dispatch_event("main", "keydown", {"key": key, "code": code, "ctrlKey": True})

    for key in ("ы", "S"):
        visit("b/notes/edit/pump")
        page.get_by_label("Text").fill(f"Saved with {key}.")
        chord(key, "KeyS")
        page.wait_for_url("**/page/pump")
        expect(page.locator("article")).to_be_visible()
        assert f"Saved with {key}." in text_of(notes, "pump")
    chord("า", "KeyK")
    expect(page.get_by_placeholder("Search notes")).to_be_focused()


def test_completing_inside_a_link_keeps_the_rest_of_it(notes, page, visit):
    put(notes, "pump #2", "No wikilink can lead here.\n")
    visit("b/notes/edit")
    area = page.get_by_label("Text")
    area.fill("[[old#Care|its care]] [[x]]")
    area.evaluate("(area) => area.setSelectionRange(2, 2)")
    page.keyboard.type("pu")
    expect(page.get_by_role("option")).to_have_count(1)
    page.keyboard.press("Enter")
    page.keyboard.type(" [[pu")
    page.keyboard.press("End")
    page.keyboard.press("Enter")
    expect(area).to_have_value("[[pump#Care|its care]] [[pu [[x]]\n")


def test_odd_ids_and_following_a_link_twice(base, page, visit):
    for name in ("C# or what?", "a%20b+c", "100%"):
        put(base, name, "[[#End]]\n\n" + "Filler.\n\n" * 80 + "## End\n")
    visit("b/notes/page/100%")
    expect_title(page, "100%")
    for name in ("C# or what?", "a%20b+c"):
        page.locator(".tree").get_by_text(name).click()
        expect_title(page, name)
    for _ in range(2):
        page.locator(".wikilink").click()
        expect(page.get_by_role("heading", name="End")).to_be_in_viewport()


def test_deleting_a_page_that_changed_meanwhile(notes, page, visit):
    visit("b/notes/page/pump")
    press(page, "Delete")
    notes.append("pump", "Not yet seen.")
    press(page.get_by_role("dialog"), "Delete")
    expect(page.get_by_role("alert")).to_contain_text("Reload to see it")
    assert "Not yet seen." in text_of(notes, "pump")


def test_each_block_runs_in_its_own_direction(base, page, visit):
    arabic = "هذه صفحة عن المضخة"
    text = f"Lorewell {arabic} `[!tip]`\n\nIn English.\n\n```\n{arabic}\n```\n"
    put(base, "mixed", f"---\ntopic: {arabic}.\n---\n{text}")
    visit("b/notes/page/mixed")
    expect(page.locator(".lede")).to_have_css("unicode-bidi", "plaintext")
    directions = "(all) => all.map((each) => getComputedStyle(each).direction)"
    found = page.locator(".prose :is(p, p code, pre)").evaluate_all(directions)
    assert found == ["rtl", "ltr", "ltr", "ltr"]
