"""The lines of a PDF's page, with their places, from its characters."""

import math
import re
import unicodedata
from ctypes import c_double
from dataclasses import dataclass
from typing import Any

from lorewell.sources.formats.raised_text import lowered, raised

_LINE_END_HYPHENS = (0x02, 0xFFFE)  # what PDFium puts for one
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
# Where TeX's two encodings keep ligatures. Its bitmap fonts don't say what their codes mean.
_TEX_LIGATURES = {
    code: letters
    for first in (0x0B, 0x1B)
    for code, letters in enumerate(("ff", "fi", "fl", "ffi", "ffl"), first)
}
# TeX draws an accent as a character of its own, before the letter.
_ACCENTS = {"¨": "\u0308", "´": "\u0301", "ˇ": "\u030c", "˚": "\u030a", "¸": "\u0327"}
_LOOSE_ACCENT = re.compile("([¨ˇ˚¸]|´(?=[aeiouyıAEIOU]))([A-Za-zı])")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]")
# Distances, in font sizes.
_WIDE_STEP = 1.3  # from one character to the next: more than a letter and a space
_SAME_LINE = 0.65
_LETTER = 0.5
_SPACE = 0.15


@dataclass(slots=True)
class Run:
    """Characters that follow each other closely on one baseline.

    Places are in points, along and across the direction of writing, with `y` growing upwards.
    """

    text: str
    left: float
    right: float
    y: float
    size: float
    angle: float


@dataclass(slots=True)
class Line:
    runs: list[Run]
    y: float
    size: float

    @property
    def text(self) -> str:
        return " ".join("".join(run.text for run in self.runs).split())

    @property
    def left(self) -> float:
        return min(run.left for run in self.runs)

    @property
    def right(self) -> float:
        return max(run.right for run in self.runs)

    @property
    def angle(self) -> float:
        return self.runs[0].angle


def lines_of(text_page: Any) -> list[Line]:
    """The lines in the order in which they are drawn, which is mostly that of reading."""
    lines: list[Line] = []
    for run in _runs(text_page):
        if not run.text.strip():
            continue
        if lines and _continues(lines[-1], run):
            line = lines[-1]
            line.runs.append(run)
            if len(line.runs) == 2 and run.size > 1.1 * line.size:  # after a note's number
                line.y, line.size = run.y, run.size
        else:
            lines.append(Line([run], run.y, run.size))
    for line in lines:
        _mark_shifted_runs(line)
    return lines


def _runs(text_page: Any) -> list[Run]:
    from pypdfium2 import raw as pdfium

    handle, runs = text_page.raw, list[Run]()
    x, y, matrix = c_double(), c_double(), pdfium.FS_MATRIX()
    characters: list[str] = []
    cos, sin, last, drawn, is_line_end = 1.0, 0.0, 0.0, 0, False
    for index in range(text_page.count_chars()):
        code = pdfium.FPDFText_GetUnicode(handle, index)
        if code == 32:
            characters.append(" ")
            continue
        # PDFium also ends a line around a superscript, so places decide whether that is a space.
        if code == 10 or (code == 13 and pdfium.FPDFText_IsGenerated(handle, index)):
            is_line_end = True
            continue
        pdfium.FPDFText_GetCharOrigin(handle, index, x, y)
        along, across = x.value * cos + y.value * sin, y.value * cos - x.value * sin
        run = runs[-1] if runs else None
        if (
            run is None
            or is_line_end
            or abs(across - run.y) > 0.05 * run.size
            or abs(along - last) > _WIDE_STEP * run.size
        ):
            if run:
                if is_line_end and _is_apart(text_page, drawn, index, run):
                    characters.append(" ")
                run.text = _spelled("".join(characters))
            characters = []
            pdfium.FPDFText_GetMatrix(handle, index, matrix)
            size = abs(pdfium.FPDFText_GetFontSize(handle, index)) * math.hypot(matrix.c, matrix.d)
            angle = round(math.atan2(matrix.b, matrix.a), 3)
            cos, sin = math.cos(angle), math.sin(angle)
            along, across = x.value * cos + y.value * sin, y.value * cos - x.value * sin
            if size < 2:  # a bitmap font has a scale of its own
                size = _size_by_box(text_page, index)
            run = Run("", along, along, across, size, angle)
            runs.append(run)
        characters.append("-" if code in _LINE_END_HYPHENS else chr(min(code, 0x10FFFF)))
        if along < run.left:
            run.left = along
        if along + _LETTER * run.size > run.right:
            run.right = along + _LETTER * run.size
        last, drawn, is_line_end = along, index, False
    if runs:
        runs[-1].text = _spelled("".join(characters))
    return runs


def _is_apart(text_page: Any, first: int, second: int, run: Run) -> bool:
    """Whether there is room for a space between a run's last character and the next."""
    one, other = (text_page.get_charbox(index, loose=True) for index in (first, second))
    low, high = (1, 3) if abs(math.sin(run.angle)) > 0.7 else (0, 2)
    return bool(max(other[low] - one[high], one[low] - other[high]) > _SPACE * run.size)


def _size_by_box(text_page: Any, index: int) -> float:
    _, bottom, _, top = text_page.get_charbox(index, loose=True)
    return max(float(top - bottom), 8.0)


def _spelled(text: str) -> str:
    """Text as it is typed: without ligatures, and with accents on their letters."""
    if text.isascii() and text.isprintable():
        return text
    if re.search("[a-z]", text):
        text = text.translate(_TEX_LIGATURES)
    text = _CONTROLS.sub(" ", text.translate(_LIGATURES))
    text = _LOOSE_ACCENT.sub(_accented, text)
    # PDFium may give the halves of a surrogate pair as two characters.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _accented(match: re.Match[str]) -> str:
    return unicodedata.normalize("NFC", match[2].replace("ı", "i") + _ACCENTS[match[1]])


def _continues(line: Line, run: Run) -> bool:
    return run.angle == line.angle and abs(run.y - line.y) < _SAME_LINE * max(line.size, run.size)


def _mark_shifted_runs(line: Line) -> None:
    """Write superscripts and subscripts as such, and keep them with what they belong to."""
    base = line.runs[0] if line.runs[0].y == line.y else line.runs[1]
    before = None
    for run in line.runs:
        rise = (run.y - base.y) / base.size
        is_smaller = run.size < 0.92 * base.size
        is_close = before is None or abs(run.left - before.right) < 0.7 * base.size
        is_attached = before is not None and not before.text.endswith(" ")
        is_shifted = abs(rise) > 0.1 if is_smaller else abs(rise) > 0.25 and is_attached
        if is_shifted and is_close and len(run.text) < 30:
            text = (raised if rise > 0 else lowered)(run.text)
            run.text = f"{text} " if run.text.endswith(" ") else text
        else:
            base = run
        before = run
