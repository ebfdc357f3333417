"""What an erasure must remove from the shared database, kept until that has been done.

The database can't tell which text a vector is of. So each base lists the hashes that it has sent,
and an erasure queues hashes for the next connection.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from lorewell.store import files
from lorewell.store.database_urls import DatabaseUrl
from lorewell.store.homes import Homes

_HASH_BYTES = 16
_QUEUE = "erased-vectors"


def record_sent(place: Path, url: DatabaseUrl, hashes: Iterable[bytes]) -> None:
    """List hashes that are about to be sent. The list lies beside the index, to outlive it."""
    with files.locked(_lock(place)), open(place.with_suffix(f".sent-{url.key}"), "ab") as sent:
        sent.truncate(sent.tell() - sent.tell() % _HASH_BYTES)  # a full disk may have cut one
        sent.write(b"".join(hashes))


def databases_of(place: Path, url: DatabaseUrl | None) -> set[str]:
    """The keys of the database that is set, and of any that a base has sent vectors to before."""
    earlier = {file.suffix.removeprefix(".sent-") for file in _lists(place)}
    return earlier | {url.key} if url else earlier


def queue(homes: Homes, database: str, hashes: Collection[bytes]) -> None:
    """Record that these vectors must go from the database with that key."""
    if hashes:
        file = homes.data / _QUEUE / f"{database}-{files.random_token()}"
        files.write_atomically(file, b"".join(hashes), mode=0o600)


def queue_all_sent_but(homes: Homes, place: Path, kept: Collection[bytes]) -> None:
    """Queue what a base has sent and no longer needs, such as the vectors of unrecorded edits."""
    for file in _lists(place):
        with files.locked(_lock(place)):
            sent = set(_hashes_in(file))
            queue(homes, file.suffix.removeprefix(".sent-"), sent.difference(kept))
            files.write_atomically(file, b"".join(sent.intersection(kept)))


def has_sent(place: Path) -> bool:
    """Whether a base has ever sent vectors to a database."""
    return any(_lists(place))


def waiting(homes: Homes, database: str = "") -> list[Path]:
    """The queued files for one database or for all, with those of a server's agents."""
    folders = [homes.data, *homes.data.glob("server/peers/*")]
    return [file for folder in folders for file in folder.glob(f"{_QUEUE}/{database or '[!.]'}*")]


def queued(homes: Homes, url: DatabaseUrl) -> Iterator[tuple[Path, list[bytes]]]:
    """Each queued file for a database with its hashes. The caller removes it when they are gone."""
    for file in waiting(homes, url.key):
        with suppress(FileNotFoundError):  # another process was quicker
            yield file, _hashes_in(file)


def _hashes_in(file: Path) -> list[bytes]:
    data = file.read_bytes()
    return [data[end - _HASH_BYTES : end] for end in range(_HASH_BYTES, len(data) + 1, _HASH_BYTES)]


def _lists(place: Path) -> list[Path]:
    return list(place.parent.glob(f"{place.name}.sent-*"))


def _lock(place: Path) -> Path:
    return place.with_suffix(".sending")
