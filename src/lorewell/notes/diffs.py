"""Comparing two sequences of lines. It is git's diff: difflib takes minutes on repeated lines."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

_UNENDED = "\n\\ No newline at end of file\n"


class Difference(NamedTuple):
    """`old[start:end]` became `new[first:last]`."""

    start: int
    end: int
    first: int
    last: int


def differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[Difference]:
    import pygit2

    numbers: dict[Hashable, int] = {}
    before, after = [
        "".join(f"{numbers.setdefault(item, len(numbers))}\n" for item in items).encode()
        for items in (old, new)
    ]
    for hunk in pygit2.Patch.create_from(before, after, context_lines=0).hunks:
        # An empty range names the line before it; any other names its own first line.
        start = hunk.old_start - bool(hunk.old_lines)
        first = hunk.new_start - bool(hunk.new_lines)
        yield Difference(start, start + hunk.old_lines, first, first + hunk.new_lines)


def unified_hunks(old: list[str], new: list[str], context: int = 3) -> str:
    """A unified diff without its two lines of names. The lines have their ends."""
    groups: list[list[Difference]] = []
    for change in differences(old, new):
        if not groups or change.start - groups[-1][-1].end > 2 * context:
            groups.append([])
        groups[-1].append(change)
    lines = (line for group in groups for line in _hunk(old, new, group, context))
    return "".join(line if line.endswith("\n") else line + _UNENDED for line in lines)


def _hunk(old: list[str], new: list[str], group: list[Difference], context: int) -> Iterator[str]:
    lead, trail = min(context, group[0].start), min(context, len(old) - group[-1].end)
    position, stop = group[0].start - lead, group[-1].end + trail
    became = _range(group[0].first - lead, group[-1].last + trail)
    yield f"@@ -{_range(position, stop)} +{became} @@\n"
    for change in group:
        yield from (f" {line}" for line in old[position : change.start])
        yield from (f"-{line}" for line in old[change.start : change.end])
        yield from (f"+{line}" for line in new[change.first : change.last])
        position = change.end
    yield from (f" {line}" for line in old[position:stop])


def _range(start: int, stop: int) -> str:
    if stop - start == 1:
        return str(stop)
    return f"{start + (stop > start)},{stop - start}"
