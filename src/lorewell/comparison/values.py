"""Reading the numbers, amounts, versions, dates and times among a claim's terms."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import TypeVar

from lorewell.comparison.terms import Term
from lorewell.comparison.vocabulary import Unit, Vocabulary

_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_GROUPED_BY_DOTS = re.compile(r"-?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?")
_PLAIN = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d{1,9})?")
_YEAR = re.compile(r"1\d{3}|2[0-6]\d\d")  # Thai years are 543 ahead
_SUFFIXES = {"k": 10**3, "K": 10**3, "M": 10**6, "B": 10**9, "bn": 10**9}
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")
_NUMBERED_DATES = {"年": 0, "년": 0, "月": 1, "월": 1, "日": 2, "일": 2}
_LONGEST_PHRASE, _LONGEST_NUMBER = 4, 12
_SECOND = Unit("time", "")
T = TypeVar("T")
_Read = tuple[Term, int]  # a value, and where the next term starts


def agree(one: Term, other: Term) -> bool:
    """Whether two values are equal, on either reading of an amount that has two."""
    if bool(one.other_key) == bool(other.other_key):
        return one.key == other.key
    return one.key in (other.key, other.other_key) or other.key == one.other_key


def disagree(one: Term, other: Term) -> bool:
    """Whether two values are of one dimension and can't both hold."""
    if one.dimension == other.dimension == "date":
        # March 2024 is only less exact than 3 March 2024.
        parts = zip(one.key.split("/"), other.key.split("/"), strict=True)
        return any(mine and theirs and mine != theirs for mine, theirs in parts)
    return one.dimension == other.dimension and not agree(one, other)


