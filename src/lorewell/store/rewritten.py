"""Commits that an erasure has rewritten. Their headers say what they were, and who had signed."""

import re
from dataclasses import dataclass

import pygit2
from pygit2.enums import ObjectType

from lorewell.store.identity import Identity
from lorewell.store.repository import Repository

_ORIGIN = re.compile(rb"^lorewell-was ([0-9a-f]{40}) (\d{1,6}) ([ -~]+)$", re.MULTILINE)
_KEPT_HEADERS = (b"author ", b"committer ", b"encoding ")
_UNSIGNED = "unsigned"


@dataclass(frozen=True)
class Origin:
    """What a rewritten commit was: its first id, and the key that had signed it."""

    op: str
    rewrites: int
    signer: str | None


def origin_of(commit: pygit2.Commit) -> Origin | None:
    """What a commit was before any erasure, or None if it was never rewritten."""
    match = _ORIGIN.search(commit.read_raw().partition(b"\n\n")[0])
    if match is None:
        return None
    op, rewrites, signer = map(bytes.decode, match.groups())
    return Origin(op, int(rewrites), None if signer == _UNSIGNED else signer)


def first_id(repository: Repository, op: str) -> str:
    """The name that a commit keeps through every erasure."""
    origin = origin_of(repository.commit(op))
    return origin.op if origin else op


def times_rewritten(repository: Repository, op: str) -> int:
    origin = origin_of(repository.commit(op))
    return origin.rewrites if origin else 0


def write_rewritten(
    repository: Repository,
    op: str,
    tree: str,
    parents: list[str],
    message: bytes,
    signer: str | None,
    identity: Identity,
) -> str:
    """A signed copy of a commit, with its author and times. The same input gives the same id."""
    old_headers = repository.commit(op).read_raw().partition(b"\n\n")[0].split(b"\n")
    was = f"{first_id(repository, op)} {times_rewritten(repository, op) + 1} {signer or _UNSIGNED}"
    lines = [
        f"tree {tree}".encode(),
        *(f"parent {parent}".encode() for parent in parents),
        *(line for line in old_headers if line.startswith(_KEPT_HEADERS)),
        f"lorewell-was {was}".encode(),
    ]
    headers = b"\n".join(lines)
    signature = identity.sign(headers + b"\n\n" + message).replace("\n", "\n ").encode()
    signed = headers + b"\ngpgsig " + signature + b"\n\n" + message
    return str(repository.git.odb.write(ObjectType.COMMIT, signed))
