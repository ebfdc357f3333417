"""How much of a cue's wording a passage has."""

import re
from array import array
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from lorewell.index.analysis import chunks_of
from lorewell.index.documents import HEAD_LINES, Stored
from lorewell.index.folding import fold_text
from lorewell.index.keywords import KeywordIndex
from lorewell.index.languages import is_english, languages_of
from lorewell.index.overlap import examine
from lorewell.index.query import ACRONYM, KeywordQuery, Word, parse_query
from lorewell.index.shard import rarity
from lorewell.recall.cue import IDLE_WORDS

# Word counts from a handful of pages say little, so they are blended with this many empty ones.
_PRIOR_PAGES = 30
_NO_HEAD = " \n" * HEAD_LINES
_CODE_NAME = re.compile(
    r"--[a-z][\w-]{2,}|\w*(?:[a-z][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z]_\w|[A-Za-z]{2}\.[A-Za-z]{2})[\w.]*\w"
)
_PROPER_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}\b")
_MOST_CODE_NAMES = 8
_STEM_CHARS = 5


@dataclass
class WordCounts:
    """How many notes of some bases have each word of a cue."""

    pages: int = 0
    counts: Counter[str] = field(default_factory=Counter)

    def __add__(self, other: "WordCounts") -> "WordCounts":
        return WordCounts(self.pages + other.pages, self.counts + other.counts)

    def weight(self, word: str) -> float:
        """A word's rarity, where 1 is that of a word that only one note has, or none."""
        size = self.pages + _PRIOR_PAGES
        return rarity(max(self.counts[word], 1), size) / rarity(1, size)


class Shared(NamedTuple):
    """The cue's words that a passage has, and their worth in rare words."""

    words: dict[str, float]
    pairs: float = 0.0  # of those that are neighbours in both

    @property
    def worth(self) -> float:
        return sum(self.words.values())


class Wording:
    """A cue's text, as one base's index reads it."""

    def __init__(self, keywords: KeywordIndex, text: str, elsewhere: WordCounts | None = None):
        self._analyzer = keywords.analyzer
        self.query: KeywordQuery = parse_query(keywords, text)
        idle = IDLE_WORDS - {word.lower() for word in ACRONYM.findall(text)}
        words = [word for word in self.query.words if word.text not in idle]
        self.counts = WordCounts(keywords.size, Counter({w.text: w.count for w in words}))
        pooled = self.counts + (elsewhere or WordCounts())
        self.weights = {word.text: pooled.weight(word.text) for word in words}
        # An identifier's parts count by themselves, so the whole is a bonus and no further demand.
        self.total = sum(self.weights[word.text] for word in words if not word.is_identifier)
        names = {fold_text(name) for name in _PROPER_NAME.findall(text)} & self.weights.keys()
        is_unknown = any(not pooled.counts[name] for name in names)
        self.has_unknown_name = is_unknown and is_english(text)  # German capitalises every noun
        plain = [word for word in words if not word.is_identifier]
        pairs = [
            (_side_by_side(first, second), min(self.weights[first.text], self.weights[second.text]))
            for first, second in pairwise(plain)
        ]
        self._subject = replace(self.query, words=words, pairs=pairs)

    def glance(self, text: str) -> float:
        """A quick guess at what a text shares with the cue, by the starts of its words."""
        folded = fold_text(text)
        return sum(weight for word, weight in self.weights.items() if word[:_STEM_CHARS] in folded)

    def shared_with(self, text: str, note: Stored | None = None) -> Shared:
        """The cue's words that a text has. With `note`, its title and frontmatter count too."""
        chunks = chunks_of([text])
        language = _language_of(chunks, note)
        head = _NO_HEAD if note is None else _head_of(note)
        terms = f"{head} {self._analyzer.terms(chunks[0], language)}"
        languages = note.languages if note else [language]
        found = examine(self._subject, Stored(terms, languages, array("I")))
        if found is None:
            return Shared({})
        words = {word: self.weights[word] * share for word, share in found.matched.items()}
        return Shared(words, found.pairs)


def code_names_in(text: str) -> list[str]:
    """The identifiers in a text, such as `max_retries`, `ctx.obj` and `--no-verify`."""
    return list(dict.fromkeys(_CODE_NAME.findall(text)))[:_MOST_CODE_NAMES]


def _side_by_side(first: Word, second: Word) -> dict[str, str]:
    return {name: f" {term} {second.terms[name]} " for name, term in first.terms.items()}


def _head_of(note: Stored) -> str:
    return "".join(f"{line}\n" for line in note.terms.split("\n", HEAD_LINES)[:HEAD_LINES])


def _language_of(chunks: list[list[str]], note: Stored | None) -> str:
    """A text's language, among those of its note, so that its stems agree with the title's."""
    if note and len(note.languages) == 1:
        return note.languages[0]
    language = languages_of(chunks, [])[0]
    return language if note is None or language in note.languages else note.languages[0]
