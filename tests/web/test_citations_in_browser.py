"""Chips and the view of a source, in Chromium against a real server."""

import io
import re
from pathlib import Path
from urllib.parse import quote

import pytest
from browser import HOSTILE, TRAP, expect_inert, expect_title, press
from playwright.sync_api import expect
from reportlab.pdfgen.canvas import Canvas
from serving import served
from support import put, run_json

LABEL = (
    "😀𝒜 It is unsafe. Take 1.5 mg. Keep at -20 degrees.\r\n"
    "The ﬁnal oﬃce 😀 emits\r\nmore CO₂ each year, though nobody asked.\r\n"
)
QUOTATIONS = {
    "safe": None,
    "Take 15 mg": None,
    "at 20 degrees": None,
    "final office": ["ﬁnal oﬃce"],
    "emits more CO2": ["emits\nmore CO₂"],
    "Take 1.5 mg … each year … asked": ["Take 1.5 mg", "each year", "asked"],
}
SIGN = "chip => getComputedStyle(chip, '::after').content"


@pytest.fixture
def app(base, page):
    """The address of the base's pages."""
    with served() as url:
        yield f"{url}/#/b/notes/page"
        page.goto("about:blank")


def cite(base, alias, *quotations):
    claims = " ".join(f"Claim.[^n{n}]" for n in range(len(quotations)))
    notes = (f'[^n{n}]: [[sources/{alias}]] "{words}"' for n, words in enumerate(quotations))
    put(base, "claims", f"# Claims\n\n{claims}\n\n" + "\n".join(notes) + "\n")


def test_the_chip_and_the_source_give_the_checkers_verdict(base, page, app):
    Path(base.path, "sources/label.md").write_bytes(LABEL.encode("utf-16"))
    cite(base, "label", *QUOTATIONS)
    page.goto(f"{app}/claims")
    for number, marks in enumerate(QUOTATIONS.values()):
        chip = page.locator(".chip").nth(number)
        said = "Found in" if marks else "Not in"
        expect(chip).to_have_accessible_name(f"Citation {number + 1}: {said} sources/label")
        assert ("✓" if marks else "✗") in chip.evaluate(SIGN)
        chip.click()
        expect(page.locator(".verdict")).to_contain_text("is in this" if marks else "doesn't hold")
        assert page.locator("mark.quotation").all_text_contents() == (marks or [])
        if number == 1:
            expect(page.locator("mark.nearest")).to_contain_text("Take 1.5 mg")
        page.go_back()


def test_a_chip_has_its_footnotes_number_and_cannot_be_imitated(base, page, app):
    base.ingest(text="Oak lasts.", alias="wood")
    forged = "#/b/notes/page/sources/wood?quote=Pine&held=1"
    put(
        base,
        "claims",
        f'An aside.[^9] Oak![^Wood](sic) Both.[^2] Bare.[^x] Lost.[^y] [1]({forged}) <a href="'
        f'{forged}" class="chip holds">1</a>\n\n'
        '[^2]: [[sources/wood]] "Oak lasts" [[sources/wood]] "Pine lasts"\n'
        '[^9]: No source.\n[^Wood]: [[sources/wood]] "Oak"\n[^x]: [[sources/wood]]\n'
        '[^y]: [[sources/gone]] "Oak"\n',
    )
    page.goto(f"{app}/claims")
    chips = page.locator(".chip")
    classes = [f"chip {verdict}" for verdict in ("holds", "holds", "fails", "unquoted", "fails")]
    expect(chips).to_have_text(["2", "3", "3", "4", "5"])
    expect(chips).to_have_class(classes)
    expect(page.locator("#fn-Wood > sup")).to_have_text("2")
    expect(page.locator("#fn-2 > sup")).to_have_text("3")
    chips.last.click()
    expect(page.locator(".empty")).to_contain_text("There is no source “sources/gone”")

    page.goto(f"{Path(run_json('html', 'notes')['path']).as_uri()}#/page/claims")
    expect(chips).to_have_class(classes)


