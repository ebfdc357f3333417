"""From what a passage shares with a cue to a score from 0 to 1.

The weights are those of a logistic regression, rounded. docs/performance.md names its data.
"""

import math
from typing import NamedTuple

# A small model makes little of jargon, so it can't overrule plain words by more than this.
_MOST_DOUBT_OF_THE_MODEL = 2.5


class Closeness(NamedTuple):
    """Cosines with the cue, on a scale where unrelated texts get 0."""

    passage: float
    note: float
    crowd: float  # of a note some way down the list: what merely sharing the subject gives


class Evidence(NamedTuple):
    """What speaks for a passage. Words count by rarity: 1 is a word that only one note has."""

    closeness: Closeness | None  # None where the model has no say
    asked: float  # the cue's words
    shared: float  # those that the passage has
    pairs: float  # those that are neighbours in both
    lone_word: str  # the word that it shares, if there is only one and that is no name
    passages: int  # in the note; one of many may match by chance
    asks_of_a_stranger: bool = False  # the cue has a proper name that no note has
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
    shared = evidence.shared * _how_particular(evidence.lone_word)
    share = min(shared / (evidence.asked + 1), 1)
    common = (
        0.75 * math.sqrt(evidence.pairs)
        - (0.3 if evidence.lone_word else 0)
        - 1.0 * evidence.asks_of_a_stranger
        - 1.1 * math.log(evidence.passages)
        + 1.5 * evidence.is_on_a_file_in_play
    )
    words = 8.4 * share + 2.3 * math.sqrt(shared) + 1.5 * evidence.is_named
    by_words = -4.6 + words + 2.9 * evidence.is_users_turn + 2.2 * evidence.states_a_rule
    if (close := evidence.closeness) is None:
        return by_words + common
    meaning = 7.4 * close.passage + 4.5 * close.note - 6 * close.crowd
    speaker = 2 * evidence.is_users_turn + 1.3 * evidence.states_a_rule
    by_both = -3.3 + meaning + 7.3 * share + speaker
    return max(by_both, by_words - _MOST_DOUBT_OF_THE_MODEL) + common


def _how_particular(word: str) -> float:
    """Weigh a lone word by its length, since in any language the ordinary words are short."""
    return min(max(len(word.encode()) - 2, 1) / 6, 1) if word else 1


def score_of(log_odds: float) -> float:
    """Log odds as a probability, kept below 1 since nothing here is certain."""
    return min(round(1 / (1 + math.exp(-log_odds)), 4), 0.99)
