"""A clone whose ops count only once the remote has them, as one of several servers needs.

An op is pushed before any file changes, and only onto the tip that it was worked out from. So the
remote's ref decides every race, and a lost race, a failed push or a crash leaves nothing to undo.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

from lorewell.errors import Conflict, LorewellError, Refused, StorageError, storage_errors
from lorewell.facts.inbox import declared_conflicts
from lorewell.peers.follower import HEADS, MAIN, Follower
from lorewell.peers.leaks import refuse_unpushed_secrets
from lorewell.peers.peer import Peer, is_exchanging
from lorewell.peers.remote import GIT_SECONDS, Declined, RemoteError, shown
from lorewell.peers.signers import Trust
from lorewell.peers.sync import Synced
from lorewell.peers.turns import Turns
from lorewell.store.identity import Identity
from lorewell.threads import in_thread
from lorewell.wiki.wiki import Wiki

T = TypeVar("T")

_ATTEMPTS = 20
_PUSHES = 2
_PROBE = "refs/lorewell/probe"
_published: ContextVar[list[str] | None] = ContextVar("published", default=None)
_log = logging.getLogger(__name__)


class Outrun(Conflict):
    """Another's op reached the remote first. Nothing was changed, so the call can be made again."""

    code = "main_busy"


class Unavailable(RemoteError):
    """A change was not made, since the remote can't take it now."""


class OutcomeUnknown(RemoteError):
    """The remote fell silent during a push, which it may or may not have taken."""

    code = "outcome_unknown"


def check_server_key(trust: Trust, key: str) -> None:
    """Raise `Refused` unless a key may put ops on main in anybody's name."""
    if "*" not in trust.signers.get(key, []):
        raise Refused(
            "A shared server signs for people on main, and its key is not trusted to.",
            f"Have a trusted signer run: lorewell trust BASE add '{key}' --server",
            code="not_trusted",
        )


