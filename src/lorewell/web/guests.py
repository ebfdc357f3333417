"""An agent with a writing token is a peer: it has its own clones and key, and follows `main`."""

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from lorewell.base import Base
from lorewell.base.opened import wiki_of
from lorewell.errors import LorewellError, storage_errors
from lorewell.peers.peer import as_peer
from lorewell.peers.rejection import REJECTED
from lorewell.store.actor import REMOTE_AGENT
from lorewell.store.homes import Homes
from lorewell.store.settings import Setting, Settings
from lorewell.web.hubs import key_of, remote_of
from lorewell.web.shared_base import ServerWorkspace
from lorewell.web.tokens import Token
from lorewell.wiki.past import reading
from lorewell.workspace.locations import Location
from lorewell.workspace.workspace import Workspace

_FAR_REMOTE_SECONDS = 30
_log = logging.getLogger(__name__)


class _GuestSettings(Settings):
    """The owner's, except that a guest never promotes its own work."""

    def __init__(self, homes: Homes, owners: Settings, originals: dict[Path, Path]):
        super().__init__(homes, owners.project, homes.data)
        self.untrusted = owners.untrusted
        self._owners = owners
        self._originals = originals

    def reread(self) -> Settings:
        return _GuestSettings(self.homes, self._owners.reread(), self._originals)

    def embedder_for(self, root: Path) -> str | None:
        return self._owners.embedder_for(self._originals.get(root, root))

    def get(self, key: str) -> Setting:
        return Setting(key, False, "default") if key == "sync.promote" else self._owners.get(key)


class _GuestWorkspace(ServerWorkspace):
    def __init__(self, host: Workspace, homes: Homes):
        super().__init__(homes.data, background=True, _actor=REMOTE_AGENT, _homes=homes)
        self.originals: dict[Path, Path] = {}  # by clone
        self._host = host

    def settings(self) -> Settings:
        with storage_errors():
            return _GuestSettings(self.homes, self._host.settings(), self.originals)


@dataclass
class _Link:
    """A clone's remote, with what the last sync is sure to have exchanged."""

    url: str
    is_hub: bool
    state: tuple[str | None, object] | None = None
    tried: float = 0


class Guest:
    def __init__(self, host: Workspace, token: Token):
        self._host = host
        data = host.homes.data / "server" / "peers" / token.id
        homes = replace(host.homes, data=data, agent_name=token.name)
        with storage_errors():
            homes.bases.mkdir(parents=True, exist_ok=True)
        self.workspace = _GuestWorkspace(host, homes)
        self._lock = threading.RLock()
        self._links: dict[Location, _Link] = {}
        self._notices: deque[str] = deque()

    def clone_of(self, place: Location) -> Location:
        """The guest's clone of a served base, made if need be and brought up to main."""
        base = self._host.open(place)
        with self._lock, storage_errors():
            key = key_of(base)
            url, is_hub = remote_of(self._host, base, key)
            own = Location(place.name, "user", str((self.workspace.homes.bases / key).resolve()))
            self.workspace.originals[own.root] = place.root
            if not own.root.is_dir():
                if is_hub:  # giving it the token was the owner's word of trust
                    base.trust(self.workspace.whoami().key)
                self.workspace.clone(url, own.root)
            if own not in self._links or self._links[own].url != url:
                self._links[own] = _Link(url, is_hub)
            link = self._links[own]
            is_old = not is_hub and time.monotonic() - link.tried > _FAR_REMOTE_SECONDS
            if is_old or self._state(own, url) != link.state:
                self._sync(own, link)
        return own

    @contextmanager
    def working(self) -> Iterator[None]:
        """Frame a request, and then push whatever it wrote, so that people can review it."""
        try:
            yield
        finally:
            with self._lock:
                for own, link in self._links.items():
                    if own.root.is_dir() and self._state(own, link.url) != link.state:
                        self._sync(own, link)

    def take_notices(self) -> list[str]:
        """What its syncs have found since it was last told. It doesn't wait for one."""
        return _drained(self._notices)

    def _sync(self, own: Location, link: _Link) -> None:
        # Taken first, since what another call writes meanwhile may miss the push.
        head, main = self._state(own, link.url)
        try:
            synced = self.workspace.open(own).sync(link.url)
            link.state = synced.op or head, main
            self._notices.extend(f"In {own.name}, {each}" for each in synced.rejected)
        except LorewellError as error:
            _log.warning("An agent's clone of %s is not synced: %s", own.name, error)
            # Its work is safe in the clone. A far remote may be slow to fail, so that one waits.
            link.state = None if link.is_hub else (head, main)
        link.tried = time.monotonic()

    def _state(self, own: Location, url: str) -> tuple[str | None, object]:
        return _head_of(self.workspace.open(own)), (_main_on_disk(url), _rejections_on_disk(url))


class SharedGuest(Guest):
    """A guest of several servers. Each has a clone and a key for it, and all write one branch."""

    def __init__(self, host: Workspace, token: Token):
        super().__init__(host, token)
        self._token = token
        self._own: Location | None = None

    def clone_of(self, place: Location) -> Location:
        """The guest's clone of the shared base, made if need be."""
        with self._lock, storage_errors():
            self._own = self._own or self._join(place)
        return self._own

    def catch_up(self, place: Location) -> bool:
        """Take in what it has written elsewhere, and main. False if that can't be done now."""
        try:
            self.clone_of(place)
            assert self.workspace.replica is not None
            follower = self.workspace.replica.follower
            follower.catch_up()
        except LorewellError:
            return False
        self._notices.extend(f"In {place.name}, {each}" for each in _drained(follower.rejections))
        return True

    def _join(self, place: Location) -> Location:
        base = self._host.open(place)
        own = Location(place.name, "user", str(self.workspace.homes.bases.resolve() / key_of(base)))
        self.workspace.originals[own.root] = place.root
        if not own.root.is_dir():
            self.workspace.clone(base.remote() or "", own.root)
        with as_peer(wiki_of(self.workspace.open(own))) as peer:
            # The token's id is the same on every server, unlike a key's hash or a clone's id.
            name = peer.identity.branch_stem.rpartition("-")[0]
            branch = f"agent/{name}-{self._token.id}-0"
            peer.rename_branch(branch)
        self.workspace.replicate(own, branch)
        return own


def _drained(queue: deque[str]) -> list[str]:
    taken = []
    with suppress(IndexError):
        while True:
            taken.append(queue.popleft())
    return taken


def _head_of(base: Base) -> str | None:
    with reading(wiki_of(base)) as wiki:
        return wiki.store.history.head


def _rejections_on_disk(url: str) -> set[str]:
    try:
        return set(os.listdir(f"{url}/refs/heads/{REJECTED}"))
    except (OSError, ValueError):
        return set()


def _main_on_disk(url: str) -> bytes | None:
    try:
        with open(f"{url}/refs/heads/main", "rb") as ref:
            return ref.read()
    except (OSError, ValueError):
        return None
