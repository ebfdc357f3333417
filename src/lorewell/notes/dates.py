"""Dates as people write them in frontmatter, and the names of months and weekdays.

The names come from ICU, since those of `calendar` change with the process's locale.
"""

import re
from datetime import date, datetime
from functools import cache

_YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)(?!\d)|(\d{4})(\d\d)(\d\d)(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})")
_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<month>[a-z]{3})[a-z]*"
_DAY_MONTH = re.compile(rf"(?<!\d){_DAY}[-. ]+{_MONTH}[-., ]+(?P<year>\d{{4}})")
_MONTH_DAY = re.compile(rf"\b{_MONTH}\.? {_DAY},? (?P<year>\d{{4}})")
_YEAR_OR_MONTH = re.compile(r"([12]\d{3})(?:年|(?:[-/.]|年 ?)(\d\d?)月?)?")
_NAMED_MONTH = re.compile(rf"{_MONTH}\.?,? (?P<year>[12]\d{{3}})")


def parse_period(value: object) -> str:
    """The day, month or year that a value names, as 2026-05-11, 2026-05 or 2026, or else ""."""
    if day := parse_date(value):
        return day.isoformat()
    text = str(value)[:60].strip().lower()
    if match := _YEAR_OR_MONTH.fullmatch(text):
        if match[2] is None:
            return match[1]
        return f"{match[1]}-{int(match[2]):02}" if 1 <= int(match[2]) <= 12 else ""
    if match := _NAMED_MONTH.fullmatch(text):
        for number, name in enumerate(month_names(), 1):
            if name.lower().startswith(re.split(r"\W", text)[0]):
                return f"{match['year']}-{number:02}"
    return ""


def parse_date(value: object) -> date | None:
    """The date that a value names. An ambiguous one, such as 01/02/2026, gives None."""
    parts = _year_month_day(str(value)[:60].strip().strip("[]").lower())
    try:
        return date(*parts) if parts else None
    except ValueError:
        return None


def _year_month_day(text: str) -> tuple[int, int, int] | None:
    if match := _YEAR_FIRST.match(text):
        year, month, day = map(int, filter(None, match.groups()))
        return year, month, day
    if match := _YEAR_LAST.match(text):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        if match[2] == "." or first > 12 or first == second:
            return year, second, first
        return (year, first, second) if second > 12 else None
    for pattern in (_DAY_MONTH, _MONTH_DAY):
        if match := pattern.search(text):
            months = [name[:3].lower() for name in month_names()]
            if match["month"] in months:
                return int(match["year"]), months.index(match["month"]) + 1, int(match["day"])
    return None


@cache
def month_names(language: str = "en", pattern: str = "MMMM") -> list[str]:
    """The twelve months from January on, in the form that an ICU date pattern asks for."""
    return _written(language, pattern, [datetime(2024, month, 15) for month in range(1, 13)])


@cache
def weekday_names(language: str = "en") -> list[str]:
    """The seven days from Monday on."""
    return _written(language, "EEEE", [datetime(2024, 1, day, 12) for day in range(1, 8)])


def _written(language: str, pattern: str, days: list[datetime]) -> list[str]:
    from icu4py.messageformat import MessageFormat

    message = MessageFormat(f"{{day, date,{pattern}}}", language)
    return [message.format({"day": day}) for day in days]
