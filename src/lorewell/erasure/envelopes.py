"""Telling the peers exactly what was erased, in a way that only the old history can read.

An envelope is encrypted with the bytes of an old commit that held the text. Whoever can open it has
the text anyway, and a peer that has followed the erasure has dropped that commit.
"""

import hashlib
import json
from base64 import urlsafe_b64encode
from collections.abc import Iterable, Mapping
from contextlib import suppress

from cryptography.fernet import Fernet, InvalidToken

from lorewell.store.repository import Repository

_PADDED_TO = 256  # or an envelope would tell the text's length


def seal_markers(
    repository: Repository, markers: Mapping[str, str], old_ops: Iterable[str]
) -> tuple[str, ...]:
    """Encrypt the texts and their markers once for each of the old commits."""
    text = json.dumps(markers)
    padded = (text + " " * (-len(text) % _PADDED_TO)).encode()
    return tuple(f"{op} {_cipher(repository, op).encrypt(padded).decode()}" for op in old_ops)


def open_markers(repository: Repository, envelopes: Iterable[str]) -> dict[str, str]:
    """Return the texts and markers of the envelopes whose old commits are still here."""
    markers: dict[str, str] = {}
    for envelope in envelopes:
        op, _, token = envelope.partition(" ")
        with suppress(InvalidToken, ValueError):  # a later erasure may have altered the record
            if repository.has(op):
                markers |= json.loads(_cipher(repository, op).decrypt(token))
    return markers


def _cipher(repository: Repository, op: str) -> Fernet:
    return Fernet(urlsafe_b64encode(hashlib.sha256(repository.commit(op).read_raw()).digest()))
