"""This clone as a peer: its branch, its remote, and the `main` that it has accepted."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from functools import cached_property

from lorewell.errors import Conflict, NotFound, Refused, storage_errors
from lorewell.peers.erasures import UNDER_WAY, ErasureAhead, erasure_between
from lorewell.peers.pins import check_creator, pinned_creator
from lorewell.peers.remote import FETCHED, Remote, RemoteError, shown
from lorewell.peers.seals import sealed
from lorewell.peers.sides import Tracer
from lorewell.peers.signers import (
    Trust,
    main_line,
    parse_signers,
    principals_of,
    read_trust,
    signer_line,
)
from lorewell.peers.signers import without_operation as address_of
from lorewell.peers.turns import ahead_of_servers
from lorewell.plurals import plural
from lorewell.store import files
from lorewell.store.git_tools import KNOWN_SIGNERS
from lorewell.store.history import Commit, History
from lorewell.store.identity import Identity
from lorewell.store.layout import POLICY, SIGNERS
from lorewell.store.ops import Intent
from lorewell.store.repository import Repository
from lorewell.store.rewritten import origin_of
from lorewell.store.signatures import signer_of
from lorewell.store.store import Store
from lorewell.store.worktrees import enclosing_repository
from lorewell.wiki.wiki import Wiki

_ACCEPTED = "refs/lorewell/main"
_ATTEMPTS = 20
_exchanging: ContextVar[bool] = ContextVar("exchanging", default=False)


def host_of(store: Store) -> str | None:
    """The repository that the base travels with, if it is inside somebody else's."""
    host = None if store.git_dir.parent == store.root else enclosing_repository(store.root)
    if host is None:
        return None
    with store.call():
        return str(host) if store.history.remote is None else None  # it may have a server's hub


def no_remote(wiki: Wiki) -> Refused:
    """The error for a base that has no remote, with how to share it."""
    if host := host_of(wiki.store):
        return Refused(
            f"This base is inside the repository {host}, and travels with it.",
            "Share it by pushing that repository. To have peers, move the base out of it.",
            code="host_repository",
        )
    return Refused(
        "This base has no remote.",
        f"Connect one: `lorewell sync {wiki.meaning.reference} --remote URL`.",
        code="no_remote",
    )


@contextmanager
def as_peer(wiki: Wiki, url: str | None = None) -> Iterator["Peer"]:
    """The peer of a base that can have a remote, under the sync lock."""
    if not wiki.store.state.is_dir() or (url is None and host_of(wiki.store)):
        raise no_remote(wiki)
    with storage_errors(), locked_peer(wiki, url) as peer:
        yield peer


@contextmanager
def locked_peer(wiki: Wiki, url: str | None = None) -> Iterator["Peer"]:
    """The peer under the sync lock, for one exchange at a time. Writes go on meanwhile."""
    store = wiki.store
    lock = store.lock("sync.lock", poll_seconds=0.05)
    with store.history_errors(), lock, closing(Peer(wiki, url)) as peer:
        before = _exchanging.set(True)
        try:
            yield peer
        finally:
            _exchanging.reset(before)


def is_exchanging() -> bool:
    """Whether this thread holds a sync lock, and so does its own fetching and pushing."""
    return _exchanging.get()


class Peer:
    """One clone's view of its remote. It has its own git handle, so other threads needn't wait."""

    def __init__(self, wiki: Wiki, url: str | None):
        self.wiki = wiki
        self.repository = Repository(wiki.store.git_dir)
        self.history = History(self.repository)
        self.url = url or self.repository.setting("remote.origin.url")
        self.tracer = Tracer(self.repository)
        self.known_trust: dict[str, Trust] = {}  # by commit

    def close(self) -> None:
        self.repository.git.free()

    @cached_property
    def identity(self) -> Identity:
        return Identity.load(self.wiki.store.homes)

    @cached_property
    def remote(self) -> Remote:
        """The remote. Raises `Refused` if the base has none."""
        if self.url is None:
            raise no_remote(self.wiki)
        return Remote(self.wiki.store, self.url)

    @property
    def branch(self) -> str:
        """The branch that is checked out, or this clone's own in place of main."""
        target = self.repository.git.references["HEAD"].target
        name = target.removeprefix("refs/heads/") if isinstance(target, str) else "main"
        return self.repository.own_branch if name == "main" else name

    @property
    def main(self) -> str | None:
        """The tip of the main that this clone has accepted."""
        return self.repository.target(_ACCEPTED)

    @property
    def fetched_main(self) -> str | None:
        """The tip of main as last fetched, which may yet be refused."""
        return self.repository.target(f"{FETCHED}main")

    @property
    def trust(self) -> Trust:
        """The signers and the policy of the accepted main."""
        return self.trust_at(self.main)

    def rename_branch(self, name: str) -> None:
        """Give the branch that is checked out another name, and make that this clone's own."""
        with self.wiki.store.locked():
            if self.branch != name:
                self.repository.git.branches.local[self.branch].rename(name, True)
            self.repository.git.config["lorewell.branch"] = name

    def trust_at(self, op: str | None) -> Trust:
        """The signers and the policy of a main that ends in this commit."""
        if op and op not in self.known_trust:
            self.known_trust[op] = read_trust(self.repository, op, self.known_trust)
        return self.known_trust[op] if op else Trust()

    def signer_of(self, op: str) -> str | None:
        """The key that signed an op, or that a trusted key says had signed it before an erasure."""
        if origin_of(self.repository.commit(op)) is None:
            return signer_of(self.repository, op)
        vouchers = {self.identity.public_key, *self.trust.vouchers_for(self.repository, op)}
        return signer_of(self.repository, op, vouchers)

    def branches(self, prefix: str = "agent/") -> dict[str, str]:
        """The remote's branches as last fetched, with their tips. By default, the peers'."""
        names = (n for n in self.repository.git.references if n.startswith(FETCHED + prefix))
        return {n.removeprefix(FETCHED): self.repository.target(n) or "" for n in sorted(names)}

    def commits_not_at_remote(self, start: str | None) -> Iterator[Commit]:
        """The commits behind `start` that no fetched branch has."""
        walker = self.repository.git.walk(start)
        for tip in self.branches("").values():
            walker.hide(tip)
        return (self.history.commit(str(each.id)) for each in walker)

    def files_changed(self, old: str | None, new: str) -> dict[str, str | None]:
        """Each file that differs between two commits, with its new blob or None."""
        return {change.path: change.new for change in self.repository.changes(old, new)}

    def remote_tips(self) -> dict[str, str]:
        """The tips of all the branches that the remote has, or has lately deleted."""
        known = self.remote.known_tips() if self.url else {}
        return {name: tip for name, tip in known.items() if self.repository.has(tip)}

    def find_branch(self, name: str) -> str:
        """The one peer's branch that has this name, or this in its name."""
        branches = self.branches()
        wanted = name.removeprefix("refs/heads/").removeprefix("origin/")
        found = [b for b in branches if b in (wanted, f"agent/{wanted}")]
        found = found or [b for b in branches if wanted and wanted in b]
        if len(found) != 1:
            raise NotFound(
                f"{name[:80]!r} doesn't name one peer's branch on the remote.",
                f"The branches are: {', '.join(found or branches) or 'none'}. "
                "A peer's work gets there by `sync`.",
                code="branch_not_found",
            )
        return found[0]

    def fetch(self) -> None:
        """Fetch the remote's branches, and accept its main."""
        self.fetch_branches()
        self.take_up_main()

    def fetch_branches(self) -> None:
        """Fetch without accepting main. Raises `ErasureAhead` if there is one to follow first."""
        self.remote.fetch()
        if (self.wiki.store.state / UNDER_WAY).exists() or self.erasure_ahead():
            raise ErasureAhead(
                "Something has been erased from this base, and this clone has yet to follow.",
                f"Run `lorewell sync {self.wiki.meaning.reference}`.",
            )

    def erasure_ahead(self) -> str | None:
        """The newest record of an erasure on the fetched main that this clone should follow."""
        return erasure_between(self.repository, self.trust_at, self.main, self.fetched_main)

    def take_up_main(self) -> None:
        """Accept the fetched main, unless it has lost something that it once had."""
        if problem := self.how_main_was_lost():
            raise self.rewritten(problem)
        self.accept(self.fetched_main)

    def how_main_was_lost(self) -> str | None:
        """What the fetched main has lost, if anything. Raises if it isn't the pinned creator's."""
        old, new = self.main, self.fetched_main
        if new and (pinned := pinned_creator(self.repository)):
            is_new = old is None or not self.repository.contains(new, old)
            trust = self.trust_at(new)
            check_creator(self.repository, self.url or "", pinned, new, trust, is_new=is_new)
        if old is None or old == new:
            return None
        if new is None or not self.repository.contains(new, old):
            return "has been rewritten" if new else "has been emptied"
        return self._how_trust_was_bypassed(new) or self._how_main_was_wiped(old, new)

    def _how_trust_was_bypassed(self, new: str) -> str | None:
        """Whether a merge put another history first, making its creator the first signer."""
        was, now = self.trust, self.trust_at(new)
        if not was.signers or (was.signers, was.policy) == (now.signers, now.policy):
            return None
        is_continued = any(commit.op == was.op for commit, _ in main_line(self.history, new))
        return None if is_continued else "has been moved onto a history with other signers or rules"

    def _how_main_was_wiped(self, old: str, new: str) -> str | None:
        """Whether an untrusted commit has deleted all of it, or more than a promotion may."""
        repository, is_note = self.repository, self.wiki.layout.kind_of
        signers = self.trust.signers | self.trust_at(new).signers
        for commit, before in main_line(self.history, new):
            if repository.contains(old, commit.op):
                break
            if signer_of(repository, commit.op, signers) not in signers:
                changes = [c for c in repository.changes(before, commit.op) if is_note(c.path)]
                deleted = [change.path for change in changes if change.new is None]
                lost = len(deleted) - sum(change.old is None for change in changes)
                if lost > 0:
                    lost -= self._deleted_by_the_trusted(commit, deleted, signers)
                if lost > self.trust.policy.max_deletions or (
                    lost > 0
                    and not any(is_note(c.path) for c in repository.changes(None, commit.op))
                ):
                    gone = plural(lost, "note")
                    return f"has been emptied of {gone}, by an untrusted {commit.op[:12]}"
        return None

    def _deleted_by_the_trusted(
        self, commit: Commit, paths: list[str], signers: Container[str]
    ) -> int:
        """How many of a host's deletions a trusted key made, in a branch that the host merged."""
        repository, deleted = self.repository, set()
        for tip in {*self.remote_tips().values(), commit.merged} - {None}:
            for own in self.history.every(tip, since=commit.parent):
                if repository.is_own_making(own.op) and not own.merged:
                    gone = {c.path for c in self.history.changes(own) if c.new is None}
                    if not gone.isdisjoint(paths) and self.signer_of(own.op) in signers:
                        deleted |= gone
        return len(deleted.intersection(paths))

    def rewritten(self, problem: str) -> RemoteError:
        """The error for a main that has lost something."""
        return RemoteError(
            f"main at {shown(self.url or '')} {problem}. Nothing here was changed.",
            f"Find out why. `lorewell sync {self.wiki.meaning.reference} --accept-rewrite` then "
            "goes on, but leaves out what no branch there has any more, since it may have been "
            "purged. If that was lost by accident, use --put-back instead.",
            code="remote_rewritten",
        )

    def accept(self, main: str | None) -> None:
        """Take a commit as main, and remember the keys that it trusts or once did."""
        if main is None or main == self.main:
            return
        # A process may have died holding it, and the sync lock keeps all others out.
        (self.repository.git_dir / f"{_ACCEPTED}.lock").unlink(missing_ok=True)
        self.repository.git.references.create(_ACCEPTED, main, force=True)
        known = self.trust.signers | {key: was[0] for key, was in self.trust.revoked.items()}
        with self.wiki.store.locked():
            file = self.wiki.store.state / KNOWN_SIGNERS
            text = file.read_text() if file.exists() else ""
            if new := [signer_line(key, names) for key, names in known.items() if key not in text]:
                files.write_atomically(file, "".join([text, *new]).encode())

    def push(self, op: str, branch: str) -> bool:
        """Push an op to a branch. False if the branch there has moved on."""
        if is_pushed := self.remote.push(op, branch):
            self.repository.git.references.create(FETCHED + branch, op, force=True)
        return is_pushed

    def extend_main(self, make: Callable[[], str | None]) -> str | None:
        """Push the commit that `make` builds on main, again if another gets in first."""
        with ExitStack() as stack:
            for attempt in range(_ATTEMPTS):
                op = make()
                if op is None or self.push(op, "main"):
                    self.accept(op)
                    return op
                if attempt == 0:
                    stack.enter_context(ahead_of_servers(self.remote, "refs/heads/main"))
                self.fetch()
        raise Conflict(
            "Others kept changing main at the remote, or it is locked there.",
            "Nothing was lost. Try again.",
            code="main_busy",
        )

    def commit_on_main(
        self,
        contents: Mapping[str, bytes | str | None],
        intent: Intent,
        *,
        merged: str | None = None,
        parent: str | None = None,
    ) -> str:
        """Write a commit on main, unpushed. Each file is bytes, a blob's id, or None to delete."""
        write = self.repository.write_blob
        blobs = {path: write(v) if isinstance(v, bytes) else v for path, v in contents.items()}
        if SIGNERS not in blobs and not self.trust.texts.get(SIGNERS):
            first = self.sealed_files({})
            blobs |= {path: write(data) if data else None for path, data in first.items()}
        signing = (self.identity, self.wiki.store.actor.person, merged)
        return self.repository.write_commit(parent or self.main, blobs, intent, *signing)

    def sealed_files(
        self, changed: Mapping[str, str], after: Sequence[str] = ()
    ) -> dict[str, bytes | None]:
        """The signers and the policy as they are to be on main, signed by this machine's key."""
        texts = {SIGNERS: "", POLICY: ""} | self.trust.texts | dict(changed)
        if not parse_signers(texts[SIGNERS]):
            texts[SIGNERS] = self.first_signers()
        texts = sealed(texts, after or [self.trust.state], self.identity)
        return {path: text.encode() or None for path, text in texts.items()}

    def first_signers(self) -> str:
        """The list of signers with this key added. Whoever first extends main becomes one."""
        signers = self.trust.signers | {self.identity.public_key: self._own_principals()}
        return "".join(signer_line(*signer) for signer in signers.items())

    def check_trusted(self) -> None:
        """Raise `Refused` unless this machine's key may change main."""
        if not self.trust.allows(self.identity.public_key):
            raise Refused(
                "Only a trusted signer may change main, and this machine's key is not one.",
                f"Ask one to run: lorewell trust BASE add '{self.identity.public_key}'",
                code="not_trusted",
            )

    def _own_principals(self) -> list[str]:
        """The addresses for this key in the list of signers, with all that it has used here."""
        key, person = self.identity.public_key, self.wiki.store.actor.person
        used = {address_of(commit.author): commit.op for commit in self.history.commits()}
        own = [address for address, op in used.items() if self.signer_of(op) == key]
        return principals_of(key, own + ([person.email] if person else []))
