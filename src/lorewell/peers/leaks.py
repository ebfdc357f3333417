"""Keeping a secret that was typed in an editor from being pushed."""

from lorewell.errors import Refused
from lorewell.notes.encoding import clean, decode
from lorewell.notes.secrets import find_secrets
from lorewell.peers.peer import Peer
from lorewell.peers.remote import FETCHED
from lorewell.store.history import Commit
from lorewell.store.ops import BASELINE, OUTSIDE_EDIT

# Every other op was checked as it was made, or was let through on purpose.
_UNCHECKED = (BASELINE, OUTSIDE_EDIT, "commit")


def refuse_unpushed_secrets(peer: Peer) -> None:
    """A secret counts even if a later op took it out, since history is pushed whole."""
    git = peer.repository.git
    walker = git.walk(peer.repository.head)
    for name in git.references:
        if name.startswith(FETCHED):
            walker.hide(peer.repository.target(name) or "")
    for commit in (peer.history.commit(str(each.id)) for each in walker):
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
    earlier += [peer.history.version(commit.merged, c.path) for c in changes if commit.merged]
    for change in changes:
        text = text_of(change.new)
        for secret in find_secrets(text):
            if not any(text[secret.start : secret.end] in text_of(blob) for blob in earlier):
                line = text.count("\n", 0, secret.start) + 1
                return f"{change.path} seems to hold {secret.kind}, on line {line}"
    return None
