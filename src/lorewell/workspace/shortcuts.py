"""`lorewell.open`, `clone` and `new`: the ways to a base that need no `Workspace` of one's own."""

from lorewell.base import Base
from lorewell.workspace.named_bases import NameOrPath
from lorewell.workspace.workspace import Workspace


def open(name_or_path: NameOrPath) -> Base:
    """Open a base by name, or any folder by path. This changes nothing in it."""
    return Workspace().open(name_or_path)


def clone(
    url: NameOrPath,
    name_or_path: NameOrPath | None = None,
    *,
    creator: str | None = None,
) -> Base:
    """Become a peer of the base at a git remote, and open it. `creator` pins that key."""
    workspace = Workspace()
    return workspace.open(workspace.clone(url, name_or_path, creator=creator).path)


def new(name_or_path: NameOrPath, *, project: bool = False, topic: str = "") -> Base:
    """Make a base unless it exists, and open it."""
    workspace = Workspace()
    return workspace.open(workspace.new(name_or_path, project=project, topic=topic).path)
