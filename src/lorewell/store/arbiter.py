"""What a store asks before it changes a base whose ops count only once a remote has them."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar

T = TypeVar("T")


class Arbiter(Protocol):
    @property
    def is_behind(self) -> bool:
        """Whether the last look at the remote failed."""

    def repeated(self, call: Callable[[], T]) -> T:
        """Make a call that ends in one op, and again if another's op gets in first."""

    def turn(self) -> AbstractContextManager[None]:
        """Frame a transaction, before the write lock is taken."""

    def publish(self, op: str) -> None:
        """Have an op accepted, before any file changes. If this raises, the op is dropped."""
