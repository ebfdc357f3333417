"""Copying a folder of any layout into a native base, with an account of every file."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from lorewell.errors import InvalidInput
from lorewell.notes.encoding import clean
from lorewell.store.foreign import BUNDLE_RECEIPT
from lorewell.upkeep.base_merge import Merged, merge_bases, scratch_base
from lorewell.upkeep.bundles import unpack
from lorewell.wiki.change_types import Request
from lorewell.wiki.wiki import Wiki


@dataclass(frozen=True)
class Imported:
    """Each file of the folder is in `copied`, with its new path, or in `left`, with the reason."""

    layout: str
    copied: dict[str, str]
    left: dict[str, str]
    applied: bool
    op: str | None = None


def import_base(source: Wiki, target: Wiki, request: Request, *, apply: bool) -> Imported:
    """Copy a folder into a native base, or only say what that would do."""
    if target.layout.name != "native":
        raise InvalidInput(
            f"{target.name} is not a native base.", "Give a new name, or use `merge`."
        )
    if (source.store.root / BUNDLE_RECEIPT).is_file():
        with scratch_base(source.name) as unpacked:
            places = unpack(source.folder, unpacked.store.root)
            merged = merge_bases(unpacked, target, request, apply=apply, is_import=True)
        copied = {old: merged.places[new] for old, new in places.items() if new in merged.places}
        skipped = {old: merged.skipped[new] for old, new in places.items() if new in merged.skipped}
        merged = replace(merged, places=copied, skipped=skipped)
    else:
        merged = merge_bases(source, target, request, apply=apply, is_import=True)
    others = (path for path in _every_file(source.store.root) if path not in merged.places)
    left = {clean(path): _why_left(source, merged, path) for path in others}
    return Imported(source.layout.name, merged.places, left, apply, merged.op)


def _every_file(root: Path) -> Iterator[str]:
    """The path of every file. A link or a repository stands for all that is in it."""
    for folder, folders, names in os.walk(root):
        here = Path(folder)
        closed = [
            name
            for name in folders
            if name == ".git" or (here / name).is_symlink() or (here / name / ".git").exists()
        ]
        folders[:] = sorted({*folders} - {*closed})
        yield from ((here / name).relative_to(root).as_posix() for name in sorted(names + closed))


def _why_left(source: Wiki, merged: Merged, path: str) -> str:
    layout = source.layout
    if why := merged.skipped.get(path):
        return why
    if path in (layout.schema, layout.ontology):
        return "The base has its own."
    if layout.is_ledger(path) or path in layout.views:
        return "It is an index or a log, and the base makes its own."
    if why := source.folder.why_excluded(path):
        return f"It is not read: {why}."
    if path not in layout.support_files and not path.lower().endswith((".json", ".jsonl")):
        return f"It lies outside {layout.pages} and the other folders that this layout reads."
    return "It is a setting or a working file of the folder's own tool."
