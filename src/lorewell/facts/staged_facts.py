"""The facts as they would be after a transaction, and the edits that can be made to them."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any

from lorewell import clock
from lorewell.anchors.anchor_checks import CodeChecker
from lorewell.errors import NotFound, Refused
from lorewell.facts.drafts import FIELDS, frontmatter_of
from lorewell.facts.ontology import folder_of
from lorewell.facts.pairs import Side
from lorewell.index.catalog import Catalog
from lorewell.index.fact_labels import comparison_stamp, topic_of
from lorewell.index.records import Entry
from lorewell.notes import splice, yaml_values
from lorewell.notes.names import fold, slug
from lorewell.notes.note import Note
from lorewell.notes.statement import (
    Statement,
    as_links,
    linked_ids,
    read_statement,
    ref_key,
    ref_target,
    with_claim,
)
from lorewell.store import ids
from lorewell.store.transaction import Transaction
from lorewell.wiki.relinker import Relinker, linking_paths, staged_resolver
from lorewell.wiki.wiki import Wiki

_NAME_WORDS = 9
_NAME_CHARS = 60


@dataclass
class Staging:
    wiki: Wiki
    catalog: Catalog
    transaction: Transaction
    added: dict[str, str] = field(default_factory=dict)  # the new facts' paths, with their claims
    notices: list[str] = field(default_factory=list)  # for the writer
    _facts: dict[bytes, Statement] = field(default_factory=dict)

    @cached_property
    def code(self) -> CodeChecker | None:
        """The checker of cited code, or None where no project's files can be read."""
        return self.wiki.code_checker()

    def id_of(self, path: str) -> str:
        return self.wiki.layout.id_of(path)

    def path_of(self, fact_id: str) -> str | None:
        """The path of the fact with this id, or None if there is no such fact."""
        path = self.wiki.layout.path_of(fact_id)
        if path not in self.transaction.contents and not self.catalog.entry_at(path):
            return None
        return path if self.wiki.layout.kind_of(path) == "fact" and self.exists(path) else None

    def exists(self, path: str) -> bool:
        return self.transaction.read(path) is not None

    def note(self, path: str) -> Note:
        """A file as it is staged, in its own encoding. A missing one is empty."""
        return Note.from_bytes(self.transaction.read(path) or b"")

    def fact(self, path: str) -> Statement:
        """The claim and fields of a fact as it is staged."""
        data = self.transaction.read(path) or b""
        if data not in self._facts:
            self._facts[data] = read_statement(Note.from_bytes(data))
        return self._facts[data]

    def side(self, path: str) -> Side:
        """A fact as one side of a disagreement."""
        return Side(self.id_of(path), self.fact(path).text)

    def labelled(self, label: str, *values: str) -> list[Entry]:
        """The stored notes whose label in the catalog has one of these values."""
        rows = self.catalog.rows_labelled(label, list(values))
        return list(self.catalog.entries_by_row(rows).values())

    def add(self, fact: Statement, topic: str) -> str:
        """Stage a new fact under a free name in its topic's folder, and return its path."""
        path = self._free_path(fact.title or fact.text, topic)
        # The folder gives the topic, and the caller sets `supersedes` after the other keys.
        given = {key: getattr(fact, key) for key in FIELDS if key not in ("topic", "supersedes")}
        values = frontmatter_of(given) | {"created": clock.today().isoformat()}
        kept = {key: value for key, value in values.items() if value not in (None, "", [])}
        self._put(path, Note(f"{yaml_values.block(kept)}{fact.text}\n"))
        self.added[path] = fact.text
        return path

    def set(self, path: str, **values: Any) -> None:
        """Set frontmatter keys. An empty value removes its key."""
        note = self.note(path)
        for key, value in values.items():
            if value in (None, "", []):
                note = splice.remove_meta(note, key)
            elif note.get(key) != value:
                before, note = note, splice.set_meta(note, key, value)
                if note == before:
                    raise Refused(
                        f"The frontmatter of {self.id_of(path)} can't take `{key}:`.",
                        "Put it right in an editor; `lint` helps. Nothing was changed.",
                        code="invalid_fact",
                    )
        self._put(path, note)

    def reword(self, path: str, text: str) -> None:
        """Replace a fact's claim."""
        self._put(path, with_claim(self.note(path), text))

    def retitle_heading(self, path: str, title: str) -> None:
        """Change the heading that gives a fact's title. One that is the claim itself stays."""
        note, old = self.note(path), self.fact(path).title
        if old and note.body.lstrip().splitlines()[:1] == [f"# {old}"]:
            start = note.text.index(f"# {old}", note.body_start) + 2
            self._put(path, note.spliced(start, start + len(old), " ".join(title.split())))

    def touch(self, path: str) -> None:
        """Set `updated:` to today, if the fact was stored before and has changed."""
        original = self.transaction.originals.get(path)
        if original is not None and original != self.transaction.read(path):
            self.set(path, updated=clock.today().isoformat())

    def stamp(self, path: str) -> None:
        """Record that the fact, as it now reads, has been compared with the others."""
        topic = topic_of(self.wiki.layout, path)
        self.set(path, compared=comparison_stamp(self.fact(path).text, topic))

    def relate(self, relation: str, first: str, second: str) -> None:
        """Link two facts to each other under a relation, such as `disputed`."""
        for path, other in ((first, second), (second, first)):
            known = linked_ids(self.note(path), relation)
            if self.id_of(other) not in known:
                self.set(path, **{relation: as_links([*known, self.id_of(other)])})

    def unrelate(self, path: str, relations: tuple[str, ...], only: str | None = None) -> None:
        """Take away a fact's relations, or those to one other, on both sides."""
        for relation in relations:
            others = [only] if only else map(self.path_of, linked_ids(self.note(path), relation))
            for other in filter(None, others):
                self._drop(other, relation, path)
                self._drop(path, relation, other)
            if only is None:
                self.set(path, **{relation: None})

    def redirect_links(self, gone: str, keeper: str) -> None:
        """Point the links to a file that is about to go at the one that stays."""
        moves, before = {gone: keeper}, staged_resolver(self.catalog, self.transaction)
        relinker = Relinker(moves, before, before.changed(moves))
        for path in linking_paths(self.catalog, self.transaction, moves):
            if path != gone and (data := self.transaction.read(path)):
                self.transaction.write(path, relinker.rewrite(data, path))

    def resolve_refs(self, refs: list[str]) -> list[str]:
        """Turn refs into the base into links, so that they follow moves. Others stay as written."""
        resolved: dict[str, str] = {}
        for ref in map(self._resolve_ref, refs):
            resolved.setdefault(ref_key(ref), ref)
        return list(resolved.values())

    def _resolve_ref(self, ref: str) -> str:
        target = ref_target(ref)
        if target is None and "://" in ref:
            return ref
        name = target or ref.removesuffix(".md")
        if path := self._find(name):
            heading = ref.removesuffix("]]").partition("|")[0].partition("#")[2]
            link = f"{self.id_of(path)}#{heading}" if target and heading else self.id_of(path)
            return ref if set("#|[]").intersection(self.id_of(path)) else f"[[{link}]]"
        if target is None or ref.startswith("kb://") or self._once_existed(name):
            return ref
        raise NotFound(
            f"The ref {ref[:200]!r} names nothing that is or was in this base.",
            "Give the id of a fact, page or source, or a URL. Nothing was stored.",
            code="unknown_ref",
        )

    def _find(self, name: str) -> str | None:
        for path in self._spellings(name):
            if path in self.transaction.contents or self.catalog.entry_at(path):
                return path if self.exists(path) else None
        paths = self.wiki.index.resolver(self.catalog).resolve("", "wiki", name).paths
        # A bare word is more likely a label than the name of a note somewhere.
        return paths[0] if len(paths) == 1 and "/" in name and name.isprintable() else None

    def _once_existed(self, name: str) -> bool:
        history = self.wiki.store.history
        return any(any(history.commits_of(path)) for path in self._spellings(name))

    def _spellings(self, name: str) -> list[str]:
        layout = self.wiki.layout
        return list(dict.fromkeys((layout.path_of(name), layout.path_of(layout.ours + name))))

    def _drop(self, path: str, relation: str, other: str) -> None:
        known = linked_ids(self.note(path), relation)
        if self.id_of(other) in known:
            self.set(path, **{relation: as_links([i for i in known if i != self.id_of(other)])})

    def _put(self, path: str, note: Note) -> None:
        note = self.wiki.layout.conform(note, "fact")
        self.transaction.write(path, note.form.encode_or_widen(note.text))

    def _free_path(self, text: str, topic: str) -> str:
        """A path whose name no other note has, so that a link by bare name keeps its meaning."""
        name = "-".join(slug(text[:300]).split("-")[:_NAME_WORDS])[:_NAME_CHARS].strip("-")
        folder = folder_of(self.wiki, topic)
        staged = {fold(path.rpartition("/")[2]) for path in self.transaction.contents}
        names = (slug(name) if number == 1 else f"{name}-{number}" for number in count(1))
        free = next(
            n
            for n in names
            if fold(f"{n}.md") not in staged and not self.catalog.named(fold(n))
            if not (self.wiki.store.root / folder / f"{n}.md").exists()
        )
        return ids.path_for(self.wiki.folder, folder + free)
