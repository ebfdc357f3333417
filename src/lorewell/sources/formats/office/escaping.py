"""Keeping what an author typed from becoming markdown, with as few backslashes as will do."""

import re

from lorewell.sources.formats.plain_text import escape_inline, escape_line_starts

_MAY_BE_MARKUP = re.compile(r"[\\&#*_`~=%<\[\]^]")
_ALWAYS = re.compile(
    r"\\(?![^\W_]| )|&(?=#?\w{1,32};)"  # an escape or an entity
    r"|(?<![^\s*~=|>,])#(?=[^\W\d])"  # a tag
    r"|(?<==)=|(?<=%)%|(?<!\S)\^(?=\w)"  # Obsidian's highlight, comment or block id
)
# These mean something only in pairs: `2*3` is safe, and `2*3*4` would show as 234.
_PAIRED = tuple(map(re.compile, (r"(?<! )\*|\*(?! )", r"(?<![^\W_])_|_(?![^\W_])", "`", "~")))
_ORDERED = re.compile(r"^[0-9]{1,9}(?=[.)](?:\s|$))")
# A quotation, a bullet, a rule, the line under a table's header, or a link's definition.
_OPENS_A_BLOCK = re.compile(r">|[-+*](?:\s|$)|[|:-][-|:\s]*$|\[[^\]]*\]:")


def escaped(text: str) -> str:
    """Text that is to go inside a line."""
    if not _MAY_BE_MARKUP.search(text):
        return text
    text = _ALWAYS.sub(r"\\\g<0>", text)
    for mark in _PAIRED:
        changed, count = mark.subn(r"\\\g<0>", text)
        if count > 1:
            text = changed
    return escape_inline(text)


def escaped_line(line: str) -> str:
    """A line of inline markdown that is to stay a part of a paragraph."""
    if _OPENS_A_BLOCK.match(line):
        return f"\\{line}"
    return escape_line_starts(_ORDERED.sub(r"\g<0>\\", line))
