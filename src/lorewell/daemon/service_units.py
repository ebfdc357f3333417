"""Service definitions, for those who want the system to keep the daemon running."""

import os
import plistlib
import sys
from pathlib import Path

from lorewell.store.homes import folder_key

_COMMAND = (sys.executable, "-P", "-m", "lorewell", "daemon", "start", "--foreground")
# With other folders than the shell's, a service would be a second daemon.
_PASSED_ON = ("PATH", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")


def unit(kind: str, root: Path) -> tuple[str, str]:
    """A service's definition for systemd or launchd, and where to save it."""
    name = f"lorewell-{folder_key(root)[:8]}"
    env = {key: os.environ[key] for key in _PASSED_ON if os.environ.get(key)}
    if home := os.environ.get("LOREWELL_HOME"):
        env["LOREWELL_HOME"] = str(Path(home).expanduser().resolve())
    if kind == "launchd":
        job = {
            "Label": name,
            "ProgramArguments": list(_COMMAND),
            "WorkingDirectory": str(root),
            "EnvironmentVariables": env,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
        }
        return plistlib.dumps(job).decode(), f"~/Library/LaunchAgents/{name}.plist"
    command = " ".join(_quoted(word.replace("$", "$$")) for word in _COMMAND)
    lines = [
        *("[Unit]", "Description=Lorewell daemon", "", "[Service]", f"ExecStart={command}"),
        f"WorkingDirectory={str(root).replace('%', '%%')}",
        *(f"Environment={_quoted(f'{key}={value}')}" for key, value in env.items()),
        *("Restart=on-failure", "", "[Install]", "WantedBy=default.target", ""),
    ]
    return "\n".join(lines), f"~/.config/systemd/user/{name}.service"


def _quoted(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%").replace("\n", "\\n")
    return f'"{escaped}"'
