"""The other forms of a Hebrew or Arabic word, which no stemmer can safely join to it.

In Hebrew, "in", "the" and "and" are letters in front of a word, but a word may also start with the
same letters. In Arabic, plurals, verbs and foreign names differ by the long vowels inside them.
So the forms are guessed for the query alone, and count only where some note has them.
"""

import re

_HEBREW_PREFIXES = [
    first + second
    for first in ("", "ו", "ש", "וש", "כש")
    for second in ("", "ה", "ב", "ל", "מ", "כ", "מה")
]
_HEBREW_ENDING = re.compile("(?<=...)(?:ים|ות|ה|ת|י)$")
_HEBREW_ENDINGS = ("ים", "ות", "ה", "ת", "י")
_FINAL_LETTERS = str.maketrans("כמנפצ", "ךםןףץ")
_INNER_LETTERS = str.maketrans("ךםןףץ", "כמנפצ")
_LONG_VOWELS = ("ا", "و", "ي")
# The persons of a verb, its participle, and the prefixes that a stem may still have.
_ARABIC_FRONTS = ("", "ي", "ت", "ا", "ن", "م", "ل", "ب", "ف", "ك")
_SHORTEST_STEM, _LONGEST = 3, 12


def other_forms(term: str) -> set[str]:
    """The terms that may be the same word as this one. Most won't exist."""
    if "\u05d0" <= term < "\u05eb" and 2 <= len(term) <= _LONGEST:
        return _hebrew_forms(term) - {term}
    if "\u0621" <= term < "\u064b" and _SHORTEST_STEM <= len(term) <= _LONGEST:
        return _arabic_forms(term) - {term}
    return set()


def _hebrew_forms(word: str) -> set[str]:
    """The word with other prefixes, and with the endings of the other number and gender."""
    cores = {word.removeprefix(prefix) for prefix in _HEBREW_PREFIXES}
    cores = {core for core in cores if len(core) >= 2}
    for core in [core for core in cores if len(core) >= _SHORTEST_STEM]:
        stem = _HEBREW_ENDING.sub("", core).translate(_INNER_LETTERS)
        cores |= {stem + ending for ending in _HEBREW_ENDINGS}
        cores.add(stem[:-1] + stem[-1].translate(_FINAL_LETTERS))
    return {prefix + core for prefix in _HEBREW_PREFIXES for core in cores}


def _arabic_forms(stem: str) -> set[str]:
    """The stem with one long vowel more, less or changed, or with another letter in front."""
    forms = set()
    for at in range(1, len(stem) + 1):
        start, rest = stem[:at], stem[at:]
        forms |= {start + vowel + rest for vowel in _LONG_VOWELS}
        if rest.startswith(_LONG_VOWELS):
            forms |= {start + vowel + rest[1:] for vowel in ("", *_LONG_VOWELS)}
    cores = {stem.removeprefix(front) for front in _ARABIC_FRONTS}
    forms |= {
        front + core for front in _ARABIC_FRONTS for core in cores if len(core) >= _SHORTEST_STEM
    }
    return {form for form in forms if len(form) >= _SHORTEST_STEM}
