"""The methods of `Base` for peers. They only delegate, and import when called."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, Unpack

from lorewell.base.erasure_guard import heeds_erasures
from lorewell.base.opened import Opened, OpOptions
from lorewell.errors import Refused
from lorewell.wiki.change_types import Request

if TYPE_CHECKING:
    from lorewell.erasure.erase import Erased
    from lorewell.peers.audit import Audit
    from lorewell.peers.blame import BlamedLine
    from lorewell.peers.peer import Peer
    from lorewell.peers.promotion import Promotion
    from lorewell.peers.rejection import Rejection
    from lorewell.peers.sync import Synced
    from lorewell.peers.trust_changes import Peers, Trusted


class PeerMethods(Opened):
    def remote(self) -> str | None:
        """The URL that the base syncs with, if it is shared."""
        with self._store.call():
            return self._store.history.remote

    @heeds_erasures
    def sync(
        self,
        remote: str | None = None,
        *,
        accept_rewrite: bool = False,
        put_back: bool = False,
        creator: str | None = None,
        **op: Unpack[OpOptions],
    ) -> Synced:
        """Fetch, merge main and push this peer's branch. `remote` connects the base first.

        After a rewrite of main, `accept_rewrite` leaves out what the remote no longer has, and
        `put_back` pushes it again.
        `creator` pins that key: from now on, a main that it didn't found is refused.
        """
        from lorewell.peers.pins import pin_creator
        from lorewell.peers.replica import Replica
        from lorewell.peers.sync import sync

        if isinstance(self._store.arbiter, Replica):
            return self._store.arbiter.sync()
        if creator is not None:
            with self._store.call():
                pin_creator(self._store, creator)
        promote = self._settings.reread()["sync.promote"]
        url = None if remote is None else str(remote)
        options = {"accept_rewrite": accept_rewrite, "put_back": put_back, "promote": promote}
        return sync(self._wiki, url, Request(**op), **options)

    def erase(
        self, id: str | None = None, *, text: str | None = None, apply: bool = False
    ) -> Erased:
        """Where a note or a text is; with `apply`, remove it from there and from all of history.

        It is pushed, peers follow it, and it can't be undone. Only a person may.
        """
        from lorewell.erasure.erase import erase
        from lorewell.peers.remote import Remote
        from lorewell.peers.turns import ahead_of_servers

        if not self._store.actor.is_local_person:
            raise Refused(
                "Only a person may erase, since it can't be undone.",
                "Ask them to run `lorewell erase`.",
                code="people_only",
            )
        url = self.remote() if apply else None
        with ahead_of_servers(Remote(self._store, url)) if url else nullcontext():
            return erase(self._wiki, id, text, self._settings["plain.folder"], apply=apply)

    def peers(self) -> Peers:
        """The branches on the remote, and how far each is ahead of main."""
        from lorewell.peers.trust_changes import list_peers

        with self._as_peer() as peer:
            return list_peers(peer)

    @heeds_erasures
    def promote(
        self,
        branch: str,
        *,
        apply: bool = False,
        force: bool = False,
        expect: str | None = None,
        **op: Unpack[OpOptions],
    ) -> Promotion:
        """What a branch would add to main; with `apply`, merge and push it.

        With `expect`, the `tip` of a preview, it refuses if the branch has moved since.
        `force` takes in commits that are unsigned, untrusted or rejected too.
        """
        from lorewell.peers.promotion import promote_branch

        with self._as_reviewer() as peer:
            name, request = peer.find_branch(branch), Request(expect=expect, **op)
            return promote_branch(
                peer, name, request, apply=apply, by="force" if force else "person"
            )

    @heeds_erasures
    def promote_all(
        self, *, apply: bool = False, expect: Sequence[str] | None = None, **op: Unpack[OpOptions]
    ) -> list[Promotion]:
        """The librarian: promote every branch that the policy on main allows.

        With `expect`, the tips of a preview, it takes only those, and refuses if one has moved.
        """
        from lorewell.peers.promotion import promote_all

        tips = [expect] if isinstance(expect, str) else expect
        with self._as_reviewer() as peer:
            return promote_all(peer, Request(**op), apply=apply, tips=tips)

    @heeds_erasures
    def reject(
        self, branch: str, *, expect: str | None = None, reason: str | None = None
    ) -> Rejection:
        """Turn down a branch's waiting work. Its owner's next sync is told, and takes it out."""
        from lorewell.peers.rejection import reject_branch

        with self._as_reviewer() as peer:
            request = Request(expect=expect, reason=reason)
            return reject_branch(peer, peer.find_branch(branch), request)

    def signers(self) -> Trusted:
        """The trusted signers and the librarian's policy."""
        from lorewell.peers.trust_changes import show_trust

        with self._as_peer() as peer:
            return show_trust(peer)

    @heeds_erasures
    def trust(
        self,
        key: str,
        addresses: Sequence[str] = (),
        *,
        server: bool = False,
        **op: Unpack[OpOptions],
    ) -> Trusted:
        """Add a signer on main. `addresses` are a person's own; a `server` signs for anyone."""
        from lorewell.peers.trust_changes import add_signer

        with self._as_peer() as peer:
            return add_signer(peer, key, addresses, Request(**op), server=server)

    @heeds_erasures
    def revoke(self, key: str, **op: Unpack[OpOptions]) -> Trusted:
        """Remove a signer, by key, hash or address. What main already has stays."""
        from lorewell.peers.trust_changes import revoke_signer

        with self._as_peer() as peer:
            return revoke_signer(peer, key, Request(**op))

    @heeds_erasures
    def set_policy(self, *, reason: str | None = None, **values: Any) -> Trusted:
        """Change the librarian's policy on main."""
        from lorewell.peers.trust_changes import set_policy

        with self._as_peer() as peer:
            return set_policy(peer, values, Request(reason=reason))

    def audit(self) -> Audit:
        """Verify every commit's signature, and that its author goes with its key."""
        from lorewell.peers.audit import audit

        with self._store.call():
            return audit(self._wiki)

    def blame(self, id: str, *, as_of: str | None = None) -> list[BlamedLine]:
        """Who wrote each line of a note, when, by which operation, and why."""
        from lorewell.peers.blame import blame

        with self._store.call():
            return blame(self._wiki, id, as_of)

    @contextmanager
    def _as_reviewer(self) -> Iterator[Peer]:
        """With the branches and main as they are now."""
        from lorewell.peers.hub import bring_hub_up_to_date

        with self._as_peer() as peer:
            peer.fetch()
            bring_hub_up_to_date(peer)
            yield peer

    @contextmanager
    def _as_peer(self) -> Iterator[Peer]:
        from lorewell.peers.peer import as_peer

        with as_peer(self._wiki) as peer:
            yield peer
