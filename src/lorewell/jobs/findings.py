"""A model's findings about claims: which claims it means, and how each finding is settled."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import Literal, NamedTuple

from pydantic import Field

from lorewell.facts.matcher import overlap
from lorewell.jobs import page_edits
from lorewell.jobs.base_claims import Claim, ClaimReader
from lorewell.jobs.corrections import BLOCK_MARK, correct_claim
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.evidence import documents_behind
from lorewell.jobs.job import Answer
from lorewell.jobs.model_text import MARKER, Line, check_figures, line, quoted
from lorewell.jobs.page_edits import link
from lorewell.notes.claims import normalised
from lorewell.notes.sections import sections
from lorewell.sources.quotations import has_quotation

_SOURCE_TAG = re.compile(r" ⟨[^⟨⟩]*⟩\Z")
_LIKEST_FACTS = 5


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
    with_footnotes: str
    claim: Claim
    copies: list[Claim]

    @property
    def path(self) -> str:
        return self.claim.speaker.path


def sides_of(finding: Finding, shown: Sequence[Claim]) -> tuple[Side, Side] | None:
    """Find a finding's claims by its quotations. Raises `Rejected` if they aren't there.

    Returns None if either is boilerplate, which is never a finding.
    """
    if normalised(finding.first_says) == normalised(finding.second_says):
        raise Rejected("The two quotations say the same, so they don't disagree.")
    ours, theirs = finding.first_says, finding.second_says
    winner = finding.current if finding.verdict != "ambiguous" else None
    claims = _likeliest_first(shown, f"{finding.topic} {theirs}", is_winner=winner == "first")
    first = _side(ours, finding.first_in, claims)
    claims = _likeliest_first(shown, f"{finding.topic} {ours}", is_winner=winner == "second")
    # A few quoted words may also stand in the claim that they are held against.
    claims.sort(key=lambda claim: first is not None and claim is first.claim)
    second = _side(theirs, finding.second_in, claims)
    return (first, second) if first and second else None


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
    if old.claim.speaker.kind == "page" and _is_withdrawn(desk, new.claim):
        raise Rejected(
            f"{new.quote[:200]!r} rests on a retracted source, so it corrects nothing. "
            "Leave this finding out, or call it ambiguous."
        )
    copies = list(old.copies)
    # A source is never changed, and an earlier finding may have corrected the page already.
    if old.claim.speaker.kind == "page" and old.claim.as_staged(desk):
        if finding.verdict == "clear_winner":
            copies += _echoes_of(desk, old.claim)
        change = _rewrite if finding.verdict == "clear_winner" else _add_timeline
        change(desk, finding, old, new)
    return [*copies, new.claim] if copies else []


def _echoes_of(desk: Desk, claim: Claim) -> list[Claim]:
    """The facts that a digest made of a page's claim, which no question shows beside it."""
    reader, found = ClaimReader(desk), desk.find(claim.sentence.plain, _LIKEST_FACTS, ["fact"])
    facts = (path for path in found if desk.exists(path) and documents_behind(desk, path))
    return [c for path in facts for c in reader.speaker(path).claims if c.wording == claim.wording]


def _is_withdrawn(desk: Desk, claim: Claim) -> bool:
    """Whether a claim's note is flagged by a retraction, and no sound source vouches for it."""
    retractions = desk.retractions()
    if not retractions.flags(claim.speaker.path):
        return False
    return all(source.path in retractions.sources for source in claim.sources)


def _words_of(quote: str) -> str:
    """An answer's copy of a claim, without the bullet, footnotes or source that stood with it."""
    return line(MARKER.sub("", BLOCK_MARK.sub("", _SOURCE_TAG.sub("", quote))))


def _likeliest_first(shown: Sequence[Claim], subject: str, *, is_winner: bool) -> list[Claim]:
    """Claims in the order in which to take one, where several have a finding's words.

    A winner is best taken from a source, which can be cited, and a loser from a page, which can be
    corrected. Then the title and heading that suit the subject decide.
    """
    kinds = ("source", "page", "fact") if is_winner else ("page", "fact", "source")
    fit = cache(lambda title, heading: overlap(f"{title} {heading}", subject))
    ranks = {kind: rank for rank, kind in enumerate(kinds)}
    return sorted(
        shown, key=lambda c: (ranks.get(c.speaker.kind or "", 0), -fit(c.speaker.title, c.heading))
    )


