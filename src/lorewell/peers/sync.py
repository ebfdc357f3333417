"""`sync`: fetch, merge main into the peer's branch, and push that branch."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from lorewell import limits
from lorewell.errors import Conflict, LorewellError, Refused
from lorewell.facts.inbox import declared_conflicts
from lorewell.facts.pairs import Disagreement
from lorewell.facts.subsumption import subsume
from lorewell.notes.claims import normalised
from lorewell.notes.note import Note
from lorewell.notes.statement import read_statement
from lorewell.peers.attachments import follow_folder_moves
from lorewell.peers.checkout import stage_tree, unsafe_names
from lorewell.peers.landings import merge_trees
from lorewell.peers.leaks import refuse_unpushed_secrets
from lorewell.peers.peer import Peer, as_peer, host_of, no_remote
from lorewell.peers.pins import pinned_creator
from lorewell.peers.promotion import promote_branch
from lorewell.peers.proposals import founding_step, propose_trust
from lorewell.peers.purges import find_purge, follow_purge
from lorewell.peers.rejection import Rejections
from lorewell.peers.remote import FETCHED, Declined, parse_url, shown
from lorewell.plurals import plural
from lorewell.store import files
from lorewell.store.layout import MANIFEST, POLICY, SIGNERS
from lorewell.store.layout_detection import newer_format_in
from lorewell.store.ops import Intent
from lorewell.wiki.change_types import Request
from lorewell.wiki.wiki import Wiki

_UNMET = "unmet.json"


@dataclass(frozen=True)
class Synced:
    """What a sync did. `status` is synced, no_remote or host_repository.

    `conflicts` has all that are open. `rejected` has a sentence for each rejection of this peer's
    work, which `notes` has too.
    """

    status: str
    branch: str | None = None
    remote: str | None = None
    op: str | None = None
    changed: list[str] = field(default_factory=list)
    pushed: bool = False
    promoted: str | None = None
    merged_facts: dict[str, str] = field(default_factory=dict)
    conflicts: list[Disagreement] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)


def sync(
    wiki: Wiki,
    remote: str | None,
    request: Request,
    *,
    accept_rewrite: bool,
    promote: bool,
    to_hub: bool = False,
    put_back: bool = False,
) -> Synced:
    """Fetch, merge main into this peer's branch, and push it. `remote` connects a new one.

    With `to_hub` it is a server's hub, which even a base inside a host repository may have.
    """
    store = wiki.store
    if remote is None and (host_of(store) or not store.state.is_dir()):
        return _alone(wiki, None)
    if host_of(store) and not to_hub:
        raise no_remote(wiki)
    url = None if remote is None else parse_url(remote, Path.cwd())
    with store.call(), wiki.change():
        pass  # outside edits are recorded, so that they travel too
    with as_peer(wiki, url) as peer:
        if peer.url is None:
            return _alone(wiki, peer.branch)
        _check_branch(peer)
        peer.fetch_branches()
        is_new_remote = peer.url != peer.repository.setting("remote.origin.url")
        if is_new_remote:
            _check_layout(peer)
        is_accepted = accept_rewrite or put_back
        is_purging = is_accepted and not (put_back or to_hub)
        notices = _leave_out_purged(peer, request) if is_purging else []
        keep_all = _take_main(peer, accept=is_accepted, is_new_remote=is_new_remote)
        if is_new_remote:
            remember_remote(peer)
        with store.call():
            main = peer.fetched_main if keep_all else peer.main
            result = _merge_main(peer, main, request, keep_all=keep_all)
            # Only now, or the sync after a failed one would take a wiped main for a sound one.
            peer.accept(main)
            result.notes.extend(notices + _merge_side_branches(peer, request))
            result = _compare_new_claims(wiki, _heed_rejections(peer, result, request), request)
        if not (request.allow_secrets or to_hub):
            refuse_unpushed_secrets(peer)
        result = replace(result, pushed=_push(peer, result.notes), branch=peer.branch)
        if promote:
            result = replace(result, promoted=_promote_own(peer, request, result.notes))
        with store.call():
            result.notes.extend(_left_behind(wiki) + (_unversioned(wiki) if is_new_remote else []))
            return replace(result, conflicts=declared_conflicts(wiki))


def take_in_main(peer: Peer) -> Synced:
    """Merge the accepted main into this peer's branch, and heed rejections. Nothing is pushed."""
    request = Request()
    result = _merge_main(peer, peer.main, request, keep_all=False)
    return _compare_new_claims(peer.wiki, _heed_rejections(peer, result, request), request)


def remember_remote(peer: Peer) -> None:
    """Save the peer's remote in git's settings, as `origin`."""
    config = peer.repository.git.config
    config["remote.origin.url"] = peer.remote.url
    config["remote.origin.fetch"] = f"+refs/heads/*:{FETCHED}*"


