"""A number as its format code shows it."""

import math
import re
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache

from openpyxl.styles.numbers import BUILTIN_FORMATS
from xlfmt import format_value

_LONGEST_CODE = 255  # Excel's own limit
_GENERAL_WIDTH = 11
_DAY_SECONDS = 24 * 60 * 60
# Some dates follow the settings of whoever opens the file, so those are given in ISO's order.
_ISO_DATE = "yyyy-mm-dd"
BUILT_IN: dict[int, str] = {
    **BUILTIN_FORMATS,
    **dict.fromkeys((14, *range(27, 32), 36, *range(50, 59), *range(71, 74), 81), _ISO_DATE),
    **dict.fromkeys((32, 34), "h:mm"),
    **dict.fromkeys((33, 35), "h:mm:ss"),
    22: f"{_ISO_DATE} h:mm",
    # openpyxl has these two without their separators.
    44: '"$"#,##0.00;"$"\\(#,##0.00\\);"$"-;@',
    47: "mm:ss.0",
}
_LITERAL = r'"[^"]*"|[\\_*].|\[[^\]]*\]'
_SECTION = re.compile(rf"(?:{_LITERAL}|[^;])+")
_BARE_WORD = re.compile(rf"{_LITERAL}|[Ee][+-]|([A-Za-z]+)")
_LOCALE = re.compile(r"\[\$-[^\]]*\]")
_IMPROPER_FRACTION = re.compile(r"^(?=[#?]+/[1-9])")


def shown_number(stored: str, code: str, is_1904: bool = False) -> str:
    """The number in its format, or with all its digits where Excel would show `####`."""
    try:
        number = float(f"{float(stored):.15G}")  # Excel rounds from this many digits
    except ValueError:
        return stored
    if _applies(code) and math.isfinite(number):
        with suppress(ArithmeticError, ValueError, LookupError):
            text = format_value(_cut_to_clock(number, code), _for_xlfmt(code), is_1904)
            if "###" not in text:
                return " ".join(text.split())
    return stored if re.fullmatch(r"-?[0-9]+", stored) else _general(number)


def shown_text(text: str, code: str) -> str:
    """A text with whatever its format puts around it."""
    if _applies(code) and code.count("@") == 1:
        return str(format_value(text, _for_xlfmt(code))).strip()
    return text


def _general(number: float) -> str:
    """With the formula bar's 15 digits, since how many a cell shows depends on its width."""
    text = f"{number:.15G}"
    if "E-" in text and len(written_out := f"{Decimal(text):f}") <= _GENERAL_WIDTH:
        return written_out
    return text


def _applies(code: str) -> bool:
    return code.lower() not in ("", "general", "standard", "@") and len(code) <= _LONGEST_CODE


def _cut_to_clock(days: float, code: str) -> float:
    """Leave off what a time's format doesn't show. 9:59:45 is 9:59, which xlfmt would round up."""
    steps = _steps_in_a_day(code)
    return round(days * _DAY_SECONDS) * steps // _DAY_SECONDS / steps if steps else days


@lru_cache(maxsize=512)
def _steps_in_a_day(code: str) -> int:
    """For a time that ends in hours or minutes; 0 for any other format."""
    elapsed = re.sub(r"\[(h+|m+|s+)\]", r"\1", _for_xlfmt(code).lower())
    letters = re.sub(rf"{_LITERAL}|am/pm", "", elapsed)
    if re.search("[s0#?]", letters) or not ("h" in letters or "[m" in code.lower()):
        return 0
    return 24 * 60 if "m" in letters.rpartition("h")[2] else 24


@lru_cache(maxsize=512)
def _for_xlfmt(code: str) -> str:
    """Reword what xlfmt misreads.

    It takes a bare locale for a dollar sign and the letters of `0.0 kg` for a date, and it drops
    the whole part under `?/8`.
    """

    def reworded(section: re.Match[str]) -> str:
        text = _IMPROPER_FRACTION.sub("# ", section[0])
        if not re.search(r"[0#?]", re.sub(rf"(?:\[s+\]|s)\.0+|{_LITERAL}", "", text.lower())):
            return text
        return _BARE_WORD.sub(lambda word: f'"{word[1]}"' if word[1] else word[0], text)

    return _SECTION.sub(reworded, _LOCALE.sub("", code))