def _side(quote: str, note_id: str | None, shown: Sequence[Claim]) -> Side | None:
    """The first claim with the quoted words, or None if they are boilerplate."""
    words = _words_of(quote)
    speakers = [s for s in dict.fromkeys(c.speaker for c in shown) if note_id in (None, s.id)]
    if note_id and not speakers:
        raise Rejected(f"There is no note {note_id[:100]!r}. Use an id from the material.")
    shown = [claim for claim in shown if claim.speaker in speakers]
    if whole := [claim for claim in shown if normalised(claim.text) == normalised(words)]:
        copies = [claim for claim in whole[1:] if claim.speaker.kind != "source"]
        return Side(whole[0].text, whole[0].text, whole[0], copies)
    # It may be part of a claim, a claim with more around it, or one that wasn't shown.
    speakers = [
        speaker for speaker in speakers if has_quotation(MARKER.sub("", speaker.note.body), words)
    ]
    if not speakers:
        raise Rejected(f"{words[:200]!r} is not in the claims. Copy one claim exactly.")
    claims = [claim for claim in shown if claim.speaker in speakers]
    claims += [claim for speaker in speakers for claim in speaker.claims]
    holding = (claim for claim in claims if has_quotation(claim.text, words))
    held = (claim for claim in claims if has_quotation(words, claim.text))
    passages = filter(None, (speaker.passage(words) for speaker in speakers))
    found = next(chain(holding, held, passages), None)
    return Side(words, _SOURCE_TAG.sub("", quote), found, []) if found else None


def _rewrite(desk: Desk, finding: Finding, old: Side, new: Side) -> None:
    replacement = _words_of(finding.replacement or "")
    if not replacement or normalised(replacement) == normalised(old.quote):
        raise Rejected("A clear winner needs a `replacement`: the outdated sentence, corrected.")
    check_figures(replacement, f"{old.quote} {new.claim.speaker.note.body}")
    why = finding.reason
    if new.path != old.path:
        why += f" See {link(desk, new.path)}."
    correct_claim(desk, old.claim, old.with_footnotes, replacement, new.claim, why)
    desk.actions.append(f"Correct {desk.id_of(old.path)}: {old.quote!r} → {replacement!r}")


def _add_timeline(desk: Desk, finding: Finding, old: Side, new: Side) -> None:
    note = desk.note(old.path)
    known = "\n".join(
        note.text[s.heading.start : s.end] for s in sections(note) if s.heading.text == "Timeline"
    )
    if has_quotation(known, quoted(new.quote)):
        return
    there = f" ({link(desk, new.path)})" if new.path != old.path else ""
    entries = [] if has_quotation(known, quoted(old.quote)) else [f"- Earlier: {quoted(old.quote)}"]
    entries.append(f"- Later{there}: {quoted(new.quote)} {finding.reason}")
    page_edits.add_text(desk, old.path, "\n".join(entries), "Timeline")
    desk.actions.append(f"Add a timeline of {finding.topic} to {desk.id_of(old.path)}")


def _open_conflict(desk: Desk, finding: Finding, sides: Sequence[Side]) -> None:
    rows = desk.catalog.rows_labelled("type", ["conflict"])
    known = [entry.path for entry in desk.catalog.entries_by_row(rows).values()] + desk.made("page")
    if any(
        all(has_quotation(desk.note(p).body, quoted(side.quote)) for side in sides) for p in known
    ):
        return
    positions = "\n".join(
        f'- {link(desk, side.path)} says: "{quoted(side.quote)}"' for side in sides
    )
    body = "\n\n".join(["## Positions", positions, "## Why it is open", finding.reason])
    sources = list(dict.fromkeys(desk.id_of(side.path) for side in sides))
    meta = {"type": "conflict", "status": "open", "sources": sources}
    page_edits.create_page(desk, "", f"Conflict — {finding.topic}", meta, body)
