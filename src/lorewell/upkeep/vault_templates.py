"""Which pages are another tool's templates, whose gaps are there to be filled."""

import re
from collections.abc import Iterator
from typing import Any

from lorewell.index.catalog import Catalog
from lorewell.index.records import Entry
from lorewell.notes import frontmatter, jsonc
from lorewell.notes.encoding import clean, decode
from lorewell.notes.links import PLACEHOLDER
from lorewell.notes.names import fold
from lorewell.notes.note import Note
from lorewell.notes.suffixes import without_suffix
from lorewell.store.folder import Folder

_OBSIDIAN = ".obsidian"
# The keys that name a template or a folder of them. The daily notes' `folder` doesn't.
_SETTINGS = {
    f"{_OBSIDIAN}/templates.json": ("folder",),
    f"{_OBSIDIAN}/daily-notes.json": ("template",),
    f"{_OBSIDIAN}/zk-prefixer.json": ("template",),
    f"{_OBSIDIAN}/note-composer.json": ("template",),
    f"{_OBSIDIAN}/plugins/templater-obsidian/data.json": ("templates_folder", "template"),
    f"{_OBSIDIAN}/plugins/periodic-notes/data.json": ("template", "templatePath"),
    ".vscode/settings.json": ("foam.templates.folder",),
}
_FILLED_IN = re.compile(r"(?s)\{\{(?:(?!\{\{|\}\}).)*+\}\}|<%(?:(?!<%|%>).)*+%>|\$\{[^{}]*+\}")
_ONLY_FILLING = re.compile(r"(?m)^[ \t]*+\0++[ \t]*+$")


class Templates:
    """The templates that a vault's settings name. A setting that can't be read names none."""

    def __init__(self, folder: Folder, catalog: Catalog):
        self._catalog = catalog
        self._marked = catalog.rows_labelled("key", ["foam_template"])
        self._is_vault = any((folder.root / name).is_dir() for name in (_OBSIDIAN, ".foam"))
        places: list[str] = []
        for file, keys in _SETTINGS.items():
            try:
                places += _values(jsonc.load(clean(decode(folder.load_or_empty(file))[0])), keys)
            except ValueError:
                continue
        names = (place.replace("\\", "/").removeprefix("./").strip("/ ") for place in places)
        self._places = tuple(f"{fold(without_suffix(name))}/" for name in names if name)

    def __contains__(self, entry: Entry) -> bool:
        if self._places and f"{fold(without_suffix(entry.path))}/".startswith(self._places):
            return True
        return entry.row in self._marked

    def excuse(self, entry: Entry) -> bool:
        """Whether invalid frontmatter is a template's, or valid once placeholders are filled in.

        Where nothing else speaks of templates, a placeholder was left by mistake.
        """
        if entry in self:
            return True
        note = Note(self._catalog.text(entry.row))
        is_named = "template" in entry.path.lower()
        is_meant = self._is_vault or is_named or PLACEHOLDER.search(note.body)
        if not is_meant or not note.block:
            return False
        filled = _ONLY_FILLING.sub("", _FILLED_IN.sub("\0", note.yaml_text)).replace("\0", "x")
        return frontmatter.parse(filled)[1] is None


def _values(settings: Any, keys: tuple[str, ...]) -> Iterator[str]:
    pending = [settings]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            yield from (value[key] for key in keys if isinstance(value.get(key), str))
            pending += value.values()
        elif isinstance(value, list):
            pending += value
