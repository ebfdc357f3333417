"""The exported site's search and its view of a source, in a browser."""

from pathlib import Path

from playwright.sync_api import expect
from support import put

from lorewell.web.export import export_html

PAGES = {
    "watering": "# Watering\n\n" + "Some words come first. " * 20 + "Tomatoes are watered at dawn.",
    "chatter": "# Chatter\n\nWhen should I do what I do, and how do I do it when I should?",
    "kiln": "# Kiln\n\n| Glaze | Cone |\n|-|-|\n| Celadon | 10 |\n\nThe children broke a shelf.",
    "shelves": "# Shelves\n\nKiln wash protects them. Kiln posts hold them in the kiln.",
    "de": "Die Wärmepumpenwartung ist im Frühling fällig.",
    "th": "ควรใส่ปุ๋ยมะเขือเทศทุกสัปดาห์",
    "zh": "水泵每年需要更换一次润滑油。",
    "ja": "バックアップは毎晩サーバーに保存されます。",
    "ko": "비밀번호는 설정에서 바꿉니다.",
    "ar": "تُحفَظ المفاتيح في الخزانة.",
}
QUESTIONS = {
    "When should I water my tomato plants?": "watering",
    "which child breaks things": "kiln",
    "kiln": "kiln",
    "celad": "kiln",
    "how do I": "chatter",
    "Wann sind Wartungen der Warmepumpe?": "de",
    "มะเขือเทศต้องใส่ปุ๋ยบ่อยแค่ไหน": "th",
    "多久给水泵换油？": "zh",
    "バックアップはどこにありますか": "ja",
    "비밀번호를 어떻게 변경하나요": "ko",
    "أين مفاتيح البيت؟": "ar",
}


def test_a_question_finds_its_page(vault, page):
    for name, text in PAGES.items():
        put(vault, name, text)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(Path(export_html(vault).path).as_uri())
    page.keyboard.press("/")
    box = page.locator(".palette input")
    for question, name in QUESTIONS.items():
        box.fill("the xylophone constructor")
        expect(page.locator(".palette .status")).to_have_text("Nothing was found.")
        box.fill(question)
        expect(page.locator(".hit small").first).to_have_text(name)
    box.fill("When should I water my tomato plants?")
    expect(page.locator(".hit p mark")).to_have_text(["Tomatoes", "watered"])


def test_an_invented_quotation_is_not_shown_as_the_sources(base, page):
    base.ingest(text="# Manual\n\nIt is unsafe to run it dry.", alias="manual")
    cited = '[^1]: [[sources/manual]] "unsafe to run"\n[^2]: [[sources/manual]] "safe to run"'
    put(base, "pump", f"One.[^1] Two.[^2]\n\n{cited}\n")
    site = Path(export_html(base).path).as_uri()
    page.goto(f"{site}#/page/pump")
    page.locator(".chip").nth(0).click()
    expect(page.locator(".prose blockquote")).to_have_text("unsafe to run")
    page.go_back()
    page.locator(".chip").nth(1).click()
    expect(page.locator(".prose")).to_contain_text("was not found in this source")
    page.goto(f"{site}#/page/sources/manual?quote=Made%20up")
    expect(page.locator(".prose")).to_contain_text("was not found in this source")
    expect(page.locator(".prose blockquote")).to_have_count(0)
