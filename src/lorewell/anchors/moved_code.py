"""Finding where a cited piece of code is now."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from lorewell.anchors.cache import Cache
from lorewell.anchors.outline import Outline, outline_of
from lorewell.anchors.project import Project
from lorewell.anchors.refs import BLOCK, Part, Unit

# Smaller code, such as `LIMIT = 3`, often reads the same as other code by chance.
_TOKENS_THAT_PROVE_A_RENAME = 8
_BYTES_PARSED_IN_A_SEARCH = 300_000
_SHARE_OF_LINES_KEPT = 0.5


class Place(NamedTuple):
    """Where code is now. `unit` is None for a block that was edited beyond recognition."""

    path: str
    outline: Outline
    unit: Unit | None


@dataclass
class Follower:
    """Follows the parts that one file had at one commit."""

    _project: Project
    _cache: Cache
    _path: str
    _commit: str

    def find(self, part: Part) -> Place | None:
        """Find a part, as it was or else edited, in its own file or else in another."""
        home = self._path if self._project.read(self._path) is not None else self._successor()
        if home:
            outline = self._outline(home)
            if unit := _in_its_file(part, outline):
                return Place(home, outline, unit)
        edited = []
        is_definition = bool(part.name) and not part.name.startswith(BLOCK)
        for path in self._other_files(part, home):
            outline = self._outline(path)
            if (unit := _unchanged(part, outline)) and self._is_new(unit, path):
                return Place(path, outline, unit)
            namesake = next((each for each in outline.units if each.name == part.name), None)
            if is_definition and namesake and self._is_new(namesake, path):
                edited.append(Place(path, outline, namesake))
        if len(edited) == 1:
            return edited[0]
        if home and part.name.startswith(BLOCK):
            return Place(home, self._outline(home), None)
        return None

    def _outline(self, path: str) -> Outline:
        return outline_of(path, self._project.read(path) or b"", self._cache)

    def _then(self, path: str) -> bytes | None:
        commits = self._project.commits
        return commits.read(self._commit, path) if commits else None

    def _is_new(self, unit: Unit, path: str) -> bool:
        """Whether a unit came to a file after the commit. One that was there is another thing."""
        then = self._then(path)
        units = outline_of(path, then, self._cache).units if then else []
        if unit.is_definition:
            return all(old.name != unit.name for old in units)
        return all(old.fingerprint != unit.fingerprint for old in units)

    def _candidates(self) -> list[str]:
        """Files of the same type or name that were touched since the commit."""
        old = PurePosixPath(self._path)
        touched = map(PurePosixPath, self._project.touched_since(self._commit))
        alike = (str(new) for new in touched if new.suffix == old.suffix or new.stem == old.stem)
        return [path for path in alike if self._project.read(path) is not None]

    def _successor(self) -> str | None:
        """The new file that has most of the missing one's lines, or else alone has its name."""
        new = [path for path in self._candidates() if self._then(path) is None]
        if old := _lines(self._then(self._path)):

            def share(path: str) -> float:
                lines = _lines(self._project.read(path))
                return len(old & lines) / max(len(old), len(lines))

            best = max(new, key=share, default=None)
            if best and share(best) >= _SHARE_OF_LINES_KEPT:
                return best
        name = PurePosixPath(self._path).name
        namesakes = [path for path in new if PurePosixPath(path).name == name]
        is_known_to_be_new = bool(self._commit and self._project.commits)
        return namesakes[0] if len(namesakes) == 1 and is_known_to_be_new else None

    def _other_files(self, part: Part, home: str | None) -> Iterator[str]:
        """The likeliest files first, and as many as can be parsed quickly."""
        name = re.escape(part.name.rpartition(".")[2].encode())
        mention = re.compile(rb"\b%s\b" % name)
        heading = re.compile(
            rb"(?m)^[ \t]*(?!import|from|return)(?:\w+ ){1,4}%s\b|^%s\b" % (name, name)
        )
        file_name = PurePosixPath(self._path).name

        def unlikeliness(path: str) -> tuple[bool, bool, bool, bool, int]:
            data = self._project.read(path) or b""
            is_named = bool(part.name) and name in data and bool(mention.search(data))
            is_defined = is_named and bool(heading.search(data))
            is_namesake = PurePosixPath(path).name == file_name
            is_old = self._then(path) is not None
            return not is_defined, not is_namesake, is_old, not is_named, len(data)

        room = _BYTES_PARSED_IN_A_SEARCH
        for path in sorted(set(self._candidates()) - {home}, key=lambda p: (unlikeliness(p), p)):
            if room <= 0:
                return
            room -= max(len(self._project.read(path) or b""), 2000)
            yield path


def _in_its_file(part: Part, outline: Outline) -> Unit | None:
    named = [unit for unit in outline.units if unit.name == part.name]
    same = [unit for unit in named if unit.fingerprint == part.fingerprint]
    if part.name.startswith(BLOCK) and len(named) > 1:
        named = []  # many blocks open alike
    return next(iter(same or named), None) or _unchanged(part, outline)


def _unchanged(part: Part, outline: Outline) -> Unit | None:
    """The unit with the same code, if that can't be a coincidence."""
    units = outline.units[1:] if part.name else outline.units[:1]
    same = [unit for unit in units if unit.fingerprint == part.fingerprint]
    for unit in same:
        if unit.name == part.name and (unit.is_definition or unit.size > 2):
            return unit
    if len(same) != 1 or part.has_twin or not same[0].is_definition:
        return None
    keeps_name = same[0].name.rpartition(".")[2] == part.name.rpartition(".")[2]
    return same[0] if keeps_name or same[0].size >= _TOKENS_THAT_PROVE_A_RENAME else None


def _lines(data: bytes | None) -> set[bytes]:
    return {line.strip() for line in (data or b"").splitlines()} - {b""}
