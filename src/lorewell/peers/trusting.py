"""Who the peers are, and changing the signers and the policy on main."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from lorewell import clock
from lorewell.errors import InvalidInput, NotFound, Refused
from lorewell.peers.peer import Peer
from lorewell.peers.rejecting import Rejections
from lorewell.peers.remote import RemoteError
from lorewell.peers.signers import (
    Policy,
    is_address,
    parse_signers,
    principals_of,
    signer_line,
    without_operation,
)
from lorewell.store.layout import POLICY, SIGNERS
from lorewell.store.signatures import KEY, is_usable_key, key_hash, signer_of
from lorewell.wiki.writing import Request


@dataclass(frozen=True)
class Signer:
    key: str
    hash: str
    addresses: list[str]
    is_me: bool


@dataclass(frozen=True)
class Trusted:
    signers: list[Signer]
    policy: Policy
    op: str | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class PeerInfo:
    """`ahead` counts its ops that main lacks. It is `rejected` while it holds rejected work."""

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
    notes, found = _fetch_if_possible(peer), []
    rejections = Rejections(peer)
    for branch, tip in peer.branches().items():
        last, key = peer.history.commit(tip), signer_of(peer.repository, tip)
        ahead = len(rejections.waiting_ops(tip))
        about = (without_operation(last.author), clock.timestamp(last.time), ahead, key)
        standing = (key in peer.trust.signers, branch == peer.branch)
        found.append(PeerInfo(branch, *about, *standing, tip, bool(rejections.unheeded(tip))))
    return Peers(peer.branch, found, notes)


def show_trust(peer: Peer) -> Trusted:
    notes = _fetch_if_possible(peer)
    return _describe(peer, None, notes)


def add_signer(
    peer: Peer, line: str, addresses: Sequence[str], request: Request, *, server: bool = False
) -> Trusted:
    """An address in the key's comment is one that it may sign under. A server may use any."""
    match = KEY.search(line)
    key = " ".join(match[0].split()) if match else ""
    if not match or not is_usable_key(key):
        raise InvalidInput(
            "That is not an SSH public key.",
            "Give the line that `lorewell whoami` prints for them.",
        )
    named = [*filter(is_address, line[match.end() :].split()), *addresses]

    def changed(text: str) -> str:
        known = parse_signers(text).get(key, [])
        new = [name for name in principals_of(key, named) + ["*"] * server if name not in known]
        return _without(text, key) + signer_line(key, known + new) if new else text

    return _change(peer, SIGNERS, changed, request, f"add {key_hash(key)}")


def revoke_signer(peer: Peer, name: str, request: Request) -> Trusted:
    """`name` is a key, its hash or one of its addresses."""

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
    import tomlkit

    defaults = vars(Policy())
    for name, value in values.items():
        if type(value) is not type(defaults.get(name)) or (type(value) is int and value < 0):
            raise InvalidInput(
                f"The policy can't have {name} = {value!r}.", f"Its defaults are {defaults}."
            )

    def changed(text: str) -> str:
        wanted = vars(peer.trust.policy) | dict(values)
        return text if wanted == vars(peer.trust.policy) else tomlkit.dumps(wanted)

    return _change(peer, POLICY, changed, request, "the policy")


def _change(
    peer: Peer, file: str, changed: Callable[[str], str], request: Request, subject: str
) -> Trusted:
    def make() -> str | None:
        peer.check_trusted()
        old = peer.trust.texts.get(file, "")
        if file == SIGNERS and not parse_signers(old):
            old = peer.first_signers()
        new = changed(old)
        intent = request.intent("trust", subject)
        return None if new == old else peer.commit_on_main(peer.sealed_files({file: new}), intent)

    peer.fetch()
    return _describe(peer, peer.extend_main(make), [])


def _without(text: str, key: str) -> str:
    return "".join(f"{line}\n" for line in text.splitlines() if key not in parse_signers(line))


def _describe(peer: Peer, op: str | None, notes: list[str]) -> Trusted:
    signers = [
        Signer(key, key_hash(key), names, key == peer.identity.public_key)
        for key, names in peer.trust.signers.items()
    ]
    return Trusted(signers, peer.trust.policy, op, notes)


def _fetch_if_possible(peer: Peer) -> list[str]:
    try:
        peer.fetch()
    except RemoteError as error:
        return [f"{error.message} This is as of the last sync."]
    return []
