"""What a job has already dealt with in a base, so that unchanged material costs no call."""

from typing import Any

from lorewell.store import files
from lorewell.store.homes import folder_key
from lorewell.wiki.wiki import Wiki


class Seen:
    """One job's marks in one base. A mark lapses when the op that it was made with is undone."""

    def __init__(self, wiki: Wiki, job: str):
        self._wiki = wiki
        self._file = wiki.store.homes.data / "seen" / folder_key(wiki.store.root) / f"{job}.json"

    def marks(self) -> dict[str, Any]:
        """The marks that have not lapsed."""
        marks = files.read_json(self._file, {})
        history = self._wiki.store.history
        undone = history.undone() if any(op for _, op in marks.values()) else {}
        return {
            key: value
            for key, (value, op) in marks.items()
            if op is None or (op not in undone and history.has(op))
        }

    def add(self, marks: dict[str, Any], op: str | None) -> None:
        """Save marks, with the op that they depend on, if any."""
        if marks:
            with files.locked(self._file.with_suffix(".lock")):
                new = {key: [value, op] for key, value in marks.items()}
                files.write_json(self._file, files.read_json(self._file, {}) | new)
