"""The true names of files where the file system folds case, as on macOS and Windows."""

import os
from functools import cache
from pathlib import Path

from lorewell.notes.names import fold, nfc


class Spellings:
    """Looks up how paths are spelled on disk. It remembers, so make a new one after a change."""

    def __init__(self, root: Path):
        self._root = root
        self._names_in = cache(self._list)
        self._folder = cache(self.of)

    def of(self, path: str) -> str:
        """The path in the case that the disk has. One that opens nothing is given back."""
        parent, slash, name = path.rpartition("/")
        parent = self._folder(parent) + slash if parent else ""
        # Only where the other case opens too is the folder worth listing.
        if os.path.lexists(os.path.join(self._root, parent, name.swapcase())):
            alike = self._names_in(parent).get(fold(name), [name])
            if nfc(name) not in map(nfc, alike) and os.path.lexists(self._root / parent / name):
                name = alike[0]
        return parent + name

    def is_former(self, path: str) -> bool:
        """Whether the path opens a file only because case is folded, as after a change of case."""
        return self.of(path) != path

    def _list(self, folder: str) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        try:
            for name in os.listdir(self._root / folder):
                names.setdefault(fold(name), []).append(name)
        except OSError:
            return {}
        return names
