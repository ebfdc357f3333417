"""Turning the user's `git pull` into a signed merge.

A pull leaves an unsigned merge, which no librarian takes. With `--rebase` it leaves unsigned copies
of ops that the remote may already have. The files stay exactly as git left them.
"""

import os
import re
from collections import Counter
from dataclasses import dataclass
from itertools import dropwhile, takewhile

from lorewell.store.identity import Identity
from lorewell.store.ops import Intent, Person
from lorewell.store.repository import Repository

_LOG_BYTES = 64 * 1024
_ENTRY = re.compile(r"^([0-9a-f]{40}) ([0-9a-f]{40}) [^\t\n]*\t?(.*)$", re.MULTILINE)
_ONTO = re.compile(r"finish.* onto ([0-9a-f]{40})$")
_BY_GIT = ("pull", "rebase", "merge ", "commit")
_PLAIN_STEP = re.compile(r"\((pick|continue|finish)\)")


@dataclass(frozen=True)
class _Entry:
    """A line of git's log of how a branch has moved."""

    old: str
    new: str
    message: str


def adopt_pull(
    repository: Repository, branch: str, identity: Identity, person: Person | None
) -> None:
    """Put a merge of our own in the place of a pull that git has just made, if any."""
    head = repository.head
    by_git = list(takewhile(lambda e: e.message.startswith(_BY_GIT), _log(repository, branch)))
    if not head or not by_git or by_git[0].new != head:
        return
    from_pull = dropwhile(lambda entry: entry.message.startswith("commit:"), by_git)
    pulls = list(takewhile(lambda entry: _pulled(repository, entry), from_pull))
    if not pulls:
        return
    before, result, pulled = pulls[-1].old, pulls[0].new, _pulled(repository, pulls[0])
    if result != pulled and _is_on_remote(repository, result):
        return
    if not repository.contains(result, before) and _was_edited(repository, before, result):
        return  # what the user took out, perhaps a secret, must stay out
    blobs = {change.path: change.new for change in repository.changes(before, result)}
    merged = None if repository.contains(before, pulled or "") else pulled
    op = before
    if blobs or merged:
        intent = Intent("commit", "git pull")
        op = repository.write_commit(before, blobs, intent, identity, person, merged)
    for later in reversed(list(repository.walk(head, result))):
        own = repository.commit(later)
        made = repository.git.create_commit(
            None, own.author, own.committer, own.raw_message, own.tree_id, [op]
        )
        op = str(made)
    repository.advance(branch, head, op)


def _pulled(repository: Repository, entry: _Entry) -> str | None:
    """The remote's commit that this step merged in, or rebased onto."""
    if not repository.has(entry.new) or not repository.has(entry.old):
        return None
    parents = [str(parent) for parent in repository.commit(entry.new).parent_ids]
    if onto := _ONTO.search(entry.message):
        is_forward = repository.contains(entry.new, entry.old)
        pulled = None if is_forward else onto[1]
    else:
        is_merge = len(parents) == 2 and parents[0] == entry.old
        pulled = parents[1] if is_merge and not _is_on_remote(repository, entry.new) else None
    return pulled if pulled and _is_on_remote(repository, pulled) else None


def _was_edited(repository: Repository, before: str, result: str) -> bool:
    """Whether a rebase did more than replay: it changed a commit, or dropped an unpushed one."""
    log = _log(repository, "HEAD")
    recent = list(dropwhile(lambda entry: "(finish)" not in entry.message, log))
    steps = list(takewhile(lambda entry: "(start)" not in entry.message, recent))
    if len(steps) == len(recent) or not all(_PLAIN_STEP.search(e.message) for e in steps):
        return not any(entry.message.startswith("pull") for entry in steps[:1])
    if recent[len(steps)].message.startswith("pull"):
        return False

    def stamps(ops: list[str]) -> Counter[tuple[int, bytes]]:
        commits = [commit for commit in map(repository.commit, ops) if len(commit.parent_ids) < 2]
        return Counter((commit.author.time, commit.raw_message) for commit in commits)

    unpushed = takewhile(
        lambda op: not _is_on_remote(repository, op), repository.walk(before, result)
    )
    return bool(stamps(list(unpushed)) - stamps(list(repository.walk(result, before))))


def _is_on_remote(repository: Repository, op: str) -> bool:
    names = (name for name in repository.git.references if name.startswith("refs/remotes/"))
    tips = (repository.git.references[name].target for name in names)
    return any(repository.contains(str(tip), op) for tip in tips if not isinstance(tip, str))


def _log(repository: Repository, reference: str) -> list[_Entry]:
    """A reference's latest moves, newest first. libgit2 would read the whole log at each write."""
    try:
        with open(repository.git_dir / "logs" / reference, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _LOG_BYTES))
            text = file.read().decode(errors="replace")
    except FileNotFoundError:
        return []
    return [_Entry(*found) for found in reversed(_ENTRY.findall(text))]
