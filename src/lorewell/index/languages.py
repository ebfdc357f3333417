"""Telling a text's language from its script and function words, and stemming by it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache, reduce
from itertools import chain

from lorewell.index import stop_words
from lorewell.index.folding import HANGUL, IDEOGRAPHS, fold_text
from lorewell.index.irregular import BASE_FORM
from lorewell.index.stemmers import new_stemmer

ENGLISH, VIETNAMESE = "english", "vietnamese"
LATIN_LANGUAGES = tuple(stop_words.LATIN)
_STEMMED_SCRIPTS = re.compile(
    "(?P<greek>[\u0370-\u03ff])|(?P<russian>[\u0400-\u04ff])|(?P<armenian>[\u0530-\u058f])"
    "|(?P<hindi>[\u0900-\u097f])|(?P<tamil>[\u0b80-\u0bff])"
)
# Snowball's Arabic stemmer gives one name several stems, by what stands before it. These are taken
# off in turn: the article, a pronoun, number and gender, the adjective's ending, and prepositions.
_ARABIC_AFFIXES = (
    re.compile("^(?:[وف]?[بك]?ال|[وف]?لل)(?=..)"),
    re.compile("(?<=...)(?:هما|ها|هم|هن|ه)$"),
    re.compile("(?<=...)(?:ات|ون|ين|ان|وا|تان|تين|ة|ت|ا)$"),
    re.compile("(?<=...)ي$"),
    re.compile("^[وبل]+(?=...)"),
)
# Particles, and the forms of 하다. After one syllable, only those that rarely end a noun.
_KOREAN_ENDINGS = re.compile(
    "(?<=.)(?:을|를|은|는|에서|으로|에는|에|의)$|(?<=..)(?:이|가|과|와|도|로|만|에게|부터|까지"
    "|하다|한다|하기|하는|하고|하여|하면|하려면|하나요|하세요|합니다|했다|해야|할|한|된|됩니다)$"
)
# Other scripts, and the accented letters that mark Vietnamese, Czech and the like.
_FOREIGN_LETTERS = f"[\u0100-\u024f\u0370-\u1eff{HANGUL}{IDEOGRAPHS}]+"
_ALL_BUT_ASCII_LETTERS = bytes(byte for byte in range(256) if not bytes([byte]).isalpha())
_CLEAR_LEAD = 2
_SAMPLE_CHARS = 1500


@cache
def _languages_by_word() -> dict[str, list[str]]:
    languages: dict[str, list[str]] = {}
    for language, words in stop_words.LATIN.items():
        for word in words.split():
            forms = (word, unicodedata.normalize("NFD", word))
            for spelling in {*forms, *map(str.capitalize, forms)}:
                languages.setdefault(spelling, []).append(language)
    return languages


def is_latin(word: str) -> bool:
    """Whether a word starts with a Latin letter, a digit or a sign."""
    return word < "\u0370"


def votes(words: Iterable[str]) -> Counter[str]:
    """How many of each Latin-script language's function words are among these words."""
    known = _languages_by_word()
    return Counter(language for word in known.keys() & words for language in known[word])


def languages_of(passages: list[list[str]], head: list[str]) -> tuple[str, list[str]]:
    """The language to stem a note's Latin-script words in, and that of each of its passages."""
    known = _languages_by_word()
    present = known.keys() & chain(head, *passages)
    usual = _language(present, ENGLISH)
    foreign = {word for word in present if usual not in known[word]}
    return usual, [
        usual if foreign.isdisjoint(words) else _language(words, usual) for words in passages
    ]


def _language(words: Iterable[str], default: str) -> str:
    counts = votes(words)
    best = max(LATIN_LANGUAGES, key=counts.__getitem__)
    needed = 1 if default == ENGLISH and not counts[ENGLISH] else counts[default] + _CLEAR_LEAD
    return best if counts[best] >= needed else default


def is_english(text: str) -> bool:
    """Whether an English-only model can make sense of a text."""
    sample = text[:_SAMPLE_CHARS]
    if not sample.isascii():
        foreign = len("".join(re.findall(_FOREIGN_LETTERS, sample)))
        latin = len(sample.encode().translate(None, _ALL_BUT_ASCII_LETTERS))
        if 6 * foreign > latin:
            return False
    counts = votes(sample.split())
    return max(counts.values(), default=0) < counts[ENGLISH] + _CLEAR_LEAD


@cache
def function_words(language: str | None) -> frozenset[str]:
    """A Latin-script language's function words, folded; with None, those of all other scripts."""
    words = stop_words.LATIN[language] if language else " ".join(stop_words.OTHER_SCRIPTS.values())
    return frozenset(fold_text(words).split())


class Stems:
    """One index's stemmers. Snowball's are not thread-safe, so they aren't shared."""

    def __init__(self) -> None:
        self._stemmer = cache(new_stemmer)

    def term(self, word: str, latin: str) -> str:
        """A folded word's term. A Latin stem names its language: German `not` isn't English."""
        if is_latin(word):
            if not word.isalpha():
                return word
            stem = self._stem(BASE_FORM.get(word, word) if latin == ENGLISH else word, latin)
            return stem if latin == ENGLISH else f"{stem}:{LATIN_LANGUAGES.index(latin)}"
        if word >= "\uac00":
            return _KOREAN_ENDINGS.sub("", word)
        if "\u0600" <= word < "\u0700":
            return reduce(lambda stem, affix: affix.sub("", stem), _ARABIC_AFFIXES, word)
        script = _STEMMED_SCRIPTS.match(word)
        return self._stem(word, script.lastgroup) if script and script.lastgroup else word

    def _stem(self, word: str, language: str) -> str:
        if language == VIETNAMESE:  # its words have no endings
            return word
        return str(self._stemmer(language).stemWord(word)) or word
