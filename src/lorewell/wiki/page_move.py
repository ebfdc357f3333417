"""Moving a page so that every link keeps its meaning."""

from lorewell.errors import InvalidInput
from lorewell.index.catalog import Catalog
from lorewell.store import ids
from lorewell.store.files import blob_hash
from lorewell.store.transaction import Transaction
from lorewell.wiki.page_write import Change, Request, check_editable, check_version
from lorewell.wiki.relinker import Relinker, linking_paths
from lorewell.wiki.wiki import Wiki

_SKIPPED_NAMED = 5


def move(wiki: Wiki, old_id: str, new_id: str, request: Request) -> Change:
    """Give a page a new id and rewrite the links to it, in one op. `dir/` keeps its name."""
    with wiki.change() as transaction:
        old = wiki.locate(old_id)
        check_editable(wiki, old)
        check_version(old_id, transaction.read(old), request.expect)
        if new_id.endswith("/"):
            new_id += old.rpartition("/")[2]
        kind = wiki.layout.kind_of(old) or "page"
        new = ids.new_page_path(wiki.folder, new_id, replacing=old, kind=kind)
        if new == old:
            raise InvalidInput(f"The page is already called {new_id!r}.", "Give another id.")
        rewritten, warnings = wiki.index.use(lambda c: stage_move(wiki, c, transaction, old, new))
        version = blob_hash(transaction.read(new) or b"")
        old_id, new_id = wiki.layout.id_of(old), wiki.layout.id_of(new)
        op = transaction.commit(request.intent("move", f"{old_id} → {new_id}"))
    relinked = [new_id if path == old else wiki.layout.id_of(path) for path in rewritten]
    return Change(new_id, wiki.absolute(new), version, op, False, warnings, relinked)


def stage_move(
    wiki: Wiki, catalog: Catalog, transaction: Transaction, old: str, new: str
) -> tuple[list[str], list[str]]:
    """Stage a move and its relinking. Returns the files that were relinked, and warnings."""
    moves = {old: new}
    before = wiki.index.resolver(catalog)
    relinker = Relinker(moves, before, before.changed(moves))
    rewritten = {}
    for path in linking_paths(catalog, transaction, moves):
        data = transaction.read(path)
        if data and (relinked := relinker.rewrite(data, path)) != data:
            rewritten[path] = relinked
    skipped = list(catalog.skipped())[:_SKIPPED_NAMED]
    unseen = [f"{path} was skipped, so any links in it were not rewritten." for path in skipped]
    for path, data in rewritten.items():
        transaction.write(path, data)
    transaction.move(moves)
    return list(rewritten), relinker.warnings + unseen
