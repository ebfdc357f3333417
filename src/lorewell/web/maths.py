"""TeX formulas as MathML, which browsers lay out with no script or font of ours."""

import html
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from lorewell.notes.note import Note
from lorewell.notes.outline import parse_outline
from lorewell.web.sanitising import clean_maths

_PROGRAM = Path(__file__).with_name("maths_process.py")
_SECONDS = 20
_GAVE_UP = {"error": "This formula, or one before it, took too much memory or time."}


class Formula(NamedTuple):
    tex: str
    is_block: bool

    @property
    def written(self) -> str:
        return f"$${self.tex}$$" if self.is_block else f"${self.tex}$"


def find_formulas(note: Note) -> Iterator[tuple[int, int, Formula]]:
    """Each formula with its span. They are those that the index sees, so a price is none."""
    text = note.text
    spans = [(start, end) for start, end in note.outline.literal if text.startswith("$", start)]
    code = set(parse_outline(note.shown, note.body_start).literal) if spans else set()
    for start, end in spans:
        if (start, end) in code or text[end - 1] != "$":
            continue
        signs = 2 if text.startswith("$$", start) else 1
        tex = text[start + signs : end - signs]
        if "\n" in tex:
            opening = text[text.rfind("\n", 0, start) + 1 : start]
            depth = opening[: len(opening) - len(opening.lstrip(" \t>-*+"))].count(">")
            tex = re.sub(rf"\n(?:[ \t]*>){{0,{depth}}}", "\n", tex)
        yield start, end, Formula(tex, signs == 2)


def typeset(formulas: list[Formula]) -> list[str]:
    """Sanitised HTML for each formula. One that can't be converted is shown as written."""
    shown = []
    for formula, answer in zip(formulas, _converted(tuple(formulas)), strict=True):
        if "mathml" in answer:
            shown.append(clean_maths(answer["mathml"]))
        else:
            reason, written = html.escape(answer["error"]), html.escape(formula.written)
            shown.append(f'<code class="bad-maths" title="{reason}">{written}</code>')
    return shown


@lru_cache(maxsize=4)  # the editor asks for a preview after every few keys
def _converted(formulas: tuple[Formula, ...]) -> list[dict[str, str]]:
    if not formulas:
        return []
    command, given = [sys.executable, "-P", str(_PROGRAM)], json.dumps(formulas).encode()
    try:
        output = subprocess.run(command, input=given, capture_output=True, timeout=_SECONDS).stdout
    except subprocess.TimeoutExpired as late:
        output = late.stdout or b""
    answers = [json.loads(line) for line in output.split(b"\n")[:-1]]
    return answers + [_GAVE_UP] * (len(formulas) - len(answers))
