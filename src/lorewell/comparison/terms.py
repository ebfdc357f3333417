"""Cutting a claim into terms, in any script."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from lorewell.comparison.words import INNER_NEGATION
from lorewell.index.folding import HANGUL, IDEOGRAPHS, UNSPACED_LETTERS, fold_text

_OTHER_SCRIPTS = f"{UNSPACED_LETTERS}{IDEOGRAPHS}{HANGUL}"
_LETTER = f"(?:[^\\W_{_OTHER_SCRIPTS}]|[\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0970-\u0dff])"
_TOKEN = re.compile(
    r"(?<![\dA-Za-z])(?:(?P<date>\d{4}-\d\d-\d\d(?!\d))"
    r"|(?P<clock>(?i:\d\d?(?::\d\d){1,2}(?: ?[ap]\.?m\b)?|\d\d? ?[ap]\.?m\b)))"
    r"|(?P<negation>(?i:\b(?:cannot|[a-z]{2,6}n['’]t|no[ -]one|no longer)\b))"
    # A digit that starts a hash or a word, as in 3f2a9c, is left to be read as a name.
    r"|(?P<numeral>(?:(?<![^\s($€£¥])[-−]|(?<![A-Za-z])[vV])?"
    r"(?:[1-9]\d{0,2}(?:[ _\u00a0\u202f]\d{3})++(?!\d)|\d++)(?:[.,٫٬/]\d++)*+"
    r"(?:-(?:rc|alpha|beta)[.\d]*+)?(?![A-Za-z]++\d))"
    f"|(?P<word>(?:(?<!\\S)(?:--?|[~.]?/|\\.))?{_LETTER}+"
    f"(?:(?:[._/@:\\\\=]{{1,3}}|-(?=\\d)|(?<=[Nn]on)-){_LETTER}+)*(?:\\+\\+|#)?)"
    f"|(?P<unspaced>[{_OTHER_SCRIPTS}]+)|(?P<break>[.,;:!?()\\[\\]{{}}、。，；：！（）،।](?!=))"
    r"|(?P<sign>[<>=!]=|[^\s'’‘\"“”`*_\-‐–—])"
)
# Han is read a character at a time: a word breaker cuts "can" and "cannot" differently.
_PIECES = re.compile(
    f"(?P<negation>{INNER_NEGATION})|(?P<breakable>(?:(?!{INNER_NEGATION})[{UNSPACED_LETTERS}])+)"
    f"|[\u30a1-\u30fc]+|(?:(?!{INNER_NEGATION})[{HANGUL}])+|."
)
_VALUE_KINDS = ("amount", "label", "date", "clock")


@dataclass(frozen=True)
class Term:
    """A word, name, filler, break or negation; or an amount, label, date or clock time."""

    kind: str
    text: str
    start: int
    word: str  # folded
    key: str  # equal for terms that mean the same
    dimension: str = ""  # only values of one dimension can disagree
    other_key: str = ""  # for an amount that can be read in two ways

    @classmethod
    def of(cls, kind: str, text: str, start: int) -> Self:
        """A term whose key is its folded text."""
        word = fold_text(text)
        return cls(kind, text, start, word, word)

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_value(self) -> bool:
        """Whether it is an amount, a label, a date or a clock time."""
        return self.kind in _VALUE_KINDS

    @property
    def may_be_article(self) -> bool:
        """Whether it is a 1 in letters, which in many languages is also "a"."""
        return self.key == "1" and self.word != "1"

    @property
    def is_content(self) -> bool:
        """Whether it is a word or a name."""
        return self.kind in ("word", "name")

    @property
    def has_meaning(self) -> bool:
        """Whether it is a word, a name or a value."""
        return self.is_content or self.is_value


def cut(text: str) -> Iterator[Term]:
    """Yield a text's terms, before values are joined and words classified."""
    for match in _TOKEN.finditer(text):
        if match.lastgroup == "unspaced":
            yield from _pieces(match[0], match.start())
        elif fold_text(match[0]):
            kind = "word" if match.lastgroup == "sign" else str(match.lastgroup)
            yield Term.of(kind, match[0], match.start())


def _pieces(run: str, start: int) -> Iterator[Term]:
    from icu4py.breakers import WordBreaker

    for piece in _PIECES.finditer(run):
        at = start + piece.start()
        words = list(WordBreaker(piece[0], "")) if piece["breakable"] else [piece[0]]
        for word in words:
            yield Term.of("negation" if piece["negation"] else "word", word, at)
            at += len(word)
