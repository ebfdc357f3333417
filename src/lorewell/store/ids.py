"""From a note's id to its file, and the rules for new ids."""

import os
import re
from itertools import count

from lorewell import limits
from lorewell.errors import Conflict, InvalidInput, NotFound, Refused
from lorewell.notes.encoding import has_surrogates
from lorewell.notes.names import fold, nfc, portability_problem, slug
from lorewell.notes.suffixes import (
    MARKDOWN,
    MDX,
    is_markdown,
    is_mdx,
    markdown_suffix,
    without_suffix,
)
from lorewell.store.folder import Folder
from lorewell.store.layout import Kind, alias_of
from lorewell.store.spellings import Spellings

_ID_HINT = "An id is a page's path in the base without `.md`, such as `auth/tokens`."


def path_for(folder: Folder, note_id: str) -> str:
    """The file that an id names, whether or not it exists."""
    _check_id(note_id)
    path = _likeliest_file(folder, note_id)
    folder.check_included(path)
    return path


def _check_id(note_id: str) -> None:
    stem = without_suffix(note_id)
    parts = stem.split("/")
    climbs = ".." in re.split(r"[/\\]", stem)
    if climbs or note_id.startswith(("/", "\\")) or (os.name == "nt" and re.search(r"[:\\]", stem)):
        raise Refused(f"The id {note_id!r} leads outside the base.", _ID_HINT, code="outside_base")
    too_long = len(stem) > limits.ID_CHARS
    if too_long or has_surrogates(stem) or "\0" in stem or not all(parts):
        raise InvalidInput(f"{note_id[:80]!r} is not a valid id.", _ID_HINT, code="invalid_id")
    if any(len(part.encode()) > 252 for part in parts):
        raise InvalidInput(f"The id {note_id[:40]!r}… is too long.", _ID_HINT, code="invalid_id")


def _likeliest_file(folder: Folder, note_id: str) -> str:
    """The first file that exists of those that an id may mean, or else the usual one."""
    layout, stem = folder.layout, without_suffix(note_id)
    usual = layout.path_of(note_id if is_mdx(note_id) or is_mdx(stem) else stem)
    if is_mdx(note_id):
        meant = [usual, usual + MARKDOWN]
    elif stem != note_id:
        # `pump.md` usually means the page `pump`, but a file `pump.md.md` can exist too.
        meant = [layout.path_of(note_id)]
    else:
        # Some layouts hold notes that aren't markdown, and those keep their suffix in their id.
        bare = without_suffix(usual)
        meant = [p for p in (bare, usual, bare + MDX) if p == usual or layout.kind_of(p)]
    return next((path for path in meant if os.path.isfile(folder.root / path)), usual)


def find_file(folder: Folder, note_id: str) -> str | None:
    """The existing file for an id, however its accents are composed or its suffix is spelled."""
    path = path_for(folder, note_id)
    found = _file_on_disk(folder, path)
    as_mdx = without_suffix(path) + MDX
    if found is None and not is_markdown(note_id) and folder.layout.kind_of(as_mdx):
        return _file_on_disk(folder, as_mdx)
    return found


def find_folder(folder: Folder, name: str) -> str | None:
    """The existing folder that ids starting with `name/` lie in."""
    found = _as_on_disk(folder, _folder_path(folder, name))
    return found if found and os.path.isdir(folder.root / found) else None


def _folder_path(folder: Folder, name: str) -> str:
    _check_id(f"{name}/x")
    path = folder.layout.path_of(f"{name}/x").rpartition("/")[0]
    folder.check_included(f"{path}/x")
    return path


def _file_on_disk(folder: Folder, path: str) -> str | None:
    found = _as_on_disk(folder, path)
    return found if found and os.path.isfile(folder.root / found) else None


def _as_on_disk(folder: Folder, path: str) -> str | None:
    found = ""
    parts = path.split("/")
    for depth, part in enumerate(parts, 1):
        if not _exists_as_spelled(folder, found, part):
            spell = _file_spelling if depth == len(parts) else nfc
            names = _names_near(folder, found, part)
            part = next((name for name in names if spell(name) == spell(part)), "")
            if not part:
                return None
        found += f"{part}/" if depth < len(parts) else part
    folder.check_included(found)
    return found


def find_source(folder: Folder, alias: str) -> str | None:
    """The file of the source with this alias, if there is one."""
    layout = folder.layout
    if path := find_file(folder, layout.source_path(alias)):
        return path
    if not layout.kind_of(f"{layout.sources}x.txt"):
        return None
    # Other tools keep text files as they came, and people sort theirs into folders.
    listed = folder.scan(layout.sources).stamps
    alike = (path for path in sorted(listed) if nfc(alias_of(path)) == nfc(alias))
    return next((path for path in alike if layout.kind_of(path) == "source"), None)


def page_not_found(note_id: str, similar: list[str]) -> NotFound:
    """The error for a missing page, which suggests the `similar` ids."""
    hint = "Search for it, or show the base's index."
    if similar:
        hint = f"Did you mean {' or '.join(map(repr, similar))}?"
    return NotFound(f"There is no page {note_id!r}.", hint, code="page_not_found")


def folder_not_found(name: str) -> NotFound:
    """The error for a missing folder."""
    hint = "Show the base's index. To name a page, leave out the final slash."
    return NotFound(f"There is no folder {name!r}.", hint, code="page_not_found")


