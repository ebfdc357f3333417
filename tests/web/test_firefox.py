"""One pass through the app and the exported file in Firefox, driven over WebDriver BiDi."""

import os
import shutil
from pathlib import Path

import pytest
from browser import PATIENCE, PIXEL, expect_title, open_focused_node
from playwright.sync_api import expect, sync_playwright
from serving import served
from support import put, run_json, text_of

# Playwright turns off updates, telemetry and safe browsing. These are the rest of Firefox's own
# requests, and with no names resolved, one that is missed reaches nobody.
OFFLINE = {
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "browser.region.update.enabled": False,
    "browser.topsites.contile.enabled": False,
    "dom.push.connection.enabled": False,
    "extensions.blocklist.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
WATERING = """# Watering

The [[pump]] runs at sunrise.[^a] It never stops.[^b]

![[pixel.png]]

> [!warning]- Keep it filled
> Check each evening.

[^a]: [[sources/manual]] "the final rule … never run dry"
[^b]: [[sources/manual]] "runs for ever"
"""


@pytest.fixture
def firefox():
    """A tab in which an uncaught error fails the test."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("needs firefox-esr or firefox on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.firefox.launch(
            channel="moz-firefox",
            executable_path=program,
            firefox_user_prefs=OFFLINE,
            env=os.environ | {"MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"},
        )
        tab, problems = browser.new_page(), []
        tab.set_default_timeout(PATIENCE)
        tab.on("pageerror", lambda error: problems.append(str(error)))
        yield tab
        browser.close()
    assert not problems


def read_search_and_open_the_graph(page):
    """What the app and the exported file share. It starts and ends on the page about watering."""
    expect(page.locator(".prose img")).to_have_js_property("naturalWidth", 1)
    expect(page.locator(".chip")).to_have_class(["chip holds", "chip fails"])
    page.locator(".callout summary").click()
    expect(page.get_by_text("Check each evening.")).to_be_visible()
    page.locator(".prose").get_by_role("link", name="pump").click()
    expect_title(page, "Pump")

    page.keyboard.press("/")
    page.keyboard.type("sunrise")
    expect(page.locator(".hit strong")).to_have_text(["Watering"])
    page.keyboard.press("Enter")
    expect_title(page, "Watering")

    page.locator("article").get_by_role("link", name="Graph").click()
    open_focused_node(page)
    expect_title(page, "Watering")


def test_the_app_and_the_exported_file(base, firefox):
    page, filler = firefox, "A line of the manual, 😀 and no more than that.\n\n" * 3000
    base.ingest(text=f"{filler}The ﬁnal rule: it must never *run dry*.\n\n{filler}", alias="manual")
    put(base, "pump", "# Pump\n\nIt lifts four litres.\n")
    put(base, "watering", WATERING).with_name("pixel.png").write_bytes(PIXEL)
    with served() as url:
        page.goto(f"{url}/#/b/notes/page/watering")
        read_search_and_open_the_graph(page)

        page.locator(".chip.holds").click()
        expect(page.locator("mark")).to_have_text(["The ﬁnal rule", "never *run dry"])
        expect(page.locator("mark").first).to_be_in_viewport()
        page.locator(".tree").get_by_role("link", name="Pump").click()

        page.get_by_role("link", name="Edit").click()
        page.get_by_label("Text").press("Control+End")
        page.keyboard.type("See [[wat")
        expect(page.get_by_role("option")).to_have_count(1)
        page.keyboard.press("Enter")
        expect(page.locator(".preview .wikilink")).to_have_text("watering")
        page.keyboard.press("Control+s")
        expect_title(page, "Pump")
        assert "four litres.\nSee [[watering]]" in text_of(base, "pump")
        page.goto("about:blank")

    page.goto(f"{Path(run_json('html', 'notes')['path']).as_uri()}#/page/watering")
    read_search_and_open_the_graph(page)
    page.locator(".chip.holds").click()
    expect(page.locator(".prose")).to_contain_text("never run dry")
