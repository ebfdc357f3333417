"""Scoring how far claims speak of the same thing, by their rare words and by their meaning.

A contradiction keeps its subject and changes one thing said of it, so likeness is what finds it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from lorewell.index.analysis import Analyzer
from lorewell.index.languages import function_words, is_english, languages_of
from lorewell.jobs.base_claims import Claim, Speaker
from lorewell.jobs.desk import Desk
from lorewell.models.model import ModelError, Vectors
from lorewell.store.layout import EXTRA_WORDS

# A title, a heading or a table's header often names the subject that a claim leaves out.
_CONTEXT_WEIGHT = 0.5
_STEM_LETTERS = 6
# Among a few claims, a word that two share would otherwise count as a common one.
_LEAST_CLAIMS = 200
# The cosine of claims that have nothing but their field in common.
_UNRELATED = 0.2


class Likeness:
    """An index of claims. It goes by meaning too where an installed embedder can read them."""

    def __init__(self, desk: Desk, claims: Sequence[Claim]):
        self.claims = claims
        self.failure: str | None = None
        self._numbers = {claim: number for number, claim in enumerate(claims)}
        notes: dict[Speaker, int] = {}
        self.note_numbers = np.array([notes.setdefault(c.speaker, len(notes)) for c in claims])
        self._analyzer = Analyzer(desk.wiki.folder.read_text(EXTRA_WORDS))
        self._terms = cache(self._terms_of)
        self._language = cache(self._language_of)
        self._index_words()
        self._is_embedded = np.zeros(len(claims), bool)
        try:
            self._index_meaning(desk)
        except ModelError as error:
            self.failure = str(error)

    def scores(self, claim: Claim) -> NDArray[np.float64]:
        """A claim's likeness to each of the others, from 0 to 1."""
        number, said = self._numbers[claim], self._said(claim)
        is_elsewhere = self.note_numbers != self.note_numbers[number]
        scores = np.zeros(len(self.claims))
        for term, weight in self._weights[number].items():
            holders, theirs = self._holders[term]
            # Claims of one note share their title without being any more alike.
            scores[holders] += weight * theirs * (1 if term in said else is_elsewhere[holders])
        if self._is_embedded[number]:
            cosines = self._in_context @ self._alone[number]
            by_meaning = np.maximum(cosines - _UNRELATED, 0) / (1 - _UNRELATED)
            scores = np.where(self._is_embedded, (scores + by_meaning) / 2, scores)
        scores[number] = 0
        return scores.round(4)

    def _index_words(self) -> None:
        """Weigh each claim's terms by their rarity, to a vector of length one."""
        bags = [self._bag(claim) for claim in self.claims]
        counts, total = Counter(term for bag in bags for term in bag), max(len(bags), _LEAST_CLAIMS)
        self._weights: list[dict[str, float]] = []
        holders: dict[str, dict[int, float]] = defaultdict(dict)
        for number, bag in enumerate(bags):
            weights = {term: own * math.log(1 + total / counts[term]) for term, own in bag.items()}
            length = math.hypot(*weights.values())
            self._weights.append({t: w / length for t, w in weights.items() if counts[t] > 1})
            for term, weight in self._weights[-1].items():
                holders[term][number] = weight
        self._holders = {
            term: (np.array([*found]), np.array([*found.values()]))
            for term, found in holders.items()
        }

    def _index_meaning(self, desk: Desk) -> None:
        meaning = desk.wiki.meaning
        model = meaning.installed_model(desk.catalog)
        if model is None:
            return
        can_read = cache(lambda speaker: not model.english_only or is_english(speaker.note.body))
        is_read = np.array([can_read(claim.speaker) for claim in self.claims], bool)
        read = [claim for claim in self.claims if can_read(claim.speaker)]
        texts = [claim.sentence.plain for claim in read] + [_place_of(claim) for claim in read]
        alone, places = np.split(meaning.embed_texts(desk.catalog, model, texts), 2)
        both = alone + _CONTEXT_WEIGHT * places
        self._alone: Vectors = np.zeros((len(self.claims), model.dimensions), np.float32)
        self._in_context: Vectors = np.zeros_like(self._alone)
        self._alone[is_read] = alone
        self._in_context[is_read] = both / np.linalg.norm(both, axis=1, keepdims=True)
        self._is_embedded = is_read

    def _bag(self, claim: Claim) -> dict[str, float]:
        language = self._language(claim.speaker)
        around = self._terms(f"{claim.speaker.title} {claim.heading}", language)
        around += self._terms(claim.sentence.context, language)
        return dict.fromkeys(around, _CONTEXT_WEIGHT) | dict.fromkeys(self._said(claim), 1.0)

    def _said(self, claim: Claim) -> tuple[str, ...]:
        return self._terms(claim.sentence.plain, self._language(claim.speaker))

    def _language_of(self, speaker: Speaker) -> str:
        return languages_of([speaker.note.body.split()], [])[0]

    def _terms_of(self, text: str, language: str) -> tuple[str, ...]:
        """A text's stems, cut short so that a note whose language was mistaken still matches."""
        idle, idle_elsewhere = function_words(language), function_words(None)
        words = (word for token in self._analyzer.tokens(text) for word in token.words)
        stems = (
            self._analyzer.stems.term(word, language).partition(":")[0]
            for word in words
            if word not in idle and word not in idle_elsewhere
        )
        return tuple(stem[:_STEM_LETTERS] if stem.isalpha() else stem for stem in stems)


def _place_of(claim: Claim) -> str:
    return ": ".join(filter(None, (claim.speaker.title, claim.heading))) or claim.sentence.plain
