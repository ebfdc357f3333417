"""Reading and changing settings: the user's file, the project's, and the environment."""

import os
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from lorewell.errors import InvalidInput, LimitExceeded, NotFound, Refused
from lorewell.notes.encoding import clean, decode
from lorewell.notes.note import Note
from lorewell.store import files
from lorewell.store.approvals import Approvals
from lorewell.store.database_urls import NO_DATABASE, DatabaseUrl
from lorewell.store.homes import PROJECT_BASES, PROJECT_SETTINGS, Homes, checkout_of
from lorewell.store.ops import Person
from lorewell.store.setting_keys import (
    DEFINITIONS,
    VECTORS_URL,
    check_value,
    definition_of,
    parse_value,
)

Scope = Literal["user", "project"]


@dataclass(frozen=True)
class Setting:
    key: str
    value: Any
    source: Literal["default", "user", "project", "environment"]
    origin: str | None = None  # the file or variable


class Settings:
    """A reading of the settings as they are now, for a caller in the folder `start`."""

    def __init__(self, homes: Homes, project: Path | None, start: Path | None = None):
        self.project = project  # the folder that keeps them; `checkout` is it in this worktree
        self.start = start or project or Path.home()  # where other tools' folders are looked for
        self.checkout = checkout_of(project, self.start) if project else None
        self.notes: list[str] = []
        self.untrusted: list[tuple[str, Any]] = []
        self.homes = homes
        self._layers: dict[Scope, dict[str, Any]] = {"project": {}}
        self._layers["user"] = self._read(self.file("user"))
        self._of_worktree: dict[str, Any] = {}
        if project:
            shared = self._trusted_part(project, self._read(self.file("project")))
            if self.checkout and self.checkout != project:
                self._of_worktree = self._worktrees_part(project, self.checkout)
            self._layers["project"] = shared | self._of_worktree
            for key, value in self._of_worktree.items():
                if isinstance(value, list):
                    self._layers["project"][key] = [*dict.fromkeys(shared.get(key, []) + value)]

    @property
    def project_folders(self) -> list[Path]:
        """Where the project's bases are looked for: the main checkout, then the caller's."""
        return [*dict.fromkeys(filter(None, (self.project, self.checkout)))]

    @property
    def author(self) -> Person | None:
        """Whom the ops of a person at this machine name, if an address is set."""
        return Person(self["author.name"], self["author.email"]) if self["author.email"] else None

    @property
    def vectors_url(self) -> DatabaseUrl | None:
        """The database that vectors are shared through, if there is one."""
        url = self[VECTORS_URL]
        return None if url == NO_DATABASE else url

    def reread(self) -> "Settings":
        return Settings(self.homes, self.project, self.start)

    def embedder_for(self, root: Path) -> str | None:
        """A base's chosen embedder, read afresh so that `models use` reaches a server."""
        now = self.reread()
        return now.chosen(f"embedders.{root}") or now.chosen("embedder")

    def chosen(self, key: str) -> str | None:
        """A setting's text if somebody has set it, even to its default."""
        setting = self.get(key)
        return None if setting.source == "default" else str(setting.value)

    def __getitem__(self, key: str) -> Any:
        return self.get(key).value

    def get(self, key: str) -> Setting:
        """A setting from the environment, the project, the user or the default, in that order."""
        definition = definition_of(key)
        variable = "LOREWELL_" + key.upper().replace(".", "_")
        if key in DEFINITIONS and os.environ.get(variable):
            value = parse_value(key, os.environ[variable])
            return Setting(key, _masked(key, value), "environment", variable)
        for scope in ("project", "user"):
            if key in self._layers[scope]:
                value = self._layers[scope][key]
                if key == "active":
                    value = list(dict.fromkeys(value + self._layers["user"].get(key, [])))
                return Setting(key, _masked(key, value), scope, str(self.file(scope)))
        return Setting(key, definition.default, "default")

    def all(self) -> list[Setting]:
        """Every setting, with the registered bases and their embedders last."""
        named = sorted({key for layer in self._layers.values() for key in layer} - {*DEFINITIONS})
        return [self.get(key) for key in (*DEFINITIONS, *named)]

    def registered(self, scope: Scope) -> dict[str, Path]:
        """The folders of the bases that a scope's file names."""
        anchors = (self.project_folders if scope == "project" else []) or [Path.home()]
        return {
            key.removeprefix("bases."): _first_folder(anchors, value)
            for key, value in self._layers[scope].items()
            if key.startswith("bases.")
        }

    def file(self, scope: Scope) -> Path:
        """The file that a scope's changes go to. With no project, it is the user's."""
        if scope == "project" and self.project:
            return self.project / PROJECT_SETTINGS
        return self.homes.config / "settings.toml"

    def change(self, scope: Scope, key: str, change: Callable[[Any], Any]) -> None:
        """Rewrite one key from its stored value, keeping comments. None removes the key."""
        definition_of(key)
        project = self.project if scope == "project" else None
        self._rewrite(self.file(scope), project, key, change)
        if project and self.checkout and key in self._of_worktree:

            def give_way(old: Any) -> Any:
                """Drop from the worktree's own value only what would override the change."""
                if isinstance(old, list):
                    return [item for item in old if item in (change(old) or [])]
                return None

            self._rewrite(self.checkout / PROJECT_SETTINGS, self.checkout, key, give_way)

    def _rewrite(
        self, path: Path, project: Path | None, key: str, change: Callable[[Any], Any]
    ) -> None:
        import tomlkit

        file = path.resolve()
        if project and not file.is_relative_to(project):
            raise Refused(
                f"{path} is a link that leaves the project.", "Replace the link with a file."
            )
        with files.locked(self.homes.data / "settings.lock"):
            old = self._read(path).get(key)
            new = change(old)
            if new == old:
                return
            if key == VECTORS_URL and new and DatabaseUrl(new).has_password:
                _prepare_for_password(file, project)
            text, form = decode(file.read_bytes() if file.exists() else b"")
            document = tomlkit.parse(clean(text))
            group, _, name = key.partition(".")
            table = document.setdefault(group, tomlkit.table()) if name else document
            if new is None:
                del table[name or group]
            else:
                table[name or group] = new
            files.write_atomically(file, form.encode_or_widen(form.adapt(document.as_string())))
            if project and new is not None:
                # What the user sets needs no further approval; what came with a clone still does.
                added = [item for item in _items(key, new) if item not in _items(key, old)]
                Approvals(self.homes, project).add(added)

    def approve(self, items: list[tuple[str, Any]]) -> None:
        """Trust these keys and values in the project's file."""
        if self.project:
            with files.locked(self.homes.data / "settings.lock"):
                given = [(key, getattr(value, "revealed", value)) for key, value in items]
                Approvals(self.homes, self.project).add(given)

    def is_approved(self, base: str) -> bool:
        """Whether the user made, attached or trusted a project's base, which a clone can't fake."""
        return any(("active", base) in Approvals(self.homes, f) for f in self.project_folders)

    def _read(self, file: Path) -> dict[str, Any]:
        try:
            document = tomllib.loads(clean(decode(file.read_bytes())[0]))
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InvalidInput(
                f"{file} is not valid TOML: {error}.", "Correct that line.", code="bad_settings"
            ) from error
        values = {}
        for key, value in _flatten(document):
            try:
                check_value(key, value)
                values[key] = value
            except (NotFound, InvalidInput) as error:
                self.notes.append(f"Ignored in {file}: {error.message}")
        return values

    def _worktrees_part(self, project: Path, checkout: Path) -> dict[str, Any]:
        """The settings in a worktree's own file that apply.

        Those are the bases that only its branch has, and what the user set when it was a project.
        """
        values, approvals = self._read(checkout / PROJECT_SETTINGS), Approvals(self.homes, checkout)

        def holds(key: str, value: Any) -> bool:
            if (key, value) in approvals:
                return True
            if key == "active":
                return holds("bases.", values.get(f"bases.{value}", str(PROJECT_BASES / value)))
            if not key.startswith("bases."):
                return False
            own = _folder(checkout, value)
            is_own = own.is_relative_to(checkout) and os.path.isdir(own)
            return is_own and not os.path.isdir(_folder(project, value))

        kept: dict[str, Any] = {}
        for key, value in values.items():
            if items := [item for _, item in _items(key, value) if holds(key, item)]:
                kept[key] = items if isinstance(value, list) else value
        return kept

    def _trusted_part(self, project: Path, values: dict[str, Any]) -> dict[str, Any]:
        approvals = Approvals(self.homes, project)

        def is_safe(key: str, value: Any) -> bool:
            if key == "active":
                place = values.get(f"bases.{value}", str(PROJECT_BASES / value))
                return is_safe("bases.", place) and os.path.isdir(_folder(project, place))
            if key.startswith("bases."):
                return _folder(project, value).is_relative_to(project)
            return not definition_of(key).needs_trust

        untrusted = [
            item
            for key, value in values.items()
            for item in _items(key, value)
            if item not in approvals and not is_safe(*item)
        ]
        untrusted += [item for item in _agent_models(project) if item not in approvals]
        self.untrusted = [(key, _masked(key, value)) for key, value in untrusted]
        if self.untrusted:
            listed = ", ".join(f"{key} = {value!r}" for key, value in self.untrusted)
            self.notes.append(
                f"These project settings reach outside the project and are ignored: {listed}. "
                "Run `lorewell config trust` to allow them."
            )
        trusted = {}
        for key, value in values.items():
            if isinstance(value, list):
                trusted[key] = [item for item in value if (key, item) not in untrusted]
            elif (key, value) not in untrusted:
                trusted[key] = value
        return trusted


