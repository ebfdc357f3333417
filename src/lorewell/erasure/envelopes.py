"""Telling the peers exactly what was erased, in a way that only the old history can read.

An envelope is encrypted with the bytes of an old commit that held the text. Whoever can open it has
the text anyway, and a peer that has followed the erasure has dropped that commit.
"""

import hashlib
import json
from base64 import urlsafe_b64encode
from collections.abc import Iterable
from contextlib import suppress

from cryptography.fernet import Fernet, InvalidToken

from lorewell.erasure.graph import Version
from lorewell.erasure.phrases import Phrases
from lorewell.erasure.scrubber import Scrubber
from lorewell.notes.encoding import decode
from lorewell.store.repository import Repository

_PADDED_TO = 256  # or an envelope would tell the text's length


def seal_markers(scrubber: Scrubber) -> tuple[str, ...]:
    """Encrypt each text and its marker, once for each commit in which the text first appears."""
    graph, envelopes = scrubber.graph, []
    for text, marker in scrubber.target.markers.items():
        record = json.dumps({text: marker})
        padded = (record + " " * (-len(record) % _PADDED_TO)).encode()
        phrases, holders = Phrases({text: marker}), set[str | None]()
        for commit in graph.commits:
            if not holders.isdisjoint((commit.parent, commit.merged)):
                holders.add(commit.op)
            elif _adds(scrubber, commit.op, phrases):
                holders.add(commit.op)
                token = _cipher(graph.repository, commit.op).encrypt(padded).decode()
                envelopes.append(f"{commit.op} {token}")
    return tuple(envelopes)


def open_markers(repository: Repository, envelopes: Iterable[str]) -> dict[str, str]:
    """Return the texts and markers of the envelopes whose old commits are still here."""
    markers: dict[str, str] = {}
    for envelope in envelopes:
        op, _, token = envelope.partition(" ")
        with suppress(InvalidToken, ValueError):  # a later erasure may have altered the record
            if repository.has(op):
                markers |= json.loads(_cipher(repository, op).decrypt(token))
    return markers


def _adds(scrubber: Scrubber, op: str, phrases: Phrases) -> bool:
    """Whether a commit has the text in its message, or in the name or the words of a file."""
    repository = scrubber.graph.repository
    versions = (Version(change.path, change.new or "") for change in scrubber.graph.changes[op])
    return phrases.are_in_bytes(repository.commit(op).raw_message) or any(
        phrases.are_in(f"{version.path}\0{decode(repository.read_blob(version.blob))[0]}")
        for version in versions
        if version in scrubber.edits
    )


def _cipher(repository: Repository, op: str) -> Fernet:
    return Fernet(urlsafe_b64encode(hashlib.sha256(repository.commit(op).read_raw()).digest()))
