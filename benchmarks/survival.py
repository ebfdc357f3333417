"""How much of a document's body is in the text that was extracted from it."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field

_WORD = re.compile(r"[^\W\d_]+")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


@dataclass
class Survival:
    """Counts over many documents. A word or number counts as often as the body has it."""

    documents: int = 0
    words: int = 0
    numbers: int = 0
    lost_words: Counter[str] = field(default_factory=Counter)
    lost_numbers: Counter[str] = field(default_factory=Counter)

    def add(self, body: str, extracted: str) -> None:
        """`body` comes from a reader that has nothing in common with ours."""
        self.documents += 1
        self.words += _count(_WORD, body).total()
        self.numbers += _count(_NUMBER, body).total()
        self.lost_words += _count(_WORD, body) - _count(_WORD, extracted)
        self.lost_numbers += _count(_NUMBER, body) - _count(_NUMBER, extracted)

    def __str__(self) -> str:
        kept = 1 - self.lost_words.total() / max(self.words, 1)
        numbers = f"{self.lost_numbers.total():,} of {self.numbers:,} numbers lost"
        return f"{self.documents} files: {kept:.2%} of {self.words:,} words kept; {numbers}"


def _count(pattern: re.Pattern[str], text: str) -> Counter[str]:
    # A raised or lowered digit is a number of its own, so that 10⁶ never passes for 106.
    apart = re.sub(r"[⁰¹²³⁴-⁹]+|[₀-₉]+", r" \g<0> ", text)
    return Counter(pattern.findall(unicodedata.normalize("NFKC", apart).casefold()))
