"""What `doctor` says about the shared vector database."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial

from lorewell.hosts.findings import Diagnosis
from lorewell.index import shared_erasure
from lorewell.index.postgres_link import (
    Connection,
    Link,
    Unavailable,
    lacks_pgvector,
    require_driver,
    unavailable,
)
from lorewell.store.setting_keys import VECTORS_URL
from lorewell.store.settings import Settings

_SECONDS = 5
_MAY_WRITE = """
SELECT coalesce(
    has_table_privilege(to_regclass('lorewell_vectors'), 'INSERT'),
    has_schema_privilege(current_schema(), 'CREATE')
)
"""
# The version that is there, or that this user could create.
_PGVECTOR = """
SELECT coalesce(installed_version, default_version) FROM pg_available_extensions
WHERE name = 'vector' AND (installed_version IS NOT NULL OR current_setting('is_superuser') = 'on')
"""


def check_vectors(settings: Settings, connects: bool) -> Iterator[Diagnosis]:
    """Nothing, if there is no database. It is disposable, so no finding is worse than a warning."""
    finding, url = partial(Diagnosis, "vectors", "vectors"), settings.vectors_url
    if shared_erasure.waiting(settings.homes):
        fix = "Run `lorewell status BASE` with `vectors.url` set to it, once it is up."
        yield finding("warning", "An erased text's vectors are still in a database.", fix)
    if url is None:
        return
    if url.has_password and settings.get(VECTORS_URL).source == "project":
        fix = "Change the password, and keep the new one in ~/.pgpass or $PGPASSWORD."
        yield finding("warning", "The project's settings hold the database's password.", fix)
    try:
        require_driver()
        if connects:
            with closing(Link(url, settings.homes, hurried=False)) as link:
                link.run(_examine, _SECONDS)
    except Unavailable as error:
        yield finding("warning", error.message, error.hint)
    else:
        yield finding("ok", f"{url} answers" if connects else f"{url}; --check connects to it")


def _examine(connection: Connection) -> None:
    from lorewell.index.graphs import is_recent

    if not connection.execute(_MAY_WRITE).fetchall()[0][0]:
        raise unavailable("lets this user add no vectors", "Let it create and change tables.")
    if not any(is_recent(version) for (version,) in connection.execute(_PGVECTOR)):
        raise lacks_pgvector()
