"""`lorewell hook` and `lorewell search`: pass the request to a warm process, if there is one.

A hook runs at every prompt and tool call. The rest of Lorewell takes ten times as long to import
as a warm answer does, so only the fallback loads it.
"""

import json
import os
import sys
from collections.abc import Callable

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


def search_warm(arguments: list[str]) -> list[str] | None:
    """A search's stdout and stderr, if a warm process has the base open."""
    sockets, who = address.private_folder(), address.identity()
    if sockets is None:
        return None
    try:
        cwd = os.path.realpath(os.getcwd())
    except OSError:
        return None
    terminals = [sys.stdout.isatty(), sys.stderr.isatty()]
    request = {address.SEARCH: arguments, "cwd": cwd, "terminals": terminals}
    # Which word names the base is for the warm process to work out.
    names = dict.fromkeys(os.path.basename(os.path.abspath(word)) for word in arguments)
    paths = [address.socket_path(sockets, who, address.base_subject(name)) for name in names]
    replies: list[bytes] = []
    for path in filter(os.path.exists, [*paths, _nearest_socket(who, cwd) or ""]):
        if _ask(path, who, request, replies.append):
            return list(json.loads(replies[0]))
    return None


def _was_answered(data: bytes) -> bool:
    who = address.identity()
    try:
        event = json.loads(data)
        event["cwd"] = os.path.realpath(address.folder_of(event))
    except (OSError, ValueError, TypeError, AttributeError):
        return False
    path = _nearest_socket(who, event["cwd"])
    return path is not None and _ask(path, who, event, _print)


def _print(reply: bytes) -> None:
    sys.stdout.buffer.write(reply if reply.strip() else b"")
    sys.stdout.flush()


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


def _ask(path: str, who: str, request: object, deliver: Callable[[bytes], None]) -> bool:
    """Send a request of two lines, deliver the reply of one, and return whether there was one."""
    import _socket  # `socket` itself takes a fifth of the whole hook to import

    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    reply, is_received = b"", False
    try:
        connection.settimeout(_PATIENCE_SECONDS)
        connection.connect(path)
        connection.sendall(f"{who}\n{json.dumps(request)}\n".encode())
        while not reply.endswith(b"\n") and (more := connection.recv(_READ_BYTES)):
            reply += more
        if reply.endswith(b"\n") and reply.strip() != address.REFUSED:
            is_received = True
            deliver(reply)
            connection.sendall(address.RECEIVED)  # only now does the answer count as shown
            connection.recv(1)  # it closes once the record is written, which the next hook needs
    except OSError:
        pass
    finally:
        connection.close()
    return is_received
