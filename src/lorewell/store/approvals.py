"""The project settings that the user has approved, kept where a clone can't write."""

from pathlib import Path
from typing import Any

from lorewell.store import files
from lorewell.store.homes import Homes, folder_key


class Approvals:
    """A project's approved keys and values. A changed value needs a new approval."""

    def __init__(self, homes: Homes, project: Path):
        self._file = homes.data / "trusted" / f"{folder_key(project)}.json"
        self._items: list[list[Any]] = files.read_json(self._file, [])

    def __contains__(self, item: tuple[str, Any]) -> bool:
        return list(item) in self._items

    def add(self, items: list[tuple[str, Any]]) -> None:
        if new := [list(item) for item in items if item not in self]:
            self._items += new
            files.write_json(self._file, self._items)
