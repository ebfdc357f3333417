"""The other clones that Lorewell itself keeps: in the trash, and for a server's agents."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from lorewell.erasure import places
from lorewell.erasure.graph import Graph
from lorewell.erasure.local_rewrite import local_tips
from lorewell.erasure.scrubber import Scrubber
from lorewell.erasure.target import Target
from lorewell.peers.hub import hubs_folder
from lorewell.peers.peer import Peer
from lorewell.store import files
from lorewell.store.layout_detection import detect_layout
from lorewell.store.store import Store
from lorewell.wiki.wiki import Wiki


def holds(clone: Peer, target: Target) -> bool:
    """Whether a clone's files or history have the target."""
    with clone.wiki.store.call():
        graph = Graph(clone.repository, local_tips(clone.repository), clone.wiki.store.progress)
        return any(places.in_base(clone, Scrubber(graph, clone.wiki.layout, target)))


def kept_clones(wiki: Wiki, plain_folder: str) -> Iterator[tuple[str, Wiki]]:
    """Each dropped base as "trash", and each agent's clone as "agent", closed after its turn."""
    homes, remote = wiki.store.homes, wiki.store.history.remote
    for root in sorted(homes.data.glob("trash/*/base")):
        name = files.read_json(root.parent / "base.json", {}).get("name", "base")
        history = None if (root / ".git" / "lorewell").is_dir() else root.parent / "history.git"
        store = Store(root, detect_layout(root, plain_folder), homes, git_dir=history)
        with closing(Wiki(name, store, vectors_url=wiki.vectors_url)) as dropped:
            yield "trash", dropped
    if not remote:
        return
    for root in sorted(homes.data.glob("server/peers/*/bases/[!.]*")):
        own_homes = replace(homes, data=root.parent.parent)
        store = Store(root, detect_layout(root, plain_folder), own_homes)
        if store.history.remote == remote:
            with closing(Wiki(wiki.name, store, vectors_url=wiki.vectors_url)) as agents:
                yield "agent", agents


def own_hub(wiki: Wiki) -> Path | None:
    """The base's remote, if it is one that `serve` has made."""
    remote, hubs = wiki.store.history.remote, hubs_folder(wiki.store.homes)
    return Path(remote) if remote and Path(remote).parent == hubs else None
