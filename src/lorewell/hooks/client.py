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
    """Answer the event on stdin. It never fails, since that would disturb the host."""
    if os.environ.get("LOREWELL_NO_CAPTURE"):  # a job's own call on a host
        return
    try:
        data = sys.stdin.buffer.read()
        if not _was_answered(data):
            from lorewell.hooks.fallback import answer_here

            answer_here(data)
    except Exception:  # noqa: BLE001
        return


def _was_answered(data: bytes) -> bool:
    who = address.identity()
    try:
        event = json.loads(data)
        event["cwd"] = os.path.realpath(address.folder_of(event))
    except (OSError, ValueError, TypeError, AttributeError):
        return False
    path = _nearest_socket(who, event["cwd"])
    return path is not None and _ask(path, f"{who}\n{json.dumps(event)}\n".encode())


def _nearest_socket(who: str, folder: str) -> str | None:
    """The socket of the folder or of one above it. Its process says if that is the project."""
    sockets = address.private_folder()
    if sockets is None:
        return None
    while not os.path.exists(path := address.socket_path(sockets, who, folder)):
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    return path


def _ask(path: str, request: bytes) -> bool:
    """Send a request of two lines, print the reply of one, and return whether there was one."""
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
            sys.stdout.buffer.write(reply if reply.strip() else b"")
            sys.stdout.flush()
            connection.sendall(address.RECEIVED)  # only now does the answer count as shown
            connection.recv(1)  # it closes once the record is written, which the next hook needs
    except OSError:
        pass
    finally:
        connection.close()
    return is_received
