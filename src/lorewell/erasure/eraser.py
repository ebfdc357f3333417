"""The steps of an erasure in one clone. Each can be repeated, so a crash only delays it.

The remote goes first, as the step that can be refused. The eraser then follows like any peer.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from lorewell.erasure.clones import holds, kept_clones, own_hub
from lorewell.erasure.envelopes import open_markers
from lorewell.erasure.git_prune import prune
from lorewell.erasure.graph import Graph, ops_behind
from lorewell.erasure.inference import Inference
from lorewell.erasure.local_rewrite import (
    drop_refs,
    keeping_deleted_branches,
    local_tips,
    replace_history,
)
from lorewell.erasure.open_files import keeping_held_blobs
from lorewell.erasure.remote_rewrite import EVERY_REF, publish, replace_own_branch, settled_ops
from lorewell.erasure.rewriter import Rewriter, Twins, refs_of
from lorewell.erasure.scrubber import Scrubber
from lorewell.erasure.target import Target
from lorewell.erasure.target_choice import texts_of_facts
from lorewell.erasure.traces import Traces
from lorewell.errors import Conflict, LorewellError, storage_errors
from lorewell.peers.erasures import UNDER_WAY, is_trusted_record
from lorewell.peers.peer import Peer, locked_peer
from lorewell.peers.remote import FETCHED
from lorewell.store import git_tools
from lorewell.store.history import Commit
from lorewell.store.ops import ERASE
from lorewell.store.rewritten import first_id
from lorewell.wiki.wiki import Wiki

# What is left to do: an erasure that the remote may not have yet, and one for this clone alone.
_TO_PUBLISH, _TO_APPLY = "publish.json", "apply.json"
_ATTEMPTS = 5


@contextmanager
def without_syncs(wiki: Wiki) -> Iterator[Peer]:
    """The base's peer under the sync lock, whether or not it has a remote."""
    store = wiki.store
    with store.call(), store.locked():
        pass  # a folder that was never written to has nowhere to keep a lock
    with storage_errors(), locked_peer(wiki) as peer:
        yield peer


