"""Verifying a commit's SSH signature, as OpenSSH's PROTOCOL.sshsig lays it out."""

import base64
import hashlib
import re
import struct
from collections.abc import Collection

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa, utils

from lorewell.store.identity import ssh_strings
from lorewell.store.repository import Repository
from lorewell.store.rewritten import origin_of

KEY = re.compile(r"(?:ssh-ed25519|ssh-rsa|ecdsa-sha2-nistp\d+)[ \t]+AAAA[A-Za-z0-9+/]+=*")
_MAGIC = b"SSHSIG\0\0\0\1"
_ARMOUR = re.compile(rb"-----BEGIN SSH SIGNATURE-----(.*)-----END SSH SIGNATURE-----", re.DOTALL)
_HASHES: dict[bytes, hashes.HashAlgorithm] = {
    b"rsa-sha2-256": hashes.SHA256(),
    b"rsa-sha2-512": hashes.SHA512(),
    b"ecdsa-sha2-nistp256": hashes.SHA256(),
    b"ecdsa-sha2-nistp384": hashes.SHA384(),
    b"ecdsa-sha2-nistp521": hashes.SHA512(),
}


def key_hash(key: str) -> str:
    """The eight digits that stand for a key in branch names and addresses."""
    try:
        return hashlib.sha256(base64.b64decode(key.split()[1])).hexdigest()[:8]
    except ValueError:
        return "invalid"


def is_usable_key(key: str) -> bool:
    """Whether the text is an SSH public key that can be loaded."""
    try:
        return bool(serialization.load_ssh_public_key(key.encode()))
    except (ValueError, UnsupportedAlgorithm):
        return False


def is_signed(repository: Repository, op: str) -> bool:
    """Whether a commit has a signature, valid or not, or had one before an erasure."""
    commit = repository.commit(op)
    origin = origin_of(commit)
    return bool(origin.signer if origin else commit.gpg_signature[0])


def signer_of(repository: Repository, op: str, vouchers: Collection[str] = ()) -> str | None:
    """The key that signed a commit, or None.

    A rewritten commit names its first signer, which is believed of that key and of `vouchers`.
    """
    key, origin = key_on(repository, op), origin_of(repository.commit(op))
    if origin is None or origin.signer == key:
        return key
    return origin.signer if key in vouchers else None


def key_on(repository: Repository, op: str) -> str | None:
    """The public key of a commit's valid signature, or None."""
    armoured, payload = repository.commit(op).gpg_signature
    return signer_of_bytes(armoured or b"", payload or b"")


def signer_of_bytes(armoured: bytes, payload: bytes) -> str | None:
    """The public key of a valid signature of `payload`, or None."""
    try:
        return _verified_key(armoured, payload)
    except (InvalidSignature, UnsupportedAlgorithm, ValueError, LookupError, struct.error):
        return None


def _verified_key(armoured: bytes, payload: bytes) -> str | None:
    match = _ARMOUR.search(armoured)
    blob = base64.b64decode(match[1]) if match else b""
    if not blob.startswith(_MAGIC):
        return None
    wire_key, namespace, reserved, digest, wrapped = _split(blob[len(_MAGIC) :])
    if namespace != b"git" or digest not in (b"sha256", b"sha512"):
        return None
    line = _split(wire_key)[0] + b" " + base64.b64encode(wire_key)
    hashed = hashlib.new(digest.decode(), payload).digest()
    signed = b"SSHSIG" + ssh_strings(namespace, reserved, digest, hashed)
    algorithm, signature = _split(wrapped)
    key = serialization.load_ssh_public_key(line)
    if isinstance(key, ed25519.Ed25519PublicKey):
        key.verify(signature, signed)
    elif isinstance(key, rsa.RSAPublicKey):
        key.verify(signature, signed, padding.PKCS1v15(), _HASHES[algorithm])
    elif isinstance(key, ec.EllipticCurvePublicKey):
        r, s = map(int.from_bytes, _split(signature))
        key.verify(utils.encode_dss_signature(r, s), signed, ec.ECDSA(_HASHES[algorithm]))
    else:
        return None
    return line.decode()


def _split(data: bytes) -> list[bytes]:
    values = []
    while data:
        (size,) = struct.unpack_from(">I", data)
        values.append(data[4 : 4 + size])
        data = data[4 + size :]
    return values
