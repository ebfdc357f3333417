"""Finding the folders that other tools keep, in a project and in the user's home."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lorewell.notes import jsonc
from lorewell.notes.encoding import decode
from lorewell.notes.names import nfc
from lorewell.store.homes import KDREAM, MEMORY_BASE, can_be_project, in_main_checkout
from lorewell.store.layout_detection import has_notes_besides, pi_config

_THCLAWS_HOME = ".config/thclaws"
# Every call looks through all the folders above it, and most have none of these.
_SIGNS = (".git", ".thclaws", ".llm-wiki", ".wiki", ".knomit", KDREAM.parts[0])


class Discovered(NamedTuple):
    name: str
    root: Path
    tool: str
    attached: bool = False
    problem: str | None = None  # why it is unknown whether its tool has it attached


def in_project(start: Path) -> list[Discovered]:
    """Other tools' bases in the main checkout, and any more in the caller's own worktree."""
    found = _nearest(shared := in_main_checkout(start))
    if shared == start:
        return found
    names = {(each.tool, each.name) for each in found}
    return found + [each for each in _nearest(start) if (each.tool, each.name) not in names]


def _nearest(start: Path) -> list[Discovered]:
    """The bases of the nearest folder at or above `start` that has any."""
    for folder in (start, *start.parents):
        if not can_be_project(folder):
            break
        if not any(os.access(f"{folder}/{sign}", os.F_OK) for sign in _SIGNS):
            continue
        found = list(_kept_in(folder))
        if os.path.isdir(folder / ".knomit") and os.path.isdir(folder / "kb"):
            found.append(Discovered(folder.name, folder, "knomit"))
        if found or os.path.exists(folder / ".git"):
            return found
    return []


def in_home() -> list[Discovered]:
    """Other tools' bases in the user's home."""
    found = list(_thclaws(Path.home() / _THCLAWS_HOME))
    if vault := _pi_vault(Path(os.environ.get("WIKI_HOME") or Path.home()).expanduser()):
        found.append(Discovered("personal-wiki", vault, "pi"))
    return found


def problems(start: Path) -> list[str]:
    """What is wrong with other tools' settings. Only thClaws has any that count here."""
    homes = [f"{folder}/.thclaws" for folder in (start, *start.parents)]
    if not any(map(os.path.isdir, [*homes, f"{Path.home()}/{_THCLAWS_HOME}"])):
        return []
    return sorted({each.problem for each in (*in_project(start), *in_home()) if each.problem})


def only_base_in(folder: Path) -> Path | None:
    """What is meant by a folder that has no notes but those which one tool keeps in it."""
    if folder.parts[-2:] == KDREAM.parts and os.path.isdir(folder / "memory"):
        return folder / "memory"
    found = list(_kept_in(folder))
    is_clear = len(found) == 1 and not os.path.isdir(folder / "pages")
    return found[0].root if is_clear and not has_notes_besides(folder, ()) else None


def _kept_in(folder: Path) -> Iterator[Discovered]:
    found = list(_thclaws(folder / ".thclaws"))
    if vault := _pi_vault(folder):
        found.append(Discovered("wiki", vault, "pi"))
    if os.path.isdir(folder / KDREAM):
        found += [
            Discovered(MEMORY_BASE, memory.resolve(), "kdream")
            for memory in (folder / KDREAM).glob("memory/")
        ]
    # A link that came with a clone must not lead out of the project.
    return (each for each in found if each.root.is_relative_to(folder))


def _pi_vault(folder: Path) -> Path | None:
    places = (folder / ".llm-wiki", folder / ".llm-wiki" / ".llm-wiki")
    vault = next((place for place in places if pi_config(place)), None)
    if vault is None and os.path.isdir(folder / ".wiki") and pi_config(folder):
        vault = folder
    return vault.resolve() if vault else None


def _thclaws(home: Path) -> Iterator[Discovered]:
    if not os.path.isdir(home):
        return
    file, names, problem = home / "settings.json", [], None
    try:
        names = _active_in(file)
    except (OSError, ValueError) as error:
        problem = (
            f"{file} can't be read ({getattr(error, 'strerror', error)}), so it attaches no base. "
            "Correct it, or run `lorewell use NAME`."
        )
    for root in (*sorted(home.glob("state/kms/[!.]*")), *sorted(home.glob("kms/[!.]*"))):
        if root.is_dir() and not root.is_symlink():
            yield Discovered(root.name, root.resolve(), "thclaws", nfc(root.name) in names, problem)


def _active_in(file: Path) -> list[str]:
    settings = jsonc.load(decode(file.read_bytes())[0]) if file.exists() else {}
    kms = settings.get("kms") or {}
    active = (kms.get("active") or []) if isinstance(kms, dict) else None
    names = active if isinstance(active, list) else [active]
    if not all(isinstance(name, str) for name in names):
        raise ValueError("`kms.active` is not a list of names")
    return [nfc(str(name).strip()) for name in names]
