"""Citations as chips, each with its footnote's number and the checker's verdict."""

import html
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from urllib.parse import quote, urlencode

from lorewell.notes.links import prose_of
from lorewell.notes.marks import Citation, find_citations
from lorewell.notes.note import Note, shortened
from lorewell.sources.quotations import Checker
from lorewell.wiki.wiki import Wiki

_REFERENCE = re.compile(r'<sup class="footnote-reference"><a href="#([^"]*)"[^<>]*>(\d+)</a></sup>')
_DEFINITION = re.compile(r' id="fn-([^"]*)"><sup class="footnote-definition-label">(\d+)</sup>')
_BEFORE_BRACKETS = re.compile(r"\[\^([^\[\]\s]+)\](?=\()")
_TITLE_CHARS = 400
# A chip repeats its quotation, so a page of nothing but marks could grow a thousandfold.
_MOST_CHARS = 20_000_000


def marks_kept_apart(note: Note) -> Iterator[tuple[int, int, str]]:
    """Edits to the markdown, so that a citation before brackets, `[^1](sic)`, isn't a link."""
    labels = {citation.label for citation in find_citations(note)}
    for mark in _BEFORE_BRACKETS.finditer(prose_of(note)) if labels else ():
        if mark[1] in labels:
            yield *mark.span(), f"{mark[0]}\u2060"


def with_chips(
    cleaned: str, wiki: Wiki, note: Note, checker: Checker, address_of: Callable[[str], str]
) -> str:
    """Put a chip for each of a footnote's citations in place of its mark in a note's HTML.

    A chip's class is `holds`, `fails`, `retracted` or `unquoted`. The HTML is already sanitised,
    and the sanitiser drops those classes, so a page can't give itself a verdict. The address has
    the `quote`, and `held` if the source has it now.
    """
    cited = defaultdict(list)
    for citation in find_citations(note):
        cited[citation.label.casefold()].append(citation)
    if not cited:
        return cleaned
    room = _MOST_CHARS
    numbers = {_label(written): number for written, number in _DEFINITION.findall(cleaned)}

    @cache
    def chips_of(label: str, number: str) -> str:
        return "".join(_chip(each, number, wiki, checker, address_of) for each in cited[label])

    def in_place_of(mark: re.Match[str]) -> str:
        nonlocal room
        label = _label(mark[1])
        chips = chips_of(label, numbers.get(label, mark[2]))
        room -= len(chips)
        return chips if chips and room > 0 else mark[0]

    return _REFERENCE.sub(in_place_of, cleaned)


def _chip(
    citation: Citation, number: str, wiki: Wiki, checker: Checker, address_of: Callable[[str], str]
) -> str:
    check, source = checker.check(citation, with_nearest=False), checker.source(citation.alias)
    name = wiki.layout.id_of(source.path) if source else check.source
    if not source:
        verdict, words = "fails", f"There is no source {name}"
    elif not check.supported:
        verdict, words = "fails", f"Not in {name}"
    elif not check.quote:
        verdict, words = "unquoted", f"Cites {name} without a quotation"
    else:
        verdict, words = "holds", f"Found in {name}"
        words += f", page {check.page}" if check.page else ""
    if source and source.is_retracted:
        verdict = "retracted" if check.supported else verdict
        words += " (retracted)"
    query = {"quote": check.quote} | ({"held": "1"} if check.quote and check.supported else {})
    title = f"{words}: “{shortened(check.quote, _TITLE_CHARS)}”" if check.quote else words
    attributes = {
        "class": f"chip {verdict}",
        "href": f"{address_of(name)}?{urlencode(query, quote_via=quote)}",
        "title": title,
        "aria-label": f"Citation {number}: {words}",
    }
    written = "".join(f' {key}="{html.escape(value)}"' for key, value in attributes.items())
    return f"\u2060<a{written}>{number}</a>"  # the joiner keeps it on its word's line


def _label(written: str) -> str:
    return html.unescape(written).casefold()
