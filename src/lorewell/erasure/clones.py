"""The other clones that Lorewell itself keeps: in the trash, and for a server's agents."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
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


@dataclass(frozen=True)
class Clone:
    """`kind` is trash or agent."""

    kind: str
    wiki: Wiki

    def holds(self, peer: Peer, target: Target) -> bool:
        with self.wiki.store.call():
            graph = Graph(peer.repository, local_tips(peer.repository), self.wiki.store.progress)
            return any(places.in_base(peer, Scrubber(graph, self.wiki.layout, target)))


def kept_clones(wiki: Wiki, plain_folder: str) -> Iterator[Clone]:
    """Every dropped base, and the agents' clones of this one. Each is closed after its turn."""
    homes, remote = wiki.store.homes, wiki.store.history.remote
    for root in sorted(homes.data.glob("trash/*/base")):
        name = files.read_json(root.parent / "base.json", {}).get("name", "base")
        history = None if (root / ".git" / "lorewell").is_dir() else root.parent / "history.git"
        store = Store(root, detect_layout(root, plain_folder), homes, git_dir=history)
        yield from _for_one_turn(Clone("trash", Wiki(name, store)))
    for root in sorted(homes.data.glob("server/peers/*/bases/[!.]*")) if remote else ():
        own_homes = replace(homes, data=root.parent.parent)
        store = Store(root, detect_layout(root, plain_folder), own_homes)
        if store.history.remote == remote:
            yield from _for_one_turn(Clone("agent", Wiki(wiki.name, store)))


def own_hub(wiki: Wiki) -> Path | None:
    """The base's remote, if it is one that `serve` has made."""
    remote, hubs = wiki.store.history.remote, hubs_folder(wiki.store.homes)
    return Path(remote) if remote and Path(remote).parent == hubs else None


def _for_one_turn(clone: Clone) -> Iterator[Clone]:
    try:
        yield clone
    finally:
        clone.wiki.close()
