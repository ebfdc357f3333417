"""Recognising the files that were renamed outside Lorewell, with or without an edit."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from itertools import pairwise
from posixpath import basename

from lorewell.errors import LorewellError
from lorewell.notes.note import Note
from lorewell.notes.suffixes import is_markdown
from lorewell.store.files import blob_hash
from lorewell.store.folder import Folder
from lorewell.store.layout import Layout
from lorewell.store.ops import FileChange
from lorewell.store.repository import Repository
from lorewell.store.similarity import Sketch, similar_pairs, sketch

Moves = dict[str, str]

# libgit2 compares each file with each other, so more than this many go in batches of likely pairs.
_MOST_AT_ONCE = 300
_BATCH = 20
_MOST_CHARACTERS = 50_000
# Scripts from Thai on may have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[^\W\u0e00-\U0010ffff]+|\w")
_EMPTY = blob_hash(b"")


def find_renames(
    changes: Iterable[FileChange], read: Callable[[str], bytes], layout: Layout | None = None
) -> Moves:
    """The renames among changes. `read` gives a blob's bytes. With no layout, markdown counts."""

    def is_note(path: str) -> bool:
        return bool(layout.kind_of(path)) if layout else is_markdown(path)

    fixed = (*layout.support_files, *layout.views) if layout else ()
    changed = {change.path: change for change in changes if change.path not in fixed}
    was = {path: change.old for path, change in changed.items() if change.old}
    now = {path: change.new for path, change in changed.items() if change.new}
    phrases = cache(lambda blob: _phrases(read(blob)))

    def is_replaced(path: str) -> bool:
        """Whether the file at a path came, went or is another now, and wasn't just edited."""
        if path not in was or path not in now:
            return True
        versions = ({path: phrases(was[path])}, {path: phrases(now[path])})
        return is_note(path) and not similar_pairs(*versions)

    moves = _unchanged(was, now, is_replaced)
    arrived = set(moves.values())
    gone = [path for path in was if path not in now and path not in moves and is_note(path)]
    new = [path for path in now if path not in was and path not in arrived and is_note(path)]
    if gone and new:
        moves |= _edited({p: phrases(was[p]) for p in gone}, {p: phrases(now[p]) for p in new})
    return {old: moves[old] for old in sorted(moves) if is_note(old) == is_note(moves[old])}


def renames_since(repository: Repository, folder: Folder) -> Moves:
    """The renames made on disk since the last op."""
    recorded = {each.path: each.new or "" for each in repository.changes(None, repository.head)}
    present = set(filter(folder.layout.is_versioned, folder.scan().stamps))
    missing = (path for path in recorded.keys() - present if not folder.why_excluded(path))
    gone = {path: recorded[path] for path in missing}
    return unrecorded_renames(repository, folder, gone, present - recorded.keys())


def unrecorded_renames(
    repository: Repository, folder: Folder, gone: Mapping[str, str], new: Collection[str]
) -> Moves:
    """The renames from recorded files, given with their blobs, to files on disk."""
    if not gone:
        return {}
    changes = [FileChange(path, blob, None) for path, blob in gone.items()]
    on_disk: dict[str, str] = {}
    for path in new:
        blob = blob_hash(folder.load_or_empty(path))
        on_disk[blob] = path
        changes.append(FileChange(path, None, blob))

    def read(blob: str) -> bytes:
        return (
            folder.load_or_empty(on_disk[blob]) if blob in on_disk else repository.read_blob(blob)
        )

    return find_renames(changes, read, folder.layout)


def _unchanged(
    was: Mapping[str, str], now: Mapping[str, str], is_replaced: Callable[[str], bool]
) -> Moves:
    """Pair the files with equal bytes. Among several, those with one name belong together."""
    groups: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, blobs in enumerate((was, now)):
        for path, blob in blobs.items():
            groups[blob][side].append(path)
    moves: Moves = {}
    for blob, (olds, news) in groups.items():
        if not (olds and news):
            continue
        olds, news = (sorted(filter(is_replaced, paths)) for paths in (olds, news))
        by_name = defaultdict(list)
        for path in reversed(news):
            by_name[basename(path)].append(path)
        paired = {old: by_name[name].pop() for old in olds if by_name[name := basename(old)]}
        left, came = {*olds} - {*paired}, {*news} - {*paired.values()}
        if len(left) == len(came) == 1 and blob != _EMPTY:
            paired[left.pop()] = came.pop()
        moves |= paired
    return moves


def _edited(gone: dict[str, Sketch], new: dict[str, Sketch]) -> Moves:
    moves: Moves = {}

    def match(olds: Iterable[str], news: Iterable[str]) -> None:
        left = {path: gone[path] for path in olds if path in gone}
        right = {path: new[path] for path in news if path in new}
        for old, found in similar_pairs(left, right).items():
            moves[old] = found
            del gone[old], new[found]

    def is_few() -> bool:
        return len(gone) * len(new) <= _MOST_AT_ONCE**2

    # Notes from one template are all alike, so a name that only two share comes first, as in git.
    for old, found in _pairs_by(gone, new, lambda path, _: [basename(path)]):
        match([old], [found])
    if not is_few():
        likely = _pairs_by(gone, new, lambda _, phrases: phrases)
        for start in range(0, len(likely), _BATCH):
            match(*zip(*likely[start : start + _BATCH], strict=True))
    if is_few():
        match(list(gone), list(new))
    return moves


def _pairs_by(
    gone: Mapping[str, Sketch],
    new: Mapping[str, Sketch],
    keys_of: Callable[[str, Sketch], Iterable[object]],
) -> list[tuple[str, str]]:
    """Each old file, with the new one that shares the most keys that no third file has."""
    sole: list[dict[object, str | None]] = [{}, {}]
    for holders, side in zip(sole, (gone, new), strict=True):
        for path, phrases in side.items():
            for key in keys_of(path, phrases):
                holders[key] = None if key in holders else path
    votes: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for key, old in sole[0].items():
        if old and (found := sole[1].get(key)):
            votes[old][found] += 1
    return [(old, max(sorted(votes[old]), key=votes[old].__getitem__)) for old in sorted(votes)]


def _phrases(data: bytes) -> Sketch:
    """The pairs of words in a note's body.

    By lines, one changed word would hide a paragraph, and headers make all short notes alike.
    """
    try:
        body = Note.from_bytes(data).body
    except LorewellError:
        return []
    words = _WORD.findall(body[:_MOST_CHARACTERS].casefold())
    return sketch(map(" ".join, pairwise(words)) if words[1:] else words)
