"""The TODO comments of a project, and which of them are new or gone."""

import os
import re
import stat
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lorewell.daemon import worktree
from lorewell.daemon.worktree import Look
from lorewell.notes.encoding import clean, decode, readable
from lorewell.notes.note import shortened
from lorewell.notes.secrets import redact
from lorewell.store.folder import settled_stamp

_LARGEST_FILE = 2 * 1024 * 1024
_WORDS = "TODO|FIXME|HACK|XXX|BUG"
_ANY = re.compile(_WORDS)
_MARK = re.compile(
    rf"(?:(?<![\w/.'\"`|-])|(?<=//|--)|(?<=\"\"\"|\'\'\'))({_WORDS})"
    rf"(?![\w'\"`|]|/(?!{_WORDS})|-[A-Za-z]|\s*=|\.\w)"
)
_OPENS_A_COMMENT = re.compile(r"""#|(?<!:)//|/\*|<!--|\(\*|\{-|(?:^|\s)(?:--|;|%)|\"\"\"|'''""")
_STRING = re.compile(r""""(?!")(?<!"")(?:[^"\\]|\\.)*"|'(?!')(?<!'')(?:[^'\\]|\\.)*'""")
_ONLY_DECORATION = re.compile(r"[\s*>!'@\[\]-]*(?:REM |\d+\. )?")
_CLOSES_A_COMMENT = re.compile(r"""\s*(?:\*/\}?|-->|\*\)|-\}|#\}|\"\"\"|''').*""")


@dataclass(frozen=True)
class Todo:
    file: str
    line: int
    type: str
    text: str

    def describe(self) -> str:
        """The comment's place and text, on one line."""
        return f"{self.file}:{self.line} — {self.text}"


def names_place(text: str, file: str, line: int | str) -> bool:
    """Whether the text mentions `file:line`."""
    return bool(re.search(rf"(?<![\w./-])(?:\./)?{re.escape(file)}:{line}\b", text))


def todos_in(root: Path, path: str) -> list[Todo]:
    """The TODO comments in one file. A binary, large or unreadable file has none."""
    try:
        status = os.lstat(root / path)
        is_source = stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_FILE
        data = (root / path).read_bytes() if is_source else b""
    except OSError:
        return []
    is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    if not is_wide and (b"\0" in data[:8000] or not _ANY.search(data.decode("latin-1"))):
        return []
    found = []
    for number, line in enumerate(clean(decode(data)[0]).split("\n"), 1):
        if len(line) >= 2000:
            continue
        for mark in _MARK.finditer(line):
            before = _STRING.sub("", line[: mark.start()])
            opening = _OPENS_A_COMMENT.search(before)
            is_in_string = opening and before[: opening.start()].count('"') % 2
            if (opening and not is_in_string) or _ONLY_DECORATION.fullmatch(before):
                text = shortened(redact(_CLOSES_A_COMMENT.sub("", line[mark.start() :])), 300)
                found.append(Todo(readable(path), number, mark[1], text))
                break
    return found


def rescan(root: Path, now: Look, known: dict[str, Any]) -> tuple[list[Todo], list[Todo]]:
    """Bring `known` up to date, reading only what changed. Returns the new and the resolved."""
    stamps: dict[str, int] = known.get("stamps", {})
    by_file: dict[str, list[list[Any]]] = known.setdefault("todos", {})
    committed = None
    if "head" in known or not now.has_git:
        committed = worktree.committed_between(root, known.get("head"), now.head)
    if committed is None:
        committed = [*worktree.tracked(root), *by_file]
    fresh = {path: _stamp(root, path) for path in now.dirty}
    settled = [path for path in stamps if path not in fresh]
    hidden = worktree.ignored(root, settled) if now.has_git else set(settled)
    changed = (path for path, stamp in fresh.items() if not stamp or stamps.get(path) != stamp)
    before: list[Todo] = []
    after: list[Todo] = []
    for path in sorted({*committed, *settled, *changed}):
        before += (Todo(*fields) for fields in by_file.pop(path, []))
        if path not in hidden and (found := todos_in(root, path)):
            by_file[path] = [list(vars(todo).values()) for todo in found]
            after += found
    known |= {"head": now.head, "stamps": fresh}
    return surplus(after, before), surplus(before, after)


def all_of(known: dict[str, Any]) -> list[Todo]:
    """Every TODO that `rescan` has put in `known`, by file."""
    by_file = known.get("todos", {})
    return [Todo(*fields) for path in sorted(by_file) for fields in by_file[path]]


def surplus(these: list[Todo], those: Iterable[Todo]) -> list[Todo]:
    """The TODOs in `these` but not in `those`. One that only moved, to any file, is in both."""
    left, unmatched = Counter((todo.file, todo.text) for todo in those), []
    for todo in these:
        left[todo.file, todo.text] -= 1
        if left[todo.file, todo.text] < 0:
            unmatched.append(todo)
    elsewhere, extra = Counter(text for _, text in left.elements()), []
    for todo in unmatched:
        elsewhere[todo.text] -= 1
        if elsewhere[todo.text] < 0:
            extra.append(todo)
    return extra


def _stamp(root: Path, path: str) -> int:
    try:
        return settled_stamp(os.lstat(os.path.join(root, path)))
    except OSError:
        return -1
