"""What the parts of `Base` share, and the way from a `Base` to the library beneath it."""

from typing import TypedDict

from lorewell.store.settings import Settings
from lorewell.store.store import Store
from lorewell.wiki.wiki import Wiki


class OpOptions(TypedDict, total=False):
    """The options of every change."""

    run: str | None
    reason: str | None
    allow_secrets: bool


class NoteOptions(OpOptions, total=False):
    """The options of a change to one note."""

    expect: str | None


class Opened:
    """The state of a `Base`, which the underscores keep out of the public interface."""

    _store: Store
    _wiki: Wiki
    _settings: Settings


def wiki_of(base: Opened) -> Wiki:
    """Return what the library's functions take. Use it within `wiki.store.call()` or `reading`."""
    return base._wiki  # noqa: SLF001 (this is the door)
