"""A branch's tip, as the name of the state that somebody reviewed."""

import re

from lorewell.errors import InvalidInput, StaleVersion

_TIP = re.compile(r"[0-9a-fA-F]{6,40}")


def is_tip(expect: str, tip: str | None) -> bool:
    """Whether a tip starts with what was expected. Raises `InvalidInput` if that is no id."""
    if not _TIP.fullmatch(expect):
        raise InvalidInput(
            f"{expect[:80]!r} is not the tip of a branch.",
            "Give the `tip` from the branch's preview, or at least its first six characters.",
        )
    return (tip or "").startswith(expect.lower())


def check_tip(branch: str, tip: str | None, expect: str | None) -> None:
    """Raise `StaleVersion` if a branch is not at the tip that was expected."""
    if expect is not None and not is_tip(expect, tip):
        now = f"is at {tip[:12]}" if tip else "is gone"
        raise StaleVersion(
            f"{branch} has moved since it was reviewed: it {now}, but {expect[:12]} was expected. "
            "Nothing was changed.",
            "Review it again with `promote`, and expect the tip that it shows.",
            current_version=tip,
        )
