"""Laying out paragraphs, lists and tables as markdown."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from lorewell.sources.formats.office.escaping import escaped, escaped_line
from lorewell.sources.formats.tables import markdown_table

BULLET = "•"
_LIST_NUMBER = re.compile(r"([1-9][0-9]{0,8}|0)[.)]")


@dataclass(frozen=True)
class Paragraph:
    text: str  # inline markdown
    heading: int = 0  # from 1
    label: str = ""  # its number as shown, or BULLET
    level: int = 0  # in its list, from 0

    @property
    def labelled(self) -> str:
        return f"{escaped(self.label)} {self.text}".strip()


Table: TypeAlias = list[list[str]]
Block: TypeAlias = Paragraph | Table


def markdown(blocks: Iterable[Block]) -> str:
    pieces: list[str] = []
    items: list[Paragraph] = []  # the list items that are open, outermost first
    for block in blocks:
        if not isinstance(block, Paragraph):
            items.clear()
            if any(map(any, block)):
                pieces += ["\n\n", markdown_table(block)]
        elif block.heading and block.labelled:
            items.clear()
            title = re.sub(r"(?<!\S)(?=#+$)", r"\\", " ".join(block.labelled.split()))
            pieces += ["\n\n", f"{'#' * min(block.heading, 6)} {title}"]
        elif block.label and (block.text or block.label != BULLET):
            is_tight = items and items[-1].label == block.label == BULLET
            pieces += ["\n" if is_tight else "\n\n", _item(block, items)]
        elif block.text:
            items.clear()
            pieces += ["\n\n", _lines(block.text, "")]
    return "".join(pieces[1:])


def one_line(blocks: Iterable[Block]) -> str:
    """Blocks as they go into a cell or a footnote. A table's rows end in semicolons."""
    pieces = []
    for block in blocks:
        if isinstance(block, Paragraph):
            pieces.append(block.labelled)
        else:
            pieces.append("; ".join(" | ".join(row) for row in block if any(row)))
    return " ".join(" ".join(pieces).split())


def section(title: str, blocks: list[Block], heading: int = 2) -> list[Block]:
    """The blocks under a heading, or nothing if they have no text."""
    return [Paragraph(title, heading), *blocks] if one_line(blocks) else []


def _item(item: Paragraph, items: list[Paragraph]) -> str:
    """Write an item, and bring the open ones up to date.

    Markdown counts for itself, and only in digits. So an item with any other label, or with a
    number that doesn't follow the last, is a paragraph that begins with it.
    """
    previous = None
    while items and items[-1].level >= item.level:
        previous = _LIST_NUMBER.fullmatch(items.pop().label)
    indent = " " * sum(len(parent.label) + 1 for parent in items)
    number = _LIST_NUMBER.fullmatch(item.label)
    is_counted = number and (not previous or int(number[1]) == int(previous[1]) + 1)
    if item.label != BULLET and not is_counted:
        return indent + _lines(item.labelled, indent)
    items.append(item)
    marker = "-" if item.label == BULLET else item.label
    return f"{indent}{marker} {_lines(item.text, indent + ' ' * (len(marker) + 1))}".rstrip()


def _lines(text: str, indent: str) -> str:
    lines = filter(None, map(str.strip, text.splitlines()))
    return f"  \n{indent}".join(map(escaped_line, lines))
