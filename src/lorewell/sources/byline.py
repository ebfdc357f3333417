"""A document's title, date and author, and telling them from what its tools left in their place."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from lorewell import clock
from lorewell.errors import InvalidInput
from lorewell.notes.dates import parse_period
from lorewell.notes.encoding import clean
from lorewell.notes.note import shortened

UNKNOWN = "unknown"
"""Given as a date or an author, it clears what the document says."""
_LONGEST = 300
_NO_TITLE = re.compile(
    r"(?i)microsoft \w+ - .*|.*\.(?:docx?|pptx?|xlsx?|odt|rtf|pdf|dvi|tex|e?ps|indd|qxd|fm)"
    r"|\(?(?:untitled|unknown|unspecified|anonymous|no title|title|document|slide|book|presentation"
    r"|powerpoint presentation|word document|untitled document|no job name)[ -]?\d*\)?|[\W_]*"
)
_NO_AUTHOR = re.compile(
    r"(?i)\(?(?:admin(?:istrator)?|(?:microsoft office |windows |the )?user|owner|author|unknown"
    r"|anonymous|root|default|none|python-\w+|openpyxl|apache poi|un-named)\d*\)?"
    r"|https?://\S+|.*\{\{.*|[\W\d_]*"
)
# What a clock that was never set gives, and the templates of Excel, python-docx and python-pptx.
_NO_DAYS = ("1601-01-01", "1970-01-01", "1980-01-01", "2006-09-16", "2013-12-23", "2013-01-27")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    rf"\d{{4}}-\d\d-\d\d|\d\d?\.\d\d?\.\d{{4}}|\d{{4}}年 ?\d\d?月(?: ?\d\d?日)?"
    rf"|(?:\d\d?(?:st|nd|rd|th)? )?{_MONTH},? \d{{4}}|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}}"
)
_LABEL = (
    r"(?:dated?|published(?: online| on)?|issued|(?:last )?(?:updated|revised)(?: on)?):?"
    r"|(?:for )?(?:version|release|edition)(?: v?\d\S*(?: [a-z]+)?)?|arxiv:\S+ \[\S+\]"
)
_DATELINE = re.compile(rf"(?i)(?:(?:{_LABEL}),? )?\(?({_DATE})\)?(?: draft)?")
_AUTHOR_LINE = re.compile(r"(?i)authors?: (.+)")
_MARKUP = re.compile(r"[*_\\]|^[\s:]+")


@dataclass(frozen=True)
class Byline:
    """`date` is a day, a month or a year. What is unknown is empty."""

    title: str = ""
    date: str = ""
    author: str = ""

    def filled_from(self, other: "Byline") -> "Byline":
        return Byline(
            self.title or other.title, self.date or other.date, self.author or other.author
        )


def given_byline(title: str | None, date: object, author: str | None) -> Byline:
    """What a caller says of a document. Raises InvalidInput for a date that is none."""
    written = str(date or "").strip()
    period = UNKNOWN if written.lower() == UNKNOWN else parse_period(written)
    if written and not period:
        raise InvalidInput(
            f"{written[:60]!r} is not a date, or could be two.",
            f"Write it as 2009-02-01, 2009-02 or 2009, or as {UNKNOWN}.",
        )
    return Byline(_one_line(title or ""), period, _one_line(author or ""))


def from_properties(
    title: str = "", dates: Iterable[str] = (), authors: Iterable[str] = ()
) -> Byline:
    """What is believable among a file's properties. The first believable date counts."""
    title = _one_line(title)
    names = (name for name in map(_one_line, authors) if not _NO_AUTHOR.fullmatch(name))
    return Byline(
        "" if _NO_TITLE.fullmatch(title[:_LONGEST]) else title,
        next(filter(_is_believable, map(parse_period, dates)), ""),
        shortened("; ".join(dict.fromkeys(names)), _LONGEST),
    )


def from_opening(lines: Iterable[str]) -> Byline:
    """The date and the author that a document's first lines give, each on a line of its own.

    Several dates there are those of a list or a log, and none is the document's.
    """
    plain = [_one_line(_MARKUP.sub("", line[:_LONGEST])) for line in lines]
    dates = {parse_period(match[1]) for match in map(_DATELINE.fullmatch, plain) if match}
    authors = [match[1] for match in map(_AUTHOR_LINE.fullmatch, plain) if match]
    found = from_properties(dates=dates, authors=authors[:1])
    return found if len(dates) == 1 else replace(found, date="")


def _is_believable(period: str) -> bool:
    return "1000" <= period <= clock.today().isoformat() and period not in _NO_DAYS


def _one_line(text: str) -> str:
    return " ".join(clean(text).replace("\0", "").split())
