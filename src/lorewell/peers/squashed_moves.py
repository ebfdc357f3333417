"""The moves inside a commit that squashes many ops, told by where each page's lines went.

Such a commit may move a page, edit it and give its name to another, which is more than a comparison
of deleted files with new ones can see.
"""

import re
from collections import Counter
from collections.abc import Mapping

from lorewell.notes.encoding import clean
from lorewell.notes.note import Note
from lorewell.notes.suffixes import is_markdown
from lorewell.store.history import Commit
from lorewell.store.repository import Repository

# Links follow other pages' moves, and a heading follows a page's name.
_UNSTABLE = re.compile(r"\[\[[^\[\]\n]*\]\]|\]\([^()\n]*\)|^#.*", re.MULTILINE)


def is_squash(repository: Repository, commit: Commit) -> bool:
    """Whether git made a commit of several of our ops, or perhaps did: it names none."""
    if commit.merged or repository.is_own_making(commit.op):
        return False
    return repository.commit(commit.op).raw_message.count(b"\nLorewell-Operation: ") != 1


def moves_of(repository: Repository, commit: Commit) -> dict[str, str]:
    """A commit's moves: those on record, corrected by its pages' lines if it is a squash."""
    recorded = dict(commit.intent.moves)
    if not is_squash(repository, commit):
        return recorded
    return overruled(recorded, places_by_lines(repository, commit.parent, commit.op))


def overruled(recorded: dict[str, str], places: dict[str, str]) -> dict[str, str]:
    """The moves that `places` shows, and those on record that it doesn't contradict."""
    taken = set(places.values())
    others = {old: new for old, new in recorded.items() if old not in places and new not in taken}
    return others | {old: new for old, new in places.items() if old != new}


def places_by_lines(repository: Repository, before: str | None, after: str) -> dict[str, str]:
    """Where each changed page is: in place if any line stayed, or else where most of them went."""
    changes = repository.changes(before, after)
    was = _homes(repository, {change.path: change.old for change in changes})
    now = _homes(repository, {change.path: change.new for change in changes})
    sizes = Counter(was.values())
    votes = Counter((path, now[line]) for line, path in was.items() if line in now)
    places = {old: new for old, new in votes if old == new}
    taken = set(places)
    for (old, new), count in sorted(votes.items(), key=lambda vote: (-vote[1], vote[0])):
        if old not in places and new not in taken and 2 * count >= sizes[old]:
            places[old] = new
            taken.add(new)
    return places


def pairs_by_lines(
    repository: Repository,
    base: str,
    ours: Mapping[str, str | None],
    theirs: Mapping[str, str | None],
) -> dict[str, str]:
    """Pair two sides' pages that share their title and a line that `base` doesn't have."""
    first, second = _homes(repository, ours), _homes(repository, theirs)
    shared = first.keys() & second.keys()
    if shared:
        for change in repository.changes(None, base):
            shared -= _homes(repository, {change.path: change.new}).keys()
    pairs: dict[str, str] = {}
    for path, other in sorted((first[line], second[line]) for line in shared):
        titles = {_title(repository, ours[path]), _title(repository, theirs[other])}
        is_free = path not in pairs and other not in pairs.values()
        if is_free and len(titles) == 1 and all(titles):
            pairs[path] = other
    return pairs


def lasting_text(line: str) -> str:
    """What a move leaves unchanged of a line, or nothing if that has no word."""
    text = _UNSTABLE.sub("", clean(line)).strip()
    return text if any(map(str.isalnum, text)) else ""


def _title(repository: Repository, blob: str | None) -> str:
    return Note.from_bytes(repository.read_blob(blob)).title("") if blob else ""


def _homes(repository: Repository, files: Mapping[str, str | None]) -> dict[str, str]:
    """Each line of text that only one of the markdown files has, with that file."""
    homes: dict[str, str | None] = {}
    for path, blob in files.items():
        is_page = is_markdown(path)
        body = Note.from_bytes(repository.read_blob(blob)).body if blob and is_page else ""
        for line in set(filter(None, map(lasting_text, body.split("\n")))):
            homes[line] = None if line in homes else path
    return {line: path for line, path in homes.items() if path}
