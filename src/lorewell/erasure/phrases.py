"""Finding a text however a file spells it, and putting a marker in its place."""

import html
import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from urllib.parse import quote, unquote

from lorewell.notes.encoding import readable
from lorewell.notes.names import slug
from lorewell.store import files

# A marker is plain in markdown, YAML, JSON, links and file names, so one rule serves them all.
MARKER = re.compile(r"erased-[0-9a-f]{6}")
SHORTEST_BYTES = 4
# Anything shorter must stand alone, or erasing Anna would damage Savannah.
_ANYWHERE_CHARS = 8
_SHORTEST_CUT_NAME = 16
_GAP = r"(?:\s|\\[nrt]|(?<=\n)>)+"
# A text that was copied from a rendered page lacks the marks of emphasis between its words.
_MARKS = "[*_`~=]{0,3}"
_LETTER = "[0-9A-Za-z\u00c0-\u052f]"


def new_marker() -> str:
    return f"erased-{files.random_token(3)}"


class Phrases:
    """Texts with their markers. Case, line breaks and escapes make no difference to a match."""

    def __init__(self, markers: Mapping[str, str]):
        self._exact = dict(markers)
        spelled = {each: marker for text, marker in markers.items() for each in _spellings(text)}
        longest_first = sorted(spelled, key=lambda each: (-len(each), each))
        self._markers = [spelled[each] for each in longest_first]
        choices = "|".join(f"({_pattern(each)})" for each in longest_first)
        self._pattern = re.compile(choices or "(?!)", re.IGNORECASE)

    def found_in(self, text: str) -> list[str]:
        """Each match, as the text spells it."""
        return [match[0] for match in self._matches(text)]

    def are_in(self, text: str) -> bool:
        """Whether a text has any of the phrases."""
        return next(self._matches(text), None) is not None

    def are_in_bytes(self, data: bytes) -> bool:
        """Whether a file that isn't text has any. Dropping its zeros lays UTF-16 bare."""
        return self.are_in(data.replace(b"\0", b"").decode(errors="replace"))

    def scrub(self, text: str) -> str:
        """Put each phrase's marker in its place."""
        return self.replace(
            text, lambda m: self._exact.get(m[0]) or self._markers[(m.lastindex or 1) - 1]
        )

    def replace(self, text: str, replacement: Callable[[re.Match[str]], str]) -> str:
        """Replace the matches. Unlike `re.sub`, it leaves the stray bytes around them alone."""
        pieces, position = [], 0
        for match in self._matches(text):
            pieces += [text[position : match.start()], replacement(match)]
            position = match.end()
        return "".join([*pieces, text[position:]])

    def _matches(self, text: str) -> Iterator[re.Match[str]]:
        return self._pattern.finditer(readable(text) if self._exact else "")


def cut_short(phrase: str, name: str, text: str) -> Iterator[str]:
    """What a note's file name or title still holds of a phrase that didn't fit in it."""
    phrase = " ".join(phrase.split())
    for before in text.split("…")[:-1]:
        start = before.rfind(phrase[:_ANYWHERE_CHARS], -len(phrase) + 1)
        if start >= 0 and phrase.startswith(before[start:]):
            yield f"{before[start:]}…"
    whole, letters = _letters(phrase), _letters(text)
    for stem in dict.fromkeys((name, re.sub(r"-\d+$", "", name))):
        kept = _letters(stem)
        cuts = (
            size for size in range(1, min(len(kept), len(whole))) if kept.endswith(whole[:size])
        )
        if len(stem) >= _SHORTEST_CUT_NAME and any(kept + whole[n:] in letters for n in cuts):
            yield stem
            return


def plain_forms(spelling: str) -> set[str]:
    """What a text may have been, before a name, a URL, JSON, HTML or emphasis spelled it so."""
    forms = {unquote(spelling), html.unescape(spelling), spelling.replace("''", "'")}
    forms.add(re.sub(f"{_MARKS}{_GAP}{_MARKS}", " ", spelling))
    with suppress(ValueError):
        forms.add(readable(json.loads(f'"{spelling}"')))
    if not re.search(r"\s", spelling):
        forms.add(re.sub("[-_]", " ", spelling))
    return {form for form in forms - {spelling} if len(form.strip().encode()) >= SHORTEST_BYTES}


def is_named_after(name: str, text: str) -> bool:
    """Whether a file's name is the opening of a text, as a fact's is."""
    stem = re.sub(r"-\d+$", "", name)
    return len(name) >= _ANYWHERE_CHARS and _letters(text).startswith(_letters(stem))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFC", text).lower())


def _spellings(text: str) -> set[str]:
    forms = {unicodedata.normalize(form, text.strip()) for form in ("NFC", "NFD")}
    forms |= {form.replace("'", "\u2019") for form in forms}
    forms |= {form.replace("\u2019", "'") for form in forms}
    spellings = set(forms)
    for form in forms:
        spellings |= {json.dumps(form, ensure_ascii=only)[1:-1] for only in (True, False)}
        spellings |= {quote(form), quote(form, safe=""), form.replace("'", "''")}
        spellings |= {html.escape(form), html.escape(form, quote=False)}
    # A name drops the signs, and what little is left of `$$$ 5` would match anywhere.
    if len(_letters(text).encode()) >= max(SHORTEST_BYTES, len(text) / 2):
        spellings |= {slug(text), slug(text).replace("-", "_")}
    return spellings


def _pattern(spelling: str) -> str:
    words = (re.escape(word) for word in re.split(_GAP, spelling) if word)
    pattern = f"{_MARKS}{_GAP}{_MARKS}".join(words)
    if len(spelling) < _ANYWHERE_CHARS and re.match(_LETTER, spelling[0]):
        pattern = rf"(?:(?<!{_LETTER})|(?<=\\[nrt])|(?<=%20)){pattern}"
    if len(spelling) < _ANYWHERE_CHARS and re.match(_LETTER, spelling[-1]):
        pattern += f"(?!{_LETTER})"
    return pattern
