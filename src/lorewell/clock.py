"""The calendar clock, in one place so that tests can set it. Dates are UTC."""

from datetime import UTC, date, datetime


def now() -> datetime:
    """This moment, in UTC."""
    return datetime.now(UTC)


def today() -> date:
    """This day, in UTC."""
    return now().date()


def timestamp(moment: datetime | None = None) -> str:
    """A UTC moment, by default this one, as it is stored and shown."""
    return f"{moment or now():%Y-%m-%dT%H:%M:%SZ}"
