"""Erasing from the replaced files that are held because an editor may still write to them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import pygit2
from pygit2.enums import FileMode

from lorewell.erasure.phrases import Phrases
from lorewell.erasure.scrubber import Scrubber
from lorewell.notes.encoding import decode
from lorewell.store.held import Held
from lorewell.store.repository import Repository
from lorewell.store.store import Store

_KEPT = "refs/lorewell/held"


def erase_from_held(store: Store, repository: Repository, scrubber: Scrubber) -> None:
    """Drop or blank the held files. Blanking in place lets an editor's later lines arrive."""
    gone = scrubber.removed_paths | {v.path for v, data in scrubber.edits.items() if data is None}

    def is_unwanted(held: Held) -> bool:
        is_lost = held.blob is not None and not repository.has(held.blob)
        return is_lost or held.path in gone or scrubber.phrases.are_in(held.path)

    blanked = partial(_blanked, scrubber.phrases)

    def blanked_blob(blob: str) -> str:
        return repository.write_blob(blanked(repository.read_blob(blob)))

    store.held.release(is_unwanted)
    store.held.overwrite(blanked, blanked_blob)


@contextmanager
def keeping_held_blobs(store: Store, repository: Repository) -> Iterator[None]:
    """Keep the held files' blobs through a prune: late lines are merged against them."""
    tree = repository.git.TreeBuilder()
    for blob in store.held.blobs():
        tree.insert(blob, pygit2.Oid(hex=blob), FileMode.BLOB)
    (repository.git_dir / f"{_KEPT}.lock").unlink(missing_ok=True)
    reference = repository.git.references.create(_KEPT, tree.write(), force=True)
    yield
    reference.delete()


def _blanked(phrases: Phrases, data: bytes) -> bytes:
    """Overwrite the phrases with as many bytes, so an editor's place in the file stays."""
    text, form = decode(data)

    def size(part: str) -> int:
        return len(form.encode(part)) - len(form.encode(""))

    blanked = phrases.replace(text, lambda m: "x" * (size(text[m.start() : m.end()]) // size("x")))
    return form.encode(blanked)
