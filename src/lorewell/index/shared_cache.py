"""The shared database as a cache for embedding, which a failure only makes empty for a while."""

import math
import struct
import time
from pathlib import Path

from lorewell.index.postgres_link import Unavailable
from lorewell.index.vector_database import VectorDatabase
from lorewell.index.vector_records import record_type, text_hash
from lorewell.models.model import Model

_PAUSE_SECONDS = 60
_AT_ONCE = 5000


class SharedCache:
    def __init__(self, database: VectorDatabase, model: Model, place: Path):
        self._database, self._model, self._place = database, model, place
        self._model_id: int | None = None
        # Apart, since a user who may only read should go on reading.
        self._reads_from = self._writes_from = 0.0

    def get(self, texts: list[str]) -> dict[str, bytes]:
        """The records that the database has of these texts."""
        hashes = {text_hash(text): text for text in texts}
        wanted, found = list(hashes), dict[bytes, bytes]()
        if wanted and time.monotonic() >= self._reads_from:
            try:
                for first in range(0, len(wanted), _AT_ONCE):
                    found |= self._database.get(self._id(), wanted[first : first + _AT_ONCE])
            except Unavailable:
                self._model_id = None
                self._reads_from = self._writes_from = time.monotonic() + _PAUSE_SECONDS
        size = record_type(self._model).itemsize
        return {hashes[key]: record for key, record in found.items() if _is_sound(record, size)}

    def put(self, records: dict[str, bytes]) -> None:
        """Offer new records by their texts. What fails here, the `Publisher` sends later."""
        if records and time.monotonic() >= self._writes_from:
            by_hash = {text_hash(text): record for text, record in records.items()}
            try:
                self._database.put(self._id(), by_hash, self._place)
            except Unavailable:
                self._writes_from = time.monotonic() + _PAUSE_SECONDS

    def _id(self) -> int:
        if self._model_id is None:
            self._database.greet()
            self._model_id = self._database.model_id(self._model)
        return self._model_id


def _is_sound(record: bytes, size: int) -> bool:
    return len(record) == size and math.isfinite(struct.unpack("<f", record[-4:])[0])
