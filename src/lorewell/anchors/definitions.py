"""Finding the statements of a file, and the names that they define, in any usual syntax."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from lorewell.anchors.tokens import Code

Kind = Literal["function", "type", "value", "block"]
_FUNCTIONS = {"def", "defp", "function", "fn", "func", "fun", "sub", "proc", "macro_rules"}
_TYPES = {"class", "struct", "enum", "union", "trait", "interface", "type", "impl", "record"}
_TYPES |= {"module", "defmodule", "mod", "namespace", "object", "protocol", "extension", "message"}
_VARIABLES = {"const", "let", "var", "val"}
_CLAUSES = {"else", "elif", "elsif", "except", "catch", "finally", "rescue", "ensure"}
_CONTROL = _CLAUSES | {"if", "for", "foreach", "while", "do", "try", "with", "switch", "case"}
_CONTROL |= {"return", "throw", "raise", "assert", "await", "import", "from", "package", "using"}
_LABELS = {"public", "private", "protected", "default"}
_CONTINUING = {"{", ".", "?", ":", "|", "&", "||", "&&", "end", "where", "fi", "done", "esac"}
_NAME = re.compile(r'"?[\w$][\w$.-]*')
_DEEPEST = 40


class Span(NamedTuple):
    """A range of tokens. A block is a statement at the top of the file that defines no name."""

    kind: Kind
    name: str
    start: int
    end: int


def find_spans(code: Code) -> Iterator[Span]:
    """The definitions, each before those inside it, and the blocks."""
    return _spans(code, 0, len(code.tokens), "", False, 0)


def _spans(
    code: Code, low: int, high: int, prefix: str, is_local: bool, depth: int
) -> Iterator[Span]:
    for start, head, end in _statements(code, low, high):
        kind, name = _defined(code, head, end)
        if is_local and kind == "value":
            kind = "block"
        if kind != "block":
            yield Span(kind, prefix + name, start, end)
        elif depth == 0:
            yield Span(kind, "", start, end)
        inner = prefix if kind == "block" else f"{prefix}{name}."
        holds_locals = kind == "function" or (is_local and kind != "type")
        if depth < _DEEPEST:
            for body in _bodies(code, head, end):
                yield from _spans(code, *body, inner, holds_locals, depth + 1)


def _statements(code: Code, start: int, high: int) -> Iterator[tuple[int, int, int]]:
    """Where each statement starts, where it goes on after its decorators, and where it ends."""
    while start < high:
        head = min(_after_decorators(code, start, high), high - 1)
        later = code.level(code.after(head), high)
        end = next((at for at in later if _starts_another(code, head, at)), high)
        yield start, head, end
        start = end


def _after_decorators(code: Code, at: int, high: int) -> int:
    while at < high:
        if code.text(at) == "#" and code.text(at + 1) == "[":
            at = code.after(at + 1)
        elif code.text(at) == "@":
            at += 2
            while code.text(at) == ".":
                at += 2
            if code.text(at) == "(":
                at = code.after(at)
        else:
            break
    return at


def _starts_another(code: Code, head: int, at: int) -> bool:
    first, token, before = code.tokens[head], code.tokens[at], code.text(at - 1)
    if before == ";" and not code.is_indented:
        return True
    if not token.starts_line or token.indent != first.indent:
        return token.starts_line and token.indent < first.indent
    if code.is_indented:
        is_list_item = token.text == "-" and first.text != "-"
        return not is_list_item and (token.text not in _CLAUSES or first.text not in _CONTROL)
    return before == "," or (token.text not in _CLAUSES and token.text not in _CONTINUING)


def _bodies(code: Code, head: int, end: int) -> Iterator[tuple[int, int]]:
    """The ranges that hold a statement's own statements: in braces, or else indented."""
    level = list(code.level(head, end))
    if code.is_indented or all(code.text(at) != "{" for at in level):
        indented = next((at for at in level[1:] if code.tokens[at].starts_line), end)
        if indented < end:
            yield indented, end
        end = indented
    at = head
    while at < end and not code.is_indented:
        if code.text(at) == "{" and at in code.closers:
            yield at + 1, code.closers[at]
            at = code.closers[at]
        at += 1


def _defined(code: Code, head: int, end: int) -> tuple[Kind, str]:
    if code.text(head) == "func" and code.text(head + 1) == "(":
        return _go_method(code, head + 1)
    names, stop = _leading_names(code, head, end)
    sign = code.text(stop) if stop < end else ""
    rest = [code.text(at) for at in code.level(stop, end)]
    has_body = sign == "(" and not code.is_indented and ("{" in rest or rest[1:2] == [":"])
    is_control = bool(names) and names[0] in _CONTROL
    if not names or is_control or (sign == ":" and names[-1] in _LABELS):
        return "block", ""
    if declared := _declared(names, has_body):
        return declared
    if has_body:
        return "function", names[-1]
    variables = [names[at + 1] for at, word in enumerate(names[:-1]) if word in _VARIABLES]
    if variables or sign in ("=", ":=", ":") or (sign == ";" and len(names) > 1):
        is_function = "=>" in rest or "function" in rest
        name = variables[0] if variables and variables[0] != "mut" else names[-1]
        return "function" if is_function else "value", name
    return "block", ""


def _declared(names: list[str], has_body: bool) -> tuple[Kind, str] | None:
    """What a keyword such as `def` or `class` introduces."""
    for at, word in enumerate(names[:-1]):
        name = names[at + 1]
        if word in _FUNCTIONS:
            return "function", name
        if word == "impl" and "for" in names[:-1]:
            return "type", names[names.index("for") + 1]
        is_return_type = word in ("struct", "enum", "union") and has_body
        if word in _TYPES and name not in ("class", "struct") and not is_return_type:
            return "type", name
    return None


def _go_method(code: Code, receiver: int) -> tuple[Kind, str]:
    after = code.after(receiver)
    words = [code.text(at) for at in code.level(receiver + 1, after - 1)]
    names = [word for word in (*words, code.text(after)) if word.isidentifier()]
    if len(names) < 2 or names[-1] != code.text(after):
        return "block", ""
    return "function", ".".join(names[-2:])


def _leading_names(code: Code, head: int, end: int) -> tuple[list[str], int]:
    """The dotted names that open a statement, and the position of the sign that ends them."""
    names: list[str] = []
    angles = 0
    for at in code.level(head, end):
        text, before = code.text(at), code.text(at - 1)
        if at > head and code.tokens[at].starts_line and not angles:
            return names, at
        if text in ("<", ">"):
            angles = max(angles + (1 if text == "<" else -1), 0)
        elif text == "(" and before == "pub":
            continue
        elif text in ("=", ":=", ":", "(", "{", ";") and not angles:
            return names, at
        elif _NAME.fullmatch(text) and not angles and text != "prototype":
            name = text.lstrip('"')
            if names and before in (".", "::", "-"):
                name = f"{names.pop()}{before.replace('::', '.')}{name}".removeprefix("self.")
            names.append(name)
    return names, end