def agent_file(project: Path, job: str) -> Path:
    """The file in which a project overrides a job's instructions."""
    return project / PROJECT_SETTINGS.parent / "agents" / f"{job}.md"


def _masked(key: str, value: Any) -> Any:
    """A value as it may leave this module, which is never with a password in its text."""
    return DatabaseUrl(value) if key == VECTORS_URL else value


def _prepare_for_password(file: Path, project: Path | None) -> None:
    """Make the user's file private. A project's can't be, so that is refused."""
    if project:
        raise Refused(
            "A project's settings are committed with it, so they can't take a password.",
            "Leave it out of the address, and put it in ~/.pgpass or $PGPASSWORD.",
        )
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch()
    file.chmod(0o600)


def _agent_models(project: Path) -> Iterator[tuple[str, Any]]:
    """The providers that jobs' overrides name, which need trust as a setting would."""
    for file in sorted(agent_file(project, "any").parent.glob("*.md")):
        with suppress(OSError, LimitExceeded):
            if file.is_file() and (model := Note.from_bytes(file.read_bytes()).get_text("model")):
                yield f"agents.{file.stem}.model", model


def _flatten(document: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for group, value in document.items():
        if isinstance(value, dict):
            yield from ((f"{group}.{name}", item) for name, item in value.items())
        else:
            yield group, [value] if group == "active" and isinstance(value, str) else value


def _items(key: str, value: Any) -> list[tuple[str, Any]]:
    """A setting as the keys and values that are trusted one by one: a list has several."""
    return [(key, item) for item in value] if isinstance(value, list) else [(key, value)]


def _first_folder(anchors: list[Path], place: str) -> Path:
    """The place under the first anchor that has it. A worktree's link can't lead outside."""
    for anchor in anchors:
        folder = _folder(anchor, place)
        if (anchor == anchors[0] or folder.is_relative_to(anchor)) and os.path.isdir(folder):
            return folder
    return _folder(anchors[0], place)


def _folder(anchor: Path, place: str) -> Path:
    return Path(os.path.realpath(anchor / os.path.expanduser(place.replace("\0", ""))))
