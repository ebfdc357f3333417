"""Whether two claims say the same, disagree, may bear on each other, or have nothing to do with it.

Values, names and negations are checked exactly, and the judge reads the rest. It calls about half
of all merely different claims contradictions, so its word alone makes a pair only `unsure`.
"""

import hashlib
import re
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

from lorewell.comparison.claim import parse
from lorewell.comparison.contrast import Contrast
from lorewell.comparison.hedges import is_hedged, unhedged
from lorewell.comparison.languages import ENGLISH, language_of
from lorewell.comparison.obstacles import blocks_inference, obstacle
from lorewell.comparison.verdicts import DENIED, Verdict, by_words, worth_a_look
from lorewell.models.model import Judgement, Model, Vectors
from lorewell.models.shelf import Shelf
from lorewell.notes.claims import normalised
from lorewell.notes.encoding import clean

RULES = 4  # raise it with any change to the checks or thresholds, so that cached verdicts lapse
# Shares of words in common.
_SOME, _ALIKE, _HALF = 0.25, 0.4, 0.5
# Cosines of two claims,
_SAME_SUBJECT, _NEAR, _CLOSE = 0.3, 0.6, 0.65
_CLOSE_ENOUGH_TO_MERGE, _VERY_CLOSE, _ALL_BUT_EQUAL = 0.7, 0.85, 0.95
# and of parts of them.
_SAME_MATTER, _AKIN, _SAME_KIND = 0.08, 0.35, 0.45
# The judge's probabilities.
_PERHAPS, _LIKELY, _PLAINLY, _ENTAILS, _SURE, _CERTAIN = 0.4, 0.5, 0.7, 0.8, 0.9, 0.98
_KEPT = 4096

_UNRELATED = Verdict("unrelated", "they say different things")
_MAY_CONTRADICT = Verdict("unsure", "they may contradict each other")
_MAY_REPEAT = Verdict("unsure", "they may say the same")
_NEWS = Verdict("unsure", "it tells of a change, which may be to this")
_contrast = lru_cache(256)(Contrast)


