"""The notes that a text names: by title, alias or entity, or by a first name or a surname.

No dictionary says which words are names. The base does, by how it writes them.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from lorewell.index.catalog import Catalog
from lorewell.index.folding import fold_text
from lorewell.index.keywords import KeywordIndex
from lorewell.index.languages import ENGLISH, votes
from lorewell.index.recall_labels import (
    LONGEST_NAME,
    NAME,
    NAME_PART,
    NAME_WORD,
    is_unspaced,
    name_key,
)
from lorewell.index.records import Entry
from lorewell.index.shard import TERMS
from lorewell.notes.dates import month_names, weekday_names
from lorewell.recall.cue import IDLE_WORDS

_FORMS_OF_ADDRESS = {"mr", "mrs", "ms", "dr", "prof", "professor", "herr", "frau"}
_ARTICLES = {"a", "an"}
_HAS_HUMPS = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]|[A-Za-z]\d")
_HEADING = re.compile(r"^#.*", re.MULTILINE)
_NOTES_SAMPLED = 6
_SAMPLE_CHARS = 20_000
_MOST_NAMESAKES = 3
_MOST_BEARERS = 200
_SHORTEST_UNSPACED_BYTES = 6


@dataclass
class Names:
    """The names in a text, as it writes them."""

    named: dict[str, set[int]] = field(default_factory=dict)  # with their notes' catalog rows
    ambiguous: list[str] = field(default_factory=list)  # several pages bear it
    strangers: list[str] = field(default_factory=list)  # it shares only a half with a note's name


@dataclass(frozen=True)
class _Word:
    written: str
    folded: str
    start: int
    end: int
    opens_sentence: bool

    @property
    def is_capitalised(self) -> bool:
        """Whether it has a capital that its place in the sentence doesn't explain."""
        return self.written[0].isupper() and not self.opens_sentence and len(self.written) > 1


