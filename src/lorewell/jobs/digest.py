"""`digest`: pending sources become a summary page, and entity and concept pages."""

import re
from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from lorewell.capture.source_list import list_sources
from lorewell.capture.typed_pages import TYPES
from lorewell.jobs import page_edits
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.job import Answer, Asking, Job
from lorewell.jobs.model_text import Line, Paragraphs, check_figures, line
from lorewell.jobs.note_dates import carry_date, day_of
from lorewell.jobs.page_edits import link
from lorewell.jobs.question_size import excerpt, parts_left
from lorewell.jobs.runs import Task
from lorewell.notes import splice
from lorewell.notes.claims import normalised
from lorewell.notes.marks import STUB_LINE
from lorewell.notes.names import slug
from lorewell.store.files import blob_hash
from lorewell.store.layout import alias_of
from lorewell.wiki.dependants import dependants
from lorewell.wiki.namesakes import title_for_summary

_RELATED = 8
_COMPARED = 2
_PLACEHOLDER = re.compile(
    r"(?m)^(?:(?:[->] )?\[LLM: [^\]\n]*\](?: — attribution)?\r?$"
    r"|Stub page — raw source at .*|_Replace this stub.*)[\r\n]*"
)
_BARE = re.compile(r"(?m)^## (?:Key Takeaways|\w+ Mentioned|Notable Quotes)\s+(?=^## |\Z)")


class Claim(Answer):
    text: Line = Field(min_length=1)
    quote: str = Field(min_length=1, description="Exact words of the source.")


class Subject(Answer):
    title: Line = Field(min_length=1, max_length=120)
    type: Literal["entity", "concept"]
    page: str | None = Field(None, description="The existing page about it, if any.")
    description: Line = Field(description="What it is, in one line.")
    claims: list[Claim] = Field(min_length=1, max_length=8)


class Contradiction(Claim):
    page: str


class Digested(Answer):
    summary: Paragraphs = Field(min_length=1)
    points: list[Claim] = Field(max_length=8)
    subjects: list[Subject] = Field(max_length=6)
    contradictions: list[Contradiction] = Field([], max_length=4)


