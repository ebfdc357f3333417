"""Starting Lorewell in a process that outlives its caller, and ending one cleanly."""

import os
import subprocess
import sys
import threading
import traceback
from pathlib import Path
from types import FrameType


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


def exit_by_unwinding(number: int, frame: FrameType | None) -> None:
    """A signal's handler. It waits while a child is being started, which nothing could stop yet."""
    callers = (caller.f_code for caller, _ in traceback.walk_stack(frame))
    if subprocess.Popen.__init__.__code__ not in callers:
        sys.exit(1)
    threading.Timer(0.05, os.kill, (os.getpid(), number)).start()
