"""Edits that change one stretch of a note and leave every other byte as it was.

Those that add markdown leave the blocks around it reading as they did, too (see `seams`).
"""

import re
from itertools import pairwise
from typing import Any

from lorewell.errors import InvalidInput, NotFound
from lorewell.notes import frontmatter, seams
from lorewell.notes.blocks import Blocks, Edit, first_disturbed
from lorewell.notes.definitions import redefined, still_needed
from lorewell.notes.diff3 import matching_positions
from lorewell.notes.encoding import LINE_END, clean, decode, ends_line, split_lines, unix_lines
from lorewell.notes.note import Note
from lorewell.notes.sections import Section, find_section, heading_key


def append(note: Note, text: str) -> Note:
    """Add markdown at the end, after closing any code block or comment that would swallow it."""
    if not seams.closes(note, text):
        note = seams.closed(note)
        end = len(note.text)
        return seams.place(note, end, end, text if ends_line(text) else f"{text}\n")
    return append_lines(note, text)


def append_lines(note: Note, text: str) -> Note:
    """Add whole lines at the end just as they are, as a file that isn't markdown needs."""
    lead = "" if ends_line(note.text) else "\n"
    addition = lead + text + ("" if ends_line(text) else "\n")
    return Note(note.text + note.form.adapt(addition), note.form)


def replace_text(note: Note, old: str, new: str, *, everywhere: bool = False) -> Note:
    """Replace a string, whichever line ends the file and the caller use."""
    return replace_spans(note, _replacements(note, old, new, everywhere))


def edit_text(note: Note, old: str, new: str, *, everywhere: bool) -> tuple[Note, int | None]:
    """Replace a string. Whole lines get the blank lines that keep them from their neighbours.

    Also gives the first line of any other block that now reads differently. That may be the
    edit's very purpose, as when it closes a code block.
    """
    edits = _replacements(note, old, new, everywhere)
    changed = replace_spans(note, edits)
    block = first_disturbed(Blocks(note), Blocks(changed), edits)
    if block is None:
        return changed, None
    if len(edits) == 1 and (parted := _as_whole_lines(note, *edits[0])):
        return parted, None
    return changed, note.line_at(block.start)


def _as_whole_lines(note: Note, start: int, end: int, text: str) -> Note | None:
    """Make an edit on the lines that it is in, if blank lines around them spare all others."""
    first = _line_start(note, start)
    following = note.line_at(end - 1)
    last = note.line_starts[following] if following < len(note.line_starts) else len(note.text)
    lines = note.text[first:start] + text + note.text[end:last]
    if first < note.body_start or (last < len(note.text) and not ends_line(lines)):
        return None
    return seams.fitted(note, first, last, unix_lines(lines), ("", "\n"))


def _replacements(note: Note, old: str, new: str, everywhere: bool) -> list[Edit]:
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
    return [(start, end, note.form.adapt(new)) for start, end in spans]


def replace_spans(note: Note, edits: list[Edit]) -> Note:
    """Apply edits of (start, end, text) that are in order and don't overlap."""
    pieces, position = [], 0
    for start, end, text in edits:
        pieces += [note.text[position:start], text]
        position = end
    return Note("".join([*pieces, note.text[position:]]), note.form)


def without_overlaps(edits: list[Edit]) -> list[Edit]:
    """Edits that are in order, without any that starts inside an earlier one."""
    kept: list[Edit] = []
    for edit in edits:
        if not kept or edit[0] >= kept[-1][1]:
            kept.append(edit)
    return kept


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
    """Replace what is under a heading, and the heading too if `text` opens with its like.

    Footnotes and link definitions there stay if the rest of the page or the new text uses them.
    """
    section = find_section(note, name)
    text, renames = _without_repeated_heading(note, section, _trimmed(unix_lines(text)))
    start = _line_start(note, section.heading.start) if renames else section.heading.end
    end = _line_start(note, section.end) if section.end < len(note.text) else section.end
    # The blank lines around the old content stay.
    old = note.text[start:end]
    if old.strip():
        end = start + len(old.rstrip())
        end += len(next(iter(split_lines(note.text[end:])), ""))
        start = _line_start(note, start + len(old) - len(old.lstrip()))
    else:
        end = start
    if _trimmed(unix_lines(note.text[start:end])) == text:
        return note
    if labels := redefined(note, start, end, text):
        raise InvalidInput(
            f"The page defines [{labels[0]}] differently in another section. Nothing was changed.",
            "Give yours another label, or edit that definition where it is.",
            code="damages_neighbour",
        )
    kept = [unix_lines(each.text) for each in still_needed(note, start, end, text)]
    if text and (kept or section.end < len(note.text)):
        text = seams.closed_text(text).rstrip("\n")
    lines = "\n\n".join(filter(None, [text, _joined(kept)]))
    if lines and (start == end or ends_line(note.text[:end])):
        lines += "\n"
    return seams.place(note, start, end, lines)


def _without_repeated_heading(note: Note, section: Section, text: str) -> tuple[str, bool]:
    """The text for a section, and whether it opens with the heading to put in place of its own."""
    given = Note(f"\n{text}")
    first = next(iter(given.outline.headings), None)
    if first is None or given.text[: first.start].strip():
        return text, False
    if first.level == section.heading.level:
        return text, True
    # At another level it would move the section in the page's outline, unless it is a subsection.
    key = heading_key(first.text)
    inner = (h for h in note.outline.headings if section.heading.start < h.start < section.end)
    is_subsection = any((h.level, heading_key(h.text)) == (first.level, key) for h in inner)
    if key == heading_key(section.heading.text) and not is_subsection:
        return _trimmed(given.text[first.end :]), False
    return text, False


def _trimmed(text: str) -> str:
    """The text without the blank lines at its edges."""
    if not text.strip():
        return ""
    start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    return text[start : f"{text}\n".index("\n", len(text.rstrip()))]


def _joined(definitions: list[str]) -> str:
    """Definitions one under another. That of a link would run on in a footnote right above it."""
    pieces = definitions[:1]
    for above, below in pairwise(definitions):
        runs_on = above.startswith("[^") and not below.startswith("[^")
        pieces += ["\n\n" if runs_on else "\n", below]
    return "".join(pieces)


def _line_start(note: Note, offset: int) -> int:
    return note.line_starts[note.line_at(offset) - 1]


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
