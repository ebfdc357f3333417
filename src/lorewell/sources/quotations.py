"""Checking, with no model, that a quotation is in its source, and finding where."""

import re
from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from heapq import nlargest
from itertools import accumulate, pairwise
from typing import NamedTuple

from lorewell.errors import LimitExceeded, LorewellError
from lorewell.notes.marks import Citation, Mark
from lorewell.notes.note import Note
from lorewell.notes.page_marks import MARGIN_MARK, PAGE_MARK
from lorewell.notes.provenance import is_retracted
from lorewell.notes.sentence_breaks import split_sentences
from lorewell.notes.spans import Span, joined
from lorewell.sources.formats.plain_text import escape_inline
from lorewell.sources.rewrites import Fold, Replace, Rewrite, Unwrap, rewritten, traced_back
from lorewell.store import ids
from lorewell.store.folder import Folder

# A PDF's running headers and footers, which a sentence passes over on its way to the next page.
_MARGIN = re.compile(rf"\A\s*{MARGIN_MARK.pattern}$", re.MULTILINE)
# A hyphen between letters may be one that a line end put there, so none of those count.
_HYPHEN = re.compile(r"[-\u2010\u2011](?<=[^\W\d].)\s*(?=[^\W\d])")
_MARKUP = re.compile(r"\]\((?:[^()\s]|\([^()\s]*\))*\)|\[\[[^\[\]|]*\||^[ \t]*>+", re.MULTILINE)
# The mark of a numbered note, and the backslash in `2\*3\*4` or `1\. `.
_FROM_A_READER = re.compile(r"\[\^(?:e?\d+|[ivxlcdm]+)\](?!\d)|(?<=\d)\\(?=[*.])")
_WITHIN_A_WORD = re.compile(r"[*_\u00ad\u200b\ufeff]|['’](?<=[^\W\d].)(?=[^\W\d])")
_BETWEEN_WORDS = re.compile(r"""[\s"'“”„‘’‚«»‹›`\[\]\\]+""")
_POWER = re.compile("[\u00b2\u00b3\u00b9\u2070-\u207b]+")
# What is struck out, and the mark of a note after a word's punctuation, where it can't be a power.
_PASSED_OVER = re.compile(
    r"~~(?=\S)(?:[^~\n]|~(?!~))++~~|(?<=[^\W\d][.,;:])(?:\[\d{1,3}\]|[⁰¹²³⁴-⁹])++"
)
# The text without what readers skip, and with its margins in place.
_OTHER_READINGS = (Replace(_PASSED_OVER, " "), Unwrap(MARGIN_MARK))
# A page may end in the middle of a hyphenated word.
_LAST_HYPHEN = Replace(re.compile(r"(?<=[^\W\d])-\s*\Z"))
_SPELLING = (
    Replace(_FROM_A_READER),
    Replace(re.compile(r"(?<=\d)\*(?=\d)"), "×"),
    Replace(_POWER, r"^\g<0>"),
    Replace(re.compile(r"\^\(([^()\s]*)\)"), r"^\1"),
    # Only after a digit does raising change what is said: m² is m2, but 10⁶ is not 106.
    Replace(re.compile(r"(?<!\d)\^"), " "),
    Fold(),
    Replace(_MARKUP),
    Replace(re.compile("[\u2012-\u2015\u2212]"), "-"),
    Replace(_WITHIN_A_WORD),
    Replace(_HYPHEN),
    # White space between digits separates two numbers, and so it leaves a trace.
    Replace(re.compile(r"(?<=\d)([.,]?)\s+(?=\d)"), "\\1 \0 "),
)
_ELLIPSIS = re.compile(r"\[?(?:\.\.\.|…)\]?")
_SPACED = "[0-9a-z\u00df-\u058f]"
_INSIDE = re.compile(rf".{_SPACED}\|{_SPACED}.|.\d\|[.,^×]\d|(?:\d[.,^×]|\D-)\|\d.")
_BETWEEN_QUOTATIONS = re.compile(r'["”](?:[,;]|,? and)? +["“]')
_NEAREST_CHARS = 300
_SHORTLIST = 2000
_Passage = tuple[int | None, str]  # with its page


