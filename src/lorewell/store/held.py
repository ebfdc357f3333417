"""Keeping hold of replaced files, because an editor may still be writing to them.

Before a file is replaced or deleted, its inode gets a hard link in the history's folder. Bytes
that reach it afterwards are merged into the page by a later op. Where a hard link can't be made,
a copy stands in, and an open descriptor refreshes it for as long as this process lives.
"""

import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from lorewell.store import files

HOLD_SECONDS = 600
# A program may have looked the name up just before the swap, and not opened the file yet.
_OPENING_SECONDS = 2
_PAUSE_SECONDS = 1
_MOST_DESCRIPTORS = 64


@dataclass
class Held:
    path: str  # the page that late bytes belong to
    blob: str | None  # the content that is already accounted for
    since: float
    checked: list[int] | None = None  # size and time of the file when it last matched `blob`


@dataclass(frozen=True)
class LateEdit:
    name: str
    path: str
    blob: str | None
    data: bytes


class HeldFiles:
    """The replaced files that are being kept. All but `have_news` need the write lock."""

    def __init__(self, state: Path):
        self._folder = state / "held"
        self._list = state / "held.json"
        self._descriptors: dict[str, BinaryIO] = {}

    def expect(self, holds: dict[str, tuple[str, str | None]]) -> None:
        """Put files on record, by name, page and content, before they are held."""
        self._folder.mkdir(exist_ok=True)
        fresh = {name: Held(path, blob, time.time()) for name, (path, blob) in holds.items()}
        self._save(self._load() | fresh)

    def hold(self, name: str, file: Path) -> None:
        """Keep whatever is at `file` now."""
        link = self._folder / name
        if not os.path.isfile(file) or os.path.islink(file):
            return
        link.unlink(missing_ok=True)
        try:
            # Later edits through somebody's other hard link are not edits of the page.
            if file.stat().st_nlink > 1 and not is_open_for_writing(file):
                shutil.copyfile(file, link)
            else:
                os.link(file, link)
        except FileNotFoundError:
            return
        except OSError:
            if sys.platform != "win32":  # where an open file can't be replaced at all
                self._descriptors[name] = file.open("rb", buffering=0)
            shutil.copyfile(file, link)
            for oldest in list(self._descriptors)[:-_MOST_DESCRIPTORS]:
                self._refresh_copy(oldest)
                self._descriptors.pop(oldest).close()

    def account_for(self, blobs: dict[str, str], moves: dict[str, str]) -> None:
        """Record that an op has carried late bytes over, or has moved their pages."""
        if not blobs and not moves:
            return
        entries = self._load()
        for name, entry in entries.items():
            entry.path = moves.get(entry.path, entry.path)
            if name in blobs:
                entry.blob, entry.since, entry.checked = blobs[name], time.time(), None
        self._save(entries)

    def have_news(self) -> bool:
        """Whether any held file has changed since it was last checked."""
        return any(self._state(name) != entry.checked for name, entry in self._load().items())

    def late_edits(self) -> list[LateEdit]:
        """What reached the held files. Those that can get nothing more are let go."""
        entries = self._load()
        before = {name: vars(entry).copy() for name, entry in entries.items()}
        edits = list(self._examine(entries))
        if before != {name: vars(entry) for name, entry in entries.items()}:
            self._save(entries)
        return edits

    def release(self, is_unwanted: Callable[[Held], bool]) -> None:
        """Let go of some files now, whatever may still reach them."""
        entries = self._load()
        for name in [name for name, entry in entries.items() if is_unwanted(entry)]:
            self._let_go(name, entries)
        self._save(entries)

    def overwrite(
        self, change: Callable[[bytes], bytes], change_blob: Callable[[str], str]
    ) -> None:
        """Change the held files in place, by as many bytes, and what they are compared with."""
        entries = self._load()
        for name, entry in list(entries.items()):
            link = self._folder / name
            is_closed = is_open_for_writing(link) is False
            data = link.read_bytes() if link.exists() else b""
            blob = change_blob(entry.blob) if entry.blob else None
            if (new := change(data)) == data and blob == entry.blob:
                continue
            if not data or (is_closed and files.blob_hash(data) == entry.blob):
                self._let_go(name, entries)
            else:
                with link.open("r+b") as file:
                    file.write(new)
                entry.blob, entry.checked = blob, None
            self._save(entries)

    def blobs(self) -> set[str]:
        """The blobs that the held files are compared with."""
        return {entry.blob for entry in self._load().values() if entry.blob}

    def close(self) -> None:
        while self._descriptors:
            self._descriptors.popitem()[1].close()

    def _examine(self, entries: dict[str, Held]) -> Iterator[LateEdit]:
        for name, entry in list(entries.items()):
            link = self._folder / name
            state = self._state(name)
            finished = state is None or self._is_finished(name, time.time() - entry.since)
            if state is not None and (finished or state != entry.checked):
                self._refresh_copy(name)
                data = link.read_bytes()
                # An empty file is an editor between truncating and writing.
                if data and files.blob_hash(data) != entry.blob:
                    if not _is_mid_line(link, data):
                        yield LateEdit(name, entry.path, entry.blob, data)
                    continue
                entry.checked = state
            if finished:
                self._let_go(name, entries)

    def _let_go(self, name: str, entries: dict[str, Held]) -> None:
        (self._folder / name).unlink(missing_ok=True)
        del entries[name]
        if descriptor := self._descriptors.pop(name, None):
            descriptor.close()

    def _is_finished(self, name: str, age: float) -> bool:
        if age < _OPENING_SECONDS:
            return False
        is_open = None if name in self._descriptors else is_open_for_writing(self._folder / name)
        return age > HOLD_SECONDS if is_open is None else not is_open

    def _state(self, name: str) -> list[int] | None:
        descriptor = self._descriptors.get(name)
        try:
            status = os.stat(descriptor.fileno() if descriptor else self._folder / name)
        except FileNotFoundError:
            return None
        return [status.st_size, status.st_mtime_ns]

    def _refresh_copy(self, name: str) -> None:
        if descriptor := self._descriptors.get(name):
            descriptor.seek(0)
            files.write_atomically(self._folder / name, descriptor.read(), durable=False)

    def _load(self) -> dict[str, Held]:
        return {name: Held(**entry) for name, entry in files.read_json(self._list, {}).items()}

    def _save(self, entries: dict[str, Held]) -> None:
        if entries:
            record = {name: vars(entry) for name, entry in entries.items()}
            files.write_json(self._list, record, durable=False)
        else:
            self._list.unlink(missing_ok=True)


def _is_mid_line(file: Path, data: bytes) -> bool:
    """Whether a line is still being written. It must wait, so that nothing lands inside it."""
    if data.rstrip(b"\0").endswith((b"\n", b"\r")):
        return False
    is_recent = time.time() - file.stat().st_mtime < _PAUSE_SECONDS
    return is_recent and is_open_for_writing(file) is not False


def is_open_for_writing(file: Path) -> bool | None:
    """Whether any process has the file open for writing, or None where that can't be told."""
    if sys.platform == "linux":
        import fcntl
        import signal

        # The kernel grants a read lease only on a file that has no writer.
        with suppress(OSError), file.open("rb") as handle:
            # A broken lease raises a signal, and the default one would end this process.
            fcntl.fcntl(handle, fcntl.F_SETSIG, signal.SIGURG)
            try:
                fcntl.fcntl(handle, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            except BlockingIOError:
                return True
            return False
    return None
