"""Putting the rewritten history on the remote."""

from collections.abc import Callable

from lorewell.erasure.envelopes import seal_markers
from lorewell.erasure.graph import Graph
from lorewell.erasure.rewriter import Rewriter, Twins, commits_among, refs_of
from lorewell.erasure.scrubber import Scrubber
from lorewell.errors import Conflict, Refused
from lorewell.peers.erasures import same_trust
from lorewell.peers.peer import Peer
from lorewell.peers.remote import RemoteError, shown
from lorewell.store.ops import ERASE, Intent

EVERY_REF = "refs/lorewell/remote/"
"""Where all of the remote's refs are fetched to while an erasure needs them."""

_MAIN = "refs/heads/main"
# Git hosts keep these refs for themselves, and refuse a push to them.
HOSTS_OWN = ("refs/pull", "refs/merge-requests/", "refs/changes/", "refs/keep-around/")
_ATTEMPTS = 10


def remote_refs(peer: Peer) -> dict[str, str]:
    """The refs that `fetch_every_ref` got, by their names at the remote."""
    fetched = refs_of(peer.repository, EVERY_REF)
    return {name.replace(EVERY_REF, "refs/", 1): target for name, target in fetched.items()}


def publish(peer: Peer, scrubber_for: Callable[[Graph], Scrubber]) -> Scrubber:
    """Rewrite every ref that holds the target, all at once. Returns the scrubber that did it."""
    for _ in range(_ATTEMPTS):
        peer.remote.fetch()
        if peer.erasure_ahead():
            break
        peer.take_up_main()
        peer.remote.fetch_every_ref(EVERY_REF)
        refs = {ref: to for ref, to in remote_refs(peer).items() if not ref.startswith(HOSTS_OWN)}
        if refs.get(_MAIN) != peer.main:
            continue
        tips = commits_among(peer.repository, refs.values())
        scrubber = scrubber_for(Graph(peer.repository, tips, peer.wiki.store.progress))
        rewriter = Rewriter(peer, scrubber, Twins(peer, peer.trust, tips))
        updates = {ref: (old, rewriter.new_target(old)) for ref, old in refs.items()}
        updates = {ref: (old, new) for ref, (old, new) in updates.items() if old != new}
        intent = Intent(ERASE, scrubber.target.name, envelopes=seal_markers(scrubber))
        if not updates or _push(peer, updates, intent):
            return scrubber
    raise Conflict(
        "Others kept changing the remote, so nothing was erased.",
        "Sync, and try again.",
        code="main_busy",
    )


def replace_own_branch(peer: Peer, twins: Twins, scrubber_for: Callable[[Graph], Scrubber]) -> None:
    """Rewrite this peer's branch at the remote, if a push has put the old history back there."""
    repository, ref = peer.repository, f"refs/heads/{peer.branch}"
    if tip := peer.branches().get(peer.branch):
        scrubber = scrubber_for(Graph(repository, [tip], peer.wiki.store.progress))
        new = Rewriter(peer, scrubber, twins, settled_ops(peer)).new_target(tip)
        if new != tip and peer.remote.replace({ref: (tip, new)}):
            peer.remote.fetch()


def settled_ops(peer: Peer) -> set[str]:
    """The ops on main, which no one peer may rewrite, even if they have the text anew."""
    return set(peer.repository.walk(peer.fetched_main, None)) if peer.fetched_main else set()


def _push(peer: Peer, updates: dict[str, tuple[str, str]], intent: Intent) -> bool:
    """Force the refs. A trusted key adds a record to main, which tells the others to follow."""
    is_only_ours = updates.keys() == {f"refs/heads/{peer.branch}"}
    is_trusted = peer.trust.allows(peer.identity.public_key)
    if not (is_trusted or is_only_ours):
        raise Refused(
            "Other peers' history holds it too, and only a trusted signer may rewrite that. "
            "Nothing was erased.",
            "Ask one to run the same command; your next sync then follows.",
            code="not_trusted",
        )
    try:
        return peer.remote.replace(updates | (_record(peer, updates, intent) if is_trusted else {}))
    except RemoteError as error:
        if error.code == "remote_unreachable":
            raise
        if is_only_ours and is_trusted:  # main may be protected, and it needs no rewriting
            return peer.remote.replace(updates)
        raise RemoteError(
            f"{error.message} Nothing was erased.",
            f"Erasing rewrites {', '.join(updates)} at {shown(peer.url or '')}, and adds a record "
            "to main. Allow forced pushes there, and pushes to main, for a moment, and try again.",
            code="remote_refused",
        ) from error


def _record(
    peer: Peer, updates: dict[str, tuple[str, str]], intent: Intent
) -> dict[str, tuple[str, str]]:
    if peer.main is None:
        return {}
    main = updates.get(_MAIN, ("", peer.main))[1]
    if not same_trust(peer.trust_at(main), peer.trust):
        raise Refused(
            "That would rewrite a change of the signers that this key can't vouch for, since it "
            "was trusted only later. Nothing was erased.",
            "Ask the base's creator to run the same command.",
            code="not_trusted",
        )
    return {_MAIN: (peer.main, peer.commit_on_main({}, intent, parent=main))}
