"""The names in a claim. A judge calls claims of one shape contradictory, whoever they are about."""

import re
from itertools import groupby

from lorewell.comparison.claim import Claim, is_past
from lorewell.comparison.terms import Term

_OF = ("of", "at", "van", "von", "der", "des", "de", "do", "da", "del", "di", "du")


def names_in(claim: Claim, other: Claim) -> list[str]:
    """Runs of words with capitals, and identifiers such as `rota-planner`, in lower case."""
    capitals = {term.word for term in other.content if term.kind == "name"}

    def is_name(term: Term) -> bool:
        following = claim.after(term)
        if "-" in (claim.text[term.start - 1 : term.start], claim.text[term.end :][:1]):
            return term.kind == "word" and term.word.isascii()
        # An opening word is a name if more of one follows, or the other claim agrees.
        is_opening = term.kind == "word" and term.text[0].isupper() and not claim.before(term)
        if is_opening and following:
            return following.kind == "name" or term.word in capitals
        return term.kind == "name"

    runs = (list(run) for named, run in groupby(claim.terms, is_name) if named)
    names = (claim.text[run[0].start : run[-1].end] for run in runs)
    # A short acronym, such as CFO or API, is mostly a kind of thing.
    return [name.lower() for name in names if len(name) > 3 or not name.isupper()]


def holds_post_at(claim: Claim, name: str) -> bool:
    """Whether the claim gives a post at the name: "is CFO of Acme", "Acme's CFO"."""
    ahead, _, behind = claim.text.lower().partition(name)
    terms = [term for term in claim.terms if term.start < len(ahead)]
    if len(terms) < 2 or any(term.word in ("a", "an") for term in terms):
        return False
    if terms[-1].word == "the" and terms[-2].is_content:
        return True
    terms = [term for term in terms if term.word != "the"]
    is_of = len(terms) > 2 and terms[-1].word in _OF and terms[-2].is_content
    is_of = is_of and terms[-2] != claim.verb and not is_past(terms[-2])
    return is_of or behind.startswith(("'s", "’s"))


def has_name(claim: Claim, name: str) -> bool:
    """Whether the claim has a lower-case name as whole words."""
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", claim.text.lower(), re.ASCII))
