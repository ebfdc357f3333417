"""Taking turns at a branch, so that a busy server can't keep another's pushes out for ever.

A server that has lost a race leaves a ticket at the remote, and the others let it go first.
Tickets are only a courtesy: with none, or with one that is ignored, a push is just as safe.
"""

import hashlib
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from lorewell.peers.remote import Remote, RemoteError
from lorewell.store import files

Refs = Mapping[str, str]

_TICKETS = "refs/lorewell/turns/"
_WRITES_IN_A_TURN = 8
_POLL_SECONDS = 0.02
_ABANDONED_SECONDS = 3


class Turns:
    """One server's place in the queue for a ref. One thread uses it at a time."""

    def __init__(self, remote: Remote, ref: str):
        self._remote, self._ref = remote, ref
        self._prefix = f"{_TICKETS}{hashlib.sha256(ref.encode()).hexdigest()[:8]}-"
        self._ticket: tuple[str, str] | None = None  # its name and its commit
        self._writes = 0
        self.has_lost = False

    def wait(self, look: Callable[[], Refs], recent: Refs | None) -> None:
        """Return once it is this server's turn. `look` catches up, and gives the remote's refs.

        If `recent` refs show no rival, it spares the remote another look.
        """
        if recent and not (self.has_lost or self._ticket or self._ahead(recent)):
            return
        refs = look()
        if self._ticket and self._ticket[0] not in refs:
            self._ticket = None
        has_lost, self.has_lost = self.has_lost, False
        if self._ticket is None and (has_lost or self._ahead(refs)):
            self._queue_up(refs)
            refs = look()
        state, since = None, 0.0
        while ahead := self._ahead(refs):
            if state != (now := (ahead[0], refs.get(self._ref))):
                state, since = now, time.monotonic()
            elif time.monotonic() - since > _ABANDONED_SECONDS:  # its server may have died
                self._remove(ahead[0], refs[ahead[0]])
                return
            time.sleep(_POLL_SECONDS)
            refs = look()

    def end(self, *, has_more: bool) -> None:
        """Count a write, and give up the ticket unless a few more should go with it."""
        self._writes += 1
        is_needed = self.has_lost or (has_more and self._writes < _WRITES_IN_A_TURN)
        if self._ticket and not is_needed:
            self._remove(*self._ticket)
            self._ticket = None

    def _ahead(self, refs: Refs) -> list[str]:
        tickets = sorted(name for name in refs if name.startswith(self._prefix))
        return [name for name in tickets if not self._ticket or name < self._ticket[0]]

    def _queue_up(self, refs: Refs) -> None:
        last = max(self._ahead(refs), default="").removeprefix(self._prefix)[:12]
        number = int(last) + 1 if last.isdecimal() else 0
        name = f"{self._prefix}{number:012}-{files.random_token(4)}"
        self._writes = 0
        # It names a commit that the remote has, so nothing is sent. Some hosts take no such ref.
        op = refs["refs/heads/main"]
        with suppress(RemoteError):
            if self._remote.replace({name: ("", op)}):
                self._ticket = name, op

    def _remove(self, name: str, op: str) -> None:
        with suppress(RemoteError):
            self._remote.replace({name: (op, "")})
