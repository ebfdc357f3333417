"""JSON, laid out so that it can be read and searched."""

import json
import re
import unicodedata
from contextlib import suppress

from lorewell.sources.material import LARGEST_LAYOUT, Extracted

_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[^\s"{}\[\],:]+|\S')
_ESCAPE = re.compile(
    r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\."
)


def read_json(text: str) -> Extracted:
    """JSON or JSON lines, with letters for their escapes. One line of JSON is indented.

    Nothing else changes, and the file need not be valid.
    """
    text = _ESCAPE.sub(_unescaped, text)
    if "\n" not in text.strip():
        with suppress(ValueError, RecursionError):
            text = _laid_out(text)
    return Extracted(text)


def _unescaped(escape: re.Match[str]) -> str:
    """The character, unless JSON or a text file can't hold it as it is."""
    if escape[0] == "\\/":
        return "/"
    if len(escape[0]) == 2:
        return escape[0]
    character: str = json.loads(f'"{escape[0]}"')
    if unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp"):
        return escape[0]
    return f"\\{character}" if character in '"\\' else character


def _laid_out(text: str) -> str:
    """Indent JSON. Only white space is added, so numbers and repeated keys stay as written."""
    json.loads(text)
    lines, line, depth, size = [], "", 0, len(text.encode())
    for token in (match[0] for match in _JSON_TOKEN.finditer(text)):
        if token in ("{", "[", ",", "}", "]"):
            size += 2 * depth + 1
        elif token == ":":
            token, size = ": ", size + 1
        if size > LARGEST_LAYOUT:
            return text
        if token in ("}", "]"):
            lines.append("  " * depth + line)
            line, depth = "", depth - 1
        line += token
        if token in ("{", "[", ","):
            lines.append("  " * depth + line)
            line, depth = "", (depth if token == "," else depth + 1)
    return "\n".join(each for each in [*lines, line] if each.strip())
