"""Turning "yesterday" and its like into dates that stay true."""

import re
from datetime import date, timedelta

from lorewell.notes.dates import weekday_names

_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7}
_COUNT = rf"\d{{1,3}}|{'|'.join(_COUNTS)}"
_RELATIVE = re.compile(
    # Code, quotations, comments and paths stay.
    r"""`[^`]*`|"[^"]*"|“[^“”]*”|<!--(?:(?!<!--).)*?-->|(?<![^\s`"”])\S*[/\\_]\S*"""
    r"|\b(?:(?P<word>today|yesterday|tomorrow|tonight)\b(?!['’(.]\w|\()"
    rf"|(?P<ago>{_COUNT}) (?P<unit>day|week|month|year)s? ago"
    r"|(?<!the )(?P<part>last night|this (?:morning|afternoon|evening))\b(?!['’]| of)"
    r"|(?<!the )(?P<way>last|next) (?P<what>week|month|year|[a-z]{3,6}day)\b(?!['’]| of))",
    re.IGNORECASE,
)


def with_absolute_dates(text: str, written: date) -> str:
    """Replace each English relative date, counting from the day on which the text was written."""

    def absolute(match: re.Match[str]) -> str:
        if not match[0].isascii():  # ignoring case, a Turkish İ passes for an i
            return match[0]
        if word := match["word"]:
            days = {"today": 0, "tonight": 0, "yesterday": -1, "tomorrow": 1}[word.lower()]
        elif part := match["part"]:
            days = -1 if part.lower() == "last night" else 0
        elif count := match["ago"]:
            number, unit = _COUNTS.get(count.lower()) or int(count), match["unit"].lower()
            if unit in ("month", "year"):
                return f"in {_shifted(written, -number, unit)}"
            days = -number * (7 if unit == "week" else 1)
        elif way := match["way"]:
            sign = -1 if way.lower() == "last" else 1
            what = match["what"].lower()
            if what in ("month", "year"):
                return _shifted(written, sign, what)
            if what == "week":
                return f"the week of {written + timedelta(7 * sign - written.weekday())}"
            if what.title() not in weekday_names():  # such as "next birthday"
                return match[0]
            ahead = weekday_names().index(what.title()) - written.weekday()
            days = sign * (sign * ahead % 7 or 7)
        else:
            return match[0]
        return (written + timedelta(days)).isoformat()

    return _RELATIVE.sub(absolute, text)


def _shifted(day: date, count: int, unit: str) -> str:
    if unit == "year":
        return str(day.year + count)
    year, month = divmod(day.year * 12 + day.month - 1 + count, 12)
    return f"{year}-{month + 1:02}"
