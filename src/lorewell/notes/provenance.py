"""What a source's frontmatter says of its document: its date, its author, and any retraction."""

import re
from contextlib import suppress
from dataclasses import dataclass

from lorewell.errors import LimitExceeded
from lorewell.notes.dates import parse_period
from lorewell.notes.note import Note, shortened

RETRACTED, RETRACTION_REASON = "retracted", "retraction_reason"
TOLD_WHOLE = ("conversation", "trajectory")
"""The types of source that are no documents: jobs read them whole, and follow them as they grow."""
_REASON_CHARS = 300
_DATE_KEYS = ("date", "published", "pubdate", "publishdate", "date_published", "issued", "year")


@dataclass(frozen=True)
class Retraction:
    """A retracted source. `through` has the notes by which another rests on it, nearest first."""

    source: str
    day: str
    reason: str
    through: tuple[str, ...] = ()

    @property
    def route(self) -> str:
        """The source, and the way to it."""
        return f"{self.source} through {' > '.join(self.through)}" if self.through else self.source

    @property
    def clause(self) -> str:
        """What a note rests on, with when and why that was retracted."""
        way = f" (through {' > '.join(self.through)})" if self.through else ""
        return f"{self.source}{way}, which was {self.event}"

    @property
    def event(self) -> str:
        """When and why it was retracted, as far as that is known."""
        when = f" on {self.day}" if self.day else ""
        return f"retracted{when}: {self.reason}" if self.reason else f"retracted{when}"


def is_captured(note: Note) -> bool:
    """Whether Lorewell wrote this note's frontmatter, as that of a source."""
    return note.has("text_sha256")


def has_capture_day_as_date(source: Note) -> bool:
    """Whether `date:` is only the day of capture, as in sources from before `captured:`."""
    return is_captured(source) and not source.has("captured") and not source.has("ended")


def source_date(source: Note) -> str:
    """The day, month or year of a source's document, or "" if that is unknown."""
    return declared_date(_describing(source))


def source_author(source: Note) -> str:
    """Who wrote a source's document, or "" if that is unknown."""
    return declared_author(source) or declared_author(_describing(source))


def capture_day(source: Note) -> str:
    """The day on which a source was captured, or "" if that wasn't recorded."""
    return source.get_text("date" if has_capture_day_as_date(source) else "captured")


def declared_date(note: Note) -> str:
    """The date that a document's frontmatter gives it. `created:` may be the day of a clipping."""
    return next(filter(None, (parse_period(note.get_text(key)) for key in _DATE_KEYS)), "")


def declared_author(note: Note) -> str:
    """The authors in a document's frontmatter, whether given as names, links or records."""
    value = note.get("author") or note.get("authors")
    items = value if isinstance(value, list) else [value]
    names = (item.get("name") if isinstance(item, dict) else item for item in items)
    return "; ".join(re.sub(r"\[\[|\]\]", "", name) for name in names if isinstance(name, str))


def is_retracted(source: Note) -> bool:
    return source.get_text(RETRACTED).lower() not in ("", "false", "no")


def retraction_of(source_id: str, source: Note) -> Retraction | None:
    if not is_retracted(source):
        return None
    day, reason = parse_period(source.get_text(RETRACTED)), source.get_text(RETRACTION_REASON)
    return Retraction(source_id, day, shortened(reason, _REASON_CHARS))


def _describing(source: Note) -> Note:
    """The note whose frontmatter describes the document. An early source has it in its text."""
    if not has_capture_day_as_date(source):
        return source
    with suppress(LimitExceeded):
        if (own := Note(source.body)).meta:
            return own
    return Note("")
