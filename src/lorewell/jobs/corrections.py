"""Correcting one line of a page, with its citation, and keeping what it said under `## History`."""

import re
from collections.abc import Iterator

from lorewell import clock
from lorewell.index.analysis import Analyzer
from lorewell.jobs import page_edits
from lorewell.jobs.base_claims import Claim
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.model_text import MARKER, line
from lorewell.jobs.resting_claims import removal
from lorewell.notes.boilerplate import settled_spans
from lorewell.notes.claims import normalised
from lorewell.notes.encoding import clean
from lorewell.notes.marks import find_citations
from lorewell.notes.note import Note
from lorewell.sources.quotations import Checker, has_quotation

BLOCK_MARK = re.compile(r"\A(?:>\s*)*(?:(?:[-*+]|\d+[.)]|#+) +(?:\[.\] +)?)?")
_DAY = re.compile(r" \((\d{4}-\d\d-\d\d)\)")


def with_day(text: str, day: str) -> str:
    """Add to a line the day on which it was true, if that is known."""
    return f"{text} ({day})" if day else text


def current_part(note: Note) -> Note:
    """A note without the sections that record what is no longer claimed."""
    for start, end in reversed(settled_spans(note)):
        note = note.spliced(start, end, "")
    return note


def day_of_line(desk: Desk, path: str, quote: str) -> str:
    """The day that a page gives for these words, or "" if it gives none."""
    start, end = _span_of(desk, path, quote)
    found = _DAY.search(desk.saved(path).text, start, end)
    return found[1] if found else ""


def correct(desk: Desk, path: str, quote: str, text: str, day: str, why: str) -> None:
    """Put a text in place of a sentence, a list item or a table row."""
    _replace(desk, path, _span_of(desk, path, quote), text, day, why)


def correct_claim(desk: Desk, claim: Claim, quote: str, text: str, winner: Claim, why: str) -> None:
    """Put a text in place of the quoted words of a claim, with the footnotes that it is due."""
    path, words = claim.speaker.path, line(MARKER.sub("", BLOCK_MARK.sub("", quote)))
    if claim.text.count(words) == 1:  # the whole is rewritten, since its footnotes are at its end
        quote, text = claim.sentence.written, claim.text.replace(words, text)
    elif has_quotation(words, claim.text) and has_quotation(claim.text, words):
        quote = claim.sentence.written  # it was copied without its markup

    def span() -> tuple[int, int]:
        staged = claim.as_staged(desk) if quote == claim.sentence.written else None
        return _span_of(desk, path, quote, staged.sentence.line if staged else None)

    is_said = winner.section == claim.section and normalised(text) == normalised(winner.text)
    if is_said and quote == claim.sentence.written:  # the winner stands beside it already
        _replace(desk, path, span(), "", clock.today().isoformat(), why)
        return
    markers = _footnotes(desk, path, desk.saved(path).shown[slice(*span())], text, winner)
    cited = re.sub(r"\s*\|?\Z", lambda edge: markers + edge[0], text, count=1)
    _replace(desk, path, span(), cited, clock.today().isoformat(), why)


def _replace(desk: Desk, path: str, span: tuple[int, int], text: str, day: str, why: str) -> None:
    """The former words keep their markers under History, so no footnote is left dangling."""
    note = desk.saved(path)
    former = line(note.shown[slice(*span)])
    if text:
        page_edits.replace_span(desk, path, span, text)
    else:
        page_edits.save(desk, path, note.spliced(*removal(note, *span), ""))
    page_edits.add_text(desk, path, f"- {day}: this page said “{former}” {why}", "History")


def _footnotes(desk: Desk, path: str, former: str, text: str, winner: Claim) -> str:
    """The markers for a text that corrects the former words, so that it stays cited.

    It takes the winner's citations, and keeps those of its own that don't vouch for what was wrong.
    If that leaves a cited claim with none, a footnote names the winner's note.
    """
    wrong = _words(MARKER.sub("", former)) - _words(text)
    own = [marker.strip() for marker in MARKER.findall(former)]
    is_denied = not wrong  # words were only added, such as "not"
    outdated = {
        f"[^{citation.label}]"
        for citation in find_citations(desk.note(path))
        if is_denied or not citation.quote or wrong & _words(citation.quote)
    }
    markers = [marker for marker in own if marker not in outdated]
    markers += [_cite(desk, path, *evidence) for evidence in _evidence(desk, winner)]
    if own and not markers:
        elsewhere = winner.speaker.path != path
        where = page_edits.link(desk, winner.speaker.path) if elsewhere else "this page's History"
        markers.append(page_edits.add_footnote(desk, path, f"See {where}."))
    return "".join(dict.fromkeys(markers))


def _evidence(desk: Desk, claim: Claim) -> Iterator[tuple[str, str]]:
    """The sources that bear a claim out, each with its words."""
    if claim.speaker.kind == "source":
        yield claim.speaker.path, claim.text
    checker = Checker(desk.wiki.folder)
    for citation in claim.citations:
        source = desk.resolve(f"sources/{citation.alias}")
        if source and not checker.flags([], [citation]):
            yield source, citation.quote


def _cite(desk: Desk, path: str, source: str, quote: str) -> str:
    if quote:
        return page_edits.cite(desk, path, source, quote)
    return page_edits.add_footnote(desk, path, page_edits.link(desk, source))


def _words(text: str) -> set[str]:
    return {word for token in Analyzer().tokens(text) for word in token.words}


def _span_of(desk: Desk, path: str, quote: str, on_line: int | None = None) -> tuple[int, int]:
    """Where a quoted claim stands, without its bullet but with its footnotes and date."""
    note, quote = desk.saved(path), BLOCK_MARK.sub("", quote)
    outside = settled_spans(note)
    if on_line:
        starts = [*note.line_starts, len(note.text)]
        outside += [(0, starts[on_line - 1]), (starts[on_line], len(note.text))]
    start, end = page_edits.span_of(desk, path, quote, outside)
    if re.search(r"\n[ \t>]*(?:\n|[-*+|] |\d+[.)] )", clean(note.text[start:end])):
        raise Rejected(f"{quote[:200]!r} is several paragraphs, items or rows. Quote just one.")
    while mark := MARKER.match(note.text, end) or _DAY.match(note.text, end):
        end = mark.end()
    return start, end
