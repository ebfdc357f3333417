"""What one agent may reach."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

from lorewell.base import Base
from lorewell.base.opened import wiki_of
from lorewell.errors import NotFound, Refused
from lorewell.hooks.given import record_search
from lorewell.hooks.record import Moment
from lorewell.jobs.roster import JOBS
from lorewell.notes.names import fold, nfc
from lorewell.serialize import to_json
from lorewell.store.homes import can_be_project
from lorewell.store.runs import new_run
from lorewell.wiki.seed import fill_in_topic
from lorewell.workspace.locations import Location, check_name, with_distinct_names
from lorewell.workspace.named_bases import Created
from lorewell.workspace.workspace import Workspace

T = TypeVar("T")


class Session:
    """The bases it was given, or else the attached ones, and those that the agent creates.

    All its changes form one run, so that a person can undo a whole conversation.
    """

    def __init__(
        self, given: Sequence[Location], *, read_only: bool, workspace: Workspace | None = None
    ):
        self.workspace = workspace or Workspace(as_agent=True, background=True)
        self.read_only = read_only
        self.run = new_run("mcp")
        self._given = with_distinct_names(given)
        self._creating = threading.Lock()

    @property
    def is_confined(self) -> bool:
        """Whether it was given its bases, and so has nothing to do with the project around it."""
        return bool(self._given)

    def reachable(self) -> list[Location]:
        """The bases that it may use now."""
        return self._given or self.workspace.in_reach()

    def undoable(self) -> list[str]:
        """The paths of the bases that an undo may change. A job may also have written a report."""
        places = self.reachable()
        if not self.workspace.actor.is_remote:
            reports = {job.report_base for job in JOBS.values()}
            places = [*places, *(base for base in self.workspace.bases() if base.name in reports)]
        return [place.path for place in places]

    def searchable(self) -> list[Location]:
        """The bases for a search of all. Raises NotFound if there is none."""
        if reachable := self.reachable():
            return reachable
        where = "" if self.workspace.actor.is_remote else f" in {self.workspace.cwd}"
        hint = "Ask the person to run `lorewell use NAME_OR_FOLDER` in the project, or make a base."
        if not self.workspace.actor.is_remote and not can_be_project(self.workspace.cwd):
            hint += " This folder is no project: the host should run `lorewell mcp --project DIR`."
        raise NotFound(
            f"No base is attached{where}, so nothing was searched.", hint, code="base_not_found"
        )

    def calling(self) -> AbstractContextManager[None]:
        """Frames each tool call."""
        return nullcontext()

    def perform(self, call: Callable[[], T]) -> T:
        """Make a tool's call. A shared server may have to make it more than once."""
        return call()

    def as_json(self, reply: Any) -> str:
        """Write a reply as this agent may see it."""
        return to_json(reply)

    def take_notices(self) -> list[str]:
        """What the agent is yet to be told, with the next reply of any tool."""
        return []

    def record(self, moment: Moment) -> None:
        """Keep what a search gave the agent, for its owner to see."""
        record_search(self.workspace, moment)

    def open(self, name: str) -> Base:
        """Open a base that it may use."""
        return self.workspace.open(self.locate(name))

    def locate(self, name: str) -> Location:
        """Find a base that it may use, by name or path. Raises NotFound."""
        reachable = self.searchable() if name == "*" else self.reachable()
        for place in reachable:
            if nfc(name) in (nfc(place.name), place.path):
                return place
        names = ", ".join(place.name for place in reachable)
        others = "`create_base` makes one, and a person attaches one with `lorewell use NAME`."
        raise NotFound(
            f"No base named {name[:80]!r} is available here.",
            f"Use one of: {names}. {others}" if names else f"There is none yet. {others}",
            code="base_not_found",
        )

    def create(self, name: str, scope: str | None, topic: str, mode: str) -> Created:
        """Make a base and bring it into reach, or return the one in reach that has this name."""
        check_name(name)
        with self._creating:
            for place in self.reachable():
                if place.name == name:
                    fill_in_topic(wiki_of(self.workspace.open(place)), topic, mode, self.run)
                    return Created(place.name, place.scope, place.path, created=False)
            # Creating is idempotent, which must not open a door to a base that wasn't given.
            if any(fold(place.name) == fold(name) for place in self.workspace.bases()):
                raise Refused(
                    f"A base named {name!r} exists, but is not attached here.",
                    f"Choose another name, or ask the person to run `lorewell use {name}`.",
                )
            in_project = self.workspace.settings().project is not None
            project = in_project if scope is None else scope == "project"
            created = self.workspace.new(name, project=project, topic=topic, mode=mode)
            if self._given:
                self._given = [*self._given, self.workspace.locate(name)]
            else:
                self.workspace.use(name, user=not (project or in_project))
            return created
