"""Where an erasure can't reach, in words for the person who asked for it."""

from collections.abc import Iterator
from functools import partial

from lorewell.erasure.graph import Version
from lorewell.erasure.places import files_under
from lorewell.erasure.remote_rewrite import EVERY_REF
from lorewell.erasure.scrubber import Scrubber
from lorewell.erasure.traces import Traces
from lorewell.notes.encoding import clean, decode
from lorewell.peers.remote import shown
from lorewell.store import files
from lorewell.store.layout import POLICY, SIGNERS
from lorewell.store.worktrees import enclosing_repository
from lorewell.wiki.links import backlinks
from lorewell.wiki.wiki import Wiki

_EDITORS_FOLDERS = (".trash/", ".obsidian/", ".stversions/")


def out_of_reach(wiki: Wiki, scrubber: Scrubber) -> Iterator[str]:
    """Sentences on where the text is known to stay, and then on where it may."""
    store = wiki.store
    yield from _files_left(wiki, scrubber)
    yield from _links_left(wiki, scrubber)
    yield from _left_in_git(scrubber)
    if scrubber.phrases.are_in(_authors(scrubber)):
        yield "It is in the name or address of an author of ops, and those stay."
    is_own_repository = store.git_dir.parent == store.root
    if host := enclosing_repository(store.root.parent if is_own_repository else store.root):
        yield f"The repository {host} has a history of its own; rewrite that with git-filter-repo."
    if remote := store.history.remote:
        yield (
            f"{shown(remote)} keeps unreachable objects until `git gc --prune=now` runs there, "
            "which a git host does on request. Its pull requests and forks keep theirs."
        )
        yield "Other peers keep it until their next sync, and plain git clones for good."
    if wiki.meaning.sharing.url():
        yield "The vector database keeps deleted rows until it is vacuumed, and in its own log."
    yield "Backups, exports, other bases, and an agent host's own transcripts."
    yield "Pictures, compressed files, and an editor that has the page open."


def _files_left(wiki: Wiki, scrubber: Scrubber) -> Iterator[str]:
    layout, phrases, traces = wiki.layout, scrubber.phrases, Traces(wiki, scrubber)
    for path, data in (file for top in ("", *_EDITORS_FOLDERS) for file in files_under(wiki, top)):
        version = Version(path, files.blob_hash(data))
        if version in scrubber.edits or version in scrubber.target.removed:
            continue
        is_ours = layout.is_versioned(path) or layout.is_ledger(path)
        if not is_ours or path.startswith((SIGNERS, POLICY, *_EDITORS_FOLDERS)):
            if phrases.are_in(path) or phrases.are_in_bytes(data):
                yield f"{scrubber.path(path)} holds it, and is not Lorewell's to change."
        elif layout.kind_of(path) and traces.has_a_line(clean(decode(data)[0])):
            yield f"{scrubber.path(layout.id_of(path))} has a line of it too; erase that as text."


def _links_left(wiki: Wiki, scrubber: Scrubber) -> Iterator[str]:
    paths = {version.path for version in scrubber.target.removed}
    for path in sorted(filter(wiki.layout.kind_of, paths)):
        if scrubber.path(path) == path and (wiki.store.root / path).is_file():
            links = wiki.index.use(partial(backlinks, wiki, path=path))
            if names := sorted({link.id for link in links} - {wiki.layout.id_of(path)}):
                yield f"Its name stays in the links of {', '.join(names)}, with any quotation."


def _left_in_git(scrubber: Scrubber) -> Iterator[str]:
    git = scrubber.graph.repository.git
    for name in git.list_worktrees():
        yield (
            f"The git worktree {git.lookup_worktree(name).path} keeps its files and the old "
            "history. Remove it with `git worktree remove`, and erase again."
        )
    names = {ref.replace(EVERY_REF, "refs/", 1) for ref in git.references}
    for ref in sorted(filter(scrubber.phrases.are_in, names)):
        yield f"It is in the name of {scrubber.path(ref)}; rename that with git."


def _authors(scrubber: Scrubber) -> str:
    commits = (scrubber.graph.repository.commit(commit.op) for commit in scrubber.graph.commits)
    people = {(who.raw_name, who.raw_email) for c in commits for who in (c.author, c.committer)}
    return b"\n".join(b" ".join(person) for person in people).decode(errors="replace")
