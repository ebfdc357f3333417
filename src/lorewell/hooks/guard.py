"""The files of a base that an agent's own file tools may not change."""

import glob
import os
from pathlib import Path
from urllib.parse import unquote

from lorewell.store.layout import MANIFEST, POLICY, SIGNERS
from lorewell.store.layout_detection import detect_layout
from lorewell.workspace.workspace import Workspace


def files_meant(workspace: Workspace, name: str, *, may_search: bool) -> list[Path]:
    """The files that a host may take a name for: pi and Gemini CLI accept more than paths."""
    bare = name.removeprefix("@").removeprefix("file:///" if os.name == "nt" else "file://")
    names = [name, os.path.expanduser(bare), unquote(bare), name.removeprefix("@/")]
    paths = [Path(each) for each in dict.fromkeys(names) if "\0" not in each]
    files = [workspace.cwd / path for path in paths]
    if may_search and not any(map(os.path.exists, files)):
        roots = [base.root for base in workspace.bases()]
        for end in (path for path in paths if path.name and not path.is_absolute()):
            found = (file for root in roots for file in root.rglob(glob.escape(end.name)))
            files += [file for file in found if file.parts[-len(end.parts) :] == end.parts]
    return [Path(os.path.realpath(file)) for file in files]


def why_protected(workspace: Workspace, file: Path) -> str | None:
    """What to tell an agent that wants to edit this file, or None if it may."""
    known = {base.root for base in workspace.bases()}
    for root in (p for p in file.parents if p in known or (p / MANIFEST).is_file()):
        layout = detect_layout(root, workspace.settings()["plain.folder"])
        path = file.relative_to(root).as_posix()
        if root not in known and not layout.shapes_pages:
            continue
        if path.startswith(layout.sources):
            return "Sources are never edited. Write a page about it, or `ingest` a new version."
        if file.is_file() and path in layout.views and layout.is_view(path, file.read_bytes()):
            return "Lorewell generates this file. Change the pages, and it follows."
        if path in (SIGNERS, POLICY) or path.startswith(layout.conflicts):
            return "Lorewell keeps this file. Use `resolve`, or ask a person to use `trust`."
    return None
