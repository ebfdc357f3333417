"""Which of a transcript's records stand, once its host has rewritten, rewound or branched it."""

from typing import Generic, TypeVar

from lorewell.sources.host_records import is_gemini_message
from lorewell.sources.json_records import Record

T = TypeVar("T")


class Thread(Generic[T]):
    """The steps of a transcript's records, as its later records leave them."""

    def __init__(self) -> None:
        self._steps: dict[str | int, list[T]] = {}
        self._parents: dict[str | int, str] = {}
        self._newest: list[str] = []  # Gemini CLI's new messages since its last other record
        self._count = 0

    def add(self, record: Record, steps: list[T]) -> None:
        """Take the next record with its steps. It replaces an earlier one with its id."""
        self._count += 1
        is_geminis = is_gemini_message(record)
        has_id = is_geminis or "parentId" in record
        name = record.get("uuid") or (record.get("id") if has_id else None)
        if "$rewindTo" in record:
            self._rewind(str(record["$rewindTo"]))
        elif "$patch" in record:
            # Compression writes its summary, and again the turns that it keeps, just before this.
            # What the patch removes was said all the same.
            for copy in self._newest:
                del self._steps[copy]
        if is_geminis and isinstance(name, str) and name not in self._steps:
            self._newest.append(name)
        else:
            self._newest = []
        if not isinstance(name, str):
            if steps:
                self._steps[self._count] = steps
            return
        self._steps[name] = steps
        if "parentId" in record:
            self._parents[name] = str(record["parentId"])

    def steps(self) -> list[T]:
        """The steps that stand, in order."""
        names = [name for name in self._steps if name not in self._parents] + self._branch()
        return [step for name in names for step in self._steps.get(name, ())]

    def _branch(self) -> list[str | int]:
        """The last entry's ancestors. pi's entries form a tree, and only those happened."""
        parents, branch = dict(self._parents), []
        name = next(reversed(parents), "")
        while name in parents:
            branch.append(name)
            name = parents.pop(name)
        return branch[::-1]

    def _rewind(self, name: str) -> None:
        """Drop that message and all since. If it isn't here, it came before them all."""
        while self._steps and self._steps.popitem()[0] != name:
            pass
