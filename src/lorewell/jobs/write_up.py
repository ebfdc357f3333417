"""Writing what `digest` was told of a source into its summary page, other pages and facts."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from lorewell.capture.coverage import (
    Coverage,
    Record,
    by_record,
    coverage_of,
    record_in,
    released_marks,
)
from lorewell.capture.typed_pages import TYPES
from lorewell.errors import InvalidInput, LimitExceeded, Refused
from lorewell.jobs import page_claims, page_edits
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.digest_answers import Claim, Contradiction, Correction, Subject
from lorewell.jobs.model_text import check_figures, line
from lorewell.jobs.page_edits import link
from lorewell.jobs.source_facts import SourceFacts
from lorewell.notes import splice
from lorewell.notes.claims import normalised
from lorewell.notes.marks import STUB_LINE
from lorewell.notes.names import slug
from lorewell.plurals import plural
from lorewell.store.layout import alias_of
from lorewell.wiki.dependants import dependants
from lorewell.wiki.namesakes import title_for_summary

_PLACEHOLDER = re.compile(
    r"(?m)^(?:(?:[->] )?\[LLM: [^\]\n]*\](?: — attribution)?\r?$"
    r"|Stub page — raw source at .*|_Replace this stub.*)[\r\n]*"
)
_BARE = re.compile(r"(?m)^## (?:Key Takeaways|\w+ Mentioned|Notable Quotes)\s+(?=^## |\Z)")


class WriteUp:
    """Stages one answer. `check_powers` raises `Rejected` for changes that the job may not make."""

    def __init__(self, desk: Desk, source: str, check_powers: Callable[[], None]):
        self._desk, self._source, self._check_powers = desk, source, check_powers
        self._facts = SourceFacts(desk, source)
        self._learned: set[str] = set()
        page = summary_page(desk, source) or _adopted_stub(desk, source)
        self.page = page or page_edits.create_page(
            desk,
            desk.layout.stubs.removeprefix(desk.layout.pages),
            title_for_summary(desk.catalog, desk.title(source)),
            {"sources": [f"sources/{alias_of(source)}"]},
            f"The captured text is in {link(desk, source)}.\n\n{STUB_LINE}",
            alias_of(source),
        )

    def summarise(self, summary: str, points: Sequence[Claim], heading: str) -> None:
        """Add to the summary page."""
        desk, page = self._desk, self.page
        if summary and STUB_LINE in desk.note(page).text:
            _fill_stub(desk, page, summary)
        elif summary:
            page_edits.add_text(desk, page, summary, heading)
        self._add_claims(page, points, "Key points", ())
        desk.actions.append(f"Summarise {desk.id_of(self._source)} in {desk.id_of(page)}")

    def file(self, subject: Subject) -> None:
        """Add a subject's claims to its page, which is made if need be."""
        desk, path = self._desk, _page_of(self._desk, subject, self._source)
        heading = "Key points" if path == self.page else "Facts"
        self._add_claims(path, subject.claims, heading, [subject.title])
        if path != self.page:
            _add_related(desk, self.page, path)
            _add_related(desk, path, self.page)

    def flag(self, found: Contradiction) -> None:
        """Put a callout in a page that the source disagrees with."""
        desk, path = self._desk, self._desk.require(found.page)
        marker = page_edits.cite(desk, path, self._source, found.quote)
        # A legacy encoding lacks the sign, and would have to be given up for it.
        is_unicode = desk.saved(path).form.encoding.startswith("utf")
        sign = "⚠️ **Contradiction:**" if is_unicode else "[!contradiction]"
        see = f" See {link(desk, self.page)}." if path != self.page else ""
        page_edits.add_text(desk, path, f"> {sign} {found.text}{marker}{see}")
        desk.actions.append(f"Flag a contradiction in {desk.id_of(path)}")

    def correct(self, old: str, paths: Sequence[str], new: Correction) -> None:
        """Correct or drop an outdated claim, in each of the notes that make it."""
        desk, source = self._desk, self._source
        if new.text:
            desk.check_quotation(source, new.quote)
            check_figures(new.text, f"{desk.note(source).text} {old}")
        entities: list[str] | None = None
        for path in filter(desk.exists, paths):
            if desk.layout.kind_of(path) == "page":
                page_claims.correct(desk, path, source, old, new.text, new.quote)
                desk.actions.append(f"Correct {desk.id_of(path)}: {old[:80]}")
            elif line(desk.staging.fact(path).text) == old:
                entities = desk.staging.fact(path).entities
                if normalised(new.text) != normalised(old):
                    self._take_back(path)
        if new.text and entities is not None:
            self._learn(new.text, new.quote, entities)

    def keep(self, record: Record) -> None:
        """Write the record of what has been read into the summary page's frontmatter."""
        note = self._desk.saved(self.page)
        for key, entries in record.items():
            note = splice.set_meta(note, key, entries) if entries else splice.remove_meta(note, key)
        page_edits.save(self._desk, self.page, note)

    def report_facts(self) -> None:
        """Add the facts to the actions, as one line."""
        if self._learned:
            count = plural(len(self._learned), "fact")
            self._desk.actions.append(f"Learn {count} from {self._desk.id_of(self._source)}")

    def _add_claims(
        self, path: str, claims: Sequence[Claim], heading: str, entities: Sequence[str]
    ) -> None:
        for claim in claims:
            page_edits.add_claim(self._desk, path, self._source, claim.text, claim.quote, heading)
            self._learn(claim.text, claim.quote, entities)

    def _learn(self, text: str, quote: str, entities: Sequence[str]) -> None:
        """Make a fact too. A claim that can't or may not be one is still on its page."""
        with suppress(Rejected, InvalidInput, LimitExceeded, Refused), self._desk.all_or_nothing():
            path = self._facts.learn(text, quote, entities)
            self._check_powers()
            if path:
                self._learned.add(path)

    def _take_back(self, path: str) -> None:
        with suppress(Rejected), self._desk.all_or_nothing():
            self._facts.take_back(path)
            self._check_powers()
            self._desk.actions.append(f"Withdraw the source's support for {self._desk.id_of(path)}")


def summary_page(desk: Desk, source: str) -> str | None:
    """The page that was made as the source's stub, wherever it is now."""
    usual = f"{desk.layout.stubs}{alias_of(source)}.md"
    moved = (entry.path for entry in dependants(desk.wiki, desk.catalog, source))
    opening = f"The captured text is in {link(desk, source)}"
    found = (usual, *moved, *desk.made("page"))
    return next(
        (path for path in found if desk.exists(path) and opening in desk.note(path).text), None
    )


def coverage_at(desk: Desk, source: str) -> Coverage:
    """How much of a source is written up, with the changes that the run has planned."""
    page, entry = summary_page(desk, source), desk.catalog.entry_at(source)
    record = record_in([desk.note(page)] if page else [])
    if entry is None or any(record.values()):
        return by_record(desk.wiki, source, desk.note(source).body, record)
    citing = dependants(desk.wiki, desk.catalog, source)
    return coverage_of(desk.wiki, desk.catalog, entry, citing, released_marks(desk.wiki))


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


def _add_related(desk: Desk, path: str, other: str) -> None:
    if link(desk, other) not in desk.note(path).text:
        page_edits.add_text(desk, path, f"- {link(desk, other)}", "Related")
