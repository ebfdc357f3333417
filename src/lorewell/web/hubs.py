"""The remote through which a served base and its guests' clones meet."""

import subprocess
from functools import partial
from pathlib import Path

from lorewell.base import Base
from lorewell.base.opened import wiki_of
from lorewell.errors import StorageError
from lorewell.peers.hub import bring_hub_up_to_date, hubs_folder
from lorewell.peers.peer import as_peer
from lorewell.peers.sync import sync
from lorewell.processes import without_window
from lorewell.store import files
from lorewell.store.history_location import own_history
from lorewell.wiki.change_types import Request
from lorewell.workspace.workspace import Workspace


def key_of(base: Base) -> str:
    """The name of a base's hub and clones. It follows a move, but not a new base in its place."""
    store = wiki_of(base).store
    record = store.state / "server.json"
    if (known := files.read_json(record, {})).get("path") != base.path:
        with store.call(), store.locked():
            if (known := files.read_json(record, {})).get("path") != base.path:
                # A copy of the folder has the record too, but its original is still there.
                is_moved = known and not _is_copy(base, known)
                key = known["key"] if is_moved else files.random_token(8)
                known = {"path": base.path, "key": key}
                files.write_json(record, known)
    return str(known["key"])


def _is_copy(base: Base, record: dict[str, str]) -> bool:
    """Whether the base that a record names is still there, with the same key."""
    original = own_history(Path(record["path"]))
    if original is None or own_history(Path(base.path)) is None:
        return False
    theirs: dict[str, str] = files.read_json(original / "lorewell" / "server.json", {})
    return theirs.get("key") == record["key"]


def remote_of(host: Workspace, base: Base, key: str) -> tuple[str, bool]:
    """A base's remote, and whether that is a hub. One with no remote is given a hub here."""
    wiki, hubs = wiki_of(base), hubs_folder(host.homes)
    url = base.remote()
    if url and Path(url).parent != hubs:
        return url, False
    hub = hubs / f"{key}.git"
    with files.locked(hub.with_suffix(".lock")):
        record = hub.with_suffix(".json")
        if not hub.is_dir():
            record.unlink(missing_ok=True)
            _make_hub(hub)
        with wiki.store.call(), wiki.change():
            head = wiki.store.history.head
        if (last := files.read_json(record, "")) != head or url != str(hub):
            # An emptied hub is filled again from the base.
            share = partial(sync, wiki, str(hub), Request(), accept_rewrite=True, to_hub=True)
            if not last:  # it signs for whoever logs in
                share(promote=False)
                base.trust(host.whoami().key, server=True)
            shared = share(promote=True)
            if not shared.promoted:  # as with a commit made with plain git
                with as_peer(wiki) as peer:
                    bring_hub_up_to_date(peer)
            # Not the head as it is now, which may be an edit that missed the push.
            files.write_json(record, shared.op or head, durable=False)
    return str(hub), True


def _make_hub(hub: Path) -> None:
    command = ["git", "init", "-q", "--bare", str(hub)]
    made = subprocess.run(command, capture_output=True, text=True, creationflags=without_window())
    if made.returncode:
        raise StorageError(f"{hub} can't be made ({made.stderr.strip()}).", "Check that folder.")
