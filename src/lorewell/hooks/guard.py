"""The files of a base that an agent's own file tools may not change."""

from pathlib import Path

from lorewell.store.detecting import detect_layout
from lorewell.store.layout import MANIFEST, POLICY, SIGNERS
from lorewell.workspace.workspace import Workspace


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
