"""`wrap-up --llm`: the lint findings that have no single mechanical answer. Orphans stay."""

import re
from collections.abc import Iterator

from pydantic import Field

from lorewell.capture.source_list import list_sources
from lorewell.index.resolver import Route
from lorewell.jobs import page_edits
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.digest_answers import Claim
from lorewell.jobs.job import Answer, Asking, Job
from lorewell.jobs.model_text import MARKER, Line, check_figures
from lorewell.jobs.question_size import cut, excerpt, parts_of, size_of
from lorewell.jobs.rules import check_grounded
from lorewell.jobs.runs import Task
from lorewell.jobs.source_changes import show_changes
from lorewell.jobs.write_up import coverage_at
from lorewell.notes import splice
from lorewell.notes.blocks import Blocks
from lorewell.notes.links import find_links, prose_of
from lorewell.notes.marks import STALE_LINE, find_citations
from lorewell.notes.note import Note
from lorewell.notes.retargeting import retargeted
from lorewell.plurals import plural
from lorewell.sources.contents import Contents
from lorewell.sources.quotations import Checker
from lorewell.store.layout import alias_of
from lorewell.upkeep.lint import lint

_KINDS = {
    "broken_link": "link",
    "ambiguous_link": "link",
    "missing_field": "field",
    "stale": "refresh",
    "unsupported_claim": "refresh",
}
# These say where a page came from or that somebody checked it, which no model can know.
_NEVER_DERIVED = ("sources", "verified", "created", "updated")


class Target(Answer):
    page: str | None


class Value(Answer):
    value: Line | list[Line] | None


class Replacement(Answer):
    old: str = Field(min_length=1, description="Exact text of the page.")
    new: str


class Refreshed(Answer):
    edits: list[Replacement] = Field(max_length=20)
    can_tell: bool = Field(description="False if the source's text given here is not enough.")
    additions: list[Claim] = Field([], max_length=8)


