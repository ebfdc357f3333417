"""Moving a page or a folder so that every link keeps its meaning."""

from lorewell.errors import Conflict, InvalidInput
from lorewell.index.catalog import Catalog
from lorewell.notes.suffixes import is_markdown, is_mdx, markdown_suffix
from lorewell.store import ids
from lorewell.store.files import blob_hash
from lorewell.store.transaction import Transaction
from lorewell.wiki.canvases import Vaults, unreadable_canvases
from lorewell.wiki.change_types import Change, Request
from lorewell.wiki.folder_move import plan_folder_move
from lorewell.wiki.page_write import check_editable, check_version
from lorewell.wiki.relative_paths import MODULE_SIGNS, RelativePaths
from lorewell.wiki.relinker import Relinker, linking_paths
from lorewell.wiki.source_retraction import follow_moves
from lorewell.wiki.wiki import Wiki

_SKIPPED_NAMED = 5


def move(wiki: Wiki, old_id: str, new_id: str, request: Request) -> Change:
    """Move a page or a folder and rewrite the links, in one op. Into `dir/` it keeps its name."""
    with wiki.change() as transaction:
        if folder := _folder_meant(wiki, old_id):
            return _move_folder(wiki, transaction, folder, old_id, new_id, request)
        return _move_page(wiki, transaction, old_id, new_id, request)


def _folder_meant(wiki: Wiki, name: str) -> str | None:
    """The folder of this name, unless a page has it too. A final slash always means a folder."""
    if not name.endswith("/"):
        return None if wiki.find(name) else ids.find_folder(wiki.folder, name)
    if folder := ids.find_folder(wiki.folder, name[:-1]):
        return folder
    raise ids.folder_not_found(name)


def _move_page(
    wiki: Wiki, transaction: Transaction, old_id: str, new_id: str, request: Request
) -> Change:
    old = wiki.locate(old_id)
    check_editable(wiki, old)
    check_version(old_id, transaction.read(old), request.expect)
    new = _new_path(wiki, old, new_id)
    rewritten, warnings = wiki.index.use(lambda c: stage_move(wiki, c, transaction, {old: new}))
    version = blob_hash(transaction.read(new) or b"")
    old_id, new_id = wiki.layout.id_of(old), wiki.layout.id_of(new)
    op = transaction.commit(request.intent("move", f"{old_id} → {new_id}"))
    relinked = list(map(wiki.layout.name_of, rewritten))
    return Change(new_id, wiki.absolute(new), version, op, False, warnings, relinked)


def _new_path(wiki: Wiki, old: str, new_id: str) -> str:
    """The page's new file. It keeps its suffix, unless the new id has one."""
    if new_id.endswith("/"):
        new_id += old.rpartition("/")[2]
    if is_mdx(old) and not is_markdown(new_id):
        if (other := ids.find_file(wiki.folder, new_id)) and not is_mdx(other):
            raise Conflict(
                f"{new_id!r} collides with the existing {other}.",
                f"Choose another id, or give {new_id + markdown_suffix(old)!r} to have both.",
                code="id_collision",
            )
        new_id += markdown_suffix(old)
    kind = wiki.layout.kind_of(old) or "page"
    new = ids.new_page_path(wiki.folder, new_id, replacing=old, kind=kind)
    if new == old:
        raise InvalidInput(f"The page is already called {new_id!r}.", "Give another id.")
    return new


def _move_folder(
    wiki: Wiki, transaction: Transaction, folder: str, old_id: str, new_id: str, request: Request
) -> Change:
    if request.expect is not None:
        raise InvalidInput(f"{old_id!r} is a folder, which has no version.", "Leave out `expect`.")
    plan = plan_folder_move(wiki.folder, folder, new_id, may_rename=old_id.endswith("/"))
    rewritten, warnings = wiki.index.use(
        lambda catalog: stage_move(wiki, catalog, transaction, plan.files, plan.places)
    )
    transaction.move_folders(plan.folders)
    old_id, new_id = (wiki.layout.id_of(f"{path}/") for path in (plan.old, plan.new))
    op = transaction.commit(request.intent("move", f"{old_id} → {new_id}"))
    relinked, warnings = list(map(wiki.layout.name_of, rewritten)), plan.warnings + warnings
    return Change(new_id, wiki.absolute(plan.new), None, op, False, warnings, relinked)


def stage_move(
    wiki: Wiki,
    catalog: Catalog,
    transaction: Transaction,
    moves: dict[str, str],
    places: dict[str, str] | None = None,
) -> tuple[list[str], list[str]]:
    """Stage moves and their relinking. Returns the relinked files' new paths, and warnings.

    `places` are the moves together with those of folders.
    """
    places = places or moves
    before = wiki.index.resolver(catalog)
    after, vaults = before.changed(moves), Vaults(wiki.store.root)
    relinker = Relinker(moves, before, after, vaults=vaults, relative_paths=RelativePaths(places))
    rewritten = {}
    paths = _naming_paths(catalog, transaction, places)
    if places != moves:  # `keep_ledgers` sees only to the lines of single pages
        paths += filter(wiki.layout.is_ledger, catalog.paths_containing("index.md"))
    for path in paths:
        data = transaction.read(path)
        if data and (relinked := relinker.rewrite(data, path)) != data:
            rewritten[path] = relinked
    skipped = [*catalog.skipped(), *unreadable_canvases(catalog, transaction)][:_SKIPPED_NAMED]
    unseen = [f"{path} was skipped, so any links in it were not rewritten." for path in skipped]
    for path, data in rewritten.items():
        transaction.write(path, data)
    follow_moves(wiki.layout, catalog, transaction, moves)
    transaction.move(moves)
    return [moves.get(path, path) for path in rewritten], relinker.warnings + unseen


def _naming_paths(catalog: Catalog, transaction: Transaction, places: dict[str, str]) -> list[str]:
    """The files that may link to what moves or import it, and those that move themselves."""
    layout = transaction.folder.layout
    importing = (p for p in catalog.paths_with_any(MODULE_SIGNS) if layout.kind_of(p) == "page")
    return sorted({*linking_paths(catalog, transaction, places), *importing})
