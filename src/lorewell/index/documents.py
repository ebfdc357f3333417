"""A note as the keyword index holds it."""

from array import array
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from lorewell.index.analysis import Analyzer, chunks_of
from lorewell.index.languages import languages_of
from lorewell.index.pieces import piece_texts
from lorewell.index.records import Content, Entry

_TITLE_WEIGHT = 4
_TOPIC_WEIGHT = 2
HEAD_LINES = 2


class Stored(NamedTuple):
    """What is kept for judging a candidate closely.

    `terms` has a line for the title, one for the frontmatter, and one for each passage, in which a
    tab marks the note's own line ends. Every term has a space on both sides.
    """

    terms: str
    languages: list[str]
    starts: "array[int]"  # where each passage starts in the note's text, and the last one ends

    def pack(self) -> list[bytes]:
        """The three values that a shard stores."""
        return [self.terms.encode(), " ".join(self.languages).encode(), self.starts.tobytes()]

    @classmethod
    def unpack(cls, parts: list[bytes]) -> "Stored":
        return cls(parts[0].decode(), parts[1].decode().split(), array("I", parts[2]))


@dataclass(frozen=True)
class Document:
    terms: str
    pieces: dict[str, str]
    stored: Stored


def analyse(analyzer: Analyzer, entry: Entry, content: Content) -> Document:
    """Turn a note into terms. Repeating the title and topic weights them, as BM25F does."""
    starts = content.starts
    passages = [content.text[start:end] for start, end in pairwise(starts)]
    bodies = chunks_of(passages) if passages else []
    title = entry.title.split()
    topic = f"{entry.topic} {content.aliases}".split()
    rest = f"{entry.id.removesuffix(entry.title).replace('/', ' ')} {content.other_values}".split()
    usual, languages = languages_of(bodies, [*title, *topic])
    title_terms, topic_terms = analyzer.terms(title, usual), analyzer.terms(topic, usual)
    lines = [title_terms, topic_terms + analyzer.terms(rest, usual)]
    terms = " " + "\n ".join([*lines, *map(analyzer.terms, bodies, languages)])
    repeated = title_terms * (_TITLE_WEIGHT - 1) + topic_terms * (_TOPIC_WEIGHT - 1)
    stored = Stored(terms, sorted({usual, *languages}), array("I", starts))
    return Document(terms + repeated, piece_texts(terms, repeated), stored)
