"""Taking turns at a branch, so that a busy server can't keep others' pushes out for ever.

Whoever has lost a race leaves a ticket at the remote, and the servers let its holder go first.
Tickets are only a courtesy: with none, or with one that is ignored, a push is just as safe.
"""

import hashlib
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

from lorewell.peers.remote import FETCHED, TOKENS_BRANCH, Remote, RemoteError
from lorewell.store import files

Refs = Mapping[str, str]

_TICKETS = "refs/lorewell/turns/"
_FOR_EVERY_REF = f"{_TICKETS}0-"  # these sort before all others
_SLOW = "-slow"
_WRITES_IN_A_TURN = 8
_POLL_SECONDS = 0.02
_ABANDONED_SECONDS = 3
_SLOW_ABANDONED_SECONDS = 15


@contextmanager
def ahead_of_servers(remote: Remote, ref: str = "") -> Iterator[None]:
    """Have a base's shared servers, if any, hold back their changes to one ref or to all."""
    turns = Turns(remote, ref, is_slow=True)
    try:
        if TOKENS_BRANCH in remote.known_tips():
            turns.has_lost = True
            with suppress(RemoteError):  # the task itself will say so
                turns.wait(remote.refs, None)
        yield
    finally:
        turns.leave()


class Turns:
    """One place in the queue for a ref, or with "" for all. One thread uses it at a time."""

    def __init__(self, remote: Remote, ref: str, *, is_slow: bool = False):
        self._remote, self._ref = remote, ref
        queue = hashlib.sha256(ref.encode()).hexdigest()[:8]
        self._prefix = f"{_TICKETS}{queue}-" if ref else _FOR_EVERY_REF
        self._suffix = _SLOW if is_slow else ""
        self._ticket: str | None = None
        self._writes = 0
        self.has_lost = False

    def wait(self, look: Callable[[], Refs], recent: Refs | None) -> None:
        """Return once nobody is ahead. `look` catches up, and gives the remote's refs.

        If `recent` refs show no rival, it spares the remote another look.
        """
        if recent and not (self.has_lost or self._ticket or self._ahead(recent)):
            return
        refs = look()
        if self._ticket not in refs:
            self._ticket = None
        has_lost, self.has_lost = self.has_lost, False
        if self._ticket is None and (has_lost or self._ahead(refs)):
            self._queue_up(refs)
            refs = look()
        state, since = None, 0.0
        while ahead := self._ahead(refs):
            patience = _SLOW_ABANDONED_SECONDS if ahead[0].endswith(_SLOW) else _ABANDONED_SECONDS
            if state != (now := (ahead[0], refs.get(self._ref))):
                state, since = now, time.monotonic()
            elif time.monotonic() - since > patience and not self._remove(ahead[0]):
                return  # its holder may have died, and it can't be cleared away
            time.sleep(_POLL_SECONDS)
            refs = look()

    def end(self, *, has_more: bool) -> None:
        """Count a write, and give up the ticket unless a few more should go with it."""
        self._writes += 1
        if not (self.has_lost or (has_more and self._writes < _WRITES_IN_A_TURN)):
            self.leave()

    def leave(self) -> None:
        """Give up the ticket, if there is one."""
        if self._ticket:
            self._remove(self._ticket)
        self._ticket = None

    def _ahead(self, refs: Refs) -> list[str]:
        tickets = sorted(name for name in refs if name.startswith((self._prefix, _FOR_EVERY_REF)))
        return [name for name in tickets if not self._ticket or name < self._ticket]

    def _queue_up(self, refs: Refs) -> None:
        last = max(self._ahead(refs), default="").removeprefix(self._prefix)[:12]
        number = int(last) + 1 if last.isdecimal() else 0
        name = f"{self._prefix}{number:012}-{files.random_token(4)}{self._suffix}"
        self._writes = 0
        # It names a commit that the remote has, and that leads to no note: one may be erased.
        with suppress(RemoteError):  # some hosts take no such ref
            if self._remote.replace({name: ("", FETCHED + TOKENS_BRANCH)}):
                self._ticket = name

    def _remove(self, name: str) -> bool:
        try:
            self._remote.delete(name)
        except RemoteError:
            return False
        return True
