"""Reading the numbers, amounts, versions, dates and times among a claim's tokens."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Self

from lorewell.comparison import guard_words as known
from lorewell.index.folding import fold_text

_MONTH = (
    r"(?:jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])"
    r"(?:uary?|ruary?|ch|z|il|e|i|y|ust|t|tember|ober|ember)?\b"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?\b"
_YEAR = r"(?: ?,? \d{4}\b)"
CALENDAR = (
    r"(?<![\dA-Za-z])(?i:\d{4}-\d\d-\d\d(?!\d)|\d{1,2}:\d\d(?::\d\d)?(?: ?[ap]\.?m\b)?"
    rf"|\d{{1,2}} ?[ap]\.?m\b|{_DAY}\.? (?:of )?{_MONTH}{_YEAR}?"
    rf"|(?!(?-i:ma(?:y|rch))){_MONTH}(?:\.? {_DAY}{_YEAR}?|{_YEAR}))"
)
# A digit that starts a hash or a word, as in 3f2a9c and 2fa, is left to be read as a name.
NUMERAL = (
    r"(?:(?<![^\s(])[-−]|(?<![A-Za-z])[vV])?\d++(?:[.,٫٬/]\d++)*+"
    r"(?:-(?:rc|alpha|beta)[.\d]*+)?(?![A-Za-z]++\d)"
)
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_GROUPED_BY_DOTS = re.compile(r"-?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?")
_PLAIN = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d{1,9})?")
_NUMBER_WORDS = re.compile("|".join(sorted(known.FOREIGN_NUMBERS, key=len, reverse=True)))
_SUFFIXES = {"k": 10**3, "K": 10**3, "M": 10**6, "B": 10**9, "bn": 10**9}
_LONGEST_NUMBER = 12
_YEARS = range(1000, 2700)  # Thai years are 543 ahead
_VALUE_KINDS = ("amount", "label", "date", "clock")


@dataclass(frozen=True)
class Term:
    """A word, name, filler, link, break or negation; or an amount, label, date or clock time."""

    kind: str
    text: str
    start: int
    word: str  # folded
    key: str  # equal for terms that mean the same
    dimension: str = ""  # only values of one dimension can disagree

    @classmethod
    def of(cls, kind: str, text: str, start: int) -> Self:
        word = fold_text(text)
        return cls(kind, text, start, word, word)

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_value(self) -> bool:
        return self.kind in _VALUE_KINDS

    def disagrees_with(self, other: "Term") -> bool:
        if self.dimension != other.dimension:
            return False
        if self.dimension != "date":
            return self.key != other.key
        # March 2024 is only less exact than 3 March 2024.
        parts = zip(self.key.split("/"), other.key.split("/"), strict=True)
        return any(mine and theirs and mine != theirs for mine, theirs in parts)


def read_values(text: str, tokens: list[Term], *, is_english: bool) -> list[Term]:
    """The tokens, with those that make up a value joined into one."""
    reader = _Reader(text, tokens, is_english)
    terms, at = [], 0
    while at < len(tokens):
        term, at = reader.value_at(at) or (tokens[at], at + 1)
        terms.append(term)
    return terms


class _Reader:
    def __init__(self, text: str, tokens: list[Term], is_english: bool):
        self._text = text
        self._tokens = tokens
        self._is_english = is_english

    def value_at(self, at: int) -> tuple[Term, int] | None:
        """The value that starts at a token, and where the next term starts."""
        token, word = self._tokens[at], self._word(at)
        if token.kind == "calendar":
            return _calendar(token), at + 1
        if word in known.CURRENCIES and not word.isalpha() and self._number(at + 1):
            return self._quantity(at, at + 1, known.CURRENCIES[word])
        if word in ("every", "each", "per", "a", "an") and (period := self._period(at)):
            return period
        if self._number(at):
            return self._quantity(at, at, None)
        if token.kind == "numeral":  # a version, an address, a fraction or a serial number
            kind = "label" if self._is_labelled(at) or word[0] == "v" else "amount"
            return self._term(kind, at, at + 1, word.removeprefix("v"))
        return self._named(at)

    def _named(self, at: int) -> tuple[Term, int] | None:
        word = self._word(at)
        if day := known.WEEKDAYS.get(word) or known.WEEKDAYS.get(word.removesuffix("s")):
            return self._term("date", at, at + 1, f"day {day}", "weekday")
        # April and June may be people, so a month needs a word such as "in".
        if word in known.MONTHS and self._word(at - 1) in known.BEFORE_YEARS | {"de", "by"}:
            return self._term("date", at, at + 1, f"/{known.MONTHS[word]}/", "date")
        if re.fullmatch("q[1-4]", word):
            return self._term("date", at, at + 1, word, "quarter")
        if word in ("noon", "midnight"):
            return self._term("clock", at, at + 1, "12:0:0" if word == "noon" else "0:0:0", "clock")
        if word in known.PERIODS:
            return self._term("amount", at, at + 1, _key(known.PERIODS[word], "apart"), "period")
        if word in known.ORDINALS:
            return self._term("label", at, at + 1, f"{known.ORDINALS[word]}th", "rank")
        return None

    def _period(self, at: int) -> tuple[Term, int] | None:
        """Such as "an hour", "per day" and "every 5 minutes"."""
        is_article = self._word(at) in ("a", "an")
        if self._number(at + 1):
            term, end = self._quantity(at, at + 1, None)
            if is_article or term.dimension != "time":
                return None
            return self._term("amount", at, end, term.key.replace("time", "apart"), "period")
        word = "day" if self._word(at + 1) == "night" and not is_article else self._word(at + 1)
        dimension, factor = known.UNITS.get(word, ("", Decimal()))
        if dimension != "time" or len(word) < 3 or (is_article and word == "second"):
            return None
        unit, dimension = ("time", "time") if is_article else ("apart", "period")
        return self._term("amount", at, at + 2, _key(factor, unit), dimension)

    def _quantity(self, first: int, at: int, currency: str | None) -> tuple[Term, int]:
        number, end = self._number(at) or (Decimal(), at + 1)
        is_joined = end < len(self._tokens) and self._tokens[end].start == self._tokens[end - 1].end
        suffix = self._tokens[end].text if is_joined else ""
        if suffix in ("st", "nd", "rd", "th"):
            return self._term("label", first, end + 1, f"{number}th", "rank")
        if factor := _SUFFIXES.get(suffix.upper() if currency and suffix == "m" else suffix):
            number, end = number * factor, end + 1
        word = self._word(end)
        singular = word.removesuffix("s")
        if named := known.CURRENCIES.get(word) or known.CURRENCIES.get(singular):
            currency, end = named, end + 1
        if currency:
            return self._term("amount", first, end, _key(number, currency), "money")
        if unit := known.UNITS.get(word) or (len(word) > 2 and known.UNITS.get(singular)):
            return self._term("amount", first, end + 1, _key(number * unit[1], unit[0]), unit[0])
        is_year = self._word(at - 1) in known.BEFORE_YEARS or word in ("年", "년")
        if is_year and re.fullmatch(r"\d{4}", self._word(at)) and int(number) in _YEARS:
            return self._term("date", first, end, f"{number}//", "date")
        if self._is_labelled(at):
            # Written as it is: Python 3.10 is not Python 3.1.
            return self._term("label", first, end, f"{number:f}")
        is_bare = end == at + 1 and "." in self._word(at)
        return self._term("amount", first, end, f"{number:f}" if is_bare else _key(number, ""))

    def _is_labelled(self, at: int) -> bool:
        word = self._word(at - 1)
        if word in known.LABELS or word in known.RECORDS:
            return True
        text = self._tokens[at - 1].text if at else ""
        is_name = text[:1].isupper() and (at > 1 or "." in self._word(at))
        return self._is_english and is_name and self._tokens[at].kind == "numeral"

    def _number(self, at: int) -> tuple[Decimal, int] | None:
        """A number in digits, words or both, and where it ends."""
        parts: list[Decimal] = []
        end = at
        if at < len(self._tokens) and self._tokens[at].kind == "numeral":
            if (digits := self._digits(self._word(at))) is None:
                return None
            parts, end = [digits], at + 1
        while end - at < _LONGEST_NUMBER:
            skip = bool(parts) and parts[-1] >= 100 and self._word(end) == "and"
            more = self._spelled(self._word(end + skip))
            if not more or (parts and not _continues(parts[-1], more[0])):
                break
            parts, end = parts + more, end + skip + 1
        return (_total(parts), end) if parts else None

    def _digits(self, word: str) -> Decimal | None:
        word = word.replace("−", "-").replace("٬", ",").replace("٫", ".")
        if _GROUPED.fullmatch(word):
            word = word.replace(",", "")
        elif not self._is_english:
            word = word.replace(".", "") if _GROUPED_BY_DOTS.fullmatch(word) else word
            word = word.replace(",", ".")
        return Decimal(word) if _PLAIN.fullmatch(word) else None

    def _spelled(self, word: str) -> list[Decimal]:
        numbers = known.NUMBERS if self._is_english else known.FOREIGN_NUMBERS
        if word in numbers:
            return [numbers[word]]
        pieces = _NUMBER_WORDS.findall(word) if "\u0e00" <= word < "\u0e80" else []
        return [known.FOREIGN_NUMBERS[p] for p in pieces] if "".join(pieces) == word else []

    def _word(self, at: int) -> str:
        return self._tokens[at].word if 0 <= at < len(self._tokens) else ""

    def _term(
        self, kind: str, first: int, end: int, key: str, dimension: str = ""
    ) -> tuple[Term, int]:
        start = self._tokens[first].start
        text = self._text[start : self._tokens[end - 1].end]
        return Term(kind, text, start, fold_text(text), key, dimension), end


def _key(number: Decimal, unit: str) -> str:
    return f"{number.normalize():f} {unit}".strip()


def _is_scale(number: Decimal) -> bool:
    return number >= 10 and number.normalize().as_tuple().digits == (1,)


def _continues(last: Decimal, number: Decimal) -> bool:
    """Twenty five and two hundred are one number each; "two three" is not."""
    return (_is_scale(number) and number > last) or (last % 10 == 0 and number < last)


def _total(parts: list[Decimal]) -> Decimal:
    groups: list[Decimal] = []
    for part in parts:
        smaller = []
        while _is_scale(part) and groups and groups[-1] < part:
            smaller.append(groups.pop())
        groups.append(sum(smaller) * part if smaller else part)
    return sum(groups[1:], groups[0])


def _calendar(token: Term) -> Term:
    numbers = re.findall(r"\d+", token.word)
    half = re.search(r"([ap])\.?m$", token.word)
    if half or ":" in token.word:
        hour, minute, second = [*map(int, numbers), 0, 0][:3]
        hour = hour % 12 + 12 * (half[1] == "p") if half else hour
        return replace(token, kind="clock", key=f"{hour}:{minute}:{second}", dimension="clock")
    name = re.search(_MONTH, token.word)
    if name:
        year = next((int(number) for number in numbers if len(number) == 4), "")
        day = next((int(number) for number in numbers if len(number) < 4), "")
        key = f"{year}/{known.MONTHS.get(name[0]) or known.MONTHS.get(name[0][:3], name[0])}/{day}"
    else:
        key = "/".join(str(int(number)) for number in [*numbers, "0", "0"][:3])
    return replace(token, kind="date", key=key, dimension="date")
