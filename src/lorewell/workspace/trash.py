"""Dropped bases, kept with their history until somebody deletes them."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from lorewell import clock
from lorewell.errors import Conflict, NotFound
from lorewell.store import files
from lorewell.store.homes import Homes
from lorewell.store.owners import Owners


@dataclass(frozen=True)
class Trashed:
    name: str
    path: str  # where it was, and where it is restored to
    dropped: str
    trash: str


def put_in_trash(homes: Homes, name: str, root: Path, history: Path) -> Trashed:
    """Move a base and its history to the trash."""
    now = clock.now()
    place = homes.data / "trash" / f"{now:%Y%m%d-%H%M%S-%f}-{files.random_token(2)}"
    record = {"name": name, "path": str(root), "dropped": clock.timestamp(now)}
    files.write_json(place / "base.json", record)
    shutil.move(root, place / "base")
    # So that deleting it from the trash leaves nothing. A base's own `.git` has gone with it.
    if history.exists():
        shutil.move(history, place / "history.git")
    return Trashed(**record, trash=str(place))


def list_trash(homes: Homes) -> list[Trashed]:
    """The dropped bases, newest first."""
    places = sorted((base.parent for base in homes.data.glob("trash/*/base")), reverse=True)
    records = ((files.read_json(place / "base.json", {}), place) for place in places)
    return [Trashed(**record, trash=str(place)) for record, place in records if record]


def restore(homes: Homes, name: str) -> Trashed:
    """Bring back the latest base dropped under this name, or the one with this trash folder."""
    trashed = list_trash(homes)
    found = next(
        (t for t in trashed if name in (t.name, t.path, t.trash, Path(t.trash).name)), None
    )
    if found is None:
        names = ", ".join(dict.fromkeys(t.name for t in trashed)) or "nothing"
        raise NotFound(f"The trash has no base {name!r}.", f"It holds {names}.")
    root, place = Path(found.path), Path(found.trash)
    if root.exists():
        raise Conflict(f"{root} exists again.", "Drop or rename it, then restore.", code="exists")
    root.parent.mkdir(parents=True, exist_ok=True)
    owners = Owners(homes)
    with owners.changing():
        history = owners.unused_name(root)
        if (place / "history.git").exists():
            shutil.move(place / "history.git", history)
        shutil.move(place / "base", root)
        if history.exists():
            owners.assign(history, root)
    shutil.rmtree(place)
    return found
