"""Who is calling: the one value that decides a call's limits and the author of its ops."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from lorewell.store.ops import Person


@dataclass(frozen=True)
class Actor:
    """A caller. Ops name `person` as their author, or else the signing key's own address."""

    is_agent: bool = False
    is_remote: bool = False  # it calls through the server, and so has no project or transcript
    person: Person | None = None
    project: Path | None = None  # for a remote caller, code that facts may be checked against

    @property
    def is_local_person(self) -> bool:
        """Whether it is somebody at this machine, who may read any file and may erase."""
        return not (self.is_agent or self.is_remote)

    def as_agent(self) -> "Actor":
        """The same caller, doing an agent's work."""
        return Actor(is_agent=True, is_remote=self.is_remote)


LOCAL_PERSON = Actor()
REMOTE_AGENT = Actor(is_agent=True, is_remote=True)

_acting: ContextVar[Actor | None] = ContextVar("acting", default=None)


@contextmanager
def acting_as(actor: Actor) -> Iterator[None]:
    """Make this thread's calls as another actor. Others who share the open bases don't notice."""
    before = _acting.set(actor)
    try:
        yield
    finally:
        _acting.reset(before)


def current_actor(opener: Actor) -> Actor:
    """The actor inside `acting_as`, or else the one who opened the base or workspace."""
    return _acting.get() or opener
