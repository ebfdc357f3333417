"""A program that reads formulas as JSON, and writes a line of JSON with the MathML of each.

It runs apart from the server because math-core is native code: a macro that calls itself overflows
its stack or fills the memory, and neither can be caught. It imports nothing of Lorewell's.
"""

import json
import re
import sys
from contextlib import suppress

from math_core import LatexError, LatexToMathML

_MEMORY_BYTES = 512 * 1024 * 1024
_FORMULA_CHARS = 200_000
_ALL_CHARS = 10_000_000
_GROUP = r"\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}"
# What Obsidian's MathJax takes and math-core doesn't, each with a spelling that it does.
_RESPELLINGS = {
    # MathJax defines a macro whether or not it exists.
    r"\\(?:re)?newcommand\s*(?:\{(\\[A-Za-z]+)\}|(\\[A-Za-z]+))": (
        r"\\providecommand{\1\2}{}\\renewcommand{\1\2}"
    ),
    r"\\DeclareMathOperator(\*?)\{(\\[A-Za-z]+)\}" + _GROUP: r"\\def\2{\\operatorname\1{\3}}",
    r"\\(begin|end)\{split\}": r"\\\1{aligned}",
    r"\\begin\{eqnarray\*?\}": r"\\begin{array}{rcl}",
    r"\\end\{eqnarray\*?\}": r"\\end{array}",
    r"\\begin\{smallmatrix\}": r"\\begin{subarray}{c}",
    r"\\end\{smallmatrix\}": r"\\end{subarray}",
    r"\\substack" + _GROUP: r"\\begin{subarray}{c}\1\\end{subarray}",
    r"\\[mh]box\b": r"\\text",
    # These only load a package or adjust a size.
    r"(?<!\\)\\(?:require\{\w+\}|(?:smash|tiny|small|normalsize|[lL]arge|LARGE|[hH]uge)\b)": " ",
}
_TEXT = re.compile(r"\\text" + _GROUP)
_NUMBERED = re.compile(r"\\begin\{(?:align|equation|gather|multline)\*?\}")


def main() -> None:
    _limit_memory()
    # In the global group, a macro that one formula defines holds for those after it.
    converter = LatexToMathML(global_group=True, fancy_error=False, allow_unreliable_rendering=True)
    room = _ALL_CHARS
    for tex, is_block in json.load(sys.stdin):
        try:
            made = converter.convert_with_global_state(_as_in_latex(tex), displaystyle=is_block)
        except LatexError as error:
            answer = {"error": re.sub(r"^\d+: ", "", str(error))[:200]}
        else:
            room -= len(made)
            fits = len(made) <= _FORMULA_CHARS and room >= 0
            answer = {"mathml": made} if fits else {"error": "It is too large."}
        sys.stdout.write(json.dumps(answer) + "\n")
        sys.stdout.flush()


def _as_in_latex(tex: str) -> str:
    for pattern, spelling in _RESPELLINGS.items():
        tex = re.sub(pattern, spelling, tex)
    tex = _TEXT.sub(lambda text: re.sub(r"(?<!\\)\$([^$]+)\$", r"}{\1}\\text{", text[0]), tex)
    if re.search(r"\\(?:tag|label)\b", tex) and not _NUMBERED.search(tex):
        return f"\\begin{{equation*}}{tex}\n\\end{{equation*}}"
    return tex


def _limit_memory() -> None:
    with suppress(ImportError, OSError, ValueError):  # Windows and macOS have no such limit
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))


if __name__ == "__main__":
    main()