class NameFinder:
    def __init__(self, catalog: Catalog, keywords: KeywordIndex, text: str, earlier: str = ""):
        self._catalog = catalog
        self._keywords = keywords
        self._text = text
        self._earlier = f" {' '.join(NAME_WORD.findall(fold_text(earlier)))} "
        self._words = _words_of(text)
        languages = votes(text.split())
        self._english_words = languages[ENGLISH]
        self._is_english = self._english_words >= max(languages.values(), default=0)
        self._keys = {
            (first, last): " ".join(word.folded for word in self._words[first:last])
            for first in range(len(self._words))
            for last in range(first + 1, min(first + LONGEST_NAME, len(self._words)) + 1)
        }
        self._whole = _by_value(catalog.labelled(NAME, set(self._keys.values())))
        self._parts = _by_value(catalog.labelled(NAME_PART, set(self._keys.values())))

    def find(self) -> Names:
        """The names in the text. The longest go first, and use up their words."""
        names, used = Names(), set[int]()
        for first, last in sorted(self._keys, key=lambda span: (span[0] - span[1], span[0])):
            key = self._keys[first, last]
            is_known = key in self._whole or key in self._parts
            is_free = used.isdisjoint(range(first, last))
            if is_known and is_free and (rows := self._weigh(first, last, names)):
                names.named[self._written(first, last)] = rows
                used.update(range(first, last))
        return names

    def _weigh(self, first: int, last: int, names: Names) -> set[int]:
        """The rows that these words surely name. Lesser findings go into `names`."""
        key = self._keys[first, last]
        whole, by_part = self._whole.get(key, set()), self._parts.get(key, set())
        if by_part and (other_half := self._other_half(first)):
            names.strangers.append(f"{self._written(first, last)} {other_half}")
            return set()
        entries = [
            entry
            for entry in self._catalog.entries_by_row([*whole, *by_part][:_MOST_BEARERS]).values()
            # Nearly any word is a part of some title, such as "Import notes".
            if entry.row in whole or entry.kind == "fact" or _may_be_a_full_name(entry.title)
        ]
        if not entries or not self._is_a_name(first, last, entries, is_whole=bool(whole)):
            return set()
        facts = {entry.row for entry in entries if entry.kind == "fact"}
        pages = [entry for entry in entries if entry.kind != "fact"]
        meant = self._meant(pages, key, whole)
        if pages and not meant:
            names.ambiguous.append(self._written(first, last))
            return set()
        return meant | facts

    def _meant(self, pages: list[Entry], key: str, whole: set[int]) -> set[int]:
        """Of several pages with one name, that which was just spoken of, or bears it whole."""
        spoken_of = [page for page in pages if f" {name_key(page.title)} " in self._earlier]
        titled = [page for page in pages if name_key(page.title) == key]
        aliased = [page for page in pages if page.row in whole]
        most = _MOST_NAMESAKES if " " in key else 1
        groups = (pages, titled, spoken_of, aliased)
        return {page.row for page in next((g for g in groups if 0 < len(g) <= most), [])}

    def _is_a_name(self, first: int, last: int, entries: list[Entry], *, is_whole: bool) -> bool:
        words, written = self._words[first:last], self._written(first, last)
        subject = [word for word in words if word.folded not in IDLE_WORDS]
        if is_whole and len(words) == len(self._words):
            return bool(subject) or written[0].isupper()
        if is_unspaced(words[0].folded):  # each letter is a word here, and none has a case
            return len(words) > 1 and len(written.encode()) >= _SHORTEST_UNSPACED_BYTES
        if len(words) > 1:
            is_code = " " not in written
            return len(subject) > 1 or is_code or all(word.is_capitalised for word in words)
        word = words[0]
        if _is_month_or_weekday(word) or word.folded.isdigit():
            return False
        if _HAS_HUMPS.search(written) or (word.is_capitalised and is_whole):
            return True
        before = self._words[first - 1].folded if first else ""
        follows_article = before in _ARTICLES and self._english_words > 1
        if not word.is_capitalised and (not subject or follows_article):
            return False
        return self._is_written_as_a_name(word, entries)

    def _is_written_as_a_name(self, word: _Word, entries: list[Entry]) -> bool:
        """Whether the base gives the word a capital wherever it uses it."""
        stem = self._keywords.analyzer.stems.term(word.folded, ENGLISH)
        others = self._keywords.search({(TERMS, stem): 1}, _NOTES_SAMPLED)
        own = [entry.row for entry in entries[:_NOTES_SAMPLED]]
        prose = {row: self._prose(row) for row in {*own, *(scored.row for scored in others)}}
        root = re.escape(stem if word.folded.startswith(stem) else word.folded)
        # Not within a path, a link or an identifier, where names lose their capitals too.
        in_lower_case = re.compile(rf"{root}(?<![\w/.@\[-]{root})[a-z]{{0,3}}(?![\w/@-]|\.\w)")
        is_ordinary = any(in_lower_case.search(text) for text in prose.values())
        if any(entry.kind == "fact" for entry in entries):
            # Its writer called it an entity, and a name such as `ruff` never has a capital.
            declared = [self._catalog.content(row).other_values.split() for row in own]
            return not is_ordinary or any(word.folded in values for values in declared)
        if is_ordinary:
            return False
        return word.is_capitalised or any(
            _has_a_proper_name(e, prose.get(e.row, "")) for e in entries
        )

    def _prose(self, row: int) -> str:
        content = self._catalog.content(row)
        return _HEADING.sub(" ", content.text[content.body_start :][:_SAMPLE_CHARS])

    def _other_half(self, position: int) -> str:
        """The neighbour that makes this word half of a full name, which no note has."""
        word = self._words[position]
        if not (self._is_english and word.written[0].isupper()):  # German capitalises every noun
            return ""
        for other in self._words[max(position - 1, 0) : position + 2]:
            gap = self._text[min(word.end, other.end) : max(word.start, other.start)]
            is_known = other.folded in self._whole or other.folded in self._parts
            is_plain = other.folded in IDLE_WORDS | _FORMS_OF_ADDRESS or other.written.isupper()
            is_odd = other.is_capitalised and not (is_known or is_plain)
            if gap == " " and is_odd and not _is_month_or_weekday(other):
                return other.written
        return ""

    def _written(self, first: int, last: int) -> str:
        return self._text[self._words[first].start : self._words[last - 1].end]


def _is_month_or_weekday(word: _Word) -> bool:
    return word.folded.title() in (*month_names(), *weekday_names())


def _may_be_a_full_name(title: str) -> bool:
    """Whether a title's first and last words both have a capital, or neither has."""
    words = title.split() or [""]
    return words[0][:1].isupper() == words[-1][:1].isupper()


def _has_a_proper_name(page: Entry, prose: str) -> bool:
    """Whether its title has capitals, and it has a type or its text uses a word of that title."""
    words = page.title.split() or [""]
    has_capitals = words[0][:1].isupper() and words[-1][:1].isupper()
    return has_capitals and (bool(page.type) or any(word in prose for word in words))


def _words_of(text: str) -> list[_Word]:
    words, end = [], 0
    for match in NAME_WORD.finditer(text):
        opens_sentence = end == 0 or bool(re.search(r"[.!?:]\s|\n", text[end : match.start()]))
        words.append(_Word(match[0], fold_text(match[0]), *match.span(), opens_sentence))
        end = match.end()
    return words


def _by_value(labels: list[tuple[int, str]]) -> dict[str, set[int]]:
    rows = defaultdict(set)
    for row, value in labels:
        rows[value].add(row)
    return dict(rows)
