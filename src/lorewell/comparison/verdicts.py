"""How two claims relate, and what their words show of that without any model."""

from dataclasses import dataclass
from typing import Literal

from lorewell.comparison.contrast import Contrast
from lorewell.comparison.obstacles import obstacle

Relation = Literal["same", "contradicts", "unsure", "unrelated"]

_HALF = 0.5


@dataclass(frozen=True)
class Verdict:
    relation: Relation
    reason: str


DENIED = Verdict("contradicts", "one denies what the other says")
_ELSEWHERE = Verdict("unrelated", "they are about different things")


def by_words(contrast: Contrast) -> Verdict | None:
    """The verdict where one value, negation or setting is all that differs. It is never `same`."""
    new, old = contrast.own_words
    if contrast.disagreements and not (new or old or contrast.negated):
        return _by_values(contrast)
    if contrast.is_plainly_denied:
        return DENIED
    if len(new) == len(old) == 1 and contrast.replacement:
        reason = "one says {} and the other {}".format(*contrast.replacement)
        if contrast.sets_one_name or contrast.opposites:
            # "Signed builds" and "unsigned builds" are two subjects.
            is_subject = all(contrast.subjects) and len(contrast.new.content) > 1
            return _ELSEWHERE if is_subject else Verdict("contradicts", reason)
    return None


def _by_values(contrast: Contrast) -> Verdict:
    kinds = [new.kind for new, _ in contrast.disagreements]
    if contrast.changes_a_version:
        return Verdict("unsure", contrast.disagreement())
    # "Server 1" and "revenue in 2023" say what a claim is about, not what it says of that.
    if any(contrast.subjects) or {"date", "amount"} <= set(kinds):
        return _ELSEWHERE
    # With two that differ, one may be the condition of the other: $10 for 5 seats.
    may_hold = kinds.count("amount") > 1 or contrast.allows_several or contrast.has_other_bounds
    return Verdict("unsure" if may_hold else "contradicts", contrast.disagreement())


def worth_a_look(contrast: Contrast) -> Verdict | None:
    """An `unsure` verdict where the words alone call for the writer's look."""
    if contrast.is_reordered():
        return Verdict("unsure", obstacle(contrast) or "the roles have changed")
    if any(contrast.subjects) and not contrast.changes_a_holder:
        return None
    if contrast.disagreements and not (all(contrast.own_words) or contrast.negated):
        return Verdict("unsure", contrast.disagreement())
    # The judge doesn't know that npm and pnpm are two of a kind.
    is_last_word = contrast.own_words == (contrast.new.content[-1:], contrast.old.content[-1:])
    is_another = contrast.changes_a_holder or (is_last_word and contrast.replaces_the_object)
    if is_another and (phrases := contrast.replacement) and contrast.overlap >= _HALF:
        return Verdict("unsure", "one says {} and the other {}".format(*phrases))
    return None
