"""The bases and settings seen from one folder."""

import os
import re
import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from lorewell.base import Base
from lorewell.base.opened import wiki_of
from lorewell.errors import Conflict, InvalidInput, Refused, storage_errors
from lorewell.progress import Progress, silent
from lorewell.store import files, homes
from lorewell.store.actor import Actor, current_actor
from lorewell.store.history_location import own_history
from lorewell.store.layout_detection import detect_layout
from lorewell.store.setting_keys import parse_value
from lorewell.store.settings import Scope, Setting, Settings
from lorewell.wiki.seed import seed_base
from lorewell.workspace import discovery, locations
from lorewell.workspace.locations import Location
from lorewell.workspace.trash import Trashed, list_trash, put_in_trash, restore

if TYPE_CHECKING:
    from lorewell.peers.clone import Cloned

NameOrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Created:
    name: str
    scope: str
    path: str
    created: bool


@dataclass(frozen=True)
class Me:
    """This machine's identity. `key` is the public key as one line, ending in the address."""

    key: str
    agent: str
    address: str
    key_file: str


@dataclass(frozen=True)
class Dropped:
    """What `drop` did. `trash` is where the folder went; one that was only registered stays."""

    name: str
    path: str
    pages: int
    sources: int
    keeps_folder: bool
    applied: bool
    trash: str | None = None


