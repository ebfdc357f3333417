"""A note's blocks as the parser reads them, and whether an edit has changed how they read."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from lorewell.notes.note import Note
from lorewell.notes.outline import character_offsets, fenced_off, parse_outline, parser_events

Edit = tuple[int, int, str]
"""A text, after the start and the end of what it replaces."""

_CONTAINERS = ("BlockQuote", "Item", "FootnoteDefinition")
_LEAVES = ("Paragraph", "Heading", "CodeBlock", "HtmlBlock", "TableHead", "TableRow", "Rule")
_MARKUP = ("Emphasis", "Strong", "Code", "InlineHtml")
_ROWS = ("TableHead", "TableRow")
_LABEL = r"\[((?:[^\[\]\\]|\\.){1,999}+)\]:"
_DEFINITION = re.compile(rf"(?<![^\r\n])[ \t>*+\-\d.)]*+{_LABEL}")


@dataclass
class Block:
    """A block with no other inside it, such as a paragraph or a table's row, in whole lines.

    It ends before its last line end. `kind` is the parser's name for it, or `Definition` for that
    of a reference link.
    """

    kind: str
    start: int
    end: int
    depth: int = 0  # how many quotations, list items and footnotes are around it
    outermost: str = ""  # the kind of the first of those
    markup: list[tuple[str, int]] = field(default_factory=list)  # its edges, from the block's start
    is_fenced_off: bool = False  # by `%%` or `$$`

    @property
    def role(self) -> tuple[str, int, str, bool]:
        """What the block is, whatever its words."""
        return self.kind, self.depth, self.outermost, self.is_fenced_off

    @property
    def is_row(self) -> bool:
        return self.kind in _ROWS


class Blocks:
    """The blocks of a note's body in order, and the span of each footnote."""

    def __init__(self, note: Note):
        self.note = note
        self.footnotes: list[tuple[int, int]] = []
        leaves = self._leaves()
        self.all = sorted([*leaves, *self._definitions(leaves)], key=lambda block: block.start)
        self._starts = [block.start for block in self.all]
        if "%%" in note.text or "$$" in note.text:
            code = parse_outline(note.shown, note.body_start).literal
            for start, end in fenced_off(note.shown, note.body_start, code):
                inside = slice(bisect_right(self._starts, start), bisect_left(self._starts, end))
                for block in self.all[inside]:
                    block.is_fenced_off = True

    def before(self, offset: int) -> Block | None:
        """The last block that starts before an offset."""
        position = bisect_left(self._starts, offset)
        return self.all[position - 1] if position else None

    def at(self, offset: int) -> Block | None:
        """The block that holds an offset."""
        block = self.before(offset + 1)
        return block if block and offset < block.end else None

    def text_of(self, block: Block) -> str:
        return self.note.shown[block.start : block.end]

    def _leaves(self) -> list[Block]:
        note = self.note
        data, events = parser_events(note.shown, note.body_start)
        leaves, footnotes = _read(events, data)
        edges = [edge for leaf in leaves for edge in (leaf.start, leaf.end)]
        edges += [at for leaf in leaves for _, at in leaf.markup]
        edges += [edge for span in footnotes for edge in span]
        offsets = character_offsets(data, edges, note.body_start)
        self.footnotes = [(offsets[start], offsets[end]) for start, end in sorted(footnotes)]
        for leaf in leaves:
            leaf.start, leaf.end = self._whole_lines(offsets[leaf.start], offsets[leaf.end])
            leaf.markup = [(kind, offsets[at] - leaf.start) for kind, at in leaf.markup]
        return leaves

    def _definitions(self, leaves: list[Block]) -> Iterator[Block]:
        """The definitions of reference links, which are what the parser passes over in silence."""
        text = self.note.shown
        starts = [self.note.body_start, *(leaf.end for leaf in leaves)]
        for start, end in zip(starts, [*(leaf.start for leaf in leaves), len(text)], strict=True):
            found = [match.start() for match in _DEFINITION.finditer(text, start, end)]
            for at, following in zip(found, [*found[1:], end], strict=False):
                yield Block("Definition", at, at + len(text[at:following].rstrip("\r\n\t >")))

    def _whole_lines(self, start: int, end: int) -> tuple[int, int]:
        note = self.note
        end = start + len(note.text[start:end].rstrip())
        return note.line_starts[note.line_at(start) - 1], end


