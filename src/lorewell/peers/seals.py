"""The seal: a comment in the list of signers that signs both that list and the policy.

A commit's signature is lost when a git host squashes or rebases it. A seal travels in the file.
"""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from lorewell.store.identity import Identity
from lorewell.store.layout import POLICY, SIGNERS
from lorewell.store.signatures import signer_of_bytes

_LINE = re.compile(r"^# lorewell-seal after=([0-9a-f,]+) ([A-Za-z0-9+/=]+)$\n?", re.MULTILINE)


@dataclass(frozen=True)
class Seal:
    """A valid signature by `key`, which leads from one of the states in `after` to `state`."""

    key: str
    after: list[str]
    state: str


def sealed(texts: Mapping[str, str], after: Sequence[str], identity: Identity) -> dict[str, str]:
    """The two files, with a new seal in place of any older one."""
    signers = _LINE.sub("", texts[SIGNERS]).rstrip("\n") + "\n"
    armoured = identity.sign(_payload({**texts, SIGNERS: signers}, after))
    signature = "".join(armoured.splitlines()[1:-1])
    return {**texts, SIGNERS: f"{signers}# lorewell-seal after={','.join(after)} {signature}\n"}


def read_seal(texts: Mapping[str, str]) -> Seal | None:
    """The seal of the two files, or None if they have none that fits their text."""
    match = _LINE.search(texts.get(SIGNERS, ""))
    if match is None:
        return None
    after = match[1].split(",")
    armoured = f"-----BEGIN SSH SIGNATURE-----{match[2]}-----END SSH SIGNATURE-----"
    key = signer_of_bytes(armoured.encode(), _payload(texts, after))
    return Seal(key, after, state_of(texts, after)) if key else None


def state_of(texts: Mapping[str, str], after: Sequence[str]) -> str:
    """Name a state by its text and what it followed, so that no name ever comes back."""
    return hashlib.sha256(_payload(texts, after)).hexdigest()[:32]


def _payload(texts: Mapping[str, str], after: Sequence[str]) -> bytes:
    # No commit starts with a bracket, so neither kind of signature can pass for the other.
    signers = _LINE.sub("", texts.get(SIGNERS, ""))
    return json.dumps(["lorewell-seal", list(after), signers, texts.get(POLICY, "")]).encode()
