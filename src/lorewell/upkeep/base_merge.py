"""Copying one base into another. The one that is copied stays as it is."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from lorewell.errors import InvalidInput, LimitExceeded
from lorewell.index.catalog import Catalog
from lorewell.index.resolver import Resolver, link_key
from lorewell.notes import splice
from lorewell.notes.names import fold
from lorewell.notes.note import Note
from lorewell.notes.suffixes import is_markdown
from lorewell.progress import one_step
from lorewell.store.homes import Homes
from lorewell.store.layout import alias_of, native_layout
from lorewell.store.store import Store
from lorewell.store.transaction import Transaction
from lorewell.wiki.change_types import Request
from lorewell.wiki.relinker import Relinker, with_sources_renamed
from lorewell.wiki.seed import STARTER_SCHEMA
from lorewell.wiki.wiki import Wiki

_FOOTNOTE = re.compile(r"\[\^([^\]\s]+)\]")
# pi keeps pages in a folder named sources/, where one link means both the page and its packet.
_ABOUT_SOURCES = "source-notes/"
_CITING_A_SOURCES_PAGE = re.compile(rb"(?m)^(\[\^[^]]+\]: *\[\[)source-notes/(?=SRC-)")


@dataclass(frozen=True)
class Merged:
    """What a merge did. Ids are those in the copied base, and `renamed` gives their new ones."""

    copied: list[str] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)
    combined: list[str] = field(default_factory=list)
    identical: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    applied: bool = False
    op: str | None = None
    places: dict[str, str] = field(default_factory=dict)  # each file's path, there and here


def merge_bases(
    source: Wiki, target: Wiki, request: Request, *, apply: bool, is_import: bool = False
) -> Merged:
    """Copy `source` into `target`. An import adds a schema and an ontology if it has none."""
    roots = source.store.root, target.store.root
    if roots[0].is_relative_to(roots[1]) or roots[1].is_relative_to(roots[0]):
        raise InvalidInput(
            "The two bases are one, or one holds the other.", "Give two separate bases."
        )
    preview = Transaction.draft(target.folder)
    with (
        one_step(target.store.progress, "Copying" if apply else "Planning"),
        target.change() if apply else nullcontext(preview) as transaction,
    ):
        result = _stage(source, target, transaction, is_import=is_import)
        op = transaction.commit(request.intent("import" if is_import else "merge", source.name))
        return replace(result, applied=apply, op=op)


def planned_files(source: Wiki, target: Wiki) -> tuple[dict[str, bytes], dict[str, str]]:
    """What an import would write, and what it would skip."""
    draft = Transaction.draft(target.folder)
    skipped = _stage(source, target, draft, is_import=True).skipped
    return {path: data for path, data in draft.contents.items() if data is not None}, skipped


def _stage(source: Wiki, target: Wiki, transaction: Transaction, *, is_import: bool) -> Merged:
    names, skipped = source.index.use(lambda c: (c.all_names(), source.index.skipped(c)))
    before = Resolver(source.layout, lambda key: names.get(key, []))
    merging = _Merging(source, target, transaction, Merged(skipped=dict(skipped)))
    merging.plan(before)
    target.index.use(lambda catalog: merging.stage(catalog, before, names))
    if is_import:
        merging.adopt(source.layout.schema, target.layout.schema)
        merging.adopt(source.layout.ontology, target.layout.ontology)
    return merging.result


class _Merging:
    def __init__(self, source: Wiki, target: Wiki, transaction: Transaction, result: Merged):
        self.result = result
        self._source = source
        self._target = target
        self._transaction = transaction
        self._taken = {fold(path): path for path in target.folder.scan().stamps}
        self._places = result.places
        self._owners: dict[str, str] = {}  # a source's folders there, and its place here
        self._aliases: dict[str, str] = {}  # a source's alias there, and here
        self._contents: dict[str, bytes] = {}

    def plan(self, before: Resolver) -> None:
        """Choose a place in the target for each file."""
        layout = self._source.layout
        own = (*layout.support_files, *layout.views, layout.events, layout.ontology)
        listed = [
            p
            for p in self._source.folder.scan().stamps
            if p not in own and p not in self.result.skipped and not p.startswith(layout.conflicts)
            if not layout.is_ledger(p)
        ]
        inside = (layout.pages, layout.facts, layout.sources, layout.templates)
        attached = self._attachments([p for p in listed if not p.startswith(inside)], before)
        listed = [p for p in listed if p.startswith(inside) or p in attached]
        # Sources come first, since their originals and the pages follow their new names.
        turn = {"source": 0, "page": 1, "fact": 1, None: 2}
        for path in sorted(listed, key=lambda path: (turn[layout.kind_of(path)], path)):
            try:
                self._plan_file(path, self._source.folder.read(path) or b"")
            except LimitExceeded as error:
                self.result.skipped[path] = error.message
            if layout.kind_of(path) == "source" and path in self._places:
                folders = (layout.packet_folder(path), layout.originals_folder(path))
                self._owners |= dict.fromkeys(folders, self._places[path])
                # Of two with one name, in different folders, a citation means the first.
                self._aliases.setdefault(alias_of(path), alias_of(self._places[path]))

    def stage(
        self, catalog: Catalog, before: Resolver, names: dict[str, list[tuple[str, str]]]
    ) -> None:
        """Write the planned files, with the links on both sides still leading where they did."""
        self._transaction.reset()
        present = self._target.index.resolver(catalog)

        def lookup(key: str) -> list[tuple[str, str]]:
            aliases = [
                (self._places[p], a)
                for p, a in names.get(key, ())
                if a and p in self._places and self._source.layout.kind_of(p) != "source"
            ]
            return [*catalog.named(key), *aliases]

        arriving = dict.fromkeys(self._places.values(), True)
        after = Resolver(self._target.layout, lookup).changed({}, arriving)
        # The newcomers must not capture links that the base already has.
        resident = Relinker({}, present, after)
        for path in {path for path, *_ in catalog.links_with_keys(map(link_key, arriving))}:
            if self._target.layout.kind_of(path) != "source":
                data = self._transaction.read(path) or b""
                self._transaction.write(path, resident.rewrite(data, path))
        if events := self._source.folder.read(self._source.layout.events):
            ours = self._transaction.read_note(self._target.layout.events)
            lines = Note.from_bytes(events).body.splitlines()
            if new := "\n".join(line for line in lines if line not in ours.text):
                joined = ours.form.encode_or_widen(splice.append_lines(ours, new).text)
                self._transaction.write(self._target.layout.events, joined)
        incoming = Relinker(self._places, before, after, to_another_base=True)
        for path, data in self._contents.items():
            place = self._places[path]
            if self._source.layout.kind_of(path) in ("page", "fact"):
                data = with_sources_renamed(incoming.rewrite(data, path), self._aliases)
                data = _CITING_A_SOURCES_PAGE.sub(rb"\1sources/", data)
            if (resident_data := self._transaction.read(place)) is not None:
                data = combined(resident_data, data)
            elif kind := self._target.layout.kind_of(place):
                note = Note.from_bytes(data)
                if (fit := self._target.layout.conform(note, kind)) != note:
                    data = fit.form.encode_or_widen(fit.text)
            self._transaction.write(place, data)
        if events:
            self._places[self._source.layout.events] = self._target.layout.events

    def adopt(self, old: str | None, new: str | None) -> None:
        """Copy a supporting file, unless the base has one of its own."""
        if not (old and new and (data := self._source.folder.read(old))):
            return
        if self._transaction.read(new) in (None, data, STARTER_SCHEMA.encode()):
            self._transaction.write(new, data)
            self._places[old] = new

    def _attachments(self, paths: list[str], before: Resolver) -> set[str]:
        """The files that notes link to, such as the images in an `assets/` beside `wiki/`."""
        keys = [link_key(path) for path in paths if not is_markdown(path)]
        links = self._source.index.use(lambda catalog: catalog.links_with_keys(keys))
        found = (before.resolve(path, style, target).paths for path, style, target, _ in links)
        return {path for each in found for path in each if not is_markdown(path)}

    def _plan_file(self, path: str, data: bytes) -> None:
        layout, ours, result = self._source.layout, self._target.layout, self.result
        kind, note_id, place = layout.kind_of(path), layout.id_of(path), self._natural_place(path)
        twin = self._taken.get(fold(place))
        is_resident = twin is not None and twin not in self._places.values()
        resident = self._transaction.read(twin) if twin and is_resident else None
        if twin and resident is not None and self._is_same(kind, data, resident):
            self._places[path] = twin
            if kind:
                result.identical.append(note_id)
            return
        if twin and resident and kind == "page" and any(map(_is_aggregator, (data, resident))):
            place = twin
            result.combined.append(note_id)
        else:
            stem, dot, suffix = place.rpartition(".")
            numbered = (f"{stem}-{n}{dot}{suffix}" if dot else f"{place}-{n}" for n in count(1))
            is_reserved = kind and fold(ours.id_of(place)) in ours.reserved_ids
            if twin or is_reserved or ours.kind_of(place) != kind:
                free = (each for each in numbered if fold(each) not in self._taken)
                place = next(each for each in free if not self._will_come(each))
                result.renamed[note_id] = ours.id_of(place)
            if kind:
                result.copied.append(note_id)
        self._taken[fold(place)] = self._places[path] = place
        self._contents[path] = data

    def _will_come(self, place: str) -> bool:
        old, new = self._source.layout, self._target.layout
        pairs = ((new.sources, old.sources), (new.facts, old.facts), (new.pages, old.pages))
        paths = (theirs + place[len(ours) :] for ours, theirs in pairs if place.startswith(ours))
        return (self._source.store.root / next(paths, place)).exists()

    def _natural_place(self, path: str) -> str:
        old, new = self._source.layout, self._target.layout
        if old.kind_of(path) == "source":
            return new.source_path(alias_of(path))
        if path.startswith(old.sources):
            above = (path[: end + 1] for end in range(len(path) - 1, 0, -1) if path[end] == "/")
            if folder := next((f for f in above if f in self._owners), None):
                return new.originals_folder(self._owners[folder]) + path.removeprefix(folder)
            return new.sources + path[len(old.sources) :]
        if path.startswith(old.templates):
            return new.templates + path[len(old.templates) :]
        if path.startswith(old.facts):
            return new.facts + path[len(old.facts) :]
        name = path.removeprefix(old.pages)
        if old.kind_of(path) and not is_markdown(name):
            name = f"{name.rpartition('.')[0]}.md"
        if new.pages and name.startswith(new.sources):
            name = _ABOUT_SOURCES + name.removeprefix(new.sources)
        return new.pages + name

    def _is_same(self, kind: str | None, data: bytes, resident: bytes) -> bool:
        if kind == "source":
            ours, theirs = Note.from_bytes(data), Note.from_bytes(resident)
            return ours.body == theirs.body and ours.get("sha256") == theirs.get("sha256")
        if data != resident or kind is None:
            return data == resident
        # The same words may lead elsewhere once a name has changed, so only linkless pages count.
        has_links = "[" in Note.from_bytes(data).body
        return not has_links and with_sources_renamed(data, self._aliases) == data


def _is_aggregator(data: bytes) -> bool:
    return Note.from_bytes(data).get("aggregator") in (True, "yes")


def combined(resident: bytes, incoming: bytes) -> bytes:
    """Two pages as one: the second's body after the first's, with their frontmatter merged."""
    note, other = Note.from_bytes(resident), Note.from_bytes(incoming)
    body = other.body.strip("\n")
    first, _, rest = body.partition("\n")
    if first.startswith("# ") and first in note.body.split("\n"):
        body = re.sub(r"\A(?:Description: .*\n)?---\n", "", rest).strip("\n")
    if body and body in note.body:
        return resident
    # Both pages may have a footnote 1.
    for label in {*_FOOTNOTE.findall(body)} & {*_FOOTNOTE.findall(note.body)}:
        free = next(f"{label}-{n}" for n in count(1) if f"[^{label}-{n}]" not in note.body + body)
        body = body.replace(f"[^{label}]", f"[^{free}]")
    for key, value in other.meta.items():
        if not note.has(key.lower()) and key.lower() not in ("verified", "title"):
            note = splice.set_meta(note, key, value)
    if note.has("verified"):  # nobody has verified the two together
        note = splice.set_meta(note, "verified", None)
    for key in ("sources", "tags", "aliases"):
        ours = note.get(key) if isinstance(note.get(key), list) else note.get_list(key)
        if new := [item for item in other.get_list(key) if item not in ours]:
            note = splice.set_meta(note, key, ours + new)
    return note.form.encode_or_widen((splice.append(note, f"\n{body}") if body else note).text)


@contextmanager
def scratch_base(name: str) -> Iterator[Wiki]:
    """An empty native base in a temporary folder, to copy another layout through."""
    with tempfile.TemporaryDirectory(prefix="lorewell-") as folder:
        root, home = Path(folder).resolve() / "base", Path(folder) / "home"
        root.mkdir()
        with closing(Wiki(name, Store(root, native_layout(), Homes(home, home, home)))) as wiki:
            yield wiki
