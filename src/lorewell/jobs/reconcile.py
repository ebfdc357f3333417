"""`reconcile`: contradictions between pages, and between facts, are settled."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Literal

from pydantic import Field

from lorewell import clock
from lorewell.facts.judges import comparer_for
from lorewell.facts.matcher import overlap
from lorewell.index.records import Entry
from lorewell.jobs import fact_conflicts, page_edits
from lorewell.jobs.corrections import BLOCK_MARK, correct, current_part
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.job import Answer, Asking, Job
from lorewell.jobs.model_text import MARKER, Line, check_figures, line, quoted
from lorewell.jobs.note_dates import carry_date, dated
from lorewell.jobs.page_edits import link
from lorewell.jobs.question_size import cut, excerpt, numbered, size_of
from lorewell.jobs.runs import Task
from lorewell.models.model import ModelError
from lorewell.notes.claims import normalised
from lorewell.notes.marks import STUB_LINE, cited_name, find_citations
from lorewell.notes.names import fold
from lorewell.notes.note import Note
from lorewell.notes.provenance import is_retracted
from lorewell.notes.sections import sections
from lorewell.notes.sentences import find_sentences
from lorewell.sources.quotations import has_quotation

_NEIGHBOURS = 3
_IN_FOCUS = 30
_MOST_SENTENCES = 300
_PAIRS_JUDGED = 16
_LEAST_OVERLAP = 0.1
_RESTATES = 0.25
_SESSION = "session"
_HOLD_OLD_CLAIMS = ("conflict", "conversation", "trajectory")
_SENTENCES_SCREENED = 3
_SENTENCE_BYTES = 300
_BOILERPLATE = ("The captured text is in", "Description:")
_TABLE = re.compile(r"^\|.*\n\|[ :|-]+\n(?:\|.*\n?)+", re.MULTILINE)


class Finding(Answer):
    topic: Line = Field(min_length=1, max_length=80, description="A few words.")
    first_says: str = Field(min_length=1, description="The exact sentence of the first.")
    second_says: str = Field(min_length=1)
    verdict: Literal["clear_winner", "evolution", "ambiguous"]
    current: Literal["first", "second"] | None = Field(None, description="Unless ambiguous.")
    replacement: str | None = Field(None, description="For clear_winner: the loser's new sentence.")
    reason: Line = Field(min_length=1)


class Findings(Answer):
    findings: list[Finding] = Field(max_length=6)


class Screened(Answer):
    findings: list[int] = Field(description="The numbers of the pairs that disagree.")


class Reconcile(Job):
    name = "reconcile"
    powers = frozenset({"create page", "edit page"})
    answers = {"pair": Findings, "facts": fact_conflicts.Rulings, "sentences": Screened}

    def powers_in(self, base: str, task: Task) -> frozenset[str]:
        return fact_conflicts.POWERS if task.kind == "facts" else self.powers

    def rests_on(self, task: Task, written: Collection[str]) -> set[str]:
        """Nothing for a batch: each pair is checked by itself, so a change spoils no other."""
        return set() if task.kind in ("facts", "sentences") else super().rests_on(task, written)

    def tasks(self) -> Iterator[Task]:
        desk = self.desk_of(self.base)
        facts = desk.find(self["focus"], _IN_FOCUS, ["fact"]) if self["focus"] else None
        yield from fact_conflicts.tasks(desk, self.base, self.seen(self.base), facts, self.room)
        pages = self._in_focus(desk)
        # A new source may outdate pages that haven't changed.
        changed = self.unseen(self.base, pages if self["focus"] else pages + desk.entries("source"))
        for entry in changed:
            yield Task("note", self.base, {"path": entry.path}, {entry.path: ""})
        rows = desk.catalog.rows_labelled("category", [_SESSION])
        versions = desk.catalog.versions()
        if sessions := {entry.path: versions[entry.path] for entry in changed if entry.row in rows}:
            yield Task("sessions", self.base, marks=sessions)

    def _in_focus(self, desk: Desk) -> list[Entry]:
        found = desk.find(self["focus"], _IN_FOCUS) if self["focus"] else None
        return [entry for entry in desk.entries("page") if found is None or entry.path in found]

    ask_facts = staticmethod(fact_conflicts.ask)
    take_facts = staticmethod(fact_conflicts.take)

    def ask_note(self, desk: Desk, task: Task) -> list[Task]:
        """Choose the pairs that a changed note is worth asking about."""
        path, note = task.data["path"], desk.note(task.data["path"])
        if not desk.exists(path) or is_aside(note):
            return []
        query = _query(desk, path)
        found = desk.find(query, _NEIGHBOURS + 3)
        others = [p for p in found if p != path and not is_aside(desk.note(p))][:_NEIGHBOURS]
        if desk.layout.kind_of(path) == "source":
            older = (page for page in others if _is_newer(desk, path, page))
            pairs = [(page, path) for page in older if _bears_on(desk, path, page)]
        else:
            pairs = []
            for other in others:
                pair = min(path, other), max(path, other)
                if _is_session(note) and _is_session(desk.note(other)):
                    self.run.scratch.setdefault("sessions", []).append(pair)
                else:
                    pairs.append(pair)
            sources = desk.find(query, 2, ["source"]) if _cited(desk, note) else []
            pairs += [(path, source) for source in sources if _is_newer(desk, source, path)]
        return [Task("pair", task.base, {"first": a, "second": b}) for a, b in pairs]

    def ask_sessions(self, desk: Desk, task: Task) -> list[Task]:
        """Screen conversations' pages in bulk, by sentence, since any two of them are alike."""
        tasks, used = [], self.room
        for first, second in sorted(set(map(tuple, self.run.scratch.get("sessions", [])))):
            for sentences in _restated(desk, first, second):
                shown = " / ".join(cut(line(each), _SENTENCE_BYTES) for each in sentences)
                if used + size_of(shown) > self.room:
                    tasks.append(Task("sentences", task.base, {"pairs": []}))
                    used = 0
                tasks[-1].data["pairs"].append([first, second, shown])
                used += size_of(shown) + len("100. \n")
        return tasks

    def ask_sentences(self, desk: Desk, task: Task) -> Asking:
        """Show a batch of like sentences, to learn which disagree."""
        pairs = numbered([shown for _, _, shown in task.data["pairs"]])
        return Asking("the pages of conversations", {"pairs": pairs})

    def take_sentences(self, desk: Desk, task: Task, answer: Screened) -> list[Task]:
        """Queue the pages whose sentences were found to disagree."""
        pairs = dict(enumerate(task.data["pairs"], 1))
        if wrong := [number for number in answer.findings if number not in pairs]:
            raise Rejected(f"There is no pair {wrong[0]}.")
        pages = dict.fromkeys(tuple(pairs[number][:2]) for number in answer.findings)
        return [Task("pair", task.base, {"first": a, "second": b}) for a, b in pages]

    def ask_pair(self, desk: Desk, task: Task) -> Asking | None:
        """Show two notes, or one against itself, unless the judge rules out a contradiction."""
        first, second = task.data["first"], task.data["second"]
        key = f"{task.base} {first} {second}"
        is_asked = key in self.run.scratch.get("asked", {})
        if is_asked or not (desk.exists(first) and desk.exists(second)):
            return None
        notes = [current_part(desk.note(path)) for path in (first, second)]
        kind, alike = _pass_of(desk, first, second), _alike_sentences(*notes)
        if kind is None or (kind == "claims" and not _may_disagree(desk, notes, alike)):
            self.run.scratch.setdefault("asked", {})[key] = True
            return None
        material = {"pass": kind}
        shown = [("first", first)] if first == second else [("first", first), ("second", second)]
        for side, (name, path) in enumerate(shown):
            query = " ".join(pair[side] for pair in alike) or notes[1 - side].body
            about = [dated(notes[side]), *_cited(desk, notes[side])[:3]]
            label = ", ".join([f"{name}: {desk.id_of(path)}", *filter(None, about)])
            if first == second:
                label += " (also the second)"
            material[label] = excerpt(notes[side], query, self.room // len(shown) - 200)
        return Asking(" and ".join(dict.fromkeys(map(desk.id_of, (first, second)))), material)

    def take_pair(self, desk: Desk, task: Task, answer: Findings) -> None:
        """Settle each finding by a correction, a timeline or a Conflict page."""
        paths = task.data["first"], task.data["second"]
        for finding in answer.findings:
            claims = [(paths[0], finding.first_says), (paths[1], finding.second_says)]
            for path, quote in claims:
                desk.check_quotation(path, quote)
            if normalised(finding.first_says) == normalised(finding.second_says):
                raise Rejected("The two quotations say the same, so they don't disagree.")
            if finding.verdict == "ambiguous":
                _open_conflict(desk, finding, claims)
                continue
            if finding.current is None:
                raise Rejected("Say which side is `current`, or call it ambiguous.")
            old, new = claims if finding.current == "second" else claims[::-1]
            if desk.layout.kind_of(old[0]) == "source":
                continue  # the page is already right, and a source is never changed
            settle = _rewrite if finding.verdict == "clear_winner" else _add_timeline
            settle(desk, finding, old, new)
        # Settling brings no news to a conversation's record, or to a page at odds with itself.
        no_newer = [p for p in paths if paths[0] == paths[1] or _is_session(desk.note(p))]
        carry_date(desk, "", no_newer)
        self.run.scratch.setdefault("asked", {})[f"{task.base} {paths[0]} {paths[1]}"] = True


def is_aside(note: Note) -> bool:
    """Whether a note is never reconciled: a stub, or one that is meant to hold old claims."""
    return STUB_LINE in note.text or note.get_text("type") in _HOLD_OLD_CLAIMS


def _is_session(note: Note) -> bool:
    """Whether a page records one conversation, and so speaks only of its own day."""
    return note.get_text("category") == _SESSION


def _pass_of(desk: Desk, first: str, second: str) -> str | None:
    if desk.layout.kind_of(second) == "source":
        return "source freshness"
    notes = {path: desk.note(path) for path in (first, second)}
    pairs = ((first, second), (second, first))
    if any(other in map(desk.resolve, notes[path].get_list("supersedes")) for path, other in pairs):
        return None
    kinds = " ".join(f"{n.get_text('type', 'category')} {desk.id_of(p)}" for p, n in notes.items())
    if "decision" in kinds.lower():
        return "decisions"
    is_named = any(fold(desk.title(path)) in fold(notes[other].text) for path, other in pairs)
    return "entities" if is_named and re.search("entit|person|people", kinds.lower()) else "claims"


def _claims(note: Note) -> list[str]:
    """The sentences, and each cell of a table as a sentence."""
    claims = [sentence.plain for sentence in find_sentences(note)]
    for table in _TABLE.finditer(note.body):
        head, _, *rows = (
            [c.strip() for c in row.strip("| ").split("|")] for row in table[0].splitlines()
        )
        for name, *cells in rows:
            claims += [
                f"The {name} of {column} is {cell}."
                for column, cell in zip(head[1:], cells, strict=False)
            ]
    return claims[:_MOST_SENTENCES]


def _alike_sentences(first: Note, second: Note) -> list[tuple[str, str]]:
    ours, theirs = _claims(first), _claims(second)
    scored = {
        (min(a, b), max(a, b)): (-share, a, b)
        for a in ours
        for b in theirs
        if (share := overlap(a, b)) >= _LEAST_OVERLAP and normalised(a) != normalised(b)
    }
    return [(a, b) for _, a, b in sorted(scored.values())[:_PAIRS_JUDGED]]


def _restated(desk: Desk, first: str, second: str) -> list[tuple[str, str]]:
    """The sentences of two pages that are alike enough to give one thing two values."""
    notes = [current_part(desk.note(path)) for path in (first, second)]
    alike = [
        pair
        for pair in _alike_sentences(*notes)
        if overlap(*pair) >= _RESTATES and not any(each.startswith(_BOILERPLATE) for each in pair)
    ]
    return alike[:_SENTENCES_SCREENED] if alike and _may_disagree(desk, notes, alike) else []


def _may_disagree(desk: Desk, notes: list[Note], alike: list[tuple[str, str]]) -> bool:
    """Whether the judge suspects any pair. If it can't read the notes, nothing is ruled out."""
    openings = [note.body[:2000] for note in notes]
    comparer = comparer_for(desk.wiki, *openings, *(text for pair in alike for text in pair))
    if all(map(_claims, notes)) and all(map(comparer.can_judge, openings)):
        with suppress(ModelError):
            return any(comparer.may_contradict(*pair) for pair in alike)
    return True


def _cited(desk: Desk, note: Note) -> list[str]:
    names = [*map(cited_name, note.get_list("sources")), *(c.alias for c in find_citations(note))]
    paths = filter(None, (desk.resolve(f"sources/{name}") for name in dict.fromkeys(names)))
    return [f"{desk.id_of(path)} of {dated(desk.note(path))}" for path in paths]


def _is_newer(desk: Desk, source: str, page: str) -> bool:
    """Whether the page rests on other sources, none of them later than this one."""
    cited = [each.rpartition(" of ") for each in _cited(desk, desk.note(page))]
    note = desk.note(source)
    own = "" if is_retracted(note) else dated(note)
    is_later = all(name != desk.id_of(source) and "" < day <= own for name, _, day in cited)
    return bool(cited) and is_later and not is_aside(note)


def _query(desk: Desk, path: str) -> str:
    note = desk.note(path)
    return f"{desk.title(path)} {note.topic} {note.body[:1500]}"


def _bears_on(desk: Desk, source: str, page: str) -> bool:
    """Whether a page is near a source both ways. Every source has nearest pages, however far."""
    note = desk.note(page)
    if source in desk.find(_query(desk, page), _NEIGHBOURS + len(_cited(desk, note)), ["source"]):
        return True
    return any(overlap(*pair) >= _RESTATES for pair in _alike_sentences(note, desk.note(source)))


def _rewrite(desk: Desk, finding: Finding, old: tuple[str, str], new: tuple[str, str]) -> None:
    (path, quote), (winner, evidence) = old, new
    quote = BLOCK_MARK.sub("", quote)
    replacement = BLOCK_MARK.sub("", line(MARKER.sub("", finding.replacement or "")))
    if not replacement or normalised(replacement) == normalised(MARKER.sub("", quote)):
        raise Rejected("A clear winner needs a `replacement`: the outdated sentence, corrected.")
    check_figures(replacement, f"{quote} {desk.note(winner).body}")
    is_source = desk.layout.kind_of(winner) == "source"
    label = page_edits.cite(desk, path, winner, evidence) if is_source else ""
    cited = re.sub(r"\s*\|?\Z", lambda edge: label + edge[0], replacement, count=1)
    why = finding.reason if winner == path else f"{finding.reason} See {link(desk, winner)}."
    correct(desk, path, quote, cited, clock.today().isoformat(), why)
    desk.actions.append(f"Correct {desk.id_of(path)}: {line(quote)!r} → {replacement!r}")


def _add_timeline(desk: Desk, finding: Finding, old: tuple[str, str], new: tuple[str, str]) -> None:
    path = old[0]
    known = "\n".join(
        desk.note(path).text[s.heading.start : s.end]
        for s in sections(desk.note(path))
        if s.heading.text == "Timeline"
    )
    if has_quotation(known, _entry(new[1])):
        return
    there = f" ({link(desk, new[0])})" if new[0] != path else ""
    entries = [] if has_quotation(known, _entry(old[1])) else [f"- Earlier: {_entry(old[1])}"]
    entries.append(f"- Later{there}: {_entry(new[1])} {finding.reason}")
    page_edits.add_text(desk, path, "\n".join(entries), "Timeline")
    desk.actions.append(f"Add a timeline of {finding.topic} to {desk.id_of(path)}")


def _entry(quote: str) -> str:
    return quoted(MARKER.sub("", BLOCK_MARK.sub("", quote)))


def _open_conflict(desk: Desk, finding: Finding, claims: list[tuple[str, str]]) -> None:
    quotes = [_entry(quote) for _, quote in claims]
    rows = desk.catalog.rows_labelled("type", ["conflict"])
    known = [entry.path for entry in desk.catalog.entries_by_row(rows).values()] + desk.made("page")
    if any(all(has_quotation(desk.note(p).body, quote) for quote in quotes) for p in known):
        return
    sides = [
        f'- {link(desk, path)} says: "{q}"' for (path, _), q in zip(claims, quotes, strict=True)
    ]
    body = "\n\n".join(["## Positions", "\n".join(sides), "## Why it is open", finding.reason])
    sources = list(dict.fromkeys(desk.id_of(path) for path, _ in claims))
    meta = {"type": "conflict", "status": "open", "sources": sources}
    page_edits.create_page(desk, "", f"Conflict — {finding.topic}", meta, body)
