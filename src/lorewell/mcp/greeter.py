"""A thread that answers on standard input and output while the real server loads.

Codex goes on without a server that hasn't listed its tools in a second, and importing the SDK and
the library takes longer. So this keeps to modules that load at once.
"""

import json
import os
import threading
from contextlib import suppress
from queue import Queue, SimpleQueue

from lorewell.mcp.greetings import Greetings, Json

READ_BYTES = 1 << 16
# The real server is sent the first request again, under this id, to learn what was agreed.
REPLAYED_ID = "lorewell-greeter"


class Greeter:
    """Answers what it can. `backlog` gets all other input, in order, and then None."""

    def __init__(self, greetings: Greetings):
        self.input, self.output = claim_standard_streams()
        self.backlog: SimpleQueue[bytes | None] = SimpleQueue()
        self._greetings = greetings
        self._answering = threading.Lock()
        self._is_retired = False
        # A client may write on before it reads, so listening can't wait for a write.
        self._outbox: Queue[bytes] = Queue()
        for work in (self._listen, self._speak):
            threading.Thread(target=work, daemon=True).start()

    def retire(self) -> None:
        """Leave the output to the caller. The input follows once the pending read has returned."""
        while not self._is_retired:
            self._outbox.join()
            with self._answering:
                self._is_retired = not self._outbox.unfinished_tasks

    def _speak(self) -> None:
        while True:
            with suppress(OSError):
                write_all(self.output, self._outbox.get())
            self._outbox.task_done()

    def _listen(self) -> None:
        begun = b""
        try:
            with suppress(OSError):  # the client has gone, as the server will find too
                while data := os.read(self.input, READ_BYTES):
                    with self._answering:
                        begun += data
                        if self._is_retired:
                            break
                        *lines, begun = begun.split(b"\n")
                        for line in lines:
                            self._take(line)
        finally:
            self.backlog.put(begun)
            self.backlog.put(None)

    def _take(self, line: bytes) -> None:
        request, greetings = _as_request(line), self._greetings
        is_first = greetings.first is None
        if request is None or (result := greetings.answer(request)) is None:
            self.backlog.put(line + b"\n")
            return
        if is_first and greetings.first:
            self.backlog.put(_as_line(greetings.first | {"id": REPLAYED_ID}))
        self._outbox.put(_as_line({"jsonrpc": "2.0", "id": request["id"], "result": result}))


def greet_at_once(arguments: list[str]) -> Greeter | None:
    """Start on `lorewell mcp`'s arguments, if they are sound and need no base to be looked up."""
    profile, read_only, words = "generic", False, iter(arguments)
    for word in words:
        if word == "--read-only":
            read_only = True
        elif word == "--profile":
            profile = next(words, "")
        elif word != "--project" or project_problem(next(words, "")):
            return None
    try:
        greetings = Greetings("standard", profile, read_only=read_only)
    except KeyError:
        return None
    return Greeter(greetings)


def project_problem(folder: str) -> str | None:
    """Why this can't be the value of --project."""
    if os.path.isdir(os.path.expanduser(folder)):
        return None
    if "${" in folder:
        return f"The host did not fill in {folder}, so the project is unknown."
    return f"The project {folder!r} is not a folder."


def claim_standard_streams() -> tuple[int, int]:
    """Move both to new descriptors, where a child process or a stray `print` can't reach them."""
    descriptors = os.dup(0), os.dup(1)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return descriptors


def write_all(descriptor: int, data: bytes) -> None:
    """Write all of the data, in as many calls as it takes."""
    while data:
        data = data[os.write(descriptor, data) :]


def _as_request(line: bytes) -> Json | None:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return None
    if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
        return None
    is_request = isinstance(message.get("method"), str) and type(message.get("id")) in (int, str)
    return message if is_request else None


def _as_line(message: Json) -> bytes:
    return f"{json.dumps(message, separators=(',', ':'))}\n".encode()
