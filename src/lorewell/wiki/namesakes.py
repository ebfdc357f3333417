"""The pages that already go by a title, so that nothing makes a second one."""

from lorewell.index.catalog import Catalog
from lorewell.index.records import Entry
from lorewell.index.resolver import LAST_RESORT, link_key
from lorewell.notes.names import fold, slug
from lorewell.notes.suffixes import name_in_id


def namesakes(catalog: Catalog, title: str) -> list[Entry]:
    """The pages, in any folder, that have this as their title, an alias or their file's name."""
    title = " ".join(title.split())
    keys = (link_key(title), LAST_RESORT + link_key(title), slug(title))
    found = {}
    for path, name in (each for key in keys for each in catalog.named(key)):
        entry = catalog.entry_at(path)
        if entry is None or entry.kind != "page":
            continue
        names = (name, entry.title, name_in_id(entry.id))
        if fold(title) in map(fold, names) or slug(entry.title) == slug(title) != "untitled":
            found[path] = entry
    return list(found.values())


def title_for_summary(catalog: Catalog, title: str) -> str:
    """A title for a source's page that leaves links by that title to any page which has it."""
    pages = namesakes(catalog, title)
    is_taken = any("stub" not in catalog.labels_of(page.row, "mark") for page in pages)
    return f"{title} (source)" if is_taken else title
