"""The warm process: it keeps a project's indexes and the embedder ready, and answers its hooks.

It is the MCP server if the host has started one, and otherwise a process that ends when it is idle.
"""

import json
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lorewell.base.opened import wiki_of
from lorewell.hooks import address
from lorewell.hooks.events import Answer, Bases, forgiven, respond
from lorewell.processes import detach
from lorewell.store.homes import project_or_top
from lorewell.workspace.workspace import Workspace

_LOOK_SECONDS = 1.0
_WARM_SECONDS = 5.0
_CLIENT_SECONDS = 2.0
_INDEX_PATIENCE_SECONDS = 1.2


class Listener:
    """Answers hooks on the project's socket. Whoever bound that last owns it, with no lock."""

    def __init__(self, workspace: Workspace):
        self._workspace = workspace
        self._root = project_or_top(workspace.cwd)
        self._who = address.identity()
        self._path = _socket_of(workspace)
        self._socket: socket.socket | None = None
        self._inode: int | None = None
        self._stop = threading.Event()
        self._wake = threading.Event()
        self._is_indexed = threading.Event()
        self._is_filling = True
        self._last_used = time.monotonic()

    def serve_alone(self) -> None:
        """Answer hooks until idle with every vector made, or until a server takes over."""
        idle_seconds = self._workspace.settings()["hooks.idle_seconds"]
        if _is_alive(self._path):
            return
        with self._warming():
            self._claim()
            while self._root.is_dir() and self._workspace.homes.cache.is_dir():
                is_idle = time.monotonic() - self._last_used > idle_seconds or not self._socket
                if (is_idle and not self._is_filling) or (self._socket and not self._is_ours()):
                    break
                self._answer_next()

    @contextmanager
    def beside_a_server(self) -> Iterator[None]:
        """Answer hooks in a thread. The latest server does, and another steps in when it ends."""

        def serve() -> None:
            while not self._stop.is_set():
                if not self._is_ours() and not _is_alive(self._path):
                    self._claim()
                self._answer_next()

        with self._warming(delay=_LOOK_SECONDS):
            self._claim()
            threading.Thread(target=serve, daemon=True).start()
            yield

    @contextmanager
    def _warming(self, delay: float = 0) -> Iterator[None]:
        """Keep the bases warm in a thread. `delay` leaves a server's first moment to its host."""

        def keep_warm() -> None:
            self._wake.wait(delay)
            while not self._stop.is_set():
                self._wake.clear()
                with forgiven(self._workspace.homes):
                    self._warm()
                self._wake.wait(_WARM_SECONDS)

        thread = threading.Thread(target=keep_warm, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stop.set()
            if self._is_ours():
                with suppress(OSError):
                    os.unlink(self._path or "")
            self._wake.set()
            thread.join(_CLIENT_SECONDS)  # ONNX Runtime aborts if the interpreter ends in mid-load

    def _warm(self) -> None:
        """Catch up with edits, fetch and load the embedder, and start on the missing vectors."""
        self._is_filling, is_filling = True, False
        try:
            places = self._workspace.in_reach() if self._is_ours() or not self._socket else []
            wikis = [wiki_of(self._workspace.open(place)) for place in places]
            for wiki in (wiki for wiki in wikis if not self._stop.is_set()):
                with forgiven(self._workspace.homes), wiki.store.call():
                    wiki.index.use(wiki.index.keywords, for_search=True)
            self._is_indexed.set()
            for wiki in (wiki for wiki in wikis if not self._stop.is_set()):
                with forgiven(self._workspace.homes), wiki.store.call():
                    is_filling |= wiki.index.use(wiki.meaning.warm_up)
        finally:
            self._is_indexed.set()
            self._is_filling = is_filling

    def _answer_next(self) -> None:
        if self._socket is None:
            self._stop.wait(_LOOK_SECONDS)
            return
        with suppress(OSError, ValueError), self._socket.accept()[0] as connection:
            connection.settimeout(_CLIENT_SECONDS)
            with connection.makefile("rb") as lines:
                who, event = lines.readline(), lines.readline()
            if not event:  # another listener, looking whether this one lives
                return
            self._last_used = time.monotonic()
            answer = self._answer(who.decode().strip(), event)
            connection.sendall((answer.output.strip() if answer else address.REFUSED) + b"\n")
            if answer and connection.recv(1) == address.RECEIVED:
                with forgiven(self._workspace.homes):
                    answer.on_delivery()

    def _answer(self, who: str, data: bytes) -> Answer | None:
        """The answer to an event, or None to leave the event to the hook itself."""
        with forgiven(self._workspace.homes):
            event = json.loads(data)
            if who != self._who or project_or_top(Path(event["cwd"])) != self._root:
                return None
            if not self._is_indexed.is_set():
                self._wake.set()
            # While a large base is first indexed, each of an agent's many tool calls would wait.
            can_wait = "tool_name" not in event or self._is_indexed.wait(_INDEX_PATIENCE_SECONDS)
            here = Workspace(event["cwd"], as_agent=True, watch=False)
            return respond(event, here, Bases(self._workspace.open, "auto", can_wait))
        return None

    def _claim(self) -> None:
        """Bind the socket. Without a private folder there is none, and hooks answer alone."""
        if self._socket:
            self._socket.close()
        self._socket = self._inode = None
        if (path := self._path) is None or address.private_folder(make=True) is None:
            return
        _remove_dead_sockets(os.path.dirname(path))
        listening, draft = socket.socket(socket.AF_UNIX), f"{path}.{os.getpid()}"
        try:
            listening.bind(draft)
            os.chmod(draft, 0o600)
            listening.listen()
            listening.settimeout(_LOOK_SECONDS)
            self._inode = os.stat(draft).st_ino
            os.replace(draft, path)
            self._socket = listening
        except OSError:
            listening.close()

    def _is_ours(self) -> bool:
        try:
            return os.stat(self._path or "").st_ino == self._inode
        except OSError:
            return False


def start_warm_process(workspace: Workspace, *, even_if_unwanted: bool = False) -> None:
    """Start one, unless one is there, no base is in reach, or `hooks.idle_seconds` is 0."""
    path = _socket_of(workspace)
    is_wanted = workspace.settings()["hooks.idle_seconds"] > 0 and path is not None
    if (is_wanted or even_if_unwanted) and workspace.in_reach() and not _is_alive(path):
        workspace.homes.cache.mkdir(parents=True, exist_ok=True)
        log = workspace.homes.cache / "hook-error.txt"
        detach([], project_or_top(workspace.cwd), log, module="lorewell.hooks")


def _socket_of(workspace: Workspace) -> str | None:
    if folder := address.private_folder(make=True):
        return address.socket_path(folder, address.identity(), str(project_or_top(workspace.cwd)))
    return None


def _is_alive(path: str | None) -> bool:
    if path is None:
        return False
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(_LOOK_SECONDS)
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
