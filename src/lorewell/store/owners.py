"""The record of which folder each history in the data folder belongs to."""

import os
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path

from lorewell.store import files
from lorewell.store.folder import stamp_of
from lorewell.store.homes import Homes, folder_key
from lorewell.store.marks import Mark, mark_of


@dataclass(frozen=True)
class Owner:
    """A history's folder as last seen. With no mark, it has given the history up."""

    path: str
    mark: Mark | None

    @property
    def is_in_place(self) -> bool:
        """Whether the same folder is still at that path."""
        return self.mark is not None and mark_of(self.path) == self.mark


class Owners:
    """The record of owners. A history is named after its folder's first path, for good."""

    def __init__(self, homes: Homes):
        self._folder = homes.data / "histories"
        self._file = self._folder / "owners.json"

    def stamp(self) -> int | None:
        """A number that differs after each change of the record."""
        try:
            return stamp_of(os.stat(self._file))
        except OSError:
            return None

    def recorded(self) -> dict[Path, Owner]:
        """Each history on record, with its owner."""
        owners = {}
        for name, entry in files.read_json(self._file, {}).items():
            with suppress(KeyError, TypeError):  # its folder is then known by its notes
                mark = Mark(*entry["mark"]) if entry["mark"] else None
                owners[self._folder / name] = Owner(str(entry["path"]), mark)
        return owners

    def histories(self) -> list[Path]:
        """Every history, on record or not: an earlier Lorewell knew them by name alone."""
        return sorted(self._folder.glob("[0-9a-f]*.git"))

    def unrecorded_at(self, root: Path) -> Path | None:
        """What an earlier Lorewell took for the history of whatever is at this path."""
        history = self._folder / f"{folder_key(root)}.git"
        return history if history.is_dir() and history not in self.recorded() else None

    def unused_name(self, root: Path) -> Path:
        """A path for a new history of this folder."""
        first = self._folder / f"{folder_key(root)}.git"
        return first.with_stem(f"{first.stem}-{files.random_token(4)}") if first.exists() else first

    def changing(self) -> AbstractContextManager[None]:
        """The lock for making and assigning histories."""
        return files.locked(self._folder / "create.lock")

    def assign(self, history: Path, root: Path) -> None:
        """Give a history to a folder, in place of any other that it had. Needs `changing`."""
        owners, mark = self.recorded(), mark_of(root)
        was = owners.get(history)
        if was and was.mark == mark and was.is_in_place:  # perhaps by another mount's path
            return
        for other, owner in owners.items():
            if owner.mark == mark and not is_another_folder(owner, root):
                owners[other] = Owner(owner.path, None)
        owners[history] = Owner(str(root), mark)
        record = {each.name: vars(owner) for each, owner in owners.items() if each.is_dir()}
        files.write_json(self._file, record)


def is_another_folder(owner: Owner, root: Path) -> bool:
    """Whether the owner is still there, and isn't `root`. A disk's snapshot has equal marks."""
    try:
        return owner.is_in_place and not os.path.samefile(owner.path, root)
    except OSError:
        return False
