"""Open Knowledge Format bundles: writing one, and turning one of ours back into a base.

OKF wants a `type` in each file, markdown links, and records for sources. A hidden receipt holds the
lines that this changed, so a file that nobody has edited since comes back byte for byte.
"""

import json
import os
import posixpath
import re
import shutil
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from lorewell.errors import Conflict, InvalidInput, LimitExceeded
from lorewell.index.resolver import Resolver
from lorewell.notes import portable_spelling, splice
from lorewell.notes.diffs import differences
from lorewell.notes.links import Link, brackets_of, find_links, is_destination
from lorewell.notes.names import fold, is_safe
from lorewell.notes.note import Note
from lorewell.notes.suffixes import MARKDOWN, is_mdx, without_suffix
from lorewell.store import files
from lorewell.store.folder import Folder
from lorewell.store.foreign import BUNDLE_RECEIPT
from lorewell.upkeep.base_merge import planned_files, scratch_base
from lorewell.wiki.views import bullet_for
from lorewell.wiki.wiki import Wiki

_VERSION = '---\nokf_version: "0.2"\n---\n\n'
_NOT_EXPORTED = ("manifest.json", ".gitignore", ".allowed_signers", ".promotion.toml")


@dataclass(frozen=True)
class Exported:
    path: str
    documents: int
    attachments: int
    skipped: dict[str, str] = field(default_factory=dict)


def export_okf(wiki: Wiki, out: Path) -> Exported:
    """Write a base as a bundle in the new or empty folder `out`."""
    if out.is_relative_to(wiki.store.root):
        raise InvalidInput(f"{out} is inside the base.", "Give a folder outside it.")
    if wiki.layout.name == "native":
        return _write_bundle(wiki, out)
    with scratch_base(wiki.name) as native:
        contents, skipped = planned_files(wiki, native)
        for path, data in contents.items():
            (native.store.root / path).parent.mkdir(parents=True, exist_ok=True)
            (native.store.root / path).write_bytes(data)
        return replace(_write_bundle(native, out), skipped=skipped)


def _write_bundle(wiki: Wiki, out: Path) -> Exported:
    """Write a native base as a bundle, which appears whole or not at all."""
    if out.is_file() or (out.is_dir() and any(out.iterdir())):
        raise Conflict(f"{out} is not empty.", "Give a new or an empty folder.", code="exists")
    listing, names = wiki.folder.scan(), wiki.index.use(lambda catalog: catalog.all_names())
    ours = (*_NOT_EXPORTED, *wiki.layout.views)
    kept = (path for path in listing.stamps if path not in ours)
    paths = sorted(path for path in kept if not path.startswith(wiki.layout.conflicts))
    places, resolver = _places(wiki, paths), Resolver(wiki.layout, lambda key: names.get(key, []))
    draft = out.with_name(f".{out.name}-{files.random_token()}.tmp")
    receipt: dict[str, Any] = {}
    documents: dict[str, Note] = {}
    try:
        for done, (path, place) in enumerate(places.items(), 1):
            wiki.store.progress("Exporting", done, len(places))
            (draft / place).parent.mkdir(parents=True, exist_ok=True)
            receipt[place] = {"path": path}
            if wiki.layout.kind_of(path):
                with suppress(LimitExceeded):
                    old = wiki.folder.read(path) or b""
                    note = documents[place] = _document(wiki, path, old, resolver, places)
                    new = note.text.encode()
                    receipt[place] |= {"version": files.blob_hash(new), "edits": _edits(new, old)}
                    (draft / place).write_bytes(new)
                    continue
            shutil.copyfile(wiki.store.root / path, draft / place)
        draft.mkdir(parents=True, exist_ok=True)
        _write_indexes(draft, wiki.name, documents)
        (draft / BUNDLE_RECEIPT).write_text(json.dumps(receipt, indent=1))
        if out.is_dir():
            out.rmdir()
        os.rename(draft, out)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return Exported(str(out), len(documents), len(places) - len(documents), listing.skipped)


