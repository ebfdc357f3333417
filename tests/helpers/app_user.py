"""Somebody who uses the web app far from Greenwich, on a desk or on a phone."""

import pytest
from browser import press

PHONE = {"width": 390, "height": 760}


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
