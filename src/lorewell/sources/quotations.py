"""Checking, with no model, that a quotation is in its source."""

import re
import unicodedata
from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from heapq import nlargest
from itertools import accumulate, pairwise

from lorewell.errors import LorewellError
from lorewell.notes.marks import Citation, Mark
from lorewell.notes.note import Note
from lorewell.notes.page_marks import MARGIN_MARK, PAGE_MARK
from lorewell.notes.sentence_breaks import split_sentences
from lorewell.sources.formats.plain_text import escape_inline
from lorewell.store import ids
from lorewell.store.folder import Folder

# A PDF's running headers and footers, which a sentence passes over on its way to the next page.
_MARGIN_LINE = MARGIN_MARK.pattern
_MARGIN = re.compile(rf"\A\s*{_MARGIN_LINE}$", re.MULTILINE)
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
    def __init__(self, body: str):
        self._body = body
        first, *rest = PAGE_MARK.split(body)
        numbered = list(zip(map(int, rest[::2]), rest[1::2], strict=True))
        self.pages: list[_Passage] = [(None, first)]
        self.pages += [(page, _MARGIN.sub("", text)) for page, text in numbered]
        self.pages += [(page, m[1]) for page, text in numbered if (m := _MARGIN.match(text))]
        # A page may end in the middle of a hyphenated word.
        pages = [_words(re.sub(r"(?<=[^\W\d])-\s*\Z", "", text)) for _, text in self.pages]
        words = [word for page in pages for word in page]
        self._ends = list(accumulate(sum(map(len, page)) for page in pages))
        self._gaps = array("I", accumulate(map(len, words), initial=0))
        self._joined = "".join(words)

    def locate(self, quote: str) -> _Passage | None:
        """The page on which a quotation starts. Parts around an ellipsis must come in order."""
        # What looks like a link in the quotation may be plain text, which a reader has escaped.
        for spelling in dict.fromkeys((quote, escape_inline(quote))):
            for text in self._readings():
                if found := text.page_with(spelling):
                    return found
        return None

    def _readings(self) -> Iterator["_Text"]:
        """The text as it is, then without what readers skip, then with its margins in place."""
        yield self
        yield from self._other_readings

    @cached_property
    def _other_readings(self) -> list["_Text"]:
        bodies = _PASSED_OVER.sub(" ", self._body), re.sub(_MARGIN_LINE, r"\1", self._body)
        return [_Text(body) for body in bodies if body != self._body]

    def page_with(self, quote: str) -> _Passage | None:
        """Like `locate`, for just this spelling and this reading."""
        parts = ("".join(_words(part)).strip(".,;:。") for part in _ELLIPSIS.split(quote))
        start, position = None, 0
        for part in filter(None, parts):
            at = self._joined.find(part, position)
            while at >= 0 and (self._splits(at) or self._splits(at + len(part))):
                at = self._joined.find(part, at + 1)
            if at < 0:
                return None
            if start is None:
                start = at
            position = at + len(part)
        return None if start is None else self.pages[bisect_right(self._ends, start)]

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
        for page, text in self.pages:
            sentences = split_sentences(text, wrapped=True)
            pieces = [
                s[at : at + _NEAREST_CHARS] for s in sentences for at in range(0, len(s), 150)
            ]
            if with_pairs:
                pieces += map(" ".join, pairwise(sentences))
            passages += [(page, piece[: 2 * _NEAREST_CHARS]) for piece in pieces]
        return _Passages(passages)


class Checker:
    """Checks citations. It reads each source once, so make a new one after a change."""

    def __init__(self, folder: Folder):
        self._folder = folder
        self._text = cache(self._read)

    def check(self, citation: Citation, *, with_nearest: bool = True) -> Check:
        """Whether the cited source exists and has the quotation."""
        label, alias, quote, line = citation
        about = (label, f"sources/{alias}", quote, line)
        text = self._text(alias)
        if text is None:
            return Check(*about, False, problem=f"there is no source {alias!r}")
        if not quote:
            return Check(*about, True)
        found = text.locate(quote)
        # The footnote may hold several quotations: "one" and "another".
        if found is None and len(parts := _BETWEEN_QUOTATIONS.split(quote)) > 1:
            pages = list(map(text.locate, parts))
            found = pages[0] if all(pages) else None
        if found:
            return Check(*about, True, found[0])
        nearest, page = text.nearest(quote) if with_nearest else (None, None)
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

    def _read(self, alias: str) -> _Text | None:
        try:
            path = ids.find_source(self._folder, alias)
            data = self._folder.read(path) if path else None
        except (LorewellError, OSError):
            return None
        return None if data is None else _text_of(data)


def has_quotation(text: str, quote: str) -> bool:
    """Whether a text has a quotation. As for a source, case, spacing and markup don't count."""
    return _prepared(text).locate(quote) is not None


def page_of_quotation(text: str, quote: str) -> int | None:
    """The first page on which a quotation starts, if the text has pages and the quotation."""
    found = _prepared(text).locate(quote)
    return found[0] if found else None


_prepared = lru_cache(maxsize=16)(_Text)


@lru_cache(maxsize=16)
def _text_of(data: bytes) -> _Text:
    return _Text(Note.from_bytes(data).body)


def _words(text: str) -> list[str]:
    text = _FROM_A_READER.sub("", text)
    text = _POWER.sub(r"^\g<0>", re.sub(r"(?<=\d)\*(?=\d)", "×", text))
    # Only after a digit does raising change what is said: m² is m2, but 10⁶ is not 106.
    text = re.sub(r"(?<!\d)\^", " ", re.sub(r"\^\(([^()\s]*)\)", r"^\1", text))
    text = _MARKUP.sub("", unicodedata.normalize("NFKC", text).casefold())
    text = _WITHIN_A_WORD.sub("", re.sub("[\u2012-\u2015\u2212]", "-", text))
    # White space between digits separates two numbers, and so it leaves a trace.
    text = re.sub(r"(?<=\d)([.,]?)\s+(?=\d)", "\\1 \0 ", _HYPHEN.sub("", text))
    return _BETWEEN_WORDS.split(text)


def _runs(text: str) -> set[str]:
    text = text.casefold()
    return {text[at : at + 3] for at in range(len(text) - 2)}