def _alone(wiki: Wiki, branch: str | None) -> Synced:
    why = no_remote(wiki)
    return Synced(why.code, branch, notes=[str(why)])


def _check_branch(peer: Peer) -> None:
    if not peer.branch.startswith("agent/"):
        own = peer.repository.own_branch
        raise Conflict(
            f"The branch {peer.branch} is checked out, and only a peer's branch is synced.",
            f"Run `git switch {own}` in the base, and merge into it what you want to share.",
            code="git_busy",
        )


def _check_layout(peer: Peer) -> None:
    """Refuse a remote of the other layout: each side's pages would be hidden from the other."""

    def is_native(op: str | None) -> bool:
        return peer.repository.blob_at(op, MANIFEST) is not None

    ours, theirs = is_native(peer.repository.head), set(map(is_native, peer.branches().values()))
    if is_native(peer.fetched_main):
        theirs = {True}
    if theirs and ours not in theirs:
        kinds = {False: "a plain folder", True: "a base with pages/ and a manifest"}
        raise Refused(
            f"This is {kinds[ours]}, and {shown(peer.url or '')} holds {kinds[not ours]}.",
            "Clone the remote and copy your notes into the clone, or use an empty remote.",
            code="other_layout",
        )


def _leave_out_purged(peer: Peer, request: Request) -> list[str]:
    purge = find_purge(peer) if peer.how_main_was_lost() else None
    if purge is None:
        return []
    with peer.wiki.store.call():
        return _merge_side_branches(peer, request) + follow_purge(peer, purge, request)


def _take_main(peer: Peer, *, accept: bool, is_new_remote: bool) -> bool:
    """Accept the fetched main, or found one. True asks for a merge that keeps all files first."""
    old, new = peer.main, peer.fetched_main
    problem = peer.how_main_was_lost()
    # A new, empty remote is a move to another host.
    if problem and not accept and not (is_new_remote and new is None):
        raise peer.rewritten(problem)
    if problem and old and (new is None or peer.repository.contains(old, new)):
        if not peer.push(old, "main"):
            peer.fetch()
        return False
    if problem:
        return True
    peer.accept(new)
    if new is None and _may_found(peer):
        founding = Intent("trust", "the creator is the first signer")
        try:
            peer.extend_main(lambda: None if peer.main else peer.commit_on_main({}, founding))
        except Declined:
            propose_trust(peer, lambda trust: None if trust.signers else {}, founding)
    return False


def _may_found(peer: Peer) -> bool:
    if pinned := pinned_creator(peer.repository):
        return pinned == peer.identity.public_key
    *_, first = peer.history.commits()
    is_creator = peer.signer_of(first.op) == peer.identity.public_key
    return is_creator or not peer.branches().keys() - {peer.branch}


def _merge_main(peer: Peer, main: str | None, request: Request, *, keep_all: bool) -> Synced:
    wiki, repository = peer.wiki, peer.repository
    result = Synced("synced", remote=shown(peer.url or ""))
    if main is None:
        waiting = "The remote has no main yet. The base's creator starts it, by a sync."
        result.notes.append(founding_step(peer) or waiting)
        return result
    manifest = peer.history.content(repository.blob_at(main, MANIFEST))
    if version := newer_format_in(manifest or b""):
        raise Refused(
            f"main has format {version}, which is newer than this Lorewell.",
            "Upgrade Lorewell. Nothing here was changed.",
            code="newer_format",
        )
    with wiki.change() as transaction:
        head = repository.head or ""
        is_promoted = repository.contains(main, head) and not repository.changes(head, main)
        if is_promoted or repository.contains(head, main):
            return result
        merged = merge_trees(peer, main, head, keep_all=keep_all)
        wanted = merged.files | repository.blobs_at(main, [SIGNERS, POLICY])
        result.notes.extend(stage_tree(repository, transaction, wanted))
        result.notes.extend(unsafe_names(merged.unsafe))
        transaction.merges = main
        transaction.moves = dict(merged.peer_moves)
        follow_folder_moves(peer, transaction, main, head)
        _record_new_claims(peer, {path: wanted[path] for path in transaction.changed})
        changed = [wiki.layout.id_of(p) for p in transaction.changed if wiki.layout.kind_of(p)]
        source = "from main" if main in (peer.main, peer.fetched_main) else "after a rejection"
        intent = request.intent("sync", f"{plural(len(changed), 'note')} {source}")
        op = transaction.commit(replace(intent, incoming=merged.main_moves, revived=merged.revived))
    return replace(result, op=op, changed=changed)


