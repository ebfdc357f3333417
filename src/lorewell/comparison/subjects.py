"""Whether two claims are about the same thing, going by the names in them.

A judge calls any two claims of one shape contradictory, whatever their subjects, so this is asked
before it is.
"""

import re
from dataclasses import dataclass

from lorewell.comparison.claim_terms import Claim
from lorewell.comparison.guards import Contrast
from lorewell.index.languages import ENGLISH, function_words

_NAME = re.compile(r"\b[A-Za-z]\w*+(?:[-_./]\w++)++|\b[A-Z]\w*+(?: [A-Z]\w*+)*+")
_SAME_SHAPE = 0.5


@dataclass(frozen=True)
class Subjects:
    shared: list[str]  # the names that both claims have, in lower case
    differ: bool
    are_one: bool = False  # the new claim has the name that the old one opens with


def subjects_of(contrast: Contrast) -> Subjects:
    new, old = contrast.new, contrast.old
    ours, theirs = _names(new.text, old.text), _names(old.text, new.text)
    shared = [name for name in dict.fromkeys(ours + theirs) if _has(new, name) and _has(old, name)]
    if not (ours and theirs):
        return Subjects(shared, differ=False)
    if shared:
        # "Ann uses Vim" and "Bo uses Vim" share a name, but it is not what they are about.
        open_apart = ours[0] not in shared and theirs[0] not in shared
        differ = open_apart and contrast.overlap >= _SAME_SHAPE
        return Subjects(shared, differ, are_one=theirs[0] in shared)
    return Subjects([], differ=_is_subject(new, ours[0]) or _is_subject(old, theirs[0]))


def without(text: str, names: list[str]) -> str:
    """What a claim says of these names."""
    return re.sub("|".join(map(re.escape, names)), " ", text, flags=re.IGNORECASE)


def _names(text: str, other: str) -> list[str]:
    names = []
    for match in _NAME.finditer(text):
        first, _, rest = match[0].partition(" ")
        # Any word opens a sentence with a capital. It is a name if the other claim agrees.
        is_lone_word = first.isalpha() and not rest and first not in other[1:]
        is_plain = not match.start() and (first.lower() in function_words(ENGLISH) or is_lone_word)
        names.append(rest if is_plain else match[0])
    # A short acronym, such as CFO or API, is mostly a kind of thing.
    return [name.lower() for name in names if len(name) > (3 if name.isupper() else 0)]


def _has(claim: Claim, name: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", claim.text.lower()))


def _is_subject(claim: Claim, name: str) -> bool:
    return claim.verb is None or claim.text.lower().find(name) < claim.verb.start
