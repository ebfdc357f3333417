"""Reducing text to what a searcher would type: no case, accents or invisible characters."""

import re
import unicodedata

# Thai, Lao, Myanmar and Khmer; then kana and Han.
UNSPACED_LETTERS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
IDEOGRAPHS = "\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
HANGUL = "\uac00-\ud7af"

_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]")
# Marks on Latin and Greek letters, stress in Cyrillic, and the optional vowels of Hebrew and
# Arabic. In Thai and Indic scripts a mark is a vowel or a tone, and makes another word.
_ACCENTS = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670]"
    "(?<![\u0400-\u0434\u0436-\u04ff][\u0306\u0308])"  # й and ї are letters of their own
)
_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "’": "'"}
    | {"ى": "ي", "ی": "ي", "ک": "ك", "ʼ": "'"}
    | {chr(zero + digit): str(digit) for zero in (0x660, 0x6F0, 0xE50) for digit in range(10)}
)
_FOLDED_LETTER = re.compile(f"[{''.join(map(chr, _LETTERS))}]")
# In Ukrainian and Belarusian it is part of the word, and keyboards have three different ones.
_CYRILLIC_APOSTROPHE = re.compile("['’ʼ](?<=[\u0400-\u04ff].)(?=[\u0400-\u04ff])")
_EXPONENT = re.compile("[⁰¹²³⁴-⁹₀-₉](?<=[0-9].)")  # NFKD would make 106 of 10⁶
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})


def fold_text(text: str) -> str:
    """The text in lower case, without accents or invisible characters."""
    if text.isascii():
        return text.lower()
    text = _EXPONENT.sub(r"^\g<0>", joined_at_apostrophes(text))
    text = unicodedata.normalize("NFKD", _INVISIBLE.sub("", text)).casefold()
    text = unicodedata.normalize("NFC", _ACCENTS.sub("", text))
    text = _FOLDED_LETTER.sub(lambda match: match[0].translate(_LETTERS), text)
    # NFKD takes the Thai and Lao vowel AM apart, and the word breaker knows it only whole.
    return text.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")


def joined_at_apostrophes(text: str) -> str:
    """The text without the apostrophes inside its Cyrillic words."""
    return text if text.isascii() else _CYRILLIC_APOSTROPHE.sub("", text)


def spell_out(text: str) -> str:
    """The spelling used where a keyboard has no umlauts: Mueller for Müller."""
    return unicodedata.normalize("NFC", text).lower().translate(_UMLAUTS)
