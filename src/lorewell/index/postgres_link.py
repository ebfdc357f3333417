"""A connection to PostgreSQL on which no call outlasts its deadline, and no error tells secrets."""

import logging
import os
import socket
import time
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from lorewell.errors import LorewellError, install_command
from lorewell.store.database_urls import DatabaseUrl
from lorewell.store.homes import Homes
from lorewell.threads import in_thread

if TYPE_CHECKING:
    import psycopg

Connection: TypeAlias = "psycopg.Connection[Any]"
T = TypeVar("T")

_HURRIED_SECONDS = 1.0
_REST_SECONDS = 60
_SESSION = "SET lock_timeout = '20s'; SET jit = off"
_CHECK = "Check that it is running, and that `vectors.url` names it."
_LOGIN = ("refused the login", "Check the user and the password, which may be in ~/.pgpass.")
_NO_PGVECTOR = (
    "lacks pgvector 0.8 or later, which a large base is searched with",
    "Install that on its server, and run `CREATE EXTENSION vector` as a superuser.",
)
_BY_STATE = {
    "42501": ("denies this user a privilege", "Let it create and change the `lorewell_` tables."),
    "25006": ("is read-only", "Name the primary server in `vectors.url`."),
    "42P01": ("was emptied", "It is filled again as you go on."),
    "53": ("is out of disk space, memory or connections", "See its server's log."),
    "55P03": ("is busy", "It is tried again."),
}
# A failure to connect has no state, only libpq's words.
_BY_WORDS = {
    "password": _LOGIN,
    "authentication": _LOGIN,
    "pg_hba.conf": _LOGIN,
    "does not exist": ("has no such database or user", "Create it, or correct `vectors.url`."),
}

# Otherwise Python would print what psycopg logs about a broken connection.
logging.getLogger("psycopg").addHandler(logging.NullHandler())


class Unavailable(LorewellError):
    """The shared database can't be used just now."""

    code = "vectors_unavailable"


def unavailable(cause: str, hint: str) -> Unavailable:
    return Unavailable(f"The vector database {cause}.", hint)


def lacks_pgvector() -> Unavailable:
    return unavailable(*_NO_PGVECTOR)


def sharing_folder(homes: Homes) -> Path:
    """Where this machine keeps what it has learnt about shared databases."""
    return homes.cache / "shared-vectors"


def require_driver() -> None:
    """Load psycopg, or raise `Unavailable`."""
    try:
        import psycopg  # noqa: F401
    except ImportError:
        hint = f"Run `{install_command('postgres')}`."
        raise unavailable("needs the extra `postgres`", hint) from None


class Link:
    """One connection, made again as needed. A `hurried` one waits for a second at most.

    After any wait in vain, hurried links in all processes leave the database alone for a while.
    """

    def __init__(self, url: DatabaseUrl, homes: Homes, *, hurried: bool):
        self.url, self.hurried = url, hurried
        self._found_slow = sharing_folder(homes) / f"{url.key}.slow"
        self._idle: tuple[int, Connection] | None = None  # with the process that it belongs to

    def run(self, task: Callable[[Connection], T], seconds: float) -> T:
        """Run a task that can be repeated. Raises `Unavailable` for any failure of the database."""
        require_driver()
        import psycopg

        if self.hurried and self._is_resting():
            raise _too_slow()
        call = _Call(self.url, self._take(), task)
        if not wait([call.outcome], _HURRIED_SECONDS if self.hurried else seconds).done:
            call.abandon()
            with suppress(OSError):
                self._found_slow.parent.mkdir(parents=True, exist_ok=True)
                self._found_slow.touch()
            raise _too_slow()
        if call.connection and not call.connection.closed:
            self._idle = os.getpid(), call.connection
        error = call.outcome.exception()
        if isinstance(error, psycopg.Error):
            raise _explained(error) from None
        with suppress(OSError):
            self._found_slow.unlink()
        result: T = call.outcome.result()
        return result

    def close(self) -> None:
        if connection := self._take():
            connection.close()

    def _take(self) -> "Connection | None":
        idle, self._idle = self._idle, None
        return idle[1] if idle and idle[0] == os.getpid() else None

    def _is_resting(self) -> bool:
        try:
            return abs(time.time() - self._found_slow.stat().st_mtime) < _REST_SECONDS
        except OSError:
            return False


class _Call:
    """A task in a thread of its own, since libpq can't give up on a server that is silent."""

    def __init__(
        self, url: DatabaseUrl, connection: "Connection | None", task: Callable[[Connection], Any]
    ):
        self.connection = connection
        self._url, self._task, self._is_abandoned = url, task, False
        self.outcome = in_thread(self._attempt)

    def abandon(self) -> None:
        """Cut the connection, which ends the thread's wait."""
        import psycopg

        self._is_abandoned = True
        if connection := self.connection:
            with (
                suppress(OSError, psycopg.Error),
                socket.socket(fileno=socket.dup(connection.fileno())) as line,
            ):
                line.shutdown(socket.SHUT_RDWR)
        self.outcome.add_done_callback(self._close)

    def _close(self, _: object) -> None:
        if self.connection:
            self.connection.close()

    def _attempt(self) -> Any:
        import psycopg

        if self.connection:
            try:
                return self._task(self.connection)
            except psycopg.OperationalError:
                # The server may only have been restarted since the last call.
                if self._is_abandoned or not self.connection.closed:
                    raise
        try:
            self.connection = psycopg.connect(
                self._url.revealed,
                autocommit=True,
                prepare_threshold=None,
                connect_timeout=10,
                fallback_application_name="lorewell",
            )
        except (ValueError, OverflowError):
            raise psycopg.ProgrammingError from None
        if self._is_abandoned:
            return None
        self.connection.execute(_SESSION)
        return self._task(self.connection)


def _too_slow() -> Unavailable:
    return unavailable("doesn't answer in time", f"{_CHECK} It is tried again within a minute.")


def _explained(error: Exception) -> Unavailable:
    """The error in our own words. Those of libpq quote a malformed address, password and all."""
    import psycopg

    if state := getattr(error, "sqlstate", None):
        known = _BY_STATE.get(state) or _BY_STATE.get(state[:2])
        return unavailable(*known or (f"failed ({type(error).__name__})", "See its server's log."))
    if not isinstance(error, psycopg.OperationalError):
        hint = "Write it as postgresql://USER@HOST/DATABASE, with %-codes for special characters."
        return unavailable("has a malformed `vectors.url`", hint)
    reasons = (reason for words, reason in _BY_WORDS.items() if words in str(error))
    return unavailable(*next(reasons, ("can't be reached", _CHECK)))
