"""Showing what a new version of a source has changed, and the claims that may be outdated by it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from lorewell.capture.coverage import Change
from lorewell.jobs import page_edits
from lorewell.jobs.bearing import nearest
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.model_text import MARKER, line
from lorewell.jobs.page_claims import claim_spans, claims_of
from lorewell.jobs.question_size import parts_of, size_of
from lorewell.jobs.source_facts import SourceFacts
from lorewell.notes.marks import STALE_LINE, find_citations
from lorewell.sources.contents import Contents
from lorewell.sources.quotations import has_quotation
from lorewell.sources.versions import words_of
from lorewell.store.layout import alias_of
from lorewell.wiki.dependants import dependants

_CONTEXT_WORDS = 12
_CONTEXT_CHARS = 90
_SENTENCE_BYTES = 280


class Held(NamedTuple):
    """A claim, the notes that make it, and what they quote for it."""

    text: str
    paths: list[str]
    quotes: list[str]


def show_changes(contents: Contents, body: str, changes: Sequence[Change]) -> str:
    """The changes in the manner of a diff, each with its place and the words that lead up to it."""
    shown = []
    for change in changes:
        start, end = change.new
        place = ", ".join(
            filter(None, [contents.pages_at(change.new), contents.headings_at(start)])
        )
        before = words_of(body[max(0, start - 400) : start]).split()[-_CONTEXT_WORDS:]
        lines = [f"@@ {place[-150:]}".rstrip()]
        if before:
            lines.append(f"After: …{' '.join(before)[-_CONTEXT_CHARS:]}")
        if change.removed:
            lines.append(f"Removed: {change.removed.strip()}")
        if start < end:
            lines.append(f"Added: {body[start:end].strip()}")
        shown.append("\n".join(lines))
    return "\n\n".join(shown)


def claims_at_stake(
    desk: Desk, source: str, summary: str | None, changes: Sequence[Change], room: int
) -> list[Held]:
    """The claims that quote what was removed, then those that are like what has changed.

    Any room left goes to those that quote nothing, since no check can find them outdated.
    """
    body, claims = desk.note(source).body, _resting_on(desk, source)
    removed = "\n\0\n".join(change.removed for change in changes)
    texts = [text for c in changes for text in (c.removed, body[slice(*c.new)]) if text]
    pieces = [text[start:end] for text in texts for start, end in parts_of(text, _SENTENCE_BYTES)]
    quoting = [c for c in claims if any(q and has_quotation(removed, q) for q in c.quotes)]
    alike = [claims[number] for number in nearest([claim.text for claim in claims], pieces)]
    broken = [c for c in claims if any(q and not has_quotation(body, q) for q in c.quotes)]
    unquoted = [c for c in claims if not any(c.quotes) and summary not in c.paths]
    chosen = []
    for claim in {claim.text: claim for claim in [*quoting, *alike, *broken, *unquoted]}.values():
        if (needed := size_of(describe(desk, claim)) + 5) <= room:
            chosen.append(claim)
            room -= needed
    return chosen


def describe(desk: Desk, claim: Held) -> str:
    """A claim on one line, with the pages that make it and its first quotation."""
    pages = [path for path in claim.paths if desk.layout.kind_of(path) == "page"]
    where = ", ".join(map(desk.id_of, pages[:3])) or "a fact"
    quoting = next((f', quoting "{quote[:120]}"' for quote in claim.quotes if quote), "")
    return f"{claim.text} (in {where}{quoting})"


def clear_stale_markers(
    desk: Desk, source: str, summary: str | None, check_powers: Callable[[], None]
) -> tuple[int, int]:
    """Unmark the notes whose every claim has a quotation that holds. Counts those, and the rest.

    Prose with no footnote may rest on the old text in a way that no question has shown.
    """
    stale = [path for path in _citing(desk, source) if STALE_LINE.search(desk.note(path).text)]
    body, unmarked, left = desk.note(source).body, 0, 0
    # A fact with several sources keeps no quotation of each, but a page with the claim does.
    claims = _resting_on(desk, source) if stale else []
    quoted_for = {path: [q for q in claim.quotes if q] for claim in claims for path in claim.paths}
    for path in stale:
        note = desk.saved(path)
        cleared = page_edits.without_stale_marker(note, source)
        if cleared.text == note.text:
            continue
        if desk.layout.kind_of(path) == "fact":
            quotes = quoted_for[path]
            is_sound = bool(quotes) and all(has_quotation(body, quote) for quote in quotes)
        else:
            page = note.cleaned()
            quotes = [c.quote for c in find_citations(page) if c.alias == alias_of(source)]
            sentences = (line(page.text[start:end]) for start, end in claim_spans(page))
            is_cited = all(MARKER.search(each) or each == page.topic for each in sentences)
            holds = all(quote and has_quotation(body, quote) for quote in quotes)
            is_sound = holds and (is_cited or path == summary)
        if is_sound:
            with suppress(Rejected), desk.all_or_nothing():
                desk.transaction.write(path, cleared.form.encode_or_widen(cleared.text))
                check_powers()
                unmarked += 1
                continue
        left += 1
    return unmarked, left


def _citing(desk: Desk, source: str) -> list[str]:
    stored = (entry.path for entry in dependants(desk.wiki, desk.catalog, source))
    return [path for path in stored if desk.exists(path)]


def _resting_on(desk: Desk, source: str) -> list[Held]:
    """The claims of the notes that cite a source. One that several make is given once."""
    found: dict[str, Held] = {}
    for path, text, quotes in _claims(desk, source):
        held = found.setdefault(text, Held(text, [], []))
        held.quotes.extend(quotes)
        if path not in held.paths:
            held.paths.append(path)
    return list(found.values())


def _claims(desk: Desk, source: str) -> Iterator[tuple[str, str, list[str]]]:
    facts = SourceFacts(desk, source)
    for path in _citing(desk, source):
        if desk.layout.kind_of(path) == "fact":
            yield path, line(desk.staging.fact(path).text), [facts.quotation_of(path)]
            continue
        page = desk.saved(path)
        for span, text, quotes in claims_of(page, source):
            if quotes or not MARKER.search(page.text, *span):  # the rest come from elsewhere
                yield path, text, quotes
