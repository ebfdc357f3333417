"""A base's files as they are on disk. Nothing here writes, and no symlink is followed."""

import os
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from lorewell import limits
from lorewell.errors import LimitExceeded, NotFound, Refused
from lorewell.notes.encoding import clean, decode, has_surrogates
from lorewell.store.files import OPEN_FLAGS
from lorewell.store.layout import Layout

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

UNSETTLED = 0
"""The stamp of a file that could still change without its times changing."""

_Rules = tuple[tuple[str, "GitIgnoreSpec"], ...]


@dataclass
class Listing:
    """Files with their stamps, and what was passed over for a reason worth telling."""

    stamps: dict[str, int] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)


def stamp_of(status: os.stat_result) -> int:
    """A number that changes when the file does, made from its times, size and inode."""
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))


def settled_stamp(status: os.stat_result) -> int:
    """The stamp, or UNSETTLED if a second edit within this clock tick wouldn't change it."""
    tick = 0.02 if status.st_mtime_ns % 1_000_000_000 else 2.1
    recent = abs(time.time() - max(status.st_mtime, status.st_ctime)) < tick
    return UNSETTLED if recent else stamp_of(status)


class Folder:
    def __init__(self, root: Path, layout: Layout):
        self.root = root
        self.layout = layout

    def scan(self, top: str = "", on_folder: Callable[[str], None] | None = None) -> Listing:
        """List the files under `top`. `on_folder` hears of each folder before it is read."""
        self.check_present()
        listing = Listing()
        pending = [(top, self._rules_above(top))]
        while pending:
            folder, rules = pending.pop()
            if on_folder:
                on_folder(folder)
            try:
                with os.scandir(self.root / folder) as found:
                    entries = {entry.name: entry for entry in found}
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                listing.skipped[folder or "."] = f"It can't be read ({error.strerror})."
                continue
            if folder and ".git" in entries:
                continue
            if ".gitignore" in entries:
                rules += self._rules_in(folder)
            for name, entry in entries.items():
                path = folder + name
                if _is_hidden(name) and path not in self.layout.support_files:
                    continue
                is_folder = entry.is_dir(follow_symlinks=False)
                if rules and _is_ignored(f"{path}/" if is_folder else path, rules):
                    continue
                if has_surrogates(name):
                    listing.skipped[clean(path)] = "Its name is not valid UTF-8."
                elif is_folder:
                    pending.append((path + "/", rules))
                else:
                    _list_file(listing, path, entry)
        return listing

    def check_present(self) -> None:
        """Raise NotFound if the base's folder is gone."""
        if not os.path.isdir(self.root):
            raise NotFound(
                f"The folder {self.root} is gone.",
                "If it was moved or is on a drive that isn't mounted, bring it back.",
                code="base_not_found",
            )

    def why_excluded(self, path: str) -> str | None:
        """Why this path is no part of the base, whether or not a file is there."""
        parts = path.split("/")
        if any(map(_is_hidden, parts)) and path not in self.layout.support_files:
            return "names that start with a dot are hidden"
        current = str(self.root)
        for depth, part in enumerate(parts, 1):
            current = os.path.join(current, part)
            if _is_link(current):
                return f"{'/'.join(parts[:depth])} is a symbolic link, and those are not followed"
            if depth < len(parts) and os.path.lexists(os.path.join(current, ".git")):
                return f"{'/'.join(parts[:depth])} is a repository of its own"
        if rules := self._rules_above(path):
            folders = ["/".join(parts[:depth]) + "/" for depth in range(1, len(parts))]
            if any(_is_ignored(candidate, rules) for candidate in (*folders, path)):
                return "the folder's .gitignore names it"
        return None

    def check_included(self, path: str) -> None:
        """Raise Refused if the path is no part of the base."""
        if reason := self.why_excluded(path):
            raise Refused(
                f"{path} is outside the base: {reason}.",
                "Use an id that lies inside the base.",
                code="outside_base",
            )

    def read(self, path: str) -> bytes | None:
        """A file's bytes, or None if there is no file."""
        self.check_included(path)
        found = self.load(path)
        return found[0] if found else None

    def read_text(self, path: str | None) -> str:
        """The text of an optional supporting file, or "" if it can't be read."""
        try:
            return clean(decode(self.read(path) or b"")[0]) if path else ""
        except (OSError, Refused, LimitExceeded):
            return ""

    def load(self, path: str) -> tuple[bytes, int] | None:
        """The bytes and settled stamp of a path that is known to be inside the base."""
        try:
            # O_NONBLOCK, or a named pipe would hang us.
            flags = os.O_RDONLY | OPEN_FLAGS | getattr(os, "O_NONBLOCK", 0)
            descriptor = os.open(os.path.join(self.root, path), flags)
        except (FileNotFoundError, NotADirectoryError):
            return None
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                return None
            if path not in self.layout.views:
                limits.check_page_size(status.st_size, path)
            stamp = settled_stamp(status)
            with open(descriptor, "rb", buffering=0, closefd=False) as file:
                return file.readall(), stamp
        finally:
            os.close(descriptor)

    def load_or_empty(self, path: str) -> bytes:
        """Like `load`, but only the bytes, and none if they can't be read."""
        with suppress(OSError, LimitExceeded):
            if found := self.load(path):
                return found[0]
        return b""

    def _rules_above(self, path: str) -> _Rules:
        folders = [path[: end + 1] for end, character in enumerate(path[:-1]) if character == "/"]
        return sum(map(self._rules_in, ["", *folders]), ()) if path else ()

    def _rules_in(self, folder: str) -> _Rules:
        data = self.load_or_empty(folder + ".gitignore") if self.layout.honours_gitignore else b""
        return ((folder, _parse_ignore_file(data)),) if data else ()


def _list_file(listing: Listing, path: str, entry: "os.DirEntry[str]") -> None:
    try:
        # On Windows a directory entry has no inode, so it wouldn't match a later stamp.
        status = os.lstat(entry.path) if os.name == "nt" else entry.stat(follow_symlinks=False)
    except FileNotFoundError:
        return
    except OSError as error:
        listing.skipped[path] = f"It can't be read ({error.strerror})."
        return
    if stat.S_ISREG(status.st_mode):
        listing.stamps[path] = stamp_of(status)
    elif stat.S_ISLNK(status.st_mode):
        listing.skipped[path] = "Symbolic links are not followed."


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() == "git~1"  # Windows' short name for .git


def _is_link(path: str) -> bool:
    try:
        status = os.lstat(path)
    except OSError:
        return False
    is_junction = getattr(status, "st_reparse_tag", 0) == 0xA0000003
    return stat.S_ISLNK(status.st_mode) or is_junction


@lru_cache(maxsize=1000)
def _parse_ignore_file(data: bytes) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    valid = []
    for line in clean(decode(data)[0]).split("\n"):
        with suppress(ValueError):  # git passes over a malformed pattern too
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return GitIgnoreSpec.from_lines(valid)


def _is_ignored(path: str, rules: _Rules) -> bool:
    for folder, spec in reversed(rules):
        if path.startswith(folder) and path != folder:
            verdict = spec.check_file(path[len(folder) :]).include
            if verdict is not None:
                return verdict
    return False
