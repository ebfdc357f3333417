"""Three-way merging of sequences of lines or sentences."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from lorewell.notes.diffs import differences
from lorewell.notes.encoding import clean

Settle = Callable[[list[str], list[str], list[str]], list[str]]
"""Decides a stretch that both sides changed, given its base, ours and theirs."""


@dataclass(frozen=True)
class _Hunk:
    start: int
    end: int
    items: list[str]
    ours: bool


def merge_sequences(
    base: list[str], ours: list[str], theirs: list[str], settle: Settle
) -> list[str]:
    """Merge both sides' changes to `base`, calling `settle` where they overlap.

    Items compare by their clean text, and unchanged ones keep our spelling. Changes that merely
    touch don't clash, and what both sides add at one place is all kept.
    """
    our_hunks, kept = _compare(base, ours, is_ours=True)
    their_hunks, _ = _compare(base, theirs, is_ours=False)
    hunks = sorted(our_hunks + their_hunks, key=lambda h: (h.start, h.end, not h.ours))
    merged: list[str] = []
    position = 0
    for group in _overlapping(hunks):
        start, end = group[0].start, max(hunk.end for hunk in group)
        merged += kept[position:start]
        position = end
        if len(group) == 1:
            merged += group[0].items
            continue
        mine = _apply(kept, start, end, [hunk for hunk in group if hunk.ours])
        other = _apply(kept, start, end, [hunk for hunk in group if not hunk.ours])
        same = list(map(clean, mine)) == list(map(clean, other))
        if start == end:
            # Two equal appends are two events; an equal insertion elsewhere is one fix.
            merged += mine if same and end < len(base) else mine + other
        else:
            merged += mine if same else settle(base[start:end], mine, other)
    return merged + kept[position:]


def matching_positions(old: list[str], new: list[str]) -> dict[int, int]:
    """For each item of `new` that `old` has too, its position there."""
    matches: dict[int, int] = {}
    there = here = 0
    for _, end, first, last in (*differences(old, new), (len(old), len(old), len(new), len(new))):
        matches |= {at: there + at - here for at in range(here, first)}
        there, here = end, last
    return matches


def common_items(first: list[str], second: list[str]) -> list[str]:
    """The items that both lists have in the same order."""
    return [second[at] for at in matching_positions(first, second)]


def _compare(base: list[str], side: list[str], *, is_ours: bool) -> tuple[list[_Hunk], list[str]]:
    """The side's changes, and the base as the side spells it."""
    old, new = list(map(clean, base)), list(map(clean, side))
    shortest = min(len(old), len(new))
    head = next((i for i in range(shortest) if old[i] != new[i]), shortest)
    tail = next((i for i in range(shortest - head) if old[-1 - i] != new[-1 - i]), shortest - head)
    hunks = []
    kept: list[str] = []
    position = 0
    for edges in differences(old[head : len(old) - tail], new[head : len(new) - tail]):
        start, end, first, last = (edge + head for edge in edges)
        hunks.append(_Hunk(start, end, side[first:last], is_ours))
        kept += side[position:first] + base[start:end]
        position = last
    return hunks, kept + side[position:]


def _overlapping(hunks: list[_Hunk]) -> Iterator[list[_Hunk]]:
    group: list[_Hunk] = []
    end = 0
    for hunk in hunks:
        same_gap = bool(group) and group[0].start == end == hunk.start == hunk.end
        if group and hunk.start >= end and not same_gap:
            yield group
            group = []
        group.append(hunk)
        end = max(end, hunk.end)
    if group:
        yield group


def _apply(base: list[str], start: int, end: int, hunks: list[_Hunk]) -> list[str]:
    items: list[str] = []
    for hunk in hunks:
        items += base[start : hunk.start] + hunk.items
        start = hunk.end
    return items + base[start:end]
