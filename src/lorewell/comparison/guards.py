"""What can be told about two claims from their words alone, where a model is easily fooled."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

from lorewell.comparison import guard_words as known
from lorewell.comparison.claim_roles import swapped
from lorewell.comparison.claim_terms import VERB_STEMS, Claim, language_of, parse, stem
from lorewell.comparison.claim_values import Term
from lorewell.index.languages import ENGLISH
from lorewell.notes.claims import differ_in_case

Relation = Literal["same", "contradicts", "unsure", "unrelated"]

_OPEN = frozenset(map(stem, known.OPEN_VERBS))
_RECURRING = frozenset(map(stem, known.RECURRING_VERBS))
_ONCE = frozenset(map(stem, known.ONCE_VERBS))
_COMPLEMENTS = {frozenset(map(stem, pair)) for pair in known.COMPLEMENTS}
_OPPOSITES = {frozenset(map(stem, pair)) for pair in known.OPPOSITES}
# With the shortest word that each negates: "import" is not the opposite of "port".
_PREFIXES = {"un": 4, "non": 3, "non-": 3, "in": 5, "im": 6, "il": 5, "ir": 6, "dis": 5}
_FOREIGN_PREFIXES = _PREFIXES | {"ne": 3, "не": 3, "ن": 3}
_FUTURE = {"will", "won't"}
_DIRECTIONS = (({"on", "onto"}, "off"), ({"in", "into"}, "out"))
_LONGEST_VALUE = 3
# In a longer text the judge overlooks a changed word.
_MOST_TERMS_REWORDED = 30


@dataclass(frozen=True)
class Verdict:
    relation: Relation
    reason: str


class Contrast:
    """A new claim set against an old one."""

    def __init__(self, new: str, old: str):
        language = _shared_language(new, old)
        self.new, self.old = parse(new, language), parse(old, language)
        self._claims = (self.new, self.old)
        self._new_words = [term for term in self.new.content if term.key not in self.old.keys]
        self._old_words = [term for term in self.old.content if term.key not in self.new.keys]
        self._new_values = _unmatched(self.new, self.old)
        self._old_values = _unmatched(self.old, self.new)

    @property
    def overlap(self) -> float:
        """The share of words in common, from 0 to 1. Negations and values don't count."""
        shared = len(self.new.keys & self.old.keys) + self._set_one_name
        if not shared:
            return 0.0
        shared += bool(self.opposites)  # "disabled" is a way to say "not enabled"
        return min(2 * shared / (len(self.new.keys) + len(self.old.keys)), 1.0)

    @cached_property
    def disagreements(self) -> list[tuple[Term, Term]]:
        """Values of one kind that differ, the new one first."""
        pairs, left = [], list(self._old_values)
        for value in self._new_values:
            if other := next(filter(value.disagrees_with, left), None):
                left.remove(other)
                pairs.append((value, other))
        return pairs

    @property
    def negated(self) -> tuple[Claim, Claim] | None:
        """If only one claim is negated: that one, and the other."""
        if bool(self.new.negations) == bool(self.old.negations):
            return None
        return (self.new, self.old) if self.new.negations else (self.old, self.new)

    @cached_property
    def opposites(self) -> tuple[Term, Term] | None:
        pairs = ((new, old) for new in self._new_words[:20] for old in self._old_words[:20])
        pairs_found = (p for p in pairs if self._complement(*p) or _keys(*p) in _OPPOSITES)
        return next(pairs_found, None) or self._opposite_directions()

    @cached_property
    def subjects(self) -> tuple[list[Term], list[Term]]:
        """The words of each subject that the other claim lacks."""
        return (
            [term for term in self._new_words if term in self.new.subject],
            [term for term in self._old_words if term in self.old.subject],
        )

    @cached_property
    def replacement(self) -> tuple[str, str] | None:
        """The two phrases, if the claims have one subject and differ in one place after it."""
        new, old = self._new_words, self._old_words
        if any(self.subjects) or self._new_values or self._old_values or not self.overlap:
            return None
        if self.new.negations or self.old.negations:  # many things may not be so at once
            return None
        phrases = _phrase(self.new, new), _phrase(self.old, old)
        # Whoever wrote the parser may have reviewed it too.
        changes_verb = any(claim.verb in (*new, *old) for claim in self._claims)
        if changes_verb or self._is_open:
            return None
        return phrases if all(phrases) else None

    @property
    def replaces_a_name(self) -> bool:
        kinds = {term.kind for term in (*self._new_words, *self._old_words)}
        return bool(self.replacement) and kinds == {"name"}

    @property
    def swaps_one_name(self) -> bool:
        """Whether a name is all that differs, wherever it stands."""
        kinds = [[term.kind for term in own] for own in (self._new_words, self._old_words)]
        return kinds == [["name"], ["name"]] and not (self._new_values or self._old_values)

    @property
    def differences(self) -> tuple[str, str]:
        """The words of each claim that the other lacks."""
        new, old = (" ".join(t.text for t in own) for own in (self._new_words, self._old_words))
        return new, old

    @property
    def is_extended(self) -> bool:
        """Whether one claim has all the other's words, and a few more."""
        shorter, longer = sorted((len(self._new_words), len(self._old_words)))
        return not shorter and longer <= _LONGEST_VALUE

    @property
    def is_of_another_scope(self) -> bool:
        """Such as staging and production, or 2023 and 2024."""
        return self._other_scope() is not None

    def aligned(self, *, disagreeing_too: bool = False) -> str:
        """The new claim with its values written as the old one's: a judge can't do sums."""
        spellings = {term.key: term.text for term in self.old.values}
        changes = {term: spellings[term.key] for term in self.new.values if term.key in spellings}
        if disagreeing_too:
            changes |= {new: old.text for new, old in self.disagreements}
        return self.new.rewritten(changes)

    def evened(self) -> tuple[str, str]:
        """The two claims without a negation or a value that sets them against each other."""
        if self.negated and self.new.is_english:
            return self.new.affirmed(), self.old.affirmed()
        return self.aligned(disagreeing_too=True), self.old.text

    def settle(self) -> Verdict | None:
        """The verdict, if the words leave nothing for a judge to decide. It is never `same`."""
        if verdict := self._settle_sole_difference():
            return verdict
        if pair := self._other_scope() or self._other_subject():
            return Verdict("unrelated", f"they are about different things: {_both(*pair)}")
        if self.disagreements:
            return self._settle_values()
        if self.opposites:
            return self._settle_opposites(*self.opposites)
        if self.negated and self._is_denied(*self.negated):
            if all("sometimes" in c.words or c.terms[0].word == "some" for c in self._claims):
                return Verdict("unsure", "one is negated, but both may hold in part")
            return Verdict("contradicts", "one denies what the other says")
        return None

    def obstacle(self) -> str | None:
        """Why the claims must not be merged, whatever a judge says."""
        if self.disagreements:
            return self.disagreement()
        if differ_in_case(self.new.text, self.old.text):
            return "they differ in upper and lower case, where that matters"
        if negation := self._negation_obstacle():
            return negation
        for own, other in ((self.new, self.old), (self.old, self.new)):
            if detail := _missing(own, other) or _qualifier(own, other):
                return f"only one says {detail}"
        if len({(claim.is_past, bool(_FUTURE & claim.words)) for claim in self._claims}) > 1:
            return "they speak of different times"
        if senses := self._other_sense():
            return f"one says {senses[0]} and the other {senses[1]}"
        if roles := swapped(self.new, self.old, or_moved=True):
            return f"{roles[0]} and {roles[1]} have changed places"
        is_long = max(len(self.new.content), len(self.old.content)) > _MOST_TERMS_REWORDED
        if is_long and (self._new_words or self._old_words):
            return "they are long, and differ in some words"
        return None

    def blocks_inference(self) -> bool:
        """Whether the old claim can't follow from the new one, which may say more."""
        return bool(
            self._other_scope()
            or self._other_subject()
            or self._negation_obstacle()
            or _missing(self.old, self.new)
            or swapped(self.new, self.old)
        )

    def is_reordered(self) -> bool:
        """Whether the same words stand in other roles."""
        return self.new.keys == self.old.keys and bool(swapped(self.new, self.old))

    def disagreement(self) -> str:
        new, old = self.disagreements[0]
        what = {"date": "dates", "clock": "times"}.get(new.kind, "numbers")
        return f"the {what} differ: {_both(new, old)}"

    @property
    def _set_one_name(self) -> bool:
        """Whether both have a word such as `retries=3`, with other values."""
        new, old = (
            {term.word.partition("=")[0] for term in own if "=" in term.word[1:-1]}
            for own in (self._new_words, self._old_words)
        )
        return bool(new & old)

    @property
    def _is_open(self) -> bool:
        """Whether the verb has room for several objects."""
        verb = self.new.verb
        following = self.new.after(verb) if verb else None
        if verb is None or following is None:
            return not _OPEN.isdisjoint(self.new.keys & self.old.keys)
        if verb.word not in known.AUXILIARIES - {"can"}:
            return stem(verb.word) in _OPEN
        is_possession = verb.word in ("has", "have")
        # "Has moved to" and "is written in" take one object, unlike "has" and "writes".
        if following.word.endswith(("ed", "en")) and following.word != "interested":
            return is_possession and following.key in _OPEN
        return is_possession or following.key in _OPEN & self.old.keys

    def _opposite_directions(self) -> tuple[Term, Term] | None:
        new, old = (
            {term.word: term for term in own.terms if term.word not in other.words}
            for own, other in (self._claims, self._claims[::-1])
        )
        for inward, outward in _DIRECTIONS:
            if outward in new and (word := min(inward & old.keys(), default=None)):
                return new[outward], old[word]
            if outward in old and (word := min(inward & new.keys(), default=None)):
                return new[word], old[outward]
        return None

    def _other_scope(self) -> tuple[Term, Term] | None:
        for scope in known.SCOPES:
            new, old = (
                {scope[term.word]: term for term in claim.content if term.word in scope}
                for claim in (self.new, self.old)
            )
            if new and old and new.keys().isdisjoint(old):
                return next(iter(new.values())), next(iter(old.values()))
        return next((pair for pair in self.disagreements if self._is_scope(*pair)), None)

    def _other_subject(self) -> tuple[Term, Term] | None:
        new, old = self.subjects
        if not (new and old) or any(
            a.word[:4] == b.word[:4] for a in new for b in old if _plain(a)
        ):
            return None  # Alex may be Alexandra
        names = [next((term for term in own if term.kind == "name"), None) for own in (new, old)]
        if names[0] and names[1]:
            return names[0], names[1]
        # The judge takes the billing service for the search service. "A small boy" names no one.
        heads = [claim.after(own[-1]) for claim, own in zip(self._claims, (new, old), strict=True)]
        is_definite = all(claim.terms[0].word not in known.INDEFINITE for claim in self._claims)
        if is_definite and heads[0] and heads[1] and heads[0].key == heads[1].key:
            return (new[-1], old[-1]) if heads[0] in self.new.subject else None
        return None

    def _other_sense(self) -> tuple[str, str] | None:
        """A value or name that follows another preposition in each claim."""
        new, old = map(_senses, self._claims)
        for key in sorted(new.keys() & old.keys()):
            if new[key].keys().isdisjoint(old[key]):
                return min(new[key].values()), min(old[key].values())
        return None

    def _is_scope(self, new: Term, old: Term) -> bool:
        """Whether two values say what each claim is about, and not what it says of that."""
        in_subject = new in self.new.subject and old in self.old.subject
        before, after = self.new.before(new), self.new.after(new)
        others = [pair for pair in self.disagreements if pair[0] != new]
        if new.kind == "date":
            if not _ONCE.isdisjoint(self.new.keys & self.old.keys):
                return False
            has_amount = any(value.kind == "amount" for value in self.new.values)
            is_timetable = new.dimension == "weekday" and not others
            is_recurring = any(
                term.key in _RECURRING and term not in self.new.subject for term in self.new.content
            )
            return in_subject or is_recurring or (has_amount and not is_timetable)
        if new.kind == "label":
            is_record = before is not None and before.word in known.RECORDS
            has_verb = after is not None and after.word in known.AUXILIARIES | known.FOREIGN_VERBS
            has_verb |= after is not None and after.key in VERB_STEMS and after.word[-1] == "s"
            return in_subject or is_record or has_verb or bool(others) or self._is_open
        # "The 2023 budget" and "the weekly backup", but not "three replicas are running".
        is_modifier = before is not None and before.kind != "link" and self.new.is_english
        is_period = new.word in known.PERIODS or (len(new.word) == 4 and new.word[:2] == "20")
        return in_subject and (is_modifier or is_period)

    def _settle_sole_difference(self) -> Verdict | None:
        """One setting with two values, or one post with two holders."""
        if self._new_values or self._old_values or self.new.negations or self.old.negations:
            return None
        if len(self._new_words) != 1 or len(self._old_words) != 1:
            return None
        new, old, verb = self._new_words[0], self._old_words[0], self.new.verb
        reason = f"one says {new.text} and the other {old.text}"
        if verb is None or new not in self.new.subject:
            return Verdict("contradicts", reason) if self._set_one_name else None
        article = self.new.after(verb)
        is_post = verb.word == "is" and article and article.word in ("the", "our", "my")
        is_whole = self.new.subject == {new} and self.swaps_one_name
        # It is never more than a doubt: a person may have two sisters, and a team two leads.
        return Verdict("unsure", reason) if is_post and is_whole else None

    def _settle_values(self) -> Verdict | None:
        if self.negated or (self.new.negations and self.disagreements[0][0].kind != "amount"):
            return Verdict("unrelated", "ruling out one value says nothing of another")
        if self.opposites:
            return Verdict(
                "unrelated", f"they are about different things: {_both(*self.opposites)}"
            )
        if self._new_words or self._old_words:
            return None
        amounts = sum(new.kind == "amount" for new, _ in self.disagreements)
        # With two that differ, one may be the condition of the other: $10 for 5 seats.
        return Verdict("contradicts" if amounts < 2 else "unsure", self.disagreement())

    def _settle_opposites(self, new: Term, old: Term) -> Verdict | None:
        if len(self._new_words) > 1 or len(self._old_words) > 1 or self.negated:
            return None
        if all(self.subjects):
            return Verdict("unrelated", f"they are about different things: {_both(new, old)}")
        reason = f"they say opposite things: {_both(new, old)}"
        if swapped(self.new, self.old):  # A is faster than B, and B is slower than A
            return Verdict("unsure", f"{reason}, with the roles changed")
        is_firm = not self.new.negations or self._complement(new, old)
        return Verdict("contradicts" if is_firm else "unsure", reason)

    def _is_denied(self, negative: Claim, positive: Claim) -> bool:
        """Whether the negated claim, without its negation, says no more than the other."""
        keys = positive.keys | {value.key for value in positive.values}
        if not keys or swapped(negative, positive) or _scopes(positive) != _scopes(negative):
            return False
        is_narrower = any(
            not (term.key in negative.keys or term.is_value or term.word in ("all", "always"))
            for term in positive.subject
        )
        if is_narrower and negative.terms[0].word not in ("no", "there"):
            return False  # it may be an exception: "admin users" beside "users"
        if negative.keys | {value.key for value in negative.values} <= keys:
            return bool(negative.keys) and len(positive.keys - negative.keys) <= _LONGEST_VALUE
        # "It uses PostgreSQL, not MySQL" against "it uses MySQL".
        before = negative.before(negative.negations[0])
        is_afterthought = before is not None and before.kind == "break" and negative.is_english
        denied = negative.denied
        return is_afterthought and bool(denied) and denied <= keys <= negative.keys

    def _negation_obstacle(self) -> str | None:
        new, old = self.new, self.old
        if self.opposites and not (self.negated and self._complement(*self.opposites)):
            return f"they say opposite things: {_both(*self.opposites)}"
        if len(new.negations) != len(old.negations) and not self.opposites:
            return "one has a negation that the other lacks"
        if new.denied and old.denied and not new.denied & old.denied and new.denied <= old.keys:
            return "they negate different things"
        return None

    def _complement(self, new: Term, old: Term) -> bool:
        short, long = sorted((new.word, old.word), key=len)
        prefixes = _PREFIXES if self.new.is_english else _FOREIGN_PREFIXES
        prefix = long.removesuffix(short)
        is_prefixed = prefix != long and prefix in prefixes and len(short) >= prefixes[prefix]
        return is_prefixed or _keys(new, old) in _COMPLEMENTS


