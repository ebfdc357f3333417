"""What a server does differently when others serve the same base from clones of their own."""

import logging
import threading
from contextlib import closing, suppress
from functools import partial
from typing import Any

from lorewell.base import Base
from lorewell.base.opened import wiki_of
from lorewell.erasure.erase import follow_erasures
from lorewell.errors import InvalidInput, LorewellError, Refused
from lorewell.peers.follower import MAIN, Follower
from lorewell.peers.peer import Peer, as_peer
from lorewell.peers.remote import GIT_SECONDS, RemoteError
from lorewell.peers.replica import Replica, check_server_key
from lorewell.peers.signers import content_commits
from lorewell.peers.token_list import accept_tokens
from lorewell.web.shared_jobs import SharedJobs
from lorewell.workspace.jobs import Jobs
from lorewell.workspace.locations import Location
from lorewell.workspace.named_bases import NameOrPath
from lorewell.workspace.workspace import Workspace

BEHIND = "This server can't keep up with the git remote, so what it shows may be behind."
_IDLE_SECONDS = 5
_log = logging.getLogger(__name__)


def not_shared(what: str, instead: str) -> Refused:
    """The error for something that would exist on one of the servers only."""
    message = f"{what} would stay on one of the servers that share this base."
    return Refused(message, instead, code="not_shared")


class ServerWorkspace(Workspace):
    """A workspace in which one base may be a replica."""

    replica: Replica | None = None
    _shared: Base | None = None

    @property
    def jobs(self) -> Jobs:
        return SharedJobs(self, self.replica) if self.replica else super().jobs

    def open(self, base: NameOrPath | Location) -> Base:
        # Under another name it would be opened a second time, with no arbiter.
        place = self.locate(base)
        is_shared = self._shared is not None and place.path == self._shared.path
        return self._shared if self._shared and is_shared else super().open(place)

    def replicate(self, place: Location, branch: str, **options: Any) -> Replica:
        """From now on, a base follows a branch at its remote, and its ops go there first."""
        self._shared = self.open(place)
        wiki = wiki_of(self._shared)
        heed = partial(follow_erasures, wiki, self.settings()["plain.folder"])
        self.replica = Replica(wiki, Follower(wiki, branch, heed, **options))
        return self.replica


class SharedBase:
    """The one base of a server that was started with `--shared`."""

    def __init__(self, workspace: ServerWorkspace, given: list[Location]):
        if len(given) != 1:
            raise InvalidInput(
                "A shared server serves exactly one base.",
                "Name it, as in `lorewell serve team --shared`. Give each base its own servers.",
            )
        self.base = workspace.open(given[0])
        self._check()
        self._has_sound_tokens = True
        self._follower = workspace.replicate(given[0], MAIN, on_fetch=self._take_tokens).follower
        with suppress(RemoteError):  # it is logged, and reads needn't wait for the remote
            self._follower.catch_up(patiently=True)
        self._closed = threading.Event()
        self._watcher = threading.Thread(target=self._keep_up, daemon=True)
        self._watcher.start()

    @property
    def is_behind(self) -> bool:
        """Whether the last look at the remote failed."""
        return self._follower.is_behind

    def catch_up(self) -> bool:
        """Take in what the other servers have acknowledged. False if that can't be done now."""
        try:
            self._follower.catch_up()
        except LorewellError:
            return False
        return True

    def close(self) -> None:
        self._closed.set()
        self._watcher.join()

    def _check(self) -> None:
        """Refuse to start if no write could ever succeed."""
        wiki = wiki_of(self.base)
        try:
            with as_peer(wiki) as peer:
                peer.remote.seconds = GIT_SECONDS
                peer.fetch()
        except RemoteError as error:
            try:
                self._check_main()
            except Refused:
                raise error from None  # the clone may only be out of date
        else:
            self._check_main()

    def _check_main(self) -> None:
        wiki = wiki_of(self.base)
        with closing(Peer(wiki, None)) as peer:
            if not (peer.main and any(content_commits(peer.history, peer.main))):
                raise Refused(
                    "Shared servers work on main, and nothing has been promoted to it yet.",
                    f"Run `lorewell promote {wiki.reference} --all --apply`.",
                    code="empty_remote",
                )
            check_server_key(peer.trust, peer.identity.public_key)

    def _take_tokens(self, peer: Peer) -> None:
        was_sound, self._has_sound_tokens = self._has_sound_tokens, accept_tokens(peer)
        if was_sound and not self._has_sound_tokens:
            _log.warning(
                "The remote's list of tokens is missing, old or not signed by a trusted key, so "
                "the last good one holds. Adding or revoking a token replaces it."
            )

    def _keep_up(self) -> None:
        """With no requests too, follow erasures and publish what was edited in this clone."""
        wiki = wiki_of(self.base)
        while not self._closed.wait(_IDLE_SECONDS):
            with suppress(LorewellError), wiki.store.call(), wiki.store.locked() as writer:
                writer.begin()
            self.catch_up()
            with suppress(OSError):
                wiki.meaning.sharing.finish_erasures()
