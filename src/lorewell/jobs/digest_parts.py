"""Choosing what a digest reads of a source, and sharing that out among questions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, TypeVar

from lorewell.capture.coverage import LONG_BYTES, Change, Coverage
from lorewell.jobs.bearing import on_focus
from lorewell.jobs.question_size import cut, numbered, parts_of, size_of
from lorewell.notes.note import Note
from lorewell.notes.spans import Span, joined, shared
from lorewell.sources.contents import Contents, Section

_OUTLINE_LINE_BYTES = 60
_BESIDE_A_CHANGE = 150
_GAP_BYTES = 30
T = TypeVar("T")


@dataclass(frozen=True)
class Selection:
    """The sections and pages that a caller has asked for, and a focus within them."""

    focus: str
    sections: Sequence[str]
    pages: str

    def __bool__(self) -> bool:
        return bool(self.focus or self.sections or self.pages)

    def spans_in(self, source: Note) -> list[Span]:
        """The stretches that it means. Raises `InvalidInput` for pages or sections that aren't."""
        contents, whole = Contents(source), [(0, len(source.body))]
        spans = [span for name in self.sections for span in contents.in_section(name)]
        spans += contents.on_pages(self.pages) if self.pages else []
        return shared(spans or whole, on_focus(source, self.focus) if self.focus else whole)


def context_room(room: int) -> int:
    """The bytes of a question that show the base. The rest are the source's."""
    return min(room // 3, 2500 + room // 8)


def outline_of(contents: Contents, room: int) -> list[Section]:
    """The outline that a question of this size can show, if there is one worth showing."""
    outline = contents.outline(max(3, _outline_room(room) // _OUTLINE_LINE_BYTES))
    return outline if len(outline) > 2 else []


def show_outline(contents: Contents, body: str, room: int) -> str:
    """An outline by number, with each entry's pages and size."""
    outline, lines = outline_of(contents, room), []
    for title, _, start, end in outline:
        size = f"{-(-size_of(body[start:end]) // 1000)} KB"
        about = ", ".join(filter(None, [contents.pages_at((start, end)), size]))
        lines.append(
            f"{cut(title, _outline_room(room) // len(outline) - len(about) - 8)} ({about})"
        )
    return numbered(lines)


def questions_on(
    source: Note, coverage: Coverage, selection: Selection, room: int
) -> Iterator[tuple[str, dict[str, Any]]]:
    """The kind and the data of each task: first the changes, and then what nobody has read."""
    body, text_room = coverage.body, room - context_room(room)
    changes, unread = coverage.changes, coverage.unread
    if selection:
        wanted = selection.spans_in(source)
        changes = [c for c in changes if shared([(c.new[0] - 1, c.new[1] + 1)], wanted)]
        unread = shared([*unread, *coverage.passed], wanted)
    for batch in _batches(body, changes, room // 2):
        yield "changes", {"changes": [[c.version, c.old, c.new] for c in batch]}
    is_long = sum(size_of(body[start:end]) for start, end in unread) > LONG_BYTES
    if is_long and not selection and outline_of(contents := Contents(source), room):
        left = text_room - size_of(show_outline(contents, body, room))
        opening = _packed(body, unread, left)[0]
        yield "opening", {"spans": opening}
        unread = shared(unread, [(opening[-1][1], len(body))])
    for spans in _packed(body, unread, text_room):
        yield "part", {"spans": spans}


def _outline_room(room: int) -> int:
    return min(room // 3, 1000 + room // 8)


def _packed(body: str, spans: Sequence[Span], room: int) -> list[list[Span]]:
    """Stretches in groups that each fit the room. Long ones are cut between sentences."""
    parts = (part for first, last in spans for part in parts_of(body, room, first, last))
    groups = _grouped(parts, room, lambda part: size_of(body[slice(*part)]) + _GAP_BYTES)
    return list(map(joined, groups))


def _batches(body: str, changes: Sequence[Change], room: int) -> list[list[Change]]:
    def size(piece: Change) -> int:
        return size_of(piece.removed + body[slice(*piece.new)]) + _BESIDE_A_CHANGE

    pieces = (piece for change in changes for piece in _cut_up(body, change, room))
    return _grouped(pieces, room, size)


def _grouped(items: Iterable[T], room: int, size: Callable[[T], int]) -> list[list[T]]:
    """Items in order, with a new group for each that doesn't fit in the last."""
    groups: list[list[T]] = []
    left = 0
    for item in items:
        needed = size(item)
        if needed > left:
            groups.append([])
            left = room
        groups[-1].append(item)
        left -= needed
    return groups


def _cut_up(body: str, change: Change, room: int) -> Iterator[Change]:
    """A change in pieces that each fit the room."""
    is_one_sided = not change.removed or change.new[0] == change.new[1]
    room = room if is_one_sided else room // 2
    (shift, old_end), new_end = change.old, change.new[1]
    gone, come = parts_of(change.removed, room), parts_of(body, room, *change.new)
    for was, now in zip_longest(gone, come):
        old = (shift + was[0], shift + was[1]) if was else (old_end, old_end)
        removed = change.removed[slice(*was)] if was else ""
        yield replace(change, old=old, removed=removed, new=now or (new_end, new_end))