class Digest(Job):
    name = "digest"
    powers = frozenset({"create page", "edit page"})
    answers = {"part": Digested}

    def tasks(self) -> Iterator[Task]:
        desk, seen = self.desk_of(self.base), self.seen(self.base)
        named = self["source"] and desk.wiki.locate_source(self["source"])
        for source in list_sources(desk.wiki, pending=False, type=None):
            path = desk.wiki.locate(source.id)
            if source.type == "trajectory" or (named and path != named):
                continue
            version = desk.catalog.file(path)[1]
            key = f"{path}@{version}#"
            done = [span for name, span in seen.items() if name.startswith(key)]
            # A source that was left half done is no longer pending, yet its other parts are.
            if source.written_up_in and not (done or named):
                continue
            note = desk.note(path)
            for start, end in parts_left(note.text, self.room * 2 // 3, note.body_start, done):
                data = {"source": path, "span": [start, end], "version": version}
                yield Task("part", self.base, data, {f"{key}{start}": [start, end]})

    def ask_part(self, desk: Desk, task: Task) -> Asking | None:
        """Show one part of a source, with the pages that it may extend or contradict."""
        source, (start, end) = task.data["source"], task.data["span"]
        if blob_hash(desk.transaction.read(source) or b"") != task.data["version"]:
            raise Rejected(f"{desk.id_of(source)} changed during the run. Digest it again by name.")
        note, own = desk.note(source), summary_page(desk, source)
        text = note.text[start:end].strip()
        if not text:
            return None
        related = [p for p in desk.find(f"{desk.title(source)} {text}", _RELATED + 1) if p != own]
        related = [path for path in related if STUB_LINE not in desk.note(path).text]
        is_whole = (start, end) == (note.body_start, len(note.text))
        reached = (start - note.body_start) * 100 // len(note.body)
        part = f", from {reached}% in" if reached else ", its first part"
        share = "" if is_whole else part
        material = {
            f"source {desk.id_of(source)}{share}": text,
            "existing pages": desk.listing(related, self.room // 6),
        }
        for path in related[:_COMPARED]:
            material[f"page {desk.id_of(path)}"] = excerpt(desk.note(path), text, self.room // 12)
        return Asking(desk.id_of(source) + share, material)

    def take_part(self, desk: Desk, task: Task, answer: Digested) -> None:
        """Write the summary, file each subject's claims, and flag the contradictions."""
        source = task.data["source"]
        page = summary_page(desk, source) or _adopted_stub(desk, source)
        page = page or page_edits.create_page(
            desk,
            desk.layout.stubs.removeprefix(desk.layout.pages),
            title_for_summary(desk.catalog, desk.title(source)),
            {"sources": [f"sources/{alias_of(source)}"]},
            f"The captured text is in {link(desk, source)}.\n\n{STUB_LINE}",
            alias_of(source),
        )
        if STUB_LINE in desk.note(page).text:
            _fill_stub(desk, page, answer.summary)
        else:
            page_edits.add_text(desk, page, answer.summary, page_edits.OPENING)
        _add_claims(desk, page, source, answer.points, "Key points")
        desk.actions.append(f"Summarise {desk.id_of(source)} in {desk.id_of(page)}")
        for subject in answer.subjects:
            path = _page_of(desk, subject, source)
            if path == page:
                _add_claims(desk, page, source, subject.claims, "Key points")
                continue
            _add_claims(desk, path, source, subject.claims, "Facts")
            _add_related(desk, page, path)
            _add_related(desk, path, page)
        for found in answer.contradictions:
            path = desk.require(found.page)
            check_figures(found.text, desk.note(source).text + desk.note(path).text)
            marker = page_edits.cite(desk, path, source, found.quote)
            # A legacy encoding lacks the sign, and would have to be given up for it.
            is_unicode = desk.saved(path).form.encoding.startswith("utf")
            sign = "⚠️ **Contradiction:**" if is_unicode else "[!contradiction]"
            see = f" See {link(desk, page)}." if path != page else ""
            page_edits.add_text(desk, path, f"> {sign} {found.text}{marker}{see}")
            desk.actions.append(f"Flag a contradiction in {desk.id_of(path)}")
        if desk.note(source).get_text("type") == "conversation":
            carry_date(desk, day_of(desk.note(source)))


def summary_page(desk: Desk, source: str) -> str | None:
    """The page that was made as the source's stub, wherever it is now."""
    usual = f"{desk.layout.stubs}{alias_of(source)}.md"
    moved = (entry.path for entry in dependants(desk.wiki, desk.catalog, source))
    opening = f"The captured text is in {link(desk, source)}"
    found = (usual, *moved, *desk.made("page"))
    return next(
        (path for path in found if desk.exists(path) and opening in desk.note(path).text), None
    )


def _fill_stub(desk: Desk, path: str, summary: str) -> None:
    note = page_edits.fill_stub(desk.saved(path), summary)
    if note.get_text("status") == "skeleton":  # or pi would ingest it again, over this text
        note = splice.set_meta(note, "status", "ingested")
    page_edits.save(desk, path, note)
    note, opening = desk.note(path), line(summary).partition(". ")[0][:200]
    if opening and note.block and not note.topic:
        page_edits.save(desk, path, splice.set_meta(desk.saved(path), "summary", opening))


def _adopted_stub(desk: Desk, source: str) -> str | None:
    """The stub that thClaws or pi made for a source, with ours in place of its placeholders."""
    path = f"{desk.layout.stubs}{alias_of(source)}.md"
    note = desk.saved(path)
    body, found = _PLACEHOLDER.subn("", note.text[note.body_start :])
    if not found:
        return None
    page_edits.save(desk, path, note.spliced(note.body_start, len(note.text), _BARE.sub("", body)))
    opening = f"The captured text is in {link(desk, source)}.\n\n{STUB_LINE}"
    page_edits.add_text(desk, path, opening, page_edits.OPENING)
    return path


def _page_of(desk: Desk, subject: Subject, source: str) -> str:
    """The subject's page. One that exists is used, whether or not the answer noticed it."""
    folder = TYPES[subject.type][0]
    usual = desk.resolve(f"{folder}/{slug(subject.title)}")
    found = (usual, *page_edits.pages_called(desk, subject.title))
    path = next((p for p in found if p and desk.layout.kind_of(p) == "page"), None)
    if subject.page:
        path = desk.require(subject.page)
    if path:
        desk.actions.append(f"Extend {desk.id_of(path)}")
        return path
    if not subject.description:
        raise Rejected(f"The new subject {subject.title!r} needs a description.")
    meta = {"type": subject.type, "topic": subject.description}
    body = "" if desk.layout.shapes_pages else subject.description
    return page_edits.create_page(desk, f"{folder}/", subject.title, meta, body)


def _add_claims(desk: Desk, path: str, source: str, claims: list[Claim], heading: str) -> None:
    for claim in claims:
        desk.check_quotation(source, claim.quote)
        check_figures(claim.text, desk.note(source).text)
        if normalised(claim.text) not in normalised(desk.note(path).body):
            marker = page_edits.cite(desk, path, source, claim.quote)
            page_edits.add_text(desk, path, f"- {claim.text}{marker}", heading)


def _add_related(desk: Desk, path: str, other: str) -> None:
    if link(desk, other) not in desk.note(path).text:
        page_edits.add_text(desk, path, f"- {link(desk, other)}", "Related")
