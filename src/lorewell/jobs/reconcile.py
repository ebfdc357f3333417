"""`reconcile`: contradictions between claims, and between facts, are settled."""

from collections.abc import Collection, Iterator
from itertools import chain

from lorewell.index.records import Entry
from lorewell.jobs import fact_conflicts
from lorewell.jobs.base_claims import Claim, ClaimReader
from lorewell.jobs.claim_batches import written_out
from lorewell.jobs.claim_search import ClaimSearch
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.findings import Findings, settle, sides_of
from lorewell.jobs.job import Answer, Asking, Job
from lorewell.jobs.note_dates import carry_date
from lorewell.jobs.runs import Task
from lorewell.plurals import plural

_IN_FOCUS = 30
_NOTES_NAMED = 2


class Screened(Answer):
    findings: list[int]


class Reconcile(Job):
    name = "reconcile"
    powers = frozenset({"create page", "edit page"})
    answers = {"pair": Findings, "facts": fact_conflicts.Rulings, "sentences": Screened}

    def powers_in(self, base: str, task: Task) -> frozenset[str]:
        return fact_conflicts.POWERS if task.kind == "facts" else self.powers

    def rests_on(self, task: Task, written: Collection[str]) -> set[str]:
        """Little for a batch: each finding is checked by itself, so a change spoils no other."""
        if task.kind == "pair":
            return set(written)
        return set() if task.kind == "facts" else super().rests_on(task, written)

    def tasks(self) -> Iterator[Task]:
        desk = self.desk_of(self.base)
        facts = desk.find(self["focus"], _IN_FOCUS, ["fact"]) if self["focus"] else None
        yield from fact_conflicts.tasks(desk, self.base, self.seen(self.base), facts, self.room)
        notes = self._in_focus(desk)
        notes += [entry for entry in desk.entries("fact") if facts is None or entry.path in facts]
        if not self["focus"]:  # a new source may outdate pages that haven't changed
            notes += desk.entries("source")
        versions = desk.catalog.versions()
        changed = {entry.path: versions[entry.path] for entry in self.unseen(self.base, notes)}
        yield from self._search(desk, self.base).in_base(changed, self.room)

    def _in_focus(self, desk: Desk) -> list[Entry]:
        found = desk.find(self["focus"], _IN_FOCUS) if self["focus"] else None
        return [entry for entry in desk.entries("page") if found is None or entry.path in found]

    def _search(self, desk: Desk, base: str) -> ClaimSearch:
        return ClaimSearch(desk, base, self.seen(base), self.run.notes)

    ask_facts = staticmethod(fact_conflicts.ask)
    take_facts = staticmethod(fact_conflicts.take)

    def ask_checked(self, desk: Desk, task: Task) -> None:
        """Ask nothing. The task only carries marks."""

    def ask_pair(self, desk: Desk, task: Task) -> Asking | list[Task] | None:
        """Show those of a batch's claims that still stand."""
        if "claims" not in task.data:
            return self._search(desk, task.base).among(set(task.data.values()), self.room)
        claims = _claims_of(desk, task)
        if len({claim.wording for claim in claims}) < 2:
            _unmark_gone(desk, task)
            return None
        speakers = list(dict.fromkeys(claim.speaker for claim in claims))
        about = " and ".join(speaker.id for speaker in speakers)
        if len(speakers) > _NOTES_NAMED:
            about = f"claims of {speakers[0].id} and {plural(len(speakers) - 1, 'other note')}"
        has_talks = "sentences" in self.answers and any(each.is_session for each in speakers)
        also = "sentences" if has_talks else ""
        return Asking(about, {"claims": written_out(claims)}, also)

    def take_pair(self, desk: Desk, task: Task, answer: Findings) -> list[Task]:
        """Settle each finding. Other notes that repeat an outdated claim are asked about next."""
        if not answer.findings:
            return []
        shown = _claims_of(desk, task)
        found = [(each, *sides) for each in answer.findings if (sides := sides_of(each, shown))]
        again = [settle(desk, *each) for each in found]
        # Settling brings no news to a conversation's record, or to a page at odds with itself.
        no_newer = [first.path for _, first, second in found if first.path == second.path]
        carry_date(desk, "", no_newer + [c.speaker.path for c in shown if c.speaker.is_session])
        _unmark_gone(desk, task)
        claims = [[claim.speaker.path, claim.key] for claim in dict.fromkeys(chain(*again))]
        return [Task("pair", task.base, {"claims": claims})] if claims else []

    def ask_note(self, desk: Desk, task: Task) -> None:
        """Leave a task of a run that an earlier version saved to the next run."""
        raise Rejected("An earlier version of Lorewell queued this. Run the job again.")

    ask_sessions = ask_sentences = ask_note

    def take_sentences(self, desk: Desk, task: Task, answer: Screened) -> list[Task]:
        """Take the pairs to look into, in answer to a question that an earlier version left."""
        pairs = (pair for n, pair in enumerate(task.data["pairs"], 1) if n in answer.findings)
        return [Task("pair", task.base, {"first": a, "second": b}) for a, b, _ in pairs]


def _claims_of(desk: Desk, task: Task) -> list[Claim]:
    """A task's claims that still stand. One that an earlier version saved names two whole notes."""
    reader = ClaimReader(desk)
    if "claims" not in task.data:
        speakers = map(reader.speaker, dict.fromkeys(task.data.values()))
        return [claim for speaker in speakers for claim in speaker.claims]
    claims = (reader.speaker(path).by_key.get(key) for path, key in task.data["claims"])
    return list(filter(None, claims))


def _unmark_gone(desk: Desk, task: Task) -> None:
    """Leave no mark on a claim that was corrected, so that it is new if somebody puts it back."""
    standing = {claim.key for claim in _claims_of(desk, task)}
    task.marks |= {key: False for _, key in task.data.get("claims", []) if key not in standing}
