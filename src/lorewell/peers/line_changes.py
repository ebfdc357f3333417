"""A change as the lines that it adds and removes, so that two changes can be compared."""

from collections import Counter
from collections.abc import Iterable

from lorewell.notes.encoding import clean, split_lines
from lorewell.notes.note import Note
from lorewell.store.ops import FileChange
from lorewell.store.repository import Repository

Line = tuple[str, str]
"""A path and a line. The empty line stands for the file's being there at all."""

Lines = dict[Line, int]
"""How many times each line is added. A negative number is a removal."""

_IN_FRONTMATTER = "\0"


def changed_lines(repository: Repository, changes: Iterable[FileChange]) -> Lines:
    """The lines that these changes add and remove, whatever their order."""
    found: Lines = {}
    for change in changes:
        counts = _count(repository, change.new)
        counts.subtract(_count(repository, change.old))
        found |= {(change.path, line): count for line, count in counts.items() if count}
    return found


def in_any_file(lines: Lines) -> Lines:
    """Drop the paths, which a move changes, from all lines but frontmatter, which is too alike."""
    found: Counter[Line] = Counter()
    for (path, line), count in lines.items():
        is_in_body = line and not line.startswith(_IN_FRONTMATTER)
        found["" if is_in_body else path, line] += count
    return {line: count for line, count in found.items() if count}


def is_prose(line: Line) -> bool:
    """Whether a line says something, and isn't frontmatter, a heading or a rule."""
    text = line[1]
    return not text.startswith((_IN_FRONTMATTER, "#")) and any(map(str.isalnum, text))


def shared(first: Lines, second: Lines) -> Lines:
    """The additions and removals that two changes both make."""
    return {
        line: min(count, second[line], key=abs)
        for line, count in first.items()
        if count * second.get(line, 0) > 0
    }


def size(lines: Lines) -> int:
    """How many lines a change adds and removes."""
    return sum(map(abs, lines.values()))


def without_lines(data: bytes, unwanted: Counter[str]) -> bytes:
    """Take lines out of a file, the last ones first."""
    note, left, kept = Note.from_bytes(data), unwanted.copy(), []
    for line, name in reversed(_named_lines(note)):
        left[name] -= 1
        if left[name] < 0 or not name:
            kept.append(line)
    return note.form.encode_or_widen("".join(reversed(kept)))


def _count(repository: Repository, blob: str | None) -> Counter[str]:
    if blob is None:
        return Counter()
    note = Note.from_bytes(repository.read_blob(blob))
    return Counter(["", *(name for _, name in _named_lines(note) if name)])


def _named_lines(note: Note) -> list[tuple[str, str]]:
    """Each line with the name that it is counted under, or none if it says nothing of a change."""
    named = []
    for line in split_lines(note.text[: note.body_start]):
        is_telling = line.strip() and not line.startswith("updated:")
        named.append((line, _IN_FRONTMATTER + clean(line).rstrip() if is_telling else ""))
    body = split_lines(note.text[note.body_start :])
    return named + [(line, clean(line).rstrip()) for line in body]
