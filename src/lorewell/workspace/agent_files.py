"""One agent's own files, flat in `agents/<id>/kb/`, and the `read` tool that reaches only those."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lorewell.base import Base
from lorewell.base.opened import wiki_of
from lorewell.errors import InvalidInput, LorewellError, NotFound, storage_errors
from lorewell.notes.encoding import decode, has_surrogates, readable, split_lines
from lorewell.notes.names import portability_problem
from lorewell.store.folder import Folder
from lorewell.store.layout import AGENTS_MARKER, agent_layout
from lorewell.store.ops import Intent
from lorewell.wiki.page_write import check_version
from lorewell.workspace.named_bases import NameOrPath
from lorewell.workspace.workspace import Workspace

_LINES_AT_ONCE = 100
_BYTES_AT_ONCE = 4000


@dataclass(frozen=True)
class AgentFile:
    filename: str
    size: int
    modified: float


class AgentFiles:
    """One agent's files, stored byte for byte. Each change is an op."""

    def __init__(
        self, agent: str, agents_dir: NameOrPath = "agents", workspace: Workspace | None = None
    ):
        self._workspace = workspace or Workspace(as_agent=True)
        self.agent = checked_name(agent, "agent id")
        self._agents = (self._workspace.cwd / agents_dir).resolve()
        self.root = self._agents / agent / "kb"
        if self.root.resolve() != self.root:
            raise InvalidInput("Invalid agent id", f"{self.root} must not be a symbolic link.")

    @property
    def base(self) -> Base:
        """The folder as a base, for search and history."""
        # The marker decides the layout, which is settled once the folder is open.
        marker = self._agents / AGENTS_MARKER
        if self._agents.name != "agents" and self.root.is_dir() and not marker.exists():
            with storage_errors():
                marker.touch()
        return self._workspace.open(self.root)

    def files(self, *, as_of: str | None = None) -> list[AgentFile]:
        """The files, by name, now or as of an op or a date."""
        if as_of:
            return self._files_as_of(as_of)
        found = []
        with storage_errors():
            for entry in list(os.scandir(self.root)) if self.root.is_dir() else []:
                with suppress(FileNotFoundError):  # it was deleted meanwhile
                    if _is_bare(entry.name) and entry.is_file(follow_symlinks=False):
                        status = entry.stat()
                        found.append(AgentFile(entry.name, status.st_size, status.st_mtime))
        return sorted(found, key=lambda file: file.filename)

    def _files_as_of(self, when: str) -> list[AgentFile]:
        store, found = wiki_of(self.base).store, []
        with store.call():
            history = store.history
            op = history.as_of(when).op
            for change in history.changes_between(None, op):
                if _is_bare(change.path):
                    last, _ = next(history.commits_of(change.path, op))
                    size = len(history.content(change.new) or b"")
                    found.append(AgentFile(change.path, size, last.time.timestamp()))
        return sorted(found, key=lambda file: file.filename)

    def _bytes_as_of(self, filename: str, when: str) -> bytes | None:
        store = wiki_of(self.base).store
        with store.call():
            history = store.history
            return history.content(history.version(history.as_of(when).op, filename))

    def prompt(self) -> str:
        """The listing for the agent's system prompt, or nothing if it has no files."""
        lines = [f"- {file.filename} ({file.size / 1024:.1f} KB)" for file in self.files()]
        opening = ["## Available Knowledge Files", "Open any of these with the `read` tool:"]
        return readable("\n".join(opening + lines)) if lines else ""

    def instructions(self) -> str:
        """The listing, for a server that offers only these files."""
        return self.prompt() or "You have no knowledge files yet."

    def read(self, filename: str, offset: int | str | None = 0) -> dict[str, Any]:
        """Read a part of a file for a model, from a character `offset`. It never raises."""
        try:
            text = self.text(filename)
        except LorewellError as error:
            return {"error": error.message}
        try:
            start = min(max(int(offset or 0), 0), len(text))  # a model may send "120" or null
        except (TypeError, ValueError, OverflowError):
            return {"error": "The offset must be a whole number"}
        window = (
            text[start : start + _BYTES_AT_ONCE].encode()[:_BYTES_AT_ONCE].decode(errors="ignore")
        )
        lines = split_lines(window)
        if start + len(window) < len(text) and len(lines) > 1:
            lines.pop()  # it was cut short
        content = "".join(lines[:_LINES_AT_ONCE])
        reply: dict[str, Any] = {"filename": filename, "content": content}
        if remaining := len(split_lines(text[start + len(content) :])):
            total, end = len(split_lines(text)), start + len(content)
            notice = f"{remaining} of {total} lines remain. Read on with offset={end}."
            reply |= {"remaining_lines": remaining, "next_offset": end, "note": notice}
        return reply

    def text(self, filename: str) -> str:
        """A file's whole text, in any encoding."""
        return text_of(self.get(filename))

    def get(self, filename: str, *, as_of: str | None = None) -> bytes:
        """A file's bytes, now or as of an op or a date. Raises NotFound."""
        checked_name(filename, "filename")
        if as_of:
            data = self._bytes_as_of(filename, as_of)
        else:
            with storage_errors():
                data = Folder(self.root, agent_layout("")).read(filename)
        if data is None:
            raise NotFound("File not found", "The listing has the names.")
        return data

    def put(self, filename: str, data: bytes | None, *, expect: str | None = None) -> str | None:
        """Create or replace a file, or delete it with None. Returns the op."""
        if (
            portability_problem(checked_name(filename, "filename"))
            and not (self.root / filename).exists()
        ):
            raise InvalidInput("Invalid filename", "Use a name that every system can hold.")
        if data is None:
            self.get(filename)
        with storage_errors():
            self.root.mkdir(parents=True, exist_ok=True)
        wiki = wiki_of(self.base)
        with wiki.store.call(), wiki.change() as transaction:
            check_version(filename, transaction.read(filename), expect)
            transaction.write(filename, data)
            return transaction.commit(Intent("delete" if data is None else "write", filename))


def list_agents(agents_dir: Path) -> list[str]:
    """The ids of the agents that have a `kb` folder."""
    return sorted(
        kb.parent.name for kb in agents_dir.glob("*/kb") if kb.is_dir() and _is_bare(kb.parent.name)
    )


def text_of(data: bytes) -> str:
    """A file's bytes as text."""
    return readable(decode(data)[0])


def _is_bare(name: object) -> bool:
    if not isinstance(name, str) or not name or has_surrogates(name) or os.path.splitdrive(name)[0]:
        return False
    is_path = name[0] == "." or any(sign in name for sign in ("/", "\\", ".."))
    return not is_path and min(name) >= " " and len(name.encode()) <= 240


def checked_name(name: str, what: str) -> str:
    """Return a name unless it has a path in it or is hidden. `what` names it in the error."""
    if not _is_bare(name):
        raise InvalidInput(f"Invalid {what}", "Give a bare name, with no path and no leading dot.")
    return name
