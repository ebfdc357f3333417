"""Somebody who uses the web app far from Greenwich, on a desk or on a phone."""

from contextlib import ExitStack
from pathlib import Path

import pytest
from browser import PATIENCE, press
from serving import served

PHONE = {"width": 390, "height": 760}
PUMP = "# Pump\n\nIt lifts four litres.\n\n## Care\n\nRinse the filter at sunrise.\n"
DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  for (const type of ["dragenter", "drop"])
    document.body.dispatchEvent(new DragEvent(type, { dataTransfer, bubbles: true }));
}"""


@pytest.fixture
def visit(page):
    """Opens an address of the app. The first call starts the server."""
    with ExitStack() as stack:
        urls = []

        def go(address, *arguments):
            urls[:] = urls or [stack.enter_context(served(*arguments))]
            page.goto(f"{urls[0]}/#/{address}")

        yield go
        page.goto("about:blank")


class Held:
    """Requests that wait until the test lets them go, as on a slow network."""

    def __init__(self, page, pattern):
        self._page, self._routes = page, []
        page.route(pattern, lambda route: self._routes.append(route))

    def next(self):
        for _ in range(PATIENCE // 20):
            if self._routes:
                return self._routes.pop(0)
            self._page.wait_for_timeout(20)
        raise AssertionError("No request came.")


def agents_file(name, data):
    file = Path("agents/bot/kb", name)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)
    return file


def live_in(page, zone):
    session = page.context.new_cdp_session(page)
    session.send("Emulation.setTimezoneOverride", {"timezoneId": zone})


@pytest.fixture
def abroad(page):
    live_in(page, "Asia/Kolkata")


@pytest.fixture
def on_a_phone(page):
    page.set_viewport_size(PHONE)


def expect_to_fit(page):
    """Nothing sticks out of a phone's screen, not even in a dialog."""
    overflow = """() => [document.documentElement, ...document.querySelectorAll("dialog")]
        .map((each) => each.scrollWidth - each.clientWidth)"""
    assert not any(page.evaluate(overflow))


def log_in(page, secret):
    page.get_by_label("Token").fill(secret)
    press(page, "Log in")


def answer(page, label):
    """Press a button of the dialog that is on top."""
    press(page.get_by_role("dialog").last, label)
