"""The notices that a read puts above a page whose claims may not be current."""

import re

from lorewell import clock
from lorewell.anchors.verdicts import WHAT_TO_DO, CodeCheck, flags_of, marks_of
from lorewell.notes.note import Note
from lorewell.notes.provenance import Retraction

FRESH_DAYS = 90
FLAG_BANNERS = {
    "stale": "[note: this page is stale: something that it rests on has changed]",
    "unsupported": "[note: this page quotes words that are not in its source; see `lint`]",
    "disputed": "[note: this fact is disputed: another contradicts it; see `conflicts`]",
}
_BANNERS = re.compile(
    r"(?:\[note: this \w+ "
    r"(?:has no verif|was last verif|is stale|quotes w|is disp|cites c"
    r"|was retr|rests on).*\]\s*\n)+"
)


def banners_for(note: Note) -> list[str]:
    """The banner for a page that was never verified, or not lately."""
    verified = note.get_date("verified")
    if verified is None:
        unclear = note.get_text("verified") not in ("", "false")
        why = "; write `verified:` as YYYY-MM-DD" if unclear else ""
        return [f"[note: this page has no verification record{why}]"]
    days = (clock.today() - verified).days
    if days <= FRESH_DAYS:
        return []
    return [
        f"[note: this page was last verified {days} days ago; "
        "check its sources again before you cite it as current]"
    ]


def retraction_banner(retractions: list[Retraction], *, is_source: bool) -> str:
    if is_source:
        return f"[note: this source was {retractions[0].event}]"
    named = "; and on ".join(each.clause for each in retractions[:3])
    return f"[note: this page rests on {named}; see `reassess`]"


def code_banners(checks: list[CodeCheck]) -> list[str]:
    """What became of the code that a fact cites, and what to do about it."""
    banners = [f"[note: this fact cites code; {mark}]" for mark in marks_of(checks, most=10)]
    if flags_of(checks):
        banners.append(f"[note: this fact cites code that is not as it was; {WHAT_TO_DO}]")
    return banners


def without_banners(content: str) -> str:
    """The content without banners on top, as a caller may write back all that it read."""
    match = _BANNERS.match(content)
    return content[match.end() :] if match else content
