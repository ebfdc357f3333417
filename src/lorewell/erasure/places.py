"""The places that hold what is to be erased, as a person is told of them: without the text."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from lorewell.erasure.graph import Version
from lorewell.erasure.remote_rewrite import HOSTS_OWN, remote_refs
from lorewell.erasure.rewriter import commits_among
from lorewell.erasure.scrubber import Scrubber
from lorewell.erasure.traces import Traces
from lorewell.errors import LorewellError
from lorewell.notes.encoding import clean, decode
from lorewell.notes.note import shortened
from lorewell.peers.peer import Peer
from lorewell.plurals import plural
from lorewell.store import files
from lorewell.wiki.wiki import Wiki

_CONTEXT_CHARS = 40


@dataclass(frozen=True)
class Place:
    """A finding.

    Its kind is page, fact, source, file, history, remote, job, log, vectors, cache, trash or agent.
    """

    kind: str
    where: str
    detail: str = ""


def in_base(peer: Peer, scrubber: Scrubber) -> Iterator[Place]:
    """The places in a base's folder and history, and the remote's refs that have them."""
    yield from _in_folder(peer.wiki, scrubber)
    yield from _in_history(peer, scrubber)


def beside_base(wiki: Wiki, scrubber: Scrubber) -> Iterator[Place]:
    """The jobs and logs that hold the text."""
    traces = Traces(wiki, scrubber)
    yield from (Place("job", job.path.name, "is removed") for job in traces.jobs())
    yield from (Place("log", str(file)) for file in traces.logs())


def _in_folder(wiki: Wiki, scrubber: Scrubber) -> Iterator[Place]:
    for path, data in files_under(wiki, ""):
        version, kind = Version(path, files.blob_hash(data)), wiki.layout.kind_of(path) or "file"
        where = scrubber.path(wiki.layout.id_of(path))
        if not wiki.layout.is_versioned(path) and version not in scrubber.edits:
            continue
        if scrubber.edits.get(version, b"") is None or version in scrubber.target.removed:
            yield Place(kind, where, "is removed")
        elif scrubber.holds(path, data):
            yield Place(kind, where, _as_it_becomes(scrubber, path, data))
        elif scrubber.phrases.are_in(path):
            yield Place(kind, where, "is renamed")


def _in_history(peer: Peer, scrubber: Scrubber) -> Iterator[Place]:
    graph, repository = scrubber.graph, peer.repository
    for path, count in sorted(Counter(version.path for version in scrubber.edits).items()):
        yield Place("history", scrubber.path(path), plural(count, "version"))
    reworded = set()
    for commit in graph.commits:
        message = repository.commit(commit.op).raw_message.decode(errors="replace")
        if scrubber.message(commit, message) != message:
            reworded.add(commit.op)
    if reworded:
        yield Place("history", "the messages of ops", plural(len(reworded), "op"))
    for ref in _refs_holding(peer, scrubber, reworded):
        left = "the host's own, so it stays" if ref.startswith(HOSTS_OWN) else "is rewritten"
        yield Place("remote", scrubber.path(ref.removeprefix("refs/heads/")), left)


def _refs_holding(peer: Peer, scrubber: Scrubber, reworded: set[str]) -> Iterator[str]:
    holding = set(reworded)
    for commit in scrubber.graph.commits:
        versions = (Version(c.path, c.new or "") for c in scrubber.graph.changes[commit.op])
        if {commit.parent, commit.merged} & holding or any(v in scrubber.edits for v in versions):
            holding.add(commit.op)
    for ref, target in sorted(remote_refs(peer).items()):
        if holding.intersection(commits_among(peer.repository, [target])):
            yield ref


def _as_it_becomes(scrubber: Scrubber, path: str, data: bytes) -> str:
    scrubbed = scrubber.scrubbed(path, data)
    if scrubbed is None:
        return "is removed"
    text, times = clean(decode(scrubbed)[0]), len(scrubber.phrases.found_in(decode(data)[0]))
    at = min(text.find(marker) for marker in scrubber.target.markers.values() if marker in text)
    line = text[max(text.rfind("\n", 0, at) + 1, at - _CONTEXT_CHARS) :].partition("\n")[0]
    return shortened(line, 3 * _CONTEXT_CHARS) + (f" ({times} times)" if times > 1 else "")


def files_under(wiki: Wiki, top: str) -> Iterator[tuple[str, bytes]]:
    """Each readable file in a folder with its bytes, but for the views, which are made again."""
    for path in sorted(wiki.folder.scan(top).stamps):
        with suppress(OSError, LorewellError):
            data, _ = wiki.folder.load(path) or (b"", 0)
            if not wiki.layout.is_view(path, data):
                yield path, data
