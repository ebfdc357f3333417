"""The methods of `Base` for capture and upkeep. They only delegate, and import when called."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from lorewell.base.opened import NoteOptions, Opened, OpOptions, wiki_of
from lorewell.capture.access import Access, access_for
from lorewell.errors import InvalidInput, Refused, storage_errors
from lorewell.progress import one_step
from lorewell.wiki.change_types import Change, Request
from lorewell.wiki.past import reading
from lorewell.wiki.wiki import Wiki

if TYPE_CHECKING:
    from lorewell.capture.ingestion import IngestedFolder
    from lorewell.capture.source_list import Source
    from lorewell.capture.source_store import Ingested
    from lorewell.sources.transcripts import Conversation
    from lorewell.upkeep.autolink import Autolinked
    from lorewell.upkeep.base_import import Imported
    from lorewell.upkeep.base_merge import Merged
    from lorewell.upkeep.bundles import Exported
    from lorewell.upkeep.lint import Finding
    from lorewell.upkeep.migration import Migrated
    from lorewell.upkeep.repairs import WrapUp
    from lorewell.upkeep.verification import Verified


class CurationMethods(Opened):
    """Capture and upkeep."""

    def ingest(
        self,
        target: str | os.PathLike[str] | list[str | os.PathLike[str]] | None = None,
        *,
        text: str | None = None,
        title: str | None = None,
        date: str | None = None,
        author: str | None = None,
        alias: str | None = None,
        force: bool = False,
        **op: Unpack[OpOptions],
    ) -> Ingested | IngestedFolder:
        """Capture a file, a folder, a URL, a conversation (`$` is the caller's own) or `text`.

        With a target, `text` is its transcription, as for an image or a scan. A folder, or a list
        of targets, is one run, which a bad file doesn't stop. `title`, `date` and `author`
        override the document's own, and correct those of a source that is already stored.
        """
        from lorewell.capture import ingestion, source_store
        from lorewell.sources.byline import given_byline

        byline, access = given_byline(title, date, author), self._access()
        options = source_store.Options(Request(**op), alias, force, byline=byline)
        given = [target] if isinstance(target, str | os.PathLike) else target or []
        names = [os.fspath(each) for each in given]
        with storage_errors():
            if isinstance(target, list | tuple) or any(
                ingestion.is_folder(self._wiki, n, access) for n in names
            ):
                if text or title:
                    raise InvalidInput(
                        "Several files can't share a title or a text.", "Ingest that one by itself."
                    )
                return ingestion.ingest_all(self._wiki, names, options, access)
            name = names[0] if names else None
            only_corrects = (title or date or author) and not (text or alias or force)
            if (
                name
                and only_corrects
                and (path := ingestion.source_named(self._wiki, name, access))
            ):
                with self._store.call():
                    return source_store.correct_source(self._wiki, path, options)
            with one_step(self._store.progress, "Extracting text"):
                material = ingestion.material_from(self._wiki, name, text, title, access)
        with one_step(self._store.progress, "Storing"), self._store.call():
            return source_store.store_source(self._wiki, material, options)

    def ingest_bytes(
        self,
        name: str,
        data: bytes,
        *,
        text: str | None = None,
        title: str | None = None,
        date: str | None = None,
        author: str | None = None,
        force: bool = False,
        by_name: bool = False,
        **op: Unpack[OpOptions],
    ) -> Ingested:
        """Capture a file that is held in memory. The suffix of `name` tells its kind.

        It is a version of an earlier upload of that name. With `by_name`, it may also be one of
        the only source that was read from a file of that name.
        """
        from lorewell.capture import ingestion, source_store
        from lorewell.sources.byline import given_byline

        byline = given_byline(title, date, author)
        with storage_errors():
            material = ingestion.uploaded(name, data, text)
        options = source_store.Options(Request(**op), None, force, byline=byline, by_name=by_name)
        with self._store.call():
            return source_store.store_source(self._wiki, material, options)

    def sources(
        self, *, pending: bool = False, type: str | None = None, as_of: str | None = None
    ) -> list[Source]:
        """The sources; with `pending`, those with a part or a change that is not written up."""
        from lorewell.capture.source_list import list_sources

        with reading(self._wiki, as_of) as wiki:
            return list_sources(wiki, pending=pending, type=type)

    def capture_trajectory(
        self,
        title: str = "",
        *,
        conversation: str | Conversation = "$",
        outcome: str = "success",
        turns: int | None = None,
        **op: Unpack[OpOptions],
    ) -> Ingested:
        """Keep a task's tool calls as a source. It needs the `trajectories` setting."""
        from lorewell.capture import ingestion, source_store, trajectories

        if not self._settings.reread()["trajectories"]:
            raise Refused(
                "Trajectories are off.", "A person turns them on: `lorewell trajectories on`."
            )
        with self._store.call():
            if isinstance(conversation, str):
                conversation, _ = ingestion.conversation(conversation, self._access())
            material = trajectories.trajectory_of(conversation, title, outcome, turns)
            return source_store.store_source(
                self._wiki, material, source_store.Options(Request(**op), with_stub=False)
            )

    def ensure(
        self, type: str, title: str, content: str | None = None, **op: Unpack[NoteOptions]
    ) -> Change:
        """Make a typed page from its template, unless it exists."""
        from lorewell.capture import typed_pages

        with self._store.call():
            return typed_pages.ensure(self._wiki, type, title, content, Request(**op))

    def retro(
        self,
        title: str,
        content: str,
        *,
        slug: str | None = None,
        category: str | None = None,
        **op: Unpack[NoteOptions],
    ) -> Change:
        """Save an insight as a new page."""
        from lorewell.capture import typed_pages

        with self._store.call():
            return typed_pages.retro(self._wiki, title, content, slug, category, Request(**op))

    def observe(
        self,
        title: str,
        content: str,
        *,
        relevance: str = "medium",
        tags: Sequence[str] = (),
        **op: Unpack[NoteOptions],
    ) -> Change:
        """Save a dated observation as a new page."""
        from lorewell.capture import typed_pages

        with self._store.call():
            return typed_pages.observe(self._wiki, title, content, relevance, tags, Request(**op))

    def file_answer(
        self,
        title: str,
        content: str | None = None,
        *,
        conversation: str = "$",
        **op: Unpack[NoteOptions],
    ) -> Change:
        """Save an answer as a new page; by default, the assistant's last in a conversation."""
        from lorewell.capture import ingestion, typed_pages

        with self._store.call():
            if not content:
                talk, _ = ingestion.conversation(conversation, self._access())
                content = next(
                    (s.text for s in reversed(talk.steps) if s.role == "assistant"), None
                )
            if not content:
                raise InvalidInput("The conversation has no answer yet.", "Give the text instead.")
            return typed_pages.file_answer(self._wiki, title, content, Request(**op))

    def event(
        self, kind: str, details: Mapping[str, Any] | None = None, **op: Unpack[NoteOptions]
    ) -> Change:
        """Record a custom event, in events.jsonl and the log."""
        from lorewell.capture import typed_pages

        with self._store.call():
            return typed_pages.event(self._wiki, kind, details or {}, Request(**op))

    def write_typed(
        self, type: str, title: str, content: str = "", **op: Unpack[NoteOptions]
    ) -> Change:
        """Call `retro` for an insight, `observe`, `file_answer` or `event`, or else `ensure`."""
        match type:
            case "insight":
                return self.retro(title, content, **op)
            case "observation":
                return self.observe(title, content, **op)
            case "answer":
                return self.file_answer(title, content, **op)
            case "event":
                return self.event(title, {"text": content}, **op)
        return self.ensure(type, title, content, **op)

    def lint(self, *, as_of: str | None = None) -> list[Finding]:
        """What is wrong in the base."""
        from lorewell.upkeep.lint import lint, term_findings

        with reading(self._wiki, as_of) as wiki:
            return lint(wiki) + term_findings(wiki)

    def wrap_up(self, *, fix: bool = False, apply: bool = False, **op: Unpack[OpOptions]) -> WrapUp:
        """Lint, and with `fix` or `apply` make the repairs that have one right answer."""
        from lorewell.upkeep.repairs import wrap_up

        with self._store.call():
            return wrap_up(self._wiki, Request(**op), fix=fix or apply)

    def verify(self, *ids: str, **op: Unpack[OpOptions]) -> Verified:
        """Stamp `verified:` on the pages whose quotations hold; by default, of all that cite."""
        from lorewell.upkeep.verification import verify

        with self._store.call():
            return verify(self._wiki, ids, Request(**op))

    def autolink(
        self, *, apply: bool = False, min_len: int = 4, **op: Unpack[OpOptions]
    ) -> Autolinked:
        """Link the first mention of each page in every other. A dry run unless `apply`."""
        from lorewell.upkeep.autolink import autolink

        with self._store.call():
            return autolink(self._wiki, min_len, Request(**op), apply=apply)

    def merge(self, source: Self, *, apply: bool = False, **op: Unpack[OpOptions]) -> Merged:
        """Copy another base into this one, as one op. A dry run unless `apply`."""
        from lorewell.upkeep.base_merge import merge_bases

        with self._beside(source) as other:
            return merge_bases(other, self._wiki, Request(**op), apply=apply)

    def import_from(
        self, source: Self, *, apply: bool = False, **op: Unpack[OpOptions]
    ) -> Imported:
        """Copy a folder of any layout into this native base, as one op, if `apply`."""
        from lorewell.upkeep.base_import import import_base

        with self._beside(source) as other:
            return import_base(other, self._wiki, Request(**op), apply=apply)

    def export_okf(self, out: str | os.PathLike[str]) -> Exported:
        """Write an Open Knowledge Format bundle to a new folder."""
        from lorewell.upkeep.bundles import export_okf

        with self._store.call():
            return export_okf(self._wiki, Path(out).expanduser().resolve())

    def migrate(self, *, apply: bool = False, **op: Unpack[OpOptions]) -> Migrated:
        """Update the base's format; open it again afterwards. A dry run unless `apply`."""
        from lorewell.upkeep.migration import migrate

        with self._store.call():
            return migrate(self._wiki, Request(**op), apply=apply)

    def registry(self, *, as_of: str | None = None) -> dict[str, dict[str, Any]]:
        """`pages` and `backlinks`, each by id, as plain JSON data."""
        from lorewell.upkeep.graph import registry

        with reading(self._wiki, as_of) as wiki:
            return registry(wiki)

    @contextmanager
    def _beside(self, other: Opened) -> Iterator[Wiki]:
        """Frame a call on two bases, always in the same order so that two can't deadlock."""
        first, second = sorted((self._store, wiki_of(other).store), key=lambda store: store.root)
        with first.call(), second.call():
            yield wiki_of(other)

    def _access(self) -> Access:
        return access_for(self._store.actor, self._settings, self._store.root)
