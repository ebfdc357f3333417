"""Which parts go in which of each host's files. The server is always the first part."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from lorewell.hosts import denials, hook_tables
from lorewell.hosts.entries import NAME, ListedServer, Server
from lorewell.hosts.hook_entries import Hooks
from lorewell.hosts.launcher import HOME_VARIABLE, Launcher
from lorewell.hosts.parts import Block, Part, WholeFile
from lorewell.hosts.values import ALLOWED, Approvals, Value, Values

_TEXTS = Path(__file__).parent / "texts"
_ABOUT = (
    "Long-term memory in Lorewell. Use before answering about this project or earlier work, "
    "and whenever you learn something worth keeping."
)
# Codex gives a server only the variables that its entry names.
_PASSED_ON = [
    *(HOME_VARIABLE, "LOREWELL_EMBEDDER", "LOREWELL_JUDGE", "LOREWELL_EMBEDDING_API_KEY"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "SSH_AUTH_SOCK", "CODEX_HOME"),
    *("HF_HOME", "HF_ENDPOINT", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"),
    *("LOREWELL_VECTORS_URL", "PGPASSWORD"),
]


@dataclass(frozen=True)
class Target:
    """Where a host is being set up, and how."""

    user: Path  # the host's own folder
    project: Path | None
    launcher: Launcher
    approvals: Approvals = "usual"

    def folder(self, name: str) -> Path:
        """The project's folder of this name, or the host's own folder in a user's set-up."""
        return self.project / name if self.project else self.user


def claude_code(target: Target) -> list[Part]:
    """The server, hooks, approvals, a skill and slash commands."""
    folder, project, launcher = target.folder(".claude"), target.project, target.launcher
    servers = project / ".mcp.json" if project else moved("CLAUDE_CONFIG_DIR") / ".claude.json"
    rules = [target.user / "settings.json", *(folder / f"settings{n}.json" for n in ("", ".local"))]
    return [
        # Without `alwaysLoad`, the tools are hidden until the model searches for them.
        Server(servers, launcher, options={"type": "stdio", "alwaysLoad": True}),
        Hooks(folder / "settings.json", launcher, hook_tables.CLAUDE_CODE),
        _approvals(
            folder / "settings.json",
            target,
            lambda tool: Value(("permissions", "allow"), f"mcp__{NAME}__{tool}", is_item=True),
            lambda tool: denials.in_claude_code(f"mcp__{NAME}__{tool}", rules),
        ),
        _skill(folder),
        *_slash_commands(folder, launcher),
    ]


def claude_desktop(target: Target) -> list[Part]:
    """The server alone, since this host reads no rules from disk."""
    return [Server(target.user / "claude_desktop_config.json", target.launcher)]


def codex(target: Target) -> list[Part]:
    """The server, a wait for it, approvals, hooks and a block in AGENTS.md."""
    folder, launcher = target.folder(".codex"), target.launcher
    settings, options = folder / "config.toml", {"startup_timeout_sec": 20, "env_vars": _PASSED_ON}
    return [
        Server(settings, launcher, "mcp_servers", options),
        # `required` would also make it wait, but then it won't start without Lorewell.
        Values(
            settings, "wait for the server", [Value(("mcp_optional_startup_grace_ms",), 10_000)]
        ),
        _approvals(
            settings,
            target,
            lambda tool: Value(("mcp_servers", NAME, "tools", tool), {"approval_mode": "approve"}),
        ),
        Hooks(folder / "hooks.json", launcher, hook_tables.CODEX),
        Block((target.project or target.user) / "AGENTS.md", "rules", _guide(), "codex"),
    ]


def cursor(target: Target) -> list[Part]:
    """The server, hooks, and the guide: a rule in a project, and otherwise a skill."""
    folder, launcher = target.folder(".cursor"), target.launcher
    guide = _skill(folder)  # a user's rules are not kept in files
    if target.project:
        header = f"description: {_ABOUT}\nalwaysApply: true"
        guide = WholeFile(folder / "rules" / "lorewell.mdc", "rules", _guide(header))
    return [
        # It may start a server in the home folder.
        Server(folder / "mcp.json", launcher, arguments=("--project", "${workspaceFolder}")),
        Values(folder / "hooks.json", "format", [Value(("version",), 1)]),
        Hooks(folder / "hooks.json", launcher, hook_tables.CURSOR),
        guide,
    ]


