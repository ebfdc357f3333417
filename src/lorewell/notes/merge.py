"""The one merge that understands notes: frontmatter by key, bodies by line and sentence."""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import date

from lorewell.errors import LimitExceeded
from lorewell.notes import frontmatter
from lorewell.notes.dates import parse_date
from lorewell.notes.diff3 import merge_sequences
from lorewell.notes.encoding import clean, ends_line, readable, split_lines
from lorewell.notes.frontmatter import KeyLines
from lorewell.notes.note import Note

# Not `sentence_breaks`: peers with different versions of ICU must still merge to the same bytes.
_SENTENCE_END = re.compile(r"(?<=[.!?])(?=\s)|(?<=[\n\u3002\uff01\uff1f])")
_LINK_TARGET = re.compile(r"(?<=\[\[)[^\[\]|#\n]+|(?<=\]\()[^()#\n]+")
_Entries = dict[tuple[str, int], KeyLines]


@dataclass(frozen=True)
class Clash:
    """A place that the two sides changed in different ways."""

    where: str
    ours: str
    theirs: str
    key: str = ""  # in the frontmatter
    kept: str = ""  # in the body: the lines that now stand there


@dataclass(frozen=True)
class Merged:
    """A merge's result. At a clash, `data` has both sides' lines, or our value of the key."""

    data: bytes
    clashes: list[Clash]


class _Unsettled(Exception):
    pass


def merge(base: bytes, ours: bytes, theirs: bytes) -> Merged:
    """Bring the change from `base` to `theirs` into `ours`, keeping the way ours is saved."""
    if base in (ours, theirs):
        return Merged(theirs if base == ours else ours, [])
    old, mine, other = map(Note.from_bytes, (base, ours, theirs))
    if other.form == mine.form and _only_appends(old, other) and ends_line(mine.text):
        return Merged(mine.form.encode(mine.text + other.text[len(old.text) :]), [])
    if other.form != mine.form:
        other = Note(mine.form.adapt(readable(other.text)), mine.form)
    clashes: list[Clash] = []
    head = _merge_frontmatter(old, mine, other, clashes)
    body = _merge_bodies(old, mine, other, clashes)
    if body and not ends_line(head):
        head += mine.form.newline
    return Merged(mine.form.encode_or_widen(head + body), clashes)


def _only_appends(base: Note, side: Note) -> bool:
    """Whether a side only adds to the end: the commonest change, which needs no diff."""
    extends = side.text.startswith(base.text) and base.text.endswith("\n")
    return extends and side.block == base.block


def _merge_bodies(base: Note, ours: Note, theirs: Note, clashes: list[Clash]) -> str:
    newline = ours.form.newline
    bodies = [note.text[note.body_start :] for note in (base, ours, theirs)]

    def settle(*versions: list[str]) -> list[str]:
        texts = ["".join(lines) for lines in versions]
        old, mine, other = (list(filter(None, _SENTENCE_END.split(text))) for text in texts)
        try:
            return ["".join(merge_sequences(old, mine, other, _give_up))]
        except _Unsettled:
            both = versions[1] + _not_repeated(*versions)
            sides = clean(texts[1]), clean(texts[2])
            clashes.append(Clash("the text", *sides, kept=clean("".join(both))))
            return both

    # A missing last line end would make an append look like a change to the line before it.
    old, mine, other = (split_lines(b if ends_line(b) else b + newline) for b in bodies)
    merged = "".join(merge_sequences(old, mine, other, settle))
    for body in bodies[1:]:
        if not ends_line(body) and merged.endswith(split_lines(body)[-1] + newline):
            return merged.removesuffix(newline)
    return merged


