"""The formatting of Word's paragraphs and runs, with what they inherit from styles."""

import re

from lorewell.sources.formats.office.package import (
    Element,
    attribute,
    child,
    children,
    integer,
    name_of,
)

Format = dict[str, str]

_VALUES = {"pStyle", "rStyle", "outlineLvl", "numId", "ilvl", "vertAlign", "position"}
_SWITCHES = {"b", "i", "strike", "dstrike", "vanish"}
_HEADING = re.compile(r"(?i)heading ?([1-9])|title")
_LONGEST_CHAIN = 30  # of styles based on each other, which may go in a circle


class Styles:
    def __init__(self, root: Element):
        self._own: dict[str, Format] = {}
        self._parents: dict[str, str] = {}
        self._resolved: dict[str, Format] = {}
        self._default = ""
        for style in children(root, "style"):
            key = attribute(style, "styleId")
            named = _heading_by_name(attribute(child(style, "name")))
            self._own[key] = named | _format(child(style, "pPr")) | _format(child(style, "rPr"))
            self._parents[key] = attribute(child(style, "basedOn"))
            if attribute(style, "type") == "paragraph" and is_on(attribute(style, "default")):
                self._default = key

    def of_paragraph(self, properties: Element) -> Format:
        direct = _format(properties)
        return self.named(direct.get("pStyle", self._default)) | direct

    def of_run(self, properties: Element, paragraph: Format) -> Format:
        """A paragraph's bold or italic is left out: it is the look of a heading, not emphasis."""
        direct = _format(properties)
        return paragraph | {"b": "", "i": ""} | self.named(direct.get("rStyle", "")) | direct

    def named(self, key: str) -> Format:
        if key not in self._resolved:
            # Word knows its own headings even if the file doesn't define them.
            resolved, ancestor = {} if key in self._own else _heading_by_name(key), key
            for _ in range(_LONGEST_CHAIN):
                if not ancestor or ancestor not in self._own:
                    break
                if "numId" in self._own[ancestor]:
                    resolved.setdefault("numberedStyle", ancestor)
                resolved = self._own[ancestor] | resolved
                ancestor = self._parents[ancestor]
            self._resolved[key] = resolved
        return self._resolved[key]


def heading_level(paragraph: Format) -> int:
    """From 1, or 0 for body text."""
    level = integer(paragraph.get("outlineLvl"), 9)
    return level + 1 if 0 <= level < 9 else 0


def is_on(value: str | None) -> bool:
    return value in ("1", "true", "on")


def switch(element: Element) -> bool:
    """Whether a setting is on, as one without a value is."""
    return element is not None and is_on(attribute(element) or "1")


def _heading_by_name(name: str) -> Format:
    match = _HEADING.fullmatch(name)
    return {"outlineLvl": str(int(match[1] or 1) - 1)} if match else {}


def _format(properties: Element) -> Format:
    found: Format = {}
    for setting in children(properties, "*"):
        name = name_of(setting)
        if name in _VALUES:
            found[name] = attribute(setting)
        elif name in _SWITCHES:
            found[name] = attribute(setting) or "1"
        elif name == "numPr":
            found |= _format(setting)
        elif name == "rFonts" and (font := attribute(setting, "ascii")):
            found["font"] = font
    return found
