"""The notes that cite or govern a file of the project."""

from typing import NamedTuple

from lorewell.index.catalog import Catalog
from lorewell.index.recall_labels import CITED_FILE, FILE_PATTERN, NAMED_FILE
from lorewell.notes.file_mentions import covers


class Bearing(NamedTuple):
    """How a note bears on a file. `is_cited` is False if it only has the path in its text."""

    mention: str
    is_cited: bool


def notes_on(catalog: Catalog, path: str) -> dict[int, Bearing]:
    """By catalog row. The path may leave out leading folders."""
    found = {
        row: Bearing(pattern, is_cited=False)
        for row, pattern in catalog.labelled_from(FILE_PATTERN, "")
        if covers(pattern, path)
    }
    prefix = f"{path.lower().rpartition('/')[2]}\t"
    for field in (NAMED_FILE, CITED_FILE):
        for row, label in catalog.labelled_from(field, prefix):
            mention = label.removeprefix(prefix)
            if covers(mention, path) or "/" not in path:
                found[row] = Bearing(mention, is_cited=field == CITED_FILE)
    return found
