"""`digest`: what is pending in sources becomes a summary page, other pages, and facts."""

import json
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import cache, partial

from lorewell.capture.coverage import Change, Coverage, version_of
from lorewell.capture.source_list import list_sources
from lorewell.errors import InvalidInput
from lorewell.jobs import page_edits, rules
from lorewell.jobs.bearing import pages_bearing_on
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.digest_answers import (
    Digested,
    DigestedChanges,
    DigestedOpening,
    DigestedPart,
    borne_out,
)
from lorewell.jobs.digest_parts import (
    Selection,
    context_room,
    outline_of,
    questions_on,
    show_outline,
)
from lorewell.jobs.instructions import compose
from lorewell.jobs.job import Answer, Asking, Job, schema_of
from lorewell.jobs.note_dates import carry_date, day_of
from lorewell.jobs.question_size import cut, numbered, scale_of, size_of
from lorewell.jobs.runs import Estimate, Task
from lorewell.jobs.source_changes import (
    claims_at_stake,
    clear_stale_markers,
    describe,
    show_changes,
)
from lorewell.jobs.write_up import WriteUp, coverage_at, summary_page
from lorewell.notes.provenance import retraction_of
from lorewell.notes.spans import Span, shared, without
from lorewell.plurals import plural
from lorewell.sources.contents import Contents
from lorewell.store.files import blob_hash
from lorewell.token_counts import BYTES_PER_TOKEN, estimate_tokens

_READ_TO_ANSWERED = 4
_SHORTEST_ANSWER_TOKENS = 100
_SECTIONS = {"part": "", "opening": "outline", "changes": "changes"}  # of the instructions