def first_disturbed(
    before: Blocks, after: Blocks, edits: Sequence[Edit], growing: Block | None = None
) -> Block | None:
    """The first block that no edit touches, and that reads otherwise after them all the same.

    The block `growing` may have more lines at its end.
    """
    ends = [end for _, end, _ in edits]
    moved = _mover(edits)
    by_start = {block.start: block for block in after.all}
    for block in before.all:
        passed = bisect_right(ends, block.start)
        if passed < len(edits):
            start, end, _ = edits[passed]
            if start < block.end or start == block.end < end:
                continue
        now = by_start.get(moved(block.start))
        if now is None or now.role != block.role:
            return block
        length = block.end - block.start
        growth = now.end - now.start - length
        markup = [(kind, at) for kind, at in now.markup if at < length]
        if markup != block.markup or growth < 0 or (growth and block is not growing):
            return block
    return None


def remarked(before: Blocks, after: Blocks, edits: Sequence[Edit]) -> list[Block]:
    """The blocks whose role or emphasis has changed, after edits that were to change only words."""
    moved = _mover(edits)
    by_start = {block.start: block for block in after.all}

    def is_same(block: Block) -> bool:
        start = moved(block.start)
        now = by_start.get(start)
        if now is None or now.role != block.role:
            return False
        expected = {(kind, moved(block.start + at) - start) for kind, at in block.markup}
        return expected == {each for each in now.markup if each in expected or each[0] != "Link"}

    return [block for block in before.all if not is_same(block)]


def _mover(edits: Sequence[Edit]) -> Callable[[int], int]:
    """Where each offset outside the edits is after them."""
    ends = [end for _, end, _ in edits]
    shifts = [0, *accumulate(len(text) - (end - start) for start, end, text in edits)]
    return lambda offset: offset + shifts[bisect_right(ends, offset)]


def _read(events: Any, data: bytes) -> tuple[list[Block], list[tuple[int, int]]]:
    """The blocks and the footnotes, in bytes."""
    leaves: list[Block] = []
    footnotes = []
    around: list[str] = []
    leaf = None
    for event, span in events:
        name, detail = _named(event)
        is_end = name == "End"
        if is_end or name == "Start":
            name, detail = _named(detail)
        if name in _CONTAINERS or name in ("List", "Table"):
            leaf = None
            if name in _CONTAINERS and is_end:
                around.pop()
            elif name in _CONTAINERS:
                around.append(name)
            if name == "FootnoteDefinition" and is_end:
                footnotes.append((span["start"], span["end"]))
        elif name in _LEAVES and is_end:
            leaf = None
        elif name in _LEAVES or leaf is None:
            # The text of an item in a tight list has no paragraph around it.
            kind = name if name in _LEAVES else "Paragraph"
            leaf = Block(kind, span["start"], span["end"], len(around), "".join(around[:1]))
            leaves.append(leaf)
            if name == "Rule":
                leaf = None
        if leaf and leaf.kind == "Paragraph":
            leaf.end = max(leaf.end, span["end"])
        if leaf and not is_end and _is_markup(name, detail, data, span["start"]):
            leaf.markup.append((name, span["start"]))
        elif leaf and name in _MARKUP:
            leaf.markup.append((name, span["end"] - 1))
    return leaves, footnotes


def _named(event: Any) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


def _is_markup(name: str, detail: Any, data: bytes, start: int) -> bool:
    """Whether an event is inline markup that doesn't depend on a definition elsewhere."""
    if name in ("Link", "Image"):
        return bool(detail["link_type"] == "Inline")
    return name in _MARKUP or (name == "HardBreak" and data.startswith(b"\\", start))
