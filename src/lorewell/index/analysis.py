"""From text to terms: folded, stemmed words."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

from icu4py.breakers import WordBreaker
from icu4py.locale import Locale

from lorewell.index.folding import (
    HANGUL,
    IDEOGRAPHS,
    UNSPACED_LETTERS,
    fold_text,
    joined_at_apostrophes,
    spell_out,
)
from lorewell.index.languages import Stems
from lorewell.notes.encoding import clean

# \w lacks the combining marks of Indic scripts.
_MARKS = "\u0300-\u036f\u0900-\u0963\u0970-\u0dff\u0f18-\u0fbc"
_SPACED = f"(?:[^\\W_{UNSPACED_LETTERS}{IDEOGRAPHS}{HANGUL}]|[{_MARKS}])"
_WORD = r"{letter}+(?:(?<=[a-z])(?:\+\+|#)(?!\w))?"
_IDENTIFIER = r"{word}(?:[._/@:\\=+-]{{1,3}}{word})*"
_HUMPS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_HAS_HUMPS = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z]\d|\d[A-Za-z]")
_UMLAUTS = "äöüøåÄÖÜØÅ\u0308\u030a"
_HAS_UMLAUT = re.compile(f"[{_UMLAUTS}]")
# Umlauts, the scripts that need more than folding, and capitals inside a word.
_NOT_PLAIN = re.compile(f"[{_UMLAUTS}ʼ]|[^\0-\u08ff\u1e00-\u1fff]|[A-Z](?<=.[A-Z])")
# Thai letters, kana and Han that folding would leave as they are.
_ONLY_UNSPACED = "[\u0e01-\u0e3a\u0e40-\u0e4c]+|[\u3041-\u3096\u30a1-\u30fa\u30fc\u4e00-\u9fff]+"
_JOINABLE = re.compile(r"\b(?:\d{1,3}(?:,\d{3})+\b|[OD]'[A-Z]\w+)")  # 1,000 and O'Brien
# What can be neither inside an identifier nor the end of C++ or C#.
_PUNCTUATION = re.compile(r"""[!"'()*,;<>?\[\]`{|}~、。，：（）「」“”«»]+|[.:]$""")
_BLANKS = bytes.maketrans(b'!"()*;<>?[]`{|}~', b" " * 16)
# A chunk that stands for the end of a line. Its term is a tab, which the index passes over.
_LINE_BREAK = "\x01"
LONGEST_TERM = 100
_MEMO_ENTRIES = 400_000
_LONGEST_MEMO = 100
_ROOT_LOCALE = Locale("")


class Token(NamedTuple):
    """A run of folded text: one word, an identifier, or a stretch of an unspaced script."""

    text: str
    words: list[str]
    is_spaced: bool

    @property
    def is_identifier(self) -> bool:
        """Whether it is several words joined by punctuation, such as `os.path`."""
        return self.is_spaced and len(self.words) > 1


@cache
def _patterns(*, only_ascii: bool) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """The patterns of a token and of a word. With all scripts they are much slower."""
    word = _WORD.format(letter="[a-z0-9]" if only_ascii else _SPACED)
    identifier = _IDENTIFIER.format(word=word)
    if only_ascii:
        return re.compile(f"(?P<spaced>{identifier})"), re.compile(word)
    token = (
        f"(?P<ideographs>[{IDEOGRAPHS}]+)|(?P<unspaced>[{UNSPACED_LETTERS}]+)"
        f"|(?P<spaced>{identifier}|[{HANGUL}]+)|(?P<symbol>[\u2600-\u27bf\U0001f300-\U0001faff])"
    )
    return re.compile(token), re.compile(f"{word}|[{HANGUL}]+")


