"""Refs to code, and the anchors that record what they cited."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from lorewell.notes.note import Note
from lorewell.notes.statement import ref_target

KEY = "anchors"
BLOCK = "~"  # starts the name of a statement that defines nothing
LARGEST_FILE = 10_000_000  # that a ref can cite
_REF = re.compile(
    r"(?P<path>[^:#*?<>|\x00-\x1f]+)"
    r"(?:::(?P<name>[\w$.:#-]+)(?:\(\))?"
    r"|(?::|#L)(?P<first>\d{1,9})(?:-L?(?P<last>\d{1,9})|:\d+)?)?"
)
_ANCHOR = re.compile(
    r"(?P<ref>.+) -> (?P<parts>\S+) "
    r"\(file (?P<file>\w+), project (?P<project>\w+)(?:, commit (?P<commit>[0-9a-f]+))?\)"
)
_PART = re.compile(r"([^@,]*)@(\w+)(\+?)")


@dataclass(frozen=True)
class CodeRef:
    """A file, a definition in it, or some of its lines. The path is from the project's root."""

    path: str
    name: str = ""
    lines: tuple[int, int] | None = None

    def __str__(self) -> str:
        if self.lines:
            first, last = self.lines
            return f"{self.path}:{first}" if first == last else f"{self.path}:{first}-{last}"
        return f"{self.path}::{self.name}" if self.name else self.path


def parse_ref(ref: str) -> CodeRef | None:
    """Parse a ref to code. None for a URL, a note, and a path that leaves the project."""
    match = _REF.fullmatch(re.sub(r"^file:(?!/)", "", ref).replace("\\", "/"))
    if match is None or ref_target(ref):
        return None
    steps = [step for step in match["path"].split("/") if step != "."]
    if not steps or any(step.lower() in ("", "..", ".git") for step in steps):
        return None
    path = "/".join(steps)
    if match["first"]:
        first, last = sorted((int(match["first"]), int(match["last"] or match["first"])))
        return CodeRef(path, lines=(first, last))
    return CodeRef(path, re.sub("[:#]+", ".", match["name"] or ""))


class Part(NamedTuple):
    """One cited piece of code. A whole file has an empty name, and a block's starts with `~`."""

    name: str
    fingerprint: str
    has_twin: bool = False  # other code in the file reads the same, so a match proves no rename


class Unit(NamedTuple):
    """The whole file, a definition or a block, with its lines and its size in tokens."""

    name: str
    first: int
    last: int
    fingerprint: str
    size: int

    @property
    def is_definition(self) -> bool:
        """Whether it has a name of its own, unlike a block or the whole file."""
        return bool(self.name) and not self.name.startswith(BLOCK)


@dataclass(frozen=True)
class Anchor:
    """What a ref cited: its parts, a hash of the file's bytes, and the project and its commit."""

    ref: str
    parts: tuple[Part, ...]
    file: str
    project: str
    commit: str = ""

    def __str__(self) -> str:
        parts = ",".join(f"{p.name}@{p.fingerprint}{'+' if p.has_twin else ''}" for p in self.parts)
        commit = f", commit {self.commit}" if self.commit else ""
        return f"{self.ref} -> {parts} (file {self.file}, project {self.project}{commit})"


def _parse_anchor(text: str) -> Anchor | None:
    match = _ANCHOR.fullmatch(text)
    if match is None or not (written := _PART.findall(match["parts"])):
        return None
    parts = tuple(Part(name, mark, bool(twin)) for name, mark, twin in written)
    return Anchor(match["ref"], parts, match["file"], match["project"], match["commit"] or "")


def stored_anchors(note: Note) -> list[Anchor]:
    """The anchors in a fact's frontmatter. One that can't be read counts as absent."""
    value = note.get(KEY)
    items = value if isinstance(value, list) else [value]
    return [anchor for item in items if (anchor := _parse_anchor(str(item)))]
