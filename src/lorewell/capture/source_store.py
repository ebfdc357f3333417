"""Storing material as an immutable source with a stub page, as one op."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import PurePosixPath
from typing import Any

from lorewell import clock, limits
from lorewell.capture.corrections import byline_keys, stage_byline
from lorewell.capture.coverage import record_for_next_version
from lorewell.errors import Conflict, InvalidInput, LimitExceeded
from lorewell.index.catalog import Catalog
from lorewell.index.records import Entry
from lorewell.notes import splice, yaml_values
from lorewell.notes.encoding import decode, readable
from lorewell.notes.marks import STUB_LINE, Citation
from lorewell.notes.names import fold, portability_problem, slug
from lorewell.notes.note import Note
from lorewell.notes.provenance import (
    RETRACTED,
    RETRACTION_REASON,
    TOLD_WHOLE,
    has_capture_day_as_date,
    is_retracted,
    source_author,
    source_date,
)
from lorewell.notes.secrets import find_secrets, redact, refuse_secrets
from lorewell.plurals import plural
from lorewell.sources.byline import Byline
from lorewell.sources.material import Material, text_hash
from lorewell.sources.quotations import Checker
from lorewell.store import files, ids
from lorewell.store.layout import alias_of
from lorewell.store.transaction import Transaction
from lorewell.wiki import shape
from lorewell.wiki.change_types import Request
from lorewell.wiki.dependants import dependants, mark_stale, originals_of
from lorewell.wiki.namesakes import namesakes, title_for_summary
from lorewell.wiki.wiki import Wiki

_STUB_KEYS = {"title", "sources", "created", "updated", "type", "status", "source_id", "raw_path"}


@dataclass(frozen=True)
class Ingested:
    """A stored source. `id` is its page; `unsupported` has the quotations that it has lost."""

    id: str | None
    source: str
    path: str
    origin: str
    outcome: str  # created, replaced, corrected or unchanged
    op: str | None
    stale: list[str] = field(default_factory=list)
    unsupported: list[dict[str, object]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_conversation: bool = False
    title: str = ""
    date: str = ""  # the document's own day, month or year, if that is known
    author: str = ""


@dataclass(frozen=True)
class Options:
    request: Request
    alias: str | None = None
    force: bool = False
    with_stub: bool = True
    byline: Byline = field(default_factory=Byline)  # the caller's, which overrides the document's
    by_name: bool = False  # a file of the same name is this source, wherever it came from


def store_source(wiki: Wiki, material: Material, options: Options) -> Ingested:
    """Store material as a new source, or in place of its older self."""
    limits.check_page_size(len(material.text.encode()), f"The text of {material.origin}")
    given: dict[str, Any] = byline_keys(options.byline)
    material = replace(material, **given)
    if not options.request.allow_secrets:
        material = _without_secrets(material, options.alias or "")
    with wiki.change() as transaction:
        return wiki.index.use(
            lambda catalog: _Storing(wiki, catalog, transaction, material, options).run()
        )


def correct_source(wiki: Wiki, path: str, options: Options) -> Ingested:
    """Give a stored source another title, date or author. No page becomes stale by that."""
    with wiki.change() as transaction:
        return _corrected(wiki, transaction, path, options.byline, options.request)


def _corrected(
    wiki: Wiki, transaction: Transaction, path: str, byline: Byline, request: Request
) -> Ingested:
    op = None
    if staged := stage_byline(wiki, transaction, path, byline):
        path, op = staged, transaction.commit(request.intent("correct", alias_of(path)))
    return _ingested(wiki, path, "corrected" if op else "unchanged", op)


def _ingested(wiki: Wiki, path: str, outcome: str, op: str | None) -> Ingested:
    layout, source = wiki.layout, Note.from_bytes(wiki.folder.read(path) or b"")
    stub = f"{layout.stubs}{alias_of(path)}.md"
    return Ingested(
        layout.id_of(stub) if (wiki.store.root / stub).is_file() else None,
        layout.id_of(path),
        wiki.absolute(path),
        source.get_text("origin"),
        outcome,
        op,
        notes=["It stays retracted until you reinstate it."] if is_retracted(source) else [],
        title=source.declared_title,
        date=source_date(source),
        author=source_author(source),
    )


def _without_secrets(material: Material, alias: str) -> Material:
    refuse_secrets(f"{material.title} {material.name} {alias}", "The title or name")
    refuse_secrets(material.text, redact(material.origin))
    # A web page's scripts often hold keys. They are no part of its text, so only they are left out.
    if (
        material.original
        and not material.inside
        and not material.original.startswith((b"%PDF", b"PK"))
    ):
        original = readable(decode(material.original[: limits.PAGE_BYTES])[0])
        if "\0" not in original and any(find_secrets(original)):
            return replace(
                material, original=None, meta={**material.meta, "original_withheld": True}
            )
    return material


@dataclass
class _Storing:
    wiki: Wiki
    catalog: Catalog
    transaction: Transaction
    material: Material
    options: Options

    def run(self) -> Ingested:
        self.transaction.reset()
        old = self._to_replace()
        same = self._labelled("sha256", self.material.sha256)
        twin = old if old in same else None
        if twin is None and old is None and same:
            twin = same[0]
        if twin and (notice := self._why_it_stays(twin, is_named=twin is old)):
            byline = self.options.byline.filled_from(self._overlooked_in(twin))
            done = _corrected(self.wiki, self.transaction, twin.path, byline, self.options.request)
            if done.op:
                return done
            return self._result(twin.path, "unchanged", None, notes=[notice])
        if old and not self.options.force:
            raise Conflict(
                f"{old.id} already exists, with other content.",
                "Replace it with `force` (--force), which marks its dependants stale, "
                "or give another alias (--as).",
                code="source_exists",
            )
        return self._replace(old) if old else self._create()

    def _overlooked_in(self, twin: Entry) -> Byline:
        """With `force`, the date and the author of a source that was captured without them."""
        if self.options.force and has_capture_day_as_date(Note(self.catalog.text(twin.row))):
            return Byline("", self.material.date, self.material.author)
        return Byline()

    def _why_it_stays(self, twin: Entry, *, is_named: bool) -> str | None:
        """Why a source with the same bytes is left as it is, or None if it may be replaced."""
        stored = f"These bytes are already stored as {twin.id}"
        is_transcription = self.material.extractor == "caller"
        if self._has_same_text(twin) or (is_transcription and not is_named):
            return f"{stored}, so nothing changed."
        if is_transcription or (self.options.force and is_named):
            return None
        return (
            f"{stored}, with another text than they give today. To read them anew, "
            f"run `lorewell ingest {self.wiki.meaning.reference} {twin.id} --force`."
        )

    def _to_replace(self) -> Entry | None:
        if self.material.renews and not self.options.alias:
            return self.catalog.entry_at(self.material.renews)
        if self.options.alias:
            return self.catalog.entry_at(ids.find_source(self.wiki.folder, self._alias()) or "")
        # A file of the same name elsewhere is another source; the same file or URL is this one.
        alike = self._labelled("origin", self._origin)
        origins = ((Note(self.catalog.text(entry.row)).get("origin"), entry) for entry in alike)
        same = next((entry for origin, entry in origins if origin == self._origin), None)
        return same or (self._only_namesake() if self.options.by_name else None)

    def _only_namesake(self) -> Entry | None:
        """The source that was read from a file of the material's name, unless there are several."""
        # No URL counts: notes cite a source by that, so it can't give way to an upload's name.
        path = re.compile(rf"(?!\w+://)(?:.*[/\\])?{re.escape(fold(self.material.name))}")
        found = [
            entry
            for entry in self.catalog.entries()
            if entry.kind == "source" and entry.type not in TOLD_WHOLE
            if any(map(path.fullmatch, self.catalog.labels_of(entry.row, "origin")))
        ]
        return found[0] if len(found) == 1 else None

    def _create(self) -> Ingested:
        layout = self.wiki.layout
        if layout.numbers_sources:
            alias = self._next_number()
        else:
            alias = self._alias() if self.options.alias else self._free_alias()
        path, stub = layout.source_path(alias), f"{layout.stubs}{alias}.md"
        if twin := ids.twin_of(self.wiki.folder, path):
            raise Conflict(
                f"The alias {alias!r} collides with {twin}.", "Give another.", code="id_collision"
            )
        notices = self._write_source(path)
        if self.options.with_stub and not ids.twin_of(self.wiki.folder, stub):
            self.transaction.write(stub, self._stub(alias, self.material.title).text.encode())
        op = self.transaction.commit(self.options.request.intent("ingest", alias))
        return self._result(path, "created", op, notes=notices)

    def _replace(self, old: Entry) -> Ingested:
        alias = alias_of(old.path)
        undated = self._inherit_byline(old)
        citing = dependants(self.wiki, self.catalog, old.path)
        if record := record_for_next_version(self.wiki, self.catalog, old, citing):
            self.material = replace(self.material, meta={**self.material.meta, **record})
        pages = [entry for entry in citing if not self._is_untouched(entry, alias)]
        if self._goes_on(old):  # all that its facts quote was still said
            pages = [entry for entry in pages if entry.kind != "fact"]
        claims = [
            (e, c)
            for e in pages
            for c in self.catalog.content(e.row).citations
            if fold(c.alias) == fold(alias)
        ]
        held_before = self._supported(claims)
        for original in originals_of(self.wiki, old.path):
            if (self.wiki.store.root / original).stat().st_size <= limits.PAGE_BYTES:
                self.transaction.write(original, None)
        path = old.path
        if not path.endswith(".md"):  # another tool's text file, which has no place for frontmatter
            self.transaction.write(path, None)
            path = f"{path.rpartition('.')[0]}.md"
        notices = self._write_source(path) + undated
        stale = mark_stale(self.transaction, pages, alias, "re-ingested")
        op = self.transaction.commit(self.options.request.intent("reingest", alias))
        if stale and old.type not in TOLD_WHOLE:
            notices.append("`digest` shows what has changed, and brings it to the pages.")
        checker = Checker(self.wiki.folder)
        checks = [(entry, checker.check(citation)) for entry, citation in held_before]
        gone = [{"id": entry.id, **vars(check)} for entry, check in checks if not check.supported]
        return self._result(path, "replaced", op, stale=stale, unsupported=gone, notes=notices)

    def _inherit_byline(self, old: Entry) -> list[str]:
        """Keep what was known of the document. A new version has its own date, or a notice."""
        source, new = Note(self.catalog.text(old.row)), self.material
        if old.type in TOLD_WHOLE:
            return []
        was = Byline(source.declared_title, source_date(source), source_author(source))
        is_file_name = new.title == PurePosixPath(new.name).stem
        found = Byline("" if is_file_name else new.title, new.date, new.author)
        if source.get_text("sha256") == new.sha256 and not has_capture_day_as_date(source):
            found = was.filled_from(found)  # it is the same file, and may have been corrected
        kept: dict[str, Any] = byline_keys(
            self.options.byline.filled_from(found).filled_from(replace(was, date=""))
        )
        self.material = replace(new, **kept)
        if was.date and "date" not in kept:
            return [
                f"The old version was of {was.date}, and this one's date is unknown. "
                f"Ingest {old.id} with `date` (--date) to give it."
            ]
        return []

    def _supported(self, claims: list[tuple[Entry, Citation]]) -> list[tuple[Entry, Citation]]:
        checker = Checker(self.wiki.folder)
        return [claim for claim in claims if checker.check(claim[1], with_nearest=False).supported]

    def _write_source(self, path: str) -> list[str]:
        material, notices = self.material, list(self.material.notices)
        beside = self.wiki.layout.originals_folder(path)
        if material.meta.get("original_withheld"):
            notices.append("The original seems to hold a secret, so only its text is kept.")
        if damaged := material.meta.get("damaged_lines"):
            count = plural(damaged, "line of the transcript is", "lines of the transcript are")
            notices.append(f"{count} cut short or damaged, and left out.")
        meta: dict[str, object] = {"title": redact(material.title), **material.meta}
        with suppress(LimitExceeded):
            # A note's own frontmatter becomes text here, and its first key would be the summary.
            if (own := Note(material.text)).block and own.summary:
                meta["summary"] = redact(own.summary)
        byline = {"author": redact(material.author), "date": material.date}
        meta |= {key: value for key, value in byline.items() if value}
        meta |= {"origin": self._origin, "captured": clock.today().isoformat()}
        meta |= self._retraction(path)
        meta |= {"extractor": material.extractor, "sha256": material.sha256}
        meta["text_sha256"] = text_hash(material.text)
        outside_history: tuple[str, bytes] | None = None
        if material.inside:
            meta["original_in_base"] = material.inside
        elif material.original is not None:
            file = PurePosixPath(material.name)
            meta["original"] = name = (
                slug(file.stem) + re.sub(r"[^\w.]", "", file.suffix.lower())[:12]
            )
            if len(material.original) <= limits.PAGE_BYTES:
                self.transaction.write(beside + name, material.original)
            else:
                # History can't hold it, so its name has its hash, and no later one replaces it.
                meta["original"] = name = f"{material.sha256[:12]}-{name}"
                self.wiki.folder.check_included(beside + name)
                outside_history = beside + name, material.original
                notices.append("The original is over 10 MB, so it stays out of history and undo.")
                if self.wiki.store.arbiter:
                    notices.append("Only this server has that original. The others have its text.")
        note = Note(f"{yaml_values.block(meta)}{material.text}\n")
        self.transaction.write(path, self.wiki.layout.conform(note, "source").text.encode())
        if outside_history:  # last, since a refusal of the text couldn't take it back
            files.write_atomically(self.wiki.store.root / outside_history[0], outside_history[1])
        return notices

    def _retraction(self, path: str) -> dict[str, str]:
        """The keys of a retraction, which a new version doesn't lift."""
        entry = self.catalog.entry_at(path)
        old = Note(self.catalog.text(entry.row) if entry else "")
        keys = (RETRACTED, RETRACTION_REASON) if is_retracted(old) else ()
        return {key: old.get_text(key) for key in keys}

    def _stub(self, alias: str, title: str) -> Note:
        title = title_for_summary(self.catalog, title)
        meta: dict[str, object] = {"title": redact(title), "sources": [f"sources/{alias}"]}
        if self.wiki.layout.numbers_sources:
            packet = {"source_id": alias, "raw_path": self.wiki.layout.source_path(alias)}
            meta |= {"type": "source", "status": "skeleton", **packet}
        head = yaml_values.block(meta)
        given = Note(f"{head}The captured text is in [[sources/{alias}]].\n\n{STUB_LINE}\n")
        stub = shape.compose(self.wiki.layout, given, None, alias, None)
        if self._own_day:
            for key in ("created", "updated") if stub.has("updated") else ("created",):
                stub = splice.set_meta(stub, key, self._own_day)
        return stub

    def _is_untouched(self, entry: Entry, alias: str) -> bool:
        note = Note.from_bytes(self.transaction.read(entry.path) or b"")
        return note.meta.keys() <= _STUB_KEYS and note.body == self._stub(alias, entry.title).body

    def _has_same_text(self, old: Entry) -> bool:
        content = self.catalog.content(old.row)
        return text_hash(content.text[content.body_start :]) == text_hash(self.material.text)

    def _goes_on(self, old: Entry) -> bool:
        """Whether the material is the same conversation, with more at its end."""
        content = self.catalog.content(old.row)
        before = content.text[content.body_start :].strip("\n")
        return old.type == "conversation" and self.material.text.startswith(before)

    @property
    def _own_day(self) -> str:
        """The day on which a conversation ended, if its transcript tells."""
        return str(self.material.meta.get("ended", ""))[:10]

    @property
    def _origin(self) -> str:
        return redact(self.material.origin)

    def _labelled(self, label: str, value: str) -> list[Entry]:
        rows = self.catalog.rows_labelled(label, [fold(value)])
        return sorted(self.catalog.entries_by_row(rows).values())

    def _alias(self) -> str:
        alias = (self.options.alias or "").removeprefix("sources/").removesuffix(".md")
        unfit = re.search(r"^\.|[/#|\[\]`]", alias) or fold(alias) in self.wiki.layout.reserved_ids
        if not alias or unfit or portability_problem(alias):
            raise InvalidInput(
                f"{alias[:80]!r} can't be an alias.", f"Try {slug(alias) + '-source'!r}."
            )
        return alias

    def _next_number(self) -> str:
        is_trajectory = self.material.meta.get("type") == "trajectory"
        aliases = (f"{'TRJ' if is_trajectory else 'SRC'}-{clock.today()}-{n:03}" for n in count(1))
        root, place = self.wiki.store.root, self.wiki.layout.source_path
        return next(alias for alias in aliases if not (root / place(alias)).parent.exists())

    def _free_alias(self) -> str:
        layout, name = self.wiki.layout, slug(PurePosixPath(self.material.name).stem)
        if name in layout.reserved_ids:
            name = slug(self.material.title)
        candidates = (name if number == 1 else f"{name}-{number}" for number in count(1))
        return next(
            alias
            for alias in candidates
            if alias not in layout.reserved_ids and not ids.find_source(self.wiki.folder, alias)
            if not any(
                ids.twin_of(self.wiki.folder, f"{at}{alias}.md")
                for at in (layout.sources, layout.stubs)
            )
            if not namesakes(self.catalog, alias)  # its stub would take that page's links
        )

    def _result(self, path: str, outcome: str, op: str | None, **more: Any) -> Ingested:
        result = _ingested(self.wiki, path, outcome, op)
        page = result.id
        if page is None and outcome != "created":  # it may have been moved
            page = next((entry.id for entry in dependants(self.wiki, self.catalog, path)), None)
        more["is_conversation"] = self.material.meta.get("type") == "conversation"
        more["notes"] = more["notes"] + result.notes
        return replace(result, id=page, origin=self._origin, **more)
