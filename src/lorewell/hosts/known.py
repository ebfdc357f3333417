"""The hosts that can be set up."""

import os
import re
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lorewell.errors import NotFound
from lorewell.hosts import grants, layouts
from lorewell.hosts.layouts import Target, moved
from lorewell.hosts.parts import Part


@dataclass(frozen=True)
class Host:
    name: str
    title: str
    aliases: tuple[str, ...]
    program: str | None
    folder: Callable[[], Path]
    layout: Callable[[Target], list[Part]]
    next_step: str
    missing_grants: Callable[[Path, Path | None], list[str]] = lambda user, project: []
    has_projects: bool = True
    is_provider: bool = False

    def seems_installed(self) -> bool:
        """Whether its program is on the PATH, or its folder exists."""
        return bool(self.program and shutil.which(self.program)) or os.path.isdir(self.folder())


def find_host(name: str) -> Host:
    """The host with this name or alias, in any case or spacing. Raises NotFound."""

    def squeezed(word: str) -> str:
        return re.sub(r"[\s_-]", "", word).lower()

    for host in HOSTS:
        if squeezed(name) in map(squeezed, (host.name, *host.aliases)):
            return host
    names = ", ".join(host.name for host in HOSTS)
    raise NotFound(f"There is no host {name!r}.", f"The hosts are {names}.", code="unknown_host")


def _applications() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    if sys.platform == "win32":
        return moved("APPDATA", "AppData/Roaming")
    return moved("XDG_CONFIG_HOME", ".config")


HOSTS = (
    Host(
        "claude-code",
        "Claude Code",
        ("claude", "claude-cli"),
        "claude",
        lambda: moved("CLAUDE_CONFIG_DIR", ".claude"),
        layouts.claude_code,
        "Start Claude Code again.",
        grants.for_claude_code,
        is_provider=True,
    ),
    Host(
        "claude-desktop",
        "Claude Desktop",
        ("desktop", "claude-app"),
        None,
        lambda: _applications() / "Claude",
        layouts.claude_desktop,
        "Quit Claude Desktop and open it again.",
        has_projects=False,
    ),
    Host(
        "codex",
        "Codex",
        ("codex-cli", "openai-codex"),
        "codex",
        lambda: moved("CODEX_HOME", ".codex"),
        layouts.codex,
        "Start Codex again.",
        grants.for_codex,
        is_provider=True,
    ),
    Host(
        "cursor",
        "Cursor",
        (),
        "cursor",
        lambda: Path.home() / ".cursor",
        layouts.cursor,
        "Start Cursor again, and turn on and allow the lorewell server in its MCP settings.",
    ),
    Host(
        "vscode",
        "VS Code",
        ("code", "copilot", "visual-studio-code"),
        "code",
        lambda: _applications() / "Code" / "User",
        layouts.vscode,
        "Reload VS Code's window, trust the lorewell server, and allow its tools when it asks.",
    ),
    Host(
        "gemini",
        "Gemini CLI",
        ("gemini-cli",),
        "gemini",
        lambda: moved("GEMINI_CLI_HOME") / ".gemini",
        layouts.gemini,
        "Start Gemini CLI again.",
        grants.for_gemini,
    ),
    Host(
        "opencode",
        "OpenCode",
        ("opencode-ai",),
        "opencode",
        lambda: moved("XDG_CONFIG_HOME", ".config") / "opencode",
        layouts.opencode,
        "Start OpenCode again.",
    ),
    Host(
        "pi",
        "pi",
        ("pi-coding-agent",),
        "pi",
        lambda: moved("PI_CODING_AGENT_DIR", ".pi/agent"),
        layouts.pi,
        "Start pi again. It runs every tool without asking.",
        grants.for_pi,
    ),
)
