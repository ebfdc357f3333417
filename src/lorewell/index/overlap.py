"""A close look at one candidate: which words it has, and how near to each other."""

from collections.abc import Iterator
from typing import NamedTuple

from lorewell.index.documents import HEAD_LINES, Stored
from lorewell.index.languages import ENGLISH, is_latin
from lorewell.index.query import STAND_IN_WEIGHT, KeywordQuery, Word

_K1 = 1.2  # BM25's saturation
_MOST_PASSAGES = 200
_PART_WEIGHT = 0.5


class Overlap(NamedTuple):
    """What a note has of a query. Scores are in BM25's units."""

    stored: Stored
    matched: dict[str, float]  # the query words in the note, each with how well it matches
    together: frozenset[str]  # those of them in the best passage, the title or the frontmatter
    passage: float
    title: float
    pairs: float
    needles: dict[str, float]
    passage_at: int | None  # where the best passage starts in the stored terms

    def place(self) -> tuple[int, int, int] | None:
        """The best passage's start and end in the text, and its best line, counted from 0."""
        terms = self.stored.terms
        if self.passage_at is None:
            return None
        number = terms.count("\n", 0, self.passage_at) - HEAD_LINES
        lines = terms[self.passage_at : end_of_line(terms, self.passage_at)].split("\t")
        worth = [sum(w for needle, w in self.needles.items() if needle in line) for line in lines]
        # Of equally good lines take the last: the first is often just the heading.
        best = max(reversed(range(len(lines))), key=worth.__getitem__)
        return self.stored.starts[number], self.stored.starts[number + 1], best


def end_of_line(text: str, position: int) -> int:
    """Where the next line break is, or else the text's end."""
    end = text.find("\n", position)
    return len(text) if end < 0 else end


def examine(query: KeywordQuery, stored: Stored) -> Overlap | None:
    """Score a note's passages for a query. None if it has no word of it, only chance pieces."""
    terms = stored.terms
    title_end = terms.find("\n")
    head_end = end_of_line(terms, title_end + 1)
    matched, needles = {}, {}
    in_head: set[str] = set()
    title = head = 0.0
    gains: dict[int, float] = {}  # by passage, what it adds to the head's words
    words_in: dict[int, list[str]] = {}
    for word in query.words:
        found = next(needles_of(word, stored), None)
        if found is None:
            continue
        needle, share = found
        matched[word.text] = share
        weight = needles[needle] = word.weight * share
        counts = _counts_by_line(terms, needle)
        if 0 in counts:
            title += weight
        # The title and the frontmatter speak for every passage.
        shared = 1 if 0 in counts or title_end + 1 in counts else 0
        head += weight * shared
        for start, count in counts.items():
            if start > head_end:
                total = count + shared
                gain = weight * (total * (_K1 + 1) / (total + _K1) - shared)
                gains[start] = gains.get(start, 0) + gain
                words_in.setdefault(start, []).append(word.text)
            else:
                in_head.add(word.text)
    if not matched:
        return _across_words(query, stored)
    best = max(gains, key=gains.__getitem__, default=None)
    pairs = 0.0
    for joined, weight in query.pairs:
        for language in stored.languages:
            if joined.get(language, "\0") in terms:
                pairs += weight
                break
    together = frozenset(in_head.union(words_in.get(best or 0, ())))
    passage = head + gains.get(best or 0, 0)
    return Overlap(stored, matched, together, passage, title, pairs, needles, best)


def needles_of(word: Word, stored: Stored) -> Iterator[tuple[str, float]]:
    """The strings by which a note has a word, each with how good a match it is, the best first."""
    terms = stored.terms
    own = [word.terms[language] for language in stored.languages if language in word.terms]
    for term in own:
        if word.counts[term] and f" {term} " in terms:
            yield f" {term} ", 1
    for part in _parts(word, own, is_english=stored.languages == [ENGLISH]):
        if part in terms:
            yield part, 1 if word.is_identifier else _PART_WEIGHT
    for term in word.stand_ins:
        if f" {term} " in terms:
            yield f" {term} ", STAND_IN_WEIGHT


def _parts(word: Word, own_terms: list[str], *, is_english: bool) -> list[str]:
    """How the word would show inside a longer one. Short words are inside too many."""
    text = word.text
    if word.is_identifier or "\u0e00" <= text < "\uac00":
        return [text] if not is_latin(text) or len(text) > 2 else []
    if text >= "\uac00":
        return [text[: max(2, len(text) - 2)]]  # Korean has more endings than we strip
    shortest = 5 if is_english and is_latin(text) else 4
    stems = [term for term in own_terms if len(term.partition(":")[0]) >= shortest]
    if not is_latin(text):
        return [stem[: max(shortest, len(stem) - 2)] for stem in stems]
    endings = [f"{stem} " for stem in stems]
    return [text, *endings] if len(text) >= shortest else endings


def _across_words(query: KeywordQuery, stored: Stored) -> Overlap | None:
    """Match across the cuts between words, which in an unspaced script may differ."""
    wanted = [word for word in query.words if word.text >= "\u0e00"]
    if not wanted:
        return None
    start = 0
    for number, line in enumerate(stored.terms.split("\n")):
        joined = line.replace(" ", "")
        if matched := {word.text: _PART_WEIGHT for word in wanted if word.text in joined}:
            at = start if number >= HEAD_LINES else None
            return Overlap(stored, matched, frozenset(matched), 0, 0, 0, {}, at)
        start += len(line) + 1
    return None


def _counts_by_line(terms: str, needle: str) -> dict[int, int]:
    counts: dict[int, int] = {}
    position = terms.find(needle)
    while position >= 0 and len(counts) < _MOST_PASSAGES:
        end = terms.find("\n", position) % (len(terms) + 1)  # `end_of_line`, inlined for speed
        counts[terms.rfind("\n", 0, position) + 1] = terms.count(needle, position, end)
        position = terms.find(needle, end)
    return counts
