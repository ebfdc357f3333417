"""What an erasure removes."""

from dataclasses import dataclass, field
from pathlib import Path

from lorewell.erasure.graph import Version
from lorewell.erasure.phrases import new_marker
from lorewell.store import files


@dataclass
class Target:
    """The texts to replace, with their `markers`, and the versions of files that are `removed`.

    `name` stands for the erasure in history, and tells nothing of it.
    """

    markers: dict[str, str] = field(default_factory=dict)
    removed: set[Version] = field(default_factory=set)
    name: str = field(default_factory=new_marker)

    def add_text(self, text: str) -> None:
        """Give a text a marker: the erasure's name for the first, and a new one for the others."""
        self.markers.setdefault(text, self.name if self.name and not self.markers else new_marker())

    def save(self, file: Path) -> None:
        record = {"markers": self.markers, "removed": sorted(self.removed), "name": self.name}
        file.parent.mkdir(mode=0o700, exist_ok=True)
        files.write_json(file, record)

    @classmethod
    def load(cls, file: Path) -> "Target | None":
        """The target that a file has saved, or None if there is none."""
        if record := files.read_json(file, {}):
            removed = {Version(*version) for version in record["removed"]}
            return cls(record["markers"], removed, record["name"])
        return None
