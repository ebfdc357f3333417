"""Whether two claims say the same, disagree, or have nothing to do with each other.

The judge is good at seeing that one claim follows from another, but calls half of all merely
different claims contradictions. So a contradiction is put to it as a question of entailment
wherever possible: with the negation removed or the number evened out, do the claims agree?
"""

import hashlib
import re
from functools import lru_cache
from typing import TYPE_CHECKING

from lorewell.comparison import guard_words as known
from lorewell.comparison.claim_terms import language_of
from lorewell.comparison.guards import Contrast, Relation, Verdict
from lorewell.comparison.subjects import subjects_of, without
from lorewell.index.languages import ENGLISH
from lorewell.models.model import Judgement, Model
from lorewell.models.shelf import Shelf
from lorewell.notes.claims import normalised
from lorewell.notes.encoding import clean

if TYPE_CHECKING:
    from lorewell.models.model import Vectors

__all__ = ["Comparer", "Relation", "Verdict"]

RULES = 2  # raise it with any change to the guards or thresholds, so that cached verdicts lapse
_NEAR = 0.6
_FAR = 0.35
_NEAR_IN_WORDS = 0.65
_CLOSE_ENOUGH_TO_MERGE = 0.7
_CLOSE_ENOUGH_TO_FLAG = 0.75
_VERY_CLOSE = 0.85
_ENTAILS = 0.8
_MAY_ENTAIL = 0.4
_CONTRADICTS = 0.9
_CERTAIN = 0.98
_SAME_KIND = 0.45
_PERHAPS_SAME_KIND = 0.3
_PERHAPS_SYNONYMS = 0.35
_ALIKE_IN_WORDS, _CLOSE_IN_WORDS = 0.4, 0.55
_SAME_SUBJECT, _SAME_MATTER = 0.4, 0.08
_MAY_CONTRADICT = 0.5
_A_CHANGE, _TELLS_OF_A_CHANGE = "Something has changed.", 0.3
_VECTORS_KEPT = 4096

# "May" with a capital is a month or a person.
_DOUBT = re.compile(
    rf"(?i:^(?:{known.OPENERS}),? |\b(?!(?-i:May)\b)(?:{known.DOUBTS})\b,?)|{known.INNER_DOUBTS}"
)
_FORECAST = re.compile(r"\b(?:(?:is|are) (?:likely|expected|going) to|will|would|should)\b")
_UNRELATED = Verdict("unrelated", "they say different things")


