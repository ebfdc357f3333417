"""Where a project's warm process listens, and how a hook knows that it is the right one.

Every hook imports this before anything else, so it keeps to modules that load at once.
"""

import os
import stat
import sys
import zlib

import lorewell

# Not $TMPDIR or $XDG_RUNTIME_DIR, which hosts give to their hooks and keep from their servers.
# Nor the cache, whose path may be too long for a socket.
_PARENT = "/tmp"
_OF_ONE_CALL = ("LOREWELL_RUN", "LOREWELL_TRANSCRIPT")
_XDG_HOMES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")
REFUSED = b"no"
RECEIVED = b"."
SEARCH = "lorewell_search"  # in a request that is no hook's, the key of the command's arguments


def identity() -> str:
    """A text that names this installation, and every variable that would change its answers."""
    variables = {
        name: value
        for name, value in os.environ.items()
        if name.startswith("LOREWELL_") and name not in _OF_ONE_CALL and value
    }
    variables["HOME"] = os.environ.get("HOME", "")
    if home := variables.get("LOREWELL_HOME"):
        variables["LOREWELL_HOME"] = os.path.realpath(os.path.expanduser(home))
    else:
        variables |= {name: os.environ.get(name, "") for name in _XDG_HOMES}
    # An upgrade from source may keep the version's number, but not the files' times.
    code = (lorewell.__version__, os.path.realpath(__file__), os.stat(__file__).st_mtime_ns)
    return ascii((code, sorted(variables.items())))


def folder_of(event: dict[str, str]) -> str:
    """The folder that an event is about. Cursor's mostly have no `cwd`, and run in its own."""
    return event.get("cwd") or (event.get("workspace_roots") or [os.getcwd()])[0]


def private_folder(*, make: bool = False) -> str | None:
    """The folder of this user's sockets, unless it is missing or another user could enter it."""
    if sys.platform == "win32":  # where Python has no such sockets
        return None
    folder = f"{_PARENT}/lorewell-{os.getuid()}"
    try:
        if make:
            os.makedirs(folder, mode=0o700, exist_ok=True)
        status = os.lstat(folder)
    except OSError:
        return None
    is_ours = stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid()
    return folder if is_ours and not status.st_mode & 0o077 else None


def base_subject(name: str) -> str:
    """What stands for a project in `socket_path`, for a server that was given its bases."""
    return f"base {name}"


def socket_path(folder: str, who: str, project: str) -> str:
    """The socket for an identity and a project. Hashes may collide, so the process checks both."""
    return f"{folder}/{zlib.crc32(who.encode()):08x}{zlib.crc32(os.fsencode(project)):08x}"
