"""The links and names in a transaction that goes through many rounds of moves."""

from collections import defaultdict
from collections.abc import Iterable

from lorewell.index.catalog import Catalog
from lorewell.index.resolver import Resolver, file_keys, link_key
from lorewell.notes.links import find_links
from lorewell.notes.suffixes import is_canvas
from lorewell.store.transaction import Transaction
from lorewell.wiki.canvases import canvases_in, keys_in_canvas
from lorewell.wiki.relinker import follows_moves, linking_paths


class StagedLinks:
    """Indexes what is written and moved through it, so that no round looks at all earlier ones."""

    def __init__(self, catalog: Catalog, transaction: Transaction):
        self._catalog = catalog
        self._transaction = transaction
        self._named: defaultdict[str, set[str]] = defaultdict(set)
        self._linking: defaultdict[str, set[str]] = defaultdict(set)
        self._unread = set(canvases_in(catalog, transaction))

    def write(self, path: str, data: bytes | None) -> None:
        self._transaction.write(path, data)
        self._track([path])

    def move(self, moves: dict[str, str]) -> None:
        self._transaction.move(moves)
        self._track(moves.values())

    def resolver(self) -> Resolver:
        """A resolver for the files as they stand. Make another after any comes, goes or moves."""
        transaction = self._transaction

        def lookup(key: str) -> list[tuple[str, str]]:
            stored = self._catalog.named(key)
            known = [(transaction.moves.get(p, p) if alias else p, alias) for p, alias in stored]
            known += [(path, "") for path in sorted(self._named.get(key, ()))]
            gone = {path for path, _ in known if transaction.is_gone(path)}
            return [item for item in dict.fromkeys(known) if item[0] not in gone]

        return Resolver(transaction.folder.layout, lookup)

    def linking_paths(self, moves: dict[str, str]) -> list[str]:
        """Every file whose links these moves might affect."""
        while self._unread:
            path = self._unread.pop()
            for key in self._keys_in(path):
                self._linking[key].add(path)
        return linking_paths(self._catalog, self._transaction, moves, self._linking)

    def _keys_in(self, path: str) -> set[str]:
        transaction = self._transaction
        if not (follows_moves(transaction.folder.layout, path) and transaction.can_hold(path)):
            return set()
        if is_canvas(path):
            return keys_in_canvas(transaction, path)
        return {link_key(link.target) for link in find_links(transaction.read_note(path))}

    def _track(self, paths: Iterable[str]) -> None:
        for path in paths:
            for key in file_keys(self._transaction.folder.layout, path):
                self._named[key].add(path)
            self._unread.add(path)