class Comparer:
    """Compares claims. Models load at first use, and raise `ModelError` then if they don't run."""

    def __init__(self, shelf: Shelf, embedder: Model | None, judge: Model | None):
        self._shelf = shelf
        self._embedder, self._judge = embedder, judge
        self._vector = lru_cache(_KEPT)(self._embed)
        self._judgement = lru_cache(_KEPT)(self._ask_judge)
        identity = f"{RULES} {embedder.key if embedder else None} {judge.key if judge else None}"
        self.key = hashlib.sha256(identity.encode()).hexdigest()[:16]
        self.judge_calls = 0

    def can_judge(self, text: str) -> bool:
        """Whether there is a judge that knows the text's language."""
        return _knows(self._judge, text)

    def closeness(self, a: str, b: str) -> float:
        """How alike two claims are, from 0 to 1: by meaning if possible, or else by words."""
        if normalised(a) == normalised(b):
            return 1.0
        return self._cosine(a, b) if _knows(self._embedder, a, b) else _contrast(a, b).overlap

    def promise(self, new: str, old: str) -> float:
        """How likely `compare` is to find something, where 0 is not at all. No judge is asked."""
        if normalised(new) == normalised(old):
            return 1.0
        contrast = _contrast(new, old)
        if contrast.is_about_another:
            return 0.0
        if contrast.overlap >= _ALIKE:
            return contrast.overlap
        if not _knows(self._embedder, new, old):
            return 0.0
        cosine = self._cosine(new, old)
        if contrast.shared_names and cosine >= _SAME_SUBJECT:
            # Of one thing much can be true at once, so what is said of it has to be alike too.
            likeness = self._likeness_of_matter(contrast)
            return likeness if likeness >= _SAME_MATTER else 0.0
        if cosine >= _NEAR:
            return _ALIKE
        return _SAME_MATTER if self._may_be_news(contrast) else 0.0

    def compare(self, new: str, old: str) -> Verdict:
        """How a new claim relates to an old one. The judge runs at most four times."""
        if normalised(new) == normalised(old):
            return Verdict("same", "the wording is the same")
        if not self.promise(new, old):
            return _UNRELATED
        contrast = _contrast(new, old)
        verdict = by_words(contrast)
        if not verdict and _knows(self._judge, new, old) and self._is_worth_judging(contrast):
            verdict = self._by_judge(contrast)
        return verdict or worth_a_look(contrast) or _UNRELATED

    def tells_of_a_change(self, text: str, least: float = _PLAINLY) -> bool:
        """Whether a claim reports a change, as "we moved to uv" does, and may replace another."""
        may = self.can_judge(text) and not parse(text, language_of(text)).is_timeless
        return may and self._weigh(text, "Something has changed.").entails >= least

    def bears_out(self, observation: str, hypothesis: str) -> bool:
        """Whether the hypothesis, without its hedges, follows from the observation."""
        if is_hedged(observation):
            return False  # one guess doesn't confirm another
        claim = unhedged(hypothesis)
        if normalised(claim) == normalised(unhedged(observation)):
            return True
        if not (_knows(self._judge, observation, hypothesis) and self.promise(observation, claim)):
            return False
        contrast = _contrast(observation, claim)
        own, added = contrast.differences
        # The judge is sure that whatever signs requests also logs them.
        is_grounded = not added or any(self._are_akin(added, word) for word in own.split())
        if blocks_inference(contrast) or not is_grounded:
            return False
        judgement = self._weigh(contrast.aligned(), claim)
        return judgement.entails >= _ENTAILS and not judgement.truncated

    def _is_worth_judging(self, contrast: Contrast) -> bool:
        """Whether any answer of the judge's could change the verdict."""
        new, old = contrast.new.text, contrast.old.text
        is_opposed = contrast.negated or contrast.disagreements or contrast.replacement
        is_close = not self._embedder or self.closeness(new, old) >= _CLOSE
        if is_opposed or is_close or contrast.ends_otherwise:
            return True
        if not contrast.shared_names:
            return self._may_be_news(contrast) and self.tells_of_a_change(new)
        return self._likeness_of_matter(contrast) >= _AKIN or self.tells_of_a_change(new, _PERHAPS)

    def _by_judge(self, contrast: Contrast) -> Verdict | None:
        new, old = contrast.aligned(), contrast.old.text
        if normalised(new) == normalised(old) and not obstacle(contrast):
            return Verdict("same", "only the way of writing a value differs")
        if contrast.disagreements and not contrast.negated:
            evened = contrast.aligned(disagreeing_too=True)
            if self._weigh(evened, old).entails >= _PERHAPS and not all(contrast.subjects):
                is_sure = self._weigh(old, evened).entails >= _ENTAILS
                is_sure &= self._differ_little(contrast) and not contrast.has_other_bounds
                return Verdict("contradicts" if is_sure else "unsure", contrast.disagreement())
        with ThreadPoolExecutor(1) as other_core:
            pending = other_core.submit(self._judgement, old, new)
            there, back = self._weigh(new, old), pending.result()
        self.judge_calls += 1
        if (entails := min(there.entails, back.entails)) >= _PERHAPS:
            if there.truncated or back.truncated:
                return Verdict("unsure", "they are too long for the judge to read")
            return self._agreement(contrast, entails)
        contradicts = min(there.contradicts, back.contradicts)
        if contradicts >= _SURE and (verdict := self._conflict(contrast, contradicts)):
            return verdict
        return self._doubt(contrast, there, back)

    def _agreement(self, contrast: Contrast, entails: float) -> Verdict:
        if reason := obstacle(contrast):
            return Verdict("unsure", reason)
        # The embedder gives a second opinion, on the claims and on the words that differ.
        closeness = self.closeness(contrast.aligned(), contrast.old.text)
        is_close = closeness >= _CLOSE_ENOUGH_TO_MERGE or not self._embedder
        needed = _LIKELY if closeness >= _ALL_BUT_EQUAL else _ENTAILS
        if entails >= needed and is_close and self._differ_little(contrast):
            return Verdict("same", "each follows from the other")
        return _MAY_REPEAT

    def _conflict(self, contrast: Contrast, contradicts: float) -> Verdict | None:
        """The verdict on a judged contradiction, if the words show what it consists of."""
        if contrast.negated and contrast.may_be_denied and self._differ_little(contrast):
            negative, positive = contrast.negated
            affirmed = negative.rewritten(dict.fromkeys(negative.negations, ""))
            if self._weigh(positive.text, affirmed).entails >= _ENTAILS:
                return DENIED
        if contradicts < _CERTAIN or any(contrast.subjects):
            return None
        if contrast.is_reordered():
            return Verdict("contradicts", obstacle(contrast) or "the roles have changed")
        if (phrases := contrast.replacement) and contrast.replaces_the_object:
            is_sure = self._embedder is not None and self._cosine(*phrases) >= _SAME_KIND
            reason = "one says {} and the other {}".format(*phrases)
            return Verdict("contradicts" if is_sure else "unsure", reason)
        return None

    def _doubt(self, contrast: Contrast, there: Judgement, back: Judgement) -> Verdict | None:
        least, most = sorted((there.contradicts, back.contradicts))
        closeness = self.closeness(contrast.new.text, contrast.old.text)
        # A negation or a number moves a short claim's vector far.
        is_close = closeness >= (_NEAR if contrast.disagreements else _CLOSE)
        is_close |= bool(contrast.negated) and contrast.overlap >= _HALF
        if (least >= _PERHAPS and is_close) or (most >= _LIKELY and closeness >= _VERY_CLOSE):
            return _MAY_CONTRADICT
        if closeness >= (_VERY_CLOSE if back.entails >= _ENTAILS else _ALL_BUT_EQUAL):
            return _MAY_REPEAT
        if least >= _SURE and contrast.ends_otherwise:
            return _MAY_CONTRADICT
        if not contrast.shared_names:
            is_news = most >= _SURE and self._may_be_news(contrast)
            return _NEWS if is_news and self.tells_of_a_change(contrast.new.text) else None
        if most >= _SURE and self._likeness_of_matter(contrast) >= _AKIN:
            return _MAY_CONTRADICT
        if self.tells_of_a_change(contrast.new.text, _PERHAPS if most >= _PERHAPS else _PLAINLY):
            return _NEWS
        return None

    def _may_be_news(self, contrast: Contrast) -> bool:
        """Whether the new claim may report a change to the old, though they share no name.

        Tools are named in lower case, so "we moved off pip" shares only words with its rival.
        """
        may = contrast.overlap >= _SOME and not contrast.new.is_timeless
        return may and self.closeness(contrast.new.text, contrast.old.text) >= _AKIN

    def _likeness_of_matter(self, contrast: Contrast) -> float:
        """The cosine of what is said, without the names of what it is said of."""
        names = "|".join(map(re.escape, contrast.shared_names + contrast.holders))
        new, old = (re.sub(names, " ", c.text, flags=re.IGNORECASE) for c in contrast.claims)
        return self._cosine(new, old) if self._embedder else 0.0

    def _differ_little(self, contrast: Contrast) -> bool:
        return not all(contrast.own_words) or self._are_akin(*contrast.differences)

    def _are_akin(self, one: str, other: str) -> bool:
        return self._embedder is None or self._cosine(one, other) >= _AKIN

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

    def _embed(self, text: str) -> Vectors:
        assert self._embedder is not None
        embedder = self._shelf.load(self._embedder, hurried=True)
        vector: Vectors = embedder.embed([self._embedder.passage_prefix + clean(text)])[0]
        return vector / (float(vector @ vector) ** 0.5 or 1.0)


def _knows(model: Model | None, *texts: str) -> bool:
    if model is None:
        return False
    return not model.english_only or all(language_of(text) == ENGLISH for text in texts)
