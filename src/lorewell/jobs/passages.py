"""The passages of a base that bear on a query, within the room of one question."""

import zlib
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from lorewell.index.filters import Filters
from lorewell.index.hits import best_span
from lorewell.index.search import SearchRequest
from lorewell.index.segment_scores import ScoredNote, score_segments
from lorewell.index.segments import Segments
from lorewell.index.selection import stretches_of, ways_to_show
from lorewell.jobs.desk import Desk
from lorewell.jobs.evidence import documents_behind, evidence_of
from lorewell.jobs.model_text import line
from lorewell.jobs.note_dates import dated
from lorewell.jobs.question_size import cut, gist, size_of
from lorewell.notes.marks import find_citations, find_marks
from lorewell.notes.provenance import source_author
from lorewell.notes.statement import dispute_marks
from lorewell.sources.quotations import Checker

EVERYTHING = ("page", "fact", "source")
_BYTES_FOR_A_NOTE = 600  # of room, for each note whose passages are scored
_FEWEST_NOTES, _MOST_NOTES = 10, 100
_SURE_HITS = 3  # so that one long document can't crowd out the notes that rank next to it
_FENCE_BYTES = 22
_TITLE_BYTES = 200
_PARAGRAPH_BYTES = 2500
_MOST_MISFITS = 30


class Place(NamedTuple):
    """A segment of a note. The table of one that is `sure` may take most of the room."""

    path: str
    segments: Segments
    number: int
    sure: bool = False


class Passage(NamedTuple):
    path: str
    page: int | None
    heading: str
    text: str


@dataclass
class _Picked:
    label: str
    segments: Segments
    numbers: list[int] = field(default_factory=list)  # in order


