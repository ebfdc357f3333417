"""Office's equations, written on one line as in `x=(-b±√(b²-4ac))/(2a)`."""

import re
from collections.abc import Callable

from lorewell.sources.formats.office.package import (
    Element,
    attribute,
    child,
    children,
    name_of,
    text_in,
)
from lorewell.sources.formats.raised_text import lowered, raised

_ONE_TERM = re.compile(r"\d+(?:[.,]\d+)?|[^\W\d][⁰¹²³⁴-⁹₀-₉]*|\([^()]*\)")


def equation(element: Element) -> str:
    return " ".join(_linear(element).split())


def _linear(element: Element) -> str:
    if element is None:
        return ""
    name = name_of(element)
    if name == "t":
        return text_in(element)
    return _FORMS[name](element) if name in _FORMS else "".join(map(_linear, element))


def _part(element: Element, name: str) -> str:
    return equation(child(element, name))


def _term(text: str) -> str:
    return text if _ONE_TERM.fullmatch(text) else f"({text})"


def _setting(element: Element, name: str, default: str = "") -> str:
    setting = child(element, f"{name_of(element)}Pr", name)
    return default if setting is None else attribute(setting)[:10]


def _scripts(element: Element) -> str:
    return lowered(_part(element, "sub")) + raised(_part(element, "sup"))


def _scripted(element: Element) -> str:
    return _part(element, "e") + _scripts(element)


def _fraction(element: Element) -> str:
    above, below = _part(element, "num"), _part(element, "den")
    if _setting(element, "type") == "noBar":
        return f"{above}¦{below}"
    # The spaces keep two and a half from reading as 21/2.
    return f" {_term(above)}/{_term(below)} "


def _delimited(element: Element) -> str:
    inside = _setting(element, "sepChr", "|").join(map(equation, children(element, "e")))
    return _setting(element, "begChr", "(") + inside + _setting(element, "endChr", ")")


def _matrix(element: Element) -> str:
    if child(element, "mr") is None:  # a slide wraps each equation in an element of the same name
        return "".join(map(_linear, element))
    return "; ".join(
        ", ".join(map(equation, children(row, "e"))) for row in children(element, "mr")
    )


_FORMS: dict[str, Callable[[Element], str]] = {
    "f": _fraction,
    "d": _delimited,
    "m": _matrix,
    "sSup": _scripted,
    "sSub": _scripted,
    "sSubSup": _scripted,
    "sPre": lambda e: f" {_scripts(e)}{_part(e, 'e')}",
    "rad": lambda e: f" {raised(_part(e, 'deg'))}√{_term(_part(e, 'e'))} ",
    "nary": lambda e: f"{_setting(e, 'chr', '∫')}{_scripts(e)} {_part(e, 'e')}",
    "func": lambda e: f" {_part(e, 'fName')} {_part(e, 'e')}",
    "limLow": lambda e: _part(e, "e") + lowered(_part(e, "lim")),
    "limUpp": lambda e: _part(e, "e") + raised(_part(e, "lim")),
    "acc": lambda e: _term(_part(e, "e")) + _setting(e, "chr", "\u0302"),
    "bar": lambda e: _term(_part(e, "e")) + ("\u0305" if _setting(e, "pos") == "top" else "\u0332"),
    "eqArr": lambda e: "; ".join(map(equation, children(e, "e"))),
    "oMathPara": lambda e: "; ".join(map(equation, children(e, "oMath"))),
}
