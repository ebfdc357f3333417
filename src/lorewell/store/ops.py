"""What an op says about itself, and how that is written in a commit message."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from lorewell.errors import InvalidInput
from lorewell.notes.encoding import readable

BASELINE = "baseline"
ERASE = "erase"
OUTSIDE_EDIT = "outside-edit"
UNDO = "undo"

_TRAILER = re.compile(r"^Lorewell-([A-Za-z]+): (.*)$", re.MULTILINE)
_RUN_ID = re.compile(r"\w[\w.:-]{0,99}")
_MOVES = ("Moved", "Incoming", "Revived", "Folder")
_REASON_CHARS = 2000
REASON_CHARS_READ = 20_000  # tidying a reason of megabytes would take a gigabyte


@dataclass(frozen=True)
class Person:
    name: str
    email: str


@dataclass(frozen=True)
class Intent:
    """Why an op is made."""

    operation: str
    subject: str
    run: str | None = None
    reason: str | None = None
    undoes: tuple[str, ...] = ()
    moves: Mapping[str, str] = field(default_factory=dict)  # old path to new path
    incoming: dict[str, str] = field(default_factory=dict)  # the same, from a merge's other parent
    # Files that a merge kept though one side had deleted them, from their paths on the other.
    revived: dict[str, str] = field(default_factory=dict)
    envelopes: tuple[str, ...] = ()  # what an erasure removed, for those who still have it
    folders: Mapping[str, str] = field(default_factory=dict)  # as `moves`, for whole folders

    def message(self) -> str:
        """The commit message: a subject line, and a trailer for each other field."""
        trailers = [("Operation", self.operation), ("Run", self.run)]
        reason = (self.reason or "")[:REASON_CHARS_READ]
        trailers.append(("Reason", one_line(reason)[:_REASON_CHARS]))
        trailers += [("Undoes", op) for op in self.undoes]
        trailers += [("Envelope", envelope) for envelope in self.envelopes]
        every_move = (self.moves, self.incoming, self.revived, self.folders)
        for name, moves in zip(_MOVES, every_move, strict=True):
            trailers += [(name, json.dumps(move, ensure_ascii=False)) for move in moves.items()]
        lines = [f"Lorewell-{name}: {value}\n" for name, value in trailers if value]
        return f"{self.operation}: {one_line(self.subject)}\n\n{''.join(lines)}"

    @classmethod
    def from_message(cls, message: str) -> "Intent":
        """Read a commit message. One without our trailers has the operation `commit`."""
        subject, _, rest = message.partition("\n")
        trailers = _TRAILER.findall(rest)
        single = dict(trailers)
        operation = single.get("Operation", "commit")
        moves, incoming, revived, folders = (
            dict(filter(None, (_move(value) for name, value in trailers if name == kind)))
            for kind in _MOVES
        )
        return cls(
            operation,
            subject.removeprefix(f"{operation}: "),
            single.get("Run"),
            single.get("Reason"),
            tuple(value for name, value in trailers if name == "Undoes"),
            moves,
            incoming,
            revived,
            tuple(value for name, value in trailers if name == "Envelope"),
            folders,
        )


@dataclass(frozen=True)
class FileChange:
    """A path with its blob before and after. None means that there is no file."""

    path: str
    old: str | None
    new: str | None


def check_run_id(run: str | None) -> None:
    """Raise InvalidInput for a run id that isn't safe in a trailer."""
    if run is not None and not _RUN_ID.fullmatch(run):
        raise InvalidInput(
            f"{run[:120]!r} is not a valid run id.",
            "Use up to 100 letters, digits, dots, colons and hyphens.",
        )


def one_line(text: str) -> str:
    """The text on one line, so that it can't forge a trailer or a header."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", readable(text)).split())


def _move(value: str) -> tuple[str, str] | None:
    try:
        old, new = json.loads(value)
    except (ValueError, TypeError):
        return None
    return str(old), str(new)
