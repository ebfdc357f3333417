"""What the hooks gave in a conversation, and why: a line of JSON for each event."""

import hashlib
import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from lorewell import clock
from lorewell.errors import NotFound
from lorewell.notes.note import shortened
from lorewell.notes.secrets import redact
from lorewell.recall.block import Recalled
from lorewell.store.homes import folder_key, project_or_top
from lorewell.workspace.workspace import Workspace

KEPT_DAYS = 14
_CUE_CHARS = 300


@dataclass(frozen=True)
class Moment:
    """What a hook's event (start, prompt, file or error), or a search or recall, was given.

    `agent` names a sub-agent, or the token of a caller of the server.
    """

    event: str
    cue: str
    by: str  # "meaning" from a warm process, or else "keywords"
    agent: str = ""
    given: list[dict[str, object]] = field(default_factory=list)
    missed: list[dict[str, object]] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    forgets: bool = False  # what came before has left the agent's view
    time: str = field(default_factory=clock.timestamp)

    @property
    def seconds(self) -> float:
        """Its time, as a file's is counted."""
        return datetime.fromisoformat(self.time).timestamp()


class Record:
    """One conversation's file. Lines are only appended, so hooks that run at once lose none."""

    def __init__(self, workspace: Workspace, session: object, agent: str):
        name = hashlib.sha256(ascii(session).encode()).hexdigest()[:20]
        self._file = Path(f"{record_prefix(workspace)}-{name}.jsonl")
        self._agent = agent

    def in_view(self) -> list[Moment]:
        """This agent's moments since its conversation started, or was last compacted."""
        moments: list[Moment] = []
        for moment in read_moments(self._file):
            if moment.agent == self._agent:
                moments = [moment] if moment.forgets else [*moments, moment]
        return moments

    def add(self, moment: Moment) -> None:
        """Append a moment. A failure is ignored: at worst, something is given twice."""
        append_moment(self._file, replace(moment, agent=self._agent))

    def remove_old_ones(self) -> None:
        remove_old_records(self._file.parent)


def append_moment(file: Path, moment: Moment) -> None:
    """Add a line to a record, with the cue shortened and its secrets redacted. It never fails."""
    fields = dict(vars(moment))
    fields["cue"] = shortened(redact(moment.cue[: 20 * _CUE_CHARS]), _CUE_CHARS)
    with suppress(OSError):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        with open(descriptor, "wb", buffering=0) as lines:
            lines.write(f"{json.dumps(fields)}\n".encode())


def remove_old_records(folder: Path) -> None:
    """Delete the records, of any project, that haven't changed for two weeks."""
    for file in folder.glob("*.json*"):
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > KEPT_DAYS * 86400:
                file.unlink()


def described(hits: Sequence[Recalled]) -> list[dict[str, object]]:
    """Hits as the record keeps them: without the text, which would outlive its removal."""
    return [{"base": h.base, "id": h.id, "score": h.score, "why": h.why} for h in hits]


def latest_conversation(workspace: Workspace) -> list[Moment]:
    """What the hooks did in this project's latest conversation."""
    prefix = record_prefix(workspace)
    records = prefix.parent.glob(f"{prefix.name}-*.jsonl")
    latest = max(records, key=lambda file: file.stat().st_mtime_ns, default=None)
    if latest is None:
        raise NotFound(
            f"No hook has run in this project in the last {KEPT_DAYS} days.",
            "`lorewell setup HOST` installs the hooks, and `lorewell doctor` checks them.",
            code="no_conversation",
        )
    return read_moments(latest)


def read_moments(file: Path) -> list[Moment]:
    """A record's moments, or none if it can't be read."""
    moments = []
    with suppress(OSError):
        for line in file.read_bytes().splitlines():
            with suppress(ValueError, TypeError):  # a line that a full disk cut short
                moments.append(Moment(**json.loads(line)))
    return moments


def record_prefix(workspace: Workspace) -> Path:
    """How the paths of this project's records begin."""
    return workspace.homes.cache / "sessions" / folder_key(project_or_top(workspace.cwd))
