"""The socket on which a warm process takes the requests of `hooks/client.py`."""

import json
import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lorewell.hooks import address
from lorewell.hooks.dialects import Event
from lorewell.hooks.events import Answer, forgiven
from lorewell.store.homes import project_or_top
from lorewell.workspace.workspace import Workspace

LOOK_SECONDS = 1.0
CLIENT_SECONDS = 2.0

Responder = Callable[[Event], Answer | None]
"""Gives the answer to a request, or None to leave the request to the client itself."""


class PrivateSocket:
    """The socket of a project, or of one base. Whoever bound it last owns it, with no lock."""

    def __init__(self, workspace: Workspace, base: str | None = None):
        self._homes = workspace.homes
        self.project = project_or_top(workspace.cwd)
        self._who = address.identity()
        folder = address.private_folder(make=True)
        subject = str(self.project) if base is None else address.base_subject(base)
        self.path = folder and address.socket_path(folder, self._who, subject)
        self._socket: socket.socket | None = None
        self._inode: int | None = None
        self._closed = threading.Event()

    @property
    def is_bound(self) -> bool:
        """Whether it was claimed, even if another process has taken it since."""
        return self._socket is not None

    def is_ours(self) -> bool:
        try:
            return os.stat(self.path or "").st_ino == self._inode
        except OSError:
            return False

    def is_alive(self) -> bool:
        """Whether any process listens on it."""
        return bool(self.path and _is_alive(self.path))

    def claim(self) -> None:
        """Bind the socket. Without a private folder there is none, and clients answer alone."""
        if self._socket:
            self._socket.close()
        self._socket = self._inode = None
        if not (path := self.path) or address.private_folder(make=True) is None:
            return
        _remove_dead_sockets(os.path.dirname(path))
        listening, draft = socket.socket(socket.AF_UNIX), f"{path}.{os.getpid()}"
        try:
            listening.bind(draft)
            os.chmod(draft, 0o600)
            listening.listen()
            listening.settimeout(LOOK_SECONDS)
            self._inode = os.stat(draft).st_ino
            os.replace(draft, path)
            self._socket = listening
        except OSError:
            listening.close()

    def release(self) -> None:
        """Stop answering, and remove the socket unless another process has taken it."""
        self._closed.set()
        if self.is_ours():
            with suppress(OSError):
                os.unlink(self.path or "")

    @contextmanager
    def answering(self, respond: Responder) -> Iterator[None]:
        """Answer in a thread. The latest process does, and another steps in when it ends."""

        def serve() -> None:
            while not self._closed.is_set():
                if not self.is_ours() and not self.is_alive():
                    self.claim()
                self.answer_next(respond)

        self.claim()
        threading.Thread(target=serve, daemon=True).start()
        try:
            yield
        finally:
            self.release()

    def answer_next(self, respond: Responder) -> None:
        """Answer one request, if one comes within a second."""
        if self._socket is None:
            self._closed.wait(LOOK_SECONDS)
            return
        with suppress(OSError, ValueError), self._socket.accept()[0] as connection:
            connection.settimeout(CLIENT_SECONDS)
            with connection.makefile("rb") as lines:
                who, request = lines.readline(), lines.readline()
            if not request:  # another listener, looking whether this one lives
                return
            answer = None
            with forgiven(self._homes):
                event = json.loads(request)
                is_here = project_or_top(Path(event["cwd"])) == self.project
                answer = respond(event) if who.decode().strip() == self._who and is_here else None
            connection.sendall((answer.output.strip() if answer else address.REFUSED) + b"\n")
            if answer and connection.recv(1) == address.RECEIVED:
                with forgiven(self._homes):
                    answer.on_delivery()


def _is_alive(path: str) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(LOOK_SECONDS)
        try:
            probe.connect(path)
        except (ConnectionRefusedError, FileNotFoundError):
            return False
        except OSError:
            pass  # it is there, but busy
    return True


def _remove_dead_sockets(folder: str) -> None:
    """Remove the sockets of killed processes. A name with a dot is still being set up."""
    for name in os.listdir(folder):
        if "." not in name and not _is_alive(f"{folder}/{name}"):
            with suppress(OSError):
                os.unlink(f"{folder}/{name}")
