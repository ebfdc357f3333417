"""The warm process: it keeps a project's indexes and the embedder ready, and answers its hooks.

It is the MCP server if the host has started one, and otherwise a process that ends when it is idle.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from lorewell.base.opened import wiki_of
from lorewell.hooks import address
from lorewell.hooks.dialects import Event
from lorewell.hooks.events import Answer, Bases, forgiven, respond
from lorewell.hooks.private_socket import CLIENT_SECONDS, LOOK_SECONDS, PrivateSocket, Responder
from lorewell.processes import detach
from lorewell.workspace.workspace import Workspace

_WARM_SECONDS = 5.0
_INDEX_PATIENCE_SECONDS = 1.2


class Listener:
    """Answers hooks on the project's socket, and hands the shell's searches to `on_search`."""

    def __init__(self, workspace: Workspace, on_search: Responder):
        self._workspace = workspace
        self._on_search = on_search
        self._socket = PrivateSocket(workspace)
        self._stop = threading.Event()
        self._wake = threading.Event()
        self._is_indexed = threading.Event()
        self._is_filling = True
        self._last_used = time.monotonic()

    def serve_alone(self) -> None:
        """Answer hooks until idle with every vector made, or until a server takes over."""
        idle_seconds = self._workspace.settings()["hooks.idle_seconds"]
        socket = self._socket
        if socket.is_alive():
            return
        with self._warming():
            socket.claim()
            while socket.project.is_dir() and self._workspace.homes.cache.is_dir():
                is_idle = time.monotonic() - self._last_used > idle_seconds or not socket.is_bound
                if (is_idle and not self._is_filling) or (socket.is_bound and not socket.is_ours()):
                    break
                socket.answer_next(self._answer)

    @contextmanager
    def beside_a_server(self) -> Iterator[None]:
        """Answer hooks in a thread."""
        with self._warming(delay=LOOK_SECONDS), self._socket.answering(self._answer):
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
            self._socket.release()
            self._wake.set()
            thread.join(CLIENT_SECONDS)  # ONNX Runtime aborts if the interpreter ends in mid-load

    def _warm(self) -> None:
        """Catch up with edits, fetch and load the embedder, and start on the missing vectors."""
        self._is_filling, is_filling = True, False
        try:
            is_needed = self._socket.is_ours() or not self._socket.is_bound
            places = self._workspace.in_reach() if is_needed else []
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

    def _answer(self, event: Event) -> Answer | None:
        self._last_used = time.monotonic()
        if address.SEARCH in event:
            return self._on_search(event)
        if not self._is_indexed.is_set():
            self._wake.set()
        # While a large base is first indexed, each of an agent's many tool calls would wait.
        can_wait = "tool_name" not in event or self._is_indexed.wait(_INDEX_PATIENCE_SECONDS)
        here = Workspace(event["cwd"], as_agent=True, watch=False)
        return respond(event, here, Bases(self._workspace.open, "auto", can_wait))


def start_warm_process(workspace: Workspace, *, even_if_unwanted: bool = False) -> None:
    """Start one, unless one is there, no base is in reach, or `hooks.idle_seconds` is 0."""
    socket = PrivateSocket(workspace)
    is_wanted = workspace.settings()["hooks.idle_seconds"] > 0 and socket.path
    if (is_wanted or even_if_unwanted) and workspace.in_reach() and not socket.is_alive():
        workspace.homes.cache.mkdir(parents=True, exist_ok=True)
        log = workspace.homes.cache / "hook-error.txt"
        detach([], socket.project, log, module="lorewell.cli.warm")