def _shared_language(new: str, old: str) -> str:
    languages = {language_of(new), language_of(old)}
    if len(languages) > 1:  # two claims are a larger sample than one
        languages = {language_of(" ".join(sorted((new, old))))} - {ENGLISH} or languages - {ENGLISH}
    return min(languages)


def _both(new: Term, old: Term) -> str:
    return f"{new.text} and {old.text}"


def _keys(new: Term, old: Term) -> frozenset[str]:
    return frozenset((stem(new.word), stem(old.word)))


def _plain(term: Term) -> bool:
    return term.word.isalpha()


def _scopes(claim: Claim) -> set[tuple[int, int]]:
    scopes = enumerate(known.SCOPES)
    return {(at, scope[word]) for at, scope in scopes for word in claim.words & scope.keys()}


def _senses(claim: Claim) -> dict[str, dict[int, str]]:
    senses: dict[str, dict[int, str]] = {}
    for link, term in pairwise(term for term in claim.terms if term.word != "the"):
        # Before a name only a direction counts: to work at Siemens is to work for it.
        is_direction = term.kind == "name" and link.word in ("to", "from")
        if is_direction or (term.is_value and link.word in known.SENSES):
            senses.setdefault(term.key, {})[known.SENSES[link.word]] = f"{link.text} {term.text}"
    return senses


