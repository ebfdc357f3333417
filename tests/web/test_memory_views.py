"""Facts, what agents were given, asking and starting jobs, in Chromium against a real server."""

from contextlib import ExitStack
from pathlib import Path

import pytest
from app_user import PHONE, expect_to_fit
from browser import TRAP, expect_inert, expect_title, press
from hook_calls import hook
from playwright.sync_api import expect
from provider_server import in_turn, provider_server
from serving import OWNER, served, token
from support import lay_out, put, run_json, text_of

QUESTION = "What is the barrel made of?"
SUMMARY = {"summary": "About oak.", "points": [], "subjects": []}


@pytest.fixture
def app(page):
    """Opens an address, logged in if a token is given. The first call starts the server."""
    with ExitStack() as stack:
        urls = []

        def go(address, secret=None):
            urls[:] = urls or [stack.enter_context(served())]
            if secret:
                page.request.post(f"{urls[0]}/api/login", data={"token": secret})
            page.goto("about:blank")
            page.goto(f"{urls[0]}/#/{address}")

        yield go
        page.goto("about:blank")


@pytest.fixture
def barrel(base):
    base.ingest(text="# Barrel\n\nThe barrel is made of oak.\n", alias="barrel")
    return base


def row(page, text):
    return page.locator(".fact", has=page.locator(".statement", has_text=text))


def toast(page, text):
    return page.locator(".toast", has_text=text)


def only_fact(base):
    [fact] = base.facts().facts
    return fact


def cited(quote):
    citations = [{"page": "sources/barrel", "quote": quote}]
    return {"known": True, "answer": "Of **oak**.", "citations": citations}


def test_facts_show_their_topic_age_evidence_and_marks(project, barrel, page, app, move_clock):
    Path("config.py").write_text("RETRIES = 3\n")
    barrel.learn("Uploads are tried three times.", "ops/uploads", refs=["config.py::RETRIES"])
    barrel.learn("The barrel is oak.", "garden", refs=["sources/barrel"])
    barrel.learn([f"The tank holds {litres} litres." for litres in (200, 300)], "garden")
    move_clock(days=-100)
    barrel.learn(f"Booby {TRAP}", refs=[TRAP, "javascript:window.ran=1"])
    barrel.retract("sources/barrel", "It was a forgery")
    Path("config.py").write_text("RETRIES = 5\n")
    page.set_viewport_size({"width": 390, "height": 800})
    app("b/notes/facts")
    expect(row(page, "Uploads")).to_contain_text("code changedconfig.py::RETRIES, now RETRIES = 5")
    expect(row(page, "is oak")).to_contain_text("source retractedsources/barrel: It was a forgery")
    expect(row(page, "200").locator(".badge")).to_have_text("disputed")
    expect(row(page, "Booby").locator("time")).to_have_text("3 months ago")
    row(page, "is oak").locator("summary").click()
    expect(row(page, "is oak").locator("li .badge").first).to_have_text("retracted")
    row(page, "Booby").locator("summary").click()
    expect(row(page, "Booby")).to_contain_text("Latest changes")
    expect_inert(page, ".fact li")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    shown = page.locator(".statement")
    for choice, count in (("Code changed", 1), ("With any mark", 4), ("Source retracted", 1)):
        page.get_by_label("Show").select_option(label=choice)
        expect(shown).to_have_count(count)
    page.get_by_label("Show").select_option(label="All facts")
    expect(shown).to_have_count(5)
    page.get_by_label("Topics").get_by_role("link", name="ops").click()
    page.get_by_label("Topics").get_by_role("link", name="uploads").click()
    expect(shown).to_have_text(["Uploads are tried three times."])


def test_thousands_of_facts_come_a_part_at_a_time(base, page, app):
    files = {f"facts/plot-{n % 20}/bed-{n}.md": f"Bed {n} has beans.\n" for n in range(2000)}
    lay_out(base.path, files | {"facts/plot-3/odd.md": "Rhubarb grows by the wall.\n"})
    app("b/notes/facts")
    expect(page.get_by_text("2,001 facts in notes")).to_be_visible()
    expect(page.locator(".fact")).to_have_count(50)
    page.get_by_role("link", name="plot-3 101").click()
    for offset in (50, 100):
        page.locator(f"a[href$='plot-3&offset={offset}']", has_text="Next").click()
    expect(page.locator(".fact")).to_have_count(1)
    page.get_by_label("Search the facts").fill("rhubarb")
    page.keyboard.press("Enter")
    expect(page.get_by_text("1 fact in plot-3")).to_be_visible()
    expect(page.locator(".statement")).to_have_text(["Rhubarb grows by the wall."])


