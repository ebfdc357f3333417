"""A language's words for numbers, units, currencies, months and weekdays, as ICU writes them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from lorewell.comparison.languages import ENGLISH, stem
from lorewell.index.folding import fold_text
from lorewell.notes.dates import month_names, weekday_names

_DAY = 86_400
# ICU names units but doesn't convert them. Earlier ones keep an abbreviation that is shared.
_UNITS: dict[str, dict[str, float]] = {
    "length": {"millimeter": 1e-3, "centimeter": 0.01, "meter": 1, "kilometer": 1e3,
               "inch": 0.0254, "foot": 0.3048, "mile": 1609.344},
    "time": {"nanosecond": 1e-9, "microsecond": 1e-6, "millisecond": 1e-3, "second": 1,
             "minute": 60, "hour": 3600, "day": _DAY, "week": 7 * _DAY, "month": 30 * _DAY,
             "year": 365 * _DAY},
    "size": {"byte": 1, "kilobyte": 1e3, "megabyte": 1e6, "gigabyte": 1e9, "terabyte": 1e12,
             "kibibyte": 2**10, "mebibyte": 2**20, "gibibyte": 2**30, "tebibyte": 2**40},
    "mass": {"milligram": 1e-3, "gram": 1, "kilogram": 1e3, "pound": 453.59237},
    "volume": {"milliliter": 1e-3, "liter": 1},
    "share": {"percent": 1},
}  # fmt: skip
_OTHER_SIZES = {"month": 365 * _DAY / 12}  # a month is 30 days, and yet 12 are a year
_CURRENCIES = ("USD", "EUR", "GBP", "JPY", "CNY", "INR", "THB", "KRW", "BRL", "RUB", "CHF")
_PLURALS = (1, 2, 5, 11)  # between them, these bring out each form of a noun
_SPELLINGS = ("", ",%spellout-cardinal-masculine", ",%spellout-cardinal-feminine")
_NOT_LETTERS = re.compile(r"[\d\s.,'\-\u200b]")


@dataclass(frozen=True)
class Unit:
    dimension: str
    name: str
    size: float = 1
    other_size: float | None = None


class Vocabulary:
    """One language's words, looked up by `key` so that spacing and inflection don't count."""

    def __init__(self, language: str):
        self.language = language
        self.numbers = dict(self._numbers())
        self.has_decimal_comma = "," in _write(language, "number", 0.5)
        self.months = {
            self.plain(name): month
            for pattern in ("MMMM", "LLLL", "MMM")
            for month, name in enumerate(month_names(language, pattern), 1)
            if language not in ("zh", "ja", "ko")  # their months are numbered
        }
        self.weekdays = {self.key(name): day for day, name in enumerate(weekday_names(language), 1)}
        self.units: dict[str, Unit] = {}
        for locale in dict.fromkeys((language, ENGLISH, "en-GB")):
            for phrase, unit in _units(locale):
                self.units.setdefault(self.key(phrase), unit)
        self.units.pop("", None)

    @staticmethod
    def plain(phrase: str) -> str:
        """The phrase folded, without digits, spaces or punctuation."""
        return _NOT_LETTERS.sub("", fold_text(phrase))

    def key(self, phrase: str) -> str:
        """The plain phrase, stemmed unless it is short."""
        word = self.plain(phrase)
        return stem(word, self.language) if len(word) > 3 else word

    def _numbers(self) -> Iterator[tuple[str, Decimal]]:
        for number in (*range(100), *range(100, 1001, 100)):
            for rules in _SPELLINGS:
                yield self.plain(_write(self.language, f"spellout{rules}", number)), Decimal(number)
        one = self.plain(_write(self.language, "spellout", 1))
        yield self.plain(_write(self.language, "spellout", 100)).removeprefix(one), Decimal(100)
        for power in range(3, 13):
            for count in _PLURALS[:3]:
                written = _write(self.language, "number, ::compact-long", count * 10**power)
                if re.match(rf"{count}\s?[^\d.,]", written):
                    yield self.plain(written), Decimal(10**power)


def _units(locale: str) -> Iterator[tuple[str, Unit]]:
    for width in ("full-name", "short", "narrow"):
        for dimension, sizes in _UNITS.items():
            for name, size in sizes.items():
                unit = Unit(dimension, "", size, _OTHER_SIZES.get(name))
                for count in _PLURALS:
                    yield _write(locale, f"number, ::unit/{name} unit-width-{width}", count), unit
        for code in _CURRENCIES:
            yield code, (unit := Unit("money", code))
            for count in _PLURALS:
                written = _write(locale, f"number, ::currency/{code} unit-width-{width}", count)
                # People say "dollars" for "US dollars".
                yield from ((phrase, unit) for phrase in (written, *re.split(r"[\s-]", written)))


def _write(locale: str, style: str, value: float) -> str:
    from icu4py.messageformat import MessageFormat

    return MessageFormat(f"{{value, {style}}}", locale).format({"value": value})


vocabulary_of = cache(Vocabulary)
