"""Which embedder a base gets when its user has chosen none."""

from contextlib import suppress
from pathlib import Path

from lorewell.index.catalog import Catalog
from lorewell.index.languages import ENGLISH, votes
from lorewell.models.defaults import default_model
from lorewell.store.homes import Homes, folder_key
from lorewell.store.settings import Settings

# Shares of notes that are not in English. The gap keeps a base from being embedded to and fro.
_TO_MULTILINGUAL = 0.5
_BACK_TO_ENGLISH = 0.25
_SAMPLE = 200
_FEWEST_HINTS = 5


class DefaultEmbedder:
    """Chooses by the notes' language. The choice lies beside the index, to outlive it."""

    def __init__(self, homes: Homes, root: Path):
        self._mark = homes.cache / "indexes" / f"{folder_key(root)}.multilingual"
        self._seen: tuple[Catalog, int] | None = None

    @property
    def name(self) -> str:
        """The embedder as last chosen."""
        return default_model("embedder", english=not self._mark.exists())

    def follow(self, catalog: Catalog) -> None:
        """Choose again if the notes have changed."""
        seen = (catalog, catalog.generation)
        if seen == self._seen:
            return
        self._seen, share_not_english = seen, _share_not_english(catalog)
        with suppress(OSError):  # a cache that can't be written takes no model either
            if not self._mark.exists():
                if share_not_english > _TO_MULTILINGUAL:
                    self._mark.touch()
            elif share_not_english < _BACK_TO_ENGLISH:
                self._mark.unlink()


def embedder_of(settings: Settings, root: Path) -> str:
    """A base's embedder as of its last use, without opening it."""
    return settings.embedder_for(root) or DefaultEmbedder(settings.homes, root).name


def _share_not_english(catalog: Catalog) -> float:
    """Estimate it from a sample. A short note only hints, and several hints count."""
    entries = catalog.sample(_SAMPLE)
    certain = sum(not entry.english for entry in entries)
    hints = sum(_looks_foreign(entry.summary) for entry in entries if entry.english)
    return (certain + (hints if hints >= _FEWEST_HINTS else 0)) / max(len(entries), 1)


def _looks_foreign(text: str) -> bool:
    counts = votes(text.split())
    return max(counts.values(), default=0) > counts[ENGLISH]
