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
from lorewell.store.homes import PROJECT_BASES, PROJECT_SETTINGS, Homes
from lorewell.store.setting_keys import DEFINITIONS, check_value, definition_of, parse_value

Scope = Literal["user", "project"]


@dataclass(frozen=True)
class Setting:
    key: str
    value: Any
    source: Literal["default", "user", "project", "environment"]
    origin: str | None = None  # the file or variable


class Settings:
    """A reading of the settings as they are now."""

    def __init__(self, homes: Homes, project: Path | None, start: Path | None = None):
        self.project = project
        self.start = start or project or Path.home()  # where other tools' folders are looked for
        self.notes: list[str] = []
        self.untrusted: list[tuple[str, Any]] = []
        self.homes = homes
        self._layers: dict[Scope, dict[str, Any]] = {"user": self._read("user"), "project": {}}
        if project:
            self._layers["project"] = self._trusted_part(project, self._read("project"))

    def reread(self) -> "Settings":
        return Settings(self.homes, self.project, self.start)

    def embedder_for(self, root: Path) -> str | None:
        """The user's choice, if any. Read afresh, so that `models use` reaches a running server."""
        now = self.reread()
        return now.chosen(f"embedders.{root}") or now.chosen("embedder")

    def chosen(self, key: str) -> str | None:
        """A setting's text if somebody has set it, even to its default."""
        setting = self.get(key)
        return None if setting.source == "default" else str(setting.value)

    def __getitem__(self, key: str) -> Any:
        return self.get(key).value

    def get(self, key: str) -> Setting:
        definition = definition_of(key)
        variable = "LOREWELL_" + key.upper().replace(".", "_")
        if key in DEFINITIONS and os.environ.get(variable):
            return Setting(key, parse_value(key, os.environ[variable]), "environment", variable)
        for scope in ("project", "user"):
            if key in self._layers[scope]:
                value = self._layers[scope][key]
                if key == "active":
                    value = list(dict.fromkeys(value + self._layers["user"].get(key, [])))
                return Setting(key, value, scope, str(self.file(scope)))
        return Setting(key, definition.default, "default")

    def all(self) -> list[Setting]:
        named = sorted({key for layer in self._layers.values() for key in layer} - {*DEFINITIONS})
        return [self.get(key) for key in (*DEFINITIONS, *named)]

    def registered(self, scope: Scope) -> dict[str, Path]:
        anchor = self.project if scope == "project" and self.project else Path.home()
        return {
            key.removeprefix("bases."): _folder(anchor, value)
            for key, value in self._layers[scope].items()
            if key.startswith("bases.")
        }

    def file(self, scope: Scope) -> Path:
        if scope == "project" and self.project:
            return self.project / PROJECT_SETTINGS
        return self.homes.config / "settings.toml"

    def change(self, scope: Scope, key: str, change: Callable[[Any], Any]) -> None:
        """Rewrite one key from its stored value, keeping comments. None removes the key."""
        import tomlkit

        definition_of(key)
        file = self.file(scope).resolve()
        if scope == "project" and self.project and not file.is_relative_to(self.project):
            raise Refused(
                f"{self.file(scope)} is a link that leaves the project.",
                "Replace the link with a file.",
            )
        with files.locked(self.homes.data / "settings.lock"):
            old = self._read(scope).get(key)
            new = change(old)
            if new == old:
                return
            text, form = decode(file.read_bytes() if file.exists() else b"")
            document = tomlkit.parse(clean(text))
            group, _, name = key.partition(".")
            table = document.setdefault(group, tomlkit.table()) if name else document
            if new is None:
                del table[name or group]
            else:
                table[name or group] = new
            files.write_atomically(file, form.encode_or_widen(form.adapt(document.as_string())))
            if scope == "project" and self.project and new is not None:
                # What the user sets needs no further approval; what came with a clone still does.
                added = [item for item in _items(key, new) if item not in _items(key, old)]
                Approvals(self.homes, self.project).add(added)

    def approve(self, items: list[tuple[str, Any]]) -> None:
        if self.project:
            with files.locked(self.homes.data / "settings.lock"):
                Approvals(self.homes, self.project).add(items)

    def is_approved(self, base: str) -> bool:
        """Whether the user made, attached or trusted a project's base, which a clone can't fake."""
        return self.project is not None and ("active", base) in Approvals(self.homes, self.project)

    def _read(self, scope: Scope) -> dict[str, Any]:
        file = self.file(scope)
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

    def _trusted_part(self, project: Path, values: dict[str, Any]) -> dict[str, Any]:
        approvals = Approvals(self.homes, project)

        def is_safe(key: str, value: Any) -> bool:
            if key == "active":
                place = values.get(f"bases.{value}", str(PROJECT_BASES / value))
                return is_safe("bases.", place) and os.path.isdir(_folder(project, place))
            if key.startswith("bases."):
                return _folder(project, value).is_relative_to(project)
            return not definition_of(key).needs_trust

        self.untrusted = [
            item
            for key, value in values.items()
            for item in _items(key, value)
            if item not in approvals and not is_safe(*item)
        ]
        self.untrusted += [item for item in _agent_models(project) if item not in approvals]
        if self.untrusted:
            listed = ", ".join(f"{key} = {value!r}" for key, value in self.untrusted)
            self.notes.append(
                f"These project settings reach outside the project and are ignored: {listed}. "
                "Run `lorewell config trust` to allow them."
            )
        trusted = {
            key: value for key, value in values.items() if (key, value) not in self.untrusted
        }
        for key, value in values.items():
            if isinstance(value, list):
                trusted[key] = [item for item in value if (key, item) not in self.untrusted]
        return trusted


def agent_file(project: Path, job: str) -> Path:
    return project / PROJECT_SETTINGS.parent / "agents" / f"{job}.md"


def _agent_models(project: Path) -> Iterator[tuple[str, Any]]:
    """A job's override may name a provider, which needs trust as a setting would."""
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
    """The units that are trusted one by one."""
    return [(key, item) for item in value] if isinstance(value, list) else [(key, value)]


def _folder(anchor: Path, place: str) -> Path:
    return Path(os.path.realpath(anchor / os.path.expanduser(place.replace("\0", ""))))