class Replica:
    """The arbiter of a store whose branch a `Follower` follows."""

    def __init__(self, wiki: Wiki, follower: Follower):
        self.follower = follower
        self._wiki, self._store, self._remote = wiki, wiki.store, follower.remote
        self._ref = HEADS + follower.branch
        self._key = Identity.load(wiki.store.homes).public_key
        self._turns = Turns(self._remote, self._ref)
        self._queue: list[int] = []  # the threads that want to write; the first one may
        wiki.store.arbiter = self

    @property
    def is_behind(self) -> bool:
        """Whether the last look at the remote failed."""
        return self.follower.is_behind

    def repeated(self, call: Callable[[], T]) -> T:
        """Make a call, and again on the newer files whenever another's op gets in first."""
        for attempt in range(_ATTEMPTS):
            with suppress(Outrun), _counting_ops():
                if attempt == 0:
                    return call()
                with self.turn():
                    return call()
        raise Unavailable(
            "Others kept changing the base at the remote, so nothing was changed.",
            "Try again.",
            code="main_busy",
        )

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait for this server's earlier writers and for the other servers, and catch up."""
        store, me = self._store, threading.get_ident()
        if is_exchanging() or store.holds_lock or me in self._queue:
            yield
            return
        with store.pause:
            self._queue.append(me)
        try:
            with store.pause:
                if not store.pause.wait_for(lambda: self._queue[0] == me, GIT_SECONDS):
                    raise _unavailable("Earlier changes are still waiting for the remote")
            try:
                self._aside(lambda: self._turns.wait(self._look, self.follower.recent_refs))
                yield
            finally:
                if not self.follower.is_behind:
                    self._aside(lambda: self._turns.end(has_more=len(self._queue) > 1))
        finally:
            with store.pause:
                self._queue.remove(me)
                store.pause.notify_all()

    def publish(self, op: str) -> None:
        """Push an op onto the tip that the files are at. Raises `Outrun` if that has moved."""
        if is_exchanging():
            return
        follower = self.follower
        if follower.is_behind:
            raise _unavailable("This server can't keep up with the git remote")
        follower.pushing = op
        try:
            is_pushed = self._extends_tip(op) and self._aside(lambda: self._push(op))
        finally:
            follower.pushing = None
        if not is_pushed:
            self._turns.has_lost = True
            raise Outrun("Another change got in first, so nothing was changed.", "Try again.")
        if (published := _published.get()) is not None:
            published.append(op)
        follower.record_push(op)

    def sync(self) -> Synced:
        """Catch up. There is nothing to push, since every op is at the remote already."""
        self.follower.catch_up(patiently=True)
        with self._store.call():
            conflicts = declared_conflicts(self._wiki)
        return Synced("synced", self.follower.branch, shown(self._remote.url), conflicts=conflicts)

    def _look(self) -> dict[str, str]:
        try:
            self.follower.catch_up()
        except RemoteError as error:
            if error.code == "remote_refused":  # its own hint says that the work was kept
                raise self._refusal(error) from error
            if error.code != RemoteError.code:
                raise
            raise _unavailable("The git remote can't be reached") from error
        return self.follower.refs

    def _extends_tip(self, op: str) -> bool:
        """Whether pushing an op would only add to the branch. Raises if it mustn't be pushed."""
        tip, parent = self.follower.tip, self._store.history.head
        if self.follower.branch == MAIN:
            check_server_key(self.follower.trust, self._key)
        if tip == parent:
            return True
        with closing(Peer(self._wiki, None)) as peer:
            if self.follower.branch == MAIN:
                refuse_unpushed_secrets(peer)
            return tip is None or (peer.repository.has(tip) and peer.repository.contains(op, tip))

    def _push(self, op: str) -> bool:
        """Whether the remote took the op. Pushing it twice is safe, since it can land only once."""
        update, is_in_doubt = {self._ref: (self.follower.tip or "", op)}, False
        for _ in range(_PUSHES):
            try:
                return self._remote.replace(update) or (is_in_doubt and self._has_landed(op))
            except RemoteError as error:
                _log.warning("A push for %s failed: %s", self._wiki.name, error.message)
                if error.code != RemoteError.code and not is_in_doubt:
                    raise self._refusal(error) from error
                is_in_doubt = True
        raise OutcomeUnknown(
            f"The git remote fell silent while op {op[:12]} was pushed, and may have taken it.",
            "Once it answers, look for that op in `history` before you repeat the change.",
            op=op,
        )

    def _has_landed(self, op: str) -> bool:
        self._remote.fetch_ref(self._ref, _PROBE)
        with closing(Peer(self._wiki, None)) as peer:
            has_landed = peer.repository.reaches(_PROBE, op)
            peer.repository.git.references.delete(_PROBE)
        return has_landed

    def _refusal(self, error: RemoteError) -> RemoteError:
        hint = "Have the server's owner check its git credentials."
        if isinstance(error, Declined):
            hint = f"At the git host, let the servers push to {self.follower.branch}."
        return RemoteError(f"{error.message} Nothing was changed.", hint, code=error.code)

    def _aside(self, work: Callable[[], T]) -> T:
        """Do work in another thread, and let go of the store meanwhile so that reads go on."""
        pause, result = self._store.pause, in_thread(work)

        def wake(_: object) -> None:
            with pause:
                pause.notify_all()

        result.add_done_callback(wake)
        with pause:
            pause.wait_for(result.done)
        return result.result()


@contextmanager
def _counting_ops() -> Iterator[None]:
    """Keep a call that fails after one of its ops was published from passing for one undone."""
    outer = _published.get()
    ops: list[str] = []
    before = _published.set(ops)
    try:
        with storage_errors():
            yield
    except (Outrun, Unavailable, StorageError) as error:
        if not ops or error.code == "op_unfinished":
            raise
        raise LorewellError(
            f"Op {ops[-1][:12]} is at the remote, but then the call failed ({error.code}).",
            "That op stands. See its `diff` before you repeat the call.",
            code="op_unfinished",
            op=ops[-1],
        ) from error
    finally:
        _published.reset(before)
        if outer is not None:
            outer += ops


def _unavailable(cause: str) -> Unavailable:
    return Unavailable(f"{cause}, so nothing was changed.", "Try again shortly. Reads still work.")
