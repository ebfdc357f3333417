"""Packing claims and their rivals into questions, and writing those out."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from lorewell.jobs.base_claims import Claim, Speaker
from lorewell.jobs.claim_rivals import Meeting
from lorewell.jobs.model_text import line
from lorewell.jobs.question_size import cut, size_of

_CONTEXT_BYTES = 120
_SOURCES_NAMED = 2


@dataclass
class Batch:
    """The claims of one question, and the meetings that it holds."""

    claims: dict[Claim, None] = field(default_factory=dict)
    meetings: list[Meeting] = field(default_factory=list)
    size: int = 0


def pack(meetings: Sequence[Meeting], room: int) -> Iterator[Batch]:
    """Fill each question with the meetings that add least to it, so that few claims come twice."""
    members = [_fitting(meeting, room) for meeting in meetings]
    attended: dict[Claim, list[int]] = defaultdict(list)
    for number, claims in enumerate(members):
        for claim in claims:
            attended[claim].append(number)
    left = dict.fromkeys(range(len(meetings)))
    while left:
        batch, size = Batch(), _Size()
        # A heap, by the share of a meeting's claims that is new. One claim's meetings all come
        # first, so that a run that is cut short after this question has still finished something.
        opener = meetings[next(iter(left))].claim
        nearest = [(-1.0, n) for n in attended[opener] if meetings[n].claim is opener]
        while left:
            number = heapq.heappop(nearest)[1] if nearest else next(iter(left))
            if number not in left:
                continue
            new = [claim for claim in members[number] if claim not in batch.claims]
            grown = size.add(new)
            if grown > room and batch.claims:
                break
            batch.size = grown
            del left[number]
            batch.meetings.append(meetings[number])
            batch.claims |= dict.fromkeys(new)
            for other in {n for claim in new for n in attended[claim] if n in left}:
                missing = sum(claim not in batch.claims for claim in members[other])
                heapq.heappush(nearest, (missing / len(members[other]), other))
        yield batch


def written_out(claims: Iterable[Claim]) -> str:
    """Claims under their notes and headings. Notes come in the order of their first claim."""
    by_note: dict[Speaker, list[Claim]] = defaultdict(list)
    for claim in claims:
        by_note[claim.speaker].append(claim)
    lines = []
    for speaker, own in by_note.items():
        lines.append(_note_line(speaker))
        heading, before = "", ""
        for claim in sorted(own, key=lambda claim: claim.place):
            if claim.heading != heading:
                heading = claim.heading
                lines.append(_heading_line(claim))
            is_known = claim.sentence.context == before
            lines.append(_claim_line(claim, with_context=not is_known))
            before = claim.sentence.context if claim.is_row else claim.sentence.plain
    cited = (source for own in by_note.values() for claim in own for source in _cited(claim))
    lines += [_note_line(source) for source in dict.fromkeys(cited) if source not in by_note]
    return "\n".join(lines)


class _Size:
    """At least the size of what `written_out` makes of the claims added so far."""

    def __init__(self) -> None:
        self._bytes = 0
        self._counted: set[object] = set()

    def add(self, claims: Iterable[Claim]) -> int:
        for claim in claims:
            lines: dict[object, str] = {s: _note_line(s) for s in (claim.speaker, *_cited(claim))}
            lines[claim.section] = _heading_line(claim)
            lines[claim] = _claim_line(claim, with_context=True)
            self._bytes += sum(size_of(t) + 1 for k, t in lines.items() if k not in self._counted)
            self._counted.update(lines)
        return self._bytes


def _fitting(meeting: Meeting, room: int) -> list[Claim]:
    """A meeting's claims, without the last rivals if no question could hold them all."""
    size = _Size()
    claims = [meeting.claim, *meeting.rivals]
    return [claim for n, claim in enumerate(claims) if size.add([claim]) <= room or n < 2]


def _note_line(speaker: Speaker) -> str:
    about = [speaker.label] if speaker.label else []
    if not speaker.citations and (sources := speaker.sources([])[:_SOURCES_NAMED]):
        about.append(f"from {' and '.join(source.id for source in sources)}")
    return f"# {speaker.id} ({', '.join(about)})" if about else f"# {speaker.id}"


def _heading_line(claim: Claim) -> str:
    return f"## {cut(line(claim.heading), _CONTEXT_BYTES)}"


def _claim_line(claim: Claim, *, with_context: bool) -> str:
    text = f"- {claim.text}"
    if claim.citations and claim.sources:
        text += f" ⟨{', '.join(source.id for source in _cited(claim))}⟩"
    if claim.sentence.context and with_context:
        return f"({cut(claim.sentence.context, _CONTEXT_BYTES)})\n{text}"
    return text


def _cited(claim: Claim) -> list[Speaker]:
    """The sources that are named for a claim: its own, or those of a note that has no footnotes."""
    return claim.sources[:_SOURCES_NAMED] if claim.citations or not claim.speaker.citations else []
