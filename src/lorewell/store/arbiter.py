"""What a store asks before it changes a base whose ops count only once a remote has them."""

from contextlib import AbstractContextManager
from typing import Protocol


class Arbiter(Protocol):
    def turn(self) -> AbstractContextManager[None]:
        """Frame a transaction, before the write lock is taken."""

    def publish(self, op: str) -> None:
        """Have an op accepted, before any file changes. If this raises, the op is dropped."""
