"""The lines of a PDF's page, with their places, from its characters."""

import math
import re
import unicodedata
from ctypes import c_double
from dataclasses import dataclass
from itertools import groupby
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
_UNSPACED_SCRIPTS = 0x590  # from here on, a gap between letters says little
_LONGEST_SHIFTED = 30  # characters
_RIGHT_TO_LEFT = range(0x590, 0x6F0)  # Hebrew and Arabic, up to the Persian digits
_USUAL_SIZE = 10.0
# Distances, in font sizes.
_WIDE_GAP = 0.8  # more than a space
_SAME_LINE = 0.65
_SPACE = 0.18


Box = tuple[float, float, float, float]  # left, bottom, right and top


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


@dataclass(slots=True)
class Page:
    lines: list[Line]
    box: Box


def lines_of(text_page: Any, box: Box) -> list[Line]:
    """The lines in the order in which they are drawn, which is mostly that of reading."""
    lines: list[Line] = []
    for run in _Characters(text_page).runs(box):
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


class _Characters:
    """Gathers a page's characters into runs."""

    def __init__(self, text_page: Any):
        from pypdfium2 import raw

        self._pdfium, self._page = raw, text_page
        self._runs: list[Run] = []
        self._letters: list[str] = []  # of the last run
        self._gaps: list[int] = []  # the letters before which there is room for a space
        self._right_to_left: list[tuple[int, float]] = []  # such letters, and where they start
        self._cos, self._sin = 1.0, 0.0

    def runs(self, shown: Box) -> list[Run]:
        """The runs in the part of the page that is shown."""
        left, bottom, right, top = shown
        pdfium, handle = self._pdfium, self._page.raw
        x, y, box = c_double(), c_double(), pdfium.FS_RECTF()
        run, last_start, last_end = None, 0.0, 0.0
        for index in range(self._page.count_chars()):
            code = pdfium.FPDFText_GetUnicode(handle, index)
            if code == 32:
                self._letters.append(" ")
                continue
            # PDFium ends a line around a superscript too, so only places tell where one ends.
            if code == 10 or (code == 13 and pdfium.FPDFText_IsGenerated(handle, index)):
                continue
            pdfium.FPDFText_GetCharOrigin(handle, index, x, y)
            if not (left - 1 <= x.value <= right and bottom - 1 <= y.value <= top):
                continue
            pdfium.FPDFText_GetLooseCharBox(handle, index, box)
            start, end, height = self._place(x.value, y.value, box)
            is_apart = run is not None and start - last_end > _SPACE * run.size
            if (
                run is None
                or abs(height - run.y) > 0.05 * run.size
                or start - last_end > _WIDE_GAP * run.size
                or last_start - end > _WIDE_GAP * run.size
            ):
                if run and (is_apart or last_start - end > _WIDE_GAP * run.size):
                    self._letters.append(" ")
                run = self._start_run(index, x.value, y.value, box)
                start, end, _ = self._place(x.value, y.value, box)
            elif is_apart and code < _UNSPACED_SCRIPTS and self._letters[-1] != " ":
                self._gaps.append(len(self._letters))
            elif self._letters[-1] == " " and not is_apart and self._is_kerning(index - 1, x.value):
                self._letters.pop()
            if code in _RIGHT_TO_LEFT and unicodedata.bidirectional(chr(code)) != "AN":
                self._right_to_left.append((len(self._letters), start))
            self._letters.append("-" if code in _LINE_END_HYPHENS else chr(min(code, 0x10FFFF)))
            run.left, run.right = min(run.left, start), max(run.right, end)
            # An accent may be drawn over the letter before, and end sooner than it.
            is_over_the_last = last_start <= start < last_end and len(self._letters) > 1
            last_start, last_end = start, max(end, last_end) if is_over_the_last else end
        self._end_run()
        return self._runs

    def _place(self, x: float, y: float, box: Any) -> tuple[float, float, float]:
        """Where a character starts and ends along the line, and the height of its baseline."""
        cos, sin = self._cos, self._sin
        end = (box.right if cos > 0 else box.left) * cos
        if sin:
            end += (box.top if sin > 0 else box.bottom) * sin
        return x * cos + y * sin, end, y * cos - x * sin

    def _is_kerning(self, space: int, following: float) -> bool:
        """Whether the next letter is drawn on top of a space, which then only moves the pen."""
        box = self._pdfium.FS_RECTF()
        self._pdfium.FPDFText_GetLooseCharBox(self._page.raw, space, box)
        width = box.right - box.left
        return bool(not self._sin and abs(following - box.left) < 0.2 * width)

    def _start_run(self, index: int, x: float, y: float, box: Any) -> Run:
        self._end_run()
        matrix = self._pdfium.FS_MATRIX()
        self._pdfium.FPDFText_GetMatrix(self._page.raw, index, matrix)
        size = abs(self._pdfium.FPDFText_GetFontSize(self._page.raw, index))
        size *= math.hypot(matrix.c, matrix.d)
        if not size >= 2:  # a bitmap font has a scale of its own
            size = max(_USUAL_SIZE, box.top - box.bottom)
        angle = math.atan2(matrix.b, matrix.a)
        self._cos, self._sin = math.cos(angle), math.sin(angle)
        start, end, height = self._place(x, y, box)
        self._runs.append(Run("", start, end, height, size, round(angle, 1)))
        return self._runs[-1]

    def _turn_words_round(self) -> None:
        """PDFium spells Arabic words backwards if they have joined forms, as browsers print."""
        for _, group in groupby(enumerate(self._right_to_left), lambda each: each[1][0] - each[0]):
            word = [letter for _, letter in group]
            (first, first_start), (last, last_start) = word[0], word[-1]
            if first_start < last_start:
                self._letters[first : last + 1] = self._letters[first : last + 1][::-1]

    def _end_run(self) -> None:
        self._turn_words_round()
        # PDFium misses spaces that are made by widening letters, as groff's are. If most letters
        # stand apart, though, it is a word that is spaced out.
        if 2 * len(self._gaps) < len(self._letters) - self._letters.count(" ") - 1:
            for at in self._gaps:
                self._letters[at] = " " + self._letters[at]
        if self._runs:
            self._runs[-1].text = _spelled("".join(self._letters))
        self._letters, self._gaps, self._right_to_left = [], [], []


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
        if _is_shifted(run, abs(rise), base, before):
            text = (raised if rise > 0 else lowered)(run.text)
            run.text = f"{text} " if run.text.endswith(" ") else text
        else:
            base = run
        before = run


def _is_shifted(run: Run, distance: float, base: Run, before: Run | None) -> bool:
    gap = (run.left - before.right) / base.size if before else 0
    is_a_logo = gap < -0.1 and run.text.strip() in ("A", "E")  # as in LaTeX
    if is_a_logo or abs(gap) > 0.7 or len(run.text) > _LONGEST_SHIFTED:
        return False
    if run.size < 0.92 * base.size:
        return distance > 0.1
    return distance > 0.25 and before is not None and not before.text.endswith(" ")
