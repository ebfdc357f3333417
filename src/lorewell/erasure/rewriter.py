"""Rewriting commits without the erased text. No ref moves here."""

import re
from collections.abc import Collection, Iterable, Mapping

import pygit2
from pygit2.enums import ObjectType

from lorewell.erasure.graph import Version, ops_behind
from lorewell.erasure.scrubber import Scrubber
from lorewell.peers.peer import Peer
from lorewell.peers.signers import Trust
from lorewell.store.history import Commit
from lorewell.store.repository import Repository
from lorewell.store.rewritten import first_id, times_rewritten, write_rewritten
from lorewell.store.signatures import key_on

OP_ID = re.compile(r"\b[0-9a-f]{40}\b")


class Twins:
    """The rewritten commits that the remote has, which replace their older selves here."""

    def __init__(self, peer: Peer, trust: Trust, tips: Iterable[str]):
        repository = self._repository = peer.repository
        self.by_first_id: dict[str, str] = {}
        for op in ops_behind(repository, tips):
            if rewrites := times_rewritten(repository, op):
                key, name = key_on(repository, op), first_id(repository, op)
                known = self.by_first_id.get(name)
                is_newest = known is None or rewrites > times_rewritten(repository, known)
                is_own = key == peer.identity.public_key
                if is_newest and (is_own or key in trust.vouchers_for(repository, op)):
                    self.by_first_id[name] = op

    def of(self, op: str) -> str | None:
        """The commit that has taken this one's place, if any has."""
        repository = self._repository
        twin = self.by_first_id.get(first_id(repository, op), op)
        is_newer = times_rewritten(repository, twin) >= times_rewritten(repository, op)
        return twin if twin != op and is_newer else None


class Rewriter:
    """Writes the new commits, but for those in `settled`. `new_ids` maps old ids to new."""

    def __init__(self, peer: Peer, scrubber: Scrubber, twins: Twins, settled: Collection[str] = ()):
        self._peer, self._repository, self._scrubber = peer, peer.repository, scrubber
        self.new_ids: dict[str, str] = {}
        outdated: set[str] = set()
        for commit in scrubber.graph.commits:
            if twins.of(commit.op) or not outdated.isdisjoint((commit.parent, commit.merged)):
                outdated.add(commit.op)
        # A twin may have to be rewritten in its turn, so what rests on the old history comes last.
        commits = sorted(scrubber.graph.commits, key=lambda commit: commit.op in outdated)
        with self._repository.in_bulk(len(commits)):
            for done, commit in enumerate(commits, 1):
                peer.wiki.store.progress("Rewriting history", done, len(commits))
                if commit.op not in settled:
                    twin = twins.of(commit.op)
                    new = self.new_ids.get(twin, twin) if twin else self._rewrite(commit)
                    if new != commit.op:
                        self.new_ids[commit.op] = new

    def new_target(self, object_id: str) -> str:
        """What a ref that points at a commit, or at a tag of one, should point at now."""
        found = self._repository.git[object_id]
        if not isinstance(found, pygit2.Tag):
            return self.new_ids.get(object_id, object_id)
        old, new = str(found.target), self.new_target(str(found.target))
        headers, _, message = found.read_raw().decode(errors="surrogateescape").partition("\n\n")
        scrubbed = self._scrubber.phrases.scrub(message)
        if (new, scrubbed) == (old, message):
            return object_id
        text = f"{headers.replace(old, new)}\n\n{scrubbed.partition('-----BEGIN ')[0]}"
        data = text.encode(errors="surrogateescape")
        return str(self._repository.git.odb.write(ObjectType.TAG, data))

    def _rewrite(self, commit: Commit) -> str:
        repository, raw = self._repository, self._repository.commit(commit.op)
        parents = [self.new_ids.get(parent, parent) for parent in map(str, raw.parent_ids)]
        text = self._scrubber.message(commit, raw.raw_message.decode(errors="surrogateescape"))
        # An undo names the ops that it reverts.
        text = with_new_ids(text, self.new_ids)
        message = text.encode(errors="surrogateescape")
        blobs = self._differences(commit)
        tree = repository.write_tree(commit.op, blobs) if blobs else str(raw.tree_id)
        old = (str(raw.tree_id), list(map(str, raw.parent_ids)), raw.raw_message)
        if (tree, parents, message) == old:
            return commit.op
        signer, identity = self._peer.signer_of(commit.op), self._peer.identity
        return write_rewritten(repository, commit.op, tree, parents, message, signer, identity)

    def _differences(self, commit: Commit) -> Mapping[str, str | None]:
        """The files that change in a commit. Those it didn't touch follow its rewritten parent."""
        repository, scrubber = self._repository, self._scrubber
        blobs: dict[str, str | None] = {}
        if commit.parent in self.new_ids:
            blobs = self._peer.files_changed(commit.parent, self.new_ids[commit.parent])
        for change in scrubber.graph.changes[commit.op]:
            blobs.pop(change.path, None)
            blobs.pop(scrubber.path(change.path), None)
        for change in scrubber.graph.changes[commit.op]:
            if (version := Version(change.path, change.new or "")) in scrubber.edits:
                data = scrubber.edits[version]
                blobs[change.path] = None
                if data is not None:
                    blobs[scrubber.path(change.path)] = repository.write_blob(data)
        return blobs


def with_new_ids(text: str, new_ids: Mapping[str, str]) -> str:
    """Replace the ids of rewritten ops in a text."""
    return OP_ID.sub(lambda match: new_ids.get(match[0], match[0]), text)


def refs_of(repository: Repository, prefix: str = "refs/") -> dict[str, str]:
    """The refs that name an object themselves, with its id."""
    found = (each for each in repository.git.references.iterator() if each.name.startswith(prefix))
    return {each.name: str(each.target) for each in found if not isinstance(each.target, str)}


def commits_among(repository: Repository, object_ids: Iterable[str]) -> list[str]:
    """The commits that these ids name, with tags followed and trees and blobs left out."""
    commits: list[str] = []
    for object_id in object_ids:
        found = repository.git[object_id]
        while isinstance(found, pygit2.Tag):
            found = repository.git[found.target]
        if isinstance(found, pygit2.Commit):
            commits.append(str(found.id))
    return commits