def new_page_path(
    folder: Folder, note_id: str, *, replacing: str | None = None, kind: Kind = "page"
) -> str:
    """The file for a page or fact that doesn't exist yet, if every system can hold it."""
    layout = folder.layout
    path = path_for(folder, note_id)
    short = fold(path.removeprefix(layout.pages))
    if short.removesuffix(MARKDOWN) in layout.reserved_ids or layout.is_ledger(path):
        raise InvalidInput(
            f"{note_id!r} is a reserved name: the base keeps its own index, log and SCHEMA.",
            f"Choose another id, such as {without_suffix(short) + '-notes'!r}.",
            code="reserved_name",
        )
    if kind == "fact":
        if layout.kind_of(path) != "fact":
            raise InvalidInput(
                f"{note_id!r} is no id for a fact.", f"Facts live under {layout.facts}."
            )
    elif short.startswith((fold(layout.facts), fold(layout.sources))) or not layout.kind_of(path):
        raise InvalidInput(
            f"Ids under {layout.facts} and {layout.sources} are reserved for facts and sources.",
            "Put the page in another folder; `learn` makes facts, and `ingest` sources.",
            code="reserved_name",
        )
    _check_new_names(folder, path, note_id, replacing)
    return path


def new_folder_path(folder: Folder, name: str, *, replacing: str) -> str:
    """The path for a folder that doesn't exist yet, if every system can hold it."""
    path = _folder_path(folder, name)
    if (found := find_folder(folder, name)) and found != replacing:
        raise Conflict(
            f"The folder {name!r} exists already.",
            f"Choose another name, or give {name + '/'!r} to move the folder into it.",
            code="id_collision",
        )
    _check_new_names(folder, path, name, replacing)
    return path


def _check_new_names(folder: Folder, path: str, note_id: str, replacing: str | None) -> None:
    parent = ""
    parts = path.split("/")
    for depth, part in enumerate(parts, 1):
        is_file = depth == len(parts)
        is_folder = not is_file and os.path.isdir(folder.root / parent / part)
        if not (is_folder and _exists_as_spelled(folder, parent, part)):
            if problem := portability_problem(without_suffix(part) if is_file else part):
                raise InvalidInput(
                    f"{note_id!r} can't be a new id: {problem}.",
                    f"Try {slug(without_suffix(parts[-1]))!r}, and put the wording in `title:`.",
                    code="invalid_id",
                )
            _check_no_twin(folder, parent, part, note_id, replacing)
        parent += part + "/"


def free_page_path(folder: Folder, title: str, under: str = "") -> str:
    """A file named after a title, told apart from any that exists."""
    name, under = slug(title), "" if folder.layout.is_flat else under
    if name in folder.layout.reserved_ids:
        name += "-page"
    names = names_in(folder, folder.layout.pages + under)
    taken = {fold(without_suffix(each)) for each in names if is_markdown(each)}
    candidates = (name if number == 1 else f"{name}-{number}" for number in count(1))
    free = next(each for each in candidates if fold(each) not in taken)
    return new_page_path(folder, under + free)


class Twins:
    """Finds files whose names would clash on macOS or Windows. It lists each folder once."""

    def __init__(self, folder: Folder):
        self._folder = folder
        self._listings: dict[str, dict[str, list[str]]] = {}
        self._spellings = Spellings(folder.root)

    def of(self, path: str) -> list[str]:
        """The files that have this path, whatever its case and accents."""
        parent = path[: path.rfind("/") + 1]
        if parent not in self._listings:
            listing = self._listings[parent] = {}
            for name in names_in(self._folder, parent):
                listing.setdefault(fold(parent + name), []).append(parent + name)
        return list(map(self._spellings.of, self._listings[parent].get(fold(path), [])))


def twin_of(folder: Folder, path: str) -> str | None:
    """A file that has this path, or would have on macOS or Windows."""
    return next(iter(Twins(folder).of(path)), None)


def _check_no_twin(
    folder: Folder, parent: str, name: str, note_id: str, replacing: str | None
) -> None:
    wanted = fold(name)
    for other in _names_near(folder, parent, name):
        if fold(other) == wanted and parent + other != replacing:
            how = "" if other == name else ", which is the same name on macOS or Windows"
            raise Conflict(
                f"{note_id!r} collides with the existing {parent + other}{how}.",
                "Use the existing spelling, or choose another id.",
                code="id_collision",
            )


def _exists_as_spelled(folder: Folder, parent: str, name: str) -> bool:
    if not os.path.lexists(folder.root / parent / name):
        return False
    # Where the other case opens too, only the listing shows the true spelling.
    may_fold = not name.isascii() or os.path.lexists(folder.root / parent / name.swapcase())
    return not may_fold or name in names_in(folder, parent)


def names_in(folder: Folder, parent: str) -> list[str]:
    """The names in one of the base's folders, or none if it doesn't exist."""
    try:
        return os.listdir(folder.root / parent)
    except (FileNotFoundError, NotADirectoryError):
        return []


def _names_near(folder: Folder, parent: str, name: str) -> list[str]:
    """A folder's names, or none if one look shows that none is any spelling of this name."""
    names = names_in(folder, parent)
    return names if f"/{fold(without_suffix(name))}" in fold("/".join(["", *names])) else []


def _file_spelling(name: str) -> str:
    return nfc(without_suffix(name)) + markdown_suffix(name).lower()
