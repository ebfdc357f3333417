"""Access tokens. Only their hashes are stored."""

import hashlib
import re
import secrets
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from lorewell import clock
from lorewell.errors import Conflict, InvalidInput, NotFound, storage_errors
from lorewell.peers.signers import is_address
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
    def __init__(self, homes: Homes):
        self._file = homes.data / "server" / "tokens.json"

    def all(self) -> list[Token]:
        """Every token."""
        return list(self._load().values())

    def find(self, secret: str) -> Token | None:
        """The token for a secret. The file is read each time, so a revocation holds at once."""
        return self._load().get(_hash(secret))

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
        with storage_errors(), files.locked(self._file.with_suffix(".lock")):
            known = self._load()
            if any(other.name == name for other in known.values()):
                raise Conflict(
                    f"A token is already named {name!r}.", "Revoke it, or choose another name."
                )
            self._save(known | {_hash(secret): token})
        return token, secret

    def revoke(self, name: str) -> Token:
        """Remove a token by its name or id, and return it."""
        with storage_errors(), files.locked(self._file.with_suffix(".lock")):
            known = self._load()
            key = next(
                (key for key, token in known.items() if name in (token.name, token.id)), None
            )
            if key is None:
                raise NotFound(f"There is no token {name[:80]!r}.", "`token list` has their names.")
            token = known.pop(key)
            self._save(known)
        return token

    def _load(self) -> dict[str, Token]:
        return {key: Token(**record) for key, record in files.read_json(self._file, {}).items()}

    def _save(self, tokens: dict[str, Token]) -> None:
        files.write_json(self._file, {key: asdict(token) for key, token in tokens.items()})


def _hash(secret: str) -> str:
    # A secret has 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
