"""One pass through the app and the exported file in Firefox.

Mozilla's own driver runs it, since Playwright needs its own build or commands that an ESR lacks.
"""

import shutil
from pathlib import Path

import pytest
from browser import PATIENCE, PIXEL
from marionette_driver import By, Wait
from marionette_driver.errors import NoSuchElementException, StaleElementException
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from serving import served
from support import put, run_json, text_of

pytestmark = pytest.mark.slow
# The driver turns off updates, telemetry and safe browsing. These are the rest of Firefox's own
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
}
WATERING = """# Watering

The [[pump]] runs at sunrise.[^a] It never stops.[^b]

![[pixel.png]]

> [!warning]- Keep it filled
> Check each evening.

[^a]: [[sources/manual]] "the final rule … never run dry"
[^b]: [[sources/manual]] "runs for ever"
"""
IN_SIGHT = """const { top, bottom } = arguments[0].getBoundingClientRect();
return top >= 0 && bottom <= innerHeight;"""
# The errors in the pages' consoles, without Firefox's own complaints.
PROBLEMS = """return Services.console.getMessageArray()
  .filter((said) => said instanceof Ci.nsIScriptError && /^(http|file):/.test(said.sourceName))
  .filter((said) => !(said.flags & (said.warningFlag | said.infoFlag)))
  .map((said) => said.message);"""


class Tab:
    """Finds elements by CSS selectors, and waits for them."""

    def __init__(self, driver):
        self.driver = driver

    def until(self, condition, about):
        passing = (NoSuchElementException, StaleElementException)
        wait = Wait(self.driver, PATIENCE / 1000, ignored_exceptions=passing)
        return wait.until(lambda _: condition(), message=about)

    def find(self, selector):
        return self.until(lambda: self.driver.find_element(By.CSS_SELECTOR, selector), selector)

    def texts(self, selector):
        return [each.text for each in self.driver.find_elements(By.CSS_SELECTOR, selector)]

    def expect(self, selector, *texts):
        self.until(lambda: self.texts(selector) == list(texts), f"{selector} should say {texts}")

    def type(self, keys, holding=None):
        sequence = self.driver.actions.sequence("key", "keyboard")
        if holding:
            sequence.key_down(holding).send_keys(keys).key_up(holding).perform()
        else:
            sequence.send_keys(keys).perform()

    def problems(self):
        with self.driver.using_context("chrome"):
            return self.driver.execute_script(PROBLEMS)


@pytest.fixture
def tab(monkeypatch, tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("needs firefox-esr or firefox on PATH")
    monkeypatch.setenv("MOZ_DISABLE_NONLOCAL_CONNECTIONS", "1")
    driver = Marionette(
        app="fxdesktop",
        bin=program,
        port=0,
        headless=True,
        prefs=OFFLINE,
        workspace=str(tmp_path),
        gecko_log=str(tmp_path / "firefox.log"),
    )
    try:
        driver.start_session()
        driver.set_window_rect(width=1280, height=800)
        yield Tab(driver)
    finally:
        driver.cleanup()


def read_search_and_open_the_graph(tab):
    """What the app and the exported file share. It starts and ends on the page about watering."""
    tab.until(lambda: tab.find(".prose img").get_property("naturalWidth") == 1, "the image")
    tab.expect(".chip.holds", "1")
    tab.expect(".chip.fails", "2")
    tab.find(".callout summary").click()
    tab.expect(".callout p", "Check each evening.")
    tab.find(".prose .wikilink").click()
    tab.expect("article > h1", "Pump")

    tab.type("/")
    tab.find("dialog[open] input:focus")
    tab.type("sunrise")
    tab.expect(".hit strong", "Watering")
    tab.type(Keys.ENTER)
    tab.expect("article > h1", "Watering")

    tab.find("article a[href*='graph?focus']").click()
    tab.find("canvas")

    def opens_the_node_in_the_middle():
        for canvas in tab.driver.find_elements(By.TAG_NAME, "canvas"):
            canvas.click()
        return "/page/" in tab.driver.get_url()

    tab.until(opens_the_node_in_the_middle, "the focused node")
    tab.expect("article > h1", "Watering")


def test_the_app_and_the_exported_file(base, tab):
    filler = "A line of the manual, 😀 and no more than that.\n\n" * 3000
    base.ingest(text=f"{filler}The ﬁnal rule: it must never *run dry*.\n\n{filler}", alias="manual")
    put(base, "pump", "# Pump\n\nIt lifts four litres.\n")
    put(base, "watering", WATERING).with_name("pixel.png").write_bytes(PIXEL)
    with served() as url:
        tab.driver.navigate(f"{url}/#/b/notes/page/watering")
        read_search_and_open_the_graph(tab)

        tab.find(".chip.holds").click()
        tab.expect("mark", "The ﬁnal rule", "never *run dry")
        tab.until(lambda: tab.driver.execute_script(IN_SIGHT, [tab.find("mark")]), "the mark")
        tab.find(".tree a[href$='/pump']").click()

        tab.find("article a[href$='/edit/pump']").click()
        tab.find(".editor textarea").click()
        tab.type(Keys.END, holding=Keys.CONTROL)
        tab.type("See [[wat")
        tab.find(".editor [role=option]")
        tab.type(Keys.ENTER)
        tab.expect(".preview .wikilink", "watering")
        tab.type("s", holding=Keys.CONTROL)
        tab.expect("article > h1", "Pump")
        assert "four litres.\nSee [[watering]]" in text_of(base, "pump")
        assert tab.problems() == []
        tab.driver.navigate("about:blank")

    tab.driver.navigate(f"{Path(run_json('html', 'notes')['path']).as_uri()}#/page/watering")
    read_search_and_open_the_graph(tab)
    tab.find(".chip.holds").click()
    tab.until(lambda: "never run dry" in tab.find(".prose blockquote").text, "the quotation")
    assert tab.problems() == []
