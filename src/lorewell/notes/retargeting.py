"""Pointing a link at another page, while its reader sees the same words."""

import re

from lorewell.notes.blocks import Blocks, Edit
from lorewell.notes.links import Link, brackets_of, is_destination, spell_target

# A line that other tools take for a row, or that a bar would make the head of a table.
_LIKE_A_ROW = re.compile(r"[ \t>]*\||.*+\n(?=.*\|)(?=.*-)[ \t>|:-]++(?![^\r\n])")


def bar_at(blocks: Blocks, offset: int) -> str:
    """What parts a wikilink's target from its label there. A plain bar would end a table's cell."""
    block = blocks.at(offset)
    if block is None:
        return "|"
    line = blocks.note.line_starts[blocks.note.line_at(offset) - 1]
    return "\\|" if block.is_row or _LIKE_A_ROW.match(blocks.note.text, line) else "|"


def retargeted(blocks: Blocks, link: Link, target: str) -> list[Edit]:
    """The edits that make a link lead to `target`, or none if it can't be written."""
    note = blocks.note
    text = spell_target(note, link, target)
    if not text:
        return []
    edits = [(link.start, link.end, text)]
    brackets = brackets_of(note, link) if link.style == "wiki" else None
    if brackets is None or is_destination(note, brackets):
        return edits
    start, end = brackets[0] + 2, brackets[1] - 2
    words = note.text[start:end].strip()
    is_embed = note.text.endswith("!", 0, brackets[0])
    if "|" not in words and not is_embed and text != note.text[link.start : link.end]:
        edits.append((end, end, bar_at(blocks, start) + words))
    return edits