class Comparer:
    """Models load at first use, and raise `ModelError` then if they don't run."""

    def __init__(self, shelf: Shelf, embedder: Model | None, judge: Model | None):
        self._shelf = shelf
        self._embedder = embedder
        self._judge = judge
        self._vector = lru_cache(_VECTORS_KEPT)(self._embed)
        self._judgement = lru_cache(_VECTORS_KEPT)(self._ask_judge)
        identity = f"{RULES} {embedder and embedder.key} {judge and judge.key}"
        self.key = hashlib.sha256(identity.encode()).hexdigest()[:16]
        self.judge_calls = 0

    def can_judge(self, text: str) -> bool:
        return _knows(self._judge, text)

    def closeness(self, a: str, b: str) -> float:
        """From 0 to 1: by meaning where the embedder knows the language, otherwise by words."""
        if normalised(a) == normalised(b):
            return 1.0
        if _knows(self._embedder, a, b):
            return self._cosine(a, b)
        return Contrast(a, b).overlap

    def is_near(self, a: str, b: str) -> bool:
        """Whether a comparison could find anything. The judge is not asked."""
        contrast = Contrast(a, b)
        if contrast.overlap >= _NEAR_IN_WORDS or (closeness := self.closeness(a, b)) >= _NEAR:
            return True
        # A negation or a number moves a short claim's vector far.
        is_opposed = bool(contrast.negated or contrast.disagreements)
        return is_opposed and closeness >= _FAR and self.closeness(*contrast.evened()) >= _NEAR

    def compare(self, new: str, old: str, *, use_judge: bool = True) -> Verdict:
        """It runs the judge at most twice, and only on a near pair that the guards leave open."""
        if normalised(new) == normalised(old):
            return Verdict("same", "the wording is the same")
        if not self.is_near(new, old):
            return _UNRELATED
        contrast = Contrast(new, old)
        if verdict := contrast.settle():
            return verdict
        if not (use_judge and _knows(self._judge, new, old)):
            return _unjudged(contrast)
        if contrast.disagreements:
            return self._judge_values(contrast)
        if contrast.negated and not contrast.opposites:
            return self._judge_negation(contrast)
        return self._judge_wording(contrast)

    def promise(self, new: str, old: str) -> float:
        """How likely `doubt` is to find something, from 0 to 1. The judge is not asked."""
        contrast = Contrast(new, old)
        subjects = subjects_of(contrast)
        if subjects.differ:
            return float(normalised(new) == normalised(old))
        if contrast.overlap >= _ALIKE_IN_WORDS:
            return contrast.overlap
        if not (subjects.are_one and _knows(self._embedder, new, old)):
            return 0.0
        if self._cosine(new, old) < _SAME_SUBJECT:
            return 0.0
        # Of one thing much can be true at once, so what is said of it has to be alike too.
        likeness = self._cosine(without(new, subjects.shared), without(old, subjects.shared))
        return likeness if likeness >= _SAME_MATTER else 0.0

    def doubt(self, new: str, old: str) -> str | None:
        """Why the new claim may replace or repeat the old. A wide net, for asking its writer."""
        verdict = self.compare(new, old)
        if verdict.relation != "unrelated":
            return verdict.reason
        contrast = Contrast(new, old)
        if contrast.is_of_another_scope or not self.promise(new, old):
            return None
        # The judge doesn't know that npm and pnpm are two of a kind.
        if _ends_otherwise(contrast) and contrast.overlap >= _CLOSE_IN_WORDS:
            return "one says {} and the other {}".format(*contrast.differences)
        if not _knows(self._judge, new, old):
            return None
        there, back = self._weigh(new, old).contradicts, self._weigh(old, new).contradicts
        if contrast.overlap >= _CLOSE_IN_WORDS and min(there, back) > _MAY_CONTRADICT:
            return "they may contradict each other"
        is_opposed = max(there, back) > _MAY_CONTRADICT
        if not subjects_of(contrast).shared:
            if min(there, back) < _CONTRADICTS:
                return None
            return "they may contradict each other"
        if is_opposed and self._weigh(new, _A_CHANGE).entails >= _TELLS_OF_A_CHANGE:
            return "it tells of a change, which may be to this"
        return None

    def may_contradict(self, a: str, b: str) -> bool:
        """A wide net, for choosing what a language model should look at."""
        if self.compare(a, b).relation in ("contradicts", "unsure"):
            return True
        return self.closeness(a, b) >= _NEAR and self._weigh(a, b).contradicts >= _MAY_ENTAIL

    def bears_out(self, observation: str, hypothesis: str) -> bool:
        """Whether the hypothesis, without its hedges, follows from the observation."""
        if _DOUBT.search(observation):
            return False  # one guess doesn't confirm another
        claim = _unhedged(hypothesis)
        if normalised(claim) == normalised(_unhedged(observation)):
            return True
        if not _knows(self._judge, observation, hypothesis) or not self.is_near(observation, claim):
            return False
        contrast = Contrast(observation, claim)
        if contrast.blocks_inference() or not self._is_grounded(contrast):
            return False
        judgement = self._weigh(contrast.aligned(), claim)
        return judgement.entails >= _ENTAILS and not judgement.truncated

    def _judge_values(self, contrast: Contrast) -> Verdict:
        new, old = contrast.aligned(disagreeing_too=True), contrast.old.text
        there, back = self._weigh(new, old), self._weigh(old, new)
        if min(there.entails, back.entails) >= _MAY_ENTAIL:
            return Verdict("contradicts", contrast.disagreement())
        if max(there.entails, back.entails) >= _ENTAILS:
            # A narrower subject may be an exception to the rule.
            relation: Relation = "unsure" if any(contrast.subjects) else "contradicts"
            return Verdict(relation, contrast.disagreement())
        # Close in meaning with few words in common is a rewording; with many, a sibling.
        is_reworded = contrast.overlap < _NEAR_IN_WORDS and not all(contrast.subjects)
        is_reworded &= min(there.contradicts, back.contradicts) < _CONTRADICTS
        if is_reworded and self.closeness(new, old) >= _CLOSE_ENOUGH_TO_MERGE:
            return Verdict("unsure", contrast.disagreement())
        return _UNRELATED

    def _judge_negation(self, contrast: Contrast) -> Verdict:
        negative, positive = contrast.negated or (contrast.new, contrast.old)
        affirmed = negative.affirmed()
        is_sound = not Contrast(positive.text, affirmed).blocks_inference()
        if is_sound and self._weigh(positive.text, affirmed).entails >= _MAY_ENTAIL:
            return Verdict("contradicts", "one denies what the other says")
        judgement = self._weigh(negative.text, positive.text)
        if self.closeness(affirmed, positive.text) < _VERY_CLOSE or all(contrast.subjects):
            return _UNRELATED
        if judgement.contradicts >= _CONTRADICTS:
            return Verdict("unsure", "one denies much of what the other says")
        return _UNRELATED

    def _judge_wording(self, contrast: Contrast) -> Verdict:
        new, old = contrast.aligned(), contrast.old.text
        if normalised(new) == normalised(old) and not contrast.obstacle():
            return Verdict("same", "only the way of writing a value differs")
        there = self._weigh(new, old)
        if there.entails < _MAY_ENTAIL and there.contradicts < _CONTRADICTS:
            return _unjudged(contrast)
        back = self._weigh(old, new)
        entails = min(there.entails, back.entails)
        if entails >= _MAY_ENTAIL:
            if there.truncated or back.truncated:
                return Verdict("unsure", "they are too long for the judge to read")
            if obstacle := contrast.obstacle():
                return Verdict("unsure", obstacle)
            if entails >= _ENTAILS and self._are_alike(contrast):
                return Verdict("same", "each follows from the other")
            return Verdict("unsure", "they may say the same")
        if (contradicts := min(there.contradicts, back.contradicts)) >= _CONTRADICTS:
            return self._contradiction(contrast, is_certain=contradicts >= _CERTAIN)
        return _unjudged(contrast)

    def _are_alike(self, contrast: Contrast) -> bool:
        """The embedder's second opinion, on the claims and on the words that differ."""
        if self._embedder is None:
            return True
        # The judge is sure that whatever signs requests also logs them.
        words = contrast.differences
        if all(words) and self._cosine(*words) < _PERHAPS_SYNONYMS:
            return False
        return self.closeness(contrast.aligned(), contrast.old.text) >= _CLOSE_ENOUGH_TO_MERGE

    def _is_grounded(self, contrast: Contrast) -> bool:
        """Whether the words that only the old claim has are like any that only the new one has."""
        own, added = contrast.differences
        if not added or self._embedder is None:
            return True
        return any(self._cosine(added, word) >= _PERHAPS_SYNONYMS for word in own.split())

    def _contradiction(self, contrast: Contrast, *, is_certain: bool) -> Verdict:
        """The judge's word is taken only where the claims differ in one place."""
        if contrast.opposites and not any(contrast.subjects) and not contrast.negated:
            # Adding a header and removing a cookie are opposites of different things.
            if all(" " in words for words in contrast.differences):
                return _UNRELATED
            return Verdict("contradicts", contrast.obstacle() or "they say opposite things")
        if is_certain and contrast.is_reordered():
            return Verdict("contradicts", _unjudged(contrast).reason)
        if not contrast.replacement:
            return _unjudged(contrast)
        new, old = contrast.replacement
        is_close = self.closeness(contrast.new.text, contrast.old.text) >= _CLOSE_ENOUGH_TO_FLAG
        if is_certain and is_close and not contrast.replaces_a_name:
            return Verdict("contradicts", f"one says {new} and the other {old}")
        likeness = self._cosine(new, old) if self._embedder else _PERHAPS_SAME_KIND
        if likeness < _PERHAPS_SAME_KIND:
            return _unjudged(contrast)
        relation: Relation = "contradicts" if likeness >= _SAME_KIND else "unsure"
        return Verdict(relation, f"one says {new} and the other {old}")

    def _weigh(self, premise: str, hypothesis: str) -> Judgement:
        self.judge_calls += 1
        return self._judgement(premise, hypothesis)

    def _ask_judge(self, premise: str, hypothesis: str) -> Judgement:
        assert self._judge is not None
        return self._shelf.load_judge(self._judge).weigh(clean(premise), clean(hypothesis))

    def _cosine(self, a: str, b: str) -> float:
        floor = self._embedder.unrelated if self._embedder else 0.0
        cosine = float(self._vector(a) @ self._vector(b))
        return min(max((cosine - floor) / (1 - floor), 0.0), 1.0)

    def _embed(self, text: str) -> "Vectors":
        assert self._embedder is not None
        embedder = self._shelf.load(self._embedder, hurried=True)
        vector: Vectors = embedder.embed([self._embedder.passage_prefix + clean(text)])[0]
        return vector / (float(vector @ vector) ** 0.5 or 1.0)


