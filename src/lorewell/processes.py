"""Starting other processes, on Windows too, and ending one cleanly."""

import os
import shlex
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from types import FrameType

# Windows's flags, which `subprocess` names only there.
_NEW_PROCESS_GROUP = 0x200
_NO_WINDOW = 0x8000000


def split_command(command: str) -> list[str]:
    """A command's words. On Windows a backslash is part of a path. Raises ValueError."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        lexer.escape = ""
    return list(lexer)


def without_window() -> int:
    """The `creationflags` that keep Windows from opening a console for a child.

    A console that this process has is shared, so that git or ssh can still ask for a password.
    """
    if sys.platform == "win32":
        import ctypes

        return 0 if ctypes.windll.kernel32.GetConsoleWindow() else _NO_WINDOW
    return 0


def start_helper(main: Callable[[], None]) -> "subprocess.Popen[bytes]":
    """Run one of our functions in a new process, with pipes to its stdin and stdout."""
    return subprocess.Popen(
        # -P keeps the working folder, which may be anybody's, off the import path.
        [sys.executable, "-P", "-c", f"import {main.__module__} as it; it.{main.__name__}()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        creationflags=without_window(),
    )


def detach(arguments: list[str], cwd: Path, log: Path, module: str = "lorewell") -> int:
    """Start Lorewell so that it outlives its caller, and return its id. Its stderr is the log."""
    # Not DETACHED_PROCESS: with no console at all, each of its own children would open one.
    flags = _NO_WINDOW | _NEW_PROCESS_GROUP if sys.platform == "win32" else 0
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
    """Exit on a signal, but not while a child is being started, which nothing could stop yet."""
    callers = (caller.f_code for caller, _ in traceback.walk_stack(frame))
    if subprocess.Popen.__init__.__code__ not in callers:
        sys.exit(1)
    threading.Timer(0.05, os.kill, (os.getpid(), number)).start()
