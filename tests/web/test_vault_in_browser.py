"""A vault's pages in Chromium. Each test runs in the app and in the export."""

import io
import wave
from contextlib import ExitStack
from pathlib import Path

import pytest
from browser import HOSTILE, PIXEL, expect_inert, expect_title
from playwright.sync_api import expect
from serving import served
from support import put, run_json

FILLER = "A line.\n\n" * 60
STUDIO = rf"""---
kiln: "[[Oven#^cone|the cone]]"
---
Heat $q_1 * q_2$^[Roughly.] #clay
and more.

$$\begin{{aligned}}a&=b\\c+d&={"+x" * 60}\end{{aligned}}$$

```python
def fire(): ...
```

```mermaid
graph TD
```

- [x] Wedge
- [/] Throw
- [ ] Trim

![[pixel.png|40x20]] ![[bell.wav]] <audio src="https://example.com/a.wav"></audio>

![[kiln#Care]]

![[trap]]

## One

## Two
"""
KILN = f"""---
aliases: [Oven]
---
# Kiln

{FILLER}
> [!note]- Folded
> Cone six.

^cone

## Care

Sweep it.^[Weekly.]
{FILLER}"""
CALLOUTS = """> [!tip] A [[kiln|link]], **bold** and $x$
> Body.

> [!ملاحظة]
> Body.

> [!my own|wide]+(draft)
> ---
> Body.

- > [!warning]: careful
  > 2. Body.

> [!bug] ![[pixel.png]]
Body.

> Only a quotation
> [!note] of this.
"""
LEFTWARD = """# Obsidian Sync בעברית

- Markdown هو لغة ترميز بسيطة
- PNG
- [ ] משימה פתוחה
- This one is a whole English sentence.

## Git والنسخ

> [!note]
> نص عربي مع `some code in Latin letters` فقط
"""


def silence():
    data = io.BytesIO()
    with wave.open(data, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    return data.getvalue()


@pytest.fixture(params=["app", "export"])
def read(request, base, page):
    """Writes some pages and opens the first. Nothing may be fetched from elsewhere."""
    fetched, roots = [], []
    page.on("request", lambda asked: fetched.append(asked.url))
    with ExitStack() as stack:

        def open_first(**pages):
            for name, text in (pages | {"kiln": KILN}).items():
                folder = put(base, name, text).parent
            (folder / "pixel.png").write_bytes(PIXEL)
            (folder / "bell.wav").write_bytes(silence())
            if request.param == "app":
                roots.append(stack.enter_context(served()))
                page.goto(f"{roots[0]}/#/b/notes/page/{next(iter(pages))}")
            else:
                roots.append(Path(run_json("html", "notes")["path"]).as_uri())
                page.goto(f"{roots[0]}#/page/{next(iter(pages))}")

        yield open_first
        page.goto("about:blank")
    assert all(url.startswith((*roots, "data:")) for url in fetched)


def test_a_page_with_everything_on_a_phone(read, page):
    page.set_viewport_size({"width": 390, "height": 800})
    read(studio=STUDIO, trap=HOSTILE)
    expect(page.locator(".prose math")).to_have_count(2)
    expect(page.locator("mtd").first).to_have_css("text-align", "right")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    expect(page.locator(".prose > p").first.locator("br")).to_have_count(1)
    expect(page.locator("[data-tag]")).to_have_text("#clay")
    colour = "element => getComputedStyle(element).color"
    keyword = page.locator(".code-keyword")
    assert keyword.evaluate(colour) != page.locator("pre").first.evaluate(colour)
    expect(page.locator("figure", has_text="graph TD")).to_contain_text("shown as its source")
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(2)
    expect(page.locator("li.done")).to_have_text("Wedge")
    expect(page.locator(".task-state")).to_have_text("/")
    expect(page.locator(".prose img")).to_have_css("height", "20px")
    expect(page.locator("audio")).to_have_js_property("duration", 1)
    expect(page.get_by_role("link", name="https://example.com/a.wav")).to_be_visible()
    expect_inert(page, ".embed p")
    expect(page.locator(".outline button")).to_have_text(["One", "Two"])

    # The page and the note that it embeds both have a first footnote.
    page.locator(".prose > p sup a").click()
    expect(page.get_by_text("Roughly.")).to_be_in_viewport()
    page.locator(".embed sup a").click()
    expect(page.get_by_text("Weekly.")).to_be_in_viewport()

    page.get_by_text("Properties").click()
    page.get_by_role("link", name="the cone").click()
    expect_title(page, "Kiln")
    expect(page.locator(".callout.linked").get_by_text("Cone six.")).to_be_in_viewport()
    expect(page.locator(".prose")).not_to_contain_text("^cone")


def test_callouts_with_any_title(read, page):
    read(callouts=CALLOUTS)
    titles = ["A link, bold and x", "ملاحظة", "(draft)", ": careful", "\u2060"]
    expect(page.locator(".callout-title")).to_have_text(titles)
    expect(page.locator(".callout-title img")).to_have_count(1)
    expect(page.locator(".callout", has_text="Body.")).to_have_count(5)
    expect(page.locator(".prose blockquote")).to_contain_text("[!note] of this.")


def test_arabic_and_hebrew_run_right_to_left(read, page):
    read(leftward=LEFTWARD)
    expect(page.locator("article > h1")).to_have_css("direction", "rtl")
    blocks = page.locator(".prose :is(ul, li, h2, .callout-title)")
    ways = blocks.evaluate_all("all => all.map((each) => getComputedStyle(each).direction)")
    assert ways == ["rtl", "rtl", "rtl", "rtl", "ltr", "rtl", "rtl"]
    box, item = (page.locator(each).bounding_box() for each in (".task input", ".task"))
    assert box["x"] >= item["x"] + item["width"] - 1
