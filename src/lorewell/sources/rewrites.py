"""Steps that rewrite a text, and the way back from a stretch of the result to its origin."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from lorewell.notes.spans import Span

_Edit = tuple[int, int, int]  # a start, an end, and the length of what is put there
# With the character before it, to which an accent may belong.
_BEYOND_ASCII = re.compile(r"[\0-\x7f]?[^\0-\x7f]+")


class Rewrite(Protocol):
    def apply(self, text: str) -> str: ...

    def edits(self, text: str) -> Iterator[_Edit]:
        """What `apply` replaces, in order. One character put for another may be left out."""


@dataclass(frozen=True)
class Replace:
    """Replaces each match of a pattern, as `re.sub` does."""

    pattern: re.Pattern[str]
    template: str = ""

    def apply(self, text: str) -> str:
        return self.pattern.sub(self.template, text)

    def edits(self, text: str) -> Iterator[_Edit]:
        for match in self.pattern.finditer(text):
            new = match.expand(self.template) if "\\" in self.template else self.template
            yield *match.span(), len(new)


@dataclass(frozen=True)
class Unwrap:
    """Leaves only the first group of each match."""

    pattern: re.Pattern[str]

    def apply(self, text: str) -> str:
        return self.pattern.sub(r"\1", text)

    def edits(self, text: str) -> Iterator[_Edit]:
        for match in self.pattern.finditer(text):
            yield match.start(), match.start(1), 0
            yield match.end(1), match.end(), 0


class Fold:
    """Spells out ligatures and the like, composes accents, and drops case."""

    def apply(self, text: str) -> str:
        return unicodedata.normalize("NFKC", text).casefold()

    def edits(self, text: str) -> Iterator[_Edit]:
        import regex  # a search loads this module, and seldom comes here

        for run in _BEYOND_ASCII.finditer(text):
            whole = self.apply(run[0])
            if whole == run[0].lower() and len(whole) == len(run[0]):
                continue
            clusters = regex.findall(r"\X", run[0])
            folded = list(map(self.apply, clusters))
            if "".join(folded) != whole:  # Korean letters that join into a syllable
                clusters, folded = [run[0]], [whole]
            start = run.start()
            for old, new in zip(clusters, folded, strict=True):
                yield start, start + len(old), len(new)
                start += len(old)


def rewritten(text: str, steps: Sequence[Rewrite]) -> str:
    for step in steps:
        text = step.apply(text)
    return text


def traced_back(spans: list[Span], text: str, steps: Sequence[Rewrite]) -> list[Span]:
    """Where in `text` some stretches of its rewritten form came from.

    They must be in order, not empty, and not overlap. The steps are taken again, so that nothing
    has to be recorded for the many texts that are never traced.
    """
    if not steps:
        return spans
    spans = traced_back(spans, steps[0].apply(text), steps[1:])
    places = sorted({at for start, end in spans for at in (start, end - 1)})
    origins = dict(zip(places, _origins(places, steps[0].edits(text)), strict=True))
    return [(origins[start][0], origins[end - 1][1]) for start, end in spans]


def _origins(places: list[int], edits: Iterator[_Edit]) -> Iterator[Span]:
    """What the character at each place was made from."""
    growth, edit = 0, next(edits, None)
    for place in places:
        while edit and edit[0] + growth + edit[2] <= place:
            growth += edit[2] - (edit[1] - edit[0])
            edit = next(edits, None)
        at = place - growth
        yield edit[:2] if edit and edit[0] <= at else (at, at + 1)
