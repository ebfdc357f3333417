"""A hash of some code that stays the same when a formatter rewrites it."""

import hashlib
from collections.abc import Iterable

from lorewell.anchors.tokens import Code

# Parentheses between one of the first and one of the second hold a whole expression.
_BEFORE_A_TUPLE = {"=", "return", "yield", "import", "for", "in", "with", "del"}
_BEFORE_A_VALUE = _BEFORE_A_TUPLE | {"(", "[", "{", ",", ":", "=>", "->"}
_BEFORE_A_VALUE |= {"async", "throw"}
_BEFORE_A_CONDITION = {"if", "elif", "while", "assert", "raise", "except"}
_AFTER_A_VALUE = {"", ")", "]", "}", ",", ";", ":", "=>", "=", "in", "as", "from"}
_LOGICAL = {"&&", "||", "??", "and", "or"}
_LOOSEST = {"?", "if", "for", "=", ":=", "=>", "lambda", "yield"}
_SELF = ("self", "this")
_OWN_NAME = "\n"  # which no token can be


def digest(words: Iterable[str]) -> str:
    """A short hash of a sequence of words."""
    return hashlib.sha256("\0".join(words).encode(errors="replace")).hexdigest()[:12]


def plain_words(code: Code) -> list[str]:
    """Each token's text, or an empty string for punctuation that is a matter of style."""
    words = [token.text for token in code.tokens]
    for position, word in enumerate(words):
        following = code.text(position + 1)
        ends_line = not following or code.tokens[position + 1].starts_line
        is_last_comma = word == "," and following in (")", "]", "}")
        is_terminator = word == ";" and following not in (";", ")")
        if is_last_comma or (is_terminator and (ends_line or not code.is_indented)):
            words[position] = ""
    outermost = set(code.level(0, len(words)))
    for opener, closer in code.closers.items():
        if code.text(opener) != "(" or closer == opener + 1:
            continue
        inside = [code.text(at) for at in code.level(opener + 1, closer)]
        if _is_tuple_of_one(code, opener, inside):
            words[closer - 1] = ","
        if _is_needless(code, opener, set(inside), outermost):
            words[opener] = words[closer] = ""
    return words


def fingerprint(code: Code, words: list[str], start: int, end: int, name: str) -> str:
    """Hash a range of tokens without the definition's own name, so that a rename keeps it."""
    depths = _depths(code, start, end) if code.is_indented else {}
    own, is_first = name.rpartition(".")[2], True
    said = []
    for position in range(start, end):
        word = words[position]
        if position in depths:
            said.append(f"\n{depths[position]}")
        if word and word == own:
            is_anothers = code.text(position - 1) == "." and code.text(position - 2) not in _SELF
            if is_first or not is_anothers:
                word = _OWN_NAME
            is_first = False
        if word:
            said.append(word)
    return digest(said)


def _is_tuple_of_one(code: Code, opener: int, inside: list[str]) -> bool:
    before = code.text(opener - 1)
    is_call = before not in _BEFORE_A_VALUE and before not in _BEFORE_A_CONDITION
    if not code.is_indented or is_call or before in ("import", "with"):
        return False
    return inside[-1] == "," and inside.count(",") == 1


def _is_needless(code: Code, opener: int, inside: set[str], outermost: set[int]) -> bool:
    """Whether the code would mean the same without a pair of parentheses."""
    closer = code.closers[opener]
    before, after = code.text(opener - 1), code.text(closer + 1)
    is_target = code.is_indented and code.tokens[opener].starts_line and after == "="
    starts = before in _BEFORE_A_VALUE or (code.is_indented and before in _BEFORE_A_CONDITION)
    ends = _ends_a_value(code, closer, outermost)
    if "," in inside:
        return is_target or (code.is_indented and before in _BEFORE_A_TUPLE and ends)
    if starts and ends:
        return True
    if inside & _LOOSEST:
        return False
    if starts and after == "?":
        return True
    is_operand = (starts or before in _LOGICAL) and (ends or after in _LOGICAL)
    return is_operand and not inside & _LOGICAL


def _ends_a_value(code: Code, closer: int, outermost: set[int]) -> bool:
    following = code.text(closer + 1)
    if following in _AFTER_A_VALUE:
        return True
    if not code.tokens[closer + 1].starts_line:
        return False
    # Inside brackets, or with an operator, the next line goes on with the expression.
    return closer + 1 in outermost if code.is_indented else following.isidentifier()


def _depths(code: Code, start: int, end: int) -> dict[int, int]:
    """How deeply each statement is nested, whatever the width of an indent."""
    depths: dict[int, int] = {}
    indents: list[int] = []
    for position in code.level(start, end):
        token = code.tokens[position]
        if token.starts_line and token.text != "...":  # formatters pull a lone `...` up a line
            indents = [*(indent for indent in indents if indent < token.indent), token.indent]
            depths[position] = len(indents)
    return depths