def test_confirming_correcting_and_retracting_can_be_undone(base, page, app):
    fact = base.learn("The pump runs daily.", "garden").id
    app(f"b/notes/page/{fact}")
    page.get_by_role("link", name="Confirm or correct").click()
    press(page, "Confirm")
    expect(page.locator(".fact")).to_contain_text("confirmed by a person")
    press(toast(page, "Confirmed"), "Undo")
    expect(page.locator(".fact")).to_contain_text("unverified")

    press(page, "Correct")
    page.get_by_label("What is right").fill("The pump runs weekly.")
    page.get_by_role("textbox", name="Topic").fill("water")
    press(page, "Save")
    expect(row(page, "weekly")).to_contain_text("confirmed by a person")
    assert only_fact(base).topic == "water"

    press(page, "Retract")
    page.get_by_label("Why").fill("It was sold")
    press(page.get_by_role("dialog"), "Retract")
    expect(page.get_by_text("No fact matches.")).to_be_visible()
    assert (base.facts().total, base.history()[0].reason) == (0, "It was sold")
    press(toast(page, "Retracted"), "Undo")
    expect(row(page, "weekly")).to_be_visible()


def test_confirming_keeps_the_quotation_that_a_fact_was_made_from(barrel, page, app):
    stamp = {"method": "unverified", "evidence": "made of oak"}
    barrel.learn("The barrel is oak.", refs=["sources/barrel"], verified_by=stamp)
    app("b/notes/facts")
    page.locator(".fact summary").click()
    expect(page.locator(".fact")).to_contain_text("Based on “made of oak”")
    press(page, "Confirm")
    expect(page.locator(".fact")).to_contain_text("confirmed by a person")
    assert only_fact(barrel).verified_by["evidence"] == "made of oak"


def test_confirming_clears_the_mark_of_a_stale_fact(base, page, app):
    ground = base.learn("The well is deep.").id
    base.learn("Water is plentiful.", refs=[ground])
    base.retract(ground, "It silted up")
    app("b/notes/facts?show=stale")
    press(row(page, "plentiful"), "Confirm")
    expect(page.get_by_text("No fact matches.")).to_be_visible()
    assert (only_fact(base).text, only_fact(base).flags) == ("Water is plentiful.", ())


def test_a_fact_that_changed_since_it_was_shown_is_left_alone(base, page, app):
    fact = base.learn("The pump runs daily.").id
    app("b/notes/facts")
    expect(row(page, "daily")).to_be_visible()
    base.update(fact, text="The pump runs hourly.")
    press(page, "Confirm")
    expect(toast(page, "changed meanwhile")).to_contain_text("hourly")
    assert not only_fact(base).is_verified

    press(row(page, "hourly"), "Correct")
    page.get_by_label("What is right").fill("The pump runs weekly.")
    base.update(fact, text="The pump never runs.", refs=["the log"])
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text("It reads: “The pump never runs.”")
    press(page, "Save")
    press(row(page, "weekly"), "Retract")
    assert only_fact(base).refs == ["the log"]

    def change_first(route):
        base.update(fact, text="The pump runs monthly.")
        route.continue_()

    page.route("**/retract", change_first)
    page.get_by_label("Why").fill("Wrong")
    press(page.get_by_role("dialog"), "Retract")
    expect(page.get_by_role("dialog")).to_contain_text("It reads: “The pump runs monthly.”")
    assert base.facts().total == 1


def test_confirming_accepts_only_the_code_that_was_shown(project, base, page, app):
    Path("config.py").write_text("RETRIES = 3\n")
    base.learn("Uploads are retried.", refs=["config.py::RETRIES"])
    Path("config.py").write_text("RETRIES = 5\n")
    app("b/notes/facts")
    expect(page.locator(".fact code")).to_have_text("RETRIES = 5")
    Path("config.py").write_text("RETRIES = 7\n")
    press(page, "Confirm")
    expect(page.locator(".fact code")).to_have_text("RETRIES = 7")
    assert only_fact(base).flags == ("changed",)
    press(page, "Confirm")
    expect(page.locator(".fact")).to_contain_text("confirmed by a person")
    assert only_fact(base).flags == ()


