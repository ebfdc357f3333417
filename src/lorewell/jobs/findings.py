"""A model's findings about claims: which claims it means, and how each finding is settled."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import Field

from lorewell import clock
from lorewell.jobs import page_edits
from lorewell.jobs.base_claims import Claim
from lorewell.jobs.corrections import BLOCK_MARK, correct, footnotes_for
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.job import Answer
from lorewell.jobs.model_text import MARKER, Line, check_figures, line, quoted
from lorewell.jobs.page_edits import link
from lorewell.notes.claims import normalised
from lorewell.notes.sections import sections
from lorewell.sources.quotations import has_quotation


class Finding(Answer):
    topic: Line = Field(min_length=1, max_length=80, description="A few words.")
    first_says: str = Field(min_length=1)
    second_says: str = Field(min_length=1)
    first_in: str | None = None
    second_in: str | None = None
    verdict: Literal["clear_winner", "evolution", "ambiguous"]
    current: Literal["first", "second"] | None = Field(None, description="Unless ambiguous.")
    replacement: str | None = Field(None, description="For clear_winner.")
    reason: Line = Field(min_length=1)


class Findings(Answer):
    findings: list[Finding] = Field(max_length=60)


class Side(NamedTuple):
    """The words that a finding quotes, and their claim. `copies` are others that it may mean."""

    quote: str
    claim: Claim
    copies: list[Claim]

    @property
    def path(self) -> str:
        return self.claim.speaker.path


def sides_of(finding: Finding, shown: Sequence[Claim]) -> tuple[Side, Side]:
    """Find a finding's claims by its quotations. Raises `Rejected` if they aren't there."""
    if normalised(finding.first_says) == normalised(finding.second_says):
        raise Rejected("The two quotations say the same, so they don't disagree.")
    first = _side(finding.first_says, finding.first_in, shown)
    return first, _side(finding.second_says, finding.second_in, shown)


def settle(desk: Desk, finding: Finding, first: Side, second: Side) -> list[Claim]:
    """Stage a correction, a timeline or a Conflict page.

    Returns the claims to ask about again, if the outdated words also stand in other notes.
    """
    if finding.verdict != "ambiguous" and finding.current is None:
        raise Rejected("Say which side is `current`, or call it ambiguous.")
    old, new = (first, second) if finding.current == "second" else (second, first)
    if finding.verdict == "ambiguous" or old.claim.speaker.kind == "fact":
        _open_conflict(desk, finding, (first, second))  # a fact gives way only to evidence
        return []
    # A source is never changed, and an earlier finding may have corrected the page already.
    if old.claim.speaker.kind == "page" and old.claim.stands(desk):
        change = _rewrite if finding.verdict == "clear_winner" else _add_timeline
        change(desk, finding, old, new)
    return [*old.copies, new.claim] if old.copies else []


def _side(quote: str, note_id: str | None, shown: Sequence[Claim]) -> Side:
    speakers = [s for s in dict.fromkeys(c.speaker for c in shown) if note_id in (None, s.id)]
    if not speakers:
        raise Rejected(f"There is no note {str(note_id)[:100]!r}. Use an id from the material.")
    words = line(MARKER.sub("", BLOCK_MARK.sub("", re.sub(r" ⟨[^⟨⟩]*⟩\Z", "", quote))))
    whole = [c for c in shown if c.speaker in speakers and normalised(c.text) == normalised(words)]
    if whole:
        return Side(whole[0].text, whole[0], whole[1:])
    # It may be part of a claim, or a claim with more around it.
    speakers = [speaker for speaker in speakers if has_quotation(speaker.note.body, words)]
    claims = [
        *(c for c in shown if c.speaker in speakers),
        *(c for s in speakers for c in s.claims),
    ]
    holding = (claim for claim in claims if has_quotation(claim.text, words))
    held = (claim for claim in claims if has_quotation(words, claim.text))
    if claim := next(holding, None) or next(held, None):
        return Side(quote, claim, [])
    raise Rejected(f"{quote[:200]!r} is not in the claims. Copy one claim exactly.")


def _rewrite(desk: Desk, finding: Finding, old: Side, new: Side) -> None:
    is_whole = old.quote == old.claim.text
    quote = BLOCK_MARK.sub("", old.claim.sentence.written if is_whole else old.quote)
    replacement = BLOCK_MARK.sub("", line(MARKER.sub("", finding.replacement or "")))
    replacement = re.sub(r" ⟨[^⟨⟩]*⟩\Z", "", replacement)
    if not replacement or normalised(replacement) == normalised(MARKER.sub("", quote)):
        raise Rejected("A clear winner needs a `replacement`: the outdated sentence, corrected.")
    check_figures(replacement, f"{quote} {new.claim.speaker.note.body}")
    labels = footnotes_for(desk, old.path, quote, replacement, new.claim)
    cited = re.sub(r"\s*\|?\Z", lambda edge: labels + edge[0], replacement, count=1)
    why = finding.reason
    if new.path != old.path:
        why += f" See {link(desk, new.path)}."
    correct(desk, old.path, quote, cited, clock.today().isoformat(), why)
    desk.actions.append(f"Correct {desk.id_of(old.path)}: {line(old.quote)!r} → {replacement!r}")


def _add_timeline(desk: Desk, finding: Finding, old: Side, new: Side) -> None:
    note = desk.note(old.path)
    known = "\n".join(
        note.text[s.heading.start : s.end] for s in sections(note) if s.heading.text == "Timeline"
    )
    if has_quotation(known, _entry(new)):
        return
    there = f" ({link(desk, new.path)})" if new.path != old.path else ""
    entries = [] if has_quotation(known, _entry(old)) else [f"- Earlier: {_entry(old)}"]
    entries.append(f"- Later{there}: {_entry(new)} {finding.reason}")
    page_edits.add_text(desk, old.path, "\n".join(entries), "Timeline")
    desk.actions.append(f"Add a timeline of {finding.topic} to {desk.id_of(old.path)}")


def _entry(side: Side) -> str:
    return quoted(MARKER.sub("", BLOCK_MARK.sub("", side.quote)))


def _open_conflict(desk: Desk, finding: Finding, sides: Sequence[Side]) -> None:
    rows = desk.catalog.rows_labelled("type", ["conflict"])
    known = [entry.path for entry in desk.catalog.entries_by_row(rows).values()] + desk.made("page")
    if any(all(has_quotation(desk.note(p).body, _entry(side)) for side in sides) for p in known):
        return
    positions = "\n".join(f'- {link(desk, side.path)} says: "{_entry(side)}"' for side in sides)
    body = "\n\n".join(["## Positions", positions, "## Why it is open", finding.reason])
    sources = list(dict.fromkeys(desk.id_of(side.path) for side in sides))
    meta = {"type": "conflict", "status": "open", "sources": sources}
    page_edits.create_page(desk, "", f"Conflict — {finding.topic}", meta, body)
