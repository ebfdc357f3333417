"""Withdrawing a fact, and flagging what was derived from it."""

from lorewell.facts.fact import locate_fact
from lorewell.facts.staged_facts import Staging
from lorewell.index.catalog import Catalog
from lorewell.index.records import Entry
from lorewell.notes.names import fold
from lorewell.notes.statement import RELATIONS
from lorewell.plurals import plural
from lorewell.wiki.change_types import Change, Request
from lorewell.wiki.dependants import mark_stale
from lorewell.wiki.links import backlinks
from lorewell.wiki.page_write import check_version
from lorewell.wiki.wiki import Wiki


def retract(wiki: Wiki, fact_id: str, request: Request) -> Change:
    """Remove a fact in one op, and mark what rested on it as stale."""
    with wiki.change() as transaction:
        path = locate_fact(wiki, fact_id)
        fact_id = wiki.layout.id_of(path)
        check_version(fact_id, transaction.read(path), request.expect)

        def stage(catalog: Catalog) -> list[str]:
            transaction.reset()
            return withdraw(Staging(wiki, catalog, transaction), path, "retracted")

        stale = wiki.index.use(stage)
        op = transaction.commit(request.intent("retract", fact_id))
    warnings = [f"Marked stale: {plural(len(stale), 'note')} that rested on it."] if stale else []
    return Change(fact_id, wiki.absolute(path), None, op, warnings=warnings, stale=stale)


def withdraw(staging: Staging, path: str, event: str, sparing: str = "") -> list[str]:
    """Remove a fact. Returns the notes that rest on it, however indirectly, now marked stale."""
    staging.unrelate(path, RELATIONS)
    staging.transaction.write(path, None)
    found: dict[str, Entry] = {}
    waiting = [path]
    while waiting:
        for entry in resting_on(staging, waiting.pop()):
            if entry.path not in found and entry.path != sparing and staging.exists(entry.path):
                found[entry.path] = entry
                if entry.kind == "fact":
                    waiting.append(entry.path)
    entries = sorted(found.values(), key=lambda entry: entry.id)
    return mark_stale(staging.transaction, entries, staging.id_of(path), event)


def resting_on(staging: Staging, path: str) -> list[Entry]:
    """The facts that have this one as a ref, and the pages that link to it."""
    wiki, catalog = staging.wiki, staging.catalog
    names = {fold(staging.id_of(path)), fold(staging.id_of(path).removeprefix(wiki.layout.ours))}
    facts = staging.labelled("ref", *sorted(names))
    linking = (catalog.entry_at(wiki.layout.path_of(b.id)) for b in backlinks(wiki, catalog, path))
    return [*facts, *(entry for entry in linking if entry and entry.kind == "page")]