def unpack(bundle: Folder, root: Path) -> dict[str, str]:
    """Lay a bundle of ours out as a native base. Returns each file's new path."""
    receipt, layout, places = files.read_json(bundle.root / BUNDLE_RECEIPT, {}), bundle.layout, {}
    edited = []
    for path in bundle.scan().stamps:
        if layout.is_ledger(path):
            continue
        entry = receipt.get(path) if isinstance(receipt.get(path), dict) else {}
        place = str(entry.get("path", ""))
        if not is_safe(place) or (root / place).exists():
            place = path if path.startswith((layout.facts, layout.sources)) else f"pages/{path}"
        (root / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(bundle.root / path, root / place)
        with suppress(LimitExceeded, LookupError, TypeError, ValueError, AttributeError):
            data = (bundle.read(path) or b"") if "edits" in entry else None
            if data is not None and files.blob_hash(data) == entry["version"]:
                (root / place).write_bytes(_with_edits(data, entry["edits"]))
            elif layout.kind_of(path) in ("page", "fact"):
                edited.append(place)
        places[path] = place
    # An edited file still links to the names that the bundle gave.
    renamed = {old: new for old, new in places.items() if new not in (old, f"pages/{old}")}
    if not renamed:
        return places
    for place in edited:
        data = (root / place).read_bytes()
        for old, new in renamed.items():
            data = data.replace(f"](/{_escaped(old)}".encode(), f"](/{_escaped(new)}".encode())
        (root / place).write_bytes(data)
    return places


def _places(wiki: Wiki, paths: list[str]) -> dict[str, str]:
    places: dict[str, str] = {}
    taken = set()
    for path in paths:
        place = path.removeprefix(wiki.layout.pages)
        if not wiki.layout.kind_of(path) and place.lower().endswith(".md"):
            place += ".txt"  # every .md in a bundle has to be a document
        elif wiki.layout.kind_of(path) and is_mdx(place):
            place = without_suffix(place) + MARKDOWN  # and every document a .md
        stem, suffix = posixpath.splitext(place)
        is_reserved = suffix.lower() == ".md" and fold(posixpath.basename(stem)) in ("index", "log")
        while is_reserved or fold(place) in taken:
            stem += "-page"
            place, is_reserved = stem + suffix, False
        taken.add(fold(place))
        places[path] = place
    return places


def _document(
    wiki: Wiki, path: str, data: bytes, resolver: Resolver, places: dict[str, str]
) -> Note:
    note, kind = Note.from_bytes(data).cleaned(), wiki.layout.kind_of(path)
    if kind == "source":
        return portable_spelling.with_strict_yaml(note, "document")
    edits = []
    for link in find_links(note):
        found = resolver.resolve(path, link.style, link.target).paths
        if link.target and link.start >= note.body_start and len(found) == 1 and found[0] in places:
            edits.append(_as_markdown(note, link, places[found[0]]))
    note = splice.replace_spans(note, edits)
    note = portable_spelling.with_strict_yaml(note, "observation" if kind == "fact" else "note")
    if note.get_text("topic") and not note.has("description"):
        note = splice.set_meta(note, "description", note.get_text("topic"))
    return portable_spelling.with_okf_records(note)


def _as_markdown(note: Note, link: Link, place: str) -> tuple[int, int, str]:
    target = f"/{_escaped(place)}"
    if link.style == "markdown":
        return link.start, link.end, target
    brackets = brackets_of(note, link)
    if not brackets:
        return link.start, link.start, ""
    start, end = brackets
    if is_destination(note, brackets):
        return start, end, target
    label = note.text[link.end : end - 2].partition("|")[2] or link.target
    anchor = f"#{_escaped(link.anchor)}" if link.anchor else ""
    return start, end, f"[{label}]({target}{anchor})"


def _escaped(text: str) -> str:
    return re.sub(r"""[\s%#?()<>\[\]"']""", lambda match: quote(match[0]), text)


def _write_indexes(root: Path, name: str, documents: dict[str, Note]) -> None:
    lines: dict[str, dict[str, None]] = defaultdict(dict, {"": {}})
    for place, note in documents.items():
        folder, file = posixpath.split(place)
        lines[folder][bullet_for(note.title(file[:-3]), _escaped(file), note.summary) + "\n"] = None
        while folder:
            folder, child = posixpath.split(folder)
            lines[folder][f"- [{child}/]({_escaped(child)}/index.md)\n"] = None
    for folder, listed in lines.items():
        text = f"# {posixpath.basename(folder) or name}\n\n{''.join(listed)}"
        (root / folder / "index.md").write_bytes((text if folder else _VERSION + text).encode())


def _edits(new: bytes, old: bytes) -> list[tuple[int, int, str]]:
    """The runs of lines to replace in `new` to get `old`. Latin-1 carries any byte."""
    ours, theirs = new.splitlines(keepends=True), old.splitlines(keepends=True)
    return [
        (start, end, b"".join(theirs[first:last]).decode("latin-1"))
        for start, end, first, last in differences(ours, theirs)
    ]


def _with_edits(data: bytes, edits: list[tuple[int, int, str]]) -> bytes:
    lines = data.splitlines(keepends=True)
    for start, end, text in reversed(edits):
        lines[start:end] = [text.encode("latin-1")]
    return b"".join(lines)
