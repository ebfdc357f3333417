"""Telling of what is new, once: to the next hook, and to a notifier if there is one."""

import shutil
import subprocess
import sys
from contextlib import suppress

from lorewell.daemon.places import Places
from lorewell.processes import split_command, without_window

_MOST_KEPT = 30
_NOTIFIER_SECONDS = 10
_APPLESCRIPT = 'on run argv\ndisplay notification (item 1 of argv) with title "Lorewell"\nend run'


def announce(places: Places, notifier: str, lines: list[str]) -> None:
    """Keep the lines for the next hook, and pass them to the notifier."""
    if not lines:
        return
    with places.editing("news", []) as news:
        news[:] = [*(line for line in news if line not in lines), *lines][-_MOST_KEPT:]
    text = "\n".join(lines)
    if notifier != "none":
        try:
            command = _desktop(text[:400]) if notifier == "desktop" else split_command(notifier)
            subprocess.run(
                command,
                input=text.encode(errors="replace"),
                cwd=places.root,
                capture_output=True,
                timeout=_NOTIFIER_SECONDS,
                check=True,
                creationflags=without_window(),
            )
        except (OSError, ValueError, subprocess.SubprocessError) as error:
            with suppress(OSError):
                places.log(f"The notifier failed: {error}"[:300])


def drop_news(places: Places, told: list[str]) -> None:
    """Forget the lines that a hook has told."""
    with places.editing("news", []) as news:
        news[:] = [line for line in news if line not in told]


def _desktop(text: str) -> list[str]:
    if sys.platform == "darwin":
        return ["osascript", "-e", _APPLESCRIPT, "--", text]
    return [shutil.which("notify-send") or "notify-send", "--", "Lorewell", text]
