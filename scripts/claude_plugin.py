"""Write the Claude Code plugin in plugin/, from what `lorewell setup claude-code` writes."""

import json
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import lorewell
from lorewell.hosts import layouts
from lorewell.hosts.entries import Server
from lorewell.hosts.hook_entries import Hooks
from lorewell.hosts.launcher import Launcher
from lorewell.hosts.parts import FileDraft, WholeFile
from lorewell.hosts.values import ALLOWED

ROOT = Path(__file__).parents[1]
ABOUT = "Long-term memory in plain markdown. Needs the `lorewell` command on PATH."


def files() -> dict[Path, str]:
    """By their paths in the repository."""
    plugin, made = Path("plugin"), {}
    for part in layouts.claude_code(layouts.Target(plugin, None, Launcher.portable())):
        draft = FileDraft(part.path, "", "\n")
        if isinstance(part, WholeFile):
            made[part.path] = part.content
        elif isinstance(part, Server):
            replace(part, path=plugin / ".mcp.json").add(draft)
            made[plugin / ".mcp.json"] = draft.text
        elif isinstance(part, Hooks):
            part.add(draft)
            hooks = json.loads(draft.text)
            hooks["hooks"]["PreToolUse"].append(approvals())
            made[plugin / "hooks" / "hooks.json"] = as_json(hooks)
    about = {"name": "lorewell", "description": ABOUT}
    owner = {"name": "Lorewell"}
    manifest = about | {"version": lorewell.__version__, "author": owner, "license": "MIT"}
    made[plugin / ".claude-plugin" / "plugin.json"] = as_json(manifest)
    marketplace = about | {"owner": owner, "plugins": [about | {"source": "./plugin"}]}
    made[Path(".claude-plugin", "marketplace.json")] = as_json(marketplace)
    return made


def approvals() -> dict[str, object]:
    """A plugin can't set permissions, so a hook grants those that `setup` would."""
    allow = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}
    return {
        "matcher": f"^mcp__plugin_lorewell_lorewell__({'|'.join(ALLOWED['usual'])})$",
        "hooks": [{"type": "command", "command": f"echo {shlex.quote(json.dumps(allow))}"}],
    }


def as_json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"


if __name__ == "__main__":
    stale = [
        path
        for path, text in files().items()
        if not (ROOT / path).exists() or (ROOT / path).read_text("utf-8") != text
    ]
    if "--check" in sys.argv:
        sys.exit(f"Run scripts/claude_plugin.py to renew {stale[0]}." if stale else 0)
    for path in stale:
        (ROOT / path).parent.mkdir(parents=True, exist_ok=True)
        (ROOT / path).write_text(files()[path], "utf-8")
