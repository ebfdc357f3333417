"""The form in which two wordings of a claim count as identical."""

import hashlib
import re
import unicodedata

_PUNCTUATION = str.maketrans("‘’“”„‐‑–−", '\'\'"""----')
# NFKC would turn 10² into 102, and 1½ into 11⁄2.
_DISTINCT = "[²³¹⁰-₟¼-¾⅐-⅞]"
# Case has a meaning in code, in an option such as -R, and in the b of bits and the B of bytes.
_CASED = r"`[^`\n]+`|(?<![^\s(])-[A-Za-z]{1,4}\b|(?<![A-Za-z])[KMGT]i?[Bb]\b"
_KEPT = re.compile(f"({_DISTINCT}|{_CASED})")


def normalised(text: str) -> str:
    """The text without case, spacing, width or final punctuation. Inner signs, as in C++, stay."""
    parts = _KEPT.split(" ".join(text.split()))
    parts[::2] = [unicodedata.normalize("NFKC", part).casefold() for part in parts[::2]]
    return " ".join("".join(parts).translate(_PUNCTUATION).split()).rstrip(" .!。।")


def differ_in_case(first: str, second: str) -> bool:
    """Whether the two spell something alike but for case, where case has a meaning."""
    ours, theirs = (set(re.findall(_CASED, text)) for text in (first, second))
    return not {own.lower() for own in ours - theirs}.isdisjoint(map(str.lower, theirs - ours))


def claim_key(text: str) -> str:
    """A short hash that identical claims share."""
    return hashlib.sha256(normalised(text).encode(errors="replace")).hexdigest()[:20]
