"""The ways in which a list or a note is numbered, by Word's names for them."""

from string import ascii_lowercase

_LARGEST = 3999
_ROMAN = (
    (1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"),
    (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i"),
)  # fmt: skip
_CYRILLIC = "абвгдежзиклмнопрстуфхцчшщыэюя"
# After the last letter come doubled ones: y, z, aa, bb.
_ALPHABETS = {
    "lowerLetter": ascii_lowercase,
    "upperLetter": ascii_lowercase.upper(),
    "russianLower": _CYRILLIC,
    "russianUpper": _CYRILLIC.upper(),
    "chicago": "*†‡§",
}
# After the last sign come digits.
_SIGNS = {
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "aiueoFullWidth": "アイウエオカキクケコサシスセソタチツテト",
    "irohaFullWidth": "イロハニホヘトチリヌルヲワカヨタレソツネ",
    "ganada": "가나다라마바사아자차카타파하",
    "hebrew1": "אבגדהוזחטי",
    "hebrew2": "אבגדהוזחטיכלמנסעפצקרשת",
    "thaiLetters": "กขคงจฉชซฌญ",
    "cardinalText": ("One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine", "Ten"),
    "ordinalText": (
        "First", "Second", "Third", "Fourth", "Fifth", "Sixth", "Seventh", "Eighth", "Ninth",
        "Tenth",
    ),
}  # fmt: skip
_ZEROS = {"decimalFullWidth": "０", "thaiNumbers": "๐", "hindiNumbers": "०"}
_HAN = ("chineseCounting", "chineseCountingThousand", "japaneseCounting", "taiwaneseCounting")
_HAN_DIGITS = ("", *"一二三四五六七八九")


def numeral(number: int, style: str) -> str:
    """A number in a style, or in digits if the style is unknown or doesn't go that far."""
    if style == "none":
        return ""
    if style == "decimalZero":
        return f"{number:02}"
    if not 0 < number <= _LARGEST:
        return str(number)
    if style in ("lowerRoman", "upperRoman"):
        return _roman(number) if style == "lowerRoman" else _roman(number).upper()
    if style in _ALPHABETS:
        rounds, at = divmod(number - 1, len(_ALPHABETS[style]))
        return _ALPHABETS[style][at] * (rounds + 1)
    if number <= len(_SIGNS.get(style, "")):
        return _SIGNS[style][number - 1]
    if style in _ZEROS:
        return "".join(chr(ord(_ZEROS[style]) + int(digit)) for digit in str(number))
    if style in _HAN and number < 100:
        tens, ones = divmod(number, 10)
        return (f"{_HAN_DIGITS[tens]}十".removeprefix("一") if tens else "") + _HAN_DIGITS[ones]
    if style == "ordinal":
        last = 0 if number % 100 in (11, 12, 13) else number % 10
        return str(number) + {1: "st", 2: "nd", 3: "rd"}.get(last, "th")
    return str(number)


def _roman(number: int) -> str:
    text = ""
    for value, letters in _ROMAN:
        times, number = divmod(number, value)
        text += letters * times
    return text
