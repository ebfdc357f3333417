"""A formula in a web page, as one line of text."""

from lorewell.sources.formats.html_tree import Element
from lorewell.sources.formats.raised_text import lowered, raised

_TEX = ("application/x-tex", "application/x-latex", "tex", "latex")
_INVISIBLE_OPERATORS = dict.fromkeys(range(0x2061, 0x2065), " ")


def is_tex_script(element: Element) -> bool:
    """Whether this is a formula as MathJax 2 keeps it."""
    return element.tag == "script" and element.get("type").startswith("math/tex")


def formula(math: Element) -> str:
    """The author's TeX between dollar signs if the page has it, or else as in `(a+b)/2`."""
    annotations = (a.text() for a in math.find("annotation") if a.get("encoding").lower() in _TEX)
    tex = math.text() if is_tex_script(math) else next(annotations, "")
    if tex.strip():
        return f"${' '.join(tex.split())}$"
    return " ".join(_linear(math).translate(_INVISIBLE_OPERATORS).split()) or math.get("alttext")


def _linear(node: Element | str) -> str:
    if isinstance(node, str):
        return node.strip()
    if node.tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    parts = [_linear(c) for c in node.children if isinstance(c, Element) or c.strip()]
    match node.tag, parts:
        case "mfrac", [above, below]:
            if node.get("linethickness") in ("0", "0pt", "0px", "0em"):
                return f"{above} choose {below}"
            return f" {_grouped(above)}/{_grouped(below)} "
        case "msup" | "mover", [base, above]:
            return _grouped(base) + raised(above) + " "
        case "msub" | "munder", [base, below]:
            return _grouped(base) + lowered(below) + " "
        case "msubsup" | "munderover", [base, below, above]:
            return _grouped(base) + lowered(below) + raised(above) + " "
        case "msqrt", _:
            return f"√({_in_a_row(parts)})"
        case "mroot", [base, degree]:
            return f"({base})^(1/{_grouped(degree)})"
        case "mfenced", _:
            fences = {"open": "(", "close": ")", "separators": ",", **node.attributes}
            return fences["open"] + f"{fences['separators'][:1]} ".join(parts) + fences["close"]
        case "mtable", _:
            return "; ".join(parts)
        case "mtr" | "mlabeledtr", _:
            return ", ".join(parts)
        case "mtext" | "mspace", _:
            return f" {' '.join(parts)} "
        case "mo", ["=" | "<" | ">" | "≤" | "≥" | "≠" | "≈" | "×" | "±" as sign]:
            return f" {sign} "
    return _in_a_row(parts)


def _in_a_row(parts: list[str]) -> str:
    """Join parts, so that two numbers never become one."""
    row: list[str] = []
    for part in filter(None, parts):
        if row and row[-1][-1].isdecimal() and part[0].isdecimal():
            row.append(" ")
        row.append(part)
    return "".join(row)


def _grouped(term: str) -> str:
    term = term.strip()
    return term if len(term) <= 1 or term.replace(".", "").isalnum() else f"({term})"
