"""The language of a claim, which is too short for the index's way of telling."""

import re
import threading
from functools import cache, lru_cache

from lorewell.index import languages as index

ENGLISH = "en"
# The languages whose function words and stemmer are known, with the index's names for them.
_LATIN = {
    "en": "english", "de": "german", "fr": "french", "es": "spanish", "pt": "portuguese",
    "it": "italian", "nl": "dutch", "sv": "swedish", "da": "danish", "no": "norwegian",
    "fi": "finnish", "hu": "hungarian", "tr": "turkish", "ro": "romanian", "pl": "polish",
    "cs": "czech", "ca": "catalan", "id": "indonesian",
}  # fmt: skip
_CLOSE_CALL = 6.0  # in log odds
_SAMPLE_CHARS = 1000
_CODE = re.compile(r"`[^`]*`|\S*[\w][_/=@]\w\S*", re.ASCII)
_NAME = re.compile(r"\b[A-ZÀ-Þ]\w*")
_stems = index.Stems()
_one_at_a_time = threading.Lock()


@lru_cache(maxsize=4096)
def language_of(text: str) -> str:
    """The text's ISO 639 code. English wins a close call, since its models are the smallest."""
    prose = _CODE.sub(" ", text[:_SAMPLE_CHARS]).encode(errors="ignore").decode()
    opening = prose.split()[:1]
    without_names = " ".join([*(opening if index.votes(opening) else []), _NAME.sub("", prose)])
    votes = index.votes(without_names.split())
    english, others = votes.pop(index.ENGLISH, 0), max(votes.values(), default=0)
    if without_names.isascii() and english >= max(others, 1):
        if english > others:
            return ENGLISH  # the identifier takes half a second to load
        prose = prose if prose.isascii() else without_names  # as in "Zoë lives in São Paulo"
    import py3langid

    with _one_at_a_time:
        ranked = py3langid.rank(prose)
    best = ranked[0][1]
    # Jargon, figures and names leave English some way behind, the more so in a long claim.
    if dict(ranked)[ENGLISH] >= best - max(_CLOSE_CALL, len(prose) / 4):
        return ENGLISH
    close = [code for code, score in ranked if score >= best - _CLOSE_CALL]
    return str(min(close, key=lambda code: (code not in _LATIN, len(code))))


@cache
def function_words(language: str) -> frozenset[str]:
    """A language's articles, prepositions and the like."""
    own = index.function_words(_LATIN[language]) if language in _LATIN else frozenset()
    return own | index.function_words(None)


@lru_cache(maxsize=20_000)
def stem(word: str, language: str) -> str:
    """A folded word without its endings."""
    if "\uac00" <= word < "\ud7b0":
        return word[:2]  # what follows is mostly endings
    with _one_at_a_time:
        return _stems.term(word, _LATIN.get(language, index.ENGLISH))
