"""Reading the time of a transcript's record, however its host writes it."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from lorewell import clock

_KEYS = ("timestamp", "created_at", "createdAt", "create_time", "created", "time", "date")
_LEAST_MILLISECONDS = 1e11
_FIRST_YEAR = 1990


def time_of(record: Mapping[str, Any]) -> str:
    """The UTC time of a record or of the message in it, or "" if neither has one.

    A time in the future counts as now, or a wrong clock would outrank everything said later.
    """
    info = record.get("info")
    times = info.get("time") if isinstance(info, Mapping) else None  # OpenCode's
    for part in (record, record.get("message"), record.get("payload"), times):
        if isinstance(part, Mapping):
            for key in _KEYS:
                if moment := _parse(part.get(key)):
                    return clock.timestamp(min(moment, clock.now()))
    return ""


def _parse(value: object) -> datetime | None:
    """Read a time in ISO 8601, or in seconds or milliseconds since 1970."""
    if not isinstance(value, str | int | float):
        return None
    try:
        if isinstance(value, str) and not value.replace(".", "", 1).isdecimal():
            moment = datetime.fromisoformat(value)
            moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
        else:
            number = float(value)
            seconds = number / 1000 if number >= _LEAST_MILLISECONDS else number
            moment = datetime.fromtimestamp(seconds, UTC)
    except (ValueError, OverflowError, OSError):
        return None
    return moment if moment.year >= _FIRST_YEAR else None
