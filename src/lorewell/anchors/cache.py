"""Results that are slow to work out, shared by all processes. It holds names and hashes only."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from lorewell.store import files

_FORMAT = 1


class Cache:
    """Values on disk. A key displaces what was in its one of 4,096 files, so none is pruned."""

    def __init__(self, folder: Path):
        self._folder = folder

    def get(self, key: str, compute: Callable[[], Any]) -> Any:
        """The cached value, or else the computed one. The key must cover all that it depends on."""
        name = hashlib.sha256(f"{_FORMAT} {key}".encode(errors="replace")).hexdigest()
        file = self._folder / f"{name[:3]}.json"
        with suppress(OSError, KeyError):
            return files.read_json(file, {})[name]
        value = compute()
        with suppress(OSError):  # a full or read-only cache only costs time
            self._folder.mkdir(parents=True, exist_ok=True)
            files.write_json(file, {name: value}, durable=False)
        return value
