"""Bytes to text and back, without loss.

Decoded text keeps its own line ends, and bytes that fit no character become lone surrogates,
so encoding it again gives the same bytes. `clean` makes such text fit to show.
"""

import codecs
import re
from dataclasses import dataclass, replace

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# One accent says too little to tell code pages apart, so the commonest wins a near tie.
_CP1252_HEAD_START = 0.04
_SURROGATE = re.compile("[\ud800-\udfff]")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_OTHER_BREAKS = "\v\f\x1c\x1d\x1e\x85\u2028\u2029"
LINE_END = r"(?:\r\n|\r(?!\n)|\n)"


@dataclass(frozen=True)
class Form:
    """How a file was saved."""

    encoding: str = "utf-8"
    bom: bytes = b""
    newline: str = "\n"
    torn: bytes = b""  # the incomplete last character of a UTF-16 or UTF-32 file

    def encode(self, text: str) -> bytes:
        """Encode text in this form. Raises UnicodeEncodeError if it lacks a character."""
        return self.bom + text.encode(self.encoding, _errors(self.encoding)) + self.torn

    def encode_or_widen(self, text: str) -> bytes:
        """Encode in this form if it can hold the text, and as UTF-8 otherwise."""
        try:
            return self.encode(text)
        except UnicodeEncodeError:
            return readable(text).encode()

    def adapt(self, text: str) -> str:
        """Give new text this file's line ends."""
        return unix_lines(text).replace("\n", self.newline)


def decode(data: bytes) -> tuple[str, Form]:
    """The text of any bytes, and the form that encodes it to the same bytes again."""
    try:
        text, form = _decode_as(data, _declared_form(data))
    except UnicodeDecodeError:
        text, form = _decode_as(data, Form())
    if form == Form() and has_surrogates(text) and not _mostly_utf8(text):
        text, form = _decode_as(data, Form(_legacy_encoding(data)))
    return text, (replace(form, newline=_usual_newline(text)) if "\r" in text else form)


def has_surrogates(text: str) -> bool:
    """Whether the text holds bytes that fit no character."""
    try:  # several times faster than a search
        if not text.isascii():
            text.encode()
    except UnicodeEncodeError:
        return True
    return False


def readable(text: str) -> str:
    """Show stray bytes as cp1252, which they usually are. Offsets stay as they were."""
    return _SURROGATE.sub(_stray_character, text) if has_surrogates(text) else text


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def clean(text: str) -> str:
    """The text as a clean UTF-8 file with LF line ends would hold it."""
    return unix_lines(readable(text))


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike str.splitlines, it agrees with editors on what a line is."""
    if any(map(text.__contains__, _OTHER_BREAKS)):
        return _LINE.findall(text)
    return text.splitlines(keepends=True)  # several times quicker, but breaks at those too


def ends_line(text: str) -> bool:
    """Whether what is added to the text would start a new line."""
    return not text or text.endswith(("\n", "\r"))


def _errors(encoding: str) -> str:
    return "surrogatepass" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"


def _decode_as(data: bytes, form: Form) -> tuple[str, Form]:
    data = data[len(form.bom) :]
    width = {"utf-16": 2, "utf-32": 4}.get(form.encoding[:6], 1)
    if extra := len(data) % width:
        data, form = data[:-extra], replace(form, torn=data[-extra:])
    return data.decode(form.encoding, _errors(form.encoding)), form


def _declared_form(data: bytes) -> Form:
    for bom, encoding in _BOMS:
        if data.startswith(bom):
            return Form(encoding, bom)
    sample = data[:4096]
    if b"\0" in sample:
        # Without a BOM, UTF-16 has zeros in every second byte of its ASCII. The detector misses it.
        even, odd = sample[::2].count(0), sample[1::2].count(0)
        if max(even, odd) > max(4 * min(even, odd), len(sample) // 40, 1):
            return Form("utf-16-le" if odd > even else "utf-16-be")
    return Form()


def _mostly_utf8(text: str) -> bool:
    stray = len(_SURROGATE.findall(text))
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return beyond_ascii - stray >= stray


def _legacy_encoding(data: bytes) -> str:
    """The encoding that chardet detects, if it loses no byte, or else cp1252."""
    from chardet import EncodingEra, detect_all

    guesses = detect_all(
        data, ignore_threshold=True, encoding_era=EncodingEra.MODERN_WEB, prefer_superset=True
    )
    odds = {codecs.lookup(g["encoding"] or "cp1252").name: g["confidence"] for g in guesses[::-1]}
    odds["cp1252"] = odds.get("cp1252", 0) + _CP1252_HEAD_START
    best = max(odds, key=odds.__getitem__)
    return best if data.decode(best, "replace").encode(best, "replace") == data else "cp1252"


def _usual_newline(text: str) -> str:
    both = text.count("\r\n")
    counts = {"\n": text.count("\n") - both, "\r\n": both, "\r": text.count("\r") - both}
    return max(counts, key=counts.__getitem__)


def _stray_character(match: re.Match[str]) -> str:
    byte = ord(match[0]) - 0xDC00
    return bytes([byte]).decode("cp1252", "replace") if 0x80 <= byte <= 0xFF else "\ufffd"
