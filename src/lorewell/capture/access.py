"""What may be ingested on behalf of an agent, which could otherwise read any file or service."""

import os
from dataclasses import dataclass
from pathlib import Path

from lorewell.errors import Refused
from lorewell.store.actor import Actor
from lorewell.store.homes import can_be_project
from lorewell.store.settings import Settings


@dataclass(frozen=True)
class Access:
    """What a caller may ingest. With no `folders`, it is the owner and may read anything."""

    cwd: Path
    folders: tuple[Path, ...] | None = None
    allow_private: bool = True
    has_conversations: bool = True

    def check_file(self, file: Path) -> None:
        """Refuse a resolved path outside the folders. Dot-files hold keys, so they stay shut."""
        if self.folders is None:
            return
        inside = (
            file.relative_to(folder) for folder in self.folders if file.is_relative_to(folder)
        )
        if not any(all(part[0] != "." for part in path.parts) for path in inside):
            raise Refused(
                f"{file} is hidden, or outside the folders that an agent may ingest from.",
                "Pass its content as `text`, or ask the owner to add its folder to the "
                "`ingest.folders` setting.",
                code="outside_allowed_folders",
            )


def access_for(actor: Actor, settings: Settings, root: Path) -> Access:
    """What an actor may ingest. An agent gets the base, the allowed folders and the project."""
    cwd = Path.cwd()
    if actor.is_local_person:
        return Access(cwd)
    settings = settings.reread()
    here, allowed = settings.checkout or cwd, map(os.path.expanduser, settings["ingest.folders"])
    extra = [((settings.project or cwd) / folder).resolve() for folder in allowed]
    is_narrow = can_be_project(here) and not Path.home().is_relative_to(here)
    if is_narrow and not actor.is_remote:
        extra.append(here)
    return Access(cwd, (root, *extra), settings["ingest.allow_private"], not actor.is_remote)
