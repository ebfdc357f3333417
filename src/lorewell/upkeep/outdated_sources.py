"""Finding the sources that today's readers would read differently."""

import hashlib
from contextlib import suppress

from lorewell.errors import LorewellError
from lorewell.index.catalog import Catalog
from lorewell.notes.note import Note
from lorewell.sources.renewal import has_newer_reader, reread
from lorewell.wiki.wiki import Wiki

# Raise it with any change to what a reader gives, so that the verdicts are made again.
_READERS_VERSION = 1


def reads_differently(wiki: Wiki, catalog: Catalog, source: Note, original: str) -> bool:
    """Whether a newer reader gets other words from an original. The index keeps the verdict."""
    if not has_newer_reader(source, original):
        return False
    about = f"{_READERS_VERSION} {source.get_text('sha256')} {source.body}"
    key = f"reread {hashlib.sha256(about.encode()).hexdigest()[:32]}"
    verdict = catalog.get(key)
    if not verdict:
        # With the `office` extra missing, or a file that no longer opens, nothing can be said.
        with suppress(LorewellError, OSError):
            text = reread(source, wiki.store.root / original).text
            verdict = "same" if text.split() == source.body.split() else "different"
            catalog.set(key, verdict)
    return bool(verdict == "different")
