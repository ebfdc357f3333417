"""What searches return."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from lorewell.notes.provenance import Retraction

T = TypeVar("T")


@dataclass(frozen=True)
class HitPassage:
    """A passage of a hit, as written. `heading` is a path, such as `Setup > Linux`."""

    text: str
    line: int
    heading: str
    page: int | None  # in a source that has pages


@dataclass(frozen=True)
class Hit:
    """A note that a search found, with its best passage. Scores compare only within a search."""

    base: str
    id: str
    path: str
    title: str
    score: float
    snippet: str
    topic: str
    line: int
    heading: str
    type: str
    flags: tuple[str, ...] = ()  # such as stale, unsupported, disputed, retracted or gone
    signals: dict[str, Any] | None = field(default=None, compare=False)  # with `explain`
    page: int | None = None  # of the snippet, in a source that has pages
    passages: tuple[HitPassage, ...] = ()  # with `passages`, the best first
    retractions: tuple[Retraction, ...] = ()  # a source's own, or of those that a note rests on


@dataclass(frozen=True)
class Match:
    """A line that a pattern matches. Lines count from the top of the file."""

    base: str
    id: str
    path: str
    line: int
    text: str


class Results(list[T]):
    """Hits or matches, best first. `notes` has notices of anything that limited the search."""

    def __init__(self, items: Iterable[T] = (), notes: Iterable[str] = ()):
        super().__init__(items)
        self.notes = list(notes)
