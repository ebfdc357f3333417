"""Pieces: overlapping runs of a few characters, which need no knowledge of the language.

They find parts of compounds and identifiers, and words that the word breaker cuts wrongly.
tantivy cuts a note's text into them, which is several times faster than doing it here.
"""

import re
from functools import cache

from lorewell.index.folding import HANGUL, IDEOGRAPHS, UNSPACED_LETTERS
from lorewell.index.languages import LATIN_LANGUAGES, VIETNAMESE

SPACED, UNSPACED, IDEOGRAPHIC = "pieces", "unspaced_pieces", "ideographic_pieces"
SIZES = {SPACED: (4, 4), UNSPACED: (3, 3), IDEOGRAPHIC: (1, 2)}
"""For each field, the lengths of its shortest and longest pieces."""
SYLLABLE_PAIRS = "syllable_pairs"

# Arabic stems are too short for pieces of four, so they go with the unspaced scripts.
_ARABIC = "\u0621-\u06d3"
_LETTERS = {UNSPACED: UNSPACED_LETTERS + _ARABIC, IDEOGRAPHIC: IDEOGRAPHS + HANGUL}
_BEYOND_HEBREW = re.compile("[^\0-\u0620\u1e00-\u1eff]")  # where all those scripts lie
_LANGUAGE_TAG = re.compile(r":\d+ ")
_LONGEST_RUN = 200
# Vietnamese and Tibetan write a word's syllables apart, and each is in a great many words.
_VIETNAMESE_TAG = f":{LATIN_LANGUAGES.index(VIETNAMESE)} "
_TIBETAN = re.compile("[\u0f40-\u0f6c]")
_SYLLABLE_PAIR = re.compile(
    rf" ([a-z]+(?={_VIETNAMESE_TAG})|{_TIBETAN.pattern}\S*)\S*(?= (?:\t )?([^\s:]+))"
)


def _runs_in(text: str) -> dict[str, re.Pattern[str]]:
    """By field, the patterns to try on a text. Most need none, and they are slow to compile."""
    return _runs() if not text.isascii() and _BEYOND_HEBREW.search(text) else {}


@cache
def _runs() -> dict[str, re.Pattern[str]]:
    return {field: re.compile(f"([{each}][{each} ]*)") for field, each in _LETTERS.items()}


def piece_texts(terms: str, repeated: str) -> dict[str, str]:
    """A note's terms, sorted into the fields whose pieces suit their scripts.

    `repeated` has the terms that are to count again, such as the title's.
    """
    fields = {}
    terms += "\0 " + repeated
    if _VIETNAMESE_TAG in terms or (not terms.isascii() and _TIBETAN.search(terms)):
        fields[SYLLABLE_PAIRS] = " ".join(map("_".join, _SYLLABLE_PAIR.findall(terms)))
    for field, runs in _runs_in(terms).items():
        parts = runs.split(terms)
        if len(parts) > 1:
            # Joined up again, since pieces must bridge the places where words were cut.
            joined = (part.replace(" ", "") for part in parts[1::2])
            fields[field], terms = " ".join(joined), " ".join(parts[::2])
    # Each word counts once: a third of the pieces, and the terms already tell how often it occurs.
    terms, _, repeated = terms.partition("\0")
    words = " ".join(["", *dict.fromkeys(terms.split()), *repeated.split(), ""])
    return fields | {SPACED: _LANGUAGE_TAG.sub(" ", words)}


def pieces_of(run: str) -> list[tuple[str, str]]:
    """The fields and pieces of one folded token. Spaces mark the ends of a spaced word."""
    field = next((field for field, runs in _runs_in(run).items() if runs.match(run)), SPACED)
    run = f" {run[:_LONGEST_RUN]} " if field == SPACED else run
    size = SIZES[field][1]
    pieces = [run[start : start + size] for start in range(len(run) - size + 1)]
    if field == IDEOGRAPHIC:  # one Han character is often a word
        pieces += [each for each in run if len(run) == 1 or "\u3400" <= each <= "\u9fff"]
    return [(field, piece) for piece in pieces]
