"""The numbers of Word's lists and headings. A file has only the rules for counting them."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

from lorewell.sources.formats.office.blocks import BULLET
from lorewell.sources.formats.office.numerals import numeral
from lorewell.sources.formats.office.package import (
    Element,
    attribute,
    child,
    children,
    descendants,
    integer,
)
from lorewell.sources.formats.office.word_styles import Format, Styles, switch

_LEVELS = range(9)
_LONGEST_PATTERN = 255


@dataclass(frozen=True)
class _Level:
    start: int = 1
    numerals: str = "decimal"
    pattern: str = ""  # such as "%1.%2(%3)"
    style: str = ""
    restarts_after: int = len(_LEVELS)  # any of this many levels from the top
    is_legal: bool = False  # all its numbers are in digits


@dataclass
class _List:
    definition: str  # lists with the same one count on from each other
    levels: dict[int, _Level]
    restarts: set[int]  # the levels that start anew when this list first uses them


class Numbering:
    """Counts paragraphs, which must come in the order of the document."""

    def __init__(self, root: Element, styles: Styles):
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        defined = {attribute(each, "abstractNumId"): each for each in children(root, "abstractNum")}
        levels = {key: _levels(definition) for key, definition in defined.items()}
        links = {key: attribute(child(each, "numStyleLink")) for key, each in defined.items()}
        lists = {attribute(each, "numId"): each for each in children(root, "num")}
        keys = {number: attribute(child(each, "abstractNumId")) for number, each in lists.items()}
        self._lists: dict[str, _List] = {}
        for number, key in keys.items():
            if links.get(key):
                key = keys.get(styles.named(links[key]).get("numId", ""), key)
            self._lists[number] = _list(lists[number], key, levels.get(key, {}))

    def count(self, paragraph: Format) -> tuple[str, int]:
        """The paragraph's label, or "", and its level."""
        number = paragraph.get("numId", "0")
        if number == "0" or number not in self._lists:
            return "", 0
        rules = self._lists[number]
        style = paragraph.get("numberedStyle")
        by_style = next((at for at, level in rules.levels.items() if level.style == style), 0)
        depth = integer(paragraph.get("ilvl"), by_style)
        if depth not in rules.levels:
            return "", 0
        level, counts = rules.levels[depth], self._advance(rules, depth)
        if level.numerals == "bullet":
            return BULLET, depth

        def written(placeholder: re.Match[str]) -> str:
            at = int(placeholder[1]) - 1
            its = rules.levels.get(at, _Level())
            is_in_digits = level.is_legal and its.numerals != "decimalZero"
            return numeral(counts.get(at, its.start), "decimal" if is_in_digits else its.numerals)

        return re.sub(r"%([1-9])", written, level.pattern).strip(), depth

    def _advance(self, rules: _List, depth: int) -> dict[int, int]:
        counts = self._counts[rules.definition]
        for at, level in rules.levels.items():
            if at <= depth and at in rules.restarts:
                rules.restarts.remove(at)
                counts.pop(at, None)
            if at < depth:
                counts.setdefault(at, level.start)
            elif at == depth:
                counts[at] = counts.get(at, level.start - 1) + 1
            elif depth < level.restarts_after:
                counts.pop(at, None)
        return counts


def _list(element: Element, definition: str, defined: dict[int, _Level]) -> _List:
    levels, restarts = dict(defined), set()
    for override in children(element, "lvlOverride"):
        levels |= _levels(override)
        at, start = integer(attribute(override, "ilvl")), child(override, "startOverride")
        if start is not None and at in levels:
            levels[at] = replace(levels[at], start=integer(attribute(start)))
            restarts.add(at)
    return _List(definition, levels, restarts)


def _levels(parent: Element) -> dict[int, _Level]:
    return {
        at: _Level(
            integer(attribute(child(level, "start"))),
            attribute(next(descendants(level, "numFmt"), None)),
            attribute(child(level, "lvlText"))[:_LONGEST_PATTERN],
            attribute(child(level, "pStyle")),
            integer(attribute(child(level, "lvlRestart")), len(_LEVELS)),
            switch(child(level, "isLgl")),
        )
        for level in children(parent, "lvl")
        if (at := integer(attribute(level, "ilvl"))) in _LEVELS
    }
