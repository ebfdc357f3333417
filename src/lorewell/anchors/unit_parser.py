"""From a file's text to its units: the whole, its definitions and its blocks."""

import re

from lorewell.anchors.definitions import find_spans
from lorewell.anchors.fingerprints import digest, fingerprint, plain_words
from lorewell.anchors.refs import BLOCK, Unit
from lorewell.anchors.tokens import Code, read_code

_PARAGRAPH = re.compile(r"(?:^.*\S.*\n)+", re.MULTILINE)
_LONGEST_LINE = 5000  # beyond it a file is generated, and some lexers take quadratic time
_OPENING_WORDS = 2


def parse_units(file_name: str, text: str) -> list[Unit]:
    """The units of a text that ends with a line feed, the whole file first."""
    is_generated = max(map(len, text.split("\n"))) > _LONGEST_LINE
    code = None if is_generated else read_code(file_name, text)
    return _of_prose(text) if code is None else _of_code(code, text.count("\n"))


def _of_code(code: Code, lines: int) -> list[Unit]:
    words = plain_words(code)
    units = [Unit("", 1, lines, fingerprint(code, words, 0, len(words), ""), len(words))]
    for _, name, start, end in find_spans(code):
        said = [word for word in words[start:end] if word]
        first, last = code.tokens[start].line, code.tokens[end - 1].last_line
        mark = fingerprint(code, words, start, end, name)
        units.append(Unit(name or _block_name(said), first, last, mark, len(said)))
    return units


def _of_prose(text: str) -> list[Unit]:
    units = [Unit("", 1, text.count("\n"), digest(text.split()), len(text.split()))]
    line, position = 1, 0
    for paragraph in _PARAGRAPH.finditer(text):
        line += text.count("\n", position, paragraph.start())
        position, words = paragraph.start(), paragraph[0].split()
        last = line + paragraph[0].count("\n") - 1
        units.append(Unit(_block_name(words), line, last, digest(words), len(words)))
    return units


def _block_name(words: list[str]) -> str:
    """Name a block by how it opens, which most edits leave alone."""
    return BLOCK + digest(words[:_OPENING_WORDS])[:4]
