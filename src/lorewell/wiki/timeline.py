"""A base's history as users see it: ops, and what they changed."""

import sys
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from lorewell import clock
from lorewell.errors import InvalidInput
from lorewell.notes.diffs import unified_hunks
from lorewell.notes.encoding import clean, decode, split_lines
from lorewell.store import ids
from lorewell.store.history import Commit, History, op_not_found
from lorewell.wiki.undo_scope import UndoScope
from lorewell.wiki.wiki import Wiki


@dataclass(frozen=True)
class Op:
    op: str
    operation: str
    author: str
    run: str | None
    time: str
    subject: str
    reason: str | None
    undoes: list[str]


@dataclass(frozen=True)
class FileDiff:
    id: str
    status: Literal["added", "changed", "deleted", "moved"]
    patch: str


@dataclass(frozen=True)
class Diff:
    """What `ops`, oldest first, changed. For a whole run, `undo` has its other bases too."""

    ops: list[str]
    files: list[FileDiff]
    undo: UndoScope | None = None

    @property
    def patch(self) -> str:
        """All the files' patches as one."""
        return "".join(file.patch for file in self.files)


def history(
    wiki: Wiki, note_id: str | None, run: str | None, limit: int | None, offset: int
) -> list[Op]:
    """The ops of a base, or those of one note or run, newest first."""
    if (limit is not None and limit < 1) or offset < 0:
        raise InvalidInput("The limit or the offset is too small.", "Ask for at least one op.")
    past = wiki.store.history
    commits = past.every()
    if note_id is not None:
        commits = (commit for commit, _ in past.commits_of(_path(wiki, note_id)))
    chosen = (commit for commit in commits if run in (None, commit.intent.run))
    end = min(offset + limit, sys.maxsize) if limit else None
    ops = list(map(describe, islice(chosen, min(offset, sys.maxsize), end)))
    if not ops and note_id is not None and run is None and not offset:
        wiki.locate(note_id)  # a page that never existed is an error, not an empty history
    return ops


def diff(wiki: Wiki, name: str | None, note_id: str | None, since: str | None) -> Diff:
    """What an op or run changed; by default the last op. With `since`, all changes after that."""
    past = wiki.store.history
    if name and not note_id and not past.find_op(name) and not past.find_run(name):
        if not any(past.commits_of(_path(wiki, name))):
            raise op_not_found(name)
        name, note_id = None, name
    if name and since:
        raise InvalidInput("Both an op and `since` were given.", "Give one of them.")
    path = None if note_id is None else _path(wiki, note_id)
    paths = {commit.op: then for commit, then in past.commits_of(path)} if path else None
    if since:
        commits = past.since(past.as_of(since).op)
    elif name:
        commits = [op] if (op := past.find_op(name)) else past.find_run(name)
        if not commits:
            raise op_not_found(name)
    else:
        commits = list(islice((c for c in past.commits() if paths is None or c.op in paths), 1))
    commits = [commit for commit in reversed(commits) if paths is None or commit.op in paths]
    files = [f for c in commits for f in file_diffs(wiki, past, c, paths[c.op] if paths else None)]
    return Diff([commit.op for commit in commits], files)


def _path(wiki: Wiki, note_id: str) -> str:
    return ids.find_file(wiki.folder, note_id) or wiki.path_in_history(note_id)


def describe(commit: Commit) -> Op:
    """An op as users see it."""
    intent = commit.intent
    when = clock.timestamp(commit.time)
    details = (intent.subject, intent.reason, list(intent.undoes))
    return Op(commit.op, intent.operation, commit.author, intent.run, when, *details)


def file_diffs(wiki: Wiki, past: History, commit: Commit, only: str | None) -> list[FileDiff]:
    """The patch of each file that an op changed, or of the path `only`."""
    changes = {change.path: change for change in past.changes(commit)}
    came_from = {new: old for old, new in commit.intent.moves.items() if old in changes}
    diffs, left = [], set(came_from.values())
    for path, change in changes.items():
        if (only and path != only) or (path in left and not change.new and not only):
            continue
        source = came_from.get(path, path)
        # A name that a page has left may be another's, and one that it took may have been.
        old = None if path in left and source == path and change.new else changes[source].old
        names = (f"a/{source}" if old else "/dev/null", f"b/{path}" if change.new else "/dev/null")
        patch = patch_between(past.content(old) or b"", past.content(change.new) or b"", *names)
        note_id = wiki.layout.name_of(path)
        if source != path and change.old and path not in left:
            lost = patch_between(past.content(change.old) or b"", b"", f"a/{path}", "/dev/null")
            diffs.append(FileDiff(note_id, "deleted", lost))
        if source != path:
            diffs.append(FileDiff(note_id, "moved", patch))
        elif old and change.new:
            diffs.append(FileDiff(note_id, "changed", patch))
        else:
            diffs.append(FileDiff(note_id, "deleted" if old else "added", patch))
    return diffs


def patch_between(old: bytes, new: bytes, old_name: str, new_name: str) -> str:
    """A unified diff of two versions of a file."""
    header = f"--- {old_name}\n+++ {new_name}\n"
    before, after = (clean(decode(data)[0]) for data in (old, new))
    if "\0" in before or "\0" in after:
        return f"{header}(binary file)\n"
    return header + unified_hunks(split_lines(before), split_lines(after))
