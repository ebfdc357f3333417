"""Keeping a document's own characters from being taken for markdown."""

import re

# What would be a heading, its underline, a fence or a comment.
_BLOCK_MARKUP = re.compile(r"^ {0,3}(?=#{1,6}(?!\S)|(?:-+|=+)[ \r]*$|```|~~~|<!--)", re.MULTILINE)
# What would be a tag, a link or a footnote. Marks that hide nothing stay, so that a search for
# `__init__` or `2*3` finds them.
_INLINE_MARKUP = re.compile(r"(?=<[A-Za-z/!?])|(?<=\[)(?=[\[^])")


def escape_line_starts(text: str) -> str:
    return _BLOCK_MARKUP.sub(r"\g<0>\\", text)


def escape_inline(text: str) -> str:
    return _INLINE_MARKUP.sub(r"\\", text).replace("](", "]\\(")
