"""What set-up puts in one file, and how it takes that out again."""

import hashlib
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from lorewell.notes import jsonc
from lorewell.notes.encoding import clean, decode, ends_line, unix_lines


@dataclass
class FileDraft:
    """A file's text on its way through a part.

    `memo` is what the part wants to know at removal; it is empty if there is no receipt.
    """

    text: str
    newline: str
    memo: dict[str, Any] = field(default_factory=dict)
    kept: str | None = None  # why something was left as it is
    has_receipt: bool = False  # an earlier release's may have no memo for this part


class Part(Protocol):
    """Both methods raise ValueError for a file that they can't make sense of."""

    @property
    def path(self) -> Path: ...

    @property
    def what(self) -> str: ...

    def add(self, draft: FileDraft) -> None: ...

    def remove(self, draft: FileDraft) -> None: ...


@dataclass(frozen=True)
class Together:
    """The parts of one file. The first one's memo holds those of the others."""

    parts: list[Part]

    @property
    def path(self) -> Path:
        return self.parts[0].path

    @property
    def what(self) -> str:
        return ", ".join(part.what for part in self.parts)

    def add(self, draft: FileDraft) -> None:
        for part in self.parts:
            self._step(draft, part, part.add)

    def remove(self, draft: FileDraft) -> None:
        for part in reversed(self.parts):
            self._step(draft, part, part.remove)

    def _step(self, draft: FileDraft, part: Part, step: Callable[[FileDraft], None]) -> None:
        memo = draft.memo if part is self.parts[0] else draft.memo.setdefault(part.what, {})
        step(own := FileDraft(draft.text, draft.newline, memo, has_receipt=draft.has_receipt))
        draft.text, draft.kept = own.text, draft.kept or own.kept


# Our text carries its own checksum, so that an edit shows on any machine and after any upgrade.
_SIGNED = re.compile(r"(.*)<!-- Written by lorewell setup \((\w+)\)\. -->\s*", re.DOTALL)


@dataclass(frozen=True)
class WholeFile:
    path: Path
    what: str
    content: str
    comment: str = ""  # what starts a comment, if the file is not markdown

    def add(self, draft: FileDraft) -> None:
        body = f"{self.content}\n{self.comment}"
        new = f"{body}<!-- Written by lorewell setup ({_checksum(body)}). -->\n"
        if not draft.text.strip() or (self._is_ours(draft) and unix_lines(draft.text) != new):
            draft.text = new.replace("\n", draft.newline)

    def remove(self, draft: FileDraft) -> None:
        if _SIGNED.fullmatch(draft.text) and self._is_ours(draft):
            draft.text = ""

    def _is_ours(self, draft: FileDraft) -> bool:
        signed = _SIGNED.fullmatch(draft.text)
        if not signed or signed[2] != _checksum(signed[1]):
            draft.kept = "you wrote or edited it"
        return not draft.kept


@dataclass(frozen=True)
class Block:
    """Marked with the host's name, since two hosts' files may be links to one."""

    path: Path
    what: str
    content: str
    host: str

    def add(self, draft: FileDraft) -> None:
        new = (
            f"<!-- lorewell:begin {self.host} ({_checksum(self.content)}) -->\n"
            f"{self.content}<!-- lorewell:end {self.host} -->"
        )
        text, adapted = draft.text, new.replace("\n", draft.newline)
        found = self._find(draft)
        if not found:
            gap = draft.newline * (bool(text) + (not ends_line(text)))
            draft.text = text + gap + adapted + draft.newline
        elif not draft.kept and unix_lines(found[0]) != new:
            draft.text = text[: found.start()] + adapted + text[found.end() :]

    def remove(self, draft: FileDraft) -> None:
        found = self._find(draft)
        if found and not draft.kept:
            before = draft.text[: found.start()]
            after = draft.text[found.end() :].removeprefix(draft.newline)
            has_gap = before.endswith(draft.newline * 2) and not after[:1].strip()
            draft.text = (before.removesuffix(draft.newline) if has_gap else before) + after

    def _find(self, draft: FileDraft) -> re.Match[str] | None:
        begin, end = f"<!-- lorewell:begin {self.host} ", f"<!-- lorewell:end {self.host} -->"
        found = re.search(rf"{begin}\((\w+)\) -->(.*?){end}", draft.text, re.DOTALL)
        if not found and (begin in draft.text or end in draft.text):
            raise ValueError("one of the two markers around Lorewell's block is missing")
        if found and found[1] != _checksum(found[2]):
            draft.kept = "you edited Lorewell's block"
        return found


def syntax_of(path: Path) -> Any:
    """The module that edits such a file."""
    if path.suffix != ".toml":
        return jsonc
    from lorewell.hosts import toml

    return toml


def settings_in(file: Path, *keys: str) -> dict[str, Any]:
    """A table in a file that is only consulted. It is empty if the file can't be read."""
    table: Any = None
    with suppress(OSError, ValueError, RecursionError):
        text = decode(file.read_bytes())[0]
        table = tomllib.loads(text) if file.suffix == ".toml" else jsonc.load(text)
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}


def member(document: dict[str, Any], key: str, kind: type) -> Any:
    value = document.get(key, kind())
    if not isinstance(value, kind):
        raise ValueError(f"{key!r} is not {'a list' if kind is list else 'a table of names'}")
    return value


def _checksum(text: str) -> str:
    """Blind to white space, which git and formatters change unasked."""
    return hashlib.sha256(" ".join(clean(text).split()).encode()).hexdigest()[:8]
