"""The part of an op that moves folders, and files whose bytes history doesn't hold.

Each file is first parked beside its target under a hidden name, so two may swap names or differ
only in case. Its marker goes once it is parked, and every step can be repeated after a crash.
"""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lorewell.notes.names import fold
from lorewell.store import files


@dataclass(frozen=True)
class Renaming:
    _root: Path
    _op: str
    _files: Mapping[str, str]
    _folders: Mapping[str, str]

    def stage(self, new_folders: list[str]) -> None:
        """Write the markers, and give the new folders the permissions of the old."""
        for _, _, marker, _ in self._steps():
            files.write_new(marker, b"", durable=False)
        made = set(new_folders)
        for old, new in self._folders.items():
            if new in made:
                with suppress(OSError):  # some file systems have none
                    shutil.copymode(self._root / old, self._root / new)

    def abandon(self) -> None:
        """Remove the markers of an op that wasn't committed."""
        for _, _, marker, _ in self._steps():
            with suppress(FileNotFoundError, NotADirectoryError):
                marker.unlink()

    def park(self) -> None:
        """Take each file from its old name."""
        for source, _, marker, parked in self._steps():
            if marker.exists():
                if os.path.isfile(source) and not parked.exists():
                    shutil.move(source, parked)
                marker.unlink()

    def land(self) -> None:
        """Give each parked file its new name, or its old one if somebody has just taken that."""
        for source, target, _, parked in self._steps():
            if parked.exists():
                files.replace(parked, source if os.path.lexists(target) else target)

    def leave_folders(self) -> None:
        """Remove the old folders that are empty, or respell them where case is folded."""
        in_use = set(self._folders.values())
        for old, new in sorted(self._folders.items(), reverse=True):
            with suppress(OSError):
                if fold(old) == fold(new) and os.path.samefile(self._root / old, self._root / new):
                    os.rename(self._root / old, self._root / new)
                elif old not in in_use:
                    (self._root / old).rmdir()

    def _steps(self) -> Iterator[tuple[Path, Path, Path, Path]]:
        """Each file's source, target, marker and parking place."""
        for position, (old, new) in enumerate(self._files.items()):
            target, name = self._root / new, f".lorewell-{self._op[:16]}-r{position}"
            hidden = (target.with_name(f"{name}.tmp"), target.with_name(f"{name}.parked"))
            yield self._root / old, target, *hidden
