"""What one server holds, and what each of its callers may reach."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from lorewell.base import Base
from lorewell.errors import LorewellError, NotFound, Refused
from lorewell.notes.names import nfc
from lorewell.serialize import to_json
from lorewell.store.actor import REMOTE_AGENT, Actor, acting_as
from lorewell.store.homes import project_around
from lorewell.store.ops import Person
from lorewell.web.guests import Guest, SharedGuest
from lorewell.web.hidden_paths import PathHider, may_show_paths
from lorewell.web.shared_base import BEHIND, ServerWorkspace, SharedBase, not_shared
from lorewell.web.shared_jobs import check_is_here
from lorewell.web.tokens import SharedTokens, Token, Tokens
from lorewell.workspace.agent_files import AgentFiles, list_agents
from lorewell.workspace.locations import Location

AGENT_PREFIX = "agent:"
T = TypeVar("T")


class Site:
    """One server's state. It serves the bases that it was given, or else all named ones.

    With `shared`, it is one of several that serve one base, and always demands a token.
    """

    def __init__(
        self,
        given: Sequence[Location],
        agents_dir: str | Path,
        *,
        needs_token: bool,
        shared: bool = False,
    ):
        # The owner's address is given per request, so that an agent's work never gets it.
        self.workspace = ServerWorkspace(background=True, _actor=REMOTE_AGENT)
        self.shared = SharedBase(self.workspace, list(given)) if shared else None
        homes = self.workspace.homes
        self.tokens = SharedTokens(self.shared.base) if self.shared else Tokens(homes)
        self.agents_dir = (self.workspace.cwd / agents_dir).resolve()
        self.needs_token = needs_token or shared
        self.given = list(given) or None
        self._guests: dict[str, Guest] = {}
        self._lock = threading.Lock()

    def places(self) -> list[Location]:
        """The served bases that exist."""
        places = self.workspace.bases()
        if self.given is not None:
            attached = {place.path for place in places if place.attached}
            places = [replace(place, attached=place.path in attached) for place in self.given]
        named = {place.name: place for place in reversed(places)}
        return [place for place in reversed(named.values()) if place.root.is_dir()]

    def guest(self, token: Token) -> Guest:
        """The peer that a token works as, made at its first use."""
        with self._lock:
            if token.id not in self._guests:
                kind = SharedGuest if self.shared else Guest
                self._guests[token.id] = kind(self.workspace, token)
            return self._guests[token.id]

    def refuse_if_shared(self, what: str, instead: str) -> None:
        """Refuse what the other servers would never learn of."""
        if self.shared:
            raise not_shared(what, instead)

    def close(self) -> None:
        if self.shared:
            self.shared.close()
        for guest in self._guests.values():
            guest.workspace.close()
        self.workspace.close()


@dataclass(frozen=True)
class Caller:
    """The sender of one request. With no token, it is the owner at this machine."""

    site: Site
    token: Token | None
    is_changing: bool = False  # whether this request may change something
    is_behind: bool = False  # whether a shared server failed to catch up for it

    @property
    def may_write(self) -> bool:
        return self.token is None or self.token.write

    @property
    def is_person(self) -> bool:
        """Whether it is a person's token, or none."""
        return self.token is None or self.token.person is not None

    @property
    def is_owner(self) -> bool:
        """Whether it is a person who may write anywhere."""
        return self.may_write and self.is_person and not (self.token and self.token.is_scoped)

    @property
    def runs_machine(self) -> bool:
        """Whether it may manage this machine's bases, agents and daemon. On a shared one, no."""
        return self.is_owner and not self.site.shared

    @property
    def guest(self) -> Guest | None:
        """The peer that it works as, if it is an agent that may write."""
        is_peer = self.token and self.token.write and not self.is_person
        return self.site.guest(self.token) if self.token and is_peer else None

    @property
    def workspace(self) -> ServerWorkspace:
        """The workspace for its calls: its own if it is a guest."""
        return guest.workspace if (guest := self.guest) else self.site.workspace

    @property
    def actor(self) -> Actor:
        """Whom the library takes it for. A read makes no op, and so names nobody."""
        if not (self.is_person and self.is_changing):
            return REMOTE_AGENT
        if self.token and self.token.person:
            return Actor(is_remote=True, person=Person(self.token.name, self.token.person))
        return Actor(is_remote=True, person=self.site.workspace.settings().author)

    def places(self) -> list[Location]:
        """The served bases that its token reaches."""
        places, token = self.site.places(), self.token
        return [p for p in places if p.path in token.paths] if token and token.is_scoped else places

    def reachable(self) -> list[Location]:
        """Those bases, or a guest's clones of them. One that can't be cloned is passed over."""
        if not (guest := self.guest):
            return self.places()
        clones = []
        for place in self.places():
            with suppress(LorewellError):
                clones.append(guest.clone_of(place))
        return clones

    def changeable(self) -> list[str] | None:
        """The paths of the bases that it may change, or None for any."""
        if self.is_owner and self.site.given is None:
            return None
        agents = self.token.agents if self.token and self.guest else self.agents()
        own = [str(self.site.agents_dir / agent / "kb") for agent in agents]
        return own + [place.path for place in self.reachable()]

    def agents(self) -> list[str]:
        """The agents whose files it reaches."""
        if self.site.shared:
            return []
        is_scoped = self.token and self.token.is_scoped
        return self.token.agents if self.token and is_scoped else list_agents(self.site.agents_dir)

    def locate(self, name: str) -> Location:
        """Find a base by name: the served one, or a guest's clone of it."""
        place = self.place(name)
        return guest.clone_of(place) if (guest := self.guest) else place

    def place(self, name: str) -> Location:
        """The served base itself, and never a clone."""
        for place in self.places():
            if nfc(place.name) == nfc(name):
                return place
        raise NotFound(
            f"No base named {name[:80]!r} is available here.",
            f"Use one of: {', '.join(place.name for place in self.places()) or 'none yet'}.",
            code="base_not_found",
        )

    def open(self, name: str) -> Base:
        """Open a base by name. An agent's files are a base too, named `agent:ID`."""
        if name.startswith(AGENT_PREFIX):
            return self.files_of(name.removeprefix(AGENT_PREFIX)).base
        return self.workspace.open(self.locate(name))

    def files_of(self, agent: str) -> AgentFiles:
        """An agent's files, if this request may have them."""
        self.site.refuse_if_shared("An agent's own files", "Use a server without --shared.")
        if self.token and self.token.is_scoped and agent not in self.token.agents:
            raise Refused("This token doesn't reach that agent.", "Ask for one that does.")
        # They have no branches, so a peer's change to them would pass no review.
        if self.token and self.is_changing and self.guest and agent not in self.token.agents:
            raise Refused(
                "This token only reads that agent's files.", "Ask for one made with --agent."
            )
        return AgentFiles(agent, self.site.agents_dir, self.site.workspace)

    def as_json(self, value: Any) -> str:
        """Write a reply. Only the owner at this machine is shown the server's paths."""
        text = to_json(value)
        if not (self.token or self.site.needs_token) or not may_show_paths(text):
            return text
        return to_json(PathHider(self._folder_names()).hide(value))

    def _folder_names(self) -> dict[str, str]:
        workspace = self.site.workspace
        names = {
            Path.home(): "<home>",
            workspace.cwd: "<project>",
            workspace.homes.config: "<config>",
            workspace.homes.cache: "<cache>",
            workspace.homes.data: "<data>",
            self.site.agents_dir: "<agents>",
        }
        with suppress(LorewellError):  # the reply may be about just this failure
            names |= {place.root: place.name for place in self.places()}
        if guest := self.guest:
            clones = list(guest.workspace.originals.items())
            names |= {clone: names[root] for clone, root in clones if root in names}
        return {str(folder): name for folder, name in names.items() if folder != folder.parent}

    def take_notices(self) -> list[str]:
        """What a guest's syncs have found since it was last told, and if the reply may be old."""
        notices = guest.take_notices() if (guest := self.guest) else []
        return [*notices, BEHIND] if self.is_behind else notices

    def caught_up(self) -> "Caller":
        """The same caller, once a guest's clone has what it wrote through the other servers."""
        if isinstance(guest := self.guest, SharedGuest):
            is_current = all(map(guest.catch_up, self.places()))
            return replace(self, is_behind=self.is_behind or not is_current)
        return self

    def perform(self, call: Callable[[], T]) -> T:
        """Make a route's or a tool's call, and again if another server's op gets in first."""
        replica = self.workspace.replica
        return replica.repeated(call) if replica else call()

    def check_job_is_here(self, run: str) -> None:
        """Raise `JobElsewhere` for a job that another of the shared servers may have."""
        if self.site.shared:
            check_is_here(self.workspace.jobs, run)

    def need_person(self) -> None:
        """Refuse anybody but a person."""
        if not self.is_person:
            raise Refused("This is for people only.", "Ask the base's owner.")

    def need_owner(self) -> None:
        """Refuse anybody but an owner."""
        if not self.is_owner:
            raise Refused("This needs a person's writing token with no scope.", "Ask the owner.")

    def checking_code(self) -> AbstractContextManager[None]:
        """Frame a call on facts. For an owner, they are checked against the server's project."""
        project = project_around(self.site.workspace.cwd) if self.is_owner else None
        return acting_as(replace(self.actor, project=project))

    def working(self) -> AbstractContextManager[None]:
        """Frame a request. Afterwards, a guest's work is pushed."""
        return guest.working() if (guest := self.guest) else nullcontext()
