"""The tokens of a base's servers: a signed list of hashes, on a branch of the remote.

Anybody who may push can replace that branch. So a list counts only if a trusted key signed it, for
this base, and it is newer than the one that this clone has accepted.
"""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from lorewell import clock
from lorewell.errors import Conflict, Refused
from lorewell.peers.peer import Peer
from lorewell.peers.remote import FETCHED, TOKENS_BRANCH
from lorewell.peers.signers import main_line
from lorewell.store import files
from lorewell.store.ops import Intent
from lorewell.store.rewritten import first_id
from lorewell.store.store import Store

Records = dict[str, dict[str, Any]]

_FILE = "tokens.json"
_ATTEMPTS = 20
_log = logging.getLogger(__name__)


def accepted_tokens(store: Store) -> Records:
    """The tokens of the newest list that this clone has accepted, by their hashes."""
    records: Records = _accepted(store).get("tokens", {})
    return records


def accept_tokens(peer: Peer) -> bool:
    """Take up the fetched list if it counts. False if the remote has one that doesn't."""
    store, tip = peer.wiki.store, peer.repository.target(FETCHED + TOKENS_BRANCH)
    known = _accepted(store)
    if tip == known.get("op"):
        return True
    listed = _read(peer, tip) if tip and peer.signer_of(tip) in peer.trust.signers else {}
    # An erasure may have rewritten the accepted list, which then keeps its number.
    if listed.get("serial", -1) < known.get("serial", 0) or not _is_for_this_base(peer, listed):
        return False
    files.write_json(store.state / _FILE, listed | {"op": tip})
    return True


def change_tokens(peer: Peer, change: Callable[[Records], Records], subject: str) -> None:
    """Push a changed list, again if another gets in first."""
    for _ in range(_ATTEMPTS):
        peer.fetch()
        if peer.identity.public_key not in peer.trust.signers:
            raise Refused(
                "Only a trusted signer may change a base's tokens, and this key is not one.",
                f"Ask one to run: lorewell trust BASE add '{peer.identity.public_key}'",
                code="not_trusted",
            )
        is_sound, known = accept_tokens(peer), _accepted(peer.wiki.store)
        if not is_sound:
            _log.warning(
                "The remote's list of tokens is missing, old or not signed by a trusted key. "
                "This replaces it with the last one that this clone saw: check `token list`."
            )
        # The time outranks a newer list that was lost before this clone saw it.
        serial = max(known.get("serial", 0) + 1, int(clock.now().timestamp() * 1000))
        tokens = change(known.get("tokens", {}))
        main = first_id(peer.repository, peer.main or "")
        text = json.dumps({"main": main, "serial": serial, "tokens": tokens}, indent=1)
        repository, intent = peer.repository, Intent("token", subject)
        blobs = {_FILE: repository.write_blob(text.encode())}
        tip = repository.target(FETCHED + TOKENS_BRANCH)
        op = repository.write_commit(tip, blobs, intent, peer.identity, None)
        if peer.push(op, TOKENS_BRANCH):
            accept_tokens(peer)
            return
    raise Conflict("Others kept changing the tokens.", "Try again.", code="main_busy")


def _accepted(store: Store) -> dict[str, Any]:
    known: dict[str, Any] = files.read_json(store.state / _FILE, {})
    return known


def _read(peer: Peer, op: str) -> dict[str, Any]:
    """The list in a commit. A trusted key's ordinary op, which may hold any file, has none."""
    if peer.history.commit(op).intent.operation == "token":
        with suppress(ValueError, TypeError):
            return dict(json.loads(peer.history.content(peer.history.version(op, _FILE)) or b""))
    return {}


def _is_for_this_base(peer: Peer, listed: dict[str, Any]) -> bool:
    """Whether main has the commit that a list names. One key may sign lists for many bases."""
    line = (commit.op for commit, _ in main_line(peer.history, peer.main))
    return any(first_id(peer.repository, op) == listed.get("main") for op in line)
