"""Checking that commits are signed, by a trusted key, under an address that the key may use."""

from contextlib import closing
from dataclasses import dataclass

from lorewell.peers.peer import Peer
from lorewell.peers.signers import may_sign_as
from lorewell.store.history import Commit
from lorewell.store.signatures import is_signed, key_on
from lorewell.wiki.wiki import Wiki


@dataclass(frozen=True)
class Suspect:
    """A doubtful commit. `kind` is unsigned, bad_signature, untrusted or wrong_author."""

    op: str
    kind: str
    author: str
    detail: str
    key: str | None = None


@dataclass(frozen=True)
class Audit:
    commits: int
    problems: list[Suspect]


def audit(wiki: Wiki) -> Audit:
    """Check every commit of this peer's branch and of main, as last fetched."""
    if not wiki.store.state.is_dir():
        return Audit(0, [])
    with closing(Peer(wiki, None)) as peer:
        tips = filter(None, (peer.repository.head, peer.main))
        commits = {commit.op: commit for tip in tips for commit in peer.history.every(tip)}
        return Audit(len(commits), suspects(peer, list(commits.values()), trusting_self=True))


def suspects(peer: Peer, commits: list[Commit], *, trusting_self: bool = False) -> list[Suspect]:
    """Those of these commits that no trusted key signed under one of its own addresses."""
    trust, repository, found = peer.trust, peer.repository, []
    signers = dict(trust.signers)
    if not signers or trusting_self:
        signers.setdefault(peer.identity.public_key, ["*"])
    for done, commit in enumerate(commits, 1):
        peer.wiki.store.progress("Checking signatures", done, len(commits))
        key = peer.signer_of(commit.op)
        principals = signers.get(key or "")
        # What a key signed before it was revoked stands, if main had it by then.
        if key in trust.revoked and repository.contains(trust.revoked[key][1], commit.op):
            principals = trust.revoked[key][0]
        if key is None and is_signed(repository, commit.op) and key_on(repository, commit.op):
            kind, detail = "untrusted", "it was rewritten by a key that is not trusted"
        elif key is None and is_signed(repository, commit.op):
            kind, detail = "bad_signature", "its signature doesn't verify as an SSH signature"
        elif key is None:
            kind, detail = "unsigned", "it is not signed"
        elif not may_sign_as(key, ["*"] if principals is None else principals, commit.author):
            kind, detail = "wrong_author", f"its key may not sign as {commit.author}"
        elif principals is None:
            standing = "revoked" if key in trust.revoked else "not trusted"
            kind, detail = "untrusted", f"its key is {standing}"
        else:
            continue
        found.append(Suspect(commit.op, kind, commit.author, detail, key))
    return found