def vscode(target: Target) -> list[Part]:
    """The server, hooks and a file of instructions."""
    folder = target.project / ".github" if target.project else Path.home() / ".copilot"
    rules = _guide('applyTo: "**"')
    return [
        Server(
            target.folder(".vscode") / "mcp.json", target.launcher, "servers", {"type": "stdio"}
        ),
        Hooks(folder / "hooks" / "lorewell.json", target.launcher, hook_tables.VSCODE),
        WholeFile(folder / "instructions" / "lorewell.instructions.md", "rules", rules),
    ]


def gemini(target: Target) -> list[Part]:
    """The server, hooks, approvals and a block in GEMINI.md."""
    settings = target.folder(".gemini") / "settings.json"
    return [
        Server(settings, target.launcher),
        Hooks(settings, target.launcher, hook_tables.GEMINI),
        _approvals(
            settings,
            target,
            lambda tool: Value(("tools", "allowed"), f"mcp_{NAME}_{tool}", is_item=True),
        ),
        Block((target.project or target.user) / "GEMINI.md", "rules", _guide(), "gemini"),
    ]


def opencode(target: Target) -> list[Part]:
    """The server, approvals, a plugin and a skill. A new AGENTS.md would hide CLAUDE.md."""
    folder, settings = target.folder(".opencode"), (target.project or target.user) / "opencode.json"
    if settings.with_suffix(".jsonc").exists():
        settings = settings.with_suffix(".jsonc")
    places = (target.user, settings.parent)
    rules = [place / f"opencode.{suffix}" for place in places for suffix in ("json", "jsonc")]
    return [
        ListedServer(settings, target.launcher, "mcp", {"type": "local"}),
        _approvals(
            settings,
            target,
            lambda tool: Value(("permission", f"{NAME}_{tool}"), "allow"),
            lambda tool: denials.in_opencode(f"{NAME}_{tool}", rules),
        ),
        _plugin(folder / "plugins", "opencode.js", target.launcher),
        _skill(folder),
    ]


def pi(target: Target) -> list[Part]:
    """The server, an extension for the hooks, and a skill."""
    folder = target.folder(".pi")
    return [
        Server(folder / "mcp.json", target.launcher, options={"exposure": "direct"}),
        _plugin(folder / "extensions", "pi.js", target.launcher),
        _skill(folder),
    ]


def _skill(folder: Path) -> WholeFile:
    text = _guide(f"name: {NAME}\ndescription: {_ABOUT}")
    return WholeFile(folder / "skills" / NAME / "SKILL.md", "skill", text)


def _slash_commands(folder: Path, launcher: Launcher) -> list[WholeFile]:
    return [
        WholeFile(
            folder / "commands" / file.name,
            f"/{file.stem}",
            file.read_text("utf-8").replace("{lorewell}", launcher.shell()),
        )
        for file in sorted((_TEXTS / "commands").glob("*.md"))
    ]


def moved(variable: str, default: str = "") -> Path:
    """The folder that an environment variable names, or else `default` in the home folder."""
    return Path(os.environ.get(variable) or Path.home() / default).expanduser().absolute()


def _approvals(
    path: Path,
    target: Target,
    allowing: Callable[[str], Value],
    is_denied: Callable[[str], bool] = lambda tool: False,
) -> Values:
    wanted = [tool for tool in ALLOWED[target.approvals] if not is_denied(tool)]
    values = [replace(allowing(t), is_wanted=t in wanted, tool=t) for t in ALLOWED["all"]]
    return Values(path, "approvals", values)


def _plugin(folder: Path, name: str, launcher: Launcher) -> WholeFile:
    how = {
        "command": launcher.words,
        "env": {HOME_VARIABLE: launcher.home} if launcher.home else {},
    }
    code = "\n".join((_TEXTS / "plugins" / each).read_text("utf-8") for each in ("hook.js", name))
    code = code.replace("LAUNCHER", json.dumps(how))
    return WholeFile(folder / f"{NAME}.js", "hooks", code, comment="// ")


def _guide(frontmatter: str = "") -> str:
    text = (_TEXTS / "guide.md").read_text("utf-8")
    return f"---\n{frontmatter}\n---\n\n{text}" if frontmatter else text
