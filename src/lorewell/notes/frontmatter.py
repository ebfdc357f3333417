"""The YAML block at the top of a note: found, read leniently, and edited line by line."""

import re
from dataclasses import dataclass
from typing import Any

from lorewell import limits
from lorewell.notes import yaml_values
from lorewell.notes.encoding import LINE_END, clean, split_lines
from lorewell.notes.yaml_values import BrokenYaml

_OPENING = re.compile(rf"---[ \t]*{LINE_END}")
_CLOSING = re.compile(rf"(?<=[\r\n])(?:---|\.\.\.)[ \t]*(?:{LINE_END}|\Z)")
_KEY = re.compile(r"""("[^"\r\n]*"|'[^'\r\n]*'|[^\s#\-\[{"'][^:\r\n]{0,200}):(?!//)[ \t]*""")
_ONE_LINE_VALUE = re.compile(r"""("[^"]*"|'[^']*'|(?:[^\s#]|(?<=\S)#|[ \t]+(?=[^\s#]))*)""")


@dataclass(frozen=True)
class Block:
    """Where the YAML lies in a note's text, and where the body starts."""

    start: int
    end: int
    body_start: int


@dataclass(frozen=True)
class KeyLines:
    """A top-level key with all its lines, or (with no key) a comment or blank line."""

    key: str | None
    text: str


def find_block(text: str) -> Block | None:
    """Where the frontmatter is, or None if the text opens with none."""
    opening = _OPENING.match(text)
    closing = _CLOSING.search(text, opening.end()) if opening else None
    if not opening or not closing:
        return None
    lines = (line.strip() for line in split_lines(text[opening.end() : closing.start()]))
    content = [line for line in lines if line and not line.startswith("#")]
    if content and not any(_KEY.match(line.lstrip("{")) for line in content):
        return None  # prose between two horizontal rules
    return Block(opening.end(), closing.start(), closing.end())


def is_unclosed(text: str) -> bool:
    """Whether the text opens a frontmatter block and never closes it."""
    opening = _OPENING.match(text)
    return bool(opening and _KEY.match(text, opening.end()) and not find_block(text))


def parse(yaml_text: str) -> tuple[dict[str, Any], str | None]:
    """The block's values, and what is wrong with it if it had to be read key by key."""
    if len(yaml_text) > limits.FRONTMATTER_CHARS:
        raise yaml_values.over_limit("is longer than 256 KB")
    try:
        return _load_mapping(yaml_text), None
    except BrokenYaml as error:
        pairs = ((entry.key, value_of(entry)) for entry in entries(yaml_text) if entry.key)
        return yaml_values.last_wins(pairs), f"the frontmatter is not valid YAML ({error})"


def entries(yaml_text: str) -> list[KeyLines]:
    """Split the block into its top-level keys and the lines between them."""
    groups: list[tuple[str | None, list[str]]] = []
    loose: list[str] = []  # comments and blank lines, which belong to a key only if it goes on
    for line in split_lines(yaml_text):
        if match := _KEY.match(line):
            groups += [(None, [text]) for text in loose]
            groups.append((clean(match[1]).strip().strip("\"'"), [line]))
            loose = []
        elif not groups or groups[-1][0] is None or not line.strip() or line.startswith("#"):
            loose.append(line)
        else:
            groups[-1][1].extend([*loose, line])
            loose = []
    groups += [(None, [text]) for text in loose]
    return [KeyLines(key, "".join(lines)) for key, lines in groups]


def value_of(entry: KeyLines) -> Any:
    """An entry's value: as YAML reads it if it can, and as its author meant it otherwise."""
    try:
        return next(iter(_load_mapping(entry.text).values()))
    except (BrokenYaml, StopIteration):
        first, *rest = clean(entry.text[_value_start(entry) :]).rstrip().split("\n")
    if not first.strip() and rest and all(line.lstrip().startswith("-") for line in rest):
        return [_unquote(line.lstrip()[1:]) for line in rest]
    return _unquote(" ".join(line.strip() for line in (first, *rest)))


def with_value(entry: KeyLines, value: Any, newline: str) -> KeyLines:
    """The entry with another value. Its key's spelling, quotes and comment stay."""
    start = _value_start(entry)
    key, old = entry.text[:start], entry.text[start:]
    new = yaml_values.dump(value)
    if not key.endswith((" ", "\t")):
        key += " "
    match = _ONE_LINE_VALUE.match(old)
    rest = old[match.end() :] if match else old
    if len(split_lines(old)) > 1 or (rest.strip() and not rest.lstrip().startswith("#")):
        return KeyLines(entry.key, key + new + newline)
    if old[:1] in ("'", '"') and isinstance(value, str) and new == value:
        new = old[0] + new + old[0]
    return KeyLines(entry.key, key + new + (" " if rest.startswith("#") else "") + rest)


def set_key(yaml_text: str, key: str, value: Any, newline: str) -> str:
    """Set one key, in whatever case it is written, and leave every other line alone."""
    found = entries(yaml_text)
    for position in reversed(range(len(found))):  # of repeated keys, the last one counts
        if (found[position].key or "").lower() == key.lower():
            found[position] = with_value(found[position], value, newline)
            return "".join(entry.text for entry in found)
    first = next((line for line in split_lines(yaml_text) if _KEY.match(line.lstrip())), "")
    indent = first[: len(first) - len(first.lstrip(" "))]
    return f"{yaml_text}{indent}{yaml_values.dump(key)}: {yaml_values.dump(value)}{newline}"


def quote_broken_values(yaml_text: str, newline: str) -> str:
    """Make `title: a: b` and its like valid, keeping the value that its author meant."""
    repaired = []
    for entry in entries(yaml_text):
        if entry.key and parse(entry.text)[1]:
            line = f"{yaml_values.dump(entry.key)}: {yaml_values.dump(value_of(entry))}"
            repaired.append(line + newline)
        else:
            repaired.append(entry.text)
    return "".join(repaired)


def _load_mapping(yaml_text: str) -> dict[str, Any]:
    value = yaml_values.load(clean(yaml_text))
    if value is not None and not isinstance(value, dict):
        raise BrokenYaml("expected lines of `key: value`")
    return value or {}


def _value_start(entry: KeyLines) -> int:
    match = _KEY.match(entry.text)
    return match.end() if match else 0


def _unquote(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text
