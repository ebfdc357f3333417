"""Superscripts and subscripts in plain text, where 10⁶ must never become 106."""

import re

_PLAIN = "0123456789+-−–()"
_RAISED = str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁽⁾")
_LOWERED = str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₍₎")
# Ordinal endings, marks of notes and signs, which read the same on the line.
_NEEDS_NO_MARK = re.compile(r"st|nd|rd|th|er|re|ème|\[[^\[\]]*\]|[\W_ºª]*")


def raised(text: str) -> str:
    """A superscript: raised digits if it is a number, or else as in `2^n` and `2^(n+1)`."""
    return _shifted(text, _RAISED, "^")


def lowered(text: str) -> str:
    """A subscript: lowered digits if it is a number, or else as in `x_i` and `x_(i+1)`."""
    return _shifted(text, _LOWERED, "_")


def _shifted(text: str, table: dict[int, int], mark: str) -> str:
    text = text.strip()
    if all(character in _PLAIN for character in text):
        return text.translate(table)
    if _NEEDS_NO_MARK.fullmatch(text):
        return text
    return mark + (text if text.isalnum() else f"({text})")
