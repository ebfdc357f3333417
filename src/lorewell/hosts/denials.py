"""The user's own rules in a host's settings, where our approvals would run into them."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from lorewell.hosts.parts import settings_in


def in_claude_code(tool: str, files: list[Path]) -> bool:
    """Its `deny` and `ask` outrank `allow`, in whichever file they are."""
    tables = [settings_in(file, "permissions") for file in files]
    rules = [rule for table in tables for key in ("deny", "ask") for rule in _names(table, key)]
    return any(fnmatchcase(tool, rule) or tool.startswith(f"{rule}__") for rule in rules)


def in_opencode(tool: str, files: list[Path]) -> bool:
    """Its last matching rule wins, so an approval of ours would undo a wider `deny`."""
    is_denied = False
    for settings in map(settings_in, files):
        switches, rules = settings.get("tools"), settings.get("permission")  # the first is older
        for pattern, action in (
            *(switches.items() if isinstance(switches, dict) else ()),
            *(rules.items() if isinstance(rules, dict) else [("*", rules)] if rules else ()),
        ):
            if fnmatchcase(tool, pattern):
                is_denied = action in (False, "deny", {"*": "deny"})
    return is_denied


def hidden_from_gemini(user: Path, project: Path) -> list[str]:
    """The user's approvals that a project's list leaves out. That list replaces theirs."""
    theirs, ours = (_names(settings_in(file, "tools"), "allowed") for file in (user, project))
    return [name for name in theirs if name not in ours and not name.startswith("mcp_lorewell_")]


def _names(table: dict[str, Any], key: str) -> list[str]:
    names = table.get(key)
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []
