"""Choosing the claims that each claim is to be read beside. It has only a few, in any base."""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lorewell.jobs.base_claims import Claim, Speaker
from lorewell.jobs.claim_likeness import Likeness

# Scores of likeness: the least for any rival, and for one that needs no other reason.
_LEAST, _CLOSE = 0.12, 0.3
_LEAST_IN_A_NOTE = _LEAST_WITH_A_SOURCE = 0.35
_WIDE_WITH_A_SOURCE = 0.2
# How much better than its own note another must fit a claim, for each further section.
_LEADS = (0.08, 0.08, 0.1, 0.1, 0.15)
_SHARE_OF_THE_BEST = 0.6
_FROM_A_SECTION, _SHARE_IN_A_SECTION = 6, 0.25
_MOST_COPIES = 5
_LOOKED_AT = 100


class Meeting(NamedTuple):
    """A claim, and those of one section that it may disagree with, the likeliest first."""

    claim: Claim
    rivals: list[Claim]


class RivalFinder:
    def __init__(self, likeness: Likeness):
        self._likeness = likeness
        self._claims = likeness.claims
        self._is_source = np.array([c.speaker.kind == "source" for c in self._claims], bool)
        self._sections: dict[tuple[str, int], list[int]] = {}
        for number, claim in enumerate(self._claims):
            self._sections.setdefault(claim.section, []).append(number)

    def in_notes(self, claim: Claim, *, is_wide: bool) -> Iterator[Meeting]:
        """A claim's rivals in its own note, and in other pages and facts.

        A claim that fits other notes better than its own is a mention of their subject. Those are
        what goes out of date unseen, so they get more rivals. In a wide search, every claim does.
        """
        scores = np.where(self._is_source, 0, self._likeness.scores(claim))
        ranked = list(self._ranked(claim, scores, _LEAST))
        at_home = (each for each in ranked if each[1].speaker is claim.speaker)
        fit, likest = next(at_home, (0, None))
        if likest and is_wide:
            yield Meeting(claim, self._around(claim, likest, fit, scores))
        elif likest and fit >= _LEAST_IN_A_NOTE:
            yield Meeting(claim, [likest])
        away = [each for each in ranked if _may_disagree(claim.speaker, each[1].speaker)]
        for rank, score, best in _best_of_each_section(away):
            if rank == len(_LEADS) or score < _SHARE_OF_THE_BEST * away[0][0]:
                return
            if is_wide or score >= fit + _LEADS[rank]:
                yield Meeting(claim, self._around(claim, best, score, scores))
            elif rank == 0 and score >= _CLOSE:
                yield Meeting(claim, [best])

    def in_sources(
        self, claim: Claim, among: Collection[Speaker], *, is_wide: bool
    ) -> Iterator[Meeting]:
        """The likest claim of the sources that may outdate a page's."""
        scores = np.where(self._is_source, self._likeness.scores(claim), 0)
        for _, other in self._ranked(
            claim, scores, _WIDE_WITH_A_SOURCE if is_wide else _LEAST_WITH_A_SOURCE
        ):
            if other.speaker in among and claim.may_be_outdated_by(other.speaker):
                yield Meeting(claim, [other])
                return

    def _ranked(
        self, claim: Claim, scores: NDArray[np.float64], least: float
    ) -> Iterator[tuple[float, Claim]]:
        """The likest claims in other words, with their scores."""
        numbers = np.flatnonzero(scores >= least)
        ranked = numbers[np.argsort(-scores[numbers], kind="stable")]
        others = (n for n in ranked if self._claims[n].wording != claim.wording)
        return ((float(scores[n]), self._claims[n]) for n in islice(others, _LOOKED_AT))

    def _around(
        self, claim: Claim, best: Claim, score: float, scores: NDArray[np.float64]
    ) -> list[Claim]:
        """A rival with others of its section, which is easier to find than the very sentence."""
        numbers = sorted(self._sections[best.section], key=lambda number: -scores[number])
        alike = (self._claims[n] for n in numbers if scores[n] >= _SHARE_IN_A_SECTION * score)
        return [other for other in alike if other.wording != claim.wording][:_FROM_A_SECTION]


def _best_of_each_section(
    ranked: Collection[tuple[float, Claim]],
) -> Iterator[tuple[int, float, Claim]]:
    """Each section's best claim, with its rank and score. Copies of a claim share a rank."""
    sections: set[tuple[str, int]] = set()
    ranks: dict[str, int] = {}
    copies: Counter[str] = Counter()
    for score, claim in ranked:
        if claim.section not in sections and copies[claim.wording] < _MOST_COPIES:
            copies[claim.wording] += 1
            sections.add(claim.section)
            yield ranks.setdefault(claim.wording, len(ranks)), score, claim


def _may_disagree(first: Speaker, second: Speaker) -> bool:
    """Whether two notes are held to agree. `learn` has compared facts with each other."""
    if first is second or first.kind == second.kind == "fact":
        return False
    return first.path not in second.supersedes and second.path not in first.supersedes