class WrapUp(Job):
    name = "wrap-up"
    powers = frozenset({"edit page"})
    answers = {"link": Target, "field": Value, "refresh": Refreshed}

    def tasks(self) -> Iterator[Task]:
        desk, seen, asked = self.desk_of(self.base), self.seen(self.base), set()
        for finding in lint(desk.wiki):
            kind, path = _KINDS.get(finding.kind), desk.layout.path_of(finding.page)
            key = f"{kind} {path} {finding.target}"
            if not kind or key in asked or desk.layout.kind_of(path) != "page":
                continue
            asked.add(key)
            source = desk.resolve(finding.target) if kind == "refresh" else None
            source_version = desk.catalog.file(source)[1] if source else None
            version = f"{desk.catalog.file(path)[1]} {source_version}"
            if seen.get(key) != version:
                data = {"path": path, "target": finding.target}
                yield Task(kind, self.base, data, {key: version})

    def closing_task(self) -> Task | None:
        return Task("pending", self.base)

    def ask_pending(self, desk: Desk, task: Task) -> None:
        """Name the sources whose changes are still to be digested, which no marker shows by now."""
        for source in list_sources(desk.wiki, pending=True, type=None):
            if source.changes:
                desk.notices.append(
                    f"{source.id} has {plural(source.changes, 'changed passage')}, of which pages "
                    f"may lack some. `digest {desk.wiki.meaning.reference} {source.id}` files them."
                )

    def ask_link(self, desk: Desk, task: Task) -> Asking | None:
        """Show a broken or ambiguous link, with the pages that it may mean."""
        path, target = task.data["path"], task.data["target"]
        note, page = desk.note(path), desk.id_of(path)
        at = next((link.start for link in find_links(note) if link.target == target), None)
        if at is None or re.search(r"^sources/|\.(?!md$)[A-Za-z]\w{1,4}$", target):
            return None
        alike = desk.find(re.sub(r"[-_/]", " ", target), 7)
        named = page_edits.pages_called(desk, target)
        found = [p for p in dict.fromkeys([*named, *alike]) if p != path]
        if not found:
            desk.actions.append(f"Leave the link to {target} in {page}: nothing is like it")
            return None
        material = {
            "broken link": cut(target, 300),
            f"its place in {page}": note.text[max(0, at - 200) : at + 200],
            "candidates": desk.listing(found, self.room // 2),
        }
        return Asking(f"the link to {target} in {page}", material)

    def take_link(self, desk: Desk, task: Task, answer: Target) -> None:
        """Point the link at the chosen page, or leave it to a person."""
        path, target = task.data["path"], task.data["target"]
        if answer.page is None:
            desk.actions.append(f"Leave the link to {target} in {desk.id_of(path)} to a person")
            return
        wanted, note, edits = desk.require(answer.page), desk.saved(path), []
        blocks = Blocks(note)
        for link in (link for link in find_links(note) if link.target == target):
            way: Route = "pages" if link.style == "wiki" else "relative"
            names = desk.wiki.index.resolver(desk.catalog).spellings(path, wanted, target, way)
            edits += retargeted(blocks, link, next(names))
        page_edits.save(desk, path, splice.replace_spans(note, edits))
        desk.actions.append(f"Point {target} at {desk.id_of(wanted)} in {desk.id_of(path)}")

    def ask_field(self, desk: Desk, task: Task) -> Asking | None:
        """Show a page that lacks a key, unless no model could know the value."""
        path, key = task.data["path"], task.data["target"]
        if not desk.exists(path):
            return None
        if key.lower() in _NEVER_DERIVED or desk.note(path).problem:
            desk.actions.append(f"Leave `{key}:` of {desk.id_of(path)} to a person")
            return None
        label = {"tags": "tag", "category": "category", "type": "type"}.get(key.lower(), "")
        in_use = sorted(set(desk.catalog.label_by_row(label).values()))
        material = {"missing key": key, "values in use": cut(", ".join(in_use), self.room // 5)}
        material[f"page {desk.id_of(path)}"] = cut(desk.note(path).text, self.room * 2 // 3)
        return Asking(f"`{key}:` of {desk.id_of(path)}", material)

    def take_field(self, desk: Desk, task: Task, answer: Value) -> None:
        """Set the missing key, or leave it to a person."""
        path, key = task.data["path"], task.data["target"]
        if answer.value:
            page_edits.save(desk, path, splice.set_meta(desk.saved(path), key, answer.value))
        verb = "Set" if answer.value else "Leave to a person:"
        desk.actions.append(f"{verb} `{key}:` of {desk.id_of(path)}")

    def ask_refresh(self, desk: Desk, task: Task) -> Asking | None:
        """Show one part of a stale page, beside its source as it is now."""
        path, target = task.data["path"], task.data["target"]
        source = desk.resolve(target)
        if not desk.exists(path):
            return None
        if source is None or desk.layout.kind_of(source) != "source":
            desk.actions.append(f"Leave {desk.id_of(path)} to a person: {target} is gone")
            return None
        note = desk.note(path)
        start = task.data.get("start", note.body_start)
        end = next((end for _, end in parts_of(note.text, self.room * 2 // 5, start)), start)
        task.data |= {"start": start, "left": len(note.text) - end}
        part = STALE_LINE.sub("", note.text[start:end])
        changes = _changes_in(desk, source, self.room // 5)
        now = excerpt(desk.note(source), part, self.room * 3 // 5 - size_of(changes))
        material = {
            f"page {desk.id_of(path)}": part.strip(),
            f"{desk.id_of(source)} as it is now": now,
        }
        if changes:
            material["what has changed in it"] = changes
        return Asking(f"{desk.id_of(path)} against {desk.id_of(source)}", material)

    def take_refresh(self, desk: Desk, task: Task, answer: Refreshed) -> list[Task]:
        """Make the edits, then go on to the next part or clear the stale marker."""
        path, source = task.data["path"], desk.require(task.data["target"], ["source"])
        if not answer.can_tell:
            desk.actions.append(
                f"Leave {desk.id_of(path)} to a person: the source doesn't settle it"
            )
            return []
        before = desk.note(path)
        for edit in answer.edits:
            check_figures(edit.new, before.text + desk.note(source).text)
            page_edits.replace_span(desk, path, page_edits.span_of(desk, path, edit.old), edit.new)
        note = desk.note(path)
        if len(note.body) < len(before.body) // 2:
            raise Rejected("The edits drop much of the page. Correct it, and keep the rest.")
        _check_footnotes(before, note, alias_of(source))
        end = len(note.text) - task.data["left"]
        checker = Checker(desk.wiki.folder)
        for citation in (c for c in find_citations(note) if c.alias == alias_of(source)):
            check = checker.check(citation)
            if not check.supported and note.line_starts[citation.line - 1] < end:
                raise Rejected(f"{check.describe()} Correct that footnote too.")
        # They wait for the last part, since adding them moves the text that is still to come.
        additions = task.data.get("additions", [])
        for claim in answer.additions:
            desk.check_quotation(source, claim.quote)
            check_figures(claim.text, desk.note(source).text)
            check_grounded(claim.text, desk.note(source).text)
            additions = [*additions, [claim.text, claim.quote]]
        if task.data["left"]:
            return [Task("refresh", task.base, task.data | {"start": end, "additions": additions})]
        for text, quote in additions:
            page_edits.add_claim(desk, path, source, text, quote, "Facts")
        page_edits.save(desk, path, page_edits.without_stale_marker(desk.saved(path), source))
        desk.actions.append(f"Refresh {desk.id_of(path)} from {desk.id_of(source)}")
        return []


def _changes_in(desk: Desk, source: str, room: int) -> str:
    """What a source's new version has changed that no digest has seen, as far as it fits."""
    coverage = coverage_at(desk, source)
    return cut(show_changes(Contents(desk.note(source)), coverage.body, coverage.changes), room)


def _check_footnotes(before: Note, after: Note, alias: str) -> None:
    """Raise `Rejected` if edits took evidence away, which would satisfy lint too."""
    if loose := sorted(_undefined(after) - _undefined(before)):
        raise Rejected(f"{loose[0]} would have no footnote. Correct it, or drop its claim too.")
    old, new = ({(c.label, c.alias): c.quote for c in find_citations(n)} for n in (before, after))
    for (label, cited), quote in old.items():
        now = new.get((label, cited))
        if cited != alias and now != quote:
            raise Rejected(f"[^{label}] cites another source, so it must stay as it is.")
        if quote and not now and f"[^{label}]" in after.body:
            raise Rejected(f"[^{label}] must still quote sources/{alias}.")


def _undefined(note: Note) -> set[str]:
    prose = prose_of(note)
    return {m.strip() for m in MARKER.findall(prose) if f"{m.strip()}:" not in prose}
