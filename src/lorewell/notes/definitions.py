"""Footnotes and the definitions of reference links: the whole page's, wherever they stand."""

import re
from typing import NamedTuple

from lorewell.notes.blocks import Blocks
from lorewell.notes.encoding import split_lines
from lorewell.notes.note import Note
from lorewell.notes.outline import blank_out

_LABEL = re.compile(r"\[((?:[^\[\]\\]|\\.){1,999}+)\]")
_FOAM_MARKS = ("//begin", "//end")  # around the definitions that Foam generates


class Definition(NamedTuple):
    label: str  # folded; a footnote's starts with `^`
    start: int
    end: int
    text: str  # as it would be written outside any list or quotation


def definitions(note: Note) -> list[Definition]:
    """A note's footnotes and link definitions, in order."""
    if "]:" not in note.text:
        return []
    blocks = Blocks(note)
    links = [(block.start, block.end) for block in blocks.all if block.kind == "Definition"]
    found: list[Definition] = []
    for start, end in sorted([*blocks.footnotes, *links]):
        label = _LABEL.search(note.shown, start, end)
        if label is None or (found and label.start() == found[-1].start):
            continue
        column = label.start() - note.line_starts[note.line_at(label.start()) - 1]
        first, *rest = split_lines(note.text[label.start() : end].rstrip())
        margin = re.compile(rf"\A[ \t>]{{0,{column}}}")
        text = "".join([first, *(margin.sub("", line) for line in rest)]).rstrip()
        found.append(Definition(_folded(label[1]), label.start(), end, text))
    return found


def still_needed(note: Note, start: int, end: int, text: str) -> list[Definition]:
    """The definitions in a stretch that the page would miss, with `text` in its place."""
    every = definitions(note)
    new = Note(f"\n{text}")
    elsewhere = {each.label for each in definitions(new)}
    elsewhere |= {each.label for each in every if each.start < start}
    # Of two with one label, the first counts.
    inside = {each.label: each for each in reversed(every) if start <= each.start < end}
    prose = blank_out(note.shown, note.outline.literal)
    wanted = [*_labels(prose[note.body_start : start]), *_labels(prose[end:])]
    wanted += _labels(blank_out(new.shown, new.outline.literal))
    kept = []
    while wanted:
        label = wanted.pop()
        if label not in elsewhere and (definition := inside.pop(label, None)):
            kept.append(definition)
            wanted += [*_labels(prose[definition.start : definition.end]), *_FOAM_MARKS]
    return sorted(kept, key=lambda each: each.start)


def redefined(note: Note, start: int, end: int, text: str) -> list[str]:
    """The labels that `text` defines, and that the page defines otherwise outside a stretch."""
    new = {each.label: each.text.split() for each in definitions(Note(f"\n{text}"))}
    if not new:
        return []
    every = definitions(note)
    own = {each.label for each in every if start <= each.start < end}
    return [
        each.label
        for each in every
        if each.label in new and each.label not in own and new[each.label] != each.text.split()
    ]


def _labels(prose: str) -> list[str]:
    return [_folded(label) for label in _LABEL.findall(prose)]


def _folded(label: str) -> str:
    return " ".join(label.casefold().split())