def _knows(model: Model | None, *texts: str) -> bool:
    if model is None:
        return False
    return not model.english_only or all(language_of(text) == ENGLISH for text in texts)


def _unjudged(contrast: Contrast) -> Verdict:
    """What is worth a person's look though no judge vouches for it."""
    if contrast.disagreements:
        is_alike = contrast.is_extended and not any(contrast.subjects)
        return Verdict("unsure", contrast.disagreement()) if is_alike else _UNRELATED
    if contrast.is_reordered():
        return Verdict("unsure", contrast.obstacle() or "the roles have changed")
    if contrast.replacement and contrast.replaces_a_name:
        return Verdict("unsure", "one says {} and the other {}".format(*contrast.replacement))
    return _UNRELATED


def _ends_otherwise(contrast: Contrast) -> bool:
    """Whether the claims differ in their last word alone, and its verb takes only one object."""
    last_words = tuple(
        claim.content[-1].text for claim in (contrast.new, contrast.old) if claim.content
    )
    return contrast.replacement == last_words


def _unhedged(text: str) -> str:
    plain = " ".join(_DOUBT.sub("", _FORECAST.sub("", text.replace("won't", "will not"))).split())
    if plain == " ".join(text.split()):
        return plain
    # What "may be" leaves behind.
    return re.sub(r"(?<!\bto )(?<!\bmust )(?<!\bcan )\b(not )?be\b ?", r"is \1", plain)
