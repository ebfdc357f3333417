"""Which files and folders go where when a folder moves."""

import posixpath
from dataclasses import dataclass

from lorewell.errors import InvalidInput, Refused
from lorewell.notes.encoding import clean
from lorewell.notes.names import fold
from lorewell.plurals import plural
from lorewell.store import ids
from lorewell.store.folder import Folder

_LEFT_NAMED = 5


@dataclass(frozen=True)
class FolderMove:
    """A folder's old and new path, with those of everything in it. None ends in a slash."""

    old: str
    new: str
    files: dict[str, str]
    folders: dict[str, str]
    left: list[str]  # no part of the base, so they stay: moving could bring an ignored file in

    @property
    def places(self) -> dict[str, str]:
        """Where each thing in the folder is afterwards."""
        return self.files | self.folders | {path: path for path in self.left}

    @property
    def warnings(self) -> list[str]:
        if not self.left:
            return []
        count = plural(len(self.left), "file stays", "files stay")
        named = clean(", ".join(self.left[:_LEFT_NAMED]))
        return [f"{count} behind, being hidden, ignored or a link: {named}."]


def plan_folder_move(folder: Folder, old: str, new_id: str, *, may_rename: bool) -> FolderMove:
    """Plan the move of the folder `old`. `dir/` puts it inside, unless it `may_rename` to that."""
    if new_id.endswith("/"):
        new_id = new_id.removesuffix("/")
        found = ids.find_folder(folder, new_id)
        if not may_rename or (found and found != old):
            new_id += f"/{posixpath.basename(old)}"
    _check_movable(folder, old)
    new = ids.new_folder_path(folder, new_id, replacing=old)
    if new == old:
        raise InvalidInput(f"The folder is already called {new_id!r}.", "Give another name.")
    if fold(new).startswith(fold(f"{old}/")):
        raise InvalidInput(f"{old}/ can't be moved into itself.", "Choose a place outside it.")
    inside: list[str] = []
    paths = sorted(folder.scan(f"{old}/", inside.append).stamps)
    files = {path: new + path.removeprefix(old) for path in paths}
    for path, place in files.items():
        _check_stays_alike(folder, path, place)
    own = [each[:-1] for each in inside if not folder.why_excluded(f"{each}x")]
    folders = {path: new + path.removeprefix(old) for path in sorted(own)}
    present = (f"{each}/{name}" for each in folders for name in ids.names_in(folder, each))
    left = sorted(path for path in present if path not in files and path not in folders)
    return FolderMove(old, new, files, folders, left)


def _check_movable(folder: Folder, old: str) -> None:
    layout, inside = folder.layout, f"{old}/"
    places = (layout.pages, layout.facts, layout.sources, layout.templates, layout.conflicts)
    needed = (*places, layout.events, layout.ontology, *layout.support_files)
    is_kept = inside.startswith((layout.sources, layout.templates, layout.conflicts))
    if is_kept or any(path.startswith(inside) for path in needed):
        raise Refused(
            f"{inside} can't be moved: the base keeps its sources, facts or own files there.",
            "Move the pages in it, or a folder of them.",
            code="reserved_name",
        )


def _check_stays_alike(folder: Folder, path: str, place: str) -> None:
    """Refuse to make a page into a fact or a source, or to take a file out of the base."""
    layout = folder.layout
    was, becomes = (
        (layout.kind_of(each), layout.is_versioned(each), each.startswith(layout.facts))
        for each in (path, place)
    )
    name = fold(place.removeprefix(layout.pages))
    is_reserved = becomes[0] == "page" and name.startswith((layout.facts, layout.sources))
    if was != becomes or is_reserved or fold(place).startswith(fold(layout.sources)):
        raise InvalidInput(
            f"{path} can't become {place}: facts, sources and pages each have their own folders.",
            "Choose another place. Nothing was changed.",
            code="reserved_name",
        )
    folder.check_included(place)
