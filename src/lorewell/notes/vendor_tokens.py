"""Finding the tokens of particular services, by the patterns of the detect-secrets library.

Only its patterns are used, never its scanner, which can send a token away to verify it. Loading it
takes half as long as a write does, so that waits for text in which something looks random.
"""

import re
import warnings
from collections.abc import Iterator
from functools import cache
from importlib import import_module

# The others go by labels, as `secrets` does, and take more than linear time on some texts.
_DETECTORS = {
    "aws.AWSKeyDetector": "an AWS key",
    "discord.DiscordBotTokenDetector": "a Discord token",
    "mailchimp.MailchimpDetector": "a Mailchimp key",
    "npm.NpmDetector": "a registry token",
    "sendgrid.SendGridDetector": "a SendGrid key",
    "slack.SlackDetector": "a Slack token",
    "square_oauth.SquareOAuthDetector": "a Square secret",
    "stripe.StripeDetector": "an API key",
    "twilio.TwilioKeyDetector": "a Twilio key",
}
_LONG_WORD = re.compile(r"(?<![\w-])[\w-]{20,}+", re.ASCII)
_WORD = r"(?:[a-z]{0,20}+(?:[A-Z][a-z]{2,15}+)*+|[A-Z]{1,15}+)\d{0,8}+|[a-z\d]{1,12}+"
# A hash, a UUID, or a name made of words.
_ORDINARY = re.compile(rf"[a-f\d-]++|(?:(?:{_WORD})(?:[_-]++|\Z))++")


def find_vendor_tokens(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield the kind, start and end of each token."""
    for start, end in _lines_with_random_words(text):
        for kind, pattern in _patterns():
            for match in pattern.finditer(text, start, end):
                yield kind, *match.span(match.lastindex or 0)


def _lines_with_random_words(text: str) -> Iterator[tuple[int, int]]:
    position = 0
    while word := _LONG_WORD.search(text, position):
        position = word.end()
        if not _ORDINARY.fullmatch(word[0]):
            line_end = text.find("\n", position)
            position = len(text) if line_end < 0 else line_end
            yield text.rfind("\n", 0, word.start()) + 1, position


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    import logging

    show_warning = warnings.showwarning
    patterns: list[tuple[str, re.Pattern[str]]] = []
    for name, kind in _DETECTORS.items():
        module, _, detector = name.partition(".")
        rules = getattr(import_module(f"detect_secrets.plugins.{module}"), detector).denylist
        patterns += [(kind, rule) for rule in rules]
    if warnings.showwarning is not show_warning:
        logging.captureWarnings(False)  # importing it diverts the whole program's warnings
    return patterns