class NamedBases:
    """The part of `Workspace` that finds, makes, attaches and drops bases, and has the settings."""

    def __init__(
        self,
        cwd: NameOrPath | None = None,
        *,
        as_agent: bool = False,
        watch: bool = True,
        background: bool = False,
        progress: Progress = silent,
        _actor: Actor | None = None,
        _homes: homes.Homes | None = None,
    ):
        with storage_errors():
            self.cwd = Path(cwd or os.getcwd()).resolve()
        self.homes = _homes or homes.Homes.find()
        self.progress = progress
        self._opener = _actor or Actor(is_agent=as_agent)
        self._watch, self._background = watch, background
        self._open: dict[tuple[str, str], Base] = {}
        self._opening = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def actor(self) -> Actor:
        """Who is making the current call."""
        return current_actor(self._opener)

    @property
    def as_agent(self) -> bool:
        """Whether it was opened for an agent."""
        return self._opener.is_agent

    def close(self) -> None:
        """Close every base that it has opened."""
        while self._open:
            self._open.popitem()[1].close()

    def settings(self) -> Settings:
        """Read the settings that hold here."""
        with storage_errors():
            settings = Settings(self.homes, homes.find_project(self.cwd), self.cwd)
            settings.notes[:0] = discovery.problems(self.cwd)
            return settings

    def bases(self) -> list[Location]:
        """Every named base. Where both scopes have a name, the project's comes first and wins."""
        return locations.known_bases(self.settings())

    def attached(self) -> list[Location]:
        """The bases that are attached here."""
        return [base for base in self.bases() if base.attached]

    def in_reach(self) -> list[Location]:
        """The attached bases, with the project's memory and what auto-learn has gathered."""
        settings = self.settings()
        own = [homes.MEMORY_BASE]
        if settings["autolearn.enabled"]:
            own.append(settings["autolearn.base"])
        found = (b for b in locations.known_bases(settings) if b.attached or b.name in own)
        by_name = {base.name: base for base in reversed(list(found)) if base.root.is_dir()}
        return list(reversed(by_name.values()))

    def locate(self, base: NameOrPath | Location) -> Location:
        """Find a base by name or path, without opening it."""
        if isinstance(base, Location):
            return base
        with storage_errors():
            return locations.locate(self.settings(), self.cwd, base)

    def open(self, base: NameOrPath | Location) -> Base:
        """Open a base by name, or any folder by path. This changes nothing in it."""
        place = self.locate(base)
        with self._opening:
            key = (place.name, place.path)
            if key not in self._open:
                self._open[key] = Base(
                    place.root,
                    self.settings(),
                    name=place.name,
                    scope=place.scope,
                    actor=self._opener,
                    watch=self._watch,
                    background=self._background,
                    progress=self.progress,
                )
            return self._open[key]

    def new(
        self,
        base: NameOrPath,
        *,
        project: bool = False,
        topic: str = "",
        mode: str = "personal",
        bootstrap: bool = False,
    ) -> Created:
        """Make a native base, or return the one that is already there.

        With `bootstrap`, agents are asked for its topic and mode until one gives them.
        """
        if mode not in ("personal", "company"):
            raise InvalidInput(f"There is no mode {mode!r}.", "Use personal or company.")
        with storage_errors(), files.locked(self.homes.data / "bases.lock"):
            place = self._place_for(base, project)
            root = place.root
            is_taken = root.is_file() or (root.is_dir() and any(root.iterdir()))
            if is_taken and not detect_layout(root, "").shapes_pages:
                raise Conflict(
                    f"{root} already holds other files.",
                    "Use that folder as it is, by its path or with `lorewell register`, "
                    "or choose an empty one.",
                    code="exists",
                )
            if not is_taken:
                seed_base(root, self.homes, topic, mode, bootstrap=bootstrap)
                if place.scope == "project":
                    self.settings().approve([("active", place.name)])
            return Created(place.name, place.scope, place.path, created=not is_taken)

    def clone(
        self,
        url: NameOrPath,
        base: NameOrPath | None = None,
        *,
        project: bool = False,
        creator: str | None = None,
    ) -> "Cloned":
        """Become a peer of the base at a git remote. By default it is named after that.

        With the `creator`'s key, a main that another key founded is refused, now and at each sync.
        """
        from lorewell.peers.clone import clone
        from lorewell.peers.remote import parse_url

        remote = parse_url(os.fspath(url), self.cwd)
        named = re.split(r"[/\\:]", remote.rstrip("/"))[-1].removesuffix(".git")
        with storage_errors():
            place = self._place_for(base or named, project)
            ours = self.settings()["plain.folder"]
            return clone(remote, place.name, place.root, self.homes, ours, self.progress, creator)

    def whoami(self) -> Me:
        """This machine's identity. The key is made on first use."""
        from lorewell.store.identity import Identity, key_file

        with storage_errors():
            identity = Identity.load(self.homes)
        address = self.settings()["author.email"] or identity.address
        line = f"{identity.public_key} {address}"
        return Me(line, identity.agent_id, address, str(key_file(self.homes)))

    def register(
        self, path: NameOrPath, name: str | None = None, *, project: bool = False
    ) -> Location:
        """Give a folder a name. The folder itself is not touched."""
        root = self.locate(Path(path)).root
        name = name or root.name
        locations.check_name(name)
        scope: Scope = "project" if project else "user"
        settings = self._settings_for(scope)
        inside = locations.path_in_project(settings, root) if project else None
        if other := locations.namesake(settings, scope, name):
            if other.root in (root, homes.in_main_checkout(root) if inside else root):
                return other
            raise Conflict(
                f"The name {other.name!r} already stands for {other.path}.",
                "Register this folder under another name.",
                code="exists",
            )
        self._change(settings, scope, f"bases.{name}", lambda _: inside or str(root))
        root = self.settings().registered(scope).get(name, root)  # maybe the main checkout's
        return Location(name, scope, str(root), registered=True)

    def use(self, base: NameOrPath, *, user: bool = False) -> Location:
        """Attach a base to this project, or with `user` to all. A path is registered first."""
        place = self.locate(base)
        has_project = homes.find_project(self.cwd) or homes.can_be_project(self.cwd)
        scope: Scope = "project" if has_project and not user else "user"
        if place.scope == "path":
            inside = locations.path_in_project(self._settings_for(scope), place.root)
            place = self.register(place.root, project=scope == "project" and inside is not None)
        if self.locate(place.name).path != place.path:
            raise Conflict(
                f"In this project, {place.name!r} means another base.",
                "Register this one under another name, and use that.",
            )
        settings = self._settings_for(scope)
        self._change(
            settings, scope, "active", lambda old: [*dict.fromkeys([*(old or []), place.name])]
        )
        if scope == "project":
            settings.approve([("active", place.name)])
        return replace(place, attached=True)

    def off(self, base: NameOrPath) -> str:
        """Detach a base, and return its name. A name whose base is gone can be detached too."""
        settings = self.settings()
        listed = base in settings["active"] or ("active", base) in settings.untrusted
        name = str(base) if listed else self.locate(base).name
        for scope in ("project", "user") if settings.project else ("user",):
            self._change(
                settings, scope, "active", lambda old: old and [n for n in old if n != name]
            )
        if still := next((b for b in self.attached() if b.name == name and b.tool), None):
            own: Scope = "project" if still.scope == "project" else "user"
            self._change(self._settings_for(own), own, "inactive", lambda old: [*(old or []), name])
        return name

    def drop(self, base: NameOrPath, *, force: bool = False) -> Dropped:
        """Detach a base and move it to the trash. Without `force`, only say what would happen."""
        place = self.locate(base)
        root, settings = place.root, self.settings()
        if place.tool:
            raise Refused(
                f"{root} belongs to {place.tool}.", "Detach it with `off`, or delete it yourself."
            )
        if place.scope == "path":
            if not own_history(root):
                raise Refused(
                    f"{root} is neither registered nor a base that Lorewell made.",
                    "There is nothing to drop; the folder is yours to keep or delete.",
                )
        elif not place.registered and locations.is_linked(settings, place):
            raise Refused(f"{place.name!r} is a link to {root}.", "Remove the link yourself.")
        status = self.open(place).status() if root.is_dir() else None
        counts = (status.pages, status.sources) if status else (0, 0)
        result = Dropped(place.name, place.path, *counts, place.registered, applied=force)
        if not force:
            return result
        if place.attached:
            self.off(place.name)
        if place.registered and place.scope != "path":
            self._change(settings, place.scope, f"bases.{place.name}", lambda _: None)
            return result
        with storage_errors(), ExitStack() as stack:
            with self._open.pop((place.name, place.path)) as opened:
                store = wiki_of(opened).store
                history, state = store.git_dir, store.state
            if state.is_dir() and os.name != "nt":  # Windows can't move a folder with an open file
                stack.enter_context(files.locked(state / "lock"))
            return replace(result, trash=put_in_trash(self.homes, place.name, root, history).trash)

    def trash(self) -> list[Trashed]:
        """The dropped bases, newest first."""
        return list_trash(self.homes)

    def restore(self, name: str) -> Trashed:
        """Bring a dropped base back to where it was, with its history."""
        with storage_errors():
            return restore(self.homes, name)

    def configure(self, key: str, value: Any, *, project: bool = False) -> Setting:
        """Store a setting, or remove it with None. Returns the value now in force."""
        scope: Scope = "project" if project else "user"
        parsed = None if value is None else parse_value(key, value)
        if parsed and key.startswith("bases."):
            locations.check_name(key.removeprefix("bases."))
            parsed = parsed if project else str(locations.absolute(self.cwd, parsed))
        self._change(self._settings_for(scope), scope, key, lambda _: parsed)
        return self.settings().get(key)

    def trust_settings(self) -> list[tuple[str, Any]]:
        """Approve the project settings that are being ignored, and return them.

        It also approves the project's bases, so that agents follow the rules in them.
        """
        settings = self.settings()
        with storage_errors():
            settings.approve(settings.untrusted)
            own = [base for base in self.bases() if base.scope == "project"]
            settings.approve([("active", base.name) for base in own])
        return settings.untrusted

    def _place_for(self, base: NameOrPath, project: bool) -> Location:
        if locations.is_path(base):
            root = locations.absolute(self.cwd, os.fspath(base))
            if project:
                raise InvalidInput(
                    "A project's base is made by name, not by path.",
                    f"Use `lorewell new --project {root.name}`, or leave --project out.",
                )
            return Location(root.name, "path", str(root))
        name = str(base)
        locations.check_name(name)
        scope: Scope = "project" if project else "user"
        settings = self._settings_for(scope)
        if other := locations.namesake(settings, scope, name):
            if other.name == name:
                return other
            raise Conflict(
                f"{name!r} differs only in case from the base {other.name!r}.",
                "Use that base, or choose another name.",
                code="exists",
            )
        root = (locations.bases_folder(settings, scope) / name).resolve()
        if project and not root.is_relative_to(settings.project or root):
            raise Refused(f"{root} is outside the project.", "Remove the link in .lorewell.")
        return Location(name, scope, str(root))

    def _settings_for(self, scope: Scope) -> Settings:
        """Settings that can be written in this scope, starting a project here if there is none."""
        if scope == "project":
            if (root := homes.shared_project(self.cwd)) is None:
                raise Refused(
                    f"{self.cwd} can't be a project.",
                    "Go to the project's folder, or use user scope.",
                )
            homes.start_project(root)
        return self.settings()

    def _change(
        self, settings: Settings, scope: Any, key: str, change: Callable[[Any], Any]
    ) -> None:
        with storage_errors():
            settings.change(scope, key, change)
