"""Merging one text file that two peers changed."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from operator import attrgetter
from typing import Any

from lorewell.errors import LimitExceeded, LorewellError
from lorewell.facts.clashes import Clash
from lorewell.notes import frontmatter, jsonc, splice, yaml_values
from lorewell.notes.claims import normalised
from lorewell.notes.dates import parse_date
from lorewell.notes.diff3 import common_items
from lorewell.notes.encoding import clean, split_lines
from lorewell.notes.marks import STALE_LINE
from lorewell.notes.merge import merge
from lorewell.notes.note import Note
from lorewell.notes.provenance import RETRACTED, RETRACTION_REASON, has_capture_day_as_date
from lorewell.notes.statement import RELATIONS, read_statement, ref_key
from lorewell.store.layout import MANIFEST

# What Lorewell adds to a fact by itself. It is no edit for a deletion to give way to.
_BOOKKEEPING = (*RELATIONS, "compared", "updated")


def merge_note(
    path: str, base: bytes | None, main: bytes, peer: bytes, *, is_fact: bool
) -> tuple[bytes, list[Clash]]:
    """Merge two versions of a note, and list the clashes. With no base, both sides made it."""
    notes = Note.from_bytes(main), Note.from_bytes(peer)
    if base is None and is_fact:  # of the same claim, so only the frontmatter is merged
        peer = _with_body(notes[1], notes[0].body)
        base = _with_body(Note("", notes[0].form), notes[0].body)
    is_new = base is None
    if base is None:
        lines = common_items(*(split_lines(note.body) for note in notes))
        base = "".join(lines).encode()
    merged = merge(base, main, peer)
    note, clashes = _marked_once(Note.from_bytes(merged.data), notes), []
    for clash in merged.clashes:
        if not clash.key:
            clashes.append(Clash(path, "text", clash.ours, clash.theirs, clash.kept))
            continue
        with suppress(LorewellError):  # frontmatter that can't be read is left to a person
            if (value := _settled(clash.key.lower(), notes, is_fact=is_fact)) is not None:
                note = splice.set_meta(note, clash.key, value)
                continue
        clashes.append(Clash(path, "key", clash.ours, clash.theirs, clash.key))
    bodies = [each.body.strip() for each in (*notes, note)]
    if is_new and bodies[2] not in bodies[:2]:
        clashes.append(Clash(path, "text", *bodies))
    if is_fact:
        with suppress(LorewellError):
            note = _with_source_count(note, Note.from_bytes(base), notes)
    return note.form.encode_or_widen(note.text), clashes


def is_one_source(base: bytes | None, main: bytes, peer: bytes) -> bool:
    """Whether the two sides have one document, or only one of them has a new version of it."""
    ours, theirs = _document(main), _document(peer)
    return ours == theirs or (base is not None and _document(base) in (ours, theirs))


def merge_source(base: bytes | None, main: bytes, peer: bytes) -> bytes:
    """Main's copy of a source, or the peer's new version, with what only the other side changed.

    That may be a correction or a retraction. The date of one version is not that of another.
    """
    is_same = _document(main) == _document(peer)
    is_peers = not is_same and base is not None and _document(main) == _document(base)
    kept, other = (peer, main) if is_peers else (main, peer)
    old, ours, theirs = (Note.from_bytes(data or b"") for data in (base, kept, other))
    note, keys = ours, ["title", "author", RETRACTED, RETRACTION_REASON]
    # Two captures by different releases may mean different things by `date:`.
    if is_same and (base or has_capture_day_as_date(ours) == has_capture_day_as_date(theirs)):
        keys += ["date", "captured"]
    for key in keys:
        if ours.get(key) == old.get(key) != (value := theirs.get(key)):
            note = splice.set_meta(note, key, value) if value else splice.remove_meta(note, key)
    return kept if note == ours else note.form.encode_or_widen(note.text)


def _document(source: bytes) -> tuple[str, object]:
    note = Note.from_bytes(source)
    return note.body, note.get("sha256")


def merge_settings(path: str, base: bytes | None, main: bytes, peer: bytes) -> bytes | None:
    """Merge the manifest or the ontology by lines. None if that loses what either side did."""
    if base is None:
        return None
    merged, load = merge(base, main, peer), jsonc.load if path == MANIFEST else yaml_values.load
    try:
        old, ours, theirs, result = (
            set(_settings(load(clean(Note.from_bytes(data).text)), ()))
            for data in (base, main, peer, merged.data)
        )
    except (ValueError, RecursionError, LimitExceeded, yaml_values.BrokenYaml):
        return None
    # A key that both added stands twice, and the second hides the first.
    return None if merged.clashes or (ours | theirs) - old - result else merged.data


def merge_catalog(base: bytes | None, main: bytes, peer: bytes) -> bytes:
    """Merge thClaws's list of its sources, entry by entry."""
    # A damaged list is left as main has it, since thClaws makes one anew.
    try:
        old, ours, theirs = (json.loads(data or '{"entries": {}}') for data in (base, main, peer))
        was, kept, other = (dict(each["entries"]) for each in (old, ours, theirs))
    except (ValueError, LookupError, TypeError, RecursionError):
        return main
    entries = {
        name: (other if kept.get(name) == was.get(name) else kept).get(name)
        for name in kept | other
    }
    ours["entries"] = {name: entry for name, entry in entries.items() if entry is not None}
    return (json.dumps(ours, indent=2, ensure_ascii=False) + "\n").encode()