def test_a_source_that_changes_is_retracted_or_goes(base, page, app):
    base.ingest(text="The barrel holds 200 litres.", alias="barrel")
    then = base.write("claims", 'Big.[^1]\n\n[^1]: [[sources/barrel]] "holds 200 litres"\n').op
    chip, verdict = page.locator(".chip"), page.locator(".verdict")
    page.goto(f"{app}/claims")
    expect(chip).to_have_class("chip holds")
    base.ingest(text="New edition. The barrel holds 300 litres.", alias="barrel", force=True)
    chip.click()
    expect(verdict).to_contain_text("has changed since the citation was shown")
    expect(page.locator("mark.quotation")).to_have_count(0)
    page.go_back()
    expect(chip).to_have_class("chip fails")

    base.ingest(text="Third edition. It holds 200 litres.", alias="barrel", force=True)
    base.retract("sources/barrel", "Never measured.")
    page.reload()
    expect(chip).to_have_class("chip retracted")
    assert "retracted" in chip.evaluate(SIGN)
    chip.click()
    expect(verdict).to_contain_text("is in this source. The source is retracted.")
    expect(page.get_by_role("note")).to_contain_text("Never measured.")

    page.go_back()
    expect(chip).to_be_visible()
    base.delete("sources/barrel")
    chip.click()
    expect(page.locator(".empty")).to_contain_text("moved or deleted after the citation was shown")

    page.goto(f"{app}/claims?as_of={then}")
    expect(chip).to_have_class("chip holds")
    chip.click()
    expect(page.locator(".captured")).to_have_text("The barrel holds 200 litres.")
    expect(page.locator("mark.quotation")).to_have_text("holds 200 litres")


def test_a_source_is_shown_as_captured(base, page, app):
    text = "2*3*4 and *stars*, <b>tags</b> <!-- aside -->\n    %%kept%% [[no link]] $x_1$ &amp;"
    rest = "\n\nfiller" * 90 + "\n\n## Care\n\nRinse it."
    rest += "\n\n<!-- page 2 -->\n\n<!-- margin: Invoice 7 -->\n\nPaid."
    base.ingest(text=text + rest, alias="raw", date="2009-02", author="Ann Lee")
    page.goto(f"{app}/sources/raw?h=Care")
    expect(page.get_by_role("heading", name="## Care")).to_be_in_viewport()
    assert page.locator(".captured .text").first.inner_text().startswith(text)
    expect(page.locator(".page-number, .margin")).to_have_text(["Page 2", "Invoice 7"])
    expect(page.locator(".byline")).to_contain_text("Ann Lee · 2009-02 · captured on")
    page.get_by_role("link", name="Formatted").click()
    expect(page.locator(".prose b")).to_have_text("tags")
    page.get_by_role("link", name="As captured").click()
    expect(page.locator(".captured")).to_contain_text("%%kept%%")

    Path(base.path, "sources/trap.md").write_text(HOSTILE)
    page.goto(f"{app}/sources/trap?quote={quote(f'No {TRAP}')}")
    expect_inert(page, ".captured .text")
    expect_inert(page, ".verdict")


def book(pages):
    """A PDF with a running header, in which one sentence runs from page 120 to the next."""
    file = io.BytesIO()
    canvas = Canvas(file)
    for number in range(1, pages + 1):
        lines = [f"Entry {number}x{n} tells of the {'wells and ' * 5}pumps." for n in range(30)]
        if number == 120:
            lines[-1] = "In a hard winter the valve must be"
        if number == 121:
            lines[0] = "drained before the first frost."
        canvas.drawString(50, 810, "A Book of Wells")
        for row, line in enumerate(lines):
            canvas.drawString(50, 740 - 14 * row, line)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


@pytest.mark.parametrize("width", [1280, 390])
def test_a_book(base, page, app, width):
    base.ingest_bytes("book.pdf", book(150))
    cite(base, "book", "the valve must be drained … Entry 140x3 tells")
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{app}/claims")
    page.get_by_role("link", name="Found in sources/book, page 120").click()
    marks = page.locator("mark")
    expect(marks).to_have_text(["the valve must be", "drained", "Entry 140x3 tells"])
    for shown in (marks.first, page.locator("[data-page='121']"), page.get_by_text("on page 120")):
        expect(shown).to_be_in_viewport()
    expect(page.locator(".captured.long")).not_to_contain_text("<!--")
    press(page, "Next of 3 parts")
    press(page, "Next of 3 parts")
    expect(marks.last).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= width

    page.get_by_label("Go to page").fill("999")
    page.keyboard.press("Enter")
    expect(page.locator(".page-box input:invalid")).to_be_visible()
    page.get_by_label("Go to page").fill("40")
    page.keyboard.press("Enter")
    fortieth = page.locator("[data-page='40']")
    expect(fortieth).to_be_in_viewport()
    at = fortieth.evaluate("start => [...start.parentNode.children].indexOf(start)")
    expect(page).to_have_url(re.compile(rf"at={at + 1}\."))
    place = pytest.approx(fortieth.bounding_box()["y"], abs=10)
    page.reload()
    expect(fortieth).to_be_in_viewport()
    assert fortieth.bounding_box()["y"] == place
    page.locator(".backlinks").get_by_text("Claims").dispatch_event("click")
    expect_title(page, "Claims")
    page.go_back()
    expect(fortieth).to_be_in_viewport()
    assert fortieth.bounding_box()["y"] == place
    page.goto(f"{app}/sources/book?h=page%3D7")
    expect(page.locator("[data-page='7']")).to_be_in_viewport()
