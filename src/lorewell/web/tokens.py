"""Access tokens. Only their hashes are stored."""

import hashlib
import re
import secrets
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field

from lorewell import clock
from lorewell.base import Base
from lorewell.base.opened import wiki_of
from lorewell.errors import Conflict, InvalidInput, NotFound, storage_errors
from lorewell.peers.peer import as_peer
from lorewell.peers.signers import is_address
from lorewell.peers.token_list import Records, accept_tokens, accepted_tokens, change_tokens
from lorewell.store import files
from lorewell.store.homes import Homes
from lorewell.workspace.agent_files import checked_name
from lorewell.workspace.locations import Location


@dataclass(frozen=True)
class Token:
    """What a secret allows: all, unless `bases` or `agents` are set. No `person` means an agent."""

    name: str
    id: str
    write: bool
    person: str | None
    bases: list[str]
    agents: list[str]
    created: str
    paths: list[str] = field(default_factory=list)  # of `bases`, since names can be shared

    @property
    def is_scoped(self) -> bool:
        """Whether it reaches only some bases or agents."""
        return bool(self.bases or self.agents)


class Tokens:
    """The tokens of this machine's server."""

    def __init__(self, homes: Homes):
        self._file = homes.data / "server" / "tokens.json"

    def all(self) -> list[Token]:
        """Every token."""
        return [Token(**record) for record in self._load().values()]

    def find(self, secret: str) -> Token | None:
        """The token for a secret. The file is read each time, so a revocation holds at once."""
        record = self._load().get(_hash(secret))
        return Token(**record) if record else None

    def add(
        self,
        name: str,
        *,
        write: bool = False,
        person: str | None = None,
        bases: Sequence[Location] = (),
        agents: Sequence[str] = (),
    ) -> tuple[Token, str]:
        """Make a token, and return it with its secret, which can't be had again."""
        if not re.fullmatch(r"\w[\w .'-]{0,59}", name):
            raise InvalidInput(f"{name[:80]!r} can't name a token.", "Use letters and digits.")
        if person is not None and not is_address(person):
            raise InvalidInput(
                f"{person[:80]!r} is not an email address.", "Give the person's own."
            )
        secret = f"lw_{secrets.token_urlsafe(32)}"
        token = Token(
            name,
            files.random_token(4),
            write,
            person,
            bases=[place.name for place in bases],
            agents=[checked_name(agent, "agent id") for agent in agents],
            created=clock.today().isoformat(),
            paths=[place.path for place in bases],
        )

        def with_it(known: Records) -> Records:
            if any(other["name"] == name for other in known.values()):
                raise Conflict(
                    f"A token is already named {name!r}.", "Revoke it, or choose another name."
                )
            return known | {_hash(secret): asdict(token)}

        self._change(with_it, f"add {token.id}")
        return token, secret

    def revoke(self, name: str) -> Token:
        """Remove a token by its name or id, and return it."""
        revoked: list[Token] = []

        def without_it(known: Records) -> Records:
            key = next((k for k, t in known.items() if name in (t["name"], t["id"])), None)
            if key is None:
                raise NotFound(f"There is no token {name[:80]!r}.", "`token list` has their names.")
            revoked.append(Token(**known[key]))
            return {other: record for other, record in known.items() if other != key}

        self._change(without_it, "revoke one")
        return revoked[-1]

    def _load(self) -> Records:
        records: Records = files.read_json(self._file, {})
        return records

    def _change(self, change: Callable[[Records], Records], subject: str) -> None:
        with storage_errors(), files.locked(self._file.with_suffix(".lock")):
            files.write_json(self._file, change(self._load()))


class SharedTokens(Tokens):
    """The tokens of all the servers that share a base. They are kept at its remote."""

    def __init__(self, base: Base):
        self._wiki = wiki_of(base)

    def fetch(self) -> None:
        """Take up the remote's list. A server's clone does so before each request."""
        with as_peer(self._wiki) as peer:
            peer.fetch()
            accept_tokens(peer)

    def _load(self) -> Records:
        return accepted_tokens(self._wiki.store)

    def _change(self, change: Callable[[Records], Records], subject: str) -> None:
        with as_peer(self._wiki) as peer:
            change_tokens(peer, change, subject)


def _hash(secret: str) -> str:
    # A secret has 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
