"""Rewriting links so that they keep their meaning when pages move."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice

from lorewell.errors import Refused
from lorewell.index.catalog import Catalog
from lorewell.index.resolver import Resolution, Resolver, file_keys
from lorewell.notes import splice
from lorewell.notes.canvas import find_cards
from lorewell.notes.links import Edit, Link, find_links, spell_target
from lorewell.notes.marks import cited_name
from lorewell.notes.names import fold
from lorewell.notes.note import Note
from lorewell.notes.property_links import Retargeted, edits_for
from lorewell.notes.suffixes import is_canvas, is_markdown, markdown_suffix, without_suffix
from lorewell.store.layout import Layout
from lorewell.store.transaction import Transaction
from lorewell.wiki.canvases import Vaults, canvases_in, is_own_canvas, keys_in_canvas
from lorewell.wiki.page_write import encode_exactly
from lorewell.wiki.relative_paths import RelativePaths

_PLACES_NAMED = 3


def follows_moves(layout: Layout, path: str) -> bool:
    """Whether a file's links are rewritten when what they lead to moves."""
    return layout.kind_of(path) in ("page", "fact") or is_own_canvas(layout, path)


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
    keys += (key for path in (*moves, *moves.values()) for key in file_keys(layout, path))
    paths = {transaction.moves.get(path, path) for path, *_ in catalog.links_with_keys(keys)}
    if staged_by_key is None:
        paths.update(transaction.contents)
        wanted = set(keys)
        canvases = canvases_in(catalog, transaction)
        paths.update(path for path in canvases if wanted & keys_in_canvas(transaction, path))
    else:
        paths.update(*(staged_by_key.get(key, ()) for key in keys))
    notes = {path for path in {*paths, *moves} if follows_moves(layout, path)}
    # The owner's conventions and lines in the index link to pages too.
    owners = {path for path in layout.support_files if is_markdown(path)}
    return sorted(
        path
        for path in notes | owners
        if not transaction.folder.why_excluded(path) and transaction.can_hold(path)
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
    vaults: Vaults = field(default_factory=Vaults)
    relative_paths: RelativePaths | None = None  # only where `before` knows of every file

    def rewrite(self, data: bytes, source: str) -> bytes:
        """The file at `source`, with the links that would break or lead elsewhere put right."""
        note = Note.from_bytes(data)
        find_edits = self._canvas_edits if is_canvas(source) else self._link_edits
        edits = find_edits(note, source)
        return encode_exactly(splice.replace_spans(note, edits), source) if edits else data

    def _canvas_edits(self, canvas: Note, source: str) -> list[Edit]:
        try:
            cards = find_cards(canvas.shown)
        except ValueError:
            return []
        edits = []
        for card in cards:
            if card.is_markdown:
                edits += card.in_canvas(self._link_edits(Note(card.value), source))
            elif path := self._new_card(card.value, source):
                edits += card.in_canvas([(0, len(card.value), path)])
        return edits

    def _new_card(self, card: str, source: str) -> str | None:
        """The new path for a canvas's file card, if its file moves. A card has no short form."""
        path = self.vaults.path_in_base(source, card)
        if path.startswith(("../", "/")) or not path:
            return None
        was = self.before.resolve(source, "markdown", f"/{path}")
        # It may start at the pages folder, which then is what was opened in Obsidian.
        for old in was.paths if was.route in ("base", "pages") else ():
            if old in self.moves and fold(f"/{old}").endswith(fold(f"/{path}")):
                above = old.split("/")[: old.count("/") - path.count("/")]
                new = self.moves[old].removeprefix("".join(f"{name}/" for name in above))
                return self.vaults.card_for(self.moves.get(source, source), new)
        return None

    def _link_edits(self, note: Note, source: str) -> list[Edit]:
        links = find_links(note)
        changes = [
            change for link in links if link.target and (change := self._change(note, link, source))
        ]
        edits = edits_for(note, changes)
        if self.relative_paths:
            edits = sorted(edits + self.relative_paths.import_edits(note, source))
        if not edits:
            return []
        rewritten = splice.replace_spans(note, edits)
        if len(find_links(rewritten)) < len(links) or (rewritten.problem and not note.problem):
            raise self._unlinkable(source)
        return edits

    def _change(self, note: Note, link: Link, source: str) -> Retargeted | None:
        for target in self._new_targets(link, source):
            if target == link.target:
                return None
            if text := spell_target(note, link, target):
                return Retargeted(link, target, text)
        raise self._unlinkable(source)

    def _new_targets(self, link: Link, source: str) -> Iterator[str]:
        """The targets that would keep a link's meaning, the best first. It may be its own."""
        was = self.before.resolve(source, link.style, link.target)
        if not was.paths and self.relative_paths and link.style == "markdown":
            yield self.relative_paths.of_link(source, link.target) or link.target
        elif len(was.paths) != 1:
            if self.moves.keys() & was.paths:
                self.warnings.append(f"The ambiguous link {link.target!r} in {source} was left.")
            yield link.target
        elif self.to_another_base and was.paths[0] not in self.moves:
            yield link.target
        else:
            yield from self._targets_for(link, source, was)

    def _targets_for(self, link: Link, source: str, was: Resolution) -> Iterator[str]:
        place, wanted = (self.moves.get(path, path) for path in (source, was.paths[0]))
        # Other programs follow a markdown link only as a path, so it has to stay one.
        is_path = link.style == "markdown" and was.route not in ("name", "alias")
        routes = (was.route, "relative") if was.route == "site" else (was.route,)

        def leads_there(target: str) -> bool:
            now = self.after.resolve(place, link.style, target)
            return now.paths == (wanted,) and (not is_path or now.route in routes)

        # A link that would still work takes a new case or suffix too, as other programs need.
        if was.route != "alias":
            yield from filter(leads_there, [_respelled(link.target, was.paths[0], wanted)])
        route = was.route if is_path or "/" in link.target else "name"
        others = self.after.spellings(place, wanted, link.target, route)
        yield from filter(leads_there, chain([link.target], others))

    def _unlinkable(self, source: str) -> Refused:
        places = ", ".join(islice(self.moves.values(), _PLACES_NAMED))
        return Refused(
            f"The links in {source} can't be made to lead to {places}.",
            "Choose an id without #, |, backticks or square brackets. Nothing was changed.",
            code="unlinkable_id",
        )


def _respelled(target: str, old: str, new: str) -> str:
    """A target with the suffix, and each name's case, that a move gives to its file."""
    if old == new:
        return target
    suffix = markdown_suffix(target)
    if suffix and markdown_suffix(old) != markdown_suffix(new):
        suffix = markdown_suffix(new)
    names = without_suffix(target).split("/")
    # Logseq's links have a slash where the file's name has `___`.
    is_namespaced = "___" not in target
    paths = (without_suffix(p.replace("___", "/") if is_namespaced else p) for p in (old, new))
    before, after = (reversed(path.split("/")) for path in paths)
    for place, was, now in zip(reversed(range(len(names))), before, after, strict=False):
        if was != now and fold(was) == fold(now) == fold(names[place]):
            names[place] = now
    return "/".join(names) + suffix
