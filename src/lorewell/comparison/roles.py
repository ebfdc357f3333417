"""Noticing that two claims give the same words different parts to play."""

from collections import Counter
from itertools import accumulate

from lorewell.comparison.claim import Claim
from lorewell.comparison.terms import Term
from lorewell.comparison.words import ARTICLES, AUXILIARIES

# What marks a passive.
_AGENTS = {"en": {"by"}, "nl": {"door"}, "de": {"von", "vom", "durch"}, "fr": {"par"}, "zh": {"被"}}
_AGENTS |= {"es": {"por"}, "pt": {"por", "pelo", "pela", "pelos", "pelas"}, "ja": {"れ"}}
_LINKS = ("at", "as", "by", "for", "from", "in", "into", "of", "on", "than", "to", "with")


def swapped(first: Claim, second: Claim, *, or_moved: bool = False) -> tuple[str, str] | None:
    """Two terms that have changed places, as in "A calls B" and "B calls A".

    With `or_moved`, it is enough that one has taken the other's place.
    """
    one, other = first.terms, second.terms
    agents = _AGENTS.get(first.language, set())
    if bool(agents & first.words) != bool(agents & second.words) and first.keys and second.keys:
        if first.content[0].key != second.content[0].key:
            return None  # a passive, whose word order the judge knows
        if first.keys == second.keys:
            return first.content[0].text, first.content[-1].text
    moves = _moves(one, other) | (_moves(other, one) if or_moved else {})
    found = (pair for keys, pair in moves.items() if or_moved or keys[::-1] in moves)
    return _around_a_pivot(one, other) or next(found, None)


def _around_a_pivot(one: list[Term], other: list[Term]) -> tuple[str, str] | None:
    """Two terms that were exchanged around a third, which moving a phrase to the front isn't."""
    mine, theirs = _numbered(one), _numbered(other)
    places = {key: at for at, key in enumerate(theirs)}
    shared = [(places[key], term) for key, term in mine.items() if key in places]
    latest = accumulate((at if term.has_meaning else -1 for at, term in shared), max)
    ends = (at if term.has_meaning else len(places) for at, term in reversed(shared))
    earliest = reversed(list(accumulate(ends, min)))
    for (at, _), before, after in zip(shared, latest, earliest, strict=True):
        if before > at > after:
            return dict(shared)[before].text, dict(shared)[after].text
    return None


def _numbered(terms: list[Term]) -> dict[tuple[str, int], Term]:
    """The roles and prepositions in order. One that is repeated is told apart by a count."""
    counts = Counter(term.key for term in terms)
    seen: Counter[str] = Counter()
    numbered = {}
    for term in terms:
        if term.has_meaning or (term.word in _LINKS and counts[term.key] == 1):
            numbered[term.key, seen[term.key]] = term
            seen[term.key] += 1
    return numbered


def _moves(own: list[Term], other: list[Term]) -> dict[tuple[str, str], tuple[str, str]]:
    """Each term whose place, between the same neighbours, another of its claim has taken."""
    theirs = _slots(other)
    present = {term.key: term for term in own if term.has_meaning}
    moves = {}
    for slot, term in _slots(own).items():
        moved = present.get(theirs[slot].key) if slot in theirs else None
        has_part = term.has_meaning or term.word in AUXILIARIES
        if moved and has_part and moved.key != term.key and not _are_listed(own, term, moved):
            moves[term.key, moved.key] = (term.text, moved.text)
    return moves


def _slots(terms: list[Term]) -> dict[tuple[str, str], Term]:
    kept = [term for term in terms if term.word not in ARTICLES or term.kind == "name"]
    kept = kept[:-1] if kept and kept[-1].kind == "break" else kept
    keys = ["", *(term.key for term in kept), ""]
    return {(keys[at], keys[at + 2]): term for at, term in enumerate(kept)}


def _are_listed(terms: list[Term], first: Term, second: Term) -> bool:
    low, high = sorted((first.start, second.start))
    return {t.word for t in terms if low < t.start < high} <= {"and", "or", ",", *ARTICLES}
