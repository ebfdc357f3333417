"""The units of a file that a ref can cite."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from lorewell.anchors.cache import Cache
from lorewell.anchors.refs import CodeRef, Part, Unit
from lorewell.store.files import blob_hash

_PARSED_BYTES = 500_000
_MOST_PARTS = 12


@dataclass(frozen=True)
class Outline:
    """A file's units: first the whole file, and each definition before those inside it."""

    units: list[Unit]
    lines: list[str]  # none, for a file that is binary or too large to parse

    def cited_by(self, ref: CodeRef) -> list[Unit]:
        """The units that a ref cites: none, if the file has no such name or line."""
        if not self.lines or not (ref.name or ref.lines):
            return self.units[:1]
        units = self._around(*ref.lines) if ref.lines else self._named(ref.name)
        return units if len(units) <= _MOST_PARTS else self.units[:1]

    def part_for(self, unit: Unit) -> Part:
        """What an anchor records of a unit."""
        alike = (other for other in self.units[1:] if other.fingerprint == unit.fingerprint)
        has_twin = unit.is_definition and any(other.name != unit.name for other in alike)
        return Part(unit.name, unit.fingerprint, has_twin)

    def text_of(self, unit: Unit) -> str:
        return "\n".join(self.lines[unit.first - 1 : unit.last])

    def _named(self, name: str) -> list[Unit]:
        """Every definition of a name, such as its overloads; or else where it is first used."""
        exact = [unit for unit in self.units if unit.name == name]
        if found := exact or [unit for unit in self.units if unit.name.endswith(f".{name}")]:
            return found
        word = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")
        uses = (number for number, line in enumerate(self.lines, 1) if word.search(line))
        return next(([unit] for unit in map(self._innermost, uses) if unit), [])

    def _around(self, first: int, last: int) -> list[Unit]:
        if not 1 <= first <= len(self.lines):
            return []
        numbers = range(first, min(last, len(self.lines)) + 1)
        written = [number for number in numbers if self.lines[number - 1].strip()]
        found = dict.fromkeys(filter(None, map(self._innermost, written or numbers)))
        outermost: list[Unit] = []
        for unit in sorted(found, key=lambda unit: (unit.first, -unit.last)):
            if not outermost or unit.last > outermost[-1].last:
                outermost.append(unit)
        # A comment at the top level speaks of what follows it.
        following = [unit for unit in self.units[1:] if unit.first > last]
        return outermost or following[:1] or self.units[:1]

    def _innermost(self, line: int) -> Unit | None:
        """The smallest unit around a line. Of several on the same lines, the outer one."""
        around = (unit for unit in self.units[1:] if unit.first <= line <= unit.last)
        return min(around, key=lambda unit: unit.last - unit.first, default=None)


def file_hash(data: bytes) -> str:
    """The start of git's hash of a file."""
    return blob_hash(data)[:12]


def outline_of(path: str, data: bytes, cache: Cache) -> Outline:
    """Parse a file into units. That is slow, so they are cached by its name and content."""
    if len(data) > _PARSED_BYTES or b"\0" in data:
        return Outline([Unit("", 1, 1, file_hash(data), len(data))], [])
    name = PurePosixPath(path).name
    text = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").removesuffix("\n")

    def parse() -> list[Unit]:
        from lorewell.anchors.unit_parser import parse_units

        return parse_units(name, f"{text}\n")

    rows = cache.get(f"units {name} {blob_hash(data)}", parse)
    return Outline([Unit(*row) for row in rows], text.split("\n"))
