"""From changed notes to the questions about their claims."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from lorewell.index.query import parse_query
from lorewell.jobs.base_claims import Claim, ClaimReader, Speaker, fingerprint
from lorewell.jobs.claim_batches import Batch, pack
from lorewell.jobs.claim_likeness import Likeness
from lorewell.jobs.claim_rivals import Meeting, RivalFinder
from lorewell.jobs.desk import Desk
from lorewell.jobs.evidence import documents_behind
from lorewell.jobs.runs import Task
from lorewell.plurals import plural

# Beyond these, the search index chooses the notes to read, and a run leaves some for the next.
_NOTES_READ = 1000
_CLAIMS_IN_A_RUN = 12_000
_NOTES_FOR_A_CLAIM = 10
# The most new claims for which a wide search is tried, and the most material that it may come to.
_WIDE_CLAIMS, _WIDE_BYTES = 600, 60_000


class ClaimSearch:
    """One search in one base. `seen` has the marks of earlier runs."""

    def __init__(self, desk: Desk, base: str, seen: Mapping[str, Any], notices: list[str]):
        self._desk, self._base, self._seen, self._notices = desk, base, seen, notices
        self._reader = ClaimReader(desk)

    def in_base(self, changed: Mapping[str, str], room: int) -> list[Task]:
        """Ask about the new claims of notes, given with their versions, and all that they touch."""
        taken, fresh = self._first_of(changed)
        versions = {speaker.path: changed[speaker.path] for speaker in taken}
        if not taken:
            return []
        around = [*versions, *self._notes_around(fresh)] if fresh else []
        return [self._marking(taken, fresh, versions), *self._tasks(fresh, around, versions, room)]

    def among(self, paths: Collection[str], room: int) -> list[Task]:
        """Ask about the claims of a few notes, against those notes alone."""
        taken, fresh = self._first_of(paths)
        return [self._marking(taken, fresh, {}), *self._tasks(fresh, paths, {}, room)]

    def _first_of(self, paths: Collection[str]) -> tuple[list[Speaker], list[Claim]]:
        """As many of the notes as one run takes, and their new claims."""
        taken: list[Speaker] = []
        fresh: list[Claim] = []
        for path in paths:
            if len(fresh) >= _CLAIMS_IN_A_RUN:
                left = plural(len(paths) - len(taken), "changed note")
                self._notices.append(f"Another run goes on with {left}.")
                break
            if self._desk.is_readable(path):
                taken.append(self._reader.speaker(path))
                fresh += [c for c in taken[-1].claims if not self._seen.get(c.key)]
        return taken, fresh

    def _notes_around(self, fresh: Sequence[Claim]) -> list[str]:
        """All the notes, or in a large base those that have most of these claims' words."""
        catalog = self._desk.catalog
        if catalog.size <= _NOTES_READ:
            return [entry.path for entry in catalog.entries()]
        keywords = self._desk.wiki.index.keywords(catalog)
        votes: dict[int, float] = defaultdict(float)
        for claim in fresh:
            query = f"{claim.speaker.title} {claim.sentence.plain}".replace('"', " ")
            weights = parse_query(keywords, query).weights
            hits = keywords.search(weights, _NOTES_FOR_A_CLAIM) if weights else []
            for rank, hit in enumerate(hits):
                votes[hit.row] += 1 / (rank + 1)
        rows = sorted(votes, key=lambda row: (-votes[row], row))[: 2 * _NOTES_READ]
        return [entry.path for entry in catalog.entries_by_row(rows).values()]

    def _marking(self, taken: list[Speaker], fresh: list[Claim], versions: dict[str, str]) -> Task:
        """A task that marks all as dealt with. A mark holds once its questions are done too.

        A claim that has left its note loses its mark, so that it is new if it comes back.
        """
        notes = {speaker.key: speaker for speaker in taken}
        marks: dict[str, Any] = {
            key: False
            for key in self._seen
            if (speaker := notes.get(key.rpartition(" ")[0])) and key not in speaker.by_key
        }
        marks |= {claim.key: True for claim in fresh if claim.speaker.kind != "source"}
        return Task("checked", self._base, marks=marks | versions)

    def _tasks(
        self, fresh: list[Claim], paths: Collection[str], versions: dict[str, str], room: int
    ) -> list[Task]:
        """The questions about new claims and their rivals in these notes."""
        if not fresh:
            return []
        speakers = map(self._reader.speaker, filter(self._desk.is_readable, sorted(set(paths))))
        claims = self._without_echoes([c for speaker in speakers for c in speaker.claims])
        likeness = Likeness(self._desk, claims)
        if likeness.failure:
            self._notices.append(f"Claims were paired by their words alone: {likeness.failure}")
        tasks = []
        kept = set(claims)
        for batch in self._batches(likeness, [c for c in fresh if c in kept], room):
            keys = [[claim.speaker.path, claim.key] for claim in batch.claims]
            task = Task("pair", self._base, {"claims": keys})
            for meeting in batch.meetings:
                notes = [meeting.claim.speaker.path]
                if mark := _source_mark(meeting):
                    task.marks[mark] = True
                    notes.append(meeting.rivals[0].speaker.path)
                task.marks[meeting.claim.key] = True
                task.marks |= {path: versions[path] for path in notes if path in versions}
            tasks.append(task)
        return tasks

    def _without_echoes(self, claims: list[Claim]) -> list[Claim]:
        """The claims, but for the facts that a digest made of a page's, which stands for both."""
        on_pages = {claim.wording for claim in claims if claim.speaker.kind == "page"}
        return [
            claim
            for claim in claims
            if claim.speaker.kind != "fact"
            or claim.wording not in on_pages
            or not documents_behind(self._desk, claim.speaker.path)
        ]

    def _batches(self, likeness: Likeness, fresh: Sequence[Claim], room: int) -> list[Batch]:
        """Those of a wide search if that is cheap, as it is in a small base or after an edit."""

        def search(*, is_wide: bool) -> Iterator[Batch]:
            meetings = _meetings(likeness, fresh, is_wide)
            return pack([each for each in meetings if _source_mark(each) not in self._seen], room)

        if sum(claim.speaker.kind != "source" for claim in fresh) <= _WIDE_CLAIMS:
            batches = list(search(is_wide=True))
            if sum(batch.size for batch in batches) <= _WIDE_BYTES:
                return batches
        return list(search(is_wide=False))


def _meetings(likeness: Likeness, fresh: Sequence[Claim], is_wide: bool) -> Iterator[Meeting]:
    """Pages look for their rivals in sources, never the reverse: a book costs what cites it."""
    finder, is_fresh = RivalFinder(likeness), set(fresh)
    sources = {claim.speaker for claim in likeness.claims if claim.speaker.kind == "source"}
    new_sources = sources & {claim.speaker for claim in fresh}
    for claim in likeness.claims:
        if claim in is_fresh and claim.speaker.kind != "source":
            yield from finder.in_notes(claim, is_wide=is_wide)
        among = sources if claim in is_fresh else new_sources
        if among and claim.speaker.kind == "page":
            yield from finder.in_sources(claim, among, is_wide=is_wide)


def _source_mark(meeting: Meeting) -> str:
    """The mark of a claim's meeting with a source's, which a new version of it needn't repeat."""
    if meeting.rivals[0].speaker.kind != "source":
        return ""
    return f"pair {fingerprint(meeting.claim.key)} {fingerprint(meeting.rivals[0].key)}"