class Digest(Job):
    name = "digest"
    powers = frozenset({"create page", "edit page", "create fact", "edit fact"})
    answers = {"part": DigestedPart, "opening": DigestedOpening, "changes": DigestedChanges}
    can_restage = True

    def powers_in(self, base: str, task: Task) -> frozenset[str]:
        return self.powers | {"delete fact"} if task.kind == "changes" else self.powers

    def answer_to(self, task: Task) -> type[Answer]:
        return Digested if task.data.get("is_whole") else super().answer_to(task)

    def rests_on(self, task: Task, written: Collection[str]) -> set[str]:
        """Only the source, since pages and facts are extended as they are by then."""
        return {task.data["source"]}

    def check_restageable(self, desk: Desk, task: Task, changed: dict[str, bytes | None]) -> None:
        """An answer gives way if a page of it has gone, or if somebody else wrote the summary."""
        own = (task.data.get("page"), summary_page(desk, task.data["source"]))
        for path, old in changed.items():
            is_gone = old and not desk.exists(path) and desk.layout.kind_of(path) == "page"
            if is_gone or (path in own and not self._only_digests_changed(desk, path)):
                raise Rejected(f"{desk.id_of(path)} has changed since.")
        coverage, spans = self._coverage(desk, task), _spans_of(task)
        if not task.data.get("is_again") and spans and not without(spans, coverage.read):
            raise Rejected("another run has digested it since.")

    def tasks(self) -> list[Task]:
        desk = self.desk_of(self.base)
        sections = [self["sections"]] if isinstance(self["sections"], str) else self["sections"]
        selection = Selection(self["focus"] or "", sections, str(self["pages"] or ""))
        named = self["source"] and desk.wiki.locate_source(self["source"])
        if not named and (selection.sections or selection.pages):
            raise InvalidInput("Sections and pages are those of one source.", "Name the source.")
        if named and (retraction := retraction_of(desk.id_of(named), desk.note(named))):
            raise InvalidInput(
                f"Nothing is written up from {desk.id_of(named)}, which was {retraction.event}",
                "Reinstate it first, if it is sound after all.",
            )
        stale = {entry.id for entry in desk.catalog.entries_labelled("mark", ["stale"])}
        paths = [
            desk.wiki.locate(source.id)
            for source in list_sources(desk.wiki, pending=False, type=None)
            if source.type != "trajectory" and not source.retraction
            if named or selection or source.pending or stale & {*source.written_up_in}
        ]
        paths = [path for path in paths if path == named or not named]
        tasks = [task for path in paths for task in self._tasks_on(desk, path, selection)]
        questions = [task for task in tasks if task.kind != "unmark"]
        if selection and not questions:
            if not any(selection.spans_in(desk.note(path)) for path in paths):
                raise InvalidInput(
                    f"No passage uses the words {selection.focus[:80]!r}.",
                    "Try the source's own words, or give a section or pages.",
                )
            self.run.notes.append("All of that has been digested; `--again` reads it afresh.")
        self.run.scratch["head"] = desk.wiki.store.history.head
        self.run.estimate = self._estimate(desk, questions)
        return tasks

    def ask_part(self, desk: Desk, task: Task) -> Asking | None:
        """Show one part of a source, with its place and the pages that bear on its claims."""
        coverage, source = self._coverage(desk, task), task.data["source"]
        body, contents = coverage.body, Contents(desk.note(source))
        if task.kind == "part" and task.data.get("follows_outline"):
            task.data["spans"] = without(task.data["spans"], coverage.passed)
        spans = _spans_of(task)
        text = "\n\n[…]\n\n".join(filter(None, (body[a:b].strip() for a, b in spans)))
        if not text:
            return None
        whole, name = (spans[0][0], spans[-1][1]), desk.id_of(source)
        reached = whole[0] * 100 // len(body)
        share = f", from {reached}% in" if reached else ", its first part"
        about = name if task.data.get("is_whole") else name + share
        material = {f"source {about}": text}
        place = [contents.pages_at(whole), cut(contents.headings_at(whole[0]), 200)]
        if about != name and any(place):
            material["where it stands"] = "; it starts under ".join(filter(None, place))
        if task.kind == "opening":
            material["outline"] = show_outline(contents, body, self.room)
        task.data["page"] = summary_page(desk, source)
        material |= pages_bearing_on(desk, text, task.data["page"], context_room(self.room))
        task.data["shown"] = rules.checkable(" ".join(material.values()))
        return Asking(about, material, _SECTIONS[task.kind], "part")

    ask_opening = ask_part

    def ask_changes(self, desk: Desk, task: Task) -> Asking | None:
        """Show what a new version has changed, with the claims that rest on the old one."""
        coverage, source = self._coverage(desk, task), task.data["source"]
        changes, name = list(_changes_of(task, coverage)), desk.id_of(source)
        shown = show_changes(Contents(desk.note(source)), coverage.body, changes)
        pages_room = context_room(self.room) // 2
        left = max(self.room - size_of(shown) - pages_room, self.room // 4)
        task.data["page"] = summary_page(desk, source)
        claims = claims_at_stake(desk, source, task.data["page"], changes, left)
        task.data["claims"] = [[claim.text, claim.paths] for claim in claims]
        listed = numbered([describe(desk, claim) for claim in claims])
        added = "\n\n".join(coverage.body[slice(*change.new)] for change in changes)
        material = {
            f"source {name}, what its new version changes": shown,
            "claims made from the old version": listed or "(none)",
            **pages_bearing_on(desk, added, task.data["page"], pages_room),
        }
        task.data["shown"] = rules.checkable(" ".join(material.values()))
        return Asking(f"the changes in {name}", material, _SECTIONS[task.kind], "part")

    def take_part(self, desk: Desk, task: Task, answer: Digested) -> None:
        """Write up what the answer says, and record that this much has been read."""
        coverage, source = self._coverage(desk, task), task.data["source"]
        shown, is_large = task.data.get("shown", ""), scale_of(self.room) > 1
        answer, slips = borne_out(desk, source, answer, shown, is_large=is_large)
        desk.notices += [f"A claim was left out: {reason}" for reason in slips]
        write_up = WriteUp(desk, source, self._power_check(desk, task))
        if isinstance(answer, DigestedChanges):
            _correct(write_up, task, answer)
        heading = "Changes" if task.kind == "changes" else page_edits.OPENING
        write_up.summarise(answer.summary, answer.points, heading)
        for subject in answer.subjects:
            write_up.file(subject)
        for contradiction in answer.contradictions:
            write_up.flag(contradiction)
        write_up.report_facts()
        if task.data.get("starts_afresh") and coverage.is_presumed:
            coverage = Coverage(coverage.body)
        read = [*coverage.read, *_spans_of(task), *task.data.get("answered", ())]
        coverage = replace(coverage, read=read)
        if isinstance(answer, DigestedOpening):
            coverage = self._passing_over(desk, task, coverage, answer.pass_over)
        write_up.keep(coverage.record((v, old) for v, old, _ in task.data.get("changes", ())))
        if task.data.get("ends_changes"):
            self.ask_unmark(desk, task)
        if desk.note(source).get_text("type") == "conversation":
            carry_date(desk, day_of(desk.note(source)))

    take_opening = take_changes = take_part

    def ask_unmark(self, desk: Desk, task: Task) -> None:
        """Take the stale markers off what still holds, once no change is left to be shown."""
        source = task.data["source"]
        if self._coverage(desk, task).changes:
            return
        page, name = summary_page(desk, source), desk.id_of(source)
        cleared, left = clear_stale_markers(desk, source, page, self._power_check(desk, task))
        if cleared:
            desk.actions.append(f"Unmark {plural(cleared, 'note')} that {name} still bears out")
        if left:
            notes = f"{plural(left, 'note')} on {name}"
            desk.notices.append(f"{notes} stayed stale. `wrap-up --fix --llm` checks such pages.")

    def _power_check(self, desk: Desk, task: Task) -> Callable[[], None]:
        return partial(rules.check_powers, desk, self.powers_in(task.base, task), self.override)

    def _tasks_on(self, desk: Desk, path: str, selection: Selection) -> list[Task]:
        coverage = coverage_at(desk, path)
        # To name a source that no digest has read is to ask for it, whoever has cited it.
        is_wanted = bool(self["source"]) and coverage.is_presumed and not coverage.is_pending
        is_again = is_wanted or bool(self["again"] and (self["source"] or not coverage.changes))
        has_digest = bool(coverage.read) and not coverage.is_presumed
        if is_again:
            removals = [replace(c, new=(c.new[0], c.new[0])) for c in coverage.changes if c.removed]
            coverage = Coverage(coverage.body, changes=removals)
        common = {"source": path, "text": version_of(coverage.body), "is_again": is_again}
        common["starts_afresh"] = is_wanted and not selection
        tasks = []
        for kind, data in questions_on(desk.note(path), coverage, selection, self.room):
            tasks.append(Task(kind, self.base, common | data))
            common["follows_outline"] = common.get("follows_outline") or kind == "opening"
        if len(tasks) == 1 and tasks[0].data.get("spans") == [(0, len(coverage.body))]:
            tasks[0].data["is_whole"] = True
        if on_changes := [task for task in tasks if task.kind == "changes"]:
            on_changes[-1].data["ends_changes"] = True
        elif tasks and is_again:
            tasks[-1].data["ends_changes"] = True
        elif has_digest:  # a new version may have left alone all that was read
            tasks.insert(0, Task("unmark", self.base, common))
        return tasks

    def _coverage(self, desk: Desk, task: Task) -> Coverage:
        """The coverage of a task's source. Raises `Rejected` if its text is another by now."""
        source = task.data["source"]
        if "span" in task.data:
            _bring_up_to_date(desk, task, self.run.done_marks.get(task.base, {}))
        if version_of(desk.note(source).body) != task.data["text"]:
            raise Rejected(f"{desk.id_of(source)} changed during the run. Digest it again.")
        return coverage_at(desk, source)

    def _passing_over(
        self, desk: Desk, task: Task, coverage: Coverage, numbers: list[int]
    ) -> Coverage:
        outline = outline_of(Contents(desk.note(task.data["source"])), self.room)
        if wrong := [number for number in numbers if not 1 <= number <= len(outline)]:
            raise Rejected(f"The outline has no entry {wrong[0]}; it has 1 to {len(outline)}.")
        entries = [outline[number - 1] for number in sorted(set(numbers))]
        if entries:
            desk.actions.append(f"Pass over {cut('; '.join(e.title for e in entries), 300)}")
        spans = [(entry.start, entry.end) for entry in entries]
        if task.data["is_again"]:
            spans = without(spans, _spans_of(task))
            return replace(coverage, read=without(coverage.read, spans), passed=spans)
        return replace(coverage, passed=coverage.passed + spans)

    def _only_digests_changed(self, desk: Desk, path: str) -> bool:
        """Whether all that has happened to a file since the run began is the work of digests."""
        history = desk.wiki.store.history
        stored = desk.wiki.folder.read(path)
        if (blob_hash(stored) if stored else None) != history.version(history.head, path):
            return False
        undone = history.undone()
        return all(
            commit.intent.operation in (self.name, "undo") or commit.op in undone
            for commit in history.since(self.run.scratch.get("head"))
            if history.version(commit.op, path) != history.version(commit.parent, path)
        )

    def _estimate(self, desk: Desk, tasks: list[Task]) -> Estimate:
        """The cost if nothing is passed over, and each question fills its room for pages."""
        read, answered, bodies = 0, 0, cache(lambda path: desk.note(path).body)
        for task in tasks:
            body = bodies(task.data["source"])
            size = sum(size_of(body[start:end]) for start, end in _spans_of(task))
            size += sum(old[1] - old[0] for _, old, _ in task.data.get("changes", ()))
            frame = compose(self.name, "part", {}, self.override, _SECTIONS[task.kind])
            read += estimate_tokens(frame + json.dumps(schema_of(self.shape_of(task))))
            read += (size + min(context_room(self.room), 2 * size)) // BYTES_PER_TOKEN
            answered += _SHORTEST_ANSWER_TOKENS + size // BYTES_PER_TOKEN // _READ_TO_ANSWERED
        return Estimate(len(tasks), round(read, -2), round(answered, -2))


def _spans_of(task: Task) -> list[Span]:
    """The stretches of today's text that a task shows."""
    spans = task.data.get("spans") or [new for _, _, new in task.data.get("changes", ())]
    return [(start, end) for start, end in spans if start < end]


def _changes_of(task: Task, coverage: Coverage) -> Iterator[Change]:
    """A task's changes, with the removed text, which is kept in history and not in the run."""
    for version, (start, end), (first, last) in task.data["changes"]:
        removed = "".join(
            change.removed[a - change.old[0] : b - change.old[0]]
            for change in coverage.changes
            if change.version == version
            for a, b in shared([change.old], [(start, end)])
        )
        yield Change(version, (start, end), removed, (first, last))


def _correct(write_up: WriteUp, task: Task, answer: DigestedChanges) -> None:
    claims = task.data["claims"]
    for correction in answer.corrections:
        if not 1 <= correction.claim <= len(claims):
            raise Rejected(f"There is no claim {correction.claim} to correct.")
        old, paths = claims[correction.claim - 1]
        write_up.correct(old, paths, correction)


def _bring_up_to_date(desk: Desk, task: Task, marks: dict[str, Span]) -> None:
    """Convert a task of a run that the first release started, which counted from the file's top."""
    source = task.data["source"]
    note, (start, end) = desk.note(source), task.data.pop("span")
    is_same = blob_hash(desk.transaction.read(source) or b"") == task.data["version"]
    task.data["text"] = version_of(note.body) if is_same else ""
    task.data["spans"] = [(start - note.body_start, end - note.body_start)]
    done = (span for key, span in marks.items() if key.startswith(f"{source}@"))
    task.data["answered"] = [(a - note.body_start, b - note.body_start) for a, b in done]
