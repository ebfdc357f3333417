"""What only a person can grant a host, as far as its files show it to be missing.

Each function takes the host's own folder and the project, and says what is left to do.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from lorewell.hosts.hook_entries import hooks_in
from lorewell.hosts.hook_tables import CODEX
from lorewell.hosts.layouts import moved
from lorewell.hosts.parts import settings_in, value_at


def for_claude_code(user: Path, project: Path | None) -> list[str]:
    """Ask for trust in the project, unless it or a folder above it has that."""
    projects = settings_in(moved("CLAUDE_CONFIG_DIR") / ".claude.json", "projects")
    trusted = [Path(f) for f in projects if value_at(projects, f, "hasTrustDialogAccepted")]
    if not project or any(map(project.is_relative_to, trusted)):
        return []
    return ["Trust this folder: start `claude` here, and accept it and the lorewell server."]


def for_codex(user: Path, project: Path | None) -> list[str]:
    """Ask for trust in the project and in the hooks, which Codex grants separately."""
    steps = []
    trust = _nearest(settings_in(user / "config.toml", "projects"), project) if project else None
    if project and value_at(trust, "trust_level") != "trusted":
        steps.append("Trust this folder: start `codex` here, and say yes.")
    file = (project / ".codex" if project else user) / "hooks.json"
    state, document = settings_in(user / "config.toml", "hooks", "state"), settings_in(file)
    # A key is the file, the event in snake case, and the hook's place.
    trusted = {k.replace("_", "").lower() for k in state if value_at(state, k, "trusted_hash")}
    with suppress(ValueError):
        addresses = (address for event in CODEX.events for address, _ in hooks_in(document, event))
        keys = {f"{file}:{a[1]}:{a[2]}:{a[-1]}".replace("_", "").lower() for a in addresses}
        if keys - trusted:
            steps.append("Trust Lorewell's hooks: type /hooks in Codex. Until then, none runs.")
    return steps


def for_gemini(user: Path, project: Path | None) -> list[str]:
    """Ask for trust in the project, unless it has that or folder trust is turned off."""
    if settings_in(user / "settings.json", "security", "folderTrust").get("enabled") is False:
        return []
    levels = settings_in(user / "trustedFolders.json")
    levels = {str(Path(f).parent) if v == "TRUST_PARENT" else f: v for f, v in levels.items()}
    if not project or _nearest(levels, project) in ("TRUST_FOLDER", "TRUST_PARENT"):
        return []
    return ["Trust this folder: start `gemini` here, and say yes."]


def for_pi(user: Path, project: Path | None) -> list[str]:
    """Ask for trust in the project, unless it has that or pi trusts projects by default."""
    decision = _nearest(settings_in(user / "trust.json"), project) if project else True
    if decision is None:
        decision = settings_in(user / "settings.json").get("defaultProjectTrust") == "always"
    return [] if decision else ["Trust this folder: start `pi` here, and say yes or type /trust."]


def _nearest(by_folder: dict[str, Any], project: Path) -> Any:
    """The value for the project's folder, or else for the nearest one above it."""
    known = {Path(folder): value for folder, value in by_folder.items()}
    return next((known[f] for f in (project, *project.parents) if f in known), None)
