"""A page's sentences with their footnotes, and correcting one after its source has changed."""

import re
from collections.abc import Iterator

from lorewell.jobs import page_edits
from lorewell.jobs.desk import Desk
from lorewell.jobs.model_text import MARKER, line
from lorewell.notes import splice
from lorewell.notes.definitions import definitions
from lorewell.notes.encoding import clean
from lorewell.notes.links import prose_of
from lorewell.notes.marks import STUB_LINE, find_citations
from lorewell.notes.names import fold
from lorewell.notes.note import Note
from lorewell.notes.sentence_breaks import sentence_spans
from lorewell.notes.spans import Span
from lorewell.store.layout import alias_of

_BULLET = r"[ \t]*(?:[-*+]|\d+[.)]) +"
_NO_PROSE = (
    r"[ \t]*(?:[#>]|\[[^\]\n]*\]:|---|Description: |The captured text is in |\S+:: "
    rf"|{re.escape(STUB_LINE)})"
)
_BLOCK = re.compile(
    rf"^(?!{_NO_PROSE})(?:{_BULLET})?([^\n]*\S[^\n]*(?:\n(?!{_BULLET}|{_NO_PROSE}|\|)[^\n]*\S.*)*)",
    re.MULTILINE,
)
_SAYS_NOTHING = re.compile(r"(?:\[\[[^\]]*\]\]|\W)*+")


def claim_spans(page: Note) -> Iterator[Span]:
    """Where a page's sentences and table rows stand, each with its footnote markers."""
    prose = prose_of(page)
    for block in _BLOCK.finditer(prose, page.body_start):
        is_row = block[1].startswith("|")
        for first, last in (
            [(0, len(block[1]))] if is_row else sentence_spans(block[1], wrapped=True)
        ):
            sentence = block[1][first:last]
            if not _SAYS_NOTHING.fullmatch(sentence):
                start = block.start(1) + first
                yield start + len(sentence) - len(sentence.lstrip()), start + len(sentence.rstrip())


def claims_of(page: Note, source: str) -> Iterator[tuple[Span, str, list[str]]]:
    """Each sentence's place, its text without markers, and what it quotes from a source."""
    quotes = _quotations(page, source)
    for start, end in claim_spans(page):
        written = clean(page.text[start:end])
        own = [quotes[m.strip()] for m in MARKER.findall(written) if m.strip() in quotes]
        yield (start, end), line(MARKER.sub("", written)), own


def correct(desk: Desk, path: str, source: str, old: str, new: str, quote: str) -> None:
    """Replace a sentence with one that quotes the source, or with nothing, wherever it stands.

    One that also cites another source stays beside the new one, for `reconcile` to weigh.
    """
    ours = _quotations(desk.saved(path), source)
    if not any(text == old for _, text, _ in claims_of(desk.saved(path), source)):
        return
    cited = _with_marker(new, page_edits.cite(desk, path, source, quote)) if new else ""
    spans = [span for span, text, _ in claims_of(desk.saved(path), source) if text == old]
    for start, end in reversed(spans):
        written = clean(desk.saved(path).text[start:end])
        others = MARKER.sub(lambda marker: "" if marker[0].strip() in ours else marker[0], written)
        if MARKER.search(others) and not written.startswith("|"):
            page_edits.replace_span(desk, path, (start, end), f"{others} {cited}".rstrip())
        elif cited:
            page_edits.replace_span(desk, path, (start, end), cited)
        else:
            page_edits.save(desk, path, _without(desk.saved(path), start, end))
    page = _without_unused(desk.saved(path), list(ours))
    if page.get_text("summary") in (old, old.removesuffix(".")):
        page = splice.set_meta(page, "summary", new) if new else splice.remove_meta(page, "summary")
    page_edits.save(desk, path, page)


def _quotations(page: Note, source: str) -> dict[str, str]:
    citations = find_citations(page.cleaned())
    return {f"[^{c.label}]": c.quote for c in citations if fold(c.alias) == fold(alias_of(source))}


def _with_marker(text: str, marker: str) -> str:
    is_row = text.startswith("|") and text.endswith("|")
    return f"{text[:-1].rstrip()}{marker} |" if is_row else text + marker


def _without(page: Note, start: int, end: int) -> Note:
    """A page without some words, and without their line if nothing else is on it."""
    first = page.line_starts[page.line_at(start) - 1]
    rest = re.compile(r"[ \t]*(\r\n|[\r\n]|\Z)?").match(page.text, end)
    assert rest is not None
    if rest[1] is not None and re.fullmatch(rf"(?:{_BULLET})?\s*", page.text[first:start]):
        return page.spliced(first, rest.end(), "")
    if rest[1] is not None:
        return page.spliced(len(page.text[:start].rstrip(" ")), end, "")
    return page.spliced(start, rest.end(), "")


def _without_unused(page: Note, markers: list[str]) -> Note:
    for each in reversed(definitions(page)):
        marker = each.text.partition(":")[0].strip()
        if marker in markers and page.text.count(marker) == 1:
            page = _without(page, each.start, len(page.text[: each.end].rstrip()))
    return page