class Eraser:
    """Erases in one clone. Given `plain_folder`, the setting, it erases in the kept clones too."""

    def __init__(self, peer: Peer, plain_folder: str | None):
        self._peer, self._wiki, self._repository = peer, peer.wiki, peer.repository
        self._plain_folder = plain_folder
        self._folder = peer.wiki.store.state / UNDER_WAY
        self._to_publish, self._to_apply = self._folder / _TO_PUBLISH, self._folder / _TO_APPLY

    def erase(self, target: Target, *, only_here: bool = False) -> None:
        """Save the target and erase it. Once it is saved, any erasure or sync would finish."""
        is_local = only_here or self._peer.url is None
        if unfinished := Target.load(self._to_apply):
            target.markers |= unfinished.markers
            target.removed |= unfinished.removed
        target.save(self._to_apply if is_local else self._to_publish)
        self.finish()

    def finish(self) -> bool:
        """Follow the remote's erasures, and complete our own. False if there was nothing to do."""
        has_worked = self._follow()
        if own := Target.load(self._to_publish):
            try:
                if self._peer.url:
                    self._publish(own)
            except LorewellError:
                # If the push went through after all, the next sync follows it.
                shutil.rmtree(self._folder)
                drop_refs(self._repository, EVERY_REF)
                raise
            self._to_publish.replace(self._to_apply)
            has_worked = self._follow()
        shutil.rmtree(self._folder, ignore_errors=True)
        return has_worked

    def _publish(self, target: Target) -> None:
        scrubber = publish(self._peer, lambda g: self._scrubber(g, target, self._to_publish))
        # The remote may have had versions that this clone's own refs never reached.
        Traces(self._wiki, scrubber).queue_shared_vectors()

    def _follow(self) -> bool:
        peer, repository = self._peer, self._repository
        if peer.url:
            peer.remote.fetch()
        record, own = peer.erasure_ahead(), Target.load(self._to_publish)
        if record and own and any(c.intent.subject == own.name for c in self._records(record)):
            self._to_publish.replace(self._to_apply)
        if not (record or self._to_apply.exists()):
            return False
        target = Target.load(self._to_apply) or Target(name="")
        trust = peer.trust_at(record or peer.main)
        twins = Twins(peer, trust, refs_of(repository, FETCHED).values())
        if record:
            target.markers = self._markers_told(record) | target.markers
            inference = Inference(repository, target)
            inference.learn_from(self._old_and_new(twins))
            inference.add_plain_forms(record)
            # A fact that went whole leaves no marker to learn its claim from.
            for text in texts_of_facts(repository, self._wiki.layout, target.removed):
                target.add_text(text)
        target.save(self._to_apply)
        if peer.url:
            replace_own_branch(peer, twins, lambda g: self._scrubber(g, target, self._to_apply))
        if not any(self._apply(target, twins, record) for _ in range(_ATTEMPTS)):
            raise Conflict(
                "An editor keeps saving a file that the erasure changes.",
                "Close it there. The next `erase` or `sync` then finishes the erasure.",
                code="erasure_unfinished",
            )
        if self._plain_folder is not None:
            self._erase_in_other_clones(target, self._plain_folder)
        self._to_apply.unlink()
        return True

    def _apply(self, target: Target, twins: Twins, record: str | None) -> bool:
        """Rewrite this clone. False if an editor got in between; the next try records its save."""
        peer, wiki, store, repository = self._peer, self._wiki, self._wiki.store, self._repository
        with store.call(), wiki.change(), keeping_deleted_branches(peer):
            drop_refs(repository, EVERY_REF)
            graph = Graph(repository, local_tips(repository), store.progress)
            scrubber = self._scrubber(graph, target, self._to_apply)
            # With no remote to answer to, what main had is rewritten here too.
            rewriter = Rewriter(peer, scrubber, twins, settled_ops(peer) if peer.url else ())
            Traces(wiki, scrubber).remove_from_records(rewriter.new_ids)
            Traces(wiki, scrubber).queue_shared_vectors()
            if not replace_history(peer, scrubber, rewriter):
                return False
            peer.accept(record)
            Traces(wiki, scrubber).remove_from_caches()
            git_tools.reset_index(repository, store.state)
            with keeping_held_blobs(store, repository):
                prune(store.git_dir)
            repository.reopen()
            store.reopen_history()
            wiki.upkeep()
            wiki.index.use(wiki.meaning.restore)
        return True

    def _erase_in_other_clones(self, target: Target, plain_folder: str) -> None:
        """Erase in the kept clones. Another peer's erasure reaches only those of this base."""
        for _, clone in kept_clones(self._wiki, plain_folder):
            remote = clone.store.history.remote
            if remote == self._peer.url or (remote is None and target.name):
                with without_syncs(clone) as peer:
                    if remote or holds(peer, target):
                        Eraser(peer, None).erase(replace(target, name=""), only_here=True)
        if hub := own_hub(self._wiki):
            prune(hub)

    def _records(self, newest: str) -> list[Commit]:
        return [c for c in self._peer.history.commits(newest) if c.intent.operation == ERASE]

    def _markers_told(self, record: str) -> dict[str, str]:
        """Open the envelopes of the erasures on main that trusted keys signed."""
        repository, trust_at = self._repository, self._peer.trust_at
        signed = [c for c in self._records(record) if is_trusted_record(repository, trust_at, c)]
        return open_markers(repository, [e for c in signed for e in c.intent.envelopes])

    def _old_and_new(self, twins: Twins) -> list[tuple[str, str]]:
        """Pair our commits with their rewritten twins, even those that no ref reaches now."""
        repository = self._repository
        ours = set(ops_behind(repository, local_tips(repository)))
        reached = {first_id(repository, op) for op in ours if twins.of(op)}
        ours |= {op for op in twins.by_first_id.keys() - reached if repository.has(op)}
        return [(op, twin) for op in sorted(ours) if (twin := twins.of(op))]

    def _scrubber(self, graph: Graph, target: Target, file: Path) -> Scrubber:
        """Make a scrubber, and save the widened target so a second try has the same markers."""
        scrubber = Scrubber(graph, self._wiki.layout, target)
        target.save(file)
        return scrubber
