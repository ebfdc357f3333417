"""What a note names as its grounds, and what it records of the retraction of one of them."""

import hashlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from lorewell.notes.links import Link, Style, find_links
from lorewell.notes.marks import STALE_LINE, Citation
from lorewell.notes.note import Note
from lorewell.notes.statement import read_statement, ref_target

TRAIL = "rests_on_retracted"
"""The key that keeps an indirect way to a retracted source, in case the note between changes."""
KEPT = "despite_retraction"
"""The key that lists the retracted sources against which a note has been checked."""

_DRAWN_FROM_OTHERS = ("analysis", "synthesis", "answer")
_FOOTNOTE_START = re.compile(r" {0,3}\[\^[^\]\s]+\]:")
_FOOTNOTES = re.compile(r"^ {0,3}\[\^[^\]\s]+\]:.*(?:\n(?: {2,}|\t)\S.*)*|\[\^[^\]\s]+\]", re.M)
_QUOTATION = re.compile(r"""[^\[\]()\n]*(?:\]\]|\)):? *["“„«「](.+)["”“»」]""")
_RELATED = ("related", "see also")
_WAY = re.compile(r"(.+?) through (.+?)(?: \(([0-9a-f]{8})\))?")
_CHECKED = re.compile(r"(.+?)(?: \(((?:[0-9a-f]{8} ?)*)\))?")


class Mention(NamedTuple):
    """A place where a note names another. Between pages, only evidence makes one rest on one."""

    style: Style
    target: str
    is_evidence: bool
    start: int | None = None  # in the body; None for an entry of `sources:` or `refs:`
    quote: str = ""


class Way(NamedTuple):
    """An entry of the trail. It is dormant while the note `through` has this `fingerprint`."""

    source: str
    through: str
    fingerprint: str

    def written(self) -> str:
        way = f"{self.source} through {self.through}"
        return f"{way} ({self.fingerprint})" if self.fingerprint else way


def mentions_in(note: Note, *, is_fact: bool) -> list[Mention]:
    """A cleaned note's links, and the entries of its `sources:` or `refs:`."""
    listed = [Mention("wiki", name, True) for name in listed_grounds(note, is_fact=is_fact)]
    links = [link for link in find_links(note) if not link.is_echo]
    # A fact's frontmatter also links to the facts that it disputes or replaces.
    links = [link for link in links if link.start >= note.body_start or not is_fact]
    return [*listed, *_linked(note, links)]


def listed_grounds(note: Note, *, is_fact: bool) -> list[str]:
    """The names under a fact's `refs:`, or a page's `sources:`."""
    if is_fact:
        return [ground_name(ref) for ref in read_statement(note).refs]
    listed = note.get("sources")
    records = (
        [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    )
    return list(
        map(ground_name, [*note.get_list("sources", "trajectories", "source_id"), *records])
    )


def ground_name(item: object) -> str:
    """The id or the address in an entry of `sources:` or `refs:`."""
    name = str(item.get("resource") or item.get("id") if isinstance(item, dict) else item)
    return ref_target(name) or name


def is_drawn_from_others(note: Note) -> bool:
    """Whether a page is an answer or a synthesis, which rests on all that it links to."""
    return any(note.get_text(key).lower() in _DRAWN_FROM_OTHERS for key in ("type", "category"))


def fingerprint(note: Note) -> str:
    """Stands for what a note says, whatever it cites for that."""
    return _digest(own_words(note))


def own_words(note: Note) -> str:
    """A note's body without its footnotes and stale markers."""
    return _FOOTNOTES.sub("", STALE_LINE.sub("", note.body))


def trail_of(note: Note) -> list[Way]:
    matches = filter(None, map(_WAY.fullmatch, note.get_list(TRAIL)))
    return [Way(match[1], match[2], match[3] or "") for match in matches]


def kept_entry(source: str, citations: list[Citation]) -> str:
    """An entry that covers these citations of a source, and none that is added later."""
    return (
        f"{source} ({' '.join(sorted({_digest(each.quote) for each in citations}))})".removesuffix(
            " ()"
        )
    )


def kept_source(entry: str) -> str:
    """The source that an entry of `despite_retraction:` names."""
    match = _CHECKED.fullmatch(entry)
    return ground_name(match[1] if match else entry)


def covers(entry: str, citations: list[Citation]) -> bool:
    """Whether an entry covers a note's citations of its source. A bare name covers any."""
    match = _CHECKED.fullmatch(entry)
    checked = match[2] if match else None
    return not checked or all(_digest(each.quote) in checked for each in citations)


def _linked(note: Note, links: list[Link]) -> Iterator[Mention]:
    is_drawn = is_drawn_from_others(note)
    for link in links:
        line_start = note.text.rfind("\n", 0, link.start) + 1
        quotation = _QUOTATION.match(note.text, link.end)
        is_evidence = bool(quotation or _FOOTNOTE_START.match(note.text, line_start))
        if is_drawn and not is_evidence:
            above = (h.text for h in reversed(note.outline.headings) if h.start < link.start)
            is_evidence = next(above, "").lower() not in _RELATED
        start = link.start if link.start >= note.body_start else None
        yield Mention(
            link.style, link.target, is_evidence, start, quotation[1] if quotation else ""
        )


def _digest(text: str) -> str:
    return hashlib.sha256("".join(text.split()).encode(errors="replace")).hexdigest()[:8]
