"""Mending words that a line's end has split, while keeping the hyphens that belong."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

_WORDS = re.compile(r"[^\W\d_]+(?:[-\u2010][^\W\d_]+)*")
_HYPHEN = re.compile("[-\u2010]")
_LONGEST_WORD = 80
# English words that make compounds with a hyphen far more often than without one.
_FIRST_PARTS = frozenset(
    "all best built cross far first four full half high ill large long low non old one open "
    "real right second self short single small so third three two well".split()
)
_LAST_PARTS = frozenset(
    "aware based bit defined dependent dimensional driven free friendly known level like made "
    "only oriented party related scale sensitive specific style term time up wide year".split()
)
_CONJUNCTIONS = frozenset({"and", "or", "und", "oder", "bzw"})


class Hyphens:
    """Decides by how the document spells a word elsewhere."""

    def __init__(self, lines: Iterable[str]):
        self._whole: Counter[str] = Counter()
        self._hyphenated: Counter[tuple[str, str]] = Counter()
        follows_a_split = False
        for line in lines:
            words = _WORDS.findall(line.casefold())
            is_split = ends_in_a_hyphen(line)
            for word in words[int(follows_a_split) : len(words) - int(is_split)]:
                parts = _HYPHEN.split(word)
                self._whole.update(parts)
                self._hyphenated.update(pairwise(parts))
            follows_a_split = is_split

    def join(self, start: str, rest: str) -> str:
        """Put together a word that ends in a hyphen, and the first word of the next line."""
        if start.endswith("\xad"):
            return start[:-1] + rest
        before = _WORDS.findall(start[-_LONGEST_WORD:])
        after = _WORDS.match(rest)
        if not before or not after or not start[-2].isalpha():
            return start + rest
        *earlier, first = _HYPHEN.split(before[-1])
        second, *later = _HYPHEN.split(after[0])
        halves = first.casefold(), second.casefold()
        as_one, as_two = self._whole["".join(halves)], self._hyphenated[halves]
        if as_one or as_two:
            return start[:-1] + rest if as_one > as_two else start + rest
        if rest in _CONJUNCTIONS and (self._whole[halves[0]] or rest not in ("and", "or")):
            return f"{start} {rest}"  # as in "short- and long-term"
        is_compound = (
            bool(earlier or later)
            or first[-1].isupper() != second[0].isupper()
            or halves[0] in _FIRST_PARTS
            or halves[1] in _LAST_PARTS
            or all(len(half) > 3 and self._whole[half] for half in halves)
        )
        return start + rest if is_compound else start[:-1] + rest


def ends_in_a_hyphen(line: str) -> bool:
    return len(line) > 1 and line[-1] in "-\u2010\xad" and line[-2].isalnum()
