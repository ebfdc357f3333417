"""Logseq's page properties: the `key:: value` lines that open a page."""

import re

_FIRST_BULLET = re.compile(r"\s*+(?:- )?")
_PROPERTY = re.compile(r" {0,2}([^\s:]{1,100})::(?:[ \t\xa0]([^\r\n]*+))?(?:\r\n?|\n|\Z)")
_ITEM = re.compile(r"#?\[\[([^\[\]]++)\]\]|#([^\s,，#\[]++)|((?:(?!\s#|#?\[\[)[^,，])++)")


def read_properties(text: str, start: int) -> tuple[dict[str, str], int]:
    """The properties at `start`, by lower-case key, and the offset at which they end."""
    opening = _FIRST_BULLET.match(text, start)
    position = opening.end() if opening else start
    properties = {}
    while match := _PROPERTY.match(text, position):
        properties[match[1].lower()] = (match[2] or "").strip()
        position = match.end()
    return properties, position if properties else start


def items_of(value: str) -> list[str]:
    """The names in a value such as `a, two words, [[with, comma]] #tag`."""
    if len(value) > 1 and value[0] == value[-1] == '"':
        return []  # quotes say that it names no page
    items = (match[match.lastindex or 0] for match in _ITEM.finditer(value))
    return [name for item in items if (name := item.strip().lstrip("#"))]
