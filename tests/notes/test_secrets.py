"""The scan for secrets. Every token here is made up, and put together as the test runs."""

import random
import string
import subprocess
import sys

import pytest
from support import refused

from lorewell.notes.secrets import find_secrets, redact

ALPHANUMERIC = string.ascii_letters + string.digits
URL_SAFE = ALPHANUMERIC + "-_"
HEX = "0123456789abcdef"
SLACK = "https://hooks." + "slack.com"
# Text as it is, and the alphabet and length of each random part.
FORMS = {
    "PyPI": ["pypi-", "AgEIcHlwaS5vcmc", (URL_SAFE, 150)],
    "TestPyPI": ["pypi-", "AgENdGVzdC5weXBpLm9yZw", (URL_SAFE, 150)],
    "SendGrid": ["SG.", (URL_SAFE, 22), ".", (URL_SAFE, 43)],
    "Slack webhook": [SLACK, "/services/T0A1B2C3D/B0E4F5G6H/", (ALPHANUMERIC, 24)],
    "Slack workflow": [SLACK, "/triggers/T0A1B2C3D/", (string.digits, 13), "/", (HEX, 32)],
    "Discord": ["M", (ALPHANUMERIC, 23), ".", (URL_SAFE, 6), ".", (URL_SAFE, 27)],
    "Mailchimp": [(HEX, 32), "-us14"],
    "Square": ["sq0csp-", (URL_SAFE, 43)],
    "Twilio": ["SK", (HEX, 32)],
    "AWS": ["AKIA", (string.ascii_uppercase, 16)],
}


def token(form, seed=0):
    choices = random.Random(seed).choices
    parts = (p if isinstance(p, str) else "".join(choices(p[0], k=p[1])) for p in FORMS[form])
    return "".join(parts)


@pytest.mark.parametrize("form", FORMS)
def test_a_token_is_found_once_wherever_it_stands(form):
    for seed in range(50):
        secret = token(form, seed)
        for frame in ("{}", "One.\nUse `{}` here.\nTwo.", "ใช้ {} ได้", '{{"a": "{}"}}'):
            text = frame.format(secret)
            assert len(list(find_secrets(text))) == 1, text
            assert secret[-16:] not in redact(text)


@pytest.mark.parametrize("form", ["PyPI", "SendGrid", "Slack webhook"])
def test_a_page_with_a_token_is_refused(base, form):
    with refused("secret") as caught:
        base.write("p", f"Deploy with {token(form)} on Fridays.")
    assert token(form) not in str(caught.value)
    assert not base.pages()


def test_placeholders_hashes_and_names_are_left_alone():
    for text in (
        f"{SLACK}/services/T00000000/B00000000/{'X' * 24}",
        f"SG.{'x' * 22}.{'x' * 43}",
        "pypi-publish-action-for-trusted-publishing-of-all-our-packages-and-more",
        f"The aws key rotation landed in {'3f2a9c1d' * 5}.",
    ):
        assert redact(text) == text


def test_the_name_of_an_encoding_or_an_algorithm_is_no_secret():
    for text in (
        "token: o200k_base",
        "Each token is cl100k_base.",
        'password_hash = "argon2id"',
        "private_key_type: secp256k1",
        "private key: Curve25519",
        "secret_kdf: pbkdf2_sha256",
        "api_key: ecdsa-sha2-nistp256",
    ):
        assert redact(text) == text
    labels = ("password", "password_prod", "secret", "SECRET_KEY", "token_secret")
    for text in (
        *(
            f"{label}: {value}"
            for label in labels
            for value in ("hunter" + "2024", "my_dog" + "_rex9")
        ),
        "token: " + "a1b2" * 3,
        "token: " + "xkq8zp3m_" + "qpw7rt2n",
        "api_key: " + "Summer" + "2024",
        "api_key: " + "abc123" * 4,
        "password_hash: " + "qZ7" * 6,
    ):
        assert redact(text).endswith(": [REDACTED]"), text


def test_long_runs_are_read_in_one_pass():
    """In quadratic time, each of these would take minutes."""
    for run in ("aws key ", "xoxb-!", "_authToken", "SG.", "M", "a-", "Abc", " ", "\n"):
        assert not list(find_secrets(f"{'qZ7' * 9} {run * 60_000}!"))


def test_the_library_loads_only_for_random_words_and_leaves_warnings_alone():
    program = f"""
import sys, warnings
from lorewell.notes.secrets import redact
show = warnings.showwarning
redact("RequestValidationError in test_the_pump_runs_daily, at {"3f2a9c1d" * 5}")
assert "detect_secrets" not in sys.modules
redact("qZ7" * 9)
assert "detect_secrets" in sys.modules and warnings.showwarning is show
"""
    subprocess.run([sys.executable, "-c", program], check=True)