@dataclass(frozen=True)
class Check:
    """The verdict on a citation. `page` is the PDF page of the quotation or of `nearest`."""

    label: str
    source: str
    quote: str
    line: int
    supported: bool
    page: int | None = None
    nearest: str | None = None
    problem: str | None = None

    def describe(self) -> str:
        """The problem in one line, with the nearest passage if there is one."""
        where = f" (page {self.page})" if self.page else ""
        nearest = f' The nearest passage{where} is: "{self.nearest}"' if self.nearest else ""
        return f"[^{self.label}] on line {self.line}: {self.problem}.{nearest}"


@dataclass(frozen=True)
class Place:
    """Where a quotation is in a text. An ellipsis or a page's end parts it into several spans."""

    page: int | None
    spans: list[Span]


class _Page(NamedTuple):
    number: int | None
    text: str
    start: int


class _Match(NamedTuple):
    """The parts of a quotation, as stretches of one reading's joined words."""

    reading: "_Text"
    parts: list[Span]

    @property
    def page(self) -> int | None:
        return self.reading.page_at(self.parts[0][0])


class _Passages:
    """A source's passages, with a quick search. Scoring all of a book's would take seconds."""

    def __init__(self, passages: list[_Passage]):
        self._passages = passages
        folded = [f"{text.casefold()}\n" for _, text in passages]
        self._ends = array("I", accumulate(map(len, folded)))
        self._joined = "".join(folded)

    def shortlist(self, quote: str) -> list[_Passage]:
        """The passages that hold the most of some samples of the quotation, the best first."""
        if len(self._passages) <= _SHORTLIST:
            return self._passages
        quote = quote.casefold()
        held: Counter[int] = Counter()
        for start in range(0, len(quote), len(quote) // 16 + 1):
            held.update(self._holding(quote[start : start + 5]))
        return [
            self._passages[at] for at in nlargest(_SHORTLIST, sorted(held), key=held.__getitem__)
        ]

    def _holding(self, sample: str) -> Iterator[int]:
        at = self._joined.find(sample)
        while at >= 0:
            number = bisect_right(self._ends, at)
            yield number
            at = self._joined.find(sample, self._ends[number])


class _Text:
    """A text as its words, joined. With `rewrites`, it is another reading of `original`."""

    def __init__(self, original: str, *rewrites: Rewrite):
        self._original, self._rewrites = original, rewrites
        self._pages = _pages_of(rewritten(original, rewrites))
        pages = [_words(_LAST_HYPHEN.apply(page.text)) for page in self._pages]
        words = [word for page in pages for word in page]
        self._starts = list(accumulate((sum(map(len, page)) for page in pages), initial=0))
        self._gaps = array("I", accumulate(map(len, words), initial=0))
        self._joined = "".join(words)

    def locate(self, quote: str) -> _Match | None:
        """Find a quotation. Parts around an ellipsis must come in order."""
        # What looks like a link in the quotation may be plain text, which a reader has escaped.
        for spelling in dict.fromkeys((quote, escape_inline(quote))):
            for reading in self._readings():
                if parts := reading.parts_of(spelling):
                    return _Match(reading, parts)
        return None

    def locate_cited(self, quote: str) -> list[_Match]:
        """Find what a footnote quotes, which may be several quotations: "one" and "another"."""
        if found := self.locate(quote):
            return [found]
        quotes = _BETWEEN_QUOTATIONS.split(quote)
        matches = list(filter(None, map(self.locate, quotes))) if len(quotes) > 1 else []
        return matches if len(matches) == len(quotes) else []

    def _readings(self) -> Iterator["_Text"]:
        yield self
        yield from self._other_readings

    @cached_property
    def _other_readings(self) -> list["_Text"]:
        text = self._original
        return [_Text(text, step) for step in _OTHER_READINGS if step.pattern.search(text)]

    def parts_of(self, quote: str) -> list[Span]:
        """Like `locate`, for just this spelling and this reading."""
        spelled = ("".join(_words(part)).strip(".,;:。") for part in _ELLIPSIS.split(quote))
        parts, end = list(filter(None, spelled)), 0
        for part in parts:
            at = self._joined.find(part, end)
            while at >= 0 and not self._is_whole(at, part):
                at = self._joined.find(part, at + 1)
            if at < 0:
                return []
            end = at + len(part)
        # Back from the last part, since the first words may also stand chapters earlier.
        spans = []
        for part in reversed(parts):
            at = self._joined.rfind(part, 0, end)
            while not self._is_whole(at, part):
                at = self._joined.rfind(part, 0, at + len(part) - 1)
            spans.append((at, at + len(part)))
            end = at
        return spans[::-1]

    def page_at(self, at: int) -> int | None:
        return self._pages[bisect_right(self._starts, at) - 1].number

    def in_original(self, parts: list[Span]) -> list[Span]:
        """The stretches of the original that some of the joined words came from, page by page."""
        spans = []
        steps = (_LAST_HYPHEN, *_SPELLING, Replace(_BETWEEN_WORDS))
        for page, (first, last) in zip(self._pages, pairwise(self._starts), strict=True):
            cut = ((max(start, first) - first, min(end, last) - first) for start, end in parts)
            if own := [(start, end) for start, end in cut if start < end]:
                traced = traced_back(own, page.text, steps)
                spans += [(page.start + start, page.start + end) for start, end in traced]
        return traced_back(joined(spans), self._original, self._rewrites)

    def _is_whole(self, at: int, part: str) -> bool:
        return not (self._splits(at) or self._splits(at + len(part)))

    def _splits(self, at: int) -> bool:
        """Whether a cut here falls inside a word or number: "unsafe" doesn't say "safe"."""
        if self._gaps[bisect_right(self._gaps, at) - 1] == at:
            return False
        before, after = self._joined[max(0, at - 2) : at], self._joined[at : at + 2]
        return bool(_INSIDE.fullmatch(f"{before:>2}|{after:<2}"))

    def nearest(self, quote: str) -> tuple[str | None, int | None]:
        """The passage most like the quotation, and its page, if any is like it at all."""
        wanted = _runs(quote)
        best: tuple[float, str | None, int | None] = (0.2, None, None)
        passages = self._with_pairs if len(quote) > 80 else self._single
        for page, passage in passages.shortlist(quote):
            runs = _runs(passage)
            score = len(wanted & runs) / (len(wanted) + 0.2 * len(runs - wanted) or 1)
            if score > best[0]:
                best = (score, passage, page)
        return best[1:]

    @cached_property
    def _single(self) -> _Passages:
        return self._passages(with_pairs=False)

    @cached_property
    def _with_pairs(self) -> _Passages:
        return self._passages(with_pairs=True)

    def _passages(self, with_pairs: bool) -> _Passages:
        passages: list[_Passage] = []
        for page, text, _ in self._pages:
            sentences = split_sentences(text, wrapped=True)
            pieces = [
                s[at : at + _NEAREST_CHARS] for s in sentences for at in range(0, len(s), 150)
            ]
            if with_pairs:
                pieces += map(" ".join, pairwise(sentences))
            passages += [(page, piece[: 2 * _NEAREST_CHARS]) for piece in pieces]
        return _Passages(passages)


class _Source(NamedTuple):
    path: str
    text: _Text
    is_retracted: bool


class Checker:
    """Checks citations. It reads each source once, so make a new one after a change."""

    def __init__(self, folder: Folder):
        self._folder = folder
        self.source = cache(self._read)

    def check(self, citation: Citation, *, with_nearest: bool = True) -> Check:
        """Whether the cited source exists and has the quotation."""
        label, alias, quote, line = citation
        about = (label, f"sources/{alias}", quote, line)
        source = self.source(alias)
        if source is None:
            return Check(*about, False, problem=f"there is no source {alias!r}")
        if not quote:
            return Check(*about, True)
        if found := source.text.locate_cited(quote):
            return Check(*about, True, found[0].page)
        nearest, page = source.text.nearest(quote) if with_nearest else (None, None)
        return Check(*about, False, page, nearest, f'"{quote[:200]}" is not in sources/{alias}')

    def flags(self, marks: list[Mark], citations: list[Citation]) -> tuple[str, ...]:
        """The warnings that go with a page wherever it is shown."""
        is_stale = any(mark.kind == "stale" for mark in marks)
        holds = all(self.check(citation, with_nearest=False).supported for citation in citations)
        is_disputed = any(mark.kind == "disputed" and self._exists(mark.subject) for mark in marks)
        flags = {"stale": is_stale, "unsupported": not holds, "disputed": is_disputed}
        return tuple(flag for flag, is_set in flags.items() if is_set)

    def _exists(self, note_id: str) -> bool:
        try:
            return ids.find_file(self._folder, note_id) is not None
        except LorewellError:
            return False

    def _read(self, alias: str) -> _Source | None:
        """The source with this alias, if there is one."""
        try:
            path = ids.find_source(self._folder, alias)
            data = self._folder.read(path) if path else None
        except (LorewellError, OSError):
            return None
        return None if path is None or data is None else _Source(path, *_read_source(data))


def has_quotation(text: str, quote: str) -> bool:
    """Whether a text has a quotation. As for a source, case, spacing and markup don't count."""
    return _prepared(text).locate(quote) is not None


def page_of_quotation(text: str, quote: str) -> int | None:
    """The first page on which a quotation starts, if the text has pages and the quotation."""
    found = _prepared(text).locate(quote)
    return found.page if found else None


def place_of_citation(text: str, quote: str) -> Place | None:
    """Where a source's text has what a footnote quotes. It is None just if `Checker` rejects it."""
    matches = _prepared(text).locate_cited(quote)
    spans = [span for match in matches for span in match.reading.in_original(match.parts)]
    return Place(matches[0].page, joined(spans)) if matches else None


def nearest_passage(text: str, quote: str) -> str | None:
    """The passage of a text that is most like a quotation, if any is like it at all."""
    return _prepared(text).nearest(quote)[0]


_prepared = lru_cache(maxsize=16)(_Text)


@lru_cache(maxsize=16)
def _read_source(data: bytes) -> tuple[_Text, bool]:
    """A source's text, and whether it is retracted."""
    note = Note.from_bytes(data)
    try:
        return _prepared(note.body), is_retracted(note)
    except LimitExceeded:  # frontmatter that is too large to read leaves the text as good
        return _prepared(note.body), False


def _pages_of(body: str) -> list[_Page]:
    """What precedes the first page, each page without its margin, and then the margins."""
    marks = list(PAGE_MARK.finditer(body))
    ends = [*(mark.start() for mark in marks), len(body)]
    pages, margins = [_Page(None, body[: ends[0]], 0)], []
    for mark, end in zip(marks, ends[1:], strict=True):
        number, start = int(mark[1]), mark.end()
        if margin := _MARGIN.match(body[start:end]):
            margins.append(_Page(number, margin[1], start + margin.start(1)))
            start += margin.end()
        pages.append(_Page(number, body[start:end], start))
    return pages + margins


def _words(text: str) -> list[str]:
    return _BETWEEN_WORDS.split(rewritten(text, _SPELLING))


def _runs(text: str) -> set[str]:
    text = text.casefold()
    return {text[at : at + 3] for at in range(len(text) - 2)}
