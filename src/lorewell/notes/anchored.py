"""The part of a note that a link's anchor names: a section, or a block with a `^name`."""

import re
import textwrap
from typing import NamedTuple

from lorewell.notes.blocks import Blocks
from lorewell.notes.links import prose_of
from lorewell.notes.note import Note
from lorewell.notes.outline import character_offsets, parser_events
from lorewell.notes.sections import heading_key, sections
from lorewell.notes.spans import Span, without

BLOCK_ID = re.compile(r"\^(?:(?<![^\s]\^)|(?<=\]\]\^))([\w-]++)[ \t]*+$", re.MULTILINE)
_FOOTNOTE_LABEL = re.compile(r"\[\^[^\]\s]++\]")
_LINK = re.compile(r"\[\[(?:[^\[\]|]*+\|)?([^\[\]]*+)\]\]|\[([^\[\]]*+)\]\([^()]*+\)")


class _Element(NamedTuple):
    name: str
    start: int
    end: int


def anchored_part(note: Note, anchor: str) -> Note | None:
    """A cleaned note's section or block as a note of its own, with the definitions that it uses.

    An anchor is `^name`, a heading, or a path of headings such as `Setup#Linux`.
    """
    span = _block(note, anchor[1:]) if anchor.startswith("^") else _section(note, anchor)
    if not span:
        return None
    start = note.line_starts[note.line_at(span[0]) - 1]
    # The first line end keeps a rule from opening frontmatter.
    return Note("\n" + "\n\n".join(_with_definitions(note, (start, span[1]))))


def _section(note: Note, anchor: str) -> Span | None:
    *parents, last = [_key(name) for name in anchor.split("#") if name.strip()] or [""]
    for section in sections(note):
        key = _key(section.heading.text)
        if key == _key(anchor) or (key == last and set(parents) <= set(map(_key, section.parents))):
            return section.heading.start, section.end
    return None


def _key(heading: str) -> str:
    """Obsidian leaves out of a link the signs that it can't hold."""
    words = _LINK.sub(lambda link: link[1] or link[2] or "", BLOCK_ID.sub("", heading))
    return heading_key(re.sub(r"[#|^:%\\\[\]]", " ", words))


def _block(note: Note, name: str) -> Span | None:
    marks = BLOCK_ID.finditer(prose_of(note), note.body_start)
    mark = next((each for each in marks if each[1].casefold() == name.casefold()), None)
    if not mark:
        return None
    outermost, items = _elements(note)
    before = [each for each in outermost if each.start <= mark.start()]
    if not before:
        return None
    block = before[-1]
    if block.start == mark.start() and len(before) > 1:  # alone, it names the block above
        return before[-2].start, before[-2].end
    if block.name == "List" and note.text[mark.start() - 1] != "\n":
        block = [each for each in items if each.start <= mark.start() < each.end][-1]
    # An item's span may open with the line end and the indentation before it.
    written = note.text[block.start : block.end]
    return block.end - len(written.lstrip()), block.start + len(written.rstrip())


def _elements(note: Note) -> tuple[list[_Element], list[_Element]]:
    """The blocks that are inside no other, and the items of lists."""
    data, events = parser_events(note.shown, note.body_start)
    outermost, items, depth = [], [], 0
    for event, span in events:
        if "Start" in event:
            tag = event["Start"]
            name = tag if isinstance(tag, str) else next(iter(tag))
            if depth == 0:
                outermost.append((name, span["start"], span["end"]))
            elif name == "Item":
                items.append((name, span["start"], span["end"]))
            depth += 1
        elif "End" in event:
            depth -= 1
    edges = (edge for _, *span in outermost + items for edge in span)
    at = character_offsets(data, edges, note.body_start)
    return (
        [_Element(name, at[start], at[end]) for name, start, end in outermost],
        [_Element(name, at[start], at[end]) for name, start, end in items],
    )


def _with_definitions(note: Note, span: Span) -> list[str]:
    """A span's text, the footnotes that it refers to and no others, and the links' definitions."""
    blocks = Blocks(note) if "]:" in note.text else None
    footnotes = blocks.footnotes if blocks else []
    text = textwrap.dedent("".join(note.text[a:b] for a, b in without([span], footnotes)))
    used = set(_FOOTNOTE_LABEL.findall(text.casefold()))
    pieces = [text]
    for start, end in footnotes:
        label = _FOOTNOTE_LABEL.search(note.text, start, end)
        if label and label[0].casefold() in used:
            pieces.append(note.text[start:end])
    for block in blocks.all if blocks else ():
        if block.kind == "Definition" and note.text.startswith("[", block.start):
            pieces.append(note.text[block.start : block.end])
    return pieces
