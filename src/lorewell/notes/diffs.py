"""Comparing two sequences of lines. It is git's diff: difflib takes minutes on repeated lines."""

from collections.abc import Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pygit2 import DiffHunk

_UNENDED = "\n\\ No newline at end of file\n"


class Difference(NamedTuple):
    """`old[start:end]` became `new[first:last]`."""

    start: int
    end: int
    first: int
    last: int


def differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[Difference]:
    """The stretches in which `new` differs from `old`, in order."""
    for hunk in _hunks(old, new, context=0):
        # An empty range names the line before it; any other names its own first line.
        start = hunk.old_start - 1 if hunk.old_lines else hunk.old_start
        first = hunk.new_start - 1 if hunk.new_lines else hunk.new_start
        yield Difference(start, start + hunk.old_lines, first, first + hunk.new_lines)


def unified_hunks(old: list[str], new: list[str]) -> str:
    """A unified diff without its two lines of names. The lines have their ends."""
    lines = []
    for hunk in _hunks(old, new, context=3):
        lines.append(hunk.header)
        for line in hunk.lines:
            text = new[line.new_lineno - 1] if line.origin == "+" else old[line.old_lineno - 1]
            lines.append(line.origin + text)
    return "".join(line if line.endswith("\n") else line + _UNENDED for line in lines)


def _hunks(old: Sequence[Hashable], new: Sequence[Hashable], context: int) -> "list[DiffHunk]":
    """Git's hunks. It is given a number for each item, since an item may hold anything."""
    import pygit2

    numbers: dict[Hashable, int] = {}
    before, after = [
        "".join(f"{numbers.setdefault(item, len(numbers))}\n" for item in items).encode()
        for items in (old, new)
    ]
    return pygit2.Patch.create_from(before, after, context_lines=context).hunks
