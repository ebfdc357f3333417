"""Keeping a clone at the tip of a branch that several servers write to."""

import logging
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing

from lorewell.errors import LorewellError, storage_errors
from lorewell.peers.checkout import check_out
from lorewell.peers.erasures import ErasureAhead
from lorewell.peers.leaks import refuse_unpushed_secrets
from lorewell.peers.peer import Peer, as_peer
from lorewell.peers.rejection import REJECTED
from lorewell.peers.remote import FETCHED, GIT_SECONDS, TOKENS_BRANCH, Remote, RemoteError
from lorewell.peers.rounds import Rounds
from lorewell.peers.signers import Trust
from lorewell.peers.sync import take_in_main
from lorewell.store import files
from lorewell.wiki.wiki import Wiki

MAIN = "main"
HEADS = "refs/heads/"
_FETCH_SECONDS = 600
_PATIENCE_SECONDS = 10
_PATIENCE_WHEN_BEHIND = 2
_RECENT_SECONDS = 1
_PUSHED = "pushed.json"
_log = logging.getLogger(__name__)


class Follower:
    """Follows main, or an agent's branch with main merged in.

    `tip` is the branch at the remote as the files have it, and changes under the write lock.
    """

    def __init__(
        self,
        wiki: Wiki,
        branch: str,
        follow_erasures: Callable[[], object],
        on_fetch: Callable[[Peer], None] | None = None,
    ):
        self.branch = branch
        self.tip: str | None = None
        self.pushing: str | None = None  # an op of ours that the remote may have before `tip` does
        self.refs: dict[str, str] = {}  # all of the remote's, at the last look
        self.is_behind = False
        self.rejections: deque[str] = deque()
        self._wiki, self._store = wiki, wiki.store
        self._follow_erasures, self._on_fetch = follow_erasures, on_fetch
        self._head: str | None = None  # where the clone should be, if nothing else has moved it
        self._followed: dict[str, str] = {}  # the refs that matter, as they were then
        self._looked = 0.0
        self._rounds = Rounds(self._look)
        with closing(Peer(wiki, None)) as peer:
            self.remote = Remote(wiki.store, peer.remote.url, GIT_SECONDS)
            self.trust: Trust = peer.trust
            self._known_trust = peer.known_trust

    @property
    def recent_refs(self) -> dict[str, str] | None:
        """The remote's refs, if the clone has only just caught up with them."""
        is_recent = time.monotonic() - self._looked < _RECENT_SECONDS
        return self.refs if is_recent and not self.is_behind else None

    def catch_up(self, *, patiently: bool = False) -> None:
        """Take in all that the remote had when this was called, or raise why not."""
        seconds = _PATIENCE_WHEN_BEHIND if self.is_behind else _PATIENCE_SECONDS
        try:
            self._rounds.wait(None if patiently else seconds)
        except TimeoutError:
            self.is_behind = True
            raise RemoteError("The remote is slow to answer.", "Try again.") from None

    def record_push(self, op: str) -> None:
        """Note that the remote has taken an op of ours. Needs the write lock."""
        self.tip = self._head = op
        self._followed = self._followed | {HEADS + self.branch: op}
        if self.branch == MAIN:
            files.write_json(self._store.state / _PUSHED, op, durable=False)

    def _look(self) -> None:
        try:
            with storage_errors():
                refs = self.remote.refs()
                if self._has_news(refs):
                    self._follow_past_erasures()
        except LorewellError as error:
            if not self.is_behind:
                _log.warning("%s can't keep up with its remote: %s", self._wiki.name, error)
            self.is_behind = True
            raise
        self.refs, self.is_behind, self._looked = refs, False, time.monotonic()

    def _has_news(self, refs: dict[str, str]) -> bool:
        store = self._store
        with store.call():
            if self.pushing and refs.get(HEADS + self.branch) == self.pushing:
                with store.locked():
                    pass  # its writer is about to put it in place
            return self._watched(refs) != self._followed or store.history.head != self._head

    def _watched(self, refs: dict[str, str]) -> dict[str, str]:
        other = TOKENS_BRANCH if self.branch == MAIN else REJECTED
        names = (HEADS + MAIN, HEADS + self.branch)
        return {n: op for n, op in refs.items() if n in names or n.startswith(HEADS + other)}

    def _follow_past_erasures(self) -> None:
        try:
            self._follow()
        except ErasureAhead:
            self._follow_erasures()
            self.tip = self._head = None
            self._follow()

    def _follow(self) -> None:
        with as_peer(self._wiki) as peer:
            peer.known_trust, peer.remote.seconds = self._known_trust, _FETCH_SECONDS
            known = self.tip
            self._fetch(peer)
            refs = {HEADS + name: op for name, op in peer.branches("").items()}
            with self._store.call(), self._wiki.change():
                tip = peer.repository.target(FETCHED + self.branch)
                # A write of ours may have overtaken the fetch.
                if self.tip and self.tip != known and _has(peer, self.tip, tip):
                    tip = refs[HEADS + self.branch] = self.tip
                if self.branch == MAIN:
                    is_owed = self._align_with_main(peer, tip or "")
                else:
                    is_owed = self._align_with_branch(peer, tip)
                self.tip, self._head = tip, peer.repository.head
                self._followed = self._watched(refs)
            if is_owed:
                self._push_own(peer)

    def _fetch(self, peer: Peer) -> None:
        self._accept_own_pushes(peer)
        try:
            peer.fetch()
        finally:
            self.trust = peer.trust
            self._known_trust = {peer.main: self.trust} if peer.main else {}
            if self._on_fetch:
                self._on_fetch(peer)

    def _accept_own_pushes(self, peer: Peer) -> None:
        """Count them as seen on main, or a main that was cut back would be given them again."""
        record = self._store.state / _PUSHED
        with self._store.locked():
            pushed = files.read_json(record, "")
            if pushed and peer.repository.has(pushed) and _has(peer, pushed, peer.main):
                peer.accept(pushed)
            record.unlink(missing_ok=True)

    def _align_with_main(self, peer: Peer, tip: str) -> bool:
        """Bring the files to main. True if the clone then has ops that the remote should get."""
        if _has(peer, tip, peer.repository.head):
            self._move_to(peer, tip)
            return False
        take_in_main(peer)  # an editor or a command has changed this clone
        return True

    def _align_with_branch(self, peer: Peer, tip: str | None) -> bool:
        """The same for an agent's branch. One with no work of its own is simply at main."""
        if tip is None or _has(peer, peer.main, tip):
            self._move_to(peer, peer.main or "")
            return False
        # All that the clone has beyond the old tip is merges of main, which can be made again.
        if tip != self.tip or not _has(peer, peer.repository.head, tip):
            self._move_to(peer, tip)
        rejected = take_in_main(peer).rejected
        self.rejections.extend(rejected)
        return bool(rejected)

    def _move_to(self, peer: Peer, op: str) -> None:
        if op != peer.repository.head:
            check_out(self._store, peer.repository, op)

    def _push_own(self, peer: Peer) -> None:
        """Push ops that were made here with no arbiter. If that fails, the next look tries."""
        with self._store.call(), self._store.locked():
            head, self._head = peer.repository.head or "", None
            if self.branch == MAIN:
                peer.check_trusted()
                refuse_unpushed_secrets(peer)
            if self.remote.replace({HEADS + self.branch: (self.tip or "", head)}):
                self.record_push(head)


def _has(peer: Peer, op: str | None, earlier: str | None) -> bool:
    return earlier is None or (op is not None and peer.repository.contains(op, earlier))
