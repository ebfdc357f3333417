"""Edits that change one stretch of a note and leave every other byte as it was."""

import re
from typing import Any

from lorewell.errors import InvalidInput, NotFound
from lorewell.notes import frontmatter
from lorewell.notes.diff3 import matching_positions
from lorewell.notes.encoding import LINE_END, clean, decode, ends_line, split_lines, unix_lines
from lorewell.notes.note import Note
from lorewell.notes.sections import find_section


def append(note: Note, text: str) -> Note:
    """Add whole lines at the end."""
    lead = "" if ends_line(note.text) else "\n"
    addition = lead + text + ("" if ends_line(text) else "\n")
    return Note(note.text + note.form.adapt(addition), note.form)


def replace_text(note: Note, old: str, new: str, *, everywhere: bool = False) -> Note:
    """Replace a string, whichever line ends the file and the caller use."""
    if not old:
        raise InvalidInput("The text to replace is empty.", "Give text that is in the page.")
    pattern = LINE_END.join(map(re.escape, unix_lines(old).split("\n")))
    spans = [match.span() for match in re.finditer(pattern, note.shown)]
    if not spans:
        raise NotFound(
            f"The page doesn't contain {old[:80]!r}.",
            "Read the page again and copy the text exactly, white space included.",
            code="text_not_found",
        )
    if len(spans) > 1 and not everywhere:
        lines = ", ".join(str(note.line_at(start)) for start, _ in spans[:10])
        raise InvalidInput(
            f"The text occurs {len(spans)} times (lines {lines}).",
            "Include more of what surrounds it, or replace all occurrences with `all`.",
            code="ambiguous_text",
        )
    return replace_spans(note, [(start, end, note.form.adapt(new)) for start, end in spans])


def replace_spans(note: Note, edits: list[tuple[int, int, str]]) -> Note:
    """Apply edits of (start, end, text) that are in order and don't overlap."""
    pieces, position = [], 0
    for start, end, text in edits:
        pieces += [note.text[position:start], text]
        position = end
    return Note("".join([*pieces, note.text[position:]]), note.form)


def rewrite(note: Note, text: str) -> Note:
    """Replace the whole text. Lines that stay keep their own ends and stray bytes."""
    form = note.form
    adapted = Note(form.adapt(text), form)
    if form.adapt(note.shown) == note.text:
        return adapted
    old, new = split_lines(note.text), split_lines(adapted.text)
    for here, there in matching_positions(list(map(clean, old)), list(map(clean, new))).items():
        new[here] = old[there]
    kept = "".join(new)
    # In new company, old bytes may read otherwise: a CR before an LF, or strays as an encoding.
    reads_alike = clean(decode(form.encode_or_widen(kept))[0]) == clean(text)
    return Note(kept, form) if reads_alike else adapted


def replace_section(note: Note, name: str, text: str) -> Note:
    """Replace what is under a heading, and the heading too if `text` opens with its like."""
    section = find_section(note, name)
    text = unix_lines(text).strip("\n")
    renames = text.startswith("#" * section.heading.level + " ")
    start = section.heading.start if renames else section.heading.end
    old = note.text[start : section.end]
    if not old.strip():
        lead = "" if ends_line(note.text[:start]) else "\n"
        return note.spliced(start, start, note.form.adapt(f"{lead}{text}\n") if text else "")
    # The blank lines around the old content stay.
    end = start + len(old.rstrip("\r\n"))
    start += len(old) - len(old.lstrip("\r\n"))
    return note.spliced(start, end, note.form.adapt(text))


def set_meta(note: Note, key: str, value: Any) -> Note:
    """Set a frontmatter key. A block that a spliced line would damage is left as it is."""
    newline = note.form.newline
    yaml_text = frontmatter.set_key(note.yaml_text, key, value, newline)
    if note.block is None:
        return note.spliced(0, 0, f"---{newline}{yaml_text}---{newline}")
    changed = note.spliced(note.block.start, note.block.end, yaml_text)
    intact = _other_values(changed, key) == _other_values(note, key)
    return changed if intact and (note.problem or not changed.problem) else note


def remove_meta(note: Note, key: str) -> Note:
    """Remove a frontmatter key, given in lower case, with all its lines."""
    if note.block is None:
        return note
    kept = (e.text for e in frontmatter.entries(note.yaml_text) if (e.key or "").lower() != key)
    changed = note.spliced(note.block.start, note.block.end, "".join(kept))
    # Without its last key, a block with a stray line would turn into part of the body.
    return changed if changed.block else note


def _other_values(note: Note, key: str) -> dict[str, Any]:
    return {name: value for name, value in note.meta.items() if name.lower() != key.lower()}