def test_retracting_and_reinstating_a_source(barrel, page, app):
    barrel.learn("The barrel is oak.", refs=["sources/barrel"])
    page.set_viewport_size(PHONE)
    app("b/notes/page/sources/barrel")
    press(page, "Retract")
    page.get_by_label("Why").fill("A forgery")
    press(page.get_by_role("dialog"), "Retract")
    press(page, "Reassess")
    expect(page.get_by_label("Only this source")).to_have_value("sources/barrel")
    assert only_fact(barrel).flags == ("rests_on_retracted",)
    press(page, "Cancel")
    expect_to_fit(page)
    app(f"b/notes/page/{only_fact(barrel).id}")
    expect(page.locator(".labels .warn")).to_have_text("rests on retracted")
    app("b/notes/page/sources/barrel")
    press(page, "Reinstate")
    expect(toast(page, "Reinstated")).to_be_visible()
    assert only_fact(barrel).flags == ()


def test_what_agents_were_given_leads_to_the_fact(project, base, workspace, page, app):
    workspace.use("notes")
    base.learn("api/client.ts is generated by make client.", refs=["api/client.ts"])
    put(base, "lovelace", "# Ada Lovelace\n\nShe wrote the first program.\n")
    hook("UserPromptSubmit", prompt=f"refactor api/client.ts {TRAP}")
    hook("UserPromptSubmit", prompt="Who was Ada Lovelace?")
    hook("UserPromptSubmit", prompt="thanks")
    base.delete("lovelace")
    page.set_viewport_size({"width": 390, "height": 800})
    app("given")
    moments = page.locator(".moment")
    expect(moments).to_have_count(2)
    expect(moments.first).to_contain_text("lovelaceno longer there")
    why = run_json("recall", "--last")["events"][0]["given"][0]["why"]
    expect(moments.last).to_contain_text(why, ignore_case=True)
    expect_inert(page, ".moment")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.get_by_role("link", name="Also when nothing was given").click()
    expect(moments.first).to_contain_text("thanks")
    moments.last.get_by_role("link").click()
    expect(row(page, "make client").get_by_role("button", name="Retract")).to_be_visible()


def test_a_provider_answers_with_checked_citations(barrel, page, app, monkeypatch):
    with provider_server(in_turn(cited("made of teak"), cited("made of oak"))) as provider:
        monkeypatch.setenv("LOREWELL_PROVIDER", provider.name)
        app("b/notes/ask")
        page.get_by_label("Your question").fill(QUESTION)
        press(page, "Ask")
        expect(page.locator(".answer .prose")).to_have_text("Of oak.")
        page.reload()
        expect(page.locator(".answer .claim p")).to_have_text(["“made of oak”"])
        assert len(provider.prompts) == 2
    page.locator(".answer .claim a").click()
    expect_title(page, "Barrel")
    expect(page.locator("mark")).to_have_text("made of oak")


def test_a_failed_answer_leaves_the_passages_and_can_be_retried(barrel, page, app, monkeypatch):
    barrel.retract("sources/barrel", "A forgery")
    replies = [401]
    with provider_server(lambda prompt: replies[-1]) as provider:
        monkeypatch.setenv("LOREWELL_PROVIDER", provider.name)
        app("b/notes/ask")
        page.get_by_label("Your question").fill(QUESTION)
        press(page, "Ask")
        expect(page.get_by_label("Answer")).to_contain_text("No answer came: the job is failed.")
        expect(page.get_by_label("Best passages")).to_contain_text("made of oak")
        replies.append(cited("made of oak"))
        press(page, "Try again")
        expect(page.locator(".answer .notice")).to_contain_text("A forgery")
        expect(page.locator(".answer .prose")).to_have_text("Of oak.")


def test_with_no_provider_a_question_shows_passages(barrel, workspace, page, app):
    app("b/notes/ask")
    page.get_by_label("Your question").fill(QUESTION)
    press(page, "Ask")
    expect(page.get_by_label("Best passages")).to_contain_text("The barrel is made of oak.")
    expect(page.get_by_text("lorewell models provider")).to_be_visible()
    assert workspace.jobs.all() == []


def test_a_passage_and_a_hit_open_their_source_at_its_page(base, page, app):
    pages = ["Nothing much.\n\n" * 60, "The valve is brass.", "Nothing more.\n\n" * 60]
    text = "".join(f"<!-- page {n} -->\n\n{each}\n\n" for n, each in enumerate(pages, 1))
    base.ingest(text=f"# Manual\n\n{text}", alias="manual")
    app("b/notes/ask?q=brass+valve")
    page.get_by_role("link", name="page 2").click()
    expect(page.get_by_text("Page 2", exact=True)).to_be_in_viewport()
    app("b/notes")
    expect(page.locator(".card").first).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("brass valve")
    hit = page.get_by_role("dialog").locator("a", has_text="The valve is brass")
    expect(hit).not_to_contain_text("<!--")
    hit.click()
    expect(page.get_by_text("Page 2", exact=True)).to_be_in_viewport()


