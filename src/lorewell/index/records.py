"""What the catalog keeps about one note."""

from dataclasses import dataclass
from typing import NamedTuple

from lorewell.notes.links import Style
from lorewell.notes.marks import Citation, Mark
from lorewell.notes.outline import Heading
from lorewell.notes.passages import Passage, split_passages
from lorewell.notes.turns import find_turns
from lorewell.store.layout import Kind

# About 200 tokens of English, which is what small embedders are trained on.
PASSAGE_BYTES = 900


class Entry(NamedTuple):
    """A note's row in the catalog."""

    row: int
    path: str
    id: str
    kind: Kind
    title: str
    topic: str
    summary: str
    category: str
    problem: str | None
    type: str
    english: bool
    weight: float  # below 1 for a fact that is a guess, and for a retracted source


class Content(NamedTuple):
    """A note's clean text, with what the searches need to know about it."""

    text: str
    body_start: int
    headings: list[Heading]
    starts: list[int]  # of the passages for keywords, and the end of the last
    declared_title: str  # empty when only the file's name gives one
    aliases: str
    other_values: str  # the rest of the frontmatter
    marks: list[Mark]
    citations: list[Citation]

    def passages(self, size: int) -> list[Passage]:
        """The text in passages. Each turn of a talk starts one, so a short one isn't lost."""
        taken = {heading.start for heading in self.headings}
        labels = [
            Heading(1, "", turn.start, turn.end)
            for turn in find_turns(self.text, self.body_start)
            if turn.start not in taken
        ]
        breaks = sorted([*self.headings, *labels], key=lambda heading: heading.start)
        return split_passages(self.text, self.body_start, breaks, size)


@dataclass(frozen=True)
class Record:
    """Everything read from a note's file."""

    columns: dict[str, object]
    labels: set[tuple[str, str]]  # (field, folded value), for filters
    names: list[tuple[str, str]]  # link keys, each with its name, or "" if the path gives it
    links: dict[tuple[str, Style, str, str], int]  # (key, style, target, anchor) to its first line
    content: Content
    literal: list[tuple[int, int]]
