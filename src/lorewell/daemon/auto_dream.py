"""autoDream: orient, gather, consolidate, prune and finalise MEMORY.md, with no model."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta
from functools import partial
from itertools import combinations

from lorewell import clock
from lorewell.base.opened import wiki_of
from lorewell.daemon import memory
from lorewell.daemon.memory import FACTS, FILE, FOLLOW_UPS, OBSERVATIONS, Item, items, with_items
from lorewell.daemon.places import Places
from lorewell.daemon.relative_dates import with_absolute_dates
from lorewell.daemon.todos import names_place
from lorewell.facts.judges import plain_comparer
from lorewell.facts.matcher import overlap
from lorewell.notes import splice
from lorewell.notes.claims import normalised
from lorewell.notes.dates import parse_date
from lorewell.notes.note import Note
from lorewell.store.ops import Intent
from lorewell.store.runs import new_run
from lorewell.store.transaction import Transaction
from lorewell.workspace.workspace import Workspace

MOST_LINES, MOST_BYTES = 200, 25 * 1024
_HEADINGS = (FOLLOW_UPS, FACTS, OBSERVATIONS)
_DAYS_READ = 7
_MOST_TODO_FACTS = 30
_RECURRING = 3
_TAGGED = re.compile(r"\[(NEW TODO|RESOLVED|WARN)\] *(.*)")
_PLACE = re.compile(r"(.+?):(\d+)(?: [—-] (.*))?$")
_OPEN = "Open in "
_TOO_LARGE = "MEMORY.md is over its size with no observation left to archive."
_DATED = re.compile(r"^\[?\d{4}-\d\d-\d\d\]?:? +")


@dataclass(frozen=True)
class Consolidated:
    """The result of autoDream. `ops` has the op of each phase that changed something."""

    run: str
    lines: int
    ops: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def consolidate(workspace: Workspace, places: Places) -> Consolidated:
    """Run autoDream, with one op for each phase that changes MEMORY.md."""
    with places.locked("dream"):
        dream = _Dream(workspace, places)
        run, ops = new_run("autodream"), {}
        phases = {"gather": dream.gather, "consolidate": dream.consolidate, "prune": dream.prune}
        for name, phase in phases.items():
            if op := memory.change_memory(workspace, places, Intent("autodream", name, run), phase):
                ops[name] = op
        lines = len(memory.read_memory(places).line_starts)
        with places.editing("gathered", {}) as gathered:
            gathered.clear()
            gathered.update({day: len(logged) for day, logged in dream.logs.items()})
        with places.editing("state", {}) as state:
            state |= {"lastDream": clock.timestamp(), "dreamTick": state.get("tick") or 0}
        places.log(f"autoDream complete. Memory: {lines} lines.")
        return Consolidated(run, lines, ops, dream.notices)


class _Dream:
    def __init__(self, workspace: Workspace, places: Places):
        """Orient: learn when each line was written, before any op makes it all look new."""
        self.notices: list[str] = []
        self._workspace, self._places = workspace, places
        self._written: dict[str, datetime] = {}
        first = (clock.today() - timedelta(_DAYS_READ)).isoformat()
        self.logs = {day: lines for day, lines in places.logged(_DAYS_READ).items() if day > first}
        file = places.memory / FILE
        if file.is_file():
            saved = datetime.fromtimestamp(file.stat().st_mtime, UTC)
            for line in workspace.open(places.memory).blame(FILE[:-3]):
                when = datetime.fromisoformat(line.time) if line.time else saved
                self._written[line.text] = min(when, saved, clock.now())

    def gather(self, note: Note, transaction: Transaction) -> Note:
        """Take the new and resolved TODOs, and recurring warnings, from the last week's logs."""
        done = self._places.read("gathered", {})
        warnings: Counter[str] = Counter()
        for day, lines in self.logs.items():
            for number, line in enumerate(lines):
                tagged = _TAGGED.search(line)
                if tagged and tagged[1] == "WARN":
                    warnings[tagged[2].partition(":")[0]] += 1
                elif tagged and number >= done.get(day, 0) and (place := _PLACE.match(tagged[2])):
                    take = _with_todo if tagged[1] == "NEW TODO" else _with_resolved
                    note = take(note, day, *place.groups(""))
        known = " ".join(item.text for item in items(note, OBSERVATIONS))
        recurring = (f"Recurring: {what}" for what, n in warnings.items() if n >= _RECURRING)
        return _with_observations(note, [text for text in recurring if text not in known])

    def consolidate(self, note: Note, transaction: Transaction) -> Note:
        """Make dates absolute, move finished tasks, and drop repeats and contradicted facts."""
        every = [item for heading in _HEADINGS for item in items(note, heading)]
        edits = []
        for item in sorted(every, key=lambda item: item.start):
            if not item.text.startswith(_OPEN):
                when = self._when(note, item)
                dated = with_absolute_dates(note.text[item.start : item.end], when.date())
                edits.append((item.start, item.end, dated))
                self._written.setdefault(dated.splitlines()[0], when)
        note = splice.replace_spans(note, edits)
        finished = [i for i in items(note, FOLLOW_UPS) if i.box and not i.open_boxes]
        note = memory.without(note, finished)
        note = _with_observations(note, [f"Done: {item.written}" for item in finished])
        for heading in _HEADINGS:
            note = memory.without(note, _repeats(items(note, heading)))
        return self._without_contradictions(note, transaction)

    def prune(self, note: Note, transaction: Transaction) -> Note:
        """Archive the oldest observations, a fifth at a time, until the file is small enough."""
        while len(note.line_starts) > MOST_LINES or len(note.shown.encode()) > MOST_BYTES:
            observations = items(note, OBSERVATIONS)
            if not observations:
                self.notices.append(_TOO_LARGE)
                break
            observations.sort(key=partial(self._when, note))
            oldest = observations[: math.ceil(len(observations) / 5)]
            _archive(transaction, OBSERVATIONS, [item.written for item in oldest])
            note = memory.without(note, oldest)
        return note

    def _without_contradictions(self, note: Note, transaction: Transaction) -> Note:
        """Archive the older of two contradicting facts. A verified one beats a newer guess."""
        comparer = plain_comparer(wiki_of(self._workspace.open(self._places.memory)))
        facts = [item for item in items(note, FACTS) if not item.text.startswith(_OPEN)]
        facts.sort(key=lambda item: (item.is_verified, self._when(note, item), item.start))
        losers: dict[Item, Item] = {}
        for weaker, stronger in combinations(facts, 2):
            old, new = (_DATED.sub("", item.text) for item in (weaker, stronger))
            if overlap(old, new) > 0.3 and comparer.compare(new, old).relation == "contradicts":
                losers[weaker] = stronger
        lines = [f"{lost.written} (gave way to: {won.text})" for lost, won in losers.items()]
        _archive(transaction, "Contradicted facts", lines)
        return memory.without(note, losers)

    def _when(self, note: Note, item: Item) -> datetime:
        """The date that the item opens with, or else when its line was written."""
        if (dated := _DATED.match(item.text)) and (day := parse_date(dated[0].strip("[]: "))):
            return datetime.combine(day, time(), UTC)
        return self._written.get(note.shown[item.start : item.end].splitlines()[0], clock.now())