def test_a_job_with_no_provider_takes_a_pasted_reply(barrel, page, app):
    app("jobs")
    press(page, "Start a job")
    expect(page.get_by_role("dialog")).to_contain_text("No language model is set up")
    page.get_by_label("Only this source").fill("sources/nowhere")
    press(page.get_by_role("dialog"), "Start")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("nowhere")
    page.get_by_label("Only this source").fill("sources/barrel")
    press(page.get_by_role("dialog"), "Start")
    expect(page.locator(".waiting pre")).to_contain_text("made of oak")
    question, reply = (page.locator(f".waiting {part}") for part in ("pre", "textarea"))
    assert reply.bounding_box()["width"] == question.bounding_box()["width"]
    press(page, "Let the provider answer")
    expect(toast(page, "No provider has been chosen.")).to_be_visible()
    page.get_by_label("The reply").fill("Sorry, no.")
    press(page, "Send the reply")
    expect(page.get_by_text("The last reply was sent back")).to_be_visible()
    page.get_by_label("The reply").fill('{"summary": "About oak.", "points": [], "subjects": []}')
    press(page, "Send the reply")
    expect(page.locator(".patch")).to_contain_text("+About oak.")


def test_a_job_that_is_listed_before_its_start_is_answered_opens(barrel, page, app):
    app("jobs")
    press(page, "Start a job")

    def answer_late(route):
        if route.request.method != "POST":
            return route.continue_()
        response = route.fetch()
        expect(page.locator(".job")).to_have_count(1)
        return route.fulfill(response=response)

    page.route("**/api/jobs", answer_late)
    press(page.get_by_role("dialog"), "Start")
    expect(page.get_by_label("The reply")).to_be_visible()


def test_what_was_given_and_has_moved_leads_to_where_it_went(project, base, workspace, page, app):
    workspace.use("notes")
    fact = base.learn("Never push to master.", type="policy").id
    hook("SessionStart")
    moved = base.update(fact, topic="git").id
    app("given")
    page.get_by_role("link", name=fact).click()
    expect(page.get_by_role("link", name=f"Open {moved}")).to_be_visible()


def test_a_provider_takes_over_a_job_and_its_plan_is_applied(barrel, workspace, page, app):
    workspace.jobs.start("digest", "notes")
    app("jobs")
    press(page, "How to go on")
    with provider_server(in_turn(SUMMARY)) as provider:
        run_json("models", "provider", provider.name)
        press(page, "Let the provider answer")
        expect(page.locator(".patch")).to_contain_text("+About oak.")
        press(page, "Discard")
        expect(page.locator(".job .badge")).to_have_text(["cancelled"])
        press(page, "Start a job")
        press(page.get_by_role("dialog"), "Start")
        press(page, "Apply")
    expect(toast(page, "Applied the plan.")).to_be_visible()
    assert "About oak." in text_of(barrel, "barrel")


def test_a_token_is_offered_only_what_it_can_use(barrel, page, app):
    barrel.learn("The barrel is oak.")
    buttons, menu = page.locator("main button"), page.locator(".menu")
    app("b/notes/facts", token("reader"))
    expect(row(page, "oak")).to_be_visible()
    expect(buttons).to_have_text(["Search"])
    expect(menu).not_to_contain_text("Given to agents")
    expect(page.get_by_label("Attach notes")).to_have_count(0)
    for address, text in (("jobs", "No job"), ("b/notes/page/sources/barrel", "made of oak")):
        app(address)
        expect(page.locator("main")).to_contain_text(text)
        expect(buttons).to_have_count(0)

    app("b/notes/facts", token("builder", "--write"))
    expect(buttons).to_have_text(["Search", "Correct", "Retract"])
    menu.get_by_text("Jobs").click()
    press(page, "Start a job")
    expect(page.locator("select[name=job]")).to_contain_text("digest")
    expect(page.locator("select[name=job]")).not_to_contain_text("dream")

    app(f"b/notes/facts?as_of={barrel.history()[0].op}", token("owner", *OWNER))
    expect(row(page, "oak")).to_be_visible()
    expect(buttons).to_have_text(["Search"])
    expect(menu).to_contain_text("Given to agents")