@dataclass
class ValueReader:
    _text: str
    _terms: list[Term]
    _known: Vocabulary

    def read(self) -> list[Term]:
        """The terms, with those that make up a value joined into one."""
        terms, at = [], 0
        while at < len(self._terms):
            term, at = self._calendar(at) or self._amount(at) or (self._terms[at], at + 1)
            terms.append(term)
        return terms

    def _calendar(self, at: int) -> _Read | None:
        term = self._terms[at]
        numbers = [int(number) for number in re.findall(r"\d+", term.word[:12])]
        if term.kind == "clock":
            hour, minute, second = [*numbers, 0, 0][:3]
            if half := re.search(r"([ap])\.?m$", term.word):
                hour = hour % 12 + (12 if half[1] == "p" else 0)
            return replace(term, key=f"{hour}:{minute}:{second}", dimension="clock"), at + 1
        if term.kind == "date":
            return self._joined("date", at, at + 1, "/".join(map(str, numbers)), "date")
        if weekday := self._phrase(at, self._known.weekdays, self._known.key):
            return self._joined("date", at, weekday[1], f"day {weekday[0]}", "weekday")
        return self._date(at)

    def _date(self, first: int) -> _Read | None:
        """A day, a month and a year in any order, or two of them."""
        parts, at, end = ["", "", ""], first, first
        # One comma, dot or "of" may stand between two parts, but none before the first.
        while at <= (end + 1 if end > first else end) and at < len(self._terms):
            word, month = self._word(at), self._phrase(at, self._known.months, self._known.plain)
            if word.isdecimal() and (place := _NUMBERED_DATES.get(self._word(at + 1))) is not None:
                value, after = word, at + 2
            elif month and (self._known.language != "en" or self._terms[at].text[0].isupper()):
                place, value, after = 1, str(month[0]), month[1]
            elif _YEAR.fullmatch(word) or re.fullmatch(r"[0-3]?\d", word):
                place, value = 0 if len(word) == 4 else 2, word
                after = self._skip(at + 1, *_ORDINAL_ENDINGS)
            elif word in (".", ",", "of", "de"):
                at += 1
                continue
            else:
                break
            if parts[place]:
                break
            parts[place], at, end = value.lstrip("0"), after, after
        # April and June may be people, so a month needs a number beside it.
        is_date = parts[1] and (parts[0] or parts[2])
        is_year = _YEAR.fullmatch(parts[0]) and self._word(first + 1) in _NUMBERED_DATES
        if is_date or is_year:
            return self._joined("date", first, end, "/".join(parts), "date")
        return None

    def _amount(self, first: int) -> _Read | None:
        word = self._word(first)
        unit = None if word.isalnum() else self._known.units.get(word)
        at = first + 1 if unit else first
        if not (found := self._number(at)):
            if self._terms[first].kind == "numeral":  # a version, an address or a fraction
                return self._joined("label", first, first + 1, word.removeprefix("v"))
            found = self._article(at)
        if not found or (unit and unit.dimension != "money"):
            return None
        number, end = found
        is_joined = end < len(self._terms) and self._terms[end].start == self._terms[end - 1].end
        suffix = self._terms[end].text if is_joined else ""
        if factor := _SUFFIXES.get(suffix.upper() if unit and suffix == "m" else suffix):
            number, end = number * factor, end + 1
        if not unit and (named := self._unit(end)):
            unit, end = named
        is_span = unit and unit.dimension == "time" and (unit.size >= 60 or word == "per")
        if self._article(at) and not is_span:
            return None  # "an hour" is an amount, but not "a second try"
        if unit:
            if unit.dimension == "time" and (rest := self._rest_of_span(end, unit)):
                number, unit, end = number * Decimal(unit.size) + rest[0], _SECOND, rest[1]
            key, other_key = (
                f"{float(number) * size:.15g} {unit.name or unit.dimension}" if size else ""
                for size in (unit.size, unit.other_size)
            )
            term, _ = self._joined("amount", first, end, key, unit.dimension)
            return replace(term, other_key=other_key), end
        if _YEAR.fullmatch(word) and end == first + 1:
            return self._joined("date", first, end, word)  # or a count, such as 2000
        # Written as it is: Python 3.10 is not Python 3.1.
        key = f"{number:f}" if end == first + 1 else f"{number.normalize():f}"
        return self._joined("amount", first, end + 1 if suffix in _ORDINAL_ENDINGS else end, key)

    def _rest_of_span(self, at: int, larger: Unit) -> tuple[Decimal, int] | None:
        """The seconds that "30 minutes" adds after "1 hour", and where that ends."""
        number = self._number(self._skip(at, "and"))
        named = self._unit(number[1]) if number else None
        if not (number and named) or named[0].dimension != "time" or larger.other_size:
            return None
        seconds = number[0] * Decimal(named[0].size)
        return (seconds, named[1]) if 0 < seconds < larger.size else None

    def _article(self, at: int) -> tuple[Decimal, int] | None:
        article = self._skip(at, "half")
        if self._word(article) not in ("a", "an", "per"):
            return None
        return Decimal("0.5" if article > at else 1), article + 1

    def _unit(self, at: int) -> tuple[Unit, int] | None:
        found = self._phrase(at, self._known.units, self._known.key)
        if found and re.fullmatch("[KMGT]i?b", self._terms[at].text):
            return replace(found[0], dimension="bits"), found[1]
        return None if self._word(at) == "in" else found  # hardly ever inches

    def _number(self, at: int) -> tuple[Decimal, int] | None:
        """A number in digits, words or both, and where it ends."""
        parts: list[Decimal] = []
        end = at
        if at < len(self._terms) and self._terms[at].kind == "numeral":
            if (digits := self._digits(self._word(at))) is None:
                return None
            parts, end = [digits], at + 1
        while end - at < _LONGEST_NUMBER:
            start = self._skip(end, "and") if parts and parts[-1] >= 100 else end
            more = self._phrase(start, self._known.numbers, self._known.plain)
            if not more or (parts and not _continues(parts[-1], more[0])):
                break
            parts, end = [*parts, more[0]], more[1]
        return (_total(parts), end) if parts else None

    def _digits(self, word: str) -> Decimal | None:
        word = re.sub(r"[\s_]", "", word).replace("−", "-").replace("٬", ",").replace("٫", ".")
        if self._known.has_decimal_comma:
            word = word.replace(".", "") if _GROUPED_BY_DOTS.fullmatch(word) else word
            word = word.replace(",", ".")
        elif _GROUPED.fullmatch(word):
            word = word.replace(",", "")
        return Decimal(word) if _PLAIN.fullmatch(word) else None

    def _phrase(
        self, at: int, known: Mapping[str, T], key: Callable[[str], str]
    ) -> tuple[T, int] | None:
        """What the longest known phrase that starts here stands for, and where it ends."""
        phrase, found = "", None
        for end, term in enumerate(self._terms[at : at + _LONGEST_PHRASE], at + 1):
            may_join = not phrase or term.word.isalpha() or term.word > "\u0900"
            if term.kind != "word" or not may_join:
                break
            phrase += term.word
            if key(phrase) in known and not re.search(r"[\d.]", phrase):
                found = known[key(phrase)], end
        return found

    def _word(self, at: int) -> str:
        return self._terms[at].word if at < len(self._terms) else ""

    def _skip(self, at: int, *words: str) -> int:
        return at + 1 if self._word(at) in words else at

    def _joined(self, kind: str, first: int, end: int, key: str, dimension: str = "") -> _Read:
        start = self._terms[first].start
        term = Term.of(kind, self._text[start : self._terms[end - 1].end], start)
        return replace(term, key=key, dimension=dimension), end


def _is_scale(number: Decimal) -> bool:
    return number >= 10 and number.normalize().as_tuple().digits == (1,)


def _continues(last: Decimal, number: Decimal) -> bool:
    """Whether a number goes on from the last, as in "twenty five" but not "two three"."""
    return (_is_scale(number) and number > last) or (last % 10 == 0 and number < last)


def _total(parts: list[Decimal]) -> Decimal:
    groups: list[Decimal] = []
    for part in parts:
        smaller = []
        while _is_scale(part) and groups and groups[-1] < part:
            smaller.append(groups.pop())
        groups.append(sum(smaller) * part if smaller else part)
    return sum(groups[1:], groups[0])
