"""libgit2's rename detection, run in memory so that a read can use it too."""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from zlib import crc32

import pygit2
from pygit2.enums import DeltaStatus, DiffFind, FileMode

Sketch = list[int]

_LEAST_PERCENT = 50
# libgit2 compares up to 127 lines exactly. Its own sample of more misses plain matches.
_SKETCH_SIZE = 120


class _Memory(pygit2.OdbBackend):
    """An object store. pygit2 calls these methods by name."""

    def __init__(self) -> None:
        super().__init__()
        self.objects: dict[pygit2.Oid, tuple[int, bytes]] = {}

    def read_cb(self, oid: pygit2.Oid) -> tuple[int, bytes]:
        return self.objects[oid]

    def read_header_cb(self, oid: pygit2.Oid) -> tuple[int, int]:
        kind, data = self.objects[oid]
        return kind, len(data)

    def exists_cb(self, oid: pygit2.Oid) -> bool:
        return oid in self.objects

    def write_cb(self, oid: pygit2.Oid, data: bytes, kind: int) -> None:
        self.objects[oid] = kind, data

    def refresh_cb(self) -> None:
        """Nobody else writes to it."""

    def __iter__(self) -> Iterator[pygit2.Oid]:
        return iter(self.objects)


def sketch(features: Iterable[str]) -> Sketch:
    """A sample of a text's features that similar texts largely share: the lowest hashes."""
    return heapq.nsmallest(_SKETCH_SIZE, {crc32(f.encode(errors="replace")) for f in features})


def similar_pairs(old: Mapping[str, Sketch], new: Mapping[str, Sketch]) -> dict[str, str]:
    """Pair the names that are at least half alike. Its cost is `len(old) * len(new)`."""
    sides = [[name for name in sorted(side) if side[name]] for side in (old, new)]
    if not all(sides):
        return {}
    git, store, memory = pygit2.Repository(), pygit2.Odb(), _Memory()
    store.add_backend(memory, 1)
    git.set_odb(store)

    def tree_of(prefix: str, sketches: list[Sketch]) -> pygit2.Tree:
        builder = git.TreeBuilder()
        for number, hashes in enumerate(sketches):
            lines = b"".join(b"%08x\n" % each for each in hashes)
            builder.insert(f"{prefix}{number}", git.create_blob(lines), FileMode.BLOB)
        return git[builder.write()].peel(pygit2.Tree)

    try:
        before = tree_of("a", [old[name] for name in sides[0]])
        diff = before.diff_to_tree(tree_of("b", [new[name] for name in sides[1]]))
        limits = {"rename_threshold": _LEAST_PERCENT, "rename_limit": len(old) + len(new)}
        diff.find_similar(DiffFind.FIND_RENAMES, **limits)
        return {
            sides[0][int(delta.old_file.path[1:])]: sides[1][int(delta.new_file.path[1:])]
            for delta in diff.deltas
            if delta.status == DeltaStatus.RENAMED
        }
    finally:
        memory.objects.clear()