def chunks_of(passages: Iterable[str]) -> list[list[str]]:
    """Each passage, split at white space, with its line ends marked.

    Most punctuation goes here, in bulk, so that `word` and `(word),` need one analysis.
    """
    cleaned = (passage.replace("\0", " ").replace(_LINE_BREAK, " ") for passage in passages)
    data = " \0".join(cleaned).encode().translate(_BLANKS)
    data = data.replace(b"\n", f" {_LINE_BREAK} ".encode())
    for ending in (b". ", b", ", b": "):
        data = data.replace(ending, b"  ")
    return [passage.split() for passage in data.decode().split("\0")]


class _Memo(dict[str, str]):
    """Remembers chunks' terms. Most recur, and a lookup costs a hundredth of an analysis."""

    def __init__(self, compute: Callable[[str], str]):
        self._compute = compute

    def __missing__(self, chunk: str) -> str:
        if len(self) > _MEMO_ENTRIES:
            self.clear()
        value = self._compute(chunk)
        if len(chunk) <= _LONGEST_MEMO:
            self[chunk] = value
        return value


class Analyzer:
    def __init__(self, extra_words: str = ""):
        lines = (fold_text(line.strip()) for line in clean(extra_words).split("\n"))
        words = {line for line in lines if line and line[0] != "#" and " " not in line}
        by_length = sorted(words, key=lambda word: (-len(word), word))
        self._extra = re.compile("|".join(map(re.escape, by_length))) if words else None
        self.stems = Stems()
        self.forget()

    def forget(self) -> None:
        """Free the memory that indexing many notes has taken."""
        self._terms: dict[str, _Memo] = {}

    def terms(self, chunks: list[str], language: str) -> str:
        """The terms of text that is split at white space, each followed by a space."""
        if language not in self._terms:
            self._terms[language] = _Memo(partial(self._terms_of, language))
        return "".join(map(self._terms[language].__getitem__, chunks))

    def tokens(self, text: str) -> Iterator[Token]:
        """Fold a text and cut it into tokens."""
        folded = fold_text(text)
        token, word = _patterns(only_ascii=folded.isascii())
        for match in token.finditer(folded):
            run = match[0]
            if match.lastgroup == "spaced":
                yield Token(run, word.findall(run), True)
            else:
                extra = self._extra.findall(run) if self._extra else []
                words = list(WordBreaker(run, _ROOT_LOCALE))
                yield Token(run, words + [each for each in extra if each not in words], False)

    def _terms_of(self, language: str, chunk: str) -> str:
        if chunk.isalpha() and len(chunk) <= LONGEST_TERM and not _NOT_PLAIN.search(chunk):
            return f"{self.stems.term(fold_text(chunk), language)} "
        if chunk == _LINE_BREAK:
            return "\t "
        parts = _PUNCTUATION.split(joined_at_apostrophes(chunk))
        if len(parts) > 1:  # the words within recur far more often than the whole
            joined = [re.sub("[,']", "", whole) for whole in _JOINABLE.findall(chunk)]
            return self.terms(parts + joined, language)
        if chunk >= "\u0e01" and re.fullmatch(_ONLY_UNSPACED, chunk) and not self._extra:
            return " ".join([*WordBreaker(chunk, _ROOT_LOCALE), ""])
        terms, spaced = [], []
        for token in self.tokens(chunk):
            words = [*token.words, token.text] if token.is_identifier else token.words
            if token.is_spaced:
                spaced += words
                words = [self.stems.term(word[:LONGEST_TERM], language) for word in words]
            terms += words
        others = [word for word in self._other_spellings(chunk) if word not in spaced]
        terms += [self.stems.term(word[:LONGEST_TERM], language) for word in others]
        return " ".join([*terms, ""])

    def _other_spellings(self, chunk: str) -> list[str]:
        """More words to find a chunk by: the humps of getUserName, and Mueller for Müller."""
        words = [hump.lower() for hump in _HUMPS.findall(chunk)] if _HAS_HUMPS.search(chunk) else []
        if _HAS_UMLAUT.search(chunk):
            words += [word for token in self.tokens(spell_out(chunk)) for word in token.words]
        return words
