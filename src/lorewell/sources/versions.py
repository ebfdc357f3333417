"""Comparing two versions of a source's text, sentence by sentence.

Line breaks and a PDF's page markers don't count, since one new clause moves all that follow it.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from lorewell.notes.diffs import differences
from lorewell.notes.spans import Span

_MARKERS = re.compile(r"<!-- (?:page \d+|margin: .*) -->")
_PAGE_BREAK = re.compile(rf"(?:{_MARKERS.pattern}\s*)+")
# Not `sentence_breaks`: peers with different versions of ICU must agree on what is pending.
_BREAK = re.compile(
    r"(?<=[^\d\s][.!?\u061f\u0964])\s+|(?<=\d\d[.!?])\s+|[\u3002\uff01\uff1f]\s*|\n[ \t]*\n\s*"
    r"|\n(?=[ \t]*(?:[-*+] |\d+[.)] |[#|]))"
)
_LONGEST_SENTENCE = 600


class Stretch(NamedTuple):
    """A stretch of the old text, and what stands for it in the new. Either may be empty."""

    old: Span
    new: Span


class Comparison(NamedTuple):
    """The sentences that both versions have, and the stretches in which they differ."""

    same: list[Stretch]
    changed: list[Stretch]


def words_of(text: str) -> str:
    """A text on one line, without its page markers."""
    return " ".join(_MARKERS.sub(" ", text).split())


@lru_cache(maxsize=8)
def compare(old: str, new: str) -> Comparison:
    """Match the sentences of two texts. Together, the stretches cover both."""
    old_cuts, new_cuts = _cuts(old), _cuts(new)
    before = [words_of(old[start:end]) for start, end in pairwise(old_cuts)]
    after = [words_of(new[start:end]) for start, end in pairwise(new_cuts)]

    def stretch(start: int, end: int, first: int, last: int) -> Stretch:
        return Stretch((old_cuts[start], old_cuts[end]), (new_cuts[first], new_cuts[last]))

    result, there, here = Comparison([], []), 0, 0
    ending = (len(before), len(before), len(after), len(after))
    for start, end, first, last in (*differences(before, after), ending):
        for step in range(start - there):
            result.same.append(
                stretch(there + step, there + step + 1, here + step, here + step + 1)
            )
        is_same = " ".join(before[start:end]).split() == " ".join(after[first:last]).split()
        (result.same if is_same else result.changed).append(stretch(start, end, first, last))
        there, here = end, last
    return result


def _cuts(text: str) -> list[int]:
    """Where the sentences start, and the text's end. A sentence goes on over a page break."""
    pieces, at = [], 0
    for page_break in _PAGE_BREAK.finditer(text):
        pieces.append(text[at : page_break.start()].rstrip().ljust(page_break.end() - at))
        at = page_break.end()
    flowing = "".join(pieces) + text[at:]
    ends = sorted({0, len(text), *(match.end() for match in _BREAK.finditer(flowing))})
    return [0, *(cut for span in pairwise(ends) for cut in _line_ends(flowing, *span))]


def _line_ends(text: str, start: int, end: int) -> Iterator[int]:
    """A sentence's end. What is too long for one, such as a log, is cut at each line too."""
    if end - start > _LONGEST_SENTENCE:
        yield from (start + match.end() for match in re.finditer(r"\n\s*(?=\S)", text[start:end]))
    yield end
