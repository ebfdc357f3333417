"""Old lines that the common ancestor lacks, and that both sides of a merge brought back.

Ann rewrites a page while Bob and Cat append to it. Each of their merges may keep an old line, and
to the next merge that looks like two equal appends.
"""

from collections import Counter
from collections.abc import Sequence

from lorewell.notes.encoding import split_lines
from lorewell.notes.note import Note
from lorewell.notes.suffixes import is_markdown
from lorewell.peers.squashed_moves import lasting_text
from lorewell.store.history import History
from lorewell.store.repository import Repository


def without_repeats(
    repository: Repository, base: str, tips: Sequence[str], sides: Sequence[bytes], merged: bytes
) -> bytes:
    """Drop the second copy of each line that the merge doubled, unless an op wrote it anew."""
    main, peer = map(_count, sides)
    surplus = _count(merged) - (main | peer)
    commits = (commit for tip in tips for commit in History(repository).every(tip, since=base))
    while surplus and (commit := next(commits, None)):
        if not commit.merged:
            written = _written(repository, commit.parent, commit.op)
            surplus = Counter({line: n for line, n in surplus.items() if line not in written})
    if not surplus:
        return merged
    note, kept = Note.from_bytes(merged), []
    for line in reversed(split_lines(note.text[note.body_start :])):
        surplus[lasting_text(line)] -= 1
        if surplus[lasting_text(line)] < 0:
            kept.append(line)
    return note.form.encode_or_widen(note.text[: note.body_start] + "".join(reversed(kept)))


def _written(repository: Repository, before: str | None, after: str) -> Counter[str]:
    """The lines that a commit added to any page. A move adds none."""
    gained: Counter[str] = Counter()
    for change in repository.changes(before, after):
        if is_markdown(change.path):
            gained.update(_count(repository.read_blob(change.new) if change.new else b""))
            gained.subtract(_count(repository.read_blob(change.old) if change.old else b""))
    return +gained


def _count(data: bytes) -> Counter[str]:
    return Counter(filter(None, map(lasting_text, split_lines(Note.from_bytes(data).body))))
