"""The small differences between two claims that a judge overlooks."""

import re

from lorewell.comparison import words
from lorewell.comparison.claim import Claim, is_past
from lorewell.comparison.contrast import Contrast
from lorewell.comparison.languages import ENGLISH
from lorewell.comparison.roles import swapped
from lorewell.comparison.values import agree
from lorewell.notes.claims import differ_in_case

_PAST, _FUTURE = {"was", "were", "had", "did"}, {"will", "won't"}
_MOST_TERMS_REWORDED, _LONGEST_HAN_NAME = 30, 3
_CODE = re.compile(r"`([^`\n]+)`")


def obstacle(contrast: Contrast) -> str | None:
    """Why the claims must not be merged, whatever a judge says."""
    new, old = contrast.claims
    if contrast.disagreements:
        return contrast.disagreement()
    if differ_in_case(new.text, old.text):
        return "they differ in upper and lower case, where that matters"
    if negation := _in_negation(contrast):
        return negation
    qualifier = min((new.words ^ old.words) & words.QUALIFIERS, default=None)
    if detail := contrast.detail(new) or contrast.detail(old) or qualifier:
        return f"only one says {detail}"
    if code := _own_code(new, old) or _own_code(old, new):
        return f"only one says {code}"
    if _tense(new) != _tense(old):
        return "they speak of different times"
    if senses := _other_sense(contrast) or _lookalikes(new, old):
        return "one says {} and the other {}".format(*senses)
    if roles := swapped(new, old, or_moved=True):
        return "{} and {} have changed places".format(*roles)
    if max(len(new.content), len(old.content)) > _MOST_TERMS_REWORDED and any(contrast.own_words):
        return "they are long, and differ in some words"
    return None


def blocks_inference(contrast: Contrast) -> bool:
    """Whether the old claim can't follow from the new one, which may say more."""
    is_apart = all(contrast.subjects) or _in_negation(contrast) or contrast.detail(contrast.old)
    return bool(is_apart or swapped(*contrast.claims))


def _in_negation(contrast: Contrast) -> str | None:
    new, old = contrast.claims
    counts = sorted((len(new.negations), len(old.negations)))
    if contrast.opposites:
        # "Not enabled" may be merged with "disabled".
        if counts == [0, 1] and all(len(own) == 1 for own in contrast.own_words):
            return None
        return "they say opposite things: " + " and ".join(t.text for t in contrast.opposites)
    if counts[0] != counts[1]:
        return "one has a negation that the other lacks"
    is_moved = new.denied and old.denied and not new.denied & old.denied and new.denied <= old.keys
    return "they negate different things" if is_moved else None


def _tense(claim: Claim) -> tuple[bool, bool]:
    is_simple = claim.words.isdisjoint(words.AUXILIARIES)
    was = bool(claim.verb and is_past(claim.verb)) if is_simple else bool(_PAST & claim.words)
    return was, bool(_FUTURE & claim.words)


def _own_code(claim: Claim, other: Claim) -> str | None:
    """A piece of code that the other claim lacks, to the letter: `*args` is not `**args`."""
    for code in _CODE.findall(claim.text):
        if not re.search(rf"(?<![^\s`(]){re.escape(code)}(?=[.,;:)]*(?:[\s`]|$))", other.text):
            return f"`{code}`"
    return None


def _lookalikes(new: Claim, old: Claim) -> tuple[str, str] | None:
    """Words that the models take for one: Meier and Maier, "ist" and "war", "for" and "with"."""
    names = {term.key: term for term in old.content if term.kind == "name"}
    for term in new.content:
        if term.kind == "name" and term.key in names and term.word not in old.words:
            return term.text, names[term.key].text
    mine, theirs = ([term for term in c.terms if term.kind != "break"] for c in (new, old))
    pairs = [(a, b) for a, b in zip(mine, theirs, strict=False) if a.word != b.word]
    pairs = [(a, b) for a, b in pairs if not (a.is_value or a.kind == "negation")]
    if len(mine) != len(theirs) or len(pairs) != 1:
        return None
    # One word is all that differs. A synonym may be merged, but not another form or name.
    one, other = pairs[0]
    both = {one.word, other.word}
    if one.text.lower() == one.text.upper():  # a script with no capitals
        is_other = new.language == "zh" and one in mine[:_LONGEST_HAN_NAME]
    elif one.kind == other.kind == "filler":
        is_other = both.isdisjoint(words.ARTICLES) and not both <= words.INTERCHANGEABLE
    elif new.language == ENGLISH:
        is_other = one.key == other.key and one == mine[-1]
    else:
        is_other = one.word[0] == other.word[0]
    return (one.text, other.text) if is_other else None


def _other_sense(contrast: Contrast) -> tuple[str, str] | None:
    """A value after another preposition in each claim: to rise by 5% is not to rise to 5%."""
    new, old = contrast.claims
    is_all_else_alike = sum(map(len, contrast.own_words)) <= 1
    for mine, theirs in ((a, b) for a in new.values for b in old.values if agree(a, b)):
        leads = new.lead(mine), old.lead(theirs)
        if leads[0] != leads[1] and (all(leads) or (is_all_else_alike and not mine.may_be_article)):
            ours = " ".join([*sorted(leads[0]), mine.text])
            return ours, " ".join([*sorted(leads[1]), theirs.text])
    return None