def _settings(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    yield keys
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _settings(item, (*keys, key))
    elif isinstance(value, list):
        for item in value:
            yield from _settings(item, keys)
    elif value is not None:
        yield (*keys, repr(value))


def is_same_claim(first: bytes, second: bytes) -> bool:
    """Whether two facts have the same words, type and dates."""
    ours, theirs = (read_statement(Note.from_bytes(data)) for data in (first, second))
    terms = attrgetter("type", "valid_from", "valid_to")
    return terms(ours) == terms(theirs) and normalised(ours.text) == normalised(theirs.text)


def is_bookkeeping(before: bytes, after: bytes) -> bool:
    """Whether a fact has changed only in the keys that Lorewell keeps by itself."""

    def substance(data: bytes) -> tuple[object, str]:
        note = Note.from_bytes(data)
        entries = frontmatter.entries(note.yaml_text)
        return [entry for entry in entries if entry.key not in _BOOKKEEPING], note.body

    return substance(before) == substance(after)


def _marked_once(note: Note, sides: tuple[Note, Note]) -> Note:
    """Drop the second copy of a stale marker that both sides added for one reason."""
    if "STALE" not in note.text:
        return note
    ours, theirs = (
        Counter(m[0].rstrip() for m in STALE_LINE.finditer(clean(side.text))) for side in sides
    )
    allowed = ours | theirs
    lines: list[str] = []
    for line in split_lines(note.text):
        marker = clean(line).rstrip()
        if marker in allowed:
            allowed[marker] -= 1
        if allowed[marker] >= 0:
            lines.append(line)
        elif not lines[-1].strip():
            lines.pop()
    return Note("".join(lines), note.form)


def _settled(key: str, notes: tuple[Note, Note], *, is_fact: bool) -> Any:
    """The value of a key that needs nobody's decision, or None."""
    values = [note.get(key) for note in notes]
    if is_fact and key in ("compared", "sources"):
        return values[0] or values[1]
    if is_fact and key == "confidence":
        return max(read_statement(note).confidence for note in notes)
    if is_fact and key == "verified_by" and all(isinstance(value, dict) for value in values):
        return max(values, key=lambda stamp: str(stamp.get("verified_at")))
    if all(isinstance(value, str) and len(value) < 36 and parse_date(value) for value in values):
        pick = min if key == "created" else max
        return pick(values, key=lambda value: (parse_date(value), value))
    if any(isinstance(value, list) for value in values) and not is_fact and all(values):
        ours, theirs = (value if isinstance(value, list) else [value] for value in values)
        return ours + [item for item in theirs if item not in ours]
    return None


def _with_source_count(note: Note, base: Note, sides: tuple[Note, Note]) -> Note:
    """Set `sources:` to count both sides' new witnesses, and those that they share only once."""
    old, first, second = map(read_statement, (base, *sides))
    count = old.sources if base.block else 0
    gains = [side.sources - count for side in (first, second)]
    if min(gains) <= 0:
        return note
    known = set(map(ref_key, old.refs))
    ours, theirs = ({*map(ref_key, side.refs)} - known for side in (first, second))
    only_one_has = min(len(ours - theirs), len(theirs - ours), *gains)
    total = count + max(gains) + only_one_has
    if read_statement(note).sources == total:
        return note
    return splice.set_meta(note, "sources", total)


def _with_body(note: Note, body: str) -> bytes:
    return note.form.encode_or_widen(note.text[: note.body_start] + note.form.adapt(body))
