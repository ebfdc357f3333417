"""Finding the terms that several pages use and none explains."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from statistics import geometric_mean

from lorewell.index.catalog import Catalog
from lorewell.index.languages import LATIN_LANGUAGES, votes
from lorewell.index.records import Entry
from lorewell.notes.note import Note
from lorewell.notes.suffixes import name_in_id
from lorewell.upkeep.terms import MOST_WORDS, Key, TermReader, Use
from lorewell.wiki.namesakes import namesakes

_LEAST_PAGES = 3
_NOTES_READ = 400
_CHARACTERS_READ = 500_000
# The points that each sign of a term is worth, and how many make one.
_DEFINED, _TITLE, _NAME, _SET_PHRASE, _HEADING, _SET_APART = 3, 3, 2, 2, 2, 1
_ENOUGH = 2
_NEARLY_ALWAYS = 0.9
_MOSTLY = 0.7
_STICKS_TOGETHER = 0.5
_SHORTEST_BYTES = 3
_LONG_WORD = 8


@dataclass(frozen=True)
class TermGap:
    """A term as it is mostly written, and the pages that use it."""

    term: str
    pages: list[Entry]


@dataclass
class _Usage:
    """How the pages use one term."""

    uses: list[Use] = field(default_factory=list)
    pages: dict[Entry, None] = field(default_factory=dict)

    @property
    def spread(self) -> int:
        """The number of pages, where a line that they all repeat counts once."""
        return min(len(self.pages), len({use.clause.strip() for use in self.uses}))

    @property
    def is_part_of_a_phrase(self) -> bool:
        """Whether one word, or a number, nearly always stands before it or after it."""
        for side in zip(*(use.neighbours for use in self.uses), strict=True):
            counts = Counter(filter(None, side))
            if max(counts.values(), default=0) >= _NEARLY_ALWAYS * len(side):
                return True
        return False

    @property
    def spelling(self) -> str:
        """How it is mostly written, inside a sentence if it ever is."""
        inside = [use for use in self.uses if not use.opens]
        return Counter(use.written for use in inside or self.uses).most_common(1)[0][0]

    @property
    def is_capitalised(self) -> bool:
        """Whether it keeps its capitals inside a sentence."""
        inside = [use.is_capitalised for use in self.uses if not use.opens]
        return bool(inside) and sum(inside) >= _NEARLY_ALWAYS * len(inside)


def term_gaps(catalog: Catalog) -> Iterator[TermGap]:
    """The unexplained terms, the clearest first. A large base is judged by a sample."""
    stubs = catalog.rows_labelled("mark", ["stub"])
    sample = [entry for entry in catalog.sample(_NOTES_READ) if entry.row not in stubs]
    pages = _read(catalog, [entry for entry in sample if entry.kind == "page"])
    if len(pages) < _LEAST_PAGES:
        return
    sources = _read(catalog, [entry for entry in sample if entry.kind == "source"])
    for gap in _Survey(pages, sources).unexplained():
        if all(page.row in stubs for page in namesakes(catalog, gap.term)):  # beyond the sample
            yield gap


def _read(catalog: Catalog, entries: list[Entry]) -> dict[Entry, Note]:
    """The notes, with the longest cut short so that all of them fit."""
    texts = {entry: catalog.text(entry.row) for entry in sorted(entries, key=lambda e: e.path)}
    room = _CHARACTERS_READ
    for done, entry in enumerate(sorted(texts, key=lambda entry: len(texts[entry]))):
        texts[entry] = texts[entry][: room // (len(texts) - done)]
        room -= len(texts[entry])
    return {entry: Note(text) for entry, text in texts.items()}


class _Survey:
    """What some pages and sources show about the terms in those pages."""

    def __init__(self, pages: dict[Entry, Note], sources: dict[Entry, Note]):
        counts = votes(word for note in pages.values() for word in note.body.split())
        self._language = max(LATIN_LANGUAGES, key=counts.__getitem__)
        self._reader = reader = TermReader(self._language)
        self._pages = pages
        self._usages: dict[Key, _Usage] = defaultdict(_Usage)
        for entry, note in pages.items():
            for use in reader.uses(note):
                self._usages[use.key].uses.append(use)
                self._usages[use.key].pages[entry] = None
        notes = [*pages.values(), *sources.values()]
        self._set_apart = {key for note in notes for key in reader.set_apart(note)}
        self._defined = {key for note in sources.values() for key in reader.defined(note)}
        self._titles = {reader.key(entry.title) for entry in sources}
        self._headings = {key for note in sources.values() for key in reader.headings(note)}

    def unexplained(self) -> list[TermGap]:
        """The terms that no page explains, by their points and the number of their pages."""
        scores = {
            key: points * math.log(usage.spread)
            for key, usage in self._usages.items()
            if len(usage.pages) >= _LEAST_PAGES and usage.spread >= _LEAST_PAGES
            if (points := self._points(key, usage)) >= _ENOUGH
        }
        keys = scores.keys() - self._explained() - self._fragments(scores)
        ranked = (self._usages[key] for key in sorted(keys, key=lambda key: (-scores[key], key)))
        return [TermGap(usage.spelling, list(usage.pages)) for usage in ranked]

    def _points(self, key: Key, usage: _Usage) -> int:
        spelling = usage.spelling
        if len(spelling.encode()) < _SHORTEST_BYTES:
            return 0
        # German capitalises every noun.
        is_plain_noun = self._language == "german" and len(key) == 1 and spelling[1:].islower()
        is_name = usage.is_capitalised and not is_plain_noun
        # A short word heads a section, or is stressed, for many other reasons.
        is_telling = is_name or len(key) > 1 or len(spelling.encode()) >= _LONG_WORD
        signs = [
            (_DEFINED, key in self._defined),
            (_TITLE, key in self._titles),
            (_NAME, is_name),
            # Where words have no spaces, the parts of one word may pass for a phrase.
            (_SET_PHRASE, " " in spelling and self._is_set_phrase(key)),
            (_HEADING, is_telling and key in self._headings),
            (_SET_APART, is_telling and key in self._set_apart),
        ]
        return sum(points for points, is_there in signs if is_there)

    def _is_set_phrase(self, key: Key) -> bool:
        """Whether its words mostly come together, and are not cut from a longer phrase."""
        if self._usages[key].is_part_of_a_phrase:
            return False
        alone = geometric_mean(len(self._usages[stem,].uses) for stem in key)
        return len(key) > 1 and len(self._usages[key].uses) >= _STICKS_TOGETHER * alone

    def _explained(self) -> set[Key]:
        reader, explained = self._reader, set()
        headings: Counter[Key] = Counter()
        for entry, note in self._pages.items():
            explained |= reader.defined(note) | reader.glossed(note)
            headings.update(reader.headings(note))
            for name in (entry.title, name_in_id(entry.id), *note.get_list("aliases")):
                key = reader.key(name)
                explained |= {key, *(part for part in _parts(key) if len(part) > 1)}
        # A heading that many pages have is their outline, and explains nothing.
        return explained | {key for key, count in headings.items() if count < _LEAST_PAGES}

    def _fragments(self, terms: Iterable[Key]) -> set[Key]:
        """The runs of words that are mostly used inside a longer term."""
        return {
            part
            for key in terms
            for part in _parts(key)
            if len(self._usages[key].uses) >= _MOSTLY * len(self._usages[part].uses)
        }


def _parts(key: Key) -> set[Key]:
    """The shorter runs of words in a term."""
    lengths = range(1, min(len(key), MOST_WORDS + 1))
    return {key[at : at + length] for length in lengths for at in range(len(key) - length + 1)}
