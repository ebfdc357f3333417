"""Pinning the creator's key, so that a clone believes only signers who go back to it."""

from collections.abc import Iterator

from lorewell.peers.remote import RemoteError, shown
from lorewell.peers.seals import read_seal
from lorewell.peers.signers import Trust, parse_key, parse_signers, read_texts
from lorewell.store.history import History
from lorewell.store.layout import SIGNERS
from lorewell.store.repository import Repository
from lorewell.store.signatures import key_hash
from lorewell.store.store import Store

_SETTING = "lorewell.creator"


def pin_creator(store: Store, line: str) -> None:
    """Record the creator's key in this clone's git settings."""
    key = parse_key(line, "Give the creator's key, as `lorewell trust BASE` shows it to a peer.")
    with store.locked():
        repository = Repository(store.git_dir)
        repository.git.config[_SETTING] = key
        repository.git.free()


def pinned_creator(repository: Repository) -> str | None:
    """The key that this clone has pinned, if any."""
    return repository.setting(_SETTING)


def check_creator(
    repository: Repository, url: str, pinned: str, main: str, trust: Trust, *, is_new: bool
) -> None:
    """Refuse a main that isn't the pinned creator's. One that `is_new` here is searched whole."""
    if trust.creator != pinned:
        founder = f"the key {key_hash(trust.creator)}" if trust.creator else "no key"
        raise forged(url, f"was founded by {founder}, and not by the pinned {key_hash(pinned)}")
    if is_new and (key := next(_revoked_aside(repository, main, trust), None)):
        raise forged(url, f"passes over the revocation of the key {key_hash(key)}")


def forged(url: str, problem: str) -> RemoteError:
    """The error for a main that the pinned key doesn't vouch for."""
    return RemoteError(
        f"main at {shown(url)} {problem}. Nothing was taken from it.",
        "Check the address and the key with the base's creator. If both are right, main is forged "
        "and has to be restored at the host. If the key is wrong, give --creator again.",
        code="forged_main",
    )


def _revoked_aside(repository: Repository, main: str, trust: Trust) -> Iterator[str]:
    """Keys that count only because a merge put the history before their revocation first."""
    seen = set()
    for op in repository.walk(main, None):
        blob = repository.blob_at(op, SIGNERS)
        if blob is None or blob in seen:
            continue
        texts = read_texts(History(repository), op)
        seal = read_seal(texts)
        if seal is None:
            continue
        seen.add(blob)
        followed = [trust.states[state] for state in seal.after if state in trust.states]
        if seal.state not in trust.states and followed and seal.key in followed[0]:
            kept = parse_signers(texts[SIGNERS])
            yield from (key for key in followed[0] if key not in kept and key in trust.signers)
