"""Starting Lorewell in a process that outlives its caller."""

import os
import subprocess
import sys
import threading
from pathlib import Path


def detach(arguments: list[str], cwd: Path, log: Path, module: str = "lorewell") -> int:
    """Returns the process's id. What it says on stderr goes to the log."""
    flags = getattr(subprocess, "DETACHED_PROCESS", 0)
    with log.open("ab") as errors:
        process = subprocess.Popen(
            # -P keeps a project's own files from being imported in place of ours.
            [sys.executable, "-P", "-m", module, *arguments],
            cwd=cwd if cwd.is_dir() else None,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=os.name == "posix",
            creationflags=flags,
        )
    threading.Thread(target=process.wait, daemon=True).start()  # or it would stay as a zombie
    return process.pid
