"""Where two claims differ, going by their words alone."""

import re
from functools import cached_property

from lorewell.comparison import words
from lorewell.comparison.claim import Claim, is_past, parse
from lorewell.comparison.languages import ENGLISH, language_of, stem
from lorewell.comparison.names import has_name, holds_post_at, names_in
from lorewell.comparison.roles import swapped
from lorewell.comparison.terms import Term
from lorewell.comparison.values import agree, disagree
from lorewell.comparison.words import SCOPES

_OPEN = frozenset(stem(verb, ENGLISH) for verb in words.OPEN_VERBS)
_NEGATED_WORD = re.compile(r"(?:un|non-?|dis|des?|i[nmlr](?=.{5})|ne|не)(.{4,})")
_LONGEST_PHRASE, _LONG_OPENING = 3, 5


class Contrast:
    """A new claim set against an old one. Pairs have the new claim's part first."""

    def __init__(self, new: str, old: str):
        language = language_of(new)
        if language != language_of(old):  # two claims are a larger sample than one
            language = language_of(" ".join(sorted((new, old))))
        self.new, self.old = self.claims = parse(new, language), parse(old, language)
        shared = self.new.keys & self.old.keys
        self.own_words = tuple([t for t in c.content if t.key not in shared] for c in self.claims)
        self.own_values = _own_values(self.new, self.old), _own_values(self.old, self.new)

    @cached_property
    def overlap(self) -> float:
        """The share of words in common, from 0 to 1. Negations and values don't count."""
        new, old = self.new.heads, self.old.heads
        shared = len(new & self.old.keys) + len(old & self.new.keys)
        if self.sets_one_name or self.opposites:
            shared += 2
        return min(shared / (len(new) + len(old) or 1), 1.0)

    @property
    def differences(self) -> tuple[str, str]:
        """The words of each claim that the other lacks."""
        new, old = (" ".join(term.text for term in own) for own in self.own_words)
        return new, old

    @cached_property
    def disagreements(self) -> list[tuple[Term, Term]]:
        """Values of one kind that differ."""
        pairs, left = [], list(self.own_values[1])
        for value in self.own_values[0]:
            if other := next((each for each in left if disagree(value, each)), None):
                left.remove(other)
                pairs.append((value, other))
        return pairs

    @property
    def has_other_bounds(self) -> bool:
        """Whether differing values bound different ends, as "from 9am" and "until 5pm" do."""
        return any(self.new.lead(new) != self.old.lead(old) for new, old in self.disagreements)

    @property
    def negated(self) -> tuple[Claim, Claim] | None:
        """If only one claim is negated: that one, and the other."""
        if bool(self.new.negations) == bool(self.old.negations):
            return None
        return self.claims if self.new.negations else (self.old, self.new)

    @cached_property
    def opposites(self) -> tuple[Term, Term] | None:
        """A word, and the same with a prefix that negates it."""
        new, old = (own[:20] for own in self.own_words)
        pairs = ((ours, theirs) for ours in new for theirs in old)
        return next((p for p in pairs if _negates(*p) or _negates(*p[::-1])), None)

    @property
    def sets_one_name(self) -> bool:
        """Whether both have a word such as `retries=3`, with other values."""
        new, old = (
            {term.word.partition("=")[0] for term in own if "=" in term.word[1:-1]}
            for own in self.own_words
        )
        return bool(new & old)

    @cached_property
    def subjects(self) -> tuple[list[Term], list[Term]]:
        """What each subject has that the other claim lacks. "Three replicas" names none."""
        new, old = (
            [t for t in claim.subject if t in own or (t in values and claim.before(t))]
            for claim, own, values in zip(self.claims, self.own_words, self.own_values, strict=True)
        )
        return new, old

    @cached_property
    def shared_names(self) -> list[str]:
        """The names that both claims have, in lower case."""
        every = dict.fromkeys(self._names[0] + self._names[1])
        return [name for name in every if all(has_name(claim, name) for claim in self.claims)]

    @cached_property
    def is_about_another(self) -> bool:
        """Whether each opens with a name that the other lacks, or has another scope."""
        new, old = ({SCOPES.get(t.word) for t in own} - {None} for own in self.own_words)
        if new and old and new != old:
            return True
        firsts = [names[0] for names in self._names if names]
        is_one_matter = self.holders or self.changes_a_holder or self.sets_one_name
        if is_one_matter or len(firsts) < 2 or not set(firsts).isdisjoint(self.shared_names):
            return False
        opens = [
            claim.text.lower().find(name) < claim.subject[-1].end
            for claim, name in zip(self.claims, firsts, strict=True)
            if claim.subject
        ]
        # A later name says what a claim is about if another name or a value differs too.
        counts = [len(set(names) - set(self.shared_names)) for names in self._names]
        return any(opens) or bool(self.disagreements) or min(counts) > 1

    @cached_property
    def holders(self) -> list[str]:
        """The names that the claims don't share, if they give a post at one that they do."""
        if not any(holds_post_at(c, name) for c in self.claims for name in self.shared_names):
            return []
        new, old = ([name for name in own if name not in self.shared_names] for own in self._names)
        return new + old if new and old else []

    @property
    def changes_a_holder(self) -> bool:
        """Whether a post has another holder, as in "Ann is the owner" and "Bo is the owner"."""
        is_replaced = self.replacement is not None and self.own_words[0] == self.new.subject
        return is_replaced and self._gives_a_post

    @property
    def changes_a_version(self) -> bool:
        """Whether the subject's number is a version ("Python 3.12"), not a label ("Server 2")."""
        if len(self.disagreements) != 1 or self.subjects[0] != [self.disagreements[0][0]]:
            return False
        return self._gives_a_post or all("." in value.text for value in self.disagreements[0])

    @property
    def _gives_a_post(self) -> bool:
        verb = self.new.verb
        article = self.new.after(verb) if verb and verb.word == "is" else None
        return article is not None and article.word in ("the", "our", "my")

    @property
    def is_plainly_denied(self) -> bool:
        """Whether the negated claim, without its negation, says no more than the other."""
        if not self.negated or self.opposites:
            return False
        negative, positive = self.negated
        side = self.claims.index(negative)
        own, others = self.own_words[side], self.own_words[1 - side]
        before = negative.before(negative.negations[0])
        # "It uses PostgreSQL, not MySQL" denies "it uses MySQL", and not "it uses PostgreSQL".
        if before and before.kind == "break" and not others:
            return negative.denied <= positive.keys
        is_contained = bool(negative.keys) and not (own or self.own_values[side])
        return is_contained and len(others) <= _LONGEST_PHRASE and self.may_be_denied

    @property
    def may_be_denied(self) -> bool:
        """Whether the negation may deny the other claim. "Admin users" may be an exception."""
        negative, positive = self.negated or self.claims
        is_general = negative.terms[0].word in ("no", "there", "nobody")
        # "Not all" and "not always" deny only a claim that says all, or always.
        is_partial = any(
            (word := negative.after(term)) and word.word in words.QUALIFIERS - positive.words
            for term in negative.negations
        )
        is_other = is_partial or swapped(negative, positive) or self.detail(negative)
        return not is_other and (is_general or not any(self.subjects))

    @property
    def replacement(self) -> tuple[str, str] | None:
        """The two phrases, if the claims differ in one place and in nothing else."""
        if any(self.own_values) or self.new.negations or self.old.negations:
            return None  # many things may not be so at once
        new, old = map(_phrase, self.claims, self.own_words)
        return (new, old) if new and old else None

    @property
    def swaps_one_name(self) -> bool:
        """Whether a name is all that differs, wherever it stands."""
        has_capitals = all(len(own) == 1 and not own[0].text.islower() for own in self.own_words)
        return has_capitals and not any(self.own_values)

    @property
    def allows_several(self) -> bool:
        """Whether the verb before the difference has room for several objects."""
        first = min((*self.own_words[0], *self.own_values[0]), key=lambda term: term.start)
        ahead = [t for t in self.new.terms if t.start < first.start and t not in self.new.subject]
        is_passive = any(term.word in ("is", "are", "was", "were", "been") for term in ahead)
        is_passive &= any(term.word.endswith(("ed", "en")) for term in ahead)
        following = self.new.after(first)
        is_counted = bool(first.dimension or (following and following.is_content))
        is_count = first.kind == "amount" and is_counted
        if first.kind == "date" and self.new.words.isdisjoint(words.AUXILIARIES):
            return any(map(is_past, ahead))  # what happened then may have happened again
        return not (is_passive or is_count) and any(stem(t.word, ENGLISH) in _OPEN for t in ahead)

    @property
    def replaces_the_object(self) -> bool:
        """Whether what differs is in the last two words, and their verb takes only one object."""
        is_last = all(
            own and own[-1] in claim.content[-2:] and own[0] != claim.verb
            for claim, own in zip(self.claims, self.own_words, strict=True)
        )
        return is_last and not any(self.subjects) and not self.allows_several

    @property
    def ends_otherwise(self) -> bool:
        """Whether both open with the same five terms, as "Type checking is done with" does."""
        new, old = ([term.key for term in claim.terms[:_LONG_OPENING]] for claim in self.claims)
        return new == old and all(self.own_words) and new[0] not in words.ARTICLES

    def is_reordered(self) -> bool:
        """Whether the same words stand in other roles."""
        return self.new.keys == self.old.keys and bool(swapped(self.new, self.old))

    def aligned(self, *, disagreeing_too: bool = False) -> str:
        """The new claim with its values written as the old one's: a judge can't do sums."""
        pairs = [(a, b) for a in self.new.values for b in self.old.values if agree(a, b)]
        if disagreeing_too:
            pairs += self.disagreements
        return self.new.rewritten({new: old.text for new, old in pairs})

    def disagreement(self) -> str:
        """The first pair of differing values, in words."""
        new, old = self.disagreements[0]
        what = {"date": "dates", "weekday": "dates", "clock": "times"}.get(new.dimension, "numbers")
        return f"the {what} differ: {new.text} and {old.text}"

    def detail(self, claim: Claim) -> str | None:
        """A value, name, sign or scope of this claim that the other lacks."""
        side = self.claims.index(claim)
        own = self.own_words[side]
        exact = [t for t in own if t.kind == "name" or not t.word[0].isalnum() or t.word in SCOPES]
        return next((t.text for t in self.own_values[side] + exact if not t.may_be_article), None)

    @cached_property
    def _names(self) -> tuple[list[str], list[str]]:
        return names_in(self.new, self.old), names_in(self.old, self.new)


def _own_values(claim: Claim, other: Claim) -> list[Term]:
    own, left = [], list(other.values)
    for value in claim.values:
        if match := next((each for each in left if agree(value, each)), None):
            left.remove(match)
        else:
            own.append(value)
    return own


def _negates(negative: Term, positive: Term) -> bool:
    root = _NEGATED_WORD.fullmatch(negative.word)
    is_prefixed = bool(root and root[1] in (positive.word, positive.word.removeprefix("en")))
    return is_prefixed or (negative.word, positive.word) == ("off", "on")


def _phrase(claim: Claim, terms: list[Term]) -> str:
    """The text of a few terms that stand together; otherwise nothing."""
    if not 0 < len(terms) <= _LONGEST_PHRASE:
        return ""
    start, end = terms[0].start, terms[-1].end
    is_whole = all(term in terms for term in claim.content if start <= term.start < end)
    return claim.text[start:end] if is_whole else ""
