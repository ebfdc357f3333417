"""Old lines that the common ancestor lacks, and that both sides of a merge brought back.

Ann rewrites a page while Bob and Cat append to it. Each of their merges may keep an old line, and
to the next merge that looks like two equal appends.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from lorewell.facts.clashes import Clash
from lorewell.notes.encoding import clean, split_lines
from lorewell.notes.note import Note
from lorewell.notes.suffixes import is_markdown
from lorewell.peers.squashed_moves import lasting_text, moves_of
from lorewell.store.history import Commit, History
from lorewell.store.repository import Repository


def returned_twice(
    repository: Repository, base: str, tips: Sequence[str], sides: Sequence[bytes], merged: bytes
) -> Counter[str]:
    """How often the merge repeats each line, links aside, that no op since `base` has written."""
    main, peer = map(_count, sides)
    surplus = _count(merged) - (main | peer)
    commits = (commit for tip in tips for commit in History(repository).every(tip, since=base))
    while surplus and (commit := next(commits, None)):
        if not commit.merged:
            for line in _written(repository, commit):
                del surplus[line]
    return surplus


def without_repeats(
    path: str, merged: bytes, main: bytes, surplus: Counter[str]
) -> tuple[bytes, list[Clash]]:
    """Drop the repeats that main doesn't have. One with other links is kept in a clash."""
    note, kept, clashes = Note.from_bytes(merged), [], []
    lines = split_lines(note.text[note.body_start :])
    mains = [line.strip() for line in split_lines(Note.from_bytes(main).body)]
    spare = Counter(clean(line).strip() for line in lines) - Counter(mains)
    for line in reversed(lines):
        text, lasting = clean(line).strip(), lasting_text(line)
        if not (surplus[lasting] and spare[text]):
            kept.append(line)
            continue
        surplus[lasting] -= 1
        spare[text] -= 1
        if text not in mains:
            twin = next((each for each in mains if lasting_text(each) == lasting), "")
            clashes.append(Clash(path, "text", twin, text, kept=twin))
    text = note.text[: note.body_start] + "".join(reversed(kept))
    return note.form.encode_or_widen(text), clashes


def _written(repository: Repository, commit: Commit) -> Iterator[str]:
    """The lines that a commit added to a page, even from another. A page's move adds none."""
    came_from = {new: old for old, new in moves_of(repository, commit).items()}
    for change in repository.changes(commit.parent, commit.op):
        if change.new and is_markdown(change.path):
            old = repository.blob_at(commit.parent, came_from.get(change.path, change.path))
            before = _count(repository.read_blob(old)) if old else Counter()
            yield from _count(repository.read_blob(change.new)) - before


def _count(data: bytes) -> Counter[str]:
    return Counter(filter(None, map(lasting_text, split_lines(Note.from_bytes(data).body))))
