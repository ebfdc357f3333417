"""`watch`: fetching a base's URL sources again, to find those that have changed."""

import ipaddress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from lorewell.base import Base
from lorewell.base.opened import wiki_of
from lorewell.capture.access import Access
from lorewell.capture.ingestion import material_from
from lorewell.capture.source_store import Options, store_source
from lorewell.errors import LorewellError, storage_errors
from lorewell.sources.material import is_url, text_hash
from lorewell.store.layout import alias_of
from lorewell.wiki.change_types import Request


@dataclass(frozen=True)
class Watched:
    changed: list[str] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)


def refetch(base: Base, run: str, *, allow_private: bool) -> Watched:
    """Fetch each URL source, and store it if its text changed. Bytes often differ anyway."""
    wiki, result = wiki_of(base), Watched()
    is_shared = base.remote()
    for source in base.sources():
        if not is_url(source.origin):
            continue
        # Only the owner can have ingested a private address, unless the base is shared. Any other
        # may be an agent's choice, and may have come to lead inside since.
        is_owners = not is_shared and _is_plainly_private(source.origin)
        access = Access(Path(base.path), None, allow_private or is_owners)
        try:
            with storage_errors():
                material = material_from(wiki, source.origin, None, source.title, access)
            if text_hash(material.text) != text_hash(base.read(source.id).body):
                options = Options(Request(run=run), alias_of(f"{source.id}.md"), force=True)
                with wiki.store.call():
                    result.stale.extend(store_source(wiki, material, options).stale)
                result.changed.append(source.id)
        except LorewellError as error:
            result.failed.append(f"{source.id}: {error.message}")
    return result


def _is_plainly_private(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or not ipaddress.ip_address(host).is_global
    except ValueError:
        return False
