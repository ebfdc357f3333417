"""The passages of one base that may bear on a text, each with its odds."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from lorewell.index.catalog import Catalog
from lorewell.index.keywords import KeywordIndex
from lorewell.index.languages import is_english
from lorewell.index.ranking import Candidate, Ranker
from lorewell.index.recall_labels import RULE, SAID_RULE
from lorewell.index.records import Content, Entry
from lorewell.index.search import Searcher
from lorewell.models.model import ModelError, Vectors
from lorewell.notes.standing_rules import states_a_rule
from lorewell.recall.excerpts import Passage, passages_of
from lorewell.recall.relevance import Closeness, Evidence, odds
from lorewell.recall.word_overlap import Shared, WordCounts, Wording

if TYPE_CHECKING:
    from lorewell.index.meaning import Space

_NEAREST = 8
_NEAREST_RULES = 4
_LEAST_CROWD = 0.13  # in a tiny base, a note leads the others without being near
_PASSAGES_BY_EACH_SIGNAL = 2


@dataclass
class Match:
    """A passage, and how it fares. `claim` is why it is given whatever its odds."""

    entry: Entry
    content: Content
    passage: Passage
    wording: Wording
    shared: Shared
    evidence: Evidence
    odds: float
    claim: str = ""
    objection: str = ""  # why it is not given, whatever its odds


@dataclass(frozen=True)
class Hints:
    """Catalog rows that are looked at even if no search finds them."""

    named: Collection[int] = ()
    in_play: Collection[int] = ()


@dataclass
class Matcher:
    """Finds one base's matches. `among` has the catalog rows that may be given, or None for all."""

    searcher: Searcher
    catalog: Catalog
    mode: str = "auto"
    among: frozenset[int] | None = None
    elsewhere: WordCounts = field(default_factory=WordCounts)
    depth: int = _NEAREST

    @cached_property
    def keywords(self) -> KeywordIndex:
        return self.searcher.index.keywords(self.catalog)

    @cached_property
    def rules(self) -> frozenset[int]:
        """The catalog rows of the standing rules."""
        return self.catalog.rows_labelled("mark", [RULE])

    def matches(self, text: str, hints: Hints, *, searches: bool = True) -> list[Match]:
        """The passages of the hinted notes and, if it `searches`, of the nearest. Best first."""
        wording = Wording(self.keywords, text, self.elsewhere)
        candidates = self._candidates(wording, text, {*hints.named, *hints.in_play}, searches)
        cosines = sorted((c.likeness.passage for c in candidates if c.likeness), reverse=True)
        crowd = max(cosines[_NEAREST - 1] if len(cosines) >= _NEAREST else 0, _LEAST_CROWD)
        found = [
            match
            for candidate in candidates
            for match in self._passages(candidate, wording, hints, crowd)
        ]
        return sorted(found, key=lambda match: (-match.odds, match.entry.id))

    def _passages(
        self, candidate: Candidate, wording: Wording, hints: Hints, crowd: float
    ) -> list[Match]:
        entry = candidate.entry
        content = self.catalog.content(entry.row)
        passages, matches = passages_of(entry, content), []
        is_named = entry.row in hints.named
        for passage in _promising(passages, candidate, wording):
            shared = Shared({})
            if candidate.overlap:
                said = f"{passage.headings}\n{passage.text}"
                shared = wording.shared_with(said, candidate.overlap.stored)
            evidence = Evidence(
                closeness=_closeness(candidate, passage, crowd),
                asked=wording.total,
                shared=shared.worth,
                pairs=shared.pairs,
                lone_word="" if is_named or len(shared.words) != 1 else next(iter(shared.words)),
                passages=len(passages),
                asks_of_a_stranger=wording.has_unknown_name,
                is_named=is_named,
                is_rule=entry.row in self.rules,
                is_on_a_file_in_play=entry.row in hints.in_play,
                is_users_turn=passage.is_users,
                states_a_rule=passage.is_users and states_a_rule(passage.text),
            )
            # A guess ranks below a verified fact, but is hardly less relevant.
            weighed = odds(evidence) - (1 - entry.weight) / 4
            matches.append(Match(entry, content, passage, wording, shared, evidence, weighed))
        return matches

    def _candidates(
        self, wording: Wording, text: str, hinted: set[int], searches: bool
    ) -> list[Candidate]:
        ranker = Ranker(self.catalog, self.keywords, wording.query)
        depth = max(self.depth, _NEAREST) if searches else 0
        # Rules are looked for by themselves too, since a task rarely resembles its rule.
        rules = self.catalog.rows_labelled("mark", [RULE, SAID_RULE]) if searches else frozenset()
        rules = rules if self.among is None else rules & self.among
        if depth and wording.query.words:
            ranker.add_by_words(depth, self.among)
        by_words = set(ranker.candidates)
        if rules and wording.query.words:
            worded = self.keywords.search(wording.query.weights, _NEAREST_RULES, among=rules)
            ranker.add_rows(scored.row for scored in worded)
        ranker.add_rows(sorted(hinted if self.among is None else hinted & self.among))
        best, nearest = ranker.by_words(), []
        if found := self._embedded(text):
            space, vector = found
            if rules:
                ranker.add_rows(space.matrix.nearest(vector, _NEAREST_RULES, rules))
            ranker.add_meaning(space, vector, depth, self.among)
            best = ranker.by_both(by_words, is_english=is_english(text))
            nearest = sorted(ranker.candidates.values(), key=_distance)
        rows = {c.entry.row for c in best[:depth] + nearest[:depth]} | hinted | rules
        return [candidate for row, candidate in ranker.candidates.items() if row in rows]

    def _embedded(self, text: str) -> "tuple[Space, Vectors] | None":
        """The base's vectors and the text's, unless only keywords can be had."""
        if not text or self.mode == "keyword":
            return None
        self.searcher.meaning.embed_latest(self.catalog)
        space, _ = self.searcher.space_for(self.catalog, self.mode, text)
        try:
            return (space, space.embed_query(text)) if space else None
        except ModelError as error:
            self.searcher.meaning.rest_after(space.model.name if space else "", error)
            return None


def _distance(candidate: Candidate) -> float:
    return 1 - (candidate.likeness.passage if candidate.likeness else 0)


def _closeness(candidate: Candidate, passage: Passage, crowd: float) -> Closeness | None:
    like = candidate.likeness
    if like is None or passage.number >= len(like.passages):
        return None
    is_fact = candidate.entry.kind == "fact"
    own = like.passage if is_fact else float(like.passages[passage.number])
    return Closeness(own, like.page, crowd)


def _promising(passages: list[Passage], candidate: Candidate, wording: Wording) -> list[Passage]:
    """A note's first passage, and the few that their words or their meaning single out."""
    if len(passages) <= 2 * _PASSAGES_BY_EACH_SIGNAL:
        return passages
    by_words = sorted(passages, key=lambda p: -wording.glance(f"{p.headings} {p.text}"))
    cosines = candidate.likeness.passages.tolist() if candidate.likeness else []
    known = [passage for passage in passages if passage.number < len(cosines)]
    by_meaning = sorted(known, key=lambda passage: -cosines[passage.number])
    users = [passage for passage in by_meaning or by_words if passage.is_users]
    rankings = (by_words, by_meaning, users)
    best = (passage for ranking in rankings for passage in ranking[:_PASSAGES_BY_EACH_SIGNAL])
    return list(dict.fromkeys([passages[0], *best]))
