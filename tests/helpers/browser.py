"""Headless Chromium, and a page that tries every way to run its own code."""

import shutil

import pytest
from graph import FLAGS
from playwright.sync_api import expect, sync_playwright

PATIENCE = 30_000  # milliseconds, for a busy machine
PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
    "0000000d49444154789c6360606060000000050001a5f645400000000049454e44ae426082"
)
TRAP = "</script><img src=x onerror=window.ran=1>"
HOSTILE = f"""---
title: 'Trap {TRAP}'
topic: 'About {TRAP}'
tags: ['<b onclick=window.ran=1>']
note: '{TRAP}'
---
Booby {TRAP}

<script>window.ran = 1</script>

<!-- <script>

--> <a href="javascript:window.ran=1">raw</a> <svg onload="window.ran=1"></svg>

[link](javascript:window.ran=1) [[pump|{TRAP}]]

> [!note] {TRAP}

## Heading {TRAP}
"""
_ACTIVE = """() => [...document.body.querySelectorAll("*")].filter((element) =>
    element.matches("script, iframe, img[src=x], a[href^='javascript' i]")
    || element.getAttributeNames().some((name) => name.startsWith("on"))
).map((element) => element.outerHTML)"""


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs chromium on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def page(browser):
    """A tab in which an uncaught error, or anything that the policy blocks, fails the test."""
    tab, problems = browser.new_page(), []
    tab.set_default_timeout(PATIENCE)
    tab.on("pageerror", lambda error: problems.append(str(error)))
    tab.on("console", lambda said: "Security Policy" in said.text and problems.append(said.text))
    yield tab
    tab.close()
    assert not problems


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def expect_title(page, title):
    expect(page.locator("article > h1")).to_have_text(title)


def expect_inert(page, selector):
    """The trap is there to be read, and nothing on the page could run."""
    expect(page.locator(selector).filter(has_text=TRAP).first).to_be_visible()
    assert (page.evaluate(_ACTIVE), page.evaluate("window.ran")) == ([], None)


def open_focused_node(page):
    """A graph that is focused on a node has it in the middle."""
    canvas = page.locator("canvas")
    expect(canvas).to_be_visible()
    for _ in range(100):
        canvas.click()
        page.wait_for_timeout(100)
        if "/page/" in page.url:
            return
