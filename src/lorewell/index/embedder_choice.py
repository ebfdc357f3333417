"""Which embedder a base gets when its user has chosen none."""

from contextlib import suppress
from pathlib import Path

from lorewell.models.defaults import default_model
from lorewell.store.homes import Homes, folder_key
from lorewell.store.settings import Settings

# Shares of notes that are not in English. The gap keeps a base from being embedded to and fro.
_TO_MULTILINGUAL = 0.5
_BACK_TO_ENGLISH = 0.25


class DefaultEmbedder:
    """The choice is kept beside the index, and outlives a rebuild."""

    def __init__(self, homes: Homes, root: Path):
        self._mark = homes.cache / "indexes" / f"{folder_key(root)}.multilingual"

    @property
    def name(self) -> str:
        return default_model("embedder", english=not self._mark.exists())

    def follow(self, share_not_english: float) -> None:
        with suppress(OSError):  # a cache that can't be written takes no model either
            if not self._mark.exists():
                if share_not_english > _TO_MULTILINGUAL:
                    self._mark.touch()
            elif share_not_english < _BACK_TO_ENGLISH:
                self._mark.unlink()


def embedder_of(settings: Settings, root: Path) -> str:
    """A base's embedder as of its last use, without opening it."""
    return settings.embedder_for(root) or DefaultEmbedder(settings.homes, root).name
