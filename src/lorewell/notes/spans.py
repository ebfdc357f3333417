"""Arithmetic on stretches of a text, each given by its start and its end."""

from collections.abc import Iterable, Sequence

Span = tuple[int, int]


def joined(spans: Iterable[Sequence[int]]) -> list[Span]:
    """The same stretches in order, with those that touch made one, and without the empty ones."""
    result: list[Span] = []
    for start, end in sorted(map(tuple, spans)):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        elif start < end:
            result.append((start, end))
    return result


def without(spans: Iterable[Sequence[int]], others: Iterable[Sequence[int]]) -> list[Span]:
    """What is left of some stretches when others are taken away."""
    left, holes = [], joined(others)
    for start, end in joined(spans):
        for first, last in holes:
            if first < end and last > start:
                left.append((start, first))
                start = last
        left.append((start, end))
    return joined(left)


def shared(spans: Iterable[Sequence[int]], others: Iterable[Sequence[int]]) -> list[Span]:
    """What two sets of stretches have in common."""
    own = joined(spans)
    return without(own, without(own, others))
