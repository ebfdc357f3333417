"""Rewriting links so that they keep their meaning when pages move."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lorewell.errors import Refused
from lorewell.index.catalog import Catalog
from lorewell.index.resolver import Resolution, Resolver, link_key
from lorewell.notes import splice
from lorewell.notes.links import Link, find_links, spell_target
from lorewell.notes.marks import cited_name
from lorewell.notes.note import Note
from lorewell.store.transaction import Transaction
from lorewell.wiki.page_write import encode_exactly


def staged_resolver(catalog: Catalog, transaction: Transaction) -> Resolver:
    """A resolver for links as they would be if the transaction were committed now."""
    present = {path: data is not None for path, data in transaction.contents.items()}
    return Resolver(transaction.folder.layout, catalog.named).changed(transaction.moves, present)


def linking_paths(
    catalog: Catalog,
    transaction: Transaction,
    moves: dict[str, str],
    staged_by_key: Mapping[str, set[str]] | None = None,
) -> list[str]:
    """Every file whose links these moves might affect, by its path before them.

    That includes all staged files, unless `staged_by_key` says which have a link with each key.
    """
    layout = transaction.folder.layout
    came_from = {new: old for old, new in transaction.moves.items()}
    keys = [key for path in moves for key in catalog.keys_of(came_from.get(path, path))]
    keys += map(link_key, [*moves, *moves.values()])
    paths = {transaction.moves.get(path, path) for path, *_ in catalog.links_with_keys(keys)}
    if staged_by_key is None:
        paths.update(transaction.contents)
    else:
        paths.update(*(staged_by_key.get(key, ()) for key in keys))
    notes = {path for path in {*paths, *moves} if layout.kind_of(path)}
    # The owner's conventions and lines in the index link to pages too.
    owners = {path for path in layout.support_files if path.endswith(".md")}
    return sorted(
        path
        for path in notes | owners
        if layout.kind_of(path) != "source" and not transaction.folder.why_excluded(path)
    )


def with_sources_renamed(data: bytes, aliases: dict[str, str]) -> bytes:
    """Follow sources to their new aliases in `sources:`, where they are named and not linked."""
    note = Note.from_bytes(data)

    def renamed(item: object) -> object:
        if not isinstance(item, str) or item.startswith("[[") or cited_name(item) not in aliases:
            return item
        return aliases[cited_name(item)].join(item.rsplit(cited_name(item), 1))

    value = note.get("sources")
    old = value if isinstance(value, list) else note.get_list("sources")
    # In a fact it is a count.
    if isinstance(value, int) or (new := list(map(renamed, old))) == old:
        return data
    return note.form.encode_or_widen(splice.set_meta(note, "sources", new).text)


@dataclass
class Relinker:
    """Rewrites links for moves. `before` resolves them as written, `after` as they will be read."""

    moves: dict[str, str]
    before: Resolver
    after: Resolver
    warnings: list[str] = field(default_factory=list)
    to_another_base: bool = False  # where no link can reach a file that stays behind

    def rewrite(self, data: bytes, source: str) -> bytes:
        """The file at `source`, with the links that would break or lead elsewhere put right."""
        note = Note.from_bytes(data)
        links = find_links(note)
        edits = [
            (link.start, link.end, text)
            for link in links
            if link.target and (text := self._new_target(note, link, source))
        ]
        if not edits:
            return data
        rewritten = splice.replace_spans(note, edits)
        if len(find_links(rewritten)) < len(links) or (rewritten.problem and not note.problem):
            raise self._unlinkable(source)
        return encode_exactly(rewritten, source)

    def _new_target(self, note: Note, link: Link, source: str) -> str | None:
        was = self.before.resolve(source, link.style, link.target)
        if len(was.paths) != 1:
            if self.moves.keys() & was.paths:
                self.warnings.append(f"The ambiguous link {link.target!r} in {source} was left.")
            return None
        if self.to_another_base and was.paths[0] not in self.moves:
            return None
        place, wanted = (self.moves.get(path, path) for path in (source, was.paths[0]))
        # Other programs follow a markdown link only as a path, so it has to stay one.
        is_path = link.style == "markdown" and was.route not in ("name", "alias")

        def leads_there(target: str) -> bool:
            now = self.after.resolve(place, link.style, target)
            return now == Resolution((wanted,), was.route if is_path else now.route)

        if leads_there(link.target):
            return None
        route = was.route if is_path or "/" in link.target else "name"
        for target in self.after.spellings(place, wanted, link.target, route):
            if leads_there(target) and (text := spell_target(note, link, target)):
                return text
        raise self._unlinkable(source)

    def _unlinkable(self, source: str) -> Refused:
        return Refused(
            f"The links in {source} can't be made to lead to {', '.join(self.moves.values())}.",
            "Choose an id without #, |, backticks or square brackets. Nothing was changed.",
            code="unlinkable_id",
        )
