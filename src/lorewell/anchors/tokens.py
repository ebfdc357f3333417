"""Source code as tokens, without its comments and its layout.

Pygments only tells code from strings and comments. The code is split here, so that fingerprints
don't depend on how finely a version of Pygments splits it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Comment, Name, String

_PROSE = ("Text only", "Markdown", "reStructuredText")
_PYTHONS = ("Python", "Cython", "NumPy")
_INDENTED = (*_PYTHONS, "YAML", "Haskell", "Nimrod", "CoffeeScript", "GDScript", "Sass", "F#")
_CODE = re.compile(r"\\\n|\n|[\w$]+|=>|->|&&|\|\||\?\?|[=!<>:]=+|::|\.\.\.|\S")
_QUOTES = re.compile(r"""\A([A-Za-z]{0,2})(?:"{3}|'{3}|["'`])|(?:"{3}|'{3}|["'`])\Z""")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Token(NamedTuple):
    """A word, sign or string. A string's text starts with `"`, however it was quoted."""

    text: str
    line: int
    last_line: int
    indent: int  # of its line
    starts_line: bool


@dataclass(frozen=True)
class Code:
    """A file's tokens. `closers` maps each opening bracket's position to its partner's."""

    tokens: list[Token]
    closers: dict[int, int]
    is_indented: bool  # indentation has meaning

    def text(self, position: int) -> str:
        """The token at a position, or "" beyond either end."""
        return self.tokens[position].text if 0 <= position < len(self.tokens) else ""

    def after(self, position: int) -> int:
        """The next position that is not inside a bracket which opens here."""
        return self.closers.get(position, position) + 1

    def level(self, start: int, end: int) -> Iterator[int]:
        """The positions in a range that are outside its brackets, and those that open one."""
        while start < end:
            yield start
            start = self.after(start)


def read_code(file_name: str, text: str) -> Code | None:
    """Split a file into tokens. None for prose, and for a language that Pygments lacks."""
    lexer = _lexer_for(file_name)
    if lexer is None:
        return None
    is_python = lexer.name in _PYTHONS
    tokens = list(_tokens(lexer, text, is_python))
    if is_python:
        tokens = _with_plain_strings(tokens)
    return Code(tokens, _closers(tokens), lexer.name in _INDENTED)


@lru_cache(maxsize=256)
def _lexer_for(file_name: str) -> Lexer | None:
    found = find_lexer_class_for_filename(file_name)
    return None if found is None or found.name in _PROSE else found()


def _runs(lexer: Lexer, text: str, is_python: bool) -> Iterator[tuple[str, str]]:
    """The text in stretches of code, string and comment."""

    def kind_of(item: tuple[int, object, str]) -> str:
        _, kind, value = item
        if kind in Comment and kind not in Comment.Preproc and kind not in Comment.PreprocFile:
            return "comment"
        if kind in String.Doc and not is_python:
            return "comment"
        is_quoted_key = kind in Name.Tag and value.startswith('"')
        return "string" if kind in String or is_quoted_key else "code"

    for kind, items in groupby(lexer.get_tokens_unprocessed(text), kind_of):
        yield kind, "".join(value for _, _, value in items)


def _tokens(lexer: Lexer, text: str, is_python: bool) -> Iterator[Token]:
    indents = [len(line) - len(line.lstrip()) for line in text.expandtabs().split("\n")]
    line, taken = 1, 0  # `taken` is the last line that has a token, or continues one
    for kind, run in _runs(lexer, text, is_python):
        if kind == "comment":
            line += run.count("\n")
            continue
        for piece in [run] if kind == "string" else _CODE.findall(run):
            last = line + piece.count("\n")
            if kind == "string" or not piece.endswith("\n"):
                plain = _string(piece) if kind == "string" else _word(piece)
                yield Token(plain, line, last, indents[min(line, len(indents)) - 1], line > taken)
            if piece != "\n":
                taken = last - 1 if kind == "string" and piece.endswith("\n") else last
            line = last


def _word(text: str) -> str:
    return text.lower() if text[0].isdigit() else text


def _string(literal: str) -> str:
    content = _QUOTES.sub(lambda match: (match[1] or "").lower().strip("uf"), literal)
    content = content.replace("\\'", "'").replace('\\"', '"')
    if "{" in content or "}" in content:  # it may hold the quotes of an interpolated string
        content = content.replace("'", "").replace('"', "")
    return f'"{content}'


def _with_plain_strings(tokens: list[Token]) -> list[Token]:
    """Python's tokens without docstrings, and with adjacent strings joined."""
    kept: list[Token] = []
    depth = 0
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        if token.text in _CLOSERS:
            depth += 1
        elif token.text in _CLOSERS.values():
            depth = max(depth - 1, 0)
        elif token.text.startswith('"'):
            starts_statement = token.starts_line and depth == 0
            if starts_statement and (following is None or following.starts_line):
                continue
            if not starts_statement and kept and kept[-1].text.startswith('"'):
                joined = kept[-1].text + token.text[1:]
                kept[-1] = kept[-1]._replace(text=joined, last_line=token.last_line)
                continue
        kept.append(token)
    return kept


def _closers(tokens: list[Token]) -> dict[int, int]:
    """Pair the brackets. One with no partner, as in a half-edited file, is left out."""
    closers: dict[int, int] = {}
    opened: list[int] = []
    for position, token in enumerate(tokens):
        if token.text in _CLOSERS:
            opened.append(position)
        elif opened and token.text == _CLOSERS[tokens[opened[-1]].text]:
            closers[opened.pop()] = position
    return closers
