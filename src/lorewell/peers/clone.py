"""`clone`: a new peer of a base that a remote holds."""

import os
import shutil
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from lorewell import limits
from lorewell.errors import Conflict, LorewellError, NotFound
from lorewell.facts.inbox import declared_conflicts
from lorewell.facts.pairs import Disagreement
from lorewell.notes.names import is_safe
from lorewell.peers.checkout import unsafe_names
from lorewell.peers.peer import Peer
from lorewell.peers.pins import forged, pin_creator, pinned_creator
from lorewell.peers.remote import shown
from lorewell.peers.signers import content_commits
from lorewell.peers.sync import remember_remote
from lorewell.plurals import plural
from lorewell.progress import Progress
from lorewell.store import files
from lorewell.store.folder import Folder
from lorewell.store.homes import Homes
from lorewell.store.layout import MANIFEST, Layout, native_layout
from lorewell.store.layout_detection import detect_layout
from lorewell.store.repository import git_errors
from lorewell.store.store import Store
from lorewell.store.worktrees import enclosing_repository
from lorewell.wiki.wiki import Wiki


@dataclass(frozen=True)
class Cloned:
    name: str
    path: str
    branch: str
    remote: str
    conflicts: list[Disagreement] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def clone(
    url: str,
    name: str,
    root: Path,
    homes: Homes,
    ours: str,
    progress: Progress,
    creator: str | None = None,
) -> Cloned:
    """Make a base from a remote, whole or not at all. `ours` is a plain folder's subfolder."""
    if root.is_file() or (root.is_dir() and any(root.iterdir())):
        raise Conflict(
            f"{root} already holds files.",
            "Choose another place, or connect that folder with `lorewell sync PATH --remote URL`.",
            code="exists",
        )
    draft = root.with_name(f".lorewell-{files.random_token()}.tmp")
    draft.mkdir(parents=True)
    try:
        with git_errors():
            result = _fill(draft, url, homes, ours, progress, creator)
        if root.is_dir():  # it may be somebody's working folder, so it stays the same one
            for entry in sorted(os.listdir(draft), key=lambda entry: entry == ".git"):
                os.rename(draft / entry, root / entry)
        else:
            os.rename(draft, root)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    store = Store(root, detect_layout(root, ours), homes, progress=progress)
    with closing(Wiki(name, store, reference=name)) as wiki, store.call():
        with wiki.change():
            pass  # this writes the views and git's index
        conflicts = declared_conflicts(wiki)
    if host := enclosing_repository(root.parent):
        result.notes.append(
            f"It is a repository of its own inside {host}; have that one ignore it."
        )
    return replace(result, name=name, path=str(root), conflicts=conflicts)


def _fill(
    root: Path, url: str, homes: Homes, ours: str, progress: Progress, creator: str | None
) -> Cloned:
    store = Store(root, native_layout(), homes, progress=progress)
    store.create_history(own=True)
    if creator is not None:
        pin_creator(store, creator)
    with closing(Wiki(root.name, store)) as wiki, closing(Peer(wiki, url)) as peer:
        peer.fetch()  # with no bar, which would wipe out git's prompt for a password
        remember_remote(peer)
        start, notices = _starting_point(peer)
        blobs = {change.path: change.new or "" for change in peer.repository.changes(None, start)}
        notices += unsafe_names(path for path in blobs if not is_safe(path))
        if MANIFEST not in blobs:
            (store.state / "plain").touch()
        layout = native_layout() if MANIFEST in blobs else detect_layout(root, ours)
        notices += _check_out(peer, layout, {p: b for p, b in blobs.items() if is_safe(p)})
        peer.repository.git.references.create(f"refs/heads/{peer.branch}", start)
        return Cloned("", "", peer.branch, shown(url), notes=notices)


def _starting_point(peer: Peer) -> tuple[str, list[str]]:
    main, branches = peer.main, peer.branches()
    pinned = pinned_creator(peer.repository)
    if main and any(content_commits(peer.history, main)):
        return main, _unvouched(peer, main) if pinned else []
    creator = pinned or peer.trust.creator
    own = [b for b, tip in branches.items() if creator in (None, peer.signer_of(tip))]
    if pinned and branches and not own:
        raise forged(peer.url or "", "has no content yet, and no branch is the pinned creator's")
    if not own:
        raise NotFound(
            f"{shown(peer.url or '')} holds no base: it has neither main nor a peer's branch.",
            "Make one with `lorewell new`, and connect it with `lorewell sync BASE --remote URL`.",
            code="empty_remote",
        )
    branch = max(own, key=lambda name: peer.history.commit(branches[name]).time)
    return branches[branch], [f"Nothing has been promoted yet, so this starts from {branch}."]


def _unvouched(peer: Peer, main: str) -> list[str]:
    """A notice of commits on main that no trusted key signed. A pin vouches only for signers."""
    keys = peer.trust.signers.keys() | peer.trust.revoked.keys()
    commits = content_commits(peer.history, main)
    count = sum(peer.signer_of(commit.op) not in keys for commit in commits)
    if not count:
        return []
    return [
        f"main has {plural(count, 'commit')} that no trusted key signed, as a host's merges are. "
        "`lorewell audit` lists them."
    ]


def _check_out(peer: Peer, layout: Layout, blobs: dict[str, str]) -> list[str]:
    store, notices = peer.wiki.store, []
    folder = Folder(store.root, layout)
    for done, (path, blob) in enumerate(blobs.items(), 1):
        data = peer.repository.read_blob(blob)
        try:
            if not folder.why_excluded(path):
                limits.check_page_size(len(data), path)
                (store.root / path).parent.mkdir(parents=True, exist_ok=True)
                files.write_new(store.root / path, data, durable=False)
        except (FileExistsError, LorewellError):
            notices.append(f"{path} is too large, or its name is taken here, so it is left out.")
        store.progress("Writing files", done, len(blobs))
    if layout.pages:
        for name in (layout.pages, layout.facts, layout.sources):
            (store.root / name).mkdir(exist_ok=True)
    if hasattr(os, "sync"):
        os.sync()  # a file lost to a power cut would be taken for a deletion
    return notices
