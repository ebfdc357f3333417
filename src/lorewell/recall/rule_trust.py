"""Whose rules an agent may follow. Anybody else's are given as reference only."""

import re
from collections.abc import Iterable

from lorewell.index.catalog import Catalog
from lorewell.index.records import Entry
from lorewell.store import ids
from lorewell.wiki.wiki import Wiki

_WEB_FOOTNOTE = re.compile(r"^\[\^[^\]\n]+\]:.*://", re.MULTILINE)


def vouched_rules(wiki: Wiki, catalog: Catalog, rules: Iterable[Entry]) -> set[int]:
    """The rows of the rules that rest on no outside document, and that no stranger pushed."""
    if wiki.is_past:
        return set()
    own = [entry for entry in rules if not _is_from_outside(wiki, catalog, entry)]
    if not own or not wiki.store.history.remote:
        return {entry.row for entry in own}
    from lorewell.peers.trusted_files import agreed_paths

    agreed = agreed_paths(wiki, {entry.path: catalog.file(entry.path)[1] for entry in own})
    return {entry.row for entry in own if entry.path in agreed}


def _is_from_outside(wiki: Wiki, catalog: Catalog, entry: Entry) -> bool:
    """Whether it rests on a document or a web page, and the user hasn't confirmed it."""
    if "user" in catalog.labels_of(entry.row, "method"):
        return False
    pages = (
        catalog.entry_at(wiki.layout.path_of(ref)) for ref in catalog.labels_of(entry.row, "ref")
    )
    return any(_cites_outside(wiki, catalog, each.row) for each in (entry, *pages) if each)


def _cites_outside(wiki: Wiki, catalog: Catalog, row: int) -> bool:
    content = catalog.content(row)
    if "://" in content.other_values or _WEB_FOOTNOTE.search(content.text):
        return True
    for alias in [*catalog.labels_of(row, "cites"), *(each.alias for each in content.citations)]:
        path = ids.find_source(wiki.folder, alias) if "/" not in alias else None
        source = catalog.entry_at(path) if path else None
        if source and source.type != "conversation":
            return True
    return False
