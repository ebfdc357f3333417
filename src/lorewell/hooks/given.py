"""What a project's agents were given lately: by the hooks, and by their own searches over MCP."""

import heapq
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

from lorewell import clock
from lorewell.hooks.record import (
    KEPT_DAYS,
    Moment,
    append_moment,
    read_moments,
    record_prefix,
    remove_old_records,
)
from lorewell.workspace.workspace import Workspace

_SEARCH_FILE_BYTES = 500_000


def record_search(workspace: Workspace, moment: Moment) -> None:
    """Record what an agent's search gave it. A day has two files; a full one replaces the other.

    Files go by the day, because a record is removed only when all of it is old.
    """
    prefix = record_prefix(workspace)
    file = prefix.with_name(f"{prefix.name}.searches-{clock.today()}.jsonl")
    with suppress(OSError):
        if not file.exists():
            remove_old_records(file.parent)
        elif file.stat().st_size > _SEARCH_FILE_BYTES:
            file.replace(file.with_suffix(".earlier.jsonl"))
    append_moment(file, moment)


def latest_moments(workspace: Workspace) -> Iterator[Moment]:
    """The project's moments of the last two weeks, newest first.

    A file is read only once it may hold the next one.
    """
    prefix, written = record_prefix(workspace), []
    for file in prefix.parent.glob(f"{prefix.name}*.jsonl"):
        with suppress(OSError):
            written.append((file.stat().st_mtime, file))
    oldest = clock.timestamp(clock.now() - timedelta(days=KEPT_DAYS))
    # Moments of one second keep the order of their files and lines.
    waiting: list[tuple[float, int, int, Moment]] = []
    for rank, (modified, file) in enumerate(sorted(written, reverse=True)):
        while waiting and -waiting[0][0] > modified:
            yield heapq.heappop(waiting)[-1]
        for line, moment in enumerate(read_moments(file)):
            with suppress(ValueError, TypeError):
                if moment.time >= oldest:
                    heapq.heappush(waiting, (-moment.seconds, rank, -line, moment))
    while waiting:
        yield heapq.heappop(waiting)[-1]
