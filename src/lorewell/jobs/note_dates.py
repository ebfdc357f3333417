"""Giving notes the date of what they say, rather than that of the job that wrote them."""

from collections.abc import Collection, Sequence

from lorewell import clock
from lorewell.jobs.desk import Desk
from lorewell.notes import splice
from lorewell.notes.dates import parse_date, parse_period
from lorewell.notes.note import Note
from lorewell.notes.provenance import is_captured, source_date


def day_of(note: Note, keys: Sequence[str] = ("updated", "date", "created")) -> str:
    """The day that recall shows for a note, or "" if it has none."""
    if is_captured(note):
        return source_date(note)
    day = next(filter(None, map(note.get_date, keys)), None)
    return day.isoformat() if day else ""


def dated(note: Note) -> str:
    """The date that a model is shown for a note: its own `date:` before that of its last edit.

    It may be a month or a year alone, and is "" for a source whose date is unknown.
    """
    if is_captured(note):
        return source_date(note)
    return parse_period(note.get_text("date")) or day_of(note, ("date", "updated", "created"))


def days_between(started: str, ended: str) -> str:
    """The day of a conversation, or its first and its last."""
    return " to ".join(dict.fromkeys(filter(None, (started[:10], ended[:10]))))


def is_before(moment: str, other: str) -> bool:
    """Compare days or timestamps, as finely as both are known. An unknown one is before none."""
    known = min(len(moment), len(other))
    return moment[:known] < other[:known]


def carry_date(desk: Desk, day: str, only: Collection[str] | None = None) -> None:
    """Date the notes that an answer made or edited. An edited note never gets older.

    With no day, or only a month or a year, an edited note keeps the date that it had.
    """
    day = day if parse_date(day) else ""
    today = clock.today().isoformat()
    for path, (old, new) in desk.changes().items():
        if new is None or (only is not None and path not in only):
            continue
        note = desk.saved(path)
        if old is None:
            dates = {"created": day, "updated": day if note.has("updated") else ""}
        elif note.get_text("updated") == today:
            dates = {"updated": max(day, day_of(Note.from_bytes(old)))}
        else:
            continue
        for key, value in dates.items():
            if value:
                note = splice.set_meta(note, key, value)
        desk.transaction.write(path, note.form.encode_or_widen(note.text))