def _unmatched(own: Claim, other: Claim) -> list[Term]:
    available = Counter(term.key for term in other.values)
    unmatched = []
    for term in own.values:
        available[term.key] -= 1
        if available[term.key] < 0:
            unmatched.append(term)
    return unmatched


def _phrase(claim: Claim, terms: list[Term]) -> str:
    """The text of a few terms that stand together; otherwise nothing."""
    if not 0 < len(terms) <= _LONGEST_VALUE:
        return ""
    start, end = terms[0].start, terms[-1].end
    is_whole = all(term in terms for term in claim.content if start <= term.start < end)
    return claim.text[start:end] if is_whole else ""


def _missing(own: Claim, other: Claim) -> str | None:
    """A value, name, sign or scope of one claim that the other lacks."""
    for term in _unmatched(own, other):
        if term.word != "one":  # it is as often an article or a pronoun
            return term.text
    spellings = {known.ALIASES.get(word, word) for word in other.words}
    common = {term.key for term in other.content if term.kind == "word"}
    scopes = _scopes(own) - _scopes(other)
    for term in own.content:
        is_exact = term.kind == "name" or not term.word[0].isalnum()
        is_there = known.ALIASES.get(term.word, term.word) in spellings or term.key in common
        if is_exact and not is_there:
            return term.text
        if any(known.SCOPES[at].get(term.word) == group for at, group in scopes):
            return term.text
    return None


def _qualifier(own: Claim, other: Claim) -> str | None:
    theirs = {known.QUALIFIERS[word] for word in other.words & known.QUALIFIERS.keys()}
    words = sorted(own.words & known.QUALIFIERS.keys())
    return next((word for word in words if known.QUALIFIERS[word] not in theirs), None)