def _not_repeated(base: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    """Their lines, without the prose that ours has already. Code and bare markup stay whole.

    An old line whose links each side has pointed elsewhere, as moves do, is still one line.
    """
    old, mine, other = (
        Counter(_LINK_TARGET.sub("", line) for line in lines) for lines in (base, ours, theirs)
    )
    known, kept, is_code = set(ours), [], False
    for line in theirs:
        shape = _LINK_TARGET.sub("", line)
        is_known = line in known or old[shape] == mine[shape] == other[shape] == 1
        is_fence = line.lstrip().startswith(("```", "~~~"))
        is_code ^= is_fence
        if is_code or is_fence or not is_known or not any(map(str.isalnum, shape)):
            kept.append(line)
    return kept


def _give_up(*versions: list[str]) -> list[str]:
    raise _Unsettled


def _merge_frontmatter(base: Note, ours: Note, theirs: Note, clashes: list[Clash]) -> str:
    old, mine, other = map(_keyed_entries, (base, ours, theirs))
    # A key that only they have follows the one that it follows there.
    following: dict[tuple[str, int] | None, list[tuple[str, int]]] = {None: []}
    following |= {key: [key] for key in mine}
    group = following[None]
    for key in other:
        if key in mine:
            group = following[key]
        else:
            group.append(key)
    order = [key for group in following.values() for key in group]
    merged = (
        _merge_entry(old.get(key), mine.get(key), other.get(key), ours.form.newline, clashes)
        for key in order
    )
    yaml_text = "".join(entry.text for entry in merged if entry)
    fenced = ours if ours.block else theirs
    removed = base.block and not (ours.block and theirs.block)
    if fenced.block is None or (removed and not yaml_text):
        return ""
    block = fenced.block
    return fenced.text[: block.start] + yaml_text + fenced.text[block.end : block.body_start]


def _keyed_entries(note: Note) -> _Entries:
    seen: Counter[str] = Counter()
    keyed = {}
    for entry in frontmatter.entries(note.yaml_text):
        name = f"key {entry.key}" if entry.key else clean(entry.text)
        seen[name] += 1
        keyed[name, seen[name]] = entry
    return keyed


def _merge_entry(
    base: KeyLines | None,
    ours: KeyLines | None,
    theirs: KeyLines | None,
    newline: str,
    clashes: list[Clash],
) -> KeyLines | None:
    old, mine, other = (clean(entry.text) if entry else "" for entry in (base, ours, theirs))
    key = next((entry.key for entry in (ours, theirs) if entry), None) or ""
    if key.lower() == "updated":
        # The merged page holds the later side's work, even when that side left the date alone.
        dated = filter(None, (ours, theirs))
        return max(dated, key=lambda entry: parse_date(_value(entry)) or date.min) if ours else None
    if other in (old, mine):
        return ours
    if mine == old:
        return theirs
    if ours and theirs:
        if base and (by_line := _merge_lines(base, ours, theirs)):
            return by_line
        was, left, right = map(_value, (base, ours, theirs))
        if isinstance(left, list) and isinstance(right, list):
            items = _merge_items(was if isinstance(was, list) else [], left, right)
            return ours if items == left else frontmatter.with_value(ours, items, newline)
        if left == right:
            return ours
    clashes.append(Clash(f"the frontmatter key {key!r}", mine, other, key))
    return ours or theirs


def _merge_items(base: list[object], ours: list[object], theirs: list[object]) -> list[object]:
    old, mine, other = ({*map(_hashable, items)} for items in (base, ours, theirs))
    removed, known = old - other, old | mine
    kept = [item for item in ours if _hashable(item) not in removed]
    return kept + [item for item in theirs if _hashable(item) not in known]


def _hashable(item: object) -> Hashable:
    if isinstance(item, dict):
        return frozenset((key, _hashable(value)) for key, value in item.items())
    if isinstance(item, list | tuple):
        return tuple(map(_hashable, item))
    return frozenset(item) if isinstance(item, set) else item


def _merge_lines(base: KeyLines, ours: KeyLines, theirs: KeyLines) -> KeyLines | None:
    """Merge a block list or mapping where it stands, which keeps its layout and comments."""
    old, mine, other = (split_lines(entry.text) for entry in (base, ours, theirs))
    if min(map(len, (old, mine, other))) < 2:
        return None
    try:
        lines = merge_sequences(old, mine, other, _give_up)
        if Counter(lines) - (Counter(mine) | Counter(other)):
            return None  # both sides added one item, which must not appear twice
        return None if frontmatter.parse("".join(lines))[1] else KeyLines(ours.key, "".join(lines))
    except (_Unsettled, LimitExceeded):
        return None


def _value(entry: KeyLines | None) -> object:
    try:
        return frontmatter.value_of(entry) if entry else None
    except LimitExceeded:
        return entry
