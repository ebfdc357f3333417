"""From what a passage shares with a cue to a score from 0 to 1.

The weights are those of a logistic regression, rounded. docs/performance.md names its data.
"""

import math
from typing import NamedTuple


class Closeness(NamedTuple):
    """Cosines with the cue, on a scale where unrelated texts get 0."""

    passage: float
    note: float
    crowd: float  # of a note some way down the list: what merely sharing the subject gives


class Evidence(NamedTuple):
    """Words are counted by their rarity, where 1 is a word that only one note has."""

    closeness: Closeness | None  # None where the model has no say
    asked: float  # the cue's words
    shared: float  # those that the passage has
    pairs: float  # those that are neighbours in both
    has_one_word: bool
    passages: int  # in the note; one of many may match by chance
    is_named: bool = False
    is_rule: bool = False
    is_on_a_file_in_play: bool = False
    is_users_turn: bool = False
    states_a_rule: bool = False

    @property
    def sets_a_rule(self) -> bool:
        return self.is_rule or self.states_a_rule


def odds(evidence: Evidence) -> float:
    """The log of the odds that the passage is worth giving."""
    # The 1 keeps a single word from being the whole of a short prompt.
    share = min(evidence.shared / (evidence.asked + 1), 1)
    common = (
        0.75 * math.sqrt(evidence.pairs)
        - 0.5 * evidence.has_one_word
        - 1.1 * math.log(evidence.passages)
        + 1.5 * evidence.is_on_a_file_in_play
    )
    if close := evidence.closeness:
        meaning = 7.4 * close.passage + 4.5 * close.note - 6 * close.crowd
        speaker = 2 * evidence.is_users_turn + 1.3 * evidence.states_a_rule
        return -3.3 + meaning + 7.3 * share + speaker + common
    words = 8.4 * share + 2.3 * math.sqrt(evidence.shared) + 1.5 * evidence.is_named
    return -4.6 + words + 2.9 * evidence.is_users_turn + 2.2 * evidence.states_a_rule + common


def score_of(log_odds: float) -> float:
    """It stays below 1, since nothing here is certain."""
    return min(round(1 / (1 + math.exp(-log_odds)), 4), 0.99)
