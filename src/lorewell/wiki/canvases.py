"""A base's Obsidian canvases: which files they may name, and where their paths start."""

import os
import posixpath
from contextlib import suppress
from functools import cache
from pathlib import Path

from lorewell.errors import LorewellError
from lorewell.index.catalog import Catalog
from lorewell.index.resolver import link_key
from lorewell.notes.canvas import find_cards
from lorewell.notes.links import find_links
from lorewell.notes.note import Note
from lorewell.notes.suffixes import CANVAS, is_canvas
from lorewell.store.layout import Layout
from lorewell.store.transaction import Transaction


def is_own_canvas(layout: Layout, path: str) -> bool:
    """Whether a file is a canvas whose links follow moves. A source's original never changes."""
    return is_canvas(path) and not path.startswith(layout.sources)


def canvases_in(catalog: Catalog, transaction: Transaction) -> list[str]:
    """The base's canvases, by their paths after the moves that are staged."""
    paths = (transaction.moves.get(path, path) for path in catalog.paths_containing(CANVAS))
    return [path for path in paths if is_own_canvas(transaction.folder.layout, path)]


def keys_in_canvas(transaction: Transaction, path: str) -> set[str]:
    """The link keys of all that a canvas names. One that can't be read names nothing."""
    keys: set[str] = set()
    with suppress(OSError, ValueError, LorewellError):
        for card in find_cards(transaction.read_note(path).shown):
            if card.is_markdown:
                keys.update(link_key(link.target) for link in find_links(Note(card.value)))
            else:
                keys.add(link_key(card.value))
    return keys


def unreadable_canvases(catalog: Catalog, transaction: Transaction) -> list[str]:
    """The canvases that are too large, damaged or closed to us."""
    unreadable = []
    for path in canvases_in(catalog, transaction):
        try:
            find_cards(transaction.read_note(path).shown)
        except (OSError, ValueError, LorewellError):
            unreadable.append(path)
    return unreadable


class Vaults:
    """Translates a card's path, which starts at the nearest folder that has an `.obsidian`.

    That may lie above the base or inside it. With none, or with no `root`, it is the base.
    """

    def __init__(self, root: Path | None = None):
        self._root = root or Path("/")
        self._is_on_disk = root is not None
        self._around = cache(self._find)

    def path_in_base(self, canvas: str, card: str) -> str:
        """The file that a card names. One outside the base starts with `..`."""
        vault = self._around(posixpath.dirname(canvas))
        return card if vault == self._root else _relative(vault / card, self._root)

    def card_for(self, canvas: str, path: str) -> str:
        """How a canvas names one of the base's files."""
        vault = self._around(posixpath.dirname(canvas))
        return path if vault == self._root else _relative(self._root / path, vault)

    def _find(self, folder: str) -> Path:
        start = self._root / folder
        above = (start, *start.parents) if self._is_on_disk else ()
        return next((each for each in above if os.path.isdir(each / ".obsidian")), self._root)


def _relative(path: Path, start: Path) -> str:
    return posixpath.relpath(path.as_posix(), start.as_posix())
