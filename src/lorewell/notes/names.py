"""File names: compared as the strictest file system would, and made from titles."""

import re
import unicodedata

from lorewell import limits

_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]) *(\..*)?", re.IGNORECASE)
_WINDOWS_CHARACTER = re.compile(r'[<>:"|?*\\\x00-\x1f\x7f]')
_SLUG_BYTES = 150
# Git's own folder, in the spellings that macOS and Windows take for it, and steps out of the base.
_IGNORED_BY_HFS = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
_UNSAFE_PART = re.compile(r"(?is)[. ]*|(?:\.git|git~1)[. ]*(?::.*)?|[a-z]:.*|.*\ufffd.*")


def nfc(text: str) -> str:
    """The text with its accents composed."""
    return unicodedata.normalize("NFC", text)


def fold(name: str) -> str:
    """The form in which two names are one file on macOS or Windows."""
    return name.lower() if name.isascii() else nfc(nfc(name).casefold())


def portability_problem(name: str) -> str | None:
    """Why some system couldn't hold a file or folder of this name."""
    if match := _WINDOWS_CHARACTER.search(name):
        return f"Windows doesn't allow {match[0]!r} in a name"
    if _WINDOWS_DEVICE.fullmatch(name):
        return f"Windows reserves the name {name!r}"
    if name != name.strip() or name.endswith("."):
        return "a name can't start or end with a space, or end with a dot"
    if len(name.encode()) > limits.NAME_BYTES:
        return f"a name can have at most {limits.NAME_BYTES} bytes"
    return None


def is_safe(path: str) -> bool:
    """Whether a path from somebody else's tree stays inside the base, on every system."""
    parts = re.split(r"[/\\]", _IGNORED_BY_HFS.sub("", path))
    is_short = len(path) < 2000 and all(len(part.encode()) <= 255 for part in parts)
    return is_short and not any(map(_UNSAFE_PART.fullmatch, parts))


def slug(title: str) -> str:
    """A readable file name in the title's own script."""
    text = re.sub(r"(?<=[^\W\d])#(?!\w)", "-sharp", nfc(title).lower())
    text = re.sub(r"(?<=\w)['\u2019](?=\w)", "", text)
    kept = "".join(c if c == "+" or _belongs_in_a_name(c) else " " for c in text)
    name = "-".join(kept.split()).encode()[:_SLUG_BYTES].decode(errors="ignore").strip("-")
    return f"{name}-page" if _WINDOWS_DEVICE.fullmatch(name) else name or "untitled"


def _belongs_in_a_name(character: str) -> bool:
    category = unicodedata.category(character)
    # The sign for a broken character is a symbol too, but peers refuse a name that has it.
    return category[0] in "LMN" or (category == "So" and character != "\ufffd")
