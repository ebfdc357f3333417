"""Syntax colours for the code blocks of sanitised HTML."""

import html
import re
from functools import cache
from itertools import groupby
from typing import Any

_BLOCK = re.compile(r'(<pre><code class="language-([\w+#-]+)">)([^<]*)(?=</code></pre>)')
_BLOCK_CHARS = 20_000
_ALL_CHARS = 200_000
# Pygments' kinds of token, each with its class in reader.css. The most specific one counts.
_CLASSES = {
    ("Comment",): "comment",
    ("Comment", "Preproc"): "keyword",
    ("Keyword",): "keyword",
    ("Operator", "Word"): "keyword",
    ("Literal", "String"): "string",
    ("Literal", "Number"): "number",
    ("Name", "Attribute"): "number",
    ("Name", "Constant"): "number",
    ("Name", "Variable"): "number",
    ("Name", "Builtin"): "name",
    ("Name", "Class"): "name",
    ("Name", "Decorator"): "name",
    ("Name", "Function"): "name",
    ("Name", "Tag"): "name",
    ("Generic", "Heading"): "name",
    ("Generic", "Subheading"): "name",
    ("Generic", "Prompt"): "comment",
    ("Generic", "Inserted"): "string",
    ("Generic", "Deleted"): "deleted",
}


def with_code_colours(cleaned: str) -> str:
    """Colour each block that names its language. Long ones stay plain, since lexing is slow."""
    room = _ALL_CHARS

    def coloured(block: re.Match[str]) -> str:
        nonlocal room
        code, language = html.unescape(block[3]), block[2].lower()
        if len(code) > min(room, _BLOCK_CHARS) or language not in _languages():
            return block[0]
        room -= len(code)
        tokens = list(_lexer(language).get_tokens(code))
        if "".join(text for _, text in tokens) != code:  # a few lexers drop or add text
            return block[0]
        pieces = [block[1]]
        for name, run in groupby(tokens, lambda token: _class_of(token[0])):
            text = html.escape("".join(text for _, text in run), quote=False)
            pieces.append(f'<span class="code-{name}">{text}</span>' if name else text)
        return "".join(pieces)

    return _BLOCK.sub(coloured, cleaned)


def _class_of(kind: tuple[str, ...]) -> str | None:
    return _CLASSES.get(kind[:2]) or _CLASSES.get(kind[:1])


@cache
def _languages() -> set[str]:
    from pygments.lexers import get_all_lexers

    return {alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases}


@cache
def _lexer(language: str) -> Any:
    from pygments.lexers import get_lexer_by_name

    # Without `startinline`, PHP is plain text up to a `<?php`.
    return get_lexer_by_name(language, stripnl=False, ensurenl=False, startinline=True)
