"""What set-up puts in one file, and how it takes that out again."""

import hashlib
import re
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from lorewell.notes import jsonc
from lorewell.notes.encoding import clean, decode, ends_line, unix_lines


@dataclass
class FileDraft:
    """A file's text on its way through a part.

    `memo` is what the part wants to know at removal; it is empty if there is no receipt.
    """

    path: Path
    text: str
    newline: str
    memo: dict[str, Any] = field(default_factory=dict)
    kept: str | None = None  # why something was left as it is
    has_receipt: bool = False  # an earlier release's may have no memo for this part

    def load(self) -> Any:
        """Parse the text, as JSON or TOML. Raises ValueError."""
        return syntax_of(self.path).load(self.text)

    def put(self, address: tuple[Any, ...], value: Any) -> None:
        """Set a value, and leave the rest of the text as it is."""
        self.text = syntax_of(self.path).put(self.text, address, value, self.newline)

    def delete(self, address: tuple[Any, ...], *, if_empty: bool = False) -> None:
        """Remove a value that is there. With `if_empty`, only if it holds nothing."""
        self.text = syntax_of(self.path).delete(self.text, address, if_empty=if_empty)


@dataclass(frozen=True)
class Part(ABC):
    """One thing that set-up puts in a file, such as the server's entry or the hooks."""

    path: Path
    what: str  # its name, for people and in receipts

    @abstractmethod
    def add(self, draft: FileDraft) -> None:
        """Put the part in, or bring it up to date. Raises ValueError for a malformed file."""

    @abstractmethod
    def remove(self, draft: FileDraft) -> None:
        """Take the part out, unless the user edited it. Raises ValueError likewise."""


@dataclass(frozen=True)
class Together(Part):
    """All the parts of one file, as one part. The first one's memo holds those of the others."""

    parts: list[Part]

    def add(self, draft: FileDraft) -> None:
        for part in self.parts:
            self._step(draft, part, part.add)

    def remove(self, draft: FileDraft) -> None:
        for part in reversed(self.parts):
            self._step(draft, part, part.remove)

    def _step(self, draft: FileDraft, part: Part, step: Callable[[FileDraft], None]) -> None:
        memo = draft.memo if part is self.parts[0] else draft.memo.setdefault(part.what, {})
        own = replace(draft, memo=memo, kept=None)
        step(own)
        draft.text, draft.kept = own.text, draft.kept or own.kept


# Our text carries its own checksum, so that an edit shows on any machine and after any upgrade.
_SIGNED = re.compile(r"(.*)<!-- Written by lorewell setup \((\w+)\)\. -->\s*", re.DOTALL)


@dataclass(frozen=True)
class WholeFile(Part):
    """A file that is all ours, such as a skill."""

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
class Block(Part):
    """Our text in a user's file. Its markers name the host, as two hosts may share a file."""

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
            if text:  # a blank line goes before the block
                text += draft.newline if ends_line(text) else draft.newline * 2
            draft.text = text + adapted + draft.newline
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
    """The module that edits such a file: `jsonc` or `toml`."""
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
    table = value_at(table, *keys)
    return table if isinstance(table, dict) else {}


def value_at(document: Any, *keys: str) -> Any:
    """The value under these nested keys, or None if there is none."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def member(document: dict[str, Any], key: str, kind: type) -> Any:
    """The list or table at a key, empty if it is missing. Raises ValueError for another kind."""
    value = document.get(key, kind())
    if not isinstance(value, kind):
        raise ValueError(f"{key!r} is not {'a list' if kind is list else 'a table of names'}")
    return value


def _checksum(text: str) -> str:
    """Hash a text without its white space, which git and formatters change unasked."""
    return hashlib.sha256(" ".join(clean(text).split()).encode()).hexdigest()[:8]
