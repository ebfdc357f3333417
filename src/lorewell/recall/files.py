"""The notes that cite or govern a file of the project."""

from typing import NamedTuple

from lorewell.index.catalog import Catalog
from lorewell.index.recall_labels import CITED_FILE, NAMED_FILE, PATTERN
from lorewell.notes.file_mentions import covers


class Bearing(NamedTuple):
    """How a note bears on a file. `is_cited` is False if it only has the path in its text."""

    mention: str
    is_cited: bool
    is_folder: bool


def notes_on(catalog: Catalog, path: str, *, is_whole: bool = True) -> dict[int, Bearing]:
    """The notes on a file, by catalog row. A path that isn't whole may lack leading folders."""
    found = {}
    for field in (NAMED_FILE, CITED_FILE):
        for name in (PATTERN, path.lower().rpartition("/")[2]):
            for row, label in catalog.labelled_from(field, f"{name}\t"):
                mention = label.partition("\t")[2]
                if covers(mention, path) or (not is_whole and covers(path.lower(), mention)):
                    means_files = "*" in mention or path.lower().endswith(mention)
                    is_folder = name == PATTERN and not means_files
                    found[row] = Bearing(mention, field == CITED_FILE, is_folder)
    return found
