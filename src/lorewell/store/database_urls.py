"""A PostgreSQL address, as a URL or as `key=value` pairs, and how to show it without a password.

Only parts that are known to be harmless are shown, since in a malformed address any part may be a
piece of the password.
"""

import hashlib
import re
from typing import Any, Self

HIDDEN = "***"
NO_DATABASE = "none"
_HOST = r"(?:[\w.%-]*|\[[\w:.%]+\])(?::\d+)?"
_URL = re.compile(
    r"(?P<scheme>postgres(?:ql)?://)(?:(?P<user>[\w.%+-]*)(?P<password>:[^@/]*)?@)?"
    rf"(?P<place>{_HOST}(?:,{_HOST})*(?:/[\w.%-]*)?)(?:\?(?P<query>\w+=[^&@]*(?:&\w+=[^&@]*)*))?"
)
_PAIR = re.compile(r"\s*(\w+)\s*=\s*('(?:[^'\\]|\\.)*'|[^\s'\\]+)(?:\s+|$)")
_HARMLESS = ("host", "hostaddr", "port", "dbname", "user", "service", "sslmode", "passfile")
_PASSWORD = re.compile(r"password\s*=|://[^/]*:.*@", re.IGNORECASE | re.DOTALL)


class DatabaseUrl(str):
    """An address whose text has no password, so that nothing can print one by mistake."""

    revealed: str

    def __new__(cls, url: str) -> Self:
        self = super().__new__(cls, shown(url))
        self.revealed = url
        return self

    @property
    def has_password(self) -> bool:
        return bool(_PASSWORD.search(self.revealed))

    @property
    def key(self) -> str:
        """A file name that stands for the database, whatever its password is."""
        place = re.sub(r"[:?&\s]?(password=)?\*\*\*", "", self).strip() or self.revealed
        return hashlib.sha256(place.encode(errors="replace")).hexdigest()[:16]


def shown(url: Any) -> str:
    """An address with `***` for all that is or may be secret."""
    if not isinstance(url, str):
        return HIDDEN
    if url == NO_DATABASE:
        return url
    if match := _URL.fullmatch(url):
        password = f":{HIDDEN}" if match["password"] else ""
        user = "" if match["user"] is None else f"{match['user']}{password}@"
        pairs = re.findall(r"(\w+)=([^&]*)", match["query"] or "")
        query = "?" + "&".join(_shown_pair(*pair) for pair in pairs) if pairs else ""
        return f"{match['scheme']}{user}{match['place']}{query}"
    if url.strip() and not _PAIR.sub("", url):
        return " ".join(_shown_pair(*pair) for pair in _PAIR.findall(url))
    return HIDDEN


def _shown_pair(key: str, value: str) -> str:
    if key in _HARMLESS and re.fullmatch(r"[\w./,%-]+|[0-9a-fA-F:]+", value):
        return f"{key}={value}"
    return f"{key}={HIDDEN}" if key in (*_HARMLESS, "password") else HIDDEN
