"""Keeping a secret that was typed in an editor from being pushed."""

from lorewell.errors import Refused
from lorewell.notes.encoding import clean, decode
from lorewell.notes.secrets import find_secrets
from lorewell.peers.peer import Peer
from lorewell.store.history import Commit
from lorewell.store.ops import BASELINE, OUTSIDE_EDIT

# Every other op was checked as it was made, or was let through on purpose.
_UNCHECKED = (BASELINE, OUTSIDE_EDIT, "commit")


def refuse_unpushed_secrets(peer: Peer) -> None:
    """Raise `Refused` if an unpushed op has a secret, even one that a later op took out."""
    for commit in peer.commits_not_at_remote(peer.repository.head):
        if commit.intent.operation in _UNCHECKED and (found := _first_secret(peer, commit)):
            base = peer.wiki.meaning.reference
            raise Refused(
                f"{found}, as of op {commit.op[:12]}. Nothing was pushed.",
                f"Deleting it would leave it in history: give it to `lorewell erase {base}`. "
                "If it is harmless, sync with `allow_secrets` (--allow-secrets).",
                code="secret",
            )


def _first_secret(peer: Peer, commit: Commit) -> str | None:
    def text_of(blob: str | None) -> str:
        data = peer.history.content(blob) or b""
        is_binary = b"\0\0\0" in data[:4096] and not data.startswith((b"\xff\xfe", b"\0\0\xfe"))
        return "" if is_binary else clean(decode(data)[0])

    changes = peer.history.changes(commit)
    # What a renamed file had, or the other side of a merge, is not new.
    earlier = [change.old for change in changes]
    if commit.merged:
        earlier += [peer.history.version(commit.merged, change.path) for change in changes]
    for change in changes:
        text = text_of(change.new)
        for secret in find_secrets(text):
            if not any(text[secret.start : secret.end] in text_of(blob) for blob in earlier):
                line = text.count("\n", 0, secret.start) + 1
                return f"{change.path} seems to hold {secret.kind}, on line {line}"
    return None
