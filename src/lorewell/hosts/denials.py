"""Finding the user's own rules in a host's settings that our approvals must respect."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from lorewell.hosts.parts import settings_in


def in_claude_code(tool: str, files: list[Path]) -> bool:
    """Whether a `deny` or `ask` rule covers the tool. In any file, those outrank an `allow`."""
    tables = [settings_in(file, "permissions") for file in files]
    rules = [rule for table in tables for key in ("deny", "ask") for rule in _names(table, key)]
    return any(fnmatchcase(tool, rule) or tool.startswith(f"{rule}__") for rule in rules)


def in_opencode(tool: str, files: list[Path]) -> bool:
    """Whether the last rule that matches denies the tool. A later approval would undo that."""
    is_denied = False
    for settings in map(settings_in, files):
        switches, rules = settings.get("tools"), settings.get("permission")  # the first is older
        if rules and not isinstance(rules, dict):
            rules = {"*": rules}
        for table in (each for each in (switches, rules) if isinstance(each, dict)):
            for pattern, action in table.items():
                if fnmatchcase(tool, pattern):
                    is_denied = action in (False, "deny", {"*": "deny"})
    return is_denied


def hidden_from_gemini(user: Path, project: Path) -> list[str]:
    """The user's approvals that are lost because the project's list replaces theirs."""
    theirs, ours = (_names(settings_in(file, "tools"), "allowed") for file in (user, project))
    return [name for name in theirs if name not in ours and not name.startswith("mcp_lorewell_")]


def _names(table: dict[str, Any], key: str) -> list[str]:
    names = table.get(key)
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []
