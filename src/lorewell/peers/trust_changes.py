"""Who the peers are, and changing the signers and the policy on main."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from lorewell import clock
from lorewell.errors import InvalidInput, NotFound, Refused
from lorewell.peers.peer import Peer
from lorewell.peers.pins import pinned_creator
from lorewell.peers.proposals import Proposal, propose_trust
from lorewell.peers.rejection import Rejections
from lorewell.peers.remote import Declined, RemoteError
from lorewell.peers.signers import (
    Policy,
    Trust,
    is_address,
    parse_key,
    parse_policy,
    parse_signers,
    principals_of,
    signer_line,
    without_operation,
)
from lorewell.store.layout import POLICY, SIGNERS
from lorewell.store.signatures import key_hash
from lorewell.wiki.change_types import Request


@dataclass(frozen=True)
class Signer:
    key: str
    hash: str
    addresses: list[str]
    is_me: bool


@dataclass(frozen=True)
class Trusted:
    """The trust that main has now. `creator` is the key to pin; `proposal` has to wait."""

    signers: list[Signer]
    policy: Policy
    op: str | None = None
    notes: list[str] = field(default_factory=list)
    creator: str | None = None
    is_pinned: bool = False
    proposal: Proposal | None = None


@dataclass(frozen=True)
class PeerInfo:
    """One branch. `ahead` counts its ops that main lacks, and `rejected` flags rejected work."""

    branch: str
    author: str
    time: str
    ahead: int
    key: str | None
    trusted: bool
    is_me: bool
    tip: str = ""
    rejected: bool = False


@dataclass(frozen=True)
class Peers:
    branch: str
    peers: list[PeerInfo]
    notes: list[str]


def list_peers(peer: Peer) -> Peers:
    """The peers' branches, freshly fetched if the remote can be reached."""
    notices, found = _fetch_if_possible(peer), []
    rejections = Rejections(peer)
    # The fetched branches are then on a history that the accepted main is no part of.
    is_behind_an_erasure = peer.erasure_ahead() is not None
    for branch, tip in peer.branches().items():
        last, key = peer.history.commit(tip), peer.signer_of(tip)
        if is_behind_an_erasure:
            ahead = sum(not c.merged for c in peer.history.every(tip, since=peer.fetched_main))
        else:
            ahead = len(rejections.waiting_ops(tip))
        about = (without_operation(last.author), clock.timestamp(last.time), ahead, key)
        standing = (key in peer.trust.signers, branch == peer.branch)
        found.append(PeerInfo(branch, *about, *standing, tip, bool(rejections.unheeded(tip))))
    return Peers(peer.branch, found, notices)


def show_trust(peer: Peer) -> Trusted:
    """The signers and the policy, freshly fetched if the remote can be reached."""
    return _describe(peer, None, _fetch_if_possible(peer))


def add_signer(
    peer: Peer, line: str, addresses: Sequence[str], request: Request, *, server: bool = False
) -> Trusted:
    """Trust a key, under these addresses and any in its comment. A server may use any."""
    key = parse_key(line, "Give the line that `lorewell whoami` prints for them.")
    named = [*filter(is_address, line.partition(key.split()[1])[2].split()), *addresses]

    def changed(text: str) -> str:
        known = parse_signers(text).get(key, [])
        wanted = principals_of(key, named) + (["*"] if server else [])
        new = [name for name in wanted if name not in known]
        return _without(text, key) + signer_line(key, known + new) if new else text

    return _change(peer, SIGNERS, changed, request, f"add {key_hash(key)}")


def revoke_signer(peer: Peer, name: str, request: Request) -> Trusted:
    """Stop trusting a signer. `name` is its key, its hash or one of its addresses."""

    def changed(text: str) -> str:
        signers = parse_signers(text)
        keys = [k for k, known in signers.items() if k in name or name in (key_hash(k), *known)]
        if len(keys) != 1:
            raise NotFound(
                f"{name[:100]!r} doesn't name one trusted signer.",
                f"Give its key, or one of these hashes: {', '.join(map(key_hash, signers))}.",
                code="signer_not_found",
            )
        if len(signers) == 1:
            raise Refused("That is the last trusted signer.", "Add another first.")
        return _without(text, keys[0])

    return _change(peer, SIGNERS, changed, request, f"revoke {name[:120]}")


def set_policy(peer: Peer, values: Mapping[str, Any], request: Request) -> Trusted:
    """Change some of the policy's values on main."""
    import tomlkit

    defaults = vars(Policy())
    for name, value in values.items():
        if type(value) is not type(defaults.get(name)) or (type(value) is int and value < 0):
            raise InvalidInput(
                f"The policy can't have {name} = {value!r}.", f"Its defaults are {defaults}."
            )

    def changed(text: str) -> str:
        old = vars(parse_policy(text))
        wanted = old | dict(values)
        return text if wanted == old else tomlkit.dumps(wanted)

    return _change(peer, POLICY, changed, request, "the policy")


def _change(
    peer: Peer, file: str, changed: Callable[[str], str], request: Request, subject: str
) -> Trusted:
    def texts(trust: Trust) -> dict[str, str] | None:
        old = trust.texts.get(file, "")
        if file == SIGNERS and not parse_signers(old):
            old = peer.first_signers()
        new = changed(old)
        return None if new == old else {file: new}

    def make() -> str | None:
        peer.check_trusted()
        new = texts(peer.trust)
        return None if new is None else peer.commit_on_main(peer.sealed_files(new), intent)

    intent = request.intent("trust", subject)
    peer.fetch()
    try:
        return _describe(peer, peer.extend_main(make), [])
    except Declined:
        return replace(_describe(peer, None, []), proposal=propose_trust(peer, texts, intent))


def _without(text: str, key: str) -> str:
    return "".join(f"{line}\n" for line in text.splitlines() if key not in parse_signers(line))


def _describe(peer: Peer, op: str | None, notices: list[str]) -> Trusted:
    signers = [
        Signer(key, key_hash(key), names, key == peer.identity.public_key)
        for key, names in peer.trust.signers.items()
    ]
    is_pinned = pinned_creator(peer.repository) is not None
    return Trusted(signers, peer.trust.policy, op, notices, peer.trust.creator, is_pinned)


def _fetch_if_possible(peer: Peer) -> list[str]:
    if (arbiter := peer.wiki.store.arbiter) and arbiter.is_behind:  # it has only just tried
        return ["This server can't keep up with the git remote. This is as of the last sync."]
    try:
        peer.fetch()
    except RemoteError as error:
        return [f"{error.message} This is as of the last sync."]
    return []
