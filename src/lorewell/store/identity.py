"""This machine's signing key, and the names that ops are made under."""

import base64
import hashlib
import re
import socket
import struct
import textwrap
from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from lorewell.errors import StorageError
from lorewell.store import files
from lorewell.store.homes import Homes

AGENT_DOMAIN = "agents.lorewell.invalid"


@dataclass(frozen=True)
class Identity:
    """A signing key. `name` replaces the host's, where one machine has several identities."""

    key: Ed25519PrivateKey
    name: str | None = None

    @classmethod
    def load(cls, homes: Homes) -> "Identity":
        """Read the key, making one on first use."""
        path = key_file(homes)
        if not path.exists():
            with files.locked(homes.data / "key.lock"):
                if not path.exists():
                    files.write_atomically(path, _new_key(), mode=0o600)
        try:
            key = serialization.load_ssh_private_key(path.read_bytes(), None)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, Ed25519PrivateKey):
            raise StorageError(
                f"{path} is not an unencrypted OpenSSH Ed25519 key.",
                "Restore it from a backup, or move it away to have a new key made.",
                code="bad_key",
            )
        return cls(key, homes.agent_name)

    @property
    def _wire_key(self) -> bytes:
        return ssh_strings(b"ssh-ed25519", self.key.public_key().public_bytes_raw())

    @property
    def public_key(self) -> str:
        """The key as OpenSSH writes it on one line."""
        return f"ssh-ed25519 {base64.b64encode(self._wire_key).decode()}"

    @property
    def agent_id(self) -> str:
        """The name in ASCII, and the key's short hash."""
        name = self.name or socket.gethostname().split(".")[0]
        plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")
        return f"{plain[:30] or 'host'}-{self._key_hash}"

    @property
    def branch_stem(self) -> str:
        """How this identity's branches start. Unlike `agent_id`, it keeps any script."""
        if self.name is None:
            return self.agent_id
        words = re.sub(r"[ .'-]+", "-", self.name.lower()).strip("-")
        # File names have 255 bytes, and a rejection adds to a branch's.
        return f"{words.encode()[:120].decode(errors='ignore')}-{self._key_hash}"

    @property
    def _key_hash(self) -> str:
        return hashlib.sha256(self._wire_key).hexdigest()[:8]

    @property
    def address(self) -> str:
        """The email address that its commits carry."""
        return f"{self.agent_id}@{AGENT_DOMAIN}"

    def sign(self, payload: bytes) -> str:
        """An armoured SSHSIG in git's namespace, as OpenSSH's PROTOCOL.sshsig lays it out."""
        scope = ssh_strings(b"git", b"", b"sha512")
        signed = b"SSHSIG" + scope + ssh_strings(hashlib.sha512(payload).digest())
        signature = ssh_strings(b"ssh-ed25519", self.key.sign(signed))
        blob = b"SSHSIG\0\0\0\1" + ssh_strings(self._wire_key) + scope + ssh_strings(signature)
        lines = textwrap.wrap(base64.b64encode(blob).decode(), 70)
        return "\n".join(["-----BEGIN SSH SIGNATURE-----", *lines, "-----END SSH SIGNATURE-----"])


def key_file(homes: Homes) -> Path:
    return homes.data / "id_ed25519"


def _new_key() -> bytes:
    return Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.OpenSSH,
        serialization.NoEncryption(),
    )


def ssh_strings(*values: bytes) -> bytes:
    """The values in SSH's wire format, each after its length."""
    return b"".join(struct.pack(">I", len(value)) + value for value in values)
