"""A server's hub: the remote of a base that has no other, whose main follows that base."""

from pathlib import Path

from lorewell.peers.peer import Peer
from lorewell.peers.promotion import promote_branch
from lorewell.store.homes import Homes
from lorewell.wiki.change_types import Request


def hubs_folder(homes: Homes) -> Path:
    """Where this machine's server keeps its hubs."""
    return (homes.data / "server" / "hubs").resolve()


def bring_hub_up_to_date(peer: Peer) -> None:
    """Put the base as it is now on its hub's main, for a review. No file of the base changes."""
    store = peer.wiki.store
    if peer.url is None or Path(peer.url).parent != hubs_folder(store.homes):
        return
    with store.call(), store.transaction():
        head = peer.repository.head  # which now has the outside edits
    if head is None or (peer.main and peer.repository.contains(peer.main, head)):
        return
    if not peer.branch.startswith("agent/") or not peer.push(head, peer.branch):
        return
    if promote_branch(peer, peer.branch, Request(), apply=True, by="owner").held:
        # A commit made with plain git is unsigned, though it is part of the base.
        promote_branch(peer, peer.branch, Request(), apply=True, by="force")