def _merge_side_branches(peer: Peer, request: Request) -> list[str]:
    """Take in this clone's ops that a `git checkout` has left on another of its branches."""
    repository, notices = peer.repository, []
    for reference, tip in repository.side_branches().items():
        name = reference.removeprefix("refs/heads/")
        with peer.wiki.change() as transaction:
            head = repository.head or ""
            if not repository.contains(head, tip):
                merged = merge_trees(peer, head, tip)
                notices += stage_tree(repository, transaction, merged.files)
                transaction.merges, transaction.moves = tip, dict(merged.main_moves)
                _record_new_claims(peer, {path: merged.files[path] for path in transaction.changed})
                transaction.commit(merged.described(request.intent("rejoin", name)))
                notices.append(f"Took in the ops that a checkout had left on {name}.")
            repository.return_to_own_branch()
    return notices


def _heed_rejections(peer: Peer, result: Synced, request: Request) -> Synced:
    """Take out rejected work. Each gets an op of its own, so an undo brings back just that."""
    for rejection in Rejections(peer).unheeded(peer.repository.head or ""):
        then = "This folder is unchanged. Its branch stays out of review; to start afresh, clone."
        if not rejection.is_whole_base:
            why = replace(request, reason=str(rejection))
            if not (op := _merge_main(peer, rejection.op, why, keep_all=False).op):
                continue
            result = replace(result, op=op)
            then = f"Op {op[:12]} took that work out; undo it to have the work back."
        result.rejected.append(f"{rejection} {then}")
    result.notes.extend(result.rejected)
    return result


def _record_new_claims(peer: Peer, blobs: dict[str, str | None]) -> None:
    """List the facts that a merge is about to change, so a crash can't lose their comparison."""

    def claim(blob: str | None) -> str:
        data = peer.history.content(blob) or b""
        return normalised(read_statement(Note.from_bytes(data)).text)

    paths = []
    for path, old in peer.repository.blobs_at(peer.repository.head, list(blobs)).items():
        if blobs[path] and peer.wiki.layout.kind_of(path) == "fact":
            with suppress(LorewellError):  # it is over a limit, and lint says so
                if claim(old) != claim(blobs[path]):
                    paths.append(path)
    if paths:
        record = peer.wiki.store.state / _UNMET
        files.write_json(record, sorted({*files.read_json(record, []), *paths}))


def _compare_new_claims(wiki: Wiki, result: Synced, request: Request) -> Synced:
    record = wiki.store.state / _UNMET
    paths = [p for p in files.read_json(record, []) if not wiki.folder.why_excluded(p)]
    if not paths:
        return result
    met = subsume(wiki, request, paths)
    record.unlink()
    return replace(result, merged_facts=met.merged, notes=result.notes + met.notes)


def _push(peer: Peer, notices: list[str]) -> bool:
    head = peer.repository.head or ""
    if peer.branches().get(peer.branch) == head:
        return False
    is_pushed = peer.push(head, peer.branch)
    # An erasure may have landed since the fetch. This push must not stand, nor go elsewhere.
    peer.fetch_branches()
    if is_pushed:
        return True
    # A copy of this folder has pushed under the same name, or a dead push has left a lock.
    old = peer.branch
    with peer.wiki.store.locked():
        peer.repository.start_branch(peer.identity, head)
    notices.append(f"{old} has other work on the remote, so this clone is now {peer.branch}.")
    return peer.push(head, peer.branch)


def _promote_own(peer: Peer, request: Request, notices: list[str]) -> str | None:
    try:
        peer.check_trusted()
    except Refused as error:
        notices.append(f"Not promoted. {error}")
        return None
    with peer.wiki.store.call():
        promotion = promote_branch(peer, peer.branch, request, apply=True, by="owner")
    notices.extend(f"Not promoted: {reason}" for reason in promotion.held)
    if promotion.proposal:
        notices.append(promotion.proposal.next_step)
    return promotion.op


def _unversioned(wiki: Wiki) -> list[str]:
    """A notice of the files that no history has, such as a plain folder's images."""
    paths = sorted(p for p in wiki.folder.scan().stamps if not wiki.layout.is_versioned(p))
    count = plural(len(paths), "file stays", "files stay")
    return [f"{count} here, outside history: {', '.join(paths[:3])}."] if paths else []


def _left_behind(wiki: Wiki) -> list[str]:
    """A notice of the originals that are too large to share. Their names start with a hash."""
    named = re.compile(r"/[0-9a-f]{12}-[^/]*$")
    paths = filter(named.search, wiki.folder.scan(wiki.layout.sources).stamps)
    large = sorted(p for p in paths if os.path.getsize(wiki.store.root / p) > limits.PAGE_BYTES)
    count = plural(len(large), "original over 10 MB stays", "originals over 10 MB stay")
    return [f"{count} on this machine: {', '.join(large[:3])}."] if large else []
