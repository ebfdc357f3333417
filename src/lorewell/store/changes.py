"""Which files may have changed, from a scan or from the kernel's own record.

Linux queues an inotify event before the edit that caused it returns. Draining the queue at the
start of a call is therefore an exact barrier, and needs no marker file in the user's folder.
Wherever that doesn't hold (other systems, network mounts, too many watches), every call scans.
"""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lorewell.notes.encoding import has_surrogates
from lorewell.store.folder import Folder, Listing

_LOCAL_FILE_SYSTEMS = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "tmpfs", "overlay"}
# An edit through a hard link in another folder raises no event here.
_RESCAN_SECONDS = 300
_RESCAN_SECONDS_A_FILE = 0.005  # so that a huge base spends no greater share of its time on it


@dataclass(frozen=True)
class Survey:
    """Either a listing of the whole folder, or the paths touched since the last survey."""

    listing: Listing | None
    touched: frozenset[str] = frozenset()

    def suspects(self, known_stamps: Callable[[], dict[str, int]]) -> set[str]:
        """The paths that need a look, given the stamps that a reader has on record."""
        if self.listing is None:
            return set(self.touched)
        known, found = known_stamps(), self.listing.stamps
        if known == found:
            return set()
        changed = {path for path, stamp in found.items() if known.get(path) != stamp}
        return changed.union(path for path in known if path not in found)


class Changes:
    """Tells each of its readers what to look at again."""

    def __init__(self, folder: Folder, *, watch: bool):
        self._folder = folder
        self._watch = watch and sys.platform == "linux" and _is_local(folder.root)
        self._watcher: _Watcher | None = None
        self._touched: dict[str, set[str]] = {}

    @property
    def is_watching(self) -> bool:
        """Whether surveys after the first can do without a scan."""
        return self._watch

    @contextmanager
    def survey(self, reader: str) -> Iterator[Survey]:
        """What a reader should look at again. One that fails gets the whole folder next time."""
        self._catch_up()
        touched = self._touched.pop(reader, None)
        if touched is not None:
            survey = Survey(None, frozenset(touched))
        else:
            listing = self._folder.scan("", self._watcher.add if self._watcher else None)
            survey = Survey(listing)
            if self._watcher:
                self._watcher.files = len(listing.stamps)
        if self._watcher:
            self._touched[reader] = set()
        try:
            yield survey
        except BaseException:
            self.forget(reader)
            raise

    def forget(self, reader: str) -> None:
        """Make the reader's next survey a scan of the whole folder."""
        self._touched.pop(reader, None)

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()
        self._watcher = None
        self._touched.clear()

    def _catch_up(self) -> None:
        if self._watcher:
            paths = self._watcher.drain()
            if paths is not None:
                for touched in self._touched.values():
                    touched |= paths
                return
            self._watch = not self._watcher.exhausted
            self.close()
        if self._watch:
            try:
                self._watcher = _Watcher(self._folder)
            except OSError:
                self._watch = False


class _Watcher:
    def __init__(self, folder: Folder):
        from inotify_simple import INotify, flags

        self._folder = folder
        self._flags: Any = flags
        self._identity = self._current_identity()
        self._inotify = INotify(nonblocking=True)
        self._started = time.monotonic()
        self._folders: dict[int, str] = {}
        self._mask = (
            flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE
            | flags.MOVED_FROM | flags.MOVED_TO | flags.ONLYDIR | flags.DONT_FOLLOW
        )  # fmt: skip
        self.exhausted = False
        self.files = 0

    def add(self, folder: str) -> None:
        """Watch a folder, or set `exhausted` if the kernel allows no more watches."""
        try:
            self._folders[self._inotify.add_watch(self._folder.root / folder, self._mask)] = folder
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            pass  # its parent's watch reports what becomes of it
        except OSError:
            self.exhausted = True

    def drain(self) -> set[str] | None:
        """The files touched since the last call, or None if only a scan can tell."""
        lifetime = max(_RESCAN_SECONDS, _RESCAN_SECONDS_A_FILE * self.files)
        expired = time.monotonic() - self._started > lifetime
        if expired or self.exhausted or self._identity != self._current_identity():
            return None
        paths: set[str] = set()
        for event in self._inotify.read(timeout=0):
            if event.mask & (self._flags.Q_OVERFLOW | self._flags.IGNORED) or not event.name:
                return None
            if event.name in (".gitignore", ".git") or has_surrogates(event.name):
                return None
            if event.name.startswith("."):
                continue
            path = self._folders[event.wd] + event.name
            if not event.mask & self._flags.ISDIR:
                paths.add(path)
            elif not event.mask & self._flags.CREATE:
                return None
            elif not self._folder.why_excluded(path + "/x"):
                listing = self._folder.scan(path + "/", self.add)
                if listing.skipped:
                    return None
                paths.update(listing.stamps)
        return paths

    def close(self) -> None:
        self._inotify.close()

    def _current_identity(self) -> tuple[int, int]:
        """The process id and the folder's inode, which change with a fork or a swapped folder."""
        try:
            return os.getpid(), os.stat(self._folder.root).st_ino
        except OSError:
            return 0, 0


def _is_local(root: Path) -> bool:
    """Whether every file system under `root` reports all edits, including other machines'."""
    try:
        lines = Path("/proc/self/mounts").read_text(errors="surrogateescape").splitlines()
    except OSError:
        return False
    mounts = {}
    for line in lines:
        _, place, kind = line.split()[:3]
        mounts[Path(re.sub(r"\\(\d{3})", lambda match: chr(int(match[1], 8)), place))] = kind
    above = next((mounts[folder] for folder in (root, *root.parents) if folder in mounts), None)
    below = {kind for place, kind in mounts.items() if place.is_relative_to(root)}
    return {above, *below} <= _LOCAL_FILE_SYSTEMS
