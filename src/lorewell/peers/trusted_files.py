"""Which files of a shared base are this peer's own work, or reached main by a trusted key."""

from collections.abc import Mapping
from contextlib import closing

from lorewell.peers.peer import Peer
from lorewell.peers.signers import main_line
from lorewell.wiki.wiki import Wiki


def agreed_paths(wiki: Wiki, versions: Mapping[str, str | None]) -> set[str]:
    """Those of these paths whose version in the folder is this peer's own, or a trusted key's."""
    with closing(Peer(wiki, None)) as peer:
        recorded = peer.repository.blobs_at(peer.repository.head, list(versions))
        on_main = peer.repository.blobs_at(peer.main, list(versions))
        agreed = {path for path, version in versions.items() if version != recorded[path]}
        shared = {path: version for path, version in versions.items() if version == on_main[path]}
        agreed |= _put_on_main_by_the_trusted(peer, shared)
        for path in versions.keys() - agreed:
            # A git host signs its own merges, so what is on main also counts by its author.
            keys = {peer.identity.public_key, *(peer.trust.signers if path in shared else ())}
            commit, _ = next(peer.history.commits_of(path), (None, None))
            if commit and peer.signer_of(commit.op) in keys:
                agreed.add(path)
        rest = shared.keys() - agreed
        agreed |= {path for path in rest if _is_on_a_trusted_branch(peer, path, shared[path])}
        return agreed


def _is_on_a_trusted_branch(peer: Peer, path: str, version: str | None) -> bool:
    """Whether a trusted key wrote a version on a branch, whose signature a squash left behind."""
    for tip in set(peer.remote_tips().values()):
        if peer.repository.blob_at(tip, path) == version:
            for commit in peer.history.every(tip, since=peer.main):
                is_author = peer.repository.blob_at(commit.op, path) == version and all(
                    peer.repository.blob_at(parent, path) != version
                    for parent in (commit.parent, commit.merged)
                )
                if is_author and peer.signer_of(commit.op) in peer.trust.signers:
                    return True
    return False


def _put_on_main_by_the_trusted(peer: Peer, versions: dict[str, str | None]) -> set[str]:
    trust, open_paths, trusted = peer.trust, set(versions), set()
    for commit, before in main_line(peer.history, peer.main):
        if not open_paths:
            break
        earlier = peer.repository.blobs_at(before, list(open_paths))
        if landed := {path for path in open_paths if earlier[path] != versions[path]}:
            if peer.signer_of(commit.op) in trust.vouchers_for(peer.repository, commit.op):
                trusted |= landed
            open_paths -= landed
    return trusted
