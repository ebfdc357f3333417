"""When a fact came to cite a ref, for a ref that has no anchor. Times are Unix times."""

from contextlib import suppress
from datetime import UTC, datetime, time

from lorewell import clock
from lorewell.notes.note import Note
from lorewell.notes.statement import read_statement
from lorewell.store.store import Store

_DAY = 24 * 3600
_TIME_ZONES = 14 * 3600


def written_between(note: Note) -> tuple[int, int] | None:
    """The earliest and the latest time that a fact's own dates allow."""
    days = [day for key in ("created", "updated") if (day := note.get_date(key))]
    starts = [int(datetime.combine(day, time.min, UTC).timestamp()) for day in days]
    return (min(starts) - _TIME_ZONES, max(starts) + _DAY + _TIME_ZONES) if starts else None


def cited_at(store: Store, path: str, note: Note, ref: str) -> int:
    """The time of the op since which the fact has made its claim with this ref.

    With no such op, or only a later import, the file's time or the fact's last day stands in.
    """
    claim, history = read_statement(note).text, store.history
    moment = int(clock.now().timestamp())
    with suppress(OSError):
        moment = int((store.root / path).stat().st_mtime)
    for commit, then in history.commits_of(path):
        data = history.content(history.version(commit.op, then))
        fact = read_statement(Note.from_bytes(data or b""))
        if ref not in fact.refs or fact.text != claim:
            break
        moment = min(moment, int(commit.time.timestamp()))
        if not commit.intent.moves and not history.version(commit.parent, then):
            break
    period = written_between(note)
    if period and moment > period[1]:
        return period[1] - _TIME_ZONES
    return moment
