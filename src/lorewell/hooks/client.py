"""`lorewell hook`: pass the host's event to a warm process, or else answer it here.

A hook runs at every prompt and tool call. The rest of Lorewell takes ten times as long to import
as a warm answer does, so only the fallback loads it.
"""

import json
import os
import sys

from lorewell.hooks import address

_PATIENCE_SECONDS = 2
_READ_BYTES = 1 << 16


def run() -> None:
    """It never fails, since that would disturb the host."""
    if os.environ.get("LOREWELL_NO_CAPTURE"):  # a job's own call on a host
        return
    try:
        data = sys.stdin.buffer.read()
        if not _was_answered(data):
            from lorewell.hooks.fallback import answer_here

            answer_here(data)
    except Exception:  # noqa: BLE001
        return


def write_out(output: bytes) -> None:
    sys.stdout.buffer.write(output)
    sys.stdout.flush()


def folder_of(event: dict[str, str]) -> str:
    """Cursor starts a user's hooks in its own folder, and most of its events have no `cwd`."""
    return event.get("cwd") or (event.get("workspace_roots") or [os.getcwd()])[0]


def _was_answered(data: bytes) -> bool:
    who = address.identity()
    try:
        event = json.loads(data)
        event["cwd"] = os.path.realpath(folder_of(event))
    except (OSError, ValueError, TypeError, AttributeError):
        return False
    path = _nearest_socket(who, event["cwd"])
    return path is not None and _ask(path, f"{who}\n{json.dumps(event)}\n".encode())


def _nearest_socket(who: str, folder: str) -> str | None:
    """That of the folder, or of one above it. Its process says whether that is the project."""
    sockets = address.private_folder()
    while sockets:
        if os.path.exists(path := address.socket_path(sockets, who, folder)):
            return path
        if folder == os.path.dirname(folder):
            break
        folder = os.path.dirname(folder)
    return None


def _ask(path: str, request: bytes) -> bool:
    """A request is two lines, and the reply one. Nothing counts as shown until it is received."""
    import _socket  # `socket` itself takes a fifth of the whole hook to import

    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    reply, is_received = b"", False
    try:
        connection.settimeout(_PATIENCE_SECONDS)
        connection.connect(path)
        connection.sendall(request)
        while not reply.endswith(b"\n") and (more := connection.recv(_READ_BYTES)):
            reply += more
        if reply.endswith(b"\n") and reply.strip() != address.REFUSED:
            is_received = True
            write_out(reply if reply.strip() else b"")
            connection.sendall(address.RECEIVED)
            connection.recv(1)  # it closes once the record is written, which the next hook needs
    except OSError:
        pass
    finally:
        connection.close()
    return is_received
