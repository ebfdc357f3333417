"""Mending words that a line's end has split, while keeping the hyphens that belong."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

_WORDS = re.compile(r"[^\W\d_]+(?:[-\u2010][^\W\d_]+)*")
_HYPHEN = re.compile("[-\u2010]")
_LONGEST_WORD = 80
# English words that make compounds with a hyphen far more often than without one.
_FIRST_PART = re.compile(
    "all|best|built|cross|far|first|five|four|full|half|high|ill|large|long|low|non|old|one|open|"
    "real|right|second|self|short|single|small|third|three|two|user|well"
)
_LAST_PART = re.compile(
    "aware|based|bit|called|defined|dependent|dimensional|driven|effective|efficient|free|friendly|"
    "known|level|made|making|only|oriented|party|related|resistant|scale|sensitive|sized|specific|"
    "style|term|up|wide|year"
)
_ENDING = re.compile("e[dnr]s?|est|ful|ing|is[ehmt].*|it(?:y|ies)|iz.*|ly|ness|self|sense")
_OPEN_PREFIXES = frozenset(
    {"anti", "inter", "intra", "macro", "micro", "post", "pre", "pro", "sub"}
)
_CONJUNCTIONS = frozenset({"and", "or", "und", "oder", "bzw"})


class Hyphens:
    """Decides by how the document spells a word elsewhere."""

    def __init__(self, lines: Iterable[str]):
        self._whole: Counter[str] = Counter()
        self._hyphenated: Counter[tuple[str, str]] = Counter()
        splits, start = list[tuple[str, str]](), ""
        for line in lines:
            words = _WORDS.findall(line.casefold())
            is_split = ends_in_a_hyphen(line)
            if start and words:
                splits.append((_HYPHEN.split(start)[-1], _HYPHEN.split(words[0])[0]))
            for word in words[int(bool(start)) : len(words) - int(is_split)]:
                parts = _HYPHEN.split(word)
                self._whole.update(parts)
                self._hyphenated.update(pairwise(parts))
            start = words[-1] if is_split and words else ""
        # Word processors seldom hyphenate, and then every hyphen at a line's end is the author's.
        as_one = sum("".join(halves) in self._whole for halves in splits)
        as_two = sum(halves in self._hyphenated for halves in splits)
        self._splits_only_at_hyphens = as_two > 2 * as_one + 1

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
        if rest in _CONJUNCTIONS and (
            self._whole[halves[0]] or halves[0] in _OPEN_PREFIXES or rest not in ("and", "or")
        ):
            return f"{start} {rest}"  # as in "short- and long-term"
        is_compound = (
            bool(earlier or later)
            or first[-1].isupper() != second[0].isupper()
            or self._splits_only_at_hyphens
            or bool(_FIRST_PART.fullmatch(halves[0]) and not _ENDING.fullmatch(halves[1]))
            or bool(_LAST_PART.fullmatch(halves[1]))
            or all(len(half) > 3 and self._whole[half] for half in halves)
        )
        return start + rest if is_compound else start[:-1] + rest


def ends_in_a_hyphen(line: str) -> bool:
    return len(line) > 1 and line[-1] in "-\u2010\xad" and line[-2].isalnum()