def _with_observations(note: Note, texts: list[str]) -> Note:
    return with_items(note, OBSERVATIONS, [f"{clock.today()}: {text}" for text in texts])


def _with_todo(note: Note, day: str, file: str, line: str, text: str) -> Note:
    known = [item.text for item in items(note, FACTS) if item.text.startswith(_OPEN)]
    fact = f"{_OPEN}{file}: {text}".replace("<!--", "&lt;!--")
    if fact in known or len(known) >= _MOST_TODO_FACTS:  # `daemon todo` has them all
        return note
    return with_items(note, FACTS, [memory.stamped(fact, "tool_result", f"line {line}", day)])


def _with_resolved(note: Note, day: str, file: str, line: str, text: str) -> Note:
    """Turn a resolved TODO's fact, and the follow-ups that name it, into observations."""
    gist = normalised(re.sub(r"^\w+\W*", "", text))
    tasks = [
        item
        for item in items(note, FOLLOW_UPS)
        if len(item.open_boxes) < 2
        if names_place(item.text, file, line) or (len(gist) > 8 and gist in normalised(item.text))
    ]
    facts = [item for item in items(note, FACTS) if item.text == f"{_OPEN}{file}: {text}"]
    moved = [f"{day}: Done: {item.written}" for item in tasks]
    said = f"{day}: Resolved in {file}: {text}".replace("<!--", "&lt;!--")
    return with_items(memory.without(note, tasks + facts), OBSERVATIONS, moved or [said])


def _repeats(every: list[Item]) -> list[Item]:
    """The items that repeat another. An open one stays, or a verified one, or else the first."""
    kept: dict[str, Item] = {}
    for item in sorted(every, key=lambda item: (not item.open_boxes, not item.is_verified)):
        kept.setdefault(normalised(item.text), item)
    return [item for item in every if kept[normalised(item.text)] != item]


def _archive(transaction: Transaction, heading: str, lines: list[str]) -> None:
    if lines:
        path = f"archive-{clock.today()}.md"
        note = Note.from_bytes(transaction.read(path) or f"# Archive of {clock.today()}\n".encode())
        transaction.write(path, note.form.encode_or_widen(with_items(note, heading, lines).text))
