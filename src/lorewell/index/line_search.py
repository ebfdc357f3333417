"""Searching line by line with a regular expression, within a time limit."""

import re
import time
from collections.abc import Iterator
from itertools import islice

import regex

from lorewell import limits
from lorewell.errors import InvalidInput, LimitExceeded
from lorewell.index.catalog import Catalog
from lorewell.index.filters import Filters
from lorewell.index.overlap import end_of_line
from lorewell.index.results import Match, Results
from lorewell.index.search import Searcher, check_request
from lorewell.notes.encoding import clean

_LINE_CHARS = 400
_SYNTAX = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{([\d\s]+)(?:,[\d\s]*)?\}|.", re.DOTALL)


def grep(searcher: Searcher, pattern: str, limit: int, filters: Filters) -> Results[Match]:
    """The lines that match a regular expression. One with no capital letter ignores case."""
    check_request(pattern, limit)
    compiled = _compile(clean(pattern))
    index, base = searcher.index, searcher.base

    def matches(catalog: Catalog) -> Iterator[Match]:
        rows = filters.rows(catalog)
        seconds_left = limits.PATTERN_SECONDS
        for entry in catalog.entries():
            if rows is None or entry.row in rows:
                text = catalog.text(entry.row)
                started = time.monotonic()
                lines = list(islice(_lines(compiled, text, started + seconds_left), limit + 1))
                # Only time beyond an honest scan counts, or a large base alone would use it up.
                seconds_left -= max(0, time.monotonic() - started - len(text) / 5e6)
                path = searcher.root + entry.path
                yield from (Match(base, entry.id, path, number, line) for number, line in lines)

    def run(catalog: Catalog) -> Results[Match]:
        found = list(islice(matches(catalog), limit + 1))
        more = [f"Only the first {limit} lines are shown."] if len(found) > limit else []
        return Results(found[:limit], more + index.take_notices(catalog))

    try:
        return index.use(run)
    except (TimeoutError, MemoryError) as error:
        raise LimitExceeded(
            f"The pattern ran for more than {limits.PATTERN_SECONDS:g} seconds.",
            "Simplify it; nested repeats such as (a+)+ are the usual cause.",
            code="pattern_too_slow",
        ) from error


def _lines(pattern: "regex.Pattern[str]", text: str, deadline: float) -> Iterator[tuple[int, str]]:
    def find(subject: str, position: int) -> "regex.Match[str] | None":
        seconds = max(deadline - time.monotonic(), 0.001)
        return pattern.search(subject, position, timeout=seconds, concurrent=True)

    number, position = 1, 0
    while position < len(text) and (candidate := find(text, position)):
        start = text.rfind("\n", 0, candidate.start()) + 1
        line = text[start : end_of_line(text, start)]
        number += text.count("\n", position, start)
        # A match in the whole text may span lines, so the line must match alone.
        if start < len(text) and (match := find(line, 0)):
            left = max(0, match.start() - _LINE_CHARS // 4) if len(line) > _LINE_CHARS else 0
            before = "…" if left else ""
            after = "…" if left + _LINE_CHARS < len(line) else ""
            yield number, before + line[left : left + _LINE_CHARS] + after
        number, position = number + 1, start + len(line) + 1


def _compile(pattern: str) -> "regex.Pattern[str]":
    if _unrolled_size(pattern) > limits.PATTERN_REPEATS:
        raise LimitExceeded(
            f"The pattern's repeat counts multiply to more than {limits.PATTERN_REPEATS:,}.",
            "Use smaller counts, or + and *.",
            code="pattern_too_large",
        )
    has_capital = any(map(str.isupper, re.sub(r"\\[pPN]\{.*?\}|\\.", "", pattern)))
    try:
        return regex.compile(pattern, regex.MULTILINE | (0 if has_capital else regex.IGNORECASE))
    except (regex.error, RecursionError, ValueError, KeyError, OverflowError) as error:
        raise InvalidInput(
            f"The pattern is not a valid regular expression: {error}.",
            "Put a backslash before special characters, or search without a pattern.",
            code="invalid_pattern",
        ) from error


def _unrolled_size(pattern: str) -> int:
    """The size with counted repeats copied out, which the compiler does with no time limit."""
    groups, last = [0], 0
    for token in _SYNTAX.finditer(pattern):
        if token[0] == "(":
            groups.append(0)
        elif token[1]:
            count = int("".join(token[1].split())[:12] or 1) + 1
            groups[-1] += last * count
            last *= count
        elif not token[0].isspace():
            last = groups.pop() if token[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)
