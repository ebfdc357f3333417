"""From a base's name or path to its folder."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from lorewell.errors import InvalidInput, NotFound
from lorewell.notes.encoding import has_surrogates
from lorewell.notes.names import fold, nfc, portability_problem
from lorewell.store.homes import PROJECT_BASES
from lorewell.store.settings import Scope, Settings
from lorewell.workspace import discovery


@dataclass(frozen=True)
class Location:
    name: str
    scope: Literal["user", "project", "path"]
    path: str
    attached: bool = False
    registered: bool = False
    tool: str | None = None  # the other program that keeps it, if it was found and not named

    @property
    def root(self) -> Path:
        """The base's folder."""
        return Path(self.path)


def known_bases(settings: Settings) -> list[Location]:
    """Every named base, the project's first: of two with one name, the first wins."""
    attached = settings["active"]
    found: list[Location] = []
    scopes: tuple[Scope, ...] = ("project", "user") if settings.project else ("user",)
    for scope in scopes:
        registered = settings.registered(scope)
        for name, root in sorted((registered | _folders_in(settings, scope)).items()):
            is_attached = name in attached and all(other.name != name for other in found)
            found.append(
                Location(name, scope, str(root), is_attached, registered.get(name) == root)
            )
    others = [("project", each) for each in discovery.in_project(settings.start)]
    for where, other in [*others, *(("user", each) for each in discovery.in_home())]:
        if all(base.root != other.root for base in found):
            taken = {fold(base.name) for base in found}
            name = f"{other.tool}-{other.name}" if fold(other.name) in taken else other.name
            is_attached = name in attached or (other.attached and name not in settings["inactive"])
            scope = "project" if where == "project" else "user"
            found.append(Location(name, scope, str(other.root), is_attached, tool=other.tool))
    return sorted(found, key=lambda base: base.scope != "project")


def namesake(settings: Settings, scope: Scope, name: str) -> Location | None:
    """The base in a scope that has this name, in any case."""
    same_scope = (base for base in known_bases(settings) if base.scope == scope)
    return next((base for base in same_scope if fold(base.name) == fold(name)), None)


def bases_folder(settings: Settings, scope: Scope) -> Path:
    """The folder that holds a scope's own bases."""
    if scope == "project" and settings.project:
        return settings.project / PROJECT_BASES
    return settings.homes.bases


def is_linked(settings: Settings, place: Location) -> bool:
    """Whether a base that is named by its folder is really somewhere else."""
    folders = [project / PROJECT_BASES for project in settings.project_folders]
    homes = folders if place.scope == "project" else [settings.homes.bases]
    return all(place.root.parent != folder.resolve() for folder in homes)


def path_in_project(settings: Settings, root: Path) -> str | None:
    """A folder's path from the project's root, in whichever worktree, if it is inside."""
    inside = filter(root.is_relative_to, reversed(settings.project_folders))
    return next((root.relative_to(folder).as_posix() for folder in inside), None)


def locate(settings: Settings, cwd: Path, name_or_path: str | os.PathLike[str]) -> Location:
    """Find a base by name or path. A name wins over a folder, so `./name` means the folder."""
    known = known_bases(settings)
    text = os.fspath(name_or_path)
    named = next((base for base in known if nfc(base.name) == nfc(text)), None)
    if named and not is_path(name_or_path):
        return named
    root = absolute(cwd, text)
    if text and root.is_dir():
        name = root.parent.name if root.name == ".llm-wiki" else root.name
        if all(base.root != root for base in known):
            root = discovery.only_base_in(root) or root
        by_path = Location(name or "root", "path", str(root))
        return next((base for base in known if base.root == root), by_path)
    if is_path(name_or_path):
        problem = "is a file, not a folder" if os.path.exists(root) else "doesn't exist"
        hint = "Give the folder that holds the notes, or make a base there with `lorewell new`."
        if os.path.exists(root):
            hint = "The base comes first: give its name, or the folder that holds the notes."
        raise NotFound(f"{root} {problem}.", hint, code="base_not_found")
    names = ", ".join(dict.fromkeys(base.name for base in known))
    hint = f"The bases are: {names}." if names else "Make one with `lorewell new NAME`."
    raise NotFound(
        f"There is no base named {text!r}.",
        " ".join([hint, *settings.notes]),
        code="base_not_found",
    )


def is_path(name_or_path: str | os.PathLike[str]) -> bool:
    """Whether an argument can only be a path."""
    return not isinstance(name_or_path, str) or bool(re.search(r"^[.~]|[/\\]", name_or_path))


def absolute(cwd: Path, path: str) -> Path:
    """A user's path, from `cwd`, with `~` and links resolved."""
    if "\0" in path or has_surrogates(path):
        raise InvalidInput(f"{path!r} is not a usable path.", "Rename it with valid UTF-8.")
    return Path(os.path.realpath(cwd / os.path.expanduser(path)))


def check_name(name: str) -> None:
    """Raise InvalidInput unless this can name a base on every system."""
    if not name or has_surrogates(name) or is_path(name) or name.startswith("-"):
        problem: str | None = "a name has no slashes, and doesn't start with a dot, ~ or -"
    else:
        problem = "a name has no commas" if "," in name else portability_problem(name)
    if problem:
        raise InvalidInput(
            f"{name[:80]!r} can't name a base: {problem}.",
            "Use letters, digits and hyphens, as in `team-notes`.",
            code="invalid_name",
        )


def _folders_in(settings: Settings, scope: Scope) -> dict[str, Path]:
    if scope == "user":
        return _subfolders(settings.homes.bases)
    # A link that came with a clone must not lead out of the project.
    return {
        name: root
        for project in reversed(settings.project_folders)
        for name, root in _subfolders(project / PROJECT_BASES).items()
        if root.is_relative_to(project)
    }


def _subfolders(folder: Path) -> dict[str, Path]:
    try:
        names = os.listdir(folder)
    except OSError:
        return {}
    roots = {name: (folder / name).resolve() for name in names if not name.startswith(".")}
    return {name: root for name, root in roots.items() if root.is_dir()}


def with_distinct_names(given: Sequence[Location]) -> list[Location]:
    """Number the bases that share a name, as two folders called `notes` do."""
    places: dict[str, Location] = {}
    for place in {place.path: place for place in given}.values():
        names = (place.name, *(f"{place.name}-{number}" for number in range(2, len(given) + 2)))
        name = next(name for name in names if name not in places)
        places[name] = replace(place, name=name)
    return list(places.values())