class Gathering:
    """Passages for one question. `seen` has the `keys` of earlier ones, which are not repeated."""

    def __init__(self, desk: Desk, room: int, seen: Collection[str] = ()):
        self.room = room
        self._desk = desk
        self._seen = set(seen)
        self._checker = Checker(desk.wiki.folder)
        self._notes: dict[str, _Picked] = {}

    def __bool__(self) -> bool:
        return any(note.numbers for note in self._notes.values())

    def take(self, places: Iterable[Place], room: int, *, unbroken: bool = False) -> int:
        """Add places in order until `room` is used up, and return how many were new.

        One that doesn't fit is passed over, unless the reading is to be `unbroken`.
        """
        floor, taken, misfits = max(0, self.room - room), 0, 0
        for place in places:
            if self.has(place):
                continue
            if self._add(place, self.room - floor):
                taken += 1
            elif unbroken or (misfits := misfits + 1) > _MOST_MISFITS:
                break
        return taken

    def material(self) -> dict[str, str]:
        """Each note's passages in the order of its text, under its id, author, date and flags."""
        shown = (note for note in self._notes.values() if note.numbers)
        return {note.label: _rendered(note.segments, note.numbers) for note in shown}

    def passages(self) -> list[Passage]:
        return [
            Passage(path, note.segments[first].page, note.segments.heading_path(first), text)
            for path, note in self._notes.items()
            for first, text in stretches_of(note.segments, note.numbers)
        ]

    def keys(self) -> list[str]:
        """What stands for the segments here. After an edit, those that moved count as new."""
        return [
            _key(Place(path, note.segments, number))
            for path, note in self._notes.items()
            for number in note.numbers
        ]

    def has(self, place: Place) -> bool:
        """Whether a place is shown here, or was before."""
        note = self._notes.get(place.path)
        return bool(note and place.number in note.numbers) or _key(place) in self._seen

    def _add(self, place: Place, room: int) -> bool:
        path, segments, number, sure = place
        if path not in self._notes:
            self._notes[path] = _Picked(self._label(path), segments)
        note = self._notes[path]
        table = room * 9 // 10 if sure else room // 2
        paragraph = min(_PARAGRAPH_BYTES, room // 2 if sure else room // 5)
        header = segments[number].header
        for way in ways_to_show(segments, number, paragraph, table):
            new = [n for n in way if n in header or not self.has(Place(path, segments, n))]
            new = [n for n in new if n not in note.numbers]
            if (cost := _cost(note, new)) <= room:
                note.numbers = sorted(note.numbers + new)
                self.room -= cost
                return True
        return False

    def _label(self, path: str) -> str:
        note = self._desk.note(path)
        flags = self._checker.flags(find_marks(note) + dispute_marks(note), find_citations(note))
        author = source_author(note) if self._desk.layout.kind_of(path) == "source" else ""
        by = author and f"by {cut(line(author), _TITLE_BYTES)}"
        parts = [self._desk.id_of(path), by, date_to_show(self._desk, path), *flags]
        return ", ".join(filter(None, parts))


def date_to_show(desk: Desk, path: str) -> str:
    """A note's date. What was written up from documents today is no newer than they are."""
    note, kind = desk.note(path), desk.layout.kind_of(path)
    if kind == "fact" and documents_behind(desk, path):
        return evidence_of(desk, path).day
    is_written_up = kind == "page" and not note.has("date") and find_citations(note)
    return f"edited {dated(note)}" if is_written_up and dated(note) else dated(note)


def best_passages(
    desk: Desk, query: str, room: int, kinds: Sequence[str] = EVERYTHING
) -> Gathering:
    """The best passages of some kinds of notes in `room` bytes, and none that is retracted."""
    gathering, retracted = Gathering(desk, room), desk.retractions().sources
    places = ranked_places(desk, [query], room, kinds)
    gathering.take((place for place in places if place.path not in retracted), room)
    return gathering


def ranked_places(
    desk: Desk, queries: Sequence[str], room: int, kinds: Sequence[str] = EVERYTHING
) -> Iterator[Place]:
    """The best places for each of the queries, in turns."""
    # As typed, a query finds what `search` does. Quotes or great length make that too narrow.
    forms = (form for query in queries for form in (query, gist(query).replace('"', " ")))
    rankings = [_ranked(desk, form, room, kinds) for form in dict.fromkeys(forms) if form.strip()]
    return (place for turn in zip_longest(*rankings) for place in turn if place)


def _ranked(desk: Desk, query: str, room: int, kinds: Sequence[str]) -> Iterator[Place]:
    """The line that search shows for its top hit, the best of the next hits, and then the rest."""
    limit = min(max(room // _BYTES_FOR_A_NOTE, _FEWEST_NOTES), _MOST_NOTES)
    request = SearchRequest(query, limit=limit, filters=Filters(type=kinds))
    ranking = desk.wiki.searcher.rank(desk.catalog, request)
    found = [c for c in ranking.candidates if c.entry.kind in kinds]
    found = [c for c in found if desk.is_readable(c.entry.path)]
    notes = score_segments(desk.catalog, ranking.query, found)
    for position, note in enumerate(notes[:_SURE_HITS]):
        path, segments = note.candidate.entry.path, note.segments
        start, end = best_span(note.candidate, segments.content)
        first = segments.number_at(start)
        last = segments.number_at(end - 1) if position == 0 else first
        for number in range(first, max(first, last) + 1):
            yield Place(path, segments, number, sure=position == 0)
    scored = [
        (-note.scores[number], position, number)
        for position, note in enumerate(notes)
        for number in _worth_showing(note, room)
    ]
    for rank, (_, position, number) in enumerate(sorted(scored)):
        note = notes[position]
        yield Place(note.candidate.entry.path, note.segments, number, sure=rank == 0)


def _worth_showing(note: ScoredNote, room: int) -> Iterable[int]:
    """All of a note, unless it is long and found by words alone: then what is near those."""
    body = range(note.segments.body, len(note.segments))
    if note.candidate.likeness or len(note.segments.content.text) <= room:
        return body
    return note.near.intersection(body)


def _key(place: Place) -> str:
    text = place.segments.text_of(range(place.number, place.number + 1))
    return f"{place.number}:{zlib.crc32((place.path + text).encode(errors='replace')):x}"


def _cost(note: _Picked, new: list[int]) -> int:
    """The bytes that more segments add to a question. Only their neighbours have a say in it."""
    if not note.numbers:
        return size_of(note.label + _rendered(note.segments, new)) + _FENCE_BYTES
    first, last = bisect_left(note.numbers, min(new)), bisect_left(note.numbers, max(new))
    near = note.numbers[max(0, first - 1) : last + 1]
    return size_of(_rendered(note.segments, near + new)) - size_of(_rendered(note.segments, near))


def _rendered(segments: Segments, numbers: list[int]) -> str:
    """A note's title, and each passage under a line such as `[¶41, page 3, Setup > Linux]`."""
    title = segments.content.declared_title
    blocks = [f"# {cut(title, _TITLE_BYTES)}"] if title else []
    above = ""
    for first, text in stretches_of(segments, numbers):
        page, heading = segments[first].page, segments.heading_path(first)
        place = [f"¶{first + 1}"]
        if page is not None:
            place.append(f"page {page}")
        if heading:
            place.append("same section" if heading == above else heading)
        blocks.append(f"[{', '.join(place)}]\n{text}")
        above = heading
    return "\n\n".join(blocks)
